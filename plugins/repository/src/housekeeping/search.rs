//! Looks for what may run tests: in a step, and in the scripts, actions and workflows of the repository that it calls.

use std::collections::BTreeMap;

use probe_sdk::facts::Scripts;
use probe_sdk::path;
use probe_sdk::prelude::*;

use super::programs::{Effect, Programs};
use super::{actions, shell};
use crate::pipelines::{Step, Work, github};

/// A longer chain of calls may run anything.
const DEEPEST: usize = 32;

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
    programs: Programs,
    /// The commands of each script name, in all packages. `None` if some may be missing.
    scripts: Option<BTreeMap<&'a str, Vec<&'a str>>>,
    /// Whether each may run tests. One that is still being looked into may, so a circle of calls does.
    known: BTreeMap<Callee, bool>,
    depth: usize,
}

impl<'a> Search<'a> {
    pub(super) fn new(cx: &'a Context, scripts: &'a Scripts) -> Self {
        let mut by_name: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for script in scripts.packages.iter().flat_map(|package| &package.scripts) {
            by_name.entry(&script.name).or_default().push(&script.command);
        }
        let scripts = (!scripts.is_incomplete).then_some(by_name);
        Self { cx, programs: Programs::new(cx), scripts, known: BTreeMap::new(), depth: 0 }
    }

    pub(super) fn may_test_in_file(&mut self, file: &str) -> bool {
        self.may_test(Callee::Document(file.to_owned()))
    }

    pub(super) fn may_test_in_step(&mut self, step: &Step) -> bool {
        match &step.work {
            Work::Script { text, shell } => !shell.as_deref().is_none_or(is_plain) || self.may_test_in_script(text),
            Work::Action { name, inputs } => match name.strip_prefix("./") {
                Some(folder) => self.may_test_in_local_action(folder),
                None => actions::commands_of(name, inputs)
                    .is_none_or(|commands| commands.into_iter().any(|command| self.may_test_in_script(command))),
            },
            Work::Pipeline(name) => name.strip_prefix("./").is_none_or(|local| self.may_test_in_file(local)),
            Work::Unknown => true,
        }
    }

    fn may_test_in_local_action(&mut self, folder: &str) -> bool {
        let action = github::ACTION_FILES.iter().find_map(|name| self.cx.resolve(&path::join(folder, name)?));
        action.is_none_or(|action| self.may_test_in_file(action))
    }

    fn may_test_in_script(&mut self, script: &str) -> bool {
        let Some(commands) = shell::commands(script) else { return true };
        commands.iter().any(|words| self.may_test_in_command(words))
    }

    fn may_test_in_command(&mut self, words: &[String]) -> bool {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let has_script = |name: &str| self.scripts.as_ref().is_none_or(|scripts| scripts.contains_key(name));
        match self.programs.effect(&words, &has_script) {
            Effect::None => false,
            Effect::PackageScripts(names) => names.into_iter().any(|name| self.may_test(Callee::PackageScript(name))),
            Effect::ShellScript(written) => self.may_test(Callee::ShellScript(written.to_owned())),
            Effect::Unknown => true,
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
        let Ok(document) = github::read(self.cx, file) else { return true };
        let Some(pipeline) = document.pipeline() else { return true };
        pipeline.jobs.iter().flat_map(|job| &job.steps).any(|step| self.may_test_in_step(step))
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
        let Some(scripts) = &self.scripts else { return true };
        let commands = scripts.get(name).cloned().unwrap_or_default();
        // What was masked as a credential may have been a command.
        commands.into_iter().any(|command| command.contains("***") || self.may_test_in_script(command))
    }
}

/// Whether a step's `shell` only runs its script, in the syntax that we read.
fn is_plain(shell: &str) -> bool {
    shell.split_whitespace().all(|word| word.starts_with('-') || matches!(word, "bash" | "sh" | "pipefail" | "{0}"))
}
