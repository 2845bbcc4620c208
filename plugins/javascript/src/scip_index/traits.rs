//! What matters about a file besides its imports.

use borsh::{BorshDeserialize, BorshSerialize};
use oxc_ast::ast::Statement;
use probe_sdk::prelude::*;

use crate::scip_index::nesting;
use crate::summary::linkage::Linkage;
use crate::summary::{ParsedFile, Part, Slot};
use crate::syntax::{Dialect, Lexed, Tree};

#[derive(Default, BorshSerialize, BorshDeserialize)]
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

impl Part for Traits {
    const SLOT: Slot = Slot::Traits;

    fn read(file: &ParsedFile<'_, '_>) -> Self {
        let text = file.text;
        let linkage = Linkage::read(file);
        let is_javascript = Dialect::of_extension(file.extension) == Dialect::JavaScript;
        // After a syntax error, an `export` that seems to be at the top level may be in a namespace.
        let starts_as_module =
            |tree: &Tree<'_>| tree.program.body.first().is_some_and(Statement::is_module_declaration);
        let is_es_module =
            linkage.is_es_module && file.trees.iter().all(|tree| !tree.is_mended() || starts_as_module(tree));
        let is_module = file.is_component() || is_es_module || (is_javascript && linkage.is_commonjs);
        let pragma = text.split_once("@jsxImportSource").and_then(|(_, rest)| rest.split_whitespace().next());
        let is_too_deep = file.trees.iter().any(|tree| {
            let code = &text[tree.script.range.clone()];
            nesting::is_too_deep(code, Lexed::of_text(code, tree.script.dialect).tokens(code), tree)
        });
        Self {
            size: text.len() as u64,
            has_globals: linkage.augments() || !is_module,
            has_directives: text.contains("<reference"),
            declared_modules: linkage.declared_modules.into_iter().map(|module| module.specifier).collect(),
            has_resolution_mode: text.contains("resolution-mode"),
            jsx_import_source: pragma.map(|source| source.trim_end_matches("*/").to_owned()),
            is_too_deep,
        }
    }
}

/// Whether a JSON file is nested too deeply, which is all that matters about one.
#[derive(Serialize)]
pub(crate) struct IsJsonTooDeep;

impl Extractor for IsJsonTooDeep {
    type Facts = bool;

    fn extract(&self, source: &Source<'_>) -> bool {
        nesting::has_too_many_brackets(Lexed::of_text(source.text(), Dialect::TypeScript).tokens(source.text()))
    }
}
