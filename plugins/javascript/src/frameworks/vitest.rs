//! Vitest.

use super::runner::is_named_as_config;
use super::{Framework, Runner, Selection};

pub(super) const TABLES: &[Framework] = &[Framework {
    alias_configs: &["vitest.*"],
    loads: &["jsdom"],
    plugin_word: Some("vitest"),
    runner: Some(Runner {
        has_globals: true,
        configs: &["vitest.*", "vitest-*", ".vitest.config*"],
        is_config: is_named_as_config,
        shared_configs: &["vite.config.*"],
        shared_setting: Some("test"),
        counts_from_start: true,
        setup_settings: &[
            "diff",
            "environment",
            "globalSetup",
            "reporters",
            "runner",
            "setupFiles",
            "snapshotEnvironment",
            "snapshotSerializers",
        ],
        base_settings: &["extends", "tsconfig"],
        pattern_settings: &["include", "includeSource"],
        selection: Some(Selection {
            only: "test.include",
            names_folders: false,
            also: &["test.includeSource"],
            except: Some("test.exclude"),
            moved_by: &["root", "test.dir"],
        }),
        ..Runner::new("vitest", &["vitest", "vite-plus/test"], &["vitest"])
    }),
    ..Framework::new("Vitest", &["vitest"])
}];
