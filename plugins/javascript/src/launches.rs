//! Where each test runner is started, and with which config. [`reporting`] makes it report.

mod reporting;
mod script;

use std::collections::BTreeMap;

use probe_sdk::facts::{Suite, Tests};
use probe_sdk::launch::{Launch, TestRequest};
use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::frameworks::{Runner, runners};
use crate::project::{Manifest, Manifests};
use crate::test_inventory::slice::TestInventory;
use crate::test_inventory::{Standing, standing_by_name};

pub(crate) fn find(cx: &Context, request: &TestRequest<'_>) -> Result<Vec<Launch>, ProbeError> {
    if runners().all(|runner| request.tests_of(runner.name).next().is_none()) {
        return Ok(Vec::new());
    }
    let all = cx.facts_of::<Tests>(TestInventory::ID)?;
    let manifests = Manifests::load(cx);
    let mut launches: BTreeMap<(&str, &str, Option<&str>), Option<Launch>> = BTreeMap::new();
    for runner in runners() {
        let Some(wanted) = request.tests.get(runner.name) else { continue };
        let mut configs = cx.files(&Select::names(
            runner.configs.iter().chain(runner.shared_setting.map_or(&[][..], |_| runner.shared_configs)).copied(),
        ));
        configs.retain(|file| (runner.is_config)(path::file_name(file)));
        for suite in all.suites.iter().filter(|suite| suite.runner.as_deref() == Some(runner.name)) {
            for test in suite.tests.iter().filter(|test| wanted.contains(*test)) {
                let (folder, config) = start_of(runner, suite, &configs, &manifests, test);
                let new = || launch(cx, runner, folder, config, &manifests, request);
                if let Some(launch) = launches.entry((runner.name, folder, config)).or_insert_with(new) {
                    launch.tests.push((test.clone(), reporting::argument(runner, launch.path_to(test))));
                }
            }
        }
    }
    Ok(launches.into_values().flatten().collect())
}

/// The folder to start in, and the config to name if the runner would not take it unasked.
fn start_of<'a>(
    runner: &Runner,
    suite: &Suite,
    configs: &[&'a str],
    manifests: &'a Manifests,
    test: &str,
) -> (&'a str, Option<&'a str>) {
    let is_run_in = |manifest: &&Manifest| {
        script::command(manifest, runner).is_some()
            || runner.field.is_some_and(|field| manifest.json.get(field).is_some())
    };
    let mut own: Vec<&str> =
        configs.iter().copied().filter(|file| suite.config_files.iter().any(|own| own == file)).collect();
    let is_taken_unasked = |file: &str| matches!(standing_by_name(file), Standing::Default | Standing::Parent);
    // A config may import another, so one that is around the test goes first, and of those the nearest.
    own.sort_by_key(|file| {
        (path::is_inside(test, path::parent(file)), path::parent(file).len(), is_taken_unasked(file))
    });
    let around = || manifests.above(path::parent(test));
    let package = around().find(is_run_in).or_else(|| around().find(|manifest| runner.is_declared_by(manifest)));
    let package = package.or_else(|| around().next()).map_or("", Manifest::folder);
    let Some(config) = own.pop().filter(|file| {
        path::is_inside(path::parent(file), package) || !around().any(|own| own.folder() == package && is_run_in(&own))
    }) else {
        return (package, None);
    };
    let folder = manifests.above(path::parent(config)).next().map_or(path::parent(config), Manifest::folder);
    // A config in a subfolder is a project of the one that its package has.
    let has_a_parent = own.iter().any(|file| path::parent(file) == folder && is_taken_unasked(file));
    let is_unasked = if path::parent(config) == folder { is_taken_unasked(config) } else { has_a_parent };
    (folder, (!is_unasked).then_some(config))
}

/// `None` for a runner that takes no list of files.
fn launch(
    cx: &Context,
    runner: &Runner,
    folder: &str,
    config: Option<&str>,
    manifests: &Manifests,
    request: &TestRequest<'_>,
) -> Option<Launch> {
    let mut launch = Launch::new(runner.name, folder);
    let (program, words) = reporting::set_up(runner, &mut launch, request)?.split_first()?;
    let with_words = |start: Vec<String>| [start, words.iter().map(|word| (*word).to_owned()).collect()].concat();
    if !runner.modules.iter().all(|module| module.contains(':')) {
        let installed =
            path::ancestors(folder).map(|above| path::child(above, &format!("node_modules/.bin/{program}")));
        launch.programs.extend(installed.map(|file| with_words(vec![path::relative(folder, &file)])));
        // Plug'n'Play has no node_modules.
        if path::ancestors(folder).any(|above| cx.resolve(&path::child(above, ".yarnrc.yml")).is_some()) {
            launch.programs.push(with_words(vec!["yarn".to_owned(), (*program).to_owned()]));
        }
    }
    launch.programs.push(with_words(vec![(*program).to_owned()]));
    launch.remedy = "install the project's dependencies".to_owned();
    if let Some(command) = manifests.in_folder(folder).and_then(|manifest| script::command(manifest, runner)) {
        script::take_setup(&command, config.is_some(), &mut launch);
    }
    launch.options.extend(config.map(|file| format!("--config={}", launch.path_to(file))));
    Some(launch)
}
