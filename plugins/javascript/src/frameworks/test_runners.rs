//! The test runners and the drivers of browsers that need only a few lines.

use super::{Framework, Runner};

pub(super) const TABLES: &[Framework] = &[
    Framework {
        plugin_word: Some("mocha"),
        runner: Some(Runner {
            has_globals: true,
            configs: &[".mocharc*"],
            field: Some("mocha"),
            setup_settings: &["file", "import", "require"],
            base_settings: &["extends"],
            pattern_settings: &["spec"],
            ..Runner::new("mocha", &["mocha"], &["mocha"])
        }),
        ..Framework::new("Mocha", &["mocha"])
    },
    Framework {
        runner: Some(Runner {
            configs: &["ava.config.*"],
            field: Some("ava"),
            setup_settings: &["require"],
            pattern_settings: &["files"],
            ..Runner::new("ava", &["ava"], &["ava"])
        }),
        ..Framework::new("AVA", &["ava"])
    },
    Framework {
        runner: Some(Runner {
            has_globals: true,
            configs: &["jasmine.json", "jasmine.mjs"],
            setup_settings: &["helpers"],
            usual_setup: &["spec/helpers/**"],
            ..Runner::new("jasmine", &["jasmine", "jasmine-core"], &["jasmine"])
        }),
        ..Framework::new("Jasmine", &["jasmine"])
    },
    Framework {
        plugin_word: Some("karma"),
        runner: Some(Runner {
            has_globals: true,
            configs: &["karma.conf.*"],
            pattern_settings: &["files"],
            usual_setup: &["src/{test,test-setup,polyfills}.ts"],
            ..Runner::new("karma", &["karma"], &["karma"])
        }),
        ..Framework::new("Karma", &["karma"])
    },
    Framework {
        runner: Some(Runner { configs: &[".taprc"], ..Runner::new("tap", &["tap"], &["tap"]) }),
        ..Framework::new("tap", &["tap"])
    },
    Framework { runner: Some(Runner::new("uvu", &["uvu"], &["uvu"])), ..Framework::new("uvu", &["uvu"]) },
    Framework {
        runner: Some(Runner {
            runs_by_place: Some(|_, file| {
                file.imports.iter().any(|edge| edge.builtin.as_deref() == Some("node:assert"))
            }),
            ..Runner::new("node:test", &["node:test"], &["node", "--test"])
        }),
        ..Framework::new("Node.js", &[])
    },
    Framework {
        runner: Some(Runner {
            has_globals: true,
            shared_configs: &["bunfig.toml"],
            setup_settings: &["preload"],
            ..Runner::new("bun:test", &["bun:test"], &["bun", "test"])
        }),
        ..Framework::new("Bun", &[])
    },
    Framework {
        runner: Some(Runner { shared_configs: &["deno.json*"], ..Runner::new("deno", &[], &["deno", "test"]) }),
        ..Framework::new("Deno", &[])
    },
    Framework {
        drives_a_browser: true,
        ..Framework::new(
            "a driver of browsers",
            &[
                "@wdio/globals",
                "nightwatch",
                "puppeteer",
                "puppeteer-core",
                "selenium-webdriver",
                "testcafe",
                "webdriverio",
            ],
        )
    },
];
