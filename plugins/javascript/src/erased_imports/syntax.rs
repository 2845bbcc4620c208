//! How a TypeScript file uses what it imports.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::Edge;
use probe_sdk::prelude::*;
use probe_sdk::text::Positions;
use probe_sdk::tree_sitter::{Node, Tree};

use crate::syntax::imports::{Declaration, Form};
use crate::syntax::{COMPONENT_EXTENSIONS, Dialect, Kind, Lexed, words};

/// JSX calls one of these without naming it.
const JSX_FACTORIES: [&str; 5] = ["React", "Fragment", "createElement", "h", "jsx"];

#[derive(Serialize)]
pub(crate) struct ReadStatements;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Statements(Vec<Statement>);

/// An import or export statement that names a module. Names are as that module exports them.
#[derive(Serialize, Deserialize)]
pub(crate) struct Statement {
    /// The line and column of its specifier.
    at: (u32, u32),
    pub(crate) has_type_keyword: bool,
    /// An import that is never used is not among them: what is being written should not hide a cycle.
    pub(crate) used_only_as_types: Vec<String>,
    pub(crate) in_decorated_signatures: Vec<String>,
}

impl Statements {
    pub(crate) fn at(&self, edge: &Edge) -> Option<&Statement> {
        self.0
            .binary_search_by_key(&(edge.line, edge.column), |statement| statement.at)
            .ok()
            .map(|index| &self.0[index])
    }
}

/// How one name is used, whatever scope declares it.
#[derive(Default, Clone, Copy)]
struct Uses {
    as_value: bool,
    in_decorated_signature: bool,
}

impl Extractor for ReadStatements {
    type Facts = Statements;

    fn extract(&self, source: &Source<'_>) -> Statements {
        let text = source.text();
        let mut statements = Vec::new();
        let mut positions = Positions::new(text);
        // A component's template uses names too, and is not in the tree.
        let is_script = !COMPONENT_EXTENSIONS.contains(&source.extension());
        let tree = is_script.then(|| source.tree(Dialect::of_extension(source.extension()).grammar())).flatten();
        let uses = tree.map(|tree| uses_in(&tree, text)).unwrap_or_default();

        for (_, lexed) in Lexed::of(source).iter().filter(|(script, _)| script.dialect != Dialect::JavaScript) {
            let tokens = lexed.tokens(text);
            let is_keyword = |&at: &usize| {
                tokens.kind(at) == Kind::Word && matches!(tokens.text(at), "import" | "export") && !tokens.is_member(at)
            };
            for keyword in (0..tokens.len()).filter(is_keyword) {
                let Some(declaration) = Declaration::read(tokens, keyword) else { continue };
                let bindings =
                    if declaration.form == Form::Reexport { Vec::new() } else { declaration.bindings(tokens, keyword) };
                let names = |holds: fn(&Uses) -> bool| {
                    let failing: BTreeSet<&str> = (bindings.iter())
                        .filter(|binding| !uses.get(tokens.text(binding.local)).is_some_and(holds))
                        .map(|binding| binding.name.as_str())
                        .collect();
                    bindings
                        .iter()
                        .map(|binding| binding.name.clone())
                        .filter(|name| !failing.contains(name.as_str()))
                        .collect()
                };
                statements.push(Statement {
                    at: positions.at(tokens.offset(declaration.specifier)),
                    has_type_keyword: declaration.has_type_keyword,
                    used_only_as_types: names(|uses| !uses.as_value),
                    in_decorated_signatures: names(|uses| uses.in_decorated_signature),
                });
            }
        }
        Statements(statements)
    }
}

/// Whatever is not plainly a type counts as a value, so a tree with mistakes erases less, and never more.
fn uses_in<'a>(tree: &Tree, text: &'a str) -> BTreeMap<&'a str, Uses> {
    let mut uses: BTreeMap<&str, Uses> = BTreeMap::new();
    let mut pending: Vec<(Node<'_>, bool, bool)> = vec![(tree.root_node(), false, false)];
    let mut cursor = tree.walk();
    while let Some((node, in_type, is_decorated)) = pending.pop() {
        let kind = node.kind();
        if matches!(kind, "identifier" | "type_identifier" | "shorthand_property_identifier") {
            let used = uses.entry(&text[node.byte_range()]).or_default();
            used.as_value |= !in_type && kind != "type_identifier";
            used.in_decorated_signature |= is_decorated;
        } else if node.is_error() {
            words(&text[node.byte_range()]).for_each(|word| uses.entry(word).or_default().as_value = true);
        } else if kind != "import_statement" {
            let in_type = in_type
                || matches!(
                    kind,
                    "type_annotation"
                        | "type_query"
                        | "nested_type_identifier"
                        | "type_alias_declaration"
                        | "interface_declaration"
                        | "ambient_declaration"
                )
                || (matches!(kind, "export_statement" | "export_specifier")
                    && node.children(&mut cursor).any(|part| part.kind() == "type"));
            if kind.starts_with("jsx_") {
                JSX_FACTORIES.iter().for_each(|name| uses.entry(name).or_default().as_value = true);
            }
            let is_decorated = match kind {
                "method_definition" | "public_field_definition" => has_decorator(node, text),
                // Metadata has only the outermost name of a type.
                "statement_block" | "type_arguments" | "array_type" | "tuple_type" | "object_type"
                | "function_type" => false,
                _ => is_decorated,
            };
            pending.extend(node.named_children(&mut cursor).map(|child| (child, in_type, is_decorated)));
        }
    }
    uses
}

/// Whether a class member is decorated: itself, in a parameter, or as the constructor of a decorated class.
fn has_decorator(member: Node<'_>, text: &str) -> bool {
    let holds_one = |node: Node<'_>| node.named_children(&mut node.walk()).any(|child| child.kind() == "decorator");
    let is_constructor =
        member.child_by_field_name("name").is_some_and(|name| &text[name.byte_range()] == "constructor");
    let mut class_and_export = std::iter::successors(member.parent(), Node::parent).skip(1).take(2);
    holds_one(member)
        || member.prev_named_sibling().is_some_and(|before| before.kind() == "decorator")
        || member
            .child_by_field_name("parameters")
            .is_some_and(|list| list.named_children(&mut list.walk()).any(holds_one))
        || (is_constructor && class_and_export.any(holds_one))
}
