//! Frameworks and libraries that load files by where they are. Their rules are not modelled, so the selection widens.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::Influence;
use probe_sdk::path;
use probe_sdk::prelude::*;
use rustc_hash::FxHashMap;

use crate::frameworks::{self, Loading};
use crate::influences::repository::Repository;
use crate::project::module_path;
use crate::syntax::{Kind, Lexed};

#[derive(Serialize)]
struct ReadPaths;

#[derive(Default, Serialize, Deserialize)]
struct Paths {
    /// The strings that start with `./` or `../`, other than those of import statements.
    relative: BTreeSet<String>,
    /// The parts of all strings that could be paths.
    words: BTreeSet<String>,
    /// It has a glob of scripts, or runs migrations or seeds.
    names_many: bool,
}

impl Extractor for ReadPaths {
    type Facts = Paths;

    fn extract(&self, source: &Source<'_>) -> Paths {
        let mut found = Paths::default();
        for (_, lexed) in Lexed::of(source).iter() {
            let tokens = lexed.tokens(source.text());
            for index in 0..tokens.len() {
                let folder = match tokens.text(index) {
                    "migrate" if tokens.is_member(index) => Some("migrations"),
                    "seed" if tokens.are(index + 1, &[".", "run"]) => Some("seeds"),
                    _ => None,
                };
                found.names_many |= folder.is_some();
                found.words.extend(folder.map(str::to_owned));
                let is_text = tokens.is_literal(index) || tokens.kind(index) == Kind::TemplateTail;
                let Some(string) = is_text.then(|| tokens.value(index)).filter(|string| !string.contains(' ')) else {
                    continue;
                };
                if tokens.before(index) != "from" {
                    let is_of_scripts = ["js", "ts"].iter().any(|ending| string.contains(ending));
                    found.names_many |= string.contains('*') && is_of_scripts;
                    found.words.extend(string.split('/').map(str::to_owned));
                    found.relative.extend((string.starts_with("./") || string.starts_with("../")).then_some(string));
                }
            }
        }
        found
    }

    /// The facts quote strings, which may be secrets, and few files are read.
    fn may_cache(&self, _: &Source<'_>, _: &Self::Facts) -> bool {
        false
    }
}

pub(crate) fn find(repository: &Repository<'_>) -> Vec<Influence> {
    let mut loadings = FxHashMap::default();
    for framework in frameworks::all() {
        if let Some(loading) = framework.loading {
            loadings.extend(framework.packages.iter().map(|package| (*package, loading)));
        }
    }
    let mut found = whole_apps(repository, &loadings);
    loadings.retain(|_, loading| *loading != Loading::WholeApp);
    let mut users: BTreeMap<&str, &str> = BTreeMap::new();
    for file in &repository.scripts {
        let mut packages =
            file.imports.iter().filter(|edge| !edge.type_only).filter_map(|edge| edge.package.as_deref());
        users.extend(packages.find(|name| loadings.contains_key(name)).map(|name| (file.path.as_str(), name)));
    }
    let files: Vec<&str> = users.keys().copied().collect();
    for ((file, library), paths) in users.into_iter().zip(repository.cx.extract(&ReadPaths, &files)) {
        let paths = paths.unwrap_or_default();
        if loadings[library] == Loading::Specifiers {
            let stems =
                paths.relative.iter().filter_map(|relative| path::join(path::parent(file), module_path(relative)));
            let named = stems
                .flat_map(|stem| [repository.modules(&stem), repository.modules(&path::child(&stem, "index"))])
                .flatten();
            found.push(Influence::new([file], format!("loads, through {library},"), named));
        } else if paths.names_many || loadings[library] == Loading::Folders {
            let home = repository.home_of(file);
            let all = repository
                .files_under(home)
                .iter()
                .flat_map(|file| path::ancestors(path::parent(file)).take_while(|above| *above != home));
            let mut folders: BTreeSet<&str> =
                all.filter(|folder| paths.words.contains(path::file_name(folder))).collect();
            // A glob that starts with `**` reaches into every folder.
            if folders.is_empty() || paths.words.contains("**") {
                folders.insert(home);
            }
            let caveat =
                format!("{library} loads files by rules that probe does not model, so all that it may load counts");
            found.push(
                Influence::of_folders([file], format!("may load, through {library},"), folders).with_caveat(caveat),
            );
        }
    }
    found
}

/// Any test of a package whose framework assembles the app from its folders may run any of its files.
fn whole_apps(repository: &Repository<'_>, loadings: &FxHashMap<&str, Loading>) -> Vec<Influence> {
    let mut found = Vec::new();
    for package in &repository.packages.packages {
        let installed = package.dependencies.iter().filter(|dependency| dependency.workspace.is_none());
        let Some(name) = installed
            .map(|dependency| dependency.name.as_str())
            .find(|name| loadings.get(name) == Some(&Loading::WholeApp))
        else {
            continue;
        };
        let is_its_test = |file: &&str| repository.tests.contains(file) && repository.home_of(file) == package.folder();
        let tests = repository.files_under(package.folder()).iter().copied().filter(is_its_test);
        let caveat = format!(
            "{name} loads files by conventions that probe does not model, so all tests of {} are selected",
            package.label()
        );
        found.push(
            Influence::of_folders(tests, format!("may, through {name}, run"), [package.folder()]).with_caveat(caveat),
        );
    }
    found
}
