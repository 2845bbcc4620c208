//! What the present code says about who can use a file's declarations, and about what loading it does.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use probe_sdk::facts::{Edge, EdgeKind};
use probe_sdk::parts::{Part, PartKind, Parts};
use probe_sdk::{mentions, path};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Hash, hash};
use crate::View;
use crate::affected::Facts;

/// The present code, read as it is needed.
pub(super) struct Code<'a> {
    pub(super) view: &'a View,
    pub(super) now: &'a Facts,
    /// The files that some recorded test has loaded. No other code can matter to those tests.
    loaded: FxHashSet<Hash>,
    /// Those of the loaded files, each with its position in the graph.
    texts: OnceCell<Vec<(usize, String)>>,
    parts: RefCell<FxHashMap<String, Option<Rc<Parts>>>>,
}

impl<'a> Code<'a> {
    pub(super) fn new(view: &'a View, now: &'a Facts, loaded: FxHashSet<Hash>) -> Self {
        Self { view, now, loaded, texts: OnceCell::new(), parts: RefCell::default() }
    }

    pub(super) fn parts(&self, file: &str) -> Option<Rc<Parts>> {
        let mut known = self.parts.borrow_mut();
        known
            .entry(file.to_owned())
            .or_insert_with(|| self.view.parts_of(file, &self.view.text(file)).map(Rc::new))
            .clone()
    }

    pub(super) fn files_with(&self, word: &str) -> Vec<&'a str> {
        let texts = self.texts.get_or_init(|| {
            let view = self.view;
            let loaded = &self.loaded;
            let files = self.now.imports.files.par_iter().map(|file| file.path.as_str()).enumerate();
            files
                .filter(|(_, file)| loaded.contains(&hash(file)))
                .map(|(position, file)| (position, view.text(file)))
                .collect()
        });
        texts
            .iter()
            .filter(|(_, text)| mentions::whole_words(text, word).next().is_some())
            .map(|(position, _)| self.now.imports.files[*position].path.as_str())
            .collect()
    }

    pub(super) fn edges_to<'s>(&'s self, file: &'s str) -> impl Iterator<Item = (&'a str, &'a Edge)> + 's {
        let all = self.now.imports.files.iter();
        let edges = all.flat_map(|importer| importer.imports.iter().map(|edge| (importer.path.as_str(), edge)));
        edges.filter(move |(_, edge)| edge.folder().is_none() && edge.targets().any(|target| target == file))
    }

    /// The file, and all that it reaches by the imports that `is_followed` takes.
    pub(super) fn imported_from(&self, start: &'a str, is_followed: impl Fn(&Edge) -> bool) -> BTreeSet<&'a str> {
        let mut reached = BTreeSet::from([start]);
        let mut pending = vec![start];
        while let Some(file) = pending.pop() {
            let edges = self.now.imports.file(file).into_iter().flat_map(|file| &file.imports);
            pending.extend(
                edges.filter(|edge| is_followed(edge)).flat_map(Edge::targets).filter(|target| reached.insert(target)),
            );
        }
        reached
    }

    /// The file, and all that loads with it.
    pub(super) fn loaded_with(&self, start: &'a str) -> BTreeSet<&'a str> {
        self.imported_from(start, |edge| {
            !edge.type_only && !edge.lazy && !matches!(edge.kind, EdgeKind::Parent | EdgeKind::Mock)
        })
    }

    /// With a cycle, it matters which file loads first. For a package, the tests of what it imports may close one too.
    pub(super) fn may_close_a_cycle(&self, file: &str, edge: &'a Edge) -> bool {
        let Some(folder) = edge.folder() else {
            return edge.kind != EdgeKind::Parent
                && edge.targets().any(|target| self.loaded_with(target).contains(file));
        };
        let beside = self.now.imports.files_under(path::parent(file)).iter();
        let mut members = beside
            .filter(|own| own.is_folder_member && own.path != file && path::parent(&own.path) == path::parent(file));
        !members.any(|member| member.imports.iter().any(|own| own.folder() == Some(folder)))
    }

    /// Whether the file only declares things as it loads.
    pub(super) fn is_quiet(&self, file: &str) -> bool {
        let only_declares =
            |part: &Part| !part.is_active && part.bases.is_empty() && (part.kind != PartKind::Import || part.is_named);
        self.parts(file).is_some_and(|parts| parts.parts[0].is_empty() && parts.parts.iter().all(only_declares))
    }

    /// The last name by which a file is imported.
    pub(super) fn module_name<'f>(&self, file: &'f str) -> &'f str {
        let stem = path::file_name(file).split('.').next().unwrap_or_default();
        let is_of_its_folder =
            self.view.registry().language_of(file).is_some_and(|own| own.folder_modules.contains(&stem));
        if is_of_its_folder { path::file_name(path::parent(file)) } else { stem }
    }

    /// Whether something may reach the file's declarations without naming them, as a framework does those of its settings.
    pub(super) fn escapes(&self, file: &str) -> bool {
        let mut seen = BTreeSet::from([file]);
        let mut pending = vec![file];
        while let Some(file) = pending.pop() {
            let Some(parts) = self.parts(file).filter(|parts| !parts.is_reflective) else { return true };
            if parts.is_compiled {
                return false;
            }
            let mut edges =
                self.edges_to(file).filter(|(_, edge)| !edge.type_only && edge.kind != EdgeKind::Parent).peekable();
            if (edges.peek().is_none() && seen.len() == 1) || self.is_loaded_by_a_tool(file) {
                return true;
            }
            for (importer, edge) in
                edges.filter(|(importer, edge)| edge.kind != EdgeKind::Mock && self.loaded.contains(&hash(importer)))
            {
                let Some(theirs) = self.parts(importer) else { return true };
                let is_by_name = theirs.imports_by_name.iter().any(|lines| lines.contains(&edge.line));
                if !is_by_name && edge.kind == EdgeKind::Reexport {
                    pending.extend(seen.insert(importer).then_some(importer));
                } else if !is_by_name || theirs.imported_values.iter().any(|name| name == self.module_name(file)) {
                    return true;
                }
            }
        }
        false
    }

    fn is_loaded_by_a_tool(&self, file: &str) -> bool {
        let has_it = |files: &[String]| files.iter().any(|own| own == file);
        let mut loading =
            self.now.influences.influences.iter().filter(|own| {
                own.loads || own.computed_line.is_some() || (own.caveat.is_some() && own.folders.is_empty())
            });
        self.now.tests.suites.iter().any(|suite| has_it(&suite.setup_files) || has_it(&suite.config_files))
            || loading.any(|own| {
                has_it(&own.files) || own.folders.iter().any(|folder| path::is_inside(file, path::unshown(folder)))
            })
    }

    /// Whether only the repository's code can use the members of a class: it has no base, decorator or metaclass from elsewhere.
    pub(super) fn is_closed(&self, class: &Part) -> bool {
        let mut seen = BTreeSet::from_iter(class.bases.iter().cloned());
        let mut pending = class.bases.clone();
        while let Some(base) = pending.pop() {
            let mut is_found = false;
            for file in self.files_with(&base) {
                let Some(parts) = self.parts(file) else { return false };
                for own in parts.parts.iter().filter(|own| own.name == base && own.kind != PartKind::Body) {
                    let is_followed = own.kind == PartKind::Class
                        || (own.kind == PartKind::Import && self.imports_from_the_repository(file, &parts, own));
                    if own.is_active || !is_followed || own.bases.contains(&base) {
                        return false;
                    }
                    is_found |= own.kind == PartKind::Class;
                    pending.extend(own.bases.iter().filter(|name| seen.insert((*name).clone())).cloned());
                }
            }
            if !is_found {
                return false;
            }
        }
        !class.is_active
    }

    pub(super) fn targets_of(&self, file: &str, parts: &Parts, import: &Part) -> Vec<&'a str> {
        let edges = self.now.imports.file(file).into_iter().flat_map(|file| &file.imports);
        edges.filter(|edge| parts.parts[import.parent].has_line(edge.line)).flat_map(Edge::targets).collect()
    }

    pub(super) fn imports_from_the_repository(&self, file: &str, parts: &Parts, import: &Part) -> bool {
        !self.targets_of(file, parts, import).is_empty()
    }
}
