//! The frameworks that probe.toml describes, for those that no language knows.

use std::collections::BTreeSet;

use probe_sdk::prelude::*;
use probe_sdk::{Globs, path};

use super::code::Code;
use super::reach::Reach;
use super::reason::Reason;

/// A framework that loads files for where they are in an app.
#[derive(Serialize, Deserialize, JsonSchema, Validate)]
#[serde(deny_unknown_fields)]
pub(super) struct Framework {
    /// As answers are to write it.
    #[garde(length(min = 1))]
    name: String,
    /// A package that depends on one of these is an app.
    #[serde(default)]
    #[garde(custom(|packages: &[String], _| probe_sdk::facts::check(
        !packages.is_empty() || !self.configs.is_empty(),
        "no app can be found without `packages` or `configs`; give one of them"
    )))]
    packages: Vec<String>,
    /// A folder with a file of one of these names is an app. A name may hold one `*`.
    #[serde(default)]
    #[garde(inner(length(min = 1)))]
    configs: Vec<String>,
    /// Globs of the files that it loads, from the folder of an app.
    #[garde(length(min = 1), custom(Globs::validate))]
    entries: Vec<String>,
}

impl Framework {
    pub(super) fn add_entries<'a>(
        &'a self,
        cx: &Context,
        code: &Code<'a>,
        reach: &mut Reach<'a>,
    ) -> Result<(), ProbeError> {
        let entries = Globs::new(&self.entries).map_err(|cause| ProbeError::failed("invalid-glob", cause))?;
        let mut apps: BTreeSet<&str> = cx.files(&Select::names(&self.configs)).into_iter().map(path::parent).collect();
        for package in &code.facts.packages.packages {
            if package.dependencies.iter().any(|dependency| self.packages.contains(&dependency.name)) {
                apps.insert(package.folder());
            }
        }
        for app in apps {
            for file in code.under(app) {
                if entries.matches(code.path(file)[app.len()..].trim_start_matches('/')) {
                    reach.enter(file, Reason::Framework(&self.name));
                }
            }
        }
        Ok(())
    }
}
