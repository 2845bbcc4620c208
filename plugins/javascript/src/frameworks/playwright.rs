//! Playwright.

use probe_sdk::path;
use regex_lite::Regex;

use super::{Framework, Runner, Selection};
use crate::configs::Value;
use crate::project::glob::Globs;

pub(super) const TABLES: &[Framework] = &[
    Framework {
        support_folders: &["playwright"],
        server_commands: &["command"],
        commands: &["playwright"],
        runner: Some(Runner {
            drives_a_browser: true,
            configs: &["playwright*"],
            is_config: |name| name.contains(".config."),
            setup_settings: &["globalSetup", "globalTeardown"],
            base_settings: &["tsconfig"],
            pattern_settings: &["testMatch"],
            selection: Some(Selection { only: "testDir", names_folders: true, also: &[], except: None, moved_by: &[] }),
            setup_tests: Some(setup_tests),
            ..Runner::new(
                "playwright",
                &[
                    "@playwright/test",
                    "playwright/test",
                    "@playwright/experimental-ct-react",
                    "@nuxt/test-utils/playwright",
                ],
                &["playwright", "test"],
            )
        }),
        ..Framework::new("Playwright", &["@playwright/test"])
    },
    Framework {
        drives_a_browser: true,
        ..Framework::new("Playwright", &["playwright", "playwright-chromium", "playwright-core"])
    },
];

/// The tests of a setup or teardown project run around those of every project that names it.
fn setup_tests(projects: &[&Value], root: &str, scripts: &[&str]) -> Vec<String> {
    let mut needed = Vec::new();
    for project in projects {
        needed.extend(project.strings_at("dependencies"));
        needed.extend(project.strings_at("teardown"));
    }
    let mut found = Vec::new();
    for project in projects {
        if !project.strings_at("name").iter().any(|name| needed.contains(name)) {
            continue;
        }
        let folders: Vec<String> =
            project.strings_at("testDir").iter().filter_map(|folder| path::join(root, folder)).collect();
        let globs =
            project.strings_at("testMatch").into_iter().map(|glob| format!("**/{}", glob.trim_start_matches("./")));
        let globs = Globs::new(globs);
        let mut expressions = Vec::new();
        let patterns: Vec<&Value> = project.written("testMatch").into_iter().flat_map(Value::items).collect();
        let has_patterns = patterns.iter().any(|pattern| !pattern.is_opaque());
        for pattern in patterns {
            if let Value::Regex(source) = pattern {
                expressions.extend(Regex::new(source));
            }
        }
        for &script in scripts {
            let is_in_a_folder = folders.iter().any(|folder| path::is_inside(script, folder));
            let matches = || {
                globs.matches(script) || expressions.iter().any(|expression| expression.is_match(&format!("/{script}")))
            };
            let runs = if has_patterns { (is_in_a_folder || folders.is_empty()) && matches() } else { is_in_a_folder };
            if runs {
                found.push(script.to_owned());
            }
        }
    }
    found
}
