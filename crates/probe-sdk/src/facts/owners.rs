use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobSet};

use borsh::{BorshDeserialize, BorshSerialize};

use super::{Kind, is_default};
use crate::prelude::*;

/// Who owns which files.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct Owners {
    /// In each section, the last rule that matches a file decides, unless an exclusion matches it too.
    pub rules: Vec<OwnerRule>,
}

impl Owners {
    /// Compiles the rules' globs. The error is the cause.
    pub fn matcher(&self) -> Result<OwnerMatcher<'_>, String> {
        let mut set = GlobSet::builder();
        let mut rules = Vec::new();
        for rule in &self.rules {
            for glob in &rule.globs {
                set.add(GlobBuilder::new(glob).literal_separator(true).build().map_err(|error| error.to_string())?);
                rules.push(rule);
            }
        }
        Ok(OwnerMatcher { set: set.build().map_err(|error| error.to_string())?, rules })
    }
}

impl Fact for Owners {
    const KIND: Kind = Kind::of::<Self>("owners");

    stored_with_borsh!();

    fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        self.rules.extend(other.rules.iter().cloned());
    }
}

/// One line of a file such as CODEOWNERS.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct OwnerRule {
    /// The file that has it.
    pub path: String,
    /// From 1.
    pub line: u32,
    /// As written.
    pub pattern: String,
    /// What it matches, as globs for whole paths. In them, only `**` crosses a slash.
    pub globs: Vec<String>,
    /// Without any, what it matches has no owner.
    pub owners: Vec<String>,
    /// The name of its section.
    #[serde(default, skip_serializing_if = "is_default")]
    pub section: Option<String>,
    /// Its owners need not approve a change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub optional: bool,
    /// What it matches has no owner in its section, whatever the other rules there say.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exclusion: bool,
}

/// Finds the owners of paths, whether or not a file is there.
pub struct OwnerMatcher<'a> {
    set: GlobSet,
    /// The rule of each glob.
    rules: Vec<&'a OwnerRule>,
}

impl<'a> OwnerMatcher<'a> {
    /// The rule that decides in each section, in the order of their lines.
    pub fn rules_of(&self, path: &str) -> Vec<&'a OwnerRule> {
        let mut by_section: BTreeMap<_, &OwnerRule> = BTreeMap::new();
        // The matches come in ascending order.
        for rule in self.set.matches(path).into_iter().map(|glob| self.rules[glob]) {
            let deciding = by_section.entry((&rule.path, &rule.section)).or_insert(rule);
            if !deciding.exclusion {
                *deciding = rule;
            }
        }
        let mut rules: Vec<&OwnerRule> = by_section.into_values().collect();
        rules.sort_by_key(|rule| rule.line);
        rules
    }

    /// The owners of all those rules, each once.
    pub fn owners_of(&self, path: &str) -> Vec<&'a str> {
        let mut owners = Vec::new();
        for owner in self.rules_of(path).into_iter().flat_map(|rule| &rule.owners) {
            if !owners.contains(&owner.as_str()) {
                owners.push(owner.as_str());
            }
        }
        owners
    }
}
