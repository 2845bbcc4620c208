//! Which language a question is about, so that only that one's index is built.

use probe_sdk::Diagnostic;
use probe_sdk::facts::Declarations;

use super::by_declarations::{self, Candidate};
use super::{Symbol, ambiguous, own_name};
use crate::blind_spots::BlindSpots;
use crate::{Error, View};

pub(super) struct Subject {
    pub(super) symbol: Symbol,
    /// A file that declares the name, or the one that is pointed at. It stands for its language. There is none for a name that
    /// nothing declares, as one of a package is.
    pub(super) home: Option<String>,
}

impl Subject {
    /// A name that several languages declare alike is ambiguous. One that another language declares less prominently gets a note.
    pub(super) fn of(view: &View, mut symbol: Symbol, unseen: &mut BlindSpots) -> Result<Self, Error> {
        let name = match &mut symbol {
            Symbol::Name(name) => name,
            Symbol::At(position) => {
                position.path = view.file(&position.path)?.to_owned();
                return Ok(Self { home: Some(position.path.clone()).filter(|file| view.is_source(file)), symbol });
            }
        };
        let declarations = view.all::<Declarations>().unwrap_or_default();
        let mut candidates = by_declarations::called(&declarations, name);
        candidates.sort_by_key(|candidate| candidate.rank);
        let Some(&best) = candidates.first() else { return Ok(Self { symbol, home: None }) };
        let is_foreign = |other: &&Candidate<'_>| !view.registry().can_import(best.file, other.file);
        match candidates.iter().find(is_foreign) {
            Some(other) if other.rank == best.rank => {
                candidates.retain(|candidate| candidate.rank == best.rank);
                return Err(ambiguous(name, by_declarations::distinct(view, candidates)));
            }
            Some(Candidate { file, declaration, .. }) => {
                let message =
                    format!("`{}` here has this name too; ask for it by its position", declaration.full_name());
                unseen.listed.push(Diagnostic::new("other-symbol", message).path(*file).line(declaration.line));
            }
            None => {}
        }
        Ok(Self { home: Some(best.file.to_owned()), symbol })
    }

    /// Whether a file is in its language, or may be.
    pub(super) fn shares_its_language(&self, view: &View, file: &str) -> bool {
        self.home.as_deref().is_none_or(|home| view.registry().can_import(home, file))
    }

    /// The last part of its name, or the word that is pointed at.
    pub(super) fn word(&self, view: &View) -> String {
        match &self.symbol {
            Symbol::Name(name) => own_name(name).to_owned(),
            Symbol::At(position) => by_declarations::word_at(view, position).map(|word| word.text).unwrap_or_default(),
        }
    }
}
