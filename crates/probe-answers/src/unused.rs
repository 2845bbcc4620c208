//! The code that nothing uses, and what keeps the rest in use.

use probe_sdk::facts::{EntryPoints as Starts, Fact, KeptFile, UnusedExport, UnusedFile, Usage};
use serde::Serialize;

use crate::answer::{cut, listing};
use crate::blind_spots::{BlindSpots, languages};
use crate::{Answer, Error, Listing, View};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Files,
    Exports,
    Both,
}

/// In each list, what nothing uses comes first.
#[derive(Debug, Serialize)]
pub struct Unused {
    pub files: Vec<UnusedFile>,
    pub exports: Vec<UnusedExport>,
}

impl Listing for Unused {
    fn count(&self) -> usize {
        self.files.len() + self.exports.len()
    }

    fn cut(&mut self, limit: usize) -> bool {
        cut(&mut self.files, limit) | cut(&mut self.exports, limit.saturating_sub(self.files.len()))
    }
}

#[derive(Debug, Serialize)]
pub struct InUse {
    pub file: String,
    pub used: bool,
    /// From the file to an entry point.
    pub chain: Vec<KeptFile>,
}
listing!(InUse, chain);

#[derive(Debug, Serialize)]
pub struct EntryPoints {
    pub entry_points: Vec<KeptFile>,
}
listing!(EntryPoints, entry_points);

impl View {
    pub fn unused(&self, wanted: Wanted) -> Result<Answer<Unused>, Error> {
        let usage = self.all::<Usage>()?;
        let mut unused = Unused {
            files: if wanted == Wanted::Exports { Vec::new() } else { usage.unused_files.clone() },
            exports: if wanted == Wanted::Files { Vec::new() } else { usage.unused_exports.clone() },
        };
        unused.files.sort_by_key(|file| file.used_by);
        unused.exports.sort_by_key(|export| export.used_by);
        Ok(self.usage_blind_spots(&usage)?.answer(self, unused))
    }

    pub fn why_in_use(&self, file: &str) -> Result<Answer<InUse>, Error> {
        let file = self.file(file)?;
        let usage = self.all::<Usage>()?;
        let steps = std::iter::successors(usage.keeper_of(file), |step| usage.keeper_of(step.by.as_deref()?));
        let chain: Vec<KeptFile> = steps.take(usage.kept.len()).cloned().collect();
        if chain.is_empty() && !usage.unused_files.iter().any(|unused| unused.path == file) {
            return Err(self.blaming_a_switch(Error::UseNotJudged(file.to_owned())));
        }
        let unseen = if chain.is_empty() { self.usage_blind_spots(&usage)? } else { BlindSpots::default() };
        Ok(unseen.answer(self, InUse { file: file.to_owned(), used: !chain.is_empty(), chain }))
    }

    pub fn entry_points(&self) -> Result<Answer<EntryPoints>, Error> {
        let usage = self.all::<Usage>()?;
        let entry_points = usage.kept.iter().filter(|file| file.by.is_none()).cloned().collect();
        Ok(self.usage_blind_spots(&usage)?.answer(self, EntryPoints { entry_points }))
    }

    fn usage_blind_spots(&self, usage: &Usage) -> Result<BlindSpots, Error> {
        let mut unseen: BlindSpots = self.blind_spots(&[Usage::KIND])?.into_iter().collect();
        unseen.add(languages::without_entry_points(self, &*self.all::<Starts>()?));
        if usage.is_empty() {
            unseen.add(languages::of_repository(self));
        }
        Ok(unseen)
    }
}
