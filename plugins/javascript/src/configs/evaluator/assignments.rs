//! Changes to variables, to their members and to CommonJS's exports.

use oxc_ast::ast::{
    AssignmentExpression, AssignmentOperator, AssignmentTarget, Expression, IdentifierReference, MemberExpression,
};
use oxc_span::GetSpan;

use super::Evaluator;
use crate::configs::value::{Property, Value};

impl<'a> Evaluator<'a> {
    pub(super) fn assign(&mut self, assignment: &'a AssignmentExpression<'a>) {
        let span = assignment.span;
        let mut value = self.expression(&assignment.right);
        if assignment.operator != AssignmentOperator::Assign && !assignment.operator.is_logical() {
            value = self.unknown(span, vec![value]);
        }
        self.change_target(&assignment.left, value);
    }

    fn change_target(&mut self, target: &'a AssignmentTarget<'a>, value: Value) {
        match (target, target.as_member_expression()) {
            (AssignmentTarget::AssignmentTargetIdentifier(name), _) => self.change_variable(name, value),
            (_, Some(member)) => self.change_member(member, value),
            _ => self.effects.push(value),
        }
    }

    /// Adds `value` to what `target` may be. The old value stays, since the change may be under a condition.
    pub(super) fn change(&mut self, target: &'a Expression<'a>, value: Value) {
        let target = target.get_inner_expression();
        match (target, target.as_member_expression()) {
            (Expression::Identifier(name), _) => self.change_variable(name, value),
            (Expression::AssignmentExpression(assignment), _) => {
                self.assign(assignment);
                self.change_target(&assignment.left, value);
            }
            (_, Some(member)) => self.change_member(member, value),
            _ => {
                self.effect(target);
                self.effects.push(value);
            }
        }
    }

    fn change_member(&mut self, member: &'a MemberExpression<'a>, value: Value) {
        if member.is_specific_member_access("module", "exports") {
            return self.change_default_export(value);
        }
        let key = self.key_of(member);
        let change = Value::Object(vec![self.property(key, value, false, member.span())]);
        self.nested(|evaluator| evaluator.change(member.object(), change));
    }

    fn change_default_export(&mut self, value: Value) {
        match self.exports.last_mut() {
            Some(export) if export.key.as_deref() == Some("default") => merge_change(&mut export.value, value),
            _ => self.exports.push(Property::certain("default", value)),
        }
    }

    fn change_variable(&mut self, name: &IdentifierReference<'_>, value: Value) {
        let symbol = self.symbol(name);
        if let Some(variable) = symbol.and_then(|symbol| self.variables.get_mut(&symbol)) {
            merge_change(&mut variable.value, value);
            variable.is_passed_on = false;
        } else if name.name == "exports" {
            self.change_default_export(value);
        } else {
            self.effects.push(Value::object_with(&name.name, value));
        }
    }
}

/// A change to some properties adds to the object. Any other value is an alternative.
fn merge_change(old: &mut Value, change: Value) {
    match (&mut *old, change) {
        (Value::Object(properties), Value::Object(more)) if more.iter().all(|property| !property.is_certain) => {
            properties.extend(more);
        }
        (_, change) => *old = std::mem::take(old).or(change),
    }
}
