use borsh::{BorshDeserialize, BorshSerialize};

use super::{Kind, is_default, repository_path};
use crate::prelude::*;

/// What is known about a SCIP index. The index itself is the provider's artifact whose name ends in `.scip`.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct Symbols {
    /// The source files that the index lacks, or has only in part.
    pub not_indexed: Vec<NotIndexed>,
    /// The members of which some uses are missing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub incomplete_references: Vec<IncompleteReferences>,
    /// The extensions of the files that mix code with markup, of which only the code is indexed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub markup_extensions: Vec<String>,
    /// How the indexer names what has no name in the code.
    #[serde(default, skip_serializing_if = "is_default")]
    pub naming: SymbolNaming,
}

impl Fact for Symbols {
    const KIND: Kind = Kind::of::<Self>("symbols");

    stored_with_borsh!();

    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn merge(&mut self, other: &Self) {
        self.not_indexed.extend(other.not_indexed.iter().cloned());
        self.incomplete_references.extend(other.incomplete_references.iter().cloned());
        self.markup_extensions.extend(other.markup_extensions.iter().cloned());
        self.naming.constructors.extend(other.naming.constructors.iter().cloned());
        self.naming.placeholders.extend(other.naming.placeholders.iter().cloned());
    }
}

/// A file that is missing from an index.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct NotIndexed {
    /// From the root.
    #[garde(custom(repository_path))]
    pub path: String,
    /// Why it is missing.
    #[garde(length(min = 1))]
    pub reason: String,
}

/// Members whose uses in other files could not be joined to their declarations.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct IncompleteReferences {
    /// The file that declares them.
    #[garde(custom(repository_path))]
    pub path: String,
    /// The members' own names.
    pub names: Vec<String>,
}

/// The parts of symbols that an indexer makes up.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct SymbolNaming {
    /// What follows a type's symbol in that of its constructor.
    pub constructors: Vec<String>,
    /// What stands in or before a name and is not shown, such as the mark of a getter.
    pub placeholders: Vec<String>,
}
