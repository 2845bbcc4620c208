//! The files that one question needs of an index.

use std::collections::BTreeSet;

use probe_sdk::mentions::whole_words;
use probe_sdk::text;
use probe_source::Snapshot;

/// Some files, and all that have one of some words, be it in a comment.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Focus {
    pub files: BTreeSet<String>,
    pub words: BTreeSet<String>,
}

impl Focus {
    pub fn has(&self, snapshot: &Snapshot, file: &str) -> bool {
        let has_a_word = |content: String| self.words.iter().any(|word| whole_words(&content, word).next().is_some());
        self.files.contains(file) || snapshot.read(file).map_or(true, |(bytes, _)| has_a_word(text::decode(bytes)))
    }
}
