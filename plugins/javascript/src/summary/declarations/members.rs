//! Classes and interfaces, with their members.

use oxc_ast::ast::{
    Class, ClassElement, Decorator, Expression, MethodDefinition, MethodDefinitionKind, PropertyKey, TSAccessibility,
    TSInterfaceDeclaration, TSMethodSignatureKind, TSSignature, TSTypeAnnotation,
};
use oxc_span::{GetSpan, Span};
use probe_sdk::facts::DeclarationKind;

use crate::summary::declarations::statements::{Name, Place, Reader, end_of_head};

impl Reader<'_> {
    pub(crate) fn class(&mut self, class: &Class<'_>, name: Name<'_>, mut place: Place<'_>) {
        let signature = self.code(after(&class.decorators, place.extent), class.body.span.start);
        if let Some(first) = class.decorators.first() {
            place.extent = place.extent.merge(first.span);
        }
        let container = self.add(DeclarationKind::Class, name, place, &signature);
        self.class_members(class, &container);
    }

    pub(crate) fn class_members(&mut self, class: &Class<'_>, container: &str) {
        for element in &class.body.body {
            let is_private = element.accessibility() == Some(TSAccessibility::Private)
                || element.property_key().is_some_and(PropertyKey::is_private_identifier);
            let place = Place { is_exported: !is_private, ..Place::member(element.span(), container) };
            match element {
                ClassElement::MethodDefinition(method) => self.method(method, place),
                ClassElement::PropertyDefinition(field) => {
                    let annotation = field.type_annotation.as_deref();
                    self.field(&field.decorators, &field.key, annotation, field.value.as_ref(), place);
                }
                ClassElement::AccessorProperty(field) => {
                    let annotation = field.type_annotation.as_deref();
                    self.field(&field.decorators, &field.key, annotation, field.value.as_ref(), place);
                }
                ClassElement::StaticBlock(_) | ClassElement::TSIndexSignature(_) => {}
            }
        }
    }

    pub(crate) fn interface(&mut self, interface: &TSInterfaceDeclaration<'_>, place: Place<'_>) {
        let name = &interface.id;
        let signature = self.code(place.extent.start, interface.body.span.start);
        let container = self.add(DeclarationKind::Interface, (&name.name, name.span), place, &signature);
        self.type_members(&interface.body.body, &container);
    }

    pub(crate) fn type_members(&mut self, members: &[TSSignature<'_>], container: &str) {
        for member in members {
            let (kind, key) = match member {
                TSSignature::TSPropertySignature(property) => (DeclarationKind::Property, &property.key),
                TSSignature::TSMethodSignature(method) if method.kind == TSMethodSignatureKind::Method => {
                    (DeclarationKind::Method, &method.key)
                }
                TSSignature::TSMethodSignature(accessor) => (DeclarationKind::Property, &accessor.key),
                _ => continue,
            };
            let span = member.span();
            let name = self.name_of(key);
            self.add(kind, (&name, key.span()), Place::member(span, container), &self.code(span.start, span.end));
        }
    }

    /// A computed key goes by its code.
    pub(crate) fn name_of(&self, key: &PropertyKey<'_>) -> String {
        match key.static_name() {
            Some(name) => name.into_owned(),
            None => self.code(key.span().start, key.span().end),
        }
    }

    fn method(&mut self, method: &MethodDefinition<'_>, place: Place<'_>) {
        let is_accessor = matches!(method.kind, MethodDefinitionKind::Get | MethodDefinitionKind::Set);
        let kind = if is_accessor { DeclarationKind::Property } else { DeclarationKind::Method };
        let signature = self.code(after(&method.decorators, method.span), end_of_head(&method.value));
        self.add(kind, (&self.name_of(&method.key), method.key.span()), place, &signature);
    }

    fn field(
        &mut self,
        decorators: &[Decorator<'_>],
        key: &PropertyKey<'_>,
        annotation: Option<&TSTypeAnnotation<'_>>,
        value: Option<&Expression<'_>>,
        place: Place<'_>,
    ) {
        let end = annotation.map_or(key.span().end, |annotation| annotation.span.end);
        let head = self.code(after(decorators, place.extent), end);
        self.holder((&self.name_of(key), key.span()), place, &head, " = ", value);
    }
}

/// Where the code in `extent` goes on after its decorators.
fn after(decorators: &[Decorator<'_>], extent: Span) -> u32 {
    decorators.last().map_or(extent.start, |last| last.span.end.max(extent.start))
}
