use std::io::ErrorKind;

use probe_answers::Project;
use probe_answers::advice::Advice;
use probe_sdk::text;
use serde_json::{Value, json};

use crate::arguments::Format;
use crate::{Answer, Error, terminal};

const START: &str = r#"# Settings for probe. This file also marks the root.
# `probe schema probe.toml` describes every key.

# Files to leave out, beyond what git ignores. Written as in .gitignore.
exclude = []

# Larger files are reported instead of read.
# max_file_bytes = 33554432

# The severity of a rule in `probe check`: error, warning, info or off.
[rules]
# unused-dependency = "error"
"#;

const END: &str = r#"
# Imports that `probe check` forbids. Each entry is a glob, or package:NAME.
# [[probes.boundaries.rules]]
# name = "ui-keeps-off-the-database"
# from = ["src/ui"]
# forbid = ["src/db", "package:pg"]
# transitive = true
# severity = "error"

# Code that `probe check` reports, as a tree-sitter query.
# [[probes.patterns.rules]]
# name = "no-debugger"
# query = "(debugger_statement)"
# message = "remove this before you commit"
# severity = "error"

# For `probe affected`: files that nothing reads at run time, and dependencies that no import shows.
# [affected]
# inert = ["*.md", "*.markdown", "docs"]
# [[affected.depends]]
# files = ["src/db/queries.ts"]
# on = ["sql"]

# For `probe test`: tests that something else runs, and a command in the place of a runner's own.
# [test]
# skip = ["e2e"]
# [[test.commands]]
# runner = "RUNNER"
# command = ["./scripts/test.sh"]

# Each probe has a table; `probe list` names them. Every one takes a timeout.
# [probes.ID]
# timeout_seconds = 600
"#;

pub(super) fn init(project: &Project, format: Format) -> Result<Answer, Error> {
    let file = project.places().root.join("probe.toml");
    let place = terminal::inert(&file.display().to_string());
    let taken = || Error::usage(format!("{place} already exists; edit it, or remove it first"));
    if file.symlink_metadata().is_ok() {
        return Err(taken());
    }
    let advice = project.advice()?;
    probe_cache::durable::create_new(&file, settings(&advice).as_bytes()).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => taken(),
        _ => Error::usage(format!(
            "cannot write {place}: {error}; check its folder's permissions, and the room on its disk"
        )),
    })?;
    match format {
        Format::Json => terminal::print_json(
            &json!({ "path": "probe.toml", "errors": advice.errors, "warnings": advice.warnings }),
        )?,
        _ => terminal::print(&format!("Wrote {place}\n{}", explanation(&advice)))?,
    }
    Ok(Answer::Yes)
}

/// A JSON string is a TOML string too.
fn settings(advice: &Advice) -> String {
    let mut text = START.to_owned();
    text += &advice.rule_settings();
    text += "\n# Other severities for some files, which stay in the graph. Later ones win.\n";
    if advice.showcases.is_empty() {
        text += "# [[overrides]]\n# files = [\"examples\"]\n# rules = { unresolved-import = \"info\" }\n";
    }
    let table = |(folder, rules): (&String, &std::collections::BTreeSet<String>)| {
        let rules: Vec<String> = rules.iter().map(|rule| format!("{rule} = \"info\"")).collect();
        format!("[[overrides]]\nfiles = [{}]\nrules = {{ {} }}\n", Value::from(folder.as_str()), rules.join(", "))
    };
    text + &advice.showcases.iter().map(table).collect::<Vec<_>>().join("\n") + END
}

fn explanation(advice: &Advice) -> String {
    let mut text = String::new();
    if !advice.rules.is_empty() {
        let rules: Vec<&str> = advice.rules.iter().map(|(rule, _)| *rule).collect();
        text += &format!("  It turns on {}.\n", rules.join(", "));
    }
    for folder in advice.showcases.keys() {
        text += &format!("  The findings in {} are only `info`.\n", terminal::inert(folder.trim_start_matches('/')));
    }
    let errors = text::count(advice.errors, "error");
    let warnings = text::count(advice.warnings, "warning");
    let next = if advice.errors > 0 {
        " `probe check --update-baseline` accepts them, so that only new ones fail."
    } else {
        ""
    };
    text + &format!("`probe check` now reports {errors} and {warnings}.{next}\n")
}
