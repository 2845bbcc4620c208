//! What a function's `return` statements say about its inferred type.

use oxc_ast::ast::{Class, Expression, Function, FunctionBody, JSXChild, ReturnStatement, Statement};
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;
use oxc_syntax::scope::ScopeFlags;

/// The operands of a function's own `return` statements.
pub(super) struct Returns<'a>(Vec<Option<&'a Expression<'a>>>);

/// A return type that nothing else in the body can change.
#[derive(Default)]
pub(super) struct FixedType {
    /// Equal for equal types.
    pub(super) description: String,
    pub(super) has_jsx: bool,
}

impl<'a> Returns<'a> {
    pub(super) fn of(body: &FunctionBody<'a>) -> Self {
        let mut returns = Self(Vec::new());
        returns.visit_statements(&body.statements);
        returns
    }

    pub(super) fn has_value(&self) -> bool {
        self.0.iter().any(Option::is_some)
    }

    /// The type, if the function returns only literals and JSX, and it is plain whether it can also run off
    /// its end. `can_be_never` is for function expressions: a declaration that cannot return is still `void`.
    pub(super) fn fixed_type(&self, body: &FunctionBody<'a>, can_be_never: bool, text: &str) -> Option<FixedType> {
        let mut fixed = FixedType::default();
        if !self.has_value() && (!can_be_never || !self.0.is_empty()) {
            fixed.description.push_str("void");
            return Some(fixed);
        }
        if !always_leaves(&body.statements) {
            return None;
        }
        for value in &self.0 {
            match value {
                Some(value) => fixed.add(value, text)?,
                None => fixed.description.push_str("undefined|"),
            }
        }
        Some(fixed)
    }
}

impl FixedType {
    fn add(&mut self, value: &Expression<'_>, text: &str) -> Option<()> {
        match value {
            Expression::JSXElement(_) => self.has_jsx = true,
            Expression::JSXFragment(fragment) if fragment.children.iter().all(is_checked_later) => self.has_jsx = true,
            _ if value.is_literal() => {
                self.description.push_str(value.span().source_text(text));
                self.description.push('|');
            }
            _ => return None,
        }
        Some(())
    }
}

impl<'a> Visit<'a> for Returns<'a> {
    fn visit_return_statement(&mut self, statement: &ReturnStatement<'a>) {
        self.0.push(self.alloc(statement).argument.as_ref());
    }

    fn visit_expression(&mut self, _: &Expression<'a>) {}

    fn visit_function(&mut self, _: &Function<'a>, _: ScopeFlags) {}

    fn visit_class(&mut self, _: &Class<'a>) {}
}

/// The compiler knows the type of an element without looking into it. It does look at the expressions in a fragment.
pub(super) fn is_checked_later(child: &JSXChild<'_>) -> bool {
    matches!(child, JSXChild::Text(_) | JSXChild::Element(_))
}

/// Whether the statements end with `return` or `throw` on every path. It errs towards no.
fn always_leaves(statements: &[Statement<'_>]) -> bool {
    let leaves = |statement| always_leaves(std::slice::from_ref(statement));
    match statements.last() {
        Some(Statement::ReturnStatement(_) | Statement::ThrowStatement(_)) => true,
        Some(Statement::BlockStatement(block)) => always_leaves(&block.body),
        Some(Statement::IfStatement(choice)) => {
            leaves(&choice.consequent) && choice.alternate.as_ref().is_some_and(leaves)
        }
        Some(Statement::TryStatement(attempt)) => {
            always_leaves(&attempt.block.body)
                && attempt.handler.as_ref().is_none_or(|handler| always_leaves(&handler.body.body))
        }
        _ => false,
    }
}
