//! Import and export statements.

use oxc_ast::ast::{
    ExportDefaultDeclarationKind, ImportDeclaration, ImportDeclarationSpecifier, ModuleExportName, Statement,
};

use oxc_ast_visit::Visit;

use super::calls::Function;
use super::opaque::Effects;
use super::{Evaluator, ExportedVariable, Variable};
use crate::configs::value::{Property, Reference, Value};
use crate::syntax::bound_names;

impl<'a> Evaluator<'a> {
    /// The export `name` of a module, or all of it.
    pub(super) fn imported(&mut self, specifier: &str, name: Option<&str>) -> Value {
        // Real specifiers are shorter, and each imported name keeps a copy.
        const LONGEST_SPECIFIER: usize = 256;
        let specifier = &specifier[..specifier.floor_char_boundary(LONGEST_SPECIFIER)];
        self.imports.push(specifier.to_owned());
        let members = Vec::from_iter(name.map(str::to_owned));
        Value::Outside(Reference { specifier: Some(specifier.to_owned()), members })
    }

    pub(super) fn import(&mut self, import: &ImportDeclaration<'_>) {
        for specifier in import.specifiers.iter().flatten() {
            let name = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(named) => Some(named.imported.name().as_str()),
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => Some("default"),
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => None,
            };
            let value = self.imported(&import.source.value, name);
            self.define(specifier.local(), Variable { value, is_passed_on: true });
        }
    }

    pub(super) fn export(&mut self, statement: &'a Statement<'a>) {
        match statement {
            Statement::ExportDefaultDeclaration(export) => {
                let value = match &export.declaration {
                    ExportDefaultDeclarationKind::FunctionDeclaration(function) => {
                        let Some(function) = Function::of_declaration(function) else { return };
                        self.result_of(function)
                    }
                    other if let Some(expression) = other.as_expression() => self.expression(expression),
                    _ => {
                        Effects(self).visit_export_default_declaration(export);
                        self.unknown(export.span, Vec::new())
                    }
                };
                self.exports.push(Property::certain("default", value));
            }
            Statement::TSExportAssignment(export) => {
                let value = self.expression(&export.expression);
                self.exports.push(Property::certain("default", value));
            }
            Statement::ExportDeclaration(export) => {
                self.declaration(&export.declaration);
                for name in bound_names(&export.declaration) {
                    let Some(symbol) = name.symbol_id.get() else { continue };
                    self.exported_variables.push(ExportedVariable {
                        name: name.name.to_string(),
                        symbol,
                        span: name.span,
                    });
                }
            }
            Statement::ExportNamedDeclaration(export) => {
                for specifier in &export.specifiers {
                    let ModuleExportName::IdentifierReference(local) = &specifier.local else { continue };
                    let Some(symbol) = self.symbol(local) else { continue };
                    let name = specifier.exported.name().to_string();
                    self.exported_variables.push(ExportedVariable { name, symbol, span: specifier.span });
                }
            }
            Statement::ExportFromDeclaration(export) => {
                for specifier in &export.specifiers {
                    let value = self.imported(&export.source.value, Some(&specifier.local.name()));
                    self.exports.push(Property::certain(&specifier.exported.name(), value));
                }
            }
            Statement::ExportAllDeclaration(export) => {
                let value = self.imported(&export.source.value, None);
                self.exports.push(Property::spread(value));
            }
            _ => {}
        }
    }
}
