//! The layout of a JavaScript repository, for probes: manifests, workspaces, tsconfigs, aliases and
//! module resolution. It reads only through a probe's `Context`, and runs none of the configs it reads.

mod aliases;
pub(crate) mod documents;
pub(crate) mod edges;
mod files;
pub(crate) mod glob;
mod languages;
mod layout;
mod manifests;
mod outputs;
mod resolver;
pub(crate) mod roles;
mod tsconfig;

pub(crate) use languages::LANGUAGES;
pub(crate) use layout::{Layout, Reach};
pub(crate) use manifests::{DEPENDENCY_FIELDS, Manifest, Manifests, package_name};
pub(crate) use resolver::{Importer, Loader, Resolved, Resolver, module_path, quoted};
pub(crate) use tsconfig::{Owner, Paths, Project, Projects};
