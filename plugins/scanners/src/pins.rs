//! probe's own reading of the versions that each lockfile pins. What a scanner says it read is compared with this.

mod formats;
pub(crate) mod go;
pub(crate) mod scripts;

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Lockfiles, Packages};
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, ReadError};
use serde_json::Value;

use crate::ecosystems::{self, GO_SUM, REQUIREMENTS};
use crate::requirements::{self, Required};
use crate::string;

/// The starts of the versions that JavaScript's package managers give to the repository's own packages.
const LOCAL_VERSIONS: [&str; 6] = ["file:", "link:", "portal:", "root:", "workspace:", "0.0.0-use.local"];

/// A package from outside the repository.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Pin {
    pub(crate) name: String,
    /// Empty, or no number, if it is locked to a commit or a URL.
    pub(crate) version: String,
}

impl Pin {
    pub(crate) fn new(name: &str, version: &str) -> Self {
        Self { name: name.to_owned(), version: version.to_owned() }
    }

    pub(crate) fn has_a_number(&self) -> bool {
        self.version.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit())
    }
}

#[derive(Default)]
pub(crate) struct Pins {
    pub(crate) by_file: BTreeMap<String, BTreeSet<Pin>>,
    /// What could not be read, and the requirements that are not pinned.
    pub(crate) gaps: Vec<Diagnostic>,
}

impl Pins {
    /// `files` are the [`lockfiles`](ecosystems::lockfiles).
    pub(crate) fn read(cx: &Context, files: &[&str]) -> Result<Self, ProbeError> {
        let lockfiles = cx.all::<Lockfiles>()?;
        let packages = cx.all::<Packages>()?;
        let mut all = Self::default();
        for &file in files {
            let pins = match ecosystems::of(file).map(|ecosystem| ecosystem.name) {
                Some("npm") => Ok(of_javascript(cx, file, &lockfiles, &packages)),
                Some("Go") if !file.ends_with(GO_SUM) => Ok(go::required(file, &packages)),
                _ => all.read_file(cx, file),
            };
            match pins {
                Ok(pins) => _ = all.by_file.insert(file.to_owned(), pins.into_iter().collect()),
                Err(error) => all.gaps.push(error.into()),
            }
        }
        Ok(all)
    }

    fn read_file(&mut self, cx: &Context, file: &str) -> Result<Vec<Pin>, ReadError> {
        let content = cx.read_text(file)?;
        let pins = match ecosystems::format_of(file) {
            REQUIREMENTS => Some(self.keep_pinned(file, requirements::requirements_in(&content))),
            GO_SUM => Some(go::only_summed(cx, file, &content)),
            _ if ecosystems::of(file).is_some() => formats::read(ecosystems::format_of(file), &content),
            _ if file.ends_with(scripts::LOCK_ENDING) => formats::read("uv.lock", &content),
            _ => scripts::requirements_in(&content).map(|found| self.keep_pinned(file, found)),
        };
        if pins.is_none() {
            let message = "its list of packages cannot be read; mend or exclude it";
            self.gaps.push(Diagnostic::new("malformed-file", message).path(file).blind(BlindSpotKind::Malformed));
        }
        Ok(pins.unwrap_or_default())
    }

    /// A scanner would take `>=1.0` for version 1.0.
    fn keep_pinned(&mut self, file: &str, requirements: Vec<Required>) -> Vec<Pin> {
        let mut pins = Vec::new();
        let mut first_unpinned = None;
        for required in requirements {
            match required.pin() {
                Some(pin) => pins.push(pin),
                None => _ = first_unpinned.get_or_insert(required.line),
            }
        }
        if let Some(line) = first_unpinned {
            self.gaps.push(unpinned().path(file).line(line));
        }
        pins
    }
}

pub(crate) fn unpinned() -> Diagnostic {
    let message = "some requirements are not pinned with `==`, so they are left out; pin them, or commit a lockfile";
    Diagnostic::new("unpinned", message).blind(BlindSpotKind::Other)
}

fn of_javascript(cx: &Context, file: &str, lockfiles: &Lockfiles, packages: &Packages) -> Vec<Pin> {
    // A package of the repository may also be installed from the registry, in another version.
    let mut own = BTreeSet::new();
    for package in packages.packages.iter().filter(|package| package.lockfile.as_deref() == Some(file)) {
        let manifest: Value =
            serde_json::from_str(&cx.read_text(&package.manifest).unwrap_or_default()).unwrap_or_default();
        own.insert(Pin::new(string(&manifest["name"]), string(&manifest["version"])));
    }
    let mut pins = Vec::new();
    for lockfile in lockfiles.lockfiles.iter().filter(|lockfile| lockfile.path == file) {
        for package in &lockfile.packages {
            let is_local_text = |text: &str| LOCAL_VERSIONS.iter().any(|start| text.starts_with(start));
            let is_a_folder = package.name.is_empty() || (package.name.contains('/') && !package.name.starts_with('@'));
            let is_local =
                package.version.is_empty() || is_local_text(&package.version) || is_local_text(&package.name);
            let pin = Pin::new(&package.name, &package.version);
            if !is_a_folder && !is_local && !own.contains(&pin) {
                pins.push(pin);
            }
        }
    }
    pins
}
