//! What a change can reach. Where the imports do not show that, the selection widens and says why.

mod dependents;
mod effects;
mod installs;
mod mentions;
mod reach;
mod seeds;
mod starters;
mod variants;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use probe_engine::Error;
use probe_js_syntax::is_source;
use probe_sdk::{BlindSpotKind, Diagnostic, Select, path};
use probe_slices::exports::Exports;
use probe_slices::import_graph::ImportGraph;
use probe_slices::packages::Packages;
use probe_slices::test_inventory::TestInventory;
use probe_source::{ChangeKind, Changes, CommitId, FileChange};
use serde::Serialize;

use self::dependents::Dependents;
pub(crate) use self::dependents::module_name;
use self::reach::Reach;
use self::seeds::Seeds;
use crate::answer::cut;
use crate::blind_spots::in_graph::GraphBlindSpots;
use crate::blind_spots::{BlindSpots, languages, scope_of};
use crate::queries::Types;
use crate::{Answer, Listing, Project, View};

/// Each lookup of a file in a commit reads the folders above it. For more files than this, the commit is listed once.
const MOST_SINGLE_LOOKUPS: usize = 32;

#[derive(Debug, Clone)]
pub struct Request {
    /// Files or folders that count as changed.
    pub files: Vec<String>,
    /// Compare with the merge base of this and HEAD. With no files either, HEAD itself.
    pub base: Option<String>,
    pub select: Selection,
    pub through_barrels: bool,
    pub types: Types,
    pub why: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Selection {
    Files,
    Tests,
    Packages,
}

#[derive(Debug, Serialize)]
pub struct Affected {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<CommitId>,
    pub changed: Vec<FileChange>,
    /// One entry, which JSON shows as `files`, `tests` or `packages`.
    #[serde(flatten)]
    selected: BTreeMap<Selection, Vec<String>>,
    /// Each place where the selection took more than the imports show.
    pub widened: Vec<Diagnostic>,
    /// For each item, the chain from it to a change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<BTreeMap<String, Vec<Step>>>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Step {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// Continues a sentence that the path begins.
    pub reason: String,
}

impl Affected {
    pub fn items(&self) -> &[String] {
        self.selected.values().next().map_or(&[], Vec::as_slice)
    }
}

impl Listing for Affected {
    fn count(&self) -> usize {
        self.items().len()
    }

    fn cut(&mut self, limit: usize) -> bool {
        let was_cut = self.selected.values_mut().any(|items| cut(items, limit));
        let last = self.items().last().cloned();
        self.why.iter_mut().for_each(|why| why.retain(|item, _| Some(item) <= last.as_ref()));
        was_cut | cut(&mut self.changed, limit) | cut(&mut self.widened, limit)
    }
}

/// The slices of one side of a change.
#[derive(Clone)]
pub struct Facts {
    graph: Arc<ImportGraph>,
    packages: Arc<Packages>,
    tests: Arc<TestInventory>,
    /// The files that some probe could not read or make sense of, each with the cause.
    unread: BTreeMap<String, BlindSpotKind>,
}

impl Facts {
    const PROBES: [&str; 3] = [ImportGraph::ID, Packages::ID, TestInventory::ID];

    pub fn of(view: &View) -> Result<Self, Error> {
        view.need(&Self::PROBES)?;
        let mut unread = BTreeMap::new();
        for spot in view.blind_spots(&Self::PROBES)? {
            use BlindSpotKind::{Malformed, MissingObject, TooLarge, Unreadable};
            if let (Some(kind @ (TooLarge | Unreadable | Malformed | MissingObject)), Some(file)) =
                (spot.blind_kind(), spot.path)
            {
                unread.insert(file, kind);
            }
        }
        Ok(Self {
            graph: view.slice(ImportGraph::ID)?,
            packages: view.slice(Packages::ID)?,
            tests: view.slice(TestInventory::ID)?,
            unread,
        })
    }
}

pub type TextOf<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A change, and as much as is known of the state before it.
pub struct Change<'a> {
    pub changes: Changes,
    pub before: Option<&'a Facts>,
    /// The earlier text of a file. Without it, `before` is only a hint of what deleted files were.
    pub earlier_text: Option<TextOf<'a>>,
    /// The files among the changes that were only named, and so may have changed in any way.
    pub named: BTreeSet<String>,
}

impl Project {
    pub fn affected(&self, request: &Request) -> Result<Answer<Affected>, Error> {
        let view = self.now()?;
        let (session, named) = (view.session(), named_changes(&view, &request.files));
        let base = match (session.git(), &request.base) {
            (Some(git), Some(base)) => Some(git.merge_base(base, "HEAD")?),
            (Some(git), None) if request.files.is_empty() => Some(git.resolve("HEAD")?),
            (None, base) if base.is_some() || request.files.is_empty() => {
                return Err(Error::usage(
                    "without a git repository there is nothing to compare with; name the changed files",
                ));
            }
            _ => None,
        };
        let mut changes = session
            .git()
            .zip(base)
            .map(|(git, base)| git.changes_since(&base, session.snapshot()))
            .transpose()?
            .unwrap_or_default();
        let paths: BTreeSet<String> = named.iter().map(|change| change.path.clone()).collect();
        let known: BTreeSet<String> = changes.files.iter().map(|change| change.path.clone()).collect();
        changes.files.extend(named.into_iter().filter(|change| !known.contains(&change.path)));
        changes.files.sort_by(|left, right| left.path.cmp(&right.path));

        // An edit to ordinary source cannot change how another file's imports resolve.
        let is_plain_edit = |change: &FileChange| {
            change.kind == ChangeKind::Modified
                && (base.is_none() || (is_source(&change.path) && !is_tool_config(&change.path)))
        };
        let earlier = base.or_else(|| session.git()?.head()).filter(|_| !changes.files.iter().all(is_plain_edit));
        let needs_view = earlier.or(base.filter(|_| changes.files.len() > MOST_SINGLE_LOOKUPS));
        let earlier_view = needs_view.map(|commit| self.at(commit, session.config().text())).transpose()?;
        let before = earlier.and(earlier_view.as_ref()).map(Facts::of).transpose()?;
        // A changed file is selected whatever it held, but an unchanged one may have imported a file that is gone.
        if let Some((before, base)) = before.as_ref().zip(base) {
            let changed: BTreeSet<&String> =
                changes.files.iter().flat_map(|change| change.from.iter().chain([&change.path])).collect();
            let mut missing = before.unread.iter().filter(|(_, kind)| **kind == BlindSpotKind::MissingObject);
            if let Some((file, _)) = missing.find(|(file, _)| !changed.contains(file)) {
                return Err(crate::check::base::missing_object(&base, file));
            }
        }
        let earlier_text = |file: &str| {
            let listed = earlier_view.as_ref().and_then(|view| view.session().snapshot().read(file).ok());
            match listed {
                Some((bytes, _)) => Some(probe_sdk::text::decode(bytes)),
                None if earlier_view.as_ref().is_some_and(|view| !view.session().snapshot().is_ignored(file)) => None,
                None => session.git()?.file(&base?, file).ok()?.map(probe_sdk::text::decode),
            }
        };
        let change = Change {
            changes,
            before: before.as_ref(),
            earlier_text: base.is_some().then_some(&earlier_text),
            named: &paths - &known,
        };
        let mut answer = view.affected(&change, request)?;
        answer.body.base = base;
        Ok(answer)
    }
}

fn named_changes(view: &View, files: &[String]) -> Vec<FileChange> {
    let snapshot = view.session().snapshot();
    let mut kinds = BTreeMap::new();
    for file in files {
        let mut listed = snapshot.files(&Select::all().under(file));
        listed.extend(snapshot.resolve(file));
        let exists = || {
            snapshot.disk().is_some_and(|disk| disk.lookup(file) != probe_sdk::OnDisk::Absent)
                || view.hiding(file).is_some()
        };
        kinds.extend(
            listed
                .is_empty()
                .then(|| (file.as_str(), if exists() { ChangeKind::Modified } else { ChangeKind::Deleted })),
        );
        kinds.extend(listed.into_iter().map(|file| (file, ChangeKind::Modified)));
    }
    kinds.into_iter().map(|(path, kind)| FileChange { path: path.to_owned(), kind, from: None }).collect()
}

impl View {
    /// What `change`, which led to this view, can reach. The request's files and base play no part.
    pub fn affected(&self, change: &Change<'_>, request: &Request) -> Result<Answer<Affected>, Error> {
        self.need(&[&Facts::PROBES[..], request.through_barrels.then_some(Exports::ID).as_slice()].concat())?;
        let now = Facts::of(self)?;
        let exports = request.through_barrels.then(|| self.slice::<Exports>(Exports::ID)).transpose()?;
        let dependents = Dependents::new(self, &now, change.before, request.types);
        let mut reach = Reach::new(self, &now, &dependents, exports.as_deref());
        let in_graph = GraphBlindSpots::new(self, &now.graph)?;
        let widened = Seeds::new(self, &now, change, &dependents, request.types).add_to(&mut reach, &in_graph)?;

        let is_listed = |file: &str| self.session().snapshot().resolve(file) == Some(file);
        let reached = reach.files().filter(|(file, _)| request.select == Selection::Packages || is_listed(file));
        let mut chosen: BTreeMap<&str, usize> = BTreeMap::new();
        for (file, step) in reached {
            let package = || now.packages.owner(file).map(|owner| now.packages.packages[owner].label());
            let item = match request.select {
                Selection::Files => Some(file),
                Selection::Tests => dependents.is_test(file).then_some(file),
                Selection::Packages => package(),
            };
            if let Some(item) = item {
                let earliest = chosen.entry(item).or_insert(step);
                *earliest = step.min(*earliest);
            }
        }

        let mut unseen =
            self.blind_spots_of_selection(&in_graph, &reach.files().map(|(file, _)| file).collect(), request.select)?;
        unseen.add(widened.iter().cloned());
        for file in &change.changes.files {
            unseen.add(installs::unknown_peers(self, &file.path));
            unseen.add(languages::of_program(&file.path));
        }
        let why =
            request.why.then(|| chosen.iter().map(|(item, step)| ((*item).to_owned(), reach.chain(*step))).collect());
        let selected = BTreeMap::from([(request.select, chosen.into_keys().map(str::to_owned).collect())]);
        Ok(unseen.answer(Affected { base: None, changed: change.changes.files.clone(), selected, widened, why }))
    }

    /// Those of the probes' blind spots that could add to a selection that has `reached` some files.
    fn blind_spots_of_selection(
        &self,
        in_graph: &GraphBlindSpots<'_>,
        reached: &BTreeSet<&str>,
        select: Selection,
    ) -> Result<BlindSpots, Error> {
        let could_add = |spot: &Diagnostic| match spot.blind_kind() {
            Some(BlindSpotKind::Excluded) => select == Selection::Tests,
            Some(BlindSpotKind::Submodule) => false,
            Some(BlindSpotKind::Computed) => true,
            // A lockfile matters only if it changed, and then the selection widens.
            _ if spot.path.as_deref().is_some_and(installs::is_lockfile) && scope_of(spot).is_empty() => false,
            _ => in_graph.hides_a_source(spot) || in_graph.bears_on(spot, reached),
        };
        let spots = if reached.is_empty() { Vec::new() } else { self.blind_spots(&Facts::PROBES)? };
        Ok(spots.into_iter().filter(could_add).collect())
    }
}

/// A script that a tool loads by its name, such as `babel.config.js` or `.pnpmfile.cjs`.
fn is_tool_config(file: &str) -> bool {
    let name = path::file_name(file);
    (name.starts_with('.')
        || name.starts_with("webpack.")
        || [".config.", ".conf.", ".workspace."].iter().any(|tag| name.contains(tag)))
        && !probe_js_project::roles::is_named_as_test(file)
}
