//! The ways in which the compiler can get from a package's file to something outside that package.

use probe_sdk::path;
use probe_sdk::prelude::*;
use serde_json::Value;

use super::{is_installed, package_of};
use crate::project::package_name;
use crate::syntax::imports::{Form, Mode};

/// The fields of a package.json that say where types are.
const ENTRY_FIELDS: [&str; 4] = ["types", "typings", "main", "typesVersions"];

/// As text, a path starts with a slash.
pub(super) enum Exit<'a> {
    Package(&'a str),
    /// From the root, as it is written: it may lack an extension.
    Path(&'a str),
}

impl<'a> Exit<'a> {
    pub(super) fn parse(text: &'a str) -> Self {
        text.strip_prefix('/').map_or(Self::Package(text), Self::Path)
    }

    /// Whether the digest of a package that is linked from the repository covers where it leads.
    pub(super) fn stays_in(&self, package: &str) -> bool {
        matches!(self, Self::Path(target) if path::is_inside(target, package) && !is_installed(target))
    }
}

/// The exits of one file, as text. A file that is in no installed package has one for each import.
pub(super) fn find(file: &str, source: &Source<'_>) -> Vec<String> {
    let mut exits = Exits { file, package: package_of(file), found: Vec::new() };
    if path::file_name(file) == "package.json" {
        exits.read_manifest(source.text());
    } else if source.extension() != "json" {
        exits.read_script(source);
    }
    exits.found
}

/// [`find`], for one file.
#[derive(Serialize)]
pub(super) struct Find<'a> {
    pub(super) file: &'a str,
}

impl Extractor for Find<'_> {
    type Facts = Vec<String>;

    fn extract(&self, source: &Source<'_>) -> Vec<String> {
        find(self.file, source)
    }
}

struct Exits<'a> {
    file: &'a str,
    package: Option<String>,
    found: Vec<String>,
}

impl Exits<'_> {
    fn read_manifest(&mut self, text: &str) {
        let manifest: Value = serde_json::from_str(text).unwrap_or_default();
        for field in ENTRY_FIELDS {
            for entry in strings_in(&manifest[field]) {
                self.add_path(entry);
            }
        }
        for target in strings_in(&manifest["imports"]) {
            self.add_specifier(target);
        }
    }

    fn read_script(&mut self, source: &Source<'_>) {
        for import in Mode::Tuned.extract(source).imports {
            match import.form {
                Form::ReferencePath => self.add_path(&import.specifier),
                Form::Import
                | Form::ImportEquals
                | Form::Reexport
                | Form::Require
                | Form::Dynamic
                | Form::Jsdoc
                | Form::ReferenceTypes => self.add_specifier(&import.specifier),
                _ => {}
            }
        }
    }

    fn add_specifier(&mut self, specifier: &str) {
        let name = package_name(specifier);
        if name == "." || name == ".." {
            self.add_path(specifier);
        } else if !name.is_empty() && !name.contains([':', '#']) {
            self.found.push(name.to_owned());
        }
    }

    fn add_path(&mut self, relative: &str) {
        let Some(target) = path::join(path::parent(self.file), relative) else { return };
        if self.package.is_none() || package_of(&target) != self.package {
            self.found.push(format!("/{target}"));
        }
    }
}

fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(fields) => fields.values().flat_map(strings_in).collect(),
        _ => Vec::new(),
    }
}
