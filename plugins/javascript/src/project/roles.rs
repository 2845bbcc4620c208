//! What a file's path says about its role, by the conventions of the ecosystem.

use probe_sdk::{Role, path};

const TEST_FOLDERS: [&str; 7] = ["__tests__", "__test__", "test", "tests", "spec", "e2e", "integration-tests"];
const SAMPLE_FOLDERS: [&str; 7] =
    ["__fixtures__", "fixtures", "__testfixtures__", "__snapshots__", "template", "templates", "testdata"];
const TOOLING_FOLDERS: [&str; 7] =
    ["__mocks__", "__benchmarks__", "benchmarks", "scripts", "stories", "examples", "cypress"];

/// `a.test.ts`, `a.spec.tsx`, `a.test-d.ts`, `a.e2e-spec.ts`, `a.cy.js` or `a_test.ts`.
pub(crate) fn is_named_as_test(file: &str) -> bool {
    let stem = path::file_name(file).rsplit_once('.').map_or("", |(stem, _)| stem);
    let tag = stem.rsplit_once('.').map_or("", |(_, tag)| tag);
    matches!(tag, "test" | "spec" | "test-d" | "spec-d" | "cy")
        || tag.ends_with("-spec")
        || tag.ends_with("-test")
        || stem.ends_with("_test")
}

pub(crate) fn is_in_test_folder(file: &str) -> bool {
    is_in(file, &TEST_FOLDERS)
}

/// Whether only a test runner loads it: a test, what lies among the tests, or a runner's config or setup file.
pub(crate) fn is_for_tests(file: &str) -> bool {
    let name = path::file_name(file);
    is_named_as_test(file)
        || is_in_test_folder(file)
        || is_in(file, &["__mocks__"])
        || ["vitest.", "jest.", "setupTests."].iter().any(|start| name.starts_with(start))
}

/// Whether a file or a folder is named as a replacement for real code.
pub(crate) fn is_stand_in(place: &str) -> bool {
    let lower_case = place.to_lowercase();
    ["mock", "stub", "fake", "shim"].iter().any(|word| lower_case.contains(word))
        || place.split('/').any(|name| TEST_FOLDERS.contains(&name))
}

/// Whether it is a fixture or a template: code that is never run where it stands.
pub(crate) fn is_sample(file: &str) -> bool {
    let mut above = "";
    let mut is_in_an_app = false;
    let mut is_for_scaffolding = false;
    let is_a_route = ["page.", "route.", "layout.", "+"].iter().any(|start| path::file_name(file).starts_with(start));
    for name in path::parent(file).split('/') {
        // An app may well have a page or components that are called so.
        let is_the_apps = is_in_an_app && !is_for_scaffolding && (is_a_route || name.starts_with("template"));
        let is_of_fixtures = name.ends_with("-fixtures") || name.starts_with("fixtures-") || name == "fixture";
        let is_a_starter = name.starts_with("template-") && above.starts_with("create");
        if (SAMPLE_FOLDERS.contains(&name) && !is_the_apps) || is_of_fixtures || is_a_starter {
            return true;
        }
        is_in_an_app |= matches!(name, "app" | "components" | "pages" | "routes" | "views");
        is_for_scaffolding |= matches!(name, "generators" | "schematics") || TEST_FOLDERS.contains(&name);
        above = name;
    }
    false
}

/// Whether it serves development only. `file` is relative to its package.
pub(crate) fn is_for_development(file: &str) -> bool {
    let name = path::file_name(file);
    is_named_as_test(file)
        || is_in_test_folder(file)
        || is_in(file, &TOOLING_FOLDERS)
        || file.split('/').any(|name| name.starts_with('.'))
        || [".stories.", ".bench."].iter().any(|tag| name.contains(tag))
        || (name == file && [".config.", ".setup."].iter().any(|tag| name.contains(tag)))
}

fn is_in(file: &str, folders: &[&str]) -> bool {
    path::parent(file).split('/').any(|name| folders.contains(&name))
}

/// A script that a tool loads by its name, such as `babel.config.js` or `.pnpmfile.cjs`.
pub(crate) fn is_tool_config(file: &str) -> bool {
    let name = path::file_name(file);
    let is_tagged = [".config.", ".conf.", ".workspace."].iter().any(|tag| name.contains(tag));
    crate::syntax::is_source(file)
        && (name.starts_with('.') || name.starts_with("webpack.") || is_tagged)
        && !is_named_as_test(file)
}

/// Whether it is a tool's config, or is hidden or in a hidden folder, as `.storybook/main.ts` is.
pub(crate) fn may_hold_settings(file: &str) -> bool {
    is_tool_config(file) || file.split('/').any(|name| name.starts_with('.'))
}

/// The tests that a snapshot could belong to, by the conventions of Jest, Vitest, node:test and Playwright.
pub(crate) fn snapshot_owners(file: &str) -> Vec<String> {
    let mut owners = Vec::new();
    if let Some(stem) = file.strip_suffix(".snap").or(file.strip_suffix(".snapshot")) {
        owners.extend([stem.replacen("__snapshots__/", "", 1), stem.to_owned()]);
    }
    owners.extend(file.split_once("-snapshots/").map(|(test, _)| test.to_owned()));
    owners
}

pub(crate) fn role(file: &str) -> Role {
    if crate::syntax::is_source(file) && is_named_as_test(file) {
        Role::Test
    } else if !snapshot_owners(file).is_empty() {
        Role::Snapshot
    } else if is_tool_config(file) {
        Role::Config
    } else if is_sample(file) {
        Role::Sample
    } else if is_in_test_folder(file) {
        Role::TestSupport
    } else {
        Role::Ordinary
    }
}

pub(crate) fn without_extension(file: &str) -> &str {
    file.strip_suffix(path::extension(file)).and_then(|stem| stem.strip_suffix('.')).unwrap_or(file)
}

/// The last word of a specifier that names the file: its own name, or for an index its folder's.
pub(crate) fn module_name(file: &str) -> &str {
    let stem = without_extension(file);
    path::file_name(stem.strip_suffix("/index").unwrap_or(stem))
}
