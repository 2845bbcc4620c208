//! Finds the record that counts for each test, and what it says about a change.

use std::collections::{BTreeMap, BTreeSet};

use probe_source::{ChangeKind, CommitId};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::code::Code;
use super::difference::{Difference, Edit};
use super::judge::Judge;
use super::{RecordSet, Trace, hash, store};
use crate::affected::{Change, Facts, Request, Step};
use crate::{Error, View};

pub(crate) enum Verdict {
    /// Its record holds, and the change touches nothing in it.
    Unaffected,
    Affected(Vec<Step>),
}

/// What the records say about a change. The graph decides for a test without a verdict.
#[derive(Default)]
pub(crate) struct Judgement {
    pub(crate) verdicts: BTreeMap<String, Verdict>,
    /// How many tests have only records of code that has changed since.
    pub(crate) outdated: usize,
    pub(super) sets: Vec<RecordSet>,
    /// For each test, the position of the set whose word on it counts.
    pub(super) sources: BTreeMap<String, usize>,
}

impl Judgement {
    pub(crate) fn of(
        view: &View,
        now: &Facts,
        change: &Change<'_>,
        request: &Request,
        base: Option<CommitId>,
    ) -> Result<Self, Error> {
        let mut judgement = Self { sets: store::read(view, &request.job, base), ..Self::default() };
        if judgement.sets.is_empty() {
            return Ok(judgement);
        }
        let loaded = judgement.sets.iter().flat_map(|set| &set.traces).flat_map(|trace| trace.executed.keys().copied());
        let code = Code::new(view, now, loaded.collect());
        let earlier_text = |file: &str| change.earlier_text.filter(|_| !change.named.contains(file))?(file);
        let earlier: BTreeMap<&str, Option<String>> = change.paths().map(|file| (file, earlier_text(file))).collect();
        let added = change.changes.files.iter().filter(|file| file.kind == ChangeKind::Added);
        let added: BTreeSet<&str> = added.map(|file| file.path.as_str()).collect();
        let edit = |(file, text): (&&str, &Option<String>)| Edit {
            path: (*file).to_owned(),
            was_there: text.is_some(),
            is_new: added.contains(file) && !change.named.contains(*file),
            earlier: text.as_ref().and_then(|text| view.parts_of(file, text)).map(|parts| parts.parts),
        };
        let mut by_change =
            Judge::new(&code, Difference::of(earlier.iter().map(edit).collect(), &code), Some(change), request);

        let tests: BTreeSet<&String> = now.tests.suites.iter().flat_map(|suite| &suite.tests).collect();
        let present: Vec<(&str, u64)> =
            view.files().into_par_iter().map(|file| (file, view.content_of(file))).collect();
        let mut outdated = BTreeSet::new();
        let mut unaffected = Vec::new();
        for (position, set) in judgement.sets.iter().enumerate() {
            let mut by_drift = None;
            for (test, record) in set.records.iter().filter(|(test, _)| tests.contains(test)) {
                if judgement.sources.contains_key(test) {
                    continue;
                }
                if let Some(record) = record {
                    let traces = [&set.traces[record.own], &set.traces[record.shared]];
                    let drift = || {
                        Judge::new(&code, Difference::of(drift(view, set, &present, &earlier), &code), None, request)
                    };
                    if by_drift.get_or_insert_with(drift).chain_to(test, traces)?.is_some() {
                        // It no longer says what the test does not do, but still shows what it did.
                        let chain = by_change.direct_chain(test, traces);
                        judgement.verdicts.extend(chain.map(|chain| (test.clone(), Verdict::Affected(chain))));
                        outdated.insert(test);
                        continue;
                    }
                    let chain = by_change.chain_to(test, traces)?;
                    unaffected.push((test, traces, chain.is_none()));
                    judgement.verdicts.insert(test.clone(), chain.map_or(Verdict::Unaffected, Verdict::Affected));
                    outdated.remove(test);
                }
                judgement.sources.insert(test.clone(), position);
            }
        }
        judgement.outdated = outdated.len();
        let milliseconds = store::milliseconds(&judgement.sets);
        unaffected.sort_by_key(|(test, ..)| milliseconds.get(*test));
        let mut tried = FxHashSet::default();
        for file in &by_change.difference.to_load {
            let loads = |traces: &[&Trace; 2]| traces[0].has_loaded(file);
            let is_tried = unaffected
                .iter()
                .any(|(test, traces, is_left_out)| loads(traces) && (!is_left_out || tried.contains(test)));
            if let Some((test, ..)) = unaffected.iter().find(|(_, traces, _)| !is_tried && loads(traces)) {
                let reason = format!("is the quickest test that loads {file}, which may no longer load");
                judgement.verdicts.insert((*test).clone(), Verdict::Affected(vec![Step::new(test, None, reason)]));
                tried.insert(test);
            }
        }
        Ok(judgement)
    }

    /// Stands for the sets that were read.
    pub(crate) fn key(&self) -> String {
        format!("{:016x}", hash(String::from_iter(self.sets.iter().map(|set| set.name.as_str()))))
    }

    pub(crate) fn milliseconds(&self) -> BTreeMap<String, u32> {
        store::milliseconds(&self.sets)
    }
}

/// What differs between the state of a set and the present one, and is no part of the change that is asked about.
fn drift(view: &View, set: &RecordSet, present: &[(&str, u64)], earlier: &BTreeMap<&str, Option<String>>) -> Vec<Edit> {
    let differing =
        present.iter().filter(|(file, content)| set.files.get(*file).is_none_or(|state| state.content != *content));
    let gone = set.files.keys().map(String::as_str).filter(|file| !view.is_listed(file));
    let mut edits = Vec::new();
    for file in differing.map(|(file, _)| *file).chain(gone) {
        let state = set.files.get(file);
        let is_as_before =
            earlier.get(file).is_some_and(|text| text.as_ref().map(hash) == state.map(|state| state.content));
        if !is_as_before && !view.is_untracked_output(file) {
            edits.push(Edit {
                path: file.to_owned(),
                was_there: state.is_some(),
                is_new: state.is_none(),
                earlier: state.and_then(|state| state.parts.clone()),
            });
        }
    }
    edits
}
