//! Without SCIP: a symbol is an export, and its references are the imports that name it.

use std::collections::BTreeSet;

use probe_engine::Error;
use probe_sdk::text::{self, Positions};
use probe_slices::exports::{Export, Exports, FileExports, ImportUse};

use super::{Found, Position, Symbol, Wanted, ambiguous, is_name_part, whole_words};
use crate::blind_spots::BlindSpots;
use crate::{View, near};

/// The file that declares an export, its name there, and its line.
type Declared<'a> = (&'a str, &'a str, u32);

pub(super) fn find(view: &View, symbol: &Symbol, wanted: Wanted, unseen: &BlindSpots) -> Result<Found, Error> {
    let slice = view.slice::<Exports>(Exports::ID)?;

    let lookup = Lookup { view, slice: &slice };
    let without_scip = unseen.listed.first().map(|cause| format!("\n{}", cause.message)).unwrap_or_default();
    let (name, declared) = match symbol {
        Symbol::Name(name) => (name.clone(), lookup.named(name, &without_scip)?),
        Symbol::At(position) => lookup
            .at(position)
            .ok_or_else(|| Error::Usage(format!("{position} is not on an exported or imported name{without_scip}")))?,
    };
    if wanted == Wanted::Definitions {
        return Ok((name.clone(), vec![lookup.declaration(declared, &name)]));
    }
    let mut positions = Vec::new();
    for (file, import) in slice.files.iter().flat_map(|file| file.imports.iter().map(move |import| (file, import))) {
        let names = import.names.iter().filter(|name| lookup.imported(import, name) == Some(declared));
        positions.extend(names.map(|name| lookup.mention(file, import, name)));
    }
    Ok((name, positions))
}

struct Lookup<'a> {
    view: &'a View,
    slice: &'a Exports,
}

impl<'a> Lookup<'a> {
    fn declared(file: &'a FileExports, export: &'a Export) -> Option<Declared<'a>> {
        match &export.origin {
            None => Some((&file.path, &export.name, export.line)),
            Some(origin) => Some((origin.path.as_deref()?, &origin.name, origin.line.unwrap_or(1))),
        }
    }

    fn exported(&self, path: &str, name: &str) -> Option<Declared<'a>> {
        let file = self.slice.file(path)?;
        Self::declared(file, file.export(name)?)
    }

    fn imported(&self, import: &ImportUse, name: &str) -> Option<Declared<'a>> {
        self.exported(import.target.as_deref()?, name)
    }

    fn named(&self, name: &str, without_scip: &str) -> Result<Declared<'a>, Error> {
        let exported = self.slice.files.iter().filter_map(|file| self.exported(&file.path, name));
        let mut found: BTreeSet<Declared<'a>> = exported.collect();
        if found.is_empty() {
            let defaults = self.slice.files.iter().filter_map(|file| self.exported(&file.path, "default"));
            found.extend(defaults.filter(|declared| self.is_default_called(*declared, name)));
        }
        match found.into_iter().collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            [] => {
                let known = self.slice.files.iter().flat_map(|file| &file.exports).map(|export| export.name.as_str());
                Err(Error::Usage(format!("no export is called `{name}`{}{without_scip}", near::names(name, known))))
            }
            ref several => Err(ambiguous(
                name,
                several.iter().map(|declared| (self.declaration(*declared, name), name.to_owned())).collect(),
            )),
        }
    }

    fn is_default_called(&self, (path, _, line): Declared<'_>, name: &str) -> bool {
        let content = self.view.text(path);
        let statement = text::lines(&content).nth(line as usize - 1).unwrap_or_default();
        let mut words = statement.split(|letter| !is_name_part(letter)).filter(|word| !word.is_empty());
        words.find(|word| {
            !matches!(*word, "export" | "default" | "async" | "abstract" | "function" | "class" | "interface")
        }) == Some(name)
    }

    fn at(&self, position: &Position) -> Option<(String, Declared<'a>)> {
        let (file, content) = (self.slice.file(&position.path)?, self.view.text(&position.path));
        let offset = text::offset(&content, position.line, position.column)?;
        let start = content[..offset].trim_end_matches(is_name_part).len();
        let word = content[start..].split(|letter| !is_name_part(letter)).next().filter(|word| !word.is_empty())?;
        let by_import = |import: &ImportUse| {
            let statement = statement_of(&content, import)?;
            let before = whole_words(&content[statement.clone()], word)
                .next_back()
                .map(|at| content[statement.start..][..at].trim_end());
            let name = match before.map(|before| before.strip_suffix(" as").ok_or(before)) {
                Some(Ok(original)) => original.rsplit(|letter| !is_name_part(letter)).next()?,
                Some(Err(before)) if !before.contains('{') => "default",
                _ => word,
            };
            import.names.iter().find(|known| *known == name).and_then(|name| self.imported(import, name))
        };
        let as_default =
            || self.exported(&file.path, "default").filter(|declared| self.is_default_called(*declared, word));
        let declared =
            self.exported(&file.path, word).or_else(|| file.imports.iter().find_map(by_import)).or_else(as_default)?;
        Some((word.to_owned(), declared))
    }

    /// The name after a declaring keyword, or else on the line that exports it.
    fn declaration(&self, (path, exported_as, line): Declared<'_>, name: &str) -> Position {
        const KEYWORDS: [&str; 9] =
            ["function", "class", "const", "let", "var", "interface", "type", "enum", "namespace"];
        let content = self.view.text(path);
        let name = if exported_as == "default" { name } else { exported_as };
        let is_declared =
            |at: &usize| KEYWORDS.iter().any(|keyword| content[..*at].trim_end_matches([' ', '*']).ends_with(keyword));
        let mut positions = Positions::new(&content);
        let mentions: Vec<(bool, (u32, u32))> =
            whole_words(&content, name).map(|at| (is_declared(&at), positions.at(at))).collect();
        let best = mentions
            .iter()
            .filter(|(declares, at)| *declares || at.0 == line)
            .min_by_key(|(declares, at)| (!declares, at.0 != line));
        let (line, column) = best.map_or((line, 1), |(_, at)| *at);
        Position { path: path.to_owned(), line, column }
    }

    /// The name in its import statement, or else the specifier.
    fn mention(&self, file: &FileExports, import: &ImportUse, name: &str) -> Position {
        let content = self.view.text(&file.path);
        let named = statement_of(&content, import)
            .and_then(|range| Some(range.start + whole_words(&content[range.clone()], name).next()?));
        let (line, column) = named.map_or((import.line, import.column), |offset| Positions::new(&content).at(offset));
        Position { path: file.path.clone(), line, column }
    }
}

/// From the keyword that starts an import to its specifier.
fn statement_of(content: &str, import: &ImportUse) -> Option<std::ops::Range<usize>> {
    let end = text::offset(content, import.line, import.column)?;
    let starts = ["import", "export", "const", "let", "var"]
        .iter()
        .filter_map(|keyword| whole_words(&content[..end], keyword).next_back());
    Some(starts.max()?..end)
}
