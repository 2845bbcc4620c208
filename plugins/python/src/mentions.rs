//! Guesses at what a file loads, from its strings, its doctests and its search for plugins.

use std::collections::BTreeSet;

use probe_sdk::facts::Influence;
use probe_sdk::prelude::*;
use probe_sdk::{NamedFiles, Vocabulary, path, text};
use rustc_hash::FxHashMap;

use crate::manifest::entry_point_module;
use crate::resolver::{Found, Repository, Resolver};

const RELATION: &str = "has a string that may name";

/// A string may name a module to load, or a script or an installed command to start.
pub(crate) fn in_strings(cx: &Context, repository: &Repository<'_>) -> Vec<Influence> {
    let files = NamedFiles::new(repository.index.files.iter().copied().filter(|file| !file.ends_with("__init__.py")));
    let mut commands: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
    for (file, manifest) in &repository.layout.manifests {
        for (command, target) in manifest.scripts() {
            commands.entry(command).or_default().extend(repository.resolver(file).file_of(entry_point_module(target)));
        }
    }
    let vocabulary =
        Vocabulary::of(cx.files(&Select::all()).into_iter().chain(cx.links()).chain(commands.keys().copied()));
    let mut found = Vec::new();
    for file in repository.files.iter().filter(|file| !file.syntax.names.is_empty()) {
        let resolver = repository.resolver(file.path);
        let mut loaded = Vec::new();
        for name in &file.syntax.names {
            let name = &vocabulary.restore(name);
            loaded.extend(commands.get(name.as_str()).into_iter().flatten());
            loaded.extend(modules_named(&resolver, name));
            loaded.extend(files.named_by(file.path, name));
        }
        loaded.retain(|other| *other != file.path);
        found.push(Influence::new([file.path], RELATION, loaded).guess());
    }
    found
}

/// The module that a string such as `a.b`, `a.b.Class` or `a:app` names, and for a package the `__main__` that `-m` runs.
fn modules_named<'a>(resolver: &Resolver<'a>, name: &str) -> Vec<&'a str> {
    let parts: Vec<&str> = name.split(['.', ':']).collect();
    if name.contains('/') || parts.contains(&"") {
        return Vec::new();
    }
    let Found::Local(walk) = resolver.find(0, &parts) else { return Vec::new() };
    // `shop.Order` is more often a label than a name to import.
    let is_a_label = parts.len() - walk.missing == 1 && walk.missing > 0 && !name.contains(':');
    let main = resolver.repository.index.module(&path::child(&walk.path, "__main__")).filter(|_| walk.missing == 0);
    walk.end().filter(|_| !is_a_label).into_iter().chain(main).filter_map(|module| module.source).collect()
}

/// The modules that the examples of a test file import.
pub(crate) fn in_doctests(cx: &Context, repository: &Repository<'_>, tests: &BTreeSet<&str>) -> Vec<Influence> {
    let mut found = Vec::new();
    for &test in tests.iter().filter(|test| repository.file(test).is_none_or(|file| file.syntax.has_doctests)) {
        let resolver = repository.resolver(test);
        let content = cx.read_text(test).unwrap_or_default();
        let mut files = Vec::new();
        let examples = text::lines(&content).filter_map(|line| Some(line.split_once(">>> ")?.1));
        for name in examples.flat_map(imported_names) {
            let level = name.len() - name.trim_start_matches('.').len();
            if let Found::Local(walk) = resolver.find(level, &Vec::from_iter(name[level..].split('.'))) {
                files.extend(walk.modules.iter().filter_map(|module| module.source));
            }
        }
        found.push(Influence::new([test], "has a doctest that imports", files).guess());
    }
    found
}

/// `a.b` for `import a.b` and for `from a import b`.
fn imported_names(line: &str) -> Vec<String> {
    let Some((start, names)) = line.split_once("import ") else { return Vec::new() };
    let module = start.trim().strip_prefix("from ").unwrap_or_default().trim();
    let separator = if module.is_empty() || module.ends_with('.') { "" } else { "." };
    let first_word = |name: &'_ str| {
        name.trim_start_matches(['(', ' ']).split([' ', ')', ';', '"']).next().unwrap_or_default().to_owned()
    };
    names.split(',').map(|name| format!("{module}{separator}{}", first_word(name))).collect()
}

/// Code that asks for entry points may load any plugin that the repository's projects declare.
pub(crate) fn entry_points(repository: &Repository<'_>) -> Option<Influence> {
    let loaders = repository.files.iter().filter(|file| file.syntax.loads_entry_points).map(|file| file.path);
    let mut plugins = Vec::new();
    for (file, manifest) in &repository.layout.manifests {
        let scripts = manifest.scripts();
        let targets =
            manifest.entry_points().into_iter().filter(|target| scripts.iter().all(|(_, script)| script != target));
        plugins.extend(targets.filter_map(|target| repository.resolver(file).file_of(entry_point_module(target))));
    }
    (!plugins.is_empty()).then(|| Influence::new(loaders, "may load the entry point in", plugins).guess())
}
