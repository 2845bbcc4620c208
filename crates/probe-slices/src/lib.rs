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

/// Checks that a path is relative to the root and normalised.
fn repository_path(path: &str, _: &()) -> garde::Result {
    let is_normal = path.as_bytes().split(|&byte| byte == b'/').all(|name| !matches!(name, b"" | b"." | b".."));
    check(is_normal, "not a normalised path inside the repository")
}

fn check(holds: bool, otherwise: &'static str) -> garde::Result {
    if holds { Ok(()) } else { Err(garde::Error::new(otherwise)) }
}

fn is_false(value: &bool) -> bool {
    !value
}
