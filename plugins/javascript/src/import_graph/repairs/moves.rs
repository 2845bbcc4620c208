//! What git's renames say about a broken import: its target moved, its own file did, or both.

use std::collections::BTreeMap;
use std::sync::Arc;

use probe_sdk::facts::UnresolvedReason;
use probe_sdk::{Context, History, Step, path};

use super::{IMPLIED_ENDINGS, Written};
use crate::project::{Resolved, Resolver, module_path};

/// A path that a file had until a step.
struct Left {
    path: String,
    step: Arc<Step>,
    /// How many steps back that was.
    age: usize,
}

pub(super) struct Moves<'a> {
    cx: &'a Context,
    resolver: &'a Resolver,
    history: &'a History<'a>,
    /// By the path they left, less its ending: `a.js` in a specifier may be the file `a.ts`. Each has
    /// where it is now, or `None` if it was deleted.
    from: BTreeMap<String, Vec<(Left, Option<String>)>>,
    /// Each moved file with the paths it had, the latest first.
    earlier: BTreeMap<String, Vec<Left>>,
}

impl<'a> Moves<'a> {
    /// Reads history, a commit at a time, until every import is explained or it ends.
    pub(super) fn explaining(
        cx: &'a Context,
        resolver: &'a Resolver,
        broken: &[Written<'_>],
        history: &'a History<'a>,
    ) -> Self {
        let mut moves = Self { cx, resolver, history, from: BTreeMap::new(), earlier: BTreeMap::new() };
        let mut open = Vec::from_iter(broken);
        let mut steps = history.steps().map(Arc::new).enumerate();
        while let Some((age, step)) = (!open.is_empty()).then(|| steps.next()).flatten() {
            let left = |path: &String| Left { path: path.clone(), step: step.clone(), age };
            let renames = step.renames.iter().map(|rename| (&rename.from, Some(&rename.to)));
            for (from, to) in renames.chain(step.deleted.iter().map(|file| (file, None))) {
                to.into_iter().for_each(|to| moves.earlier.entry(to.clone()).or_default().push(left(from)));
                moves.from.entry(module_path(from).to_owned()).or_default().push((left(from), to.cloned()));
            }
            if !step.renames.is_empty() {
                open.retain(|written| moves.meant_by(written).is_empty());
            }
        }
        moves
    }

    pub(super) fn any(&self) -> bool {
        !self.earlier.is_empty()
    }

    pub(super) fn has_moved(&self, file: &str) -> bool {
        self.earlier.contains_key(file)
    }

    /// Whether the file moved, and nobody can have meant its imports for its new place: the move is not
    /// committed yet, or its text is as it was.
    pub(super) fn is_unsettled(&self, file: &str) -> bool {
        self.earlier.get(file).and_then(|places| places.first()).is_some_and(|left| {
            left.step.commit.is_none()
                || self.history.text_before(&left.step, &left.path) == self.cx.read_text(file).ok()
        })
    }

    /// The files that the specifier led to before the moves, each with how that is known.
    pub(super) fn meant_by(&self, written: &Written<'_>) -> Vec<(&'a str, String)> {
        let had_it = |left: &&Left| {
            let text = self.history.text_before(&left.step, &left.path).unwrap_or_default();
            ['"', '\'', '`'].iter().any(|quote| text.contains(&format!("{quote}{}{quote}", written.edge.specifier)))
        };
        let from_earlier = |left: &Left| match written.resolved_from(self.resolver, &left.path) {
            // Another file may have taken the path that the target left.
            Resolved::File { target, .. }
                if self.at(&target).iter().any(|(other, _)| other.path == target && other.age <= left.age) =>
            {
                self.moved_from(&target)
            }
            Resolved::File { target, .. } => Vec::from_iter(
                self.cx.resolve(&target).map(|target| (target, format!("this file was moved from {}", left.path))),
            ),
            other => self.follow(other),
        };
        // The file's earlier place comes first: from its present one, the specifier may never have been meant.
        let mut earlier = self.earlier.get(written.file).into_iter().flatten().take_while(had_it).map(from_earlier);
        let mut found = earlier
            .find(|found| !found.is_empty())
            .unwrap_or_else(|| self.follow(written.resolved_from(self.resolver, written.file)));
        found.sort();
        found.dedup_by_key(|(file, _)| *file);
        found
    }

    /// The text that `file` had while the specifier's own file was still there, if git saw that one deleted.
    pub(super) fn text_beside_the_deleted(&self, written: &Written<'_>, file: &str) -> Option<String> {
        let Resolved::Unresolved(_, sought) = written.resolved_from(self.resolver, written.file) else { return None };
        let (deleted, _) = sought.iter().flat_map(|sought| self.at(sought)).find(|(_, now)| now.is_none())?;
        let earlier = self.earlier.get(file).into_iter().flatten().map(|left| &*left.path);
        [file].into_iter().chain(earlier).find_map(|path| self.history.text_before(&deleted.step, path))
    }

    /// Whether `other` was already where it is when `file` last moved.
    pub(super) fn was_there_for(&self, file: &str, other: &str) -> bool {
        let left = self.earlier.get(file).and_then(|places| places.first());
        left.is_some_and(|left| self.history.text_before(&left.step, other).is_some())
    }

    fn follow(&self, resolved: Resolved) -> Vec<(&'a str, String)> {
        match resolved {
            Resolved::Unresolved(reason, sought) if reason != UnresolvedReason::Ignored => {
                sought.iter().flat_map(|sought| self.moved_from(sought)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The files that once answered to `sought`, the latest first.
    fn at(&self, sought: &str) -> &[(Left, Option<String>)] {
        let with_ending = IMPLIED_ENDINGS.map(|ending| format!("{sought}.{ending}"));
        let keys = [module_path(sought).to_owned(), path::child(sought, "index")].into_iter().chain(with_ending);
        keys.filter_map(|key| self.from.get(&key)).next().map_or(&[], Vec::as_slice)
    }

    fn moved_from(&self, sought: &str) -> Vec<(&'a str, String)> {
        let all = self.at(sought);
        // What stood at that path before its last file did is another module.
        let last = all.iter().take_while(|(left, _)| left.step.commit == all[0].0.step.commit);
        let mut renames: Vec<(&Left, &String)> = last.filter_map(|(left, now)| Some((left, now.as_ref()?))).collect();
        // A declaration file that moved with its implementation is the same module.
        renames.dedup_by_key(|(_, now)| module_path(now));
        let described = |(left, now): (&Left, &String)| {
            let when = left.step.commit.as_ref().map(|commit| format!(" in {commit:.10}")).unwrap_or_default();
            Some((self.cx.resolve(now)?, format!("git reports that {} moved there{when}", left.path)))
        };
        renames.into_iter().filter_map(described).collect()
    }
}
