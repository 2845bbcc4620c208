//! Jest.

use std::cell::LazyCell;

use probe_sdk::facts::{File, Influence};
use probe_sdk::prelude::*;
use rustc_hash::FxHashMap;

use super::runner::is_named_as_config;
use super::{Framework, Runner, Selection};
use crate::influences::Repository;
use crate::project::roles::without_extension;

pub(super) const TABLES: &[Framework] = &[Framework {
    alias_configs: &["jest.*"],
    tool_files: &["jest-preset."],
    support_folders: &["__mocks__"],
    influences: Some(manual_mocks),
    loads: &["ts-node"],
    plugin_word: Some("jest"),
    runner: Some(Runner {
        has_globals: true,
        runs_by_place: Some(runs_by_place),
        configs: &["jest.*", "jest-*", ".jestconfig*"],
        is_config: is_named_as_config,
        shared_configs: &["babel.config.*", ".babelrc*", ".swcrc"],
        field: Some("jest"),
        setup_settings: &[
            "globalSetup",
            "globalTeardown",
            "moduleNameMapper",
            "reporters",
            "resolver",
            "runner",
            "setupFiles",
            "setupFilesAfterEnv",
            "snapshotResolver",
            "snapshotSerializers",
            "testEnvironment",
            "testRunner",
            "testSequencer",
            "transform",
        ],
        base_settings: &["configFile", "preset", "tsconfig"],
        pattern_settings: &["testMatch"],
        usual_setup: &["src/setupTests.*"],
        selection: Some(Selection { only: "testMatch", names_folders: false, also: &[], except: None, moved_by: &[] }),
        ..Runner::new("jest", &["jest", "@jest/globals", "ts-jest", "react-scripts", "jest-expo"], &["jest"])
    }),
    ..Framework::new("Jest", &["jest"])
}];

fn runs_by_place(repository: &Repository<'_>, file: &File) -> bool {
    repository.inventory.frameworks.iter().any(|name| name == "jest")
        && file.path.split('/').any(|name| name == "__tests__")
}

/// Whether a config or a setup file may turn on `automock`.
fn may_mock_everything(cx: &Context, files: &[&str]) -> bool {
    crate::configs::read_all(cx, files).into_iter().any(|module| {
        let Ok(module) = module else { return true };
        module.settings().iter().any(|setting| setting.key == "automock" && !setting.value.is_off())
            || module.calls().iter().any(|call| matches!(call.name.as_str(), "enableAutomock" | "autoMockOn"))
    })
}

/// Jest puts a manual mock in the place of a package without being asked, and with `automock` in that of any module.
fn manual_mocks(repository: &Repository<'_>) -> Vec<Influence> {
    let mocks_everything =
        LazyCell::new(|| may_mock_everything(repository.cx, &Vec::from_iter(repository.test_configs())));
    let by_package = LazyCell::new(|| {
        let mut importers: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
        for file in &repository.scripts {
            for edge in file.imports.iter().filter(|edge| edge.module().is_some()) {
                importers.entry(edge.specifier.trim_start_matches("node:")).or_default().push(&file.path);
            }
        }
        importers
    });
    let mut found = Vec::new();
    for &mock in &repository.files {
        let Some((folder, name)) = mock.rsplit_once("__mocks__/") else { continue };
        if !folder.is_empty() && !folder.ends_with('/') {
            continue;
        }
        let name = without_extension(name);
        let mut users = by_package.get(name.trim_end_matches("/index")).cloned().unwrap_or_default();
        if repository.importers(mock).is_empty() || *mocks_everything {
            let real = format!("{folder}{name}");
            for file in repository.files_starting(&real).iter().filter(|file| without_extension(file) == real) {
                users.extend(repository.importers(file).iter().map(|(importer, _)| *importer));
            }
        }
        found.push(Influence::new(users, "may be given the manual mock", [mock]));
    }
    found
}
