//! Splits one top-level statement into the code that can affect its type and the code that cannot.
//!
//! Names are matched without regard to scopes. A local that shadows another name only keeps more visible.

use std::collections::BTreeSet;

use oxc_allocator::Vec as ArenaVec;
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::effects::{dotted_root, has_effects};
use super::returns::Returns;
use super::scan::{Scan, member_named_by, module_loaded_by};
use super::{Load, MemberName, Taken};

/// The marks in a slice's structure that are not the kind of a node.
const END_OF_NODE: u8 = 255;
const HIDDEN_NODE: u8 = 254;

/// What the slicer must know about the file.
pub(super) struct File<'a> {
    pub(super) text: &'a str,
    pub(super) is_javascript: bool,
    pub(super) scan: Scan<'a>,
    pub(super) jsx_factories: Vec<&'a str>,
}

#[derive(Default)]
pub(super) struct Slice<'a> {
    pub(super) hidden: Vec<Span>,
    /// The kinds, names and literals of the visible nodes. With it, spaces in the text mean nothing.
    pub(super) structure: Vec<u8>,
    pub(super) references: BTreeSet<&'a str>,
    pub(super) loads: BTreeSet<Load>,
    pub(super) members: BTreeSet<MemberName>,
    /// The properties of the global `Window`, which were not looked into.
    pub(super) window_members: Vec<(MemberName, &'a TSPropertySignature<'a>)>,
}

pub(super) struct Slicer<'f, 'a> {
    file: &'f File<'a>,
    is_global: bool,
    slice: Slice<'a>,
    hidden: FxHashSet<Span>,
    /// The functions of classes, which were decided on with their class.
    class_members: FxHashSet<Span>,
    /// Local declarations, each with whether a visible name has brought it in.
    locals: Vec<(&'a Statement<'a>, bool)>,
    locals_by_name: FxHashMap<&'a str, Vec<usize>>,
    wanted_locals: Vec<usize>,
    open_functions: usize,
}

impl<'f, 'a> Slicer<'f, 'a> {
    /// Slices what `visit` shows it. `is_global` if that declares globals.
    pub(super) fn run(file: &'f File<'a>, is_global: bool, visit: impl FnOnce(&mut Self)) -> Slice<'a> {
        let mut slicer = Self {
            file,
            is_global,
            slice: Slice::default(),
            hidden: FxHashSet::default(),
            class_members: FxHashSet::default(),
            locals: Vec::new(),
            locals_by_name: FxHashMap::default(),
            wanted_locals: Vec::new(),
            open_functions: 0,
        };
        visit(&mut slicer);
        slicer.open_functions = 1;
        while let Some(local) = slicer.wanted_locals.pop() {
            let (statement, is_visible) = &mut slicer.locals[local];
            if !std::mem::replace(is_visible, true) {
                let statement = *statement;
                slicer.visit_statement(statement);
            }
        }
        let unused = slicer.locals.iter().filter(|(_, is_visible)| !is_visible).map(|(local, _)| local.span());
        slicer.slice.hidden = slicer.hidden.into_iter().chain(unused).collect();
        slicer.slice.hidden.sort_unstable_by_key(|span| span.start);
        slicer.slice
    }

    /// Visits an expression statement, unless it can neither narrow a variable nor end the function.
    pub(super) fn statement_with(&mut self, statement: &ExpressionStatement<'a>) {
        let call = match &statement.expression {
            Expression::CallExpression(call) => Some(&**call),
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(call) => Some(&**call),
                _ => None,
            },
            _ => None,
        };
        if let Some(call) = call.filter(|call| dotted_root(&call.callee).is_some()) {
            self.hide_callbacks(call);
        } else if !has_effects(&statement.expression) && self.hide(statement.span) {
            return;
        }
        self.visit_expression_statement(statement);
    }

    /// A callback that returns nothing cannot change what a call asserts.
    fn hide_callbacks(&mut self, call: &CallExpression<'a>) {
        for argument in &call.arguments {
            let body = match argument {
                Argument::ArrowFunctionExpression(arrow) => block_of(arrow),
                Argument::FunctionExpression(function) if !function.generator => function.body.as_deref(),
                _ => None,
            };
            if let Some(body) = body.filter(|body| !Returns::of(body).has_value()) {
                self.hide(body.span);
            }
        }
    }

    fn can_hide(&self, span: Span) -> bool {
        !(self.file.is_javascript && self.file.scan.writes_to_this.any_within(span))
    }

    fn hide(&mut self, span: Span) -> bool {
        let can_hide = self.can_hide(span);
        if can_hide {
            self.hidden.insert(span);
        }
        can_hide
    }

    fn refer_to(&mut self, name: &'a str) {
        if self.slice.references.insert(name) {
            self.wanted_locals.extend(self.locals_by_name.remove(name).unwrap_or_default());
        }
    }

    fn refer_to_jsx_factories(&mut self) {
        for factory in &self.file.jsx_factories {
            self.refer_to(factory);
        }
    }

    fn note(&mut self, text: &str) {
        self.slice.structure.extend((text.len() as u32).to_le_bytes());
        self.slice.structure.extend(text.as_bytes());
    }

    /// Leaves a local declaration hidden until visible code names it.
    fn defer(&mut self, statement: &'a Statement<'a>, names: Vec<&'a str>) {
        let local = self.locals.len();
        self.locals.push((statement, false));
        for name in names {
            if self.slice.references.contains(name) {
                self.wanted_locals.push(local);
            } else {
                self.locals_by_name.entry(name).or_default().push(local);
            }
        }
    }

    fn enter_function(&mut self, function: &Function<'a>, can_be_never: bool) {
        let Some(body) = &function.body else { return };
        if function.return_type.is_some() {
            self.hide(body.span);
        } else if !function.generator {
            self.hide_if_fixed(body, can_be_never);
        }
        // Either can change the signature, wherever it stands in the body.
        let scan = &self.file.scan;
        let has_this = can_be_never && scan.uses_of_this.any_within(body.span);
        let has_arguments = self.file.is_javascript && scan.uses_of_arguments.any_within(body.span);
        self.slice.structure.extend([u8::from(has_this), u8::from(has_arguments)]);
    }

    fn hide_if_fixed(&mut self, body: &FunctionBody<'a>, can_be_never: bool) {
        if self.hidden.contains(&body.span) {
            return;
        }
        let Some(fixed) = Returns::of(body).fixed_type(body, can_be_never, self.file.text) else { return };
        if self.hide(body.span) {
            self.note(&fixed.description);
            if fixed.has_jsx {
                self.note("jsx");
                self.refer_to_jsx_factories();
            }
        }
    }

    fn enter_class(&mut self, class: &Class<'a>) {
        // A property with neither a type nor a value gets its type from the constructor.
        let is_untyped = |element: &ClassElement<'_>| match element {
            ClassElement::PropertyDefinition(property) => {
                property.type_annotation.is_none() && property.value.is_none()
            }
            ClassElement::AccessorProperty(property) => property.type_annotation.is_none() && property.value.is_none(),
            _ => false,
        };
        let needs_constructor = class.body.body.iter().any(is_untyped);
        for element in &class.body.body {
            match element {
                ClassElement::MethodDefinition(method) => {
                    self.class_members.insert(method.value.span);
                    if !(method.kind.is_constructor() && needs_constructor) {
                        self.enter_function(&method.value, false);
                    }
                }
                ClassElement::PropertyDefinition(property) if property.type_annotation.is_some() => {
                    if let Some(value) = &property.value {
                        self.hide(value.span());
                    }
                }
                _ => {}
            }
        }
    }

    fn enter_assertion(&mut self, operand: &Expression<'a>, asserted: &TSType<'a>) {
        if !asserted.is_const_type_reference() && !has_effects(operand) {
            self.hide(operand.span());
        }
    }
}

impl<'a> Visit<'a> for Slicer<'_, 'a> {
    fn enter_node(&mut self, kind: AstKind<'a>) {
        self.slice.structure.push(kind.ty() as u8);
        self.slice.loads.extend(module_loaded_by(kind));
        self.slice.members.extend(member_named_by(kind));
        match kind {
            AstKind::IdentifierReference(reference) => {
                self.note(&reference.name);
                self.refer_to(reference.name.as_str());
            }
            AstKind::IdentifierName(_)
            | AstKind::BindingIdentifier(_)
            | AstKind::StringLiteral(_)
            | AstKind::TemplateElement(_) => {
                self.note(kind.span().source_text(self.file.text));
            }
            AstKind::Function(function) if !self.class_members.contains(&function.span) => {
                self.enter_function(function, function.is_expression());
            }
            AstKind::ArrowFunctionExpression(arrow) => match (&arrow.return_type, block_of(arrow)) {
                (Some(_), _) => _ = self.hide(arrow.body.span()),
                (None, Some(body)) => self.hide_if_fixed(body, true),
                (None, None) => {}
            },
            AstKind::Class(class) => self.enter_class(class),
            AstKind::TSAsExpression(cast) => self.enter_assertion(&cast.expression, &cast.type_annotation),
            AstKind::TSTypeAssertion(cast) => self.enter_assertion(&cast.expression, &cast.type_annotation),
            // These three are met only inside `declare module`.
            AstKind::ImportDeclaration(ImportDeclaration { source, .. })
            | AstKind::ExportFromDeclaration(ExportFromDeclaration { source, .. })
            | AstKind::ExportAllDeclaration(ExportAllDeclaration { source, .. }) => {
                self.slice.loads.insert(Load::new(&source.value, Taken::Everything));
            }
            _ => {}
        }
    }

    fn leave_node(&mut self, _: AstKind<'a>) {
        self.slice.structure.push(END_OF_NODE);
    }

    fn visit_expression(&mut self, expression: &Expression<'a>) {
        let span = expression.span();
        if self.hidden.contains(&span) {
            return self.slice.structure.push(HIDDEN_NODE);
        }
        // All JSX has one type.
        if matches!(expression, Expression::JSXElement(_) | Expression::JSXFragment(_)) {
            self.note("jsx");
            self.refer_to_jsx_factories();
            if !has_effects(expression) && self.hide(span) {
                return;
            }
        }
        walk::walk_expression(self, expression);
    }

    fn visit_function_body(&mut self, body: &FunctionBody<'a>) {
        if self.hidden.contains(&body.span) {
            return self.slice.structure.push(HIDDEN_NODE);
        }
        self.open_functions += 1;
        walk::walk_function_body(self, body);
        self.open_functions -= 1;
    }

    fn visit_decorator(&mut self, decorator: &Decorator<'a>) {
        if !self.hide(decorator.span) {
            walk::walk_decorator(self, decorator);
        }
    }

    fn visit_statements(&mut self, statements: &ArenaVec<'a, Statement<'a>>) {
        if self.open_functions == 0 {
            return walk::walk_statements(self, statements);
        }
        for statement in self.alloc(statements) {
            let can_defer = self.can_hide(statement.span());
            match statement {
                Statement::ExpressionStatement(statement) => self.statement_with(statement),
                Statement::FunctionDeclaration(function) if can_defer => {
                    self.defer(statement, function.id.iter().map(|id| id.name.as_str()).collect());
                }
                Statement::VariableDeclaration(list) if can_defer && !initializers(list).any(has_effects) => {
                    self.defer(statement, bound_names(list));
                }
                _ => self.visit_statement(statement),
            }
        }
    }

    fn visit_ts_interface_declaration(&mut self, interface: &TSInterfaceDeclaration<'a>) {
        if !(self.is_global && interface.id.name == "Window" && interface.type_parameters.is_none()) {
            return walk::walk_ts_interface_declaration(self, interface);
        }
        for parent in &interface.extends {
            self.visit_ts_interface_heritage(parent);
        }
        for member in &self.alloc(interface).body.body {
            match member {
                TSSignature::TSPropertySignature(property)
                    if let PropertyKey::StaticIdentifier(key) = &property.key =>
                {
                    self.slice.window_members.push((MemberName::of(&key.name), property));
                }
                _ => self.visit_ts_signature(member),
            }
        }
    }
}

fn block_of<'e, 'a>(arrow: &'e ArrowFunctionExpression<'a>) -> Option<&'e FunctionBody<'a>> {
    match &arrow.body {
        ArrowFunctionBody::FunctionBody(body) => Some(body),
        _ => None,
    }
}

pub(super) fn initializers<'e, 'a>(list: &'e VariableDeclaration<'a>) -> impl Iterator<Item = &'e Expression<'a>> {
    list.declarations.iter().filter_map(|variable| variable.init.as_ref())
}

pub(super) fn bound_names<'a>(list: &VariableDeclaration<'a>) -> Vec<&'a str> {
    let identifiers = list.declarations.iter().flat_map(|variable| variable.id.get_binding_identifiers());
    identifiers.map(|identifier| identifier.name.as_str()).collect()
}
