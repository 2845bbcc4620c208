//! Whether TypeScript needs an imported name at run time.

use oxc_ast::AstKind;
use oxc_ast::ast::MethodDefinition;
use oxc_semantic::{NodeId, Reference, SymbolId};

use crate::syntax::Tree;

/// JSX calls one of these without naming it.
const JSX_FACTORIES: [&str; 5] = ["React", "Fragment", "createElement", "h", "jsx"];
/// How many nodes may stand between a name and the member or the ambient declaration that it belongs to.
const FARTHEST: usize = 32;

#[derive(Default, Clone, Copy)]
pub(super) struct Roles {
    /// It is used, but never as a value.
    pub(super) is_only_a_type: bool,
    /// With `emitDecoratorMetadata`, the compiler then emits the name.
    pub(super) is_in_decorated_signature: bool,
}

pub(super) struct Erasure<'t, 'a> {
    tree: &'t Tree<'a>,
    has_jsx: bool,
    has_decorators: bool,
}

impl<'t, 'a> Erasure<'t, 'a> {
    pub(super) fn of(tree: &'t Tree<'a>) -> Self {
        let mut erasure = Self { tree, has_jsx: false, has_decorators: false };
        for node in tree.nodes().iter() {
            erasure.has_jsx |= matches!(node.kind(), AstKind::JSXElement(_) | AstKind::JSXFragment(_));
            erasure.has_decorators |= matches!(node.kind(), AstKind::Decorator(_));
        }
        erasure
    }

    pub(super) fn roles(&self, symbol: SymbolId) -> Roles {
        let scoping = self.tree.scoping();
        let is_a_factory = self.has_jsx && JSX_FACTORIES.contains(&scoping.symbol_name(symbol));
        let is_a_value = |reference: &Reference| reference.is_value() && !self.is_ambient(reference.node_id());
        let is_decorated = |node| self.is_in_decorated_signature(node);
        Roles {
            is_only_a_type: !is_a_factory
                && !scoping.symbol_is_unused(symbol)
                && !scoping.get_resolved_references(symbol).any(is_a_value),
            is_in_decorated_signature: self.has_decorators && self.tree.references(symbol).any(is_decorated),
        }
    }

    /// As the base class in `declare class A extends B {}` is.
    fn is_ambient(&self, name: NodeId) -> bool {
        self.tree.nodes().ancestor_kinds(name).take(FARTHEST).any(|ancestor| match ancestor {
            AstKind::Class(class) => class.declare,
            AstKind::TSNamespaceDeclaration(namespace) => namespace.declare,
            AstKind::TSGlobalDeclaration(_) | AstKind::TSExternalModuleDeclaration(_) => true,
            _ => false,
        })
    }

    fn is_in_decorated_signature(&self, name: NodeId) -> bool {
        for ancestor in self.tree.nodes().ancestors(name).take(FARTHEST) {
            match ancestor.kind() {
                AstKind::MethodDefinition(method) => return self.is_decorated(method, ancestor.id()),
                AstKind::PropertyDefinition(field) => return !field.decorators.is_empty(),
                AstKind::AccessorProperty(field) => return !field.decorators.is_empty(),
                // Metadata has only the outermost name of a type.
                AstKind::FunctionBody(_)
                | AstKind::TSTypeParameterInstantiation(_)
                | AstKind::TSArrayType(_)
                | AstKind::TSTupleType(_)
                | AstKind::TSTypeLiteral(_)
                | AstKind::TSFunctionType(_) => return false,
                _ => {}
            }
        }
        false
    }

    /// Itself, in a parameter, or as the constructor of a decorated class.
    fn is_decorated(&self, method: &MethodDefinition<'_>, node: NodeId) -> bool {
        let class = self.tree.nodes().ancestor_kinds(node).find_map(AstKind::as_class);
        !method.decorators.is_empty()
            || method.value.params.items.iter().any(|parameter| !parameter.decorators.is_empty())
            || (method.kind.is_constructor() && class.is_some_and(|class| !class.decorators.is_empty()))
    }
}
