//! Code that the evaluator has no model of, such as a class or a namespace. The values in it become effects, so that no
//! reader misses a setting there.

use oxc_ast::ast::{self, Expression, Statement};
use oxc_ast_visit::Visit;
use oxc_syntax::scope::ScopeFlags;

use super::Evaluator;
use super::calls::Function;

pub(super) struct Effects<'e, 'a>(pub(super) &'e mut Evaluator<'a>);

impl<'a> Visit<'a> for Effects<'_, 'a> {
    fn visit_expression(&mut self, expression: &Expression<'a>) {
        let expression = self.alloc(expression);
        self.0.effect(expression);
    }

    fn visit_statements(&mut self, statements: &oxc_allocator::Vec<'a, Statement<'a>>) {
        let statements = self.alloc(statements);
        self.0.block(statements);
    }

    fn visit_function(&mut self, function: &ast::Function<'a>, _: ScopeFlags) {
        if let Some(function) = Function::of_declaration(self.alloc(function)) {
            let result = self.0.result_of(function);
            self.0.effects.push(result);
        }
    }
}
