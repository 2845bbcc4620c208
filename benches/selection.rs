//! Breaks source files one at a time, runs the tests with real Vitest, and checks that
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
use crate::suites::{command, probe};

pub(crate) const BREAKS: usize = 20;
/// Every fourth file throws as it loads. The others throw in each of their functions.
pub(crate) const LOADING_BREAK_EVERY: usize = 4;
const MODES: [&[&str]; 4] = [&[], &["--through-barrels"], &["--skip-types"], &["--skip-types", "--through-barrels"]];
const THROW: &str = "throw new Error('broken on purpose');";

pub(crate) struct Settings<'a> {
    /// The Vitest projects to run. Empty for all.
    pub(crate) projects: &'a [String],
    /// Run only the tests that probe left out, which is enough to find a miss.
    pub(crate) left_out_only: bool,
}

pub(crate) fn run(subject: &Subject, peers: &Peers, settings: &Settings<'_>) -> Result {
    let root = &subject.root;
    let node = peers.node()?;
    let projects = settings.projects;
    install(root, node)?;
    let before = run_tests(node, root, projects, &[])?;
    let passing: BTreeSet<&str> = before.iter().filter(|(_, passed)| **passed).map(|(file, _)| file.as_str()).collect();
    println!("\n{} test files pass, of {}.\n", passing.len(), before.len());
    let references = if settings.left_out_only { &[][..] } else { &["fail", "vitest related"] };
    let columns = [references, &["affected", "--through-barrels", "--skip-types", "both"]].concat();
    println!("| broken file | how | {} |\n{}|", columns.join(" | "), "|---".repeat(columns.len() + 2));

    let mut totals = vec![0; columns.len()];
    let mut misses = vec![0; columns.len()];
    for (number, file) in candidates(root, &passing)?.into_iter().take(BREAKS).enumerate() {
        let original = fs::read_to_string(root.join(&file))?;
        let on_loading = (number + 1) % LOADING_BREAK_EVERY == 0;
        let broken = if on_loading { format!("{original}\n{THROW}\n") } else { break_functions(&original) };
        fs::write(root.join(&file), broken)?;

        let mut selections: Vec<BTreeSet<String>> = Vec::new();
        for mode in MODES {
            let selected = check(probe(&["affected", "--runner", "vitest"], root).args(mode))?;
            selections.push(selected.lines().map(str::to_owned).collect());
        }
        let is_left_out = |test: &&str| selections.iter().any(|selected| !selected.contains(*test));
        let to_run = passing.iter().copied().filter(|test| !settings.left_out_only || is_left_out(test));
        let mut failing = failures(node, root, projects, to_run.collect())?;
        // A busy machine can fail a test too, so one that would count as missed gets a run of its own.
        let suspects = failing.extract_if(.., |test| is_left_out(&test.as_str())).collect::<Vec<_>>();
        failing.extend(failures(node, root, projects, suspects.iter().map(String::as_str).collect())?);
        if !settings.left_out_only {
            selections.splice(0..0, [failing.clone(), related(node, root, projects, &file)?]);
        }
        fs::write(root.join(&file), original)?;

        let mut cells = Vec::new();
        for (column, selected) in selections.iter().enumerate() {
            let count = passing.iter().filter(|file| selected.contains(**file)).count();
            let missed = Vec::from_iter(failing.difference(selected));
            totals[column] += count;
            misses[column] += missed.len();
            cells.push(if missed.is_empty() { count.to_string() } else { format!("{count}, MISSED {missed:?}") });
        }
        println!("| {file} | {} | {} |", if on_loading { "loading" } else { "functions" }, cells.join(" | "));
    }
    let share = |total: &usize| format!("{:.1}%", 100.0 * *total as f64 / (BREAKS * passing.len()) as f64);
    println!("| mean share | | {} |", Vec::from_iter(totals.iter().map(share)).join(" | "));
    println!("| failing files missed | | {} |", Vec::from_iter(misses.iter().map(usize::to_string)).join(" | "));
    if misses[references.len()..].iter().any(|count| *count > 0) {
        return Err("probe affected missed a failing test".into());
    }
    Ok(())
}

fn install(root: &Path, node: &Path) -> Result {
    if root.join("pnpm-lock.yaml").exists() {
        let any_version = ["--config.manage-package-manager-versions=false", "--config.engine-strict=false"];
        check(command("pnpm", &["install", "--ignore-scripts"], root).args(any_version))?;
    } else {
        check(&mut command("npm", &["install", "--ignore-scripts", "--legacy-peer-deps", "--no-package-lock"], root))?;
    }
    if root.join("nuxt.config.ts").exists() {
        check(script(node, &["node_modules/nuxt/bin/nuxt.mjs", "prepare"], root).env("NUXT_TELEMETRY_DISABLED", "1"))?;
    }
    // An install may rewrite the lockfile, which would count as a change.
    check(&mut command("git", &["checkout", "--", "."], root))?;
    Ok(fs::write(root.join("node_modules/related.mjs"), include_str!("related.mjs"))?)
}

/// Node, with the search path that pnpm's launchers give it.
fn script(node: &Path, arguments: &[&str], root: &Path) -> std::process::Command {
    let mut script = command(node, arguments, root);
    script.env("NODE_PATH", root.join("node_modules/.pnpm/node_modules"));
    script
}

/// The TypeScript files that have a function, in the order of their paths' digests. Whether anything imports them plays no
/// part, since that is what is being tested. Each is in a package that has some of the `tests`.
fn candidates(root: &Path, tests: &BTreeSet<&str>) -> Result<Vec<String>> {
    let package_of = |file: &str| {
        root.join(file).ancestors().find(|folder| folder.join("package.json").exists()).map(Path::to_owned)
    };
    let tested: BTreeSet<_> = tests.iter().map(|test| package_of(test)).collect();
    let is_code = |file: &&str| {
        let is_in_sources = file.split('/').any(|name| matches!(name, "src" | "app"));
        is_in_sources && ![".test.", ".spec.", ".d.ts"].iter().any(|mark| file.contains(mark))
    };
    let listing = check(&mut command("git", &["ls-files", "-z", "*.ts"], root))?;
    let mut files: Vec<String> = listing.split('\0').filter(is_code).map(str::to_owned).collect();
    files.retain(|file| tested.contains(&package_of(file)));
    files.retain(|file| fs::read_to_string(root.join(file)).is_ok_and(|text| break_functions(&text) != text));
    files.sort_by_key(|file| Digest::of(file));
    Ok(files)
}

/// Those of `tests` that fail.
fn failures(node: &Path, root: &Path, projects: &[String], tests: Vec<&str>) -> Result<BTreeSet<String>> {
    if tests.is_empty() {
        return Ok(BTreeSet::new());
    }
    let results = run_tests(node, root, projects, &tests)?;
    Ok(tests.into_iter().filter(|test| results.get(*test) != Some(&true)).map(str::to_owned).collect())
}

fn related(node: &Path, root: &Path, projects: &[String], file: &str) -> Result<BTreeSet<String>> {
    let printed = check(script(node, &["node_modules/related.mjs", file], root).args(projects))?;
    let tests: Vec<String> = serde_json::from_str(printed.lines().last().unwrap_or_default())?;
    Ok(tests.iter().map(|test| relative(root, test)).collect())
}

fn break_functions(text: &str) -> String {
    let mut parser = tree_sitter::Parser::new();
    let tree = parser
        .set_language(&tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into())
        .ok()
        .and_then(|()| parser.parse(text, None));
    let mut pending = Vec::from_iter(tree.as_ref().map(tree_sitter::Tree::root_node));
    let mut starts = BTreeSet::new();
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
    script(node, &arguments, root)
        .arg(&report)
        .args(only)
        .args(projects.iter().map(|project| format!("--project={project}")))
        .output()?;
    let report = serde_json::from_slice::<Value>(&fs::read(report)?)?;
    let mut passed = BTreeMap::new();
    for result in report["testResults"].as_array().into_iter().flatten() {
        *passed.entry(relative(root, result["name"].as_str().unwrap_or_default())).or_insert(true) &=
            result["status"] == "passed";
    }
    Ok(passed)
}

fn relative(root: &Path, file: &str) -> String {
    Path::new(file).strip_prefix(root).map_or(file.into(), Path::to_string_lossy).into_owned()
}
