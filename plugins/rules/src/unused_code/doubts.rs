//! Keeps from the report what something unseen may load, and says so.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{EntryPoints, PathMentions};
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpot, BlindSpotKind, path, text};

use super::code::Code;
use super::reach::Reach;
use super::reason::Reason;

/// What the languages could not see while they looked for entry points, and the files that were not searched for paths.
pub(super) fn of_providers(cx: &Context) -> Result<Vec<Diagnostic>, ProbeError> {
    let mut spots = cx.blind_spots::<EntryPoints>()?;
    spots.extend(
        cx.blind_spots::<PathMentions>()?
            .into_iter()
            .filter(|spot| spot.blind_kind() == Some(BlindSpotKind::Unreadable)),
    );
    for spot in &mut spots {
        // The engine has put the provider's name before the code, and will put this probe's there.
        if let Some((_, code)) = spot.code.split_once('.') {
            spot.code = code.to_owned();
        }
    }
    Ok(spots)
}

/// A file whose imports were not seen may use anything in its package, and in the packages that this one needs.
pub(super) fn add_unseen_importers<'a>(code: &Code<'a>, reach: &mut Reach<'a>) -> Vec<Diagnostic> {
    let mut notes = Vec::new();
    let mut taken = BTreeSet::new();
    for spot in &code.facts.blind_spots {
        let Some(blind) = &spot.blind_spot else { continue };
        let mut pending = doubted_packages(code, spot, blind);
        let mut scope = Vec::new();
        while let Some(folder) = pending.pop() {
            if !taken.insert(folder) {
                continue;
            }
            for dependency in code.package_at(folder).into_iter().flat_map(|package| &package.dependencies) {
                pending.extend(dependency.workspace.as_deref().map(path::unshown));
            }
            for file in code.under(folder) {
                reach.enter(file, Reason::UnseenImporter(spot.path.as_deref()));
            }
            scope.push(path::shown(folder));
        }
        let Some(&first) = scope.first() else { continue };
        let place = if first == "." { "the repository" } else { first };
        let message = format!("{}; so nothing in {place} is reported as unused", spot.message);
        let note = Diagnostic::new("unseen-importer", message).blind(blind.kind).scope(scope);
        notes.push(match spot.path.as_deref() {
            Some(path) => note.path(path),
            None => note,
        });
    }
    notes
}

/// The folders of the packages in which a blind spot may hide imports of this code.
fn doubted_packages<'a>(code: &Code<'a>, spot: &Diagnostic, blind: &BlindSpot) -> Vec<&'a str> {
    // A submodule is a repository of its own, and the language reads the imports of what is excluded.
    if matches!(blind.kind, BlindSpotKind::Submodule | BlindSpotKind::Excluded) {
        return Vec::new();
    }
    let places: Vec<&str> = spot.path.as_deref().into_iter().chain(blind.scope.iter().map(|place| &**place)).collect();
    if places.is_empty() {
        return vec![code.home_at("")];
    }
    let doubted = if blind.scope.is_empty() { &places } else { &places[places.len() - blind.scope.len()..] };
    if doubted.iter().all(|place| code.is_in_another_language(place)) {
        return Vec::new();
    }
    let places = places.into_iter().map(path::unshown);
    places.filter(|place| !code.holds_samples(place)).map(|place| code.home_at(place)).collect()
}

/// A package of which the product reaches nothing starts somewhere that is not known.
pub(super) fn add_packages_without_entry<'a>(code: &Code<'a>, reach: &mut Reach<'a>) -> Vec<Diagnostic> {
    let mut by_package: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for file in code.all() {
        let is_incidental = code.described(file).is_some_and(|described| described.is_incidental);
        if code.is_vouched_for(file) && !is_incidental && !code.is_for_tests(file) && !code.file(file).only_declares {
            by_package.entry(code.home_of(file)).or_default().push(file);
        }
    }
    by_package.retain(|_, files| files.iter().all(|&file| reach.found(file).is_none()));
    let mut notes = Vec::new();
    for (folder, files) in by_package {
        let message = format!(
            "no entry point is known here, which keeps {} out of the report; name one in `entry` of [probes.unused-code]",
            text::count(files.len(), "file")
        );
        notes.push(Diagnostic::new("no-entry-point", message).path(path::shown(folder)).blind(BlindSpotKind::Computed));
        for file in files {
            reach.enter(file, Reason::NoEntryPoint);
        }
    }
    notes
}

/// Where the code of a package is in its subfolders, a file beside the manifest is there for a tool to find.
pub(super) fn add_files_beside_manifests<'a>(code: &Code<'a>, reach: &mut Reach<'a>) {
    let mut beside: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    let mut with_code_in_folders = BTreeSet::new();
    let mut with_code_at_the_top = BTreeSet::new();
    for file in code.all().filter(|&file| code.is_vouched_for(file) && !code.is_for_tests(file)) {
        let folder = path::parent(code.path(file));
        let Some(package) = code.package_at(folder).map(|package| package.folder()) else { continue };
        let is_incidental = code.described(file).is_some_and(|described| described.is_incidental);
        match reach.found(file) {
            None if folder == package => beside.entry(package).or_default().push(file),
            Some(_) if is_incidental || code.file(file).only_declares => {}
            Some(found) if folder == package && found.by.is_none() => _ = with_code_at_the_top.insert(package),
            Some(_) => _ = with_code_in_folders.insert(package),
            None => {}
        }
    }
    for (package, files) in beside {
        let is_for_tools = with_code_in_folders.contains(package) && !with_code_at_the_top.contains(package);
        files.into_iter().filter(|_| is_for_tools).for_each(|file| reach.enter(file, Reason::BesideManifest));
    }
}
