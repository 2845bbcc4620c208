use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};

use super::{Kind, repository_path};
use crate::Hasher;
use crate::prelude::*;

/// Where secrets stand, without their values. Answers and the journal use it to withhold those.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
pub struct Secrets {
    /// One for each line of each secret, sorted by position.
    #[garde(dive)]
    pub secrets: Vec<Secret>,
}

impl Fact for Secrets {
    const KIND: Kind = Kind::of::<Self>("secrets");

    stored_with_borsh!();

    fn is_empty(&self) -> bool {
        self.secrets.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        self.secrets.extend(other.secrets.iter().cloned());
    }
}

/// A secret, or the part of one that stands on one line.
#[derive(
    Debug,
    Clone,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    Validate,
    BorshSerialize,
    BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct Secret {
    /// From the root.
    #[garde(custom(repository_path))]
    pub path: String,
    /// From 1.
    pub line: u32,
    /// In bytes, from the first character of the line that is no white space.
    pub offset: usize,
    /// In bytes.
    pub length: usize,
    /// A hash of the punctuation in the rest of its line, by which it is found again after an edit. The value has no part in it.
    pub surroundings: String,
}

impl Secret {
    /// Describes the bytes `value` of `text`, which is line number `line` of the file `path`.
    pub fn new(path: impl Into<String>, line: u32, text: &str, value: Range<usize>) -> Self {
        let before = text[..value.start].trim_start();
        let surroundings = surroundings(before, &text[value.end..]);
        Self { path: path.into(), line, offset: before.len(), length: value.len(), surroundings }
    }

    /// Its value, if this looks like its line.
    pub fn find_in_line<'a>(&self, line: &'a str) -> Option<&'a str> {
        let (before, rest) = line.trim_start().split_at_checked(self.offset)?;
        let (value, after) = rest.split_at_checked(self.length)?;
        (surroundings(before, after) == self.surroundings).then_some(value)
    }
}

/// Letters and digits all count as one character, since they may be those of another secret.
fn surroundings(before: &str, after: &str) -> String {
    const REACH: usize = 200;
    let shape = |letter: char| if letter.is_alphanumeric() { 'a' } else { letter };
    let before: String = before.chars().rev().take(REACH).map(shape).collect();
    let after: String = after.trim_end().chars().take(REACH).map(shape).collect();
    format!("{:.8}", Hasher::new().add(before).add(after).finish().to_string())
}
