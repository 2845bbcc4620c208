use std::io::ErrorKind;

use serde_json::json;

use crate::Error;
use crate::arguments::{Format, Global};
use crate::{Answer, terminal};

const TEMPLATE: &str = r#"# Settings for probe. This file also marks the root.
# `probe schema probe.toml` describes every key.

# Files to leave out, beyond what git ignores. Written as in .gitignore.
exclude = []

# Larger files are reported instead of read.
# max_file_bytes = 33554432

# The severity of a rule in `probe check`: error, warning, info or off.
# [rules]
# unused-dependency = "error"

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
# inert = ["*.md", "*.markdown", ".github"]
# [[affected.depends]]
# files = ["src/db/queries.ts"]
# on = ["sql"]

# Each probe has a table; `probe list` names them. Every one takes a timeout.
# [probes.ID]
# timeout_seconds = 600
"#;

pub(super) fn init(global: &Global) -> Result<Answer, Error> {
    let file = probe_engine::find_root(global.root.as_deref())?.join("probe.toml");
    let place = terminal::inert(&file.display().to_string());
    probe_cache::durable::create_new(&file, TEMPLATE.as_bytes()).map_err(|error| {
        Error::usage(match error.kind() {
            ErrorKind::AlreadyExists => format!("{place} already exists; edit it, or remove it first"),
            _ => format!("cannot write {place}: {error}; check its folder's permissions, and the room on its disk"),
        })
    })?;
    match global.format {
        Format::Json => terminal::print_json(&json!({ "path": "probe.toml" }))?,
        _ => terminal::print(&format!("Wrote {place}\n"))?,
    }
    Ok(Answer::Yes)
}
