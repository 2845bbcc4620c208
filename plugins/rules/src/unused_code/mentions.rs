//! Keeps from the report the files whose paths any text has.

use std::collections::BTreeSet;

use probe_sdk::Role;
use probe_sdk::facts::{Fit, PathMention};
use probe_sdk::mentions::Content;
use rustc_hash::FxHashSet;

use super::code::Code;
use super::reach::{Link, Purpose, Reach, Start};
use super::reason::Reason;

/// The folders that settings and commands name, each with why. Such a folder may be what a tool is to check or to leave out.
pub(super) struct NamedFolders<'a>(Vec<(&'a str, Reason<'a>)>);

/// Adds a start or a link for each unexplained path.
pub(super) fn add_paths<'a>(code: &Code<'a>, reach: &mut Reach<'a>) -> NamedFolders<'a> {
    let codebase = code.codebase;
    let lists: FxHashSet<&str> = codebase.lists.iter().map(String::as_str).collect();
    let mut folders =
        Vec::from_iter(codebase.folders.iter().map(|own| (own.path.as_str(), Reason::Language(&own.reason))));
    for mention in &code.facts.mentions.mentions {
        for namer in mention.by.iter().map(|file| file.as_str()).filter(|file| !lists.contains(file)) {
            let is_of_settings = Content::of(namer) == Content::Data || code.role_of(namer) == Role::Config;
            let targets = unexplained(code, mention, namer);
            if mention.fit == Fit::Folder && (is_of_settings || code.role_of(namer) == Role::Test) {
                folders.extend(targets.map(|folder| (folder, Reason::NamedIn(namer))));
                continue;
            }
            let targets: Vec<usize> = match mention.fit {
                Fit::Folder => targets.flat_map(|folder| code.under(folder)).collect(),
                _ => code.positions(targets).collect(),
            };
            add(code, namer, targets, mention.fit, reach);
        }
    }
    NamedFolders(folders)
}

fn unexplained<'a>(
    code: &Code<'a>,
    mention: &'a PathMention,
    namer: &'a str,
) -> impl Iterator<Item = &'a str> + use<'a> {
    let imports = code.facts.imports.file(namer);
    let targets = mention.targets.iter().map(|target| target.as_str());
    targets.filter(move |target| !imports.is_some_and(|file| mention.is_explained_by(file, target)))
}

/// Nothing is known of what loads a `namer` that is no part of the code, so it counts as in use.
fn add<'a>(code: &Code<'a>, namer: &'a str, targets: Vec<usize>, fit: Fit, reach: &mut Reach<'a>) {
    if targets.is_empty() {
        return;
    }
    if let Some(namer) = code.position(namer) {
        // A file that is imported is named for many reasons, and only its own path may load it once more.
        return reach.link([namer], Link { reason: Reason::Named, targets, is_guess: fit != Fit::Path });
    }
    for file in targets {
        let is_for_tests = code.is_for_tests(file) || !matches!(code.role_of(namer), Role::Ordinary | Role::Config);
        let purpose = if is_for_tests { Purpose::Tests } else { Purpose::Product };
        reach.add(Start { file, reason: Reason::NamedIn(namer), purpose, keeps_exports: true });
    }
}

impl<'a> NamedFolders<'a> {
    /// One of which nothing is reached has an entry point that is not known.
    pub(super) fn add_unreached(self, code: &Code<'a>, reach: &mut Reach<'a>) {
        let mut seen = BTreeSet::new();
        for (folder, reason) in self.0.into_iter().filter(|(folder, _)| seen.insert(*folder)) {
            let is_reached = |file| code.is_vouched_for(file) && reach.found(file).is_some();
            if !code.under(folder).any(is_reached) {
                code.under(folder).for_each(|file| reach.enter(file, reason));
            }
        }
    }
}
