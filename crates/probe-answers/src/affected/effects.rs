//! Whether merely loading a module can do something, or fail. If so, no barrel shields its importers.

use std::collections::{BTreeMap, BTreeSet};

use probe_js_syntax::{COMPONENT_EXTENSIONS, Dialect, is_declaration_file};
use probe_sdk::path;
use probe_sdk::tree_sitter::Node;
use probe_slices::import_graph::{Edge, File, Resolution};

use crate::View;

/// Globals whose calls only make a value.
const BUILT_IN: [&str; 22] = [
    "Array",
    "BigInt",
    "Boolean",
    "Date",
    "Error",
    "Intl",
    "JSON",
    "Map",
    "Math",
    "Number",
    "Object",
    "RegExp",
    "Set",
    "String",
    "Symbol",
    "TextDecoder",
    "TextEncoder",
    "URL",
    "Uint8Array",
    "WeakMap",
    "WeakSet",
    "require",
];
const HOSTS: [&str; 6] = ["document", "global", "globalThis", "process", "self", "window"];
/// What is inside these does not run on loading.
const DEFERRED: [&str; 13] = [
    "type_annotation",
    "type_arguments",
    "function_signature",
    "function_declaration",
    "function_expression",
    "generator_function",
    "generator_function_declaration",
    "arrow_function",
    "method_definition",
    "interface_declaration",
    "type_alias_declaration",
    "ambient_declaration",
    "import_statement",
];

/// With `is_edited`, the file's own imports are new too.
pub(super) fn on_loading(view: &View, file: &File, is_edited: bool) -> bool {
    let extension = path::extension(&file.path);
    if COMPONENT_EXTENSIONS.contains(&extension) || is_declaration_file(&file.path) {
        return false;
    }
    let (text, language) = (view.text(&file.path), view.session().language(Dialect::of_extension(extension).grammar()));
    let tree = language.ok().and_then(|language| probe_sdk::host::parse(&language, &text));
    // The grammars reject some valid code. A mistake that this change cannot have made is none.
    let Some(tree) = tree.filter(|tree| !is_edited || !tree.root_node().has_error()) else { return true };

    let (root, source) = (tree.root_node(), |node: Node<'_>| &text[node.byte_range()]);
    let statements: Vec<Node<'_>> = root.named_children(&mut root.walk()).collect();
    let (mut harmless, mut imported) = (BTreeSet::from(BUILT_IN), BTreeSet::new());
    for import in statements.iter().filter(|statement| statement.kind() == "import_statement") {
        let specifier = import.child_by_field_name("source").map(|node| source(node).trim_matches(['"', '\'']));
        let edge = file.imports.iter().find(|edge| Some(edge.specifier.as_str()) == specifier);
        let clause = import.named_child(0).filter(|clause| clause.kind() != "string");
        if clause.is_none() && is_edited && edge.is_none_or(|edge| edge.target.as_deref().is_none_or(super::is_source))
        {
            return true;
        }
        let names = clause.into_iter().flat_map(|clause| {
            source(clause).split(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter))
        });
        imported.extend(names.clone());
        harmless.extend(names.filter(|_| edge.is_some_and(only_makes_values)));
    }

    let Some(own) = declared(&statements, &text) else { return true };
    let is_shared = |name: &str| imported.contains(name) || HOSTS.contains(&name) || BUILT_IN.contains(&name);
    let acts = |node: Node<'_>| match node.kind() {
        "throw_statement" | "await_expression" | "update_expression" => true,
        "unary_expression" => {
            ["delete", "void"].iter().any(|word| source(node).starts_with(word)) && source(node) != "void 0"
        }
        "decorator" => node.named_child(0).is_some_and(|decorator| !harmless.contains(source(leftmost(decorator)))),
        "call_expression" | "new_expression" => {
            let is_statement = node.parent().is_some_and(|parent| parent.kind() == "expression_statement");
            let is_marked_pure =
                text[..node.start_byte()].trim_end().trim_end_matches("*/").trim_end().ends_with("__PURE__");
            let first = node.child_by_field_name("arguments").and_then(|arguments| arguments.named_child(0));
            let changes_another = ["Object.assign", "Object.define", "Object.setProto"]
                .iter()
                .any(|start| source(node).starts_with(start))
                && first.is_some_and(|first| is_shared(source(leftmost(first))));
            !is_marked_pure && (is_statement || changes_another || !harmless.contains(source(leftmost(node))))
        }
        "assignment_expression" | "augmented_assignment_expression" => is_shared(source(leftmost(node))),
        // A name that stands for nothing, or not yet, throws. One that is only not known here, such as another global, counts too.
        "identifier"
            if is_edited
                && !node
                    .parent()
                    .is_some_and(|parent| matches!(parent.kind(), "export_specifier" | "namespace_export")) =>
        {
            own.get(source(node)).is_none_or(|declared| node.start_byte() < *declared)
                && !is_shared(source(node))
                && !["module", "exports", "Infinity", "NaN"].contains(&source(node))
        }
        _ => false,
    };
    let (mut pending, mut cursor) = (statements, root.walk());
    while let Some(node) = pending.pop() {
        if acts(node) {
            return true;
        }
        let is_instance_field = node.kind().ends_with("field_definition")
            && !node.children(&mut cursor).any(|part| part.kind() == "static");
        if !DEFERRED.contains(&node.kind()) && !is_instance_field {
            pending.extend(node.named_children(&mut cursor));
        }
    }
    false
}

/// Whether a call into this module is taken to be harmless. One into `node:fs` is not.
fn only_makes_values(edge: &Edge) -> bool {
    edge.resolution == Resolution::Package
        || edge.module().is_some_and(|module| matches!(&*module, "node:path" | "node:url" | "node:util"))
}

/// The names that the file declares at its top, with the offset from which each can be used.
/// `None` if it declares one twice, which is a syntax error.
fn declared<'a>(statements: &[Node<'_>], text: &'a str) -> Option<BTreeMap<&'a str, usize>> {
    let mut names = BTreeMap::new();
    for statement in
        statements.iter().map(|statement| statement.child_by_field_name("declaration").unwrap_or(*statement))
    {
        let is_unique = matches!(statement.kind(), "lexical_declaration" | "class_declaration");
        let parts: Vec<Node<'_>> = statement
            .named_children(&mut statement.walk())
            .filter(|part| part.kind() == "variable_declarator")
            .chain([statement])
            .collect();
        for name in parts
            .iter()
            .filter_map(|part| part.child_by_field_name("name"))
            .filter(|_| !statement.kind().starts_with("interface") && !statement.kind().starts_with("type"))
        {
            if names.insert(&text[name.byte_range()], if is_unique { name.start_byte() } else { 0 }).is_some()
                && is_unique
            {
                return None;
            }
        }
    }
    Some(names)
}

/// The name that a chain of calls and members starts with.
fn leftmost<'a>(node: Node<'a>) -> Node<'a> {
    let inner = |node: &Node<'a>| match node.kind() {
        "parenthesized_expression" | "as_expression" | "non_null_expression" => node.named_child(0),
        _ => {
            ["function", "constructor", "object", "left"].into_iter().find_map(|field| node.child_by_field_name(field))
        }
    };
    std::iter::successors(Some(node), inner).last().unwrap_or(node)
}
