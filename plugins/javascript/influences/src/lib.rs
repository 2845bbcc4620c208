//! `influences`: the ways in which one file depends on another without importing it. Each has a module of its own.

mod aliases;
mod mocks;
mod repository;
mod runners;
mod strings;
mod variants;

use probe_js_project::roles;
use probe_sdk::facts::{EdgeKind, Imports, Influence, Influences, Suite, Tests};
use probe_sdk::prelude::*;
use probe_sdk::{path, text};
use probe_slices::packages::Packages;
use probe_slices::test_inventory::TestInventory;

use crate::repository::Repository;

pub struct InfluencesProbe;

register!(InfluencesProbe);

/// What depends on what without an import.
#[derive(Default, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
#[non_exhaustive]
pub struct Slice {
    pub influences: Vec<Influence>,
    /// The scripts that declare no test, but that a runner runs for where they are.
    #[garde(dive)]
    pub suites: Vec<Suite>,
}

impl Probe for InfluencesProbe {
    const INFO: ProbeInfo = ProbeInfo::new(
        "influences",
        "b",
        "What depends on a file without importing it, such as by a mock or a snapshot",
    )
    .requires(&[Packages::ID, TestInventory::ID])
    .reads(&[Imports::KIND])
    .provides(&[Influences::KIND, Tests::KIND]);
    type Config = NoConfig;
    type Slice = Slice;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Slice>, ProbeError> {
        let (graph, packages) = (cx.all::<Imports>()?, cx.slice::<Packages>(Packages::ID)?);
        let inventory = cx.slice::<TestInventory>(TestInventory::ID)?;
        let mut repository = Repository::new(cx, &graph, &packages, &inventory);
        if repository.scripts.is_empty() {
            return Ok(Outcome::new(Slice::default()).skipped("no TypeScript or JavaScript files"));
        }
        let suites = runners::tests_by_place(&repository);
        repository.tests.extend(suites.iter().flat_map(|suite| &suite.tests).map(String::as_str));

        let mut influences = runners::snapshots(&repository);
        influences.extend(computed_imports(&repository));
        influences.extend(jsx_runtimes(&repository));
        influences.extend(variants::find(&repository));
        influences.extend(mocks::find(&repository));
        influences.extend(strings::started_scripts(&repository));
        influences.extend(strings::named_by_tests(&repository));
        influences.extend(aliases::find(&repository));
        influences.retain(|influence| {
            !influence.dependents.is_empty() && influence.files.len() + influence.folders.len() > 0
        });
        let summary = text::count(influences.len(), "influence");
        Ok(Outcome::new(Slice { influences, suites }).summary(summary).gaps(cx.inherited_gaps()))
    }
}

/// The edges of a computed import take each computed part for one name, but it may hold slashes.
fn computed_imports(repository: &Repository<'_>) -> Vec<Influence> {
    let mut found = Vec::new();
    for file in repository.scripts.iter().filter(|file| !file.computed_imports.is_empty()) {
        let edges = file
            .imports
            .iter()
            .filter(|edge| edge.kind == EdgeKind::Glob && file.computed_imports.contains(&edge.line));
        let folders = edges.filter_map(|edge| {
            let (_, computed) = edge.specifier.split_once('*')?;
            path::ancestors(path::parent(edge.target.as_deref()?)).nth(computed.matches('/').count())
        });
        found.push(Influence::of_folders([&file.path], "computes an import in the folder of", folders));
    }
    found
}

fn jsx_runtimes(repository: &Repository<'_>) -> Option<Influence> {
    let scripts = || repository.scripts.iter().map(|file| file.path.as_str());
    let is_runtime = |file: &&str| {
        matches!(roles::module_name(file), "jsx-runtime" | "jsx-dev-runtime") && !repository.tests.contains(file)
    };
    let runtimes: Vec<&str> = scripts().filter(is_runtime).collect();
    let with_jsx = scripts().filter(|file| matches!(path::extension(file), "jsx" | "tsx"));
    (!runtimes.is_empty()).then(|| Influence::new(with_jsx, "may have its JSX compiled to calls into", runtimes))
}
