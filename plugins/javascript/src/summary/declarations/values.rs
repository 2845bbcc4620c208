//! Variables and properties. What they are set to decides their kind, and only the shape of that is shown.

use oxc_ast::ast::{CallExpression, Expression, ObjectExpression, PropertyKind};
use oxc_span::GetSpan;
use probe_sdk::facts::DeclarationKind;
use probe_sdk::{secrets, text};

use crate::summary::declarations::statements::{Name, Place, Reader, end_of_head};

/// Deeper objects are data, and not a module's structure.
const DEEPEST_OBJECT: usize = 2;
const LONGEST_LABEL: usize = 80;

impl Reader<'_> {
    /// Adds something that holds `value`. Its signature is `head`, and then `joint` and the value's shape if it has one.
    pub(crate) fn holder(
        &mut self,
        name: Name<'_>,
        place: Place<'_>,
        head: &str,
        joint: &str,
        value: Option<&Expression<'_>>,
    ) {
        let value = value.map(Expression::get_inner_expression);
        let kind = match (value, place.container) {
            (Some(Expression::ClassExpression(_)), _) => DeclarationKind::Class,
            (Some(value), None) if value.is_function() => DeclarationKind::Function,
            (Some(value), Some(_)) if value.is_function() => DeclarationKind::Method,
            (_, None) => DeclarationKind::Variable,
            (_, Some(_)) => DeclarationKind::Property,
        };
        let shape = value.and_then(|value| self.shape(value));
        let signature = shape.map_or_else(|| head.to_owned(), |shape| [head, joint, &shape].concat());
        let container = self.add(kind, name, place, &signature);
        match value {
            Some(Expression::ClassExpression(class)) => self.class_members(class, &container),
            Some(value) if container.matches('.').count() < DEEPEST_OBJECT => {
                if let Some(object) = object_in(value) {
                    self.object_members(object, &container);
                }
            }
            _ => {}
        }
    }

    /// A call such as `router.post("/cart", () => ...)`, whose first argument says what its function is for.
    pub(crate) fn callback(&mut self, call: &CallExpression<'_>, place: Place<'_>) {
        let arguments = || call.arguments.iter().filter_map(|argument| argument.as_expression());
        if let Some(Expression::StringLiteral(label)) = arguments().next()
            && arguments().any(|argument| has_a_function(argument, 0))
            && let Some(callee) = self.shape(&call.callee)
        {
            let name = format!("{callee}({:?})", text::clip(&secrets::mask(&label.value), LONGEST_LABEL));
            self.add(DeclarationKind::Callback, (&name, call.span), Place { is_exported: false, ..place }, &name);
        }
    }

    /// The head of a function or a class, or the name of what is called. A literal has none, and may be a secret.
    fn shape(&self, value: &Expression<'_>) -> Option<String> {
        let start = value.span().start;
        match value.get_inner_expression() {
            Expression::ArrowFunctionExpression(arrow) => {
                let head = self.code(start, arrow.body.span().start);
                Some(head.trim_end_matches(|letter: char| letter == '(' || letter.is_whitespace()).to_owned() + " …")
            }
            Expression::FunctionExpression(function) => Some(self.code(start, end_of_head(function))),
            Expression::ClassExpression(class) => Some(self.code(start, class.body.span.start)),
            Expression::ObjectExpression(_) => Some("{…}".to_owned()),
            Expression::ArrayExpression(_) => Some("[…]".to_owned()),
            Expression::Identifier(name) => Some(name.name.to_string()),
            Expression::StaticMemberExpression(member) => {
                Some(format!("{}.{}", self.shape(&member.object)?, member.property.name))
            }
            Expression::NewExpression(call) => {
                Some(format!("new {}({})", self.shape(&call.callee)?, if call.arguments.is_empty() { "" } else { "…" }))
            }
            Expression::TaggedTemplateExpression(template) => Some(format!("{}`…`", self.shape(&template.tag)?)),
            Expression::CallExpression(call) => {
                let first = call.arguments.first().and_then(|argument| argument.as_expression());
                let wrapped = first.filter(|first| call.arguments.len() == 1 && !first.is_literal());
                let inside = wrapped.and_then(|wrapped| self.shape(wrapped));
                let inside = inside.as_deref().unwrap_or(if call.arguments.is_empty() { "" } else { "…" });
                Some(format!("{}({})", self.shape(&call.callee)?, inside.trim_end()))
            }
            _ => None,
        }
    }

    /// Lists the functions of an object, and the objects in it that have some. Its other keys are data.
    fn object_members(&mut self, object: &ObjectExpression<'_>, container: &str) {
        for property in object.properties.iter().filter_map(|property| property.as_property()) {
            let name = self.name_of(&property.key);
            let place = Place::member(property.span, container);
            let name = (name.as_str(), property.key.span());
            match &property.value {
                Expression::FunctionExpression(function) if property.method || property.kind != PropertyKind::Init => {
                    let kind = if property.method { DeclarationKind::Method } else { DeclarationKind::Property };
                    self.add(kind, name, place, &self.code(property.span.start, end_of_head(function)));
                }
                value if has_a_function(value, DEEPEST_OBJECT) => self.holder(name, place, name.0, ": ", Some(value)),
                _ => {}
            }
        }
    }
}

/// The object that a value is, or that is the last argument of a call such as `defineComponent({...})`.
fn object_in<'v, 'a>(value: &'v Expression<'a>) -> Option<&'v ObjectExpression<'a>> {
    match value.get_inner_expression() {
        Expression::ObjectExpression(object) => Some(object),
        Expression::CallExpression(call) => object_in(call.arguments.last()?.as_expression()?),
        _ => None,
    }
}

/// Whether the value is a function, is made from one as in `query(() => ...)`, or has one at most `depth` objects down.
fn has_a_function(value: &Expression<'_>, depth: usize) -> bool {
    match value.get_inner_expression() {
        Expression::CallExpression(call) => {
            call.arguments.last().and_then(|last| last.as_expression()).is_some_and(|last| has_a_function(last, depth))
        }
        Expression::ObjectExpression(object) if depth > 0 => {
            let mut properties = object.properties.iter().filter_map(|property| property.as_property());
            properties.any(|property| has_a_function(&property.value, depth - 1))
        }
        other => other.is_function(),
    }
}
