//! Applies probe.toml and the user's arguments to the probes' launches.

use std::collections::{BTreeMap, BTreeSet};

use probe_engine::{Config, TestCommand};
use probe_sdk::launch::Launch;
use probe_sdk::path;

pub(crate) struct Plan {
    pub(crate) launch: Launch,
    /// Its command is from probe.toml, and so may run the tests where no report comes back from.
    pub(crate) is_replaced: bool,
}

/// `tests` are all that are asked for, by runner. A command in probe.toml also takes those that have no launch.
pub(crate) fn with_settings(
    mut launches: Vec<Launch>,
    tests: &BTreeMap<String, BTreeSet<String>>,
    config: &Config,
) -> Vec<Plan> {
    let commands = &config.test.commands;
    let command_for = |runner: &str, test: &str| {
        commands.iter().rposition(|own| {
            own.runner == runner && own.folder.as_ref().is_none_or(|folder| path::is_inside(test, folder))
        })
    };
    let taken: BTreeSet<String> =
        launches.iter().flat_map(|launch| &launch.tests).map(|(test, _)| test.clone()).collect();
    for (runner, own) in tests {
        let mut launch = Launch::new(runner, "");
        launch.read = None;
        let others = own.iter().filter(|test| !taken.contains(*test) && command_for(runner, test).is_some());
        launch.tests = others.map(|test| (test.clone(), launch.path_to(test))).collect();
        launches.push(launch);
    }

    let mut plans = Vec::new();
    for mut launch in launches {
        let mut by_command: BTreeMap<Option<usize>, Vec<(String, String)>> = BTreeMap::new();
        for (test, argument) in std::mem::take(&mut launch.tests) {
            by_command.entry(command_for(&launch.runner, &test)).or_default().push((test, argument));
        }
        for (position, tests) in by_command {
            let mut own = launch.clone();
            own.tests = tests;
            if let Some(position) = position {
                replace(&mut own, &commands[position]);
            }
            plans.push(Plan { launch: own, is_replaced: position.is_some() });
        }
    }
    plans
}

fn replace(launch: &mut Launch, command: &TestCommand) {
    launch.programs = vec![command.command.clone()];
    launch.options.clear();
    launch.remedy = "install it".to_owned();
    // An argument that is no path, such as the name of a module, holds only in the runner's own folder.
    let takes_paths = launch.tests.iter().all(|(test, argument)| *argument == launch.path_to(test));
    if let Some(folder) = command.folder.as_ref().filter(|_| takes_paths) {
        launch.folder.clone_from(folder);
        launch.tests = launch.tests.iter().map(|(test, _)| (test.clone(), launch.path_to(test))).collect();
    }
}

/// The arguments that may change which tests run, or what they do.
pub(crate) fn significant(arguments: &[String], plans: &[Plan]) -> Vec<String> {
    let neutral: BTreeSet<&str> = plans.iter().flat_map(|plan| plan.launch.neutral_options).copied().collect();
    let mut kept = Vec::new();
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        let has_its_value = |option: &&str| {
            let is_short = |name: &&str| {
                name.len() == 2 && argument.strip_prefix(name).is_some_and(|value| value.parse::<u32>().is_ok())
            };
            option.strip_suffix('=').is_some_and(|name| argument.starts_with(option) || is_short(&name))
        };
        if neutral.contains(format!("{argument}=").as_str()) {
            arguments.next();
        } else if !neutral.contains(argument.as_str()) && !neutral.iter().any(has_its_value) {
            kept.push(argument.clone());
        }
    }
    kept
}
