//! Without an index: a symbol is a declaration, and each of its uses is only possible.

use std::collections::BTreeMap;

use probe_sdk::facts::{Declaration, DeclarationKind, Declarations, FileDeclarations, Imports};
use probe_sdk::mentions::is_name_part;
use probe_sdk::{BlindSpotKind, Confidence, Diagnostic, path, text};

use super::possible::Sought;
use super::subject::Subject;
use super::{NoIndex, Position, Symbol, ambiguous, ends_with_name, module_of, own_name};
use crate::blind_spots::BlindSpots;
use crate::{Error, View};

/// Of several declarations with one name, a question means the one whose rank comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    TopLevel,
    Component,
    Method,
    OtherMember,
}

#[derive(Clone, Copy)]
pub(super) struct Candidate<'a> {
    pub(super) file: &'a str,
    pub(super) declaration: &'a Declaration,
    pub(super) rank: Rank,
}

impl Candidate<'_> {
    pub(super) fn position(&self) -> Position {
        Position { path: self.file.to_owned(), line: self.declaration.line, column: self.declaration.column }
    }
}

/// The declaration that is meant, if there is one.
pub(super) fn choose(view: &View, subject: &Subject) -> Result<Option<Sought>, Error> {
    let declarations = view.all::<Declarations>().unwrap_or_default();
    let (name, mut candidates) = match &subject.symbol {
        Symbol::Name(name) => (name.clone(), called(&declarations, name)),
        Symbol::At(position) => at(view, &declarations, position),
    };
    candidates.retain(|candidate| subject.shares_its_language(view, candidate.file));
    let Some(best) = candidates.iter().map(|candidate| candidate.rank).min() else { return Ok(None) };
    candidates.retain(|candidate| candidate.rank == best);
    if by_module(view, candidates.clone()).len() > 1 {
        return Err(ambiguous(&name, distinct(view, candidates)));
    }
    Ok(Some(Sought {
        name: candidates[0].declaration.full_name().into_owned(),
        is_member: candidates[0].declaration.container.is_some(),
        declarations: candidates.iter().map(Candidate::position).collect(),
        ..Sought::default()
    }))
}

/// The position and the full name of each symbol among the `candidates`.
pub(super) fn distinct(view: &View, candidates: Vec<Candidate<'_>>) -> Vec<(Position, String)> {
    by_module(view, candidates).into_iter().map(|((_, name), own)| (own[0].position(), name)).collect()
}

/// What an answer says whose uses all come from the text. `cause` is why the index does not answer, if its language has one.
pub(super) fn blind_spot(view: &View, sought: &Sought, cause: Option<&NoIndex>) -> BlindSpots {
    let language = sought.declarations.first().and_then(|own| view.registry().language_of(&own.path));
    let cause = match cause {
        Some(cause) => cause.to_string(),
        None => format!("{} has no index yet", language.map_or("its language", |language| language.name)),
    };
    let message = format!("its uses are found by their text, and so are only possible: {cause}");
    let spot = Diagnostic::new("no-index", message).blind(BlindSpotKind::UnreadLanguage);
    BlindSpots { confidence: Confidence::Low, listed: vec![spot], unlisted: 0 }
}

pub(super) fn called<'a>(declarations: &'a Declarations, name: &str) -> Vec<Candidate<'a>> {
    let own = own_name(name);
    let mut found = Vec::new();
    for file in &declarations.files {
        for declaration in file.declarations.iter().filter(|declaration| declaration.name == own) {
            let has_no_name = declaration.kind == DeclarationKind::Callback;
            if !has_no_name && ends_with_name(&declaration.full_name(), name) {
                found.push(Candidate { file: &file.path, declaration, rank: rank(file, declaration) });
            }
        }
    }
    found
}

fn rank(file: &FileDeclarations, declaration: &Declaration) -> Rank {
    if declaration.kind == DeclarationKind::Component {
        return Rank::Component;
    }
    let Some(container) = &declaration.container else { return Rank::TopLevel };
    let is_its_interface = |other: &Declaration| other.kind == DeclarationKind::Interface && other.name == *container;
    let is_described = file.declarations.iter().any(is_its_interface);
    if declaration.kind.is_function() && !is_described { Rank::Method } else { Rank::OtherMember }
}

pub(super) struct Word {
    pub(super) text: String,
    /// Where it starts.
    column: u32,
    follows_a_dot: bool,
}

pub(super) fn word_at(view: &View, position: &Position) -> Option<Word> {
    let content = view.text(&position.path);
    let offset = text::offset(&content, position.line, position.column)?;
    let before = content[..offset].trim_end_matches(is_name_part);
    let word = content[before.len()..].split(|letter| !is_name_part(letter)).next()?;
    let column = position.column - content[before.len()..offset].chars().count() as u32;
    Some(Word { text: word.to_owned(), column, follows_a_dot: before.ends_with('.') })
}

/// The word at a position, with the declarations that it may mean: the one there, or else the nearest in its language.
fn at<'a>(view: &View, declarations: &'a Declarations, position: &Position) -> (String, Vec<Candidate<'a>>) {
    let Some(Word { text: word, column, follows_a_dot }) = word_at(view, position) else { return Default::default() };
    let mut found = called(declarations, &word);
    found.retain(|candidate| view.registry().can_import(&position.path, candidate.file));

    let is_here = |candidate: &Candidate<'_>| candidate.file == position.path;
    let is_there =
        |own: &Candidate<'_>| is_here(own) && (own.declaration.line, own.declaration.column) == (position.line, column);
    if let Some(&there) = found.iter().find(|candidate| is_there(candidate)) {
        found.retain(|own| is_here(own) && own.declaration.container == there.declaration.container);
    } else if follows_a_dot {
        // It may be a member of any type, or a name in a module.
        found.iter_mut().for_each(|candidate| candidate.rank = Rank::TopLevel);
    } else {
        found.retain(|candidate| candidate.rank == Rank::TopLevel);
        if found.iter().any(is_here) {
            found.retain(is_here);
        }
    }
    (word, found)
}

/// The declarations of one full name in one module are one symbol, as a stub and its source are, or a package's files for two systems.
fn by_module<'a>(view: &View, candidates: Vec<Candidate<'a>>) -> BTreeMap<(&'a str, String), Vec<Candidate<'a>>> {
    let imports = if candidates.len() > 1 { view.all::<Imports>().unwrap_or_default() } else { Default::default() };
    let mut grouped: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for candidate in candidates {
        let file = candidate.file;
        let is_folder_member = imports.file(file).is_some_and(|file| file.is_folder_member);
        let module = if is_folder_member { path::parent(file) } else { module_of(file) };
        grouped.entry((module, candidate.declaration.full_name().into_owned())).or_default().push(candidate);
    }
    grouped
}
