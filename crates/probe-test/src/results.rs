//! Joins what the runners reported.

use std::collections::BTreeMap;
use std::path::Path;

use probe_answers::records::{Observed, Recorded};
use probe_sdk::launch::{TestOutcome, TestResult};

use crate::observed::Paths;
use crate::running::{Ended, Step};
use crate::{Status, TestRun};

pub(crate) struct Results<'a> {
    paths: Paths<'a>,
    tests: BTreeMap<&'a str, Tested>,
    /// One for each step.
    shared: Vec<Observed>,
}

struct Tested {
    status: Status,
    seconds: Option<f64>,
    /// With the position of its step.
    trace: Option<(Observed, usize)>,
}

impl<'a> Results<'a> {
    pub(crate) fn new(root: &'a Path) -> Self {
        Self { paths: Paths::new(root), tests: BTreeMap::new(), shared: Vec::new() }
    }

    pub(crate) fn add(&mut self, step: &Step<'a>, ended: Ended) {
        let mut shared = Observed::default();
        let mut by_test: BTreeMap<String, Vec<TestResult>> = BTreeMap::new();
        for result in ended.results {
            if result.test.is_empty() {
                self.paths.add(result, &mut shared);
            } else if let Some(test) =
                self.paths.inside(&result.test).into_iter().find(|own| step.tests.contains(&own.as_str()))
            {
                by_test.entry(test).or_default().push(result);
            }
        }
        let has_only_its_code = step.plan.launch.read.is_none() || (step.plan.is_replaced && by_test.is_empty());
        // The exit code tells of an error outside any test, which may have cut some of them short.
        let is_explained =
            ended.code == 0 || by_test.values().flatten().any(|result| result.outcome == Some(TestOutcome::Failed));
        for &test in &step.tests {
            let results = by_test.remove(test).unwrap_or_default();
            let status = match results.iter().filter_map(|result| result.outcome).max() {
                Some(TestOutcome::Failed) => Status::Failed,
                Some(TestOutcome::Passed) => Status::Passed,
                _ if has_only_its_code && ended.code == 0 => Status::Passed,
                _ if has_only_its_code && step.tests.len() == 1 => Status::Failed,
                Some(TestOutcome::Skipped) if is_explained => Status::Empty,
                None if ended.code == 0 => Status::NotTaken,
                _ => Status::NotRun,
            };
            let seconds = (!results.is_empty()).then(|| results.iter().map(|result| result.seconds).sum());
            let is_recorded =
                status == Status::Passed && is_explained && results.iter().any(|result| result.is_recorded);
            let mut trace = is_recorded.then(|| (Observed::default(), self.shared.len()));
            if let Some((observed, _)) = &mut trace {
                results.into_iter().for_each(|result| self.paths.add(result, observed));
            }
            let mut tested = Tested { status, seconds, trace };
            // A test of several runners has no record, since each may execute something else.
            if let Some(earlier) = self.tests.remove(test).filter(|earlier| earlier.status != Status::NotTaken) {
                tested = if status == Status::NotTaken {
                    earlier
                } else {
                    Tested { status: status.max(earlier.status), trace: None, ..tested }
                };
            }
            self.tests.insert(test, tested);
        }
        self.shared.push(shared);
    }

    pub(crate) fn run_of(&self, test: &str) -> Option<TestRun> {
        self.tests.get(test).map(|tested| TestRun {
            path: test.to_owned(),
            status: tested.status,
            seconds: tested.seconds,
        })
    }

    pub(crate) fn recorded(&self) -> (Vec<Recorded<'_>>, &[Observed]) {
        let tests = self.tests.iter().map(|(test, tested)| Recorded {
            test,
            milliseconds: tested.seconds.map(|seconds| (seconds * 1000.0) as u32),
            traces: tested.trace.as_ref().map(|(own, step)| (own, *step)),
        });
        (tests.collect(), &self.shared)
    }
}
