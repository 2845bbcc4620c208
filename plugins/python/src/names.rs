//! `python-names`: the names that are taken from a module which lacks them, and the declarations that may be unused.

mod lone;
mod missing;

use std::sync::Arc;

use probe_sdk::facts::{Codebase, Edge, EdgeKind, EntryPoints, File, Imports, MISSING_EXPORT};
use probe_sdk::prelude::*;
use probe_sdk::{History, Repair, text};
use rustc_hash::FxHashMap;

use crate::modules::Index;
use crate::syntax::Parse;
use crate::syntax::names::Names;
use crate::{GRAMMAR, PYTHON, PythonImports, sources};

pub struct PythonNames;

register!(PythonNames);

impl Probe for PythonNames {
    const INFO: ProbeInfo =
        ProbeInfo::new("python-names", "b", "The names that Python modules lack, and those that nothing takes")
            .part_of(PythonImports::INFO.id)
            .requires(&[PythonImports::INFO.id])
            .grammars(&[GRAMMAR])
            .provides(&[EntryPoints::KIND])
            .rules(&[MISSING_EXPORT])
            .follows_moves();
    type Config = NoConfig;
    type Slice = EntryPoints;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<EntryPoints>, ProbeError> {
        let paths = cx.files(&sources::select());
        if paths.is_empty() {
            return Ok(Outcome::new(EntryPoints::default()).skipped("no Python files"));
        }
        let graph = cx.facts_of::<Imports>(PythonImports::INFO.id)?;
        let modules = Modules::read(cx, &paths, &graph);
        let findings: Vec<Finding> = missing::find(&modules).iter().map(missing::Missing::finding).collect();
        let slice = EntryPoints { codebases: vec![Codebase::of_declarations(PYTHON, lone::find(&modules))] };
        let summary = text::count(findings.len(), "missing name");
        Ok(Outcome::new(slice).summary(summary).findings(findings).gaps(cx.inherited_gaps()))
    }

    fn repairs(
        cx: &Context,
        _: &NoConfig,
        findings: &[Finding],
        history: &History<'_>,
    ) -> Result<Vec<Repair>, ProbeError> {
        let paths = cx.files(&sources::select());
        let graph = cx.facts_of::<Imports>(PythonImports::INFO.id)?;
        Ok(missing::repairs(&Modules::read(cx, &paths, &graph), findings, history))
    }
}

/// A file's [`Names`] alone, which most edits leave as they are.
#[derive(Serialize, Deserialize)]
struct ReadNames;

register_extractor!(ReadNames);

impl Extractor for ReadNames {
    type Facts = Arc<Names>;

    fn borrow(&self, cx: &Context, paths: &[&str]) -> Vec<Result<Option<Arc<Names>>, ReadError>> {
        cx.extract_shared(&Parse, paths).into_iter().map(|parsed| Ok(Some(parsed?.names.clone()))).collect()
    }

    fn extract(&self, source: &Source<'_>) -> Arc<Names> {
        Parse.extract(source).names
    }
}

struct Modules<'a> {
    cx: &'a Context,
    index: Index<'a>,
    /// Those that can be read, sorted.
    files: Vec<(&'a File, Arc<Names>)>,
    /// For each module that some file uses as a whole, those files.
    handlers: FxHashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Modules<'a> {
    fn read(cx: &'a Context, paths: &'a [&'a str], graph: &'a Imports) -> Self {
        let read = paths.iter().zip(cx.extract(&ReadNames, paths));
        let files: Vec<_> = read.filter_map(|(path, names)| Some((graph.file(path)?, names.ok()?))).collect();
        let mut handlers: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
        for (file, names) in &files {
            for target in names.handled.iter().filter_map(|module| edge_to(file, module)).flat_map(Edge::targets) {
                handlers.entry(target).or_default().push(&file.path);
            }
        }
        Self { cx, index: Index::new(cx, paths), files, handlers }
    }

    fn file(&self, path: &str) -> Option<&(&'a File, Arc<Names>)> {
        self.files.binary_search_by(|(file, _)| file.path.as_str().cmp(path)).ok().map(|place| &self.files[place])
    }
}

/// The edge of a statement that imports the module as it is written.
fn edge_to<'a>(file: &'a File, module: &str) -> Option<&'a Edge> {
    file.imports.iter().find(|edge| edge.specifier == module && edge.kind == EdgeKind::Import)
}
