//! The pipeline of .gitlab-ci.yml and the files that it includes.

mod expansion;
mod includes;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use probe_formats::yaml::{entries, items, strings};
use probe_sdk::BlindSpotKind;
use probe_sdk::prelude::*;
use probe_sdk::secrets::is_secret_name;
use regex_lite::Regex;
use serde_json::Value;

use self::expansion::Expansion;
use self::includes::Merged;
use super::{Job, Pipeline, Step, Work, pattern, redact, text};

pub(crate) const MAIN_FILE: &str = ".gitlab-ci.yml";
/// The top-level keys that are no jobs.
const KEYWORDS: [&str; 10] = [
    "after_script",
    "before_script",
    "cache",
    "default",
    "image",
    "include",
    "services",
    "stages",
    "variables",
    "workflow",
];

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{?([A-Za-z_]\w*)"));

/// Each part that cannot be read adds a blind spot to `notes`.
pub(crate) fn read(cx: &Context, notes: &mut Vec<Diagnostic>) -> Option<Pipeline> {
    cx.resolve(MAIN_FILE)?;
    let mut merged = Merged::default();
    merged.add(cx, MAIN_FILE);

    let mut expansion = Expansion::new(&merged.top);
    let mut jobs = Vec::new();
    for (id, definition) in entries(&merged.top) {
        if !id.starts_with('.') && !KEYWORDS.contains(&id.as_str()) && definition.is_object() {
            jobs.push(Definition { expansion: &mut expansion, id }.job(merged.files[id]));
        }
    }
    let blind_spot =
        |message: &str, file: &str| Diagnostic::new("unread-template", message).path(file).blind(BlindSpotKind::Other);
    // An include that was not read already says why a template is missing.
    if expansion.is_incomplete() && merged.notes.is_empty() {
        let message = "an `extends` or `!reference` is missing, circular or too large, so some commands are not known";
        notes.push(blind_spot(message, MAIN_FILE));
    }
    if let Some(job) = jobs.iter().find(|job| job.id.contains("$[[")) {
        notes.push(blind_spot(
            "the names of its jobs are made from inputs, so those jobs are not known",
            merged.files[&job.id],
        ));
    }
    notes.append(&mut merged.notes);
    Some(Pipeline { jobs, ..Pipeline::default() })
}

/// One job, as the pipeline defines it.
struct Definition<'a, 'top> {
    expansion: &'a mut Expansion<'top>,
    id: &'a str,
}

impl Definition<'_, '_> {
    fn job(&mut self, file: &str) -> Job {
        let stage = text(&self.own("stage")).unwrap_or_else(|| "test".to_owned());
        let needs = needed_jobs(&self.own("needs"));
        let trigger = self.own("trigger");
        let scripts = if trigger.is_null() { self.scripts() } else { Vec::new() };
        let secrets = self.secrets(&scripts);

        let project = trigger.as_str().or(trigger["project"].as_str());
        let started = project.into_iter().chain(strings(&trigger["include"]));
        let mut steps: Vec<Step> = scripts.into_iter().map(|text| Work::Script { text, shell: None }.into()).collect();
        steps.extend(started.map(|name| Step::from(Work::Pipeline(name.to_owned()))));
        let id = self.id.to_owned();
        Job { id, file: Some(file.to_owned()), stage: Some(stage), needs, secrets, steps, ..Job::default() }
    }

    /// In the order in which they run.
    fn scripts(&mut self) -> Vec<String> {
        let mut scripts = vec![self.own_or_default("hooks"), self.own_or_default("before_script"), self.own("script")];
        scripts.extend(items(&self.own("run")).iter().map(|step| step["script"].clone()));
        scripts.push(self.own_or_default("after_script"));
        scripts.iter().flat_map(strings).map(str::to_owned).collect()
    }

    fn own(&mut self, key: &str) -> Value {
        self.expansion.get(&[self.id, key])
    }

    fn own_or_default(&mut self, key: &str) -> Value {
        let own = self.own(key);
        if !own.is_null() || !inherits(&self.own("inherit")["default"], key) {
            return own;
        }
        match self.expansion.get(&["default", key]) {
            // The older place for a default script is the top level.
            Value::Null if KEYWORDS.contains(&key) => self.expansion.get(&[key]),
            default => default,
        }
    }

    /// Those that the job declares. Most are variables in the project's settings, though, and only their names show it.
    fn secrets(&mut self, scripts: &[String]) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for declared in [self.own("secrets"), self.own_or_default("id_tokens")] {
            names.extend(entries(&declared).map(|(name, _)| name.clone()));
        }
        let choice = self.own("inherit");
        let global = self.expansion.get(&["variables"]);
        let own = self.own("variables");
        let inherited = entries(&global).filter(|(name, _)| inherits(&choice["variables"], name));

        // A `$` inside a credential must not show a part of it as a name.
        let commands: Vec<String> = scripts.iter().map(|script| redact(script)).collect();
        let mut variables = Vec::new();
        let mut texts: Vec<&str> = commands.iter().map(String::as_str).collect();
        for (name, value) in inherited.chain(entries(&own)) {
            variables.push(name.clone());
            texts.extend(strings(value));
        }
        variables.extend(texts.iter().flat_map(|text| VARIABLE.captures_iter(text)).map(|read| read[1].to_owned()));
        names.extend(variables.into_iter().filter(|name| is_secret_name(name)));
        names
    }
}

/// `choice` is a value under `inherit`: all, none, or a list of names.
fn inherits(choice: &Value, name: &str) -> bool {
    match choice {
        Value::Array(names) => names.iter().any(|listed| listed == name),
        Value::String(flag) => !["false", "no", "off"].contains(&flag.to_lowercase().as_str()),
        _ => true,
    }
}

/// A reference can put a list inside the list.
fn needed_jobs(needs: &Value) -> Vec<String> {
    match needs {
        Value::Array(items) => items.iter().flat_map(needed_jobs).collect(),
        need => Vec::from_iter(text(need).or(text(&need["job"]))),
    }
}
