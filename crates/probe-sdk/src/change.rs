//! What [`Probe::compare`](crate::Probe::compare) gets and gives.

use crate::Diagnostic;
use crate::facts::Fact;
use crate::host::{Consequence, Earlier};

/// A change that `probe affected` is asked about. The probe's context shows the state after it.
pub struct Change<'a> {
    pub(crate) files: &'a [ChangedFile<'a>],
    pub(crate) earlier: &'a dyn Earlier,
    pub(crate) follows_types: bool,
}

/// One path that differs. A rename is a deleted file and a new one.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct ChangedFile<'a> {
    /// From the root.
    pub path: &'a str,
    /// It is gone.
    pub is_deleted: bool,
    /// An import or an influence shows what depends on it, or showed it before the change.
    pub is_used: bool,
}

impl<'a> Change<'a> {
    /// The changed files that are not inert, sorted by path.
    pub fn files(&self) -> &'a [ChangedFile<'a>] {
        self.files
    }

    /// A changed file's text before the change. `None` if it is new, or was only named and may have changed in any way.
    pub fn earlier_text(&self, path: &str) -> Option<String> {
        self.earlier.text(path)
    }

    /// The imports, packages, tests or influences before the change. They are not worked out for a change that only
    /// edits ordinary source files, nor where there is nothing to compare with.
    pub fn earlier<F: Fact>(&self) -> Option<&'a F> {
        self.earlier.facts().into_iter().find_map(|facts| facts.downcast_ref())
    }

    /// Whether a probe could not read the file or make sense of it, before or after the change.
    pub fn is_unread(&self, path: &str) -> bool {
        self.earlier.is_unread(path)
    }

    /// False with `--skip-types`, when what changes only types does not count.
    pub fn follows_types(&self) -> bool {
        self.follows_types
    }
}

/// What follows from a change, beyond the imports of its files.
///
/// A changed file that is not source code, that nothing uses and that no probe explains may be read at run time. It selects
/// its whole package and the packages that depend on that.
#[derive(Debug, Default)]
pub struct Impact(pub(crate) Vec<Consequence>);

impl Impact {
    /// Selects `file`, and so all that imports it. `reason` continues a sentence that its path begins.
    pub fn select(&mut self, file: &str, line: Option<u32>, reason: impl Into<String>) {
        self.0.push(Consequence::Select { file: file.to_owned(), line, reason: reason.into(), type_only: false });
    }

    /// Like [`select`](Self::select), for a file in which only types can be affected.
    pub fn select_types(&mut self, file: &str, reason: impl Into<String>) {
        self.0.push(Consequence::Select { file: file.to_owned(), line: None, reason: reason.into(), type_only: true });
    }

    /// Says that the probe knows all that follows from the change to the file `changed`.
    pub fn explain(&mut self, changed: &str) {
        self.0.push(Consequence::Explain { changed: changed.to_owned() });
    }

    /// Selects the package of the file `changed` and the packages that depend on it, since `cause` leaves more unknown.
    pub fn widen(&mut self, changed: &str, cause: impl Into<String>) {
        self.0.push(Consequence::Widen { changed: changed.to_owned(), folder: None, cause: cause.into() });
    }

    /// Like [`widen`](Self::widen), but it selects the files in `folder` instead.
    pub fn widen_to(&mut self, changed: &str, folder: &str, cause: impl Into<String>) {
        self.0.push(Consequence::Widen {
            changed: changed.to_owned(),
            folder: Some(folder.to_owned()),
            cause: cause.into(),
        });
    }

    /// Like [`widen`](Self::widen), but it selects `files` instead, and so can keep to one language. `label` names them
    /// for people, in the plural.
    pub fn widen_to_files<'a>(
        &mut self,
        changed: &str,
        files: impl IntoIterator<Item = &'a str>,
        label: &str,
        cause: impl Into<String>,
    ) {
        self.0.push(Consequence::WidenToFiles {
            changed: changed.to_owned(),
            files: files.into_iter().map(str::to_owned).collect(),
            label: label.to_owned(),
            cause: cause.into(),
        });
    }

    /// Adds a blind spot to the answer.
    pub fn blind_spot(&mut self, spot: Diagnostic) {
        self.0.push(Consequence::BlindSpot(spot));
    }
}
