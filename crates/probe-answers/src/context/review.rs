//! The brief for a reviewer: what a branch did, and what follows from it.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Declarations, Fact, Names, Owners, Packages};
use probe_sdk::{path, text};
use probe_source::{ChangeKind, FileChange};

use super::changes::{self, Changed, How, Side};
use super::facts::Facts;
use super::{Brief, Item, Section, Topic, paths, sections};
use crate::blind_spots::BlindSpots;
use crate::diff::exports::public_names;
use crate::diff::{Diff, ExportedName};
use crate::purpose::Purpose;
use crate::{Error, Project, View, affected};

pub(super) fn brief(
    project: &Project,
    facts: &Facts<'_>,
    base: &str,
    places: &[String],
) -> Result<(Brief, BlindSpots), Error> {
    let view = facts.view;
    let commit = view.session().git().ok_or_else(|| project.places().outside_git())?.merge_base(base, "HEAD")?;
    let old = project.at(commit, view.session().config().text())?;
    let compared = project.diff_between(&old, view, commit, None)?;
    let diff = within(compared.body, view, places)?;
    let files: Vec<&str> =
        diff.files.iter().flat_map(|change| change.from.iter().chain([&change.path])).map(String::as_str).collect();
    let request = match places {
        [] => affected::Request { base: Some(base.to_owned()), ..Default::default() },
        _ => affected::Request { files: files.iter().map(|file| (*file).to_owned()).collect(), ..Default::default() },
    };
    if files.is_empty() {
        let nothing = Section::new("changes", "Changed files", [Item::default().note("Nothing has changed")]);
        return Ok((Brief::new(Topic::Changes, vec![commit.short()], [nothing]), BlindSpots::default()));
    }
    let reached = project.affected_in(view, &affected::Request { select: affected::Selection::Tests, ..request })?;

    let mut unread = old.blind_spots(&[Declarations::KIND])?;
    unread.extend(view.blind_spots(&[Declarations::KIND])?);
    unread.retain(|spot| spot.path.as_deref().is_some_and(|file| files.contains(&file)));
    let earlier = old.all::<Declarations>()?;
    let sides = (Side { view: &old, declarations: &earlier }, Side { view, declarations: &facts.declarations });
    // Where one side could not be read, everything would seem to have come or gone.
    let is_read = |change: &&FileChange| {
        !unread.iter().any(|spot| spot.path.as_ref() == Some(&change.path) || spot.path == change.from)
    };
    let mut changed: Vec<Changed<'_>> =
        diff.files.iter().filter(is_read).flat_map(|file| changes::in_file(sides.0, sides.1, file)).collect();
    changes::join_moves(&mut changed);
    let (public, others) = split_by_api(facts, &old, changed)?;

    // The hosts ask the owners that the base names.
    let rules = Some(old.all::<Owners>()?).filter(|rules| !rules.is_empty()).unwrap_or_else(|| facts.owners.clone());
    let all = [
        summary(facts, &diff, reached.body.items()),
        sections::findings("New findings", &diff.findings.added).rest_by(format!("probe check --base {base}")),
        public_api(facts, &diff, public).rest_by(format!("probe diff {}", commit.short())),
        Section::new("declarations", "Other changed declarations", declaration_items(facts, others)).shares(10, 4),
        dependencies(&diff),
        sections::generated(facts, files.iter().filter_map(|file| facts.generated.file(file))),
        // The importers of a file that is gone lead to it only in the earlier state.
        paths::importers("Who is hit", facts, &[view, &old], &files.iter().copied().collect())
            .rest_by(format!("probe affected --base {base}")),
        sections::tests("Tests to run", facts, &files, reached.body.items())
            .rest_by(format!("probe affected --base {base} --tests")),
        sections::owners("Owners to ask", &rules, &files)?,
        changed_files(facts, &diff).rest_by(format!("probe diff {}", commit.short())),
    ];
    let mut unseen: BlindSpots = unread.into_iter().chain(compared.unseen).chain(reached.unseen).collect();
    unseen.confidence = unseen.confidence.min(compared.confidence).min(reached.confidence);
    Ok((Brief::new(Topic::Changes, vec![commit.short()], all), unseen))
}

/// The part of `diff` that is in `places`, or without any all of it.
fn within(mut diff: Diff, view: &View, places: &[String]) -> Result<Diff, Error> {
    let touches = |change: &FileChange, place: &str| {
        change.from.iter().chain([&change.path]).any(|file| path::is_inside(file, place))
    };
    for place in places.iter().filter(|place| !diff.files.iter().any(|change| touches(change, place))) {
        view.files_at(place)?;
    }
    let is_inside = |file: &str| places.is_empty() || places.iter().any(|place| path::is_inside(file, place));
    diff.files.retain(|change| change.from.iter().chain([&change.path]).any(|file| is_inside(file)));
    diff.findings.added.retain(|finding| is_inside(&finding.path));
    diff.edges.added.retain(|edge| is_inside(&edge.from));
    diff.exports.added.retain(|name| is_inside(&name.path));
    diff.exports.removed.retain(|name| is_inside(&name.path));
    Ok(diff)
}

fn summary(facts: &Facts<'_>, diff: &Diff, reached: &[String]) -> Section {
    let mut by_package: BTreeMap<&str, usize> = BTreeMap::new();
    for owner in reached.iter().filter_map(|file| facts.packages.owner(file)) {
        *by_package.entry(facts.packages.packages[owner].label()).or_default() += 1;
    }
    let mut packages = Vec::from_iter(by_package);
    packages.sort_by_key(|(_, files)| Reverse(*files));
    let [changed, reach] = [diff.files.len(), reached.len()].map(|files| text::count(files, "file"));
    let [new, gone] = [diff.findings.added.len(), diff.findings.removed.len()];
    let items = [
        Item::default()
            .note(format!("{changed} changed, which can reach {reach}"))
            .detail("in", packages.into_iter().map(|(name, _)| name)),
        Item::default().note(format!("{} came, and {gone} went", text::count(new, "finding"))),
    ];
    Section::new("summary", "Summary", items)
}

/// Those that change what a package offers to others, and the rest.
fn split_by_api<'a>(
    facts: &Facts<'_>,
    old: &View,
    changed: Vec<Changed<'a>>,
) -> Result<(Vec<Changed<'a>>, Vec<Changed<'a>>), Error> {
    let names = facts.view.all::<Names>()?;
    let earlier_names = old.session().all_at_any_positions::<Names>()?;
    let earlier_packages = old.all::<Packages>()?;
    let public_in = |packages, names| LazyCell::new(move || public_names(packages, names));
    let now = (&*names, public_in(&facts.packages, &names));
    let then = (&*earlier_names, public_in(&earlier_packages, &earlier_names));
    let is_public = |own: &Changed<'_>| {
        let ((names, public), file) =
            if own.how == How::Removed { (&then, own.earlier_path) } else { (&now, own.path) };
        let full_name = own.declaration.full_name();
        let outermost = full_name.split('.').next().unwrap_or_default();
        let Some(exports) = names.file(file) else {
            // Without exports, a name is public unless it or a folder on the way to it is marked as not being so.
            let is_private = |part: &str| part == "internal" || (part.starts_with('_') && !part.starts_with("__"));
            let mut programs = facts.packages.packages.iter().flat_map(|package| &package.entry_points);
            let is_of_a_program = programs.any(|entry| entry.sources.iter().any(|source| source == file));
            return facts.purposes.is_shipped(file)
                && !is_of_a_program
                && !file.split('/').chain([outermost]).any(is_private);
        };
        let mut offering = exports
            .exports
            .iter()
            .filter(|export| export.local.as_ref().map_or(&export.name, |local| &local.name) == outermost);
        offering.any(|export| public.contains(&(exports.path.as_str(), export.name.as_str())))
    };
    // Where there are exports, those tell whether a move changes the API. Elsewhere a folder may be one module.
    let stays_in_place = |own: &Changed<'_>| {
        let is_in_a_folder_module = facts.imports.file(own.path).is_some_and(|file| file.is_folder_member);
        names.file(own.path).is_some()
            || (is_in_a_folder_module && path::parent(own.path) == path::parent(own.earlier_path))
    };
    let is_internal = |own: &Changed<'_>| own.how == How::Body || (own.how == How::Moved && stays_in_place(own));
    Ok(changed.into_iter().partition(|own| !is_internal(own) && own.declaration.exported && is_public(own)))
}

fn public_api(facts: &Facts<'_>, diff: &Diff, changed: Vec<Changed<'_>>) -> Section {
    let declared: BTreeSet<&str> = changed.iter().map(|own| own.declaration.name.as_str()).collect();
    // A name can also come or go by a re-export, while its declaration stays.
    let public = |names: &[ExportedName]| {
        BTreeSet::from_iter(names.iter().filter(|name| name.public).map(|name| name.name.clone()))
    };
    let moved = &public(&diff.exports.added) & &public(&diff.exports.removed);
    let is_only_passed_on =
        |name: &&ExportedName| name.public && !declared.contains(&*name.name) && !moved.contains(&name.name);
    let passed_on = |names: &[ExportedName], label: &'static str| -> Vec<Item> {
        let mut by_name: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for name in names.iter().filter(is_only_passed_on) {
            by_name.entry(&name.name).or_default().push(&name.path);
        }
        by_name.into_iter().map(|(name, files)| Item::new(name).detail(label, files)).collect()
    };
    let removed = passed_on(&diff.exports.removed, "is no longer offered by");
    let added = passed_on(&diff.exports.added, "is now offered by");
    let items = removed.into_iter().chain(declaration_items(facts, changed)).chain(added);
    Section::new("api", "Changes to the public API", items).shares(10, 4)
}

/// Those of shipped code first, and among them what may break its users.
fn declaration_items(facts: &Facts<'_>, mut changed: Vec<Changed<'_>>) -> Vec<Item> {
    let mut in_tests: BTreeMap<&str, usize> = BTreeMap::new();
    for own in changed.extract_if(.., |own| facts.purposes.of(own.path) == Purpose::Test) {
        *in_tests.entry(own.path).or_default() += 1;
    }
    let of_tests = in_tests
        .into_iter()
        .map(|(file, count)| Item::new(file).note(format!("has {}", text::count(count, "changed declaration"))));
    changed.sort_by_cached_key(|own| {
        let users = facts.users_of(own.path, &own.declaration.full_name());
        let is_minor = !facts.purposes.is_shipped(own.path) || facts.generated.file(own.path).is_some();
        (is_minor, !own.declaration.exported, own.how, Reverse(users))
    });
    let item = |own: Changed<'_>| {
        let name = own.declaration.full_name();
        let line = own.declaration.line;
        let signature = Some(&own.declaration.signature);
        let signature = signature.filter(|signature| **signature != name);
        let item = Item::new(&name);
        let item = match own.how {
            How::Removed => item.detail("was removed from", [own.earlier_path]).detail("was", signature),
            How::Added => item.detail("is new at", [format!("{}:{line}", own.path)]).detail("is", signature),
            How::Moved => item.detail("moved from", [own.earlier_path]).detail("to", [format!("{}:{line}", own.path)]),
            How::Body => item.detail("has another body at", [format!("{}:{line}", own.path)]),
            How::Signature => {
                let item = item.detail("has another signature at", [format!("{}:{line}", own.path)]);
                item.detail("was", own.earlier_signature).detail("is", signature)
            }
        };
        match facts.uses.name(own.path, &name).filter(|_| own.how != How::Added) {
            Some(used) => item.detail_of("used in", used.users.iter().take(3), used.count),
            None => item,
        }
    };
    changed.into_iter().map(item).chain(of_tests).collect()
}

fn dependencies(diff: &Diff) -> Section {
    let mut items = Vec::new();
    for (links, label) in
        [(&diff.package_edges.added, "now depends on"), (&diff.package_edges.removed, "no longer depends on")]
    {
        // A link that is in both lists only went from declared to imported, or back.
        let all = || diff.package_edges.added.iter().chain(&diff.package_edges.removed);
        let alone = links
            .iter()
            .filter(|link| all().filter(|other| (&other.from, &other.to) == (&link.from, &link.to)).count() == 1);
        items.extend(alone.map(|link| Item::new(&link.from).detail(label, [&link.to])));
    }
    let mut importers: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for edge in diff.edges.added.iter().filter(|edge| edge.changes_packages_in_use) {
        importers.entry(&edge.to).or_default().push(&edge.from);
    }
    items.extend(
        importers
            .into_iter()
            .map(|(package, files)| Item::new(package).detail("was imported nowhere, and now is by", files)),
    );
    Section::new("dependencies", "Dependencies", items)
}

fn changed_files(facts: &Facts<'_>, diff: &Diff) -> Section {
    let mut files = Vec::from_iter(&diff.files);
    files.sort_by_key(|change| (facts.purposes.of(&change.path), change.kind == ChangeKind::Modified));
    let item = |change: &FileChange| {
        Item::new(&change.path).note(format!("{:?}", change.kind).to_lowercase()).detail("from", &change.from)
    };
    Section::new("changes", "Changed files", files.into_iter().map(item)).shares(8, 2)
}
