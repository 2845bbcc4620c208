//! Without an index: a symbol is an export, and its references are the imports that name it.

use std::collections::BTreeSet;

use probe_sdk::facts::{Export, FileExports, ImportUse, Names};
use probe_sdk::mentions::{is_name_part, whole_words};
use probe_sdk::text::{self, Lines, Positions};
use probe_sdk::{BlindSpotKind, Confidence, Diagnostic};

use super::possible::Sought;
use super::{Found, Location, Locations, NoIndex, Position, Source, Symbol, Wanted, ambiguous};
use crate::blind_spots::BlindSpots;
use crate::{Error, View, near};

/// The file that declares an export, and its name there.
type Declared<'a> = (&'a str, &'a str);

pub(super) fn find(view: &View, symbol: &Symbol, wanted: Wanted, cause: &NoIndex) -> Result<Found, Error> {
    let names = view.all::<Names>()?;
    let lookup = Lookup { view, names: &names };
    let warning = format!(
        "this answer comes from imports and exports alone, so the uses inside a file are only possible: {cause}"
    );
    let hint = format!("\n{warning}");
    let (name, declared) = match symbol {
        Symbol::Name(name) => (name.clone(), lookup.named(name, &hint)?),
        Symbol::At(position) => {
            lookup.at(position).ok_or_else(|| Error::NoExportAt { position: position.to_string(), hint })?
        }
    };
    let positions = match wanted {
        Wanted::Definitions => vec![lookup.declaration(declared)],
        _ => lookup.imports_of(declared),
    };
    let locations = positions.into_iter().map(Location::at).collect();
    let spot = Diagnostic::new("without-scip", warning).blind(BlindSpotKind::Other);
    let unseen = BlindSpots { confidence: Confidence::Low, listed: vec![spot], unlisted: 0 };
    let declarations = vec![lookup.declaration(declared)];
    let sought = Sought { name: name.clone(), is_member: false, declarations, symbols: Vec::new() };
    Ok(Found {
        sought: Some(sought),
        locations: Locations::new(name, Source::Exports, locations),
        possible: Vec::new(),
        unseen,
    })
}

struct Lookup<'a> {
    view: &'a View,
    names: &'a Names,
}

impl<'a> Lookup<'a> {
    fn declared(file: &'a FileExports, export: &'a Export) -> Option<Declared<'a>> {
        match &export.origin {
            None => Some((&file.path, &export.name)),
            Some(origin) => Some((origin.path.as_deref()?, &origin.name)),
        }
    }

    fn exported(file: &'a FileExports, name: &str) -> Option<Declared<'a>> {
        Self::declared(file, file.export(name)?)
    }

    /// An export that the file declares as `name`, and exports under another.
    fn declared_as(file: &'a FileExports, name: &str) -> Option<Declared<'a>> {
        let export =
            file.exports.iter().find(|export| export.local.as_ref().is_some_and(|local| local.name == name))?;
        Self::declared(file, export)
    }

    fn imported(&self, import: &ImportUse, name: &str) -> Option<Declared<'a>> {
        Self::exported(self.names.file(import.target.as_deref()?)?, name)
    }

    fn named(&self, name: &str, hint: &str) -> Result<Declared<'a>, Error> {
        let mut found: BTreeSet<Declared<'a>> =
            self.names.files.iter().filter_map(|file| Self::exported(file, name)).collect();
        if found.is_empty() {
            found.extend(self.names.files.iter().filter_map(|file| Self::declared_as(file, name)));
        }
        match Vec::from_iter(found)[..] {
            [only] => Ok(only),
            [] => {
                let known = self.names.files.iter().flat_map(|file| &file.exports).map(|export| export.name.as_str());
                Err(Error::UnknownExport { name: name.to_owned(), hint: near::names(name, known) + hint })
            }
            ref several => Err(ambiguous(
                name,
                several.iter().map(|declared| (self.declaration(*declared), name.to_owned())).collect(),
            )),
        }
    }

    fn at(&self, position: &Position) -> Option<(String, Declared<'a>)> {
        let file = self.names.file(&position.path)?;
        let content = self.view.text(&position.path);
        let offset = text::offset(&content, position.line, position.column)?;
        let start = content[..offset].trim_end_matches(is_name_part).len();
        let word = content[start..].split(|letter| !is_name_part(letter)).next().filter(|word| !word.is_empty())?;
        let by_import = |import: &ImportUse| {
            let alias = import.aliases.iter().find(|alias| alias.local == word).map(|alias| &alias.name);
            self.imported(import, alias.or(import.names.iter().find(|name| *name == word))?)
        };
        let declared = Self::exported(file, word)
            .or_else(|| file.imports.iter().find_map(by_import))
            .or_else(|| Self::declared_as(file, word))?;
        Some((word.to_owned(), declared))
    }

    fn declaration(&self, (path, name): Declared<'_>) -> Position {
        let (line, column) = match self.names.file(path).and_then(|file| file.export(name)) {
            Some(Export { local: Some(local), .. }) => (local.line, local.column),
            Some(export) => (export.line, export.column.unwrap_or(1)),
            None => (1, 1),
        };
        Position { path: path.to_owned(), line, column }
    }

    fn imports_of(&self, declared: Declared<'_>) -> Vec<Position> {
        let mut positions = Vec::new();
        for file in &self.names.files {
            for (number, import) in file.imports.iter().enumerate() {
                let taken = import.names.iter().filter(|name| self.imported(import, name) == Some(declared));
                positions.extend(taken.map(|name| self.mention(file, number, name)));
            }
        }
        positions
    }

    /// The name in the file's import with this number, or else that import's specifier.
    fn mention(&self, file: &FileExports, number: usize, name: &str) -> Position {
        let content = self.view.text(&file.path);
        let import = &file.imports[number];
        let lines = Lines::new(&content);
        let offset_of = |import: &ImportUse| lines.offset(import.line, import.column);
        let in_statement = offset_of(import).and_then(|end| {
            // The statement starts after the import before it, and has no empty line.
            let previous = number.checked_sub(1).map(|previous| &file.imports[previous]);
            let after_previous =
                previous.and_then(|previous| Some(offset_of(previous)? + previous.specifier.len() + 1));
            let empty_line =
                (1..import.line).rev().find(|&line| lines.get(line).is_none_or(|text| text.trim().is_empty()));
            let start = after_previous.max(empty_line.and_then(|line| lines.offset(line + 1, 1))).unwrap_or(0);
            Some(start + whole_words(content.get(start..end)?, name).last()?)
        });
        let (line, column) =
            in_statement.map_or((import.line, import.column), |offset| Positions::new(&content).at(offset));
        Position { path: file.path.to_string(), line, column }
    }
}
