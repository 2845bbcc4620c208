//! Finds the names and paths in any text, without knowing its language.
//!
//! The passes that store [`PathMentions`](crate::facts::PathMentions) and [`NameMentions`](crate::facts::NameMentions) read files
//! with it, and so do the answers that look up a mention's line. Where it cannot tell code from a comment, it takes it for code.

mod comments;
mod paths;
#[cfg(test)]
mod tests;

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

pub use self::comments::uncommented_lines;
pub use self::paths::{Quoting, WrittenPath, paths};
use crate::path;

/// Documents, translations and lists that speak of code without using it.
#[rustfmt::skip]
const PROSE_EXTENSIONS: [&str; 17] = [
    "adoc", "asciidoc", "diff", "har", "lock", "map", "markdown", "md", "mdc", "mdx", "patch", "po", "pot", "rst", "sum", "xlf", "xliff",
];
const PROSE_NAMES: [&str; 9] = [
    "AUTHORS",
    "CHANGELOG",
    "CHANGES",
    "CODEOWNERS",
    "HISTORY",
    "LICENSE",
    "README",
    "probe-baseline.json",
    "probe.toml",
];
/// Any other binary file is told by its content. These are only spared the read.
#[rustfmt::skip]
const BINARY_EXTENSIONS: [&str; 33] = [
    "avif", "bmp", "eot", "gif", "gz", "icns", "ico", "jar", "jpeg", "jpg", "mo", "mp3", "mp4", "ogg", "otf", "pdf", "png", "tiff",
    "ttf", "wasm", "webp", "woff", "woff2", "zip",
    "7z", "bz2", "docx", "egg", "tgz", "whl", "xlsx", "xz", "zst",
];
#[rustfmt::skip]
const DATA_EXTENSIONS: [&str; 15] = [
    "cfg", "csv", "ini", "json", "json5", "jsonc", "jsonl", "properties", "snap", "svg", "toml", "tsv", "txt", "yaml", "yml",
];
/// As in git, a file is binary if it has a NUL among so many of its first bytes.
const SNIFFED_BYTES: usize = 8000;

/// What the name of a file in no known language says about its text. An unknown name says that it may be code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// A program, a script or a template.
    Code,
    /// Settings or records. It can name a file for code to load, but cannot call anything.
    Data,
    /// What it mentions counts only if something reads it.
    Prose,
    /// It has no text.
    Binary,
}

impl Content {
    /// Whether what such a file mentions counts, whether or not anything is seen to read it.
    pub fn is_searched(self) -> bool {
        matches!(self, Self::Code | Self::Data)
    }

    /// That of the file at `path`.
    pub fn of(path: &str) -> Self {
        let name = path::file_name(path);
        let extension = path::extension(name);
        let is_among = |extensions: &[&str]| extensions.iter().any(|known| known.eq_ignore_ascii_case(extension));
        let is_a_lockfile = name.contains("-lock.") && is_among(&DATA_EXTENSIONS);
        let is_a_list = is_a_lockfile || (name.starts_with('.') && name.ends_with("ignore"));
        if is_among(&BINARY_EXTENSIONS) {
            Self::Binary
        } else if is_among(&PROSE_EXTENSIONS) || is_a_list || PROSE_NAMES.contains(&name.trim_end_matches(".txt")) {
            Self::Prose
        } else if is_among(&DATA_EXTENSIONS) || (name.starts_with('.') && name.ends_with("rc")) {
            Self::Data
        } else {
            Self::Code
        }
    }
}

/// Whether the decoded content of a file is no text.
pub fn is_binary(text: &str) -> bool {
    memchr::memchr(0, &text.as_bytes()[..text.len().min(SNIFFED_BYTES)]).is_some()
}

/// What stands for a word in stored facts.
pub fn hash(word: &str) -> u32 {
    let hash = FxBuildHasher.hash_one(word);
    (hash ^ (hash >> 32)) as u32
}

/// Whether a name in code can have this character.
pub fn is_name_part(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '$')
}

/// The byte offsets at which `word` stands alone in `text`.
pub fn whole_words<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let stands_alone = move |&at: &usize| {
        !word.is_empty() && !text[..at].ends_with(is_name_part) && !text[at + word.len()..].starts_with(is_name_part)
    };
    memchr::memmem::find_iter(text.as_bytes(), word).filter(stands_alone)
}

/// The names outside the [comments](uncommented_lines) of `text`, in order.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    let lines = uncommented_lines(text).map(|(_, line)| line);
    lines.flat_map(|line| line.split(|letter| !is_name_part(letter))).filter(|name| !name.is_empty())
}

/// Keeps those of the `declared` names that `text` has only once outside its comments.
pub fn retain_lone<T>(declared: &mut Vec<T>, text: &str, name_of: impl Fn(&T) -> &str) {
    let mut counts: FxHashMap<String, usize> = declared.iter().map(|own| (name_of(own).to_owned(), 0)).collect();
    for name in names(if declared.is_empty() { "" } else { text }) {
        if let Some(count) = counts.get_mut(name) {
            *count += 1;
        }
    }
    declared.retain(|own| counts[name_of(own)] == 1);
}

/// Whether a name is made of several words, as `addTax` and `add_tax` are. Such a name seldom stands in a text by chance.
pub fn is_compound(name: &str) -> bool {
    let name = name.trim_matches(['_', '$']);
    let mut pairs = name.chars().zip(name.chars().skip(1));
    name.contains('_') || pairs.any(|(first, second)| first.is_lowercase() && second.is_uppercase())
}
