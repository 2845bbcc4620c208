//! What is measured, and the targets.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::Result;
use crate::corpus::{Subject, copy_folder, edit, remove};
use crate::measure::{check, header, row, side_by_side, time};
use crate::peers::Peers;

const GRAPH: &[&str] = &["run", "--probe", "import-graph"];
pub(crate) const REV_DEP: &[&str] = &["circular", "--follow-monorepo-packages", "--algorithm", "SCC"];

pub(crate) fn command(program: impl AsRef<std::ffi::OsStr>, arguments: &[&str], root: &Path) -> Command {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(root).env_remove("PROBE_CACHE_DIR");
    command
}

pub(crate) fn probe(arguments: &[&str], root: &Path) -> Command {
    command(env!("CARGO_BIN_EXE_probe"), arguments, root)
}

/// probe with no output folder and no cache.
pub(crate) fn cold(arguments: &[&str], root: &Path) -> Result<Command> {
    remove(&root.join(".probe"));
    Ok(probe(arguments, root))
}

/// probe in a clone that has only the cache folder of `root`, whose files are as yet unknown to it.
pub(crate) fn restored(arguments: &[&str], root: &Path, clone: &Path) -> Result<Command> {
    remove(&clone.join(".probe"));
    copy_folder(&root.join(".probe/cache"), &clone.join(".probe/cache"))?;
    Ok(probe(arguments, clone))
}

pub(crate) fn slice(root: &Path, id: &str) -> Result<Value> {
    Ok(serde_json::from_slice::<Value>(&std::fs::read(root.join(format!(".probe/slices/{id}.json")))?)?["data"].take())
}

pub(crate) fn graph(subject: &Subject, peers: &Peers, runs: u32) -> Result {
    let root = &subject.root;
    let clone = subject.fresh_clone()?;
    let edited = subject.some_source(".")?;
    let original = std::fs::read(&edited)?;
    let [rev_dep, fallow, cold, unchanged, in_clone, one_edit] = side_by_side(
        runs,
        [
            &|| Ok(command(peers.rev_dep()?, REV_DEP, root)),
            &|| Ok(command(peers.fallow()?, &["dead-code", "--circular-deps", "--no-cache"], root)),
            &|| std::fs::write(&edited, &original).map_err(Into::into).and_then(|()| cold(GRAPH, root)),
            &|| Ok(probe(GRAPH, root)),
            &|| restored(GRAPH, root, &clone),
            &|| edit(&edited).map(|()| probe(GRAPH, root)),
        ],
    )?;
    std::fs::write(&edited, original)?;

    header();
    row("rev-dep", rev_dep, &[]);
    row("fallow, cycles", fallow, &[]);
    if let Some(mut cruiser) = peers.dependency_cruiser() {
        cruiser.args(["--no-config", "--ts-pre-compilation-deps", "--output-type", "json", "."]).current_dir(root);
        cruiser.args(root.join("tsconfig.json").exists().then_some("--ts-config"));
        match time(cruiser) {
            Ok(sample) => row("dependency-cruiser, once", sample, &[]),
            Err(_) => println!("| dependency-cruiser | crashed | | | |"),
        }
    } else {
        println!("| dependency-cruiser | not run: it needs Node 22 or micromamba | | | |");
    }
    row("import-graph, cold", cold, &[("rev-dep", rev_dep, 2.0), ("fallow", fallow, 0.5)]);
    row("import-graph, one file edited", one_edit, &[("rev-dep", rev_dep, 1.0)]);
    row("import-graph, nothing changed", unchanged, &[("rev-dep", rev_dep, 0.5)]);
    row("import-graph, fresh clone with the cache", in_clone, &[("rev-dep", rev_dep, 0.75)]);
    Ok(())
}

/// Joined by commas.
pub(crate) fn ids_without_scip(root: &Path) -> Result<String> {
    let listed: Value = serde_json::from_str(&check(&mut probe(&["list", "--format", "json"], root))?)?;
    let usual = listed["probes"].as_array().into_iter().flatten().filter(|probe| probe["on_request"] == false);
    let ids = usual.filter_map(|probe| probe["id"].as_str());
    Ok(ids.filter(|id| *id != "scip-index").collect::<Vec<_>>().join(","))
}

/// The TypeScript files under src that something imports, sorted.
pub(crate) fn imported_sources(root: &Path) -> Result<Vec<String>> {
    check(&mut probe(GRAPH, root))?;
    let graph = slice(root, "import-graph")?;
    let edges = graph["files"].as_array().into_iter().flatten().flat_map(|file| file["imports"].as_array()).flatten();
    let imported: BTreeSet<&str> = edges.filter_map(|edge| edge["target"].as_str()).collect();
    Ok(imported
        .into_iter()
        .filter(|file| file.starts_with("src/") && file.ends_with(".ts"))
        .map(str::to_owned)
        .collect())
}

pub(crate) fn probes(subject: &Subject, peers: &Peers, runs: u32) -> Result {
    let arguments = ["run", "--probe", &ids_without_scip(&subject.root)?];
    cold_and_warm("all but scip-index", &arguments, [0.5, 0.5], subject, peers, runs)
}

pub(crate) fn unused(subject: &Subject, peers: &Peers, runs: u32) -> Result {
    cold_and_warm("query unused", &["query", "unused"], [0.5, 0.3], subject, peers, runs)
}

/// The `targets` are of the cold run against fallow, and of the warm one against rev-dep.
fn cold_and_warm(
    name: &str,
    arguments: &[&str],
    targets: [f64; 2],
    subject: &Subject,
    peers: &Peers,
    runs: u32,
) -> Result {
    let root = &subject.root;
    let [rev_dep, fallow, cold, warm] = side_by_side(
        runs,
        [
            &|| Ok(command(peers.rev_dep()?, REV_DEP, root)),
            &|| Ok(command(peers.fallow()?, &["dead-code", "--no-cache"], root)),
            &|| cold(arguments, root),
            &|| Ok(probe(arguments, root)),
        ],
    )?;
    header();
    row("fallow, dead code", fallow, &[]);
    row(&format!("{name}, cold"), cold, &[("fallow", fallow, targets[0])]);
    row(&format!("{name}, nothing changed"), warm, &[("rev-dep", rev_dep, targets[1])]);
    Ok(())
}

/// The imported files, those with the most importers first.
pub(crate) fn most_imported(root: &Path) -> Result<Vec<String>> {
    let graph: Value = serde_json::from_str(&check(&mut probe(&["graph", "--format", "json"], root))?)?;
    let mut importers: BTreeMap<&str, usize> = BTreeMap::new();
    let targets = graph["edges"].as_array().into_iter().flatten().filter_map(|edge| edge["to"].as_str());
    targets.for_each(|target| *importers.entry(target).or_default() += 1);
    let mut files = Vec::from_iter(importers);
    files.sort_by_key(|(_, count)| *count);
    Ok(files.into_iter().rev().map(|(file, _)| file.to_owned()).collect())
}

/// The file with the most importers, and one of the files furthest above it.
fn far_ends(root: &Path) -> Result<[String; 2]> {
    let files = most_imported(root)?;
    let file = files.first().ok_or("nothing is imported")?.as_str();
    let above = check(&mut probe(&["query", "importers", file, "--depth", "all"], root))?;
    Ok([file, above.lines().last().unwrap_or(file)].map(str::to_owned))
}

pub(crate) fn queries(subject: &Subject, peers: &Peers, runs: u32) -> Result {
    let root = &subject.root;
    let [file, far] = far_ends(&subject.root)?;
    let questions: [&[&str]; 5] = [
        &["query", "importers", &file],
        &["query", "importers", &file, "--depth", "all"],
        &["query", "why", &far, &file],
        &["query", "cycles"],
        &["affected", &file, "--tests"],
    ];
    let [a, b, c, d, e] = questions.map(|question| move || Ok(probe(question, root)));
    let imported_by =
        || Ok(command(peers.rev_dep()?, &["imported-by", "--file", &file, "--follow-monorepo-packages"], root));
    check(&mut imported_by()?)?;
    let [rev_dep, ours @ ..] = side_by_side(runs, [&imported_by, &a, &b, &c, &d, &e])?;
    header();
    row(&format!("rev-dep imported-by {file}"), rev_dep, &[]);
    for (name, sample) in
        ["importers", "importers --depth all", "why", "cycles", "affected --tests"].into_iter().zip(ours)
    {
        let target = if name.starts_with("affected") { 0.4 } else { 0.5 };
        row(&format!("{name}, warm"), sample, &[("rev-dep", rev_dep, target)]);
    }
    Ok(())
}

pub(crate) fn scale(work: &Path, runs: u32) -> Result {
    let small = Subject::generate(10_000, work)?;
    let large = Subject::generate(100_000, work)?;
    let [small_cold, small_warm, large_cold, large_warm] = side_by_side(
        runs,
        [&|| cold(GRAPH, &small.root), &|| Ok(probe(GRAPH, &small.root)), &|| cold(GRAPH, &large.root), &|| {
            Ok(probe(GRAPH, &large.root))
        }],
    )?;
    println!("\n## generated files");
    header();
    for (state, small, large) in [("cold", small_cold, large_cold), ("nothing changed", small_warm, large_warm)] {
        row(&format!("10,000, {state}"), small, &[]);
        let name = format!("100,000, {state}; memory {:.1} times", large.megabytes / small.megabytes);
        row(&name, large, &[("10,000", small, 12.0)]);
    }

    let root = &large.root;
    let all = ["run", "--probe", &ids_without_scip(root)?];
    let file = large.some_source("src")?;
    let edit_and = |arguments| edit(&file).map(|()| probe(arguments, root));
    let all_cold = time(cold(&all, root)?)?;
    let [run, context] = side_by_side(runs, [&|| edit_and(&all), &|| edit_and(&["context", "--base", "HEAD"])])?;
    row("100,000, all but scip-index, cold", all_cold, &[]);
    row("the same after one edit", run, &[("cold", all_cold, 0.1)]);
    row("`context --base HEAD` after one edit", context, &[("that run", run, 1.0)]);
    Ok(())
}
