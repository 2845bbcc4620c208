//! The words of a file, in any language. Lines that start as comments do are left out.

use std::hash::BuildHasher;

use probe_sdk::prelude::*;
use probe_sdk::text;
use rustc_hash::FxBuildHasher;

const COMMENT_OPENERS: [&str; 4] = ["//", "# ", "/*", "* "];

#[derive(Serialize)]
pub(crate) struct ReadWords;

/// The hashes of `word`, `.word`, `before.` and `before.word`, sorted.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Words(Vec<u32>);

impl Words {
    pub(crate) fn has(&self, word: &str) -> bool {
        self.contains(None, word)
    }

    /// Whether `word` follows a dot.
    pub(crate) fn has_member(&self, word: &str) -> bool {
        self.contains(Some(""), word)
    }

    /// Whether it has `package.word`. If it never has `package.`, the package goes by another name, and any dot counts.
    pub(crate) fn has_in_package(&self, package: &str, word: &str) -> bool {
        self.contains(Some(if self.contains(Some(package), "") { package } else { "" }), word)
    }

    fn contains(&self, before: Option<&str>, word: &str) -> bool {
        self.0.binary_search(&hash(before, word)).is_ok()
    }
}

impl Extractor for ReadWords {
    type Facts = Words;

    fn extract(&self, source: &Source<'_>) -> Words {
        let is_a_comment = |line: &&str| COMMENT_OPENERS.iter().any(|opener| line.trim_start().starts_with(opener));
        let is_a_gap = |letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '$' | '.');
        let mut hashes = Vec::new();
        for chain in text::lines(source.text()).filter(|line| !is_a_comment(line)).flat_map(|line| line.split(is_a_gap))
        {
            let mut before = None;
            for word in chain.split('.').filter(|_| !chain.is_empty()) {
                hashes.push(hash(None, word));
                if before.is_some() {
                    hashes.extend([hash(Some(""), word), hash(before, ""), hash(before, word)]);
                }
                before = Some(word);
            }
        }
        hashes.sort_unstable();
        hashes.dedup();
        Words(hashes)
    }

    fn may_cache(&self, source: &Source<'_>, _: &Self::Facts) -> bool {
        !source.has_secret()
    }
}

fn hash(before: Option<&str>, word: &str) -> u32 {
    FxBuildHasher.hash_one((before, word)) as u32
}
