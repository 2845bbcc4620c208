//! Expressions other than calls.

use oxc_ast::ast::{
    ArrayExpressionElement, BinaryOperator, ChainElement, Expression, IdentifierReference, LogicalOperator,
    MemberExpression, ObjectExpression, ObjectPropertyKind,
};
use oxc_ast_visit::walk;
use oxc_span::{GetSpan, Span};
use rustc_hash::FxHashSet;

use super::calls::Function;
use super::opaque::Effects;
use super::{Evaluator, strings};
use crate::configs::value::{Property, Reference, Value};

impl<'a> Evaluator<'a> {
    pub(super) fn expression(&mut self, expression: &'a Expression<'a>) -> Value {
        let value = self.nested(|evaluator| evaluator.without_types(expression.get_inner_expression()));
        value.unwrap_or_else(|| self.unknown(expression.span(), Vec::new()))
    }

    fn without_types(&mut self, expression: &'a Expression<'a>) -> Value {
        let span = expression.span();
        match expression {
            Expression::NullLiteral(_) => Value::Nothing,
            Expression::BooleanLiteral(literal) => Value::Bool(literal.value),
            Expression::StringLiteral(literal) => Value::Text(literal.value.to_string()),
            Expression::RegExpLiteral(literal) => Value::Regex(literal.regex.pattern.text.to_string()),
            Expression::Identifier(identifier) => self.identifier(identifier),
            Expression::ImportMeta(_) => global("import.meta"),
            Expression::ObjectExpression(object) => self.object(object),
            Expression::CallExpression(call) => self.call(call),
            Expression::NewExpression(new) => self.construct(new),
            Expression::AwaitExpression(awaited) => self.expression(&awaited.argument),
            Expression::AssignmentExpression(assignment) => {
                self.assign(assignment);
                self.unknown(span, Vec::new())
            }
            Expression::ImportExpression(import) => match self.expression(&import.source) {
                Value::Text(specifier) => self.imported(&specifier, None),
                other => self.unknown(span, vec![other]),
            },
            Expression::ArrayExpression(array) => {
                let mut items = Vec::new();
                for element in &array.elements {
                    if let ArrayExpressionElement::SpreadElement(spread) = element {
                        items.extend(spread_items(self.expression(&spread.argument)));
                    } else {
                        items.push(element.as_expression().map(|item| self.expression(item)).unwrap_or_default());
                    }
                }
                Value::List(items)
            }
            Expression::TemplateLiteral(template) => {
                let mut parts = Vec::new();
                for (position, piece) in template.quasis.iter().enumerate() {
                    let text = piece.value.cooked.unwrap_or(piece.value.raw);
                    parts.extend((!text.is_empty()).then(|| Value::Text(text.to_string())));
                    parts.extend(template.expressions.get(position).map(|part| self.expression(part)));
                }
                strings::concatenate(parts, self.line(span))
            }
            Expression::BinaryExpression(sum) if sum.operator == BinaryOperator::Addition => {
                let parts = vec![self.expression(&sum.left), self.expression(&sum.right)];
                strings::concatenate(parts, self.line(span))
            }
            Expression::ConditionalExpression(choice) => {
                self.expression(&choice.consequent).or(self.expression(&choice.alternate))
            }
            Expression::LogicalExpression(both) if both.operator == LogicalOperator::And => {
                self.expression(&both.right).or_nothing()
            }
            Expression::LogicalExpression(either) => {
                let first = self.expression(&either.left);
                self.with_fallback(first, &either.right)
            }
            Expression::SequenceExpression(sequence) => {
                let Some((last, others)) = sequence.expressions.split_last() else { return Value::Nothing };
                for other in others {
                    self.effect(other);
                }
                self.expression(last)
            }
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(call) => self.call(call),
                ChainElement::TSNonNullExpression(inner) => self.expression(&inner.expression),
                other => self.member_expression(other.to_member_expression()),
            },
            _ => match (expression.as_member_expression(), Function::of_expression(expression)) {
                (Some(member), _) => self.member_expression(member),
                (_, Some(function)) => self.result_of(function),
                _ => {
                    walk::walk_expression(&mut Effects(self), expression);
                    self.unknown(span, Vec::new())
                }
            },
        }
    }

    /// `value ?? fallback`, `value || fallback`, or the default of a parameter.
    pub(super) fn with_fallback(&mut self, value: Value, fallback: &'a Expression<'a>) -> Value {
        let may_fall_back = |first: &Value| first.is_off() || first.is_opaque() || first.text() == Some("");
        if !value.alternatives().iter().any(may_fall_back) {
            return value;
        }
        let mut alternatives = value.into_alternatives();
        alternatives.retain(|alternative| *alternative != Value::Nothing);
        alternatives.push(self.expression(fallback));
        Value::any_of(alternatives)
    }

    fn identifier(&mut self, identifier: &IdentifierReference<'_>) -> Value {
        match (self.symbol(identifier), identifier.name.as_str()) {
            // An ES module defines it for itself, in many ways that all mean the same.
            (_, "__dirname") => strings::own_folder(),
            (_, "__filename") => strings::own_file(),
            (Some(symbol), _) => self.read(symbol, identifier.span),
            (None, "undefined") => Value::Nothing,
            (None, name) => global(name),
        }
    }

    fn object(&mut self, object: &'a ObjectExpression<'a>) -> Value {
        let mut properties = Vec::new();
        for property in &object.properties {
            match property {
                ObjectPropertyKind::SpreadProperty(spread) => {
                    properties.extend(spread_properties(self.expression(&spread.argument)));
                }
                ObjectPropertyKind::ObjectProperty(property) => {
                    let key = match property.key.as_expression() {
                        Some(key) if property.computed => self.key(key),
                        _ => property.key.static_name().map(Into::into),
                    };
                    let value = self.expression(&property.value);
                    properties.push(self.property(key, value, true, property.span));
                }
            }
        }
        object_of(properties)
    }

    fn key(&mut self, key: &'a Expression<'a>) -> Option<String> {
        if let Expression::NumericLiteral(number) = key {
            return Some(number.value.to_string());
        }
        match self.expression(key) {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn property(&self, key: Option<String>, value: Value, is_certain: bool, span: Span) -> Property {
        match key {
            Some(_) => Property { key, value, is_certain },
            None => Property::spread(self.unknown(span, vec![value])),
        }
    }

    pub(super) fn key_of(&mut self, member: &'a MemberExpression<'a>) -> Option<String> {
        match member {
            MemberExpression::ComputedMemberExpression(computed) => self.key(&computed.expression),
            _ => member.static_property_name().map(str::to_owned),
        }
    }

    fn member_expression(&mut self, member: &'a MemberExpression<'a>) -> Value {
        let object = self.expression(member.object());
        let key = self.key_of(member);
        self.member(object, key.as_deref(), member.span())
    }

    /// `object[key]`, where the key may not be known.
    pub(super) fn member(&self, object: Value, key: Option<&str>, span: Span) -> Value {
        let Some(name) = key else { return self.unknown(span, vec![object]) };
        match object {
            Value::Nothing => Value::Nothing,
            Value::Either(all) => Value::any_of(all.into_iter().map(|one| self.member(one, key, span))),
            Value::Path(..) if matches!(name, "pathname" | "href") => object,
            Value::Outside(mut reference) => match (reference.members.first().map(String::as_str), name) {
                (Some("import.meta"), "url" | "filename") => strings::own_file(),
                (Some("import.meta"), "dirname" | "dir") => strings::own_folder(),
                _ => {
                    reference.members.push(name.to_owned());
                    Value::Outside(reference)
                }
            },
            Value::Object(properties) => {
                let mut found = Vec::new();
                let mut is_certain = false;
                for property in properties.into_iter().rev() {
                    if property.key.is_none() {
                        found.push(self.member(property.value, key, span));
                    } else if property.key.as_deref() == key {
                        found.push(property.value);
                        if property.is_certain {
                            is_certain = true;
                            break;
                        }
                    }
                }
                found.extend((!is_certain).then_some(Value::Nothing));
                Value::any_of(found.into_iter().rev())
            }
            Value::List(mut items) => {
                // An item that is not known may be a spread, which moves those after it.
                let is_one_item = |item: &Value| !item.is_opaque() && !item.alternatives().contains(&Value::Nothing);
                match name.parse::<usize>() {
                    Ok(position) if items.iter().take(position).all(is_one_item) => {
                        if position < items.len() {
                            items.swap_remove(position)
                        } else {
                            Value::Nothing
                        }
                    }
                    _ => self.unknown(span, items),
                }
            }
            _ => self.unknown(span, vec![object]),
        }
    }
}

pub(super) fn global(name: &str) -> Value {
    Value::Outside(Reference { specifier: None, members: vec![name.to_owned()] })
}

/// An object without the properties that later ones hide.
pub(super) fn object_of(mut properties: Vec<Property>) -> Value {
    let mut certain_keys = FxHashSet::default();
    properties.reverse();
    properties.retain(|property| {
        let Some(key) = &property.key else { return true };
        if property.is_certain { certain_keys.insert(key.clone()) } else { !certain_keys.contains(key) }
    });
    properties.reverse();
    Value::Object(properties)
}

/// What `...value` adds to an object.
pub(super) fn spread_properties(value: Value) -> Vec<Property> {
    match value {
        Value::Object(properties) => properties,
        Value::Either(alternatives) => {
            let properties = alternatives.into_iter().flat_map(spread_properties);
            properties.map(|property| Property { is_certain: false, ..property }).collect()
        }
        _ if value.is_opaque() => vec![Property::spread(value)],
        _ => Vec::new(),
    }
}

/// What `...value` adds to a list.
pub(super) fn spread_items(value: Value) -> Vec<Value> {
    match value {
        Value::List(items) => items,
        Value::Either(alternatives) => alternatives.into_iter().flat_map(spread_items).map(Value::or_nothing).collect(),
        _ if value.is_off() => Vec::new(),
        _ => vec![value],
    }
}
