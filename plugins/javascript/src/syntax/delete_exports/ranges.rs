//! The text that goes with dead code: its commas, its comments and its empty lines.

use std::ops::Range;

use oxc_ast::ast::{Declaration, ImportDeclaration, ImportDeclarationSpecifier, Statement};
use oxc_span::{GetSpan, Span};

use super::Unit;
use super::rest::stands_by_itself;
use crate::syntax::drop_export::{with_comma, with_line_break};
use crate::syntax::{Tree, declaration_in};

/// `None` if the statements around one would run together.
pub(super) fn ranges(text: &str, tree: &Tree<'_>, group: &[&Unit<'_>]) -> Option<Vec<Range<usize>>> {
    let mut group = group.to_vec();
    group.sort_by_key(|unit| unit.span.start);
    let mut ranges = Vec::new();
    for units in group.chunk_by(|left, right| left.statement == right.statement) {
        let statement = &tree.program.body[units[0].statement];
        let items = match statement {
            Statement::ImportDeclaration(import) => import.specifiers.as_ref().map_or(0, |items| items.len()),
            Statement::ExportNamedDeclaration(export) => export.specifiers.len(),
            _ => 1,
        };
        match statement {
            Statement::ImportDeclaration(import) if units.len() < items => {
                ranges.extend(of_import(text, import, units)?)
            }
            _ if units.len() < items => {
                ranges.extend(
                    units.iter().map(|unit| with_comma(text, tree.range(unit.span))).collect::<Option<Vec<_>>>()?,
                );
            }
            _ if units[0].is_item => ranges.push(with_line_break(text, tree.range(statement.span()))?),
            _ => ranges.push(with_comments(text, tree, statement)?),
        }
    }
    Some(with_empty_lines(text, ranges))
}

/// Joins the ranges that only empty lines part, and adds the empty line after each that has one before it too.
fn with_empty_lines(text: &str, mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let starts_a_line = |at: usize| at == 0 || text[..at].ends_with('\n');
    ranges.dedup_by(|later, earlier| {
        let is_next =
            starts_a_line(earlier.end) && text.get(earlier.end..later.start).is_some_and(|gap| gap.trim().is_empty());
        earlier.end = if is_next { later.end } else { earlier.end };
        is_next
    });
    for range in &mut ranges {
        let follows_an_empty_line =
            range.start == 0 || ["\n\n", "\n\r\n"].iter().any(|end| text[..range.start].ends_with(end));
        let empty_line = ["\r\n", "\n"].into_iter().find(|ending| text[range.end..].starts_with(ending));
        range.end += empty_line.filter(|_| follows_an_empty_line && starts_a_line(range.end)).map_or(0, str::len);
    }
    ranges
}

/// Some of the items of an import.
fn of_import(text: &str, import: &ImportDeclaration<'_>, dead: &[&Unit<'_>]) -> Option<Vec<Range<usize>>> {
    let range = |span: Span| span.start as usize..span.end as usize;
    let items = import.specifiers.as_ref()?;
    let is_default =
        |item: &ImportDeclarationSpecifier<'_>| matches!(item, ImportDeclarationSpecifier::ImportDefaultSpecifier(_));
    let default = items.first().filter(|first| is_default(first)).map(GetSpan::span);
    if let Some(default) = default.filter(|span| dead.len() == items.len() - 1 && dead[0].span != *span) {
        let from = text[..import.source.span.start as usize].rfind("from")?;
        let after_default = default.end as usize..text[..from].trim_end().len();
        return Some(vec![after_default]);
    }
    let of_item = |unit: &&Unit<'_>| match Some(unit.span) == default {
        true => Some(
            range(unit.span).start
                ..text.len() - text[range(unit.span).end..].trim_start().strip_prefix(',')?.trim_start().len(),
        ),
        false => with_comma(text, range(unit.span)),
    };
    dead.iter().map(of_item).collect()
}

/// A declaration with the comments right above it.
fn with_comments(text: &str, tree: &Tree<'_>, statement: &Statement<'_>) -> Option<Range<usize>> {
    let mut range = with_line_break(text, tree.range(statement.span()))?;
    if let Some(Declaration::ClassDeclaration(class)) = declaration_in(statement) {
        range.start = class.decorators.first().map_or(range.start, |first| range.start.min(first.span.start as usize));
    }
    for comment in tree.program.comments.iter().rev().map(|comment| tree.range(comment.span)) {
        let Some(gap) = text.get(comment.end..range.start) else { continue };
        let is_right_above = gap.trim().is_empty() && gap.matches('\n').count() <= 1;
        // The first one may be about the whole file.
        let is_below_a_line = text[..comment.start].trim_end_matches([' ', '\t']).ends_with('\n');
        if !is_right_above || !is_below_a_line || stands_by_itself(&text[comment.clone()]) {
            break;
        }
        range.start = comment.start;
    }
    Some(range)
}
