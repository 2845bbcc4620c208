//! The workflows in .github/workflows.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use probe_sdk::facts::Job;
use probe_sdk::path;
use probe_sdk::prelude::*;
use regex_lite::Regex;
use yaml_rust2::Yaml;

use crate::secrets::{pattern, redact};
use crate::yaml::{self, entries, items, strings, text};

const FOLDER: &str = ".github/workflows";

static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\$\{\{(.*?)\}\}"));
/// The `secrets` context, with a name if that is written out.
static SECRET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:^|[^\w.'-])secrets(?:\.([\w-]+)|\[\s*'([\w-]+)'\s*\]|\s*[\[)])"));

pub(crate) fn jobs(cx: &Context, notes: &mut Vec<Diagnostic>) -> Vec<Job> {
    let mut jobs = Vec::new();
    let files = cx.files(&Select::extensions(["yml", "yaml"]).under(FOLDER));
    for file in files.into_iter().filter(|file| path::parent(file) == FOLDER) {
        let Some(workflow) = yaml::load(cx, file, notes) else { continue };
        let events = &workflow["on"];
        let triggers = items(events).iter().filter_map(text).chain(entries(events).map(|(event, _)| event));
        let triggers: Vec<String> = triggers.collect();
        for (id, definition) in entries(&workflow["jobs"]) {
            let steps = items(&definition["steps"]);
            let mut job = Job::default();
            (job.service, job.path, job.id) = ("github".to_owned(), file.to_owned(), id);
            (job.name, job.triggers) = (text(&definition["name"]), triggers.clone());
            job.needs = items(&definition["needs"]).iter().filter_map(text).collect();
            job.commands = steps.iter().filter_map(|step| text(&step["run"])).map(|run| redact(&run)).collect();
            job.uses = [definition]
                .into_iter()
                .chain(steps)
                .filter_map(|step| text(&step["uses"]))
                .map(|used| redact(&used))
                .collect();
            job.secrets = secrets(definition, &workflow["env"]).into_iter().collect();
            jobs.push(job);
        }
    }
    jobs
}

/// Those that the job or its workflow's environment names.
fn secrets(job: &Yaml, environment: &Yaml) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    if job["secrets"].as_str() == Some("inherit") {
        names.insert("*".to_owned());
    }
    let texts = strings(job).into_iter().chain(strings(environment));
    for expression in texts.flat_map(|text| EXPRESSION.captures_iter(text)) {
        for secret in SECRET.captures_iter(&expression[1]) {
            names.insert(secret.get(1).or(secret.get(2)).map_or("*", |name| name.as_str()).to_owned());
        }
    }
    names
}
