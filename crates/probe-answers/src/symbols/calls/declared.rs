//! The declarations that calls stand in and lead to.
//!
//! They come from the [`Declarations`] where those have the file. They agree with `outline`,
//! and know what has no symbol, such as a test's callback. For any other file, the index stands in.

use probe_sdk::facts::symbols::{Level, Point, Span, SymbolKind};
use probe_sdk::facts::{Declaration, DeclarationKind, Declarations};

use super::CallGraph;
use crate::outline;
use crate::symbols::index::{Index, Mention};

/// A top-level declaration or a member.
#[derive(Clone)]
pub(super) struct Declared<'a> {
    /// Such as `Cart.total`.
    pub(super) name: String,
    pub(super) kind: DeclarationKind,
    pub(super) path: &'a str,
    /// Where its name starts.
    pub(super) start: Point,
    pub(super) extent: Option<Span>,
}

impl<'a> Declared<'a> {
    fn new(path: &'a str, declaration: &Declaration) -> Self {
        let [line, column, last_line, end_column] = declaration.range;
        Self {
            name: declaration.full_name().into_owned(),
            kind: declaration.kind,
            path,
            start: Point { line: declaration.line, column: declaration.column },
            extent: Some(Span { start: Point { line, column }, end: Point { line: last_line, column: end_column } }),
        }
    }
}

impl<'a> CallGraph<'a> {
    /// The declaration at whose name the occurrence stands.
    pub(super) fn declared_at(&self, mention: Mention<'a>) -> Option<Declared<'a>> {
        match self.declarations.file(mention.path) {
            Some(file) => Some(Declared::new(mention.path, named_at(&file.declarations, mention.span.start)?)),
            None => self.defined_by(mention),
        }
    }

    /// The innermost declaration around the occurrence.
    pub(super) fn declared_around(&self, mention: Mention<'a>) -> Option<Declared<'a>> {
        let point = mention.span.start;
        if let Some(file) = self.declarations.file(mention.path) {
            return Some(Declared::new(
                mention.path,
                outline::enclosing(&file.declarations, point.line, point.column)?,
            ));
        }
        let enclosing = mention.enclosing?;
        let is_its_definition = |other: &Mention<'_>| {
            other.symbol == enclosing && other.is_definition() && other.extent.is_none_or(|extent| extent.holds(point))
        };
        // A decorator comes before the name of its declaration.
        let earlier = self.index.before(mention.path, point).rfind(is_its_definition);
        self.defined_by(earlier.or_else(|| self.index.in_file(mention.path).find(is_its_definition))?)
    }

    /// Whether an occurrence in the file that has no declaration around it is really at the top level.
    pub(super) fn knows_bodies_in(&self, file: &str) -> bool {
        let lacks_its_body = |mention: Mention<'a>| {
            self.defined_by(mention).is_some_and(|declared| declared.kind.is_function() && declared.extent.is_none())
        };
        self.declarations.file(file).is_some() || !self.index.in_file(file).any(lacks_its_body)
    }

    fn defined_by(&self, definition: Mention<'a>) -> Option<Declared<'a>> {
        let symbol = self.index.symbol(definition.symbol);
        if !definition.is_definition() || symbol.level > Level::Member || symbol.kind.holds_files() {
            return None;
        }
        let kind = match symbol.kind {
            kind if kind.is_function() => DeclarationKind::Function,
            // Many indexes do not tell a class from the other types.
            kind if kind.is_type() => DeclarationKind::Class,
            SymbolKind::Namespace => DeclarationKind::Namespace,
            _ => DeclarationKind::Variable,
        };
        Some(Declared {
            name: self.index.symbols.full_name(definition.symbol),
            kind,
            path: definition.path,
            start: definition.span.start,
            extent: definition.extent,
        })
    }
}

/// A callback has no name of its own: it stands at that of the function that it is handed to.
fn named_at(declarations: &[Declaration], point: Point) -> Option<&Declaration> {
    let is_there = |own: &&Declaration| (own.line, own.column) == (point.line, point.column);
    declarations.iter().filter(is_there).find(|own| own.kind != DeclarationKind::Callback)
}

/// Whether it defines a member of an interface or a type, which any object of that shape fits.
pub(in crate::symbols) fn is_only_described(
    index: &Index,
    declarations: &Declarations,
    definition: Mention<'_>,
) -> bool {
    let container = index.symbol(definition.symbol).container;
    if container.is_some_and(|container| index.symbol(container).kind == SymbolKind::Interface) {
        return true;
    }
    let Some(file) = declarations.file(definition.path) else { return false };
    let member = named_at(&file.declarations, definition.span.start);
    let Some(container) = member.and_then(|member| member.container.as_deref()) else { return false };
    let mut types =
        file.declarations.iter().filter(|own| matches!(own.kind, DeclarationKind::Interface | DeclarationKind::Type));
    types.any(|own| own.full_name() == container)
}
