//! Runs scip-typescript on a copy of one project.

use probe_sdk::prelude::*;
use probe_sdk::{Command, Scratch, path};
use protobuf::Message;
use scip::types::Index;

use super::SCIP_TYPESCRIPT;
use super::job::Job;
use super::unit_index::UnitIndex;
use crate::scip_index::graph::Graph;
use crate::scip_index::{Config, node};

const TSCONFIG: &str = "tsconfig.probe-generated.json";
/// Brings files into the program without having them indexed.
const AMBIENT: &str = "probe-generated-ambient.d.ts";
const OUTPUT: &str = "probe-generated.scip";

pub(super) fn run(cx: &Context, config: &Config, graph: &Graph<'_>, job: &Job<'_>) -> Result<UnitIndex, ProbeError> {
    let scratch = cx.scratch(&[])?;
    let tsconfig = lay_out(&scratch, graph, job)?;
    let index = |heap_mib: u32| {
        // The size limit has been applied, so that what is left out is known.
        let command =
            Command::new(&SCIP_TYPESCRIPT).args(["index", "--no-progress-bar", "--max-file-byte-size", "1gb"]);
        let command = command.arg("--cwd").arg(scratch.path()).arg("--output").arg(scratch.path().join(OUTPUT));
        let command = command.arg(scratch.path().join(&tsconfig));
        cx.exec(&node::with_heap(command, heap_mib))
    };

    let mut output = index(config.heap_mib)?;
    if node::is_out_of_memory(&output) {
        output = index(node::larger_heap(config.heap_mib))?;
    }
    let failed = |code: &str, what: &str| {
        ProbeError::failed(code, scratch.relativize(&format!("scip-typescript {what}{}", output.last_words())))
    };
    if node::is_out_of_memory(&output) {
        return Err(failed("out-of-memory", node::OUT_OF_MEMORY_TWICE));
    } else if !output.success() {
        return Err(failed("indexer-failed", ""));
    }
    let bytes = scratch.read(OUTPUT).map_err(|_| failed("no-index", "wrote no index, and "))?;
    let index = Index::parse_from_bytes(&bytes).ok().filter(|index| !index.documents.is_empty());
    let index = index.ok_or_else(|| failed("corrupt-index", "wrote an index that is truncated or corrupt, and "))?;

    // The indexer reports an exception in a file, and carries on with exit code 0.
    let crashes = output
        .stderr
        .lines()
        .filter_map(|line| line.strip_prefix("unexpected error indexing project root '")?.split_once("' "));
    UnitIndex::new(index, job, &scratch, crashes.map(|(_, cause)| scratch.relativize(cause)).collect())
}

/// Fills the copy, and returns the path of its tsconfig.
fn lay_out(scratch: &Scratch, graph: &Graph<'_>, job: &Job<'_>) -> Result<String, ProbeError> {
    for (files, is_foreign) in [(&job.scope.files, false), (&job.foreign, true)] {
        files.iter().try_for_each(|file| scratch.write(file, graph.content(file, is_foreign)?))?;
    }
    job.manifests.iter().try_for_each(|(file, text)| scratch.write(file, text))?;

    let references: String =
        job.scope.ambient.iter().map(|file| format!("/// <reference path=\"./{file}\" />\n")).collect();
    scratch.write(AMBIENT, references)?;
    let roots: Vec<&str> = [AMBIENT]
        .into_iter()
        .filter(|_| !job.scope.ambient.is_empty())
        .chain(job.scope.files.iter().map(String::as_str))
        .collect();
    let tsconfig = path::child(&job.scope.options.folder, TSCONFIG);
    scratch.write(&tsconfig, job.tsconfig.render(&scratch.path_text(), &roots))?;
    job.scope.installed.mounts.iter().try_for_each(|folder| scratch.mount(folder))?;
    Ok(tsconfig)
}
