//! The content of an answer of `affected`.

use std::collections::BTreeMap;

use probe_sdk::Diagnostic;
use probe_source::{CommitId, FileChange};
use serde::Serialize;

use super::{Cause, Selection};
use crate::Listing;
use crate::answer::{ABRIDGED, cut};
use crate::records::Recording;

#[derive(Serialize)]
pub struct Affected {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<CommitId>,
    pub changed: Vec<FileChange>,
    /// One entry, which JSON shows as `files`, `tests`, `packages` or `owners`.
    #[serde(flatten)]
    pub(super) selected: BTreeMap<Selection, Vec<String>>,
    /// For each test, the runners that run it. The list is empty if that is not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runners: Option<BTreeMap<String, Vec<String>>>,
    /// How many affected tests of each other runner are not listed.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub other_runners: BTreeMap<String, usize>,
    /// What stands behind a selection of most tests.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<Cause>,
    /// What the records of earlier runs did to a selection of tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub records: Option<RecordsUsed>,
    /// All is selected, whatever has changed.
    #[serde(skip)]
    pub is_of_everything: bool,
    /// Every test of the wanted runners, with its runners.
    #[serde(skip)]
    pub all_tests: BTreeMap<String, Vec<String>>,
    /// How long each test took when it was last recorded.
    #[serde(skip)]
    pub milliseconds: BTreeMap<String, u32>,
    /// Stands for the records that were read. Shards that agree on it divide the tests in the same way.
    #[serde(skip)]
    pub split: String,
    #[serde(skip)]
    pub recording: Option<Recording>,
    /// Each place where the selection took more than the imports show.
    pub widened: Vec<Diagnostic>,
    /// For each item, the chain from it to a change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<BTreeMap<String, Vec<Step>>>,
    /// The item that is no path, but an argument that the runner needs.
    #[serde(skip)]
    pub(super) placeholder: Option<String>,
}

#[derive(Debug, Default, Clone, Serialize)]
pub struct RecordsUsed {
    /// The tests that the graph reaches, and that executed nothing which has changed.
    pub left_out: Vec<String>,
    /// The tests that only their records tie to the change.
    pub added: Vec<String>,
    /// How many tests have records that no longer count.
    pub outdated: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct Step {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// Continues a sentence that the path begins.
    pub reason: String,
}

impl Step {
    pub(crate) fn new(path: &str, line: Option<u32>, reason: String) -> Self {
        Self { path: path.to_owned(), line, reason }
    }
}

impl Affected {
    pub fn items(&self) -> &[String] {
        self.selected.values().next().map_or(&[], Vec::as_slice)
    }

    /// Writes each selected path in another way, wherever it stands for itself.
    pub fn rename_items(&mut self, new_path: impl Fn(&str) -> String) {
        let placeholder = self.placeholder.as_deref();
        let rename = |item: &str| if Some(item) == placeholder { item.to_owned() } else { new_path(item) };
        for item in self.selected.values_mut().flatten() {
            *item = rename(item);
        }
        self.runners = self.runners.take().map(|runners| renamed(runners, rename));
        self.why = self.why.take().map(|why| renamed(why, rename));
    }
}

fn renamed<T>(by_item: BTreeMap<String, T>, rename: impl Fn(&str) -> String) -> BTreeMap<String, T> {
    by_item.into_iter().map(|(item, value)| (rename(&item), value)).collect()
}

impl Listing for Affected {
    fn count(&self) -> usize {
        self.items().len()
    }

    fn cut(&mut self, limit: usize) -> bool {
        let was_cut = self.selected.values_mut().any(|items| cut(items, limit));
        let last = self.items().last().cloned();
        if let Some(why) = &mut self.why {
            why.retain(|item, _| Some(item) <= last.as_ref());
        }
        if let Some(runners) = &mut self.runners {
            runners.retain(|item, _| Some(item) <= last.as_ref());
        }
        let of_records =
            self.records.as_mut().is_some_and(|own| cut(&mut own.left_out, limit) | cut(&mut own.added, limit));
        was_cut | of_records | cut(&mut self.changed, limit) | cut(&mut self.widened, limit)
    }

    fn abridge(&mut self) -> bool {
        cut(&mut self.widened, ABRIDGED) | self.records.as_mut().is_some_and(|own| cut(&mut own.left_out, ABRIDGED))
    }
}
