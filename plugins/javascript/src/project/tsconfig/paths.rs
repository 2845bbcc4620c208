//! A config's `paths`. Every project that inherits them shares one copy, since a monorepo can have thousands of both.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::from_option;
use crate::project::documents::strings;

#[derive(Debug)]
pub(crate) struct Paths {
    /// Each pattern with its targets, which are relative to the root.
    pub patterns: Map<String, Value>,
    /// The patterns with a `*`, by what stands before it, in the order they are written.
    by_start: FxHashMap<String, Vec<String>>,
    start_lengths: BTreeSet<usize>,
}

/// The pattern that fits a specifier best.
pub(crate) struct Match<'a> {
    pub(crate) pattern: &'a str,
    /// The part of the specifier that the `*` stands for.
    pub(crate) star: &'a str,
}

impl Paths {
    pub(super) fn new(patterns: Map<String, Value>) -> Self {
        let mut by_start: FxHashMap<String, Vec<String>> = FxHashMap::default();
        for pattern in patterns.keys() {
            if let Some((start, _)) = pattern.split_once('*') {
                by_start.entry(start.to_owned()).or_default().push(pattern.clone());
            }
        }
        Self { start_lengths: by_start.keys().map(String::len).collect(), patterns, by_start }
    }

    /// As in the compiler: the specifier itself, or else the first of the patterns with the longest start.
    pub(crate) fn best_match<'a>(&'a self, specifier: &'a str) -> Option<Match<'a>> {
        if !specifier.contains('*') && self.patterns.contains_key(specifier) {
            return Some(Match { pattern: specifier, star: "" });
        }
        for &length in self.start_lengths.range(..=specifier.len()).rev() {
            let Some((start, rest)) = specifier.split_at_checked(length) else { continue };
            for pattern in self.by_start.get(start).into_iter().flatten() {
                if let Some(star) = rest.strip_suffix(&pattern[length + 1..]) {
                    return Some(Match { pattern, star });
                }
            }
        }
        None
    }

    pub(crate) fn targets(&self, pattern: &str) -> impl Iterator<Item = &str> {
        self.patterns.get(pattern).into_iter().flat_map(strings).map(from_option)
    }
}
