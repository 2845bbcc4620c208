//! Whether evaluating an expression can change the type of a variable in the code that follows it.

use oxc_ast::AstKind;
use oxc_ast::ast::{
    ArrowFunctionExpression, CallExpression, Class, Declaration, Expression, Function, JSXElement, UnaryOperator,
};
use oxc_ast_visit::Visit;
use oxc_syntax::scope::ScopeFlags;

/// Calls of assertion functions are not found here. They count only as statements: see [`dotted_root`].
pub(super) fn has_effects(expression: &Expression<'_>) -> bool {
    is_found(|effects| effects.visit_expression(expression))
}

/// Like [`has_effects`]. A declaration can have them in a default of a pattern, a base class or a static block.
pub(super) fn declaration_has_effects(declaration: &Declaration<'_>) -> bool {
    is_found(|effects| effects.visit_declaration(declaration))
}

pub(super) fn class_has_effects(class: &Class<'_>) -> bool {
    is_found(|effects| effects.visit_class(class))
}

pub(super) fn element_has_effects(element: &JSXElement<'_>) -> bool {
    is_found(|effects| effects.visit_jsx_element(element))
}

fn is_found(visit: impl FnOnce(&mut Effects)) -> bool {
    let mut effects = Effects { found: false };
    visit(&mut effects);
    effects.found
}

/// The `a` of `a.b.c`. Only the call of such a name can assert something or end the function.
pub(super) fn dotted_root<'e, 'a>(callee: &'e Expression<'a>) -> Option<&'e Expression<'a>> {
    let mut part = callee;
    loop {
        part = match part {
            Expression::StaticMemberExpression(member) => &member.object,
            Expression::PrivateFieldExpression(member) => &member.object,
            Expression::Identifier(_) | Expression::ThisExpression(_) | Expression::Super(_) => return Some(part),
            Expression::ImportMeta(_) | Expression::NewTarget(_) => return Some(part),
            _ => return None,
        };
    }
}

struct Effects {
    found: bool,
}

impl<'a> Visit<'a> for Effects {
    fn enter_node(&mut self, kind: AstKind<'a>) {
        self.found |= match kind {
            AstKind::AssignmentExpression(_) | AstKind::UpdateExpression(_) | AstKind::YieldExpression(_) => true,
            // Its operands count as statements.
            AstKind::SequenceExpression(_) => true,
            // The compiler follows the flow through it.
            AstKind::StaticBlock(_) => true,
            AstKind::UnaryExpression(unary) => unary.operator == UnaryOperator::Delete,
            AstKind::CallExpression(call) => runs_in_place(call) || grows_array(call),
            _ => false,
        };
    }

    fn visit_function(&mut self, _: &Function<'a>, _: ScopeFlags) {}

    fn visit_arrow_function_expression(&mut self, _: &ArrowFunctionExpression<'a>) {}
}

/// The compiler follows the flow into a function that is called where it is written.
pub(super) fn runs_in_place(call: &CallExpression<'_>) -> bool {
    call.callee.is_function()
}

/// The type of `const list = []` grows with what is pushed.
fn grows_array(call: &CallExpression<'_>) -> bool {
    let method = call.callee.as_member_expression().and_then(|member| member.static_property_name());
    matches!(method, Some("push" | "unshift"))
}
