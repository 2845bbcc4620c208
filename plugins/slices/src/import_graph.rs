pub use probe_sdk::facts::{Edge, EdgeKind, File, Imports, Resolution, UnresolvedReason};
use probe_sdk::prelude::*;

/// What each TypeScript and JavaScript file imports. It has the JSON of [`Imports`], which the slice can be read as too.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
#[non_exhaustive]
pub struct ImportGraph {
    /// Sorted by path.
    #[garde(dive)]
    pub files: Vec<File>,
}

impl ImportGraph {
    pub const ID: &str = "import-graph";

    pub fn file(&self, path: &str) -> Option<&File> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &self.files[index])
    }
}
