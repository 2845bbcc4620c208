//! A Vue, Svelte or Astro component as the compiler gets it: its scripts, each where it stands in the file.

use crate::syntax::{Dialect, Kind, Lexed, Tokens};

/// It is never cached, since it has the values of the file's strings.
pub(super) struct ComponentScript {
    /// The file with spaces in place of its markup, and then what makes it a module.
    pub(super) text: String,
    pub(super) extension: String,
    /// Where the file's own text ends, in UTF-16 code units.
    pub(super) end: usize,
}

impl ComponentScript {
    pub(super) fn of(file: &str, extension: &str) -> Self {
        let scripts = Lexed::of_file(file, extension);
        let mut text = String::new();
        let mut additions = String::new();
        let mut position = 0;
        let mut has_default = false;
        for (script, lexed) in &scripts {
            let tokens = lexed.tokens(file);
            // Astro bundles each `<script>` apart from the rest, so its names must not meet theirs.
            let is_apart = extension == "astro" && !script.is_module;
            blank(&file[position..script.range.start], &mut text);
            if is_apart && text.ends_with(' ') {
                text.pop();
                text.push('{');
                additions.extend(imported_by(tokens).map(|specifier| format!("\nimport {specifier};")));
            }
            text.push_str(&file[script.range.clone()]);
            position = script.range.end;
            if file[position..].starts_with(['<', '-']) {
                text.push(if is_apart { '}' } else { ';' });
                position += 1;
            }
            has_default |= (0..tokens.len()).any(|index| tokens.are(index, &["export", "default"]));
        }
        blank(&file[position..], &mut text);

        let end = text.encode_utf16().count();
        text.push_str(&additions);
        if !has_default {
            // A value of the type `any`, in words that are both JavaScript and TypeScript.
            text.push_str("\nexport default JSON.parse(\"\");\n");
        }
        let has = |dialect| scripts.iter().any(|(script, _)| script.dialect == dialect);
        let extension = match (has(Dialect::Tsx), has(Dialect::TypeScript)) {
            (true, _) => "tsx",
            (_, true) => "ts",
            _ => "js",
        };
        Self { text, extension: extension.to_owned(), end }
    }
}

/// Appends spaces and line breaks that keep what follows `markup` at its line and column.
fn blank(markup: &str, text: &mut String) {
    for letter in markup.chars() {
        match letter {
            '\n' | '\r' => text.push(letter),
            _ => text.extend(std::iter::repeat_n(' ', letter.len_utf16())),
        }
    }
}

/// The quoted specifiers of a script's import statements. In a block, the compiler does not resolve them.
fn imported_by(tokens: Tokens<'_>) -> impl Iterator<Item = &str> {
    let is_specifier = move |&index: &usize| tokens.kind(index) == Kind::String && tokens.before(index) == "from";
    (0..tokens.len()).filter(is_specifier).map(move |index| tokens.text(index))
}
