//! `auto-imports`: the names and components that Nuxt and the unplugin packages give to files without an import.

mod catalog;
mod sources;

use std::cell::OnceCell;
use std::collections::BTreeMap;

use probe_sdk::facts::{Edge, EdgeKind, File, Imports};
use probe_sdk::prelude::*;
use probe_sdk::text;

pub(crate) use self::sources::{ComponentFolder, Named, Sources, folder_of};
use crate::auto_imports::catalog::Catalog;
use crate::frameworks;
use crate::project::{Reach, Resolver};
use crate::summary;
use crate::summary::free_names::FreeNames;

pub(crate) struct AutoImportsProbe;

register!(AutoImportsProbe);

/// What a framework has to find its sources with.
pub(crate) struct Search<'a> {
    pub(crate) cx: &'a Context,
    pub(crate) graph: &'a Imports,
    resolver: OnceCell<Resolver>,
}

impl Search<'_> {
    /// Most repositories have no auto-imports, and never pay for it.
    pub(crate) fn resolver(&self) -> &Resolver {
        self.resolver.get_or_init(|| Resolver::new(self.cx, Reach::Listed))
    }
}

impl Probe for AutoImportsProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new("auto-imports", "b", "What Nuxt and the unplugin packages import into files unasked")
            .part_of(crate::import_graph::ID)
            .requires(&[crate::import_graph::ID])
            .provides(&[Imports::KIND])
            .follows_moves();
    type Config = NoConfig;
    type Slice = Imports;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Imports>, ProbeError> {
        let graph = cx.facts_of::<Imports>(crate::import_graph::ID)?;
        let search = Search { cx, graph: &graph, resolver: OnceCell::new() };
        let finders = frameworks::all().filter_map(|framework| framework.auto_imports);
        let all: Vec<Sources<'_>> = finders.flat_map(|find| find(&search)).collect();
        if all.is_empty() {
            return Ok(Outcome::new(Imports::default()).skipped("nothing imports automatically"));
        }

        let mut edges = BTreeMap::<&str, BTreeMap<String, Edge>>::new();
        let mut unread = Vec::new();
        for sources in &all {
            let catalog = Catalog::of(cx, search.resolver(), &graph, sources);
            for (&file, uses) in sources.users.iter().zip(summary::read::<FreeNames>(cx, &sources.users)) {
                // The import graph reports a file that cannot be read.
                let Ok(uses) = uses else { continue };
                for (used, provider) in catalog.providers(&uses).filter(|(_, provider)| provider.file != file) {
                    let mut edge = Edge::new(&used.name, used.place.line, used.place.column, Some(&provider.file));
                    edge.kind = EdgeKind::Auto;
                    edge.type_only = provider.is_type;
                    // One edge for each target: its first use, and a value before a type.
                    let known =
                        edges.entry(file).or_default().entry(provider.file.clone()).or_insert_with(|| edge.clone());
                    if (edge.type_only, edge.line, edge.column) < (known.type_only, known.line, known.column) {
                        *known = edge;
                    }
                }
            }
            unread.extend(sources.unread.iter().cloned());
        }
        unread.dedup();
        let count = edges.values().map(BTreeMap::len).sum();
        let files = edges.into_iter().map(|(file, edges)| {
            let mut edges: Vec<Edge> = edges.into_values().collect();
            edges.sort_by_key(|edge| (edge.line, edge.column));
            File::new(file, edges)
        });
        Ok(Outcome::new(Imports::new(files.collect())).summary(text::count(count, "import")).notes(unread))
    }
}
