//! The sections that more than one kind of brief has.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Fact, Generated, GeneratedFile, Owners};
use probe_sdk::{Finding, path, text};

use super::facts::Facts;
use super::{Item, Section};
use crate::purpose::Purpose;
use crate::queries::{Numbered, Types};
use crate::{Error, owners};

/// More generated files in one folder are listed as that folder.
const GENERATED_LISTED_ALONE: usize = 3;

/// Each owner of some of `files`, the one with the most first, and then the files without one.
pub(super) fn owners(title: &'static str, rules: &Owners, files: &[&str]) -> Result<Section, Error> {
    let matcher = owners::matcher(rules)?;
    let mut by_owner = BTreeMap::<&str, (BTreeSet<&str>, BTreeSet<&str>)>::new();
    let mut unowned = Vec::new();
    for &file in files.iter().filter(|_| !rules.rules.is_empty()) {
        let deciding = matcher.rules_of(file);
        for (rule, owner) in deciding.iter().flat_map(|rule| rule.owners.iter().map(move |owner| (rule, owner))) {
            let (owned, patterns) = by_owner.entry(owner).or_default();
            owned.insert(file);
            patterns.insert(&rule.pattern);
        }
        unowned.extend(deciding.iter().all(|rule| rule.owners.is_empty()).then_some(file));
    }
    let mut ranked = Vec::from_iter(by_owner);
    ranked.sort_by_key(|(_, (owned, _))| Reverse(owned.len()));
    let mut items: Vec<Item> = Vec::new();
    for (owner, (owned, patterns)) in ranked {
        items.push(Item::new(owner).note(format!("owns {}", text::count(owned.len(), "file"))).detail("by", patterns));
    }
    if !unowned.is_empty() {
        items.push(Item::default().note(format!("Nobody owns {}", text::count(unowned.len(), "file"))));
    }
    Ok(Section::new("owners", title, items).shares(4, 1).rest_by("probe query owners PATH"))
}

pub(super) fn generated<'a>(facts: &Facts<'_>, files: impl IntoIterator<Item = &'a GeneratedFile>) -> Section {
    let mut by_folder: BTreeMap<&str, Vec<&GeneratedFile>> = BTreeMap::new();
    for file in files {
        by_folder.entry(path::parent(&file.path)).or_default().push(file);
    }
    let made_by = |item: Item, file: &GeneratedFile| {
        let script = file.script.as_ref().map(|script| format!("{} in {}", script.name, script.manifest));
        item.detail("by", &file.generator).detail("with the script", script)
    };
    let mut items = Vec::new();
    for (folder, files) in by_folder {
        if files.len() > GENERATED_LISTED_ALONE {
            let names = files.iter().map(|file| path::file_name(&file.path));
            items.push((
                files[0],
                made_by(Item::new(format!("{}/", path::shown(folder))).detail("has", names), files[0]),
            ));
        } else {
            items.extend(files.into_iter().map(|file| (file, made_by(Item::new(&file.path), file))));
        }
    }
    // Everybody knows a lockfile or a snapshot for what it is.
    let is_obvious = |file: &str| path::file_name(file).contains("lock") || file.ends_with(".snap");
    items.sort_by_key(|(file, _)| {
        (!facts.purposes.is_shipped(&file.path), is_obvious(&file.path), file.script.is_none())
    });
    let section =
        Section::new("generated", "Generated files, not to be edited", items.into_iter().map(|(_, item)| item));
    section.shares(5, 1).rest_by(facts.sidecars_of(Generated::KIND))
}

pub(super) fn findings<'a>(title: &'static str, findings: impl IntoIterator<Item = &'a Finding>) -> Section {
    let mut findings: Vec<&Finding> = findings.into_iter().collect();
    findings.sort_by_key(|finding| Reverse(finding.severity));
    let item = |finding: &Finding| {
        let place = finding.line.map_or_else(|| finding.path.clone(), |line| format!("{}:{line}", finding.path));
        let severity = format!("{:?}", finding.severity).to_lowercase();
        Item::new(place).note(format!("{severity}, {}", finding.rule)).detail("says", [&finding.message])
    };
    Section::new("findings", title, findings.into_iter().map(item)).shares(5, 2)
}

/// The tests among the `reached` files, those fewest imports away from `origins` first.
pub(super) fn tests(title: &'static str, facts: &Facts<'_>, origins: &[&str], reached: &[String]) -> Section {
    let mut runners: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for suite in &facts.tests.suites {
        for test in suite.tests.iter().filter(|test| reached.binary_search(test).is_ok()) {
            runners.entry(test).or_default().extend(suite.runner.as_deref());
        }
    }
    let numbered = Numbered::new(&facts.imports, Types::Follow);
    let starts = origins.iter().filter_map(|file| numbered.numbers.get(file)).copied();
    let found = numbered.graph.reversed().search(starts, usize::MAX, |_| true);
    let distances: BTreeMap<&str, usize> =
        found.order.iter().map(|&(node, steps)| (numbered.paths[node], steps)).collect();
    let folders: BTreeSet<&str> = origins.iter().map(|file| path::parent(file)).collect();
    let mut tests = Vec::from_iter(runners);
    // In some languages, a test sees the files beside it without an import.
    let distance = |test: &str| distances.get(test).copied().or(folders.contains(path::parent(test)).then_some(1));
    let stem = |file: &'_ str| path::file_name(file).split('.').next().unwrap_or_default().to_owned();
    let stems: BTreeSet<String> = origins.iter().map(|file| stem(file)).collect();
    // As `cart.test.ts`, `test_cart.py` and `cart_test.go` are.
    let is_named_after_one =
        |test: &str| stems.contains(stem(test).trim_start_matches("test_").trim_end_matches("_test"));
    tests.sort_by_cached_key(|(test, _)| {
        let is_beside_one = folders.contains(path::parent(test));
        let is_an_example = facts.purposes.of(test) == Purpose::Example;
        (is_an_example, distance(test).unwrap_or(usize::MAX), !is_named_after_one(test), !is_beside_one)
    });

    let all: BTreeSet<&String> = facts.tests.suites.iter().flat_map(|suite| &suite.tests).collect();
    let tally = format!("{} of {}, the nearest first", tests.len(), text::count(all.len(), "test file"));
    let items = tests.into_iter().map(|(test, runners)| Item::new(test).note(Vec::from_iter(runners).join(", ")));
    let section = Section::new("tests", title, items).shares(6, 2).at_most(25);
    if all.is_empty() { section } else { section.with_tally(tally) }
}
