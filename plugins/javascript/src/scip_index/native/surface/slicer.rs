//! Splits one top-level statement into the code that can affect its type and the code that cannot.
//!
//! Names are matched without regard to scopes. A local that shadows another name only keeps more visible.
//!
//! Code that the compiler evaluates on its way to a type is visible even if its own type is not used, as with the operand
//! of `as`. If it leads back to the declaration, the type becomes `any`.

use std::collections::BTreeSet;

use oxc_allocator::Vec as ArenaVec;
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::effects::{declaration_has_effects, dotted_root, element_has_effects, has_effects, runs_in_place};
use super::returns::{Returns, is_checked_later};
use super::scan::{Scan, module_loaded_by};
use super::{Load, Taken};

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
    /// Whether a visible expression takes its type from a declaration.
    pub(super) infers: bool,
    /// Whether a type in it may depend on itself: through `this`, a loop, or a name that is not yet fully declared.
    pub(super) may_loop: bool,
    /// Whether it has a type such as `typeof a`, which the statements before it can narrow.
    pub(super) has_type_query: bool,
}

pub(super) struct Slicer<'f, 'a> {
    file: &'f File<'a>,
    slice: Slice<'a>,
    hidden: FxHashSet<Span>,
    /// The functions that were decided on with the class or call around them.
    decided: FxHashSet<Span>,
    /// Local declarations, each with whether a visible name has brought it in.
    locals: Vec<(&'a Statement<'a>, bool)>,
    locals_by_name: FxHashMap<&'a str, Vec<usize>>,
    wanted_locals: Vec<usize>,
    open_functions: usize,
    /// The offset at which each name is first used.
    first_uses: FxHashMap<&'a str, u32>,
    /// The visible variables, functions and classes, each with the offset at which its declaration ends.
    declared: Vec<(&'a str, u32)>,
}

impl<'f, 'a> Slicer<'f, 'a> {
    /// Slices what `visit` shows it.
    pub(super) fn run(file: &'f File<'a>, visit: impl FnOnce(&mut Self)) -> Slice<'a> {
        let mut slicer = Self {
            file,
            slice: Slice::default(),
            hidden: FxHashSet::default(),
            decided: FxHashSet::default(),
            locals: Vec::new(),
            locals_by_name: FxHashMap::default(),
            wanted_locals: Vec::new(),
            open_functions: 0,
            first_uses: FxHashMap::default(),
            declared: Vec::new(),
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
        let is_used_early = |&(name, end): &(&str, u32)| slicer.first_uses.get(name).is_some_and(|&first| first < end);
        slicer.slice.may_loop |= slicer.declared.iter().any(is_used_early);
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
        let may_assert = call.is_some_and(|call| dotted_root(&call.callee).is_some());
        if may_assert || has_effects(&statement.expression) || !self.hide(statement.span) {
            self.visit_expression_statement(statement);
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
                    self.decided.insert(method.value.span);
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

    /// A variable whose value is `a as B` has the type `B`, and the compiler does not look at `a` for that.
    fn enter_variable(&mut self, variable: &VariableDeclarator<'a>) {
        let (operand, asserted) = match (&variable.id, &variable.init) {
            (BindingPattern::BindingIdentifier(_), Some(Expression::TSAsExpression(cast))) => {
                (&cast.expression, &cast.type_annotation)
            }
            _ => return,
        };
        if !asserted.is_const_type_reference() && !has_effects(operand) {
            self.hide(operand.span());
        }
    }

    fn note_ways_to_loop(&mut self, kind: AstKind<'a>) {
        match kind {
            AstKind::IdentifierReference(reference) => {
                let first = self.first_uses.entry(reference.name.as_str()).or_insert(u32::MAX);
                *first = reference.span.start.min(*first);
            }
            AstKind::VariableDeclarator(variable) => {
                let names = variable.id.get_binding_identifiers();
                self.declared.extend(names.iter().map(|id| (id.name.as_str(), variable.span.end)));
            }
            AstKind::Function(Function { id: Some(id), span, .. })
            | AstKind::Class(Class { id: Some(id), span, .. }) => {
                self.declared.push((id.name.as_str(), span.end));
            }
            AstKind::ThisExpression(_) | AstKind::TSModuleBlock(_) => self.slice.may_loop = true,
            _ => self.slice.may_loop |= kind.is_iteration_statement(),
        }
    }
}

impl<'a> Visit<'a> for Slicer<'_, 'a> {
    fn enter_node(&mut self, kind: AstKind<'a>) {
        self.slice.structure.push(kind.ty() as u8);
        self.slice.loads.extend(module_loaded_by(kind));
        self.note_ways_to_loop(kind);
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
            AstKind::Function(function) if !self.decided.contains(&function.span) => {
                self.enter_function(function, function.is_expression());
            }
            AstKind::ArrowFunctionExpression(arrow) if !self.decided.contains(&arrow.span) => {
                match (&arrow.return_type, block_of(arrow)) {
                    (Some(_), _) => _ = self.hide(arrow.body.span()),
                    (None, Some(body)) => self.hide_if_fixed(body, true),
                    (None, None) => {}
                }
            }
            AstKind::Class(class) => self.enter_class(class),
            AstKind::CallExpression(call) if runs_in_place(call) => {
                self.decided.insert(call.callee.span());
            }
            AstKind::VariableDeclarator(variable) => self.enter_variable(variable),
            AstKind::TSTypeQuery(_) => self.slice.has_type_query = true,
            AstKind::JSXFragment(_) => self.refer_to_jsx_factories(),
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
        self.slice.infers |= matches!(
            expression,
            Expression::Identifier(_) | Expression::ThisExpression(_) | Expression::ImportExpression(_)
        );
        walk::walk_expression(self, expression);
    }

    /// All elements have one type.
    fn visit_jsx_element(&mut self, element: &JSXElement<'a>) {
        self.note("jsx");
        self.refer_to_jsx_factories();
        if element_has_effects(element) || !self.hide(element.span) {
            walk::walk_jsx_element(self, element);
        }
    }

    fn visit_jsx_child(&mut self, child: &JSXChild<'a>) {
        let has_effects = matches!(child, JSXChild::Element(element) if element_has_effects(element));
        if has_effects || !is_checked_later(child) || !self.hide(child.span()) {
            walk::walk_jsx_child(self, child);
        }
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
        if has_effects(&decorator.expression) || !self.hide(decorator.span) {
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
                Statement::VariableDeclaration(list)
                    if can_defer && !statement.as_declaration().is_some_and(declaration_has_effects) =>
                {
                    self.defer(statement, bound_names(list));
                }
                _ => self.visit_statement(statement),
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

pub(super) fn bound_names<'a>(list: &VariableDeclaration<'a>) -> Vec<&'a str> {
    let identifiers = list.declarations.iter().flat_map(|variable| variable.id.get_binding_identifiers());
    identifiers.map(|identifier| identifier.name.as_str()).collect()
}
