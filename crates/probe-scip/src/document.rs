//! Converts one document without a look at the others, so that all can be converted at once.

use std::cmp::Reverse;

use probe_sdk::facts::symbols::{IndexedFile, Level, Occurrence, Role, Span, SymbolId};
use probe_sdk::{secrets, text};
use scip::types::occurrence::{Typed_enclosing_range, Typed_range};
use scip::types::{self, MultiLineRange, PositionEncoding, SingleLineRange, SymbolRole};

use crate::columns::Columns;
use crate::table::{Identity, Table, TableBuilder};
use crate::{Adapter, Use, Uses, descriptors};

/// A local symbol can be named by a whole pattern or string.
const LONGEST_NAME: usize = 200;

/// One document's part of the symbols, for [`link`](crate::link).
#[derive(Debug)]
pub struct Converted {
    /// Its ids are those of the table.
    pub(crate) file: IndexedFile,
    pub(crate) table: Table,
}

/// Converts the document of a file that has this `text`. An occurrence on a line that the text lacks is left out.
pub fn convert(document: &types::Document, text: &str, adapter: &dyn Adapter) -> Converted {
    convert_with(document, text, adapter.uses(&document.relative_path, text), adapter)
}

/// Like [`convert`], for a caller that knows the [uses](Adapter::uses) already.
pub fn convert_with(document: &types::Document, text: &str, mut uses: Uses, adapter: &dyn Adapter) -> Converted {
    let encoding = match document.position_encoding.enum_value_or_default() {
        PositionEncoding::UnspecifiedPositionEncoding => adapter.default_encoding(),
        encoding => encoding,
    };
    uses.names.sort_by_key(|name| name.offset);
    uses.names.dedup_by_key(|name| name.offset);
    let mut converter = Converter {
        text,
        columns: Columns::new(text, encoding),
        builder: TableBuilder::new(&document.symbols),
        is_placed: vec![false; uses.names.len()],
        uses: uses.names,
    };

    let mut occurrences: Vec<Occurrence> =
        document.occurrences.iter().filter_map(|occurrence| converter.occurrence(occurrence)).collect();
    occurrences.extend(converter.unresolved_calls());
    let table = converter.builder.table;
    set_enclosing(&mut occurrences, |id| is_declaration(&table.entries[id.index()].identity, adapter));
    Converted { file: IndexedFile::new(&document.relative_path, uses.calls, occurrences), table }
}

struct Converter<'a> {
    text: &'a str,
    columns: Columns,
    builder: TableBuilder<'a>,
    /// Sorted.
    uses: Vec<Use>,
    /// For each of the uses, whether the index has an occurrence there.
    is_placed: Vec<bool>,
}

/// A span, with the bytes of its start and its end.
struct Located {
    span: Span,
    bytes: std::ops::Range<usize>,
}

impl<'a> Converter<'a> {
    fn occurrence(&mut self, occurrence: &'a types::Occurrence) -> Option<Occurrence> {
        // One without a symbol only colours the text.
        if occurrence.symbol.is_empty() {
            return None;
        }
        let Located { span, bytes } = self.locate(range(occurrence)?)?;
        let symbol = self.builder.id_of(&occurrence.symbol);
        let entry = &mut self.builder.table.entries[symbol.index()];
        if matches!(entry.identity, Identity::Local) && entry.details.display_name.is_none() {
            entry.details.display_name = self.text.get(bytes.clone()).map(fit_to_store);
        }

        let given = role(occurrence.symbol_roles);
        let used = self.take_use(bytes.start).filter(|_| given != Role::Definition);
        let extent = enclosing_range(occurrence).filter(|_| given == Role::Definition);
        Some(Occurrence {
            symbol,
            span,
            role: used.map_or(given, |used| used.role),
            is_member: used.is_some_and(|used| used.is_member),
            enclosing: None,
            extent: extent.and_then(|extent| self.locate(extent)).map(|extent| extent.span),
        })
    }

    fn locate(&self, range: [i32; 4]) -> Option<Located> {
        let [line, column, last_line, end_column] = range.map(|number| usize::try_from(number).ok());
        let line = line.filter(|&line| self.columns.has_line(line))?;
        let (first_byte, start) = self.columns.locate(line, column?);
        let (end_byte, end) = self.columns.locate(last_line?, end_column?);
        Some(Located { span: Span { start, end }, bytes: first_byte..end_byte })
    }

    /// The use of the name that starts at `offset`. Of a name in quotes, the index may leave the quote out.
    fn take_use(&mut self, offset: usize) -> Option<Use> {
        let last = self.uses.partition_point(|used| used.offset <= offset).checked_sub(1)?;
        let used = self.uses[last];
        if !matches!(self.text.get(used.offset..offset)?, "" | "\"" | "'") {
            return None;
        }
        self.is_placed[last] = true;
        Some(used)
    }

    /// The calls for which the index has no occurrence. Answers must know of them, since each may reach any function.
    fn unresolved_calls(&mut self) -> Vec<Occurrence> {
        let mut calls = Vec::new();
        for (used, is_placed) in self.uses.iter().zip(&self.is_placed) {
            if *is_placed || !used.role.is_call() {
                continue;
            }
            let Some(rest) = self.text.get(used.offset..) else { continue };
            let ends_name = |letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '$');
            let name = rest.split(ends_name).take(LONGEST_NAME).find(|word| !word.is_empty()).unwrap_or_default();
            calls.push(Occurrence {
                symbol: self.builder.id_of_unresolved(fit_to_store(name)),
                span: Span {
                    start: self.columns.point(used.offset),
                    end: self.columns.point(used.offset + name.len()),
                },
                role: used.role,
                is_member: used.is_member,
                enclosing: None,
                extent: None,
            });
        }
        calls
    }
}

/// A name that is taken from the source can be a string, which may hold a secret.
pub(crate) fn fit_to_store(name: &str) -> String {
    text::clip(&secrets::mask_code(name), LONGEST_NAME)
}

fn role(roles: i32) -> Role {
    let known = [
        (SymbolRole::Definition, Role::Definition),
        (SymbolRole::Import, Role::Import),
        (SymbolRole::WriteAccess, Role::Write),
        (SymbolRole::ReadAccess, Role::Read),
    ];
    known.into_iter().find(|(bit, _)| roles & *bit as i32 != 0).map_or(Role::Other, |(_, role)| role)
}

fn range(occurrence: &types::Occurrence) -> Option<[i32; 4]> {
    match &occurrence.typed_range {
        Some(Typed_range::SingleLineRange(range)) => Some(on_one_line(range)),
        Some(Typed_range::MultiLineRange(range)) => Some(on_several_lines(range)),
        _ => untyped(&occurrence.range),
    }
}

fn enclosing_range(occurrence: &types::Occurrence) -> Option<[i32; 4]> {
    match &occurrence.typed_enclosing_range {
        Some(Typed_enclosing_range::SingleLineEnclosingRange(range)) => Some(on_one_line(range)),
        Some(Typed_enclosing_range::MultiLineEnclosingRange(range)) => Some(on_several_lines(range)),
        _ => untyped(&occurrence.enclosing_range),
    }
}

fn on_one_line(range: &SingleLineRange) -> [i32; 4] {
    [range.line, range.start_character, range.line, range.end_character]
}

fn on_several_lines(range: &MultiLineRange) -> [i32; 4] {
    [range.start_line, range.start_character, range.end_line, range.end_character]
}

fn untyped(range: &[i32]) -> Option<[i32; 4]> {
    match *range {
        [line, column, end_column] => Some([line, column, line, end_column]),
        _ => range.try_into().ok(),
    }
}

/// Whether it is a top-level declaration or a member. What stands in a local function belongs to the one around that.
fn is_declaration(identity: &Identity, adapter: &dyn Adapter) -> bool {
    let Identity::Global(symbol) = identity else { return false };
    let Some(parsed) = descriptors::parse(symbol) else { return false };
    let inside_module = &parsed.descriptors[adapter.module_length(&parsed.descriptors)..];
    descriptors::level(inside_module).is_some_and(|level| level <= Level::Member)
}

/// Sorts the occurrences, and gives each the innermost declaration whose extent holds it.
fn set_enclosing(occurrences: &mut [Occurrence], is_declaration: impl Fn(SymbolId) -> bool) {
    occurrences.sort_by_key(|occurrence| occurrence.span.start);
    let mut declarations: Vec<(Span, SymbolId)> = Vec::new();
    for occurrence in occurrences.iter() {
        if let Some(extent) = occurrence.extent
            && is_declaration(occurrence.symbol)
        {
            declarations.push((extent, occurrence.symbol));
        }
    }
    declarations.sort_by_key(|(extent, _)| (extent.start, Reverse(extent.end)));

    let mut upcoming = declarations.into_iter().peekable();
    let mut open = Vec::new();
    for occurrence in occurrences {
        let start = occurrence.span.start;
        while let Some(declaration) = upcoming.next_if(|(extent, _)| extent.start <= start) {
            open.push(declaration);
        }
        while open.pop_if(|(extent, _)| !extent.holds(start)).is_some() {}
        let is_own_name = |symbol: SymbolId| occurrence.is_definition() && occurrence.symbol == symbol;
        let around = open.iter().rfind(|(extent, symbol)| extent.holds(start) && !is_own_name(*symbol));
        occurrence.enclosing = around.map(|(_, symbol)| *symbol);
    }
}
