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
    /// Its tests can run without importing it.
    pub(crate) has_globals: bool,
    /// Globs of the setup files that it, or a tool that wraps it, loads unasked. They count from a config or a package.
    pub(crate) usual_setup: &'static [&'static str],
}

const fn framework(
    name: &'static str,
    modules: &'static [&'static str],
    command: &'static [&'static str],
    configs: &'static [&'static str],
) -> Framework {
    Framework {
        name,
        modules,
        command,
        configs,
        shared_configs: &[],
        field: None,
        has_globals: false,
        usual_setup: &[],
    }
}

pub(crate) static FRAMEWORKS: [Framework; 13] = [
    Framework {
        shared_configs: &["vite.config.*"],
        has_globals: true,
        ..framework("vitest", &["vitest", "vite-plus/test"], &["vitest"], &["vitest.*", "vitest-*", ".vitest.config*"])
    },
    Framework {
        shared_configs: &["babel.config.*", ".babelrc*", ".swcrc"],
        field: Some("jest"),
        has_globals: true,
        usual_setup: &["src/setupTests.*"],
        ..framework(
            "jest",
            &["jest", "@jest/globals", "ts-jest", "react-scripts", "jest-expo"],
            &["jest"],
            &["jest.*", "jest-*", ".jestconfig*"],
        )
    },
    Framework { field: Some("mocha"), has_globals: true, ..framework("mocha", &["mocha"], &["mocha"], &[".mocharc*"]) },
    Framework { field: Some("ava"), ..framework("ava", &["ava"], &["ava"], &["ava.config.*"]) },
    framework(
        "playwright",
        &["@playwright/test", "playwright/test", "@playwright/experimental-ct-react", "@nuxt/test-utils/playwright"],
        &["playwright", "test"],
        &["playwright*"],
    ),
    Framework {
        has_globals: true,
        usual_setup: &["cypress/support/{e2e,component,index}.*", "src/support/{e2e,component}.*"],
        ..framework("cypress", &["cypress"], &["cypress"], &["cypress*"])
    },
    Framework {
        has_globals: true,
        usual_setup: &["spec/helpers/**"],
        ..framework("jasmine", &["jasmine", "jasmine-core"], &["jasmine"], &["jasmine.json", "jasmine.mjs"])
    },
    Framework {
        has_globals: true,
        usual_setup: &["src/{test,test-setup,polyfills}.ts"],
        ..framework("karma", &["karma"], &["karma"], &["karma.conf.*"])
    },
    framework("tap", &["tap"], &["tap"], &[".taprc"]),
    framework("uvu", &["uvu"], &["uvu"], &[]),
    framework("node:test", &["node:test"], &["node", "--test"], &[]),
    Framework {
        shared_configs: &["bunfig.toml"],
        has_globals: true,
        ..framework("bun:test", &["bun:test"], &["bun", "test"], &[])
    },
    Framework { shared_configs: &["deno.json*"], ..framework("deno", &[], &["deno", "test"], &[]) },
];

impl Framework {
    pub(crate) fn of_module(specifier: &str) -> Option<&'static Self> {
        FRAMEWORKS.iter().find(|framework| framework.modules.contains(&specifier))
    }

    pub(crate) fn is_declared_by(&self, manifest: &crate::project::Manifest) -> bool {
        self.modules.iter().any(|module| manifest.dependency(module).is_some())
    }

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
