//! The layout of a JavaScript repository, for probes: manifests, workspaces, tsconfigs, aliases and
//! module resolution. It reads only through a probe's `Context`, and runs none of the configs it reads.

mod aliases;
pub mod documents;
pub mod edges;
mod files;
pub mod glob;
mod languages;
mod layout;
mod manifests;
mod outputs;
mod resolver;
pub mod roles;
mod tsconfig;

pub use languages::LANGUAGES;
pub use layout::{Layout, Reach};
pub use manifests::{DEPENDENCY_FIELDS, Manifest, Manifests, Workspace, package_name};
pub use resolver::{Importer, Loader, Resolved, Resolver, module_path, quoted};
pub use tsconfig::{MissingBase, Owner, Paths, Project, Projects};
