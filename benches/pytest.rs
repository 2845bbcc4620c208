//! Breaks Python files one at a time, runs the tests with real pytest, and checks that `probe affected` had selected
//! every test file that fails.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use probe_sdk::{Digest, tree_sitter};

use crate::Result;
use crate::corpus::Subject;
use crate::languages::environment;
use crate::measure::check;
use crate::selection::{BREAKS, LOADING_BREAK_EVERY};
use crate::suites::{command, probe};

const RAISE: &str = "raise RuntimeError('broken on purpose')";

/// `requirements` are what the tests need beside the project itself.
pub(crate) fn run(subject: &Subject, work: &Path, requirements: &[String]) -> Result {
    let root = &subject.root;
    let requirements: Vec<&str> =
        ["--editable", ".", "pytest"].into_iter().chain(requirements.iter().map(String::as_str)).collect();
    let programs = environment(&work.join("environment"), &requirements, root)?;
    let collected = pytest(&programs, root, &["--collect-only"])?;
    let tests = collected.lines().filter_map(|line| Some(line.split_once("::")?.0));
    let failing_before = failing_files(&programs, root, &BTreeSet::from_iter(tests.clone()))?;
    let passing: BTreeSet<&str> = tests.filter(|test| !failing_before.contains(*test)).collect();
    if passing.is_empty() {
        return Err("no test passes to begin with; give the versions that the project locks with --requirement".into());
    }
    println!("\n{} test files pass, and {} fail.\n", passing.len(), failing_before.len());
    println!("| broken file | how | fail | affected |\n|---|---|---|---|");

    let mut failed = 0;
    let mut chosen = 0;
    let mut missed = 0;
    for (number, file) in candidates(root, &passing)?.into_iter().take(BREAKS).enumerate() {
        let original = fs::read_to_string(root.join(&file))?;
        let in_functions = Some(break_functions(&original))
            .filter(|text| *text != original && (number + 1) % LOADING_BREAK_EVERY != 0);
        let how = if in_functions.is_some() { "functions" } else { "loading" };
        fs::write(root.join(&file), in_functions.unwrap_or_else(|| format!("{original}\n{RAISE}\n")))?;
        let printed = check(&mut probe(&["affected", "--runner", "pytest"], root))?;
        let selected: BTreeSet<&str> = printed.lines().filter(|test| passing.contains(test)).collect();
        let failing = failing_files(&programs, root, &passing)?;
        fs::write(root.join(&file), original)?;

        let left_out = Vec::from_iter(failing.iter().filter(|test| !selected.contains(test.as_str())));
        let remark = if left_out.is_empty() { String::new() } else { format!(", MISSED {left_out:?}") };
        println!("| {file} | {how} | {} | {}{remark} |", failing.len(), selected.len());
        failed += failing.len();
        chosen += selected.len();
        missed += left_out.len();
    }
    let share = |total: usize| 100.0 * total as f64 / (BREAKS * passing.len()) as f64;
    println!("| mean share | | {:.1}% | {:.1}% |", share(failed), share(chosen));
    if missed > 0 { Err("probe affected missed a failing test".into()) } else { Ok(()) }
}

/// What pytest prints. It leaves no file behind that would count as a change.
fn pytest(programs: &Path, root: &Path, arguments: &[&str]) -> Result<String> {
    let mut pytest = command(programs.join("pytest"), &["-q", "-p", "no:cacheprovider"], root);
    let output = pytest.args(arguments).env("PYTHONDONTWRITEBYTECODE", "1").output()?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn failing_files(programs: &Path, root: &Path, tests: &BTreeSet<&str>) -> Result<BTreeSet<String>> {
    let options = ["--continue-on-collection-errors", "--tb=no", "-rfE"];
    let printed = pytest(programs, root, &Vec::from_iter(options.into_iter().chain(tests.iter().copied())))?;
    // A conftest.py that cannot load stops pytest before it prints anything, and then no test passes.
    let has_failed = |test: &str| {
        let mut reports =
            printed.lines().filter_map(|line| line.strip_prefix("FAILED ").or(line.strip_prefix("ERROR ")));
        printed.trim().is_empty() || reports.any(|report| report.starts_with(test))
    };
    Ok(tests.iter().filter(|test| has_failed(test)).map(|test| (*test).to_owned()).collect())
}

/// The files under src and tests that are no tests, in the order of their paths' digests.
fn candidates(root: &Path, tests: &BTreeSet<&str>) -> Result<Vec<String>> {
    let listing = check(&mut command("git", &["ls-files", "-z", "src/*.py", "tests/*.py"], root))?;
    let is_a_test = |file: &&str| tests.contains(file) || probe_sdk::path::file_name(file).starts_with("test_");
    let mut files: Vec<String> =
        listing.split_terminator('\0').filter(|file| !is_a_test(file)).map(str::to_owned).collect();
    files.sort_by_key(|file| Digest::of(file));
    Ok(files)
}

fn break_functions(text: &str) -> String {
    let mut parser = tree_sitter::Parser::new();
    let tree = parser.set_language(&tree_sitter_python::LANGUAGE.into()).ok().and_then(|()| parser.parse(text, None));
    let mut pending = Vec::from_iter(tree.as_ref().map(tree_sitter::Tree::root_node));
    let mut starts = BTreeSet::new();
    while let Some(node) = pending.pop() {
        let body = node.child_by_field_name("body").filter(|_| node.kind() == "function_definition");
        let on_own_line = body.filter(|body| text[..body.start_byte()].trim_end_matches(' ').ends_with('\n'));
        starts.extend(on_own_line.map(|body| (body.start_byte(), body.start_position().column)));
        pending.extend(node.named_children(&mut node.walk()));
    }
    let mut broken = text.to_owned();
    for (start, column) in starts.into_iter().rev() {
        broken.insert_str(start, &format!("{RAISE}\n{}", " ".repeat(column)));
    }
    broken
}
