//! The blind spots of an answer: those of its probes that could change it, and its own.

pub(crate) mod in_graph;
pub(crate) mod languages;

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::Kind;
use probe_sdk::{BlindScope, BlindSpotKind, Confidence, Diagnostic, path};

use crate::{Answer, Error, Listing, View};

/// More would bury the answer. The sidecars have them all.
const MOST_LISTED: usize = 25;
/// A longer scope is shown as the folder that holds it.
const LONGEST_SCOPE: usize = 5;

/// What an answer that is being put together could not see.
#[derive(Debug, Default, Clone)]
pub(crate) struct BlindSpots {
    pub(crate) confidence: Confidence,
    pub(crate) listed: Vec<Diagnostic>,
    /// How many more there are, which are only counted.
    pub(crate) unlisted: usize,
}

impl BlindSpots {
    /// Each of them lowers the confidence to medium.
    pub(crate) fn add(&mut self, spots: impl IntoIterator<Item = Diagnostic>) {
        for spot in spots {
            self.confidence = self.confidence.min(Confidence::Medium);
            self.listed.push(spot);
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.confidence = self.confidence.min(other.confidence);
        self.listed.extend(other.listed);
        self.unlisted += other.unlisted;
    }

    /// It adds the probes that the answer has needed and probe.toml switches off.
    pub(crate) fn answer<T: Listing>(mut self, view: &View, body: T) -> Answer<T> {
        self.add(view.session().switched_off());
        // Several probes report the same broken file.
        let mut seen = BTreeSet::new();
        self.listed.retain(|spot| seen.insert((spot.path.clone(), spot.line, spot.message.clone())));
        let unseen_total = self.listed.len() + self.unlisted;

        // The first of every code comes before the second of any, so that the cut hides no code.
        let mut counts = BTreeMap::<String, usize>::new();
        let mut ranked = Vec::new();
        for spot in self.listed {
            let count = counts.entry(spot.code.clone()).or_default();
            ranked.push((*count, spot));
            *count += 1;
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        let unseen = ranked.into_iter().take(MOST_LISTED).map(|(_, spot)| with_short_scope(spot)).collect();
        Answer { total: body.count(), truncated: false, confidence: self.confidence, unseen, unseen_total, body }
    }
}

impl FromIterator<Diagnostic> for BlindSpots {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(spots: I) -> Self {
        let mut all = Self::default();
        all.add(spots);
        all
    }
}

fn with_short_scope(spot: Diagnostic) -> Diagnostic {
    let scope = scope_of(&spot);
    if scope.len() <= LONGEST_SCOPE {
        return spot;
    }
    let holds_all = |folder: &&str| scope.iter().all(|place| path::is_inside(place, folder));
    let folder = path::ancestors(&scope[0]).find(holds_all).unwrap_or_default().to_owned();
    spot.scope([folder])
}

pub(crate) fn scope_of(spot: &Diagnostic) -> &[String] {
    spot.blind_spot.as_ref().map_or(&[], |spot| &spot.scope)
}

/// Whether a finding in its scope may be missing because of it. What is excluded or computed is never reported.
pub(crate) fn hides_findings(spot: &Diagnostic) -> bool {
    !matches!(spot.blind_kind(), None | Some(BlindSpotKind::Excluded | BlindSpotKind::Computed))
}

impl View {
    /// The blind spots of the providers of `kinds`.
    pub fn blind_spots(&self, kinds: &[Kind]) -> Result<Vec<Diagnostic>, Error> {
        self.blind_spots_of_probes(&self.providers(kinds))
    }

    /// `error`, unless a probe that is switched off may be its real cause.
    pub(crate) fn blaming_a_switch(&self, error: Error) -> Error {
        self.session().switched_off().into_iter().next().map_or(error, |spot| Error::SwitchedOff(spot.message))
    }

    pub(crate) fn blind_spots_of_probes(&self, probes: &[&str]) -> Result<Vec<Diagnostic>, Error> {
        self.session().need(probes.iter().copied())?;
        let mut spots = Vec::new();
        for probe in probes {
            spots.extend(self.session().blind_spots(probe)?);
        }
        Ok(spots)
    }

    /// The blind spots that may hide findings of `rules`: those of their probes, and of the probes that those require.
    pub fn blind_spots_of_rules(&self, rules: &[&str]) -> Result<Vec<Diagnostic>, Error> {
        let mut spots = self.blind_spots_of_probes(&self.probes_behind(rules)?)?;
        spots.retain(hides_findings);
        Ok(spots)
    }

    /// For each of `rules`, the files in which its findings may be missing.
    pub fn blind_scopes<'a>(
        &self,
        rules: impl IntoIterator<Item = &'a str>,
    ) -> Result<BTreeMap<String, BlindScope>, Error> {
        let mut scopes = BTreeMap::new();
        for rule in rules {
            if !scopes.contains_key(rule) {
                scopes.insert(rule.to_owned(), BlindScope::of(&self.blind_spots_of_rules(&[rule])?));
            }
        }
        Ok(scopes)
    }

    pub(crate) fn probes_behind(&self, rules: &[&str]) -> Result<Vec<&'static str>, Error> {
        let registry = self.session().registry();
        let mut reporters = Vec::new();
        for rule in rules {
            reporters.extend(registry.reporters(registry.rule(rule)?.id));
        }
        Ok(registry.plan_for(reporters)?.ids().collect())
    }
}
