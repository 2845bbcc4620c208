//! Which files can see a declaration.

use std::sync::{Arc, OnceLock};

use probe_sdk::facts::{EdgeKind, Fit, Imports, PathMentions};
use probe_sdk::path;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::View;
use crate::symbols::Position;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sight {
    /// It declares the symbol, is in one package with it, or imports or names a file that offers it. Or it is a template of such a file.
    Direct,
    /// A chain of imports leads from it to the declaration.
    Indirect,
    None,
}

/// The facts that sight follows from. Most answers have nothing to weigh, and never load them.
pub(super) struct Surroundings<'a> {
    view: &'a View,
    links: OnceLock<Links>,
}

struct Links {
    imports: Arc<Imports>,
    mentions: Arc<PathMentions>,
    /// For each file or imported folder, its importers, each with whether it passes on what it imports.
    importers: FxHashMap<&'static str, Vec<(&'static str, bool)>>,
}

pub(super) struct Sights<'a> {
    imports: &'a Imports,
    by_file: FxHashMap<&'a str, Sight>,
}

impl<'a> Surroundings<'a> {
    pub(super) fn new(view: &'a View) -> Self {
        Self { view, links: OnceLock::new() }
    }

    pub(super) fn sights_of<'s>(&'s self, declarations: &'s [Position]) -> Sights<'s> {
        let links = self.links.get_or_init(|| Links::read(self.view));
        let homes: Vec<&str> = declarations.iter().map(|declaration| declaration.path.as_str()).collect();
        let mut by_file: FxHashMap<&str, Sight> = FxHashMap::default();
        for (sight, follows_all) in [(Sight::Direct, false), (Sight::Indirect, true)] {
            let seers = links.importers_of(&homes, follows_all);
            for file in seers.iter().copied().chain(links.naming_or_named(self.view, &homes, &seers)) {
                by_file.entry(file).or_insert(sight);
            }
        }
        for home in homes.into_iter().filter(|home| links.is_folder_member(home)) {
            let folder = path::parent(home);
            let neighbours = links.imports.files_under(folder).iter().map(|file| file.path.as_str());
            by_file.extend(neighbours.filter(|file| path::parent(file) == folder).map(|file| (file, Sight::Direct)));
        }
        Sights { imports: &links.imports, by_file }
    }
}

impl Links {
    fn read(view: &View) -> Self {
        let imports = view.all::<Imports>().unwrap_or_default();
        let mut importers: FxHashMap<&str, Vec<(&str, bool)>> = FxHashMap::default();
        for file in &imports.files {
            let stem = path::file_name(&file.path).split('.').next().unwrap_or_default();
            let is_a_front =
                view.registry().language_of(&file.path).is_some_and(|own| own.folder_modules.contains(&stem));
            for edge in file.imports.iter().filter(|edge| edge.kind != EdgeKind::Parent) {
                for target in edge.target.iter().chain(&edge.runtime_target) {
                    let passes_on = is_a_front || edge.kind == EdgeKind::Reexport;
                    importers.entry(target.as_str()).or_default().push((file.path.as_str(), passes_on));
                }
            }
        }
        Self { imports, mentions: view.all().unwrap_or_default(), importers }
    }

    fn is_folder_member(&self, file: &str) -> bool {
        self.imports.file(file).is_some_and(|file| file.is_folder_member)
    }

    /// The `homes` and their importers. Unless it `follows_all`, it goes on only from those that pass on what they import.
    fn importers_of<'s>(&self, homes: &[&'s str], follows_all: bool) -> FxHashSet<&'s str> {
        let mut found: FxHashSet<&str> = homes.iter().copied().collect();
        let mut followed = found.clone();
        let mut pending = homes.to_vec();
        while let Some(file) = pending.pop() {
            let folder = path::shown(path::parent(file));
            let as_folder = Some(folder).filter(|_| self.is_folder_member(file) && followed.insert(folder));
            for place in as_folder.into_iter().chain([file]) {
                for &(importer, passes_on) in self.importers.get(place).into_iter().flatten() {
                    found.insert(importer);
                    if (passes_on || follows_all) && followed.insert(importer) {
                        pending.push(importer);
                    }
                }
            }
        }
        found
    }

    /// The files that have the path of one of the `homes`, and the templates that one of the `seers` names or has beside it.
    fn naming_or_named<'s>(&'s self, view: &'s View, homes: &[&str], seers: &FxHashSet<&str>) -> Vec<&'s str> {
        let mut found = Vec::new();
        for mention in self.mentions.mentions.iter().filter(|mention| mention.fit != Fit::Folder) {
            if mention.targets.iter().any(|target| homes.contains(&target.as_str())) {
                found.extend(mention.by.iter().map(|file| file.as_str()));
            }
            if mention.by.iter().any(|file| seers.contains(file.as_str())) {
                found.extend(mention.targets.iter().map(|file| file.as_str()).filter(|file| !view.is_source(file)));
            }
        }
        let files = view.session().snapshot().paths();
        for seer in seers {
            let start = &seer[..seer.len() - path::extension(seer).len()];
            let rest = &files[files.partition_point(|file| file.as_str() < start)..];
            let beside = rest.iter().take_while(|file| file.starts_with(start)).map(String::as_str);
            found.extend(beside.filter(|file| !view.is_source(file)));
        }
        found
    }
}

impl<'a> Sights<'a> {
    pub(super) fn of(&self, file: &str) -> Sight {
        self.by_file.get(file).copied().unwrap_or(Sight::None)
    }

    pub(super) fn imports(&self) -> &'a Imports {
        self.imports
    }
}
