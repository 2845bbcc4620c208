//! Breaks one thing at a time in a clone with records, and checks that every test which then fails was selected.

use std::collections::BTreeSet;
use std::fs;

use probe_sdk::{Digest, path};
use regex_lite::Regex;

use crate::Result;
use crate::corpus::remove;
use crate::records::{Installed, strings, with_status};

const PER_KIND: usize = 9;
const DATA: [&str; 7] = ["*.json", "*.txt", "*.yaml", "*.yml", "*.html", "*.snap", "*.csv"];

/// Each kind of mutation, with what it looks for and what it puts there.
type Kinds = [(&'static str, &'static str, &'static str); 5];

const PYTHON: Kinds = [
    ("body", r"(?m)^( *)((?:async )?def \w+\(.*:)\n", "$1$2\n$1    raise RuntimeError('mutant')\n"),
    (
        "constant",
        r#"(?m)^( {0,4}_?\w+(?:: [\w\[\], |]+)? = (?:re\.compile\(|[(\[{])?)(r?["']|\d+\b)([^"'])"#,
        "$1${2}7$3",
    ),
    ("signature", r"(?m)^( *def \w+\((?:self, |cls, )?)(\w+[:,)])", "${1}mutant, $2"),
    ("name", r"(?m)^( *def )(\w+\()", "${1}mutant_$2"),
    ("loading", r"(?m)^((?:class|def) \w+)", "@lambda _: None\n$1"),
];
const SCRIPTS: Kinds = [
    ("body", r"(?m)^(.*(?:=>|function.*\).*|^  \w+\(.*\)(?:: .*)?) \{)\n", "$1\nthrow new Error('mutant')\n"),
    ("constant", r#"(?m)^((?:export )?const \w+ = (?:new \w+\()?\[?)(['"/]|\d+\b)"#, "$1${2}7"),
    ("signature", r"(?m)^((?:export )?(?:const \w+ = (?:async )?|(?:async )?function \w+)\()(\w)", "${1}mutant, $2"),
    ("name", r"(?m)^(  (?:async |get )?)(#?\w+)(\(.*\)(?:: .*)? \{\n)", "$1${2}Mutant$3"),
    ("loading", r"(?m)^(export (?:const|class|function) )", "throw new Error('mutant')\n$1"),
];
const GO: Kinds = [
    ("body", r"(?m)^(func .* \{)\n", "$1\n\tpanic(\"mutant\")\n"),
    ("constant", r#"(?m)^((?:const |var |\t)\w+ +(?:\w+ +)?= )("|\d+\b)"#, "$1${2}7"),
    ("signature", r"(?m)^(func \w+\()(\w+ )", "${1}mutant int, $2"),
    ("name", r"(?m)^(func \(.*?\) )(\w+\()", "${1}Mutant$2"),
    ("loading", r"(?m)^(func \w+\()", "func init() { panic(\"mutant\") }\n\n$1"),
];

/// With `left_out_only`, it runs only the tests that the graph selects and the records leave out.
pub(crate) fn run(clone: &Installed<'_>, left_out_only: bool) -> Result {
    remove(&clone.root.join(".probe"));
    let first = clone.ask(&["test", "--all", "--record"])?;
    let all: BTreeSet<&str> = strings(&first["tests"]).collect();
    let passing: BTreeSet<&str> = with_status(&first, "passed").collect();
    println!("\n{} test files pass, of {}.\n", passing.len(), all.len());
    println!("| kind | file | the graph alone | with records | fail | missed |\n|---|---|---|---|---|---|");
    let mut misses = 0;
    let mutations = mutations(clone, &all)?;
    for (kind, file, text) in &mutations {
        let original = fs::read(clone.root.join(file))?;
        fs::write(clone.root.join(file), text)?;
        let outcome = judge(clone, &all, &passing, left_out_only);
        fs::write(clone.root.join(file), original)?;
        let (counts, missed) = outcome?;
        println!("| {kind} | {file} | {} | {} |", counts.map(|count| count.to_string()).join(" | "), missed.join(", "));
        misses += missed.len();
    }
    println!("\n{} mutations missed {misses} failing test files.", mutations.len());
    if misses > 0 { Err("a failing test was not selected".into()) } else { Ok(()) }
}

/// How many tests the graph selects, how many are selected and how many of those that ran fail; and the failing ones that are not selected.
fn judge(
    clone: &Installed<'_>,
    all: &BTreeSet<&str>,
    passing: &BTreeSet<&str>,
    left_out_only: bool,
) -> Result<([usize; 3], Vec<String>)> {
    let plan = clone.ask(&["test", "--dry-run"])?;
    let selected: BTreeSet<&str> = strings(&plan["tests"]).collect();
    let left_out: BTreeSet<&str> = strings(&plan["records"]["left_out"]).collect();
    let due: BTreeSet<&str> =
        passing.iter().copied().filter(|test| !left_out_only || left_out.contains(test)).collect();
    let settings = clone.root.join("probe.toml");
    let skipped = Vec::from_iter(all.difference(&due).map(|test| format!("/{}", test.replace('[', "[[]"))));
    fs::write(&settings, format!("[test]\nskip = {}\n", serde_json::json!(skipped)))?;
    let report = clone.ask(&["test", "--all"]);
    fs::remove_file(settings)?;
    let report = report?;
    let failing: Vec<&str> = with_status(&report, "failed").chain(with_status(&report, "not_run")).collect();
    let missed = failing.iter().filter(|test| !selected.contains(**test)).map(|test| (*test).to_owned()).collect();
    let of_the_graph =
        clone.count(selected.iter().chain(&left_out).copied()) - clone.count(strings(&plan["records"]["added"]));
    Ok(([of_the_graph, clone.count(selected), clone.count(failing)], missed))
}

/// The kind, the file and its new text. Files and places are taken in the order of their digests.
fn mutations(clone: &Installed<'_>, tests: &BTreeSet<&str>) -> Result<Vec<(&'static str, String, String)>> {
    let tested: BTreeSet<&str> =
        tests.iter().filter_map(|test| test.split_once('/')).map(|(top, _)| top).chain(["src"]).collect();
    let listed = |patterns: &[&str]| -> Result<Vec<String>> {
        let listing = clone.git(&[&["ls-files", "-z", "--"], patterns].concat())?;
        let is_near_tests = |file: &&str| file.split_once('/').is_some_and(|(top, _)| tested.contains(top));
        Ok(listing.split('\0').filter(is_near_tests).filter(|file| !tests.contains(file)).map(str::to_owned).collect())
    };
    let kinds = match clone.runner {
        "pytest" => PYTHON,
        "go" => GO,
        _ => SCRIPTS,
    };
    let mut sources = listed(clone.sources())?;
    sources.retain(|file| !path::parent(file).contains("test"));
    let mut found = Vec::new();
    for (kind, pattern, replacement) in kinds {
        let pattern = Regex::new(pattern)?;
        sources.sort_by_key(|file| Digest::of(format!("{kind}{file}")));
        let mutate = |file: &String| {
            let text = fs::read_to_string(clone.root.join(file)).ok()?;
            let place = pattern.find_iter(&text).min_by_key(|place| Digest::of(place.as_str()))?;
            let (before, rest) = text.split_at(place.start());
            Some((kind, file.clone(), before.to_owned() + &pattern.replace(rest, replacement)))
        };
        found.extend(sources.iter().filter_map(mutate).take(PER_KIND));
    }
    let mut data = listed(&DATA)?;
    data.sort_by_key(|file| Digest::of(file));
    found.extend(data.into_iter().take(PER_KIND).map(|file| ("data", file, "mutant\n".to_owned())));
    Ok(found)
}
