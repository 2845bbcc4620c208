//! Requirements files.

use probe_formats::requirements::{self, Entry};
use probe_sdk::path;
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
    let mut named = Vec::new();
    let mut paths = Vec::new();
    let mut options = Vec::new();
    for line in requirements::lines(content) {
        match line.entry {
            Entry::Named(_) => {
                named.push(line.text.trim_start_matches("--editable ").trim_start_matches("-e ").to_owned())
            }
            Entry::Folder(folder) => paths.push(folder),
            // These are kept so that a change to one shows.
            _ => options.push(line.text),
        }
    }
    let mut table = Table::new();
    insert(&mut table, "project/dependencies", named);
    insert(&mut table, "paths", paths);
    insert(&mut table, "options", options);
    table
}
