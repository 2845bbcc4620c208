//! What one Go file says about its package, its imports and the files that it embeds.
//!
//! Imports come before all other declarations, so they are read from the first few tokens, as the go command reads them.
//! That is many times faster than a parse, which only the declarations need.

use probe_sdk::prelude::*;
use probe_sdk::text::Positions;

use crate::constraint::Constraint;
use crate::literal::first_word;
use crate::tokens::{self, Kind};

const EMBED: &str = "//go:embed";

#[derive(Serialize, Deserialize)]
pub(crate) struct ReadHeader;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Header {
    /// Empty if there is no package clause.
    pub(crate) package: String,
    pub(crate) constraint: Option<Constraint>,
    pub(crate) imports: Vec<Written>,
    pub(crate) embeds: Vec<Written>,
    /// The line of the first mistake above the declarations.
    pub(crate) mistake: Option<u32>,
}

/// An import path or a pattern, and where it stands.
#[derive(Serialize, Deserialize)]
pub(crate) struct Written {
    pub(crate) text: String,
    pub(crate) line: u32,
    pub(crate) column: u32,
}

impl Written {
    fn new(text: String, (line, column): (u32, u32)) -> Self {
        Self { text, line, column }
    }
}

register_extractor!(ReadHeader);

impl Extractor for ReadHeader {
    type Facts = Header;

    fn extract(&self, source: &Source<'_>) -> Header {
        #[cfg(test)]
        crate::tests::count(&crate::tests::HEADERS);
        let mut header = Header::read(source.text());
        if header.has_import("embed") {
            header.embeds = embeds(source.text());
        }
        header
    }

    fn positions(facts: &mut Header, visitor: &mut PositionVisitor) {
        for written in facts.imports.iter_mut().chain(&mut facts.embeds) {
            visitor.place(&mut written.line, &mut written.column);
        }
    }
}

/// What the next token may be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Expected {
    Statement,
    PackageName,
    /// After `import`.
    PathOrGroup,
    /// After `import name`.
    Path,
    /// Inside `import (…)`.
    EntryOrEnd,
    /// After an entry's name.
    PathOfEntry,
}

impl Header {
    pub(crate) fn has_import(&self, path: &str) -> bool {
        self.imports.iter().any(|import| import.text == path)
    }

    /// It reads on after a mistake, so that one costs few imports.
    fn read(text: &str) -> Self {
        use Expected::*;

        let mut positions = Positions::new(text);
        let mut package = "";
        let mut imports = Vec::new();
        let mut mistake = None;
        let mut expected = Statement;
        let mut statement_start = 0;
        for token in tokens::of(text).filter(|token| token.kind != Kind::Comment) {
            if expected == Statement {
                statement_start = token.offset;
            }
            let is_a_name = token.kind == Kind::Word || token.text == ".";
            expected = match (expected, token.text) {
                (_, "func" | "type" | "var" | "const") => break,
                (Statement, "package") if package.is_empty() => PackageName,
                (_, "import") => {
                    if expected != Statement {
                        mistake.get_or_insert(statement_start);
                    }
                    PathOrGroup
                }
                (Statement | EntryOrEnd, ";") => expected,
                (PackageName, name) if token.kind == Kind::Word => {
                    package = name;
                    Statement
                }
                (PathOrGroup, "(") => EntryOrEnd,
                (EntryOrEnd, ")") => Statement,
                (PathOrGroup, _) if is_a_name => Path,
                (EntryOrEnd, _) if is_a_name => PathOfEntry,
                (PathOrGroup | Path | EntryOrEnd | PathOfEntry, literal) if token.kind == Kind::String => {
                    imports.push(Written::new(first_word(literal).0, positions.at(token.offset)));
                    if matches!(expected, PathOrGroup | Path) { Statement } else { EntryOrEnd }
                }
                (_, unexpected) => {
                    mistake.get_or_insert(statement_start);
                    if matches!(expected, EntryOrEnd | PathOfEntry) && unexpected != ")" {
                        EntryOrEnd
                    } else {
                        Statement
                    }
                }
            };
        }
        if expected != Statement || package.is_empty() {
            mistake.get_or_insert(statement_start);
        }
        Self {
            package: package.to_owned(),
            constraint: Constraint::of_text(text),
            imports,
            embeds: Vec::new(),
            mistake: mistake.map(|offset| Positions::new(text).at(offset).0),
        }
    }
}

/// The part of the text that decides which package the file is in.
pub(crate) fn membership(text: &str) -> (bool, String) {
    let header = Header::read(text);
    (header.constraint.is_some_and(|constraint| constraint.is_ignored()), header.package)
}

fn embeds(text: &str) -> Vec<Written> {
    let mut found = Vec::new();
    let mut positions = Positions::new(text);
    for token in tokens::of(text) {
        let Some(mut rest) = token.text.strip_prefix(EMBED) else { continue };
        let end = token.offset + token.text.len();
        while rest.starts_with([' ', '\t']) && !rest.trim().is_empty() {
            rest = rest.trim_start();
            let position = positions.at(end - rest.len());
            let (pattern, after) = first_word(rest);
            found.push(Written::new(pattern, position));
            rest = after;
        }
    }
    found
}
