//! The workflows in .github/workflows.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use probe_formats::yaml::{Duplicates, entries, items, strings};
use probe_sdk::facts::Job;
use probe_sdk::path;
use probe_sdk::prelude::*;
use probe_sdk::serde_json::Value;
use regex_lite::Regex;

use crate::ci::documents::{self, text};
use crate::ci::secrets::{pattern, redact};

const FOLDER: &str = ".github/workflows";
/// Each job repeats its workflow's triggers and secrets. This bounds the bytes of those copies.
const MOST_REPEATED_BYTES: usize = 1 << 20;

static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\$\{\{(.*?)\}\}"));
/// The `secrets` context, with a name if that is written out.
static SECRET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:^|[^\w.'-])secrets(?:\.([\w-]+)|\[\s*'([\w-]+)'\s*\]|\s*[\[)])"));

pub(crate) fn jobs(cx: &Context, notes: &mut Vec<Diagnostic>) -> Vec<Job> {
    let mut jobs = Vec::new();
    let files = cx.files(&Select::extensions(["yml", "yaml"]).under(FOLDER));
    for file in files.into_iter().filter(|file| path::parent(file) == FOLDER) {
        let Some(workflow) = documents::load(cx, file, Duplicates::Refuse, notes) else { continue };
        let events = &workflow["on"];
        let triggers = items(events).iter().filter_map(text).chain(entries(events).map(|(event, _)| event.clone()));
        let triggers: Vec<String> = triggers.collect();
        let shared_secrets = secrets(&workflow["env"]);
        let shared_bytes: usize = triggers.iter().chain(&shared_secrets).map(|name| name.len() + 1).sum();
        if shared_bytes * entries(&workflow["jobs"]).count() > MOST_REPEATED_BYTES {
            notes.push(documents::unreadable(file, "it has too many jobs for its triggers and secrets; split it"));
            continue;
        }
        for (id, definition) in entries(&workflow["jobs"]) {
            let steps = items(&definition["steps"]);
            let mut job = Job::default();
            job.service = "github".to_owned();
            job.path = file.to_owned();
            job.id = id.clone();
            job.name = text(&definition["name"]);
            job.triggers = triggers.clone();
            job.needs = items(&definition["needs"]).iter().filter_map(text).collect();
            job.commands = steps.iter().filter_map(|step| text(&step["run"])).map(|run| redact(&run)).collect();
            job.uses =
                [definition].into_iter().chain(steps).filter_map(|step| step["uses"].as_str()).map(redact).collect();
            job.secrets = secrets(definition).union(&shared_secrets).cloned().collect();
            jobs.push(job);
        }
    }
    jobs
}

/// Those that a job or an environment names.
fn secrets(part: &Value) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    if part["secrets"] == "inherit" {
        names.insert("*".to_owned());
    }
    for expression in strings(part).into_iter().flat_map(|text| EXPRESSION.captures_iter(text)) {
        for secret in SECRET.captures_iter(&expression[1]) {
            names.insert(secret.get(1).or(secret.get(2)).map_or("*", |name| name.as_str()).to_owned());
        }
    }
    names
}
