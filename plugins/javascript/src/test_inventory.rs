//! `test-inventory`: the test frameworks, the test files of each package, and what all of them depend on.

mod assignment;
mod config;
mod discovery;
mod named_files;
mod patterns;
mod reader;
mod scope;
pub mod slice;
mod test_files;

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Suite, Tests};
use probe_sdk::launch::{Launch, TestRequest};
use probe_sdk::prelude::*;
use probe_sdk::{path, text};

use crate::frameworks::runners;
use crate::project::{Manifest, Reach, Resolver, roles};
use crate::summary;
use crate::summary::test_calls::TestCalls;
use crate::syntax::SCRIPT_EXTENSIONS;
use crate::test_inventory::assignment::Configs;
use crate::test_inventory::config::Config;
pub(crate) use crate::test_inventory::config::Standing;
pub(crate) use crate::test_inventory::discovery::standing_by_name;
use crate::test_inventory::patterns::Patterns;
use crate::test_inventory::slice::{PackageTests, TestInventory};

pub struct TestInventoryProbe;

register!(TestInventoryProbe);

/// Excluded files are not read, so their tests are known by name alone.
fn excluded_tests(cx: &Context, patterns: &Patterns) -> Option<Diagnostic> {
    let mut tests = cx.unlisted().excluded(&Select::extensions(SCRIPT_EXTENSIONS));
    tests.retain(|file| {
        let is_in_jest_folder = file.split('/').any(|name| name == "__tests__") && !roles::is_sample(file);
        roles::is_named_as_test(file) || is_in_jest_folder || patterns.surely_name_as_test(file)
    });
    let (first, others) = tests.split_first()?;
    let what = match others.len() {
        0 => "this test, so it is".to_owned(),
        count => format!("this test and {count} more, so they are"),
    };
    let message = format!("`exclude` in probe.toml hides {what} never selected");
    Some(Diagnostic::new("excluded-tests", message).path(first).blind(probe_sdk::BlindSpotKind::Excluded).scope(others))
}

impl Probe for TestInventoryProbe {
    const INFO: ProbeInfo = ProbeInfo::new(
        TestInventory::ID,
        "a",
        "Test frameworks, test files by package, and their setup and config files",
    )
    .provides(&[Tests::KIND]);
    type Config = NoConfig;
    type Slice = TestInventory;

    fn launches(cx: &Context, request: &TestRequest<'_>) -> Result<Vec<Launch>, ProbeError> {
        crate::launches::find(cx, request)
    }

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<TestInventory>, ProbeError> {
        let resolver = Resolver::new(cx, Reach::Listed);
        let manifests = &resolver.layout().manifests;
        let (all_configs, patterns, mut unread) = discovery::find(cx, &resolver);

        // A name that says "test" is enough. Other candidates may be helpers, and must declare a test.
        let mut candidates = cx.files(&Select::extensions(SCRIPT_EXTENSIONS));
        let has_scripts = !candidates.is_empty();
        candidates.retain(|file| {
            let is_likely = roles::is_named_as_test(file)
                || roles::is_in_test_folder(file)
                || path::file_name(file).contains("test");
            let is_runner_config = roles::is_tool_config(file) && !patterns.surely_name_as_test(file);
            (is_likely || patterns.name_as_test(file)) && !crate::syntax::is_declaration_file(file) && !is_runner_config
        });
        let mut packages: BTreeMap<&str, Vec<(&str, TestCalls)>> = BTreeMap::new();
        for (file, facts) in candidates.iter().zip(summary::read::<TestCalls>(cx, &candidates)) {
            let facts = facts.map_err(|error| unread.push(error.into())).unwrap_or_default();
            if roles::is_named_as_test(file) || facts.declares_tests || patterns.surely_name_as_test(file) {
                let folder = manifests.above(path::parent(file)).next().map_or("", Manifest::folder);
                packages.entry(folder).or_default().push((file, facts));
            }
        }

        let mut slice = TestInventory::default();
        let configs = Configs::new(manifests, &all_configs);
        for (folder, tests) in &packages {
            let files: Vec<&str> = tests.iter().map(|(file, _)| *file).collect();
            let own_runners: Vec<Vec<&str>> =
                tests.iter().map(|(file, facts)| facts.runners(cx, &resolver, file)).collect();
            let imported = tests.iter().flat_map(|(_, facts)| &facts.frameworks).map(String::as_str);
            let used = configs.frameworks_of(folder, &files, &imported.chain(own_runners.concat()).collect());

            let mut groups: BTreeMap<(Option<&str>, Vec<usize>), Vec<&str>> = BTreeMap::new();
            for (&file, own) in files.iter().zip(own_runners) {
                let runners = if own.is_empty() { configs.likely_runners(file, folder, &used) } else { own };
                for &runner in &runners {
                    groups.entry((Some(runner), configs.of_test(runner, file, folder))).or_default().push(file);
                }
                if runners.is_empty() {
                    groups.entry((None, Vec::new())).or_default().push(file);
                }
            }
            let suites = groups.into_iter().map(|((runner, positions), tests)| {
                suite(Suite::new(runner, tests), positions.into_iter().map(|position| &all_configs[position]), &files)
            });
            let mut suites: Vec<Suite> = suites.collect();

            let mut package = PackageTests {
                name: manifests.in_folder(folder).and_then(Manifest::name).map(str::to_owned),
                path: path::shown(folder).to_owned(),
                ..PackageTests::default()
            };
            let runners = suites.iter().filter_map(|suite| suite.runner.clone());
            package.frameworks = sorted(used.iter().map(|framework| framework.name.to_owned()).chain(runners));
            package.config_files = sorted(suites.iter().flat_map(|suite| suite.config_files.clone()));
            package.setup_files = sorted(suites.iter().flat_map(|suite| suite.setup_files.clone()));
            package.test_files = files.into_iter().map(str::to_owned).collect();
            slice.packages.push(package);
            // A manifest that holds a runner's settings is judged by what changed in it.
            suites
                .iter_mut()
                .for_each(|suite| suite.config_files.retain(|file| path::file_name(file) != "package.json"));
            slice.suites.extend(suites);
        }
        slice.known_runners = sorted(runners().map(|runner| runner.name.to_owned()));
        let frameworks: BTreeSet<&String> = slice.packages.iter().flat_map(|package| &package.frameworks).collect();
        slice.frameworks = frameworks.into_iter().cloned().collect();

        let files = slice.packages.iter().map(|package| package.test_files.len()).sum();
        let summary =
            [text::count(files, "test file")].iter().chain(&slice.frameworks).cloned().collect::<Vec<_>>().join(", ");
        let excluded = excluded_tests(cx, &patterns);
        let tests = Tests { suites: slice.suites.clone(), known_runners: slice.known_runners.clone() };
        let outcome = Outcome::new(slice).provide(tests).notes(excluded).gaps(unread).gaps(manifests.faults().to_vec());
        Ok(if has_scripts { outcome.summary(summary) } else { outcome.skipped("no TypeScript or JavaScript files") })
    }
}

fn suite<'a>(mut suite: Suite, configs: impl Iterator<Item = &'a Config> + Clone, all_tests: &[&str]) -> Suite {
    let is_no_test = |file: &&String| all_tests.binary_search(&file.as_str()).is_err();
    let setup_files =
        configs.clone().flat_map(|config| config.setup_files.iter().filter(is_no_test).chain(&config.setup_tests));
    suite.setup_files = sorted(setup_files.cloned());
    suite.config_files = sorted(configs.flat_map(|config| config.config_files.iter().cloned()));
    suite
}

fn sorted(items: impl Iterator<Item = String>) -> Vec<String> {
    items.collect::<BTreeSet<_>>().into_iter().collect()
}
