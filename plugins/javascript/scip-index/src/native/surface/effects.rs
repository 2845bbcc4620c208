//! Whether evaluating an expression can change the type of a variable in the code that follows it.

use oxc_ast::AstKind;
use oxc_ast::ast::{ArrowFunctionExpression, CallExpression, Expression, Function, UnaryOperator};
use oxc_ast_visit::Visit;
use oxc_syntax::scope::ScopeFlags;

/// Calls of assertion functions are not found here. They count only as statements: see [`dotted_root`].
pub(super) fn has_effects(expression: &Expression<'_>) -> bool {
    let mut effects = Effects { found: false };
    effects.visit_expression(expression);
    effects.found
}

/// The `a` of `a.b.c`. Only the call of such a name can assert something or end the function.
pub(super) fn dotted_root<'e, 'a>(callee: &'e Expression<'a>) -> Option<&'e Expression<'a>> {
    let mut part = callee.without_parentheses();
    loop {
        part = match part {
            Expression::StaticMemberExpression(member) => member.object.without_parentheses(),
            Expression::PrivateFieldExpression(member) => member.object.without_parentheses(),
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
            AstKind::UnaryExpression(unary) => unary.operator == UnaryOperator::Delete,
            AstKind::CallExpression(call) => runs_in_place(call) || grows_array(call),
            _ => false,
        };
    }

    fn visit_function(&mut self, _: &Function<'a>, _: ScopeFlags) {}

    fn visit_arrow_function_expression(&mut self, _: &ArrowFunctionExpression<'a>) {}
}

/// The compiler follows the flow into a function that is called where it is written.
fn runs_in_place(call: &CallExpression<'_>) -> bool {
    call.callee.without_parentheses().is_function()
}

/// The type of `const list = []` grows with what is pushed.
fn grows_array(call: &CallExpression<'_>) -> bool {
    let method =
        call.callee.without_parentheses().as_member_expression().and_then(|member| member.static_property_name());
    matches!(method, Some("push" | "unshift"))
}
