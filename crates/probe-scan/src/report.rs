//! What a scanner reports, for one job and over all files.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use probe_sdk::{Diagnostic, Outcome, text};

/// The same gap in more whole files than this is said once.
const MOST_REPEATS: usize = 5;

/// What one [`Job`](crate::Job) came to. A file that is not mentioned was scanned whole, and nothing was found. What is
/// said of a file that is not the job's is dropped.
#[derive(Debug)]
pub struct Report<T> {
    pub(crate) files: BTreeMap<String, FileReport<T>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct FileReport<T> {
    items: Vec<T>,
    gaps: Vec<Diagnostic>,
    #[serde(skip)]
    omissions: Vec<Diagnostic>,
    #[serde(skip)]
    errors: Vec<Diagnostic>,
}

impl<T> FileReport<T> {
    pub(crate) fn is_finished(&self) -> bool {
        self.omissions.is_empty() && self.errors.is_empty()
    }
}

impl<T> Default for Report<T> {
    fn default() -> Self {
        Self { files: BTreeMap::new() }
    }
}

impl<T> Report<T> {
    /// Adds something that was found in `file`.
    pub fn add(&mut self, file: &str, item: T) {
        self.of(file).items.push(item);
    }

    /// Says that the tool did not understand a part of `file`, and never will. The slice is `partial`, and is cached.
    pub fn gap(&mut self, file: &str, diagnostic: Diagnostic) {
        self.of(file).gaps.push(diagnostic.path(file));
    }

    /// Says that the tool left `file` out. The slice is `partial`, and the file is tried again in the next run.
    pub fn skip(&mut self, file: &str, diagnostic: Diagnostic) {
        self.of(file).omissions.push(diagnostic.path(file));
    }

    /// Like [`skip`](Self::skip), for a file on which the tool crashed or timed out. It also fails `check`.
    pub fn fail(&mut self, file: &str, diagnostic: Diagnostic) {
        self.of(file).errors.push(diagnostic.path(file));
    }

    fn of(&mut self, file: &str) -> &mut FileReport<T> {
        let empty = || FileReport { items: Vec::new(), gaps: Vec::new(), omissions: Vec::new(), errors: Vec::new() };
        self.files.entry(file.to_owned()).or_insert_with(empty)
    }
}

/// The result of [`Scan::scan`](crate::Scan::scan).
#[derive(Debug)]
pub struct Scanned<T> {
    /// Each item with its file, sorted by that.
    pub items: Vec<(String, T)>,
    /// How many files the tool was given, now or in an earlier run.
    pub files: usize,
    pub(crate) gaps: Vec<Diagnostic>,
    pub(crate) omissions: Vec<Diagnostic>,
    pub(crate) errors: Vec<Diagnostic>,
}

impl<T> Default for Scanned<T> {
    fn default() -> Self {
        Self { items: Vec::new(), files: 0, gaps: Vec::new(), omissions: Vec::new(), errors: Vec::new() }
    }
}

impl<T> Scanned<T> {
    pub(crate) fn add(&mut self, file: &str, report: FileReport<T>) {
        self.items.extend(report.items.into_iter().map(|item| (file.to_owned(), item)));
        self.gaps.extend(report.gaps);
        self.omissions.extend(report.omissions);
        self.errors.extend(report.errors);
    }

    /// An outcome with `slice`, and with all that was not scanned.
    pub fn outcome<S>(&self, slice: S) -> Outcome<S> {
        let gaps = without_repeats(&self.gaps);
        Outcome::new(slice).gaps(gaps).omissions(self.omissions.clone()).errors(self.errors.clone())
    }
}

/// A gap that many files have becomes one, with those files as its scope.
fn without_repeats(gaps: &[Diagnostic]) -> Vec<Diagnostic> {
    let mut kept = Vec::new();
    let mut by_message = BTreeMap::<&str, Vec<&Diagnostic>>::new();
    for gap in gaps {
        match gap.line {
            Some(_) => kept.push(gap.clone()),
            None => by_message.entry(&gap.message).or_default().push(gap),
        }
    }
    for (message, alike) in by_message {
        if alike.len() <= MOST_REPEATS {
            kept.extend(alike.into_iter().cloned());
            continue;
        }
        let mut gap = alike[0].clone().scope(alike.iter().filter_map(|gap| gap.path.as_deref()));
        gap.message = format!("{message} (also for {})", text::count(alike.len() - 1, "other file"));
        kept.push(gap);
    }
    kept
}
