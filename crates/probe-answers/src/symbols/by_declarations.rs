//! Without an index: a symbol is a declaration, and each of its uses is only possible.

use std::collections::BTreeMap;

use probe_sdk::facts::{Declaration, DeclarationKind, Declarations, FileDeclarations, Imports};
use probe_sdk::mentions::is_name_part;
use probe_sdk::{BlindSpotKind, Confidence, Diagnostic, path, text};

use super::possible::Sought;
use super::{NoIndex, Position, Symbol, ambiguous, ends_with_name, module_of, own_name};
use crate::blind_spots::BlindSpots;
use crate::{Error, View};

/// The languages whose declarations may be meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Among {
    /// Those that have no index, unless one that has declares the name as prominently.
    Unindexed,
    All,
}

/// Of several declarations with one name, a question means the one whose rank comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    TopLevel,
    Method,
    OtherMember,
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    file: &'a str,
    declaration: &'a Declaration,
    rank: Rank,
    has_index: bool,
}

impl Candidate<'_> {
    fn position(&self) -> Position {
        Position { path: self.file.to_owned(), line: self.declaration.line, column: self.declaration.column }
    }
}

/// The declaration that is meant, if it is one of those. The others of its name get a note.
pub(super) fn choose(
    view: &View,
    symbol: &Symbol,
    among: Among,
    unseen: &mut BlindSpots,
) -> Result<Option<Sought>, Error> {
    let has_index = |file: &str| view.registry().language_of(file).is_some_and(|language| language.has_index);
    let is_for_the_index = |file: &str| among == Among::Unindexed && (has_index(file) || !view.is_source(file));
    if matches!(symbol, Symbol::At(position) if is_for_the_index(&position.path)) {
        return Ok(None);
    }
    let declarations = view.all::<Declarations>().unwrap_or_default();
    let (name, mut candidates) = match symbol {
        Symbol::Name(name) => (name.clone(), called(view, &declarations, name)),
        Symbol::At(position) => at(view, &declarations, position),
    };
    let Some(best) = candidates.iter().map(|candidate| (candidate.rank, !candidate.has_index)).min() else {
        return Ok(None);
    };
    let others: Vec<_> = candidates.extract_if(.., |own| (own.rank, !own.has_index) != best).collect();
    let is_left_to_the_index = among == Among::Unindexed && candidates[0].has_index;
    // The index has notes of its own.
    let is_worth_a_note = |other: &&Candidate<'_>| other.has_index != candidates[0].has_index;
    if let Some(other) = others.iter().find(is_worth_a_note) {
        let message = format!("`{}` here has this name too; ask for it by its position", other.declaration.full_name());
        unseen.listed.push(Diagnostic::new("other-symbol", message).path(other.file).line(other.declaration.line));
    }
    if is_left_to_the_index {
        return Ok(None);
    }

    let mut distinct = by_module(view, candidates).into_values();
    match (distinct.next(), distinct.len()) {
        (Some(only), 0) => Ok(Some(Sought {
            name: only[0].declaration.full_name().into_owned(),
            is_member: only[0].declaration.container.is_some(),
            declarations: only.iter().map(Candidate::position).collect(),
            symbols: Vec::new(),
        })),
        (first, _) => {
            let named = |own: Vec<Candidate<'_>>| (own[0].position(), own[0].declaration.full_name().into_owned());
            Err(ambiguous(&name, first.into_iter().chain(distinct).map(named).collect()))
        }
    }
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

fn called<'a>(view: &View, declarations: &'a Declarations, name: &str) -> Vec<Candidate<'a>> {
    let own = own_name(name);
    let mut found = Vec::new();
    for file in &declarations.files {
        for declaration in file.declarations.iter().filter(|declaration| declaration.name == own) {
            let has_no_name = matches!(declaration.kind, DeclarationKind::Callback | DeclarationKind::Component);
            if !has_no_name && ends_with_name(&declaration.full_name(), name) {
                let has_index = view.registry().language_of(&file.path).is_some_and(|language| language.has_index);
                found.push(Candidate { file: &file.path, declaration, rank: rank(file, declaration), has_index });
            }
        }
    }
    found
}

fn rank(file: &FileDeclarations, declaration: &Declaration) -> Rank {
    let Some(container) = &declaration.container else { return Rank::TopLevel };
    let is_its_interface = |other: &Declaration| other.kind == DeclarationKind::Interface && other.name == *container;
    let is_described = file.declarations.iter().any(is_its_interface);
    if declaration.kind.is_function() && !is_described { Rank::Method } else { Rank::OtherMember }
}

/// The word at a position, with the declarations that it may mean: the one there, or else the nearest in its language.
fn at<'a>(view: &View, declarations: &'a Declarations, position: &Position) -> (String, Vec<Candidate<'a>>) {
    let content = view.text(&position.path);
    let Some(offset) = text::offset(&content, position.line, position.column) else { return Default::default() };
    let before = content[..offset].trim_end_matches(is_name_part);
    let word = content[before.len()..].split(|letter| !is_name_part(letter)).next().unwrap_or_default();
    let mut found = called(view, declarations, word);
    found.retain(|candidate| view.registry().can_import(&position.path, candidate.file));

    let is_here = |candidate: &Candidate<'_>| candidate.file == position.path;
    let column = position.column - content[before.len()..offset].chars().count() as u32;
    let is_there =
        |own: &Candidate<'_>| is_here(own) && (own.declaration.line, own.declaration.column) == (position.line, column);
    if let Some(&there) = found.iter().find(|candidate| is_there(candidate)) {
        found.retain(|own| is_here(own) && own.declaration.container == there.declaration.container);
    } else if before.ends_with('.') {
        // It may be a member of any type, or a name in a module.
        found.iter_mut().for_each(|candidate| candidate.rank = Rank::TopLevel);
    } else {
        found.retain(|candidate| candidate.rank == Rank::TopLevel);
        if found.iter().any(is_here) {
            found.retain(is_here);
        }
    }
    (word.to_owned(), found)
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
