//! Takes one name out of a script's exports.

use std::ops::Range;

use oxc_ast::ast::{ExportDefaultDeclarationKind, ExportSpecifier, Statement};
use oxc_span::{GetSpan, Span};

use crate::syntax::{Dialect, Lexed, Tokens, bound_names, with_program};

/// The bytes to delete. `None` if that would change more, or if the script cannot be parsed.
pub(crate) fn drop_export(text: &str, extension: &str, name: &str) -> Option<Vec<Range<usize>>> {
    let dialect = Dialect::of_extension(extension);
    let lexed = Lexed::of_text(text, dialect);
    let script = Script { text, tokens: lexed.tokens(text) };
    with_program(text, dialect, |program| {
        let mut spans = Vec::new();
        for statement in &program.body {
            spans.extend(script.removal(statement, name)?);
        }
        Some(spans)
    })
    .ok()?
}

/// The tokens have the keywords and the commas, which the tree lacks.
struct Script<'a> {
    text: &'a str,
    tokens: Tokens<'a>,
}

impl Script<'_> {
    /// What to delete of a statement so that it does not export `name`.
    fn removal(&self, statement: &Statement<'_>, name: &str) -> Option<Vec<Range<usize>>> {
        let span = statement.span();
        let removal = match statement {
            Statement::ExportNamedDeclaration(export) => return self.of_list(span, &export.specifiers, name),
            Statement::ExportFromDeclaration(export) => return self.of_list(span, &export.specifiers, name),
            Statement::ExportDefaultDeclaration(export) if name == "default" => match &export.declaration {
                ExportDefaultDeclarationKind::Identifier(_) => self.whole(span),
                ExportDefaultDeclarationKind::FunctionDeclaration(function) if function.id.is_some() => {
                    self.keywords(span, 2)?
                }
                ExportDefaultDeclarationKind::ClassDeclaration(class) if class.id.is_some() => {
                    self.keywords(span, 2)?
                }
                ExportDefaultDeclarationKind::TSInterfaceDeclaration(_) => self.keywords(span, 2)?,
                _ => return None,
            },
            Statement::ExportDeclaration(export) => match &bound_names(&export.declaration)[..] {
                names if names.iter().all(|id| id.name != name) => return Some(Vec::new()),
                [_] => self.keywords(span, 1)?,
                _ => return None,
            },
            _ => return Some(Vec::new()),
        };
        Some(vec![removal])
    }

    fn of_list(&self, statement: Span, items: &[ExportSpecifier<'_>], name: &str) -> Option<Vec<Range<usize>>> {
        let Some(item) = items.iter().find(|item| item.exported.name() == name) else { return Some(Vec::new()) };
        if items.len() == 1 {
            return Some(vec![self.whole(statement)]);
        }
        let first = self.tokens.at(item.span.start as usize)?;
        let last = self.tokens.at(item.span.end as usize - 1)?;
        Some(vec![self.tokens.removal_of(first..last + 1)])
    }

    /// The statement's `export`, or with a `count` of two its `export default`. Decorators may come before them.
    fn keywords(&self, statement: Span, count: usize) -> Option<Range<usize>> {
        let first = self.tokens.at(statement.start as usize)?;
        let keyword =
            (first..self.tokens.len()).find(|&at| self.tokens.text(at) == "export" && !self.tokens.is_member(at))?;
        Some(self.tokens.offset(keyword)..self.tokens.offset(keyword + count))
    }

    /// With its line break, if it has a line of its own.
    fn whole(&self, statement: Span) -> Range<usize> {
        let start = statement.start as usize;
        let end = statement.end as usize;
        let starts_line = self.tokens.at(start).is_some_and(|first| self.tokens.starts_line(first));
        let line_break = ["\r\n", "\n"].into_iter().find(|ending| starts_line && self.text[end..].starts_with(ending));
        start..end + line_break.map_or(0, str::len)
    }
}
