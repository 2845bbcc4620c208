//! The names and the components that a file uses without declaring or importing them.

use borsh::{BorshDeserialize, BorshSerialize};
use oxc_ast::AstKind;
use oxc_ast::ast::{ImportDeclarationSpecifier, JSXElementName};
use oxc_span::{GetSpan, Span};
use probe_sdk::PositionVisitor;
use rustc_hash::FxHashSet;

use crate::summary::{ParsedFile, Part, Place, Slot, templates};
use crate::syntax::{Tree, constant_string, style_blocks};

#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct FreeNames {
    /// `*` stands for an `import * from "#imports"`.
    pub(crate) names: Vec<FirstUse>,
    /// `*` stands for an `import * from "#components"`.
    pub(crate) components: Vec<FirstUse>,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct FirstUse {
    pub(crate) name: String,
    pub(crate) place: Place,
}

/// Names, each with its offset in the file.
#[derive(Default)]
pub(super) struct Mentions<'a> {
    pub(super) names: Vec<(usize, &'a str)>,
    pub(super) components: Vec<(usize, &'a str)>,
}

impl Part for FreeNames {
    const SLOT: Slot = Slot::FreeNames;

    fn read(file: &ParsedFile<'_, '_>) -> Self {
        let mut free = Mentions::default();
        // Taken from Nuxt's own modules or named in a string, and so used whatever the file declares.
        let mut asked = Mentions::default();
        for tree in file.trees {
            for references in tree.scoping().root_unresolved_references_ids() {
                for reference in references {
                    let node = tree.scoping().get_reference(reference).node_id();
                    let AstKind::IdentifierReference(name) = tree.nodes().kind(node) else { continue };
                    free.names.push((tree.range(name.span).start, name.name.as_str()));
                }
            }
            for node in tree.nodes().iter() {
                free.read_tag(tree, node.kind());
                asked.read_request(tree, node.kind());
            }
        }
        if file.extension == "vue" {
            let mut skipped = style_blocks(file.text, file.extension);
            skipped.extend(file.trees.iter().map(|tree| tree.script.range.clone()));
            templates::read(file.text, &skipped, &mut free);
        }
        // The template and the scripts of a component see each other's names.
        if file.is_component() {
            let bindings =
                file.trees.iter().flat_map(|tree| tree.scoping().get_bindings(tree.scoping().root_scope_id()));
            let declared: FxHashSet<&str> = bindings.map(|(name, _)| name.as_str()).collect();
            free.names.retain(|(_, name)| !declared.contains(name));
            free.components.retain(|(_, name)| !declared.contains(name));
        }
        Self {
            names: first_uses(file, [free.names, asked.names].concat()),
            components: first_uses(file, [free.components, asked.components].concat()),
        }
    }

    fn positions(&mut self, visitor: &mut PositionVisitor) {
        self.names.iter_mut().chain(&mut self.components).for_each(|used| used.place.show_to(visitor));
    }
}

fn first_uses(file: &ParsedFile<'_, '_>, mut mentions: Vec<(usize, &str)>) -> Vec<FirstUse> {
    mentions.sort_unstable();
    let mut seen = FxHashSet::default();
    mentions.retain(|(_, name)| seen.insert(*name));
    mentions
        .into_iter()
        .map(|(offset, name)| FirstUse { name: name.to_owned(), place: file.place_at(offset) })
        .collect()
}

impl<'a> Mentions<'a> {
    #[inline]
    fn read_tag(&mut self, tree: &Tree<'a>, node: AstKind<'a>) {
        let AstKind::JSXOpeningElement(element) = node else { return };
        let name = match &element.name {
            JSXElementName::Identifier(name) if !templates::is_element(&name.name) => name.name.as_str(),
            JSXElementName::IdentifierReference(name) if tree.symbol_of(name).is_none() => name.name.as_str(),
            _ => return,
        };
        self.components.push((tree.range(element.name.span()).start, name));
    }

    #[inline]
    fn read_request(&mut self, tree: &Tree<'a>, node: AstKind<'a>) {
        let mut add = |source: &str, span: Span, name: &'a str| match source {
            "#imports" | "mockNuxtImport" => self.names.push((tree.range(span).start, name)),
            "#components" | "resolveComponent" | "resolveDynamicComponent" | "mockComponent" => {
                self.components.push((tree.range(span).start, name));
            }
            _ => {}
        };
        match node {
            AstKind::ImportDeclaration(import) => {
                for specifier in import.specifiers.iter().flatten() {
                    let (span, name) = match specifier {
                        ImportDeclarationSpecifier::ImportSpecifier(item) => {
                            (item.imported.span(), item.imported.name().as_str())
                        }
                        _ => (specifier.span(), "*"),
                    };
                    add(&import.source.value, span, name);
                }
            }
            AstKind::ExportFromDeclaration(export) => {
                for item in &export.specifiers {
                    add(&export.source.value, item.local.span(), item.local.name().as_str());
                }
            }
            AstKind::ExportAllDeclaration(export) => add(&export.source.value, export.span, "*"),
            AstKind::CallExpression(call) => {
                if let Some(first) = call.arguments.first().and_then(|first| first.as_expression())
                    && let Some(name) = constant_string(first)
                    && let Some(callee) = call.callee_name()
                {
                    add(callee, first.span(), name);
                }
            }
            _ => {}
        }
    }
}
