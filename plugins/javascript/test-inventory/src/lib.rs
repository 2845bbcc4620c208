//! `test-inventory`: the test frameworks, the test files of each package, and what all of them depend on.

mod configs;
mod frameworks;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use probe_js_project::{Manifest, Reach, Resolver, roles};
use probe_js_syntax::{Kind, Lexed, SCRIPT_EXTENSIONS};
use probe_sdk::facts::{Suite, Tests};
use probe_sdk::prelude::*;
use probe_sdk::{path, text};
use probe_slices::test_inventory::{PackageTests, TestInventory};

use crate::configs::Setups;
use crate::frameworks::FRAMEWORKS;

pub struct TestInventoryProbe;

register!(TestInventoryProbe);

#[derive(Serialize)]
struct ReadTests;

#[derive(Default, Serialize, Deserialize)]
struct TestFacts {
    declares_tests: bool,
    /// The frameworks whose modules it imports.
    frameworks: BTreeSet<String>,
}

impl Extractor for ReadTests {
    type Facts = TestFacts;

    fn extract(&self, source: &Source<'_>) -> TestFacts {
        let mut facts = TestFacts::default();
        for (_, lexed) in Lexed::of(source).iter() {
            let tokens = lexed.tokens(source.text());
            for index in 0..tokens.len() {
                match (tokens.kind(index), tokens.text(index)) {
                    (Kind::Word, "test") if tokens.are(index.wrapping_sub(2), &["Deno", "."]) => {
                        facts.declares_tests = true;
                        facts.frameworks.insert("deno".to_owned());
                    }
                    (Kind::Word, "describe" | "it" | "test" | "suite") => {
                        let open = if tokens.text(index + 1) == "." { index + 3 } else { index + 1 };
                        // As a member it is tap's or node's `t.test("title", ...)`, and not a regular expression's.
                        let is_subtest = || {
                            matches!(tokens.text(index.wrapping_sub(2)), "t" | "tap") && tokens.text(open + 2) == ","
                        };
                        let is_runner =
                            if tokens.is_member(index) { is_subtest() } else { tokens.before(index) != "function" };
                        let is_renamed = tokens.text(index + 1) == "as"
                            && matches!(tokens.before(index), "{" | ",")
                            && !source.text().contains(".extend");
                        facts.declares_tests |= is_renamed;
                        facts.declares_tests |=
                            is_runner && tokens.text(open) == "(" && !matches!(tokens.before(open), "extend" | "use");
                    }
                    (Kind::String, _)
                        if tokens.before(index) == "from" || tokens.are(index.wrapping_sub(2), &["require", "("]) =>
                    {
                        let specifier = tokens.value(index);
                        let imported =
                            FRAMEWORKS.iter().filter(|framework| framework.modules.contains(&specifier.as_str()));
                        facts.frameworks.extend(imported.map(|framework| framework.name.to_owned()));
                    }
                    _ => {}
                }
            }
        }
        facts
    }
}

/// Excluded files are not read, so their tests are known by name alone.
fn excluded_tests(cx: &Context, setups: &Setups<'_>) -> Option<Diagnostic> {
    let mut tests = cx.unlisted().excluded(&Select::extensions(SCRIPT_EXTENSIONS));
    tests.retain(|file| {
        let is_in_jest_folder = file.split('/').any(|name| name == "__tests__") && !roles::is_sample(file);
        roles::is_named_as_test(file) || is_in_jest_folder || setups.surely_names_as_test(file)
    });
    let (first, others) = tests.split_first()?;
    let what = match others.len() {
        0 => "this test, so it is".to_owned(),
        count => format!("this test and {count} more, so they are"),
    };
    let message = format!("`exclude` in probe.toml hides {what} never selected");
    Some(Diagnostic::new("excluded-tests", message).path(first).blind(probe_sdk::BlindSpotKind::Excluded).scope(others))
}

impl Probe for TestInventoryProbe {
    const INFO: ProbeInfo = ProbeInfo::new(
        TestInventory::ID,
        "a",
        "Test frameworks, test files by package, and their setup and config files",
    )
    .provides(&[Tests::KIND]);
    type Config = NoConfig;
    type Slice = TestInventory;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<TestInventory>, ProbeError> {
        let resolver = Resolver::new(cx, Reach::Listed);
        let (manifests, mut setups) = (&resolver.layout().manifests, Setups::read(cx, &resolver));

        // A name that says "test" is enough. Other candidates may be helpers, and must declare a test.
        let mut candidates = cx.files(&Select::extensions(SCRIPT_EXTENSIONS));
        candidates.retain(|file| {
            let is_likely = roles::is_named_as_test(file)
                || roles::is_in_test_folder(file)
                || path::file_name(file).contains("test");
            (is_likely || setups.names_as_test(file)) && !probe_js_syntax::is_declaration_file(file)
        });
        let (mut packages, mut unread) = (BTreeMap::<&str, (Vec<String>, BTreeSet<String>)>::new(), Vec::new());
        for (file, facts) in candidates.iter().zip(cx.extract(&ReadTests, &candidates)) {
            let facts = facts.map_err(|error| unread.push(error.into())).unwrap_or_default();
            if roles::is_named_as_test(file) || facts.declares_tests || setups.surely_names_as_test(file) {
                let folder = manifests.above(path::parent(file)).next().map_or("", Manifest::folder);
                let (files, frameworks) = packages.entry(folder).or_default();
                files.push((*file).to_owned());
                frameworks.extend(facts.frameworks);
            }
        }

        let mut slice = TestInventory::default();
        for (folder, (test_files, imported)) in packages {
            let setup = setups.of_package(folder, &test_files, imported);
            let mut package = PackageTests::default();
            package.name = manifests.in_folder(folder).and_then(Manifest::name).map(str::to_owned);
            package.path = if folder.is_empty() { "." } else { folder }.to_owned();
            package.frameworks = setup.frameworks.into_iter().collect();
            package.config_files = setup.config_files.into_iter().collect();
            package.setup_files =
                setup.setup_files.into_iter().filter(|file| test_files.binary_search(file).is_err()).collect();
            package.test_files = test_files;
            let mut suite = Suite::new(None, &package.test_files);
            // A manifest that holds a runner's settings is judged by what changed in it.
            suite.config_files =
                package.config_files.iter().filter(|file| path::file_name(file) != "package.json").cloned().collect();
            suite.setup_files = package.setup_files.clone();
            slice.suites.push(suite);
            slice.packages.push(package);
        }
        let frameworks: BTreeSet<&String> = slice.packages.iter().flat_map(|package| &package.frameworks).collect();
        slice.frameworks = frameworks.into_iter().cloned().collect();

        let files = slice.packages.iter().map(|package| package.test_files.len()).sum();
        let summary =
            [text::count(files, "test file")].iter().chain(&slice.frameworks).cloned().collect::<Vec<_>>().join(", ");
        let excluded = excluded_tests(cx, &setups);
        Ok(Outcome::new(slice)
            .summary(summary)
            .notes(excluded)
            .gaps(unread)
            .gaps(setups.unread)
            .gaps(manifests.faults().to_vec()))
    }
}
