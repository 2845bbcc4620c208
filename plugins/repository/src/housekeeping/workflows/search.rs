//! Looks for what may run tests: in a step, and in the scripts, actions and workflows of the repository that it calls.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use probe_formats::yaml::{entries, items};
use probe_sdk::path;
use probe_sdk::prelude::*;
use serde_json::Value;

use super::programs::{self, Effect};
use super::{actions, is_one, parse, shell};

/// A longer chain of calls may run anything.
const DEEPEST: usize = 32;

/// The commands of each script name, in all the package.json files. `None` if one of those cannot be read.
type Scripts = Option<BTreeMap<String, Vec<String>>>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Callee {
    /// A workflow, or an action's file.
    Document(String),
    /// As the command writes its path.
    ShellScript(String),
    PackageScript(String),
}

pub(super) struct Search<'a> {
    cx: &'a Context,
    scripts: LazyCell<Scripts, Box<dyn FnOnce() -> Scripts + 'a>>,
    /// Whether each may run tests. One that is still being looked into may, so a circle of calls does.
    known: BTreeMap<Callee, bool>,
    depth: usize,
}

impl<'a> Search<'a> {
    pub(super) fn new(cx: &'a Context) -> Self {
        Self { cx, scripts: LazyCell::new(Box::new(|| read_scripts(cx))), known: BTreeMap::new(), depth: 0 }
    }

    pub(super) fn may_test_in_file(&mut self, file: &str) -> bool {
        self.may_test(Callee::Document(file.to_owned()))
    }

    pub(super) fn may_test_in_job(&mut self, job: &Value, workflow: &Value) -> bool {
        match job["uses"].as_str() {
            Some(used) => used.strip_prefix("./").is_none_or(|local| self.may_test_in_file(local)),
            None if !job["steps"].is_array() => true,
            None => items(&job["steps"]).iter().any(|step| self.may_test_in_step(step, job, workflow)),
        }
    }

    pub(super) fn may_test_in_step(&mut self, step: &Value, job: &Value, workflow: &Value) -> bool {
        if let Some(script) = step["run"].as_str() {
            let shells = [&step["shell"], &job["defaults"]["run"]["shell"], &workflow["defaults"]["run"]["shell"]];
            let shell = shells.into_iter().find_map(Value::as_str).unwrap_or("bash");
            let is_plain = |word: &str| word.starts_with('-') || matches!(word, "bash" | "sh" | "pipefail" | "{0}");
            return !shell.split_whitespace().all(is_plain) || self.may_test_in_script(script);
        }
        let Some(used) = step["uses"].as_str() else { return true };
        if let Some(local) = used.strip_prefix("./") {
            let action =
                ["action.yml", "action.yaml"].iter().find_map(|name| self.cx.resolve(&path::join(local, name)?));
            return action.is_none_or(|action| self.may_test_in_file(action));
        }
        let commands = actions::commands_of(used, &step["with"]);
        commands.is_none_or(|commands| commands.into_iter().any(|command| self.may_test_in_script(command)))
    }

    fn may_test_in_script(&mut self, script: &str) -> bool {
        let Some(commands) = shell::commands(script) else { return true };
        commands.iter().any(|words| {
            let words: Vec<&str> = words.iter().map(String::as_str).collect();
            self.may_test_by(programs::effect(&words))
        })
    }

    fn may_test_by(&mut self, effect: Effect<'_>) -> bool {
        match effect {
            Effect::None => false,
            Effect::Unknown => true,
            Effect::ShellScript(written) => self.may_test(Callee::ShellScript(written.to_owned())),
            Effect::Lifecycle(names) => {
                names.iter().any(|name| self.may_test(Callee::PackageScript((*name).to_owned())))
            }
            Effect::Script(name, otherwise) => {
                let exists = self.scripts.as_ref().is_none_or(|scripts| scripts.contains_key(name));
                if exists {
                    self.may_test(Callee::PackageScript(name.to_owned()))
                } else {
                    self.may_test_by(*otherwise)
                }
            }
        }
    }

    fn may_test(&mut self, callee: Callee) -> bool {
        if let Some(&known) = self.known.get(&callee) {
            return known;
        }
        if self.depth == DEEPEST {
            return true;
        }
        self.known.insert(callee.clone(), true);
        self.depth += 1;
        let may_test = match &callee {
            Callee::Document(file) => self.look_into_document(file),
            Callee::ShellScript(written) => self.look_into_shell_script(written),
            Callee::PackageScript(name) => self.look_into_package_script(name),
        };
        self.depth -= 1;
        self.known.insert(callee, may_test);
        may_test
    }

    fn look_into_document(&mut self, file: &str) -> bool {
        let Some(document) = self.cx.read_text(file).ok().and_then(|text| parse(&text)) else { return true };
        if is_one(file) {
            entries(&document["jobs"]).any(|(_, job)| self.may_test_in_job(job, &document))
        } else {
            self.may_test_in_job(&document["runs"], &document)
        }
    }

    /// The working folder is not known, so every file whose path ends so counts.
    fn look_into_shell_script(&mut self, written: &str) -> bool {
        let Some(ending) = path::join("", written).filter(|_| !written.contains(['$', '*'])) else { return true };
        let mut files = self.cx.files(&Select::names([path::file_name(&ending)]));
        files.retain(|file| *file == ending || file.ends_with(&format!("/{ending}")));
        files.is_empty()
            || files.iter().any(|file| self.cx.read_text(file).map_or(true, |text| self.may_test_in_script(&text)))
    }

    /// The package is not known, so the script of that name counts in every package.
    fn look_into_package_script(&mut self, name: &str) -> bool {
        let Some(scripts) = &*self.scripts else { return true };
        let names = [format!("pre{name}"), name.to_owned(), format!("post{name}")];
        let commands: Vec<String> = names.iter().filter_map(|name| scripts.get(name)).flatten().cloned().collect();
        commands.iter().any(|command| self.may_test_in_script(command))
    }
}

fn read_scripts(cx: &Context) -> Scripts {
    let mut scripts: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for file in cx.files(&Select::names(["package.json"])) {
        let manifest: Value = serde_json::from_str(&cx.read_text(file).ok()?).ok()?;
        for (name, command) in entries(&manifest["scripts"]) {
            scripts.entry(name.clone()).or_default().extend(command.as_str().map(str::to_owned));
        }
    }
    Some(scripts)
}
