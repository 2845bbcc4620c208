//! A source file cut into its functions and declarations, so that a change can be attributed to some of them.
//!
//! A language marks what it is sure of with a [`Cutter`]. All other text stays in the [top level](PartKind::TopLevel), where
//! a change counts as a change of the whole file. So syntax that a language does not know costs a wider answer, never a wrong one.

mod cutter;

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

pub use self::cutter::{Cutter, Section};

/// From a file's text and extension to its parts. `None` if it cannot be parsed.
pub type FindParts = fn(&str, &str) -> Option<Parts>;

/// The parts of one file.
#[derive(Debug, Default, Clone)]
#[non_exhaustive]
pub struct Parts {
    /// In the order of the text. The first is the top level.
    pub parts: Vec<Part>,
    /// A compiler checks the file against its users, so a change can break code that does not run.
    pub is_compiled: bool,
    /// The file can reach its own declarations without naming them, as with `globals()`.
    pub is_reflective: bool,
    /// The lines of the imports after which a declaration can only be reached by its name.
    pub imports_by_name: Vec<RangeInclusive<u32>>,
    /// The last names of the imported things that are used as values. If one is a module, all its declarations can be reached.
    pub imported_values: Vec<String>,
}

/// A piece of a file, without the pieces inside it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Part {
    /// What it is.
    pub kind: PartKind,
    /// The same in each version of the file, as long as the part keeps its name and the parts around it keep theirs.
    pub key: u32,
    /// Of its text, without comments and blank lines.
    pub digest: u64,
    /// The name that it declares. It may be empty.
    pub name: String,
    /// The position of the part around it. The top level has its own.
    pub parent: usize,
    /// How much of its parent's own text comes before it. In an erased part, it is that one's.
    pub offset: u32,
    /// Declaring it runs code that may look at it, as a decorator does.
    pub is_active: bool,
    /// Declaring it works nothing out, so that cannot fail.
    pub is_literal: bool,
    /// Other files are not meant to use it.
    pub is_private: bool,
    /// Another part of the file has its name.
    pub is_named: bool,
    /// For an import: the hash of the module's name.
    pub module: Option<u32>,
    /// That module is the language's own, so loading it has no effect.
    pub is_harmless: bool,
    /// For a class: the names of its bases, but for those of the language itself. For a method that stands outside its type: that type.
    #[serde(skip)]
    pub bases: Vec<String>,
    /// The first and the last line, from 1. A body has those of its whole function.
    #[serde(skip)]
    pub lines: (u32, u32),
    /// The hashes of the words in it, also in its strings. Sorted.
    #[serde(skip)]
    words: Vec<u32>,
}

/// What a [`Part`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum PartKind {
    /// All text that is in no other part.
    TopLevel,
    /// The code of a function, at any depth. It has no effect until that is called.
    Body,
    /// A function or method, without its body.
    Function,
    /// A class, without its members.
    Class,
    /// A constant, variable or field whose value is made without any effect.
    Value,
    /// One imported name, or one that is exported under another.
    Import,
    /// A type that is written on a function or value, and that other code can read while it runs.
    Annotation,
    /// Text that has no effect when the code runs, such as a type.
    Erased,
}

impl Part {
    /// Whether its text may have the word.
    pub fn has_word(&self, word: &str) -> bool {
        self.words.binary_search(&crate::mentions::hash(word)).is_ok()
    }

    /// Whether it has no text of its own, but for punctuation.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// Whether one of its lines is `line`.
    pub fn has_line(&self, line: u32) -> bool {
        (self.lines.0..=self.lines.1).contains(&line)
    }
}

impl Parts {
    /// Whether the two differ only in comments and blank lines.
    pub fn has_the_code_of(&self, other: &Self) -> bool {
        let code = |part: &Part| (part.key, part.digest, part.offset);
        self.parts.iter().map(code).eq(other.parts.iter().map(code))
    }
}
