//! Where a symbol is defined and used: from the SCIP index, or else from the imports and exports.

mod ambiguity;
mod by_exports;
mod by_index;
pub mod calls;
mod index;

use std::collections::BTreeMap;

use probe_sdk::facts::{Declarations, Fact, Imports, Kind, Names, Symbols};
use probe_sdk::{BlindSpotKind, Confidence, Diagnostic, Select, path, text};
use serde::Serialize;

use crate::answer::listing;
use crate::blind_spots::in_graph::GraphBlindSpots;
use crate::blind_spots::{BlindSpots, languages, scope_of};
use crate::{Answer, Error, Listing, View, outline};

const CANDIDATES_SHOWN: usize = 20;
/// A line of minified code is of no use whole.
const WIDEST_TEXT: usize = 200;

#[derive(Debug, Clone)]
pub enum Symbol {
    /// Such as `format`, or `Cart.total` for a member.
    Name(String),
    At(Position),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Position {
    pub path: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Definitions,
    References,
}

#[derive(Debug, Serialize)]
pub struct Locations {
    pub symbol: String,
    /// `scip`, or `exports` for the fallback.
    pub source: &'static str,
    pub locations: Vec<Location>,
}

#[derive(Debug, Serialize)]
pub struct Location {
    #[serde(flatten)]
    pub position: Position,
    /// The line of code.
    pub text: String,
    /// For a reference, the declaration around it, such as `Cart.total`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
}

listing!(Locations, locations);

impl Symbol {
    /// Reads a name or `FILE:LINE:COL`. `file` turns the FILE into a path from the root.
    pub fn parse<E: From<Error>>(text: &str, file: impl FnOnce(&str) -> Result<String, E>) -> Result<Self, E> {
        let number = |part: &str| part.parse::<u32>().ok().filter(|number| *number > 0);
        match text.rsplitn(3, ':').collect::<Vec<_>>()[..] {
            [name] if !name.is_empty() && !name.contains('/') => Ok(Self::Name(name.to_owned())),
            [column, line, path] if let (Some(line), Some(column)) = (number(line), number(column)) => {
                Ok(Self::At(Position { path: file(path)?, line, column }))
            }
            _ => Err(Error::NotASymbol(text.to_owned()).into()),
        }
    }
}

impl std::fmt::Display for Position {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}:{}", self.path, self.line, self.column)
    }
}

/// A symbol's name, and the places that were asked for.
type Found = (String, Vec<Position>);

impl View {
    pub fn locate(&self, symbol: Symbol, wanted: Wanted, uses_scip: bool) -> Result<Answer<Locations>, Error> {
        let mut answer = self.ask_about(symbol, uses_scip, |symbol| {
            let locate = || self.locate_in_indexed_files(symbol, wanted, uses_scip);
            if wanted == Wanted::References { self.beside_declarations(locate) } else { locate() }
        })?;
        if wanted == Wanted::References {
            // The references stand without them.
            let declarations = self.all::<Declarations>().unwrap_or_default();
            for Location { position, within, .. } in &mut answer.body.locations {
                let around = outline::enclosing(declarations.of(&position.path), position.line, position.column);
                *within = around.map(|declaration| declaration.full_name().into_owned());
            }
        }
        Ok(answer)
    }

    /// Does `work` while another thread loads the declarations, which takes about as long as loading the index.
    fn beside_declarations<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        self.need(&[Declarations::KIND])?;
        std::thread::scope(|scope| {
            scope.spawn(|| self.all::<Declarations>().is_ok());
            work()
        })
    }

    /// Checks the symbol, has `answer` look it up, and adds what the languages without an index may hide.
    fn ask_about<T: Listing>(
        &self,
        mut symbol: Symbol,
        uses_scip: bool,
        answer: impl FnOnce(Symbol) -> Result<(T, BlindSpots), Error>,
    ) -> Result<Answer<T>, Error> {
        let mut not_indexed = Vec::new();
        match &mut symbol {
            Symbol::Name(name) => {
                if uses_scip {
                    ambiguity::check(self, name)?;
                }
                let name = name.rsplit('.').next().unwrap_or_default();
                not_indexed = languages::without_index(self, &format!("`{name}` is not looked up in its files"));
                not_indexed.retain(|spot| self.may_mention(spot, name));
            }
            Symbol::At(position) => {
                position.path = self.file(&position.path)?.to_owned();
                if let Some(language) = self.registry().language_of(&position.path).filter(|own| !own.has_index) {
                    return Err(Error::NoIndex { language: language.name, file: position.path.clone() });
                }
            }
        }
        match answer(symbol) {
            Ok((body, mut unseen)) => {
                unseen.add(not_indexed);
                Ok(unseen.answer(body))
            }
            Err(
                cause @ (Error::UnknownSymbol { .. } | Error::UnknownExport { .. } | Error::NoCallsWithoutIndex(_)),
            ) if !not_indexed.is_empty() => {
                let messages: Vec<String> = not_indexed.into_iter().map(|spot| spot.message).collect();
                Err(Error::NotInIndex { cause: Box::new(cause), languages: messages.join("\n") })
            }
            Err(error) => Err(error),
        }
    }

    fn locate_in_indexed_files(
        &self,
        symbol: Symbol,
        wanted: Wanted,
        uses_scip: bool,
    ) -> Result<(Locations, BlindSpots), Error> {
        let mut unseen = BlindSpots::default();
        let indexed = if uses_scip { self.index()? } else { Err("SCIP was not asked".to_owned()) };
        let from_index = indexed.map(|(bytes, facts)| {
            by_index::find(self, &index::Index::new(&bytes), &facts, &symbol, wanted, &mut unseen)
        });
        let without_index = |cause: &str| {
            let message = format!(
                "this answer comes from imports and exports alone, so it has no members, locals or uses inside a file: {cause}"
            );
            let unseen = BlindSpots {
                confidence: Confidence::Low,
                listed: vec![Diagnostic::new("without-scip", message).blind(BlindSpotKind::Other)],
                unlisted: 0,
            };
            by_exports::find(self, &symbol, wanted, &unseen).map(|found| ("exports", found, unseen))
        };
        // The indexer has no symbol for a name that an export renames or destructures.
        let uncovered = || without_index("the SCIP index does not cover this");
        let (source, (symbol, mut positions), mut unseen) = match from_index {
            Err(cause) => without_index(&cause)?,
            Ok(Ok(None)) => uncovered()?,
            Ok(Ok(Some(found))) if found.1.is_empty() && wanted == Wanted::Definitions => {
                uncovered().unwrap_or(("scip", found, unseen))
            }
            Ok(Ok(Some(found))) => ("scip", found, unseen),
            Ok(Err(by_index::Unknown::Name(error))) => uncovered().map_err(|_| error)?,
            Ok(Err(by_index::Unknown::Other(error))) => return Err(error),
        };
        positions.sort();
        positions.dedup();
        // A definition that was found stands, whatever else is hidden.
        if wanted == Wanted::References || positions.is_empty() {
            let kind = if source == "scip" { Symbols::KIND } else { Names::KIND };
            unseen.add(self.blind_spots_of_references(kind, &symbol, positions.first().map(|found| &*found.path))?);
        }
        let mut lines = CodeLines::new(self);
        let location = |position: Position| Location { text: lines.at(&position), position, within: None };
        Ok((Locations { symbol, source, locations: positions.into_iter().map(location).collect() }, unseen))
    }

    /// Those that may hide a use of `symbol`, whose facts are of this `kind`. `file` is one in its language.
    fn blind_spots_of_references(
        &self,
        kind: Kind,
        symbol: &str,
        file: Option<&str>,
    ) -> Result<Vec<Diagnostic>, Error> {
        let mut spots = self.blind_spots(&[kind])?;
        if !self.blind_spots(&[Imports::KIND])?.is_empty() {
            let graph = self.all()?;
            let in_graph = GraphBlindSpots::new(self, &graph)?;
            let is_within_reach = |spot: &&Diagnostic| file.is_none_or(|file| in_graph.can_import(spot, file));
            spots.extend(in_graph.hiding_imports().filter(is_within_reach).cloned());
        }
        let name = symbol.rsplit('.').next().unwrap_or_default();
        spots.retain(|spot| self.may_mention(spot, name));
        Ok(spots)
    }

    /// False only if every file in the blind spot can be read here, and none has the word `name`.
    fn may_mention(&self, spot: &Diagnostic, name: &str) -> bool {
        let snapshot = self.session().snapshot();
        let scope = scope_of(spot);
        let mut files: Vec<&str> = Vec::new();
        for place in scope.iter().chain(spot.path.iter().filter(|file| scope.is_empty() || self.is_source(file))) {
            let before = files.len();
            files.extend(snapshot.resolve(place).filter(|file| self.is_source(file) || !scope.is_empty()));
            if files.len() == before {
                let inside = snapshot.files(&Select::all().under(path::unshown(place)));
                files.extend(inside.into_iter().filter(|file| self.is_source(file)));
            }
            if files.len() == before {
                return true;
            }
        }
        let mentions = |file: &&str| match snapshot.read(file) {
            Ok((bytes, _)) => whole_words(&text::decode(bytes), name).next().is_some(),
            Err(_) => true,
        };
        files.is_empty() || files.iter().any(mentions)
    }

    /// The indexes of all providers as one, with what is known about them, or else why there is none.
    fn index(&self) -> Result<Result<(Vec<u8>, Symbols), String>, Error> {
        self.need_in_turn(&[Symbols::KIND])?;
        let mut bytes = Vec::new();
        let mut facts = Symbols::default();
        let mut failure = None;
        for provider in self.providers(&[Symbols::KIND]) {
            let mut names =
                self.registry().find(provider)?.info.artifacts.iter().filter(|name| path::extension(name) == "scip");
            match names.next().and_then(|name| self.session().artifact(provider, name)) {
                Some(index) => {
                    // In protobuf, one message after another is their merger.
                    bytes = if bytes.is_empty() { index } else { [bytes, index].concat() };
                    facts.merge(&*self.session().facts_of(provider)?);
                }
                None => failure = failure.or(self.session().failure(provider)),
            }
        }
        let cause = || failure.unwrap_or_else(|| "there is nothing to index".to_owned());
        Ok(if bytes.is_empty() { Err(cause()) } else { Ok((bytes, facts)) })
    }
}

/// Lines of code to show. Each file is read once.
struct CodeLines<'a> {
    view: &'a View,
    files: BTreeMap<String, Vec<String>>,
}

impl<'a> CodeLines<'a> {
    fn new(view: &'a View) -> Self {
        Self { view, files: BTreeMap::new() }
    }

    fn at(&mut self, position: &Position) -> String {
        let read = || text::lines(&self.view.text(&position.path)).map(str::to_owned).collect();
        let lines = self.files.entry(position.path.clone()).or_insert_with(read);
        self.view
            .concealed(lines.get(position.line as usize - 1).map_or("", |line| line.trim()))
            .chars()
            .take(WIDEST_TEXT)
            .collect()
    }
}

/// The error for a name that several symbols have.
fn ambiguous(name: &str, mut candidates: Vec<(Position, String)>) -> Error {
    candidates.sort();
    let lines: String =
        candidates.iter().take(CANDIDATES_SHOWN).map(|(position, name)| format!("\n{position}  {name}")).collect();
    let more = candidates.len().checked_sub(CANDIDATES_SHOWN + 1).map(|more| format!("\nand {} more", more + 1));
    let count = candidates.len();
    Error::AmbiguousSymbol { name: name.to_owned(), count, list: lines + &more.unwrap_or_default() }
}

fn is_name_part(letter: char) -> bool {
    letter.is_alphanumeric() || "_$".contains(letter)
}

/// The byte offsets at which `word` stands alone in `text`.
fn whole_words<'a>(text: &'a str, word: &'a str) -> impl DoubleEndedIterator<Item = usize> + 'a {
    let stands_alone =
        |&at: &usize| !text[..at].ends_with(is_name_part) && !text[at + word.len()..].starts_with(is_name_part);
    text.match_indices(word).map(|(at, _)| at).filter(stands_alone).collect::<Vec<_>>().into_iter()
}
