//! The words of a file, in any language. Secrets are left out, and so are lines that start as comments do.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use probe_sdk::prelude::*;
use probe_sdk::{secrets, text};
use rustc_hash::{FxBuildHasher, FxHashMap};

use probe_sdk::mentions::is_name_part;

const COMMENT_OPENERS: [&str; 4] = ["//", "# ", "/*", "* "];
/// How many of the latest hashes are remembered. Most words repeat soon, and leaving them out halves the time to sort.
const RECENT: usize = 512;

/// A word's hash, from which those of its dotted forms are derived.
#[derive(Clone, Copy)]
pub(super) struct Word(u64);

impl Word {
    /// Stands for any word on one side of a dot.
    const ANY: Self = Self(0x9e37_79b9_7f4a_7c15);

    pub(super) fn new(word: &str) -> Self {
        Self(FxBuildHasher.hash_one(word))
    }

    /// `self.member`.
    fn dot(self, member: Self) -> Self {
        Self(FxBuildHasher.hash_one((self.0, member.0.rotate_left(32))))
    }

    fn short(self) -> u32 {
        (self.0 ^ (self.0 >> 32)) as u32
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct ReadWords;

/// The hashes of `word`, `.word`, `before.` and `before.word`, sorted.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Words(Vec<u32>);

impl Words {
    pub(super) fn has(&self, word: Word) -> bool {
        self.0.binary_search(&word.short()).is_ok()
    }

    /// Whether `word` follows a dot.
    pub(super) fn has_member(&self, word: Word) -> bool {
        self.has(Word::ANY.dot(word))
    }

    /// Whether it has `package.word`. If it never has `package.`, the package goes by another name, and any dot counts.
    pub(super) fn has_in_package(&self, package: Word, word: Word) -> bool {
        if self.has(package.dot(Word::ANY)) { self.has(package.dot(word)) } else { self.has_member(word) }
    }
}

/// Numbers by word, so that a lookup costs as much as one file's words, however many numbers there are.
#[derive(Default)]
pub(super) struct WordIndex(FxHashMap<u32, Vec<usize>>);

impl WordIndex {
    pub(super) fn add(&mut self, word: Word, number: usize) {
        self.0.entry(word.short()).or_default().push(number);
    }

    pub(super) fn find(&self, words: &Words) -> BTreeSet<usize> {
        words.0.iter().filter_map(|hash| self.0.get(hash)).flatten().copied().collect()
    }
}

register_extractor!(ReadWords);

impl Extractor for ReadWords {
    type Facts = Words;

    fn extract(&self, source: &Source<'_>) -> Words {
        let mut hashes = Vec::new();
        let mut recent = [0; RECENT];
        let mut add = |word: Word| {
            let hash = word.short();
            let slot = &mut recent[hash as usize % RECENT];
            if *slot != hash {
                *slot = hash;
                hashes.push(hash);
            }
        };
        for line in text::lines(&secrets::mask_code(source.text())).map(str::trim_start) {
            if !COMMENT_OPENERS.iter().any(|opener| line.starts_with(opener)) {
                read_line(line, &mut add);
            }
        }
        hashes.sort_unstable();
        hashes.dedup();
        Words(hashes)
    }
}

fn read_line(line: &str, add: &mut impl FnMut(Word)) {
    let mut start = 0;
    let mut before_the_dot = None;
    for (end, gap) in line.char_indices().filter(|&(_, letter)| !is_name_part(letter)).chain([(line.len(), ' ')]) {
        let text = &line[start..end];
        start = end + gap.len_utf8();
        if text.is_empty() && gap != '.' && before_the_dot.is_none() {
            continue;
        }
        let word = Word::new(text);
        add(word);
        if let Some(before) = before_the_dot {
            add(Word::ANY.dot(word));
            add(Word::dot(before, Word::ANY));
            add(Word::dot(before, word));
        }
        before_the_dot = (gap == '.').then_some(word);
    }
}
