mod past;

use std::ops::Range;

use serde::Serialize;

pub use self::past::{Moves, Successors};
use crate::host::Past;
use crate::{Context, Digest, Finding, ReadError};

/// One way out of a finding, offered by [`Probe::repairs`](crate::Probe::repairs).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repair {
    /// The fingerprint of the finding that it mends.
    pub finding: String,
    /// What sort of repair it is, such as `remove-dependency`. "The same for all like it" goes by this.
    pub kind: String,
    /// What it does, in one line.
    pub label: String,
    /// The changes, which land together.
    pub patches: Vec<Patch>,
    /// Whether `probe fix --yes` may take it, because nothing else could be meant.
    pub is_safe: bool,
    /// What to ask before it is taken. The answer stands in for [`Repair::ANSWER`] in the patches.
    pub question: Option<String>,
    /// A regular expression that the whole answer must match.
    pub answer_pattern: Option<String>,
}

impl Repair {
    /// Marks the place in a replacement where the answer to the question goes.
    pub const ANSWER: &str = "{answer}";

    /// A repair that a person has to choose.
    pub fn new(finding: &Finding, kind: &str, label: impl Into<String>, patches: Vec<Patch>) -> Self {
        let finding = finding.fingerprint.clone();
        let kind = kind.to_owned();
        let label = label.into();
        Self { finding, kind, label, patches, is_safe: false, question: None, answer_pattern: None }
    }

    /// Sets [`is_safe`](#structfield.is_safe).
    pub fn safe(self, is_safe: bool) -> Self {
        Self { is_safe, ..self }
    }

    /// Sets [`question`](#structfield.question).
    pub fn asking(self, question: impl Into<String>) -> Self {
        Self { question: Some(question.into()), ..self }
    }

    /// Sets [`answer_pattern`](#structfield.answer_pattern).
    pub fn accepting(self, pattern: impl Into<String>) -> Self {
        Self { answer_pattern: Some(pattern.into()), ..self }
    }
}

/// One change to one file. It keeps the file's encoding and line endings, and in JSON its layout.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Patch {
    /// What is done at the anchor.
    pub kind: PatchKind,
    /// The file.
    pub target: String,
    /// Where in the file.
    pub anchor: Anchor,
    /// The new text, with `\n` for a line break.
    pub replacement: String,
    /// The digest of the file that it was made for, or `None` if there was no such file.
    pub digest: Option<Digest>,
}

/// What a [`Patch`] does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PatchKind {
    /// Replaces a span of text.
    Replace,
    /// Sets a key of a JSON file to a string.
    SetKey,
    /// Removes a key of a JSON file.
    RemoveKey,
    /// Deletes the file.
    Delete,
    /// Adds a finding to the baseline. Only `probe fix` itself makes these.
    Accept,
}

/// Where a [`Patch`] applies.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Anchor {
    /// Byte offsets in the [decoded](crate::text::decode) text.
    Span(Range<usize>),
    /// The keys that lead from the top of a JSON file to a value.
    Key(Vec<String>),
}

impl Patch {
    /// Replaces `span` of the text that [`Context::read_text`] gives.
    pub fn replace(cx: &Context, target: &str, span: Range<usize>, text: &str) -> Result<Self, ReadError> {
        Self::of(cx, PatchKind::Replace, target, Anchor::Span(span), text)
    }

    /// Deletes the file. `probe fix --yes` never takes such a repair.
    pub fn delete(cx: &Context, target: &str) -> Result<Self, ReadError> {
        Self::of(cx, PatchKind::Delete, target, Anchor::Span(0..cx.read_text(target)?.len()), "")
    }

    /// Sets a string in a JSON file. Missing objects are created, and sorted keys stay sorted.
    pub fn set_key(cx: &Context, target: &str, keys: &[&str], value: &str) -> Result<Self, ReadError> {
        Self::of(cx, PatchKind::SetKey, target, Anchor::key(keys), value)
    }

    /// Removes a key from a JSON file.
    pub fn remove_key(cx: &Context, target: &str, keys: &[&str]) -> Result<Self, ReadError> {
        Self::of(cx, PatchKind::RemoveKey, target, Anchor::key(keys), "")
    }

    fn of(cx: &Context, kind: PatchKind, target: &str, anchor: Anchor, replacement: &str) -> Result<Self, ReadError> {
        let digest = Some(cx.digest(target)?);
        Ok(Self { kind, target: target.to_owned(), anchor, replacement: replacement.to_owned(), digest })
    }
}

impl Anchor {
    pub(crate) fn key(keys: &[&str]) -> Self {
        Self::Key(keys.iter().map(|key| (*key).to_owned()).collect())
    }
}

/// What git knows of the repository's past. Only repairs see it, since no cache key covers it.
pub struct History<'a>(pub(crate) &'a dyn Past);

impl History<'_> {
    /// The uncommitted work, and then each of the last 500 commits, newest first. History is read only
    /// as far as the iterator is advanced.
    pub fn steps(&self) -> impl Iterator<Item = Step> {
        (0..).map_while(|step| self.0.step(step))
    }

    /// A file's text just before `step`, by the path that it had then. `None` if there was no such file.
    pub fn text_before(&self, step: &Step, file: &str) -> Option<String> {
        self.0.text_before(step.commit.as_deref(), file)
    }
}

/// What one commit, or the uncommitted work, moved and deleted.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// `None` for the uncommitted work.
    pub commit: Option<String>,
    /// As git would report them, less the files that have been deleted since.
    pub renames: Vec<Rename>,
    /// The files that went without a rename.
    pub deleted: Vec<String>,
}

/// A file that moved.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rename {
    /// Where it was.
    pub from: String,
    /// Where it is now, after any later moves.
    pub to: String,
}
