//! `sast` against plain semgrep with the same rules: in speed, and in what they find.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::Result;
use crate::corpus::{Subject, edit};
use crate::languages::environment;
use crate::measure::{header, row, side_by_side};
use crate::suites::{cold, command, probe};

const SEMGREP: &str = "semgrep==1.190.0";
const RULES: &str = "semgrep.yml";

pub(crate) fn run(subject: &Subject, tools: &Path, runs: u32) -> Result {
    let root = &subject.root;
    let edited = subject.some_source(".")?;
    let semgrep = environment(&tools.join("semgrep"), &[SEMGREP], tools)?.join("semgrep");
    let tool = format!("semgrep={}", semgrep.display());
    let report = tools.join("semgrep.json");
    let arguments = ["run", "--probe", "sast", "--tool", &tool, "--set", &format!("sast.rules=[\"{RULES}\"]")];
    fs::write(root.join(RULES), include_str!("semgrep.yml"))?;
    let plain = |target: &Path| {
        let options = ["scan", "--metrics=off", "--disable-version-check", "--json", "--config", RULES, "--output"];
        let mut command = command(&semgrep, &options, root);
        command.arg(&report).arg(target).env("HOME", tools);
        Ok(command)
    };
    let original = fs::read(&edited)?;
    // Apart from the long runs, since whichever short one follows those starts more slowly.
    let [start_up, one_edit] =
        side_by_side(3 * runs, [&|| plain(&edited), &|| edit(&edited).map(|()| probe(&arguments, root))])?;
    fs::write(&edited, original)?;
    let [whole, cold, unchanged] =
        side_by_side(runs, [&|| plain(Path::new(".")), &|| cold(&arguments, root), &|| Ok(probe(&arguments, root))])?;
    header();
    row("semgrep", whole, &[]);
    row("semgrep on one file, its start-up", start_up, &[]);
    row("sast, cold", cold, &[("semgrep", whole, 1.2)]);
    row("sast, one edited file", one_edit, &[("the start-up", start_up, 1.1)]);
    row("sast, nothing changed", unchanged, &[("semgrep", whole, 0.01)]);

    let theirs = places(&report, "results", ["/check_id", "/path", "/start/line"])?;
    let ours = places(&root.join(".probe/slices/sast.json"), "findings", ["/name", "/path", "/line"])?;
    println!("\nOf semgrep's {} findings, {} differ.", theirs.len(), theirs.symmetric_difference(&ours).count());
    Ok(fs::remove_file(root.join(RULES))?)
}

/// The `fields` of each entry of the `list` in a JSON file, with how many equal ones came before it.
fn places(file: &Path, list: &str, fields: [&str; 3]) -> Result<BTreeSet<([String; 3], usize)>> {
    let json: Value = serde_json::from_slice(&fs::read(file)?)?;
    let mut places = BTreeSet::new();
    for entry in json[list].as_array().into_iter().flatten() {
        let place = fields.map(|field| entry.pointer(field).map(Value::to_string).unwrap_or_default());
        (0..).find(|&earlier| places.insert((place.clone(), earlier)));
    }
    Ok(places)
}
