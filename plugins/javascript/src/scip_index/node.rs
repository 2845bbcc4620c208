//! Node's heap, for both indexers.

use probe_sdk::{Command, Output};

/// The least heap for a second try. Node's own limit is at most half of it.
const RETRY_HEAP_MIB: u32 = 8192;

/// Stands between an indexer's name and its last words.
pub(crate) const OUT_OF_MEMORY_TWICE: &str = "ran out of memory twice; raise heap_mib under [probes.scip-index]. It ";

/// A `heap_mib` of 0 leaves it to Node.
pub(crate) fn with_heap(command: Command, heap_mib: u32) -> Command {
    if heap_mib == 0 { command } else { command.env("NODE_OPTIONS", format!("--max-old-space-size={heap_mib}")) }
}

/// The heap for a second try.
pub(crate) fn larger_heap(heap_mib: u32) -> u32 {
    heap_mib.saturating_mul(2).max(RETRY_HEAP_MIB)
}

pub(crate) fn is_out_of_memory(output: &Output) -> bool {
    let signs = [
        "heap out of memory",
        "Allocation failed",
        "Fatal process out of memory",
        "Fatal JavaScript out of memory",
        "ERR_WORKER_OUT_OF_MEMORY",
    ];
    !output.success() && signs.iter().any(|sign| output.stderr.contains(sign))
}
