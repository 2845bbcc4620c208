//! The `probe-ignore` comments of a script or a component.

use std::ops::Range;

use crate::syntax::{COMPONENT_EXTENSIONS, lexer, scripts};

/// The byte ranges of the comments in a source file, those of a component's markup too.
pub(crate) fn comments(text: &str, extension: &str) -> Vec<Range<usize>> {
    let mut comments = Vec::new();
    let mut markup_start = 0;
    for script in scripts::find(text, extension).scripts {
        add_markup_comments(text, markup_start..script.range.start, &mut comments);
        comments.extend(lexer::lex(text, &script, usize::MAX).comments);
        markup_start = script.range.end;
    }
    if COMPONENT_EXTENSIONS.contains(&extension) {
        add_markup_comments(text, markup_start..text.len(), &mut comments);
    }
    comments
}

/// The line where the import that ends on the line `index` starts. An import's finding stands at its specifier, which may
/// be many lines below its keyword.
pub(crate) fn import_start(lines: &[&str], index: usize) -> usize {
    if index > 0 && ["import(", "require("].iter().any(|call| lines[index - 1].trim_end().ends_with(call)) {
        return index - 1;
    }
    let line = lines[index].trim_start();
    if !line.starts_with("from ") && !line.contains("} from") && !line.contains("}from") {
        return index;
    }
    let opens = |line: &&str| {
        ["import ", "import{", "export ", "export{"].iter().any(|word| line.trim_start().starts_with(word))
    };
    lines[..=index].iter().rposition(opens).unwrap_or(index)
}

fn add_markup_comments(text: &str, mut markup: Range<usize>, comments: &mut Vec<Range<usize>>) {
    while let Some(start) = text[markup.clone()].find("<!--").map(|offset| markup.start + offset) {
        let Some(length) = text[start..markup.end].find("-->") else { return };
        markup.start = start + length + "-->".len();
        comments.push(start..markup.start);
    }
}

#[cfg(test)]
mod tests {
    use probe_sdk::{Silences, path};

    use super::*;
    use crate::project::LANGUAGES;

    #[test]
    fn only_real_comments_silence() {
        for (file, text, is_silenced) in [
            ("a.ts", "const quote = /'/; import 'a'; // probe-ignore rule", true),
            ("a.ts", "const text = `\n`; import 'a'; // probe-ignore rule", true),
            ("a.ts", "/* probe-ignore rule\n   and why */\nimport 'a';", true),
            ("a.tsx", "<p>\n{/* probe-ignore rule */}\nit's {import('a')}</p>", true),
            ("a.vue", "<!-- probe-ignore rule -->\n<script src='./a'></script>", true),
            ("a.ts", "// probe-ignore rule\nimport { a,\n  b } from 'c'", true),
            ("a.ts", "// probe-ignore rule\nconst a = await import(\n  'c')", true),
            ("a.ts", "const text = `\n// probe-ignore rule\n`; import 'a';", false),
            ("a.ts", "const pattern = /[// probe-ignore rule ]/; import 'a';", false),
            ("a.tsx", "<p>\n// probe-ignore rule\n{import('a')}</p>", false),
        ] {
            let language = LANGUAGES.iter().find(|language| language.has_file(file));
            let silences = Silences::new(text, language, || comments(text, path::extension(file)));
            assert_eq!(silences.covers(text.lines().count() as u32, "rule"), is_silenced, "{text}");
        }
    }
}
