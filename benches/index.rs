//! The SCIP index against plain scip-typescript: cold, after an edit, and over real commits.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::corpus::{Subject, remove};
use crate::measure::{Sample, check, header, row, side_by_side, time, time_with_children};
use crate::peers::Peers;
use crate::suites::{REV_DEP, cold, command, most_imported, probe, restored, slice};

const INDEX: &[&str] = &["run", "--probe", "scip-index", "--set", "scip-index.indexer=native"];
pub(crate) const LAYER: &[&str] = &["run", "--layer", "b", "--set", "scip-index.indexer=native"];
pub(crate) const REPLAYED_COMMITS: usize = 30;

/// The slow commands run once each. `source` is the repository that `subject` is a copy of.
pub(crate) fn run(source: &Path, subject: &Subject, peers: &Peers, runs: u32) -> Result {
    let root = &subject.root;
    let clone = subject.fresh_clone()?;
    check(probe(INDEX, root).arg("--install-tools"))?;
    let (plain, plain_files) = plain_indexer(root, peers)?;
    let cold = time_with_children(cold(INDEX, root)?)?;
    let covered = slice(root, "scip-index")?;
    time(probe(LAYER, root))?;
    let symbol = busy_symbol(root)?;
    let [refs, rev_dep, unchanged, in_clone] = side_by_side(
        runs,
        [
            &|| Ok(probe(&["query", "refs", &symbol, "--set", "scip-index.indexer=native"], root)),
            &|| Ok(command(peers.rev_dep()?, REV_DEP, root)),
            &|| Ok(probe(LAYER, root)),
            &|| restored(LAYER, root, &clone),
        ],
    )?;

    header();
    // Without a tsconfig at the root, the plain indexer gives up at once, and is nothing to compare with.
    let against = |most: f64| Vec::from_iter((plain_files > 0).then_some(("scip-typescript", plain, most)));
    row(&format!("scip-typescript, {plain_files} files"), plain, &[]);
    row(
        &format!("scip-index, cold, {} of {} files", covered["files_indexed"], covered["files_in_repo"]),
        cold,
        &against(0.6),
    );
    if plain_files > 0 {
        let ratio = cold.megabytes / plain.megabytes;
        let verdict = if ratio <= 1.5 { "" } else { " MISSED" };
        println!("| its memory, all processes together | | | {ratio:.2} of scip-typescript | 1.5{verdict} |");
    }
    row("layer b, nothing changed", unchanged, &[("cold", cold, 0.01), ("rev-dep", rev_dep, 0.5)]);
    row("layer b, fresh clone with the cache", in_clone, &against(0.01));
    row(&format!("refs {symbol}, warm"), refs, &against(0.01));
    for (name, sample) in edits(root, runs)? {
        row(&name, sample, &against(0.05));
    }
    let commits = replay(source, &root.with_file_name(format!("{}-history", subject.name)), INDEX, "index.scip")?;
    if let Some((worst, name)) = commits.last() {
        row(&format!("the median of {} commits", commits.len()), commits[commits.len() / 2].0, &against(0.1));
        row(&format!("the worst, {name}"), *worst, &against(f64::INFINITY));
    }
    Ok(())
}

/// Its time and memory, and how many files it indexed.
pub(crate) fn plain_indexer(root: &Path, peers: &Peers) -> Result<(Sample, usize)> {
    let output = root.with_file_name("plain.scip");
    let _ = fs::remove_file(&output);
    let arguments = ["index", "--output", &output.to_string_lossy()];
    let sample = time_with_children(command(peers.scip_typescript(), &arguments, root))?;
    let index: Option<scip::types::Index> =
        fs::read(&output).ok().and_then(|bytes| protobuf::Message::parse_from_bytes(&bytes).ok());
    let files: BTreeSet<_> =
        index.iter().flat_map(|index| &index.documents).map(|document| &document.relative_path).collect();
    Ok((sample, files.len()))
}

/// A comment at the top of the most imported file, and a statement in the most imported one that has a `return`.
fn edits(root: &Path, runs: u32) -> Result<Vec<(String, Sample)>> {
    let files = most_imported(root)?;
    let first_return = |text: &str| text.find("  return ");
    let has_return =
        |file: &&String| fs::read_to_string(root.join(file)).is_ok_and(|text| first_return(&text).is_some());
    let with_comment = files.first().ok_or("nothing is imported")?;
    let with_body = files.iter().find(has_return).ok_or("no imported file has a function")?;
    let insert = |file: &str, addition: &str, place: &dyn Fn(&str) -> Option<usize>| -> Result<Command> {
        let mut text = fs::read_to_string(root.join(file))?;
        text.insert_str(place(&text).unwrap_or_default(), addition);
        fs::write(root.join(file), text)?;
        Ok(probe(INDEX, root))
    };
    let add_comment = || insert(with_comment, "// edited\n", &|_| None);
    let add_statement = || insert(with_body, "  console.log(\"edited\");\n", &first_return);
    let [comment, body] = side_by_side(runs, [&add_comment, &add_statement])?;
    check(Command::new("git").args(["checkout", "-q", "--", with_comment, with_body]).current_dir(root))?;
    Ok(vec![(format!("a comment in {with_comment}"), comment), (format!("a body edit in {with_body}"), body)])
}

/// Indexes the last commits in order, and fails if an index differs from a cold one. The slowest comes last.
pub(crate) fn replay(source: &Path, root: &Path, build: &[&str], artifact: &str) -> Result<Vec<(Sample, String)>> {
    if !source.join(".git").exists() {
        return Ok(Vec::new());
    }
    remove(root);
    check(Command::new("git").args(["clone", "-q", "--shared", "--no-checkout"]).arg(source).arg(root))?;
    let git = |arguments: &[&str]| check(Command::new("git").args(arguments).current_dir(root));
    let log = git(&["log", "--first-parent", "--reverse", "--format=%h", &format!("-{}", REPLAYED_COMMITS + 1)])?;
    let reference = root.with_extension("cold");
    let mut samples = Vec::new();
    for (number, commit) in log.lines().enumerate() {
        git(&["checkout", "-q", commit])?;
        let sample = time(probe(build, root))?;
        if number == 0 {
            continue;
        }
        samples.push((sample, commit.to_owned()));
        remove(&reference);
        check(probe(build, root).arg("--no-cache").arg("--out").arg(&reference))?;
        let read = |outputs: &Path| fs::read(outputs.join("artifacts").join(artifact));
        if read(&root.join(".probe"))? != read(&reference)? {
            return Err(format!("at {commit}, the index differs from a cold one").into());
        }
    }
    samples.sort_by(|(left, _), (right, _)| left.seconds.total_cmp(&right.seconds));
    Ok(samples)
}

/// The position of the first named export of the most imported file that declares one. A barrel declares none.
fn busy_symbol(root: &Path) -> Result<String> {
    let files = most_imported(root)?;
    let exports = slice(root, "exports")?;
    for file in files {
        let Ok(text) = std::fs::read_to_string(root.join(&file)) else { continue };
        let own = exports["files"].as_array().into_iter().flatten().filter(|own| own["path"] == *file);
        let named = own
            .flat_map(|own| own["exports"].as_array())
            .flatten()
            .filter(|export| export["origin"].is_null() && export["name"] != "default");
        let positions = named.filter_map(|export| {
            let (name, line) = export["name"].as_str().zip(export["line"].as_u64())?;
            Some((line, text.lines().nth(line as usize - 1)?.find(name)? + 1))
        });
        if let Some((line, column)) = positions.min() {
            return Ok(format!("{file}:{line}:{column}"));
        }
    }
    Err("no imported file declares a named export".into())
}
