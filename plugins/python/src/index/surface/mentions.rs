//! The names that a piece of code uses and binds.

use probe_sdk::mentions::{hash, is_name_part};
use probe_sdk::prelude::*;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::Ranged;

use super::{ImportForm, ImportSite};

/// The hashes of names.
#[derive(Default, Clone, Serialize, Deserialize)]
pub(in crate::index) struct Mentions {
    /// Those that stand alone.
    pub(in crate::index) names: Vec<u32>,
    /// Those that may be a member of a class or of a module.
    pub(in crate::index) attributes: Vec<u32>,
}

impl Mentions {
    pub(super) fn extend(&mut self, other: &Self) {
        self.names.extend(&other.names);
        self.attributes.extend(&other.attributes);
    }

    pub(super) fn sort(&mut self) {
        for hashes in [&mut self.names, &mut self.attributes] {
            hashes.sort_unstable();
            hashes.dedup();
        }
    }
}

#[derive(Default)]
pub(super) struct Reader<'a> {
    text: &'a str,
    pub(super) mentions: Mentions,
    /// The names that it assigns, imports, declares or deletes.
    pub(super) bound: Vec<u32>,
    /// Those in a `global` statement.
    pub(super) globals: Vec<u32>,
    /// Those of which it assigns an element.
    pub(super) subscripted: Vec<u32>,
    /// The attributes that it assigns, each with its annotation.
    pub(super) attributes: Vec<(u32, Option<&'a Expr>)>,
    pub(super) has_yield: bool,
    /// They have no lines and columns yet.
    pub(super) imports: Vec<ImportSite>,
    pub(super) quoted_annotations: Vec<(usize, usize)>,
    is_in_annotation: bool,
    class_depth: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn of(text: &'a str, read: impl FnOnce(&mut Self)) -> Self {
        let mut reader = Self { text, ..Self::default() };
        read(&mut reader);
        reader.mentions.sort();
        reader
    }

    pub(super) fn body(&mut self, statements: &'a [Stmt]) {
        self.visit_body(statements);
    }

    pub(super) fn expression(&mut self, expression: &'a Expr) {
        self.visit_expr(expression);
    }

    pub(super) fn annotation(&mut self, annotation: &'a Expr) {
        self.visit_annotation(annotation);
    }

    pub(super) fn function_head(&mut self, function: &'a ast::StmtFunctionDef) {
        function.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
        function.type_params.iter().for_each(|parameters| self.visit_type_params(parameters));
        self.visit_parameters(&function.parameters);
        function.returns.iter().for_each(|returns| self.visit_annotation(returns));
    }

    pub(super) fn class_head(&mut self, class: &'a ast::StmtClassDef) {
        class.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
        class.type_params.iter().for_each(|parameters| self.visit_type_params(parameters));
        class.arguments.iter().for_each(|arguments| self.visit_arguments(arguments));
    }

    /// In a class it is a member, which may override another.
    fn bind(&mut self, name: &str) {
        self.bound.push(hash(name));
        self.mentions.names.push(hash(name));
        if self.class_depth > 0 {
            self.mentions.attributes.push(hash(name));
        }
    }

    fn import(
        &mut self,
        module: String,
        form: ImportForm,
        start: usize,
        end: usize,
        bindings: Vec<(&str, Option<&str>)>,
    ) {
        bindings.iter().for_each(|(name, _)| self.bind(name));
        let bindings = bindings.into_iter().map(|(name, taken)| (hash(name), taken.map(hash))).collect();
        self.imports.push(ImportSite { module, form, start, end, line: 0, column: 0, bindings });
    }

    fn import_from(&mut self, import: &ast::StmtImportFrom) {
        let module = ".".repeat(import.level as usize) + import.module.as_ref().map_or("", |name| name.as_str());
        let written = &self.text[import.range()];
        let start =
            import.end().to_usize() - written.split_once("from").map_or(written, |(_, rest)| rest.trim_start()).len();
        let end = import.module.as_ref().map_or(start, |name| name.end().to_usize());
        let has_star = import.names.iter().any(|alias| alias.name.as_str() == "*");
        let names = import
            .names
            .iter()
            .map(|alias| (alias.asname.as_ref().unwrap_or(&alias.name).as_str(), Some(alias.name.as_str())));
        self.import(module, if has_star { ImportForm::Star } else { ImportForm::From }, start, end, names.collect());
    }

    /// A string may be a type, as in `cast("Cart", value)`.
    fn string(&mut self, string: &ast::ExprStringLiteral) {
        let value = string.value.to_str();
        let is_like_a_type = value.chars().all(|letter| is_name_part(letter) || " .,[]|".contains(letter));
        if !is_like_a_type && !self.is_in_annotation {
            return;
        }
        let is_a_sentence = value.split(' ').nth(1).is_some() && !value.contains(['[', '|']);
        for word in value.split(|letter| !is_name_part(letter)).filter(|_| self.is_in_annotation || !is_a_sentence) {
            self.mentions.names.push(hash(word));
            if value.contains('.') {
                self.mentions.attributes.push(hash(word));
            }
        }
        let is_plainly_quoted = string.range().len().to_usize() == value.len() + 2;
        if self.is_in_annotation
            && is_plainly_quoted
            && ruff_python_parser::parse_expression(value).is_ok()
            && is_like_a_type
        {
            self.quoted_annotations.push((string.start().to_usize(), string.end().to_usize()));
        }
    }

    fn outside_annotation(&mut self, expression: &'a Expr) {
        let outer = std::mem::replace(&mut self.is_in_annotation, false);
        visitor::walk_expr(self, expression);
        self.is_in_annotation = outer;
    }
}

impl<'a> Visitor<'a> for Reader<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Import(import) => {
                for alias in &import.names {
                    let first = alias.name.split('.').next().unwrap_or_default();
                    let (form, name) =
                        alias.asname.as_ref().map_or((ImportForm::Plain, first), |own| (ImportForm::Renamed, own));
                    let bytes = alias.name.range();
                    self.import(
                        alias.name.to_string(),
                        form,
                        bytes.start().into(),
                        bytes.end().into(),
                        vec![(name, None)],
                    );
                }
            }
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::Global(global) => self.globals.extend(global.names.iter().map(|name| hash(name))),
            Stmt::FunctionDef(function) => {
                self.bind(&function.name);
                let outer = std::mem::take(&mut self.class_depth);
                visitor::walk_stmt(self, statement);
                self.class_depth = outer;
            }
            Stmt::ClassDef(class) => {
                self.bind(&class.name);
                self.class_depth += 1;
                visitor::walk_stmt(self, statement);
                self.class_depth -= 1;
            }
            Stmt::AnnAssign(assignment) if let Expr::Attribute(target) = &*assignment.target => {
                self.attributes.push((hash(&target.attr), Some(&assignment.annotation)));
                self.mentions.attributes.push(hash(&target.attr));
                self.visit_expr(&target.value);
                self.visit_annotation(&assignment.annotation);
                assignment.value.iter().for_each(|value| self.visit_expr(value));
            }
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_annotation(&mut self, annotation: &'a Expr) {
        let outer = std::mem::replace(&mut self.is_in_annotation, true);
        self.visit_expr(annotation);
        self.is_in_annotation = outer;
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Name(name) if name.ctx.is_load() => self.mentions.names.push(hash(&name.id)),
            Expr::Name(name) => self.bind(&name.id),
            Expr::Attribute(attribute) => {
                self.mentions.attributes.push(hash(&attribute.attr));
                if attribute.ctx.is_store() && attribute.value.is_name_expr() {
                    self.attributes.push((hash(&attribute.attr), None));
                }
            }
            Expr::Subscript(subscript) => {
                let container = &self.text[subscript.value.range()];
                if subscript.ctx.is_store() {
                    self.subscripted.push(hash(container));
                }
                // The strings in these are values.
                if container.ends_with("Literal") || container.ends_with("Annotated") {
                    return self.outside_annotation(expression);
                }
            }
            Expr::Call(call) => {
                // As in `getattr(value, "name")`.
                if self.text[call.func.range()].ends_with("attr") {
                    let strings = call.arguments.args.iter().filter_map(Expr::as_string_literal_expr);
                    self.mentions.attributes.extend(strings.map(|name| hash(name.value.to_str())));
                }
                return self.outside_annotation(expression);
            }
            Expr::StringLiteral(string) => self.string(string),
            Expr::Yield(_) | Expr::YieldFrom(_) => self.has_yield = true,
            _ => {}
        }
        visitor::walk_expr(self, expression);
    }

    fn visit_pattern(&mut self, pattern: &'a ast::Pattern) {
        if let ast::Pattern::MatchClass(class) = pattern {
            self.mentions.attributes.extend(class.arguments.keywords.iter().map(|keyword| hash(&keyword.attr)));
        }
        visitor::walk_pattern(self, pattern);
    }
}
