//! `js-lockfiles`: what each locked package depends on.

use std::collections::BTreeSet;

use probe_sdk::facts::{self, DirectDependency, Lockfiles};
use probe_sdk::prelude::*;
use probe_sdk::text;

use crate::packages::lockfile::{LOCKFILES, Lockfile};
use crate::packages::slice::{Dependency, DependencyKind, Packages};

pub struct JsLockfiles;

register!(JsLockfiles);

impl Probe for JsLockfiles {
    const INFO: ProbeInfo =
        ProbeInfo::new("js-lockfiles", "a", "What each package in a JavaScript lockfile depends on")
            .part_of(Packages::ID)
            .requires(&[Packages::ID])
            .provides(&[Lockfiles::KIND])
            .on_request();
    type Config = NoConfig;
    type Slice = Lockfiles;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Lockfiles>, ProbeError> {
        let packages = cx.slice::<Packages>(Packages::ID)?;
        // Also those that no manifest uses, since scanners are checked against them.
        let mut files = BTreeSet::from_iter(cx.files(&Select::names(LOCKFILES.map(|(name, _)| name))));
        files.extend(packages.packages.iter().filter_map(|package| package.lockfile.as_deref()));
        let mut slice = Lockfiles {
            lockfiles: files.iter().map(|file| describe(&Lockfile::read(cx, file), &packages)).collect(),
            ..Lockfiles::default()
        };
        for package in &packages.packages {
            for dependency in package.dependencies.iter().filter(|dependency| is_unlocked(dependency)) {
                slice.unlocked.entry(package.manifest.clone()).or_default().insert(dependency.name.clone());
            }
        }
        let outcome = Outcome::new(slice).gaps(cx.inherited_gaps());
        Ok(if files.is_empty() {
            outcome.skipped("no lockfile")
        } else {
            outcome.summary(text::count(files.len(), "lockfile"))
        })
    }
}

fn is_unlocked(dependency: &Dependency) -> bool {
    let is_local = ["file:", "link:", "portal:", "workspace:", "."].iter().any(|own| dependency.range.starts_with(own));
    dependency.locked.is_none()
        && dependency.workspace.is_none()
        && dependency.kind != DependencyKind::Peer
        && !is_local
}

fn describe(lockfile: &Lockfile, packages: &Packages) -> facts::Lockfile {
    let mut described = facts::Lockfile {
        path: lockfile.path.clone(),
        packages: lockfile.tree.packages(),
        ..facts::Lockfile::default()
    };
    for package in packages.packages.iter().filter(|package| package.lockfile.as_ref() == Some(&lockfile.path)) {
        for dependency in package.dependencies.iter().filter(|dependency| dependency.workspace.is_none()) {
            let Some(index) = lockfile.index_of(package.folder(), package.name.as_deref(), dependency) else {
                continue;
            };
            let mut direct = DirectDependency::new(&package.manifest, index);
            direct.alias = Some(dependency.name.clone()).filter(|name| *name != described.packages[index].name);
            direct.is_for_development = dependency.kind == DependencyKind::Development;
            described.direct.push(direct);
        }
    }
    described
}
