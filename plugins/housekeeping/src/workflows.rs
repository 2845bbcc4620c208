//! Whether a workflow of GitHub Actions may run tests: by its commands, the scripts behind them, or what it calls.

use std::collections::BTreeSet;

use probe_sdk::path;
use probe_sdk::prelude::*;
use serde_json::Value;
use yaml_rust2::{Yaml, YamlLoader};

/// Words of a command, of a script's name or of an action that show that it runs tests.
const TESTING: [&str; 24] = [
    "ava",
    "coverage",
    "cy",
    "cypress",
    "e2e",
    "gotestsum",
    "integration",
    "jasmine",
    "jest",
    "karma",
    "make",
    "mocha",
    "nox",
    "playwright",
    "pytest",
    "spec",
    "tap",
    "test",
    "tests",
    "tox",
    "unit",
    "unittest",
    "vitest",
    "wdio",
];

pub(crate) fn is_one(file: &str) -> bool {
    path::parent(file) == ".github/workflows" && matches!(path::extension(file), "yml" | "yaml")
}

/// True also where that cannot be told.
pub(crate) fn may_run_tests(cx: &Context, workflow: &str) -> bool {
    Search { cx, seen: BTreeSet::new() }.in_document(workflow)
}

/// What in the workflow `text` can bear on its tests: all but the steps after a job's last test, and the jobs that no
/// testing job needs. `None` if it cannot be parsed.
pub(crate) fn up_to_its_tests(cx: &Context, text: &str) -> Option<Yaml> {
    let mut workflow = YamlLoader::load_from_str(text).ok()?.into_iter().next()?;
    let jobs = workflow.as_mut_hash()?.get_mut(&Yaml::from_str("jobs"))?.as_mut_hash()?;
    let runs_tests = |step: &Yaml| Search { cx, seen: BTreeSet::new() }.in_step(step);
    let is_testing_job = |job: &Yaml| Search { cx, seen: BTreeSet::new() }.in_job(job);
    let mut pending: Vec<&Yaml> = jobs.iter().filter(|(_, job)| is_testing_job(job)).map(|(id, _)| id).collect();
    let (testing, mut needed) = (pending.iter().map(|id| (*id).clone()).collect::<BTreeSet<_>>(), BTreeSet::new());
    while let Some(job) = pending.pop() {
        let Some(needs) = jobs.get(job).map(|job| &job["needs"]) else { continue };
        let needs = needs.as_vec().map_or(std::slice::from_ref(needs), Vec::as_slice);
        pending.extend(needs.iter().filter(|id| needed.insert((*id).clone())));
    }
    jobs.retain(|id, _| testing.contains(id) || needed.contains(id));
    for (_, job) in jobs.iter_mut().filter(|(id, job)| !needed.contains(id) && !has_a_testing_value(&job["strategy"])) {
        let steps = job.as_mut_hash().and_then(|job| job.get_mut(&Yaml::from_str("steps"))?.as_mut_vec());
        if let Some(steps) = steps {
            steps.truncate(steps.iter().rposition(runs_tests).map_or(steps.len(), |last| last + 1));
        }
    }
    Some(workflow)
}

/// The folders of the actions in .github that none of `workflows` uses, directly or through another action or workflow.
pub(crate) fn actions_unused_by<'a>(cx: &Context, files: &[&'a str], workflows: &[&'a str]) -> Vec<&'a str> {
    let is_action = |file: &str| {
        file.starts_with(".github/actions/") && matches!(path::file_name(file), "action.yml" | "action.yaml")
    };
    let mut unused: Vec<&str> = files.iter().copied().filter(|file| is_action(file) || is_one(file)).collect();
    let mut pending = workflows.to_vec();
    while let Some(user) = pending.pop() {
        let Ok(text) = cx.read_text(user) else { return Vec::new() };
        pending
            .extend(unused.extract_if(.., |file| text.contains(if is_one(file) { file } else { path::parent(file) })));
    }
    unused.into_iter().filter(|file| is_action(file) && !may_run_tests(cx, file)).map(path::parent).collect()
}

struct Search<'a> {
    cx: &'a Context,
    /// The files and script names that have been looked into.
    seen: BTreeSet<String>,
}

impl Search<'_> {
    fn in_document(&mut self, file: &str) -> bool {
        if !self.seen.insert(file.to_owned()) {
            return false;
        }
        let documents = self.cx.read_text(file).ok().and_then(|text| YamlLoader::load_from_str(&text).ok());
        let Some(document) = documents.as_ref().and_then(|documents| documents.first()) else { return true };
        let jobs = document["jobs"].as_hash().into_iter().flat_map(|jobs| jobs.values());
        jobs.chain([&document["runs"]]).any(|job| self.in_job(job))
    }

    fn in_job(&mut self, job: &Yaml) -> bool {
        self.in_step(job)
            || job["steps"].as_vec().into_iter().flatten().any(|step| self.in_step(step))
            || has_a_testing_value(&job["strategy"])
    }

    fn in_step(&mut self, step: &Yaml) -> bool {
        let commands = [&step["run"], &step["with"]["command"], &step["with"]["run"]];
        if commands.into_iter().filter_map(Yaml::as_str).any(|command| self.in_command(command)) {
            return true;
        }
        let Some(used) = step["uses"].as_str() else { return false };
        match used.strip_prefix("./") {
            Some(local) if is_one(local) => self.in_document(local),
            Some(local) => {
                let action = ["action.yml", "action.yaml"]
                    .into_iter()
                    .find_map(|name| self.cx.resolve(&path::join(local, name)?));
                action.is_none_or(|action| self.in_document(action))
            }
            // What another repository's workflow runs is not seen.
            None => is_testing(used) || used.contains("/.github/workflows/"),
        }
    }

    fn in_command(&mut self, command: &str) -> bool {
        let commands = command.lines().flat_map(|line| line.split("&&")).map(str::trim);
        let is_harmless = |command: &str| {
            let is_whole = !command.contains('|') && (!command.contains(';') || command.ends_with("; then"));
            command.starts_with('#')
                || (is_whole && ["echo ", "git ", "if ["].iter().any(|start| command.starts_with(start)))
        };
        let lines: Vec<&str> = commands.filter(|command| !is_harmless(command)).collect();
        let words =
            lines.iter().flat_map(|line| line.split([' ', ';', '&', '|', '"', '\''])).filter(|word| !word.is_empty());
        let words: Vec<&str> = words.collect();
        words.iter().any(|word| is_testing(word))
            || words.array_windows().any(|[program, name]| {
                matches!(*program, "run" | "pnpm" | "yarn" | "bun" | "turbo" | "task") && self.in_script(name)
            })
            || words.iter().any(|word| path::extension(word) == "sh" && self.in_shell_script(word))
    }

    fn in_shell_script(&mut self, written: &str) -> bool {
        let Some(file) = path::join("", written).and_then(|file| self.cx.resolve(&file)) else { return false };
        self.seen.insert(file.to_owned()) && self.cx.read_text(file).map_or(true, |text| self.in_command(&text))
    }

    fn in_script(&mut self, name: &str) -> bool {
        let manifest = self.cx.read_text("package.json").ok().filter(|_| self.seen.insert(format!("script {name}")));
        let manifest: Value = manifest.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        let names = [name.to_owned(), format!("pre{name}"), format!("post{name}")];
        names.iter().filter_map(|name| manifest["scripts"][name].as_str()).any(|command| self.in_command(command))
    }
}

fn is_testing(word: &str) -> bool {
    !word.starts_with("http")
        && word.split(|letter: char| !letter.is_alphanumeric()).any(|part| TESTING.contains(&part))
}

/// A matrix may hold the command that a step runs.
fn has_a_testing_value(value: &Yaml) -> bool {
    match value {
        Yaml::String(text) => is_testing(text),
        Yaml::Array(items) => items.iter().any(has_a_testing_value),
        Yaml::Hash(entries) => entries.values().any(has_a_testing_value),
        _ => false,
    }
}
