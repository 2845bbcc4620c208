//! The settings of a config that is a script, read from its tokens without running it.

use probe_sdk::path;

use crate::syntax::{Kind, Tokens};

pub fn is_key(tokens: Tokens<'_>, index: usize, keys: &[&str]) -> bool {
    matches!(tokens.text(index + 1), ":" | "=") && keys.contains(&tokens.text(index).trim_matches(['"', '\'']))
}

/// The strings in the value that starts at `start`. The arguments of `path.join("a", "b")` count as one.
pub fn values(tokens: Tokens<'_>, start: usize) -> Vec<String> {
    let mut values = Vec::<String>::new();
    let mut in_call = false;
    for at in start..tokens.expression_end(start).unwrap_or(start) {
        in_call = (in_call && tokens.text(at) != ")") || tokens.text(at) == "(";
        match values.last_mut() {
            Some(last) if in_call && tokens.is_literal(at) && tokens.is_literal(at - 2) => {
                *last = path::child(last, &tokens.value(at))
            }
            _ if tokens.is_literal(at) || tokens.kind(at) == Kind::TemplateTail => values.push(tokens.value(at)),
            _ => {}
        }
    }
    values
}

/// Those strings, and the ones of the variables that the value uses.
pub fn values_with_variables(tokens: Tokens<'_>, start: usize) -> Vec<String> {
    const MOST_VARIABLES: usize = 8;
    let mut starts = vec![start];
    let mut next = 0;
    while let Some(&start) = starts.get(next).filter(|_| next < MOST_VARIABLES) {
        for word in (start..tokens.expression_end(start).unwrap_or(start)).filter(|&at| tokens.kind(at) == Kind::Word) {
            let declares = |&at: &usize| {
                matches!(tokens.before(at), "const" | "let" | "var") && tokens.are(at, &[tokens.text(word), "="])
            };
            let value = (0..tokens.len()).find(declares).map(|at| at + 2);
            starts.extend(value.filter(|value| !starts.contains(value) && !tokens.are(*value, &["require", "("])));
        }
        next += 1;
    }
    starts.into_iter().flat_map(|start| values(tokens, start)).collect()
}

/// Each name in an `alias` setting, with what it stands for.
pub fn aliases(tokens: Tokens<'_>, start: usize) -> Vec<(String, String)> {
    let name = |at: usize| if tokens.is_literal(at) { tokens.value(at) } else { tokens.text(at).to_owned() };
    let keys = (start..tokens.expression_end(start).unwrap_or(start)).filter(|&at| tokens.text(at + 1) == ":");
    let pairs = keys.filter(|&at| tokens.text(at) != "find").filter_map(|at| {
        let key = if tokens.text(at) == "replacement" { at.checked_sub(2)? } else { at };
        Some((name(key), values(tokens, at + 2).pop()?))
    });
    pairs.collect()
}

/// The key whose value is the object that holds the token at `index`.
pub fn parent_key<'a>(tokens: Tokens<'a>, index: usize) -> Option<&'a str> {
    let brace = tokens.enclosing(index).filter(|&at| tokens.text(at) == "{" && tokens.before(at) == ":")?;
    Some(tokens.text(brace.checked_sub(2)?).trim_matches(['"', '\'']))
}

/// Where the value of `key` starts in the object that opens at `brace`.
pub fn field(tokens: Tokens<'_>, brace: usize, key: &str) -> Option<usize> {
    let items = (tokens.text(brace) == "{").then(|| tokens.items(brace))?;
    items.into_iter().find(|item| is_key(tokens, item.start, &[key])).map(|item| item.start + 2)
}

/// The plain strings of the string or list at `start`, and whether it holds nothing else.
pub fn literals(tokens: Tokens<'_>, start: usize) -> (Vec<String>, bool) {
    let Some(end) = tokens.expression_end(start).filter(|&end| end == tokens.skip(start)) else {
        return (Vec::new(), false);
    };
    let items = if tokens.text(start) == "[" { tokens.items(start) } else { Vec::from_iter(Some(start..end)) };
    let plain = items.iter().filter(|item| item.len() == 1 && tokens.is_literal(item.start));
    let strings: Vec<String> = plain.map(|item| tokens.value(item.start)).collect();
    let is_whole = strings.len() == items.len();
    (strings, is_whole)
}

/// Where each object in the list at `start` opens.
pub fn objects(tokens: Tokens<'_>, start: usize) -> Vec<usize> {
    let items = if tokens.text(start) == "[" { tokens.items(start) } else { Vec::new() };
    items.into_iter().map(|item| item.start).filter(|&at| tokens.text(at) == "{").collect()
}

/// The regular expression that is written at `index`.
pub fn expression(tokens: Tokens<'_>, index: usize) -> Option<regex_lite::Regex> {
    regex_lite::Regex::new(tokens.text(index).strip_prefix('/')?.rsplit_once('/')?.0).ok()
}
