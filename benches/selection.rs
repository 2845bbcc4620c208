//! Breaks source files one at a time, runs all the tests with real Vitest, and checks that
//! `probe affected` had selected every test file that fails.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use probe_sdk::{Digest, tree_sitter};
use serde_json::Value;

use crate::Result;
use crate::corpus::Subject;
use crate::measure::check;
use crate::peers::Peers;
use crate::suites::{command, imported_sources, probe};

const BREAKS: usize = 20;
/// Every fourth file throws as it loads. The others throw in each of their functions.
const LOADING_BREAK_EVERY: usize = 4;
const MODES: [&[&str]; 4] = [&[], &["--through-barrels"], &["--skip-types"], &["--skip-types", "--through-barrels"]];
const THROW: &str = "throw new Error('broken on purpose');";

pub(crate) fn run(subject: &Subject, peers: &Peers, projects: &[String]) -> Result {
    let (root, node) = (&subject.root, peers.node()?);
    let install = ["install", "--ignore-scripts", "--legacy-peer-deps", "--no-package-lock"];
    check(&mut command("npm", &install, root))?;
    fs::write(root.join("node_modules/related.mjs"), include_str!("related.mjs"))?;
    let before = run_tests(node, root, projects, &[])?;
    let passing: BTreeSet<&String> = before.iter().filter(|(_, passed)| **passed).map(|(file, _)| file).collect();
    println!("\n{} test files pass, of {}.\n", passing.len(), before.len());
    println!(
        "| broken file | how | fail | vitest related | affected | --through-barrels | --skip-types | both |\n{}|",
        "|---".repeat(8)
    );

    let (mut totals, mut misses) = ([0; 6], [0; 6]);
    for (number, file) in candidates(root)?.into_iter().take(BREAKS).enumerate() {
        let original = fs::read_to_string(root.join(&file))?;
        let on_loading = (number + 1) % LOADING_BREAK_EVERY == 0;
        fs::write(
            root.join(&file),
            if on_loading { format!("{original}\n{THROW}\n") } else { break_functions(&original) },
        )?;

        let mut after = run_tests(node, root, projects, &[])?;
        let narrowest = check(probe(&["affected", "--tests"], root).args(MODES[3]))?;
        let fails = |after: &BTreeMap<String, bool>, file: &str| after.get(file) != Some(&true);
        // A busy machine can fail a test too, so one that would count as missed gets a run of its own.
        let is_suspect = |file: &&str| fails(&after, file) && !narrowest.lines().any(|selected| selected == *file);
        let suspects: Vec<&str> = passing.iter().map(|file| file.as_str()).filter(is_suspect).collect();
        if !suspects.is_empty() {
            after.extend(run_tests(node, root, projects, &suspects)?);
        }
        let failing: BTreeSet<String> =
            passing.iter().filter(|file| fails(&after, file)).map(|file| (*file).clone()).collect();
        let related = check(command(node, &["node_modules/related.mjs", &file], root).args(projects))?;
        let related: Vec<String> = serde_json::from_str(related.lines().last().unwrap_or_default())?;
        let mut selections = vec![failing.clone(), related.iter().map(|file| relative(root, file)).collect()];
        for mode in MODES {
            selections
                .push(check(probe(&["affected", "--tests"], root).args(mode))?.lines().map(str::to_owned).collect());
        }
        fs::write(root.join(&file), original)?;

        let mut cells = Vec::new();
        for (column, selected) in selections.iter().enumerate() {
            let (count, missed) = (
                passing.iter().filter(|file| selected.contains(**file)).count(),
                Vec::from_iter(failing.difference(selected)),
            );
            (totals[column], misses[column]) = (totals[column] + count, misses[column] + missed.len());
            cells.push(if missed.is_empty() { count.to_string() } else { format!("{count}, MISSED {missed:?}") });
        }
        println!("| {file} | {} | {} |", if on_loading { "loading" } else { "functions" }, cells.join(" | "));
    }
    let shares = totals.map(|total| format!("{:.1}%", 100.0 * total as f64 / (BREAKS * passing.len()) as f64));
    println!(
        "| mean share | | {} |\n| failing files missed | | {} |",
        shares.join(" | "),
        misses.map(|count| count.to_string()).join(" | ")
    );
    if misses[2..].iter().any(|count| *count > 0) { Err("probe affected missed a failing test".into()) } else { Ok(()) }
}

/// The TypeScript files under src that have a function and are imported, in the order of their paths' digests.
fn candidates(root: &Path) -> Result<Vec<String>> {
    let mut files = imported_sources(root)?;
    files.retain(|file| fs::read_to_string(root.join(file)).is_ok_and(|text| break_functions(&text) != text));
    files.sort_by_key(|file| Digest::of(file));
    Ok(files)
}

fn break_functions(text: &str) -> String {
    let mut parser = tree_sitter::Parser::new();
    let tree = parser
        .set_language(&tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into())
        .ok()
        .and_then(|()| parser.parse(text, None));
    let (mut pending, mut starts) = (Vec::from_iter(tree.as_ref().map(tree_sitter::Tree::root_node)), BTreeSet::new());
    while let Some(node) = pending.pop() {
        let is_function = matches!(
            node.kind(),
            "function_declaration" | "function_expression" | "arrow_function" | "method_definition"
        );
        starts.extend(
            node.child_by_field_name("body")
                .filter(|body| is_function && body.kind() == "statement_block")
                .map(|body| body.start_byte() + 1),
        );
        pending.extend(node.named_children(&mut node.walk()));
    }
    let mut broken = text.to_owned();
    starts.into_iter().rev().for_each(|start| broken.insert_str(start, THROW));
    broken
}

/// Whether each test file passed, in every project that has it. Without `only`, all of them run.
fn run_tests(node: &Path, root: &Path, projects: &[String], only: &[&str]) -> Result<BTreeMap<String, bool>> {
    let report = root.join("node_modules/report.json");
    let _ = fs::remove_file(&report);
    let arguments =
        ["node_modules/vitest/vitest.mjs", "run", "--coverage.enabled=false", "--reporter=json", "--outputFile"];
    command(node, &arguments, root)
        .arg(&report)
        .args(only)
        .args(projects.iter().map(|project| format!("--project={project}")))
        .output()?;
    let (report, mut passed) = (serde_json::from_slice::<Value>(&fs::read(report)?)?, BTreeMap::new());
    for result in report["testResults"].as_array().into_iter().flatten() {
        *passed.entry(relative(root, result["name"].as_str().unwrap_or_default())).or_insert(true) &=
            result["status"] == "passed";
    }
    Ok(passed)
}

fn relative(root: &Path, file: &str) -> String {
    Path::new(file).strip_prefix(root).map_or(file.into(), Path::to_string_lossy).into_owned()
}
