//! Creates a probe crate under plugins/ from the template, and links it into the bundle.

use std::fs;
use std::path::Path;

use crate::Result;

const LIBRARY: &str = include_str!("../template/lib.rs");
const TEST: &str = include_str!("../template/test.rs");
const MANIFEST: &str = r#"[package]
name = "probe-marker-count"
description = "The marker-count probe"
version.workspace = true
edition.workspace = true
rust-version.workspace = true
license.workspace = true
publish.workspace = true

[dependencies]
garde.workspace = true
probe-sdk.workspace = true
schemars.workspace = true
serde.workspace = true

[dev-dependencies]
probe-testkit.workspace = true

[lints]
workspace = true
"#;

pub(crate) fn create(workspace: &Path, name: &str) -> Result {
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(|letter| letter.is_ascii_lowercase() || letter.is_ascii_digit())
    };
    if !name.starts_with(|first: char| first.is_ascii_lowercase()) || !name.split('-').all(is_word) {
        return Err(format!(
            "`{name}` cannot be a probe's id; use lowercase words joined by hyphens, such as `licence-headers`"
        )
        .into());
    }
    let folder = workspace.join("plugins").join(name);
    if let Some(taken) =
        [folder.clone(), workspace.join(format!("crates/probe-{name}"))].iter().find(|path| path.exists())
    {
        return Err(format!("{} already exists; choose another name", taken.display()).into());
    }

    let module = name.replace('-', "_");
    let type_name: String =
        name.split('-').map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect::<String>() + "Probe";
    let rename = |text: &str| {
        text.replace("marker-count", name).replace("marker_count", &module).replace("MarkerCount", &type_name)
    };
    let bundle = workspace.join("plugins/bundle");
    let manifest = bundle.join("Cargo.toml");
    let library = bundle.join("src/lib.rs");
    let files = [
        (folder.join("Cargo.toml"), rename(MANIFEST)),
        (folder.join("src/lib.rs"), rename(LIBRARY)),
        (folder.join(format!("tests/{module}.rs")), rename(TEST)),
        (
            manifest.clone(),
            insert_sorted(&manifest, "{ path = \"../", &format!("probe-{name} = {{ path = \"../{name}\" }}"))?,
        ),
        (library.clone(), insert_sorted(&library, " as _;", &format!("use probe_{module} as _;"))?),
    ];
    for (file, text) in files {
        fs::create_dir_all(file.parent().unwrap_or(workspace))?;
        fs::write(file, text)?;
    }
    Ok(())
}

/// The file's text, with `line` in its place among the lines that hold `mark`.
fn insert_sorted(file: &Path, mark: &str, line: &str) -> Result<String> {
    let text = fs::read_to_string(file)?;
    let mut lines: Vec<&str> = text.lines().collect();
    let first = lines
        .iter()
        .position(|other| other.contains(mark))
        .ok_or_else(|| format!("{} lists no probes", file.display()))?;
    let before = lines[first..].iter().take_while(|other| other.contains(mark) && **other < line).count();
    lines.insert(first + before, line);
    Ok(lines.join("\n") + "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_new_crate_is_named_throughout_and_linked_once() {
        let real = crate::workspace();
        let copy = tempfile::tempdir().unwrap();
        fs::create_dir_all(copy.path().join("plugins/bundle/src")).unwrap();
        for file in ["plugins/bundle/Cargo.toml", "plugins/bundle/src/lib.rs"] {
            fs::copy(real.join(file), copy.path().join(file)).unwrap();
        }
        create(copy.path(), "i18n-keys").unwrap();

        let read = |file: &str| fs::read_to_string(copy.path().join("plugins").join(file)).unwrap();
        assert!(
            read("i18n-keys/src/lib.rs").contains("register!(I18nKeysProbe)")
                && read("i18n-keys/src/lib.rs").contains("new(\"i18n-keys\"")
        );
        assert!(read("i18n-keys/tests/i18n_keys.rs").starts_with("use probe_i18n_keys::I18nKeysProbe;"));
        assert!(read("bundle/src/lib.rs").contains("use probe_i18n_keys as _;\nuse probe_javascript"));
        let manifest: toml::Table = read("bundle/Cargo.toml").parse().unwrap();
        assert_eq!(manifest["dependencies"]["probe-i18n-keys"]["path"].as_str(), Some("../i18n-keys"));
        for refused in ["i18n-keys", "bundle", "Upper", "../up", "a--b", "9lives", ""] {
            assert!(create(copy.path(), refused).is_err(), "{refused}");
        }
    }
}
