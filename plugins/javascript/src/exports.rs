//! `exports`: each file's exported names, with re-exports followed to their origin, and the names each import uses.

mod origins;
mod tables;

use probe_sdk::facts::{Alias, EdgeKind, File, FileExports, ImportUse, Imports, Names};
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, text};
use rayon::prelude::*;

use crate::exports::origins::Origins;
use crate::exports::tables::Modules;
use crate::summary::module::Module;
use crate::summary::{self, Place};

pub struct ExportsProbe;

pub const ID: &str = "exports";

register!(ExportsProbe);

impl Probe for ExportsProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new(ID, "b", "Each file's exported names with their origins, and the names each import uses")
            .requires(&[crate::import_graph::ID])
            .provides(&[Names::KIND])
            .weight(10)
            .follows_moves()
            .rejoins();
    type Config = NoConfig;
    type Slice = Names;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Names>, ProbeError> {
        let graph = cx.facts_of::<Imports>(crate::import_graph::ID)?;
        let mut slice = Names::default();
        if graph.files.is_empty() {
            return Ok(Outcome::new(slice).skipped("no TypeScript or JavaScript files"));
        }
        let paths: Vec<&str> = graph.files.iter().map(|file| &*file.path).collect();
        // The import graph has already reported the files that cannot be read.
        let facts: Vec<Module> = summary::read(cx, &paths).into_iter().map(Result::unwrap_or_default).collect();
        let lost = paths.iter().zip(&facts).filter_map(|(path, module)| Some(lost_export(path, module.lost_export?)));

        let origins = Origins::new(Modules { graph: &graph, facts: &facts });
        let describe = |(index, file): (usize, &File)| FileExports {
            path: file.path,
            exports: origins.exports_of(index),
            unknown_stars: origins.tables[index].unknown_stars.iter().map(|star| (*star).to_owned()).collect(),
            truncated: origins.tables[index].is_truncated,
            imports: import_uses(file, &facts[index]),
        };
        slice.files = graph.files.par_iter().enumerate().map(describe).collect();

        let names = slice.files.iter().map(|file| file.exports.len()).sum();
        let summary = format!("{} in {}", text::count(names, "name"), text::count(slice.files.len(), "file"));
        let truncation = truncation(&slice);
        Ok(Outcome::new(slice).summary(summary).notes(truncation.into_iter().chain(lost)).gaps(cx.inherited_gaps()))
    }
}

fn lost_export(path: &str, line: u32) -> Diagnostic {
    let note =
        Diagnostic::new("syntax-error", "this statement cannot be parsed, so the names that it exports are not known");
    note.path(path).line(line).blind(BlindSpotKind::Malformed)
}

fn truncation(slice: &Names) -> Option<Diagnostic> {
    let barrels: Vec<&FileId> = slice.files.iter().filter(|file| file.truncated).map(|file| &file.path).collect();
    let message = format!(
        "the barrels pass on too many names to list, so `export *` is not followed in {}",
        text::count(barrels.len(), "file")
    );
    (!barrels.is_empty())
        .then(|| Diagnostic::new("too-many-names", message).blind(BlindSpotKind::TooLarge).scope(barrels))
}

fn import_uses(file: &File, module: &Module) -> Vec<ImportUse> {
    let edges =
        file.imports.iter().filter(|edge| !matches!(edge.kind, EdgeKind::Mock | EdgeKind::Path | EdgeKind::Reference));
    let describe = |edge: &probe_sdk::facts::Edge| {
        let mut import = ImportUse {
            specifier: edge.specifier.clone(),
            target: edge.target,
            line: edge.line,
            column: edge.column,
            reexport: edge.kind == EdgeKind::Reexport,
            ..ImportUse::default()
        };
        match module.use_at(Place::of(edge)) {
            Some(used) => {
                import.names = used.names.iter().map(|used| used.name.clone()).collect();
                import.type_names =
                    used.names.iter().filter(|used| used.is_type).map(|used| used.name.clone()).collect();
                for renamed in &used.aliases {
                    import.aliases.push(Alias { name: renamed.name.clone(), local: renamed.local.clone() });
                }
            }
            None => import.names = vec!["*".to_owned()],
        }
        if edge.type_only {
            import.type_names = import.names.clone();
        }
        import
    };
    edges.map(describe).collect()
}
