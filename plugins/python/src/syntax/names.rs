//! The names that a module has, and those that it takes from others.

use std::ops::Range;

use probe_sdk::mentions::{hash, retain_lone};
use probe_sdk::prelude::*;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::Ranged;
use rustc_hash::{FxHashMap, FxHashSet};

use super::walker::{STACK_GROWTH, STACK_RED_ZONE};

/// With one of these, a module may have names that it does not spell out, and may use its own by computed ones.
const SIGNS_OF_HIDDEN_NAMES: [&str; 7] =
    ["\ndef __getattr__", "globals()", "locals()", "vars()", "sys.modules", "exec(", "global_enum"];

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Names {
    /// The hashes of those that it binds outside its functions and classes, sorted.
    bound: Vec<u32>,
    pub(crate) may_have_any: bool,
    /// The modules of which it imports `*`, as written.
    pub(crate) stars: Vec<String>,
    /// The names that the code cannot do without, sorted.
    pub(crate) taken: Vec<Taken>,
    /// The modules that it hands on as values or assigns to, and so may use or add any name of.
    pub(crate) handled: Vec<String>,
    /// Its plain functions and classes and its private variables, if it has their names only once.
    pub(crate) lone: Vec<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Taken {
    /// As written.
    pub(crate) module: String,
    pub(crate) name: String,
    /// It is only looked up on the module, and stands in no import.
    pub(crate) is_member: bool,
}

/// Where a name is taken.
pub(crate) struct Place {
    pub(crate) module: String,
    pub(crate) bytes: Range<usize>,
    /// It stands in an import without `as`, and so also binds that name.
    pub(crate) binds: bool,
}

impl Names {
    pub(super) fn unknown() -> Self {
        Self { may_have_any: true, ..Self::default() }
    }

    pub(crate) fn binds(&self, name: &str) -> bool {
        self.bound.binary_search(&hash(name)).is_ok()
    }
}

pub(crate) fn read(suite: &[Stmt], text: &str) -> (Names, Vec<Place>) {
    let mut reader = Reader { text, ..Reader::default() };
    reader.visit_body(suite);
    let Reader { mut names, mut places, modules, bindings, members, values, .. } = reader;
    // A name that is bound twice may be something else where it is used.
    let module_of = |dotted: &str| {
        let first = dotted.split('.').next().unwrap_or_default();
        modules.get(dotted).filter(|_| bindings.get(first).is_none_or(|count| *count <= 1))
    };
    let imported = places.len();
    names.handled = values.iter().filter_map(|value| modules.get(value)).cloned().collect();
    for (value, bytes) in members.into_iter().filter(|(value, _)| !values.contains(value)) {
        places.extend(module_of(value).map(|module| Place { module: module.clone(), bytes, binds: false }));
    }
    for (number, Place { module, bytes, .. }) in places.iter().enumerate() {
        names.taken.push(Taken {
            module: module.clone(),
            name: text[bytes.clone()].to_owned(),
            is_member: number >= imported,
        });
    }
    names.may_have_any =
        SIGNS_OF_HIDDEN_NAMES.iter().any(|sign| text.contains(sign)) || names.bound.contains(&hash("__getattr__"));
    names.lone = suite.iter().filter_map(plain_declaration).map(str::to_owned).collect();
    retain_lone(&mut names.lone, text, |name| name);
    names.bound.sort_unstable();
    names.bound.dedup();
    names.taken.sort();
    names.taken.dedup_by(|later, earlier| later.module == earlier.module && later.name == earlier.name);
    names.handled.sort();
    (names, places)
}

/// A decorator or a base class may register what it is given, and frameworks read public variables by their names.
fn plain_declaration(statement: &Stmt) -> Option<&str> {
    let name = match statement {
        Stmt::FunctionDef(function) if function.decorator_list.is_empty() => function.name.as_str(),
        Stmt::ClassDef(class) if class.decorator_list.is_empty() && class.arguments.is_none() => class.name.as_str(),
        Stmt::Assign(ast::StmtAssign { targets, .. }) if let [Expr::Name(name)] = &targets[..] => {
            Some(name.id.as_str()).filter(|name| name.starts_with('_'))?
        }
        _ => return None,
    };
    (!name.ends_with('_')).then_some(name)
}

#[derive(Default)]
struct Reader<'a> {
    text: &'a str,
    names: Names,
    places: Vec<Place>,
    /// What each imported name, or each dotted name of a plain import, would be as a module.
    modules: FxHashMap<&'a str, String>,
    /// How often each name is bound in any scope. All plain imports of one package count as one.
    bindings: FxHashMap<&'a str, usize>,
    /// What stands before a dot, with the bytes of the name after it.
    members: Vec<(&'a str, Range<usize>)>,
    /// The names, plain or dotted, that are used as a whole or get a member assigned.
    values: FxHashSet<&'a str>,
    scope_depth: usize,
    /// How many statements around it let the code do without a name.
    guard_depth: usize,
}

impl<'a> Reader<'a> {
    fn bind(&mut self, name: &'a str) {
        *self.bindings.entry(name).or_default() += 1;
        if self.scope_depth == 0 {
            self.names.bound.push(hash(name));
        }
    }

    fn import_from(&mut self, import: &'a ast::StmtImportFrom) {
        let module = ".".repeat(import.level as usize) + import.module.as_ref().map_or("", |name| name.as_str());
        for alias in &import.names {
            if alias.name.as_str() == "*" {
                self.names.stars.push(module.clone());
                continue;
            }
            let local = alias.asname.as_ref().unwrap_or(&alias.name).as_str();
            self.bind(local);
            self.modules
                .insert(local, format!("{module}{}{}", if import.module.is_some() { "." } else { "" }, alias.name));
            if self.guard_depth == 0 {
                self.places.push(Place {
                    module: module.clone(),
                    bytes: alias.name.range().into(),
                    binds: alias.asname.is_none(),
                });
            }
        }
    }

    fn statement(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Import(import) => {
                for alias in &import.names {
                    let local = alias.asname.as_ref().unwrap_or(&alias.name).as_str();
                    let first = local.split('.').next().unwrap_or_default();
                    if alias.asname.is_some() || !self.modules.contains_key(first) {
                        self.bind(first);
                    }
                    self.modules.entry(first).or_insert_with(|| first.to_owned());
                    self.modules.insert(local, alias.name.to_string());
                }
            }
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::Global(global) => self.names.bound.extend(global.names.iter().map(|name| hash(name))),
            Stmt::FunctionDef(ast::StmtFunctionDef { name, .. }) | Stmt::ClassDef(ast::StmtClassDef { name, .. }) => {
                self.bind(name);
                self.scope_depth += 1;
                visitor::walk_stmt(self, statement);
                self.scope_depth -= 1;
            }
            _ => {
                let is_a_guard = match statement {
                    Stmt::Try(attempt) => !attempt.handlers.is_empty(),
                    Stmt::With(with) => with.items.iter().any(|item| {
                        ["raises", "Raises", "suppress"].iter().any(|sign| self.text[item.range()].contains(sign))
                    }),
                    _ => false,
                };
                self.guard_depth += usize::from(is_a_guard);
                visitor::walk_stmt(self, statement);
                self.guard_depth -= usize::from(is_a_guard);
            }
        }
    }

    fn expression(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Name(name) if name.ctx.is_load() => _ = self.values.insert(name.id.as_str()),
            Expr::Name(name) => self.bind(name.id.as_str()),
            Expr::Attribute(attribute) => {
                self.values.insert(&self.text[attribute.range()]);
                self.member(attribute);
            }
            // In a default or a decorator, it binds in the scope around the function.
            Expr::Named(named) => {
                self.names.bound.push(hash(&self.text[named.target.range()]));
                visitor::walk_expr(self, expression);
            }
            _ => visitor::walk_expr(self, expression),
        }
    }

    fn member(&mut self, mut attribute: &'a ast::ExprAttribute) {
        loop {
            let value = &self.text[attribute.value.range()];
            if !attribute.ctx.is_load() || attribute.attr.as_str() == "__dict__" {
                self.values.insert(value);
            } else if self.guard_depth == 0 && self.modules.contains_key(value) {
                self.members.push((value, attribute.attr.range().into()));
            }
            match &*attribute.value {
                Expr::Attribute(inner) => attribute = inner,
                Expr::Name(_) => return,
                other => return self.visit_expr(other),
            }
        }
    }
}

impl<'a> Visitor<'a> for Reader<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        stacker::maybe_grow(STACK_RED_ZONE, STACK_GROWTH, || self.statement(statement));
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        stacker::maybe_grow(STACK_RED_ZONE, STACK_GROWTH, || self.expression(expression));
    }

    fn visit_parameter(&mut self, parameter: &'a ast::Parameter) {
        *self.bindings.entry(parameter.name.as_str()).or_default() += 1;
        visitor::walk_parameter(self, parameter);
    }

    fn visit_pattern(&mut self, pattern: &'a ast::Pattern) {
        if let ast::Pattern::MatchAs(ast::PatternMatchAs { name: Some(name), .. })
        | ast::Pattern::MatchStar(ast::PatternMatchStar { name: Some(name), .. })
        | ast::Pattern::MatchMapping(ast::PatternMatchMapping { rest: Some(name), .. }) = pattern
        {
            self.bind(name);
        }
        stacker::maybe_grow(STACK_RED_ZONE, STACK_GROWTH, || visitor::walk_pattern(self, pattern));
    }

    fn visit_except_handler(&mut self, handler: &'a ast::ExceptHandler) {
        let ast::ExceptHandler::ExceptHandler(ast::ExceptHandlerExceptHandler { name, .. }) = handler;
        name.iter().for_each(|name| self.bind(name));
        visitor::walk_except_handler(self, handler);
    }
}
