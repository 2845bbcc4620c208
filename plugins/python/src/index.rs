//! `python-index`: a SCIP index of the Python files, by pyrefly.
//!
//! pyrefly works on a [copy](copies) whose imports lead where the import graph says. Each file is cached by itself, under a
//! [key](keys) of its text and of the declarations that its names can lead to.

mod copies;
mod document;
mod keys;
mod members;
mod surface;
mod uses;

use std::sync::Arc;
use std::time::Duration;

use probe_scip::by_file::{self, Config, Indexed, Indexer, Task};
use probe_scip::{Adapter, Descriptor, ScipIndex};
use probe_sdk::facts::symbols::SymbolKind;
use probe_sdk::facts::{Edge, Imports, Symbols};
use probe_sdk::prelude::*;
use probe_sdk::rayon::prelude::*;
use probe_sdk::{BlindSpotKind, Command, Digest, Hasher, Tool, path};
use protobuf::Message;
use rustc_hash::FxHashMap;

use self::copies::Copy;
use self::document::Unions;
use self::surface::{ReadSurface, Surface};
use crate::{GRAMMAR, PYTHON, PythonImports, sources};

const PYREFLY: Tool = Tool::new("pyrefly", "run `probe run --install-tools`")
    .pinned_wheel(include_str!("../pyrefly.txt"))
    .extensions(PYTHON.extensions)
    .isolated();
const CONSTRUCTOR: &str = "__init__";

/// With these it starts no interpreter, and finds only the copy and its own stubs. In Python 3.14 an annotation may name what is
/// declared later.
const SETTINGS: &str = r#"
search-path = ["."]
site-package-path = []
skip-interpreter-query = true
disable-search-path-heuristics = true
disable-project-excludes-heuristics = true
use-ignore-files = false
python-version = "3.14"
python-platform = "linux"
preset = "off"
check-unannotated-defs = true
infer-return-types = "checked"
"#;

pub struct PythonIndex;

register!(PythonIndex);

impl Probe for PythonIndex {
    const INFO: ProbeInfo = ProbeInfo::new(PythonIndexer::ID, "b", "A SCIP index of the Python files")
        .requires(&[PythonImports::INFO.id])
        .tools(&[PYREFLY])
        .grammars(&[GRAMMAR])
        .provides(&[Symbols::KIND])
        .artifacts(&[PythonIndexer::ARTIFACT])
        .weight(500)
        .timeout(Duration::from_secs(3600))
        .rejoins();
    type Config = Config;
    type Slice = ScipIndex;

    fn run(cx: &Context, config: &Config) -> Result<Outcome<ScipIndex>, ProbeError> {
        let paths = sources::paths(cx);
        if paths.is_empty() {
            return Ok(Outcome::new(ScipIndex::default()).skipped("no Python files"));
        }
        require_pinned_version(cx)?;
        let imports = cx.facts_of::<Imports>(PythonImports::INFO.id)?;
        let contents: Vec<&str> = paths.iter().map(|file| cx.resolve(file).unwrap_or(file)).collect();
        let surfaces = cx.extract_shared(&ReadSurface, &contents);
        let mut modules = Vec::new();
        for ((&path, content), surface) in paths.iter().zip(contents).zip(surfaces) {
            let edges = imports.file(path).map_or(&[][..], |file| &file.imports);
            modules.push(Module::new(cx, config, path, content, surface, edges));
        }

        // A link is a module that others can import, and has no text of its own.
        let indexed: Vec<usize> = (0..modules.len()).filter(|&own| modules[own].path == modules[own].content).collect();
        let seen = keys::of(&modules);
        let task = |&place: &usize| {
            let Module { path, digest, size, .. } = &modules[place];
            let key = Hasher::new().add(path).add(digest).add(seen[place]).finish();
            Task { path, key, size: size.clone(), is_sample: crate::is_sample(path) }
        };
        let tasks: Vec<Task<'_>> = indexed.iter().map(task).collect();
        by_file::run(cx, config, &PythonIndexer { cx, modules: &modules, indexed: &indexed }, &tasks)
    }
}

/// The copy is fitted to how one version reads code.
fn require_pinned_version(cx: &Context) -> Result<(), ProbeError> {
    let found = cx.require_tool(&PYREFLY)?;
    let pinned = PYREFLY.pinned_wheel.map_or("", |wheel| wheel.version());
    if found == pinned {
        return Ok(());
    }
    let message = format!("pyrefly is {found}, but the index needs {pinned}; leave out --tool and {}", PYREFLY.remedy);
    Err(ProbeError::failed("tool-broken", message))
}

/// One file, with what is known of it before pyrefly runs.
struct Module<'a> {
    path: &'a str,
    /// The file that has its text.
    content: &'a str,
    digest: Digest,
    /// In bytes, or else why pyrefly does not get it.
    size: Result<u64, Diagnostic>,
    /// `None` if pyrefly does not get it. Its importers are then indexed without its types.
    surface: Option<Arc<Surface>>,
    edges: &'a [Edge],
}

impl<'a> Module<'a> {
    fn new(
        cx: &Context,
        config: &Config,
        path: &'a str,
        content: &'a str,
        surface: Result<Arc<Surface>, ReadError>,
        edges: &'a [Edge],
    ) -> Self {
        let size = match &surface {
            Ok(surface) if surface.is_too_deep => {
                let gap = Diagnostic::new("file-too-deep", "it is nested too deeply to be indexed");
                Err(gap.path(path).blind(BlindSpotKind::TooLarge))
            }
            Ok(surface) => Ok(surface.size),
            Err(error) => Err(error.clone().into()),
        };
        let surface = surface.ok().filter(|_| size.as_ref().is_ok_and(|size| *size <= config.max_file_bytes));
        Self { path, content, digest: cx.digest(content).unwrap_or(Digest::of("")), size, surface, edges }
    }
}

struct PythonIndexer<'a> {
    cx: &'a Context,
    modules: &'a [Module<'a>],
    /// The place of each task's module.
    indexed: &'a [usize],
}

impl Adapter for PythonIndexer<'_> {
    fn kind(&self, descriptor: &Descriptor<'_>) -> Option<SymbolKind> {
        (descriptor.name == CONSTRUCTOR).then_some(SymbolKind::Constructor)
    }
}

impl Indexer for PythonIndexer<'_> {
    const ID: &'static str = "python-index";
    const ARTIFACT: &'static str = "python.scip";
    const LANGUAGE: &'static str = "Python";
    const TOOL: Tool = PYREFLY;
    type Notes = Unions;

    fn index(&self, tasks: &[usize]) -> Result<by_file::Results<Unions>, ProbeError> {
        let folder = self.cx.scratch(&[])?;
        let write = |module: &Module<'_>| {
            let Some(surface) = &module.surface else { return Ok(None) };
            let copy = Copy::new(module.path, self.cx.read_text(module.content)?, surface, module.edges);
            folder.write(&copy.path, &copy.text)?;
            Ok(Some(copy))
        };
        let copies: Vec<Option<Copy>> = self.modules.par_iter().map(write).collect::<Result<_, ProbeError>>()?;
        let copy_of = |task: &usize| copies[self.indexed[*task]].as_ref();
        let files: Vec<String> = tasks.iter().filter_map(copy_of).map(|copy| copy.path.clone()).collect();
        folder.write("pyrefly.toml", SETTINGS)?;
        folder.write("files", files.join("\n"))?;

        let command = Command::new(&PYREFLY)
            .args(["check", "--config", "pyrefly.toml", "--output-format", "omit-errors", "--progress-bar", "no"])
            .args(["--report-scip", "index.scip", "--report-scip-project-name", copies::ROOT])
            .args(["--report-scip-project-version", "0", "@files"]);
        let output = self.cx.exec(&command.folder(folder.path()))?;
        let failure = || by_file::failure("pyrefly", &output, &folder);
        // It exits with 1 if the code has type errors.
        let bytes =
            folder.read("index.scip").ok().filter(|_| matches!(output.code, Some(0 | 1))).ok_or_else(failure)?;
        let index = scip::types::Index::parse_from_bytes(&bytes).map_err(|_| failure())?;
        let documents: FxHashMap<String, _> =
            index.documents.iter().map(|document| (document.relative_path.replace('\\', "/"), document)).collect();

        let convert = |task: &usize| {
            let copy = copy_of(task)?;
            document::convert(documents.get(&copy.path)?, copy, path::extension(&copy.path))
        };
        let left_out = || ProbeError::failed("no-index", "pyrefly left a file out without a reason");
        Ok(tasks.par_iter().map(|task| convert(task).ok_or_else(left_out)).collect())
    }

    fn join(&self, files: &mut [Indexed<Unions>]) {
        document::doubt_members_of_unions(files);
        members::relate(&mut Vec::from_iter(files.iter_mut().map(|file| &mut file.document)));
    }
}
