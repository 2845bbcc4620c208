//! The scripts that are started as programs, by a string that has their name or that of what they are compiled to.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::Influence;
use probe_sdk::path;
use probe_sdk::prelude::*;
use rustc_hash::FxHashMap;

use crate::influences::repository::Repository;
use crate::project::module_path;
use crate::summary;
use crate::summary::strings::{Hashed, NamedFiles};
use crate::syntax::is_source;

/// Modules that start a script by its path.
const STARTERS: [&str; 9] =
    ["child_process", "cluster", "cross-spawn", "execa", "nano-spawn", "shelljs", "tinyexec", "worker_threads", "zx"];
const UNKNOWN_PROGRAM: &str = "this file starts a program in another language, and does not say which of its files";

pub(crate) fn starts_programs(specifier: &str) -> bool {
    STARTERS.contains(&specifier.trim_start_matches("node:"))
}

/// Some files, by the names in their strings.
struct Index<'a> {
    files: Vec<(&'a str, BTreeSet<Hashed>)>,
    by_name: FxHashMap<Hashed, Vec<usize>>,
    /// The files that name an interpreter of each language.
    by_language: BTreeMap<String, BTreeSet<&'a str>>,
}

impl<'a> Index<'a> {
    fn read(cx: &Context, paths: &[&'a str]) -> Self {
        let mut index = Self { files: Vec::new(), by_name: FxHashMap::default(), by_language: BTreeMap::new() };
        for (&file, strings) in paths.iter().zip(summary::read::<NamedFiles>(cx, paths)) {
            let strings = strings.unwrap_or_default();
            for name in strings.names {
                index.by_name.entry(name).or_default().push(index.files.len());
            }
            for language in strings.languages {
                index.by_language.entry(language).or_default().insert(file);
            }
            index.files.push((file, strings.folders));
        }
        index
    }

    /// Each file that has `name`, with the folders that it names.
    fn naming(&self, name: &str) -> impl Iterator<Item = &(&'a str, BTreeSet<Hashed>)> + use<'_, 'a> {
        self.by_name.get(&Hashed::new(name)).into_iter().flatten().map(|&position| &self.files[position])
    }
}

/// A script that nothing imports may be started by a file that starts programs and names it, or what it is compiled to.
pub(crate) fn started_scripts(repository: &Repository<'_>) -> Vec<Influence> {
    let mut starters = Vec::new();
    for file in &repository.scripts {
        let starts = file.imports.iter().any(|edge| starts_programs(&edge.specifier));
        // Yarn's own copy is megabytes of names that are not the repository's.
        if starts && !file.path.split('/').any(|name| name == ".yarn") {
            starters.push(file.path.as_str());
        }
    }
    let index = Index::read(repository.cx, &starters);
    let mut groups = Groups::default();
    for script in repository.files.iter().filter(|file| is_source(file) && repository.is_loose(file)) {
        let stem = path::file_name(module_path(script));
        let folder = path::file_name(path::parent(script));
        let last_word = stem.rsplit(' ').next().unwrap_or(stem);
        let naming = ["js", "mjs", "cjs", path::extension(script)]
            .into_iter()
            .flat_map(|ending| index.naming(&format!("{last_word}.{ending}")));
        let meaning_it =
            naming.filter(|(_, folders)| stem != "index" || folder == "src" || folders.contains(&Hashed::new(folder)));
        groups.add(meaning_it.map(|(starter, _)| *starter), script);
    }
    groups.into_influences("may start").chain(started_in_other_languages(repository, index)).collect()
}

/// A starter runs the files of another language that it names. If it names only the interpreter, it may run any of them.
fn started_in_other_languages(repository: &Repository<'_>, mut index: Index<'_>) -> Vec<Influence> {
    let mut groups = Groups::default();
    let mut by_language = BTreeMap::<&str, Vec<&str>>::new();
    for &file in &repository.files {
        let Some(language) = repository.other_language_of(file) else { continue };
        by_language.entry(language).or_default().push(file);
        let starters: Vec<&str> = index.naming(path::file_name(file)).map(|(starter, _)| *starter).collect();
        if let Some(unspecific) = index.by_language.get_mut(language) {
            unspecific.retain(|starter| !starters.contains(starter));
        }
        groups.add(starters.into_iter(), file);
    }
    let mut found: Vec<Influence> = groups.into_influences("may start").collect();
    for (language, files) in by_language {
        let starters = index.by_language.remove(language).unwrap_or_default();
        found.push(Influence::new(starters, "may start", files).with_caveat(UNKNOWN_PROGRAM));
    }
    found
}

/// The files that have the same dependents, so that each list of those is stored once.
#[derive(Default)]
struct Groups<'a>(BTreeMap<BTreeSet<&'a str>, Vec<&'a str>>);

impl<'a> Groups<'a> {
    fn add(&mut self, dependents: impl Iterator<Item = &'a str>, file: &'a str) {
        let dependents: BTreeSet<&str> = dependents.collect();
        if !dependents.is_empty() {
            self.0.entry(dependents).or_default().push(file);
        }
    }

    fn into_influences(self, relation: &'static str) -> impl Iterator<Item = Influence> {
        self.0.into_iter().map(move |(dependents, files)| Influence::new(dependents, relation, files).guess())
    }
}
