//! `scip-index`: a SCIP index of the repository, by the [`native`] indexer or by scip-typescript ([`classic`]).
//!
//! An indexer works in a temporary copy that holds only its inputs. So it writes nothing into the
//! repository, and cannot read a source that the cache keys lack.

mod adapter;
mod artifact;
mod classic;
mod graph;
mod installed;
mod lines;
mod markup;
mod native;
mod nesting;
mod node;
mod options;
mod packages;
mod projects;
mod scope;
mod signatures;
mod traits;

use std::time::Duration;

use probe_scip::{Ledger, ScipIndex};
use probe_sdk::facts::symbols::IncompleteReferences;
use probe_sdk::facts::{Imports, Symbols};
use probe_sdk::prelude::*;
use probe_sdk::{Tool, ToolVersion, path, text};

use crate::project::{Reach, Resolver};
use crate::scip_index::adapter::ScriptAdapter;
use crate::scip_index::classic::SCIP_TYPESCRIPT;
use crate::scip_index::graph::Graph;
use crate::scip_index::native::COMPILER;
pub(crate) use crate::scip_index::native::Surface;
use crate::scip_index::scope::Repository;
pub(crate) use crate::scip_index::signatures::Written;
pub(crate) use crate::scip_index::traits::Traits;
use crate::syntax::COMPONENT_EXTENSIONS;
use crate::ts_projects::slice::TsProjects;

const ID: &str = "scip-index";
const ARTIFACT: &str = "index.scip";

pub struct ScipIndexProbe;

register!(ScipIndexProbe);

#[derive(Serialize, Deserialize, JsonSchema, Validate)]
pub struct Config {
    /// `native`, `scip-typescript`, or `auto`. That is the native indexer, unless only scip-typescript is
    /// installed or is given with `--tool`.
    #[garde(skip)]
    indexer: Setting,
    /// Larger files are not indexed. They are listed, and make the slice partial.
    #[garde(range(min = 1))]
    max_file_bytes: u64,
    /// Node's heap for each indexer process, in MiB; 0 leaves it to Node. Work that runs out
    /// is tried once more, with twice as much and at least 8192.
    #[garde(skip)]
    heap_mib: u32,
    /// The `project_root` in the index's metadata, such as `file:///home/me/app`. Empty keeps the
    /// index the same in every folder.
    #[garde(skip)]
    project_root: String,
}

impl Default for Config {
    fn default() -> Self {
        Self { indexer: Setting::Auto, max_file_bytes: 1 << 20, heap_mib: 0, project_root: String::new() }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
enum Setting {
    Auto,
    Native,
    ScipTypescript,
}

#[derive(Clone, Copy, PartialEq)]
enum Indexer {
    Native,
    ScipTypescript,
}

impl Setting {
    /// The indexer that the user asks for. `is_named` says whether a tool was given with `--tool`.
    fn wanted(self, is_named: impl Fn(&Tool) -> bool) -> Indexer {
        match self {
            Self::ScipTypescript => Indexer::ScipTypescript,
            Self::Auto if is_named(&SCIP_TYPESCRIPT) && !is_named(&COMPILER) => Indexer::ScipTypescript,
            Self::Auto | Self::Native => Indexer::Native,
        }
    }

    /// The indexer to run.
    fn choose(self, cx: &Context) -> Indexer {
        let is_missing = |tool| cx.tool_version(tool) == ToolVersion::Missing;
        match (self, self.wanted(|tool| cx.is_tool_named(tool))) {
            (Self::Auto, Indexer::Native) if is_missing(&COMPILER) && !is_missing(&SCIP_TYPESCRIPT) => {
                Indexer::ScipTypescript
            }
            (_, wanted) => wanted,
        }
    }
}

impl Probe for ScipIndexProbe {
    const INFO: ProbeInfo = ProbeInfo::new(ID, "b", "A SCIP index of definitions and references")
        .requires(&[crate::import_graph::ID, TsProjects::ID])
        .tools(&[SCIP_TYPESCRIPT, COMPILER])
        .grammars(crate::grammars::ALL)
        .provides(&[Symbols::KIND])
        .artifacts(&[ARTIFACT])
        .weight(1000)
        .timeout(Duration::from_secs(2 * 3600))
        .rejoins();
    type Config = Config;
    type Slice = ScipIndex;

    fn wanted_tools(config: &Config, named: &[&str]) -> Vec<Tool> {
        match config.indexer.wanted(|tool| named.contains(&tool.name)) {
            Indexer::Native => vec![COMPILER],
            Indexer::ScipTypescript => vec![SCIP_TYPESCRIPT],
        }
    }

    fn run(cx: &Context, config: &Config) -> Result<Outcome<ScipIndex>, ProbeError> {
        let projects = cx.slice::<TsProjects>(TsProjects::ID)?;
        let indexer = config.indexer.choose(cx);
        let is_native = indexer == Indexer::Native;
        // Listing all the sources makes what hides some of them a gap of this slice too.
        let mut components = cx.files(&crate::syntax::source_files());
        components.retain(|file| is_native && COMPONENT_EXTENSIONS.contains(&path::extension(file)));
        let mut slice = ScipIndex {
            indexer: if is_native { "native" } else { SCIP_TYPESCRIPT.name }.to_owned(),
            files_in_repo: components.len()
                + projects.projects.iter().map(|project| project.files.len()).sum::<usize>(),
            markup_extensions: COMPONENT_EXTENSIONS.map(str::to_owned).into(),
            ..ScipIndex::default()
        };
        if slice.files_in_repo == 0 {
            return Ok(Outcome::new(slice).skipped("no TypeScript or JavaScript files"));
        }
        slice.indexer_version =
            if is_native { native::require_compiler(cx) } else { cx.require_tool(&SCIP_TYPESCRIPT) }?;

        let imports = cx.facts_of::<Imports>(crate::import_graph::ID)?;
        let resolver = Resolver::new(cx, Reach::Disk);
        let graph = Graph::new(cx, &resolver, &imports, is_native);
        let projects = projects::with_components(&projects.projects, &components, resolver.layout());
        let mut ledger = Ledger::default();
        let mut admitted = Vec::new();
        for project in projects.iter().filter(|project| !project.files.is_empty()) {
            match &project.error {
                Some(error) => ledger.fail(&project.name, &project.files, ProbeError::failed("broken-project", error)),
                None => {
                    let mut files = project.files.clone();
                    files.retain(|file| ledger.admits(ID, file, graph.size_of(file), config.max_file_bytes));
                    admitted.push((project, files));
                }
            }
        }
        admitted.retain(|(_, files)| !files.is_empty());
        let repository = Repository::new(cx, &resolver, graph, admitted);
        let visible = repository.scopes.iter().flat_map(|scope| &scope.visible);
        for gap in visible.filter_map(|file| repository.graph.refusal_of(file)) {
            ledger.note_refused(gap);
        }

        let files: Vec<&str> = repository.scopes.iter().flat_map(|scope| &scope.files).map(|file| &**file).collect();
        let adapter = ScriptAdapter::new(cx, indexer, &files);
        let index = if is_native { native::index } else { classic::index };
        let parts = index(cx, config, &repository, &adapter, &mut ledger)?;
        if let Some(failure) = ledger.take_failure().filter(|_| parts.documents.is_empty()) {
            return Err(failure);
        }

        let tool = (if is_native { "probe" } else { SCIP_TYPESCRIPT.name }, slice.indexer_version.as_str());
        let documents: Vec<&[u8]> = parts.documents.iter().map(|document| &*document.encoded).collect();
        let bytes = probe_scip::artifact::assemble(tool, &config.project_root, &documents, &parts.external_symbols)?;
        slice.artifact = Some(format!("artifacts/{ARTIFACT}"));
        slice.files_indexed = parts.documents.len();
        slice.indexer_errors = ledger.indexer_errors();
        for (path, names) in parts.incomplete {
            slice.incomplete_references.push(IncompleteReferences { path: path.into(), names: Vec::from_iter(names) });
        }
        slice.not_indexed = ledger.take_not_indexed();

        let converted = parts.documents.into_iter().flat_map(|document| document.converted).collect();
        let mut symbols = probe_scip::link(converted, &parts.external_symbols, &adapter);
        symbols.not_indexed.clone_from(&slice.not_indexed);
        symbols.incomplete_references.clone_from(&slice.incomplete_references);
        symbols.markup_extensions.clone_from(&slice.markup_extensions);
        let summary = summary(&slice, &repository);
        Ok(ledger.report(Outcome::new(slice).provide(symbols).summary(summary).artifact(ARTIFACT, bytes)))
    }
}

fn summary(slice: &ScipIndex, repository: &Repository<'_>) -> String {
    let is_indexed = |file: &String| slice.not_indexed.binary_search_by(|other| other.path.as_str().cmp(file)).is_err();
    let projects = repository.scopes.iter().filter(|scope| scope.files.iter().any(is_indexed)).count();
    let files = text::count(slice.files_in_repo, "file");
    let projects = text::count(projects, "project");
    format!("{} of {files} in {projects}", slice.files_indexed)
}
