//! The packages of which something was not seen that could show a dependency to be in use, or to be declared.

use std::collections::BTreeMap;

use probe_sdk::facts::Imports;
use probe_sdk::prelude::*;
use probe_sdk::{BlindScope, BlindSpotKind, path, text};

use crate::package_graph::{Repository, mentions};
use crate::packages::slice::{Dependency, Packages};

pub(crate) struct PartlySeen {
    /// Each such package with the first cause. None of its dependencies is reported as unused.
    packages: BTreeMap<usize, BlindSpotKind>,
    /// The files under a config that was not seen, where what looks like a package may be an alias.
    pub(crate) under_unseen_configs: BlindScope,
}

impl PartlySeen {
    pub(crate) fn find(cx: &Context, repository: &Repository<'_>, graph: &Imports) -> Result<Self, ProbeError> {
        let mut found = Self { packages: BTreeMap::new(), under_unseen_configs: BlindScope::default() };
        let mut configs = Vec::new();
        for spot in cx.blind_spots_of(crate::import_graph::ID)? {
            let Some(blind) = spot
                .blind_spot
                .as_ref()
                .filter(|blind| !matches!(blind.kind, BlindSpotKind::Other | BlindSpotKind::Computed))
            else {
                continue;
            };
            match spot.path.as_deref() {
                // Files whose imports lead to code that was not seen, whose own needs may be the package's.
                _ if spot.path.is_none()
                    || matches!(blind.kind, BlindSpotKind::Submodule | BlindSpotKind::UnreadLanguage) =>
                {
                    blind.scope.iter().for_each(|importer| found.add_around(repository, importer, blind.kind));
                }
                Some(file) if graph.file(file).is_some() && blind.scope.is_empty() => {
                    found.add_around(repository, file, blind.kind)
                }
                _ if !blind.scope.is_empty() => configs.push(spot),
                _ => {}
            }
        }
        found.under_unseen_configs = BlindScope::of(configs.iter().copied());

        for hidden in cx.hidden(&mentions::searched_files()) {
            if let Some((place, kind)) = hidden.path.as_deref().zip(hidden.blind_kind())
                && kind != BlindSpotKind::Submodule
            {
                found.add_around(repository, place, kind);
            }
        }
        found.add_by_manifests(repository, cx.blind_spots_of(Packages::ID)?, &configs);
        Ok(found)
    }

    /// A lockfile and a linked package's manifest tell which commands and peers a dependency has.
    fn add_by_manifests(&mut self, repository: &Repository<'_>, spots: &[Diagnostic], configs: &[&Diagnostic]) {
        let kinds: BTreeMap<&str, BlindSpotKind> =
            spots.iter().filter_map(|spot| spot.path.as_deref().zip(spot.blind_kind())).collect();
        let may_be_a_manifest =
            |file: &str| path::file_name(file) == "package.json" || path::extension(file).is_empty();
        let unseen_manifest = kinds.iter().find(|(file, _)| may_be_a_manifest(file)).map(|(_, kind)| *kind);
        let is_lost_link = |dependency: &Dependency| {
            let is_link = ["workspace:", "file:", "link:", "*"].iter().any(|start| dependency.range.starts_with(start));
            is_link && dependency.workspace.is_none()
        };
        for (index, package) in repository.packages.iter().enumerate() {
            let manifests =
                repository.slice.around(&package.manifest).map(|other| &repository.packages[other].manifest);
            let own = manifests.chain(&package.lockfile).find_map(|file| kinds.get(file.as_str()).copied());
            let linked = unseen_manifest.filter(|_| package.dependencies.iter().any(is_lost_link));
            if let Some(kind) = own.or(linked) {
                self.packages.entry(index).or_insert(kind);
            }
        }
        for spot in configs {
            if let Some((config, kind)) = spot.path.as_deref().zip(spot.blind_kind()) {
                self.add_nearest(repository, config, kind);
            }
        }
    }

    fn add_nearest(&mut self, repository: &Repository<'_>, file: &str, kind: BlindSpotKind) {
        if let Some(package) = repository.slice.around(file).next() {
            self.packages.entry(package).or_insert(kind);
        }
    }

    /// Adds the packages whose folders hold `file`, since Node finds what any of them declares.
    pub(crate) fn add_around(&mut self, repository: &Repository<'_>, file: &str, kind: BlindSpotKind) {
        for package in repository.slice.around(file) {
            self.packages.entry(package).or_insert(kind);
        }
    }

    pub(crate) fn has(&self, package: usize) -> bool {
        self.packages.contains_key(&package)
    }

    /// One blind spot for each cause. Its scope keeps the packages' entries in the baseline.
    pub(crate) fn blind_spots(&self, repository: &Repository<'_>) -> Vec<Diagnostic> {
        let mut by_kind: BTreeMap<BlindSpotKind, Vec<&str>> = BTreeMap::new();
        for (&index, &kind) in &self.packages {
            by_kind.entry(kind).or_default().push(&repository.packages[index].manifest);
        }
        let describe = |(kind, manifests): (BlindSpotKind, Vec<&str>)| {
            let packages = match &manifests[..] {
                [only] => (*only).to_owned(),
                _ => text::count(manifests.len(), "package"),
            };
            let cause = match kind {
                BlindSpotKind::SparseCheckout => "the sparse checkout leaves out files that may use them",
                BlindSpotKind::Submodule => "a submodule may use them",
                BlindSpotKind::UnreadLanguage => "a file in a language that no probe reads may use them",
                _ => "a file that may use them could not be read",
            };
            let message = format!("unused dependencies are not reported for {packages}, since {cause}");
            Diagnostic::new("partly-seen", message).blind(kind).scope(manifests)
        };
        by_kind.into_iter().map(describe).collect()
    }
}
