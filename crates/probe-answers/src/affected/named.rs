//! Which files depend on a file because they have its path in their text.
//!
//! A path in a string may be run, read or only listed. What else is known of the two files decides how far a change is followed.

use probe_sdk::facts::{Fact, Fit, Imports, PathMentions, Usage, UsedBy};
use probe_sdk::mentions::Content;
use probe_sdk::{BlindSpotKind, Diagnostic, Role};
use rustc_hash::FxHashSet;

use super::dependents::Dependents;
use super::{Change, Facts};
use crate::mentions::{Namers, Naming};
use crate::{Error, View};

/// What a file that names another depends on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dependence {
    None,
    /// It may read the file, so only a change to that file itself counts.
    Text,
    /// It may load the file, so whatever affects that file counts.
    Loading,
}

pub(super) struct Named<'a> {
    view: &'a View,
    dependents: &'a Dependents<'a>,
    imports: &'a Imports,
    now: Namers<'a>,
    /// Only the earlier facts know what named a file that is gone.
    before: Option<Namers<'a>>,
    /// The probes compare these key by key, and know which of their paths count.
    manifests: FxHashSet<&'a str>,
    configs: FxHashSet<&'a str>,
    inert: FxHashSet<&'a str>,
}

impl<'a> Named<'a> {
    pub(super) fn new(view: &'a View, now: &'a Facts, change: &'a Change<'a>, dependents: &'a Dependents<'a>) -> Self {
        let packages = now.packages.packages.iter();
        let manifests = packages.flat_map(|package| package.lockfile.iter().chain([&package.manifest]));
        let configs = now.tests.suites.iter().flat_map(|suite| &suite.config_files);
        Self {
            view,
            dependents,
            imports: &now.imports,
            now: Namers::new(&now.mentions, &now.imports),
            before: change.before.map(|before| Namers::new(&before.mentions, &before.imports)),
            manifests: manifests.map(String::as_str).collect(),
            configs: configs.map(String::as_str).collect(),
            inert: now.influences.inert.iter().map(String::as_str).collect(),
        }
    }

    /// The files that depend on `file` by naming it. Unless it `is_changed` itself, those that only read it are left out.
    pub(super) fn dependents_of(&self, file: &str, is_changed: bool) -> Vec<Naming<'a>> {
        let mut namings = match &self.before {
            Some(before) if !self.view.is_listed(file) => before.of(file),
            // Only a change counts for a folder of sources.
            _ if !is_changed && self.view.is_source(file) => self.now.of_place(file),
            _ => self.now.of(file),
        };
        namings.retain(|naming| match self.dependence(*naming, file) {
            Dependence::None => false,
            Dependence::Text => is_changed && self.view.is_listed(naming.by),
            Dependence::Loading => self.view.is_listed(naming.by),
        });
        namings
    }

    fn dependence(&self, Naming { by, fit, .. }: Naming<'_>, file: &str) -> Dependence {
        let role = self.view.registry().role_of(by);
        let is_by_a_test = self.dependents.is_test(by) || (role == Role::TestSupport && self.view.is_source(by));
        if self.inert.contains(by) || self.manifests.contains(by) || role == Role::Snapshot || self.only_declares(by) {
            return Dependence::None;
        }
        if self.manifests.contains(file) || self.dependents.is_test(file) {
            return if is_by_a_test && fit == Fit::Path { Dependence::Text } else { Dependence::None };
        }
        let is_by_a_config = role == Role::Config || self.configs.contains(by);
        let is_by_settings = is_by_a_config || Content::of(by) == Content::Data;
        if !self.view.is_source(file) {
            return if is_by_settings && fit == Fit::Folder { Dependence::None } else { Dependence::Loading };
        }
        // A file that nothing imports has no other way to be loaded.
        let is_loose = !self.dependents.is_loaded(file);
        match fit {
            Fit::Path if is_by_a_test || !is_by_settings => Dependence::Loading,
            Fit::Path if !is_by_a_config => Dependence::Text,
            _ if is_by_a_test || (is_loose && fit != Fit::Folder) => Dependence::Text,
            _ => Dependence::None,
        }
    }

    fn only_declares(&self, file: &str) -> bool {
        self.imports.file(file).is_some_and(|file| file.only_declares)
    }

    /// The files that were not searched, and the changed ones of which nothing says what loads them.
    pub(super) fn blind_spots(&self, change: &Change<'_>) -> Result<Vec<Diagnostic>, Error> {
        let mut spots = self.view.unsearched_files(PathMentions::KIND)?;
        let is_unexplained = |file: &&str| {
            self.view.has_names(file)
                && self.view.is_listed(file)
                && !self.dependents.is_test(file)
                && !self.dependents.exist_for(file)
        };
        let changed = change.changes.files.iter().map(|file| file.path.as_str());
        let loose: FxHashSet<&str> = changed.filter(is_unexplained).collect();
        if loose.is_empty() || !self.view.is_switched_on(Usage::KIND) {
            return Ok(spots);
        }
        let message =
            "nothing is known to load it, so it is unused or is loaded by a convention that tests may depend on";
        for unused in &self.view.all::<Usage>().unwrap_or_default().unused_files {
            if unused.used_by == UsedBy::Nothing && loose.contains(unused.path.as_str()) {
                spots.push(Diagnostic::new("unexplained-file", message).path(&unused.path).blind(BlindSpotKind::Other));
            }
        }
        Ok(spots)
    }
}
