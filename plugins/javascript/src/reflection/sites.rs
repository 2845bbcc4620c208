//! Recognises each kind of blind spot by its tokens.

use crate::reflection::slice::SiteKind;
use crate::syntax::imports::is_computed_call;
use crate::syntax::{Kind, Tokens};

const GLOBAL_OBJECTS: [&str; 4] = ["globalThis", "window", "self", "global"];

/// Each site's token, kind and name, in the order of the text.
pub(crate) fn find(tokens: Tokens<'_>) -> Vec<(usize, SiteKind, Option<String>)> {
    let mut sites = Vec::new();
    let has_own_env = binds_env(tokens);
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
            "env" | "'env'" | "\"env\"" => {
                let Some((start, end)) = environment_object(tokens, index, has_own_env) else { continue };
                sites.extend(
                    variables(tokens, start, end).into_iter().map(|name| (start, SiteKind::EnvironmentVariable, name)),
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
        let starts_member = matches!(tokens.text(open.wrapping_sub(2)), "{" | ";");
        (tokens.text(after) == "{" && !tokens.starts_line(after))
            || (starts_member && tokens.text(after) == ":")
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
    let after = || {
        let after = tokens.skip_nearby(bracket)?;
        let after = tokens.skip_type_arguments(after + usize::from(tokens.text(after) == "!"));
        Some(if tokens.text(after) == "." && matches!(tokens.text(after + 1), "call" | "apply") {
            after + 2
        } else {
            after
        })
    };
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

/// Whether the file has `import { env } from "node:process"` or `const { env } = process`.
fn binds_env(tokens: Tokens<'_>) -> bool {
    let is_process = |at: usize| {
        tokens.are(at, &["=", "process"]) && tokens.text(at + 2) != "."
            || tokens.text(at) == "from" && tokens.value(at + 1).trim_start_matches("node:") == "process"
    };
    let mut lists = (0..tokens.len())
        .filter(|&at| tokens.text(at) == "}" && is_process(at + 1))
        .filter_map(|closer| tokens.opener(closer));
    lists.any(|brace| tokens.items(brace).iter().any(|item| item.len() == 1 && tokens.text(item.start) == "env"))
}

/// The span of the environment object whose `env` is at `index`, with any cast around it.
fn environment_object(tokens: Tokens<'_>, index: usize, has_own_env: bool) -> Option<(usize, usize)> {
    let back = |steps: usize| tokens.text(index.wrapping_sub(steps));
    let (mut start, mut end) = match (back(2), back(1), tokens.kind(index)) {
        ("process" | "Bun" | "Deno", "." | "?.", _) => (index - 2, index + 1),
        ("process", "[", Kind::String) => (index - 2, index + 2),
        ("meta", ".", _) if back(4) == "import" => (index - 4, index + 1),
        (_, _, Kind::Word)
            if has_own_env && !tokens.is_member(index) && matches!(tokens.text(index + 1), "." | "?." | "[") =>
        {
            (index, index + 1)
        }
        _ => return None,
    };
    if tokens.before(start) == "(" && tokens.text(end) == "as" && !tokens.ends_value(start.wrapping_sub(2)) {
        (start, end) = (start - 1, tokens.skip_nearby(start - 1)?);
    }
    Some((start, end + usize::from(tokens.text(end) == "!")))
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
        _ if tokens.before(start) == "=" => {
            // The pattern may have a type after it.
            let closer = [2, 4]
                .into_iter()
                .map(|steps| start.wrapping_sub(steps))
                .find(|&at| tokens.text(at) == "}" && matches!(tokens.text(at + 1), "=" | ":"));
            let keys = closer.and_then(|closer| tokens.opener(closer)).map(|brace| tokens.items(brace));
            return keys.map_or(vec![None], |keys| keys.into_iter().map(|item| tokens.name(item.start)).collect());
        }
        _ => (None, key),
    };
    let is_written = tokens.text(after) == "=" || tokens.before(start) == "delete";
    if is_written { Vec::new() } else { vec![name] }
}
