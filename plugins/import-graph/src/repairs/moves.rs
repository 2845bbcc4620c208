//! What git's renames say about a broken import: its target moved, its own file did, or both.

use std::collections::BTreeMap;

use probe_js_project::{Resolved, Resolver, module_path};
use probe_sdk::{Context, History, Rename, path};

use super::Written;

pub(super) struct Moves<'a> {
    cx: &'a Context,
    resolver: &'a Resolver,
    /// By the path they left, less its ending: `a.js` in a specifier may be the file `a.ts`.
    from: BTreeMap<String, Vec<Rename>>,
    /// Each moved file with the paths it had.
    earlier: BTreeMap<String, Vec<String>>,
}

impl<'a> Moves<'a> {
    /// Reads history, a commit at a time, until every import is explained or it ends.
    pub(super) fn explaining(
        cx: &'a Context,
        resolver: &'a Resolver,
        broken: &[Written<'_>],
        history: &History<'_>,
    ) -> Self {
        let mut moves = Self { cx, resolver, from: BTreeMap::new(), earlier: BTreeMap::new() };
        let (mut open, mut steps) = (Vec::from_iter(broken), history.renames());
        while let Some(renames) = (!open.is_empty()).then(|| steps.find(|renames| !renames.is_empty())).flatten() {
            for rename in renames {
                moves.earlier.entry(rename.to.clone()).or_default().push(rename.from.clone());
                moves.from.entry(module_path(&rename.from).to_owned()).or_default().push(rename);
            }
            open.retain(|written| moves.meant_by(written).is_empty());
        }
        moves
    }

    pub(super) fn any(&self) -> bool {
        !self.earlier.is_empty()
    }

    pub(super) fn has_moved(&self, file: &str) -> bool {
        self.earlier.contains_key(file)
    }

    /// The files that the specifier led to before the moves, each with how that is known.
    pub(super) fn meant_by(&self, written: &Written<'_>) -> Vec<(&'a str, String)> {
        let earlier = self.earlier.get(written.file).into_iter().flatten().map(String::as_str);
        // The file's earlier place comes first: from its present one, the specifier may never have been meant.
        let found = earlier.chain([written.file]).map(|place| match written.resolved_from(self.resolver, place) {
            Resolved::File { target, .. } if place != written.file => Vec::from_iter(
                self.cx.resolve(&target).map(|target| (target, format!("this file was moved from {place}"))),
            ),
            Resolved::Unresolved(_, sought) => sought.iter().flat_map(|sought| self.moved_from(sought)).collect(),
            _ => Vec::new(),
        });
        let mut found: Vec<_> = found.into_iter().find(|found| !found.is_empty()).unwrap_or_default();
        found.sort();
        found.dedup_by_key(|(file, _)| *file);
        found
    }

    fn moved_from(&self, sought: &str) -> Vec<(&'a str, String)> {
        let with_ending = ["json", "vue", "svelte"].map(|ending| format!("{sought}.{ending}"));
        let keys = [module_path(sought).to_owned(), path::child(sought, "index")].into_iter().chain(with_ending);
        let mut renames: Vec<&Rename> =
            keys.filter_map(|key| self.from.get(&key)).next().into_iter().flatten().collect();
        // A declaration file that moved with its implementation is the same module.
        renames.dedup_by_key(|rename| module_path(&rename.to));
        let described = |rename: &Rename| {
            let when = rename.commit.as_ref().map(|commit| format!(" in {commit:.10}")).unwrap_or_default();
            Some((self.cx.resolve(&rename.to)?, format!("git reports that {} moved there{when}", rename.from)))
        };
        renames.into_iter().filter_map(described).collect()
    }
}
