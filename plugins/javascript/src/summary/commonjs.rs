//! The exports of a CommonJS module, as far as its text shows them.

use oxc_ast::AstKind;
use oxc_ast::ast::{AssignmentOperator, Expression, ObjectPropertyKind};
use oxc_semantic::NodeId;
use oxc_span::{GetSpan, Span};

use crate::summary::exports::Exports;
use crate::summary::imports::required;
use crate::syntax::{Tree, constant_string};

/// Each `exports` and `module.exports`. Scopes do not count, since a UMD wrapper takes both as parameters.
pub(super) fn export_objects<'t>(tree: &'t Tree<'_>) -> impl Iterator<Item = NodeId> + 't {
    let is_named = memchr::memmem::find(tree.program.source_text.as_bytes(), b"exports").is_some();
    let nodes = tree.nodes().iter().take(if is_named { usize::MAX } else { 0 });
    let objects = nodes.filter(|node| match node.kind() {
        AstKind::IdentifierReference(name) => name.name == "exports",
        AstKind::StaticMemberExpression(member) => {
            member.property.name == "exports" && member.object.is_specific_id("module")
        }
        _ => false,
    });
    objects.map(|node| node.id())
}

pub(super) fn read(exports: &mut Exports<'_, '_>) {
    let tree = exports.tree;
    let nodes = tree.nodes();
    for object in export_objects(tree) {
        let span = nodes.kind(object).span();
        let parent = nodes.parent_id(object);
        let member = match nodes.kind(parent) {
            AstKind::StaticMemberExpression(member) => Some(member.static_property_info()),
            AstKind::ComputedMemberExpression(member) => member.static_property_info(),
            _ => None,
        };
        if let Some((key, name)) = member {
            if let Some(value) = assigned_to(tree, parent) {
                export(exports, name, key, value);
            }
        } else if let AstKind::CallExpression(call) = nodes.kind(parent) {
            let argument = |index: usize| call.arguments.get(index).and_then(|argument| argument.as_expression());
            let (Some(first), Some(second)) = (argument(0), argument(1)) else { continue };
            match call.callee_name() {
                Some("defineProperty")
                    if first.span() == span
                        && let Some(name) = constant_string(second) =>
                {
                    export(exports, name, second.span(), None);
                }
                // What the TypeScript compiler makes of `export *`.
                Some("__exportStar") if let Some(specifier) = specifier_of(first) => exports.add_star(specifier, false),
                _ => {}
            }
        } else if let AstKind::StaticMemberExpression(member) = nodes.kind(object)
            && let Some(value) = assigned_to(tree, object)
        {
            replace(exports, member.property.span, value);
        }
    }
}

/// The value that `target` is set to. Of an assignment that was mended, only the target is left.
fn assigned_to<'a>(tree: &Tree<'a>, target: NodeId) -> Option<Option<&'a Expression<'a>>> {
    match tree.nodes().parent_kind(target) {
        AstKind::AssignmentExpression(assignment) => {
            let is_target = assignment.left.span() == tree.nodes().kind(target).span();
            (is_target && assignment.operator == AssignmentOperator::Assign).then_some(Some(&assignment.right))
        }
        AstKind::ExpressionStatement(_) if tree.is_mended() => Some(None),
        _ => None,
    }
}

/// Reads `module.exports = value`.
fn replace(exports: &mut Exports<'_, '_>, at: Span, value: Option<&Expression<'_>>) {
    match value.map(Expression::get_inner_expression) {
        Some(value) if let Some(specifier) = specifier_of(value) => exports.add_star(specifier, false),
        Some(Expression::ObjectExpression(object)) => {
            for property in &object.properties {
                match property {
                    ObjectPropertyKind::ObjectProperty(property) if let Some(name) = property.key.static_name() => {
                        export(exports, &name, property.key.span(), Some(&property.value));
                    }
                    ObjectPropertyKind::SpreadProperty(spread)
                        if let Some(specifier) = specifier_of(&spread.argument) =>
                    {
                        exports.add_star(specifier, false);
                    }
                    _ => {}
                }
            }
        }
        _ => exports.add("export=", at, false, exports.declared("export=", "exports", at, None)),
    }
}

/// If the value is `require("m")` or `require("m").name`, it is a re-export.
fn export(exports: &mut Exports<'_, '_>, name: &str, key: Span, value: Option<&Expression<'_>>) {
    if name == "__esModule" {
        return;
    }
    let home = match value {
        Some(Expression::StaticMemberExpression(member)) if let Some(specifier) = specifier_of(&member.object) => {
            exports.imported(specifier, &member.property.name)
        }
        Some(value) if let Some(specifier) = specifier_of(value) => exports.imported(specifier, "*"),
        _ => exports.unnamed(key),
    };
    exports.add(name, key, false, home);
}

fn specifier_of(value: &Expression<'_>) -> Option<Span> {
    let Expression::CallExpression(call) = value.get_inner_expression() else { return None };
    required(call)
}
