//! Where an importer spells a name, and whether it really needs it there.

use std::ops::Range;

use probe_sdk::facts::Edge;
use probe_sdk::text::{Lines, Positions};

use crate::syntax::imports::{Binding, Declaration};
use crate::syntax::{Dialect, Kind, Lexed, Script, Tokens, comments, is_name_part};

/// Every object has these, and so has a module.
const OF_ANY_OBJECT: [&str; 6] = ["__esModule", "constructor", "hasOwnProperty", "then", "toString", "valueOf"];

pub(crate) struct Site {
    pub(crate) line: u32,
    pub(crate) column: u32,
    /// The name's bytes. For a default import, those of its local name.
    pub(crate) span: Range<usize>,
    pub(crate) form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// Between the braces of an import or a re-export, without `as`.
    Item,
    /// The same, before `as`.
    AliasedItem,
    Default,
    /// After a dot, or as a key that is followed by a colon.
    Member,
    /// In a pattern, as both the key and the variable.
    Shorthand,
}

pub(crate) struct Importer<'a> {
    text: &'a str,
    lines: Lines<'a>,
    scripts: Vec<(Script, Lexed)>,
    comments: Vec<Range<usize>>,
    /// The lines that a comment tells the compiler not to check. `None` for all of them.
    unchecked: Option<Vec<u32>>,
}

/// An import or export statement.
pub(crate) struct Statement<'a> {
    pub(crate) tokens: Tokens<'a>,
    pub(crate) keyword: usize,
    pub(crate) declaration: Declaration,
    pub(crate) bindings: Vec<Binding>,
}

impl<'a> Importer<'a> {
    pub(crate) fn new(text: &'a str, extension: &str) -> Self {
        let mut unchecked = Some(Vec::new());
        let mut positions = Positions::new(text);
        let comments = comments(text, extension);
        for comment in &comments {
            let says = |directive: &str| text[comment.clone()].contains(directive);
            if says("@ts-nocheck") {
                unchecked = None;
            } else if let Some(lines) = unchecked.as_mut().filter(|_| says("@ts-ignore") || says("@ts-expect-error")) {
                // Further comments may stand between it and the line that it is for.
                let rest = probe_sdk::text::lines(&text[comment.end..]).skip(1).map(str::trim);
                let between = rest.take_while(|line| line.is_empty() || line.starts_with("//")).count();
                lines.push(positions.at(comment.end).0 + 1 + between as u32);
            }
        }
        Self { text, lines: Lines::new(text), scripts: Lexed::of_file(text, extension), comments, unchecked }
    }

    /// The tokens around the edge's specifier, its index among them, and their dialect.
    fn specifier(&self, edge: &Edge) -> Option<(Tokens<'_>, usize, Dialect)> {
        let offset = self.lines.offset(edge.line, edge.column)?;
        let (script, lexed) = self.scripts.iter().find(|(script, _)| script.range.contains(&offset))?;
        let tokens = lexed.tokens(self.text);
        Some((tokens, tokens.at(offset)?, script.dialect))
    }

    pub(crate) fn statement(&self, edge: &Edge) -> Option<Statement<'_>> {
        let (tokens, specifier, _) = self.specifier(edge)?;
        let mut keywords = (0..specifier).rev().filter(|&at| matches!(tokens.text(at), "import" | "export")).take(3);
        keywords.find_map(|keyword| {
            let declaration = Declaration::read(tokens, keyword).filter(|found| found.specifier == specifier)?;
            Some(Statement { tokens, keyword, bindings: declaration.bindings(tokens, keyword), declaration })
        })
    }

    /// The places where `name` is taken from the module of `edge`, and where its absence is a mistake.
    pub(crate) fn sites(&self, edge: &Edge, name: &str) -> Vec<Site> {
        let Some((tokens, specifier, dialect)) = self.specifier(edge) else { return Vec::new() };
        let found = match self.statement(edge) {
            // An attribute such as `type: "text"` asks for something other than the file's exports.
            Some(_) if matches!(tokens.text(specifier + 1), "with" | "assert") && tokens.text(specifier + 2) == "{" => {
                Vec::new()
            }
            Some(statement) => {
                statement.bindings.iter().flat_map(|binding| self.of_binding(tokens, binding, name, dialect)).collect()
            }
            None if dialect == Dialect::JavaScript => Vec::new(),
            None => Vec::from_iter(of_call(tokens, specifier, name)),
        };
        let site = |(span, form): (Range<usize>, Form)| {
            let (line, column) = Positions::new(self.text).at(span.start);
            Site { line, column, span, form }
        };
        found
            .into_iter()
            .map(site)
            .filter(|site| self.unchecked.as_ref().is_some_and(|lines| !lines.contains(&site.line)))
            .collect()
    }

    fn of_binding(
        &self,
        tokens: Tokens<'_>,
        binding: &Binding,
        name: &str,
        dialect: Dialect,
    ) -> Vec<(Range<usize>, Form)> {
        let local = binding.local;
        match tokens.before(local) {
            _ if binding.name == "*" => self.members(tokens, local, name, dialect),
            _ if binding.name != name => Vec::new(),
            "as" if tokens.name(local - 2).is_some_and(|written| written == name) => {
                vec![(tokens.span(local - 2), Form::AliasedItem)]
            }
            _ if tokens.text(local) != "default" && name == "default" => vec![(tokens.span(local), Form::Default)],
            _ => vec![(tokens.span(local), Form::Item)],
        }
    }

    /// The uses of `name` as a member of the namespace that is declared at the token `declared`.
    fn members(&self, tokens: Tokens<'_>, declared: usize, name: &str, dialect: Dialect) -> Vec<(Range<usize>, Form)> {
        let namespace = tokens.text(declared);
        let uses = (0..tokens.len()).filter(|&at| {
            at != declared && tokens.kind(at) == Kind::Word && tokens.text(at) == namespace && !tokens.is_member(at)
        });
        let uses: Vec<usize> = uses.collect();
        let is_asked_for = |&at: &usize| tokens.before(at) == "in" && tokens.value(at - 2) == name;
        if name == "default"
            || uses.iter().any(is_asked_for)
            || OF_ANY_OBJECT.contains(&name)
            || uses.iter().any(|&at| may_declare(tokens, at))
        {
            return Vec::new();
        }
        let mut found = Vec::new();
        for at in uses {
            let is_typed = dialect != Dialect::JavaScript;
            let is_member = tokens.are(at + 1, &[".", name]) || (is_typed && tokens.are(at + 1, &["?.", name]));
            if is_member && (is_typed || !is_tested_for(tokens, at)) {
                found.push((tokens.span(at + 2), Form::Member));
            } else if is_typed {
                found.extend(in_pattern(tokens, at..at + 1, name));
            }
        }
        // The names in JSX tags are not tokens.
        let tag = format!("{namespace}.{name}");
        for (start, _) in self.text.match_indices(&tag).filter(|_| dialect != Dialect::TypeScript) {
            let before = &self.text[..start];
            let after = &self.text[start + tag.len()..];
            let is_tag = (before.ends_with('<') || before.ends_with("</")) && !after.starts_with(is_name_part);
            let in_comment = || self.comments.iter().any(|comment| comment.contains(&start));
            if is_tag && tokens.at(start).is_none() && !in_comment() {
                found.push((start + tag.len() - name.len()..start + tag.len(), Form::Member));
            }
        }
        found.sort_by_key(|(span, _)| span.start);
        found
    }
}

/// For `import("m").name`, `(await import("m")).name` and `{ name } = await import("m")`.
fn of_call(tokens: Tokens<'_>, specifier: usize, name: &str) -> Option<(Range<usize>, Form)> {
    let member = (specifier + 2..specifier + 4).find(|&at| tokens.are(at, &[".", name]));
    let found = member
        .map(|dot| (tokens.span(dot + 1), Form::Member))
        .or_else(|| in_pattern(tokens, specifier.checked_sub(3)?..specifier + 2, name));
    found.filter(|_| name != "default" && !OF_ANY_OBJECT.contains(&name))
}

/// The key `name` in the pattern that the tokens `value` are assigned to as they are, unless it has a default.
fn in_pattern(tokens: Tokens<'_>, value: Range<usize>, name: &str) -> Option<(Range<usize>, Form)> {
    let is_whole = matches!(tokens.text(value.end), ";" | "," | "") || tokens.follows_implied_semicolon(value.end);
    let closer = value.start.checked_sub(2).filter(|&at| is_whole && tokens.are(at, &["}", "="]))?;
    let brace = tokens.opener(closer)?;
    let item = tokens.items(brace).into_iter().find(|item| tokens.text(item.start) == name)?;
    let form = if item.len() == 1 { Form::Shorthand } else { Form::Member };
    (!item.clone().any(|at| tokens.text(at) == "=")).then(|| (tokens.span(item.start), form))
}

/// Whether the word at `at` could declare a variable or a parameter that hides the namespace.
fn may_declare(tokens: Tokens<'_>, at: usize) -> bool {
    let is_argument = || {
        let Some(open) = tokens.enclosing(at).filter(|&open| tokens.text(open) == "(") else { return false };
        let is_call =
            tokens.ends_value(open.wrapping_sub(1)) && !matches!(tokens.before(open), "async" | "function" | "catch");
        is_call && tokens.skip_nearby(open).is_some_and(|end| !matches!(tokens.text(end), "{" | ":" | "=>"))
    };
    match (tokens.before(at), tokens.text(at + 1)) {
        (_, "=>") | ("const" | "let" | "var" | "function" | "class" | "namespace" | "enum", _) => true,
        (_, "." | "?." | "[") | ("typeof" | "return" | "default" | "=" | "in" | "of", _) => false,
        // The key of an object, of a type or of a pattern binds nothing.
        ("{" | "," | ";", ":") if tokens.enclosing(at).is_some_and(|open| tokens.text(open) == "{") => false,
        _ => !is_argument(),
    }
}

/// JavaScript may ask whether a module has a name, as in `if (tools.extra)`.
fn is_tested_for(tokens: Tokens<'_>, namespace: usize) -> bool {
    let name = tokens.text(namespace + 2);
    let is_test = |at: usize| {
        matches!(tokens.before(at), "typeof" | "!")
            || matches!(tokens.text(at + 3), "?." | "?" | "&&" | "||" | "??" | "==" | "===" | "!=" | "!==" | "=")
            || (tokens.before(at) == "("
                && matches!(tokens.text(at.wrapping_sub(2)), "if" | "expect")
                && tokens.text(at + 3) == ")")
    };
    (0..tokens.len()).any(|at| tokens.are(at, &[tokens.text(namespace), ".", name]) && is_test(at))
}
