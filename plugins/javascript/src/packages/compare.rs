//! What a change to a manifest, a lockfile or a catalog reaches.

mod fields;
mod users;

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, Change, Impact, facts, path};

use self::users::Users;
use crate::packages::lockfile::LOCKFILES;
use crate::packages::slice::{Package, Packages};

/// The files that can hold catalogs of versions, for pnpm and for yarn.
const CATALOG_FILES: [&str; 2] = ["pnpm-workspace.yaml", ".yarnrc.yml"];

/// A package, and the name of a dependency of it whose version moved.
type Moved<'a> = (&'a Package, String);

pub(crate) fn impact(cx: &Context, change: &Change<'_>) -> Result<Impact, ProbeError> {
    let is_lockfile = |name: &str| LOCKFILES.iter().any(|(lockfile, _)| *lockfile == name);
    let is_ours = |name: &str| {
        matches!(name, "package.json" | "lerna.json") || CATALOG_FILES.contains(&name) || is_lockfile(name)
    };
    let files: Vec<&str> =
        change.files().iter().map(|file| file.path).filter(|file| is_ours(path::file_name(file))).collect();
    if files.is_empty() {
        return Ok(Impact::default());
    }
    let packages = cx.slice::<Packages>(Packages::ID)?;
    let mut comparison =
        Comparison { users: Users::new(cx, &packages)?, cx, change, packages: &packages, impact: Impact::default() };
    for file in files {
        comparison.impact.explain(file);
        match path::file_name(file) {
            "package.json" => comparison.manifest(file),
            "lerna.json" => comparison.release_settings(file),
            name if is_lockfile(name) => comparison.lockfile(file),
            _ => comparison.catalogs(file),
        }
    }
    Ok(comparison.impact)
}

struct Comparison<'a> {
    cx: &'a Context,
    change: &'a Change<'a>,
    packages: &'a Packages,
    users: Users<'a>,
    impact: Impact,
}

impl<'a> Comparison<'a> {
    fn manifest(&mut self, file: &str) {
        let package = self.packages.around(file).next().map(|index| &self.packages.packages[index]);
        let texts = self.change.earlier_text(file).zip(self.cx.read_text(file).ok());
        let difference = texts.and_then(|(earlier, present)| fields::of_manifest(&earlier, &present));
        let Some((package, difference)) = package.filter(|package| package.manifest == file).zip(difference) else {
            return self.impact.widen(file, "a manifest bears on all of its package");
        };
        if let Some(field) = difference.other_field {
            return self.impact.widen(file, format!("its `{field}` changed, which bears on all of its package"));
        }
        if difference.is_new_version {
            for reader in self.users.readers_of_manifest(package) {
                self.impact.select(&reader, None, format!("may read the version in {file}"));
            }
        }
        // A range that links to the same package before and after changes nothing.
        let earlier = self.earlier_package(file);
        let keeps_its_link = |name: &String| {
            let before = earlier
                .and_then(|earlier| earlier.dependencies.iter().find(|other| other.name == *name)?.workspace.as_ref());
            before.is_some()
                && package.dependencies.iter().any(|other| other.name == *name && other.workspace.as_ref() == before)
        };
        let moved = difference.dependencies.into_iter().filter(|name| !keeps_its_link(name));
        let mut moved: Vec<Moved<'_>> = moved.map(|name| (package, name)).collect();
        moved.extend(self.users_of_catalog(file, &difference.catalog_entries));
        self.select_users(file, &moved);
    }

    fn release_settings(&mut self, file: &str) {
        let texts = self.change.earlier_text(file).zip(self.cx.read_text(file).ok());
        let difference = texts.and_then(|(earlier, present)| fields::of_manifest(&earlier, &present));
        if difference.is_none_or(|difference| difference.other_field.is_some()) {
            self.impact.widen(file, "it sets how the workspace is run");
        }
    }

    fn catalogs(&mut self, file: &str) {
        let texts = self.change.earlier_text(file).zip(self.cx.read_text(file).ok());
        match texts.and_then(|(earlier, present)| fields::of_settings(file, earlier, present)) {
            Some(names) => self.select_users(file, &self.users_of_catalog(file, &names)),
            None => self.impact.widen(file, "it sets how the workspace is installed"),
        }
    }

    fn users_of_catalog(&self, file: &str, names: &BTreeSet<String>) -> Vec<Moved<'a>> {
        let mut moved = Vec::new();
        for package in
            self.packages.packages.iter().filter(|package| path::is_inside(&package.manifest, path::parent(file)))
        {
            let from_catalog =
                package.dependencies.iter().filter(|dependency| dependency.range.starts_with("catalog:"));
            moved.extend(
                from_catalog
                    .filter(|dependency| names.contains(&dependency.name))
                    .map(|dependency| (package, dependency.name.clone())),
            );
        }
        moved
    }

    fn lockfile(&mut self, file: &str) {
        let Some(moved) = self.moved_in_lockfile(file) else {
            return self.impact.widen(file, "it cannot be compared with an earlier version");
        };
        for (user, edge) in self.users.unlocked_imports(path::parent(file)) {
            let reason = format!(
                "imports `{}`, which no package.json declares with a locked version, and {file} changed",
                edge.specifier
            );
            self.impact.select(user, Some(edge.line), reason);
        }
        // Only yarn's newer lockfiles have this key, and only they say which packages are peers of which.
        let records_peers = path::file_name(file) != "yarn.lock"
            || self.cx.read_text(file).is_ok_and(|text| text.lines().any(|line| line == "__metadata:"));
        if !records_peers {
            let message = "this lockfile does not record peers, so those are guessed from the packages' names";
            self.impact.blind_spot(Diagnostic::new("unknown-peers", message).path(file).blind(BlindSpotKind::Other));
            for (package, name) in likely_peers(&moved) {
                for (user, line) in self.users.of(package, name) {
                    self.impact.select(
                        user,
                        line,
                        format!("uses a package that, by its name, has a peer that moved in {file}"),
                    );
                }
            }
        }
        self.select_users(file, &moved);
    }

    /// The dependencies whose locked trees differ. `None` if the lockfile cannot be compared.
    fn moved_in_lockfile(&self, lockfile: &str) -> Option<Vec<Moved<'a>>> {
        self.change.earlier_text(lockfile).filter(|_| !self.change.is_unread(lockfile))?;
        let was_in_use = self
            .change
            .earlier::<facts::Packages>()?
            .packages
            .iter()
            .any(|package| package.lockfile.as_deref() == Some(lockfile));
        let covered: Vec<&Package> =
            self.packages.packages.iter().filter(|package| package.lockfile.as_deref() == Some(lockfile)).collect();
        if !was_in_use || covered.is_empty() {
            return None;
        }
        let mut moved = Vec::new();
        for package in covered {
            let installed = package.dependencies.iter().filter(|dependency| dependency.workspace.is_none());
            let present: BTreeMap<_, _> =
                installed.map(|own| (&own.name, own.locked_tree.as_ref().or(own.locked.as_ref()))).collect();
            let installed = self
                .earlier_package(&package.manifest)
                .into_iter()
                .flat_map(|earlier| &earlier.dependencies)
                .filter(|dependency| dependency.workspace.is_none());
            let earlier: BTreeMap<_, _> =
                installed.map(|own| (&own.name, own.locked_tree.as_ref().or(own.locked.as_ref()))).collect();
            let names: BTreeSet<&String> = earlier.keys().chain(present.keys()).copied().collect();
            moved.extend(
                names
                    .into_iter()
                    .filter(|name| earlier.get(name) != present.get(name))
                    .map(|name| (package, name.clone())),
            );
        }
        Some(moved)
    }

    fn earlier_package(&self, manifest: &str) -> Option<&'a facts::Package> {
        let earlier = self.change.earlier::<facts::Packages>()?;
        earlier.around(manifest).map(|index| &earlier.packages[index]).find(|package| package.manifest == manifest)
    }

    fn select_users(&mut self, file: &str, moved: &[Moved<'_>]) {
        for (package, name) in moved {
            let users = self.users.of(package, name);
            for (user, line) in &users {
                self.impact.select(user, *line, format!("uses `{name}`, which moved in {file}"));
            }
            if name.starts_with("@types/") && !self.change.follows_types() {
                continue;
            }
            if let Some(why) = self.users.why_a_tool(package, name, users.is_empty()) {
                self.impact.widen_to(file, package.folder(), format!("`{name}` moved, and {why}"));
            }
        }
    }
}

/// The dependencies that have one of `moved` as a word of their name, as `react-dom` has `react`.
fn likely_peers<'a>(moved: &[Moved<'a>]) -> Vec<(&'a Package, &'a str)> {
    let mut peers = Vec::new();
    for (package, name) in moved {
        for other in package.dependencies.iter().filter(|other| other.name != *name) {
            if other.name.split(['@', '/', '-']).any(|word| word == name) {
                peers.push((*package, other.name.as_str()));
            }
        }
    }
    peers
}
