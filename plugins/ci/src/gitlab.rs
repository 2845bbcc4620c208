//! .gitlab-ci.yml, with its local includes, `extends`, `default` and `!reference`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use probe_sdk::facts::Job;
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, Globs};
use regex_lite::Regex;
use yaml_rust2::Yaml;
use yaml_rust2::yaml::Hash;

use crate::secrets::{is_named_as_secret, pattern, redact};
use crate::yaml::{self, entries, items, key, strings, text};

const MAIN_FILE: &str = ".gitlab-ci.yml";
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
const SCRIPTS: [&str; 3] = ["before_script", "script", "after_script"];
/// GitLab's own limit on `extends`.
const DEEPEST: usize = 11;
/// How many templates or references one job follows. It ends one that multiplies itself.
const MOST_STEPS: usize = 1000;

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{?([A-Za-z_]\w*)"));

pub(crate) fn jobs(cx: &Context, notes: &mut Vec<Diagnostic>) -> Vec<Job> {
    let mut pipeline = Pipeline { top: Yaml::Hash(Hash::new()), files: BTreeMap::new(), read: BTreeSet::new() };
    if cx.resolve(MAIN_FILE).is_some() {
        pipeline.include(cx, MAIN_FILE, notes);
    }
    let is_a_job = |id: &str| !id.starts_with('.') && !KEYWORDS.contains(&id);
    let definitions = entries(&pipeline.top).filter(|(id, definition)| is_a_job(id) && definition.is_hash());
    definitions.map(|(id, definition)| pipeline.job(id, definition)).collect()
}

struct Pipeline {
    /// All files, merged.
    top: Yaml,
    /// The file that last defined each top-level key.
    files: BTreeMap<String, String>,
    read: BTreeSet<String>,
}

impl Pipeline {
    /// A file overrides those that it includes.
    fn include(&mut self, cx: &Context, file: &str, notes: &mut Vec<Diagnostic>) {
        let Some(document) = self.read.insert(file.to_owned()).then(|| yaml::load(cx, file, notes)).flatten() else {
            return;
        };
        for include in items(&document["include"]) {
            let local = include.as_str().or(include["local"].as_str()).filter(|name| !name.contains("://"));
            let found = local.map(|name| local_files(cx, name)).unwrap_or_default();
            if found.is_empty() {
                let name = redact(strings(include).first().unwrap_or(&""));
                let message =
                    format!("it includes `{name}`, which is not in this repository, so those jobs are not known");
                notes.push(Diagnostic::new("unread-include", message).path(file).blind(BlindSpotKind::Other));
            }
            for included in found {
                self.include(cx, included, notes);
            }
        }
        self.files.extend(entries(&document).map(|(name, _)| (name, file.to_owned())));
        merge(&mut self.top, &document);
    }

    fn job(&self, id: String, definition: &Yaml) -> Job {
        let (mut templates_left, mut steps_left) = (MOST_STEPS, MOST_STEPS);
        let definition = self.extended(definition, 0, &mut templates_left);
        let mut job = Job::default();
        (job.service, job.path, job.id) = ("gitlab".to_owned(), self.files[&id].clone(), id);
        job.stage = text(&definition["stage"]).or(Some("test".to_owned()));
        job.needs = items(&definition["needs"]).iter().filter_map(|need| text(need).or(text(&need["job"]))).collect();
        for name in SCRIPTS {
            let inherits = match &definition["inherit"]["default"] {
                Yaml::Array(names) => names.contains(&key(name)),
                other => other.as_bool() != Some(false),
            };
            let defaults = [&self.top["default"][name], &self.top[name]].into_iter().filter(|_| inherits);
            let mut scripts = [&definition[name]].into_iter().chain(defaults);
            if let Some(script) = scripts.find(|script| !script.is_badvalue() && definition["trigger"].is_badvalue()) {
                self.add_commands(script, 0, &mut steps_left, &mut job.commands);
            }
        }
        let trigger = &definition["trigger"];
        let triggered =
            trigger.as_str().or(trigger["project"].as_str()).into_iter().chain(strings(&trigger["include"]));
        job.uses = triggered.map(redact).collect();
        job.secrets = self.secrets(&definition, &job.commands).into_iter().collect();
        job
    }

    fn extended(&self, definition: &Yaml, depth: usize, steps_left: &mut usize) -> Yaml {
        let mut whole = Yaml::Hash(Hash::new());
        for template in items(&definition["extends"]).iter().filter_map(Yaml::as_str) {
            if depth < DEEPEST && *steps_left > 0 && self.top[template].is_hash() {
                *steps_left -= 1;
                merge(&mut whole, &self.extended(&self.top[template], depth + 1, steps_left));
            }
        }
        merge(&mut whole, definition);
        whole
    }

    fn add_commands(&self, script: &Yaml, depth: usize, steps_left: &mut usize, commands: &mut Vec<String>) {
        let Some(lines) = script.as_vec() else { return commands.extend(text(script).map(|command| redact(&command))) };
        if depth == DEEPEST || *steps_left == 0 {
            return;
        }
        *steps_left -= 1;
        // The loader drops tags. So `!reference [.setup, script]` is known by naming something that exists.
        let keys: Vec<&str> = lines.iter().map_while(Yaml::as_str).collect();
        let referenced = keys.iter().fold(&self.top, |value, name| &value[*name]);
        if keys.len() == lines.len() && !keys.is_empty() && !referenced.is_badvalue() && !referenced.is_hash() {
            return self.add_commands(referenced, depth + 1, steps_left, commands);
        }
        for line in lines {
            self.add_commands(line, depth + 1, steps_left, commands);
        }
    }

    /// Those that the job declares. Most are variables in the project's settings, though, and only their names show it.
    fn secrets(&self, job: &Yaml, commands: &[String]) -> BTreeSet<String> {
        let declared = ["secrets", "id_tokens"].into_iter().flat_map(|name| entries(&job[name]));
        let variables = [&job["variables"], &self.top["variables"]];
        let set = variables.into_iter().flat_map(entries).map(|(name, _)| name);
        let texts = commands.iter().map(String::as_str).chain(variables.into_iter().flat_map(strings));
        let read = texts.flat_map(|text| VARIABLE.captures_iter(text)).map(|variable| variable[1].to_owned());
        declared.map(|(name, _)| name).chain(set.chain(read).filter(|name| is_named_as_secret(name))).collect()
    }
}

/// The listed files that an include names. Its path counts from the root, and may have wildcards.
fn local_files<'a>(cx: &'a Context, written: &str) -> Vec<&'a str> {
    let name = written.trim_start_matches("./").trim_start_matches('/');
    if !name.contains('*') {
        return Vec::from_iter(cx.resolve(name));
    }
    // To GitLab, `**.yml` reaches into folders.
    let Ok(globs) = Globs::new([format!("/{}", name.replace("**.", "**/*."))]) else { return Vec::new() };
    cx.files(&Select::extensions(["yml", "yaml"])).into_iter().filter(|file| globs.matches(file)).collect()
}

/// Mappings merge at any depth, and anything else replaces what was there.
fn merge(base: &mut Yaml, over: &Yaml) {
    let (Some(known), Some(entries)) = (base.as_mut_hash(), over.as_hash()) else { return base.clone_from(over) };
    for (name, value) in entries {
        match known.get_mut(name) {
            Some(earlier) => merge(earlier, value),
            None => _ = known.insert(name.clone(), value.clone()),
        }
    }
}
