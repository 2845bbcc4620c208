//! Takes one name out of a file's exports.

use std::ops::Range;

use oxc_ast::ast::{ExportDefaultDeclarationKind, ExportSpecifier, Statement};
use oxc_span::GetSpan;

use crate::syntax::{Tree, bound_names, scripts_in, with_trees};

enum Removal {
    /// The statement does not export the name.
    Nothing,
    Bytes(Range<usize>),
    /// More than that export would go.
    Impossible,
}

impl From<Option<Range<usize>>> for Removal {
    fn from(bytes: Option<Range<usize>>) -> Self {
        bytes.map_or(Self::Impossible, Self::Bytes)
    }
}

pub(crate) fn drop_export(text: &str, extension: &str, name: &str) -> Option<Vec<Range<usize>>> {
    with_trees(text, &scripts_in(text, extension), false, |trees| {
        let mut ranges = Vec::new();
        for tree in trees.iter().filter(|tree| tree.script.is_module) {
            if tree.is_mended() {
                return None;
            }
            for statement in &tree.program.body {
                match removal(text, tree, statement, name) {
                    Removal::Nothing => {}
                    Removal::Bytes(range) => ranges.push(range),
                    Removal::Impossible => return None,
                }
            }
        }
        Some(ranges)
    })
}

fn removal(text: &str, tree: &Tree<'_>, statement: &Statement<'_>, name: &str) -> Removal {
    let whole = tree.range(statement.span());
    let from_list = |items: &[ExportSpecifier<'_>]| match items.iter().find(|item| item.exported.name() == name) {
        None => Removal::Nothing,
        Some(_) if items.len() == 1 => with_line_break(text, whole.clone()).into(),
        Some(item) => with_comma(text, tree.range(item.span)).into(),
    };
    match statement {
        Statement::ExportNamedDeclaration(export) => from_list(&export.specifiers),
        Statement::ExportFromDeclaration(export) => from_list(&export.specifiers),
        Statement::ExportDeclaration(export) => {
            let declared: Vec<_> = bound_names(&export.declaration).into_iter().collect();
            match declared[..] {
                [only] if only.name == name => keywords(text, whole.start, &["export"]),
                _ if declared.iter().any(|id| id.name == name) => Removal::Impossible,
                _ => Removal::Nothing,
            }
        }
        Statement::ExportDefaultDeclaration(export) if name == "default" => {
            let is_named = match &export.declaration {
                ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.id.is_some(),
                ExportDefaultDeclarationKind::ClassDeclaration(class) => class.id.is_some(),
                ExportDefaultDeclarationKind::TSInterfaceDeclaration(_) => true,
                ExportDefaultDeclarationKind::Identifier(_) => return with_line_break(text, whole).into(),
                value if value.to_expression().is_literal() => return with_line_break(text, whole).into(),
                _ => false,
            };
            if is_named { keywords(text, whole.start, &["export", "default"]) } else { Removal::Impossible }
        }
        _ => Removal::Nothing,
    }
}

/// The `words` at `start`, each with the space after it.
fn keywords(text: &str, start: usize, words: &[&str]) -> Removal {
    let mut rest = &text[start..];
    for word in words {
        let Some(after) = rest.strip_prefix(word) else { return Removal::Impossible };
        rest = after.trim_start();
    }
    Removal::Bytes(start..text.len() - rest.len())
}

/// A statement that starts its line takes the line break with it.
pub(super) fn with_line_break(text: &str, statement: Range<usize>) -> Option<Range<usize>> {
    // In code without semicolons, one at the start of the next line guards that line.
    let code = text[statement.clone()].strip_suffix(';').map(|code| (code, code.trim_end()));
    let statement = match code {
        Some((code, trimmed)) if code[trimmed.len()..].contains(['\n', '\r']) => {
            statement.start..statement.start + trimmed.len()
        }
        _ => statement,
    };
    // Without a semicolon in its place, the next line could continue the statement before it.
    let continues = text[statement.end..].trim_start().starts_with(['[', '(', '`', '+', '-', '*', '<']);
    let earlier = text[..statement.start].trim_end();
    if continues && !earlier.is_empty() && !earlier.ends_with(';') {
        return None;
    }
    let before = text[..statement.start].trim_end_matches([' ', '\t']);
    let starts_a_line = before.is_empty() || before.ends_with(['\n', '\r']);
    let line_break =
        ["\r\n", "\n"].into_iter().find(|ending| starts_a_line && text[statement.end..].starts_with(ending));
    Some(statement.start..statement.end + line_break.map_or(0, str::len))
}

/// An item of a list with the comma after it, so that the removals of two items never overlap.
pub(super) fn with_comma(text: &str, item: Range<usize>) -> Option<Range<usize>> {
    let after = text[item.end..].trim_start();
    let end = match after.strip_prefix(',') {
        Some(rest) => text.len() - rest.len(),
        None if after.starts_with('}') || is_last_despite_comments(after) => item.end,
        None => return None,
    };
    // The space before it goes too, unless that ends a comment.
    let before = text[..item.start].trim_end();
    let line = before.rsplit(['\n', '\r']).next().unwrap_or_default();
    let start = if line.contains("//") { item.start } else { before.len() };
    Some(start..end)
}

/// Whether only comments stand before the end of the list.
fn is_last_despite_comments(mut rest: &str) -> bool {
    while let Some((_, after)) = match rest.get(..2) {
        Some("//") => rest.split_once(['\n', '\r']),
        Some("/*") => rest.split_once("*/"),
        _ => None,
    } {
        rest = after.trim_start();
    }
    rest.starts_with('}')
}

#[cfg(test)]
mod tests {
    use super::drop_export;

    #[test]
    fn only_that_export_goes_or_nothing_does() {
        for (code, name, expected) in [
            ("export const a = 1;", "a", Some("const a = 1;")),
            ("export function a(): void;\nexport function a() {}", "a", Some("function a(): void;\nfunction a() {}")),
            ("@tag export class a {}", "a", Some("@tag class a {}")),
            ("export const a = 1, b = 2;", "a", None),
            ("let b;\nexport { b as a };\nb;", "a", Some("let b;\nb;")),
            ("export { a, b } from 'm';", "a", Some("export { b } from 'm';")),
            ("export { b, // why\na // too\n} from 'm';", "a", Some("export { b, // why\n // too\n} from 'm';")),
            ("export { a /* why */, b } from 'm';", "a", None),
            ("export default async function a() {}", "default", Some("async function a() {}")),
            ("let a;\nexport default a;\n", "default", Some("let a;\n")),
            ("let a = 1\nexport { a }\n;[1].map(f)", "a", Some("let a = 1\n;[1].map(f)")),
            ("let a = 1\nexport { a };\n[1].map(f)", "a", None),
            ("export default wrap(a);", "default", None),
        ] {
            let edited = drop_export(code, "ts", name).map(|ranges| {
                let mut edited = code.to_owned();
                for range in ranges.into_iter().rev() {
                    edited.replace_range(range, "");
                }
                edited
            });
            assert_eq!(edited.as_deref(), expected, "{code}");
        }
    }
}
