//! The import statements of a file that is no valid Python 3, from tree-sitter's tree.

use probe_sdk::tree_sitter::{Node, Tree};

use super::{Form, Import, Scope};

pub(super) fn import_statements(tree: &Tree, text: &str) -> Vec<Import> {
    let mut found = Vec::new();
    let mut cursor = tree.walk();
    let mut pending = vec![(tree.root_node(), Scope::default())];
    let dotted = |node: Node<'_>| {
        let name = node.child_by_field_name("name").unwrap_or(node);
        text[name.byte_range()].replace(char::is_whitespace, "")
    };
    while let Some((node, scope)) = pending.pop() {
        match node.kind() {
            // An unfinished one may have swallowed the next line.
            "import_statement" | "import_from_statement" if node.has_error() => {}
            "import_statement" => {
                for name in node.children_by_field_name("name", &mut cursor) {
                    found.push(Import::new(Form::Statement, dotted(name), scope, name.start_byte()));
                }
            }
            "import_from_statement" => {
                let Some(module) = node.child_by_field_name("module_name") else { continue };
                let mut import = Import::new(Form::Statement, dotted(module), scope, module.start_byte());
                import.names = node.children_by_field_name("name", &mut cursor).map(dotted).collect();
                if import.names.is_empty() {
                    import.names.push("*".to_owned());
                }
                found.push(import);
            }
            _ => pending
                .extend(node.named_children(&mut cursor).map(|child| (child, scope_of(child, node, scope, text)))),
        }
    }
    found
}

fn scope_of(child: Node<'_>, parent: Node<'_>, outer: Scope, text: &str) -> Scope {
    let condition = || parent.child_by_field_name("condition").map_or("", |test| &text[test.byte_range()]);
    match parent.kind() {
        _ if child.kind() != "block" => outer,
        "function_definition" => Scope { lazy: true, guarded: false, ..outer },
        "try_statement" => Scope { guarded: true, ..outer },
        "if_statement" if condition().rsplit('.').next() == Some("TYPE_CHECKING") => Scope { type_only: true, ..outer },
        "if_statement" if condition().starts_with("__name__ ==") => Scope { lazy: true, ..outer },
        _ => outer,
    }
}
