//! A file's declarations, with their signatures and without their bodies.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use probe_sdk::facts::{Declaration, DeclarationKind, Declarations, Fact, Names};
use probe_sdk::{BlindSpotKind, Diagnostic, path, text};
use serde::Serialize;

use crate::answer::cut;
use crate::blind_spots::BlindSpots;
use crate::{Answer, Error, Listing, View};

/// A variable of this many lines counts as much as a function does.
const LONG_VALUE: u32 = 10;
const MANY_DECLARATIONS: usize = 30;
const ABRIDGED_SIGNATURE: usize = 80;

#[derive(Debug, Serialize)]
pub struct Outline {
    pub file: String,
    /// In the order of the text.
    pub declarations: Vec<Entry>,
    /// The names that it passes on from other modules.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reexports: Vec<Reexport>,
}

/// A declaration as answers show it.
#[derive(Debug, Clone, Serialize)]
pub struct Entry {
    /// Such as `Cart.total`.
    pub name: String,
    pub kind: DeclarationKind,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub exported: bool,
    pub signature: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub summary: String,
    /// How many declarations stand around it.
    #[serde(skip)]
    pub depth: usize,
}

#[derive(Debug, Serialize)]
pub struct Reexport {
    pub line: u32,
    /// The file that declares them, or else the specifier.
    pub from: String,
    /// `*` stands for those of a module whose names are not known.
    pub names: Vec<String>,
}

impl Outline {
    /// Only the declarations whose names stand on these lines.
    pub fn on_lines(mut self, lines: RangeInclusive<u32>) -> Self {
        self.declarations.retain(|entry| lines.contains(&entry.line));
        self.reexports.retain(|reexport| lines.contains(&reexport.line));
        self
    }
}

impl From<&Declaration> for Entry {
    fn from(declaration: &Declaration) -> Self {
        Self {
            name: declaration.full_name().into_owned(),
            kind: declaration.kind,
            line: declaration.line,
            column: declaration.column,
            end_line: declaration.range[2],
            exported: declaration.exported,
            signature: declaration.signature.clone(),
            summary: declaration.summary.clone(),
            depth: 0,
        }
    }
}

impl Listing for Outline {
    fn count(&self) -> usize {
        self.declarations.len() + self.reexports.len()
    }

    /// Keeps the longest declarations, which hold most of the file's code. Fields and variables go first.
    fn cut(&mut self, limit: usize) -> bool {
        let mut ranked: Vec<(usize, Entry)> = self.declarations.drain(..).enumerate().collect();
        let is_data =
            |kind| matches!(kind, DeclarationKind::Property | DeclarationKind::Variable | DeclarationKind::Binding);
        let length = |entry: &Entry| entry.end_line - entry.line;
        ranked.sort_by_key(|(_, entry)| (is_data(entry.kind) && length(entry) < LONG_VALUE, Reverse(length(entry))));
        let was_cut = cut(&mut ranked, limit);
        ranked.sort_by_key(|(position, _)| *position);
        self.declarations = ranked.into_iter().map(|(_, entry)| entry).collect();
        was_cut | cut(&mut self.reexports, limit.saturating_sub(self.declarations.len()))
    }

    fn abridge(&mut self) -> bool {
        let is_long = self.declarations.len() > MANY_DECLARATIONS;
        for entry in self.declarations.iter_mut().filter(|_| is_long) {
            entry.signature = text::clip(&entry.signature, ABRIDGED_SIGNATURE);
            entry.summary = String::new();
        }
        is_long
    }
}

impl View {
    pub fn outline(&self, file: &str) -> Result<Answer<Outline>, Error> {
        let file = self.file(file)?;
        self.need(&[Declarations::KIND, Names::KIND])?;
        let (declarations, names) = rayon::join(|| self.all::<Declarations>(), || self.all::<Names>());
        let declarations = declarations?;
        let names = names?;
        let spots = self.blind_spots(&[Declarations::KIND])?;
        let mut unseen: BlindSpots = spots.into_iter().filter(|spot| spot.path.as_deref() == Some(file)).collect();
        if declarations.file(file).is_none() && self.session().switched_off().is_empty() {
            let message = format!("no probe reads the declarations of .{} files", path::extension(file));
            unseen.add([Diagnostic::new("not-source", message).path(file).blind(BlindSpotKind::UnreadLanguage)]);
        }
        let outline = Outline {
            file: file.to_owned(),
            declarations: nested(declarations.of(file)),
            reexports: reexports(&names, file),
        };
        Ok(unseen.answer(self, outline))
    }
}

/// One file's declarations, each with its depth.
pub(crate) fn nested(declarations: &[Declaration]) -> Vec<Entry> {
    let mut open: Vec<&Declaration> = Vec::new();
    let mut entries = Vec::new();
    for declaration in declarations {
        while open
            .pop_if(|outer| !outer.holds(declaration.line, declaration.column) || outer.range == declaration.range)
            .is_some()
        {}
        entries.push(Entry { depth: open.len(), ..declaration.into() });
        open.push(declaration);
    }
    entries
}

/// The innermost of one file's declarations that holds a position, and is not the one that is named there.
pub(crate) fn enclosing(declarations: &[Declaration], line: u32, column: u32) -> Option<&Declaration> {
    let around = declarations.iter().filter(|own| own.holds(line, column) && (own.line, own.column) != (line, column));
    around.max_by_key(|own| (own.range[0], own.range[1]))
}

pub(crate) fn reexports(names: &Names, file: &str) -> Vec<Reexport> {
    let Some(file) = names.file(file) else { return Vec::new() };
    let mut passed_on: Vec<(u32, &str, &str)> = Vec::new();
    for export in &file.exports {
        let from = export.origin.as_ref().and_then(|origin| origin.path.as_deref().or(origin.specifier.as_deref()));
        passed_on.extend(from.map(|from| (export.line, from, export.name.as_str())));
    }
    for star in &file.unknown_stars {
        let line = file.imports.iter().find(|import| import.specifier == *star).map_or(1, |import| import.line);
        passed_on.push((line, star, "*"));
    }
    passed_on.sort_unstable();
    let group = |same: &[(u32, &str, &str)]| Reexport {
        line: same[0].0,
        from: same[0].1.to_owned(),
        names: same.iter().map(|(.., name)| (*name).to_owned()).collect(),
    };
    passed_on.chunk_by(|left, right| left.1 == right.1).map(group).collect()
}
