//! The files and folders that belong in a listing, and are not in it.

use std::collections::BTreeMap;

use probe_sdk::{BlindSpotKind, Diagnostic, Select, path};
use rustc_hash::FxHashSet;

use crate::disk::Checkout;
use crate::snapshot::Listing;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hidden {
    pub path: String,
    pub kind: BlindSpotKind,
    pub cause: String,
    /// The files that it stands for. `None` for a folder whose content is not known.
    files: Option<Vec<String>>,
}

impl Hidden {
    pub(crate) fn file(path: String, kind: BlindSpotKind, cause: impl Into<String>) -> Self {
        Self { files: Some(vec![path.clone()]), path, kind, cause: cause.into() }
    }

    pub(crate) fn folder(path: String, kind: BlindSpotKind, cause: impl Into<String>) -> Self {
        Self { files: None, path, kind, cause: cause.into() }
    }

    pub(crate) fn not_utf8(path: String, is_folder: bool) -> Self {
        let new = if is_folder { Self::folder } else { Self::file };
        new(path, BlindSpotKind::Unreadable, "its name is not UTF-8; rename it")
    }

    pub(crate) fn submodule(path: String) -> Self {
        Self::folder(path, BlindSpotKind::Submodule, "it is another repository, whose files are not probed")
    }

    /// Whether one of its files is selected, or may be.
    pub fn may_hold(&self, select: &Select) -> bool {
        select.reaches(&self.path)
            && self.files.as_ref().is_none_or(|files| files.iter().any(|file| select.matches(file)))
    }

    pub fn to_diagnostic(&self) -> Diagnostic {
        let code = match self.kind {
            BlindSpotKind::SparseCheckout => "sparse-checkout",
            BlindSpotKind::Submodule => "submodule",
            _ => "unlistable",
        };
        Diagnostic::new(code, &self.cause).path(&self.path).blind(self.kind)
    }
}

/// What a sparse checkout leaves out, by the outermost folder that is not on disk. `skipped` are the tracked paths that
/// git does not expect in the work tree. One that ends in a slash is a folder whose content is not known.
pub(crate) fn left_out(checkout: &dyn Checkout, listing: &Listing, skipped: &[&str]) -> Vec<Hidden> {
    if skipped.is_empty() {
        return Vec::new();
    }
    let links = listing.links.iter().map(|(link, _)| link);
    let present: FxHashSet<&str> =
        listing.files.iter().chain(&listing.folders).chain(links).map(String::as_str).chain([""]).collect();
    let mut by_outermost: BTreeMap<&str, Hidden> = BTreeMap::new();
    for &entry in skipped {
        let path = entry.trim_end_matches('/');
        let is_unwanted = checkout.scope().exclude.matches(path)
            || path::ancestors(path).any(|above| checkout.is_never_listed(above, path::file_name(above)));
        if is_unwanted || (present.contains(path) && path == entry) {
            continue;
        }
        let outermost = path::ancestors(path).take_while(|above| !present.contains(above)).last().unwrap_or(path);
        let hidden = by_outermost.entry(outermost).or_insert_with(|| Hidden {
            path: outermost.to_owned(),
            kind: BlindSpotKind::SparseCheckout,
            cause: "the sparse checkout leaves it out; add it with `git sparse-checkout add`".to_owned(),
            files: Some(Vec::new()),
        });
        match &mut hidden.files {
            Some(files) if path == entry => files.push(path.to_owned()),
            files => *files = None,
        }
    }
    by_outermost.into_values().collect()
}
