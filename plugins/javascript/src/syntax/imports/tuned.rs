//! The tuned path, which feeds tree-sitter as little as it can.
//!
//! 1. A substring search finds the last place where anything could be imported.
//! 2. The pre-pass lexes up to there, which sets comments, strings and JSX text aside.
//! 3. Each import or export statement is reduced to its shape, such as `import { a , a } from ""`.
//!    tree-sitter parses each shape once, and a repository has few.
//!
//! Calls such as `require("m")` have no clause to parse, and are read from the pre-pass's tokens.

use std::cell::RefCell;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use probe_sdk::Source;
use rustc_hash::FxHashMap;

use super::{Declaration, Found, declarations};
use crate::syntax::{Kind, Script, Tokens, lexer, scopes, tree};

/// Longer statements are rare enough to be all different, so their shapes are not kept.
const LONGEST_KEPT_SHAPE: usize = 2048;

/// Says whether the pre-pass had to pass over a mistake.
pub(super) fn read(source: &Source<'_>, script: &Script, found: &mut Found) -> bool {
    let text = source.text();
    let start = script.range.start;
    let bytes = text[script.range.clone()].as_bytes();
    // What `createRequire` makes may be called anywhere, by any name.
    let makes_a_require = || last(bytes, 0, &CANDIDATES[1]).map(|_| bytes.len() - 1);
    let last_require = makes_a_require().or_else(|| last(bytes, 0, &CANDIDATES[0]));
    let later = |best: Option<usize>, candidate| last(bytes, best.unwrap_or(0), candidate).or(best);
    let Some(interest) = CANDIDATES[2..].iter().fold(last_require, later) else { return false };

    let mut lexed = lexer::lex(text, script, start + interest);
    if last_require.is_some() {
        scopes::mark_deferred(text, &mut lexed.list);
    }
    found.read(text, script, &lexed, &|tokens, keyword| parse_declaration(source, tokens, keyword));
    lexed.is_doubtful
}

/// A word that every import form holds, and the bytes that may follow it after any spaces.
struct Candidate {
    word: Finder<'static>,
    followers: Option<&'static [u8]>,
}

static CANDIDATES: LazyLock<[Candidate; 11]> = LazyLock::new(|| {
    let candidate = |word: &'static str, followers| Candidate { word: Finder::new(word), followers };
    [
        candidate("require", Some(b"(.<?/")),
        candidate("createRequire", None),
        candidate("Url", Some(b":s/")),
        candidate("define", Some(b"(/")),
        candidate("pathToFileURL", Some(b"(/")),
        candidate("from", Some(b"\"'/")),
        candidate("import", None),
        candidate("mock", Some(b"(.</M")),
        candidate("Mock", Some(b"(</F")),
        candidate("Actual", Some(b"(</")),
        candidate("<reference", None),
    ]
});

fn last(bytes: &[u8], from: usize, candidate: &Candidate) -> Option<usize> {
    let is_possible = |at: &usize| {
        let rest = &bytes[at + candidate.word.needle().len()..];
        match (candidate.followers, rest.trim_ascii_start().first()) {
            (Some(followers), Some(next)) => followers.contains(next) || !next.is_ascii_graphic(),
            _ => !rest.first().is_some_and(u8::is_ascii_alphanumeric),
        }
    };
    candidate.word.find_iter(&bytes[from..]).map(|at| from + at).filter(is_possible).last()
}

fn parse_declaration(source: &Source<'_>, tokens: Tokens<'_>, keyword: usize) -> Option<Declaration> {
    thread_local! {
        static SHAPES: RefCell<(String, FxHashMap<String, Option<Declaration>>)> = RefCell::default();
    }
    let specifier = declarations::specifier_of(tokens, keyword)?;
    let parsed = SHAPES.with_borrow_mut(|(shape, known)| {
        shape.clear();
        for index in keyword..=specifier {
            shape.push_str(match (tokens.kind(index), tokens.text(index)) {
                (_, word @ ("import" | "export" | "type" | "typeof" | "from" | "as" | "require")) => word,
                (Kind::Word, _) => "a",
                (Kind::Punctuation, mark) => mark,
                _ => "\"m\"",
            });
            shape.push(' ');
        }
        if tokens.before(specifier) == "(" {
            shape.push(')');
        }
        known.get(shape).cloned().unwrap_or_else(|| {
            // TypeScript's statements are a superset of JavaScript's, so one grammar serves all files.
            let parsed = source.parse(crate::grammars::TYPESCRIPT, shape).map(|tree| tree::tokens(&tree, shape, 0));
            let declaration = parsed.and_then(|lexed| Declaration::read(lexed.tokens(shape), 0));
            if shape.len() <= LONGEST_KEPT_SHAPE {
                known.insert(shape.clone(), declaration.clone());
            }
            declaration
        })
    });
    // Error recovery may mangle the tokens of a broken statement, which must not cost it its edge.
    parsed.map(|declaration| Declaration { specifier, ..declaration }).or_else(|| Declaration::read(tokens, keyword))
}
