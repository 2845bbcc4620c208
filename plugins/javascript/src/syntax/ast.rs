//! Small questions about oxc's nodes that several readers ask.

use oxc_ast::ast::{BindingIdentifier, Declaration, Expression, Statement};

/// The value of a string, or of a template without substitutions.
pub(crate) fn constant_string<'a>(expression: &Expression<'a>) -> Option<&'a str> {
    match expression {
        Expression::StringLiteral(literal) => Some(literal.value.as_str()),
        Expression::TemplateLiteral(template) => template.single_quasi().map(|text| text.as_str()),
        _ => None,
    }
}

/// The declaration that a statement is, or that follows its `export`.
pub(crate) fn declaration_in<'s, 'a>(statement: &'s Statement<'a>) -> Option<&'s Declaration<'a>> {
    match statement {
        Statement::ExportDeclaration(export) => Some(&export.declaration),
        _ => statement.as_declaration(),
    }
}

/// The names that a declaration binds.
pub(crate) fn bound_names<'d, 'a>(declaration: &'d Declaration<'a>) -> Vec<&'d BindingIdentifier<'a>> {
    match declaration {
        Declaration::VariableDeclaration(list) => {
            list.declarations.iter().flat_map(|variable| variable.id.get_binding_identifiers()).collect()
        }
        _ => Vec::from_iter(declaration.id()),
    }
}

/// In a declaration file, such a statement makes the declarations without `export` private.
pub(crate) fn lists_exports(statement: &Statement<'_>) -> bool {
    match statement {
        Statement::ExportDefaultDeclaration(export) => export.declaration.is_expression(),
        Statement::ExportNamedDeclaration(_)
        | Statement::ExportFromDeclaration(_)
        | Statement::ExportAllDeclaration(_)
        | Statement::TSExportAssignment(_) => true,
        _ => false,
    }
}
