//! What the sidecar holds.

use borsh::{BorshDeserialize, BorshSerialize};
use probe_sdk::facts::repository_path;
use probe_sdk::prelude::*;

/// Where static analysis is blind.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct Reflection {
    /// The files that have any such place, sorted by path.
    #[garde(dive)]
    pub files: Vec<FileSites>,
    /// The names of the environment variables that are read, sorted. Values are never recorded.
    pub environment_variables: Vec<String>,
}

impl Reflection {
    pub const ID: &str = "reflection";
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct FileSites {
    #[garde(custom(repository_path))]
    pub path: String,
    #[garde(length(min = 1))]
    pub sites: Vec<Site>,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct Site {
    pub kind: SiteKind,
    pub line: u32,
    pub column: u32,
    /// The decorator's name, or the variable's unless that is computed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

#[derive(
    Debug,
    Default,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    BorshSerialize,
    BorshDeserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum SiteKind {
    #[default]
    Eval,
    /// A call of the `Function` constructor.
    FunctionConstructor,
    ComputedRequire,
    ComputedImport,
    /// `object[key]()`, where the key is not a literal.
    ComputedCall,
    PrototypeChange,
    Decorator,
    EnvironmentVariable,
}
