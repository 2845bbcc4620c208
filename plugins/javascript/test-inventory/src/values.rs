//! The strings of a config's settings.

use probe_js_syntax::{Kind, Tokens};
use probe_sdk::path;

pub(crate) fn is_key(tokens: Tokens<'_>, index: usize, keys: &[&str]) -> bool {
    matches!(tokens.text(index + 1), ":" | "=") && keys.contains(&tokens.text(index).trim_matches(['"', '\'']))
}

/// The strings in the value that starts at `start`. The arguments of `path.join("a", "b")` count as one.
pub(crate) fn values(tokens: Tokens<'_>, start: usize) -> Vec<String> {
    let (mut values, mut in_call) = (Vec::<String>::new(), false);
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
pub(crate) fn values_with_variables(tokens: Tokens<'_>, start: usize) -> Vec<String> {
    const MOST_VARIABLES: usize = 8;
    let (mut starts, mut next) = (vec![start], 0);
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
pub(crate) fn aliases(tokens: Tokens<'_>, start: usize) -> Vec<(String, String)> {
    let name = |at: usize| if tokens.is_literal(at) { tokens.value(at) } else { tokens.text(at).to_owned() };
    let keys = (start..tokens.expression_end(start).unwrap_or(start)).filter(|&at| tokens.text(at + 1) == ":");
    let pairs = keys.filter(|&at| tokens.text(at) != "find").filter_map(|at| {
        let key = if tokens.text(at) == "replacement" { at.checked_sub(2)? } else { at };
        Some((name(key), values(tokens, at + 2).pop()?))
    });
    pairs.collect()
}
