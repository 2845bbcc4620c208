//! Cuts a Go file into its functions, types, constants and imports.

use probe_sdk::parts::{Cutter, PartKind, Parts};
use probe_sdk::path;

use crate::literal::first_word;
use crate::standard;
use crate::tokens::{self, Kind, Token, bytes_of, statements};

pub(crate) fn find(code: &str, _extension: &str) -> Option<Parts> {
    let mut cutter = Cutter::new(code);
    cutter.file.is_compiled = true;
    let mut tokens = Vec::new();
    for token in tokens::of(code) {
        match token.kind {
            // cgo compiles comments, and a line directive makes coverage name another file.
            Kind::String if token.text == "\"C\"" && tokens.iter().all(|own: &Token<'_>| own.text != "func") => {
                return None;
            }
            Kind::Comment if token.text[2..].starts_with("line ") => return None,
            Kind::Comment if is_directive(token.text) => {}
            Kind::Comment => cutter.comment(bytes_of(&[token])),
            _ => tokens.push(token),
        }
        if token.kind == Kind::String || token.text.starts_with('\'') {
            cutter.verbatim(bytes_of(&[token]));
        }
    }
    let mut is_broken = false;
    for statement in statements(code, &tokens, &mut is_broken) {
        let [keyword, rest @ ..] = statement else { continue };
        let specs = match rest {
            [open, specs @ .., _] if open.text == "(" && keyword.text != "func" => {
                statements(code, specs, &mut is_broken)
            }
            spec => vec![spec],
        };
        match keyword.text {
            "package" => cutter.add(PartKind::Erased, keyword.text, bytes_of(statement)).is_active = true,
            "type" => {
                cutter.add(PartKind::Erased, "", bytes_of(statement));
                specs.iter().for_each(|spec| add_type(&mut cutter, code, spec, &mut is_broken));
            }
            "func" => add_function(&mut cutter, statement),
            "import" if specs.iter().all(|spec| !matches!(spec, [name, _] if ["_", "."].contains(&name.text))) => {
                cutter.add(PartKind::Erased, "", bytes_of(statement));
                specs.iter().for_each(|spec| add_import(&mut cutter, spec));
            }
            "const" | "var" if specs.iter().all(|spec| is_plain_value(spec)) => {
                cutter.add(PartKind::Erased, "", bytes_of(statement));
                for spec in specs {
                    cutter.add(PartKind::Value, spec[0].text, bytes_of(spec));
                }
            }
            _ => {}
        }
    }
    (!is_broken).then(|| cutter.finish())
}

/// As `//go:build` and `//export` are, it is written without a space. An example's output is checked by its test.
fn is_directive(comment: &str) -> bool {
    let content = &comment[2..];
    let is_tight = content.starts_with(|letter: char| letter.is_ascii_lowercase()) && !content.starts_with("nolint");
    (comment.starts_with("//") && is_tight) || content.trim_start().starts_with("+build")
}

fn add_function(cutter: &mut Cutter<'_>, statement: &[Token<'_>]) {
    let mut depth = 0;
    let opens_the_body = |token: &Token<'_>| {
        depth += i32::from(token.text == "}") - i32::from(token.text == "{");
        depth == 0
    };
    let Some(open) = statement.iter().rposition(opens_the_body) else { return };
    // The body of a function that is written in assembly is elsewhere.
    if open < 2 || statement[open].text != "{" || ["interface", "struct"].contains(&statement[open - 1].text) {
        return;
    }
    let is_method = statement[1].text == "(";
    let close = statement.iter().position(|token| token.text == ")").unwrap_or_default();
    let name = match &statement[..open] {
        head if is_method => head.iter().take(close + 2).skip(1).map(|token| token.text).collect(),
        head => head[1].text.to_owned(),
    };
    let section = cutter.add(PartKind::Function, &name, bytes_of(statement));
    section.is_active = name == "init";
    if is_method {
        let receiver =
            statement[..close].iter().take_while(|token| token.text != "[").filter(|token| token.kind == Kind::Word);
        section.bases = receiver.last().map(|token| token.text.to_owned()).into_iter().collect();
    }
    cutter.body("", statement[0].offset, bytes_of(&statement[open..]));
}

fn add_type(cutter: &mut Cutter<'_>, code: &str, spec: &[Token<'_>], is_broken: &mut bool) {
    let Some(name) = spec.first() else { return };
    cutter.add(PartKind::Class, name.text, bytes_of(spec));
    if let [_, keyword, open, fields @ .., _] = spec
        && [keyword.text, open.text] == ["struct", "{"]
    {
        for field in statements(code, fields, is_broken).into_iter().filter(|field| !field.is_empty()) {
            cutter.add(PartKind::Value, field[0].text, bytes_of(field));
        }
    }
}

fn add_import(cutter: &mut Cutter<'_>, spec: &[Token<'_>]) {
    let Some(written) = spec.last() else { return };
    let package = first_word(written.text).0;
    let name = if spec.len() > 1 { spec[0].text } else { path::file_name(&package) };
    let section = cutter.add(PartKind::Import, name, bytes_of(spec));
    section.is_private = true;
    section.is_harmless = standard::has(&package);
    section.module = Some(package);
}

/// It declares one name, calls nothing, and does not depend on its place in a group.
fn is_plain_value(spec: &[Token<'_>]) -> bool {
    spec.get(1).is_some_and(|second| second.text != ",")
        && spec.iter().any(|token| token.text == "=")
        && spec.iter().all(|token| !["(", "iota", "<"].contains(&token.text))
}
