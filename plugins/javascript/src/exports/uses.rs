//! The names that are taken from a whole module: a namespace import, a `require` or an `import()`.
//!
//! Wherever the module itself is passed on, it counts as using every name.

use crate::exports::facts::Reader;
use crate::syntax::{Dialect, Kind, Tokens, is_name_part, words};

pub(crate) fn read(reader: &mut Reader<'_>, text: &str) {
    let tokens = reader.tokens;
    for index in (0..tokens.len()).filter(|&index| tokens.kind(index) == Kind::Word && !tokens.is_member(index)) {
        let word = tokens.text(index);
        let is_call = matches!(word, "require" | "import")
            && tokens.text(index + 1) == "("
            && tokens.is_literal(index + 2)
            && tokens.text(index + 3) == ")";
        let (specifier, names) = match reader.namespaces.get(word) {
            Some(&(declared, specifier)) if declared != index => (specifier, taken(tokens, index, index + 1)),
            None if is_call && !reader.uses.contains_key(&(index + 2)) => (index + 2, of_call(tokens, index)),
            _ => continue,
        };
        reader.uses.entry(specifier).or_default().extend(names.into_iter().map(|name| (name, false)));
    }

    // The names in JSX tags are not tokens.
    for (local, &(_, specifier)) in reader.namespaces.iter().filter(|_| reader.dialect != Dialect::TypeScript) {
        for rest in text.split(&format!("<{local}")).skip(1).filter(|rest| !rest.starts_with(is_name_part)) {
            let name = rest.strip_prefix('.').and_then(|member| words(member).next());
            reader.uses.entry(specifier).or_default().push((name.unwrap_or("*").to_owned(), false));
        }
    }
}

fn of_call(tokens: Tokens<'_>, callee: usize) -> Vec<String> {
    let mut start = callee;
    let mut end = callee + 4;
    if tokens.before(start) == "await" {
        start -= 1;
        if tokens.before(start) == "(" && tokens.text(end) == ")" && !tokens.ends_value(start.wrapping_sub(2)) {
            start = start - 1;
            end = end + 1;
        }
    } else if tokens.text(callee) == "import" && matches!(tokens.text(end + 1), "then" | "catch" | "finally") {
        return vec!["*".to_owned()];
    }
    let starts = matches!(tokens.before(start), "" | ";" | "{" | "}") || tokens.follows_implied_semicolon(start);
    let ends = matches!(tokens.text(end), "" | ";") || tokens.follows_implied_semicolon(end);
    if starts && ends { Vec::new() } else { taken(tokens, start, end) }
}

/// The names taken from the module that the tokens from `start` to before `end` stand for.
fn taken(tokens: Tokens<'_>, start: usize, end: usize) -> Vec<String> {
    let member = match (tokens.text(end), tokens.text(end + 2)) {
        ("." | "?.", _) => tokens.name(end + 1),
        ("[", "]") if tokens.is_literal(end + 1) => Some(tokens.value(end + 1)),
        _ => None,
    };
    let destructured = || {
        let is_whole = !matches!(tokens.text(end), "(" | "[") && tokens.are(start.wrapping_sub(2), &["}", "="]);
        let keys = tokens.items(tokens.opener(start.wrapping_sub(2)).filter(|_| is_whole)?);
        keys.into_iter().map(|item| tokens.name(item.start)).collect()
    };
    member.map(|name| vec![name]).or_else(destructured).unwrap_or_else(|| vec!["*".to_owned()])
}
