//! The statements of a module or a namespace that declare something.

use std::collections::BTreeSet;
use std::ops::Range;

use oxc_ast::ast::{
    self, AssignmentExpression, AssignmentTarget, BindingPattern, ExportDefaultDeclarationKind, Expression, Function,
    Program, Statement, TSNamespaceDeclaration, TSNamespaceDeclarationBody, TSType, VariableDeclaration,
};
use oxc_span::{GetSpan, Span};
use probe_sdk::Outline;
use probe_sdk::facts::{Declaration, DeclarationKind};

use crate::summary::declarations::literals;
use crate::syntax::Script;

pub(crate) struct Reader<'a> {
    outline: Outline<'a>,
    /// The parser's offsets count from here.
    script_start: usize,
    /// The string values, which no signature shows.
    literals: Vec<Range<usize>>,
    /// The top-level names that a later statement exports.
    pub(crate) exported_later: BTreeSet<String>,
}

/// What the code around a declaration says about it.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    /// All of it, with an `export` before it.
    pub(crate) extent: Span,
    pub(crate) container: Option<&'a str>,
    pub(crate) is_exported: bool,
    pub(crate) is_assigned: bool,
}

/// A declaration's name, and where that stands.
pub(crate) type Name<'a> = (&'a str, Span);

impl<'a> Reader<'a> {
    pub(crate) fn read(text: &'a str, script: &Script, program: &Program<'_>) -> Vec<Declaration> {
        let start = script.range.start;
        let comments = program.comments.iter().map(|comment| comment.span);
        let comments = comments.map(|span| start + span.start as usize..start + span.end as usize).collect();
        let mut reader = Self {
            outline: Outline::new(text, comments),
            script_start: start,
            literals: literals::ranges(program, start),
            exported_later: BTreeSet::new(),
        };
        reader.statements(&program.body, None, false);
        let mut declarations = reader.outline.finish();
        for declaration in declarations.iter_mut().filter(|declaration| declaration.container.is_none()) {
            declaration.exported |= reader.exported_later.contains(&declaration.name);
        }
        declarations
    }

    /// Returns its full name.
    pub(crate) fn add(&mut self, kind: DeclarationKind, name: Name<'_>, place: Place<'_>, signature: &str) -> String {
        let at = |offset: u32| self.script_start + offset as usize;
        let name_offset = at(name.1.start);
        let extent = at(place.extent.start)..at(place.extent.end);
        let added = self.outline.add(kind, name.0, name_offset, extent, signature);
        added.container = place.container.map(str::to_owned);
        added.exported = place.is_exported;
        added.assigned = place.is_assigned;
        added.full_name().into_owned()
    }

    pub(crate) fn code(&self, start: u32, end: u32) -> String {
        let range = self.script_start + start as usize..self.script_start + end as usize;
        self.outline.code_without(range, &self.literals)
    }

    /// In an ambient block, all is exported without a word.
    fn statements(&mut self, statements: &[Statement<'_>], container: Option<&str>, is_ambient: bool) {
        for statement in statements {
            let place = Place { extent: statement.span(), container, is_exported: is_ambient, is_assigned: false };
            let exported = Place { is_exported: true, ..place };
            match statement {
                Statement::ExportDeclaration(export) => self.declaration(&export.declaration, exported),
                Statement::ExportDefaultDeclaration(export) => self.default_export(&export.declaration, exported),
                Statement::ExportNamedDeclaration(export) => {
                    self.exported_later.extend(export.specifiers.iter().map(|name| name.local.name().to_string()));
                }
                Statement::TSExportAssignment(export) => self.export_value(&export.expression, exported),
                Statement::ExpressionStatement(statement) => match &statement.expression {
                    Expression::AssignmentExpression(assignment) => {
                        self.assignment(assignment, Place { is_assigned: true, ..place })
                    }
                    Expression::CallExpression(call) => self.callback(call, place),
                    _ => {}
                },
                _ => {
                    if let Some(declaration) = statement.as_declaration() {
                        self.declaration(declaration, place);
                    }
                }
            }
        }
    }

    fn declaration(&mut self, declaration: &ast::Declaration<'_>, place: Place<'_>) {
        let start = place.extent.start;
        match declaration {
            ast::Declaration::VariableDeclaration(variables) => self.variables(variables, place),
            ast::Declaration::FunctionDeclaration(function) => self.function(function, place),
            ast::Declaration::ClassDeclaration(class) => {
                let name = class.id.as_ref().map_or_else(|| self.default_name(place), |id| (&id.name, id.span));
                self.class(class, name, place);
            }
            ast::Declaration::TSInterfaceDeclaration(interface) => self.interface(interface, place),
            ast::Declaration::TSTypeAliasDeclaration(alias) => {
                let name = (alias.id.name.as_str(), alias.id.span);
                if let TSType::TSTypeLiteral(literal) = &alias.type_annotation {
                    let signature = self.code(start, literal.span.start) + "{…}";
                    let container = self.add(DeclarationKind::Type, name, place, &signature);
                    self.type_members(&literal.members, &container);
                } else {
                    self.add(DeclarationKind::Type, name, place, &self.code(start, place.extent.end));
                }
            }
            ast::Declaration::TSEnumDeclaration(enumeration) => {
                let name = (enumeration.id.name.as_str(), enumeration.id.span);
                let container = self.add(DeclarationKind::Enum, name, place, &self.code(start, name.1.end));
                for member in &enumeration.body.members {
                    let name = member.id.static_name();
                    let place = Place::member(member.span, &container);
                    self.add(DeclarationKind::Property, (&name, member.id.span()), place, &name);
                }
            }
            ast::Declaration::TSNamespaceDeclaration(namespace) => self.namespace(namespace, place),
            ast::Declaration::TSExternalModuleDeclaration(module) => {
                let name = (module.id.value.as_str(), module.id.span);
                let container = self.add(DeclarationKind::Namespace, name, place, &self.code(start, name.1.end));
                if let Some(block) = &module.body {
                    self.statements(&block.body, Some(&container), true);
                }
            }
            ast::Declaration::TSGlobalDeclaration(global) => {
                let container =
                    self.add(DeclarationKind::Namespace, ("global", global.global_span), place, "declare global");
                self.statements(&global.body.body, Some(&container), true);
            }
            ast::Declaration::TSImportEqualsDeclaration(_) => {}
        }
    }

    fn namespace(&mut self, namespace: &TSNamespaceDeclaration<'_>, place: Place<'_>) {
        let name = &namespace.id;
        let signature = self.code(place.extent.start, namespace.id.span.end);
        let container = self.add(DeclarationKind::Namespace, (&name.name, name.span), place, &signature);
        match &namespace.body {
            TSNamespaceDeclarationBody::TSModuleBlock(block) => {
                self.statements(&block.body, Some(&container), namespace.declare);
            }
            TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => {
                self.namespace(inner, Place::member(inner.span, &container));
            }
        }
    }

    fn function(&mut self, function: &Function<'_>, place: Place<'_>) {
        let name = function.id.as_ref().map_or_else(|| self.default_name(place), |id| (&id.name, id.span));
        self.add(DeclarationKind::Function, name, place, &self.code(place.extent.start, end_of_head(function)));
    }

    fn variables(&mut self, variables: &VariableDeclaration<'_>, place: Place<'_>) {
        let Some(first) = variables.declarations.first() else { return };
        let keywords = self.code(place.extent.start, first.span.start);
        for variable in &variables.declarations {
            if variable.init.as_ref().is_some_and(is_an_import) && !place.is_exported {
                continue;
            }
            let start = if variable.span == first.span { place.extent.start } else { variable.span.start };
            let place = Place { extent: Span::new(start, variable.span.end), ..place };
            let BindingPattern::BindingIdentifier(id) = &variable.id else {
                for id in variable.id.get_binding_identifiers() {
                    let signature = format!("{keywords}{{ {} }}", id.name);
                    self.add(
                        DeclarationKind::Binding,
                        (&id.name, id.span),
                        Place { extent: id.span, ..place },
                        &signature,
                    );
                }
                continue;
            };
            let head_end = variable.type_annotation.as_ref().map_or(id.span.end, |annotation| annotation.span.end);
            let head = keywords.clone() + &self.code(id.span.start, head_end);
            self.holder((&id.name, id.span), place, &head, " = ", variable.init.as_ref());
        }
    }

    fn default_export(&mut self, export: &ExportDefaultDeclarationKind<'_>, place: Place<'_>) {
        match export {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => self.function(function, place),
            ExportDefaultDeclarationKind::ClassDeclaration(class) => {
                let name = class.id.as_ref().map_or_else(|| self.default_name(place), |id| (&id.name, id.span));
                self.class(class, name, place);
            }
            ExportDefaultDeclarationKind::TSInterfaceDeclaration(interface) => self.interface(interface, place),
            _ => self.export_value(export.to_expression(), place),
        }
    }

    /// A value that stands for the whole module, or is its default export.
    fn export_value(&mut self, value: &Expression<'_>, place: Place<'_>) {
        self.export_names_in(value);
        if !value.get_inner_expression().is_identifier_reference() {
            let head = self.code(place.extent.start, value.span().start);
            let own_name = match value {
                Expression::FunctionExpression(function) => function.id.as_ref(),
                Expression::ClassExpression(class) => class.id.as_ref(),
                _ => None,
            };
            let name = own_name.map_or_else(|| self.default_name(place), |id| (&id.name, id.span));
            self.holder(name, place, head.trim_end(), " ", Some(value));
        }
    }

    /// The declarations that an exported value is, wraps as in `memo(Button)`, or lists.
    fn export_names_in(&mut self, value: &Expression<'_>) {
        match value.get_inner_expression() {
            Expression::Identifier(name) => _ = self.exported_later.insert(name.name.to_string()),
            Expression::CallExpression(call) => {
                if let Some(first) = call.arguments.first().and_then(|argument| argument.as_expression()) {
                    self.export_names_in(first);
                }
            }
            Expression::ObjectExpression(object) => {
                let values = object.properties.iter().filter_map(|property| Some(&property.as_property()?.value));
                self.exported_later
                    .extend(values.filter_map(|value| Some(value.get_identifier_reference()?.name.to_string())));
            }
            _ => {}
        }
    }

    /// CommonJS exports, and a function that is put on an object or a prototype.
    fn assignment(&mut self, assignment: &AssignmentExpression<'_>, place: Place<'_>) {
        let AssignmentTarget::StaticMemberExpression(target) = &assignment.left else { return };
        let object = target.object.span();
        let value = &assignment.right;
        let object = self.code(object.start, object.end);
        let head = self.code(target.span.start, target.span.end);
        let name = (target.property.name.as_str(), target.property.span);
        let exported = Place { is_exported: true, ..place };
        if head == "module.exports" {
            self.export_value(value, exported);
        } else if !matches!(object.as_str(), "exports" | "module.exports") {
            if value.is_function() {
                let place = Place { container: Some(object.trim_end_matches(".prototype")), ..exported };
                self.holder(name, place, &head, " = ", Some(value));
            }
        } else if value.is_specific_id(name.0) {
            self.export_names_in(value);
        } else {
            self.holder(name, exported, &head, " = ", Some(value));
        }
    }

    /// What has no name goes by `default`, and stands where that word does.
    fn default_name(&self, place: Place<'_>) -> Name<'static> {
        const START: &str = "export default";
        let start = place.extent.start;
        let has_the_word = self.code(start, start + START.len() as u32) == START;
        ("default", Span::empty(if has_the_word { start + "export ".len() as u32 } else { start }))
    }
}

impl<'a> Place<'a> {
    /// A public member of `container`.
    pub(crate) fn member(extent: Span, container: &'a str) -> Self {
        Self { extent, container: Some(container), is_exported: true, is_assigned: false }
    }
}

/// Where a function's body starts, or without one where it ends.
pub(crate) fn end_of_head(function: &Function<'_>) -> u32 {
    function.body.as_ref().map_or(function.span.end, |body| body.span.start)
}

/// `require("a")`, `await import("a")`, or a part of one.
fn is_an_import(value: &Expression<'_>) -> bool {
    match value.get_inner_expression() {
        Expression::CallExpression(call) => call.callee.is_specific_id("require"),
        Expression::AwaitExpression(awaited) => matches!(awaited.argument, Expression::ImportExpression(_)),
        Expression::StaticMemberExpression(member) => is_an_import(&member.object),
        _ => false,
    }
}
