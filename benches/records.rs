//! What records save: their cost, and the share of the tests that each of the last commits selects with its parent's records.
//!
//! An installed environment is tied to its folder, so this works in the given clone itself, and puts it back afterwards.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;

use probe_sdk::path;
use serde_json::Value;

use crate::Result;
use crate::corpus::remove;
use crate::measure::check;
use crate::suites::{command, probe};

/// A clone whose tests can run, and the runner to measure.
pub(crate) struct Installed<'a> {
    pub(crate) root: &'a Path,
    pub(crate) runner: &'a str,
}

impl<'a> Installed<'a> {
    pub(crate) fn new(root: &'a Path, runner: Option<&'a str>) -> Result<Self> {
        let clone = Self { root, runner: runner.ok_or("this suite needs --runner")? };
        if !clone.git(&["status", "--porcelain"])?.is_empty() {
            return Err("this suite changes the work tree, so that must have no uncommitted work".into());
        }
        Ok(clone)
    }

    pub(crate) fn git(&self, arguments: &[&str]) -> Result<String> {
        check(&mut command("git", arguments, self.root))
    }

    /// The JSON of a command of probe, whatever its exit code.
    pub(crate) fn ask(&self, arguments: &[&str]) -> Result<Value> {
        let output = probe(arguments, self.root).args(["--runner", self.runner, "--format", "json"]).output()?;
        serde_json::from_slice(&output.stdout).map_err(|_| String::from_utf8_lossy(&output.stderr).into_owned().into())
    }

    /// The patterns of the runner's source files.
    pub(crate) fn sources(&self) -> &'static [&'static str] {
        match self.runner {
            "pytest" => &["*.py"],
            "go" => &["*.go"],
            _ => &["*.ts", "*.tsx", "*.js"],
        }
    }

    /// How many things the runner would be given for these tests. go takes packages.
    pub(crate) fn count<'t>(&self, tests: impl IntoIterator<Item = &'t str>) -> usize {
        let unit = |test| if self.runner == "go" { path::parent(test) } else { test };
        tests.into_iter().map(unit).collect::<BTreeSet<_>>().len()
    }
}

pub(crate) fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(|item| item.as_str().or(item["path"].as_str()))
}

pub(crate) fn with_status<'r>(report: &'r Value, status: &'r str) -> impl Iterator<Item = &'r str> {
    report["tests"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(move |test| test["status"] == status)
        .filter_map(|test| test["path"].as_str())
}

pub(crate) fn run(clone: &Installed<'_>, count: usize, has_testmon: bool) -> Result {
    let start = clone.git(&["rev-parse", "HEAD"])?.trim().to_owned();
    let elsewhere = [":!*test*", ":!docs", ":!vendor", ":!benchmarks"];
    let log = [
        &["log", "--first-parent", "--reverse", "--format=%h", "-n"][..],
        &[&count.to_string(), "--"],
        clone.sources(),
        &elsewhere,
    ];
    let commits = clone.git(&log.concat())?;
    let result = replay(clone, &Vec::from_iter(commits.lines()), has_testmon);
    clone.git(&["checkout", "-qf", &start])?;
    result
}

fn replay(clone: &Installed<'_>, commits: &[&str], has_testmon: bool) -> Result {
    let mut recorded = format!("{}~", commits.first().ok_or("no commit changes source code")?);
    clone.git(&["checkout", "-qf", &recorded])?;
    remove(&clone.root.join(".probe"));
    cost(clone)?;

    println!("\n| commit | tests | the graph alone | with records | testmon |\n|---|---|---|---|---|");
    let mut shares: Vec<[f64; 3]> = Vec::new();
    let of_testmon = |figure: String| if has_testmon { figure } else { String::new() };
    let without_records = tempfile::tempdir()?;
    let data = tempfile::tempdir()?;
    let testmon = || if has_testmon { files_run_by_testmon(clone.root, data.path()) } else { Ok(0) };
    testmon()?;
    for commit in commits {
        // As on a default branch, each push runs and records only what it selects.
        let parent = format!("{commit}~");
        if clone.git(&["rev-parse", &parent])? != clone.git(&["rev-parse", &recorded])? {
            clone.git(&["checkout", "-qf", &parent])?;
            clone.ask(&["test", "--base", &recorded, "--record"])?;
            testmon()?;
        }
        clone.git(&["checkout", "-qf", commit])?;
        let alone = clone.ask(&[
            "test",
            "--base",
            &parent,
            "--dry-run",
            "--cache-dir",
            &without_records.path().to_string_lossy(),
        ])?;
        let step = if Some(commit) == commits.last() { "--dry-run" } else { "--record" };
        let report = clone.ask(&["test", "--base", &parent, step])?;
        recorded = (*commit).to_owned();

        let skipped = report["skipped"].as_object().into_iter().flatten().map(|(test, _)| test.as_str());
        let all = clone.count(strings(&report["tests"]).chain(skipped));
        let [alone, ours] = [&alone, &report].map(|report| clone.count(strings(&report["tests"])));
        let theirs = testmon()?;
        println!("| {commit} | {all} | {alone} | {ours} | {} |", of_testmon(theirs.to_string()));
        shares.push([alone, ours, theirs].map(|count| 100.0 * count as f64 / all as f64));
    }
    let columns = [0, 1, 2].map(|side| {
        let mut column = Vec::from_iter(shares.iter().map(|row| row[side]));
        column.sort_by(f64::total_cmp);
        column
    });
    let [alone, ours, theirs] = columns.each_ref().map(|column| column.iter().sum::<f64>() / column.len() as f64);
    let medians =
        columns.each_ref().map(|column| f64::midpoint(column[(column.len() - 1) / 2], column[column.len() / 2]));
    println!(
        "| the median share | | {:.0}% | {:.0}% | {} |",
        medians[0],
        medians[1],
        of_testmon(format!("{:.0}%", medians[2]))
    );
    println!(
        "| the mean share | | {alone:.0}% | {ours:.0}%, {:.2} of the graph's | {} |",
        ours / alone,
        of_testmon(format!("{theirs:.0}%"))
    );
    Ok(())
}

/// Runs pytest-testmon, and counts the files of which it ran a test.
fn files_run_by_testmon(root: &Path, data: &Path) -> Result<usize> {
    let mut pytest = command(root.join(".venv/bin/pytest"), &["--testmon", "-v", "--tb=no", "-rN"], root);
    let output = pytest.env("TESTMON_DATAFILE", data.join("testmon")).output()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let results = printed.lines().filter(|line| line.ends_with("%]"));
    Ok(results.filter_map(|line| Some(line.split_once("::")?.0)).collect::<BTreeSet<_>>().len())
}

/// A plain run against a recorded one. It leaves the records.
fn cost(clone: &Installed<'_>) -> Result {
    let time = |arguments: &[&str]| -> Result<(f64, Value)> {
        // go would not run a test whose result it has, and it builds with and without coverage apart.
        if clone.runner == "go" {
            clone.ask(arguments)?;
            check(&mut command("go", &["clean", "-testcache"], clone.root))?;
        }
        let start = Instant::now();
        let report = clone.ask(arguments)?;
        Ok((start.elapsed().as_secs_f64(), report))
    };
    let (plain, before) = time(&["test", "--all"])?;
    let (recording, after) = time(&["test", "--all", "--record"])?;
    let [failed_before, failed] = [&before, &after].map(|report| with_status(report, "failed").count());
    println!("\nA plain run takes {plain:.1} s, and {failed_before} test files fail.");
    println!(
        "Recording takes {recording:.1} s, {:.2} of that; {failed} fail and {} get a record.",
        recording / plain,
        after["recorded"]
    );
    Ok(())
}
