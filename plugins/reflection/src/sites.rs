//! Recognises each kind of blind spot by its tokens.

use probe_js_syntax::imports::is_computed_call;
use probe_js_syntax::{Kind, Tokens};
use probe_slices::reflection::SiteKind;

const GLOBAL_OBJECTS: [&str; 4] = ["globalThis", "window", "self", "global"];

/// Each site's token, kind and name, in the order of the text.
pub(crate) fn find(tokens: Tokens<'_>) -> Vec<(usize, SiteKind, Option<String>)> {
    let mut sites = Vec::new();
    for index in 0..tokens.len() {
        let back = |steps: usize| tokens.text(index.wrapping_sub(steps));
        let is_global = || !tokens.is_member(index) || GLOBAL_OBJECTS.contains(&back(2));
        let kind = match tokens.text(index) {
            // `(0, eval)(code)` is the indirect form.
            "eval"
                if is_global()
                    && (is_called(tokens, index + 1) || back(1) == "," && tokens.are(index + 1, &[")", "("])) =>
            {
                SiteKind::Eval
            }
            "Function" if is_global() && is_called(tokens, index + 1) => SiteKind::FunctionConstructor,
            "require" if is_computed_call(tokens, index) => SiteKind::ComputedRequire,
            "import" if is_computed_call(tokens, index) => SiteKind::ComputedImport,
            "[" if is_computed_member_call(tokens, index) => SiteKind::ComputedCall,
            "prototype" if tokens.is_member(index) && changes_prototype(tokens, index) => SiteKind::PrototypeChange,
            "__proto__" if tokens.is_member(index) && is_assigned(tokens, index + 1) => SiteKind::PrototypeChange,
            "setPrototypeOf" if matches!(back(2), "Object" | "Reflect") && tokens.text(index + 1) == "(" => {
                SiteKind::PrototypeChange
            }
            "@" if tokens.kind(index + 1) == Kind::Word || tokens.text(index + 1) == "(" => {
                let parts = (index + 1..)
                    .step_by(2)
                    .take_while(|&at| tokens.kind(at) == Kind::Word && matches!(tokens.before(at), "@" | "."));
                let name = parts.map(|at| tokens.text(at)).collect::<Vec<_>>().join(".");
                sites.push((index, SiteKind::Decorator, Some(name).filter(|name| !name.is_empty())));
                continue;
            }
            "env"
                if tokens.is_member(index)
                    && (matches!(back(2), "process" | "Bun" | "Deno") || back(2) == "meta" && back(4) == "import") =>
            {
                let start = index - if back(2) == "meta" { 4 } else { 2 };
                sites.extend(
                    variables(tokens, start, index + 1)
                        .into_iter()
                        .map(|name| (start, SiteKind::EnvironmentVariable, name)),
                );
                continue;
            }
            _ => continue,
        };
        sites.push((index, kind, None));
    }
    sites
}

/// Whether arguments open at `open`, and not the parameters of a function or method being declared.
fn is_called(tokens: Tokens<'_>, open: usize) -> bool {
    let open = open + usize::from(tokens.text(open) == "?.");
    let is_declared = || {
        let after = tokens.skip_nearby(open).unwrap_or(open);
        (tokens.text(after) == "{" && !tokens.starts_line(after))
            || tokens.text(open + 2) == ":"
            || tokens.are(open + 2, &["?", ":"])
    };
    tokens.text(open) == "(" && !is_declared()
}

fn is_computed_member_call(tokens: Tokens<'_>, bracket: usize) -> bool {
    let is_modifier = matches!(
        tokens.before(bracket),
        "async" | "static" | "get" | "set" | "public" | "private" | "protected" | "readonly" | "const"
    );
    let follows_object = tokens.before(bracket) == "?."
        || (tokens.ends_value(bracket.wrapping_sub(1)) && !is_modifier && !tokens.starts_line(bracket));
    let is_fixed_key = tokens.text(bracket + 2) == "]" && tokens.kind(bracket + 1) != Kind::Word;
    let after = || tokens.skip_nearby(bracket).map(|after| after + usize::from(tokens.text(after) == "!"));
    follows_object
        && !is_fixed_key
        && !matches!(tokens.text(bracket + 1), "Symbol" | "]")
        && after().is_some_and(|after| is_called(tokens, after))
}

fn is_assigned(tokens: Tokens<'_>, operator: usize) -> bool {
    matches!(tokens.text(operator), "=" | "??=" | "||=")
}

/// `A.prototype = `, `A.prototype.b = `, `A.prototype[b] = `, or `A.prototype` given to `Object.assign` and its like.
fn changes_prototype(tokens: Tokens<'_>, index: usize) -> bool {
    let after_member = match tokens.text(index + 1) {
        "." => index + 3,
        "[" => tokens.skip_nearby(index + 1).unwrap_or(index),
        _ => index + 1,
    };
    let owner_start = std::iter::successors(Some(index), |&at| tokens.is_member(at).then(|| at.wrapping_sub(2)))
        .take(16)
        .last()
        .unwrap_or(index);
    let is_target = tokens.before(owner_start) == "(" && tokens.text(index + 1) == ",";
    is_assigned(tokens, after_member)
        || tokens.before(owner_start) == "delete"
        || (is_target
            && matches!(tokens.text(owner_start.wrapping_sub(2)), "assign" | "defineProperty" | "defineProperties"))
}

/// The variables read from the environment object that spans `start` to before `end`. `None` stands
/// for a name that is computed, or for a use of the whole object.
fn variables(tokens: Tokens<'_>, start: usize, end: usize) -> Vec<Option<String>> {
    let is_deno = tokens.text(start) == "Deno";
    let key = if tokens.are(end, &["?.", "["]) { end + 1 } else { end };
    let (name, after) = match tokens.text(key) {
        "." if is_deno && matches!(tokens.text(key + 1), "set" | "delete") => return Vec::new(),
        "." if is_deno => (tokens.is_literal(key + 3).then(|| tokens.value(key + 3)), key),
        "." | "?." if tokens.text(key + 2) == "(" => (None, key),
        "." | "?." => (tokens.name(key + 1), key + 2),
        "[" => (
            (tokens.is_literal(key + 1) && tokens.text(key + 2) == "]").then(|| tokens.value(key + 1)),
            tokens.skip_nearby(key).unwrap_or(key),
        ),
        _ if tokens.are(start.wrapping_sub(2), &["}", "="]) => {
            return tokens
                .opener(start - 2)
                .into_iter()
                .flat_map(|brace| tokens.items(brace))
                .map(|item| tokens.name(item.start))
                .collect();
        }
        _ => (None, key),
    };
    let is_written = tokens.text(after) == "=" || tokens.before(start) == "delete";
    if is_written { Vec::new() } else { vec![name] }
}
