//! What a repository has in any language: owners, CI, tasks, generated code, tool versions and index health.

pub mod ci;
pub mod generated_code;
pub mod housekeeping;
pub mod index_health;
pub mod languages;
pub mod owners;
pub mod tasks;
pub mod tool_versions;
