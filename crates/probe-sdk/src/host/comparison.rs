//! The other side of [`Probe::compare`](crate::Probe::compare).

use std::any::Any;

use crate::{Change, ChangedFile, Diagnostic};

/// What is known of the state before a change.
pub trait Earlier {
    fn text(&self, path: &str) -> Option<String>;
    fn facts(&self) -> Vec<&dyn Any>;
    fn is_unread(&self, path: &str) -> bool;
}

/// One call of a method of [`Impact`](crate::Impact).
#[derive(Debug)]
pub enum Consequence {
    Select { file: String, line: Option<u32>, reason: String, type_only: bool },
    Explain { changed: String },
    Widen { changed: String, folder: Option<String>, cause: String },
    WidenToFiles { changed: String, files: Vec<String>, label: String, cause: String },
    BlindSpot(Diagnostic),
}

pub fn change<'a>(files: &'a [ChangedFile<'a>], earlier: &'a dyn Earlier, follows_types: bool) -> Change<'a> {
    Change { files, earlier, follows_types }
}

pub fn changed_file(path: &str, is_deleted: bool, is_used: bool) -> ChangedFile<'_> {
    ChangedFile { path, is_deleted, is_used }
}
