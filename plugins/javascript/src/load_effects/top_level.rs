//! What one script does at its top level, outside all functions.

use std::collections::{BTreeMap, BTreeSet};

use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_ast::ast::{
    ArrowFunctionExpression, BindingIdentifier, Declaration, ExportDefaultDeclarationKind, Expression, Function,
    Program, PropertyDefinition, Statement, TSInterfaceDeclaration, TSType, UnaryOperator,
};
use oxc_ast_visit::{Visit, walk};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{GetSpan, SourceType};
use oxc_syntax::scope::ScopeFlags;
use probe_sdk::prelude::*;

/// Globals whose calls only make a value.
#[rustfmt::skip]
const BUILT_IN: [&str; 22] = [
    "Array", "BigInt", "Boolean", "Date", "Error", "Intl", "JSON", "Map", "Math", "Number", "Object", "RegExp", "Set", "String",
    "Symbol", "TextDecoder", "TextEncoder", "URL", "Uint8Array", "WeakMap", "WeakSet", "require",
];
const HOSTS: [&str; 6] = ["document", "global", "globalThis", "process", "self", "window"];
const OTHER_GLOBALS: [&str; 5] = ["Infinity", "NaN", "exports", "module", "undefined"];

/// A larger file is taken to act. The parser recurses, so its stack must be able to grow with the text.
const LARGEST_PARSED: usize = 256 << 10;
const STACK_PER_BYTE: usize = 1024;

#[derive(Serialize)]
pub(crate) struct ReadTopLevel;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct TopLevel {
    /// It does something, whatever it imports.
    pub(crate) acts: bool,
    /// It has a syntax error, or uses a name that it has not declared by then. In a file that worked before, that is a
    /// global or syntax that is not known here.
    pub(crate) may_throw: bool,
    /// The specifiers of the modules whose functions it calls to make a value.
    pub(crate) called_imports: BTreeSet<String>,
    /// The specifiers of the imports that take no name.
    pub(crate) bare_imports: BTreeSet<String>,
}

impl Extractor for ReadTopLevel {
    type Facts = TopLevel;

    fn extract(&self, source: &Source<'_>) -> TopLevel {
        let text = source.text();
        let unknown = TopLevel { acts: true, ..TopLevel::default() };
        if text.len() > LARGEST_PARSED {
            return unknown;
        }
        let source_type = match source.extension() {
            "ts" | "mts" | "cts" => SourceType::ts(),
            "tsx" => SourceType::tsx(),
            _ => SourceType::jsx(),
        };
        let stack = (1 << 20) + text.len() * STACK_PER_BYTE;
        stacker::maybe_grow(stack, stack, || {
            let allocator = Allocator::default();
            let options =
                ParseOptions { allow_return_outside_function: true, preserve_parens: false, ..ParseOptions::default() };
            let parsed =
                Parser::new(&allocator, text, source_type.with_unambiguous(true)).with_options(options).parse();
            if parsed.panicked {
                return unknown;
            }
            let mut reader = Reader::new(&parsed.program);
            reader.found.may_throw |= !parsed.diagnostics.is_empty();
            reader.visit_program(&parsed.program);
            reader.found
        })
    }
}

#[derive(Default)]
struct Reader<'a> {
    found: TopLevel,
    /// Each imported name with its specifier.
    imported: BTreeMap<&'a str, &'a str>,
    /// Each name that the file declares, with the offset from which it can be used.
    declared: BTreeMap<&'a str, u32>,
}

impl<'a> Reader<'a> {
    fn new(program: &Program<'a>) -> Self {
        let mut reader = Self::default();
        for statement in &program.body {
            match statement {
                Statement::ImportDeclaration(import) => {
                    let specifier = import.source.value.as_str();
                    reader.found.bare_imports.extend(import.specifiers.is_none().then(|| specifier.to_owned()));
                    reader
                        .imported
                        .extend(import.specifiers.iter().flatten().map(|name| (name.local().name.as_str(), specifier)));
                }
                Statement::ExportDeclaration(export) => reader.declare(&export.declaration),
                Statement::ExportDefaultDeclaration(export) => match &export.declaration {
                    ExportDefaultDeclarationKind::FunctionDeclaration(function) => {
                        reader.add(function.id.as_ref(), false)
                    }
                    ExportDefaultDeclarationKind::ClassDeclaration(class) => reader.add(class.id.as_ref(), true),
                    _ => {}
                },
                other => other.as_declaration().into_iter().for_each(|declaration| reader.declare(declaration)),
            }
        }
        reader
    }

    fn declare(&mut self, declaration: &Declaration<'a>) {
        match declaration {
            Declaration::VariableDeclaration(list) => {
                for name in list.declarations.iter().flat_map(|variable| variable.id.get_binding_identifiers()) {
                    self.add(Some(name), !list.kind.is_var());
                }
            }
            Declaration::ClassDeclaration(class) => self.add(class.id.as_ref(), true),
            Declaration::TSInterfaceDeclaration(_) | Declaration::TSTypeAliasDeclaration(_) => {}
            other => self.add(other.id(), false),
        }
    }

    /// A lexical name cannot be used before its declaration, and a second declaration of it is a syntax error.
    fn add(&mut self, name: Option<&BindingIdentifier<'a>>, is_lexical: bool) {
        let Some(name) = name else { return };
        if self.declared.contains_key(name.name.as_str()) {
            self.found.acts |= is_lexical;
        } else {
            self.declared.insert(name.name.as_str(), if is_lexical { name.span.start } else { 0 });
        }
    }

    /// Whether other modules can see what the name stands for.
    fn is_shared(&self, name: &str) -> bool {
        self.imported.contains_key(name) || HOSTS.contains(&name) || BUILT_IN.contains(&name)
    }

    /// Notes a call whose result is used.
    fn call(&mut self, callee: &Expression<'a>) {
        let name = leftmost(callee).unwrap_or_default();
        match self.imported.get(name) {
            Some(specifier) => _ = self.found.called_imports.insert((*specifier).to_owned()),
            None => self.found.acts |= !BUILT_IN.contains(&name),
        }
    }
}

impl<'a> Visit<'a> for Reader<'a> {
    fn enter_node(&mut self, kind: AstKind<'a>) {
        match kind {
            AstKind::ThrowStatement(_)
            | AstKind::AwaitExpression(_)
            | AstKind::UpdateExpression(_)
            | AstKind::ImportExpression(_) => self.found.acts = true,
            AstKind::UnaryExpression(unary) => {
                let discards = unary.operator == UnaryOperator::Void && !unary.argument.is_literal();
                self.found.acts |= discards || unary.operator == UnaryOperator::Delete;
            }
            AstKind::ExpressionStatement(statement) => match statement.expression.get_inner_expression() {
                Expression::CallExpression(call) => self.found.acts |= !call.pure,
                Expression::NewExpression(new) => self.found.acts |= !new.pure,
                Expression::ChainExpression(_) => self.found.acts = true,
                _ => {}
            },
            AstKind::Decorator(decorator) => self.call(&decorator.expression),
            AstKind::TaggedTemplateExpression(template) => self.call(&template.tag),
            AstKind::NewExpression(new) if !new.pure => self.call(&new.callee),
            AstKind::CallExpression(call) if !call.pure => {
                let changes_its_argument = ["assign", "defineProperty", "defineProperties", "setPrototypeOf"]
                    .iter()
                    .any(|method| call.callee.is_specific_member_access("Object", method));
                let first = call.arguments.first().and_then(|first| leftmost(first.as_expression()?));
                self.found.acts |= changes_its_argument && first.is_some_and(|name| self.is_shared(name));
                self.call(&call.callee);
            }
            AstKind::AssignmentExpression(assignment) => {
                let of_member = assignment.left.as_member_expression().and_then(|member| leftmost(member.object()));
                let name = of_member
                    .or(assignment.left.get_identifier_name().filter(|_| !assignment.left.is_member_expression()));
                self.found.acts |= name.is_some_and(|name| self.is_shared(name));
            }
            AstKind::IdentifierReference(reference) => {
                let name = reference.name.as_str();
                let is_declared = self.declared.get(name).is_some_and(|&from| reference.span().start >= from);
                self.found.may_throw |= !is_declared && !self.is_shared(name) && !OTHER_GLOBALS.contains(&name);
            }
            _ => {}
        }
    }

    // What is inside these does not run on loading.
    fn visit_function(&mut self, _: &Function<'a>, _: ScopeFlags) {}
    fn visit_arrow_function_expression(&mut self, _: &ArrowFunctionExpression<'a>) {}
    fn visit_ts_type(&mut self, _: &TSType<'a>) {}
    fn visit_ts_interface_declaration(&mut self, _: &TSInterfaceDeclaration<'a>) {}
    fn visit_ts_class_implements(&mut self, _: &oxc_ast::ast::TSClassImplements<'a>) {}
    fn visit_export_specifier(&mut self, _: &oxc_ast::ast::ExportSpecifier<'a>) {}

    fn visit_property_definition(&mut self, property: &PropertyDefinition<'a>) {
        if property.r#static {
            walk::walk_property_definition(self, property);
        } else {
            self.visit_decorators(&property.decorators);
        }
    }
}

/// The name that a chain of calls and members starts with.
fn leftmost<'a>(mut expression: &Expression<'a>) -> Option<&'a str> {
    loop {
        expression = match expression.get_inner_expression() {
            Expression::Identifier(name) => return Some(name.name.as_str()),
            Expression::CallExpression(call) => &call.callee,
            Expression::NewExpression(new) => &new.callee,
            other => other.as_member_expression()?.object(),
        };
    }
}
