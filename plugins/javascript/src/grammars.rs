//! The tree-sitter grammars of the scripts, also for other crates' probes to declare.

use probe_sdk::Grammar;

/// For `.ts`, `.mts` and `.cts`.
pub const TYPESCRIPT: Grammar = probe_grammar::bundled!("typescript", tree_sitter_typescript::LANGUAGE_TYPESCRIPT);
/// For `.tsx`.
pub const TSX: Grammar = probe_grammar::bundled!("tsx", tree_sitter_typescript::LANGUAGE_TSX);
/// For JavaScript, with or without JSX.
pub const JAVASCRIPT: Grammar = probe_grammar::bundled!("javascript", tree_sitter_javascript::LANGUAGE);
pub const ALL: &[Grammar] = &[TYPESCRIPT, TSX, JAVASCRIPT];
