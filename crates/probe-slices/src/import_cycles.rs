use probe_sdk::CycleEdge;
use probe_sdk::prelude::*;

use crate::repository_path;

/// The files that load each other.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[non_exhaustive]
pub struct ImportCycles {
    /// Sorted by their first file.
    #[garde(dive)]
    pub cycles: Vec<Cycle>,
}

impl ImportCycles {
    pub const ID: &str = "import-cycles";
}

/// A group of files in which each one leads to all the others.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate)]
#[non_exhaustive]
pub struct Cycle {
    /// Sorted.
    #[garde(inner(custom(repository_path)))]
    pub files: Vec<String>,
    #[garde(length(min = 1))]
    pub shortest_loop: Vec<CycleEdge>,
    /// Removing these leaves no loop. They are the fewest possible in a group of up to 16 files.
    #[garde(length(min = 1))]
    pub cut: Vec<CycleEdge>,
}
