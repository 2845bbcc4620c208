//! Runs scip-typescript on a copy of one project.

use probe_sdk::prelude::*;
use probe_sdk::{Command, Output, Scratch, path};
use protobuf::Message;
use scip::types::Index;

use crate::graph::Graph;
use crate::job::Job;
use crate::unit_index::UnitIndex;
use crate::{Config, SCIP_TYPESCRIPT};

const TSCONFIG: &str = "tsconfig.probe-generated.json";
/// Brings files into the program without having them indexed.
const AMBIENT: &str = "probe-generated-ambient.d.ts";
const OUTPUT: &str = "probe-generated.scip";
/// The least heap for a second try. Node's own limit is at most half of it.
const RETRY_HEAP_MIB: u32 = 8192;

pub(crate) fn run(cx: &Context, config: &Config, graph: &Graph<'_>, job: &Job) -> Result<UnitIndex, ProbeError> {
    let scratch = cx.scratch(&[])?;
    let tsconfig = lay_out(&scratch, graph, job)?;
    let index = |heap_mib: u32| {
        // The size limit has been applied, so that what is left out is known.
        let command =
            Command::new(&SCIP_TYPESCRIPT).args(["index", "--no-progress-bar", "--max-file-byte-size", "1gb"]);
        let command = command.arg("--cwd").arg(scratch.path()).arg("--output").arg(scratch.path().join(OUTPUT));
        let command = command.arg(scratch.path().join(&tsconfig));
        cx.exec(&if heap_mib == 0 {
            command
        } else {
            command.env("NODE_OPTIONS", format!("--max-old-space-size={heap_mib}"))
        })
    };

    let mut output = index(config.heap_mib)?;
    if is_out_of_memory(&output) {
        output = index(config.heap_mib.saturating_mul(2).max(RETRY_HEAP_MIB))?;
    }
    let failed = |code: &str, what: &str| {
        ProbeError::failed(code, scratch.relativize(&format!("scip-typescript {what}{}", output.last_words())))
    };
    if is_out_of_memory(&output) {
        return Err(failed("out-of-memory", "ran out of memory twice; raise heap_mib under [probes.scip-index]. It "));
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
fn lay_out(scratch: &Scratch, graph: &Graph<'_>, job: &Job) -> Result<String, ProbeError> {
    for (files, is_foreign) in [(&job.files, false), (&job.foreign, true)] {
        files.iter().try_for_each(|file| scratch.write(file, graph.content(file, is_foreign)?))?;
    }
    job.manifests.iter().try_for_each(|(file, text)| scratch.write(file, text))?;

    let references: String = job.ambient.iter().map(|file| format!("/// <reference path=\"./{file}\" />\n")).collect();
    scratch.write(AMBIENT, references)?;
    let roots: Vec<&str> =
        [AMBIENT].into_iter().filter(|_| !job.ambient.is_empty()).chain(job.files.iter().map(String::as_str)).collect();
    let tsconfig = path::child(&job.tsconfig.folder, TSCONFIG);
    scratch.write(&tsconfig, job.tsconfig.render(&scratch.path().to_string_lossy(), &roots))?;
    job.mounts.iter().try_for_each(|folder| scratch.mount(folder))?;
    Ok(tsconfig)
}

fn is_out_of_memory(output: &Output) -> bool {
    let signs = [
        "heap out of memory",
        "Allocation failed",
        "Fatal process out of memory",
        "Fatal JavaScript out of memory",
        "ERR_WORKER_OUT_OF_MEMORY",
    ];
    !output.success() && signs.iter().any(|sign| output.stderr.contains(sign))
}
