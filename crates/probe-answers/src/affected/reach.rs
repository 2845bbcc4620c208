//! Spreads a change from file to file: along every edge, or through barrels only by the names it touches.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use probe_slices::exports::{Export, ExportKind, Exports, FileExports};
use probe_slices::import_graph::{File, Resolution, UnresolvedReason};

use super::dependents::{Dependent, Dependents};
use super::{Facts, Step, effects, installs, is_source};
use crate::View;

/// How much of a file is affected, from the least to the most.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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

#[derive(Default, Clone)]
struct State<'a> {
    extent: Extent,
    /// The affected exports.
    names: BTreeSet<&'a str>,
    /// The step that first reached it, and the one that last added to it.
    steps: [usize; 2],
}

pub(super) struct Reach<'a> {
    view: &'a View,
    now: &'a Facts,
    dependents: &'a Dependents<'a>,
    /// Without them, every extent is the greatest.
    exports: Option<&'a Exports>,
    states: BTreeMap<&'a str, State<'a>>,
    /// Each with the one that it follows from.
    steps: Vec<(Step, Option<usize>)>,
    pending: VecDeque<&'a str>,
}

impl<'a> Reach<'a> {
    pub(super) fn new(
        view: &'a View,
        now: &'a Facts,
        dependents: &'a Dependents<'a>,
        exports: Option<&'a Exports>,
    ) -> Self {
        Self { view, now, dependents, exports, states: BTreeMap::new(), steps: Vec::new(), pending: VecDeque::new() }
    }

    /// Each affected file, with the step that first reached it.
    pub(super) fn files(&self) -> impl Iterator<Item = (&'a str, usize)> {
        self.states.iter().map(|(file, state)| (*file, state.steps[0]))
    }

    pub(super) fn chain(&self, step: usize) -> Vec<Step> {
        std::iter::successors(Some(step), |&step| self.steps[step].1).map(|step| self.steps[step].0.clone()).collect()
    }

    /// Marks a file for a reason of its own. Returns whether that added anything.
    pub(super) fn seed(&mut self, file: &'a str, extent: Extent, line: Option<u32>, reason: &str) -> bool {
        self.mark(file, extent, BTreeSet::new(), None, || (line, reason.to_owned()))
    }

    pub(super) fn spread(&mut self) {
        while let Some(file) = self.pending.pop_front() {
            let state = self.states[file].clone();
            for dependent in self.dependents.of(file) {
                if let Some((extent, names)) = self.passed_on(file, &state, &dependent) {
                    let reason = || (dependent.edge.map(|edge| edge.line), format!("{} {file}", dependent.verb));
                    self.mark(dependent.file, extent, names, Some(state.steps[1]), reason);
                }
            }
        }
    }

    fn mark(
        &mut self,
        file: &'a str,
        mut extent: Extent,
        mut names: BTreeSet<&'a str>,
        cause: Option<usize>,
        reason: impl FnOnce() -> (Option<u32>, String),
    ) -> bool {
        let known = self.states.get(file).map(|state| state.extent);
        if known == Some(Extent::Loading) {
            return false;
        }
        let is_new_code = matches!(extent, Extent::Code | Extent::Text) && known < Some(extent);
        if self.exports.is_none() || (is_new_code && self.acts_on_loading(file, extent)) {
            extent = Extent::Loading;
        }
        let is_affected =
            |export: &&Export| extent == Extent::Text || (extent == Extent::Code && export.origin.is_none());
        names.extend(
            self.table(file)
                .into_iter()
                .flat_map(|table| &table.exports)
                .filter(is_affected)
                .map(|export| export.name.as_str()),
        );

        let step = self.steps.len();
        let state = self.states.entry(file).or_insert_with(|| State { steps: [step; 2], ..State::default() });
        if known >= Some(extent) && names.is_subset(&state.names) {
            return false;
        }
        state.names.extend(names);
        (state.extent, state.steps[1]) = (state.extent.max(extent), step);
        let (line, reason) = reason();
        self.steps.push((Step { path: file.to_owned(), line, reason }, cause));
        self.pending.push_back(file);
        true
    }

    fn table(&self, file: &str) -> Option<&'a FileExports> {
        self.exports?.file(file)
    }

    fn acts_on_loading(&self, file: &str, extent: Extent) -> bool {
        let is_a_module = is_source(file) && (self.dependents.is_imported(file) || !self.dependents.is_test(file));
        let acts = |file: &File| {
            (extent == Extent::Text && self.has_a_broken_import(file))
                || effects::on_loading(self.view, file, extent == Extent::Text)
        };
        is_a_module && self.now.graph.file(file).is_none_or(acts)
    }

    /// One of a missing file, of a package that nothing declares, or of a name that its module lacks.
    fn has_a_broken_import(&self, file: &File) -> bool {
        file.imports.iter().filter(|edge| !edge.type_only && !edge.lazy).any(|edge| {
            let is_undeclared = |name: &str| {
                installs::declarer(self.now, &file.path, name).is_none()
                    && self.now.packages.owner(&file.path).is_some()
            };
            let theirs = edge
                .target
                .as_deref()
                .and_then(|target| self.table(target))
                .filter(|theirs| theirs.unknown_stars.is_empty());
            let names =
                self.table(&file.path).and_then(|own| own.import(edge)).into_iter().flat_map(|import| &import.names);
            edge.reason == Some(UnresolvedReason::NotFound)
                || (edge.resolution == Resolution::Package && edge.package.as_deref().is_some_and(is_undeclared))
                || theirs.is_some_and(|theirs| {
                    names
                        .into_iter()
                        .any(|name| name != "*" && theirs.export(name).or(theirs.export("export=")).is_none())
                })
        })
    }

    /// What `dependent` takes on from `file`, if anything.
    fn passed_on(
        &self,
        file: &'a str,
        state: &State<'a>,
        dependent: &Dependent<'a>,
    ) -> Option<(Extent, BTreeSet<&'a str>)> {
        let is_of_types = dependent.edge.is_some_and(|edge| edge.type_only);
        if state.extent == Extent::Loading {
            return Some((if is_of_types { Extent::Text } else { Extent::Loading }, BTreeSet::new()));
        }
        let import = dependent
            .edge
            .filter(|edge| edge.target.as_deref() == Some(file))
            .and_then(|edge| self.table(dependent.file)?.import(edge));
        let (Some(import), Some(theirs), Some(own)) = (import, self.table(file), self.table(dependent.file)) else {
            let is_bare = import.is_some_and(|import| import.names.is_empty());
            return Some((if is_bare && is_source(file) { Extent::Loading } else { Extent::Text }, BTreeSet::new()));
        };
        // A name that is not there may just have been removed.
        let is_missing =
            |name: &String| name != "*" && theirs.export(name).is_none_or(|export| export.kind == ExportKind::Unknown);
        let is_taken = |name: &String| name == "*" || state.names.contains(name.as_str()) || is_missing(name);
        if import.names.is_empty()
            || (import.reexport
                && !is_of_types
                && import.names.iter().any(|name| name != "*" && theirs.export(name).is_none()))
        {
            return Some((Extent::Loading, BTreeSet::new()));
        } else if !import.names.iter().any(is_taken) {
            return None;
        }
        let origins: BTreeSet<_> = state
            .names
            .iter()
            .filter_map(|name| Some(origin(file, theirs.export(name)?)))
            .chain([(Some(file), "*")])
            .collect();
        let passes =
            |export: &&Export| origins.contains(&origin(dependent.file, export)) || export.kind == ExportKind::Unknown;
        let names = own.exports.iter().filter(passes).map(|export| export.name.as_str()).collect();
        Some((if import.reexport { Extent::Reexports } else { Extent::Code }, names))
    }
}

/// The file that declares an export, and its name there.
fn origin<'a>(file: &'a str, export: &'a Export) -> (Option<&'a str>, &'a str) {
    export.origin.as_ref().map_or((Some(file), &export.name), |origin| (origin.path.as_deref(), &origin.name))
}
