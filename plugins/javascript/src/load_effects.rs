//! `load-effects`: the modules that do nothing as they load, and cannot fail to. Only these are shielded by a barrel.

use probe_sdk::facts::{Edge, File, HarmlessFile, Imports, LoadEffects, Names, Packages, Resolution, UnresolvedReason};
use probe_sdk::prelude::*;
use probe_sdk::text;

use crate::summary::top_level::TopLevel;
use crate::summary::{self, Place};
use crate::syntax::is_source;

pub(crate) struct LoadEffectsProbe;

register!(LoadEffectsProbe);

impl Probe for LoadEffectsProbe {
    const INFO: ProbeInfo = ProbeInfo::new("load-effects", "b", "The modules that only define names as they load")
        .part_of(crate::exports::ID)
        .requires(&[crate::import_graph::ID, crate::exports::ID])
        .reads(&[Packages::KIND])
        .provides(&[LoadEffects::KIND])
        .weight(10)
        .follows_moves()
        .rejoins();
    type Config = NoConfig;
    type Slice = LoadEffects;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<LoadEffects>, ProbeError> {
        let graph = cx.facts_of::<Imports>(crate::import_graph::ID)?;
        let mut slice = LoadEffects::default();
        if graph.files.is_empty() {
            return Ok(Outcome::new(slice).skipped("no TypeScript or JavaScript files"));
        }
        let names = cx.facts_of::<Names>(crate::exports::ID)?;
        let packages = cx.all::<Packages>()?;
        let paths: Vec<&str> = graph.files.iter().map(|file| &*file.path).collect();
        for (file, top_level) in graph.files.iter().zip(summary::read::<TopLevel>(cx, &paths)) {
            let Some(top_level) = top_level.ok().filter(|top_level| !acts(file, top_level)) else { continue };
            let imports_for_effects = top_level.bare_imports.iter().any(|specifier| {
                specifier.edge_among(&file.imports).is_none_or(|edge| edge.target.as_deref().is_none_or(is_source))
            });
            let is_fragile = top_level.may_throw || imports_for_effects || has_a_broken_import(file, &names, &packages);
            slice.harmless.push(HarmlessFile::new(file.path, is_fragile));
        }
        let summary =
            format!("{} of {} only define names", slice.harmless.len(), text::count(graph.files.len(), "file"));
        Ok(Outcome::new(slice).summary(summary).gaps(cx.inherited_gaps()))
    }
}

fn acts(file: &File, top_level: &TopLevel) -> bool {
    let is_harmless = |specifier: &Place| specifier.edge_among(&file.imports).is_some_and(only_makes_values);
    top_level.acts || !top_level.called_imports.iter().all(is_harmless)
}

/// Whether a call into this module is taken to be harmless. One into `node:fs` is not.
fn only_makes_values(edge: &Edge) -> bool {
    edge.resolution == Resolution::Package
        || matches!(edge.builtin.as_deref(), Some("node:path" | "node:url" | "node:util"))
}

/// One of a missing file, of a package that nothing declares, or of a name that its module lacks.
fn has_a_broken_import(file: &File, names: &Names, packages: &Packages) -> bool {
    let is_undeclared =
        |name: &str| packages.declarer(&file.path, name).is_none() && packages.owner(&file.path).is_some();
    let lacks_a_name = |edge: &Edge| {
        let theirs = names
            .file(edge.target.as_deref()?)
            .filter(|theirs| theirs.unknown_stars.is_empty() && theirs.export("export=").is_none())?;
        let taken = &names.file(&file.path)?.import(edge)?.names;
        Some(taken.iter().any(|name| name != "*" && theirs.export(name).is_none()))
    };
    file.imports.iter().filter(|edge| !edge.type_only && !edge.lazy).any(|edge| {
        edge.reason == Some(UnresolvedReason::NotFound)
            || (edge.resolution == Resolution::Package && edge.package.as_deref().is_some_and(is_undeclared))
            || lacks_a_name(edge) == Some(true)
    })
}
