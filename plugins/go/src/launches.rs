//! How `go test` is started in each module, and how its reports are read.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Imports, Tests};
use probe_sdk::launch::{Launch, TestOutcome, TestRequest, TestResult};
use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::builds::Place;
use crate::modules::Modules;
use crate::project::{PACKAGE_WITHOUT_TESTS, RUNNER};
use crate::{GoImports, GoModules, is_test};

const NEUTRAL_OPTIONS: &[&str] = &["-count=", "-p=", "-parallel=", "-race", "-timeout=", "-v", "-vet="];
/// The keys of a launch's notes start with these. A module's path follows, with its folder as the value.
const MODULE: &str = "module ";
/// A test's folder follows, with the folders that its program links as the lines of the value.
const LINKS: &str = "links ";
/// A folder follows whose tests have a `TestMain`.
const HAS_MAIN: &str = "main ";
/// A file follows that has no function, and so is in no profile.
const WITHOUT_CODE: &str = "plain ";
/// A file follows that can start programs.
const STARTS: &str = "starts ";
/// A folder follows that some platforms or tags leave without files.
const OPTIONAL: &str = "optional ";
/// The key of the root's absolute path.
const ROOT: &str = "root";

pub(crate) fn find(cx: &Context, request: &TestRequest<'_>) -> Result<Vec<Launch>, ProbeError> {
    if request.tests_of(RUNNER).next().is_none() {
        return Ok(Vec::new());
    }
    let modules = Modules::read(cx);
    let all = cx.facts_of::<Tests>(GoModules::INFO.id)?;
    let optional = all.suites.iter().filter(|suite| suite.placeholder.is_some()).flat_map(|suite| &suite.tests);
    let optional: BTreeSet<&str> = optional.map(|test| path::parent(test)).collect();
    let mut launches: BTreeMap<&str, Launch> = BTreeMap::new();
    for test in request.tests_of(RUNNER) {
        let folder = path::parent(test);
        let home = modules.around(folder).unwrap_or_default();
        let launch = launches.entry(home).or_insert_with(|| of_module(home, &modules));
        let mut argument = path::relative(home, folder);
        // A pattern may match nothing, whereas a folder without files is an error.
        if optional.contains(folder) {
            argument += "/...";
            launch.notes.insert(format!("{OPTIONAL}{folder}"), String::new());
        }
        launch.tests.push((test.to_owned(), argument));
    }
    // The go command keeps results, and does not see all that a test reads either.
    if request.is_audit {
        launches.values_mut().for_each(|launch| launch.reporting.push("-count=1".to_owned()));
    }
    // The script needs a POSIX shell.
    if request.is_recording && cfg!(unix) {
        let graph = cx.facts_of::<Imports>(GoImports::INFO.id)?;
        launches.values_mut().for_each(|launch| add_recording(cx, &graph, request, launch));
    }
    for launch in launches.values_mut().filter(|launch| launch.notes.keys().any(|key| key.starts_with(OPTIONAL))) {
        launch.always = vec![PACKAGE_WITHOUT_TESTS.to_owned()];
    }
    Ok(launches.into_values().collect())
}

fn of_module(home: &str, modules: &Modules<'_>) -> Launch {
    let mut launch = Launch::new(RUNNER, home);
    launch.programs = vec![vec!["go".to_owned(), "test".to_owned()]];
    launch.remedy = "install Go".to_owned();
    launch.reporting = vec!["-json".to_owned()];
    launch.neutral_options = NEUTRAL_OPTIONS;
    launch.printer = Some(printer);
    launch.read = Some(read);
    for (module, place) in modules.build_of(home).into_iter().flat_map(|build| &build.visible) {
        if let Place::Folder(folder) = place {
            launch.notes.insert(format!("{MODULE}{module}"), folder.clone());
        }
    }
    launch
}

fn add_recording(cx: &Context, graph: &Imports, request: &TestRequest<'_>, launch: &mut Launch) {
    let patterns = launch.notes.keys().filter_map(|key| Some(format!("{}/...", key.strip_prefix(MODULE)?)));
    launch.reporting.push(format!("-coverpkg={}", Vec::from_iter(patterns).join(",")));
    launch.reporting.push(format!("-exec=sh '{}/record.sh'", request.helpers));
    launch.notes.insert(ROOT.to_owned(), request.root.to_owned());
    launch.files = vec![("record.sh", include_str!("record.sh"))];

    let mut by_folder: BTreeMap<&str, Vec<&probe_sdk::facts::File>> = BTreeMap::new();
    for file in &graph.files {
        by_folder.entry(path::parent(&file.path)).or_default().push(file);
        let is_vendored = file.path.split('/').any(|name| name == "vendor");
        if file.is_folder_member && !is_vendored && cx.read_text(&file.path).is_ok_and(|text| !has_a_body(&text)) {
            launch.notes.insert(format!("{WITHOUT_CODE}{}", file.path), String::new());
        }
        if file.imports.iter().any(|edge| edge.specifier == "os/exec") {
            launch.notes.insert(format!("{STARTS}{}", file.path), String::new());
        }
    }
    for own in BTreeSet::from_iter(launch.tests.iter().map(|(test, _)| path::parent(test))) {
        let mut linked = BTreeSet::from([own]);
        let mut pending = vec![own];
        while let Some(folder) = pending.pop() {
            let files =
                by_folder.get(folder).into_iter().flatten().filter(|file| folder == own || !is_test(&file.path));
            let imported = files.flat_map(|file| &file.imports).filter_map(|edge| edge.folder().map(path::unshown));
            pending.extend(imported.filter(|folder| linked.insert(folder)));
        }
        launch.notes.insert(format!("{LINKS}{own}"), Vec::from_iter(linked).join("\n"));
        let mut tests = by_folder.get(own).into_iter().flatten().filter(|file| is_test(&file.path));
        if tests.any(|test| cx.read_text(&test.path).is_ok_and(|text| text.contains("func TestMain("))) {
            launch.notes.insert(format!("{HAS_MAIN}{own}"), String::new());
        }
    }
}

fn has_a_body(code: &str) -> bool {
    code.starts_with("func ") || code.contains("\nfunc ")
}

/// One line of `go test -json`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: String,
    output: String,
    elapsed: f64,
}

/// Shows what `go test` does without `-json`: the output of a test only if it fails, unless `-v` is given.
fn printer(arguments: &[String]) -> Box<dyn FnMut(&str) -> String + Send> {
    let is_verbose = arguments.iter().any(|argument| argument == "-v");
    let mut held: BTreeMap<(String, String), String> = BTreeMap::new();
    Box::new(move |line| {
        let Ok(event) = serde_json::from_str::<Event>(line) else { return format!("{line}\n") };
        if is_verbose {
            return event.output;
        }
        let is_noise = ["=== ", "coverage: ", "PASS\n"].iter().any(|start| event.output.starts_with(start));
        match (event.action.as_str(), event.test.is_empty()) {
            _ if is_noise => {}
            ("output", false) => *held.entry((event.package, event.test)).or_default() += &event.output,
            ("pass" | "skip", false) => _ = held.remove(&(event.package, event.test)),
            ("fail", false) => return held.remove(&(event.package, event.test)).unwrap_or_default(),
            // The tests that a panic or a timeout cut off.
            ("fail", true) => {
                return held.extract_if(.., |(own, _), _| *own == event.package).map(|(_, text)| text).collect();
            }
            _ => return event.output,
        }
        String::new()
    })
}

fn read(launch: &Launch, reports: &BTreeMap<String, String>) -> Vec<TestResult> {
    let mut tests: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (test, _) in &launch.tests {
        tests.entry(path::parent(test)).or_default().push(test);
    }
    let mut results = Vec::new();
    let lines = reports.get("stdout").into_iter().flat_map(|text| text.lines());
    let events: Vec<Event> = lines.filter_map(|line| serde_json::from_str(line).ok()).collect();
    for event in events.iter().filter(|event| event.test.is_empty()) {
        let outcome = match event.action.as_str() {
            "pass" => TestOutcome::Passed,
            "fail" => TestOutcome::Failed,
            "skip" => TestOutcome::Skipped,
            _ => continue,
        };
        if let Some(own) = place_of(launch, &event.package).and_then(|folder| tests.get(folder.as_str())) {
            results.extend(own.iter().map(|test| TestResult::new(test, outcome, event.elapsed / own.len() as f64)));
        }
    }
    for (folder, own) in tests.iter().filter(|_| !events.is_empty()) {
        if launch.notes.contains_key(&format!("{OPTIONAL}{folder}")) {
            results.extend(own.iter().map(|test| TestResult::new(test, TestOutcome::Skipped, 0.0)));
        }
    }
    for report in reports.iter().filter(|(name, _)| name.starts_with("go-")).map(|(_, text)| text) {
        results.extend(read_trace(launch, report, &tests).unwrap_or_default());
    }
    results
}

/// The path from the root of a package, or of a file in one, that is given by its import path.
fn place_of(launch: &Launch, import_path: &str) -> Option<String> {
    let in_module = |module: &str| {
        path::join(launch.notes.get(&format!("{MODULE}{module}"))?, &format!(".{}", &import_path[module.len()..]))
    };
    path::ancestors(import_path).find_map(in_module)
}

/// Reads what record.sh wrote, as one result for each test file of the package.
fn read_trace(launch: &Launch, report: &str, tests: &BTreeMap<&str, Vec<&str>>) -> Option<Vec<TestResult>> {
    let mut lines = report.strip_suffix("end of the report\n")?.lines();
    let mut here = lines.next()?.strip_prefix("folder ")?;
    let folder = path::join("", &format!(".{}", here.strip_prefix(launch.notes.get(ROOT)?)?))?;
    let own = tests.get(folder.as_str())?;
    let linked: BTreeSet<&str> = launch.notes.get(&format!("{LINKS}{folder}"))?.split('\n').collect();
    let mut trace = TestResult::default();
    for (verb, subject) in lines.filter_map(|line| line.split_once(' ')) {
        match verb {
            "chdir" => here = subject,
            "open" => {
                let file = if subject.starts_with('/') { subject.to_owned() } else { format!("{here}/{subject}") };
                // The log does not tell a file from a folder, nor from a program that is started. A test may start its own.
                trace.is_partial |= file.ends_with(".test");
                trace.listed.insert(file.clone());
                trace.maybe_started.insert(file.clone());
                trace.opened.insert(file);
            }
            // The profile also has the packages that the program does not link.
            "has" if let Some(file) = place_of(launch, subject).filter(|file| linked.contains(path::parent(file))) => {
                trace.executed.entry(file).or_default();
            }
            "ran" if let Some((file, line)) = subject.rsplit_once(':') => {
                trace.executed.entry(place_of(launch, file)?).or_default().insert(line.parse().ok()?);
            }
            _ => {}
        }
    }
    for file in launch
        .notes
        .keys()
        .filter_map(|key| key.strip_prefix(WITHOUT_CODE))
        .filter(|file| linked.contains(path::parent(file)))
    {
        trace.executed.entry(file.to_owned()).or_default();
    }
    // Test files have no coverage.
    trace.executed.extend(own.iter().map(|test| ((*test).to_owned(), BTreeSet::from([0]))));
    // The log starts after the setup in `TestMain`.
    let can_start = |(file, lines): (&String, &BTreeSet<u32>)| {
        !lines.is_empty() && launch.notes.contains_key(&format!("{STARTS}{file}"))
    };
    trace.is_partial |=
        launch.notes.contains_key(&format!("{HAS_MAIN}{folder}")) && trace.executed.iter().any(can_start);
    trace.is_recorded = true;
    let of_test = |test: &&str| {
        let mut result = trace.clone();
        result.test = (*test).to_owned();
        result
    };
    Some(own.iter().map(of_test).collect())
}
