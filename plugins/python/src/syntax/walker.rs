//! Walks Ruff's tree, and keeps track of what the code around each import means for it.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, BoolOp, CmpOp, Expr, Pattern, Stmt, UnaryOp};
use ruff_text_size::Ranged;

use super::strings::Strings;
use super::values::{Values, last_name, string_value};
use super::{Form, Import, Scope, Syntax};
use crate::frameworks::{self, Effect, pytest};

/// CPython gives up on code that is nested far less deeply.
const DEEPEST: usize = 3000;
pub(super) const STACK_RED_ZONE: usize = 64 << 10;
pub(super) const STACK_GROWTH: usize = 1 << 20;

pub(super) struct Walked {
    pub(super) syntax: Syntax,
    /// Where the walk first left out code for being nested too deeply.
    pub(super) too_deep_at: Option<usize>,
}

pub(super) fn walk(suite: &[Stmt], text: &str) -> Walked {
    let mut walker = Walker {
        text,
        strings: Strings::new(text),
        values: Values::default(),
        scope: Scope::default(),
        depth: 0,
        walked: Walked { syntax: Syntax::default(), too_deep_at: None },
    };
    walker.visit_body(suite);
    walker.strings.finish(&mut walker.walked.syntax);
    walker.walked
}

struct Walker<'a> {
    text: &'a str,
    strings: Strings<'a>,
    values: Values<'a>,
    scope: Scope,
    depth: usize,
    walked: Walked,
}

impl<'a> Walker<'a> {
    fn descend(&mut self, node: &impl Ranged, visit: impl FnOnce(&mut Self)) {
        if self.depth == DEEPEST {
            self.walked.too_deep_at.get_or_insert(node.start().to_usize());
            return;
        }
        self.depth += 1;
        stacker::maybe_grow(STACK_RED_ZONE, STACK_GROWTH, || visit(self));
        self.depth -= 1;
    }

    fn within(&mut self, scope: Scope, body: &'a [Stmt]) {
        let outer = std::mem::replace(&mut self.scope, scope);
        self.visit_body(body);
        self.scope = outer;
    }

    fn statement(&mut self, statement: &'a Stmt) {
        let scope = self.scope;
        match statement {
            Stmt::Import(import) => {
                let scope = Scope { lazy: scope.lazy || import.is_lazy, ..scope };
                for alias in &import.names {
                    self.add(Import::new(Form::Statement, alias.name.as_str(), scope, alias.start().to_usize()));
                }
            }
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::If(branching) => self.branches(branching),
            Stmt::Try(attempt) => {
                self.within(Scope { guarded: true, ..scope }, &attempt.body);
                for handler in &attempt.handlers {
                    self.visit_except_handler(handler);
                }
                self.visit_body(&attempt.orelse);
                self.visit_body(&attempt.finalbody);
            }
            Stmt::With(with) => {
                for item in &with.items {
                    self.visit_with_item(item);
                }
                let guarded = scope.guarded || with.items.iter().any(|item| expects_errors(&item.context_expr));
                self.within(Scope { guarded, ..scope }, &with.body);
            }
            Stmt::FunctionDef(function) => {
                for decorator in &function.decorator_list {
                    self.visit_decorator(decorator);
                }
                self.visit_parameters(&function.parameters);
                // The `try` around a function has ended by the time that it is called.
                self.within(Scope { lazy: true, guarded: false, ..scope }, &function.body);
            }
            Stmt::ClassDef(class) => {
                self.walked.syntax.has_test_case |= is_test_case(class);
                visitor::walk_stmt(self, statement);
            }
            // A docstring names nothing.
            Stmt::Expr(ast::StmtExpr { value, .. }) if value.is_string_literal_expr() => {}
            _ => {
                visitor::walk_stmt(self, statement);
                if let Some((target, value)) = assignment(statement) {
                    self.strings.assignment(target, value, &self.values, scope, &mut self.walked.syntax);
                    self.values.assign(target, value);
                    self.note_ignored_tests(statement, target, value);
                }
            }
        }
    }

    /// An entry that is added under a condition is not noted, and a list that may lose entries counts as empty.
    fn note_ignored_tests(&mut self, statement: &Stmt, target: &Expr, value: &Expr) {
        let name = target.as_name_expr().map_or("", |name| name.id.as_str());
        let Some(index) = pytest::IGNORE_LISTS.iter().position(|list| *list == name) else { return };
        let list = self.walked.syntax.ignore_lists[index].get_or_insert_default();
        let can_shrink = ["remove(", "pop(", "clear("].iter().any(|call| self.text.contains(&format!("{name}.{call}")));
        if !statement.is_aug_assign_stmt() {
            list.clear();
        }
        if can_shrink {
            return;
        }
        let entries = match value {
            Expr::List(entries) if self.depth == 1 => &entries.elts[..],
            Expr::Tuple(entries) if self.depth == 1 => &entries.elts[..],
            _ => &[],
        };
        list.extend(entries.iter().filter_map(string_value).map(str::to_owned));
    }

    fn import_from(&mut self, statement: &'a ast::StmtImportFrom) {
        let module = ".".repeat(statement.level as usize) + statement.module.as_ref().map_or("", |name| name.as_str());
        let written = &self.text[statement.range()];
        let from_module = written.split_once("from").map_or(written, |(_, rest)| rest.trim_start());
        let scope = Scope { lazy: self.scope.lazy || statement.is_lazy, ..self.scope };
        let mut import = Import::new(Form::Statement, module, scope, statement.end().to_usize() - from_module.len());
        for alias in &statement.names {
            import.names.push(alias.name.to_string());
            if let Some(local) = &alias.asname {
                self.strings.rename(alias.name.as_str(), local.as_str());
            }
        }
        // Without names it is cut off by a syntax error.
        if import.names.iter().any(|name| !name.is_empty()) {
            self.add(import);
        }
    }

    fn add(&mut self, import: Import) {
        if !import.module.is_empty() {
            self.walked.syntax.imports.push(import);
        }
    }

    fn branches(&mut self, branching: &'a ast::StmtIf) {
        let later = branching.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body[..]));
        let mut rest = self.scope;
        for (test, body) in [(Some(&*branching.test), &branching.body[..])].into_iter().chain(later) {
            let mut scope = rest;
            if let Some(test) = test {
                self.visit_expr(test);
                scope.type_only |= is_only_for_checkers(test);
                scope.guarded |= is_for_python_2(&self.text[test.range()]);
                scope.lazy |= is_main_guard(test);
                self.walked.syntax.is_script |= is_main_guard(test);
                rest.type_only |=
                    matches!(test, Expr::UnaryOp(not) if not.op == UnaryOp::Not && is_type_checking(&not.operand));
            }
            self.within(scope, body);
        }
    }
}

impl<'a> Visitor<'a> for Walker<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        self.descend(statement, |walker| walker.statement(statement));
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Name(_) | Expr::NumberLiteral(_) => return,
            Expr::StringLiteral(string) => {
                let syntax = &mut self.walked.syntax;
                let known = syntax.names.len();
                self.strings.literal(string.value.to_str(), syntax);
                if syntax.names.len() > known {
                    syntax.name_offsets.extend([string.start().to_usize(), string.end().to_usize()]);
                }
                return;
            }
            // A logger is called like a module, and loads none.
            Expr::Call(call) if last_name(&call.func) == Some("getLogger") => return,
            Expr::Call(call) => self.strings.call(call, &self.values, self.scope, &mut self.walked.syntax),
            _ => {}
        }
        let outer = self.scope;
        self.scope.lazy |= expression.is_lambda_expr();
        self.descend(expression, |walker| visitor::walk_expr(walker, expression));
        self.scope = outer;
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        self.descend(pattern, |walker| visitor::walk_pattern(walker, pattern));
    }
}

fn assignment(statement: &Stmt) -> Option<(&Expr, &Expr)> {
    match statement {
        Stmt::Assign(assign) => Some((assign.targets.first()?, &assign.value)),
        Stmt::AugAssign(assign) => Some((&assign.target, &assign.value)),
        Stmt::AnnAssign(assign) => Some((&assign.target, assign.value.as_deref()?)),
        _ => None,
    }
}

/// `test` is the text of a condition. Its branch may import what was dropped with Python 2.
fn is_for_python_2(test: &str) -> bool {
    let test: String = test.split_whitespace().collect();
    ["version_info<(3,)", "version_info<(3,0)", "version_info[0]<3", "version_info[0]==2", "PY2"]
        .iter()
        .any(|end| test.ends_with(end))
        && !test.starts_with("not")
}

fn is_type_checking(test: &Expr) -> bool {
    matches!(last_name(test), Some("TYPE_CHECKING" | "MYPY"))
}

fn is_only_for_checkers(test: &Expr) -> bool {
    match test {
        Expr::BoolOp(all) if all.op == BoolOp::And => all.values.iter().any(is_type_checking),
        Expr::BooleanLiteral(literal) => !literal.value,
        _ => is_type_checking(test),
    }
}

pub(super) fn is_main_guard(test: &Expr) -> bool {
    let Expr::Compare(comparison) = test else { return false };
    let mut sides = [&*comparison.left].into_iter().chain(&comparison.comparators);
    *comparison.ops == [CmpOp::Eq] && sides.any(|side| string_value(side) == Some("__main__"))
}

/// `contextlib.suppress(...)`, and a test's expectation of an error.
fn expects_errors(context: &Expr) -> bool {
    let Some(name) = context.as_call_expr().and_then(|call| last_name(&call.func)) else { return false };
    name == "suppress"
        || name.starts_with("assertRaises")
        || frameworks::effect_of(name, None) == Some(Effect::ExpectsError)
}

fn is_test_case(class: &ast::StmtClassDef) -> bool {
    let is_test = |member: &Stmt| member.as_function_def_stmt().is_some_and(|method| method.name.starts_with("test"));
    let bases: Vec<&str> = class.bases().iter().filter_map(last_name).filter(|base| *base != "object").collect();
    // One that only joins a mixin with a base has no test of its own.
    let only_joins = bases.len() > 1
        && !class.body.iter().any(|member| member.is_function_def_stmt() || member.is_ann_assign_stmt());
    let is_called_so = bases.iter().copied().chain([class.name.as_str()]).any(|name| name.contains("Test"));
    !bases.is_empty() && (is_called_so || only_joins || class.body.iter().any(is_test))
}
