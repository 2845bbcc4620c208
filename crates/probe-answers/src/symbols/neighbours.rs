//! Which files of a package use which, in a language where they need no import for that.

use std::collections::{BTreeMap, BTreeSet};

use probe_engine::Focus;
use probe_sdk::facts::symbols::{Level, SymbolId};
use probe_sdk::facts::{Declarations, Edge, EdgeKind, Fact, Imports, Symbols};
use probe_sdk::mentions;
use probe_sdk::{path, text};

use super::Position;
use super::index::Index;
use crate::queries::Import;
use crate::{Error, View};

/// The uses among the files of one folder. Each is the first name that one file takes from another.
#[derive(Default)]
pub(crate) struct Neighbours {
    /// By the index. The name is the edge's specifier.
    pub(crate) exact: Vec<Import>,
    /// Without an index: the places that have a name of the file in question.
    pub(crate) possible: Vec<Position>,
}

/// There are none unless the folder of `file` is imported as a whole.
pub(crate) fn of(view: &View, imports: &Imports, file: &str) -> Result<Neighbours, Error> {
    let folder = path::parent(file);
    let files = imports.files_under(folder).iter().filter(|own| path::parent(&own.path) == folder);
    let files: Vec<_> =
        files.filter(|own| view.is_source(&own.path) && view.registry().can_import(file, &own.path)).collect();
    if files.len() < 2 || !view.is_source(file) || !files.iter().any(|own| own.is_folder_member) {
        return Ok(Neighbours::default());
    }
    let files: BTreeSet<String> = files.iter().map(|own| own.path.to_string()).collect();
    let providers = view.registry().providers_for(Symbols::KIND.name(), file);
    let focus = Focus { files: files.clone(), ..Focus::default() };
    let index = Index::load(view, &providers, Some(focus))?.ok();
    let (indexed, others): (Vec<&str>, Vec<&str>) = files
        .iter()
        .map(String::as_str)
        .partition(|own| index.as_ref().is_some_and(|index| index.has(file) && index.has(own)));
    let exact = index.map(|index| by_index(&index, &indexed)).unwrap_or_default();
    Ok(Neighbours { exact, possible: by_names(view, file, &others) })
}

fn by_index(index: &Index, files: &[&str]) -> Vec<Import> {
    let mut declarers: BTreeMap<SymbolId, BTreeSet<&str>> = BTreeMap::new();
    for &file in files {
        for own in
            index.in_file(file).filter(|own| own.is_definition() && index.symbol(own.symbol).level != Level::Local)
        {
            declarers.entry(own.symbol).or_default().insert(file);
        }
    }
    let mut found = Vec::new();
    for &file in files {
        let mut seen = BTreeSet::new();
        for used in index.in_file(file).filter(|own| !own.is_definition()) {
            // Where the file declares it too, the others are for other platforms.
            let homes = declarers.get(&used.symbol).filter(|homes| !homes.contains(file));
            for home in homes.into_iter().flatten().filter(|home| seen.insert(**home)) {
                let mut edge = Edge::new(
                    index.symbols.full_name(used.symbol),
                    used.span.start.line,
                    used.span.start.column,
                    Some(home),
                );
                edge.kind = EdgeKind::Auto;
                found.push(Import { path: file.to_owned(), edge });
            }
        }
    }
    found
}

fn by_names(view: &View, file: &str, users: &[&str]) -> Vec<Position> {
    let declarations =
        if users.is_empty() { Default::default() } else { view.all::<Declarations>().unwrap_or_default() };
    let names: BTreeSet<&str> = declarations.of(file).iter().map(|own| own.name.as_str()).collect();
    let first_use = |user: &&str| {
        let content = view.text(user);
        let is_its_own = |name: &str| declarations.of(user).iter().any(|own| own.name == name);
        let name = mentions::names(&content).find(|name| names.contains(name) && !is_its_own(name))?;
        let (line, column) = text::Positions::new(&content).at(name.as_ptr().addr() - content.as_ptr().addr());
        Some(Position { path: (*user).to_owned(), line, column })
    };
    users.iter().filter(|user| **user != file).filter_map(first_use).collect()
}

impl Neighbours {
    /// A shortest chain of uses from one file to another.
    pub(crate) fn chain(mut self, from: &str, to: &str) -> Vec<Import> {
        let mut reached_by: BTreeMap<&str, usize> = BTreeMap::new();
        let mut pending = std::collections::VecDeque::from([from]);
        while let Some(file) = pending.pop_front().filter(|_| !reached_by.contains_key(to)) {
            for (place, used) in self.exact.iter().enumerate().filter(|(_, used)| used.path == file) {
                if let Some(target) = used.edge.target.as_deref().filter(|target| !reached_by.contains_key(target)) {
                    reached_by.insert(target, place);
                    pending.push_back(target);
                }
            }
        }
        let before = |place: &usize| {
            reached_by.get(&*self.exact[*place].path).copied().filter(|_| self.exact[*place].path != from)
        };
        let places: Vec<usize> = std::iter::successors(reached_by.get(to).copied(), before).collect();
        let take = |place: usize| Import {
            path: std::mem::take(&mut self.exact[place].path),
            edge: self.exact[place].edge.clone(),
        };
        places.into_iter().rev().map(take).collect()
    }
}
