//! What a package's script adds to its runner's command.

use probe_sdk::launch::Launch;

use crate::frameworks::Runner;
use crate::project::Manifest;
use crate::project::documents::entries;

/// The options that set a runner up and take a value. The others choose tests, reporters or a mode, which `probe test` does itself.
#[rustfmt::skip]
const WITH_VALUE: [&str; 16] = [
    "--conditions", "--env", "--env-file", "--environment", "--experimental-loader", "--file", "--import", "--loader", "--node-option", "--pool",
    "--require", "--root", "--rootDir", "--testTimeout", "--timeout", "-r",
];
const CONFIG: [&str; 2] = ["--config", "-c"];
/// The starts of those that take none.
#[rustfmt::skip]
const WITHOUT_VALUE: [&str; 10] = [
    "--allow-", "--dom", "--exit", "--experimental-", "--expose-gc", "--forceExit", "--globals", "--no-", "--runInBand", "--typecheck",
];

/// The words of the command that runs `runner`, from the script `test` or else from the one with the shortest name.
pub(super) fn command(manifest: &Manifest, runner: &Runner) -> Option<Vec<String>> {
    let mut scripts: Vec<_> = entries(&manifest.json["scripts"]).collect();
    scripts.sort_by_key(|(name, _)| (!name.starts_with("test"), name.len()));
    let commands =
        scripts.into_iter().filter_map(|(_, script)| script.as_str()).flat_map(|script| script.split(['&', ';', '|']));
    commands.filter_map(shlex::split).find(|words| runner.is_run_by(&Vec::from_iter(words.iter().map(String::as_str))))
}

/// Gives the launch the command's variables and its setup. With `has_config`, the command's own config is left out.
pub(super) fn take_setup(command: &[String], has_config: bool, launch: &mut Launch) {
    let mut words = command.iter();
    while let Some(word) = words.next() {
        let (name, value) = word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
        let is_a_variable =
            name.chars().all(|letter| letter.is_ascii_uppercase() || letter.is_ascii_digit() || letter == '_');
        match value {
            Some(value) if name == "NODE_OPTIONS" => {
                launch.prepended.push((name.to_owned(), value.replace("$NODE_OPTIONS", ""), ' '));
            }
            Some(value) if is_a_variable && !value.contains('$') => {
                launch.variables.push((name.to_owned(), value.to_owned()))
            }
            _ if WITH_VALUE.contains(&name) || (CONFIG.contains(&name) && !has_config) => {
                launch.options.push(word.clone());
                if value.is_none() {
                    launch.options.extend(words.next().cloned());
                }
            }
            _ if WITHOUT_VALUE.iter().any(|start| word.starts_with(start)) && !word.contains("coverage") => {
                launch.options.push(word.clone());
            }
            _ => {}
        }
    }
}
