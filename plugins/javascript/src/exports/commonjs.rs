//! The exports of a CommonJS module, as far as its text shows them.

use crate::exports::facts::{Binding, Reader};
use crate::syntax::{Kind, Tokens};

pub(crate) fn read(reader: &mut Reader<'_>) {
    let tokens = reader.tokens;
    for index in (0..tokens.len()).filter(|&index| tokens.kind(index) == Kind::Word && tokens.text(index) == "exports")
    {
        let is_on_module = tokens.are(index.wrapping_sub(2), &["module", "."]);
        let start = if is_on_module { index - 2 } else { index };
        let back = |steps: usize| start.wrapping_sub(steps);
        match (tokens.text(index + 1), tokens.text(index + 3), tokens.text(index + 4)) {
            _ if tokens.is_member(start) => {}
            (".", "=", _) => export(reader, index + 2, Some(index + 4)),
            ("[", "]", "=") => export(reader, index + 2, Some(index + 5)),
            ("=", ..) if is_on_module => replace(reader, index),
            (",", ..) if tokens.are(back(2), &["defineProperty", "("]) && tokens.is_literal(index + 2) => {
                export(reader, index + 2, None)
            }
            // What the TypeScript compiler makes of `export *`.
            (")", ..) if tokens.are(back(7), &["__exportStar", "("]) => {
                reader.stars.extend(required(tokens, back(5)).map(|specifier| (specifier, false)))
            }
            _ => {}
        }
    }
}

/// Reads `module.exports = ...`.
fn replace(reader: &mut Reader<'_>, exports: usize) {
    let tokens = reader.tokens;
    let value = exports + 2;
    if let Some(specifier) =
        required(tokens, value).filter(|&specifier| !matches!(tokens.text(specifier + 2), "." | "("))
    {
        reader.stars.push((specifier, false));
    } else if tokens.text(value) == "{" {
        for item in tokens.items(value) {
            let is_modifier = |&at: &usize| {
                matches!(tokens.text(at), "async" | "get" | "set" | "*")
                    && !matches!(tokens.text(at + 1), "(" | ":" | "," | "}")
            };
            let key = item.start + item.clone().take_while(is_modifier).count();
            match tokens.text(key) {
                "..." => reader.stars.extend(required(tokens, key + 1).map(|specifier| (specifier, false))),
                _ => export(reader, key, (tokens.text(key + 1) == ":").then_some(key + 2)),
            }
        }
    } else {
        reader.exports.push(("export=".to_owned(), exports, Binding::default()));
    }
}

/// Exports the name at `key`. If its value is `require("m")` or `require("m").name`, it is a re-export.
fn export(reader: &mut Reader<'_>, key: usize, value: Option<usize>) {
    let tokens = reader.tokens;
    let from = value.and_then(|value| required(tokens, value)).and_then(|specifier| {
        match (tokens.text(specifier + 2), tokens.text(specifier + 4)) {
            ("(", _) | (".", "(" | ".") => None,
            (".", _) => Some((specifier, tokens.name(specifier + 3)?)),
            _ => Some((specifier, "*".to_owned())),
        }
    });
    reader.exports.extend(
        tokens.name(key).filter(|name| name != "__esModule").map(|name| (name, key, Binding { is_type: false, from })),
    );
}

/// The specifier's token, if `require("m")` stands at `at`.
fn required(tokens: Tokens<'_>, at: usize) -> Option<usize> {
    (tokens.are(at, &["require", "("]) && tokens.is_literal(at + 2) && tokens.text(at + 3) == ")").then(|| at + 2)
}
