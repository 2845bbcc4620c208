//! The names that a declaration binds.

use crate::syntax::{Dialect, Kind, Tokens};

/// Patterns and namespaces nest only so deep in real code.
const DEEPEST: u32 = 32;

pub fn starts_statement(tokens: Tokens<'_>, index: usize) -> bool {
    // A class may follow its decorator on the same line.
    tokens.starts_line(index)
        || matches!(tokens.before(index), ";" | "}" | "{")
        || (tokens.text(index) == "class" && tokens.before(index) == ")")
}

/// The tokens of the names that the declaration at `index` binds, each with whether it is only a type.
pub fn read(tokens: Tokens<'_>, index: usize, dialect: Dialect) -> Vec<(usize, bool)> {
    read_within(tokens, index, dialect, DEEPEST)
}

fn read_within(tokens: Tokens<'_>, mut index: usize, dialect: Dialect, depth_left: u32) -> Vec<(usize, bool)> {
    loop {
        index = match (tokens.text(index), tokens.text(index + 1)) {
            ("declare" | "async" | "abstract", _) | ("const", "enum") if tokens.kind(index + 1) == Kind::Word => {
                index + 1
            }
            ("@", _) | (".", _) if tokens.kind(index + 1) == Kind::Word => index + 2,
            ("(", _) if matches!(tokens.text(index.wrapping_sub(2)), "@" | ".") => tokens.skip(index),
            _ => break,
        };
    }
    let name = index + 1 + usize::from(tokens.are(index, &["function", "*"]));
    let is_named = tokens.kind(name) == Kind::Word && !matches!(tokens.text(name), "extends" | "implements");
    let is_type = match (tokens.text(index), tokens.text(name + 1)) {
        ("const" | "let" | "var", _) => {
            return variables(tokens, index + 1, dialect).into_iter().map(|name| (name, false)).collect();
        }
        _ if !is_named => return Vec::new(),
        ("function" | "class" | "enum", _) => false,
        ("import", "=") if tokens.text(name + 2) != "require" => false,
        ("interface", _) | ("type", "=" | "<") => true,
        ("namespace" | "module", "{" | ".") => !holds_values(tokens, name, dialect, depth_left),
        _ => return Vec::new(),
    };
    vec![(name, is_type)]
}

/// A namespace exists at run time only if something in it does.
fn holds_values(tokens: Tokens<'_>, name: usize, dialect: Dialect, depth_left: u32) -> bool {
    let Some(brace) = (name..name + 32).find(|&at| tokens.text(at) == "{").filter(|_| depth_left > 0) else {
        return true;
    };
    let inside = |&at: &usize| at < tokens.len() && tokens.nesting(at) >= 0;
    std::iter::successors(Some(brace + 1), |&at| Some(tokens.skip(at))).take_while(inside).any(|at| {
        let start = at + usize::from(tokens.text(at) == "export");
        let is_statement =
            tokens.kind(at) == Kind::Word && starts_statement(tokens, at) && tokens.text(start) != "import";
        is_statement
            && (tokens.are(at, &["export", "{"])
                || read_within(tokens, start, dialect, depth_left - 1).iter().any(|(_, is_type)| !is_type))
    })
}

/// The names in `a = 1, { b, c: [d] } = e`. A comma between type arguments starts no new one.
fn variables(tokens: Tokens<'_>, start: usize, dialect: Dialect) -> Vec<usize> {
    let mut names = Vec::new();
    let mut at = start;
    let mut angles = 0u32;
    pattern(tokens, start, DEEPEST, &mut names);
    loop {
        at = tokens.skip(at);
        let is_statement = matches!(tokens.text(at), "export" | "import" | "const")
            && tokens.starts_line(at)
            && tokens.before(at) != "<"
            && tokens.before(at) != ",";
        if at >= tokens.len()
            || tokens.nesting(at) < 0
            || (tokens.follows_implied_semicolon(at) && (angles == 0 || is_statement))
        {
            return names;
        }
        // A comparison is written with a space before it, and type arguments without.
        let touches = || tokens.span(at - 1).end == tokens.offset(at) || tokens.before(at) == "async";
        match tokens.text(at) {
            ";" => return names,
            "<" | "<<" if dialect != Dialect::JavaScript && (touches() || !tokens.ends_value(at - 1)) => {
                angles += tokens.text(at).len() as u32
            }
            ">" => angles = angles.saturating_sub(1),
            "," if angles == 0 => pattern(tokens, at + 1, DEEPEST, &mut names),
            _ => {}
        }
    }
}

fn pattern(tokens: Tokens<'_>, at: usize, depth_left: u32, names: &mut Vec<usize>) {
    if tokens.kind(at) == Kind::Word {
        names.push(at);
    } else if matches!(tokens.text(at), "{" | "[") && depth_left > 0 {
        for item in tokens.items(at) {
            let after_key = tokens.skip(item.start);
            let target = match tokens.text(item.start) {
                "..." => item.start + 1,
                _ if tokens.text(at) == "{" && tokens.text(after_key) == ":" => after_key + 1,
                _ => item.start,
            };
            pattern(tokens, target, depth_left - 1, names);
        }
    }
}
