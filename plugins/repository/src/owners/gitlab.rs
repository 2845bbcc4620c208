//! GitLab's rules: sections that each have their say, default owners, roles and exclusions. A pattern without a leading
//! slash matches at any depth, and only one with a trailing slash matches a folder.

use std::collections::{BTreeMap, BTreeSet};

use crate::owners::{Reading, entries, is_owner, split_pattern, with_literal_braces};

/// The first that exists counts.
pub(crate) const PLACES: [&str; 3] = ["CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"];
const ROLES: [&str; 3] = ["developer", "maintainer", "owner"];

/// `^[Name][2] @default`.
#[derive(Default)]
struct Heading<'a> {
    name: Option<&'a str>,
    is_optional: bool,
    /// What follows the brackets.
    rest: &'a str,
}

impl<'a> Heading<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (name, rest) = line.strip_prefix('^').unwrap_or(line).strip_prefix('[')?.split_once(']')?;
        let approvals = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let rest = approvals.map_or(rest, |(_, rest)| rest);
        Some(Self { name: Some(name), is_optional: line.starts_with('^'), rest })
    }
}

pub(crate) fn has_sections(content: &str) -> bool {
    let mut headings = entries(content).filter_map(|(_, line)| Heading::parse(line));
    // `[Dd]ocs/` is a pattern that GitHub rejects, and no sign of GitLab.
    headings.any(|heading| heading.rest.is_empty() || heading.rest.starts_with(char::is_whitespace))
}

pub(crate) fn read(content: &str, reading: &mut Reading<'_>) {
    // Sections whose names differ only in case are one, and go by the first spelling.
    let mut spellings: BTreeMap<String, &str> = BTreeMap::new();
    let mut heading = Heading::default();
    for (line, entry) in entries(content) {
        if let Some(next) = Heading::parse(entry) {
            heading =
                Heading { name: next.name.map(|name| *spellings.entry(name.to_lowercase()).or_insert(name)), ..next };
            continue;
        }
        let (pattern, rest) = split_pattern(entry);
        let excluded = pattern.strip_prefix('!');
        let owners = owners(if rest.is_empty() { heading.rest } else { rest });
        if owners.is_empty() && excluded.is_none() {
            reading.skip(line, "neither it nor its section names a valid owner");
        }
        if let Some(rule) = reading.add(line, pattern, vec![glob(excluded.unwrap_or(pattern))]) {
            rule.section = heading.name.map(str::to_owned);
            rule.optional = heading.is_optional;
            rule.exclusion = excluded.is_some();
            rule.owners = if rule.exclusion { Vec::new() } else { owners };
        }
    }
    // A section that is written twice is optional only if both are.
    let required = reading.rules.iter().filter(|rule| !rule.optional);
    let required: BTreeSet<Option<String>> = required.map(|rule| rule.section.clone()).collect();
    for rule in &mut reading.rules {
        rule.optional &= !required.contains(&rule.section);
    }
}

/// A line has no comment at its end, so an owner counts after a `#` too. Any other word is passed over.
fn owners(text: &str) -> Vec<String> {
    let is_role = |word: &str| {
        word.strip_prefix("@@").is_some_and(|role| ROLES.contains(&role.to_lowercase().trim_end_matches('s')))
    };
    let words = text.split(|letter: char| letter.is_whitespace() || ",#".contains(letter));
    words.filter(|word| is_owner(word) || is_role(word)).map(str::to_owned).collect()
}

fn glob(pattern: &str) -> String {
    let pattern = with_literal_braces(pattern);
    let glob = pattern.strip_prefix('/').map_or_else(|| format!("**/{pattern}"), str::to_owned);
    if pattern.ends_with('/') {
        glob + "**"
    } else if glob.ends_with("**") {
        // To Ruby's fnmatch, `**` crosses folders only before a slash.
        glob.trim_end_matches('*').to_owned() + "*"
    } else {
        glob
    }
}
