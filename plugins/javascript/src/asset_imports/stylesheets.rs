//! Resolves the links of stylesheets, by the rules of Sass and then by those of bundlers.

use std::collections::BTreeMap;

use probe_sdk::facts::{Edge, EdgeKind};
use probe_sdk::path;

use crate::asset_imports::STYLESHEETS;
use crate::asset_imports::links::Link;
use crate::project::roles::without_extension;
use crate::project::{Loader, Resolved, Resolver, edges};
use crate::syntax::imports::{Form, Import};

/// More files than this that fit one name say nothing about which is meant.
const MOST_GUESSES: usize = 8;

pub(crate) struct Stylesheets<'a> {
    by_name: BTreeMap<&'a str, Vec<&'a str>>,
}

impl<'a> Stylesheets<'a> {
    pub(crate) fn new(files: &[&'a str]) -> Self {
        let mut by_name: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for &file in files.iter().filter(|file| STYLESHEETS.contains(&path::extension(file))) {
            by_name.entry(path::file_name(file)).or_default().push(file);
        }
        Self { by_name }
    }

    pub(crate) fn edges(&self, resolver: &Resolver, file: &str, link: &Link) -> Vec<Edge> {
        let importer = resolver.importer(file);
        let written = link.specifier.split(['?', '#']).next().unwrap_or_default().trim_start_matches("pkg:");
        // For webpack, `~name` is a package. `~/name` is an alias.
        let written = written.strip_prefix('~').filter(|rest| !rest.starts_with('/')).unwrap_or(written);
        let names = if link.is_url { vec![written.to_owned()] } else { spellings(written, path::extension(file)) };

        let is_file = |found: &Resolved| matches!(found, Resolved::File { .. });
        let beside = names.iter().filter(|name| !name.starts_with('/')).map(|name| importer.resolve_path(name));
        let by_bundler =
            names.iter().filter(|name| !name.starts_with('.')).map(|name| importer.resolve(name, Loader::Import));
        let mut found: Vec<Resolved> = beside.chain(by_bundler).find(is_file).into_iter().collect();
        if found.is_empty() {
            let plain = importer.resolve(written, Loader::Import);
            let is_declared = |name: &str| {
                resolver
                    .layout()
                    .manifests
                    .above(path::parent(file))
                    .any(|manifest| manifest.dependency(name).is_some())
            };
            if !matches!(&plain, Resolved::Package(name) if is_declared(name))
                && !is_file(&plain)
                && !written.starts_with('.')
            {
                found = self.on_a_load_path(file, &names);
            }
            if found.is_empty() {
                found.push(plain);
            }
        }
        let import =
            Import { specifier: link.specifier.clone(), form: Form::Asset, at: link.at, type_only: false, lazy: false };
        found.into_iter().map(|found| edges::edge(import.clone(), EdgeKind::Asset, found)).collect()
    }

    /// A compiler's load paths are in configs that are not run, so any folder may be one.
    fn on_a_load_path(&self, file: &str, names: &[String]) -> Vec<Resolved> {
        let mut found = Vec::new();
        for name in names {
            let same_name = self.by_name.get(path::file_name(name)).into_iter().flatten();
            found.extend(
                same_name.filter(|other| **other != file && format!("/{other}").ends_with(&format!("/{name}"))),
            );
        }
        let shared_folders =
            |other: &&str| other.split('/').zip(file.split('/')).take_while(|(one, two)| one == two).count();
        found.sort_by_key(|other| std::cmp::Reverse(shared_folders(other)));
        let to_file = |target: &str| Resolved::File { target: target.to_owned(), runtime_target: None, package: None };
        found.into_iter().take(MOST_GUESSES).map(to_file).collect()
    }
}

/// The files that a name can mean: with an ending, as a Sass partial, or as a folder's index.
fn spellings(written: &str, own_extension: &str) -> Vec<String> {
    let partial = |name: &str| path::child(path::parent(name), &format!("_{}", path::file_name(name)));
    if STYLESHEETS.contains(&path::extension(written)) {
        return vec![written.to_owned(), partial(written)];
    }
    let mut names = Vec::new();
    let own = STYLESHEETS.contains(&own_extension).then_some(own_extension);
    for stem in [written.to_owned(), path::child(written, "index")] {
        for extension in own.into_iter().chain(["scss", "sass", "css"].into_iter().filter(|other| Some(*other) != own))
        {
            let name = format!("{stem}.{extension}");
            names.extend([name.clone(), partial(&name)]);
        }
    }
    if without_extension(written) != written {
        names.push(written.to_owned());
    }
    names
}
