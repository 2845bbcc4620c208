//! Finds the script that writes a generated file again.

use std::collections::BTreeMap;

use probe_sdk::facts::{GeneratorScript, PackageScripts, Script, Scripts};
use probe_sdk::path;

use crate::survey::generators::Generators;

/// Scripts with such a word in their name mention a generated file in order to check, format or delete it.
const OTHER_PURPOSES: [&str; 5] = ["lint", "clean", "format", "test", "check"];

/// Why a script may write a file, the surest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    NamedByHeader,
    NamesTheFile,
    RunsTheGenerator,
    NamesTheFolder,
}

/// What is known of a generated file.
struct Wanted<'a> {
    /// Its path from the package's folder.
    within: &'a str,
    /// In lower case.
    generator: Option<&'a str>,
    subcommand: Option<&'a str>,
    named_script: Option<&'a str>,
}

pub(super) struct ScriptFinder<'a> {
    by_folder: BTreeMap<&'a str, Vec<&'a PackageScripts>>,
    generators: &'a Generators,
}

impl<'a> ScriptFinder<'a> {
    pub(super) fn new(scripts: &'a Scripts, generators: &'a Generators) -> Self {
        let mut by_folder: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for package in &scripts.packages {
            by_folder.entry(path::parent(&package.manifest)).or_default().push(package);
        }
        Self { by_folder, generators }
    }

    /// The likeliest script of the nearest package that has any. Of two that are as likely, the shorter does less beside.
    pub(super) fn find(
        &self,
        file: &str,
        generator: Option<&str>,
        named_script: Option<&str>,
    ) -> Option<GeneratorScript> {
        let generator = generator.map(str::to_lowercase);
        let known = generator.as_deref().and_then(|command| self.generators.called(command));
        let generator = generator.as_deref().filter(|_| !known.is_some_and(|known| known.has_other_uses));
        let subcommand = known.and_then(|known| known.subcommand);
        for folder in path::ancestors(path::parent(file)) {
            let within = file[folder.len()..].trim_start_matches('/');
            let wanted = Wanted { within, generator, subcommand, named_script };
            for package in self.by_folder.get(folder).into_iter().flatten() {
                let candidates = package.scripts.iter().filter(|script| wanted.sign_in(script).is_some());
                if let Some(script) = candidates.min_by_key(|script| (wanted.sign_in(script), script.command.len())) {
                    return Some(GeneratorScript {
                        manifest: package.manifest.as_str().into(),
                        name: script.name.clone(),
                        command: script.command.clone(),
                    });
                }
            }
        }
        None
    }
}

impl Wanted<'_> {
    fn sign_in(&self, script: &Script) -> Option<Sign> {
        if self.named_script == Some(&script.name) {
            return Some(Sign::NamedByHeader);
        }
        if OTHER_PURPOSES.iter().any(|word| script.name.contains(word)) {
            return None;
        }
        let words = script.command.split([' ', '=', '"', '\'', '>', '&', ';']);
        let words: Vec<&str> = words.map(|word| word.trim_start_matches("./").trim_end_matches('/')).collect();
        if words.contains(&self.within) {
            Some(Sign::NamesTheFile)
        } else if self.is_run_by(&words) {
            Some(Sign::RunsTheGenerator)
        } else if words.iter().any(|word| word.contains("generated") && path::is_inside(self.within, word)) {
            Some(Sign::NamesTheFolder)
        } else {
            None
        }
    }

    fn is_run_by(&self, words: &[&str]) -> bool {
        let Some(generator) = self.generator else { return false };
        let is_it = |word: &&str| {
            let is_the_same_file = generator.contains('.') && path::file_name(word) == path::file_name(generator);
            word.eq_ignore_ascii_case(generator) || is_the_same_file
        };
        words.iter().any(is_it) && self.subcommand.is_none_or(|subcommand| words.contains(&subcommand))
    }
}
