//! How each runner is told to run once and to report, and how its report is read. The scripts are in runners/.

use std::collections::BTreeMap;

use probe_sdk::launch::{Launch, TestOutcome, TestRequest, TestResult};
use probe_sdk::serde_json::{self, Value};

use crate::frameworks::Runner;

const REPORT: &str = "report.json";
const FILES: [(&str, &str); 7] = [
    ("jest-preload.cjs", include_str!("../../runners/jest-preload.cjs")),
    ("lines.cjs", include_str!("../../runners/lines.cjs")),
    ("mocha-hooks.cjs", include_str!("../../runners/mocha-hooks.cjs")),
    ("node-reporter.mjs", include_str!("../../runners/node-reporter.mjs")),
    ("recorder.cjs", include_str!("../../runners/recorder.cjs")),
    ("report.cjs", include_str!("../../runners/report.cjs")),
    ("vitest-coverage.mjs", include_str!("../../runners/vitest-coverage.mjs")),
];
#[rustfmt::skip]
const NEUTRAL_OPTIONS: &[&str] = &[
    "--ci", "--color", "--colors", "--maxWorkers=", "--no-color", "--outputFile.junit=", "--reporter=", "--reporters=", "--runInBand", "--silent", "--verbose", "-i", "-w=",
];

/// Returns the words that start the runner. `None` if it takes no list of files.
pub(super) fn set_up(
    runner: &Runner,
    launch: &mut Launch,
    request: &TestRequest<'_>,
) -> Option<&'static [&'static str]> {
    let helpers = request.helpers.replace('\\', "/");
    let report = format!("{}/{REPORT}", request.reports);
    launch.files = FILES.into();
    launch.neutral_options = NEUTRAL_OPTIONS;
    let mut add = |options: &[&str]| launch.reporting.extend(options.iter().map(|option| (*option).to_owned()));
    Some(match runner.name {
        "vitest" => {
            add(&[
                "--passWithNoTests",
                "--reporter=default",
                "--reporter=json",
                &format!("--outputFile.json={report}"),
            ]);
            if request.is_recording {
                let provider = format!("--coverage.customProviderModule={helpers}/vitest-coverage.mjs");
                add(&["--coverage.enabled=true", "--coverage.provider=custom", &provider]);
                launch.variables.push(("PROBE_TEST_RECORDER".to_owned(), format!("{helpers}/recorder.cjs")));
            }
            launch.read = Some(read_jest);
            &["vitest", "run"]
        }
        "jest" => {
            add(&["--passWithNoTests", "--json", &format!("--outputFile={report}")]);
            launch.always = vec!["--runTestsByPath".to_owned()];
            if request.is_recording {
                launch.prepended.push((
                    "NODE_OPTIONS".to_owned(),
                    format!("--require \"{helpers}/jest-preload.cjs\""),
                    ' ',
                ));
            }
            launch.read = Some(read_jest);
            runner.command
        }
        "mocha" => {
            add(&[&format!("--require={helpers}/mocha-hooks.cjs")]);
            runner.command
        }
        "node:test" => {
            add(&["--test-reporter=spec", "--test-reporter-destination=stdout"]);
            add(&[&format!("--test-reporter=file:///{}/node-reporter.mjs", helpers.trim_start_matches('/'))]);
            add(&[&format!("--test-reporter-destination={report}l")]);
            runner.command
        }
        "playwright" => {
            add(&["--pass-with-no-tests", "--reporter=list,json"]);
            launch.variables.push(("PLAYWRIGHT_JSON_OUTPUT_NAME".to_owned(), report));
            launch.read = Some(read_playwright);
            &["playwright", "test"]
        }
        "ava" | "bun:test" | "deno" | "jasmine" | "tap" => {
            launch.read = None;
            runner.command
        }
        _ => return None,
    })
}

/// What the runner takes for the test at `path`.
pub(super) fn argument(runner: &Runner, path: String) -> String {
    match runner.name {
        // It is a regular expression.
        "playwright" => path
            .chars()
            .flat_map(|own| r"\^$.*+?()[]{}|".contains(own).then_some('\\').into_iter().chain([own]))
            .collect(),
        // Anything else is a filter.
        "bun:test" if !path.starts_with('.') => format!("./{path}"),
        _ => path,
    }
}

fn report_in(reports: &BTreeMap<String, String>) -> Value {
    reports.get(REPORT).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Vitest writes Jest's format.
fn read_jest(_: &Launch, reports: &BTreeMap<String, String>) -> Vec<TestResult> {
    let mut results = TestResult::from_json_lines(reports);
    for file in items(&report_in(reports)["testResults"]) {
        let outcome = match items(&file["assertionResults"]).any(|test| test["status"] == "passed") {
            _ if file["status"] == "failed" => TestOutcome::Failed,
            true => TestOutcome::Passed,
            false => TestOutcome::Skipped,
        };
        let [start, end] = ["startTime", "endTime"].map(|key| file[key].as_f64().unwrap_or_default());
        results.push(TestResult::new(file["name"].as_str().unwrap_or("?"), outcome, (end - start) / 1000.0));
    }
    results
}

fn read_playwright(_: &Launch, reports: &BTreeMap<String, String>) -> Vec<TestResult> {
    let report = report_in(reports);
    let mut results = Vec::new();
    for file in items(&report["suites"]) {
        let path = format!(
            "{}/{}",
            report["config"]["rootDir"].as_str().unwrap_or_default(),
            file["file"].as_str().unwrap_or("?")
        );
        let mut suites = vec![file];
        while let Some(suite) = suites.pop() {
            suites.extend(items(&suite["suites"]));
            for test in items(&suite["specs"]).flat_map(|spec| items(&spec["tests"])) {
                let outcome = match test["status"].as_str() {
                    Some("expected" | "flaky") => TestOutcome::Passed,
                    Some("skipped") => TestOutcome::Skipped,
                    _ => TestOutcome::Failed,
                };
                let milliseconds: f64 = items(&test["results"]).filter_map(|run| run["duration"].as_f64()).sum();
                results.push(TestResult::new(&path, outcome, milliseconds / 1000.0));
            }
        }
    }
    results
}
