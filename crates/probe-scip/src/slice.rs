//! What the sidecar holds.

use probe_sdk::facts::check;
use probe_sdk::facts::symbols::{IncompleteReferences, NotIndexed};
use probe_sdk::prelude::*;

/// What the SCIP index covers. The counts come from decoding it.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
#[allow(missing_docs, reason = "the fields' names say it")]
pub struct ScipIndex {
    pub indexer: String,
    pub indexer_version: String,
    /// The index, relative to the output folder. Absent where there is nothing to index.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub artifact: Option<String>,
    #[garde(custom(|total: &usize, _| check(*total == self.files_indexed + self.not_indexed.len(), "files are unaccounted for")))]
    pub files_in_repo: usize,
    pub files_indexed: usize,
    /// How many projects failed, plus how many files the indexer stopped short in.
    pub indexer_errors: usize,
    #[garde(dive)]
    pub not_indexed: Vec<NotIndexed>,
    /// Members of object and type literals that another project uses, but whose uses there could not
    /// be joined to one declaration. The index lacks those references.
    #[garde(dive)]
    pub incomplete_references: Vec<IncompleteReferences>,
    /// The extensions of components, whose markup is not indexed.
    #[serde(default)]
    pub markup_extensions: Vec<String>,
}
