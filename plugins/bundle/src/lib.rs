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
use probe_go as _;
use probe_javascript as _;
use probe_python as _;
use probe_repository as _;
use probe_rules as _;
use probe_scanners as _;

#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
