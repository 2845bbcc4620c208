//! Deletes exports that nothing uses, with the imports and helpers that only they used.

mod ranges;
mod rest;

use oxc_ast::AstKind;
use oxc_ast::ast::{AssignmentTarget, ExportDefaultDeclarationKind, Expression, Statement};
use oxc_semantic::SymbolId;
use oxc_span::{GetSpan, Span};
use probe_graph::Graph;
use probe_sdk::Deletion;
use rustc_hash::FxHashMap;

use self::ranges::ranges;
use self::rest::Rest;
use super::{Dialect, SCRIPT_EXTENSIONS, Tree, bound_names, declaration_in, with_tree};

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
        let is_dead = dead(&units, &uses, names);
        let is_left_a_module = units
            .iter()
            .zip(&is_dead)
            .any(|(unit, is_dead)| !is_dead && tree.program.body[unit.statement].is_module_declaration());
        let mut groups = groups(tree, &units, &uses, &is_dead);
        if !is_left_a_module {
            groups = vec![groups.concat()];
        }
        let rest = Rest::new(text, tree, &units, &is_dead);
        let deletion = |group: &Vec<usize>| {
            let group: Vec<&Unit<'_>> = group.iter().map(|&unit| &units[unit]).collect();
            let mut edits: Vec<_> = ranges(text, tree, &group)?.into_iter().map(|range| (range, "")).collect();
            if !is_left_a_module {
                edits.last_mut()?.1 = "export {};\n";
            }
            if rest.may_break_without(tree, &group) {
                edits.clear();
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
fn dead(units: &[Unit<'_>], uses: &[(usize, usize)], names: &[&str]) -> Vec<bool> {
    let graph = Graph::new(units.len(), uses.iter().copied());
    let reached_from = |starts: Vec<usize>| {
        let mut is_reached = vec![false; units.len()];
        graph.search(starts, usize::MAX, |_| true).order.iter().for_each(|&(unit, _)| is_reached[unit] = true);
        is_reached
    };
    let those = |is_wanted: &dyn Fn(usize) -> bool| (0..units.len()).filter(|&unit| is_wanted(unit)).collect();
    let is_candidate = reached_from(those(&|unit| units[unit].exports.iter().any(|name| names.contains(name))));
    let is_kept = |unit: usize| !is_candidate[unit] || units[unit].exports.iter().any(|name| !names.contains(name));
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

/// Whether the code in `span` calls, loads or assigns anything outside its functions.
fn calls_while_loading(tree: &Tree<'_>, span: Span) -> bool {
    tree.nodes().iter().any(|node| {
        let is_a_call = match node.kind() {
            AstKind::CallExpression(call) => !call.pure,
            AstKind::NewExpression(call) => !call.pure,
            AstKind::AssignmentExpression(assignment) => assignment.span.start > span.start,
            AstKind::Decorator(_) | AstKind::ImportExpression(_) | AstKind::AwaitExpression(_) => true,
            other => matches!(other, AstKind::TaggedTemplateExpression(_) | AstKind::UpdateExpression(_)),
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
    fn nothing_is_deleted_if_the_rest_may_not_build() {
        for code in [
            "import React from 'r';\nexport const dead = React.a;\nexport const kept = <a />;\n",
            "/** @jsx make */\nimport make from 'r';\nexport const dead = make;\nexport const kept = <a />;\n",
            "import { A } from 'a';\nexport const dead = A;\n/** @param {A} a */\nexport function kept(a) {}\n",
            "const { a, b } = c;\nexport const dead = a;\nexport const kept = b;\n",
            "let count = 0;\nexport const dead = () => count;\nexport function kept() { count += 1; }\n",
        ] {
            let found = delete_exports(code, "tsx", &["dead"]);
            assert!(matches!(&found[..], [only] if only.edits.is_empty()), "{code}");
        }
        let code = "export const a = 1;\n/** @typedef {string} B */\nexport const dead = 1;\n";
        assert_eq!(deleted(code, &["dead"]), "export const a = 1;\n/** @typedef {string} B */\n");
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
