//! The table `[affected]` of probe.toml. No probe sees it, so it is in no cache key.

use probe_sdk::Globs;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct AffectedTable {
    /// Globs of files whose changes reach only what imports them.
    inert: Vec<String>,
    /// Whether release notes, licences, linters' configs and workflows that run no tests are inert as well.
    housekeeping: bool,
    /// Dependencies that no import shows.
    depends: Vec<DependsTable>,
}

impl Default for AffectedTable {
    fn default() -> Self {
        Self { inert: vec!["*.md".to_owned(), "*.markdown".to_owned()], housekeeping: true, depends: Vec::new() }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct DependsTable {
    /// Globs of the files that depend.
    files: Vec<String>,
    /// Globs of the files that they read, start or load.
    on: Vec<String>,
    /// Whether `on` covers all that their computed imports and loaders can load, so that those no longer widen the selection.
    #[serde(default)]
    bounds_computed: bool,
}

pub struct AffectedConfig {
    pub inert: Globs,
    pub is_inert_by_default: bool,
    /// The globs of `inert`, as written.
    pub inert_patterns: Vec<String>,
    pub is_housekeeping_inert: bool,
    pub depends: Vec<Depends>,
}

pub struct Depends {
    pub files: Globs,
    pub on: Globs,
    pub bounds_computed: bool,
}

impl AffectedTable {
    /// The error is the key at fault and a message.
    pub(super) fn compile(&self) -> Result<AffectedConfig, (String, String)> {
        let globs =
            |key: String, patterns: &[String]| Globs::new(patterns).map_err(|cause| (format!("affected.{key}"), cause));
        let depends = |(index, table): (usize, &DependsTable)| {
            Ok(Depends {
                files: globs(format!("depends[{index}].files"), &table.files)?,
                on: globs(format!("depends[{index}].on"), &table.on)?,
                bounds_computed: table.bounds_computed,
            })
        };
        let depends = self.depends.iter().enumerate().map(depends).collect::<Result<_, (String, String)>>()?;
        Ok(AffectedConfig {
            inert: globs("inert".to_owned(), &self.inert)?,
            is_inert_by_default: self.inert == Self::default().inert,
            inert_patterns: self.inert.clone(),
            is_housekeeping_inert: self.housekeeping,
            depends,
        })
    }
}
