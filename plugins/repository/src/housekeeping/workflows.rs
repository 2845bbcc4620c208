//! Which workflows of GitHub Actions can bear on tests. A step may run tests unless all that it does is known to run none.

mod actions;
mod programs;
mod search;
mod shell;

use std::collections::BTreeSet;

use probe_formats::yaml::{self, Duplicates, entries, items};
use probe_sdk::path;
use probe_sdk::prelude::*;
use serde_json::Value;

use self::search::Search;

pub(crate) const FOLDER: &str = ".github";

pub(crate) fn is_one(file: &str) -> bool {
    path::parent(file) == ".github/workflows" && matches!(path::extension(file), "yml" | "yaml")
}

fn is_action(file: &str) -> bool {
    matches!(path::file_name(file), "action.yml" | "action.yaml")
}

fn parse(text: &str) -> Option<Value> {
    yaml::load(text, Duplicates::Refuse).ok()?.into_iter().next()
}

pub(crate) struct Workflows<'a> {
    cx: &'a Context,
    search: Search<'a>,
    /// The workflows and the actions' folders that neither run tests nor serve a workflow that may.
    idle: Vec<&'a str>,
    /// The workflows that may run tests, and the workflows and actions that those use, each with its text.
    active: Vec<(&'a str, String)>,
}

impl<'a> Workflows<'a> {
    pub(crate) fn read(cx: &'a Context) -> Self {
        let mut search = Search::new(cx);
        let mut unused = cx.files(&Select::extensions(["yml", "yaml"]).under(FOLDER));
        unused.retain(|file| is_one(file) || (file.starts_with(".github/actions/") && is_action(file)));
        let mut pending: Vec<&str> = unused.extract_if(.., |file| search.may_test_in_file(file)).collect();
        let mut active = Vec::new();
        while let Some(user) = pending.pop() {
            match cx.read_text(user) {
                Ok(text) => {
                    pending.extend(unused.extract_if(.., |file| uses(cx, &text, file)));
                    active.push((user, text));
                }
                // It may use any of the others.
                Err(_) => pending.append(&mut unused),
            }
        }
        let idle = unused.into_iter().map(|file| if is_one(file) { file } else { path::parent(file) }).collect();
        Self { cx, search, idle, active }
    }

    pub(crate) fn is_idle(&self, file: &str) -> bool {
        self.idle.iter().any(|place| path::is_inside(file, place))
    }

    /// Whether a workflow or an action that bears on tests uses `file`, or names it.
    pub(crate) fn serves_tests(&self, file: &str) -> bool {
        self.active.iter().any(|(user, text)| *user != file && uses(self.cx, text, file))
    }

    /// What in the workflow `text` can bear on its tests: all but the steps after a job's last test, and the jobs that no
    /// testing job needs. `None` if it cannot be parsed.
    pub(crate) fn up_to_its_tests(&mut self, text: &str) -> Option<Value> {
        let mut workflow = parse(text)?;
        let mut testing = BTreeSet::new();
        for (id, job) in entries(&workflow["jobs"]) {
            if self.search.may_test_in_job(job, &workflow) {
                testing.insert(id.clone());
            }
        }
        let mut needed = BTreeSet::new();
        let mut pending = Vec::from_iter(testing.iter().map(String::as_str));
        while let Some(id) = pending.pop() {
            let needs = items(&workflow["jobs"][id]["needs"]).iter().filter_map(Value::as_str);
            pending.extend(needs.filter(|need| needed.insert((*need).to_owned())));
        }

        let mut jobs = workflow.as_object_mut()?.remove("jobs")?;
        jobs.as_object_mut()?.retain(|id, _| testing.contains(id) || needed.contains(id));
        for (_, job) in jobs.as_object_mut()?.iter_mut().filter(|(id, _)| !needed.contains(*id)) {
            let last = items(&job["steps"]).iter().rposition(|step| self.search.may_test_in_step(step, job, &workflow));
            if let Some((steps, last)) = job.get_mut("steps").and_then(Value::as_array_mut).zip(last) {
                steps.truncate(last + 1);
            }
        }
        workflow["jobs"] = jobs;
        Some(workflow)
    }
}

/// Whether the workflow or action with this `text` calls or names `file`, or starts when that workflow has run.
fn uses(cx: &Context, text: &str, file: &str) -> bool {
    if text.contains(if is_action(file) { path::parent(file) } else { file }) {
        return true;
    }
    if !is_one(file) || !text.contains("workflow_run") {
        return false;
    }
    let Some(user) = parse(text) else { return true };
    let other = cx.read_text(file).ok().and_then(|text| parse(&text)).unwrap_or_default();
    let is_a_pattern = |name: &Value| name.as_str().is_some_and(|name| name.contains(['*', '?', '[', '+']));
    items(&user["on"]["workflow_run"]["workflows"]).iter().any(|name| *name == other["name"] || is_a_pattern(name))
}
