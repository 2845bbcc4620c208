//! How each test framework shows itself.

pub(crate) struct Framework {
    pub(crate) name: &'static str,
    /// The packages that provide it, and the modules that its tests import.
    pub(crate) modules: &'static [&'static str],
    /// The words that run it in a script.
    pub(crate) command: &'static [&'static str],
    /// The names of its configs.
    pub(crate) configs: &'static [&'static str],
    /// Other tools' configs that it reads as well.
    pub(crate) shared_configs: &'static [&'static str],
    /// The field of package.json that can hold its config.
    pub(crate) field: Option<&'static str>,
}

const fn framework(
    name: &'static str,
    modules: &'static [&'static str],
    command: &'static [&'static str],
    configs: &'static [&'static str],
) -> Framework {
    Framework { name, modules, command, configs, shared_configs: &[], field: None }
}

pub(crate) const FRAMEWORKS: [Framework; 13] = [
    Framework {
        shared_configs: &["vite.config.*"],
        ..framework("vitest", &["vitest"], &["vitest"], &["vitest.*", ".vitest.config*"])
    },
    Framework {
        shared_configs: &["babel.config.*", ".babelrc*", ".swcrc"],
        field: Some("jest"),
        ..framework(
            "jest",
            &["jest", "@jest/globals", "ts-jest"],
            &["jest"],
            &["jest.config*", "jest.preset*", "jest-*", ".jestconfig*"],
        )
    },
    Framework { field: Some("mocha"), ..framework("mocha", &["mocha"], &["mocha"], &[".mocharc*"]) },
    Framework { field: Some("ava"), ..framework("ava", &["ava"], &["ava"], &["ava.config.*"]) },
    framework("playwright", &["@playwright/test"], &["playwright", "test"], &["playwright.config.*"]),
    framework("cypress", &["cypress"], &["cypress"], &["cypress.config.*"]),
    framework("jasmine", &["jasmine", "jasmine-core"], &["jasmine"], &["jasmine.json"]),
    framework("karma", &["karma"], &["karma"], &["karma.conf.*"]),
    framework("tap", &["tap"], &["tap"], &[".taprc"]),
    framework("uvu", &["uvu"], &["uvu"], &[]),
    framework("node:test", &["node:test"], &["node", "--test"], &[]),
    Framework { shared_configs: &["bunfig.toml"], ..framework("bun:test", &["bun:test"], &["bun", "test"], &[]) },
    Framework { shared_configs: &["deno.json*"], ..framework("deno", &[], &["deno", "test"], &[]) },
];

impl Framework {
    /// Whether one command of a script, split into words, runs it.
    pub(crate) fn is_run_by(&self, words: &[&str]) -> bool {
        let program = words.iter().position(|word| probe_sdk::path::file_name(word) == self.command[0]);
        // `bun run test` runs a script, not bun's runner.
        let is_runner = |at: usize| {
            words.get(at + 1) != Some(&"run") && self.command[1..].iter().all(|word| words[at..].contains(word))
        };
        program.is_some_and(|at| self.command.len() == 1 || is_runner(at))
    }
}
