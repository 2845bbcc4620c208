//! Import and export statements that name a module.

use std::ops::Range;

use super::Form;
use crate::syntax::{Kind, Tokens};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Declaration {
    /// [`Form::Import`], [`Form::ImportEquals`] or [`Form::Reexport`].
    pub form: Form,
    pub type_only: bool,
    /// Whether `type` follows the keyword, and so applies to every name.
    pub has_type_keyword: bool,
    /// The index of the specifier's token.
    pub specifier: usize,
}

/// One name that a statement takes from its module.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Binding {
    /// As the module exports it: `default`, or `*` for the whole module.
    pub name: String,
    /// The token of the name that it gets here. A bare `export *` has its star.
    pub local: usize,
    /// Whether it carries a `type` of its own.
    pub is_type: bool,
}

impl Binding {
    /// The items between the braces that open at `brace`.
    pub(crate) fn list(tokens: Tokens<'_>, brace: usize) -> Vec<Self> {
        let item = |range: Range<usize>| {
            let is_type = Declaration::is_type_name(tokens, range.clone());
            Some(Self { name: tokens.name(range.start + usize::from(is_type))?, local: range.end - 1, is_type })
        };
        tokens.items(brace).into_iter().filter(|range| range.len() <= 4).filter_map(item).collect()
    }
}

impl Declaration {
    /// Reads the statement whose `import` or `export` is at `keyword`, if it names a module.
    pub(crate) fn read(tokens: Tokens<'_>, keyword: usize) -> Option<Self> {
        let specifier = specifier_of(tokens, keyword)?;
        let form = match (tokens.text(keyword), tokens.before(specifier)) {
            ("export", _) => Form::Reexport,
            (_, "(") => Form::ImportEquals,
            _ => Form::Import,
        };
        // In `import type from "m"` and `import type, { a } from "m"`, `type` is a name.
        let has_type_keyword = matches!(tokens.text(keyword + 1), "type" | "typeof")
            && !matches!(tokens.text(keyword + 2), "," | "=")
            && keyword + 3 != specifier;
        let has_only_types = || {
            let within = Tokens { list: &tokens.list[..specifier], ..tokens };
            let names = if tokens.text(keyword + 1) == "{" { within.items(keyword + 1) } else { Vec::new() };
            !names.is_empty() && names.into_iter().all(|name| Self::is_type_name(tokens, name))
        };
        Some(Self { form, type_only: has_type_keyword || has_only_types(), has_type_keyword, specifier })
    }

    /// The names that the statement at `keyword` takes.
    pub(crate) fn bindings(&self, tokens: Tokens<'_>, keyword: usize) -> Vec<Binding> {
        let whole = |name: &str, local: usize| Binding { name: name.to_owned(), local, is_type: false };
        let mut bindings = Vec::new();
        let mut at = keyword + 1 + usize::from(self.has_type_keyword);
        while at + 1 < self.specifier {
            match (tokens.text(at), tokens.text(at + 1)) {
                ("{", _) => bindings.extend(Binding::list(tokens, at)),
                ("*", _) | (_, "=") => {
                    bindings.push(whole("*", if tokens.text(at + 1) == "as" { at + 2 } else { at }));
                    break;
                }
                (_, "," | "from") if tokens.kind(at) == Kind::Word => bindings.push(whole("default", at)),
                _ => {}
            }
            at = tokens.skip(at);
        }
        bindings
    }

    /// Whether one item between the braces is marked as a type. `type a` and `type a as b` are;
    /// `type` and `type as b` import something named `type`.
    fn is_type_name(tokens: Tokens<'_>, item: Range<usize>) -> bool {
        matches!(tokens.text(item.start), "type" | "typeof") && item.len().is_multiple_of(2)
    }
}

/// Finds the statement's specifier, passing only over what a list of names can hold. A brace that
/// is never closed does not matter, so a statement in the middle of an edit keeps its edge.
pub(super) fn specifier_of(tokens: Tokens<'_>, keyword: usize) -> Option<usize> {
    let is_import = tokens.text(keyword) == "import";
    if tokens.kind(keyword + 1) == Kind::String {
        return is_import.then_some(keyword + 1);
    }
    let mut in_braces = false;
    let mut words_outside = 0;
    for index in keyword + 1..tokens.len() {
        match (tokens.kind(index), tokens.text(index)) {
            (Kind::Word, "from") if tokens.kind(index + 1) == Kind::String => return Some(index + 1),
            (Kind::Word, "import" | "export") if !matches!(tokens.text(index + 1), "as" | "," | "}" | "from") => {
                return None;
            }
            (Kind::Word, "class" | "interface" | "enum" | "namespace" | "default") if index == keyword + 1 => {
                return tokens
                    .are(index + 1, &["from"])
                    .then_some(index + 2)
                    .filter(|&at| tokens.kind(at) == Kind::String);
            }
            (Kind::Word | Kind::String, _) if in_braces => {}
            // The longest is `type a, * as b`.
            (Kind::Word | Kind::String, _) if words_outside < 4 => words_outside += 1,
            (_, "," | "*") => {}
            (_, "{") if !in_braces => in_braces = true,
            (_, "}") if tokens.text(index + 1) == "from" => in_braces = false,
            (_, "=") if is_import && tokens.are(index + 1, &["require", "("]) => {
                return Some(index + 3).filter(|&at| tokens.is_literal(at));
            }
            _ => return None,
        }
    }
    None
}
