//! The slices of the built-in probes. A probe that requires one of them reads it with
//! `cx.slice::<ImportGraph>(ImportGraph::ID)`, and needs no dependency on the probe's own crate.
//!
//! Later versions add fields and variants, so build these types from `Default` and match them with
//! a wildcard. The doc comments become the descriptions in the JSON Schemas.

pub mod exports;
pub mod generated_code;
pub mod import_cycles;
pub mod import_graph;
pub mod index_health;
pub mod languages;
pub mod package_graph;
pub mod packages;
pub mod reflection;
pub mod rule_tally;
pub mod scip_index;
pub mod test_inventory;
pub mod tool_versions;
pub mod ts_projects;

use probe_sdk::facts::repository_path;

fn check(holds: bool, otherwise: &'static str) -> garde::Result {
    if holds { Ok(()) } else { Err(garde::Error::new(otherwise)) }
}

fn is_false(value: &bool) -> bool {
    !value
}
