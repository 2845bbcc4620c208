//! The facts that every brief reads.

use std::sync::{Arc, Mutex, PoisonError};

use probe_sdk::facts::{Declarations, Fact, Generated, Imports, Kind, NameUses, Owners, Packages, Tests};
use probe_sdk::{BlindSpotKind, Confidence, Diagnostic};

use crate::blind_spots::BlindSpots;
use crate::purpose::Purposes;
use crate::{Error, View};

pub(super) struct Facts<'a> {
    pub(super) view: &'a View,
    pub(super) imports: Arc<Imports>,
    pub(super) declarations: Arc<Declarations>,
    pub(super) uses: Arc<NameUses>,
    pub(super) packages: Arc<Packages>,
    pub(super) tests: Arc<Tests>,
    pub(super) owners: Arc<Owners>,
    pub(super) generated: Arc<Generated>,
    pub(super) purposes: Purposes<'a>,
    /// The kinds of fact that are missing since a probe failed.
    pub(super) failures: BlindSpots,
}

impl<'a> Facts<'a> {
    pub(super) fn load(view: &'a View) -> Result<Self, Error> {
        view.need(&[
            Imports::KIND,
            Declarations::KIND,
            NameUses::KIND,
            Packages::KIND,
            Tests::KIND,
            Owners::KIND,
            Generated::KIND,
        ])?;
        let loader = Loader::new(view);
        let ((imports, uses), declarations) = rayon::join(|| (loader.all(), loader.all()), || loader.all());
        let packages = loader.all();
        let tests = loader.all();
        let owners = loader.all();
        let generated = loader.all();
        let purposes = Purposes::new(view)?;
        let failures = loader.failures();
        Ok(Self { view, imports, declarations, uses, packages, tests, owners, generated, purposes, failures })
    }

    /// A command that prints all facts of one kind.
    pub(super) fn sidecars_of(&self, kind: Kind) -> String {
        let providers = self.view.providers(&[kind]);
        let start = format!("probe run --probe {} && cat", providers.join(","));
        providers.iter().fold(start, |command, id| format!("{command} .probe/slices/{id}.json"))
    }

    /// How many other files use a declaration.
    pub(super) fn users_of(&self, file: &str, name: &str) -> usize {
        self.uses.name(file, name).map_or(0, |used| used.count)
    }
}

/// Gives empty facts where a probe failed, so that the rest of a brief can be written.
pub(super) struct Loader<'a> {
    view: &'a View,
    failures: Mutex<Vec<Diagnostic>>,
}

impl<'a> Loader<'a> {
    pub(super) fn new(view: &'a View) -> Self {
        Self { view, failures: Mutex::default() }
    }

    pub(super) fn all<F: Fact>(&self) -> Arc<F> {
        self.view.all().unwrap_or_else(|error| {
            let spot = Diagnostic::new("probe-failed", error.to_string()).blind(BlindSpotKind::Other);
            self.failures.lock().unwrap_or_else(PoisonError::into_inner).push(spot);
            Arc::default()
        })
    }

    pub(super) fn failures(self) -> BlindSpots {
        let mut listed = self.failures.into_inner().unwrap_or_else(PoisonError::into_inner);
        listed.sort();
        let confidence = if listed.is_empty() { Confidence::High } else { Confidence::Low };
        BlindSpots { confidence, listed, unlisted: 0 }
    }
}
