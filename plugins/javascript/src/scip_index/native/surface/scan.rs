//! One pass over a whole file, hidden code included.

use std::collections::BTreeSet;

use oxc_ast::AstKind;
use oxc_ast::ast::{Expression, Program, SimpleAssignmentTarget, VariableDeclarationKind};
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};

use super::{Load, Taken};
use crate::syntax::constant_string;

/// Names with the offsets at which they stand, sorted by those.
#[derive(Default)]
pub(super) struct Places<'a>(Vec<(u32, &'a str)>);

impl<'a> Places<'a> {
    pub(super) fn within(&self, span: Span) -> impl Iterator<Item = &'a str> {
        let first = self.0.partition_point(|&(offset, _)| offset < span.start);
        self.0[first..].iter().take_while(move |&&(offset, _)| offset < span.end).map(|&(_, name)| name)
    }

    pub(super) fn any_within(&self, span: Span) -> bool {
        self.within(span).next().is_some()
    }
}

#[derive(Default)]
pub(super) struct Scan<'a> {
    /// The variables that are assigned to.
    pub(super) writes: Places<'a>,
    /// Those of them that are assigned to inside a function.
    pub(super) written_in_functions: BTreeSet<&'a str>,
    /// Where a member of `this` is assigned to, which in JavaScript declares it.
    pub(super) writes_to_this: Places<'a>,
    pub(super) uses_of_this: Places<'a>,
    pub(super) uses_of_arguments: Places<'a>,
    /// The modules that expressions and types load.
    pub(super) loads: BTreeSet<Load>,
    pub(super) names_commonjs: bool,
    pub(super) has_import_meta: bool,
    pub(super) has_jsx: bool,
    /// The `var` statements that belong to the file, at the top level or in a block.
    pub(super) file_level_vars: usize,
    /// How many functions and namespaces are open.
    depth: usize,
    open_functions: usize,
}

impl<'a> Scan<'a> {
    pub(super) fn of(program: &Program<'a>) -> Self {
        let mut scan = Self::default();
        scan.visit_program(program);
        for places in [&mut scan.writes, &mut scan.writes_to_this, &mut scan.uses_of_this, &mut scan.uses_of_arguments]
        {
            places.0.sort_unstable();
        }
        scan
    }

    fn note_write(&mut self, offset: u32, variable: &'a str) {
        self.writes.0.push((offset, variable));
        if self.open_functions > 0 {
            self.written_in_functions.insert(variable);
        }
    }
}

impl<'a> Visit<'a> for Scan<'a> {
    fn enter_node(&mut self, kind: AstKind<'a>) {
        self.loads.extend(module_loaded_by(kind));
        self.depth += usize::from(holds_vars(kind));
        self.open_functions += usize::from(kind.is_function_like());
        match kind {
            AstKind::ThisExpression(this) => self.uses_of_this.0.push((this.span.start, "this")),
            AstKind::JSXElement(_) | AstKind::JSXFragment(_) => self.has_jsx = true,
            AstKind::ImportMeta(_) => self.has_import_meta = true,
            AstKind::IdentifierReference(reference) => match reference.name.as_str() {
                "module" | "exports" | "require" => self.names_commonjs = true,
                "arguments" => self.uses_of_arguments.0.push((reference.span.start, "arguments")),
                _ => {}
            },
            AstKind::AssignmentTargetPropertyIdentifier(target) => {
                self.note_write(target.span.start, target.binding.name.as_str());
            }
            AstKind::VariableDeclaration(list) if list.kind == VariableDeclarationKind::Var && self.depth == 0 => {
                self.file_level_vars += 1;
            }
            _ => {}
        }
    }

    fn leave_node(&mut self, kind: AstKind<'a>) {
        self.depth -= usize::from(holds_vars(kind));
        self.open_functions -= usize::from(kind.is_function_like());
    }

    fn visit_simple_assignment_target(&mut self, target: &SimpleAssignmentTarget<'a>) {
        let offset = target.span().start;
        let target = self.alloc(target);
        if let SimpleAssignmentTarget::AssignmentTargetIdentifier(variable) = target {
            self.note_write(offset, variable.name.as_str());
        } else if let Some(variable) = target.get_expression().and_then(Expression::get_identifier_reference) {
            self.note_write(offset, variable.name.as_str());
        } else if let Some(Expression::ThisExpression(_)) = target.as_member_expression().map(|member| member.object())
        {
            self.writes_to_this.0.push((offset, "this"));
        }
        walk::walk_simple_assignment_target(self, target);
    }
}

fn holds_vars(kind: AstKind<'_>) -> bool {
    matches!(kind, AstKind::FunctionBody(_) | AstKind::StaticBlock(_) | AstKind::TSModuleBlock(_))
}

/// The module that a call or a type loads.
pub(super) fn module_loaded_by(kind: AstKind<'_>) -> Option<Load> {
    let specifier = match kind {
        AstKind::ImportExpression(import) => constant_string(&import.source)?,
        AstKind::CallExpression(call) if call.callee.is_specific_id("require") => {
            constant_string(call.arguments.first()?.as_expression()?)?
        }
        AstKind::TSImportType(import) => import.source.value.as_str(),
        AstKind::TSExternalModuleReference(import) => import.expression.value.as_str(),
        _ => return None,
    };
    Some(Load::new(specifier, Taken::Everything))
}
