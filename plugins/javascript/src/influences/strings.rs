//! The files that a string names: scripts that are started as programs, and whatever a test reads.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::Influence;
use probe_sdk::prelude::*;
use probe_sdk::{HashedPath, path};
use rustc_hash::FxHashMap;

use crate::influences::repository::Repository;
use crate::project::module_path;
use crate::syntax::{Kind, Lexed, is_source};

/// Modules that start a script by its path.
const STARTERS: [&str; 9] =
    ["child_process", "cluster", "cross-spawn", "execa", "nano-spawn", "shelljs", "tinyexec", "worker_threads", "zx"];
/// The programs that run the code of other languages, each with the language's name.
const INTERPRETERS: [(&str, &str); 6] = [
    ("go", "Go"),
    ("poetry", "Python"),
    ("pytest", "Python"),
    ("python", "Python"),
    ("python3", "Python"),
    ("uv", "Python"),
];
const UNKNOWN_PROGRAM: &str = "this file starts a program in another language, and does not say which of its files";
const LONGEST_NAME: usize = 100;

#[derive(Serialize)]
struct ReadStrings;

/// What the strings of a file, other than its specifiers, say about paths.
#[derive(Default, Serialize, Deserialize)]
struct Strings {
    /// The words that could be a file's name: those with a dot, and the last parts of paths.
    names: BTreeSet<HashedPath>,
    /// The words that could be a folder's name.
    folders: BTreeSet<HashedPath>,
    /// The languages whose interpreters a string starts with.
    languages: BTreeSet<String>,
}

impl Extractor for ReadStrings {
    type Facts = Strings;

    fn extract(&self, source: &Source<'_>) -> Strings {
        let mut found = Strings::default();
        for (_, lexed) in Lexed::of(source).iter() {
            let tokens = lexed.tokens(source.text());
            for index in 0..tokens.len() {
                let is_text = tokens.is_literal(index)
                    || matches!(tokens.kind(index), Kind::TemplateHead | Kind::TemplateMiddle | Kind::TemplateTail);
                if is_text && tokens.before(index) != "from" {
                    found.add(&tokens.value(index));
                }
            }
        }
        if found.names.is_empty() {
            found.folders.clear();
        }
        found
    }

    fn may_cache(&self, source: &Source<'_>, _: &Self::Facts) -> bool {
        !source.has_secret()
    }
}

impl Strings {
    fn add(&mut self, string: &str) {
        let is_name = |name: &&str| {
            (1..=LONGEST_NAME).contains(&name.len())
                && name.chars().all(|letter| letter.is_alphanumeric() || "._-+@$[]()~".contains(letter))
        };
        let program = string.split(' ').next().map(path::file_name);
        let interpreter = INTERPRETERS.iter().find(|(name, _)| Some(*name) == program);
        self.languages.extend(interpreter.map(|(_, language)| (*language).to_owned()));
        for word in string.split(|letter: char| letter.is_whitespace() || "\"'`=".contains(letter)) {
            let name = Some(path::file_name(word))
                .filter(|name| word.contains('/') || name.trim_end_matches('.').contains('.'));
            self.names.extend(name.filter(is_name).map(HashedPath::new));
            if word.contains('/') || word.len() == string.len() {
                self.folders.extend(word.split('/').filter(is_name).map(HashedPath::new));
            }
        }
    }
}

/// Some files, by the names in their strings.
struct Index<'a> {
    files: Vec<(&'a str, BTreeSet<HashedPath>)>,
    by_name: FxHashMap<HashedPath, Vec<usize>>,
    /// The files that name an interpreter of each language.
    by_language: BTreeMap<String, BTreeSet<&'a str>>,
}

impl<'a> Index<'a> {
    fn read(cx: &Context, paths: &[&'a str]) -> Self {
        let mut index = Self { files: Vec::new(), by_name: FxHashMap::default(), by_language: BTreeMap::new() };
        for (&file, strings) in paths.iter().zip(cx.extract(&ReadStrings, paths)) {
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
    fn naming(&self, name: &str) -> impl Iterator<Item = &(&'a str, BTreeSet<HashedPath>)> + use<'_, 'a> {
        self.by_name.get(&HashedPath::new(name)).into_iter().flatten().map(|&position| &self.files[position])
    }
}

/// A script that nothing imports may be started by a file that starts programs and names it, or what it is compiled to.
pub(crate) fn started_scripts(repository: &Repository<'_>) -> Vec<Influence> {
    let mut starters = Vec::new();
    for file in &repository.scripts {
        let starts = file.imports.iter().any(|edge| STARTERS.contains(&edge.specifier.trim_start_matches("node:")));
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
        let meaning_it = naming
            .filter(|(_, folders)| stem != "index" || folder == "src" || folders.contains(&HashedPath::new(folder)));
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

/// A test may read a file that nothing imports, as a file snapshot or a fixture, if a string of its has the name.
pub(crate) fn named_by_tests(repository: &Repository<'_>) -> Vec<Influence> {
    let index = Index::read(repository.cx, &Vec::from_iter(repository.tests.iter().copied()));
    let mut groups = Groups::default();
    for file in repository.files.iter().filter(|file| repository.is_loose(file)) {
        let name = path::file_name(file);
        let folder = path::parent(file);
        let naming = index.naming(name.rsplit(' ').next().unwrap_or(name));
        let meaning_it = naming.filter(|(test, folders)| {
            path::is_inside(test, folder) || folders.contains(&HashedPath::new(path::file_name(folder)))
        });
        groups.add(meaning_it.map(|(test, _)| *test), file);
    }
    let mut found: Vec<Influence> = groups.into_influences("has a string that may name").collect();
    for influence in &mut found {
        influence.only_if_changed = true;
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
