//! The names that a file's code calls, and those that it takes the value of.

use oxc_ast::ast::{
    AssignmentExpression, AssignmentTarget, ExportDefaultDeclaration, ExportNamedDeclaration, Expression,
    JSXClosingElement, JSXElementName, StaticMemberExpression, TSClassImplements, TSExportAssignment,
    TSInterfaceDeclaration, TSType,
};
use oxc_ast::{AstKind, ast};
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use probe_sdk::UseKind;

use crate::syntax::{scripts_in, with_program};

/// Each name's byte offset, in order. `None` if a script cannot be parsed.
pub fn uses(text: &str, extension: &str) -> Option<Vec<(usize, UseKind)>> {
    let mut finder = Finder::default();
    for script in scripts_in(text, extension) {
        finder.script_start = script.range.start;
        with_program(&text[script.range], script.dialect, |program| finder.visit_program(program)).ok()?;
    }
    // A name that is called is met again as a value, and the sort keeps the call first.
    finder.found.sort_by_key(|(offset, _)| *offset);
    finder.found.dedup_by_key(|(offset, _)| *offset);
    Some(finder.found)
}

#[derive(Default)]
struct Finder {
    script_start: usize,
    open_functions: usize,
    found: Vec<(usize, UseKind)>,
}

impl Finder {
    fn add(&mut self, name: &impl GetSpan, kind: UseKind) {
        self.found.push((self.script_start + name.span().start as usize, kind));
    }

    fn add_value(&mut self, name: &impl GetSpan) {
        self.add(name, if self.open_functions == 0 { UseKind::Stored } else { UseKind::Value });
    }

    /// A name before a dot is not handed on, so only the other parts of such an object count.
    fn visit_object(&mut self, object: &Expression<'_>) {
        match object {
            Expression::Identifier(_) => {}
            Expression::StaticMemberExpression(member) => self.visit_object(&member.object),
            other => self.visit_expression(other),
        }
    }

    fn add_call(&mut self, callee: &Expression<'_>) {
        match callee.get_inner_expression() {
            Expression::Identifier(name) => self.add(&**name, UseKind::Call),
            Expression::Super(keyword) => self.add(&**keyword, UseKind::CallOfBase),
            Expression::PrivateFieldExpression(member) => self.add(&member.field, UseKind::Call),
            Expression::ComputedMemberExpression(member) if member.expression.is_string_literal() => {
                self.add(&member.expression, UseKind::Call);
            }
            Expression::StaticMemberExpression(member) => {
                self.add(&member.property, if member.object.is_super() { UseKind::CallOfBase } else { UseKind::Call });
                if matches!(member.property.name.as_str(), "call" | "apply") {
                    self.add_call(&member.object);
                }
            }
            _ => {}
        }
    }
}

impl<'a> Visit<'a> for Finder {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::Function(_) | AstKind::ArrowFunctionExpression(_) => self.open_functions += 1,
            AstKind::CallExpression(ast::CallExpression { callee, .. })
            | AstKind::NewExpression(ast::NewExpression { callee, .. })
            | AstKind::TaggedTemplateExpression(ast::TaggedTemplateExpression { tag: callee, .. })
            | AstKind::Decorator(ast::Decorator { expression: callee, .. }) => self.add_call(callee),
            AstKind::JSXOpeningElement(element) => match &element.name {
                JSXElementName::IdentifierReference(name) => self.add(&**name, UseKind::Call),
                JSXElementName::MemberExpression(member) => self.add(&member.property, UseKind::Call),
                _ => {}
            },
            AstKind::Class(ast::Class { heritage: Some(heritage), .. }) => match &heritage.expression {
                Expression::Identifier(name) => self.add(&**name, UseKind::Extension),
                Expression::StaticMemberExpression(member) => self.add(&member.property, UseKind::Extension),
                _ => {}
            },
            AstKind::BindingProperty(property) if property.shorthand => self.add(&property.key, UseKind::Taken),
            AstKind::BindingProperty(property) => self.add_value(&property.key),
            AstKind::IdentifierReference(name) => self.add_value(name),
            AstKind::PrivateFieldExpression(member) => self.add_value(&member.field),
            _ => {}
        }
    }

    fn leave_node(&mut self, node: AstKind<'a>) {
        if matches!(node, AstKind::Function(_) | AstKind::ArrowFunctionExpression(_)) {
            self.open_functions -= 1;
        }
    }

    fn visit_static_member_expression(&mut self, member: &StaticMemberExpression<'a>) {
        self.add_value(&member.property);
        if member.property.name == "bind" {
            self.visit_expression(&member.object);
        } else {
            self.visit_object(&member.object);
        }
    }

    fn visit_assignment_expression(&mut self, assignment: &AssignmentExpression<'a>) {
        // What is assigned to is not used.
        match &assignment.left {
            AssignmentTarget::AssignmentTargetIdentifier(_) => {}
            AssignmentTarget::StaticMemberExpression(member) => self.visit_object(&member.object),
            other => self.visit_assignment_target(other),
        }
        self.visit_expression(&assignment.right);
    }

    fn visit_export_default_declaration(&mut self, export: &ExportDefaultDeclaration<'a>) {
        if !matches!(export.declaration.as_expression(), Some(Expression::Identifier(_))) {
            walk::walk_export_default_declaration(self, export);
        }
    }

    fn visit_ts_export_assignment(&mut self, export: &TSExportAssignment<'a>) {
        if !export.expression.is_identifier_reference() {
            self.visit_expression(&export.expression);
        }
    }

    fn visit_export_named_declaration(&mut self, _: &ExportNamedDeclaration<'a>) {}

    fn visit_jsx_closing_element(&mut self, _: &JSXClosingElement<'a>) {}

    fn visit_ts_type(&mut self, _: &TSType<'a>) {}

    fn visit_ts_class_implements(&mut self, _: &TSClassImplements<'a>) {}

    fn visit_ts_interface_declaration(&mut self, _: &TSInterfaceDeclaration<'a>) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_are_told_from_values_and_imports_and_types_are_neither() {
        let text = "import { a } from 'a'; export { a }; type T = typeof a; const w = wrap(a);
            function f(t: T) { b<T>(c); new d.e(); g?.h!(); i`x`; j.call(t); k = <L.M n={o}></L.M>; }";
        let names = |wanted: UseKind| {
            let found = uses(text, "tsx").unwrap().into_iter().filter(|(_, kind)| *kind == wanted);
            found.map(|(offset, _)| crate::syntax::words(&text[offset..]).next().unwrap()).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(
            [UseKind::Call, UseKind::Value, UseKind::Stored].map(names),
            ["wrap b e h i j call M", "c t L o", "a"]
        );
    }

    #[test]
    fn deep_nesting_overflows_no_stack() {
        for (opening, closing) in [("!", ""), ("a=", ""), ("[", "]"), ("<a>", "</a>")] {
            let text = format!("x = {}x{};", opening.repeat(20_000), closing.repeat(20_000));
            assert!(uses(&text, "tsx").is_some(), "{opening}");
        }
        assert!(uses(&"(".repeat(1 << 20), "ts").is_none());
    }
}
