//! Whether a file exists, answered without a trace entry wherever a listing already says so.

use std::borrow::Cow;

use probe_sdk::{Context, OnDisk, path};
use rustc_hash::FxHashSet;

use crate::syntax::{is_source, source_files};

pub(crate) struct Files {
    pub(crate) cx: Context,
    sources: FxHashSet<Box<str>>,
    links: FxHashSet<Box<str>>,
}

impl Files {
    pub(crate) fn new(cx: &Context) -> Self {
        let owned = |paths: Vec<&str>| paths.into_iter().map(Box::from).collect();
        Self { cx: cx.clone(), sources: owned(cx.files(&source_files())), links: owned(cx.links()) }
    }

    /// The listed file that `path` leads to.
    pub(crate) fn listed(&self, path: &str) -> Option<&str> {
        if is_source(path) && !self.passes_a_link(path) {
            self.sources.get(path).map(|found| &**found)
        } else {
            self.cx.resolve(path)
        }
    }

    /// The file at `path`, listed or, `with_ignored`, ignored and on disk.
    pub(crate) fn find(&self, path: &str, with_ignored: bool) -> Option<Cow<'_, str>> {
        let ignored = || match self.cx.is_ignored(path).then(|| self.cx.unlisted().lookup(path))? {
            OnDisk::File(real) => Some(Cow::Owned(real)),
            _ => None,
        };
        self.listed(path).map(Cow::Borrowed).or_else(|| with_ignored.then(ignored)?)
    }

    pub(crate) fn leaves_the_root(&self, path: &str) -> bool {
        self.passes_a_link(path) && self.cx.unlisted().lookup(path) == OnDisk::Outside
    }

    fn passes_a_link(&self, path: &str) -> bool {
        !self.links.is_empty() && path::ancestors(path).any(|above| self.links.contains(above))
    }
}
