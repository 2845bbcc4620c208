//! The places where a script does what static analysis cannot follow.

use borsh::{BorshDeserialize, BorshSerialize};
use oxc_ast::AstKind;
use oxc_ast::ast::{
    Argument, AssignmentOperator, BindingPattern, ComputedMemberExpression, Expression, IdentifierReference,
    StaticMemberExpression, UnaryOperator,
};
use oxc_semantic::{NodeId, SymbolId};
use oxc_span::{GetSpan, Span};

use crate::reflection::slice::SiteKind;
use crate::summary::members::keys_taken_from;
use crate::summary::{ParsedFile, Part, Place, Slot};
use crate::syntax::{Tree, constant_string};

const GLOBAL_OBJECTS: [&str; 4] = ["globalThis", "window", "self", "global"];

#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct Sites {
    /// In the order of the text.
    pub(crate) found: Vec<Site>,
    /// A syntax error hides some.
    pub(crate) is_partial: bool,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct Site {
    pub(crate) kind: SiteKind,
    pub(crate) place: Place,
    pub(crate) name: Option<String>,
}

impl Part for Sites {
    const SLOT: Slot = Slot::Reflection;

    fn read(file: &ParsedFile<'_, '_>) -> Self {
        let mut sites = Self::default();
        for tree in file.trees {
            let mut finder = Finder { file, tree, found: &mut sites.found };
            for node in tree.nodes().iter() {
                finder.read(node.id(), node.kind());
            }
            sites.is_partial |= tree.is_mended();
        }
        sites.found.sort_by_key(|site| site.place);
        sites
    }
}

/// The argument of an `import()` or a `require()` whose target is computed.
pub(super) fn computed_specifier<'a>(node: AstKind<'a>) -> Option<&'a Expression<'a>> {
    let specifier = match node {
        AstKind::ImportExpression(import) => &import.source,
        // A list is that of an AMD module.
        AstKind::CallExpression(call) if call.callee.is_specific_id("require") => match call.arguments.first()? {
            Argument::ArrayExpression(_) => return None,
            Argument::SpreadElement(spread) => &spread.argument,
            argument => argument.to_expression(),
        },
        _ => return None,
    };
    constant_string(specifier.get_inner_expression()).is_none().then_some(specifier)
}

struct Finder<'f, 'a> {
    file: &'f ParsedFile<'f, 'a>,
    tree: &'f Tree<'a>,
    found: &'f mut Vec<Site>,
}

impl<'a> Finder<'_, 'a> {
    fn add(&mut self, kind: SiteKind, at: Span, name: Option<&str>) {
        self.found.push(Site { kind, place: self.file.place(self.tree, at), name: name.map(str::to_owned) });
    }

    #[inline]
    fn read(&mut self, node: NodeId, kind: AstKind<'a>) {
        match kind {
            AstKind::ImportExpression(import) if computed_specifier(kind).is_some() => {
                self.add(SiteKind::ComputedImport, import.span, None);
            }
            AstKind::CallExpression(call) if computed_specifier(kind).is_some() => {
                self.add(SiteKind::ComputedRequire, call.span, None);
            }
            AstKind::CallExpression(call) => self.read_callee(&call.callee),
            AstKind::NewExpression(call) => self.read_callee(&call.callee),
            AstKind::Decorator(decorator) => {
                self.add(SiteKind::Decorator, decorator.span, dotted_name(&decorator.expression).as_deref());
            }
            AstKind::StaticMemberExpression(member) => match member.property.name.as_str() {
                "env" => self.read_env_of(node, &member.object),
                "prototype" if self.changes_prototype(node) => {
                    self.add(SiteKind::PrototypeChange, member.property.span, None);
                }
                "__proto__" if self.is_assigned(node) => {
                    self.add(SiteKind::PrototypeChange, member.property.span, None)
                }
                _ => {}
            },
            AstKind::ComputedMemberExpression(member) if member.expression.is_specific_string_literal("env") => {
                self.read_env_of(node, &member.object);
            }
            AstKind::BindingIdentifier(id) if id.name == "env" && self.takes_from_process(node) => {
                for reference in id.symbol_id.get().into_iter().flat_map(|symbol| self.tree.references(symbol)) {
                    self.read_environment(reference, self.tree.nodes().kind(reference).span(), false);
                }
            }
            _ => {}
        }
    }

    fn read_callee(&mut self, callee: &'a Expression<'a>) {
        let callee = match callee.get_inner_expression() {
            // `(0, eval)(code)` is the indirect form.
            Expression::SequenceExpression(sequence) if let Some(last) = sequence.expressions.last() => last,
            callee => callee,
        };
        match callee {
            Expression::ComputedMemberExpression(member) => self.read_computed_call(member),
            Expression::StaticMemberExpression(member) if matches!(member.property.name.as_str(), "call" | "apply") => {
                if let Expression::ComputedMemberExpression(function) = member.object.get_inner_expression() {
                    self.read_computed_call(function);
                }
            }
            Expression::StaticMemberExpression(member) if member.property.name == "setPrototypeOf" => {
                if matches!(self.global_name(&member.object), Some(("Object" | "Reflect", _))) {
                    self.add(SiteKind::PrototypeChange, member.property.span, None);
                }
            }
            _ => match self.global_name(callee) {
                Some(("eval", span)) => self.add(SiteKind::Eval, span, None),
                Some(("Function", span)) => self.add(SiteKind::FunctionConstructor, span, None),
                _ => {}
            },
        }
    }

    fn read_computed_call(&mut self, member: &ComputedMemberExpression<'a>) {
        let key = &member.expression;
        let is_well_known = key.as_member_expression().is_some_and(|key| key.object().is_specific_id("Symbol"));
        if !key.is_literal() && !key.is_no_substitution_template() && !is_well_known {
            let between = Span::new(member.object.span().end, key.span().start);
            let bracket = between.source_text(self.tree.program.source_text).rfind('[').unwrap_or(0);
            self.add(SiteKind::ComputedCall, Span::empty(between.start + bracket as u32), None);
        }
    }

    /// The name of the global that an expression is, also as in `window.name`.
    fn global_name(&self, expression: &Expression<'a>) -> Option<(&'a str, Span)> {
        match expression.get_inner_expression() {
            Expression::Identifier(name) if self.is_global(name) => Some((name.name.as_str(), name.span)),
            Expression::StaticMemberExpression(member) => {
                let object = member.object.get_identifier_reference()?;
                GLOBAL_OBJECTS
                    .contains(&object.name.as_str())
                    .then(|| (member.property.name.as_str(), member.property.span))
            }
            _ => None,
        }
    }

    /// `declare const Deno` only describes a global.
    fn is_global(&self, name: &IdentifierReference<'a>) -> bool {
        self.tree.symbol_of(name).is_none_or(|symbol| self.tree.scoping().symbol_flags(symbol).is_ambient())
    }

    /// Where the expression names the `process` object, if it is that.
    fn process_in(&self, expression: &Expression<'a>) -> Option<Span> {
        if let Some(("process", span)) = self.global_name(expression) {
            return Some(span);
        }
        let name = expression.get_identifier_reference().filter(|name| name.name == "process")?;
        self.may_be_process(self.tree.symbol_of(name)?).then_some(name.span)
    }

    /// A variable of that name is mostly the global one under a type or an import. A parameter is something else.
    fn may_be_process(&self, symbol: SymbolId) -> bool {
        match self.tree.nodes().kind(self.tree.scoping().symbol_declaration(symbol)) {
            AstKind::ImportDefaultSpecifier(_) | AstKind::ImportNamespaceSpecifier(_) | AstKind::ImportSpecifier(_) => {
                true
            }
            AstKind::TSImportEqualsDeclaration(_) => true,
            AstKind::VariableDeclarator(variable) => variable.init.as_ref().is_some_and(|value| {
                let code = value.span().source_text(self.tree.program.source_text);
                let start = &code[..code.floor_char_boundary(100)];
                start.contains("process") || GLOBAL_OBJECTS.iter().any(|object| start.starts_with(object))
            }),
            _ => false,
        }
    }

    /// Whether a name is declared by `import { name } from "node:process"` or by `const { name } = process`.
    fn takes_from_process(&self, name: NodeId) -> bool {
        let mut above = self.tree.nodes().ancestor_kinds(name);
        match (above.next(), above.next(), above.next()) {
            (Some(AstKind::ImportSpecifier(_)), Some(AstKind::ImportDeclaration(import)), _) => {
                import.source.value.trim_start_matches("node:") == "process"
            }
            (Some(AstKind::BindingProperty(property)), _, Some(AstKind::VariableDeclarator(variable))) => {
                let is_whole = matches!(variable.id, BindingPattern::ObjectPattern(_)) && property.shorthand;
                is_whole && variable.init.as_ref().is_some_and(|value| self.process_in(value).is_some())
            }
            _ => false,
        }
    }

    /// `node` is the member `env` of `object`.
    fn read_env_of(&mut self, node: NodeId, object: &Expression<'a>) {
        match (object.get_inner_expression(), self.global_name(object)) {
            (Expression::ImportMeta(meta), _) => self.read_environment(node, meta.span, false),
            (_, Some((name @ ("Bun" | "Deno"), span))) => self.read_environment(node, span, name == "Deno"),
            _ if let Some(span) = self.process_in(object) => self.read_environment(node, span, false),
            _ => {}
        }
    }

    /// Adds the variables that are read from the environment object at `node`. One without a name is computed, or stands
    /// for a use of the whole object.
    fn read_environment(&mut self, node: NodeId, at: Span, is_deno: bool) {
        let nodes = self.tree.nodes();
        let object = self.tree.with_casts(node);
        let parent = nodes.parent_id(object);
        let name = match nodes.kind(parent) {
            AstKind::StaticMemberExpression(member) => match self.call_of(parent, member) {
                Some(_) if is_deno && matches!(member.property.name.as_str(), "set" | "delete") => return,
                Some(arguments) if is_deno => {
                    arguments.first().and_then(Argument::as_expression).and_then(constant_string)
                }
                Some(_) => None,
                None => Some(member.property.name.as_str()),
            },
            AstKind::ComputedMemberExpression(member) => constant_string(&member.expression),
            _ if let Some(keys) = keys_taken_from(self.tree, object) => {
                for key in keys {
                    self.add(SiteKind::EnvironmentVariable, at, key.map(|key| key.name));
                }
                return;
            }
            _ => None,
        };
        let accessed = if nodes.kind(parent).is_member_expression_kind() { parent } else { object };
        if self.operator_on(accessed) != Some(AssignmentOperator::Assign) && !self.is_deleted(accessed) {
            self.add(SiteKind::EnvironmentVariable, at, name);
        }
    }

    /// The arguments, if the member at `node` is called.
    fn call_of(&self, node: NodeId, member: &StaticMemberExpression<'a>) -> Option<&'a [Argument<'a>]> {
        let call = self.tree.nodes().parent_kind(node).as_call_expression()?;
        (call.callee.span() == member.span).then_some(&call.arguments)
    }

    /// `A.prototype = `, `A.prototype.b = `, `A.prototype[b] = `, or `A.prototype` given to `Object.assign` and its like.
    fn changes_prototype(&self, prototype: NodeId) -> bool {
        let nodes = self.tree.nodes();
        let prototype = self.tree.with_casts(prototype);
        let parent = nodes.parent_id(prototype);
        match nodes.kind(parent) {
            AstKind::CallExpression(call) => {
                let is_first = call.arguments.first().is_some_and(|first| first.span() == nodes.kind(prototype).span());
                is_first && matches!(call.callee_name(), Some("assign" | "defineProperty" | "defineProperties"))
            }
            member if member.is_member_expression_kind() => self.is_assigned(parent) || self.is_deleted(parent),
            _ => self.is_assigned(prototype),
        }
    }

    fn is_assigned(&self, node: NodeId) -> bool {
        self.operator_on(node).is_some_and(|operator| operator.is_assign() || operator.is_logical())
    }

    /// The operator of the assignment whose target is `node`.
    fn operator_on(&self, node: NodeId) -> Option<AssignmentOperator> {
        let assignment = self.tree.nodes().parent_kind(node).as_assignment_expression()?;
        (assignment.left.span() == self.tree.nodes().kind(node).span()).then_some(assignment.operator)
    }

    fn is_deleted(&self, node: NodeId) -> bool {
        let parent = self.tree.nodes().parent_kind(self.tree.with_casts(node));
        parent.as_unary_expression().is_some_and(|unary| unary.operator == UnaryOperator::Delete)
    }
}

/// The `a.b` of `a.b` and of `a.b(c)`.
fn dotted_name(expression: &Expression<'_>) -> Option<String> {
    match expression.get_inner_expression() {
        Expression::Identifier(name) => Some(name.name.to_string()),
        Expression::CallExpression(call) => dotted_name(&call.callee),
        Expression::StaticMemberExpression(member) => Some(dotted_name(&member.object)? + "." + &member.property.name),
        _ => None,
    }
}
