//! The export statements of one script.

use oxc_ast::AstKind;
use oxc_ast::ast::{
    BindingIdentifier, Declaration, ExportDefaultDeclarationKind, Expression, IdentifierReference, ModuleExportName,
    Statement,
};
use oxc_semantic::{SymbolFlags, SymbolId};
use oxc_span::{GetSpan, Span};
use rustc_hash::FxHashMap;

use crate::summary::imports::{Binding, Import};
use crate::summary::module::{Exported, Home, Module, Star};
use crate::summary::{ParsedFile, commonjs};
use crate::syntax::{Kind, Lexed, Tree, bound_names, lists_exports};

pub(super) fn read<'a>(file: &ParsedFile<'_, 'a>, tree: &Tree<'a>, imports: &[Import<'a>], module: &mut Module) {
    let mut exports = Exports { file, tree, imports, imported: None, module };
    let before = exports.count();
    let body = &tree.program.body;
    for statement in body {
        exports.read_statement(statement);
    }
    if file.only_declares && tree.is_es_module() && !body.iter().any(lists_exports) {
        for declaration in body.iter().filter_map(Statement::as_declaration) {
            if !matches!(declaration, Declaration::TSImportEqualsDeclaration(_)) {
                exports.add_declaration(declaration);
            }
        }
    } else if exports.count() == before {
        commonjs::read(&mut exports);
    }
    if tree.is_mended() {
        module.lost_export = module.lost_export.or_else(|| lost_export(file, tree));
    }
}

pub(super) struct Exports<'e, 'a> {
    file: &'e ParsedFile<'e, 'a>,
    pub(super) tree: &'e Tree<'a>,
    imports: &'e [Import<'a>],
    /// Each imported name with its specifier. Few files export one, so it is made on demand.
    imported: Option<FxHashMap<SymbolId, (&'e Binding<'a>, Span)>>,
    module: &'e mut Module,
}

impl<'e, 'a> Exports<'e, 'a> {
    fn count(&self) -> usize {
        self.module.exports.len() + self.module.stars.len()
    }

    fn read_statement(&mut self, statement: &Statement<'a>) {
        match statement {
            Statement::ExportDeclaration(export) => self.add_declaration(&export.declaration),
            Statement::ExportNamedDeclaration(export) => {
                for item in &export.specifiers {
                    let ModuleExportName::IdentifierReference(local) = &item.local else { continue };
                    let is_type = export.export_kind.is_type() || item.export_kind.is_type();
                    self.add_local(&item.exported.name(), item.exported.span(), local, is_type);
                }
            }
            Statement::ExportFromDeclaration(export) => {
                for item in &export.specifiers {
                    let is_type = export.export_kind.is_type() || item.export_kind.is_type();
                    let home = self.imported(export.source.span, &item.local.name());
                    self.add(&item.exported.name(), item.exported.span(), is_type, home);
                }
            }
            Statement::ExportAllDeclaration(export) => match &export.exported {
                Some(name) => {
                    let home = self.imported(export.source.span, "*");
                    self.add(&name.name(), name.span(), export.export_kind.is_type(), home);
                }
                None => self.add_star(export.source.span, export.export_kind.is_type()),
            },
            Statement::TSExportAssignment(export) => self.add_value("export=", export.span, &export.expression),
            Statement::ExportDefaultDeclaration(export) => {
                let (id, is_type) = match &export.declaration {
                    ExportDefaultDeclarationKind::FunctionDeclaration(function) => (function.id.as_ref(), false),
                    ExportDefaultDeclarationKind::ClassDeclaration(class) => (class.id.as_ref(), false),
                    ExportDefaultDeclarationKind::TSInterfaceDeclaration(interface) => (Some(&interface.id), true),
                    value => return self.add_value("default", export.span, value.to_expression()),
                };
                let home = id.map_or_else(|| self.unnamed(export.span), |id| self.declared_by("default", id));
                self.add("default", export.span, is_type, home);
            }
            _ => {}
        }
    }

    fn add_declaration(&mut self, declaration: &Declaration<'a>) {
        for id in bound_names(declaration) {
            let symbol = id.symbol_id.get();
            let is_type = match declaration {
                Declaration::TSInterfaceDeclaration(_) | Declaration::TSTypeAliasDeclaration(_) => true,
                // A namespace exists at run time only if something in it does.
                Declaration::TSNamespaceDeclaration(_) => {
                    symbol.is_some_and(|symbol| !self.tree.scoping().symbol_flags(symbol).is_value_module())
                }
                Declaration::TSImportEqualsDeclaration(import) => import.import_kind.is_type(),
                _ => false,
            };
            let is_import = matches!(declaration, Declaration::TSImportEqualsDeclaration(_));
            let imported = symbol.filter(|_| is_import).and_then(|symbol| self.import_of(symbol));
            let home = match imported {
                Some((binding, specifier)) => self.imported(specifier, binding.name),
                None => self.declared_by(&id.name, id),
            };
            self.add(&id.name, id.span, is_type, home);
        }
    }

    fn add_value(&mut self, name: &str, statement: Span, value: &Expression<'a>) {
        match value {
            Expression::Identifier(local) => self.add_local(name, statement, local, false),
            _ => self.add(name, statement, false, self.unnamed(statement)),
        }
    }

    /// Exports what another statement declares or imports.
    fn add_local(&mut self, name: &str, at: Span, local: &IdentifierReference<'a>, is_type: bool) {
        let scoping = self.tree.scoping();
        let Some(symbol) = scoping.get_root_binding(local.name) else {
            return self.add(name, at, is_type, self.unnamed(at));
        };
        let flags = scoping.symbol_flags(symbol);
        let is_import = flags.is_import() && !flags.intersects(SymbolFlags::Value);
        match is_import.then(|| self.import_of(symbol)).flatten() {
            Some((binding, specifier)) => {
                self.add(name, at, is_type || binding.is_type, self.imported(specifier, binding.name));
            }
            None => {
                let home = self.declared(name, &local.name, scoping.symbol_span(symbol), Some(symbol));
                self.add(name, at, is_type || !flags.is_value(), home);
            }
        }
    }

    fn import_of(&mut self, symbol: SymbolId) -> Option<(&'e Binding<'a>, Span)> {
        let imports = self.imports;
        let imported = self.imported.get_or_insert_with(|| {
            let mut imported = FxHashMap::default();
            for import in imports {
                for binding in &import.bindings {
                    imported.extend(binding.local.symbol_id.get().map(|symbol| (symbol, (binding, import.specifier))));
                }
            }
            imported
        });
        imported.get(&symbol).copied()
    }

    pub(super) fn add(&mut self, name: &str, at: Span, is_type: bool, home: Home) {
        let line = self.file.place(self.tree, at).line;
        self.module.exports.push(Exported { name: name.to_owned(), line, is_type, home });
    }

    pub(super) fn add_star(&mut self, specifier: Span, is_type: bool) {
        self.module.stars.push(Star { specifier: self.file.place(self.tree, specifier), is_type });
    }

    pub(super) fn imported(&self, specifier: Span, name: &str) -> Home {
        Home::Imported { specifier: self.file.place(self.tree, specifier), name: name.to_owned() }
    }

    /// For a value that has no name but the exported one.
    pub(super) fn unnamed(&self, at: Span) -> Home {
        self.declared("", "", at, None)
    }

    fn declared_by(&self, exported: &str, id: &BindingIdentifier<'a>) -> Home {
        self.declared(exported, &id.name, id.span, id.symbol_id.get())
    }

    pub(super) fn declared(&self, exported: &str, local: &str, at: Span, symbol: Option<SymbolId>) -> Home {
        let is_a_use = |node| !matches!(self.tree.nodes().parent_kind(node), AstKind::ExportSpecifier(_));
        Home::Declared {
            local: (local != exported).then(|| local.to_owned()),
            place: self.file.place(self.tree, at),
            is_used_here: symbol.is_some_and(|symbol| self.tree.references(symbol).any(is_a_use)),
        }
    }
}

/// The line of the first `export` that is in no statement of a mended tree.
fn lost_export(file: &ParsedFile<'_, '_>, tree: &Tree<'_>) -> Option<u32> {
    let code = &file.text[tree.script.range.clone()];
    let lexed = Lexed::of_text(code, tree.script.dialect);
    let tokens = lexed.tokens(code);
    let body = &tree.program.body;
    let is_lost = |&index: &usize| {
        let is_keyword = tokens.kind(index) == Kind::Word
            && tokens.text(index) == "export"
            && !tokens.is_member(index)
            && !matches!(tokens.text(index + 1), ":" | "(" | "?");
        let offset = tokens.offset(index) as u32;
        let around = || body.get(body.partition_point(|statement| statement.span().end <= offset));
        is_keyword && around().is_none_or(|statement| matches!(statement, Statement::EmptyStatement(_)))
    };
    let lost = (0..tokens.len()).find(is_lost)?;
    Some(file.place_at(tree.script.range.start + tokens.offset(lost)).line)
}
