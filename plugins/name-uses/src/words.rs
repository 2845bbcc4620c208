//! The words of a file, in any language. Those in comments and strings count too.

use std::hash::BuildHasher;

use probe_sdk::prelude::*;
use rustc_hash::FxBuildHasher;

#[derive(Serialize)]
pub(crate) struct ReadWords;

/// Their hashes, sorted.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Words(Vec<u32>);

impl Words {
    pub(crate) fn has(&self, word: &str) -> bool {
        self.0.binary_search(&hash(word)).is_ok()
    }
}

impl Extractor for ReadWords {
    type Facts = Words;

    fn extract(&self, source: &Source<'_>) -> Words {
        let words = source.text().split(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '$'));
        let mut hashes: Vec<u32> = words.filter(|word| !word.is_empty()).map(hash).collect();
        hashes.sort_unstable();
        hashes.dedup();
        Words(hashes)
    }
}

fn hash(word: &str) -> u32 {
    FxBuildHasher.hash_one(word) as u32
}
