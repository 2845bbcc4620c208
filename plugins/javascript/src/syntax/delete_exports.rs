//! Deletes exports that nothing uses, with the imports and helpers that only they used.

use std::ops::Range;

use oxc_ast::AstKind;
use oxc_ast::ast::{
    AssignmentTarget, Declaration, ExportDefaultDeclarationKind, Expression, ImportDeclaration,
    ImportDeclarationSpecifier, Statement,
};
use oxc_semantic::SymbolId;
use oxc_span::{GetSpan, Span};
use probe_graph::Graph;
use probe_sdk::Deletion;
use rustc_hash::FxHashMap;

use super::drop_export::{with_comma, with_line_break};
use super::{Dialect, SCRIPT_EXTENSIONS, Tree, bound_names, declaration_in, with_tree};

/// Without types, nothing tells whether the JSX that stays is compiled to calls of one of these.
const JSX_FACTORIES: [&str; 2] = ["React", "h"];

/// The least that can be deleted: a statement, or an item of an import or of a list of exports.
struct Unit<'a> {
    /// Its statement's place in the script.
    statement: usize,
    span: Span,
    is_item: bool,
    symbols: Vec<SymbolId>,
    exports: Vec<&'a str>,
}

pub(crate) fn delete_exports(text: &str, extension: &str, names: &[&str]) -> Vec<Deletion> {
    if !SCRIPT_EXTENSIONS.contains(&extension) {
        return Vec::new();
    }
    with_tree(text, Dialect::of_extension(extension), |tree| {
        if tree.is_mended() {
            return Vec::new();
        }
        let units = units(tree);
        let uses = uses(tree, &units);
        let is_dead = dead(tree, &units, &uses, names);
        let is_left_a_module = units
            .iter()
            .zip(&is_dead)
            .any(|(unit, is_dead)| !is_dead && tree.program.body[unit.statement].is_module_declaration());
        let mut groups = groups(tree, &units, &uses, &is_dead);
        if !is_left_a_module {
            groups = vec![groups.concat()];
        }
        let deletion = |group: &Vec<usize>| {
            let group: Vec<&Unit<'_>> = group.iter().map(|&unit| &units[unit]).collect();
            let mut edits: Vec<_> = ranges(text, tree, &group)?.into_iter().map(|range| (range, "")).collect();
            if !is_left_a_module {
                edits.last_mut()?.1 = "export {};\n";
            }
            Some(Deletion {
                exports: group.iter().flat_map(|unit| &unit.exports).map(|name| (*name).to_owned()).collect(),
                edits,
                has_calls: group.iter().any(|unit| calls_while_loading(tree, unit.span)),
            })
        };
        groups.iter().filter_map(deletion).collect()
    })
}

/// In the order of the text.
fn units<'a>(tree: &Tree<'a>) -> Vec<Unit<'a>> {
    let mut units = Vec::new();
    for (position, statement) in tree.program.body.iter().enumerate() {
        let whole = Unit {
            statement: position,
            span: statement.span(),
            is_item: false,
            symbols: Vec::new(),
            exports: Vec::new(),
        };
        let item = |span, symbols, exports| Unit { statement: position, span, is_item: true, symbols, exports };
        match statement {
            Statement::ImportDeclaration(import)
                if import.specifiers.as_ref().is_some_and(|items| !items.is_empty()) =>
            {
                for specifier in import.specifiers.iter().flatten() {
                    units.push(item(specifier.span(), Vec::from_iter(specifier.local().symbol_id.get()), Vec::new()));
                }
            }
            Statement::ExportNamedDeclaration(export) if !export.specifiers.is_empty() => {
                for specifier in &export.specifiers {
                    units.push(item(specifier.span, Vec::new(), vec![specifier.exported.name().as_str()]));
                }
            }
            Statement::ExportDefaultDeclaration(export) => {
                let id = match &export.declaration {
                    ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.id.as_ref(),
                    ExportDefaultDeclarationKind::ClassDeclaration(class) => class.id.as_ref(),
                    ExportDefaultDeclarationKind::TSInterfaceDeclaration(interface) => Some(&interface.id),
                    _ => None,
                };
                let symbols = Vec::from_iter(id.and_then(|id| id.symbol_id.get()));
                units.push(Unit { symbols, exports: vec!["default"], ..whole });
            }
            _ => {
                let names = declaration_in(statement).map(bound_names).unwrap_or_default();
                let mut symbols: Vec<SymbolId> = names.iter().filter_map(|name| name.symbol_id.get()).collect();
                symbols.extend(extended_by(tree, statement));
                let is_exported = matches!(statement, Statement::ExportDeclaration(_));
                let exports = names.iter().filter(|_| is_exported).map(|name| name.name.as_str()).collect();
                units.push(Unit { symbols, exports, ..whole });
            }
        }
    }
    units
}

/// `Button.displayName = "Button"` is a part of `Button`, if the script declares that with a function or a class.
fn extended_by(tree: &Tree<'_>, statement: &Statement<'_>) -> Option<SymbolId> {
    let Statement::ExpressionStatement(statement) = statement else { return None };
    let Expression::AssignmentExpression(assignment) = &statement.expression else { return None };
    let AssignmentTarget::StaticMemberExpression(member) = &assignment.left else { return None };
    let Expression::Identifier(object) = &member.object else { return None };
    let symbol = tree.symbol_of(object)?;
    let is_own_value = match tree.nodes().kind(tree.scoping().symbol_declaration(symbol)) {
        AstKind::Function(_) | AstKind::Class(_) => true,
        AstKind::VariableDeclarator(variable) => {
            variable.init.as_ref().is_some_and(Expression::is_function) || member.property.name == "displayName"
        }
        _ => false,
    };
    is_own_value.then_some(symbol)
}

/// Pairs of a unit and one that it needs. The units of one symbol need each other.
fn uses(tree: &Tree<'_>, units: &[Unit<'_>]) -> Vec<(usize, usize)> {
    let mut declarers: FxHashMap<SymbolId, usize> = FxHashMap::default();
    let mut uses = Vec::new();
    for (position, unit) in units.iter().enumerate() {
        for &symbol in &unit.symbols {
            if let Some(&first) = declarers.get(&symbol) {
                uses.extend([(first, position), (position, first)]);
                continue;
            }
            declarers.insert(symbol, position);
            for reference in tree.references(symbol) {
                let start = tree.nodes().kind(reference).span().start;
                uses.push((units.partition_point(|user| user.span.end <= start), position));
            }
        }
    }
    uses
}

/// For each unit, whether one of `names` leads to it and nothing else does.
fn dead(tree: &Tree<'_>, units: &[Unit<'_>], uses: &[(usize, usize)], names: &[&str]) -> Vec<bool> {
    let graph = Graph::new(units.len(), uses.iter().copied());
    let reached_from = |starts: Vec<usize>| {
        let mut is_reached = vec![false; units.len()];
        graph.search(starts, usize::MAX, |_| true).order.iter().for_each(|&(unit, _)| is_reached[unit] = true);
        is_reached
    };
    let those = |is_wanted: &dyn Fn(usize) -> bool| (0..units.len()).filter(|&unit| is_wanted(unit)).collect();
    let is_candidate = reached_from(those(&|unit| units[unit].exports.iter().any(|name| names.contains(name))));
    let has_untyped_jsx = tree.script.dialect == Dialect::JavaScript
        && tree.nodes().iter().any(|node| matches!(node.kind(), AstKind::JSXElement(_) | AstKind::JSXFragment(_)));
    let is_kept = |unit: usize| {
        let is_a_factory = |&symbol: &SymbolId| JSX_FACTORIES.contains(&tree.scoping().symbol_name(symbol));
        let Unit { exports, symbols, .. } = &units[unit];
        !is_candidate[unit]
            || exports.iter().any(|name| !names.contains(name))
            || (has_untyped_jsx && symbols.iter().any(is_a_factory))
    };
    reached_from(those(&is_kept)).into_iter().map(|is_alive| !is_alive).collect()
}

/// The dead units that must go together: those that use each other, and the items of one import.
fn groups(tree: &Tree<'_>, units: &[Unit<'_>], uses: &[(usize, usize)], is_dead: &[bool]) -> Vec<Vec<usize>> {
    let dead: Vec<usize> = (0..units.len()).filter(|&unit| is_dead[unit]).collect();
    let is_an_import =
        |unit: usize| matches!(tree.program.body[units[unit].statement], Statement::ImportDeclaration(_));
    let neighbours = dead.array_windows().map(|&[left, right]| (left, right));
    let in_one_import =
        neighbours.filter(|&(left, right)| units[left].statement == units[right].statement && is_an_import(left));
    let pairs = uses.iter().copied().filter(|&(user, used)| is_dead[user] && is_dead[used]).chain(in_one_import);
    let graph = Graph::new(units.len(), pairs.flat_map(|(left, right)| [(left, right), (right, left)]));

    let mut is_taken = vec![false; units.len()];
    let mut groups = Vec::new();
    for first in dead {
        if !is_taken[first] {
            let mut group: Vec<usize> =
                graph.search([first], usize::MAX, |_| true).order.iter().map(|own| own.0).collect();
            group.iter().for_each(|&unit| is_taken[unit] = true);
            group.sort_unstable();
            groups.push(group);
        }
    }
    // An item such as `export { a }` goes alone if `a` stays. That is no deletion.
    groups.retain(|group| group.iter().any(|&unit| !units[unit].is_item || is_an_import(unit)));
    groups
}

/// `None` if the statements around one would run together.
fn ranges(text: &str, tree: &Tree<'_>, group: &[&Unit<'_>]) -> Option<Vec<Range<usize>>> {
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
        return Some(Vec::from([default.end as usize..text[..from].trim_end().len()]));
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
        if !is_right_above || !text[..comment.start].trim_end_matches([' ', '\t']).ends_with('\n') {
            break;
        }
        range.start = comment.start;
    }
    Some(range)
}

/// Whether the code in `span` calls anything outside its functions.
fn calls_while_loading(tree: &Tree<'_>, span: Span) -> bool {
    tree.nodes().iter().any(|node| {
        let is_a_call = match node.kind() {
            AstKind::CallExpression(call) => !call.pure,
            AstKind::NewExpression(call) => !call.pure,
            other => matches!(other, AstKind::Decorator(_)),
        };
        is_a_call
            && span.contains_inclusive(node.kind().span())
            && !tree.nodes().ancestor_kinds(node.id()).any(AstKind::is_function_like)
    })
}

#[cfg(test)]
mod tests {
    use super::delete_exports;

    fn deleted(code: &str, names: &[&str]) -> String {
        let mut edits: Vec<_> = delete_exports(code, "tsx", names).into_iter().flat_map(|own| own.edits).collect();
        edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
        let mut edited = code.to_owned();
        edits.into_iter().for_each(|(range, replacement)| edited.replace_range(range, replacement));
        edited
    }

    #[test]
    fn what_only_a_dead_export_used_goes_with_it() {
        for (code, names, expected) in [
            (
                "import A, { b, c } from 'm';\nimport d from 'n';\nconst helper = () => b(d);\n\n/** Old. */\n\
                 export function dead() { helper(); }\n\nexport const kept = [A, c];\n",
                &["dead"][..],
                "import A, { c } from 'm';\n\nexport const kept = [A, c];\n",
            ),
            ("import A, { b } from 'm';\nexport const x = b;\nA();\n", &["x"], "import A from 'm';\nA();\n"),
            ("import A, { b } from 'm';\nexport const x = A;\nb();\n", &["x"], "import { b } from 'm';\nb();\n"),
            (
                "const shared = 1;\nexport const a = shared;\nexport const b = shared;\n",
                &["a"],
                "const shared = 1;\nexport const b = shared;\n",
            ),
            (
                "const A = () => 1;\nA.label = 'a';\nconst b = 2;\nexport { A, b };\n",
                &["A"],
                "const b = 2;\nexport { b };\n",
            ),
            ("export type T = 1;\nexport default wrap(1 as T);\nrun();\n", &["T", "default"], "export {};\nrun();\n"),
            ("export const a = 1;\nuse(a);\n", &["a"], "export const a = 1;\nuse(a);\n"),
            ("export const a = 1, b = 2;\n", &["a"], "export const a = 1, b = 2;\n"),
        ] {
            assert_eq!(deleted(code, names), expected, "{code}");
        }
    }

    #[test]
    fn exports_that_share_a_helper_go_together() {
        let code = "const shared = make();\nexport const a = shared, z = 1;\nexport const b = shared;\n\
                    export const c = () => 1;\nexport const kept = 1;\n";
        let found = delete_exports(code, "ts", &["a", "z", "b", "c"]);
        let groups: Vec<_> = found.iter().map(|own| (own.exports.join(" "), own.has_calls)).collect();
        assert_eq!(groups, [("a z b".to_owned(), true), ("c".to_owned(), false)]);
    }
}
