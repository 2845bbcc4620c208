//! The built-in probes and the `probe` command, as a library.
//!
//! A program that depends on this crate and calls [`main`] is a `probe` with these probes and its own:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     probe::main()
//! }
//! ```

pub use probe_cli::main;
// rustc drops a dependency that no source names, and its registration with it.
use probe_asset_imports as _;
use probe_auto_imports as _;
use probe_boundaries as _;
use probe_ci as _;
use probe_erased_imports as _;
use probe_exports as _;
use probe_generated_code as _;
use probe_go as _;
use probe_housekeeping as _;
use probe_import_cycles as _;
use probe_import_graph as _;
use probe_index_health as _;
use probe_influences as _;
use probe_js_declarations as _;
use probe_languages as _;
use probe_load_effects as _;
use probe_missing_exports as _;
use probe_name_uses as _;
use probe_owners as _;
use probe_package_graph as _;
use probe_packages as _;
use probe_patterns as _;
use probe_python as _;
use probe_reflection as _;
use probe_scanners as _;
use probe_scip_index as _;
use probe_tasks as _;
use probe_test_inventory as _;
use probe_tool_versions as _;
use probe_ts_projects as _;
use probe_unused_code as _;

#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
