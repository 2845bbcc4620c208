//! What the sidecar holds.

use probe_sdk::facts::repository_path;
use probe_sdk::prelude::*;

/// The listed files that a program wrote.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct GeneratedCode {
    /// Sorted by path.
    #[garde(dive)]
    pub files: Vec<GeneratedFile>,
}

impl GeneratedCode {
    pub const ID: &str = "generated-code";
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct GeneratedFile {
    #[garde(custom(repository_path))]
    pub path: String,
    #[garde(length(min = 1))]
    pub evidence: Vec<Evidence>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub generator: Option<String>,
    /// The script that regenerates it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script: Option<Script>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    /// A comment at its top says so.
    #[default]
    Header,
    /// `linguist-generated` is set for it in a .gitattributes.
    Gitattributes,
    /// Its name or its folder says so.
    Convention,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct Script {
    /// The package.json that has it.
    pub manifest: String,
    pub name: String,
    pub command: String,
}
