//! The answers that orient an agent, warm, against rev-dep.

use serde_json::Value;

use crate::Result;
use crate::corpus::Subject;
use crate::measure::{Case, check, header, row, side_by_side};
use crate::peers::Peers;
use crate::suites::{command, probe};

/// The questions are about the most depended-on file that has an exported function, and about that function.
pub(crate) fn run(subject: &Subject, peers: &Peers, runs: u32) -> Result {
    let root = &subject.root;
    check(&mut probe(&["run", "--layer", "b", "--install-tools"], root))?;
    let (file, name, position) = subject_of_questions(subject)?;
    let folder = probe_sdk::path::shown(probe_sdk::path::parent(&file));
    let questions: [(&[&str], f64); 9] = [
        (&["query", "outline", &file], 0.5),
        (&["query", "search", &name], 0.5),
        (&["query", "callers", &position], 0.5),
        (&["query", "callees", &position], 0.5),
        (&["query", "refs", &position], 0.5),
        (&["query", "importers", folder], 0.5),
        (&["query", "imports", folder], 0.5),
        (&["context"], 1.0),
        (&["context", &file], 1.0),
    ];
    let asked = questions.map(|(question, _)| move || Ok(probe(question, root)));
    let imported_by =
        || Ok(command(peers.rev_dep()?, &["imported-by", "--file", &file, "--follow-monorepo-packages"], root));
    let cases: [Case<'_>; 10] =
        std::array::from_fn(|index| asked.get(index).map_or(&imported_by as Case<'_>, |case| case));
    let [ours @ .., rev_dep] = side_by_side(runs, cases)?;
    header();
    row(&format!("rev-dep imported-by {file}"), rev_dep, &[]);
    for ((question, target), sample) in questions.into_iter().zip(ours) {
        row(&question.join(" "), sample, &[("rev-dep", rev_dep, target)]);
    }
    Ok(())
}

/// A file, and the name and position of a function in it.
fn subject_of_questions(subject: &Subject) -> Result<(String, String, String)> {
    let ask = |question: &[&str]| -> Result<Value> {
        Ok(serde_json::from_str(&check(probe(question, &subject.root).args(["--format", "json"]))?)?)
    };
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let sections = items(&ask(&["context"])?["sections"]);
    for item in sections.iter().filter(|section| section["id"] == "files").flat_map(|section| items(&section["items"]))
    {
        let file = item["subject"].as_str().unwrap_or_default();
        let declarations = items(&ask(&["query", "outline", file])?["declarations"]);
        if let Some(function) = declarations.iter().find(|own| own["kind"] == "function" && own["exported"] == true) {
            let position = format!("{file}:{}:{}", function["line"], function["column"]);
            return Ok((file.to_owned(), function["name"].as_str().unwrap_or_default().to_owned(), position));
        }
    }
    Err("none of the most depended-on files exports a function".into())
}
