//! TypeScript, JavaScript and the component formats, as the commands need to know them.

use probe_sdk::tree_sitter::Node;
use probe_sdk::{Grammar, Highlight, Language};

use crate::project::roles;

pub(crate) const LANGUAGES: &[Language] = &[
    script("TypeScript", &["ts", "mts", "cts"], crate::grammars::TYPESCRIPT),
    script("TSX", &["tsx"], crate::grammars::TSX),
    script("JavaScript", &["js", "jsx", "mjs", "cjs"], crate::grammars::JAVASCRIPT)
        .manifests(&["package.json", "pnpm-workspace.yaml"], is_workspace)
        .tooling(&crate::tooling::TOOLING),
    component("Vue", &["vue"]),
    component("Svelte", &["svelte"]),
    component("Astro", &["astro"]),
];

const fn member(name: &'static str, extensions: &'static [&'static str]) -> Language {
    Language::new(name, extensions)
        .dialects(crate::grammars::ALL)
        .comments(crate::syntax::comments)
        .statement_start(crate::syntax::import_start)
        .role(roles::role)
        .drop_export(crate::syntax::drop_export)
        .delete_exports(crate::syntax::delete_exports)
        .folder_modules(&["index"])
        .with_index()
}

const fn script(name: &'static str, extensions: &'static [&'static str], grammar: Grammar) -> Language {
    member(name, extensions).grammar(grammar).highlight(highlight).parts(crate::syntax::parts::find)
}

const fn component(name: &'static str, extensions: &'static [&'static str]) -> Language {
    member(name, extensions).embedded(|text, extension| {
        let scripts = crate::syntax::scripts_in(text, extension).into_iter();
        scripts.map(|script| (script.range, script.dialect.grammar())).collect()
    })
}

fn is_workspace(name: &str, text: &str) -> bool {
    name != "package.json"
        || serde_json::from_str::<serde_json::Value>(text).is_ok_and(|manifest| manifest.get("workspaces").is_some())
}

fn highlight(node: Node<'_>, field: Option<&str>, above: &[&str]) -> Option<Highlight> {
    let parent = above.last().copied().unwrap_or_default();
    Some(match (node.kind(), field) {
        ("hash_bang_line", _) => Highlight::Comment,
        ("string_fragment" | "regex", _) => Highlight::String,
        ("number" | "true" | "false" | "null" | "undefined" | "this" | "super", _) => Highlight::Constant,
        ("type_identifier" | "predefined_type", _) | ("identifier", Some("constructor")) => Highlight::Type,
        ("identifier", Some("name")) if parent.starts_with("jsx_") || parent.starts_with("class") => Highlight::Type,
        ("identifier", Some("function")) => Highlight::Function,
        ("identifier" | "property_identifier", Some("name"))
            if parent.contains("function") || parent.starts_with("method") =>
        {
            Highlight::Function
        }
        ("property_identifier", Some("property")) if above.ends_with(&["call_expression", "member_expression"]) => {
            Highlight::Function
        }
        _ => return None,
    })
}
