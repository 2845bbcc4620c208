//! How a file stands to the others: whether it is a module, and what it declares for files that do not import it.

use borsh::{BorshDeserialize, BorshSerialize};
use oxc_ast::AstKind;
use oxc_ast::ast::{Declaration, Expression, ImportDeclarationSpecifier, Statement, TSExternalModuleDeclaration};
use probe_sdk::PositionVisitor;

use crate::summary::imports::required;
use crate::summary::{ParsedFile, Part, Place, Slot, commonjs};
use crate::syntax::{Dialect, Tree, bound_names, declaration_in, words};

#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct Linkage {
    /// It has an import or an export statement.
    pub(crate) is_es_module: bool,
    pub(crate) has_export_statement: bool,
    pub(crate) has_namespace_import: bool,
    /// Outside all functions and blocks, it calls `require` or assigns to its exports.
    pub(crate) is_commonjs: bool,
    /// It may export any name: it is a component, uses CommonJS or `export =`, or has a syntax error.
    pub(crate) may_export_more: bool,
    pub(crate) has_syntax_error: bool,
    /// The words of the comments that declare types, which a JavaScript module exports too. Sorted.
    pub(crate) in_type_comments: Vec<String>,
    /// It has `declare global` or `export as namespace`.
    pub(crate) extends_globals: bool,
    pub(crate) declared_modules: Vec<DeclaredModule>,
    /// At its top level. They are global unless it is a module.
    pub(crate) declares_types: bool,
    pub(crate) declares_values: bool,
    /// It starts with `#!`.
    pub(crate) is_command: bool,
    /// One of its statements is a call, a branch or a loop, as in a program that is run for its own sake.
    pub(crate) has_program_statements: bool,
}

/// `declare module "specifier"`.
#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct DeclaredModule {
    pub(crate) specifier: String,
    pub(crate) place: Place,
    /// What its body declares, where `*` stands for any name. `None` without a body.
    pub(crate) names: Option<Vec<String>>,
}

impl Part for Linkage {
    const SLOT: Slot = Slot::Linkage;

    fn read(file: &ParsedFile<'_, '_>) -> Self {
        let mut linkage =
            Self { is_command: file.text.starts_with("#!"), may_export_more: file.is_component(), ..Self::default() };
        for tree in file.trees {
            linkage.is_es_module |= tree.is_es_module();
            linkage.has_syntax_error |= tree.is_mended();
            linkage.may_export_more |= tree.is_mended();
            for statement in &tree.program.body {
                linkage.read_statement(file, tree, statement);
            }
            for object in commonjs::export_objects(tree) {
                let is_bare = matches!(tree.nodes().kind(object), AstKind::IdentifierReference(_));
                linkage.may_export_more |= !is_bare || tree.nodes().parent_kind(object).is_member_expression_kind();
            }
            // A mended statement has lost its calls.
            linkage.has_program_statements |= tree.is_mended() && !linkage.has_export_statement;
            if tree.script.dialect == Dialect::JavaScript {
                linkage.read_type_comments(tree);
            }
        }
        linkage.in_type_comments.sort();
        linkage.in_type_comments.dedup();
        linkage
    }

    fn positions(&mut self, visitor: &mut PositionVisitor) {
        self.declared_modules.iter_mut().for_each(|module| module.place.show_to(visitor));
    }
}

impl Linkage {
    /// Whether it adds to the globals or to another module, even if it is a module itself.
    pub(crate) fn augments(&self) -> bool {
        self.extends_globals || !self.declared_modules.is_empty()
    }

    fn read_statement(&mut self, file: &ParsedFile<'_, '_>, tree: &Tree<'_>, statement: &Statement<'_>) {
        self.has_export_statement |= statement.as_module_declaration().is_some_and(|module| !module.is_import());
        match statement {
            Statement::ImportDeclaration(import) => {
                let mut specifiers = import.specifiers.iter().flatten();
                self.has_namespace_import |= specifiers
                    .any(|specifier| matches!(specifier, ImportDeclarationSpecifier::ImportNamespaceSpecifier(_)));
            }
            Statement::TSExportAssignment(_) => self.may_export_more = true,
            Statement::TSNamespaceExportDeclaration(_) => self.extends_globals = true,
            Statement::ExpressionStatement(statement) => self.read_expression(&statement.expression),
            Statement::IfStatement(_)
            | Statement::TryStatement(_)
            | Statement::ForStatement(_)
            | Statement::ForInStatement(_)
            | Statement::ForOfStatement(_)
            | Statement::WhileStatement(_)
            | Statement::SwitchStatement(_) => self.has_program_statements = true,
            _ => {}
        }
        match declaration_in(statement) {
            None | Some(Declaration::TSImportEqualsDeclaration(_)) => {}
            Some(Declaration::TSGlobalDeclaration(_)) => self.extends_globals = true,
            Some(Declaration::TSExternalModuleDeclaration(module)) => self.declared_modules.push(DeclaredModule {
                specifier: module.id.value.to_string(),
                place: file.place(tree, module.id.span),
                // A mended block has lost its body.
                names: declared_in(module).or_else(|| tree.is_mended().then(|| vec!["*".to_owned()])),
            }),
            Some(Declaration::VariableDeclaration(list)) if !list.declare => {
                self.declares_values = true;
                for value in list.declarations.iter().filter_map(|variable| variable.init.as_ref()) {
                    self.is_commonjs |= starts_with_require(value);
                    self.has_program_statements |=
                        matches!(value.get_inner_expression(), Expression::AwaitExpression(_));
                }
            }
            Some(value @ (Declaration::FunctionDeclaration(_) | Declaration::ClassDeclaration(_)))
                if !value.declare() =>
            {
                self.declares_values = true;
            }
            Some(_) => self.declares_types = true,
        }
    }

    fn read_expression(&mut self, expression: &Expression<'_>) {
        let Expression::AssignmentExpression(assignment) = expression else {
            self.is_commonjs |= starts_with_require(expression);
            self.has_program_statements |= !expression.is_identifier_reference() && !expression.is_literal();
            return;
        };
        let Some(target) = assignment.left.as_member_expression() else { return };
        let object = target.object();
        let is_export = object.is_specific_id("exports")
            || object.is_specific_member_access("module", "exports")
            || target.is_specific_member_access("module", "exports");
        self.is_commonjs |= is_export || starts_with_require(&assignment.right);
        self.has_program_statements |= !is_export;
    }

    fn read_type_comments(&mut self, tree: &Tree<'_>) {
        for comment in &tree.program.comments {
            let text = comment.span.source_text(tree.program.source_text);
            if text.starts_with("/**") && (text.contains("@typedef") || text.contains("@callback")) {
                self.in_type_comments.extend(words(text).filter(|word| !word.is_empty()).map(str::to_owned));
            }
        }
    }
}

/// Whether it is `require("m")`, or a chain of members and calls on that.
fn starts_with_require(mut value: &Expression<'_>) -> bool {
    loop {
        value = match value {
            Expression::CallExpression(call) if required(call).is_some() => return true,
            Expression::CallExpression(call) => &call.callee,
            _ if let Some(member) = value.as_member_expression() => member.object(),
            _ => return false,
        };
    }
}

fn declared_in(module: &TSExternalModuleDeclaration<'_>) -> Option<Vec<String>> {
    let mut names = Vec::new();
    for statement in &module.body.as_ref()?.body {
        match statement {
            Statement::ExportAllDeclaration(_) | Statement::TSExportAssignment(_) => names.push("*"),
            Statement::ExportDefaultDeclaration(_) => names.push("default"),
            Statement::ExportNamedDeclaration(export) => {
                names.extend(export.specifiers.iter().map(|item| item.exported.name().as_str()));
            }
            Statement::ExportFromDeclaration(export) => {
                names.extend(export.specifiers.iter().map(|item| item.exported.name().as_str()));
            }
            _ => names.extend(declaration_in(statement).into_iter().flat_map(bound_names).map(|id| id.name.as_str())),
        }
    }
    Some(names.into_iter().map(str::to_owned).collect())
}
