//! What a Go file declares at its top, and what it takes from the packages that it imports. Both are read from its tokens.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::literal::first_word;
use crate::tokens::{self, Kind, Token, bytes_of, statements};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    /// A function, a type, a variable, or a constant that stands alone.
    Single,
    /// The constants of one group are often numbered by their order.
    GroupedConstant,
    Method,
}

pub(super) struct Declared<'a> {
    pub(super) name: &'a str,
    pub(super) sort: Sort,
    /// The bytes of the whole declaration.
    pub(super) extent: Range<usize>,
}

#[derive(Default)]
pub(super) struct Scan<'a> {
    pub(super) declared: Vec<Declared<'a>>,
    /// Each import that is given a name, with that name.
    pub(super) aliases: Vec<(String, &'a str)>,
    /// Each `a.B` in a declaration that has no variable called `a`.
    pub(super) qualified: Vec<(&'a str, Token<'a>)>,
    /// Its brackets do not match, so declarations may be missing.
    pub(super) is_broken: bool,
}

pub(super) fn of(code: &str) -> Scan<'_> {
    let tokens: Vec<Token<'_>> = tokens::of(code).filter(|token| token.kind != Kind::Comment).collect();
    let mut scan = Scan::default();
    for statement in statements(code, &tokens, &mut scan.is_broken) {
        let extent = bytes_of(statement);
        match statement {
            [keyword, rest @ ..] if keyword.text == "import" => scan.add_aliases(rest),
            [keyword, name, ..] if keyword.text == "func" && name.kind == Kind::Word => {
                scan.declared.push(Declared { name: name.text, sort: Sort::Single, extent });
            }
            [keyword, rest @ ..] if keyword.text == "func" => {
                let name = rest.iter().skip_while(|token| token.text != ")").nth(1);
                scan.declared.extend(name.map(|name| Declared { name: name.text, sort: Sort::Method, extent }));
            }
            [keyword, open, specs @ .., _] if open.text == "(" => {
                let sort = if keyword.text == "const" { Sort::GroupedConstant } else { Sort::Single };
                statements(code, specs, &mut scan.is_broken).into_iter().for_each(|spec| scan.add_spec(spec, sort));
            }
            [keyword, spec @ ..] if keyword.text != "package" => scan.add_spec(spec, Sort::Single),
            _ => {}
        }
        scan.add_qualified(statement);
    }
    scan
}

impl<'a> Scan<'a> {
    fn add_aliases(&mut self, tokens: &[Token<'a>]) {
        for [name, path] in tokens.array_windows() {
            if path.kind == Kind::String && (name.kind == Kind::Word || name.text == ".") {
                self.aliases.push((first_word(path.text).0, name.text));
            }
        }
    }

    /// It starts with names that commas part.
    fn add_spec(&mut self, spec: &[Token<'a>], sort: Sort) {
        for pair in spec.chunks(2) {
            self.declared.push(Declared { name: pair[0].text, sort, extent: bytes_of(spec) });
            if pair.get(1).is_none_or(|next| next.text != ",") {
                break;
            }
        }
    }

    fn add_qualified(&mut self, tokens: &[Token<'a>]) {
        let text = |place: usize| tokens.get(place).map_or("", |token| token.text);
        let is_a_member = |place: usize| place > 0 && text(place - 1) == "." && (place < 2 || text(place - 2) != ".");
        let mut variables = FxHashSet::default();
        let mut qualified = Vec::new();
        for (place, token) in
            tokens.iter().enumerate().filter(|(place, token)| token.kind == Kind::Word && !is_a_member(*place))
        {
            match (text(place + 1), text(place + 2)) {
                (".", name) if name.starts_with(char::is_uppercase) => qualified.push((token.text, tokens[place + 2])),
                // It is the key of a literal.
                (":", after) if after != "=" => {}
                _ => _ = variables.insert(token.text),
            }
        }
        self.qualified.extend(qualified.into_iter().filter(|(qualifier, _)| !variables.contains(qualifier)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_every_name_at_the_top_and_no_member_of_a_variable() {
        let code = "package a\nimport (x \"b\"; \"c\")\nvar A, B = x.One,\n 2\nconst (\n C = iota\n D\n)\n\
                    type E struct {\n F int\n}\nfunc (e *E) G(c int, d ...x.Two) { c.Three(); e.x.Four() }\nfunc H[T any]() {}\n";
        let scan = of(code);
        assert_eq!(Vec::from_iter(scan.declared.iter().map(|own| own.name)), ["A", "B", "C", "D", "E", "G", "H"]);
        assert_eq!(Vec::from_iter(scan.qualified.iter().map(|(_, name)| name.text)), ["One", "Two"]);
        assert_eq!(scan.aliases, [("b".to_owned(), "x")]);
        assert!(!scan.is_broken && of("func a() {").is_broken);
    }
}
