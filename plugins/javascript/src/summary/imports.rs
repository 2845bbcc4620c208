//! Each place at which a script takes a name from a module.

use oxc_ast::AstKind;
use oxc_ast::ast::{
    BindingIdentifier, BindingPattern, CallExpression, Declaration, Expression, ImportDeclaration,
    ImportDeclarationSpecifier, ImportOrExportKind, Statement, TSImportEqualsDeclaration, TSImportTypeQualifier,
    TSModuleReference,
};
use oxc_semantic::{NodeId, SymbolId};
use oxc_span::{GetSpan, Span};

use crate::summary::members::{Members, OF_ANY_MODULE};
use crate::summary::module::ImportSyntax;
use crate::syntax::{Dialect, Tree, constant_string};

/// A statement, a call or a type that names a module.
pub(crate) struct Import<'a> {
    pub(crate) specifier: Span,
    pub(super) syntax: ImportSyntax,
    pub(super) bindings: Vec<Binding<'a>>,
    pub(crate) taken: Vec<Taken<'a>>,
}

/// A name that an import statement declares.
pub(super) struct Binding<'a> {
    /// As the module exports it, or `*`.
    pub(super) name: &'a str,
    pub(super) local: &'a BindingIdentifier<'a>,
    pub(super) is_type: bool,
}

pub(crate) struct Taken<'a> {
    pub(crate) name: &'a str,
    /// For a default import, that of its local name.
    pub(crate) span: Span,
    pub(crate) form: Form,
    /// Whether it is a mistake if the module lacks the name.
    pub(crate) is_needed: bool,
    pub(super) is_type: bool,
    /// The imported name through which it is taken.
    pub(super) symbol: Option<SymbolId>,
}

/// How a name is written where it is taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// Between the braces of an import or a re-export, without `as`.
    Item,
    /// The same, before `as` and the local name with this span.
    AliasedItem(Span),
    Default,
    /// After a dot, or as a key that is followed by a colon.
    Member,
    /// In a pattern, as both the key and the variable.
    Shorthand,
}

impl<'a> Taken<'a> {
    pub(super) fn new(name: &'a str, span: Span, form: Form, is_needed: bool) -> Self {
        Self { name, span, form, is_needed, is_type: false, symbol: None }
    }

    pub(super) fn everything(span: Span) -> Self {
        Self::new("*", span, Form::Member, false)
    }

    fn item(name: &'a str, span: Span, local: Span) -> Self {
        Self::new(name, span, if span == local { Form::Item } else { Form::AliasedItem(local) }, true)
    }
}

/// The statements come first, and then the calls and types.
pub(crate) fn of<'a>(tree: &Tree<'a>) -> Vec<Import<'a>> {
    let mut imports = Vec::new();
    for statement in &tree.program.body {
        let Some(mut import) = of_statement(tree, statement) else { continue };
        // An attribute such as `type: "text"` asks for something other than the file's exports.
        if statement.as_module_declaration().is_some_and(|declaration| declaration.with_clause().is_some()) {
            import.taken.iter_mut().for_each(|taken| taken.is_needed = false);
        }
        imports.push(import);
    }
    for node in tree.nodes().iter() {
        let (specifier, taken) = match node.kind() {
            AstKind::CallExpression(call) if let Some(specifier) = required(call) => {
                (specifier, of_call(tree, node.id()))
            }
            AstKind::ImportExpression(call) if call.options.is_none() && constant_string(&call.source).is_some() => {
                (call.source.span(), of_call(tree, node.id()))
            }
            AstKind::TSImportType(import) => {
                (import.source.span, vec![of_type(import.qualifier.as_ref(), import.span)])
            }
            _ => continue,
        };
        imports.push(Import { specifier, syntax: ImportSyntax::Other, bindings: Vec::new(), taken });
    }
    imports
}

/// The specifier of `require("m")`.
pub(super) fn required(call: &CallExpression<'_>) -> Option<Span> {
    let (Expression::Identifier(callee), [argument]) = (&call.callee, &call.arguments[..]) else { return None };
    let specifier = argument.as_expression().filter(|_| callee.name == "require")?;
    constant_string(specifier).map(|_| specifier.span())
}

/// The module that a statement or a `require` names.
#[inline]
pub(super) fn specifier_of<'a>(node: AstKind<'a>) -> Option<&'a str> {
    match node {
        AstKind::ImportDeclaration(import) => Some(import.source.value.as_str()),
        AstKind::ExportFromDeclaration(export) => Some(export.source.value.as_str()),
        AstKind::ExportAllDeclaration(export) => Some(export.source.value.as_str()),
        AstKind::TSExternalModuleReference(module) => Some(module.expression.value.as_str()),
        AstKind::CallExpression(call) if required(call).is_some() => {
            constant_string(call.arguments[0].as_expression()?)
        }
        _ => None,
    }
}

fn of_statement<'a>(tree: &Tree<'a>, statement: &'a Statement<'a>) -> Option<Import<'a>> {
    match statement {
        Statement::ImportDeclaration(declaration) => Some(of_import(tree, declaration)),
        Statement::TSImportEqualsDeclaration(declaration) => of_import_equals(tree, declaration),
        Statement::ExportDeclaration(export) => {
            let Declaration::TSImportEqualsDeclaration(declaration) = &export.declaration else { return None };
            let mut import = of_import_equals(tree, declaration)?;
            import.taken.push(Taken::everything(declaration.id.span));
            Some(import)
        }
        Statement::ExportFromDeclaration(export) => {
            let mut import = Import::statement(export.source.span, export.export_kind);
            for item in &export.specifiers {
                let taken = Taken::item(item.local.name().as_str(), item.local.span(), item.exported.span());
                let is_type = export.export_kind.is_type() || item.export_kind.is_type();
                import.taken.push(Taken { is_type, ..taken });
            }
            Some(import)
        }
        Statement::ExportAllDeclaration(export) => {
            let mut import = Import::statement(export.source.span, export.export_kind);
            let is_type = export.export_kind.is_type() && export.exported.is_some();
            import.taken.push(Taken { is_type, ..Taken::everything(export.span) });
            Some(import)
        }
        _ => None,
    }
}

fn of_import<'a>(tree: &Tree<'a>, declaration: &'a ImportDeclaration<'a>) -> Import<'a> {
    let mut import = Import::statement(declaration.source.span, declaration.import_kind);
    for specifier in declaration.specifiers.iter().flatten() {
        let local = specifier.local();
        let mut is_type = declaration.import_kind.is_type();
        let taken = match specifier {
            ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => {
                import.bind_namespace(tree, local, is_type);
                continue;
            }
            ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => {
                Taken::new("default", local.span, Form::Default, true)
            }
            ImportDeclarationSpecifier::ImportSpecifier(item) => {
                is_type |= item.import_kind.is_type();
                Taken::item(item.imported.name().as_str(), item.imported.span(), local.span)
            }
        };
        import.bindings.push(Binding { name: taken.name, local, is_type });
        import.taken.push(Taken { is_type, symbol: local.symbol_id.get(), ..taken });
    }
    import
}

fn of_import_equals<'a>(tree: &Tree<'a>, declaration: &'a TSImportEqualsDeclaration<'a>) -> Option<Import<'a>> {
    let TSModuleReference::ExternalModuleReference(module) = &declaration.module_reference else { return None };
    let mut import = Import::statement(module.expression.span, declaration.import_kind);
    import.bind_namespace(tree, &declaration.id, declaration.import_kind.is_type());
    Some(import)
}

impl<'a> Import<'a> {
    fn statement(specifier: Span, kind: ImportOrExportKind) -> Self {
        let syntax = if kind.is_type() { ImportSyntax::OfTypes } else { ImportSyntax::Erasable };
        Self { specifier, syntax, bindings: Vec::new(), taken: Vec::new() }
    }

    fn bind_namespace(&mut self, tree: &Tree<'a>, local: &'a BindingIdentifier<'a>, is_type: bool) {
        self.bindings.push(Binding { name: "*", local, is_type });
        let symbol = local.symbol_id.get();
        let mut members = Members::new(tree);
        for reference in symbol.into_iter().flat_map(|symbol| tree.references(symbol)) {
            members.read(reference);
        }
        self.taken.extend(members.finish().into_iter().map(|taken| Taken { symbol, ..taken }));
    }
}

fn of_call<'a>(tree: &Tree<'a>, call: NodeId) -> Vec<Taken<'a>> {
    let nodes = tree.nodes();
    let is_awaited = matches!(nodes.parent_kind(call), AstKind::AwaitExpression(_));
    let module = if is_awaited { nodes.parent_id(call) } else { call };
    if matches!(nodes.parent_kind(module), AstKind::ExpressionStatement(_)) {
        return Vec::new();
    }
    let mut members = Members::new(tree);
    if is_awaited || !matches!(nodes.kind(call), AstKind::ImportExpression(_)) {
        members.read(module);
    } else if let Some(parameter) = parameter_of_then(tree, call) {
        members.read_parameter(parameter);
    } else {
        return vec![Taken::everything(nodes.kind(call).span())];
    }
    let mut taken = members.finish();
    // In JavaScript, such a call gives any object.
    if tree.script.dialect == Dialect::JavaScript {
        taken.iter_mut().for_each(|taken| taken.is_needed = false);
    }
    taken
}

/// The `p` of `promise.then((p) => ...)`. A function that is no arrow could also reach it through `arguments`.
fn parameter_of_then<'a>(tree: &Tree<'a>, promise: NodeId) -> Option<&'a BindingPattern<'a>> {
    let nodes = tree.nodes();
    let AstKind::StaticMemberExpression(member) = nodes.parent_kind(promise) else { return None };
    let AstKind::CallExpression(call) = nodes.parent_kind(nodes.parent_id(promise)) else { return None };
    let Expression::ArrowFunctionExpression(callback) = call.arguments.first()?.as_expression()? else { return None };
    let parameter = callback.params.items.first().filter(|first| first.type_annotation.is_none())?;
    (member.property.name == "then" && call.callee.span() == member.span).then_some(&parameter.pattern)
}

/// The `A` of `import("m").A.B`.
fn of_type<'a>(qualifier: Option<&TSImportTypeQualifier<'a>>, whole: Span) -> Taken<'a> {
    match qualifier {
        Some(TSImportTypeQualifier::QualifiedName(name)) => of_type(Some(&name.left), whole),
        Some(TSImportTypeQualifier::Identifier(name)) => {
            Taken::new(name.name.as_str(), name.span, Form::Member, !OF_ANY_MODULE.contains(&name.name.as_str()))
        }
        None => Taken::everything(whole),
    }
}
