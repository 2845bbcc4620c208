//! Which workflows of GitHub Actions can bear on tests. A step may run tests unless all that it does is known to run none.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use probe_sdk::facts::Scripts;
use probe_sdk::path;
use probe_sdk::prelude::*;
use serde_json::Value;

use super::search::Search;
use crate::pipelines::github::{self, Document};
use crate::pipelines::{Job, Pipeline, Step};

/// A workflow or an action. It has no document if it cannot be read.
struct Definition<'a> {
    file: &'a str,
    document: Option<Arc<Document>>,
}

pub(super) struct Workflows<'a> {
    search: Search<'a>,
    /// Those that neither run tests nor serve a workflow that may.
    idle: Vec<Definition<'a>>,
    /// Those that may run tests, and all that these use.
    active: Vec<Definition<'a>>,
}

/// The part of a job that can bear on tests.
#[derive(PartialEq)]
struct TestingPart<'a> {
    settings: &'a Value,
    steps: &'a [Step],
}

impl<'a> Workflows<'a> {
    pub(super) fn read(cx: &'a Context, scripts: &'a Scripts) -> Self {
        let mut search = Search::new(cx, scripts);
        let actions = cx.files(&Select::names(github::ACTION_FILES).under(".github/actions"));
        let files = actions.into_iter().chain(github::workflows(cx));
        let mut idle: Vec<_> = files.map(|file| Definition { file, document: github::read(cx, file).ok() }).collect();
        let mut pending: Vec<_> = idle.extract_if(.., |own| search.may_test_in_file(own.file)).collect();
        let mut active = Vec::new();
        while let Some(user) = pending.pop() {
            // One that cannot be read may use any of the others.
            pending.extend(idle.extract_if(.., |other| user.document.is_none() || user.uses(other)));
            active.push(user);
        }
        Self { search, idle, active }
    }

    pub(super) fn is_idle(&self, file: &str) -> bool {
        self.idle.iter().any(|own| path::is_inside(file, own.place()))
    }

    /// Whether a workflow or an action that bears on tests uses `file`, or names it.
    pub(super) fn serves_tests(&self, file: &str) -> bool {
        let unread = Definition { file, document: None };
        let used = self.active.iter().chain(&self.idle).find(|own| own.file == file).unwrap_or(&unread);
        self.active.iter().any(|user| user.file != file && user.uses(used))
    }

    /// Whether two versions of a workflow differ only in the steps after a job's last test, and in jobs that no test needs.
    pub(super) fn test_alike(&mut self, earlier: &Pipeline, present: &Pipeline) -> bool {
        earlier.settings == present.settings && self.testing_parts(earlier) == self.testing_parts(present)
    }

    fn testing_parts<'p>(&mut self, pipeline: &'p Pipeline) -> BTreeMap<&'p str, TestingPart<'p>> {
        let mut parts = BTreeMap::new();
        let mut pending: Vec<&String> = Vec::new();
        for job in &pipeline.jobs {
            if let Some(last) = job.steps.iter().rposition(|step| self.search.may_test_in_step(step)) {
                parts.insert(job.id.as_str(), TestingPart { settings: &job.settings, steps: &job.steps[..=last] });
                pending.extend(&job.needs);
            }
        }
        let by_id: BTreeMap<&String, &Job> = pipeline.jobs.iter().map(|job| (&job.id, job)).collect();
        let mut needed = BTreeSet::new();
        while let Some(id) = pending.pop() {
            if let Some(job) = by_id.get(id)
                && needed.insert(id)
            {
                parts.insert(job.id.as_str(), TestingPart { settings: &job.settings, steps: &job.steps });
                pending.extend(&job.needs);
            }
        }
        parts
    }
}

impl Definition<'_> {
    /// The path that others know it by: an action's is that of its folder.
    fn place(&self) -> &str {
        let is_action = github::ACTION_FILES.contains(&path::file_name(self.file)) && !github::is_workflow(self.file);
        if is_action { path::parent(self.file) } else { self.file }
    }

    /// Whether it calls or names `other`, or starts when that workflow has run.
    fn uses(&self, other: &Self) -> bool {
        let Some(document) = &self.document else { return false };
        if document.text.contains(other.place()) {
            return true;
        }
        if !github::is_workflow(other.file) {
            return false;
        }
        let Some(pipeline) = document.pipeline() else { return document.text.contains("workflow_run") };
        let name = other.document.as_ref().and_then(|document| document.pipeline()?.name.as_ref());
        pipeline.follows.iter().any(|followed| Some(followed) == name || followed.contains(['*', '?', '[', '+']))
    }
}
