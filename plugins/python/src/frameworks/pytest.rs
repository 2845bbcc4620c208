//! pytest, with its fixtures and pytest-mock's: what it collects, and what it loads before a test.

mod collection;
mod config;
mod patterns;

use probe_sdk::path;

use self::collection::Collection;
pub(crate) use self::config::{Config, ImportMode};
use super::{Call, Effect, Framework, django};
use crate::layout::Project;
use crate::manifest::entry_point_module;
use crate::resolver::Repository;

pub(super) const TABLE: Framework = Framework {
    distributions: &[("pytest", &["pytest", "_pytest"])],
    calls: &[
        Call::anywhere("importorskip", Effect::LoadsIfPresent),
        Call::anywhere("raises", Effect::ExpectsError),
        Call::anywhere("setenv", Effect::SetsEnvironmentVariable),
        Call::anywhere("syspath_prepend", Effect::AddsSearchPath),
        Call { name: "patch", receivers: &[Some("mocker")], effect: Effect::Patches },
    ],
    module_lists: &["pytest_plugins"],
    program_starters: &["script_runner"],
    ..Framework::EMPTY
};

pub(crate) const RUNNER: &str = "pytest";
/// In the order in which it tries them.
pub(crate) const CONFIG_FILES: [&str; 7] =
    ["pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"];
/// It loads each file of this name above a test.
pub(crate) const CONFTEST: &str = "conftest.py";
/// The variables of a conftest.py that list paths to leave out, and patterns of them.
pub(crate) const IGNORE_LISTS: [&str; 2] = ["collect_ignore", "collect_ignore_glob"];
/// Where a manifest declares plugins.
const PLUGIN_KEYS: [&str; 2] = ["project/entry-points/pytest11/*", "tool/poetry/plugins/pytest11/*"];

/// Whether it collects a file of this name by default.
pub(crate) fn is_test_name(name: &str) -> bool {
    name.starts_with("test_") || name.ends_with("_test.py")
}

/// Whether the distribution may be one of its plugins, which load without an import.
pub(crate) fn may_be_plugin(distribution: &str) -> bool {
    distribution.starts_with("pytest")
}

/// A file that it loads wherever the project is installed.
pub(crate) struct Plugin<'a> {
    project: &'a Project<'a>,
    file: &'a str,
}

pub(crate) fn plugins<'a>(repository: &'a Repository<'a>) -> Vec<Plugin<'a>> {
    let mut found = Vec::new();
    for project in repository.layout.projects.values() {
        for manifest in &project.files {
            for target in repository.layout.manifests[manifest].strings(&PLUGIN_KEYS) {
                if let Some(file) = repository.resolver(manifest).file_of(entry_point_module(target)) {
                    found.push(Plugin { project, file });
                }
            }
        }
    }
    found
}

/// pytest with one config, or with its defaults.
pub(crate) struct Pytest<'a> {
    repository: &'a Repository<'a>,
    pub(crate) collection: Collection<'a>,
    /// The plugins and the Django settings that the config names.
    named_files: Vec<&'a str>,
}

impl<'a> Pytest<'a> {
    /// `files` are all that the repository has, sorted.
    pub(crate) fn new(repository: &'a Repository<'a>, config: &Config<'a>, files: &[&str]) -> Self {
        let modules = config.option_values("-p").into_iter().chain(django::settings_in(config));
        let resolver = repository.resolver(config.file);
        let named_files = modules.filter_map(|module| resolver.file_of(module)).collect();
        Self { repository, collection: Collection::new(repository, config, files), named_files }
    }

    /// A conftest.py above the config counts too, since pytest may be run from further up.
    pub(crate) fn setup_files(&self, test: &str, plugins: &[Plugin<'a>]) -> Vec<&'a str> {
        let mut files: Vec<&str> = self.repository.conftests_above(test).map(|conftest| conftest.path).collect();
        files.extend(&self.named_files);
        for Plugin { project, file } in plugins {
            if path::is_inside(test, project.folder) || self.repository.layout.is_linked(test, project) {
                files.push(file);
            }
        }
        files
    }
}
