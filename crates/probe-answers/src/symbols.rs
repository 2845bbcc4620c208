//! Where a symbol is defined and used: from the index, or else from the exports or the declarations. The text adds what those cannot see.

mod ambiguity;
mod by_declarations;
mod by_exports;
mod by_index;
pub mod calls;
mod choice;
mod focus;
mod gaps;
mod index;
pub(crate) mod neighbours;
mod possible;
mod relatives;
mod subject;

use probe_sdk::facts::symbols::Point;
use probe_sdk::facts::{Declarations, Fact, Names};
use probe_sdk::text::{self, Lines};
use rayon::prelude::*;
use serde::Serialize;

use self::focus::Need;
use self::index::Index;
use self::possible::{Sought, Uses};
use self::subject::Subject;
use crate::answer::listing;
use crate::blind_spots::{BlindSpots, languages};
use crate::mentions::Possibilities;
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

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Position {
    pub path: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Definitions,
    /// With all that a rename must change: for a member, also what it overrides and what overrides it.
    References,
    /// The subclasses, the types that satisfy an interface, or the members that override one.
    Implementations,
}

#[derive(Debug, Serialize)]
pub struct Locations {
    pub symbol: String,
    pub source: Source,
    pub locations: Vec<Location>,
    #[serde(flatten)]
    pub possible: Possibilities,
}

/// What an answer is drawn from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Scip,
    /// The imports and exports, where the index cannot answer.
    Exports,
    /// The declarations and the text, where those cannot either.
    Text,
}

/// What one source says about a symbol.
struct Found {
    /// A symbol that only its own function can see has no uses but those that the index shows.
    sought: Option<Sought>,
    locations: Locations,
    /// What the index suggests and cannot confirm.
    possible: Vec<Position>,
    unseen: BlindSpots,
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

listing!(Locations, locations, possible);

impl Locations {
    fn new(symbol: String, source: Source, locations: Vec<Location>) -> Self {
        Self { symbol, source, locations, possible: Possibilities::default() }
    }
}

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
        self.ask_about(symbol, uses_scip, |subject, unindexed| {
            if let Some(sought) = unindexed {
                return self.complete(self.found_by_declarations(sought, wanted, None), wanted, None);
            }
            let answer = |index: Result<&Index, NoIndex>| {
                self.complete(self.find_locations(subject, wanted, index.as_ref().copied())?, wanted, index.ok())
            };
            match wanted {
                _ if !uses_scip => answer(Err(NoIndex::NotAsked)),
                Wanted::Implementations => focus::with_index(self, subject, Need::AllFiles, answer),
                _ => focus::with_index(self, subject, Need::FilesWithItsName, answer),
            }
        })
    }

    /// Adds the lines of text, the possible uses and the blind spots.
    fn complete(&self, found: Found, wanted: Wanted, index: Option<&Index>) -> Result<(Locations, BlindSpots), Error> {
        let Found { sought, locations: mut found, possible, mut unseen } = found;
        let locations = &mut found.locations;
        locations.sort_by(|left, right| left.position.cmp(&right.position));
        locations.dedup_by(|later, earlier| later.position == earlier.position);
        // A definition that was found stands, whatever else is hidden.
        if wanted != Wanted::Definitions || locations.is_empty() {
            let providers = match (found.source, index) {
                (Source::Scip, Some(index)) => index.providers.clone(),
                (Source::Text, _) => self.providers(&[Declarations::KIND]),
                _ => self.providers(&[Names::KIND]),
            };
            let declared = sought.iter().flat_map(|sought| &sought.declarations);
            let file = locations.iter().map(|location| &location.position).chain(declared).next();
            unseen.add(gaps::of_probes(self, &providers, &found.symbol, file.map(|position| &*position.path))?);
        }
        if wanted != Wanted::Definitions {
            self.name_declarations_around(locations);
            let known = locations.iter().map(|location| &location.position).collect();
            found.possible = possible::find(self, index, sought.as_slice(), Uses::All, &known, possible, &mut unseen)?;
        }
        let lines = self.lines_at(locations.iter().map(|location| &location.position).collect());
        for (location, line) in locations.iter_mut().zip(lines) {
            location.text = line;
        }
        Ok((found, unseen))
    }

    fn find_locations(
        &self,
        subject: &Subject,
        wanted: Wanted,
        index: Result<&Index, &NoIndex>,
    ) -> Result<Found, Error> {
        let symbol = &subject.symbol;
        let by_declarations = |cause: &NoIndex, otherwise: Error| {
            let sought = by_declarations::choose(self, subject)?.ok_or(otherwise)?;
            Ok(self.found_by_declarations(sought, wanted, Some(cause)))
        };
        let has_exports = || subject.home.as_deref().is_none_or(|home| self.has_names(home));
        let without_index = |cause: &NoIndex| {
            if wanted == Wanted::Implementations || !has_exports() {
                return by_declarations(
                    cause,
                    Error::NotDeclared { symbol: subject.word(self), cause: cause.to_string() },
                );
            }
            match by_exports::find(self, symbol, wanted, cause) {
                Err(error @ (Error::UnknownExport { .. } | Error::NoExportAt { .. })) => by_declarations(cause, error),
                other => other,
            }
        };
        let index = match index {
            Ok(index) => index,
            Err(cause) => return without_index(cause),
        };
        // An indexer may have no symbol for a name that an export renames or destructures.
        match by_index::find(self, index, symbol, wanted) {
            Ok(Some(found))
                if wanted == Wanted::Definitions && found.locations.locations.is_empty() && has_exports() =>
            {
                by_exports::find(self, symbol, wanted, &NoIndex::NotCovered).or(Ok(found))
            }
            Ok(Some(found)) => Ok(found),
            Ok(None) => without_index(&NoIndex::NotCovered),
            Err(error @ Error::UnknownSymbol { .. }) => without_index(&NoIndex::NotCovered).or(Err(error)),
            Err(error) => Err(error),
        }
    }

    /// Whether the exports and imports of the file's language are known by name.
    pub(crate) fn has_names(&self, file: &str) -> bool {
        self.is_source(file) && !self.registry().providers_for(Names::KIND.name(), file).is_empty()
    }

    /// `cause` is why the index does not answer, if the symbol's language has one.
    fn found_by_declarations(&self, sought: Sought, wanted: Wanted, cause: Option<&NoIndex>) -> Found {
        let (positions, unseen) = match wanted {
            Wanted::Definitions => (sought.declarations.clone(), BlindSpots::default()),
            _ => (Vec::new(), by_declarations::blind_spot(self, &sought, cause)),
        };
        let locations =
            Locations::new(sought.name.clone(), Source::Text, positions.into_iter().map(Location::at).collect());
        Found { sought: Some(sought), locations, possible: Vec::new(), unseen }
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

    /// The line of text at each position, without secrets. Neighbours in one file share one read of it.
    pub(crate) fn lines_at(&self, positions: Vec<&Position>) -> Vec<String> {
        let in_one_file = |positions: &[&Position]| {
            let file = &positions[0].path;
            let is_source = self.is_source(file);
            // In a file of settings, a value may stand on the line after its name.
            let content = if is_source { self.text(file) } else { self.concealed_text(file) };
            let lines = Lines::new(&content);
            let mut shown = Vec::new();
            for on_one_line in positions.chunk_by(|left, right| left.line == right.line) {
                let line = lines.get(on_one_line[0].line).unwrap_or_default().trim();
                let line = text::clip(&if is_source { self.concealed(line) } else { line.to_owned() }, WIDEST_TEXT);
                shown.extend(std::iter::repeat_n(line, on_one_line.len()));
            }
            shown
        };
        positions.par_chunk_by(|left, right| left.path == right.path).flat_map_iter(in_one_file).collect()
    }

    /// Checks the symbol and has `answer` look it up. That also gets its declaration, if that is in a language without an index.
    fn ask_about<T: Listing>(
        &self,
        symbol: Symbol,
        uses_scip: bool,
        answer: impl FnOnce(&Subject, Option<Sought>) -> Result<(T, BlindSpots), Error>,
    ) -> Result<Answer<T>, Error> {
        let mut unseen = BlindSpots::default();
        let subject = Subject::of(self, symbol, &mut unseen)?;
        let language = subject.home.as_deref().and_then(|home| self.registry().language_of(home));
        let mut unindexed = None;
        if let Some(language) = language.filter(|language| !language.has_index) {
            let cause = format!("{} has no index", language.name);
            let not_declared = || Error::NotDeclared { symbol: subject.word(self), cause };
            unindexed = Some(by_declarations::choose(self, &subject)?.ok_or_else(not_declared)?);
        } else if uses_scip {
            ambiguity::check(self, &subject)?;
        }
        let cause = match answer(&subject, unindexed) {
            Ok((body, of_answer)) => {
                unseen.merge(of_answer);
                return Ok(unseen.answer(self, body));
            }
            Err(cause @ (Error::UnknownSymbol { .. } | Error::UnknownExport { .. } | Error::NoCalls(_))) => cause,
            Err(error) => return Err(error),
        };
        let Symbol::Name(name) = &subject.symbol else { return Err(self.blaming_a_switch(cause)) };
        let name = own_name(name);
        let mut having_it = languages::without_index(
            self,
            &format!("only the declarations in its files are known, and none is `{name}`"),
        );
        having_it.retain(|spot| gaps::may_mention(self, spot, name));
        let messages: Vec<String> = having_it.into_iter().map(|spot| spot.message).collect();
        let error = if messages.is_empty() {
            cause
        } else {
            Error::NotInIndex { cause: Box::new(cause), languages: messages.join("\n") }
        };
        Err(self.blaming_a_switch(error))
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

/// The path without its extension, which a source shares with its stub and with what is compiled from it.
fn module_of(file: &str) -> &str {
    &file[..file.len() - probe_sdk::path::extension(file).len()]
}

/// `total` for `Cart.total`.
fn own_name(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

/// Whether `name` is all of `full_name`, or its last parts.
fn ends_with_name(full_name: &str, name: &str) -> bool {
    full_name.strip_suffix(name).is_some_and(|start| start.is_empty() || start.ends_with('.'))
}
