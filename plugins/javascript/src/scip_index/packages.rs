//! The names and versions with which the symbols of the repository's packages start.

use probe_sdk::path;

use crate::project::{Manifest, Manifests};

/// The scheme and package manager in every symbol. Both indexers use them, so that their symbols agree.
const SCHEME: &str = "scip-typescript npm";

pub(crate) struct Packages<'a>(pub(crate) &'a Manifests);

impl Packages<'_> {
    /// A package's name and version, with its folder added where that is needed to tell it from another.
    pub(crate) fn identity(&self, manifest: &Manifest) -> (Option<String>, Option<String>) {
        let name = manifest.name();
        let version = manifest.json["version"].as_str();
        if name.is_none() && !manifest.folder().is_empty() {
            return (Some(manifest.folder().to_owned()), version.map(str::to_owned));
        }
        let is_twin = |other: &&Manifest| other.name() == name && other.json["version"] == manifest.json["version"];
        let first_twin = self.0.all().iter().filter(is_twin).min_by_key(|twin| twin.path.len());
        let version = match first_twin {
            Some(first) if first.path != manifest.path => {
                Some(format!("{}+{}", version.unwrap_or("HEAD"), manifest.folder()))
            }
            _ => version.map(str::to_owned),
        };
        (name.map(str::to_owned), version)
    }

    /// The symbol of a file, with which those of its declarations start.
    pub(crate) fn symbol_of(&self, file: &str) -> String {
        let manifest = self.0.above(path::parent(file)).next();
        let field = |text: &str| if text.is_empty() { ".".to_owned() } else { text.replace(' ', "  ") };
        let mut symbol = match manifest.map(|manifest| self.identity(manifest)) {
            Some((Some(name), version)) => {
                format!("{SCHEME} {} {} ", field(&name), field(version.as_deref().unwrap_or("HEAD")))
            }
            _ => format!("{SCHEME} . . "),
        };
        let inside = &file[manifest.map_or(0, |manifest| manifest.folder().len())..];
        for name in inside.trim_start_matches('/').split('/') {
            if name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_$+-".contains(letter)) {
                symbol.push_str(name);
            } else {
                symbol.push_str(&format!("`{}`", name.replace('`', "``")));
            }
            symbol.push('/');
        }
        symbol
    }
}
