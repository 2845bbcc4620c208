//! Comments that silence a finding: `// probe-ignore RULE`, on its line or alone above it.

const MARKER: &str = "probe-ignore";
const OPENERS: [&str; 6] = ["//", "/**", "/*", "{/*", "<!--", "#"];

/// The lines of one file, to ask which findings its comments silence.
#[derive(Debug, Clone, Default)]
pub struct Silences<'a>(Vec<&'a str>);

impl<'a> Silences<'a> {
    /// Reads a file's text.
    pub fn of(text: &'a str) -> Self {
        Self(if text.contains(MARKER) { crate::text::lines(text).collect() } else { Vec::new() })
    }

    /// Whether a comment names `rule` for the line `line`, counted from 1.
    pub fn covers(&self, line: u32, rule: &str) -> bool {
        let Some(index) = (line as usize).checked_sub(1).filter(|&index| index < self.0.len()) else { return false };
        let names_rule = |line: &&str| rules_in(line).any(|named| named == rule);
        let is_comment = |line: &&&str| OPENERS.iter().any(|opener| line.trim_start().starts_with(opener));
        [index, self.statement_start(index)].into_iter().any(|index| {
            names_rule(&self.0[index]) || self.0[..index].iter().rev().take_while(is_comment).any(names_rule)
        })
    }

    /// An import's finding stands at its specifier, which may be many lines below its keyword.
    fn statement_start(&self, index: usize) -> usize {
        let starts_with =
            |at: usize, words: &[&str]| words.iter().any(|word| self.0[at].trim_start().starts_with(word));
        let opens = |&at: &usize| starts_with(at, &["import ", "import{", "export ", "export{"]);
        if index > 0 && ["import(", "require("].iter().any(|call| self.0[index - 1].trim_end().ends_with(call)) {
            return index - 1;
        }
        let is_its_end =
            starts_with(index, &["from "]) || ["} from", "}from"].iter().any(|end| self.0[index].contains(end));
        (0..=index).rev().find(opens).filter(|_| is_its_end).unwrap_or(index)
    }
}

/// The rules that a line's comment names. What follows `--` is the reason.
fn rules_in(line: &str) -> impl Iterator<Item = &str> {
    let opens_comment = |before: &str| {
        let code = OPENERS.iter().find_map(|opener| before.trim_end().strip_suffix(opener));
        code.is_some_and(|code| !ends_in_string(code))
    };
    let marked = line.match_indices(MARKER).find(|(at, _)| opens_comment(&line[..*at]));
    let rest = marked.map_or("", |(at, _)| &line[at + MARKER.len()..]);
    let rules = rest.strip_prefix([' ', '\t', ':']).unwrap_or("").split("--").next().unwrap_or("");
    rules.split([' ', '\t', ',', '*', ':']).filter(|word| !word.is_empty())
}

fn ends_in_string(code: &str) -> bool {
    let (mut open, mut letters) = (None, code.chars());
    while let Some(letter) = letters.next() {
        match (letter, open) {
            ('\\', _) => _ = letters.next(),
            ('"' | '\'' | '`', None) => open = Some(letter),
            (_, Some(quote)) if letter == quote => open = None,
            _ => {}
        }
    }
    open.is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_covers_its_own_line_or_the_statement_below_it() {
        let text = "import 'a'; // probe-ignore one, two -- not three\nimport 'b';\n/* probe-ignore one */\n// why\n\
                    import {\n  c,\n} from 'c';\nimport 'd';\nlog('// probe-ignore one ');\n// probe-ignored one\nx";
        let silences = Silences::of(text);
        let covered = |rule| [1, 2, 7, 8, 9, 11, 99].map(|line| silences.covers(line, rule));
        assert_eq!(covered("one"), [true, false, true, false, false, false, false]);
        assert_eq!((covered("two")[0], covered("three")[0]), (true, false));
        for statement in ["import { a,\n  b } from 'c'", "const a = await import(\n  'c'\n)"] {
            assert!(Silences::of(&format!("// probe-ignore one\n{statement}")).covers(3, "one"), "{statement}");
        }
    }
}
