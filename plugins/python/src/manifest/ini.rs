//! setup.cfg, tox.ini and pytest.ini.

use configparser::ini::Ini;
use probe_sdk::text;
use toml::Table;

use super::{Manifest, insert, table_of_lines};

/// `name` is that of the file.
pub(super) fn parse(name: &str, content: &str) -> Manifest {
    let mut reader = Ini::new_cs();
    reader.set_multiline(true);
    // A semicolon also starts a requirement's marker.
    reader.set_inline_comment_symbols(Some(&['#']));
    let mut table = Table::new();
    if name.ends_with("pytest.ini") {
        insert(&mut table, "tool/pytest", Table::new());
    }
    let sections = match reader.read(Vec::from_iter(text::lines(content)).join("\n")) {
        Ok(sections) => sections,
        Err(message) => {
            let (place, cause) = message.split_once(": ").unwrap_or(("", &message));
            let line = place.trim_start_matches("line ").parse().unwrap_or(1);
            return Manifest { table, mistake: Some((line, cause.to_owned())) };
        }
    };
    for (section, entries) in &sections {
        if matches!(section.as_str(), "pytest" | "tool:pytest") {
            insert(&mut table, "tool/pytest/is_present", true);
        }
        for (key, value) in entries {
            let value = value.as_deref().unwrap_or_default();
            let lines = || value.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>();
            match (section.as_str(), key.as_str()) {
                ("pytest" | "tool:pytest", _) => insert(&mut table, &format!("tool/pytest/{key}"), value),
                ("metadata", _) => insert(&mut table, &format!("project/{key}"), value),
                ("options", "install_requires") => insert(&mut table, "project/dependencies", lines()),
                ("options", "package_dir") => {
                    insert(&mut table, "tool/setuptools/package-dir", table_of_lines(lines()))
                }
                ("options.packages.find", "where") => insert(&mut table, "tool/setuptools/packages/find/where", value),
                ("options.extras_require", _) => {
                    insert(&mut table, &format!("project/optional-dependencies/{key}"), lines())
                }
                ("options.entry_points", _) => {
                    insert(&mut table, &format!("project/entry-points/{key}"), table_of_lines(lines()))
                }
                // The rest is kept so that a change to it shows.
                _ => insert(&mut table, &format!("tool/{}/{key}", section.replace([':', '-'], "/")), value),
            }
        }
    }
    Manifest { table, mistake: None }
}
