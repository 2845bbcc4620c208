//! Statements, and the patterns that bind names.

use oxc_ast::ast::{
    BindingPattern, Declaration, Expression, ForOfStatement, ForStatementLeft, Statement, TSModuleReference,
};
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;

use super::calls::Function;
use super::opaque::Effects;
use super::{Evaluator, Variable};
use crate::configs::value::Value;
use crate::syntax::declaration_in;

/// Whether the code after a statement may run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    GoesOn,
    Leaves,
}

/// Why a name is bound. A parameter or an import that is never read has no effect.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Binding {
    Declared,
    Given,
}

impl<'a> Evaluator<'a> {
    pub(super) fn block(&mut self, statements: &'a [Statement<'a>]) -> Flow {
        for statement in statements {
            self.hoist(statement);
        }
        let mut flow = Flow::GoesOn;
        for statement in statements {
            if self.statement(statement) == Flow::Leaves {
                flow = Flow::Leaves;
            }
        }
        flow
    }

    /// Imports and functions can be used above their declarations.
    fn hoist(&mut self, statement: &'a Statement<'a>) {
        if let Statement::ImportDeclaration(import) = statement {
            self.import(import);
        }
        match declaration_in(statement) {
            Some(Declaration::FunctionDeclaration(function)) => {
                let symbol = function.id.as_ref().and_then(|name| name.symbol_id.get());
                self.functions.extend(symbol.zip(Function::of_declaration(function)));
            }
            Some(Declaration::VariableDeclaration(variables)) => {
                for declarator in &variables.declarations {
                    let symbol = declarator.id.get_binding_identifier().and_then(|name| name.symbol_id.get());
                    self.functions.extend(symbol.zip(declarator.init.as_ref().and_then(Function::of_expression)));
                }
            }
            _ => {}
        }
    }

    fn statement(&mut self, statement: &'a Statement<'a>) -> Flow {
        self.nested(|evaluator| evaluator.control_flow(statement)).unwrap_or_else(|| {
            self.returned.push(self.unknown(statement.span(), Vec::new()));
            Flow::GoesOn
        })
    }

    /// Conditions are not looked at: every branch is taken, and the body of a loop at least once.
    fn control_flow(&mut self, statement: &'a Statement<'a>) -> Flow {
        match statement {
            Statement::BlockStatement(block) => return self.block(&block.body),
            Statement::ThrowStatement(_) => return Flow::Leaves,
            Statement::ReturnStatement(statement) => {
                let value = statement.argument.as_ref().map(|argument| self.expression(argument));
                self.returned.push(value.unwrap_or_default());
                return Flow::Leaves;
            }
            Statement::IfStatement(statement) => {
                let first = self.statement(&statement.consequent);
                let second = statement.alternate.as_ref().map(|alternate| self.statement(alternate));
                if first == Flow::Leaves && second == Some(Flow::Leaves) {
                    return Flow::Leaves;
                }
            }
            Statement::SwitchStatement(switch) => {
                for case in &switch.cases {
                    self.block(&case.consequent);
                }
            }
            Statement::TryStatement(statement) => {
                let handler = statement.handler.as_ref().map(|handler| &handler.body);
                for block in [Some(&statement.block), handler, statement.finalizer.as_ref()].into_iter().flatten() {
                    self.block(&block.body);
                }
            }
            Statement::ForOfStatement(statement) => self.for_of(statement),
            Statement::ForInStatement(statement) => _ = self.statement(&statement.body),
            Statement::ForStatement(statement) => _ = self.statement(&statement.body),
            Statement::WhileStatement(statement) => _ = self.statement(&statement.body),
            Statement::DoWhileStatement(statement) => _ = self.statement(&statement.body),
            Statement::LabeledStatement(statement) => _ = self.statement(&statement.body),
            Statement::ExpressionStatement(statement) => self.effect(&statement.expression),
            _ => match statement.as_declaration() {
                Some(declaration) => self.declaration(declaration),
                None => self.export(statement),
            },
        }
        Flow::GoesOn
    }

    pub(super) fn effect(&mut self, expression: &'a Expression<'a>) {
        let value = self.expression(expression);
        if !value.children().is_empty() {
            self.effects.push(value);
        }
    }

    fn for_of(&mut self, statement: &'a ForOfStatement<'a>) {
        let items = match self.expression(&statement.right) {
            Value::List(items) => items,
            other => vec![self.unknown(statement.span, vec![other])],
        };
        for item in items {
            // Without the budget for another pass, the item at least stays in sight.
            if !self.may_visit(statement.span) {
                self.effects.push(item);
                continue;
            }
            if let ForStatementLeft::VariableDeclaration(variables) = &statement.left
                && let Some(declarator) = variables.declarations.first()
            {
                self.bind(&declarator.id, item, Binding::Given);
            }
            self.statement(&statement.body);
        }
    }

    pub(super) fn declaration(&mut self, declaration: &'a Declaration<'a>) {
        match declaration {
            Declaration::VariableDeclaration(variables) => {
                for declarator in &variables.declarations {
                    let value = match &declarator.init {
                        Some(init) if Function::of_expression(init).is_some() => continue,
                        Some(init) => self.expression(init),
                        None if variables.declare => continue,
                        None => Value::Nothing,
                    };
                    self.bind(&declarator.id, value, Binding::Declared);
                }
            }
            Declaration::TSImportEqualsDeclaration(import) => {
                if let TSModuleReference::ExternalModuleReference(module) = &import.module_reference {
                    let value = self.imported(&module.expression.value, None);
                    self.define(&import.id, Variable { value, is_passed_on: true });
                }
            }
            Declaration::FunctionDeclaration(_) => {}
            _ => Effects(self).visit_declaration(declaration),
        }
    }

    pub(super) fn bind(&mut self, pattern: &'a BindingPattern<'a>, value: Value, binding: Binding) {
        let span = pattern.span();
        self.nested(|evaluator| match pattern {
            BindingPattern::BindingIdentifier(name) => {
                evaluator.define(name, Variable { value, is_passed_on: binding == Binding::Given });
            }
            BindingPattern::AssignmentPattern(pattern) => {
                let value = evaluator.with_fallback(value, &pattern.right);
                evaluator.bind(&pattern.left, value, binding);
            }
            BindingPattern::ObjectPattern(pattern) => {
                for property in &pattern.properties {
                    let key = property.key.static_name();
                    let whole = evaluator.copy(&value, span);
                    let member = evaluator.member(whole, key.as_deref(), span);
                    evaluator.bind(&property.value, member, binding);
                }
                if let Some(rest) = &pattern.rest {
                    evaluator.bind(&rest.argument, evaluator.unknown(span, vec![value]), binding);
                }
            }
            BindingPattern::ArrayPattern(pattern) => {
                for (position, element) in pattern.elements.iter().enumerate() {
                    let Some(element) = element else { continue };
                    let whole = evaluator.copy(&value, span);
                    let item = evaluator.member(whole, Some(&position.to_string()), span);
                    evaluator.bind(element, item, binding);
                }
                if let Some(rest) = &pattern.rest {
                    evaluator.bind(&rest.argument, evaluator.unknown(span, vec![value]), binding);
                }
            }
        });
    }
}
