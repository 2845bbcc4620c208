//! Cuts a script into its functions and declarations.

use oxc_ast::AstKind;
use oxc_ast::ast::{
    Class, ClassElement, Declaration, ExportDefaultDeclarationKind, Expression, ImportDeclaration,
    ImportDeclarationSpecifier, Statement, VariableDeclaration,
};
use oxc_semantic::NodeId;
use oxc_span::{GetSpan, Span};
use probe_sdk::parts::{Cutter, PartKind, Parts};

use super::{Dialect, Syntax, Tree, with_tree};

/// Classes that keep no record of their instances or subclasses.
const PLAIN_CLASSES: [&str; 9] =
    ["Error", "Map", "RegExp", "Set", "TextDecoder", "TextEncoder", "TypeError", "WeakMap", "WeakSet"];
const PLAIN_CALLS: [&str; 3] = ["Object.freeze", "Symbol", "Symbol.for"];
/// The tags that only document. Any other may be an order to a compiler, a bundler or a test runner.
#[rustfmt::skip]
const DOCUMENTING_TAGS: [&str; 20] = [
    "author", "default", "deprecated", "description", "example", "experimental", "link", "module", "param", "private", "remarks", "return",
    "returns", "see", "since", "template", "throws", "todo", "type", "typedef",
];

pub(crate) fn find(text: &str, extension: &str) -> Option<Parts> {
    with_tree(text, Dialect::of_extension(extension), |tree| {
        let mut finder = Finder { text, tree, cutter: Cutter::new(text) };
        matches!(tree.syntax, Syntax::Valid).then(|| {
            finder.mark_comments();
            tree.program.body.iter().for_each(|statement| finder.declare_statement(statement));
            finder.mark_bodies_and_strings();
            finder.cutter.finish()
        })
    })
}

struct Finder<'t, 'a> {
    text: &'t str,
    tree: &'t Tree<'a>,
    cutter: Cutter<'t>,
}

impl Finder<'_, '_> {
    fn mark_comments(&mut self) {
        for comment in &self.tree.program.comments {
            let content = comment.content_span().source_text(self.text);
            let mut tags =
                content.split('@').skip(1).filter_map(|rest| rest.split(|c: char| !c.is_alphabetic()).next());
            let is_directive = content.starts_with(['/', '#', '!'])
                || content.contains("__")
                || ["webpack", "node:coverage"].iter().any(|start| content.trim_start().starts_with(start))
                || tags.any(|tag| !DOCUMENTING_TAGS.contains(&tag));
            if !is_directive {
                self.cutter.comment(self.tree.range(comment.span));
            }
        }
    }

    fn mark_bodies_and_strings(&mut self) {
        // A compiler may hand the types to decorators.
        let has_decorators = self.tree.nodes().iter().any(|node| matches!(node.kind(), AstKind::Decorator(_)));
        for node in self.tree.nodes().iter() {
            let range = self.tree.range(node.span());
            let body = match node.kind() {
                AstKind::Function(function) => function.body.as_ref().map(|body| body.span),
                AstKind::ArrowFunctionExpression(arrow) => Some(arrow.body.span()),
                AstKind::StringLiteral(_)
                | AstKind::TemplateElement(_)
                | AstKind::JSXText(_)
                | AstKind::RegExpLiteral(_) => {
                    self.cutter.verbatim(range.clone());
                    None
                }
                AstKind::TSTypeAnnotation(_) | AstKind::TSTypeParameterDeclaration(_) if !has_decorators => {
                    self.erase(node.span());
                    None
                }
                AstKind::IdentifierReference(name) => {
                    self.cutter.file.is_reflective |= name.name == "eval";
                    None
                }
                _ => None,
            };
            if let Some(body) = body {
                let (name, start) = self.name_and_start(node.id());
                self.cutter.body(&name, start, self.tree.range(body));
            }
        }
    }

    /// A method starts with its name, before the node of its function does.
    fn name_and_start(&self, function: NodeId) -> (String, usize) {
        let own = self.tree.nodes().kind(function).span();
        let (name, span) = match self.tree.nodes().parent_kind(function) {
            AstKind::MethodDefinition(method) => (method.key.name(), method.span),
            AstKind::ObjectProperty(property) => (property.key.name(), property.span),
            _ => (None, own),
        };
        (name.unwrap_or_default().into_owned(), self.tree.range(span).start)
    }

    fn erase(&mut self, span: Span) {
        self.cutter.add(PartKind::Erased, "", self.tree.range(span));
    }

    fn declare_statement(&mut self, statement: &Statement<'_>) {
        let span = statement.span();
        match statement {
            Statement::ImportDeclaration(import) => self.declare_import(import),
            Statement::ExportDeclaration(export) => self.declare(&export.declaration, span, false),
            Statement::ExportNamedDeclaration(export) if export.export_kind.is_type() => self.erase(span),
            Statement::ExportFromDeclaration(export) if export.export_kind.is_type() => self.erase(span),
            Statement::ExportNamedDeclaration(export) => {
                self.erase(span);
                for own in &export.specifiers {
                    self.cutter.add(PartKind::Value, &own.exported.name(), self.tree.range(own.span)).is_active =
                        own.exported.name() == "default";
                }
            }
            Statement::ExportFromDeclaration(export) if !export.specifiers.is_empty() => {
                self.cutter.imports_by_name(self.tree.range(span));
                self.erase(span);
                for own in &export.specifiers {
                    let section = self.cutter.add(PartKind::Import, &own.exported.name(), self.tree.range(own.span));
                    section.module = Some(export.source.value.to_string());
                    section.is_active = own.exported.name() == "default";
                }
            }
            // Its importers call it what they like.
            Statement::ExportDefaultDeclaration(export) => {
                if let ExportDefaultDeclarationKind::TSInterfaceDeclaration(_) = export.declaration {
                    self.erase(span);
                }
            }
            _ if let Some(declaration) = statement.as_declaration() => {
                self.declare(declaration, span, self.tree.is_es_module());
            }
            _ => {}
        }
    }

    fn declare_import(&mut self, import: &ImportDeclaration<'_>) {
        let Some(specifiers) = import.specifiers.as_ref().filter(|all| !all.is_empty() && import.with_clause.is_none())
        else {
            return;
        };
        self.erase(import.span);
        let mut is_by_name = true;
        for specifier in specifiers.iter().filter(|_| !import.import_kind.is_type()) {
            let symbol = specifier.local().symbol_id();
            match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(own) if own.import_kind.is_type() => continue,
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => {
                    let is_a_member = |node| match self.tree.nodes().parent_kind(node) {
                        AstKind::StaticMemberExpression(_) | AstKind::TSQualifiedName(_) => true,
                        AstKind::CallExpression(call) => call.callee.span().source_text(self.text).ends_with(".spyOn"),
                        _ => false,
                    };
                    is_by_name &= self.tree.references(symbol).all(is_a_member);
                }
                _ => {}
            }
            let section = self.cutter.add(PartKind::Import, &specifier.local().name, self.tree.range(specifier.span()));
            section.module = Some(import.source.value.to_string());
            section.is_harmless = import.source.value.starts_with("node:");
            section.is_private = true;
        }
        if is_by_name {
            self.cutter.imports_by_name(self.tree.range(import.span));
        }
    }

    /// `span` takes in the `export` before it.
    fn declare(&mut self, declaration: &Declaration<'_>, span: Span, is_private: bool) {
        match declaration {
            Declaration::TSTypeAliasDeclaration(_) | Declaration::TSInterfaceDeclaration(_) => self.erase(span),
            Declaration::FunctionDeclaration(function) => match function.name().filter(|_| function.body.is_some()) {
                Some(name) => {
                    let section = self.cutter.add(PartKind::Function, &name, self.tree.range(span));
                    section.is_private = is_private;
                    section.is_literal = true;
                }
                None => self.erase(span),
            },
            Declaration::VariableDeclaration(variables) => self.declare_variable(variables, span, is_private),
            Declaration::ClassDeclaration(class) => self.declare_class(class, span, is_private),
            _ => {}
        }
    }

    fn declare_variable(&mut self, variables: &VariableDeclaration<'_>, span: Span, is_private: bool) {
        let [variable] = &variables.declarations[..] else { return };
        if let Some((name, kind)) = variable.id.get_identifier_name().zip(self.kind_of(variable.init.as_ref())) {
            let section = self.cutter.add(kind, &name, self.tree.range(span));
            section.is_private = is_private;
            section.is_literal =
                kind == PartKind::Function || variable.init.as_ref().is_none_or(Expression::is_literal);
        }
    }

    fn declare_class(&mut self, class: &Class<'_>, span: Span, is_private: bool) {
        let Some(name) = class.name() else { return };
        let mut members = Vec::new();
        let mut is_active = !class.decorators.is_empty();
        for element in &class.body.body {
            let member = match element {
                ClassElement::MethodDefinition(method) if method.value.body.is_none() => {
                    Some((PartKind::Erased, "".into()))
                }
                ClassElement::MethodDefinition(method) if method.decorators.is_empty() => {
                    Some(PartKind::Function).zip(method.key.name())
                }
                // An instance's field is worked out whenever one is made, which takes the class's name.
                ClassElement::PropertyDefinition(field) if field.decorators.is_empty() => self
                    .kind_of(field.value.as_ref())
                    .or((!field.r#static).then_some(PartKind::Value))
                    .zip(field.key.name()),
                _ => None,
            };
            is_active |= member.is_none();
            members.extend(member.map(|(kind, name)| (kind, name, element)));
        }
        let base = class.heritage.as_ref().map(|heritage| heritage.expression.span().source_text(self.text));
        let section = self.cutter.add(PartKind::Class, &name, self.tree.range(span));
        section.bases = base.filter(|base| !PLAIN_CLASSES.contains(base)).map(str::to_owned).into_iter().collect();
        section.is_active = is_active;
        section.is_private = is_private;
        for (kind, name, element) in members {
            let is_private = element.property_key().is_some_and(|key| key.is_private_identifier());
            let section = self.cutter.add(kind, &name, self.tree.range(element.span()));
            section.is_private = is_private;
            section.is_literal = kind == PartKind::Function || !element.r#static();
        }
    }

    /// `None` if working the value out may have an effect.
    fn kind_of(&self, value: Option<&Expression<'_>>) -> Option<PartKind> {
        match value.map(Expression::get_inner_expression) {
            Some(value) if value.is_function() => Some(PartKind::Function),
            Some(value) if !self.is_plain(value, 0) => None,
            _ => Some(PartKind::Value),
        }
    }

    fn is_plain(&self, value: &Expression<'_>, depth: usize) -> bool {
        const DEEPEST: usize = 64;
        let is_plain = |inner: &Expression<'_>| depth < DEEPEST && self.is_plain(inner, depth + 1);
        let is_one_of = |callee: &Expression<'_>, names: &[&str]| names.contains(&callee.span().source_text(self.text));
        let are_plain = |arguments: &[oxc_ast::ast::Argument<'_>]| {
            arguments.iter().all(|argument| argument.as_expression().is_some_and(is_plain))
        };
        match value.get_inner_expression() {
            Expression::Identifier(_) => true,
            Expression::StaticMemberExpression(member) => is_plain(&member.object),
            Expression::TemplateLiteral(template) => template.expressions.iter().all(is_plain),
            Expression::UnaryExpression(unary) => !unary.operator.is_delete() && is_plain(&unary.argument),
            Expression::BinaryExpression(binary) => is_plain(&binary.left) && is_plain(&binary.right),
            Expression::ArrayExpression(array) => {
                array.elements.iter().all(|own| own.as_expression().is_some_and(is_plain))
            }
            Expression::ObjectExpression(object) => object.properties.iter().all(|own| {
                own.as_property()
                    .is_some_and(|own| own.key.as_expression().is_none_or(is_plain) && is_plain(&own.value))
            }),
            Expression::NewExpression(call) => is_one_of(&call.callee, &PLAIN_CLASSES) && are_plain(&call.arguments),
            Expression::CallExpression(call) => is_one_of(&call.callee, &PLAIN_CALLS) && are_plain(&call.arguments),
            other => other.is_literal() || other.is_function(),
        }
    }
}
