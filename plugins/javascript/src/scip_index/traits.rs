//! What matters about a file besides its imports.

use probe_sdk::prelude::*;

use crate::scip_index::nesting;
use crate::syntax::{COMPONENT_EXTENSIONS, Dialect, Kind, Lexed, Tokens};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Traits {
    pub(crate) size: u64,
    /// Whether it may affect files that do not import it. Erring towards yes costs only time.
    pub(crate) has_globals: bool,
    /// Whether it may have a `/// <reference>`, which acts on the whole program.
    pub(crate) has_directives: bool,
    /// The specifiers of its `declare module` statements.
    pub(crate) declared_modules: Vec<String>,
    /// Whether an import may choose between a package's types for `import` and those for `require`.
    pub(crate) has_resolution_mode: bool,
    pub(crate) jsx_import_source: Option<String>,
    pub(crate) is_too_deep: bool,
}

#[derive(Serialize)]
pub(crate) struct ReadTraits;

impl Extractor for ReadTraits {
    type Facts = Traits;

    fn extract(&self, source: &Source<'_>) -> Traits {
        let text = source.text();
        if source.extension() == "json" {
            let lexed = Lexed::of_text(text, Dialect::TypeScript);
            return Traits { is_too_deep: nesting::has_too_many_brackets(lexed.tokens(text)), ..Traits::default() };
        }
        let pragma = text.split_once("@jsxImportSource").and_then(|(_, rest)| rest.split_whitespace().next());
        let mut traits = Traits {
            size: text.len() as u64,
            has_directives: text.contains("<reference"),
            has_resolution_mode: text.contains("resolution-mode"),
            jsx_import_source: pragma.map(|source| source.trim_end_matches("*/").to_owned()),
            ..Traits::default()
        };
        let mut is_module = COMPONENT_EXTENSIONS.contains(&source.extension());
        for (script, lexed) in Lexed::of(source).iter() {
            let tokens = lexed.tokens(text);
            traits.is_too_deep |= nesting::is_too_deep(&text[script.range.clone()], tokens, script.dialect);
            traits.note_global_declarations(tokens);
            let is_javascript = script.dialect == Dialect::JavaScript;
            is_module |= tokens.top_level().any(|index| is_import_or_export(tokens, index));
            is_module |= is_javascript && tokens.top_level().any(|index| is_commonjs(tokens, index));
        }
        traits.has_globals |= !is_module;
        traits
    }
}

impl Traits {
    fn note_global_declarations(&mut self, tokens: Tokens<'_>) {
        for index in 0..tokens.len() {
            match tokens.text(index) {
                "module" if tokens.kind(index + 1) == Kind::String => {
                    self.has_globals = true;
                    self.declared_modules.push(tokens.value(index + 1));
                }
                "global" if tokens.text(index + 1) == "{" => self.has_globals = true,
                "export" if tokens.are(index + 1, &["as", "namespace"]) => self.has_globals = true,
                _ => {}
            }
        }
    }
}

fn is_import_or_export(tokens: Tokens<'_>, index: usize) -> bool {
    if tokens.is_member(index) {
        return false;
    }
    let next = tokens.text(index + 1);
    match tokens.text(index) {
        "export" => true,
        // `import A = B.C` is an alias, which a script can have too.
        "import" if tokens.text(index + 2) == "=" => tokens.text(index + 3) == "require",
        "import" => next != "(" && next != ".",
        _ => false,
    }
}

fn is_commonjs(tokens: Tokens<'_>, index: usize) -> bool {
    let assigns_member = |object: usize| tokens.text(object + 1) == "." && tokens.text(object + 3) == "=";
    if tokens.is_member(index) {
        return false;
    }
    match tokens.text(index) {
        "require" => tokens.text(index + 1) == "(" && tokens.is_literal(index + 2) && tokens.text(index + 3) == ")",
        "exports" => assigns_member(index),
        "module" if tokens.are(index + 1, &[".", "exports"]) => assigns_member(index) || assigns_member(index + 2),
        _ => false,
    }
}
