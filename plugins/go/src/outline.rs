//! A Go file without its comments and the bodies of its functions. That is all that another file can see of it.

use probe_sdk::Digest;
use probe_sdk::mentions::hash;
use probe_sdk::prelude::*;

use crate::literal::first_word;
use crate::tokens::{self, Kind, Token};

/// The type checker recurses as deep as the code is nested, and takes gigabytes for that.
const DEEPEST_NESTING: usize = 1000;

#[derive(Serialize, Deserialize)]
pub(crate) struct ReadOutline;

/// What the keys of the index need of an outline.
#[derive(Serialize, Deserialize)]
pub(crate) struct OutlineFacts {
    pub(crate) digest: Digest,
    /// That of the whole file, in bytes.
    pub(crate) size: u64,
    pub(crate) is_too_deep: bool,
    /// The hashes of the words before a dot, sorted.
    qualifiers: Vec<u32>,
    /// Each import that is given a name, with that name.
    aliases: Vec<(String, String)>,
}

register_extractor!(ReadOutline);

impl Extractor for ReadOutline {
    type Facts = OutlineFacts;

    fn extract(&self, source: &Source<'_>) -> OutlineFacts {
        let Outline { text, is_too_deep } = Outline::of(source.text());
        let tokens: Vec<Token<'_>> = tokens::of(&text).collect();
        let mut qualifiers = Vec::new();
        let mut aliases = Vec::new();
        let mut is_among_imports = true;
        for [first, second] in tokens.array_windows() {
            is_among_imports &= !matches!(first.text, "func" | "type" | "var" | "const");
            let is_a_name = first.text == "." || (first.kind == Kind::Word && first.text != "import");
            if is_among_imports && is_a_name && second.kind == Kind::String {
                aliases.push((first_word(second.text).0, first.text.to_owned()));
            } else if first.kind == Kind::Word && second.text == "." {
                qualifiers.push(hash(first.text));
            }
        }
        qualifiers.sort_unstable();
        qualifiers.dedup();
        OutlineFacts { digest: Digest::of(&text), size: source.text().len() as u64, is_too_deep, qualifiers, aliases }
    }
}

impl OutlineFacts {
    /// Whether it may use the import of `path`, whose package is called `name`.
    pub(crate) fn needs(&self, path: &str, name: &str) -> bool {
        let aliases = self.aliases.iter().filter(|(own, _)| own == path).map(|(_, alias)| alias.as_str());
        aliases.chain([name]).any(|name| name == "." || self.qualifiers.binary_search(&hash(name)).is_ok())
    }
}

pub(crate) struct Outline {
    /// Empty if the code is too deep.
    pub(crate) text: String,
    is_too_deep: bool,
}

impl Outline {
    pub(crate) fn of(code: &str) -> Self {
        let mut text = String::new();
        let mut depth = 0_usize;
        let mut is_in_signature = false;
        let mut is_in_body = false;
        let mut previous = "";
        let mut previous_end = 0;
        for token in tokens::of(code).filter(|token| token.kind != Kind::Comment) {
            let gap = &code[previous_end..token.offset];
            previous_end = token.offset + token.text.len();
            let starts_a_line = gap.contains('\n');
            if depth == 0 && (starts_a_line || previous == ";") {
                // After an operator, it is the value of a variable.
                is_in_signature = token.text == "func" && !matches!(previous, "=" | ",");
            }
            let opens_a_body =
                depth == 0 && is_in_signature && token.text == "{" && !matches!(previous, "struct" | "interface");
            match token.text {
                "{" | "(" | "[" => depth += 1,
                "}" | ")" | "]" => depth = depth.saturating_sub(1),
                _ => {}
            }
            if depth > DEEPEST_NESTING {
                return Self { text: String::new(), is_too_deep: true };
            }
            is_in_body &= depth > 0;
            if !is_in_body {
                text += if starts_a_line { "\n" } else { &" "[..gap.len().min(1)] };
                text += token.text;
            }
            is_in_body |= opens_a_body;
            previous = token.text;
        }
        Self { text, is_too_deep: false }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_comments_and_the_bodies_of_functions_go() {
        let code = "package a // b\n\nfunc (c C) D() struct{ e int } {\n\tif f { g(\"}\") }\n}\nfunc h()\nvar i = J{\n1,\n}\ntype K func()";
        let expected = "package a\nfunc (c C) D() struct{ e int } {\n}\nfunc h()\nvar i = J{\n1,\n}\ntype K func()";
        assert_eq!(Outline::of(code).text, expected);
    }
}
