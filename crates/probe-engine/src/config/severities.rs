//! The tables `[rules]` and `[[overrides]]` of probe.toml. No probe sees them, so they are in no cache key.

use std::collections::BTreeMap;

use probe_sdk::{Globs, Rule, Severity};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Registry;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    Error,
    #[serde(alias = "warn")]
    Warning,
    Info,
    Off,
}

impl Level {
    fn severity(self) -> Option<Severity> {
        match self {
            Self::Error => Some(Severity::Error),
            Self::Warning => Some(Severity::Warning),
            Self::Info => Some(Severity::Info),
            Self::Off => None,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OverrideTable {
    /// Globs of the files that it is for.
    files: Vec<String>,
    /// The severity of each rule there, by its id.
    rules: BTreeMap<String, Level>,
}

pub struct Severities {
    everywhere: BTreeMap<String, Level>,
    overrides: Vec<(Globs, BTreeMap<String, Level>)>,
    /// Whether the rules of the probes on request are on where no table names them.
    on_by_default: BTreeMap<&'static str, bool>,
}

impl Severities {
    /// The error is the key at fault and a message.
    pub(super) fn new(
        rules: &BTreeMap<String, Level>,
        tables: &[OverrideTable],
        registry: &Registry,
    ) -> Result<Self, (String, String)> {
        let check_ids = |table: &str, rules: &BTreeMap<String, Level>| {
            rules.keys().try_for_each(|id| {
                registry.rule(id).map(drop).map_err(|error| (format!("{table}.{id}"), error.to_string()))
            })
        };
        check_ids("rules", rules)?;
        let mut overrides = Vec::new();
        for (index, table) in tables.iter().enumerate() {
            check_ids(&format!("overrides[{index}].rules"), &table.rules)?;
            let files = Globs::new(&table.files).map_err(|cause| (format!("overrides[{index}].files"), cause))?;
            overrides.push((files, table.rules.clone()));
        }
        Ok(Self { everywhere: rules.clone(), overrides, on_by_default: BTreeMap::new() })
    }

    pub(super) fn set_default(&mut self, rules: &[Rule], is_on: bool) {
        rules.iter().for_each(|rule| *self.on_by_default.entry(rule.id).or_default() |= is_on);
    }

    /// Whether the rule is on, for some files at least.
    pub fn is_on(&self, rule: &Rule) -> bool {
        let mut in_overrides = self.overrides.iter().filter_map(|(_, rules)| rules.get(rule.id));
        self.general(rule, rule.severity).is_some() || in_overrides.any(|level| *level != Level::Off)
    }

    /// The severity that `[rules]` gives the rule, or else `default`. `None` if it is off.
    pub fn general(&self, rule: &Rule, default: Severity) -> Option<Severity> {
        let is_on_by_default = self.on_by_default.get(rule.id).copied().unwrap_or(!rule.is_opt_in);
        self.everywhere.get(rule.id).map_or(is_on_by_default.then_some(default), |level| level.severity())
    }

    /// The severity that the last override for `file` gives the rule, or else `otherwise`. `None` is off.
    pub fn in_file(&self, rule: &Rule, file: &str, otherwise: Option<Severity>) -> Option<Severity> {
        let mut levels =
            self.overrides.iter().rev().filter_map(|(files, rules)| rules.get(rule.id).filter(|_| files.matches(file)));
        levels.next().map_or(otherwise, |level| level.severity())
    }
}
