//! The brief on some files or folders.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use probe_sdk::facts::{Declarations, Fact, File, Imports, Names, Resolution};
use probe_sdk::{Diagnostic, Finding, path, text};

use super::facts::Facts;
use super::{Brief, Item, Section, Topic, key_files, sections};
use crate::blind_spots::in_graph::GraphBlindSpots;
use crate::blind_spots::{BlindSpots, languages};
use crate::outline::{self, Entry};
use crate::queries::Types;
use crate::{Error, Project, View, affected, check, folders};

/// Of more files, only the most used signatures are shown.
const MOST_OUTLINES: usize = 4;

pub(super) fn brief(project: &Project, facts: &Facts<'_>, places: &[String]) -> Result<(Brief, BlindSpots), Error> {
    let view = facts.view;
    let mut chosen = BTreeSet::new();
    for place in places {
        chosen.extend(view.files_at(place)?);
    }
    let files = Vec::from_iter(chosen.iter().copied());
    let sources: Vec<&File> = files.iter().filter_map(|file| facts.imports.file(file)).collect();
    let reached = project.affected_in(view, &affected::Request { files: places.to_vec(), ..Default::default() })?;
    let checked = project.check(view, &check::Request { ignores_baseline: true, ..Default::default() })?;
    let is_about_them = |finding: &&Finding| {
        chosen.contains(&*finding.path) || finding.edges.iter().any(|edge| chosen.contains(&*edge.from))
    };

    let argument = if let [only] = places { path::shown(only) } else { "PATH" };
    let mut all = vec![sections::generated(facts, files.iter().filter_map(|file| facts.generated.file(file)))];
    all.extend(outlines(facts, &files)?);
    all.extend([
        used_names(facts, &files).rest_by("probe query refs NAME"),
        importers("Importers", facts, &[view], &chosen).rest_by(format!("probe query importers {argument}")),
        imports(facts, &sources, &chosen).rest_by(format!("probe query imports {argument}")),
        sections::tests("Tests that reach it", facts, &files, reached.body.items())
            .rest_by(format!("probe affected --tests {argument}")),
        sections::owners("Owners", &facts.owners, &files)?,
        sections::findings("Findings", checked.body.findings.iter().filter(is_about_them)).rest_by("probe check"),
    ]);

    let in_graph = GraphBlindSpots::new(view, &facts.imports)?;
    let is_theirs = |spot: &Diagnostic| spot.path.as_deref().is_some_and(|file| chosen.contains(file));
    let mut unseen: BlindSpots = view.blind_spots(&[Declarations::KIND])?.into_iter().filter(is_theirs).collect();
    unseen.add(files.iter().find_map(|file| languages::of_program(view, file)));
    unseen.merge(in_graph.of_imports(&sources));
    unseen.merge(in_graph.of_importers(&files));
    unseen.add(reached.unseen);
    unseen.add(checked.body.failures.iter().map(|failure| {
        Diagnostic::new("probe-failed", format!("the findings of {} are not known: {}", failure.probe, failure.message))
    }));
    Ok((Brief::new(Topic::Paths, places.iter().map(|place| path::shown(place).to_owned()).collect(), all), unseen))
}

fn outlines(facts: &Facts<'_>, files: &[&str]) -> Result<Vec<Section>, Error> {
    let read: Vec<&str> = files.iter().copied().filter(|file| facts.declarations.file(file).is_some()).collect();
    if read.len() > MOST_OUTLINES {
        let mut ranked = key_files::ranked(facts, read);
        ranked.sort_by_key(|(file, _)| !facts.purposes.is_shipped(file));
        let items = ranked.into_iter().map(|(file, dependents)| key_files::item(facts, file, dependents));
        let section = Section::new("files", "Its files, the most depended-on first", items);
        return Ok(vec![section.shares(10, 4).rest_by("probe query outline FILE")]);
    }
    let names = facts.view.all::<Names>()?;
    let section = |file: &str| {
        let mut section = Section::new("outline", "Outline of", outline_items(facts, &names, file));
        section.path = Some(file.to_owned());
        section.shares(20, 8).rest_by(format!("probe query outline {file}"))
    };
    Ok(read.into_iter().map(section).collect())
}

/// What is exported comes first, and a declaration before its members.
fn outline_items(facts: &Facts<'_>, names: &Names, file: &str) -> Vec<Item> {
    let mut ranked = Vec::new();
    let mut is_in_an_export = false;
    for Entry { name, kind, line, exported, signature, summary, depth, .. } in
        outline::nested(facts.declarations.of(file))
    {
        is_in_an_export = if depth == 0 { exported } else { is_in_an_export };
        let rank = (
            depth > 0 && !is_in_an_export,
            depth,
            !exported,
            !kind.is_function(),
            Reverse(facts.users_of(file, &name)),
        );
        let item = Item { depth, place: ranked.len(), ..Item::new(signature).note(format!("line {line}")) };
        ranked.push((rank, item.detail("says", Some(summary).filter(|summary| depth == 0 && !summary.is_empty()))));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    let mut items: Vec<Item> = ranked.into_iter().map(|(_, item)| item).collect();
    for reexport in outline::reexports(names, file) {
        let item = Item::default().detail("Passes on", reexport.names).detail("from", [reexport.from]);
        items.push(Item { place: items.len(), ..item });
    }
    items
}

fn used_names(facts: &Facts<'_>, files: &[&str]) -> Section {
    let mut used: Vec<_> =
        files.iter().flat_map(|file| facts.uses.of(file).iter().map(move |name| (file, name))).collect();
    used.retain(|(_, name)| !name.users.is_empty());
    used.sort_by_key(|(_, name)| Reverse(name.count));
    let items = used.into_iter().map(|(file, name)| {
        let item = Item::new(&name.name).detail("of", (files.len() > 1).then_some(file));
        item.detail_of(if name.by_word { "is named in" } else { "is imported by" }, &name.users, name.count)
    });
    Section::new("names", "Who uses which names", items).shares(6, 2)
}

/// The other files that import one of `chosen` in any of `states`, the shipped ones first. The first state that has a
/// file's import speaks for it.
pub(super) fn importers(title: &'static str, facts: &Facts<'_>, states: &[&View], chosen: &BTreeSet<&str>) -> Section {
    let mut importers: BTreeMap<String, Item> = BTreeMap::new();
    for (number, state) in states.iter().enumerate() {
        let has_only_moved = |earlier| Arc::ptr_eq(&earlier, &facts.imports);
        if number > 0 && state.session().all_at_any_positions().is_ok_and(has_only_moved) {
            continue;
        }
        let imports = state.all::<Imports>().unwrap_or_default();
        let names = state.all::<Names>().unwrap_or_default();
        for file in imports.files.iter().filter(|file| !chosen.contains(&*file.path)) {
            let edges = Vec::from_iter(file.imports.iter().filter(|edge| edge.targets().any(|to| chosen.contains(to))));
            let Some(first) = edges.first() else { continue };
            let taken =
                edges.iter().filter_map(|edge| names.file(&file.path)?.import(edge)).flat_map(|import| &import.names);
            let mut item =
                Item::new(format!("{}:{}", file.path, first.line)).detail("takes", BTreeSet::from_iter(taken));
            if edges.len() > 1 {
                item.note = format!("and {}", text::count(edges.len() - 1, "more import"));
            }
            importers.entry(file.path.to_string()).or_insert(item);
        }
    }
    let mut importers = Vec::from_iter(importers);
    importers.sort_by_cached_key(|(file, _)| facts.purposes.of(file));
    let tally = format!("Imported directly by {}", text::count(importers.len(), "other file"));
    let items = importers.into_iter().map(|(_, item)| item);
    Section::new("importers", title, items).with_tally(tally).shares(6, 2).at_most(40)
}

fn imports(facts: &Facts<'_>, sources: &[&File], chosen: &BTreeSet<&str>) -> Section {
    let is_inside = |target: &str| {
        let mut members = facts.imports.files_under(target).iter().filter(|file| path::parent(&file.path) == target);
        chosen.contains(target) || members.any(|member| chosen.contains(&*member.path))
    };
    let (own, outside): (Vec<_>, Vec<_>) = folders::leaving(sources, Types::Follow, is_inside)
        .into_iter()
        .partition(|import| import.edge.target.is_some());
    let modules = |label: &'static str, resolutions: &[Resolution]| {
        let mut names: Vec<String> = Vec::new();
        for import in outside.iter().filter(|import| resolutions.contains(&import.edge.resolution)) {
            names.push(crate::diff::destination(&import.edge));
        }
        Some(Item::default().detail(label, names)).filter(|item| !item.details.is_empty())
    };
    let lists = [
        modules("Not resolved:", &[Resolution::Unresolved]),
        modules("Packages:", &[Resolution::Package]),
        modules("Built in:", &[Resolution::Builtin, Resolution::Virtual]),
    ];
    let names = facts.view.all::<Names>().unwrap_or_default();
    let files = own.iter().map(|import| {
        let item = Item::new(import.edge.target.as_deref().unwrap_or_default());
        match (import.files, import.path.as_deref()) {
            (Some(files @ 2..), _) => item.note(format!("in {files} files")),
            (_, importer) => {
                let taken = importer.and_then(|file| names.file(file)?.import(&import.edge));
                item.detail("for", taken.into_iter().flat_map(|taken| &taken.names))
            }
        }
    });
    Section::new("imports", "What it uses", lists.into_iter().flatten().chain(files)).shares(8, 3)
}
