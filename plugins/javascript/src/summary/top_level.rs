//! What one script does at its top level, outside all functions.

use borsh::{BorshDeserialize, BorshSerialize};
use oxc_ast::AstKind;
use oxc_ast::ast::{
    ArrowFunctionExpression, AssignmentTarget, ExportSpecifier, Expression, Function, IdentifierReference,
    PropertyDefinition, Statement, TSClassImplements, TSInterfaceDeclaration, TSType, UnaryOperator,
};
use oxc_ast_visit::{Visit, walk};
use oxc_semantic::{ScopeFlags, SymbolFlags};
use oxc_span::Span;
use probe_sdk::PositionVisitor;

use crate::summary::{ParsedFile, Part, Place, Slot};
use crate::syntax::{Syntax, Tree};

/// Globals whose calls only make a value.
#[rustfmt::skip]
const BUILT_IN: [&str; 22] = [
    "Array", "BigInt", "Boolean", "Date", "Error", "Intl", "JSON", "Map", "Math", "Number", "Object", "RegExp", "Set", "String",
    "Symbol", "TextDecoder", "TextEncoder", "URL", "Uint8Array", "WeakMap", "WeakSet", "require",
];
const HOSTS: [&str; 6] = ["document", "global", "globalThis", "process", "self", "window"];
const OTHER_GLOBALS: [&str; 5] = ["Infinity", "NaN", "exports", "module", "undefined"];

#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct TopLevel {
    /// It does something, whatever it imports. The other fields may then be incomplete.
    pub(crate) acts: bool,
    /// It has a syntax error, or uses a name that it has not declared by then. In a file that worked before, that is a
    /// global or syntax that is not known here.
    pub(crate) may_throw: bool,
    /// The specifiers of the modules whose functions it calls to make a value.
    pub(crate) called_imports: Vec<Place>,
    /// The specifiers of the imports that take no name.
    pub(crate) bare_imports: Vec<Place>,
}

impl Part for TopLevel {
    const SLOT: Slot = Slot::TopLevel;

    fn read(file: &ParsedFile<'_, '_>) -> Self {
        // A component's script runs when it is rendered, and nothing in a declaration file runs.
        let Some(tree) = file.trees.first().filter(|_| !file.is_component() && !file.only_declares) else {
            return Self::default();
        };
        let found =
            Self { acts: tree.is_mended(), may_throw: !matches!(tree.syntax, Syntax::Valid), ..Self::default() };
        let mut reader = Reader { file, tree, found };
        for statement in &tree.program.body {
            match statement {
                _ if reader.found.acts => break,
                Statement::ImportDeclaration(import) if import.specifiers.is_none() => {
                    reader.found.bare_imports.push(file.place(tree, import.source.span));
                }
                Statement::ImportDeclaration(_) => {}
                _ => reader.visit_statement(statement),
            }
        }
        reader.found.called_imports.sort();
        reader.found.called_imports.dedup();
        reader.found
    }

    fn positions(&mut self, visitor: &mut PositionVisitor) {
        self.called_imports.iter_mut().chain(&mut self.bare_imports).for_each(|place| place.show_to(visitor));
    }
}

struct Reader<'r, 'a> {
    file: &'r ParsedFile<'r, 'a>,
    tree: &'r Tree<'a>,
    found: TopLevel,
}

impl<'a> Reader<'_, 'a> {
    /// The specifier of the import statement that declares a name.
    fn specifier_of(&self, name: &IdentifierReference<'a>) -> Option<Span> {
        let declaration = self.tree.scoping().symbol_declaration(self.tree.symbol_of(name)?);
        Some(self.tree.nodes().parent_kind(declaration).as_import_declaration()?.source.span)
    }

    /// Whether other modules can see what the name stands for. A variable that is named like a global may well hold it.
    fn is_shared(&self, name: &IdentifierReference<'a>) -> bool {
        self.specifier_of(name).is_some()
            || HOSTS.contains(&name.name.as_str())
            || BUILT_IN.contains(&name.name.as_str())
    }

    /// Whether the file has declared the name by the time that it is used.
    fn is_declared(&self, name: &IdentifierReference<'a>) -> bool {
        let scoping = self.tree.scoping();
        self.tree.symbol_of(name).is_some_and(|symbol| {
            let is_lexical =
                scoping.symbol_flags(symbol).intersects(SymbolFlags::BlockScopedVariable | SymbolFlags::Class);
            !is_lexical || scoping.symbol_span(symbol).start <= name.span.start
        })
    }

    /// Notes a call whose result is used.
    fn call(&mut self, callee: &Expression<'a>) {
        let name = leftmost(callee);
        match name.and_then(|name| self.specifier_of(name)) {
            Some(specifier) => self.found.called_imports.push(self.file.place(self.tree, specifier)),
            None => self.found.acts |= name.is_none_or(|name| !BUILT_IN.contains(&name.name.as_str())),
        }
    }
}

impl<'a> Visit<'a> for Reader<'_, 'a> {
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
                let name = match &assignment.left {
                    AssignmentTarget::AssignmentTargetIdentifier(name) => Some(&**name),
                    target => target.as_member_expression().and_then(|member| leftmost(member.object())),
                };
                self.found.acts |= name.is_some_and(|name| self.is_shared(name));
            }
            AstKind::IdentifierReference(name) => {
                self.found.may_throw |=
                    !self.is_declared(name) && !self.is_shared(name) && !OTHER_GLOBALS.contains(&name.name.as_str());
            }
            _ => {}
        }
    }

    // What is inside these does not run on loading.
    fn visit_function(&mut self, _: &Function<'a>, _: ScopeFlags) {}
    fn visit_arrow_function_expression(&mut self, _: &ArrowFunctionExpression<'a>) {}
    fn visit_ts_type(&mut self, _: &TSType<'a>) {}
    fn visit_ts_interface_declaration(&mut self, _: &TSInterfaceDeclaration<'a>) {}
    fn visit_ts_class_implements(&mut self, _: &TSClassImplements<'a>) {}
    fn visit_export_specifier(&mut self, _: &ExportSpecifier<'a>) {}

    fn visit_property_definition(&mut self, property: &PropertyDefinition<'a>) {
        if property.r#static {
            walk::walk_property_definition(self, property);
        } else {
            self.visit_decorators(&property.decorators);
        }
    }
}

/// The name that a chain of calls and members starts with.
fn leftmost<'e, 'a>(mut expression: &'e Expression<'a>) -> Option<&'e IdentifierReference<'a>> {
    loop {
        expression = match expression.get_inner_expression() {
            Expression::Identifier(name) => return Some(name),
            Expression::CallExpression(call) => &call.callee,
            Expression::NewExpression(new) => &new.callee,
            other => other.as_member_expression()?.object(),
        };
    }
}
