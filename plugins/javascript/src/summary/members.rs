//! What is taken from a whole module: a namespace import, a `require` or an `import()`.
//!
//! Wherever the module itself is passed on, it counts as taking every name.

use std::borrow::Cow;

use oxc_ast::AstKind;
use oxc_ast::ast::{
    AssignmentTarget, AssignmentTargetProperty, BinaryOperator, BindingPattern, ObjectPattern, PropertyKey,
    UnaryOperator,
};
use oxc_semantic::NodeId;
use oxc_span::{GetSpan, Span};
use rustc_hash::FxHashSet;

use crate::summary::imports::{Form, Taken};
use crate::syntax::{Dialect, Tree, constant_string};

/// A module may have these without exporting them.
pub(super) const OF_ANY_MODULE: [&str; 7] =
    ["__esModule", "constructor", "default", "hasOwnProperty", "then", "toString", "valueOf"];

pub(super) struct Members<'t, 'a> {
    tree: &'t Tree<'a>,
    is_typed: bool,
    taken: Vec<Taken<'a>>,
    /// The names that the script tests for, and so can do without.
    optional: FxHashSet<&'a str>,
}

impl<'t, 'a> Members<'t, 'a> {
    pub(super) fn new(tree: &'t Tree<'a>) -> Self {
        Self {
            tree,
            is_typed: tree.script.dialect != Dialect::JavaScript,
            taken: Vec::new(),
            optional: FxHashSet::default(),
        }
    }

    /// Reads what is done with the module that `node` stands for.
    pub(super) fn read(&mut self, node: NodeId) {
        let nodes = self.tree.nodes();
        let value = self.tree.with_casts(node);
        let span = nodes.kind(value).span();
        let parent = nodes.parent_id(value);
        let first = self.taken.len();
        match nodes.kind(parent) {
            AstKind::StaticMemberExpression(member) => {
                let name = member.property.name.as_str();
                if !self.is_typed && is_tested(self.tree, parent) {
                    self.optional.insert(name);
                }
                self.add(name, member.property.span, self.is_typed || !member.optional);
            }
            AstKind::ComputedMemberExpression(member) if let Some(name) = constant_string(&member.expression) => {
                self.add(name, member.expression.span(), false);
            }
            AstKind::TSQualifiedName(name) => self.add(name.right.name.as_str(), name.right.span, true),
            AstKind::JSXMemberExpression(member) => self.add(member.property.name.as_str(), member.property.span, true),
            AstKind::BinaryExpression(test) if test.operator == BinaryOperator::In => {
                self.optional.extend(constant_string(&test.left));
                self.taken.push(Taken::everything(span));
            }
            _ => self.add_keys(keys_taken_from(self.tree, value), span),
        }
        // A cast may add any name.
        if value != node {
            self.taken[first..].iter_mut().for_each(|taken| taken.is_needed = false);
        }
    }

    /// Reads what a function does with the module that it gets as `parameter`.
    pub(super) fn read_parameter(&mut self, parameter: &BindingPattern<'a>) {
        match parameter {
            BindingPattern::BindingIdentifier(name) => {
                let references = name.symbol_id.get().into_iter().flat_map(|symbol| self.tree.references(symbol));
                references.collect::<Vec<_>>().into_iter().for_each(|reference| self.read(reference));
            }
            BindingPattern::ObjectPattern(pattern) => self.add_keys(Some(keys_of(pattern)), pattern.span),
            other => self.add_keys(None, other.span()),
        }
    }

    /// Unless all the `keys` are known, the module at `span` is taken whole.
    fn add_keys(&mut self, keys: Option<Vec<Option<Key<'a>>>>, span: Span) {
        let Some(keys) = keys.and_then(|keys| keys.into_iter().collect::<Option<Vec<_>>>()) else {
            return self.taken.push(Taken::everything(span));
        };
        for key in keys {
            let form = if key.is_shorthand { Form::Shorthand } else { Form::Member };
            self.taken.push(Taken::new(key.name, key.span, form, self.is_typed && !key.has_default));
        }
    }

    fn add(&mut self, name: &'a str, span: Span, is_needed: bool) {
        self.taken.push(Taken::new(name, span, Form::Member, is_needed));
    }

    pub(super) fn finish(mut self) -> Vec<Taken<'a>> {
        for taken in &mut self.taken {
            // A mended tree lacks the tests and the scopes around a name.
            let is_optional =
                self.tree.is_mended() || OF_ANY_MODULE.contains(&taken.name) || self.optional.contains(taken.name);
            taken.is_needed &= !is_optional;
        }
        self.taken
    }
}

/// JavaScript may ask whether a module has a name, as in `if (tools.extra)`.
fn is_tested(tree: &Tree<'_>, member: NodeId) -> bool {
    let span = tree.nodes().kind(member).span();
    match tree.nodes().parent_kind(tree.with_casts(member)) {
        AstKind::IfStatement(_) | AstKind::LogicalExpression(_) => true,
        AstKind::UnaryExpression(test) => matches!(test.operator, UnaryOperator::Typeof | UnaryOperator::LogicalNot),
        AstKind::BinaryExpression(test) => test.operator.is_equality(),
        AstKind::ConditionalExpression(choice) => choice.test.span() == span,
        AstKind::AssignmentExpression(assignment) => assignment.left.span() == span,
        AstKind::StaticMemberExpression(outer) => outer.optional,
        AstKind::ComputedMemberExpression(outer) => outer.optional,
        AstKind::CallExpression(call) => call.optional || call.callee.is_specific_id("expect"),
        _ => false,
    }
}

/// A key of an object pattern.
pub(super) struct Key<'a> {
    pub(super) name: &'a str,
    span: Span,
    is_shorthand: bool,
    has_default: bool,
}

fn key<'a>(key: &PropertyKey<'a>, is_shorthand: bool, has_default: bool) -> Option<Key<'a>> {
    let Cow::Borrowed(name) = key.static_name()? else { return None };
    Some(Key { name, span: key.span(), is_shorthand, has_default })
}

fn keys_of<'a>(pattern: &ObjectPattern<'a>) -> Vec<Option<Key<'a>>> {
    let named = pattern.properties.iter().map(|own| key(&own.key, own.shorthand, own.value.is_assignment_pattern()));
    named.chain(pattern.rest.iter().map(|_| None)).collect()
}

/// The keys of the pattern that `value` is assigned to. `None` among them stands for a computed key, or for the rest.
pub(super) fn keys_taken_from<'a>(tree: &Tree<'a>, value: NodeId) -> Option<Vec<Option<Key<'a>>>> {
    let mut keys = Vec::new();
    let parent = tree.nodes().parent_id(value);
    match tree.nodes().kind(parent) {
        AstKind::VariableDeclarator(variable) if let BindingPattern::ObjectPattern(pattern) = &variable.id => {
            keys = keys_of(pattern);
        }
        // Elsewhere than as a statement, the assignment passes the whole value on.
        AstKind::AssignmentExpression(assignment)
            if let AssignmentTarget::ObjectAssignmentTarget(pattern) = &assignment.left
                && matches!(tree.nodes().parent_kind(parent), AstKind::ExpressionStatement(_)) =>
        {
            for property in &pattern.properties {
                keys.push(match property {
                    AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(target) => Some(Key {
                        name: target.binding.name.as_str(),
                        span: target.binding.span,
                        is_shorthand: true,
                        has_default: target.init.is_some(),
                    }),
                    AssignmentTargetProperty::AssignmentTargetPropertyProperty(target) => {
                        key(&target.name, false, !target.binding.is_assignment_target())
                    }
                });
            }
            keys.extend(pattern.rest.iter().map(|_| None));
        }
        _ => return None,
    }
    Some(keys)
}
