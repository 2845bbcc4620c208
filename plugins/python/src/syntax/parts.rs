//! Cuts a module into its functions and declarations.

use std::ops::Range;

use probe_sdk::parts::{Cutter, PartKind, Parts};
use ruff_python_ast::token::TokenKind;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Alias, Decorator, Expr, PySourceType, Stmt, StmtClassDef, StmtFunctionDef};
use ruff_python_stdlib::builtins::is_exception;
use ruff_text_size::Ranged;
use rustc_hash::FxHashMap;

use super::{depth, free};

/// A deeper tree is not cut, since the walk recurses.
const DEEPEST: usize = 200;
/// The Python 3 whose library is known.
const MINOR_VERSION: u8 = 12;
/// Decorators that keep no record of what they are given.
#[rustfmt::skip]
const PLAIN_DECORATORS: [&str; 16] = [
    "asynccontextmanager", "cache", "cached_property", "classmethod", "contextmanager", "dataclass", "deleter", "final",
    "getter", "lru_cache", "overload", "override", "property", "setter", "staticmethod", "total_ordering",
];
/// Bases that keep no record of their subclasses, and call only a subclass's special methods. So do the built-in exceptions.
const PLAIN_BASES: [&str; 8] = ["ABC", "Enum", "Generic", "IntEnum", "NamedTuple", "Protocol", "TypedDict", "object"];
/// Calls that only make a value.
#[rustfmt::skip]
const PLAIN_CALLS: [&str; 14] = [
    "Path", "TypeVar", "dataclasses.field", "dict", "field", "frozenset", "list", "logging.getLogger", "object", "range", "re.compile", "set", "timedelta", "tuple",
];
/// Given a literal name, they reach no other attribute of their first argument.
const CALLS_BY_NAME: [&str; 6] = ["delattr", "getattr", "hasattr", "object", "setattr", "spy"];
const REFLECTIVE_CALLS: [&str; 6] = ["eval", "exec", "globals", "locals", "vars", "dir"];
/// The starts of the directives that have no `tool:` before them.
const DIRECTIVES: [&str; 4] = ["!", "-*-", "coding", "pythran"];

pub(crate) fn find(text: &str, extension: &str) -> Option<Parts> {
    let parsed = ruff_python_parser::parse_unchecked_source(text, PySourceType::Python);
    let is_sound = extension == "py" && parsed.has_no_syntax_errors() && !depth::exceeds(parsed.suite(), DEEPEST);
    let parts = is_sound.then(|| {
        let mut finder = Finder {
            text,
            cutter: Cutter::new(text),
            imported: FxHashMap::default(),
            values: Vec::new(),
            is_async: false,
            is_in_a_loop: false,
            is_rejected: false,
        };
        for token in parsed.tokens().iter() {
            let content = text[bytes(token)].trim_start_matches(['#', ' ']);
            match token.kind() {
                TokenKind::Comment if is_directive(content) => {}
                TokenKind::Comment => finder.cutter.comment(bytes(token)),
                TokenKind::String | TokenKind::FStringMiddle | TokenKind::TStringMiddle => {
                    finder.cutter.verbatim(bytes(token))
                }
                _ => {}
            }
        }
        finder.declare_all(parsed.suite());
        finder.visit_body(parsed.suite());
        (!finder.is_rejected).then(|| finder.finish())
    });
    free(parsed);
    parts.flatten()
}

struct Finder<'a> {
    text: &'a str,
    cutter: Cutter<'a>,
    /// From each name that an import binds to the last name of what it imports.
    imported: FxHashMap<&'a str, &'a str>,
    /// The first and the last name of each whole expression such as `a.b.c`.
    values: Vec<(&'a str, &'a str)>,
    is_async: bool,
    is_in_a_loop: bool,
    /// It parses, but Python would not compile it.
    is_rejected: bool,
}

impl<'a> Finder<'a> {
    fn finish(mut self) -> Parts {
        for (first, last) in self.values {
            if let Some(&original) = self.imported.get(first) {
                self.cutter.file.imported_values.push(if first == last { original } else { last }.to_owned());
            }
        }
        self.cutter.finish()
    }

    /// For the statements of a module or a class.
    fn declare_all(&mut self, statements: &[Stmt]) {
        for statement in statements {
            match statement {
                Stmt::FunctionDef(function) => self.declare_function(function),
                Stmt::ClassDef(class) => self.declare_class(class),
                Stmt::Import(import) => {
                    self.cutter.add(PartKind::Erased, "", bytes(statement));
                    import.names.iter().for_each(|alias| self.declare_import(alias, &alias.name));
                }
                Stmt::ImportFrom(import) => {
                    let module = ".".repeat(import.level as usize) + import.module.as_deref().unwrap_or_default();
                    if import.names.iter().all(|alias| &alias.name != "*") {
                        self.cutter.add(PartKind::Erased, "", bytes(statement));
                        let names = import.names.iter().filter(|_| module != "__future__");
                        names.for_each(|alias| self.declare_import(alias, &module));
                    }
                }
                Stmt::If(branch)
                    if last_name(&branch.test) == Some("TYPE_CHECKING") && branch.elif_else_clauses.is_empty() =>
                {
                    self.cutter.add(PartKind::Erased, "", bytes(statement));
                }
                Stmt::Assign(assignment) if let [Expr::Name(name)] = &assignment.targets[..] => {
                    self.declare_value(&name.id, Some(&assignment.value), statement);
                }
                Stmt::AnnAssign(assignment) if let Expr::Name(name) = &*assignment.target => {
                    self.declare_value(&name.id, assignment.value.as_deref(), statement);
                }
                Stmt::Pass(_) => _ = self.cutter.add(PartKind::Erased, "", bytes(statement)),
                _ if is_docstring(statement) => self.declare_value("__doc__", None, statement),
                _ => {}
            }
        }
    }

    fn declare_function(&mut self, function: &StmtFunctionDef) {
        let mut defaults = function.parameters.iter_non_variadic_params().filter_map(|parameter| parameter.default());
        let mut annotations = function.parameters.iter().filter_map(|parameter| parameter.annotation());
        let is_plain = are_plain(&function.decorator_list)
            && defaults.all(|value| self.is_plain(value))
            && annotations.all(is_plain_type);
        let section = self.cutter.add(PartKind::Function, &function.name, bytes(function));
        // A module's `__getattr__` answers for any name.
        section.is_active = !is_plain || &function.name == "__getattr__";
        section.is_private = is_private(&function.name);
        let mut defaults = function.parameters.iter_non_variadic_params().filter_map(|parameter| parameter.default());
        section.is_literal = function.decorator_list.is_empty() && defaults.all(Expr::is_literal_expr);
        let of_parameters = function.parameters.iter().filter_map(|parameter| parameter.annotation());
        for annotation in of_parameters.chain(function.returns.as_deref()).filter(|own| is_plain_type(own)) {
            self.cutter.add(PartKind::Annotation, "", bytes(annotation));
        }
    }

    fn declare_class(&mut self, class: &StmtClassDef) {
        let has_keywords = class.arguments.as_ref().is_some_and(|arguments| !arguments.keywords.is_empty());
        let has_other_code = class.body.iter().any(|statement| match statement {
            Stmt::Assign(assignment) => !self.is_plain(&assignment.value),
            Stmt::AnnAssign(assignment) => assignment.value.as_ref().is_some_and(|value| !self.is_plain(value)),
            Stmt::FunctionDef(_) | Stmt::Pass(_) => false,
            other => !is_docstring(other),
        });
        let bases = class.bases().iter().map(|base| last_name(base).unwrap_or("?"));
        let section = self.cutter.add(PartKind::Class, &class.name, bytes(class));
        section.bases = bases
            .filter(|base| !PLAIN_BASES.contains(base) && !is_exception(base, MINOR_VERSION))
            .map(str::to_owned)
            .collect();
        section.is_active = self.text.contains("__subclasses__")
            || self.text[bytes(class)].contains("__init_subclass__")
            || has_keywords
            || has_other_code
            || !are_plain(&class.decorator_list);
        section.is_private = is_private(&class.name);
        self.declare_all(&class.body);
    }

    fn declare_import(&mut self, alias: &Alias, module: &str) {
        let name = alias.asname.as_deref().unwrap_or_else(|| first_segment(&alias.name));
        let is_standard = ruff_python_stdlib::sys::is_known_standard_library(MINOR_VERSION, first_segment(module));
        let section = self.cutter.add(PartKind::Import, name, bytes(alias));
        section.module = Some(module.to_owned());
        section.is_harmless = is_standard;
    }

    fn declare_value(&mut self, name: &str, value: Option<&Expr>, statement: &Stmt) {
        if value.is_none_or(|value| self.is_plain(value)) {
            let is_literal = !statement.is_ann_assign_stmt() && value.is_none_or(Expr::is_literal_expr);
            self.cutter.add(PartKind::Value, name, bytes(statement)).is_literal = is_literal;
        }
    }

    /// Whether working it out has no effect.
    fn is_plain(&self, value: &Expr) -> bool {
        !ruff_python_ast::helpers::any_over_expr(value, |inner| match inner {
            Expr::Call(call) => !PLAIN_CALLS.contains(&&self.text[bytes(&*call.func)]),
            // Unlike a generic type, a mapping may lack the key.
            Expr::Subscript(item) => item.slice.is_string_literal_expr() && last_name(&item.value) != Some("Literal"),
            other => other.is_named_expr(),
        })
    }

    fn note_imports(&mut self, aliases: &'a [Alias], statement: &Stmt) {
        if aliases.iter().all(|alias| &alias.name != "*") {
            self.cutter.imports_by_name(bytes(statement));
        }
        for alias in aliases {
            match &alias.asname {
                Some(name) => self.imported.insert(name, alias.name.rsplit('.').next().unwrap_or_default()),
                None => self.imported.insert(first_segment(&alias.name), first_segment(&alias.name)),
            };
        }
    }
}

impl<'a> Visitor<'a> for Finder<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let around = (self.is_async, self.is_in_a_loop);
        match statement {
            Stmt::Break(_) | Stmt::Continue(_) => self.is_rejected |= !self.is_in_a_loop,
            Stmt::With(block) => self.is_rejected |= block.is_async && !self.is_async,
            Stmt::While(_) => self.is_in_a_loop = true,
            Stmt::For(block) => {
                self.is_rejected |= block.is_async && !self.is_async;
                self.is_in_a_loop = true;
            }
            Stmt::FunctionDef(function) => {
                self.is_async = function.is_async;
                self.is_in_a_loop = false;
                // A docstring can be read without a call.
                let code = function.body.iter().enumerate().find(|(place, own)| *place > 0 || !is_docstring(own));
                let whole = bytes(function);
                // If there is nothing else, its last quote stands for the body.
                let start = code.map_or(whole.end - 1, |(_, first)| bytes(first).start);
                self.cutter.body(&function.name, whole.start, start..whole.end);
            }
            Stmt::Import(import) => self.note_imports(&import.names, statement),
            Stmt::ImportFrom(import) => self.note_imports(&import.names, statement),
            _ => {}
        }
        visitor::walk_stmt(self, statement);
        (self.is_async, self.is_in_a_loop) = around;
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        let mut first = expression;
        while let Expr::Attribute(attribute) = first {
            first = &attribute.value;
        }
        if let (Expr::Name(first), Some(last)) = (first, last_name(expression)) {
            self.cutter.file.is_reflective |=
                REFLECTIVE_CALLS[..3].contains(&last) || (last == "modules" && first.id == "sys");
            return self.values.push((&first.id, last));
        }
        match expression {
            Expr::Lambda(lambda) => self.cutter.body("", bytes(lambda).start, bytes(&*lambda.body)),
            Expr::Await(_) => self.is_rejected |= !self.is_async,
            Expr::Call(call)
                if let [Expr::Name(_), Expr::StringLiteral(_), rest @ ..] = &call.arguments.args[..]
                    && last_name(&call.func).is_some_and(|name| CALLS_BY_NAME.contains(&name)) =>
            {
                rest.iter().for_each(|argument| self.visit_expr(argument));
                return call.arguments.keywords.iter().for_each(|keyword| self.visit_keyword(keyword));
            }
            Expr::Call(call) if call.arguments.is_empty() => {
                self.cutter.file.is_reflective |=
                    last_name(&call.func).is_some_and(|name| REFLECTIVE_CALLS.contains(&name));
            }
            _ => {}
        }
        visitor::walk_expr(self, expression);
    }
}

fn bytes(node: impl Ranged) -> Range<usize> {
    node.range().into()
}

fn first_segment(dotted: &str) -> &str {
    dotted.split('.').next().unwrap_or_default()
}

/// `b` for `a.b`, `b[T]` and `b()`.
fn last_name(expression: &Expr) -> Option<&str> {
    match expression {
        Expr::Name(name) => Some(&name.id),
        Expr::Attribute(attribute) => Some(&attribute.attr),
        Expr::Subscript(subscript) => last_name(&subscript.value),
        Expr::Call(call) => last_name(&call.func),
        _ => None,
    }
}

fn are_plain(decorators: &[Decorator]) -> bool {
    let is_plain = |name: &str| PLAIN_DECORATORS.contains(&name);
    decorators.iter().all(|decorator| last_name(&decorator.expression).is_some_and(is_plain))
}

/// It calls nothing, as `Annotated[int, Depends(load)]` does.
fn is_plain_type(annotation: &Expr) -> bool {
    !ruff_python_ast::helpers::any_over_expr(annotation, |inner| inner.is_call_expr() || inner.is_lambda_expr())
}

/// A comment such as `cython: ...` may be meant for any tool, so its form decides and not a list of tools.
fn is_directive(comment: &str) -> bool {
    let is_a_tool = |name: &str| {
        !name.is_empty() && name.chars().all(|letter| letter.is_ascii_lowercase() || "-_".contains(letter))
    };
    DIRECTIVES.iter().any(|start| comment.starts_with(start))
        || comment.split_once(':').is_some_and(|(name, _)| is_a_tool(name))
}

fn is_private(name: &str) -> bool {
    name.starts_with('_') && !name.ends_with('_')
}

fn is_docstring(statement: &Stmt) -> bool {
    statement.as_expr_stmt().is_some_and(|own| own.value.is_string_literal_expr())
}
