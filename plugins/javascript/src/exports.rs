//! `exports`: each file's exported names, with re-exports followed to their origin, and the names each import uses.

mod commonjs;

mod facts;
mod origins;
mod tables;
mod uses;

use probe_sdk::facts::{EdgeKind, File, FileExports, ImportUse, Imports, Names};
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, text};
use rayon::prelude::*;

use crate::exports::facts::{Module, ReadModule};
use crate::exports::origins::Origins;
use crate::exports::tables::Modules;
use crate::syntax::is_declaration_file;

pub struct ExportsProbe;

pub const ID: &str = "exports";

register!(ExportsProbe);

impl Probe for ExportsProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new(ID, "b", "Each file's exported names with their origins, and the names each import uses")
            .requires(&[crate::import_graph::ID])
            .provides(&[Names::KIND])
            .weight(10);
    type Config = NoConfig;
    type Slice = Names;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Names>, ProbeError> {
        let graph = cx.facts_of::<Imports>(crate::import_graph::ID)?;
        let mut slice = Names::default();
        if graph.files.is_empty() {
            return Ok(Outcome::new(slice).skipped("no TypeScript or JavaScript files"));
        }
        let (declaring, ordinary): (Vec<&str>, Vec<&str>) =
            graph.files.iter().map(|file| file.path.as_str()).partition(|path| is_declaration_file(path));
        let mut facts = [(ordinary, false), (declaring, true)]
            .map(|(paths, only_declares)| cx.extract(&ReadModule { only_declares }, &paths).into_iter());
        // The import graph has already reported the files that cannot be read.
        let next = |file: &File| {
            facts[usize::from(is_declaration_file(&file.path))].next().and_then(Result::ok).unwrap_or_default()
        };
        let facts: Vec<Module> = graph.files.iter().map(next).collect();

        let origins = Origins::new(Modules { graph: &graph, facts: &facts });
        let describe = |(index, file): (usize, &File)| {
            let mut described = FileExports::default();
            described.path = file.path.clone();
            described.exports = origins.exports_of(index);
            described.unknown_stars =
                origins.tables[index].unknown_stars.iter().map(|star| (*star).to_owned()).collect();
            described.truncated = origins.tables[index].is_truncated;
            described.imports = import_uses(file, &facts[index]);
            described
        };
        slice.files = graph.files.par_iter().enumerate().map(describe).collect();

        let names = slice.files.iter().map(|file| file.exports.len()).sum();
        let summary = format!("{} in {}", text::count(names, "name"), text::count(slice.files.len(), "file"));
        let truncation = truncation(&slice);
        Ok(Outcome::new(slice).summary(summary).notes(truncation).gaps(cx.inherited_gaps()))
    }
}

fn truncation(slice: &Names) -> Option<Diagnostic> {
    let barrels: Vec<&String> = slice.files.iter().filter(|file| file.truncated).map(|file| &file.path).collect();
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
        let mut import = ImportUse::default();
        import.specifier = edge.specifier.clone();
        import.target = edge.target.clone();
        import.line = edge.line;
        import.column = edge.column;
        import.reexport = edge.kind == EdgeKind::Reexport;
        match module
            .uses
            .binary_search_by_key(&(edge.line, edge.column), |used| used.at)
            .ok()
            .map(|index| &module.uses[index])
        {
            Some(used) => {
                import.names = used.names.clone();
                import.type_names = used.type_names.clone();
                import.aliases = used.aliases.clone();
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
