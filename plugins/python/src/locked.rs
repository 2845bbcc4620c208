//! `python-lockfiles`: what each locked distribution depends on, and what the requirements files pin.

use std::collections::BTreeSet;

use probe_sdk::facts::{DirectDependency, LockedPackage, Lockfile, Lockfiles};
use probe_sdk::prelude::*;
use probe_sdk::{path, text};

use crate::PYTHON;
use crate::layout::{Layout, Project, modules_of};
use crate::manifest::{Manifest, is_requirements_file};
use crate::modules::Index;
use crate::project::{lockfile_of, read_lockfiles};

pub struct PythonLockfiles;

register!(PythonLockfiles);

impl Probe for PythonLockfiles {
    const INFO: ProbeInfo =
        ProbeInfo::new("python-lockfiles", "a", "What each package in a Python lockfile depends on")
            .grammars(&[crate::GRAMMAR])
            .part_of(crate::PythonPackages::INFO.id)
            .provides(&[Lockfiles::KIND])
            .on_request();
    type Config = NoConfig;
    type Slice = Lockfiles;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Lockfiles>, ProbeError> {
        let paths = cx.files(&Select::extensions(PYTHON.extensions.iter().copied()));
        let index = Index::new(cx, &paths);
        let layout = Layout::read(cx, &index);
        let (lockfiles, notes) = read_lockfiles(cx);
        let mut slice = Lockfiles::default();
        for (file, lockfile) in lockfiles.values() {
            let mut described = with_packages(file, lockfile.packages(), &index);
            for project in layout.projects.values() {
                if lockfile_of(project, &lockfiles).is_some_and(|(own, _)| own == file) {
                    let is_required =
                        |name| project.requirements.contains_key(name) && !project.links.contains_key(name);
                    let required =
                        (0..described.packages.len()).filter(|&index| is_required(&described.packages[index].name));
                    let for_users = layout.manifests[project.files[0]].requirements_for_users();
                    let declared = layout.manifests[project.files[0]].requirements();
                    let describe = |index: usize| {
                        let mut direct = DirectDependency::new(project.files[0], index);
                        let name = &described.packages[index].name;
                        direct.is_for_development = declared.contains_key(name) && !for_users.contains_key(name);
                        direct
                    };
                    let direct: Vec<_> = required.map(describe).collect();
                    described.direct.extend(direct);
                }
            }
            slice.lockfiles.push(described);
        }
        let requirements = layout.manifests.iter().filter(|(file, _)| is_requirements_file(file));
        slice.lockfiles.extend(requirements.map(|(file, manifest)| pinned_in(file, manifest, &index)));

        // Pipenv's lockfile is not read, so what it lacks is not known.
        let uses_pipenv = |project: &Project<'_>| cx.resolve(&path::child(project.folder, "Pipfile.lock")).is_some();
        for project in layout.projects.values().filter(|project| !uses_pipenv(project)) {
            let mut pinned = BTreeSet::new();
            for file in project.files.iter().filter(|file| is_requirements_file(file)) {
                let required = layout.manifests[file].requirements().into_iter();
                pinned.extend(required.filter(|(_, pins)| !pins.is_empty()).map(|(name, _)| name));
            }
            let is_locked = |name: &String| {
                lockfile_of(project, &lockfiles).is_some_and(|(_, lockfile)| lockfile.has(name))
                    || project.links.contains_key(name)
                    || project.name.as_ref() == Some(name)
                    || pinned.contains(name)
            };
            for file in project.files.iter().filter(|file| !is_requirements_file(file)) {
                for name in layout.manifests[file].requirements().into_keys().filter(|name| !is_locked(name)) {
                    slice.unlocked.entry((*file).to_owned()).or_default().insert(name);
                }
            }
        }

        let count = slice.lockfiles.len();
        let outcome = Outcome::new(slice).notes(notes);
        Ok(if count == 0 { outcome.skipped("no lockfile") } else { outcome.summary(text::count(count, "lockfile")) })
    }
}

fn with_packages(file: &str, packages: Vec<LockedPackage>, index: &Index<'_>) -> Lockfile {
    let mut lockfile = Lockfile { path: file.to_owned(), packages, ..Lockfile::default() };
    lockfile.packages.iter_mut().for_each(|package| package.modules = modules_of(&package.name, index));
    lockfile
}

fn pinned_in(file: &str, manifest: &Manifest, index: &Index<'_>) -> Lockfile {
    let mut packages = Vec::new();
    for (name, pins) in manifest.requirements() {
        packages.extend(pins.iter().map(|version| LockedPackage::new(&name, version, Vec::new())));
    }
    let mut lockfile = with_packages(file, packages, index);
    lockfile.is_flat = true;
    lockfile
}
