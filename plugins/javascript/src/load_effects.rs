//! `load-effects`: the modules that do nothing as they load, and cannot fail to. Only these are shielded by a barrel.

mod top_level;

use probe_sdk::facts::{Edge, File, HarmlessFile, Imports, LoadEffects, Names, Packages, Resolution, UnresolvedReason};
use probe_sdk::prelude::*;
use probe_sdk::{path, text};

use crate::load_effects::top_level::{ReadTopLevel, TopLevel};
use crate::syntax::{SCRIPT_EXTENSIONS, is_source};

pub struct LoadEffectsProbe;

register!(LoadEffectsProbe);

impl Probe for LoadEffectsProbe {
    const INFO: ProbeInfo = ProbeInfo::new("load-effects", "b", "The modules that only define names as they load")
        .requires(&[crate::import_graph::ID, crate::exports::ID])
        .reads(&[Packages::KIND])
        .provides(&[LoadEffects::KIND])
        .weight(10);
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
        // A component's script runs when it is rendered, and nothing in a declaration file runs.
        let runs = |file: &File| SCRIPT_EXTENSIONS.contains(&path::extension(&file.path)) && !file.only_declares;
        let scripts: Vec<&str> = graph.files.iter().filter(|file| runs(file)).map(|file| file.path.as_str()).collect();
        let mut facts = cx.extract(&ReadTopLevel, &scripts).into_iter();
        for file in &graph.files {
            let top_level = if runs(file) { facts.next().and_then(Result::ok) } else { Some(TopLevel::default()) };
            let Some(top_level) = top_level.filter(|top_level| !acts(file, top_level)) else { continue };
            let imports_for_effects = top_level.bare_imports.iter().any(|specifier| {
                edge_of(file, specifier).is_none_or(|edge| edge.target.as_deref().is_none_or(is_source))
            });
            let is_fragile = top_level.may_throw || imports_for_effects || has_a_broken_import(file, &names, &packages);
            slice.harmless.push(HarmlessFile::new(&file.path, is_fragile));
        }
        let summary =
            format!("{} of {} only define names", slice.harmless.len(), text::count(graph.files.len(), "file"));
        Ok(Outcome::new(slice).summary(summary).gaps(cx.inherited_gaps()))
    }
}

fn acts(file: &File, top_level: &TopLevel) -> bool {
    top_level.acts
        || top_level.called_imports.iter().any(|specifier| !edge_of(file, specifier).is_some_and(only_makes_values))
}

fn edge_of<'a>(file: &'a File, specifier: &str) -> Option<&'a Edge> {
    file.imports.iter().find(|edge| edge.specifier == specifier)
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
