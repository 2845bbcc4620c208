//! What the code of a file does with each of its names. pyrefly does not say.

use std::ops::Range;

use probe_sdk::facts::symbols::Role;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};
use rustc_hash::FxHashMap;

use super::CONSTRUCTOR;

/// By the byte at which each starts.
pub(super) type Uses = FxHashMap<usize, Use>;

#[derive(Clone)]
pub(super) struct Use {
    pub(super) bytes: Range<usize>,
    pub(super) role: Role,
    pub(super) form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Plain,
    /// The name of an argument.
    Keyword,
    /// It stands after a dot. The number is the start of the name from whose type that of its value follows.
    Member(Option<usize>),
    /// It stands after a dot, and its value is one of several, as in `(a or b).name`.
    MemberOfEither,
}

pub(super) fn of(suite: &[Stmt]) -> Uses {
    let mut reader = Reader { uses: Uses::default(), role_of_reads: Role::Stored };
    reader.visit_body(suite);
    reader.uses
}

struct Reader {
    uses: Uses,
    role_of_reads: Role,
}

impl Reader {
    /// What is said first of a name counts, and that is what the code around it says.
    fn add(&mut self, range: TextRange, role: Role, form: Form) {
        let bytes = range.start().to_usize()..range.end().to_usize();
        self.uses.entry(bytes.start).or_insert(Use { bytes, role, form });
    }

    /// Gives `role` to the last name of an expression such as `a.b[c]`.
    fn set_role(&mut self, expression: &Expr, role: Role) {
        match expression {
            Expr::Name(name) => self.add(name.range(), role, Form::Plain),
            Expr::Attribute(ast::ExprAttribute { value, attr, .. }) => {
                let callee = value.as_call_expr().and_then(|call| call.func.as_name_expr());
                match callee.is_some_and(|callee| callee.id == "super") && role == Role::Call {
                    true if attr.as_str() == CONSTRUCTOR => self.add(attr.range(), Role::CallOfBase, Form::Plain),
                    true => self.add(attr.range(), Role::CallOfBase, Form::Member(None)),
                    false => self.add(attr.range(), role, member_of(value)),
                }
            }
            Expr::Subscript(subscript) if role == Role::Extension => self.set_role(&subscript.value, role),
            _ => {}
        }
    }

    fn reading_as(&mut self, role: Role, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.role_of_reads, role);
        visit(self);
        self.role_of_reads = outer;
    }
}

fn member_of(value: &Expr) -> Form {
    match value {
        Expr::Name(name) => Form::Member(Some(name.start().to_usize())),
        Expr::Attribute(attribute) => Form::Member(Some(attribute.attr.start().to_usize())),
        Expr::Call(call) => member_of(&call.func),
        Expr::Subscript(subscript) => member_of(&subscript.value),
        Expr::Await(awaited) => member_of(&awaited.value),
        Expr::BoolOp(_) | Expr::If(_) => Form::MemberOfEither,
        _ => Form::Member(None),
    }
}

impl Visitor<'_> for Reader {
    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::FunctionDef(function) => {
                self.add(function.name.range(), Role::Definition, Form::Plain);
                return self.reading_as(Role::Read, |reader| visitor::walk_stmt(reader, statement));
            }
            Stmt::ClassDef(class) => {
                self.add(class.name.range(), Role::Definition, Form::Plain);
                class.bases().iter().for_each(|base| self.set_role(base, Role::Extension));
            }
            Stmt::Import(ast::StmtImport { names, .. }) | Stmt::ImportFrom(ast::StmtImportFrom { names, .. }) => {
                let module = statement.as_import_from_stmt().and_then(|import| import.module.as_ref());
                for name in names.iter().flat_map(|alias| alias.asname.iter().chain([&alias.name])).chain(module) {
                    self.add(name.range(), Role::Import, Form::Plain);
                }
            }
            _ => {}
        }
        visitor::walk_stmt(self, statement);
    }

    fn visit_annotation(&mut self, annotation: &Expr) {
        self.reading_as(Role::Type, |reader| reader.visit_expr(annotation));
    }

    fn visit_decorator(&mut self, decorator: &ast::Decorator) {
        self.set_role(&decorator.expression, Role::Call);
        visitor::walk_decorator(self, decorator);
    }

    fn visit_keyword(&mut self, keyword: &ast::Keyword) {
        keyword.arg.iter().for_each(|name| self.add(name.range(), Role::Write, Form::Keyword));
        visitor::walk_keyword(self, keyword);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Call(call) => self.set_role(&call.func, Role::Call),
            Expr::Name(ast::ExprName { ctx, .. }) | Expr::Attribute(ast::ExprAttribute { ctx, .. }) => {
                self.set_role(expression, if ctx.is_load() { self.role_of_reads } else { Role::Write });
                if let Expr::Attribute(attribute) = expression {
                    self.set_role(&attribute.value, Role::Other);
                }
            }
            _ => {}
        }
        visitor::walk_expr(self, expression);
    }
}
