//! What a change can reach. Where the imports do not show that, the selection widens and says why.

mod change;
mod dependents;
mod reach;
mod seeds;
mod widening;

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Fact, LoadEffects, Names};
use probe_sdk::{BlindSpotKind, Diagnostic};
use probe_source::{CommitId, FileChange};
use serde::Serialize;

pub use self::change::{Change, Facts, TextOf};
use self::dependents::Dependents;
use self::reach::{Barrels, Reach};
use self::seeds::Seeds;
use crate::answer::cut;
use crate::blind_spots::in_graph::GraphBlindSpots;
use crate::blind_spots::{BlindSpots, languages};
use crate::queries::Types;
use crate::{Answer, Error, Listing, View};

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
        if let Some(why) = &mut self.why {
            why.retain(|item, _| Some(item) <= last.as_ref());
        }
        was_cut | cut(&mut self.changed, limit) | cut(&mut self.widened, limit)
    }
}

impl View {
    /// What `change`, which led to this view, can reach. The request's files and base play no part.
    pub fn affected(&self, change: &Change<'_>, request: &Request) -> Result<Answer<Affected>, Error> {
        let mut barrels = None;
        if request.through_barrels {
            self.need(&[&Facts::KINDS[..], &[Names::KIND, LoadEffects::KIND]].concat())?;
            barrels = Some(Barrels { names: self.all()?, effects: self.all()? });
        }
        let now = Facts::of(self)?;
        let dependents = Dependents::new(self, &now, change, request.types);
        let in_graph = GraphBlindSpots::new(self, &now.imports)?;
        let mut reach = Reach::new(self, &dependents, barrels.as_ref());
        let (widened, of_probes) =
            Seeds::new(self, &now, change, &dependents, request.types).add_to(&mut reach, &in_graph)?;

        // Each item, with the first step that reached it.
        let mut chosen: BTreeMap<&str, usize> = BTreeMap::new();
        for (file, step) in reach.files() {
            let item = match request.select {
                Selection::Packages => now.packages.owner(file).map(|owner| now.packages.packages[owner].label()),
                Selection::Tests if !dependents.is_test(file) => None,
                Selection::Tests | Selection::Files => self.is_listed(file).then_some(file),
            };
            if let Some(item) = item {
                let earliest = chosen.entry(item).or_insert(step);
                *earliest = step.min(*earliest);
            }
        }

        let reached = reach.files().map(|(file, _)| file).collect();
        let mut unseen = self.blind_spots_of_selection(&now, &in_graph, &reached, request.select)?;
        unseen.add(widened.iter().cloned().chain(of_probes));
        unseen.add(change.changes.files.iter().filter_map(|file| languages::of_program(self, &file.path)));
        let why =
            request.why.then(|| chosen.iter().map(|(item, step)| ((*item).to_owned(), reach.chain(*step))).collect());
        let selected = BTreeMap::from([(request.select, chosen.into_keys().map(str::to_owned).collect())]);
        Ok(unseen.answer(Affected { base: None, changed: change.changes.files.clone(), selected, widened, why }))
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
            _ => in_graph.hides_a_source(spot) || in_graph.bears_on(spot, reached),
        };
        let spots = if reached.is_empty() { Vec::new() } else { self.blind_spots(&Facts::KINDS)? };
        Ok(spots.into_iter().filter(could_add).collect())
    }
}
