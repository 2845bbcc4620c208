//! Makes sure that a scanner reads every pinned package.
//!
//! A scanner says which packages it read. Those that it passed over are given to it again as a plain list, and what it
//! still does not read is a gap.

use std::collections::{BTreeMap, BTreeSet};

use probe_scan::Scanned;
use probe_sdk::BlindSpotKind;
use probe_sdk::prelude::*;

use crate::ecosystems::{self, comparable};
use crate::pins::{Pin, Pins};
use crate::{some_of, unscanned};

/// A file's list lies beside it, with this after its name. syft knows CycloneDX by that ending.
pub(crate) const LIST_ENDING: &str = ".listed.cdx.json";

/// What a scanner of packages says about a file.
#[derive(Serialize, Deserialize)]
pub(crate) enum Reported<T> {
    /// All that it read there. Each file that it finished has one.
    Read(BTreeSet<Pin>),
    Found(T),
}

/// The packages that a scanner gets as a list, by the file that pins them.
#[derive(Default)]
pub(crate) struct Lists(BTreeMap<String, BTreeSet<Pin>>);

impl Lists {
    pub(crate) fn of(&self, file: &str) -> Option<&BTreeSet<Pin>> {
        self.0.get(file)
    }

    pub(crate) fn key_of(&self, file: &str) -> Vec<u8> {
        serde_json::to_vec(&self.of(file)).expect("names and versions serialise")
    }

    /// Returns whether any is new.
    fn add<'a>(&mut self, file: &str, pins: impl IntoIterator<Item = &'a Pin>) -> bool {
        let mut is_any_new = false;
        for pin in pins.into_iter().filter(|pin| pin.has_a_number()) {
            is_any_new |= self.0.entry(file.to_owned()).or_default().insert(pin.clone());
        }
        is_any_new
    }
}

pub(crate) struct Checked<T> {
    /// Each with its file.
    pub(crate) found: Vec<(String, T)>,
    /// How many files the scanner was given.
    pub(crate) files: usize,
    scanned: Scanned<Reported<T>>,
    gaps: Vec<Diagnostic>,
}

impl<T> Checked<T> {
    /// An outcome with `slice`, and with all that was not read.
    pub(crate) fn outcome<S>(&self, slice: S) -> Outcome<S> {
        self.scanned.outcome(slice).gaps(self.gaps.clone())
    }
}

/// `scan` runs the scanner `tool` on all files, with these lists. It is called again if the scanner passed over something.
pub(crate) fn check<T>(
    tool: &str,
    pins: &Pins,
    scan: impl Fn(&Lists) -> Result<Scanned<Reported<T>>, ProbeError>,
) -> Result<Checked<T>, ProbeError> {
    let mut lists = Lists::default();
    for (file, own) in pins.by_file.iter().filter(|(file, _)| ecosystems::is_given_as_a_list(file)) {
        lists.add(file, own);
    }
    let mut scanned = scan(&lists)?;
    let mut has_more = false;
    for (file, item) in &scanned.items {
        if let (Reported::Read(read), Some(own)) = (item, pins.by_file.get(file)) {
            has_more |= lists.add(file, passed_over(own, read));
        }
    }
    if has_more {
        scanned = scan(&lists)?;
    }

    let mut found = Vec::new();
    let mut gaps = pins.gaps.clone();
    for (file, item) in scanned.items.drain(..) {
        match item {
            Reported::Found(item) => found.push((file, item)),
            Reported::Read(read) => gaps.extend(gaps_in(&file, tool, pins.by_file.get(&file), &read)),
        }
    }
    Ok(Checked { found, files: scanned.files, scanned, gaps })
}

fn passed_over<'a>(pins: &'a BTreeSet<Pin>, read: &BTreeSet<Pin>) -> Vec<&'a Pin> {
    // syft leaves out a Maven package's group.
    let name_of = |pin: &Pin| comparable(pin.name.rsplit(':').next().unwrap_or_default());
    let mut versions = BTreeMap::<String, Vec<&str>>::new();
    for pin in read.iter().filter(|pin| !pin.version.is_empty()) {
        versions.entry(name_of(pin)).or_default().push(pin.version.trim_start_matches('v'));
    }
    let is_read = |pin: &Pin| {
        let Some(known) = versions.get(&name_of(pin)) else { return false };
        !pin.has_a_number() || known.contains(&pin.version.trim_start_matches('v'))
    };
    pins.iter().filter(|pin| !is_read(pin)).collect()
}

/// `pins` is `None` for a format that only the scanner reads.
fn gaps_in(file: &str, tool: &str, pins: Option<&BTreeSet<Pin>>, read: &BTreeSet<Pin>) -> Vec<Diagnostic> {
    let gap = |code, message: String| Diagnostic::new(code, message).path(file).blind(BlindSpotKind::Other);
    let Some(pins) = pins else {
        let is_unread = read.is_empty() && unscanned::looks_like_a_lockfile(file);
        let message = format!("{tool} read no package in this file; try a later version of it, or exclude the file");
        return Vec::from_iter(is_unread.then(|| gap("unread-lockfile", message)));
    };
    let mut numbered = Vec::new();
    let mut unnumbered = Vec::new();
    for pin in passed_over(pins, read) {
        if pin.has_a_number() {
            numbered.push(format!("{} {}", pin.name, pin.version));
        } else {
            unnumbered.push(pin.name.as_str());
        }
    }
    let mut gaps = Vec::new();
    if !numbered.is_empty() {
        gaps.push(gap(
            "unread-package",
            format!("{tool} did not read {}; try a later version of it", some_of(&numbered)),
        ));
    }
    if !unnumbered.is_empty() {
        let message =
            format!("it has a commit or a URL, and no version, for {}; depend on a release", some_of(&unnumbered));
        gaps.push(gap("unversioned-package", message));
    }
    gaps
}
