//! Makes a set of records from what a run observed, and from the earlier records that still hold.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::Tests;
use probe_sdk::parts::{PartKind, Parts};
use probe_sdk::{Role, path};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{FileState, Hash, Job, Judgement, Record, RecordSet, Trace, Verdict, hash, store};
use crate::{Error, View};

/// The line that stands for all of a file.
const WHOLE_FILE: u32 = 0;

/// What a recorder saw. All paths count from the root.
#[derive(Debug, Default, Clone)]
pub struct Observed {
    /// Each loaded file, with a line of each function that was executed.
    pub executed: BTreeMap<String, BTreeSet<u32>>,
    pub opened: BTreeSet<String>,
    pub listed: BTreeSet<String>,
    /// Files and folders that a child process was given.
    pub handed_over: BTreeSet<String>,
    pub is_partial: bool,
}

/// One test file that a run started.
pub struct Recorded<'a> {
    pub test: &'a str,
    pub milliseconds: Option<u32>,
    /// Its own trace, and the position of the one that it shares with other files. `None` unless it passed and was seen to its end.
    pub traces: Option<(&'a Observed, usize)>,
}

/// A set of records in the making. It is started before the tests are, since files may change while they run.
pub struct Recording {
    job: Job,
    set: RecordSet,
    positions: FxHashMap<Trace, usize>,
}

impl Recording {
    pub(crate) fn start(view: &View, judgement: &Judgement, job: &Job) -> Result<Self, Error> {
        let state = |file: &str| (file.to_owned(), FileState { content: view.content_of(file), parts: None });
        let files = view.files().into_par_iter().map(state).collect();
        let mut recording = Self {
            job: job.clone(),
            set: RecordSet { files, ..RecordSet::default() },
            positions: FxHashMap::default(),
        };
        let times = judgement.milliseconds();
        for suite in
            view.all::<Tests>()?.suites.iter().filter(|suite| job.has_one_of(suite.runner.as_deref().into_iter()))
        {
            for test in &suite.tests {
                recording.set.milliseconds.extend(times.get(test).map(|time| (test.clone(), *time)));
                let Some(earlier) = judgement.sources.get(test).map(|&position| &judgement.sets[position]) else {
                    continue;
                };
                let record = match (earlier.records[test], judgement.verdicts.get(test)) {
                    (Some(Record { own, shared }), Some(Verdict::Unaffected)) => Some(Record {
                        own: recording.position_of(&earlier.traces[own]),
                        shared: recording.position_of(&earlier.traces[shared]),
                    }),
                    (Some(_), _) => continue,
                    (None, _) => None,
                };
                recording.set.records.insert(test.clone(), record);
            }
        }
        Ok(recording)
    }

    fn position_of(&mut self, trace: &Trace) -> usize {
        if let Some(&position) = self.positions.get(trace) {
            return position;
        }
        self.positions.insert(trace.clone(), self.set.traces.len());
        self.set.traces.push(trace.clone());
        self.set.traces.len() - 1
    }

    /// Stores the set, and returns how many of `tests` got a record. `view` shows the files after the run.
    pub fn finish(mut self, view: &View, tests: &[Recorded<'_>], shared: &[Observed]) -> Result<usize, Error> {
        // It is not known which version of such a file a test saw.
        let has_changed = |file: &String, state: &FileState| view.content_of(file) != state.content;
        self.set
            .files
            .par_iter_mut()
            .filter(|(file, state)| has_changed(file, state))
            .for_each(|(_, state)| state.content = 0);

        let suites = &view.all::<Tests>()?.suites;
        let of_tests = suites.iter().flat_map(|suite| suite.tests.iter().chain(&suite.setup_files));
        let own = tests.iter().filter_map(|test| Some(test.traces?.0));
        let loaded: BTreeSet<&String> = own.chain(shared).flat_map(|observed| observed.executed.keys()).collect();
        let mut converter = Converter { view, of_tests: of_tests.collect(), parts: self.parts(view, loaded) };

        let shared: Vec<Trace> = shared.iter().map(|observed| converter.trace(observed)).collect();
        let mut count = 0;
        for Recorded { test, milliseconds, traces } in tests {
            // A recorder that has not seen the test itself has seen nothing.
            let record = traces.filter(|(own, _)| own.executed.contains_key(*test)).map(|(own, position)| Record {
                own: self.position_of(&converter.trace(own)),
                shared: self.position_of(&shared[position]),
            });
            count += usize::from(record.is_some());
            self.set.records.insert((*test).to_owned(), record);
            self.set.milliseconds.extend(milliseconds.map(|time| ((*test).to_owned(), time)));
        }
        self.drop_unused_traces();

        let loaded: FxHashSet<Hash> = self.set.traces.iter().flat_map(|trace| trace.executed.keys().copied()).collect();
        let folders: FxHashSet<Hash> =
            self.set.traces.iter().flat_map(|trace| trace.seen_folders.iter().copied()).collect();
        let can_be_seen = |file: &&String| {
            loaded.contains(&hash(file)) || path::ancestors(file).any(|folder| folders.contains(&hash(folder)))
        };
        let others = self.set.files.keys().filter(can_be_seen).filter(|file| !converter.parts.contains_key(*file));
        converter.parts.extend(self.parts(view, others.collect()));
        for (file, parts) in converter.parts {
            self.set.files.entry(file).and_modify(|state| state.parts = Some(parts.parts));
        }
        store::write(view, &self.job, &self.set);
        Ok(count)
    }

    fn parts(&self, view: &View, files: BTreeSet<&String>) -> BTreeMap<String, Parts> {
        let is_steady =
            |file: &&String| view.is_source(file) && self.set.files.get(*file).is_some_and(|state| state.content != 0);
        files
            .into_par_iter()
            .filter(is_steady)
            .filter_map(|file| Some((file.clone(), view.parts_of(file, &view.text(file))?)))
            .collect()
    }

    fn drop_unused_traces(&mut self) {
        let traces = std::mem::take(&mut self.set.traces);
        self.positions.clear();
        let mut records = std::mem::take(&mut self.set.records);
        for record in records.values_mut().flatten() {
            *record =
                Record { own: self.position_of(&traces[record.own]), shared: self.position_of(&traces[record.shared]) };
        }
        self.set.records = records;
    }
}

/// Turns lines into the keys of bodies, and paths into hashes.
struct Converter<'a> {
    view: &'a View,
    /// The tests and their setup files. They are loaded from the repository even where the code under test is an installed copy.
    of_tests: FxHashSet<&'a String>,
    parts: BTreeMap<String, Parts>,
}

impl Converter<'_> {
    fn trace(&self, observed: &Observed) -> Trace {
        let hashes = |paths: &BTreeSet<String>| paths.iter().map(hash).collect();
        let mut trace = Trace {
            opened: hashes(&observed.opened),
            listed: hashes(&observed.listed),
            trees: hashes(&observed.handed_over),
            is_partial: observed.is_partial,
            ..Trace::default()
        };
        for (file, lines) in &observed.executed {
            if !self.view.is_listed(file) {
                // It is built from files that are not known.
                trace.is_partial |= !lines.is_empty();
                continue;
            }
            let keys = trace.executed.entry(hash(file)).or_default();
            match self.parts.get(file).filter(|_| !lines.contains(&WHOLE_FILE)) {
                Some(parts) => {
                    let was_executed = |(first, last): (u32, u32)| lines.range(first..=last).next().is_some();
                    keys.extend(
                        parts
                            .parts
                            .iter()
                            .filter(|part| part.kind == PartKind::Body && was_executed(part.lines))
                            .map(|part| part.key),
                    );
                }
                None => _ = trace.opened.insert(hash(file)),
            }
            let folder = path::parent(file);
            if !folder.is_empty()
                && self.view.registry().role_of(file) == Role::Ordinary
                && !self.of_tests.contains(file)
            {
                trace.seen_folders.insert(hash(folder));
            }
        }
        trace
    }
}
