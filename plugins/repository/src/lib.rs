//! What a repository has in any language: owners, CI, tasks, generated code, tool versions and index health.
//!
//! Each probe is a module of its name. They share `pipelines`, the one model of GitHub's and GitLab's, and `survey`, the one
//! reading of each file. This crate depends on no language: what it needs of one comes from kinds of fact and from the
//! language's [`Tooling`](probe_sdk::Tooling).

mod ci;
mod generated_code;
mod housekeeping;
mod index_health;
mod languages;
mod owners;
mod pipelines;
mod survey;
mod tasks;
mod tool_versions;

pub use ci::CiProbe;
pub use generated_code::GeneratedCodeProbe;
pub use housekeeping::HousekeepingProbe;
pub use index_health::{IndexHealthProbe, IndexHealthReport};
pub use languages::LanguagesProbe;
pub use owners::OwnersProbe;
pub use tasks::TasksProbe;
pub use tool_versions::{InstalledTool, ToolVersions, ToolVersionsProbe};
