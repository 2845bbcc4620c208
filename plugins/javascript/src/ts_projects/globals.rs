//! Whether a file declares something that other files see without importing it.

use probe_sdk::path;

use crate::project::roles;
use crate::summary::linkage::Linkage;
use crate::summary::{ParsedFile, Part};
use crate::syntax::Dialect;

/// By an augmentation, or as a TypeScript file that neither imports nor exports, whose declarations are all global.
pub(crate) fn are_declared_in(file: &str, text: &str) -> bool {
    let extension = path::extension(file);
    if Dialect::of_extension(extension) == Dialect::JavaScript {
        return false;
    }
    let linkage = ParsedFile::of_text(file, text, Linkage::read);
    let is_module = linkage.is_es_module || linkage.is_commonjs || matches!(extension, "mts" | "cts");
    // A runner gives each test and config a scope of its own.
    let is_run_alone = roles::is_named_as_test(file) || roles::is_tool_config(file);
    linkage.augments() || (!is_module && (linkage.declares_types || (linkage.declares_values && !is_run_alone)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_and_augmentations_declare_globals() {
        for (file, text, is_global) in [
            ("a.ts", "enum Color { Red }", true),
            ("a.ts", "function helper() {}", true),
            ("a.ts", "export {}; declare global { var a: 1 }", true),
            ("a.d.ts", "export const a: 1; export as namespace A;", true),
            ("a.ts", "type A = import('b').B", true),
            ("a.ts", "export const text = `\ndeclare global {}`;", false),
            ("a.ts", "// declare module 'a'\nimport 'a'; interface B {}", false),
            ("a.test.ts", "const a = 1; test('a', () => a);", false),
        ] {
            assert_eq!(are_declared_in(file, text), is_global, "{text}");
        }
    }
}
