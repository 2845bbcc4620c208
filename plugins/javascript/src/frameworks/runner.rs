//! The further columns of a test runner's table.

use std::sync::LazyLock;

use probe_sdk::facts::File;
use probe_sdk::path;

use crate::configs::Value;
use crate::influences::Repository;
use crate::project::Manifest;

type Names = &'static [&'static str];
/// Takes the projects of a config, the folder that they count from, and the scripts in it.
type FindSetupTests = fn(&[&Value], &str, &[&str]) -> Vec<String>;

pub(crate) struct Runner {
    /// As `--runner` takes it.
    pub(crate) name: &'static str,
    /// The packages that provide it, and the modules that its tests import.
    pub(crate) modules: Names,
    /// The words that run it in a script.
    pub(crate) command: Names,
    /// Its tests can run without importing it.
    pub(crate) has_globals: bool,
    pub(crate) drives_a_browser: bool,
    /// Whether a test's path shows that it is this runner's. It is then taken for no other test that imports no runner.
    pub(crate) claims: Option<fn(&str) -> bool>,
    /// Whether it runs a script in a test folder that declares no test.
    pub(crate) runs_by_place: Option<fn(&Repository<'_>, &File) -> bool>,

    /// The names of its configs. A name may hold one `*`.
    pub(crate) configs: Names,
    /// Sorts out the other files that have such a name.
    pub(crate) is_config: fn(&str) -> bool,
    /// Other tools' configs that it reads as well.
    pub(crate) shared_configs: Names,
    /// The setting that makes one of those its own.
    pub(crate) shared_setting: Option<&'static str>,
    /// The field of package.json that can hold its config.
    pub(crate) field: Option<&'static str>,
    /// The paths in its config count from where it is started, and not from the config.
    pub(crate) counts_from_start: bool,

    /// The settings whose strings name files that load before or around every test. These and the next two are looked
    /// for in the configs of all runners, since presets and wrappers carry them from one to another.
    pub(crate) setup_settings: Names,
    /// The settings whose strings name further configs.
    pub(crate) base_settings: Names,
    /// The settings whose strings are globs of tests.
    pub(crate) pattern_settings: Names,
    /// Globs of the setup files that it, or a tool that wraps it, loads unasked. They count from a config or a package.
    pub(crate) usual_setup: Names,
    pub(crate) selection: Option<Selection>,
    /// Finds the tests that run around all others. A runner that has these runs all its projects as one config.
    pub(crate) setup_tests: Option<FindSetupTests>,
}

/// The settings that limit which tests a config runs. Each is a path of keys, such as `test.include`.
pub(crate) struct Selection {
    /// Without it, the config may run any test.
    pub(crate) only: &'static str,
    /// It holds folders, and not globs.
    pub(crate) names_folders: bool,
    /// They add to `only`.
    pub(crate) also: Names,
    pub(crate) except: Option<&'static str>,
    /// They change what the others count from.
    pub(crate) moved_by: Names,
}

pub(crate) fn runners() -> impl Iterator<Item = &'static Runner> + Clone {
    static RUNNERS: LazyLock<Vec<&Runner>> =
        LazyLock::new(|| super::all().filter_map(|framework| framework.runner.as_ref()).collect());
    RUNNERS.iter().copied()
}

impl Runner {
    pub(super) const fn new(name: &'static str, modules: Names, command: Names) -> Self {
        Self {
            name,
            modules,
            command,
            has_globals: false,
            drives_a_browser: false,
            claims: None,
            runs_by_place: None,
            configs: &[],
            is_config: |_| true,
            shared_configs: &[],
            shared_setting: None,
            field: None,
            counts_from_start: false,
            setup_settings: &[],
            base_settings: &[],
            pattern_settings: &[],
            usual_setup: &[],
            selection: None,
            setup_tests: None,
        }
    }

    pub(crate) fn of_module(specifier: &str) -> Option<&'static Self> {
        runners().find(|runner| runner.modules.contains(&specifier))
    }

    pub(crate) fn is_declared_by(&self, manifest: &Manifest) -> bool {
        self.modules.iter().any(|module| manifest.dependency(module).is_some())
    }

    /// Whether one command of a script, split into words, runs it.
    pub(crate) fn is_run_by(&self, words: &[&str]) -> bool {
        let Some((program, arguments)) = self.command.split_first() else { return false };
        let Some(start) = words.iter().position(|word| path::file_name(word) == *program) else { return false };
        // `bun run test` runs a script, not bun's runner.
        let runs_a_script = words.get(start + 1) == Some(&"run");
        arguments.is_empty() || (!runs_a_script && arguments.iter().all(|word| words[start..].contains(word)))
    }
}

/// For a runner whose configs have many names. `vitest.setup.ts` and `jest-utils.ts` are not configs.
pub(super) fn is_named_as_config(name: &str) -> bool {
    ["config", "workspace", "projects", ".preset", ".json"].iter().any(|word| name.contains(word))
}
