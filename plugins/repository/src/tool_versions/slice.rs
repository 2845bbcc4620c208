//! What the sidecar holds.

use probe_sdk::prelude::*;

/// The external tools that the registered probes declare.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
pub struct ToolVersions {
    /// Sorted by name.
    #[garde(dive)]
    pub tools: Vec<InstalledTool>,
}

impl ToolVersions {
    pub const ID: &str = "tool-versions";
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct InstalledTool {
    #[garde(length(min = 1))]
    pub name: String,
    /// Whether it is installed and gave its version.
    pub available: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[garde(length(min = 1))]
    pub version: Option<String>,
}
