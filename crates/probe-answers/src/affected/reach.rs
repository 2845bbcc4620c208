//! Spreads a change from file to file: along every edge, or through barrels only by the names it touches.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use probe_sdk::facts::{Export, ExportKind, FileExports, Fit, ImportUse, LoadEffects, Names};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Step;
use super::dependents::{Dependent, Dependents, Group};
use super::named::Named;
use super::reason::{Caveat, Reason};
use crate::View;

/// What following names through barrels needs.
pub(super) struct Barrels {
    pub(super) names: Arc<Names>,
    pub(super) effects: Arc<LoadEffects>,
}

/// How much of a file is affected, from the least to the most.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Extent {
    /// Only some of what it re-exports.
    #[default]
    Reexports,
    /// Its own code, and so all that it declares.
    Code,
    /// Its text, and so all that it exports.
    Text,
    /// Whatever loads it, whichever names are taken.
    Loading,
}

#[derive(Default)]
struct State<'a> {
    extent: Extent,
    /// The affected exports.
    names: FxHashSet<&'a str>,
    /// Those of them that have not been passed on yet.
    fresh_names: Vec<&'a str>,
    /// The step that first reached it.
    first_step: usize,
    /// The step that last added to it.
    last_step: usize,
    is_pending: bool,
}

/// The dependents of a file that is affected in part, arranged so that a further name costs only those that take it.
#[derive(Default)]
struct Takers<'a> {
    all: Vec<Taker<'a>>,
    /// Positions in `all`.
    by_name: FxHashMap<&'a str, Vec<usize>>,
    /// Those that take every name and may export it again.
    of_every_name: Vec<usize>,
}

struct Taker<'a> {
    dependent: Dependent<'a>,
    extent: Extent,
    is_reached: bool,
}

/// What a dependent takes from a file that is affected in part.
enum Taking<'a> {
    /// It is affected to this extent, whichever names are.
    Regardless(Extent),
    Names(&'a ImportUse),
}

/// A file's re-exports by where they lead. `None` is for those of which that is unknown.
type Reexports<'a> = FxHashMap<Option<Origin<'a>>, Vec<&'a str>>;

/// The file that declares an export, and its name there.
type Origin<'a> = (Option<&'a str>, &'a str);

/// One step of a chain: a file is affected, or more of it than before.
pub(super) struct Link<'a> {
    pub(super) file: &'a str,
    line: Option<u32>,
    pub(super) reason: Reason<'a>,
    /// The step that it follows from.
    cause: Option<usize>,
    /// It rests on an influence with this caveat.
    pub(super) caveat: Option<Caveat<'a>>,
}

/// A group with a caveat that `file` has reached, and that has not been marked yet.
struct Guess<'a> {
    file: &'a str,
    group: &'a Group<'a>,
    extent: Extent,
    cause: usize,
}

pub(super) struct Reach<'a> {
    view: &'a View,
    dependents: &'a Dependents<'a>,
    named: &'a Named<'a>,
    /// How many of the steps have been followed to the files that name theirs.
    named_steps: usize,
    /// Without them, every extent is the greatest.
    barrels: Option<&'a Barrels>,
    states: BTreeMap<&'a str, State<'a>>,
    /// The extent to which each group of dependents has been marked.
    reached_groups: FxHashMap<usize, Extent>,
    reached_folders: FxHashSet<(&'a str, Extent)>,
    takers: FxHashMap<&'a str, Takers<'a>>,
    reexports: FxHashMap<&'a str, Reexports<'a>>,
    steps: Vec<Link<'a>>,
    pending: VecDeque<&'a str>,
    guesses: VecDeque<Guess<'a>>,
}

impl<'a> Reach<'a> {
    pub(super) fn new(
        view: &'a View,
        dependents: &'a Dependents<'a>,
        named: &'a Named<'a>,
        barrels: Option<&'a Barrels>,
    ) -> Self {
        Self {
            view,
            dependents,
            named,
            named_steps: 0,
            barrels,
            reached_groups: FxHashMap::default(),
            reached_folders: FxHashSet::default(),
            states: BTreeMap::new(),
            takers: FxHashMap::default(),
            reexports: FxHashMap::default(),
            steps: Vec::new(),
            pending: VecDeque::new(),
            guesses: VecDeque::new(),
        }
    }

    /// Each affected file, with the step that first reached it.
    pub(super) fn files(&self) -> impl Iterator<Item = (&'a str, usize)> {
        self.states.iter().map(|(file, state)| (*file, state.first_step))
    }

    pub(super) fn first_step_to(&self, file: &str) -> Option<usize> {
        self.states.get(file).map(|state| state.first_step)
    }

    pub(super) fn chain(&self, step: usize) -> Vec<Step> {
        let links = std::iter::successors(Some(&self.steps[step]), |link| Some(&self.steps[link.cause?]));
        links
            .map(|link| Step { path: link.file.to_owned(), line: link.line, reason: link.reason.to_string() })
            .collect()
    }

    /// The step at which the chain to `step` starts, or the last on it that has a caveat.
    pub(super) fn origin_of(&self, step: usize) -> &Link<'a> {
        let mut link = &self.steps[step];
        while let (Some(cause), None) = (link.cause, link.caveat) {
            link = &self.steps[cause];
        }
        link
    }

    /// Each caveat that added to the selection, with the first file that it added.
    pub(super) fn caveats(&self) -> BTreeMap<Caveat<'a>, &'a str> {
        self.steps.iter().rev().filter_map(|link| Some((link.caveat?, link.file))).collect()
    }

    /// Whether the step follows from a path in its file's text.
    pub(super) fn is_by_name(&self, step: usize) -> bool {
        matches!(self.steps[step].reason, Reason::Names { .. })
    }

    /// Whether a test has the path of this very file.
    pub(super) fn is_named_by_a_test(&self, file: &str) -> bool {
        let namings = self.named.dependents_of(file, true);
        namings
            .iter()
            .any(|naming| naming.fit == Fit::Path && naming.target == file && self.dependents.is_test(naming.by))
    }

    /// Marks the files that depend on `file` by naming it. It may be a changed file that is inert, and so is not marked itself.
    pub(super) fn pass_to_namers(&mut self, file: &'a str, is_changed: bool) {
        let cause = self.states.get(file).map(|state| state.last_step);
        for naming in self.named.dependents_of(file, is_changed) {
            let reason = Reason::Names { target: naming.target };
            self.mark(Link { file: naming.by, line: None, reason, cause, caveat: None }, Extent::Loading, Vec::new());
        }
    }

    fn spread_with_mentions(&mut self) {
        self.spread();
        while let Some(&Link { file, .. }) = self.steps.get(self.named_steps) {
            if self.states[file].first_step == self.named_steps {
                self.pass_to_namers(file, false);
                self.spread();
            }
            self.named_steps += 1;
        }
    }

    /// Follows mentions too, and then the influences that have a caveat. So each is named only where it adds something.
    pub(super) fn spread_with_guesses(&mut self) {
        self.spread_with_mentions();
        while let Some(Guess { file, group, extent, cause }) = self.guesses.pop_front() {
            let first_step = self.steps.len();
            self.pass_to_group(file, group, extent, cause);
            for link in &mut self.steps[first_step..] {
                link.caveat = group.caveat;
            }
            self.spread_with_mentions();
        }
    }

    /// Like [`seed`](Self::seed), for a path that may not be that of a listed file.
    pub(super) fn seed_path(&mut self, path: &str, extent: Extent, line: Option<u32>, reason: Reason<'a>) {
        if let Some(file) = self.view.session().snapshot().resolve(path) {
            self.seed(file, extent, line, reason);
        }
    }

    /// Marks a file for a reason of its own. Returns whether that added anything.
    pub(super) fn seed(&mut self, file: &'a str, extent: Extent, line: Option<u32>, reason: Reason<'a>) -> bool {
        self.mark(Link { file, line, reason, cause: None, caveat: None }, extent, Vec::new())
    }

    pub(super) fn spread(&mut self) {
        while let Some(file) = self.pending.pop_front() {
            let Some(state) = self.states.get_mut(file) else { continue };
            state.is_pending = false;
            let names = std::mem::take(&mut state.fresh_names);
            let cause = state.last_step;
            if state.extent == Extent::Loading {
                for dependent in self.importers_of(file, Extent::Loading) {
                    let is_of_types = dependent.edge.is_some_and(|edge| edge.type_only);
                    let extent = if is_of_types { Extent::Text } else { Extent::Loading };
                    self.pass_on(file, &dependent, extent, Vec::new(), cause);
                }
                self.spread_to_groups(file, Extent::Loading, cause);
            } else {
                self.spread_names(file, &names, cause);
                self.spread_to_groups(file, Extent::Text, cause);
            }
        }
    }

    /// Leaves out the importers of its folder if another member has reached them to this extent.
    fn importers_of(&mut self, file: &str, extent: Extent) -> Vec<Dependent<'a>> {
        let folder = self.dependents.folder_of(file).filter(|&folder| self.reached_folders.insert((folder, extent)));
        self.dependents.importers_of(file, folder)
    }

    fn spread_to_groups(&mut self, file: &'a str, extent: Extent, cause: usize) {
        for (number, group) in self.dependents.groups_of(file).filter(|(_, group)| !group.only_if_changed) {
            if self.reached_groups.get(&number) < Some(&extent) {
                self.reached_groups.insert(number, extent);
                match group.caveat {
                    Some(_) => self.guesses.push_back(Guess { file, group, extent, cause }),
                    None => self.pass_to_group(file, group, extent, cause),
                }
            }
        }
    }

    fn pass_to_group(&mut self, file: &'a str, group: &Group<'a>, extent: Extent, cause: usize) {
        for &dependent in &group.dependents {
            let dependent = Dependent { file: dependent, edge: None, verb: group.verb };
            self.pass_on(file, &dependent, extent, Vec::new(), cause);
        }
    }

    fn spread_names(&mut self, file: &'a str, names: &[&'a str], cause: usize) {
        let mut reached: BTreeMap<usize, Vec<Option<Origin<'a>>>> = BTreeMap::new();
        let mut takers = match self.takers.remove(file) {
            Some(takers) => takers,
            None => {
                let (takers, at_once) = self.find_takers(file, cause);
                reached.extend(at_once.into_iter().map(|position| (position, Vec::new())));
                takers
            }
        };
        for &name in names {
            let Some(export) = self.table(file).and_then(|table| table.export(name)) else { continue };
            for &position in takers.by_name.get(name).into_iter().flatten().chain(&takers.of_every_name) {
                reached.entry(position).or_default().push(Some(origin(file, export)));
            }
        }
        for (position, mut origins) in reached {
            let taker = &mut takers.all[position];
            if !taker.is_reached {
                taker.is_reached = true;
                origins.extend([Some((Some(file), "*")), None]);
            }
            let reexports = self.reexports_of(taker.dependent.file);
            let names = origins.iter().filter_map(|origin| reexports.get(origin)).flatten().copied().collect();
            self.pass_on(file, &taker.dependent, taker.extent, names, cause);
        }
        self.takers.insert(file, takers);
    }

    /// Marks the dependents to which names make no difference, and returns the others, with the positions of those that
    /// are reached whichever names are affected.
    fn find_takers(&mut self, file: &'a str, cause: usize) -> (Takers<'a>, Vec<usize>) {
        let mut takers = Takers::default();
        let mut at_once = Vec::new();
        for dependent in self.importers_of(file, Extent::Text) {
            let import = match self.taking(file, &dependent) {
                Taking::Regardless(extent) => {
                    self.pass_on(file, &dependent, extent, Vec::new(), cause);
                    continue;
                }
                Taking::Names(import) => import,
            };
            let position = takers.all.len();
            for name in &import.names {
                // A name that is not there may just have been removed.
                let export = self.table(file).and_then(|table| table.export(name));
                if export.is_none_or(|export| export.kind == ExportKind::Unknown) {
                    at_once.push(position);
                }
                if name != "*" {
                    takers.by_name.entry(name).or_default().push(position);
                } else if !self.reexports_of(dependent.file).is_empty() {
                    takers.of_every_name.push(position);
                }
            }
            let extent = if import.reexport { Extent::Reexports } else { Extent::Code };
            takers.all.push(Taker { dependent, extent, is_reached: false });
        }
        (takers, at_once)
    }

    fn taking(&self, file: &str, dependent: &Dependent<'a>) -> Taking<'a> {
        let edge = dependent.edge.filter(|edge| edge.target.as_deref() == Some(file));
        let import = edge.and_then(|edge| self.table(dependent.file)?.import(edge));
        let (Some(import), Some(theirs)) = (import, self.table(file)) else {
            let is_bare = import.is_some_and(|import| import.names.is_empty());
            return Taking::Regardless(if is_bare && self.view.is_source(file) {
                Extent::Loading
            } else {
                Extent::Text
            });
        };
        // Re-exporting a name that is not there fails on loading.
        let lacks_a_name = || import.names.iter().any(|name| name != "*" && theirs.export(name).is_none());
        let is_of_types = edge.is_some_and(|edge| edge.type_only);
        if import.names.is_empty() || (import.reexport && !is_of_types && lacks_a_name()) {
            Taking::Regardless(Extent::Loading)
        } else {
            Taking::Names(import)
        }
    }

    fn reexports_of(&mut self, file: &'a str) -> &Reexports<'a> {
        let table = self.table(file);
        self.reexports.entry(file).or_insert_with(|| {
            let mut reexports = Reexports::default();
            for export in table.into_iter().flat_map(|table| &table.exports) {
                if export.kind == ExportKind::Unknown {
                    reexports.entry(None).or_default().push(&export.name);
                } else if export.origin.is_some() {
                    reexports.entry(Some(origin(file, export))).or_default().push(&export.name);
                }
            }
            reexports
        })
    }

    fn pass_on(&mut self, file: &'a str, dependent: &Dependent<'a>, extent: Extent, names: Vec<&'a str>, cause: usize) {
        let link = Link {
            file: dependent.file,
            line: dependent.edge.map(|edge| edge.line),
            reason: Reason::Depends { verb: dependent.verb, on: file },
            cause: Some(cause),
            caveat: None,
        };
        self.mark(link, extent, names);
    }

    /// Returns whether that added anything.
    fn mark(&mut self, link: Link<'a>, mut extent: Extent, mut names: Vec<&'a str>) -> bool {
        let file = link.file;
        let known = self.states.get(file).map(|state| state.extent);
        if known == Some(Extent::Loading) {
            return false;
        }
        let is_new_code = matches!(extent, Extent::Code | Extent::Text) && known < Some(extent);
        if self.barrels.is_none() || (is_new_code && self.acts_on_loading(file, extent)) {
            extent = Extent::Loading;
        } else if is_new_code {
            let exports = self.table(file).into_iter().flat_map(|table| &table.exports);
            let affected = exports.filter(|export| extent == Extent::Text || export.origin.is_none());
            names.extend(affected.map(|export| export.name.as_str()));
        }

        let step = self.steps.len();
        let state = self.states.entry(file).or_insert_with(|| State { first_step: step, ..State::default() });
        names.retain(|name| state.names.insert(name));
        if known >= Some(extent) && names.is_empty() {
            return false;
        }
        state.fresh_names.extend(names);
        state.extent = state.extent.max(extent);
        state.last_step = step;
        if !state.is_pending {
            state.is_pending = true;
            self.pending.push_back(file);
        }
        self.steps.push(link);
        true
    }

    fn table(&self, file: &str) -> Option<&'a FileExports> {
        self.barrels?.names.file(file)
    }

    fn acts_on_loading(&self, file: &str, extent: Extent) -> bool {
        let is_a_module =
            self.view.is_source(file) && (self.dependents.is_imported(file) || !self.dependents.is_test(file));
        is_a_module && !self.barrels.is_some_and(|barrels| barrels.effects.is_harmless(file, extent == Extent::Text))
    }
}

fn origin<'a>(file: &'a str, export: &'a Export) -> Origin<'a> {
    export.origin.as_ref().map_or((Some(file), &export.name), |origin| (origin.path.as_deref(), &origin.name))
}
