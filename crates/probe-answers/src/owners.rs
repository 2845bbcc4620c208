//! Who owns files.

use probe_sdk::facts::{Fact, OwnerMatcher, OwnerRule, Owners};
use probe_sdk::{BlindSpotKind, Diagnostic, OnDisk, path};
use serde::Serialize;

use crate::answer::listing;
use crate::blind_spots::BlindSpots;
use crate::{Answer, Error, View};

#[derive(Debug, Serialize)]
pub struct Ownership {
    pub files: Vec<OwnedFile>,
}
listing!(Ownership, files);

#[derive(Debug, Serialize)]
pub struct OwnedFile {
    pub path: String,
    pub owners: Vec<String>,
    /// The line that decides, in each section.
    pub rules: Vec<DecidingRule>,
}

#[derive(Debug, Serialize)]
pub struct DecidingRule {
    pub path: String,
    pub line: u32,
    pub pattern: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
}

impl View {
    /// A folder stands for its files. A path where nothing is yet has the owners that a file there would have.
    pub fn owners(&self, places: &[String]) -> Result<Answer<Ownership>, Error> {
        let owners = self.all::<Owners>()?;
        let matcher = matcher(&owners)?;
        let mut unseen = self.blind_spots_of_owners(&owners)?;
        let mut files = Vec::new();
        for place in places {
            let mut inside = self.files_in(place);
            if inside.is_empty() {
                inside.push(place);
                unseen.listed.extend(self.absence_of(place));
            }
            files.extend(inside.into_iter().map(|file| OwnedFile {
                path: file.to_owned(),
                owners: matcher.owners_of(file).into_iter().map(str::to_owned).collect(),
                rules: matcher.rules_of(file).into_iter().map(deciding).collect(),
            }));
        }
        Ok(unseen.answer(self, Ownership { files }))
    }

    /// With notes on the lines that count for nothing, and on there being no rules at all.
    pub(crate) fn blind_spots_of_owners(&self, owners: &Owners) -> Result<BlindSpots, Error> {
        let mut unseen: BlindSpots = self.blind_spots(&[Owners::KIND])?.into_iter().collect();
        for provider in self.providers(&[Owners::KIND]) {
            let diagnostics = self.session().sidecar(provider)?.diagnostics;
            unseen.listed.extend(diagnostics.into_iter().filter(|note| note.blind_spot.is_none()));
        }
        if self.session().git().is_some_and(|git| !git.prefix().is_empty()) {
            let message =
                "the root is below the top of the git repository, whose CODEOWNERS is not seen; probe that folder";
            unseen.add([Diagnostic::new("owners-above-root", message).blind(BlindSpotKind::Other)]);
        } else if owners.is_empty() && unseen.listed.is_empty() {
            unseen
                .listed
                .push(Diagnostic::new("no-owners", "there is no CODEOWNERS file with rules, so no file has an owner"));
        }
        Ok(unseen)
    }

    /// A note if nothing is at `place`, which may be a slip.
    fn absence_of(&self, place: &str) -> Option<Diagnostic> {
        let Err(Error::NotAFile { cause, .. }) = self.file(place) else { return None };
        let is_on_disk = self.session().snapshot().disk().is_some_and(|disk| disk.lookup(place) != OnDisk::Absent);
        (!is_on_disk).then(|| Diagnostic::new("no-such-file", format!("it {cause}")).path(path::shown(place)))
    }
}

pub(crate) fn matcher(owners: &Owners) -> Result<OwnerMatcher<'_>, Error> {
    owners.matcher().map_err(Error::UnusableOwners)
}

fn deciding(rule: &OwnerRule) -> DecidingRule {
    let OwnerRule { path, line, pattern, section, optional, .. } = rule.clone();
    DecidingRule { path, line, pattern, section, optional }
}
