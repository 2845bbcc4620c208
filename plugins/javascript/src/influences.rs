//! `influences`: the ways in which one file depends on another without importing it. Each has a module of its own.

mod aliases;
mod app;
mod beside;
mod computed;
mod loaders;
mod repository;
mod runners;
mod served;
mod strings;
mod test_aliases;
mod variants;

use probe_sdk::facts::{Imports, Influence, Influences, Tests};
use probe_sdk::prelude::*;
use probe_sdk::{path, text};

pub(crate) use self::app::App;
pub(crate) use self::repository::Repository;
pub(crate) use self::strings::starts_programs;
use crate::frameworks;
use crate::packages::slice::Packages;
use crate::project::roles;
use crate::test_inventory::slice::TestInventory;

pub(crate) struct InfluencesProbe;

register!(InfluencesProbe);

impl Probe for InfluencesProbe {
    const INFO: ProbeInfo = ProbeInfo::new(
        "influences",
        "b",
        "What depends on a file without importing it, such as by a mock or a snapshot",
    )
    .part_of(TestInventory::ID)
    .requires(&[Packages::ID, TestInventory::ID])
    .reads(&[Imports::KIND])
    .provides(&[Influences::KIND, Tests::KIND])
    .follows_moves()
    .rejoins();
    type Config = NoConfig;
    type Slice = Influences;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Influences>, ProbeError> {
        let graph = cx.all::<Imports>()?;
        let packages = cx.slice::<Packages>(Packages::ID)?;
        let inventory = cx.slice::<TestInventory>(TestInventory::ID)?;
        let mut repository = Repository::new(cx, &graph, &packages, &inventory);
        if repository.scripts.is_empty() {
            return Ok(Outcome::new(Influences::default()).skipped("no TypeScript or JavaScript files"));
        }
        let suites = runners::tests_by_place(&repository);
        repository.tests.extend(suites.iter().flat_map(|suite| &suite.tests).map(String::as_str));

        let mut influences = runners::snapshots(&repository);
        let mut loading = computed::find(&repository);
        loading.extend(jsx_runtimes(&repository));
        loading.extend(variants::find(&repository));
        loading.extend(aliases::find(&repository));
        loading.extend(test_aliases::find(&repository));
        loading.extend(loaders::find(&repository));
        // An alias for types alone would be in a tsconfig, and so be known.
        influences.extend(
            loading.into_iter().map(|influence| if influence.type_only { influence } else { influence.loading() }),
        );
        for find in frameworks::all().filter_map(|framework| framework.influences) {
            influences.extend(find(&repository));
        }
        influences.extend(strings::started_scripts(&repository));
        influences.extend(beside::find(&repository));
        influences.extend(served::find(&repository));
        influences.retain(|influence| {
            let has_effect = influence.files.len() + influence.folders.len() > 0 || influence.computed_line.is_some();
            has_effect && !influence.dependents.is_empty()
        });
        let summary = text::count(influences.len(), "influence");
        let clients = served::all_browser_tests(&repository);
        let tests = Tests { suites, ..Tests::default() };
        Ok(Outcome::new(Influences { influences, clients, ..Influences::default() })
            .provide(tests)
            .summary(summary)
            .gaps(cx.inherited_gaps()))
    }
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
