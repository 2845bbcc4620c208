//! What only the text suggests: the files that have a path which no import explains, and results that are only possible.

use probe_sdk::facts::{Declarations, Fit, Imports, Kind, PathMention, PathMentions};
use probe_sdk::{BlindSpotKind, Diagnostic, path, text};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::answer::cut;
use crate::symbols::Position;
use crate::{Error, View, outline};

/// How many possible results an abridged answer keeps, and a terminal shows.
pub const FEW_POSSIBLE: usize = 10;

/// The possible results of an answer, beside its exact ones.
#[derive(Debug, Default, Serialize)]
pub struct Possibilities {
    /// The likeliest first.
    pub possible: Vec<Possible>,
    /// How many there were before any limit.
    pub possible_total: usize,
}

/// A place that has a name or a path, which nothing has tied to anything.
#[derive(Debug, Serialize)]
pub struct Possible {
    #[serde(flatten)]
    pub position: Position,
    /// The line of text.
    pub text: String,
    /// The declaration around it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
}

impl Possibilities {
    /// Adds the declaration around each.
    pub(crate) fn name_declarations_around(&mut self, declarations: &Declarations) {
        for Possible { position, within, .. } in &mut self.possible {
            let around = outline::enclosing(declarations.of(&position.path), position.line, position.column);
            *within = around.map(|declaration| declaration.full_name().into_owned());
        }
    }

    pub(crate) fn cut(&mut self, limit: usize) -> bool {
        cut(&mut self.possible, limit)
    }

    /// Beside `exact` results, a few are enough. Without any, they are the answer.
    pub(crate) fn abridge(&mut self, exact: usize) -> bool {
        exact > 0 && self.cut(FEW_POSSIBLE)
    }
}

impl View {
    /// `positions` are in the order of their likelihood.
    pub(crate) fn possibilities(&self, positions: Vec<Position>) -> Possibilities {
        let mut by_file: Vec<&Position> = positions.iter().collect();
        by_file.sort();
        let mut lines: FxHashMap<&Position, String> =
            by_file.iter().copied().zip(self.lines_at(by_file.clone())).collect();
        let describe = |position: &Position| Possible {
            position: position.clone(),
            text: lines.remove(position).unwrap_or_default(),
            within: None,
        };
        Possibilities { possible: positions.iter().map(describe).collect(), possible_total: positions.len() }
    }

    /// The files that the providers of a kind of mention could not read. Those that are not listed are blind spots of the imports.
    pub(crate) fn unsearched_files(&self, kind: Kind) -> Result<Vec<Diagnostic>, Error> {
        let mut spots = self.blind_spots(&[kind])?;
        spots.retain(|spot| {
            let is_unread = matches!(spot.blind_kind(), Some(BlindSpotKind::Unreadable | BlindSpotKind::MissingObject));
            is_unread && spot.path.as_deref().is_some_and(|file| self.is_listed(file))
        });
        Ok(spots)
    }
}

/// One file that has one path.
#[derive(Clone, Copy)]
pub(crate) struct Naming<'a> {
    pub(crate) by: &'a str,
    /// The file that is named, or a folder around it.
    pub(crate) target: &'a str,
    pub(crate) fit: Fit,
}

/// Who names each file.
pub(crate) struct Namers<'a> {
    imports: &'a Imports,
    by_target: FxHashMap<&'a str, Vec<&'a PathMention>>,
}

impl<'a> Namers<'a> {
    pub(crate) fn new(mentions: &'a PathMentions, imports: &'a Imports) -> Self {
        let mut by_target: FxHashMap<&str, Vec<&PathMention>> = FxHashMap::default();
        for mention in &mentions.mentions {
            for target in &mention.targets {
                by_target.entry(target).or_default().push(mention);
            }
        }
        Self { imports, by_target }
    }

    /// The unexplained mentions of `file` and of the folders around it.
    pub(crate) fn of(&self, file: &str) -> Vec<Naming<'a>> {
        path::ancestors(file).flat_map(|place| self.of_place(place)).collect()
    }

    /// The unexplained mentions of this very file or folder.
    pub(crate) fn of_place(&self, place: &str) -> Vec<Naming<'a>> {
        let Some((&target, mentions)) = self.by_target.get_key_value(place) else { return Vec::new() };
        let mut found = Vec::new();
        for mention in mentions {
            for by in &mention.by {
                if !self.imports.file(by).is_some_and(|file| mention.is_explained_by(file, target)) {
                    found.push(Naming { by, target, fit: mention.fit });
                }
            }
        }
        found
    }
}

/// The blind spot of an answer with `count` possible results. `what` they have is "its name" or "its path".
pub(crate) fn possible_use(likeliest: &Position, count: usize, what: &str) -> Diagnostic {
    let others =
        if count > 1 { format!(", and so may {}", text::count(count - 1, "more place")) } else { String::new() };
    let message = format!("this may use it{others}: nothing has resolved {what} there");
    Diagnostic::new("possible-use", message).path(&likeliest.path).line(likeliest.line).blind(BlindSpotKind::Other)
}
