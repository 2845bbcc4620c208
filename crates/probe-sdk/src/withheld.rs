//! The code that tells a finding from others, where that code may be a secret.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::text::Lines;

/// Where that code stands. Even a hash of it would let someone confirm a guess, so the subject and the fingerprint leave it
/// out. Whoever compares findings reads it from their files.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Withheld {
    /// In the order of the file.
    pub excerpts: Vec<Excerpt>,
    /// The scanner found the secret only by decoding that code.
    #[serde(default, skip_serializing_if = "crate::facts::is_default")]
    pub is_encoded: bool,
    /// The same for findings of the same code. It is filled in when the findings are compared, and is never stored.
    #[serde(skip)]
    pub identity: Option<Digest>,
}

impl Withheld {
    /// The code in `excerpts`.
    pub fn new(excerpts: Vec<Excerpt>) -> Self {
        Self { excerpts, ..Self::default() }
    }
}

/// A piece of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Excerpt {
    /// From 1.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    /// In characters, without white space.
    pub length: usize,
}

impl Excerpt {
    /// The place of `code`, which starts at a line and a column.
    pub fn new((line, column): (u32, u32), code: &str) -> Self {
        Self { line, column, length: code.chars().filter(|letter| !letter.is_whitespace()).count() }
    }

    /// Its bytes in `text`, which `lines` are the lines of.
    pub fn range_in(&self, text: &str, lines: &Lines<'_>) -> Option<std::ops::Range<usize>> {
        let start = lines.offset(self.line, self.column)?;
        let mut letters = text[start..].char_indices().filter(|(_, letter)| !letter.is_whitespace());
        let (offset, last) = letters.nth(self.length.checked_sub(1)?)?;
        Some(start..start + offset + last.len_utf8())
    }
}
