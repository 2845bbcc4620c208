//! Whether the listed exports of a module are all that it has.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Edge, Imports, Names};
use probe_sdk::prelude::*;
use rustc_hash::FxHashMap;

use crate::project::{Loader, Reach, Resolved, Resolver};
use crate::summary;
use crate::summary::linkage::{DeclaredModule, Linkage};
use crate::syntax::{is_declaration_file, is_javascript, is_source};

pub(crate) struct Listings<'a> {
    cx: &'a Context,
    names: &'a Names,
    /// For each module, the further names that it may have. `None` if it may have any.
    known: FxHashMap<&'a str, Option<BTreeSet<String>>>,
    /// The files whose syntax errors have left a name in doubt.
    pub(crate) unparsed: BTreeSet<&'a str>,
}

impl<'a> Listings<'a> {
    pub(crate) fn new(cx: &'a Context, names: &'a Names) -> Self {
        Self { cx, names, known: FxHashMap::default(), unparsed: BTreeSet::new() }
    }

    /// For a `name` that `module` does not list.
    pub(crate) fn surely_lacks(&mut self, module: &'a str, name: &str) -> bool {
        let read = || {
            let files = behind_barrels(self.names, module);
            if !files.iter().all(|file| is_source(file)) {
                return None;
            }
            let mut further = BTreeSet::new();
            for (file, linkage) in files.iter().zip(summary::read::<Linkage>(self.cx, &files)) {
                let linkage = linkage.ok()?;
                if linkage.has_syntax_error {
                    self.unparsed.insert(file);
                }
                // A script may be a bundle or hold globals. Only as TypeScript does it plainly export nothing.
                let must_be_a_module = is_javascript(file) || is_declaration_file(file);
                if linkage.may_export_more || (must_be_a_module && !linkage.is_es_module) {
                    return None;
                }
                further.extend(linkage.in_type_comments);
            }
            Some(further)
        };
        self.known.entry(module).or_insert_with(read).as_ref().is_some_and(|further| !further.contains(name))
    }
}

/// `module`, and the files whose names it passes on whole.
pub(crate) fn behind_barrels<'a>(names: &'a Names, module: &'a str) -> Vec<&'a str> {
    let mut files = vec![module];
    let mut seen = BTreeSet::from([module]);
    let mut next = 0;
    while let Some(&file) = files.get(next) {
        let imports = names.file(file).into_iter().flat_map(|file| &file.imports);
        let stars = imports.filter(|import| import.reexport && import.names.iter().any(|name| name == "*"));
        files.extend(stars.filter_map(|star| star.target.as_deref()).filter(|target| seen.insert(target)));
        next += 1;
    }
    files
}

/// What the repository's `declare module` blocks add, by the file that each is for and by its specifier.
pub(crate) struct Augmentations(BTreeMap<String, BTreeSet<String>>);

impl Augmentations {
    pub(crate) fn read(cx: &Context, graph: &Imports) -> Self {
        let files = graph.files.iter().map(|file| file.path.as_str());
        let files: Vec<&str> = files.filter(|file| !is_javascript(file)).collect();
        let resolver = Resolver::new(cx, Reach::Listed);
        let mut added = BTreeMap::<_, BTreeSet<_>>::new();
        for (file, linkage) in files.iter().zip(summary::read::<Linkage>(cx, &files)) {
            for DeclaredModule { specifier, names, .. } in linkage.unwrap_or_default().declared_modules {
                let Some(names) = names else { continue };
                if let Resolved::File { target, .. } = resolver.importer(file).resolve(&specifier, Loader::Statement) {
                    added.entry(target).or_default().extend(names.iter().cloned());
                }
                added.entry(specifier).or_default().extend(names);
            }
        }
        Self(added)
    }

    pub(crate) fn may_add(&self, names: &Names, edge: &Edge, name: &str) -> bool {
        let modules = edge.targets().flat_map(|target| behind_barrels(names, target)).chain([edge.specifier.as_str()]);
        modules.filter_map(|module| self.0.get(module)).any(|added| added.contains(name) || added.contains("*"))
    }
}
