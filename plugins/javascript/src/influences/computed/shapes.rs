//! The shape of a computed specifier: its literal parts, with a mark for each part that is not known.

use std::ops::Range;

use probe_sdk::prelude::*;
use probe_sdk::text::Positions;

use crate::syntax::imports::is_computed_call;
use crate::syntax::{Kind, Lexed, Tokens};

/// Stands for any text.
pub(super) const UNKNOWN: char = '\0';
/// Stands for the folder of the file itself.
pub(super) const OWN_FOLDER: char = '\u{1}';
/// How many constants and calls may stand between an import and its strings.
const DEEPEST: u32 = 6;
const MOST_SHAPES: usize = 8;

#[derive(Serialize)]
pub(super) struct ReadShapes;

impl Extractor for ReadShapes {
    /// The line of each computed import, with one shape for each way in which its specifier can be built.
    type Facts = Vec<(u32, Vec<String>)>;

    fn extract(&self, source: &Source<'_>) -> Self::Facts {
        let mut found = Vec::new();
        let mut positions = Positions::new(source.text());
        for (_, lexed) in Lexed::of(source).iter() {
            let tokens = lexed.tokens(source.text());
            for index in (0..tokens.len())
                .filter(|&at| matches!(tokens.text(at), "import" | "require") && is_computed_call(tokens, at))
            {
                let argument =
                    (tokens.text(index + 1) == "(").then(|| tokens.items(index + 1).into_iter().next()).flatten();
                let shapes = argument.map_or_else(unknown, |argument| evaluate(tokens, argument, DEEPEST));
                found.push((positions.at(tokens.offset(index)).0, shapes));
            }
        }
        found
    }

    /// The facts quote strings, which may be secrets, and few files are read.
    fn may_cache(&self, _: &Source<'_>, _: &Self::Facts) -> bool {
        false
    }
}

fn unknown() -> Vec<String> {
    vec![UNKNOWN.to_string()]
}

/// The parts of `range` between the tokens, outside all brackets, that are one of `marks`.
fn split(tokens: Tokens<'_>, range: &Range<usize>, marks: &[&str]) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = range.start;
    let mut at = range.start;
    while at < range.end {
        if marks.contains(&tokens.text(at)) {
            parts.push(start..at);
            start = at + 1;
        }
        at = tokens.skip(at);
    }
    parts.push(start..range.end);
    parts
}

fn evaluate(tokens: Tokens<'_>, range: Range<usize>, depth_left: u32) -> Vec<String> {
    let Some(depth_left) = depth_left.checked_sub(1).filter(|_| !range.is_empty()) else { return unknown() };
    let inner = |part: Range<usize>| evaluate(tokens, part, depth_left);
    let branches = split(tokens, &range, &["?", ":"]);
    let choices = split(tokens, &range, &["||", "??"]);
    let summands = split(tokens, &range, &["+"]);
    if branches.len() > 1 {
        let results = branches.into_iter().filter(|branch| tokens.text(branch.end) != "?");
        return results.flat_map(inner).collect();
    } else if choices.len() > 1 {
        return choices.into_iter().flat_map(inner).collect();
    } else if summands.len() > 1 {
        return joined(summands.into_iter().map(inner), "");
    }
    let first = range.start;
    let last = range.end - 1;
    let words: Vec<&str> = range.clone().take(8).map(|at| tokens.text(at)).collect();
    match words[..] {
        [_] if tokens.is_literal(first) => vec![tokens.value(first)],
        ["__dirname"] | ["import", ".", "meta", ".", "dirname"] => vec![OWN_FOLDER.to_string()],
        [name] => constant(tokens, name).map_or_else(unknown, inner),
        _ if tokens.kind(first) == Kind::TemplateHead && tokens.skip(first) == range.end => {
            template(tokens, range, depth_left)
        }
        _ if tokens.are(last - 1, &[".", "href"]) => inner(first..last - 1),
        _ if tokens.are(last.wrapping_sub(3), &[".", "toString", "(", ")"]) => inner(first..last - 3),
        _ if tokens.text(last) == ")" => {
            let Some(open) = tokens.opener(last).filter(|&open| open >= first) else { return unknown() };
            let arguments = tokens.items(open).into_iter().map(inner);
            match tokens.before(open) {
                _ if open == first => joined(arguments, ""),
                "pathToFileURL" | "fileURLToPath" | "normalize" => joined(arguments.take(1), ""),
                // `path.join` and `path.resolve`, and not an array's `join` or `require.resolve`.
                "join" | "resolve" if open == first + 1 || matches!(words[0], "path" | "posix" | "nodePath") => {
                    let from_anywhere = (tokens.before(open) == "resolve").then(unknown);
                    joined(from_anywhere.into_iter().chain(arguments), "/")
                }
                _ => unknown(),
            }
        }
        _ => unknown(),
    }
}

fn template(tokens: Tokens<'_>, range: Range<usize>, depth_left: u32) -> Vec<String> {
    let mut parts = vec![vec![tokens.value(range.start)]];
    let mut start = range.start + 1;
    let mut at = range.start + 1;
    while at < range.end {
        if matches!(tokens.kind(at), Kind::TemplateMiddle | Kind::TemplateTail) {
            parts.extend([evaluate(tokens, start..at, depth_left), vec![tokens.value(at)]]);
            start = at + 1;
        }
        at = tokens.skip(at);
    }
    joined(parts.into_iter(), "")
}

/// Every way to take one shape from each part.
fn joined(mut parts: impl Iterator<Item = Vec<String>>, separator: &str) -> Vec<String> {
    let first = parts.next().unwrap_or_else(unknown);
    parts.fold(first, |starts, ends| {
        let ends = if starts.len() * ends.len() > MOST_SHAPES { unknown() } else { ends };
        starts.iter().flat_map(|start| ends.iter().map(move |end| format!("{start}{separator}{end}"))).collect()
    })
}

/// The value of the file's only constant of that name, unless a parameter or a pattern may bind the name as well.
fn constant(tokens: Tokens<'_>, name: &str) -> Option<Range<usize>> {
    let uses: Vec<usize> = (0..tokens.len()).filter(|&at| tokens.text(at) == name && !tokens.is_member(at)).collect();
    let may_bind = |&&at: &&usize| {
        let after_group =
            tokens.enclosing(at).and_then(|open| tokens.skip_nearby(open)).map_or("", |end| tokens.text(end));
        let is_listed = matches!(tokens.before(at), "(" | "," | "{" | "[" | "..." | ":");
        matches!(tokens.before(at), "const" | "let" | "var")
            || tokens.text(at + 1) == "=>"
            || (is_listed && (matches!(after_group, "=>" | "{" | "=" | "of" | ":") || tokens.text(at + 1) == ":"))
    };
    let [&at] = uses.iter().filter(may_bind).collect::<Vec<_>>()[..] else { return None };
    (tokens.before(at) == "const" && tokens.text(at + 1) == "=")
        .then(|| Some(at + 2..tokens.expression_end(at + 2)?))?
}
