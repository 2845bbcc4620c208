//! TypeScript and JavaScript: imports, exports, packages, tests, frameworks and the SCIP index.

mod asset_imports;
mod auto_imports;
mod configs;
pub mod declarations;
mod entry_points;
mod erased_imports;
pub mod exports;
mod frameworks;
pub mod grammars;
pub mod import_graph;
mod influences;
mod launches;
mod load_effects;
pub mod missing_exports;
pub mod package_graph;
pub mod packages;
mod project;
pub mod reflection;
pub mod scip_index;
mod summary;
mod syntax;
pub mod test_inventory;
mod tooling;
pub mod ts_projects;
