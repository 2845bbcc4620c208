//! Build constraints: the `//go:build` and `// +build` lines at the top of a file.

use std::collections::BTreeSet;
use std::iter::Peekable;

use probe_sdk::prelude::*;

/// A constraint that nests deeper counts as none.
const DEEPEST: usize = 32;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Constraint {
    Tag(String),
    Not(Box<Constraint>),
    All(Vec<Constraint>),
    Any(Vec<Constraint>),
}

impl Constraint {
    /// The constraint in the comments above the package clause. One that is malformed counts as none.
    pub(crate) fn of_text(text: &str) -> Option<Self> {
        let mut rest = text.trim_start();
        while rest.starts_with("//") || rest.starts_with("/*") {
            if let Some(comment) = rest.strip_prefix("/*") {
                rest = comment.split_once("*/")?.1.trim_start();
                continue;
            }
            let before = text[..text.len() - rest.len()].trim_end_matches([' ', '\t']);
            let starts_its_line = before.is_empty() || before.ends_with('\n');
            let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
            if starts_its_line && let Some(expression) = argument_of(line, "//go:build") {
                return Self::parse(expression);
            }
            rest = after.trim_start();
        }
        Self::of_old_lines(text)
    }

    /// `// +build` lines count only before the first block comment, and if a blank line follows.
    fn of_old_lines(text: &str) -> Option<Self> {
        let mut lines = Vec::new();
        let mut followed_by_blank = 0;
        for line in text.lines().map(str::trim) {
            if line.is_empty() {
                followed_by_blank = lines.len();
                continue;
            }
            let Some(comment) = line.strip_prefix("//") else { break };
            if let Some(choices) = argument_of(comment.trim_start(), "+build") {
                lines.push(Self::Any(choices.split_whitespace().map(Self::parse_old_choice).collect()));
            }
        }
        lines.truncate(followed_by_blank);
        (!lines.is_empty()).then_some(Self::All(lines))
    }

    fn parse_old_choice(choice: &str) -> Self {
        let term = |term: &str| match term.strip_prefix('!') {
            Some(tag) => Self::Not(Box::new(Self::Tag(tag.to_owned()))),
            None => Self::Tag(term.to_owned()),
        };
        Self::All(choice.split(',').map(term).collect())
    }

    fn parse(expression: &str) -> Option<Self> {
        let mut spaced = expression.to_owned();
        for operator in ["(", ")", "!", "&&", "||"] {
            spaced = spaced.replace(operator, &format!(" {operator} "));
        }
        let mut tokens = spaced.split_whitespace().peekable();
        let constraint = parse_any(&mut tokens, 0)?;
        tokens.next().is_none().then_some(constraint)
    }

    pub(crate) fn holds(&self, is_set: &impl Fn(&str) -> bool) -> bool {
        match self {
            Self::Tag(tag) => is_set(tag),
            Self::Not(inner) => !inner.holds(is_set),
            Self::All(parts) => parts.iter().all(|part| part.holds(is_set)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(is_set)),
        }
    }

    /// Whether it needs the tag `ignore`, which by convention no build has.
    pub(crate) fn is_ignored(&self) -> bool {
        !self.may_be(true)
    }

    /// As in `go mod tidy`, each tag but `ignore` takes whichever value helps.
    fn may_be(&self, wanted: bool) -> bool {
        match (self, wanted) {
            (Self::Tag(tag), _) => !wanted || tag != "ignore",
            (Self::Not(inner), _) => inner.may_be(!wanted),
            (Self::All(parts), true) | (Self::Any(parts), false) => parts.iter().all(|part| part.may_be(wanted)),
            (Self::All(parts), false) | (Self::Any(parts), true) => parts.iter().any(|part| part.may_be(wanted)),
        }
    }

    pub(crate) fn tags(&self) -> BTreeSet<&str> {
        match self {
            Self::Tag(tag) => BTreeSet::from([tag.as_str()]),
            Self::Not(inner) => inner.tags(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::tags).collect(),
        }
    }
}

fn argument_of<'a>(line: &'a str, directive: &str) -> Option<&'a str> {
    line.strip_prefix(directive).filter(|rest| rest.starts_with(char::is_whitespace))
}

type Tokens<'a> = Peekable<std::str::SplitWhitespace<'a>>;

fn parse_any(tokens: &mut Tokens<'_>, depth: usize) -> Option<Constraint> {
    let mut choices = vec![parse_all(tokens, depth)?];
    while tokens.next_if_eq(&"||").is_some() {
        choices.push(parse_all(tokens, depth)?);
    }
    Some(Constraint::Any(choices))
}

fn parse_all(tokens: &mut Tokens<'_>, depth: usize) -> Option<Constraint> {
    let mut terms = vec![parse_term(tokens, depth)?];
    while tokens.next_if_eq(&"&&").is_some() {
        terms.push(parse_term(tokens, depth)?);
    }
    Some(Constraint::All(terms))
}

fn parse_term(tokens: &mut Tokens<'_>, depth: usize) -> Option<Constraint> {
    if depth > DEEPEST {
        return None;
    }
    match tokens.next()? {
        "!" => Some(Constraint::Not(Box::new(parse_term(tokens, depth + 1)?))),
        "(" => {
            let inner = parse_any(tokens, depth + 1)?;
            tokens.next_if_eq(&")").map(|_| inner)
        }
        tag if tag.chars().all(|letter| letter.is_alphanumeric() || "_.".contains(letter)) => {
            Some(Constraint::Tag(tag.to_owned()))
        }
        _ => None,
    }
}
