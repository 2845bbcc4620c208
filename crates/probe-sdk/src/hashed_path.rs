//! Stores a string that may name a file or a module, without storing what it says.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::Digest;

const SEPARATORS: [char; 3] = ['/', '.', ':'];
/// It takes the place of a word that no path has.
const UNKNOWN_WORD: &str = "\0";

/// A string of the code, with a hash for each word between its slashes, dots and colons.
///
/// Any string may be a secret, so the facts of a file should not quote it. A [`Vocabulary`] restores the words that are in
/// the repository's paths, and only those can name anything.
///
/// ```
/// use probe_sdk::{HashedPath, Vocabulary};
/// let vocabulary = Vocabulary::of(["data/cart.json"]);
/// assert_eq!(vocabulary.restore(&HashedPath::new("../data/cart.json")), "../data/cart.json");
/// assert_eq!(vocabulary.restore(&HashedPath::new("hunter2/cart.json")), "\0/cart.json");
/// ```
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct HashedPath(Vec<u64>, String);

impl HashedPath {
    /// Hashes the words of `string`, and keeps the separators.
    pub fn new(string: &str) -> Self {
        Self(string.split(SEPARATORS).map(hash).collect(), string.matches(SEPARATORS).collect())
    }
}

/// The words of some paths, by their hashes.
#[derive(Debug, Clone)]
pub struct Vocabulary<'a>(HashMap<u64, &'a str>);

impl<'a> Vocabulary<'a> {
    /// The words between the slashes, dots and colons of `paths`.
    pub fn of(paths: impl IntoIterator<Item = &'a str>) -> Self {
        let words: HashSet<&str> = paths.into_iter().flat_map(|path| path.split(SEPARATORS)).chain([""]).collect();
        Self(words.into_iter().map(|word| (hash(word), word)).collect())
    }

    /// The string, with a null character for each word that is not known.
    pub fn restore(&self, HashedPath(words, separators): &HashedPath) -> String {
        let mut restored = String::new();
        let mut separators = separators.chars();
        for word in words {
            restored += self.0.get(word).unwrap_or(&UNKNOWN_WORD);
            restored.extend(separators.next());
        }
        restored
    }
}

fn hash(word: &str) -> u64 {
    Digest::of(word).as_bytes().first_chunk().map_or(0, |start| u64::from_le_bytes(*start))
}
