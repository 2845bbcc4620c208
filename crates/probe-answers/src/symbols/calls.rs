//! Who calls a function, and what it calls. The index says what each name means, and which names are called.

mod callees;
mod callers;
mod declared;

use probe_sdk::facts::symbols::{CallRoles, Role};
use probe_sdk::facts::{Declarations, Fact};
use probe_sdk::{BlindSpotKind, Diagnostic};
use serde::Serialize;

pub(super) use self::declared::is_only_described;
use super::focus::{self, Need};
use super::index::{Index, Mention};
use super::possible::{self, Sought, Uses};
use super::subject::Subject;
use super::{NoIndex, Position, Symbol, ambiguity, by_declarations, choice, gaps};
use crate::answer::cut;
use crate::blind_spots::BlindSpots;
use crate::mentions::Possibilities;
use crate::purpose::Purposes;
use crate::{Answer, Error, Listing, View};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Callers,
    Callees,
}

#[derive(Debug, Serialize)]
pub struct Calls {
    pub symbol: String,
    /// The nearest first, and among those the ones in shipped code.
    pub calls: Vec<Call>,
    /// For callees: the names that the symbol itself calls and that no indexed file declares, such as those of packages.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outside: Vec<String>,
    /// For callers.
    #[serde(flatten)]
    pub possible: Possibilities,
}

#[derive(Debug, Serialize)]
pub struct Call {
    /// Where the call stands.
    #[serde(flatten)]
    pub position: Position,
    /// The declaration around it. There is none at a file's top level.
    pub caller: Option<String>,
    pub callee: String,
    /// For callees: where that is defined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub definition: Option<Position>,
    /// 1 for a direct call.
    pub depth: usize,
    /// The function is handed on here, and may be called elsewhere.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub as_value: bool,
    /// What is called in its place: a member that it implements, or a variable that wraps it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub through: Option<String>,
    /// The line of code.
    pub text: String,
}

/// Why the calls of a symbol are not known.
#[derive(Debug, thiserror::Error)]
pub enum NoCalls {
    #[error("there is none: {0}")]
    NoIndex(NoIndex),
    #[error("it does not cover this symbol")]
    NotCovered,
    #[error("for {file} it does not tell calls from the other uses that `probe query refs` lists")]
    NoRoles { file: String },
    #[error("it does not say where the body of `{symbol}` ends")]
    NoBody { symbol: String },
}

impl Listing for Calls {
    fn count(&self) -> usize {
        self.calls.len()
    }

    fn cut(&mut self, limit: usize) -> bool {
        cut(&mut self.calls, limit) | cut(&mut self.outside, limit) | self.possible.cut(limit)
    }

    fn abridge(&mut self) -> bool {
        self.possible.abridge(self.calls.len())
    }
}

impl View {
    pub fn calls(&self, symbol: Symbol, direction: Direction, depth: usize) -> Result<Answer<Calls>, Error> {
        self.ask_about(symbol, true, |subject, unindexed| {
            if let Some(sought) = unindexed {
                return self.calls_by_text(sought, direction, depth, None);
            }
            let is_narrow = direction == Direction::Callers && depth == 1;
            let need = if is_narrow { Need::FilesWithItsName } else { Need::AllFiles };
            focus::with_index(self, subject, need, |index| match index {
                Ok(index) => self.calls_by_index(index, subject, direction, depth),
                Err(cause) => match by_declarations::choose(self, subject)? {
                    Some(sought) => self.calls_by_text(sought, direction, depth, Some(cause)),
                    None => Err(Error::NoCalls(NoCalls::NoIndex(cause))),
                },
            })
        })
    }

    fn calls_by_index(
        &self,
        index: &Index,
        subject: &Subject,
        direction: Direction,
        depth: usize,
    ) -> Result<(Calls, BlindSpots), Error> {
        let declarations = self.all::<Declarations>()?;
        let graph = CallGraph { view: self, index, declarations: &declarations };
        let mut unseen = BlindSpots::default();
        let chosen = match graph.choose(subject, &mut unseen) {
            Err(error @ (Error::UnknownSymbol { .. } | Error::NoCalls(NoCalls::NotCovered))) => {
                let sought = by_declarations::choose(self, subject)?.filter(|_| direction == Direction::Callers);
                return self.calls_by_text(sought.ok_or(error)?, direction, depth, Some(NoIndex::NotCovered));
            }
            chosen => chosen?,
        };
        let mut found = match direction {
            Direction::Callers => callers::find(&graph, &chosen, depth, &mut unseen)?,
            Direction::Callees => callees::find(&graph, &chosen, depth, &mut unseen)?,
        };

        let lines = self.lines_at(found.calls.iter().map(|call| &call.position).collect());
        for (call, line) in found.calls.iter_mut().zip(lines) {
            call.text = line;
        }
        let purposes = Purposes::by_paths(self);
        found.calls.sort_by_cached_key(|call| (call.depth, purposes.of(&call.position.path), call.position.clone()));
        Ok((found, unseen))
    }

    /// `cause` is why the index does not answer, if the symbol's language has one.
    fn calls_by_text(
        &self,
        sought: Sought,
        direction: Direction,
        depth: usize,
        cause: Option<NoIndex>,
    ) -> Result<(Calls, BlindSpots), Error> {
        if direction == Direction::Callees {
            return Err(Error::NoCalls(cause.map_or(NoCalls::NotCovered, NoCalls::NoIndex)));
        }
        let mut unseen = by_declarations::blind_spot(self, &sought, cause.as_ref());
        if depth > 1 {
            let message = "possible calls are not followed further; ask for the callers of each";
            unseen.add([Diagnostic::new("not-followed", message).blind(BlindSpotKind::Other)]);
        }
        let home = sought.declarations.first().map(|own| own.path.as_str());
        unseen.add(gaps::of_probes(self, &self.providers(&[Declarations::KIND]), &sought.name, home)?);
        let symbol = sought.name.clone();
        let possible =
            possible::find(self, None, &[sought], Uses::Calls, &Default::default(), Vec::new(), &mut unseen)?;
        Ok((Calls { symbol, calls: Vec::new(), outside: Vec::new(), possible }, unseen))
    }
}

/// What both directions read.
struct CallGraph<'a> {
    view: &'a View,
    index: &'a Index,
    declarations: &'a Declarations,
}

impl<'a> CallGraph<'a> {
    /// An occurrence of each of the symbols that are meant, and at least one.
    fn choose(&self, subject: &Subject, unseen: &mut BlindSpots) -> Result<Vec<Mention<'a>>, Error> {
        // The declarations know constructors and what is assigned by the names that the answers give them.
        let positions = ambiguity::only_declarations(self.view, self.declarations, subject);
        let mut chosen: Vec<Mention<'a>> = positions.iter().flat_map(|own| choice::at(self.index, own)).collect();
        let is_static = |mention: &Mention<'_>| self.index.symbol(mention.symbol).is_static;
        if chosen.is_empty() || (chosen.iter().any(is_static) && !chosen.iter().all(is_static)) {
            let found = choice::choose(self.view, self.index, &subject.symbol, unseen)?;
            chosen = found.ok_or(Error::NoCalls(NoCalls::NotCovered))?;
        }
        let file = chosen[0].path;
        if self.index.calls_in(file) == CallRoles::Untold {
            return Err(Error::NoCalls(NoCalls::NoRoles { file: file.to_owned() }));
        }
        Ok(chosen)
    }

    /// A definition goes by its declaration's name.
    fn name_of(&self, mention: Mention<'a>) -> String {
        match self.declared_at(mention) {
            Some(declared) => declared.name,
            None => choice::name_of(self.view, self.index, mention),
        }
    }

    /// The blind spot of a file whose calls are not known.
    fn unknown_calls(&self, file: &str) -> Option<Diagnostic> {
        let (cause, kind) = match self.index.calls_in(file) {
            CallRoles::Known => return None,
            CallRoles::Unparsed => ("it cannot be parsed", BlindSpotKind::Malformed),
            _ => ("its index gives no roles", BlindSpotKind::Other),
        };
        let message = format!("{cause}, so which names it calls is not known");
        Some(Diagnostic::new("calls-unknown", message).path(file).blind(kind))
    }
}

/// As `super()` does, and `super.member()` does not.
fn constructs_base(mention: &Mention<'_>) -> bool {
    mention.role == Role::CallOfBase && !mention.is_member
}
