//! The `require` functions that a script makes with `createRequire`, under whatever names.

use std::collections::BTreeMap;

use crate::syntax::{Kind, Tokens};

/// Whose files a `require` finds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Base {
    ThisFile,
    /// It was made for a path that only running the code would give.
    Elsewhere,
}

#[derive(Default)]
pub(super) struct Requirers<'a> {
    /// What `createRequire` was renamed to on import.
    factories: Vec<&'a str>,
    /// The variables that hold one, other than `require` itself.
    variables: BTreeMap<&'a str, Base>,
}

impl<'a> Requirers<'a> {
    pub(super) fn of(tokens: Tokens<'a>) -> Self {
        let mut found = Self::default();
        for index in (0..tokens.len()).filter(|&index| tokens.kind(index) == Kind::Word) {
            if tokens.text(index) == "createRequire" && matches!(tokens.text(index + 1), "as" | ":") {
                found.factories.push(tokens.text(index + 2));
            } else if found.is_factory_call(tokens, index)
                && let Some(variable) = variable_of(tokens, index).filter(|name| *name != "require")
            {
                found.variables.insert(variable, base_of(tokens, index));
            }
        }
        found
    }

    pub(super) fn is_factory_call(&self, tokens: Tokens<'_>, index: usize) -> bool {
        let word = tokens.text(index);
        (word == "createRequire" || self.factories.contains(&word))
            && tokens.text(index + 1) == "("
            && tokens.before(index) != "function"
    }

    pub(super) fn variable(&self, name: &str) -> Option<Base> {
        self.variables.get(name).copied()
    }
}

/// The variable that takes the result of the call at `factory` as it is.
pub(super) fn variable_of<'a>(tokens: Tokens<'a>, factory: usize) -> Option<&'a str> {
    let start = if tokens.is_member(factory) { factory.wrapping_sub(2) } else { factory };
    let is_whole = !matches!(tokens.text(tokens.skip(factory + 1)), "(" | "." | "?.");
    if !is_whole || !matches!(tokens.before(start), "=" | "??=" | "||=") {
        return None;
    }
    // It may have a type, as in `const load: NodeRequire = ...`.
    let name = start.wrapping_sub(if tokens.text(start.wrapping_sub(3)) == ":" { 4 } else { 2 });
    let is_exported = tokens.text(name.wrapping_sub(2)) == "export";
    (tokens.kind(name) == Kind::Word && !tokens.is_member(name) && !is_exported).then(|| tokens.text(name))
}

pub(super) fn base_of(tokens: Tokens<'_>, factory: usize) -> Base {
    let is_own = |argument: &[&str]| {
        tokens.are(factory + 2, argument) && matches!(tokens.text(factory + 2 + argument.len()), ")" | ",")
    };
    let own_paths: [&[&str]; 3] =
        [&["import", ".", "meta", ".", "url"], &["import", ".", "meta", ".", "filename"], &["__filename"]];
    if own_paths.into_iter().any(is_own) { Base::ThisFile } else { Base::Elsewhere }
}
