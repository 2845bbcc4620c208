//! Takes one name out of a script's exports.

use std::ops::Range;

use crate::syntax::imports::Declaration;
use crate::syntax::{Dialect, Lexed, Tokens, bindings};

pub(crate) fn drop_export(text: &str, extension: &str, name: &str) -> Option<Vec<Range<usize>>> {
    let dialect = Dialect::of_extension(extension);
    let lexed = Lexed::of_text(text, dialect);
    let tokens = lexed.tokens(text);
    let mut spans = Vec::new();
    for keyword in tokens.top_level().filter(|&at| tokens.text(at) == "export" && !tokens.is_member(at)) {
        spans.extend(removal(text, tokens, keyword, name, dialect)?);
    }
    Some(spans)
}

/// What to delete of the statement at `keyword` so that it does not export `name`. `None` if that would change more.
fn removal(text: &str, tokens: Tokens<'_>, keyword: usize, name: &str, dialect: Dialect) -> Option<Vec<Range<usize>>> {
    let statement_to = |last: usize| {
        let end = tokens.span(last + usize::from(tokens.text(last + 1) == ";")).end;
        let line_break =
            ["\r\n", "\n"].iter().find(|ending| text[end..].starts_with(**ending) && tokens.starts_line(keyword));
        tokens.offset(keyword)..end + line_break.map_or(0, |ending| ending.len())
    };
    let brace = keyword + 1 + usize::from(tokens.text(keyword + 1) == "type");
    let span = if tokens.text(brace) == "{" {
        let items = tokens.items(brace);
        let last =
            Declaration::read(tokens, keyword).map_or(tokens.skip(brace) - 1, |declaration| declaration.specifier);
        let item = items.iter().find(|item| tokens.name(item.end - 1).is_some_and(|exported| exported == name));
        item.map(|item| if items.len() == 1 { statement_to(last) } else { tokens.removal_of(item.clone()) })
    } else if tokens.text(keyword + 1) == "default" {
        let is_lone_name =
            matches!(tokens.text(keyword + 3), ";" | "") || tokens.follows_implied_semicolon(keyword + 3);
        match bindings::read(tokens, keyword + 2, dialect).len() {
            _ if name != "default" => None,
            0 => Some(is_lone_name.then(|| statement_to(keyword + 2))?),
            _ => Some(tokens.offset(keyword)..tokens.offset(keyword + 2)),
        }
    } else {
        let declared = bindings::read(tokens, keyword + 1, dialect);
        match declared.iter().any(|(token, _)| tokens.text(*token) == name) {
            true => Some((declared.len() == 1).then(|| tokens.offset(keyword)..tokens.offset(keyword + 1))?),
            false => None,
        }
    };
    Some(Vec::from_iter(span))
}
