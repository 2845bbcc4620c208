//! What the sidecar holds.

use probe_sdk::prelude::*;

/// Files, lines and bytes by language.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct Languages {
    /// The largest first.
    #[garde(dive)]
    pub languages: Vec<Language>,
    /// How many files are in no known language, such as images.
    pub other_files: usize,
}

impl Languages {
    pub const ID: &str = "languages";
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct Language {
    #[garde(length(min = 1))]
    pub name: String,
    #[garde(range(min = 1))]
    pub files: usize,
    /// Blank lines and comments included.
    pub lines: u64,
    pub bytes: u64,
}
