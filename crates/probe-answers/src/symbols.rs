//! Where a symbol is defined and used: from the index, or else from the imports and exports.

mod ambiguity;
mod by_exports;
mod by_index;
pub mod calls;
mod choice;
mod gaps;
mod index;

use probe_sdk::facts::symbols::Point;
use probe_sdk::facts::{Declarations, Fact, Names, Symbols};
use probe_sdk::text::Lines;
use rayon::prelude::*;
use serde::Serialize;

use self::index::Index;
use crate::answer::listing;
use crate::blind_spots::{BlindSpots, languages};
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
    pub source: Source,
    pub locations: Vec<Location>,
}

/// What an answer is drawn from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Scip,
    /// The imports and exports, where the index cannot answer.
    Exports,
}

/// Why the index does not answer a question.
#[derive(Debug, thiserror::Error)]
pub enum NoIndex {
    #[error("SCIP was not asked")]
    NotAsked,
    #[error("there is nothing to index")]
    NothingToIndex,
    #[error("{0}")]
    Failed(String),
    #[error("the SCIP index does not cover this")]
    NotCovered,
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

impl Position {
    fn new(path: &str, Point { line, column }: Point) -> Self {
        Self { path: path.to_owned(), line, column }
    }

    fn point(&self) -> Point {
        Point { line: self.line, column: self.column }
    }
}

impl std::fmt::Display for Position {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}:{}", self.path, self.line, self.column)
    }
}

impl Location {
    fn at(position: Position) -> Self {
        Self { position, text: String::new(), within: None }
    }
}

impl View {
    pub fn locate(&self, symbol: Symbol, wanted: Wanted, uses_scip: bool) -> Result<Answer<Locations>, Error> {
        self.ask_about(symbol, uses_scip, |symbol| {
            let find = || self.find_locations(&symbol, wanted, uses_scip);
            let (mut found, mut unseen) = match wanted {
                Wanted::Definitions => find()?,
                Wanted::References => self.beside_declarations(find)?,
            };
            let locations = &mut found.locations;
            locations.sort_by(|left, right| left.position.cmp(&right.position));
            locations.dedup_by(|later, earlier| later.position == earlier.position);
            // A definition that was found stands, whatever else is hidden.
            if wanted == Wanted::References || locations.is_empty() {
                let kind = if found.source == Source::Scip { Symbols::KIND } else { Names::KIND };
                let file = locations.first().map(|location| &*location.position.path);
                unseen.add(gaps::of_probes(self, kind, &found.symbol, file)?);
            }
            if wanted == Wanted::References {
                self.name_declarations_around(locations);
            }
            let lines = self.lines_at(locations.iter().map(|location| &location.position).collect());
            for (location, line) in locations.iter_mut().zip(lines) {
                location.text = line.chars().take(WIDEST_TEXT).collect();
            }
            Ok((found, unseen))
        })
    }

    fn find_locations(
        &self,
        symbol: &Symbol,
        wanted: Wanted,
        uses_scip: bool,
    ) -> Result<(Locations, BlindSpots), Error> {
        let from_exports = |cause| by_exports::find(self, symbol, wanted, &cause);
        let index = if uses_scip { Index::load(self)? } else { Err(NoIndex::NotAsked) };
        let index = match index {
            Ok(index) => index,
            Err(cause) => return from_exports(cause),
        };
        // An indexer may have no symbol for a name that an export renames or destructures.
        match by_index::find(self, &index, symbol, wanted) {
            Ok(Some((found, unseen))) if wanted == Wanted::Definitions && found.locations.is_empty() => {
                from_exports(NoIndex::NotCovered).or(Ok((found, unseen)))
            }
            Ok(Some(answer)) => Ok(answer),
            Ok(None) => from_exports(NoIndex::NotCovered),
            Err(error @ Error::UnknownSymbol { .. }) => from_exports(NoIndex::NotCovered).or(Err(error)),
            Err(error) => Err(error),
        }
    }

    /// The declarations go before the index, since they also name callbacks, and agree with `outline`.
    fn name_declarations_around(&self, locations: &mut [Location]) {
        // The references stand without them.
        let declarations = self.all::<Declarations>().unwrap_or_default();
        for Location { position, within, .. } in locations {
            if let Some(file) = declarations.file(&position.path) {
                let around = outline::enclosing(&file.declarations, position.line, position.column);
                *within = around.map(|declaration| declaration.full_name().into_owned());
            }
        }
    }

    /// The line of code at each position, without secrets. Neighbours in one file share one read of it.
    fn lines_at(&self, positions: Vec<&Position>) -> Vec<String> {
        let in_one_file = |positions: &[&Position]| {
            let content = self.text(&positions[0].path);
            let lines = Lines::new(&content);
            let line_at = |position: &&Position| self.concealed(lines.get(position.line).unwrap_or_default().trim());
            positions.iter().map(line_at).collect::<Vec<_>>()
        };
        positions.par_chunk_by(|left, right| left.path == right.path).flat_map_iter(in_one_file).collect()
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
                let name = own_name(name);
                not_indexed = languages::without_index(self, &format!("`{name}` is not looked up in its files"));
                not_indexed.retain(|spot| gaps::may_mention(self, spot, name));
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
                Ok(unseen.answer(self, body))
            }
            Err(cause @ (Error::UnknownSymbol { .. } | Error::UnknownExport { .. } | Error::NoCalls(_)))
                if !self.session().switched_off().is_empty() =>
            {
                Err(self.blaming_a_switch(cause))
            }
            Err(cause @ (Error::UnknownSymbol { .. } | Error::UnknownExport { .. } | Error::NoCalls(_)))
                if !not_indexed.is_empty() =>
            {
                let messages: Vec<String> = not_indexed.into_iter().map(|spot| spot.message).collect();
                Err(Error::NotInIndex { cause: Box::new(cause), languages: messages.join("\n") })
            }
            Err(error) => Err(error),
        }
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

/// `total` for `Cart.total`.
fn own_name(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

/// Whether `name` is all of `full_name`, or its last parts.
fn ends_with_name(full_name: &str, name: &str) -> bool {
    full_name.strip_suffix(name).is_some_and(|start| start.is_empty() || start.ends_with('.'))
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
