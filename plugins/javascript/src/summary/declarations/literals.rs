//! The strings that are values. Any of them may be a secret, so no signature shows one.

use std::ops::Range;

use oxc_ast::ast::{Expression, Program, PropertyKey, TaggedTemplateExpression};
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};

/// The ranges of the script's strings, templates, patterns and markup, in order. Those of types and keys are not among them.
pub(crate) fn ranges(program: &Program<'_>, script_start: usize) -> Vec<Range<usize>> {
    let mut literals = Literals(Vec::new());
    literals.visit_program(program);
    literals.0.sort_by_key(|span| span.start);
    literals.0.into_iter().map(|span| script_start + span.start as usize..script_start + span.end as usize).collect()
}

struct Literals(Vec<Span>);

impl<'a> Visit<'a> for Literals {
    fn visit_expression(&mut self, expression: &Expression<'a>) {
        match expression {
            Expression::StringLiteral(string) if string.value.is_empty() => {}
            Expression::StringLiteral(_)
            | Expression::TemplateLiteral(_)
            | Expression::RegExpLiteral(_)
            | Expression::JSXElement(_)
            | Expression::JSXFragment(_) => self.0.push(expression.span()),
            _ => walk::walk_expression(self, expression),
        }
    }

    fn visit_tagged_template_expression(&mut self, template: &TaggedTemplateExpression<'a>) {
        self.visit_expression(&template.tag);
        self.0.push(template.quasi.span);
    }

    fn visit_property_key(&mut self, key: &PropertyKey<'a>) {
        if !matches!(key, PropertyKey::StringLiteral(_)) {
            walk::walk_property_key(self, key);
        }
    }
}
