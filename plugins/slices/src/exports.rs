pub use probe_sdk::facts::{Alias, Export, ExportKind, FileExports, ImportUse, LocalName, Names, Origin};
use probe_sdk::prelude::*;

/// What each TypeScript and JavaScript file exports. It has the JSON of [`Names`], which the slice can be read as too.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
#[non_exhaustive]
pub struct Exports {
    /// Sorted by path.
    #[garde(dive)]
    pub files: Vec<FileExports>,
}

impl Exports {
    pub const ID: &str = "exports";

    pub fn file(&self, path: &str) -> Option<&FileExports> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|index| &self.files[index])
    }
}
