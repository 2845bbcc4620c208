//! Turns a file's top-level statements into items, and links those by the names they use.

use std::collections::{BTreeMap, BTreeSet};

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::{GetSpan, Span};
use probe_sdk::{Digest, Hasher};
use rustc_hash::{FxHashMap, FxHashSet};

use super::digests::{self, Comments};
use super::effects::{class_has_effects, declaration_has_effects, dotted_root, has_effects};
use super::scan::Scan;
use super::slicer::{File, Slice, Slicer, bound_names};
use super::{Item, Load, Star, Surface, Taken, USUAL_JSX_FACTORIES};
use crate::syntax::{Tree, declaration_in, lists_exports};

/// `None` if the file must be opaque.
pub(super) fn surface<'a>(tree: &Tree<'a>, only_declares: bool) -> Option<Surface> {
    let program = tree.program;
    let comments = Comments::of(program);
    let file = File {
        text: program.source_text,
        is_javascript: program.source_type.is_javascript(),
        scan: Scan::of(program),
        jsx_factories: USUAL_JSX_FACTORIES.into_iter().chain(comments.jsx_factories()).collect(),
    };
    let is_module = tree.is_es_module();
    let is_var = |list: &&VariableDeclaration<'_>| list.kind.is_var();
    let has_hoisted_var = file.scan.file_level_vars > program.body.iter().filter_map(variables).filter(is_var).count();
    // Assignments and comments can declare things there, by rules that are not followed here.
    let is_dynamic = file.is_javascript && (!is_module || file.scan.names_commonjs || comments.have_tags());
    if has_hoisted_var || is_dynamic || program.body.iter().any(has_import_options) {
        return None;
    }

    let mut builder = Builder {
        file: &file,
        comments: &comments,
        is_module,
        exports_everything: only_declares && !program.body.iter().any(lists_exports),
        statement: program.directives.len() as u32,
        inferred_variables: program.body.iter().filter_map(variables).flat_map(inferred_names).collect(),
        drafts: Vec::new(),
        surface: Surface::default(),
        hidden: Vec::new(),
    };
    let mut start = 0;
    for statement in &program.body {
        builder.add_statement(statement, Span::new(start, statement.span().end))?;
        builder.statement += 1;
        start = statement.span().end;
    }
    Some(builder.finish(program))
}

/// An item whose names are not linked yet.
struct Draft<'a> {
    item: Item,
    role: Role,
    declares: Vec<&'a str>,
    references: BTreeSet<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// One name of an import or export statement.
    Alias,
    Type,
    /// The statements around it can narrow or extend its type.
    Value,
    /// The value of a variable with a written type. It narrows the variable, in its own file only.
    Initializer,
    /// A statement or variable that can narrow or extend others.
    Effect,
}

struct Builder<'f, 'a> {
    file: &'f File<'a>,
    comments: &'f Comments<'a>,
    is_module: bool,
    /// Whether a declaration without `export` can be imported.
    exports_everything: bool,
    /// The place of the current statement. To the compiler, `"use strict"` is one too.
    statement: u32,
    /// The top-level variables with no written type.
    inferred_variables: FxHashSet<&'a str>,
    drafts: Vec<Draft<'a>>,
    surface: Surface,
    hidden: Vec<Span>,
}

impl<'a> Builder<'_, 'a> {
    /// `extent` includes the comments before the statement. `None` if the file must be opaque.
    fn add_statement(&mut self, statement: &'a Statement<'a>, extent: Span) -> Option<()> {
        match statement {
            Statement::TSExportAssignment(_) | Statement::TSNamespaceExportDeclaration(_) => return None,
            Statement::ImportDeclaration(import) => self.add_import(import),
            Statement::ExportNamedDeclaration(export) => {
                for specifier in &export.specifiers {
                    let is_type_only = export.export_kind.is_type() || specifier.export_kind.is_type();
                    let alias = self.add_alias(&[&specifier.exported.name(), &specifier.local.name()], is_type_only);
                    self.drafts[alias].references.insert(specifier.local.name().as_str());
                    self.export(&specifier.exported.name(), alias);
                }
            }
            Statement::ExportFromDeclaration(export) => {
                for specifier in &export.specifiers {
                    let is_type_only = export.export_kind.is_type() || specifier.export_kind.is_type();
                    let taken = Taken::Export(specifier.local.name().to_string());
                    self.add_reexport(&specifier.exported.name(), Load::new(&export.source.value, taken), is_type_only);
                }
            }
            Statement::ExportAllDeclaration(export) => {
                let specifier = export.source.value.as_str();
                let is_type_only = export.export_kind.is_type();
                if let Some(name) = &export.exported {
                    self.add_reexport(&name.name(), Load::new(specifier, Taken::Everything), is_type_only);
                } else {
                    self.surface.loads.insert(Load::new(specifier, Taken::Nothing));
                    self.surface.stars.push(Star { specifier: specifier.to_owned(), is_type_only });
                }
            }
            Statement::ExportDefaultDeclaration(export) => self.add_default_export(export, extent),
            Statement::ExportDeclaration(export) => self.add_declaration(&export.declaration, extent, true),
            Statement::ExpressionStatement(inner) if self.is_plain_call(&inner.expression) => {
                self.hidden.push(inner.span)
            }
            Statement::ExpressionStatement(inner) => {
                let slice = Slicer::run(self.file, |slicer| slicer.statement_with(inner));
                if slice.structure.is_empty() {
                    self.hidden.push(inner.span);
                } else {
                    let item = self.add_slice(slice, extent, Role::Effect, Vec::new());
                    // It may add a property to a global function.
                    let is_assignment = matches!(inner.expression, Expression::AssignmentExpression(_));
                    self.drafts[item].item.is_global = is_assignment && !self.is_module;
                }
            }
            _ if let Some(declaration) = statement.as_declaration() => {
                self.add_declaration(declaration, extent, self.exports_everything);
            }
            _ => {
                let slice = Slicer::run(self.file, |slicer| slicer.visit_statement(statement));
                self.add_slice(slice, extent, Role::Effect, Vec::new());
            }
        }
        Some(())
    }

    /// A call such as `router.get()` asserts nothing unless `router` has a written type.
    fn is_plain_call(&self, expression: &Expression<'a>) -> bool {
        let Expression::CallExpression(call) = expression else { return false };
        let Some(Expression::Identifier(root)) = dotted_root(&call.callee) else { return false };
        self.inferred_variables.contains(root.name.as_str()) && !has_effects(expression)
    }

    fn add_import(&mut self, import: &'a ImportDeclaration<'a>) {
        let specifier = import.source.value.as_str();
        self.surface.loads.insert(Load::new(specifier, Taken::Nothing));
        let attributes = import.with_clause.as_ref().map_or("", |clause| clause.span.source_text(self.file.text));
        for binding in import.specifiers.iter().flatten() {
            let (taken, is_type_only) = match binding {
                ImportDeclarationSpecifier::ImportSpecifier(named) => {
                    (Taken::Export(named.imported.name().to_string()), named.import_kind.is_type())
                }
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => (Taken::Export("default".to_owned()), false),
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => (Taken::Everything, false),
            };
            let local = binding.local().name.as_str();
            let alias = self.add_alias(&[local, attributes], is_type_only || import.import_kind.is_type());
            self.drafts[alias].declares.push(local);
            self.drafts[alias].item.loads.insert(Load::new(specifier, taken));
        }
    }

    fn add_reexport(&mut self, name: &str, load: Load, is_type_only: bool) {
        let alias = self.add_alias(&[name], is_type_only);
        self.drafts[alias].item.loads.insert(load);
        self.export(name, alias);
    }

    fn add_default_export(&mut self, export: &'a ExportDefaultDeclaration<'a>, extent: Span) {
        let id = match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.id.as_ref(),
            ExportDefaultDeclarationKind::ClassDeclaration(class) => class.id.as_ref(),
            ExportDefaultDeclarationKind::TSInterfaceDeclaration(interface) => Some(&interface.id),
            _ => None,
        };
        let is_class_with_effects = matches!(&export.declaration, ExportDefaultDeclarationKind::ClassDeclaration(class) if class_has_effects(class));
        let role = match export.declaration.as_expression() {
            _ if is_class_with_effects => Role::Effect,
            // In parentheses, which the tree does not show, the name is a value that statements can narrow.
            Some(Expression::Identifier(_)) if !export.span.source_text(self.file.text).contains('(') => Role::Alias,
            Some(value) if has_effects(value) => Role::Effect,
            _ => Role::Value,
        };
        let slice = Slicer::run(self.file, |slicer| slicer.visit_export_default_declaration(export));
        let item = self.add_slice(slice, extent, role, id.map(|id| id.name.as_str()).into_iter().collect());
        self.export("default", item);
    }

    fn add_declaration(&mut self, declaration: &'a Declaration<'a>, mut extent: Span, is_exported: bool) {
        let names = match declaration {
            Declaration::VariableDeclaration(list) => bound_names(list),
            _ => declaration.id().map(|id| id.name.as_str()).into_iter().collect(),
        };
        let role = match declaration {
            Declaration::TSTypeAliasDeclaration(_) | Declaration::TSInterfaceDeclaration(_) => Role::Type,
            _ if declaration_has_effects(declaration) => Role::Effect,
            _ => Role::Value,
        };
        let is_ambient =
            matches!(declaration, Declaration::TSGlobalDeclaration(_) | Declaration::TSExternalModuleDeclaration(_));
        let is_global = is_ambient || !self.is_module;

        let mut slice = match annotated_variable(declaration).filter(|_| role == Role::Value) {
            Some((annotation, value)) => {
                let hidden_before = self.hidden.len();
                let initializer = Slicer::run(self.file, |slicer| slicer.visit_expression(value));
                self.add_slice(initializer, value.span(), Role::Initializer, names.clone());
                // Users of the variable see members of its written type, never those of the value.
                self.hidden.truncate(hidden_before);
                self.hidden.push(value.span());
                extent.end = annotation.span.end;
                Slicer::run(self.file, |slicer| slicer.visit_ts_type_annotation(annotation))
            }
            None => Slicer::run(self.file, |slicer| slicer.visit_declaration(declaration)),
        };
        if let Declaration::TSExternalModuleDeclaration(augmentation) = declaration {
            slice.loads.extend(augmented_exports(augmentation, &slice.references));
        }
        let item = self.add_slice(slice, extent, role, names.clone());
        if is_global {
            self.drafts[item].item.is_global = true;
        } else if is_exported {
            names.iter().for_each(|name| self.export(name, item));
        }
    }

    fn add_alias(&mut self, parts: &[&str], is_type_only: bool) -> usize {
        let mut hasher = Hasher::new();
        parts.iter().fold(&mut hasher, Hasher::add).add([u8::from(is_type_only)]);
        self.add(hasher.finish(), Slice::default(), Role::Alias, Vec::new())
    }

    fn add_slice(&mut self, slice: Slice<'a>, extent: Span, role: Role, declares: Vec<&'a str>) -> usize {
        let role = if role == Role::Type && slice.has_type_query { Role::Value } else { role };
        self.hidden.extend(&slice.hidden);
        self.add(digests::of_slice(self.file, self.comments, &slice, extent), slice, role, declares)
    }

    fn add(&mut self, digest: Digest, slice: Slice<'a>, role: Role, declares: Vec<&'a str>) -> usize {
        let Slice { references, loads, infers, may_loop, .. } = slice;
        let inferring_statement = (infers && !matches!(role, Role::Type | Role::Alias)).then_some(self.statement);
        let item = Item { digest, is_global: false, uses: BTreeSet::new(), loads, inferring_statement, may_loop };
        self.drafts.push(Draft { item, role, declares, references });
        self.drafts.len() - 1
    }

    fn export(&mut self, name: &str, item: usize) {
        self.surface.exports.entry(name.to_owned()).or_default().push(item);
    }

    /// The digest of what affects all the items.
    fn header(&self, program: &Program<'a>) -> Digest {
        let scan = &self.file.scan;
        let mut header = Hasher::new();
        header.add([self.is_module, self.exports_everything, scan.has_import_meta].map(u8::from));

        // A variable that is assigned to anywhere is narrowed differently everywhere, and differently again if a function
        // assigns to it. `export { a }` counts as an assignment.
        let declared: FxHashSet<&str> = self.drafts.iter().flat_map(|draft| &draft.declares).copied().collect();
        let assigned: BTreeSet<&str> =
            scan.writes.within(program.span).filter(|name| declared.contains(name)).collect();
        for name in assigned {
            header.add(name).add([u8::from(scan.written_in_functions.contains(name))]);
        }
        let aliases = self.drafts.iter().filter(|draft| draft.role == Role::Alias);
        let listed: FxHashSet<&str> = aliases.flat_map(|alias| &alias.references).copied().collect();
        let mutable = program.body.iter().filter_map(variables).filter(|list| !list.kind.is_const());
        for name in mutable.flat_map(bound_names).filter(|name| listed.contains(name)) {
            header.add("exported").add(name);
        }

        let first_directive = program.directives.first().map(|directive| directive.span.start);
        let first_statement = first_directive.or(program.body.first().map(|statement| statement.span().start));
        for (offset, pragma) in self.comments.pragmas() {
            header.add(pragma).add([u8::from(first_statement.is_none_or(|first| offset < first))]);
        }
        header.finish()
    }

    fn finish(mut self, program: &Program<'a>) -> Surface {
        let scan = &self.file.scan;
        let header = self.header(program);
        let mut surface = self.surface;
        surface.loads.extend(self.drafts.iter().flat_map(|draft| &draft.item.loads).chain(&scan.loads).cloned());
        surface.header = Some(header);
        surface.has_jsx = scan.has_jsx;
        self.hidden.sort_unstable_by_key(|span| span.start);
        surface.hidden = digests::utf16_boundaries(self.file.text, &self.hidden);
        link(&mut self.drafts);
        number(&mut self.drafts, &surface.exports);
        surface.items = self.drafts.into_iter().map(|draft| draft.item).collect();
        surface
    }
}

/// Fills in which items each one uses.
fn link(drafts: &mut Vec<Draft<'_>>) {
    let mut declarers: FxHashMap<&str, Vec<(usize, Role)>> = FxHashMap::default();
    for (index, draft) in drafts.iter().enumerate() {
        for name in &draft.declares {
            declarers.entry(name).or_default().push((index, draft.role));
        }
    }
    let effects: BTreeSet<usize> = (0..drafts.len()).filter(|&index| drafts[index].role == Role::Effect).collect();
    // One more item stands for all the effects, which keeps the number of links linear.
    let all_effects = (!effects.is_empty()).then_some(drafts.len());

    for (index, draft) in drafts.iter_mut().enumerate() {
        let declarers_of = |name: &&str| declarers.get(*name).into_iter().flatten();
        let merged = draft.declares.iter().flat_map(declarers_of).filter(|(_, role)| *role != Role::Initializer);
        let sees_values = draft.role != Role::Alias;
        let named = draft
            .references
            .iter()
            .flat_map(declarers_of)
            .filter(|(_, role)| sees_values || *role != Role::Initializer);
        draft.item.uses = merged.chain(named).map(|&(other, _)| other).filter(|&other| other != index).collect();
        if !matches!(draft.role, Role::Alias | Role::Type) {
            draft.item.uses.extend(all_effects);
        }
    }
    if all_effects.is_some() {
        let item = Item {
            digest: Digest::of("effects"),
            is_global: false,
            uses: effects,
            loads: BTreeSet::new(),
            inferring_statement: None,
            may_loop: false,
        };
        drafts.push(Draft { item, role: Role::Alias, declares: Vec::new(), references: BTreeSet::new() });
    }
}

/// Adds each item's place among those that other files can reach to its digest. The order of declarations
/// decides what a statement narrows, and how the compiler sorts the members of a union.
fn number(drafts: &mut [Draft<'_>], exports: &BTreeMap<String, Vec<usize>>) {
    let globals = (0..drafts.len()).filter(|&index| drafts[index].item.is_global);
    let mut pending: Vec<usize> = exports.values().flatten().copied().chain(globals).collect();
    let mut reached = BTreeSet::new();
    while let Some(index) = pending.pop() {
        if reached.insert(index) {
            pending.extend(&drafts[index].item.uses);
        }
    }
    reached.retain(|&index| drafts[index].role != Role::Alias);
    for (place, index) in reached.into_iter().enumerate() {
        let digest = &mut drafts[index].item.digest;
        *digest = Hasher::new().add(*digest).add((place as u64).to_le_bytes()).finish();
    }
}

/// What `declare module "m" {}` takes from `m`: the exports that it merges with, and those that it names.
fn augmented_exports(augmentation: &TSExternalModuleDeclaration<'_>, references: &BTreeSet<&str>) -> Vec<Load> {
    let mut names = references.clone();
    for statement in augmentation.body.iter().flat_map(|block| &block.body) {
        match (statement, declaration_in(statement)) {
            (Statement::ExportDefaultDeclaration(_), _) => _ = names.insert("default"),
            (_, Some(Declaration::VariableDeclaration(list))) => names.extend(bound_names(list)),
            (_, declaration) => names.extend(declaration.and_then(Declaration::id).map(|id| id.name.as_str())),
        }
    }
    names.into_iter().map(|name| Load::new(&augmentation.id.value, Taken::Export(name.to_owned()))).collect()
}

/// Whether it has what changes the meaning of a specifier and is in no item's digest.
fn has_import_options(statement: &Statement<'_>) -> bool {
    match statement {
        Statement::ImportDeclaration(import) => import.phase.is_some(),
        Statement::ExportFromDeclaration(export) => export.with_clause.is_some(),
        Statement::ExportAllDeclaration(export) => export.with_clause.is_some(),
        _ => false,
    }
}

fn variables<'e, 'a>(statement: &'e Statement<'a>) -> Option<&'e VariableDeclaration<'a>> {
    match declaration_in(statement)? {
        Declaration::VariableDeclaration(list) => Some(list),
        _ => None,
    }
}

fn inferred_names<'a>(list: &VariableDeclaration<'a>) -> Vec<&'a str> {
    let is_inferred = list.declarations.iter().all(|variable| variable.type_annotation.is_none());
    if is_inferred { bound_names(list) } else { Vec::new() }
}

/// The type and value of `const name: Type = value`.
fn annotated_variable<'a>(declaration: &'a Declaration<'a>) -> Option<(&'a TSTypeAnnotation<'a>, &'a Expression<'a>)> {
    let Declaration::VariableDeclaration(list) = declaration else { return None };
    let [variable] = &list.declarations[..] else { return None };
    let BindingPattern::BindingIdentifier(_) = variable.id else { return None };
    Some((variable.type_annotation.as_deref()?, variable.init.as_ref()?))
}
