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
        let mut jobs = jobs.chain([&document["runs"]]);
        jobs.any(|job| {
            self.in_step(job)
                || job["steps"].as_vec().into_iter().flatten().any(|step| self.in_step(step))
                || has_a_testing_value(&job["strategy"])
        })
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
        let lines = command.lines().map(str::trim).filter(|line| !line.starts_with('#') && !line.starts_with("echo "));
        let lines: Vec<&str> = lines.collect();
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
