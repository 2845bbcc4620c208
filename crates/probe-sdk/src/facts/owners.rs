use std::collections::{BTreeMap, BTreeSet};

use borsh::{BorshDeserialize, BorshSerialize};
use globset::{GlobBuilder, GlobSet};
use rustc_hash::FxHashMap;

use super::{Kind, is_default};
use crate::prelude::*;

/// The time to match a path grows with the size of a set of globs, so more than these are split up.
const MOST_IN_ONE_SET: usize = 64;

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
        let globs: Vec<(&String, &OwnerRule)> =
            self.rules.iter().flat_map(|rule| rule.globs.iter().map(move |glob| (glob, rule))).collect();
        let mut counts = FxHashMap::<&str, usize>::default();
        for name in globs.iter().flat_map(|(glob, _)| plain_names(glob)) {
            *counts.entry(name).or_default() += 1;
        }
        let mut by_name = BTreeMap::<&str, Vec<usize>>::new();
        for (position, (glob, _)) in globs.iter().enumerate() {
            let rarest = plain_names(glob).min_by_key(|name| counts[name]).filter(|_| globs.len() > MOST_IN_ONE_SET);
            by_name.entry(rarest.unwrap_or_default()).or_default().push(position);
        }
        let mut sets = FxHashMap::default();
        for (name, positions) in by_name {
            let parse = |&position: &usize| GlobBuilder::new(globs[position].0).literal_separator(true).build();
            let set = positions.iter().map(parse).collect::<Result<Vec<_>, _>>().and_then(GlobSet::new);
            sets.insert(name, (set.map_err(|error| error.to_string())?, positions));
        }
        Ok(OwnerMatcher { sets, rules: globs.into_iter().map(|(_, rule)| rule).collect() })
    }
}

/// The names of the folders and of the file that every path which matches `glob` must have.
fn plain_names(glob: &str) -> impl Iterator<Item = &str> {
    // Braces and brackets may hold a slash.
    let is_simple = !glob.contains(['{', '[', '\\']);
    glob.split('/').filter(move |name| is_simple && !name.contains(['*', '?']))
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
    /// By a name that a path must have to match them, or else by the empty one: some globs, and their positions.
    sets: FxHashMap<&'a str, (GlobSet, Vec<usize>)>,
    /// The rule of each glob.
    rules: Vec<&'a OwnerRule>,
}

impl<'a> OwnerMatcher<'a> {
    /// The rule that decides in each section, in the order of their lines.
    pub fn rules_of(&self, path: &str) -> Vec<&'a OwnerRule> {
        let mut by_section: BTreeMap<_, &OwnerRule> = BTreeMap::new();
        let mut matching = BTreeSet::new();
        for (set, positions) in path.split('/').chain([""]).filter_map(|name| self.sets.get(name)) {
            matching.extend(set.matches(path).into_iter().map(|glob| positions[glob]));
        }
        for rule in matching.into_iter().map(|glob| self.rules[glob]) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn among_many_rules_the_last_that_matches_still_decides() {
        let own = (0..MOST_IN_ONE_SET).map(|number| format!("src/d{number}/**"));
        let globs = ["**".to_owned()].into_iter().chain(own).chain(["**/*.md", "{x,src/d2}/b.ts"].map(str::to_owned));
        let rule = |(line, glob)| OwnerRule { line, globs: vec![glob], ..OwnerRule::default() };
        let owners = Owners { rules: (0..).zip(globs).map(rule).collect() };
        let matcher = owners.matcher().unwrap();
        let lines = ["d1/a.ts", "src/d1/a.ts", "src/d1/a.md", "x/b.ts"].map(|path| matcher.rules_of(path)[0].line);
        assert_eq!(lines, [0, 2, 65, 66]);
    }
}
