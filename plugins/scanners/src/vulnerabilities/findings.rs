//! One finding for each advisory of each package, ranked by reach and then by severity.

use std::collections::BTreeMap;

use probe_sdk::prelude::*;
use probe_sdk::text;

use super::VULNERABILITY;
use super::slice::{Advisory, Package, Rating, Reach};
use crate::ecosystems::comparable;
use crate::some_of;

const LONGEST_SUMMARY: usize = 160;

pub(super) fn of(cx: &Context, packages: &[Package]) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut contents = BTreeMap::new();
    for package in packages {
        let content =
            contents.entry(&package.lockfile).or_insert_with(|| cx.read_text(&package.lockfile).unwrap_or_default());
        let line = line_of(package, content);
        let exposure = exposure(package);
        for advisory in &package.advisories {
            let rank = 1 + 10 * package.reach as u32 + (Rating::Critical as u32 - advisory.severity as u32);
            let mut finding =
                Finding::new(&VULNERABILITY, &package.lockfile, format!("{} {exposure}", statement(package, advisory)));
            finding.line = line;
            // Without the version, so that an upgrade that does not fix it brings no new finding.
            findings.push(finding.name(&advisory.id).subject(format!("{} {}", package.name, advisory.id)).rank(rank));
        }
    }
    findings
}

/// The first line of an advisory's text.
pub(super) fn headline(description: &str) -> String {
    text::clip(text::lines(description.trim()).next().unwrap_or_default().trim_end_matches('.'), LONGEST_SUMMARY)
}

fn statement(Package { name, version, .. }: &Package, advisory: &Advisory) -> String {
    let rating = match advisory.severity {
        Rating::Critical => "critical",
        Rating::High => "high",
        Rating::Medium => "medium",
        Rating::Low => "low",
        Rating::Unknown => "unrated",
    };
    let summary = if advisory.summary.is_empty() { String::new() } else { format!(": {}", advisory.summary) };
    let fix =
        advisory.fixed_in.first().map_or_else(|| "No fix is known".to_owned(), |fixed| format!("Fixed in {fixed}"));
    format!("{name} {version} has {} ({rating}){summary}. {fix}.", advisory.id)
}

fn exposure(package: &Package) -> String {
    let mut direct: Vec<&str> = Vec::new();
    package
        .direct
        .iter()
        .for_each(|own| direct.extend((!direct.contains(&own.name.as_str())).then_some(own.name.as_str())));
    let origin = match direct[..] {
        [] => String::new(),
        [only] if only == package.direct[0].path.last().map_or("", String::as_str) => {
            "It is a direct dependency. ".to_owned()
        }
        _ => format!("It comes with {}. ", some_of(&direct)),
    };
    let importers = some_of(&package.importers);
    let reach = match (package.reach, package.importers.is_empty()) {
        (Reach::Shipped, _) => format!("Shipped code reaches it: {}.", package.chain.join(" -> ")),
        (Reach::Unknown, false) => {
            format!("Only tests and tools import it ({importers}), but which packages need it is not known.")
        }
        (Reach::Unknown, true) => "No import of it was seen, and which packages need it is not known.".to_owned(),
        (Reach::Unimported, _) => {
            "No shipped code was seen to import that, but it may be loaded in another way.".to_owned()
        }
        (Reach::TestsAndTools, true) => "That is only for development, and nothing imports it.".to_owned(),
        (Reach::TestsAndTools, false) => format!("Only tests and tools reach it: {importers}."),
    };
    let owners =
        if package.owners.is_empty() { String::new() } else { format!(" Owners: {}.", some_of(&package.owners)) };
    format!("{origin}{reach}{owners}")
}

/// In every format, an entry starts with the name, and has the version there or just below.
fn line_of(package: &Package, content: &str) -> Option<u32> {
    let is_part = |letter: char| letter.is_alphanumeric() || "-_.".contains(letter);
    let is_named = |line: &str| {
        let line = ["#", "dependencies = [", "name = ", "require "]
            .iter()
            .fold(line, |line, start| line.trim().trim_start_matches(start));
        let start = line.split(' ').next().unwrap_or_default().rsplit("node_modules/").next().unwrap_or_default();
        let start = comparable(start.trim_start_matches(['"', '\'', '/']));
        start.strip_prefix(&comparable(&package.name)).is_some_and(|rest| !rest.starts_with(is_part))
    };
    let has_version = |line: &str| {
        line.match_indices(&package.version).any(|(at, version)| {
            let before = line[..at].trim_end_matches('v');
            let after = &line[at + version.len()..];
            !before.ends_with(is_part) && !before.ends_with(['^', '~']) && !after.starts_with(is_part)
        })
    };
    let lines: Vec<&str> = text::lines(content).collect();
    let named: Vec<usize> = (0..lines.len()).filter(|&at| is_named(lines[at])).collect();
    let has_it_below =
        |&&at: &&usize| lines.get(at + 1).is_some_and(|line| line.contains("version") && has_version(line));
    named
        .iter()
        .find(has_it_below)
        .or_else(|| named.iter().find(|&&at| has_version(lines[at])))
        .map(|&at| at as u32 + 1)
}
