//! Requirements files, and the lines in them.

use probe_sdk::{path, text};
use toml::Table;

use super::insert;

pub(crate) fn is_requirements_file(file: &str) -> bool {
    let name = path::file_name(file);
    matches!(path::extension(name), "txt" | "in")
        && (name.contains("requirements") || name.starts_with("constraints") || requirements_folder(file).is_some())
}

/// The folder called `requirements` that the file is in, directly or as in requirements/extras/redis.txt.
pub(crate) fn requirements_folder(file: &str) -> Option<&str> {
    path::ancestors(path::parent(file)).take(2).find(|folder| path::file_name(folder) == "requirements")
}

pub(super) fn parse(content: &str) -> Table {
    let mut requirements = Vec::new();
    let mut paths = Vec::new();
    let mut options = Vec::new();
    for line in text::lines(content) {
        let line = line.split(" #").next().unwrap_or_default().trim().trim_end_matches('\\').trim_end();
        let line = line.split(" --hash").next().unwrap_or_default();
        let target = ["-e", "--editable"].iter().find_map(|flag| line.strip_prefix(flag)).unwrap_or(line).trim_start();
        if line.is_empty() || line.starts_with('#') || line.starts_with("--hash") {
            continue;
        } else if requirement_name(target).is_some() {
            requirements.push(target);
        } else if target.starts_with('-') || target.contains("://") {
            options.push(target);
        } else {
            paths.push(target.trim_start_matches("file:").split('[').next().unwrap_or_default());
        }
    }
    let mut table = Table::new();
    insert(&mut table, "project/dependencies", requirements);
    insert(&mut table, "paths", paths);
    insert(&mut table, "options", options);
    table
}

/// The normalised name in a requirement such as `Flask[async]>=3`. `None` for a path, a URL or an option.
pub(crate) fn requirement_name(requirement: &str) -> Option<String> {
    let requirement = requirement.trim_start();
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
    let (name, rest) =
        requirement.split_at(requirement.find(|letter| !is_in_name(letter)).unwrap_or(requirement.len()));
    (name.starts_with(char::is_alphanumeric) && !rest.starts_with(['/', '+', ':'])).then(|| normalized(name))
}

/// The version after `==`.
pub(crate) fn pinned_version(requirement: &str) -> Option<&str> {
    let (_, version) = requirement.split(';').next()?.split_once("==")?;
    Some(version.trim_matches(['=', ' ', ')'])).filter(|version| !version.contains(['*', ',']))
}

/// A distribution's name as package indexes compare it.
pub(crate) fn normalized(name: &str) -> String {
    name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_lowercase()
}
