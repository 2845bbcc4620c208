//! Seeks the commit that brought in one import, with probe and with `git bisect run`.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::Result;
use crate::corpus::remove;
use crate::measure::{check, header, row, side_by_side, time};
use crate::peers::Peers;
use crate::suites::{command, probe};

const COMMITS: usize = 1000;

pub(crate) fn run(source: &Path, work: &Path, peers: &Peers, runs: u32) -> Result {
    let root = &work.join("history");
    remove(root);
    check(Command::new("git").args(["clone", "-q"]).arg(source).arg(root))?;
    let git = |arguments: &[&str]| {
        Ok::<_, Box<dyn std::error::Error>>(check(&mut command("git", arguments, root))?.trim().to_owned())
    };
    let bad = git(&["rev-parse", "HEAD"])?;
    let good = git(&["rev-parse", &format!("HEAD~{COMMITS}")])?;
    let [from, to] = new_edge(root, &good)?;

    let find = ["bisect", "find", "--good", &good, "--bad", &bad, "--edge", &from, &to];
    let found = check(&mut probe(&find, root))?.lines().last().unwrap_or_default().to_owned();
    // The peer lists the importers of the target, or the imports of the source, and grep judges.
    let with_git = |peer: &Command, sought: &str| {
        git(&["bisect", "reset", &bad])?;
        git(&["bisect", "start", &bad, &good])?;
        let mut run =
            command("git", &["bisect", "run", "sh", "-c", "! \"$@\" 2>/dev/null | grep -qF \"$0\"", sought], root);
        run.arg(peer.get_program()).args(peer.get_args());
        Ok(run)
    };
    let agrees = |peer: &str| {
        if git(&["rev-parse", "refs/bisect/bad"])? == found {
            Ok(())
        } else {
            Result::Err(format!("{peer} found another commit").into())
        }
    };

    let rev_dep = command(peers.rev_dep()?, &["imported-by", "--file", &to], root);
    let cold = || {
        remove(&root.join(".probe"));
        Ok(probe(&find, root))
    };
    let [cold, warm, rev_dep] = side_by_side(runs, [&cold, &|| Ok(probe(&find, root)), &|| with_git(&rev_dep, &from)])?;
    agrees("rev-dep")?;
    let cruise = |files: &[&str]| {
        let mut cruiser = peers.dependency_cruiser().ok_or("dependency-cruiser needs Node 22 or micromamba")?;
        cruiser
            .args(["--no-config", "--ts-pre-compilation-deps", "--ts-config", "tsconfig.json", "--output-type", "text"])
            .args(files);
        let sample = time(with_git(&cruiser, &format!("{from} → {to}"))?)?;
        agrees("dependency-cruiser").map(|()| sample)
    };
    let whole = cruise(&["."])?;
    let one_file = cruise(&["--max-depth", "1", &from])?;

    println!("\n{from} -> {to} came with {found}");
    header();
    row("git bisect run, dependency-cruiser on the repository, once", whole, &[]);
    row("git bisect run, dependency-cruiser on the one file, once", one_file, &[]);
    row("git bisect run, rev-dep", rev_dep, &[]);
    row("bisect find --edge, cold", cold, &[("dependency-cruiser", whole, 0.05), ("rev-dep", rev_dep, 1.0)]);
    row("bisect find --edge, warm", warm, &[("dependency-cruiser", whole, 0.05), ("rev-dep", rev_dep, 1.0)]);
    Ok(())
}

/// The middle one of the imports of values that are new since `good`, between two files that it already had.
fn new_edge(root: &Path, good: &str) -> Result<[String; 2]> {
    let diff: Value = serde_json::from_str(&check(&mut probe(&["diff", good, "HEAD", "--format", "json"], root))?)?;
    let is_old = |file: &Value| {
        !diff["files"]
            .as_array()
            .into_iter()
            .flatten()
            .any(|change| change["path"] == *file && change["kind"] != "modified")
    };
    let is_plain = |edge: &&Value| {
        edge["resolution"] == "file" && edge["type_only"].is_null() && is_old(&edge["from"]) && is_old(&edge["to"])
    };
    let edges: Vec<&Value> = diff["edges"]["added"].as_array().into_iter().flatten().filter(is_plain).collect();
    let edge = edges.get(edges.len() / 2).ok_or("no import is new")?;
    Ok(["from", "to"].map(|end| edge[end].as_str().unwrap_or_default().to_owned()))
}
