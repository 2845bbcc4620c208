//! What a file's code does with each name: whether it calls it, hands it on, assigns to it, or has it in a type or an import.

use borsh::{BorshDeserialize, BorshSerialize};
use oxc_ast::ast::{
    AssignmentExpression, AssignmentTarget, Expression, JSXClosingElement, JSXElementName, StaticMemberExpression,
    TSClassImplements, TSInterfaceDeclaration, TSType,
};
use oxc_ast::{AstKind, ast};
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use probe_scip::Use;
use probe_sdk::facts::symbols::Role;

use super::{ParsedFile, Part, Slot};

/// Nearly every name has an entry, and only the index reads them. So they are packed into about three bytes each.
#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct Roles {
    /// `None` if a script cannot be parsed.
    packed: Option<Vec<u8>>,
}

/// The bytes since the name before it, its role, and whether it is a member.
type Packed = (usize, Role, bool);

impl Part for Roles {
    const SLOT: Slot = Slot::Roles;

    fn read(file: &ParsedFile<'_, '_>) -> Self {
        let mut finder = Finder::default();
        for tree in file.trees {
            if tree.is_mended() {
                return Self { packed: None };
            }
            finder.script_start = tree.script.range.start;
            finder.visit_program(tree.program);
        }
        // A name with any other role is met again as a value, and the sort keeps that role first.
        finder.found.sort_by_key(|name| name.offset);
        finder.found.dedup_by_key(|name| name.offset);

        let mut previous = 0;
        let mut packed: Vec<Packed> = Vec::with_capacity(finder.found.len());
        for Use { offset, role, is_member } in finder.found {
            packed.push((offset - previous, role, is_member));
            previous = offset;
        }
        Self { packed: Some(postcard::to_stdvec(&packed).expect("numbers serialise")) }
    }
}

impl Roles {
    /// In the order of the text. `None` if a script cannot be parsed.
    pub(crate) fn unpack(&self) -> Option<Vec<Use>> {
        let packed: Vec<Packed> = postcard::from_bytes(self.packed.as_ref()?).ok()?;
        let mut offset = 0;
        let mut names = Vec::with_capacity(packed.len());
        for (distance, role, is_member) in packed {
            offset += distance;
            names.push(Use { offset, role, is_member });
        }
        Some(names)
    }
}

#[derive(Default)]
struct Finder {
    script_start: usize,
    open_functions: usize,
    open_types: usize,
    found: Vec<Use>,
}

impl Finder {
    fn add(&mut self, name: &impl GetSpan, role: Role) {
        self.found.push(Use { offset: self.script_start + name.span().start as usize, role, is_member: false });
    }

    fn add_member(&mut self, name: &impl GetSpan, role: Role) {
        self.found.push(Use { offset: self.script_start + name.span().start as usize, role, is_member: true });
    }

    /// The role of a name that only stands there.
    fn plain_role(&self) -> Role {
        if self.open_types > 0 {
            Role::Type
        } else if self.open_functions > 0 {
            Role::Read
        } else {
            Role::Stored
        }
    }

    fn add_call(&mut self, callee: &Expression<'_>) {
        match callee.get_inner_expression() {
            Expression::Identifier(name) => self.add(&**name, Role::Call),
            Expression::Super(keyword) => self.add(&**keyword, Role::CallOfBase),
            Expression::PrivateFieldExpression(member) => self.add_member(&member.field, Role::Call),
            Expression::ComputedMemberExpression(member) if member.expression.is_string_literal() => {
                self.add_member(&member.expression, Role::Call);
            }
            Expression::StaticMemberExpression(member) => {
                self.add_member(&member.property, if member.object.is_super() { Role::CallOfBase } else { Role::Call });
                if matches!(member.property.name.as_str(), "call" | "apply") {
                    self.add_call(&member.object);
                }
            }
            _ => {}
        }
    }

    /// A name before a dot is not handed on, so only the other parts of such an object count.
    fn visit_object(&mut self, object: &Expression<'_>) {
        match object {
            Expression::Identifier(_) => {}
            Expression::StaticMemberExpression(member) => self.visit_object(&member.object),
            other => self.visit_expression(other),
        }
    }

    fn in_type(&mut self, visit: impl FnOnce(&mut Self)) {
        self.open_types += 1;
        visit(self);
        self.open_types -= 1;
    }
}

impl<'a> Visit<'a> for Finder {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::Function(_) | AstKind::ArrowFunctionExpression(_) => self.open_functions += 1,
            AstKind::IdentifierReference(name) => self.add(name, self.plain_role()),
            AstKind::TSQualifiedName(name) => self.add_member(&name.right, Role::Type),
            _ if self.open_types > 0 => {}
            AstKind::CallExpression(ast::CallExpression { callee, .. })
            | AstKind::NewExpression(ast::NewExpression { callee, .. })
            | AstKind::TaggedTemplateExpression(ast::TaggedTemplateExpression { tag: callee, .. })
            | AstKind::Decorator(ast::Decorator { expression: callee, .. }) => self.add_call(callee),
            AstKind::JSXOpeningElement(element) => match &element.name {
                JSXElementName::IdentifierReference(name) => self.add(&**name, Role::Call),
                JSXElementName::MemberExpression(member) => self.add_member(&member.property, Role::Call),
                _ => {}
            },
            AstKind::Class(ast::Class { heritage: Some(heritage), .. }) => match &heritage.expression {
                Expression::Identifier(name) => self.add(&**name, Role::Extension),
                Expression::StaticMemberExpression(member) => self.add_member(&member.property, Role::Extension),
                _ => {}
            },
            AstKind::BindingProperty(property) if property.shorthand => self.add(&property.key, Role::Taken),
            AstKind::BindingProperty(property) => self.add(&property.key, self.plain_role()),
            AstKind::PrivateFieldExpression(member) => self.add_member(&member.field, self.plain_role()),
            AstKind::ImportSpecifier(specifier) => {
                self.add(&specifier.imported, Role::Import);
                self.add(&specifier.local, Role::Import);
            }
            AstKind::ExportSpecifier(specifier) => {
                self.add(&specifier.local, Role::Import);
                self.add(&specifier.exported, Role::Import);
            }
            AstKind::ImportDefaultSpecifier(specifier) => self.add(&specifier.local, Role::Import),
            AstKind::ImportNamespaceSpecifier(specifier) => self.add(&specifier.local, Role::Import),
            AstKind::ImportDeclaration(import) => self.add(&import.source, Role::Import),
            AstKind::ExportDefaultDeclaration(export) => {
                if let Some(Expression::Identifier(name)) = export.declaration.as_expression() {
                    self.add(&**name, Role::Import);
                }
            }
            AstKind::TSExportAssignment(export) if export.expression.is_identifier_reference() => {
                self.add(&export.expression, Role::Import);
            }
            _ => {}
        }
    }

    fn leave_node(&mut self, node: AstKind<'a>) {
        if matches!(node, AstKind::Function(_) | AstKind::ArrowFunctionExpression(_)) {
            self.open_functions -= 1;
        }
    }

    fn visit_static_member_expression(&mut self, member: &StaticMemberExpression<'a>) {
        self.add_member(&member.property, self.plain_role());
        if member.property.name == "bind" {
            self.visit_expression(&member.object);
        } else {
            self.visit_object(&member.object);
        }
    }

    fn visit_assignment_expression(&mut self, assignment: &AssignmentExpression<'a>) {
        match &assignment.left {
            AssignmentTarget::AssignmentTargetIdentifier(name) => self.add(&**name, Role::Write),
            AssignmentTarget::StaticMemberExpression(member) => {
                self.add_member(&member.property, Role::Write);
                self.visit_object(&member.object);
            }
            AssignmentTarget::PrivateFieldExpression(member) => {
                self.add_member(&member.field, Role::Write);
                self.visit_object(&member.object);
            }
            other => self.visit_assignment_target(other),
        }
        self.visit_expression(&assignment.right);
    }

    fn visit_jsx_closing_element(&mut self, _: &JSXClosingElement<'a>) {}

    fn visit_ts_type(&mut self, node: &TSType<'a>) {
        self.in_type(|finder| walk::walk_ts_type(finder, node));
    }

    fn visit_ts_class_implements(&mut self, node: &TSClassImplements<'a>) {
        self.in_type(|finder| walk::walk_ts_class_implements(finder, node));
    }

    fn visit_ts_interface_declaration(&mut self, node: &TSInterfaceDeclaration<'a>) {
        self.in_type(|finder| walk::walk_ts_interface_declaration(finder, node));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn uses(text: &str) -> Option<Vec<Use>> {
        ParsedFile::of_text("a.tsx", text, Roles::read).unpack()
    }

    #[test]
    fn each_name_has_the_role_of_its_place() {
        let text = "import { a } from 'm'; export { a }; type T = typeof a; const w = wrap(a); export default w;
            function f(t: T) { b<T>(c); new d.e(); g?.h!(); i`x`; j.call(t); k = <L.M n={o}></L.M>; const { p } = q; }
            class R extends S implements U.V { #x; constructor() { super(); this.#x = this.y = 1; } }";
        let names = |wanted: Role| {
            let found = uses(text).unwrap().into_iter().filter(|name| name.role == wanted);
            found
                .map(|name| crate::syntax::words(text[name.offset..].trim_start_matches(['#', '\''])).next().unwrap())
                .collect::<Vec<_>>()
                .join(" ")
        };
        for (role, expected) in [
            (Role::Call, "wrap b e h i j call M"),
            (Role::CallOfBase, "super"),
            (Role::Read, "c t L o q"),
            (Role::Stored, "a"),
            (Role::Taken, "p"),
            (Role::Write, "k x y"),
            (Role::Extension, "S"),
            (Role::Type, "a T T U V"),
            (Role::Import, "a m a w"),
        ] {
            assert_eq!(names(role), expected, "{role:?}");
        }
    }

    #[test]
    fn deep_nesting_overflows_no_stack_and_a_broken_script_has_no_roles() {
        for (opening, closing) in [("!", ""), ("a=", ""), ("[", "]"), ("<a>", "</a>"), ("", ".a")] {
            let text = format!("x = {}x{};", opening.repeat(20_000), closing.repeat(20_000));
            assert!(uses(&text).is_some(), "{opening}");
        }
        assert!(uses("f(); function (").is_none());
    }
}
