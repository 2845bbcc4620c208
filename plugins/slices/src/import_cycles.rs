pub use probe_sdk::facts::Cycle;
use probe_sdk::prelude::*;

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
