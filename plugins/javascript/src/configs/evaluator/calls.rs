//! Calls, and the file's own functions.

use oxc_ast::ast::{
    self, Argument, ArrowFunctionBody, CallExpression, Expression, FormalParameters, NewExpression, Statement,
};
use oxc_span::{GetSpan, Span};

use super::built_ins::is_a_list;
use super::expressions::{global, spread_items, spread_properties};
use super::statements::{Binding, Flow};
use super::{Evaluator, strings};
use crate::configs::value::{Call, Value};

#[derive(Clone, Copy)]
pub(super) struct Function<'a> {
    span: Span,
    parameters: &'a FormalParameters<'a>,
    body: Body<'a>,
}

#[derive(Clone, Copy)]
enum Body<'a> {
    Statements(&'a [Statement<'a>]),
    Expression(&'a Expression<'a>),
}

impl<'a> Function<'a> {
    pub(super) fn of_declaration(function: &'a ast::Function<'a>) -> Option<Self> {
        let body = Body::Statements(&function.body.as_ref()?.statements);
        Some(Self { span: function.span, parameters: &function.params, body })
    }

    pub(super) fn of_expression(expression: &'a Expression<'a>) -> Option<Self> {
        match expression.get_inner_expression() {
            Expression::FunctionExpression(function) => Self::of_declaration(function),
            Expression::ArrowFunctionExpression(arrow) => {
                let body = match &arrow.body {
                    ArrowFunctionBody::FunctionBody(body) => Body::Statements(&body.statements),
                    other => Body::Expression(other.as_expression()?),
                };
                Some(Self { span: arrow.span, parameters: &arrow.params, body })
            }
            _ => None,
        }
    }
}

impl<'a> Evaluator<'a> {
    /// What the function returns to a caller that cannot be seen.
    pub(super) fn result_of(&mut self, function: Function<'a>) -> Value {
        self.run(function, Vec::new(), false)
    }

    /// Unless the arguments `are_all`, the parameters after them are unknown.
    fn run(&mut self, function: Function<'a>, arguments: Vec<Value>, are_all: bool) -> Value {
        let span = function.span;
        if self.running.contains(&span) || !self.may_visit(span) {
            return self.unknown(span, arguments);
        }
        self.running.push(span);
        let outer_results = std::mem::take(&mut self.returned);
        let missing = if are_all { Value::Nothing } else { self.unknown(span, Vec::new()) };
        let mut arguments = arguments.into_iter();
        for parameter in &function.parameters.items {
            let mut value = arguments.next().unwrap_or_else(|| missing.clone());
            if let Some(fallback) = &parameter.initializer {
                value = self.with_fallback(value, fallback);
            }
            self.bind(&parameter.pattern, value, Binding::Given);
        }
        if let Some(rest) = &function.parameters.rest {
            let items = arguments.chain((!are_all).then_some(missing)).collect();
            self.bind(&rest.rest.argument, Value::List(items), Binding::Given);
        }
        let last = match function.body {
            Body::Expression(expression) => Some(self.expression(expression)),
            Body::Statements(statements) => (self.block(statements) == Flow::GoesOn).then_some(Value::Nothing),
        };
        self.running.pop();
        Value::any_of(std::mem::replace(&mut self.returned, outer_results).into_iter().chain(last))
    }

    /// The function of this file that `expression` is or names.
    fn own_function(&self, expression: &'a Expression<'a>) -> Option<Function<'a>> {
        match expression.get_inner_expression() {
            Expression::Identifier(name) => self.functions.get(&self.symbol(name)?).copied(),
            other => Function::of_expression(other),
        }
    }

    fn arguments(&mut self, arguments: &'a [Argument<'a>]) -> Vec<Value> {
        let mut values = Vec::new();
        for argument in arguments {
            match argument {
                Argument::SpreadElement(spread) => values.extend(spread_items(self.expression(&spread.argument))),
                _ => values.push(self.expression(argument.to_expression())),
            }
        }
        values
    }

    pub(super) fn construct(&mut self, new: &'a NewExpression<'a>) -> Value {
        let (name, receiver) = self.callee(&new.callee);
        let arguments = self.arguments(&new.arguments);
        let line = self.line(new.span);
        match (name, &arguments[..]) {
            ("URL", [_, Value::Path(..)]) => strings::url(arguments, line),
            ("RegExp", [Value::Text(source), ..]) => Value::Regex(source.clone()),
            _ => Value::Call(Box::new(Call { line, name: name.to_owned(), receiver, arguments })),
        }
    }

    /// The [name](Call::name) and the [receiver](Call::receiver).
    fn callee(&mut self, callee: &'a Expression<'a>) -> (&'a str, Value) {
        let callee = callee.get_inner_expression();
        if let Some(member) = callee.get_member_expr() {
            return (member.static_property_name().unwrap_or_default(), self.expression(member.object()));
        }
        (callee.get_identifier_reference().map_or("", |name| name.name.as_str()), self.expression(callee))
    }

    pub(super) fn call(&mut self, call: &'a CallExpression<'a>) -> Value {
        if let Some(function) = self.own_function(&call.callee) {
            let arguments = self.arguments(&call.arguments);
            let has_a_spread = call.arguments.iter().any(Argument::is_spread);
            return self.run(function, arguments, !has_a_spread);
        }
        let method = call.callee.get_inner_expression().get_member_expr();
        if let Some(method) = method
            && matches!(method.static_property_name(), Some("push" | "unshift"))
        {
            let items = self.arguments(&call.arguments);
            self.change(method.object(), Value::List(items));
            return Value::Nothing;
        }
        let (name, mut receiver) = self.callee(&call.callee);
        let callback =
            call.arguments.first().and_then(Argument::as_expression).and_then(|first| self.own_function(first));
        if let ("map" | "flatMap" | "forEach", Some(callback), true) = (name, callback, is_a_list(&receiver)) {
            let results = self.map(spread_items(receiver), callback);
            return Value::List(if name == "flatMap" {
                results.into_iter().flat_map(spread_items).collect()
            } else {
                results
            });
        }
        // ES modules make a `require` of their own.
        if method.map_or(&call.callee, |method| method.object()).is_specific_id("require") {
            receiver = global("require");
        }
        let arguments = self.arguments(&call.arguments);
        let evaluated = Call { line: self.line(call.span), name: name.to_owned(), receiver, arguments };
        if call.callee.is_specific_member_access("Object", "assign")
            && let Some(target) = call.arguments.first().and_then(Argument::as_expression)
            && !matches!(target, Expression::ObjectExpression(_))
        {
            for source in &evaluated.arguments[1..] {
                let change = spread_properties(self.copy(source, target.span()).or_nothing());
                self.change(target, Value::Object(change));
            }
        }
        self.apply(evaluated, method.is_some())
    }

    fn map(&mut self, items: Vec<Value>, callback: Function<'a>) -> Vec<Value> {
        let mut results = Vec::new();
        for item in items {
            let mut alternatives = Vec::new();
            for alternative in item.into_alternatives() {
                let is_absent = alternative == Value::Nothing;
                alternatives.push(if is_absent { alternative } else { self.run(callback, vec![alternative], false) });
            }
            results.push(Value::any_of(alternatives));
        }
        results
    }
}
