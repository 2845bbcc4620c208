//! What a change can reach. Where the imports do not show that, the selection widens and says why.

mod causes;
mod change;
mod dependents;
mod idle;
mod named;
mod narrowing;
mod reach;
mod reason;
mod runners;
mod seeds;
mod selected;
mod walk;
mod widening;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use probe_sdk::facts::{Fact, LoadEffects, Names, Owners, Package, PathMentions};
use probe_sdk::{BlindSpotKind, Diagnostic, path};
use probe_source::CommitId;
use serde::Serialize;

pub use self::causes::Cause;
pub use self::change::{Change, Facts, TextOf};
use self::dependents::Dependents;
use self::named::Named;
use self::reach::{Barrels, Reach};
pub use self::runners::ALL_RUNNERS;
use self::runners::Runners;
use self::seeds::{Seeds, Widened};
pub use self::selected::{Affected, RecordsUsed, Step};
pub(crate) use self::walk::Chains;
use crate::blind_spots::in_graph::GraphBlindSpots;
use crate::blind_spots::{BlindSpots, languages, scope_of};
use crate::queries::Types;
use crate::records::{Job, Judgement, Recording, Verdict};
use crate::{Answer, Error, View, owners};

#[derive(Debug, Default, Clone)]
pub struct Request {
    /// Files or folders that count as changed.
    pub files: Vec<String>,
    /// Compare with the merge base of this and HEAD. With no files either, HEAD itself.
    pub base: Option<String>,
    pub select: Selection,
    /// Select only these runners' tests. Empty for every test.
    pub runners: Vec<String>,
    /// List packages by their folders, as `./packages/a`.
    pub as_folders: bool,
    pub through_barrels: bool,
    pub types: Types,
    pub why: bool,
    /// Select everything, whatever has changed.
    pub is_of_everything: bool,
    /// Select everything if nothing has changed, as in a job on the branch that is compared with.
    pub distrusts_no_change: bool,
    /// List tests as files, also for a runner that takes folders.
    pub as_files: bool,
    /// Whose records count.
    pub job: Job,
    /// The tests are about to be recorded.
    pub is_recording: bool,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Selection {
    #[default]
    Files,
    Tests,
    Packages,
    /// The owners of the files.
    Owners,
}

/// Why an item is selected.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ground<'a> {
    /// The record of this test.
    Record(&'a str),
    /// The step of the walk that first reached it.
    Step(usize),
}

impl View {
    /// What `change`, which led to this view, can reach. The request's files and base play no part.
    pub fn affected(&self, change: &Change<'_>, request: &Request) -> Result<Answer<Affected>, Error> {
        self.affected_since(None, change, request)
    }

    fn affected_since(
        &self,
        base: Option<CommitId>,
        change: &Change<'_>,
        request: &Request,
    ) -> Result<Answer<Affected>, Error> {
        let barrels = self.barrels(request)?;
        let now = Facts::of(self)?;
        self.refuse_if_switched_off(change)?;
        let runners = Runners::new(&now.tests, &request.runners, request.as_files)?;
        let dependents = Dependents::new(self, &now, change, request.types);
        let in_graph = GraphBlindSpots::new(self, &now.imports)?;
        let named = Named::new(self, &now, change, &dependents);
        let mut reach = Reach::new(self, &dependents, &named, barrels.as_ref());
        let Widened { mut widened, of_probes } =
            Seeds::new(self, &now, change, &dependents, request).add_to(&mut reach, &in_graph)?;
        for (caveat, file) in reach.caveats() {
            widened.push(Diagnostic::new("unseen-loading", caveat.to_string()).path(file).blind(BlindSpotKind::Other));
        }

        let is_of_tests = request.select == Selection::Tests;
        let judgement =
            if is_of_tests { Judgement::of(self, &now, change, request, base)? } else { Judgement::default() };
        let mut records = RecordsUsed { outdated: judgement.outdated, ..RecordsUsed::default() };
        let mut chosen = BTreeMap::<String, Ground<'_>>::new();
        let mut left_out = Vec::new();
        let mut runners_by_item = BTreeMap::new();
        let owners = if request.select == Selection::Owners { self.all::<Owners>()? } else { Arc::default() };
        let matcher = owners::matcher(&owners)?;
        // A script or a template that only has a path passes the change on, and is no result itself.
        let is_a_result = |(file, step): &(&str, usize)| {
            !reach.is_by_name(*step) || now.imports.file(file).is_some() || dependents.is_test(file)
        };
        let mut results: BTreeMap<&str, Ground<'_>> =
            reach.files().filter(is_a_result).map(|(file, step)| (file, Ground::Step(step))).collect();
        for (test, verdict) in judgement.verdicts.iter().filter(|_| !request.is_of_everything) {
            let (differs, list) = match verdict {
                Verdict::Unaffected => (results.remove(test.as_str()).is_some(), &mut records.left_out),
                Verdict::Affected(_) => (results.insert(test, Ground::Record(test)).is_none(), &mut records.added),
            };
            list.extend((differs && runners.is_wanted(test)).then(|| test.clone()));
        }
        for (file, ground) in results {
            let item = match request.select {
                Selection::Owners => None,
                Selection::Packages => {
                    now.packages.owner(file).map(|owner| name_of(&now.packages.packages[owner], request.as_folders))
                }
                _ if !self.is_listed(file) => None,
                Selection::Tests if !dependents.is_test(file) => None,
                Selection::Tests if !runners.is_wanted(file) => {
                    left_out.push(file);
                    None
                }
                Selection::Tests => {
                    let item = runners.argument_for(file);
                    runners_by_item.entry(item.clone()).or_insert_with(|| runners.of(file));
                    Some(item)
                }
                Selection::Files => Some(file.to_owned()),
            };
            for item in item.into_iter().chain(matcher.owners_of(file).into_iter().map(str::to_owned)) {
                let earliest = chosen.entry(item).or_insert(ground);
                *earliest = ground.min(*earliest);
            }
        }
        let step_to = |argument: &str| match *chosen.get(argument)? {
            Ground::Step(step) => Some(step),
            Ground::Record(test) => reach.first_step_to(test),
        };
        let needs_causes = is_of_tests && !request.is_of_everything;
        let causes = if needs_causes { causes::by_runner(self, &now, &reach, &runners, step_to) } else { Vec::new() };
        let chain = |ground: &Ground<'_>| match *ground {
            Ground::Record(test) if let Verdict::Affected(chain) = &judgement.verdicts[test] => chain.clone(),
            Ground::Record(_) => Vec::new(),
            Ground::Step(step) => reach.chain(step),
        };
        let placeholder = runners.placeholder_for(chosen.keys()).filter(|_| is_of_tests);
        if let Some((placeholder, &ground)) = placeholder.zip(chosen.values().min()) {
            chosen.insert(placeholder.to_owned(), ground);
        }

        let reached = reach.files().map(|(file, _)| file).collect();
        let mut unseen = self.blind_spots_of_selection(&now, &in_graph, &reached, request.select)?;
        unseen.add(widened.iter().cloned().chain(of_probes).chain(runners.doubt_about(&left_out)));
        unseen.add(named.blind_spots(change)?);
        unseen.add(change.changes.files.iter().filter_map(|file| languages::of_program(self, &file.path)));
        if request.select == Selection::Owners {
            unseen.merge(self.blind_spots_of_owners(&owners)?);
        }
        Ok(unseen.answer(
            self,
            Affected {
                base,
                records: (!judgement.verdicts.is_empty() || records.outdated > 0).then_some(records),
                all_tests: if is_of_tests { runners.all_wanted() } else { BTreeMap::new() },
                is_of_everything: request.is_of_everything,
                split: judgement.key(),
                milliseconds: judgement.milliseconds(),
                recording: request
                    .is_recording
                    .then(|| Recording::start(self, &judgement, &request.job))
                    .transpose()?,
                changed: change.changes.files.clone(),
                runners: is_of_tests.then_some(runners_by_item),
                other_runners: runners.tally(&left_out),
                causes,
                placeholder: placeholder.map(str::to_owned),
                widened,
                why: request.why.then(|| chosen.iter().map(|(item, ground)| (item.clone(), chain(ground))).collect()),
                selected: BTreeMap::from([(request.select, chosen.into_keys().collect())]),
            },
        ))
    }

    fn barrels(&self, request: &Request) -> Result<Option<Barrels>, Error> {
        if !request.through_barrels {
            return Ok(None);
        }
        self.need(&[&Facts::KINDS[..], &[PathMentions::KIND, Names::KIND, LoadEffects::KIND]].concat())?;
        Ok(Some(Barrels { names: self.all()?, effects: self.all()? }))
    }

    /// A selection that lacks a language's imports or tests would pass for a short one.
    fn refuse_if_switched_off(&self, change: &Change<'_>) -> Result<(), Error> {
        let language_of = |file: &str| self.registry().language_of(file).map(|language| language.name);
        for spot in self.blind_spots(&Facts::KINDS)?.into_iter().filter(Diagnostic::is_switched_off) {
            let hidden: BTreeSet<&str> = scope_of(&spot).iter().filter_map(|file| language_of(file)).collect();
            if change.changes.files.iter().filter_map(|file| language_of(&file.path)).any(|own| hidden.contains(own)) {
                return Err(Error::SwitchedOff(spot.message));
            }
        }
        Ok(())
    }

    /// Those of the probes' blind spots that could add to a selection that has `reached` some files.
    fn blind_spots_of_selection(
        &self,
        now: &Facts,
        in_graph: &GraphBlindSpots<'_>,
        reached: &BTreeSet<&str>,
        select: Selection,
    ) -> Result<BlindSpots, Error> {
        let is_a_lockfile = |spot: &Diagnostic| {
            spot.path.is_some() && now.packages.packages.iter().any(|package| package.lockfile == spot.path)
        };
        let could_add = |spot: &Diagnostic| match spot.blind_kind() {
            Some(BlindSpotKind::Excluded) => select == Selection::Tests,
            Some(BlindSpotKind::Submodule) => false,
            Some(BlindSpotKind::Computed) => true,
            // A lockfile matters only if it changed, and then the selection widens.
            _ if is_a_lockfile(spot) => false,
            _ if in_graph.hides_a_source(spot) => reached.iter().any(|file| in_graph.can_import(spot, file)),
            _ => in_graph.bears_on(spot, reached),
        };
        let spots = if reached.is_empty() { Vec::new() } else { self.blind_spots(&Facts::KINDS)? };
        Ok(spots.into_iter().filter(could_add).collect())
    }
}

fn name_of(package: &Package, as_folder: bool) -> String {
    if as_folder { path::relative("", package.folder()) } else { package.label().to_owned() }
}
