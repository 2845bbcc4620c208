//! Whether a file declares something that other files see without importing it.

use probe_sdk::path;

use crate::project::roles;
use crate::syntax::{Dialect, Kind, Lexed};

const TYPE_KEYWORDS: [&str; 6] = ["declare", "enum", "interface", "module", "namespace", "type"];
const VALUE_KEYWORDS: [&str; 5] = ["class", "const", "function", "let", "var"];

/// By an augmentation, or as a TypeScript file that neither imports nor exports, whose declarations are all global.
pub(crate) fn are_declared_in(file: &str, text: &str) -> bool {
    let dialect = Dialect::of_extension(path::extension(file));
    if dialect == Dialect::JavaScript {
        return false;
    }
    let lexed = Lexed::of_text(text, dialect);
    let tokens = lexed.tokens(text);
    let mut is_module = matches!(path::extension(file), "mts" | "cts");
    let mut declares_types = false;
    let mut declares_values = false;
    let mut index = 0;
    while index < tokens.len() {
        let word = if tokens.kind(index) == Kind::Word && !tokens.is_member(index) { tokens.text(index) } else { "" };
        match (word, tokens.text(index + 1)) {
            ("declare", "global" | "module") => return true,
            ("export", "as") => return true,
            ("import", "(") => {}
            ("import" | "export" | "require", _) => is_module = true,
            _ if tokens.kind(index + 1) != Kind::Word => {}
            _ => {
                declares_types |= TYPE_KEYWORDS.contains(&word);
                declares_values |= VALUE_KEYWORDS.contains(&word);
            }
        }
        index = tokens.skip(index);
    }
    // A runner gives each test and config a scope of its own.
    let is_run_alone = roles::is_named_as_test(file) || roles::is_tool_config(file);
    !is_module && (declares_types || (declares_values && !is_run_alone))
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
