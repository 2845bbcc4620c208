//! Whether `query refs` names every file in which `git grep` finds a name.
//!
//! The sample is of functions and methods whose long name is declared once, so nearly every match is a use.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use probe_sdk::{Digest, path};
use regex_lite::Regex;
use serde_json::Value;

use crate::Result;
use crate::corpus::Subject;
use crate::measure::check;
use crate::suites::{command, probe};

const SAMPLE: usize = 60;
/// The share of the answers that must be complete.
const MUST_REACH: f64 = 0.9;
/// The files of each language, and a line that declares a name of twelve letters or more.
const DECLARATIONS: [(&[&str], &str); 3] = [
    (&["*.py"], r"^\s*(?:async )?def ([a-z]\w{11,})\("),
    (&["*.go"], r"^func (?:\(.*?\) )?(\w{12,})\("),
    (
        &["*.ts", "*.tsx"],
        r"^(?:export (?:async )?(?:function|const) |  (?:(?:public|private|async) )*)([a-z]\w{11,})(?:\(.*\{$| = (?:async )?\()",
    ),
];
const PROSE: [&str; 10] = ["json", "lock", "map", "md", "mdx", "po", "rst", "snap", "txt", "xlf"];
const COMMENT_OPENERS: [&str; 5] = ["#", "//", "/*", "*", "<!--"];

pub(crate) fn run(subject: &Subject) -> Result {
    let root = &subject.root;
    check(&mut probe(&["run", "--layer", "b", "--install-tools"], root))?;
    let mut names = declared_once(root)?;
    names.sort_by_key(|function| Digest::of(&function.name));

    println!("\n| name | confidence | files that the answer lacks |\n|---|---|---|");
    let mut asked = 0;
    let mut complete = 0;
    for Function { name, file: home, .. } in names {
        let mut expected = files_with(root, &name)?;
        expected.remove(&home);
        if expected.is_empty() {
            continue;
        }
        let printed = probe(&["query", "refs", &name, "--format", "json"], root).output()?.stdout;
        let answer: Value = serde_json::from_slice(&printed).unwrap_or_default();
        for found in ["locations", "possible"].iter().filter_map(|field| answer[field].as_array()).flatten() {
            expected.remove(found["path"].as_str().unwrap_or_default());
        }
        if expected.is_empty() {
            complete += 1;
        } else {
            let confidence = answer["confidence"].as_str().unwrap_or("no answer");
            println!("| {name} | {confidence} | {} |", Vec::from_iter(expected).join(" "));
        }
        asked += 1;
        if asked == SAMPLE {
            break;
        }
    }
    println!("\n{complete} of {asked} answers are complete. It must be {:.0}%.", 100.0 * MUST_REACH);
    Ok(())
}

/// Each such name outside the tests, with its file.
pub(crate) struct Function {
    pub(crate) name: String,
    pub(crate) file: String,
    line: String,
    column: usize,
}

impl Function {
    pub(crate) fn position(&self) -> String {
        format!("{}:{}:{}", self.file, self.line, self.column)
    }
}

pub(crate) fn declared_once(root: &Path) -> Result<Vec<Function>> {
    let mut by_name: BTreeMap<String, Vec<Function>> = BTreeMap::new();
    for (files, pattern) in DECLARATIONS {
        let pattern = Regex::new(pattern)?;
        for (file, numbered) in matches(root, &[&["-n", "-F", "-e", "(", "--"], files].concat())? {
            let (line, code) = numbered.split_once('\0').unwrap_or_default();
            if let Some(name) = pattern.captures(code).and_then(|found| found.get(1)) {
                let function =
                    Function { name: name.as_str().into(), file, line: line.into(), column: name.start() + 1 };
                by_name.entry(function.name.clone()).or_default().push(function);
            }
        }
    }
    let is_for_tests = |file: &str| ["test", "spec", "mock", "gen/"].iter().any(|word| file.contains(word));
    by_name.retain(|_, all| all.len() == 1 && !is_for_tests(&all[0].file));
    Ok(by_name.into_values().flatten().collect())
}

fn files_with(root: &Path, name: &str) -> Result<BTreeSet<String>> {
    let is_code = |(file, line): &(String, String)| {
        let is_prose = PROSE.contains(&path::extension(file)) || file.contains(".min.");
        !is_prose && !COMMENT_OPENERS.iter().any(|opener| line.trim_start().starts_with(opener))
    };
    Ok(matches(root, &["-w", name])?.into_iter().filter(is_code).map(|(file, _)| file).collect())
}

/// Each line that `git grep` finds, with its file.
fn matches(root: &Path, arguments: &[&str]) -> Result<Vec<(String, String)>> {
    let output = command("git", &["grep", "-Iz"], root).args(arguments).output()?;
    // It exits with 1 if it finds nothing.
    if !matches!(output.status.code(), Some(0 | 1)) {
        return Err(format!("git grep: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    let text = String::from_utf8_lossy(&output.stdout);
    Ok(text.lines().filter_map(|line| line.split_once('\0')).map(|(file, line)| (file.into(), line.into())).collect())
}
