//! Marks the tokens that run only when a function is called or a class is instantiated.
//!
//! It is the token-level twin of asking a syntax tree for a node's ancestors, and is tested against that.

use crate::syntax::{Kind, Token, Tokens};

/// What is known within one pair of brackets.
#[derive(Default)]
struct Frame {
    opener: usize,
    is_deferred: bool,
    is_class_body: bool,
    /// In an arrow function's expression or a field's initialiser: how many `?` still await their `:`.
    expression: Option<u32>,
    /// The parameters of what may turn out to be a function.
    parameters: Option<(usize, usize)>,
    awaits_class_body: bool,
    in_static_member: bool,
    in_annotation: bool,
}

impl Frame {
    fn end_statement(&mut self) {
        self.expression = None;
        self.parameters = None;
        self.in_static_member = false;
        self.in_annotation = false;
    }
}

pub(crate) fn mark_deferred(text: &str, list: &mut [Token]) {
    let tokens = Tokens { text, list };
    let mut deferred = vec![false; tokens.len()];
    let mut parameter_lists = Vec::new();
    let mut outer: Vec<Frame> = Vec::new();
    let mut frame = Frame::default();
    for (index, is_deferred) in deferred.iter_mut().enumerate() {
        if tokens.follows_implied_semicolon(index) {
            frame.end_statement();
        }
        *is_deferred = frame.is_deferred || frame.expression.is_some();
        let word = if tokens.is_member(index) { "" } else { tokens.text(index) };
        match (tokens.nesting(index), word) {
            (1, bracket) => {
                let is_class_body = bracket == "{" && std::mem::take(&mut frame.awaits_class_body);
                let is_body = bracket == "{" && !is_class_body && opens_function_body(tokens, index, &frame);
                if is_body {
                    parameter_lists.extend(frame.parameters.take());
                    frame.in_static_member &= frame.expression.is_some();
                }
                let inner =
                    Frame { opener: index, is_deferred: *is_deferred || is_body, is_class_body, ..Frame::default() };
                outer.push(std::mem::replace(&mut frame, inner));
            }
            (-1, bracket) => {
                let Some(enclosing) = outer.pop() else { continue };
                let opener = std::mem::replace(&mut frame, enclosing).opener;
                let in_return_type = frame.parameters.is_some_and(|(_, close)| tokens.text(close + 1) == ":");
                if bracket == ")" && is_control(tokens, opener) && !frame.is_class_body {
                    frame.parameters = None;
                } else if bracket == ")" && (!in_return_type || matches!(tokens.text(index + 1), "{" | ":" | "=>")) {
                    frame.parameters = Some((opener, index));
                } else if frame.is_class_body && tokens.before(opener) == "static" {
                    frame.in_static_member = false;
                }
            }
            (_, "=>") if !frame.in_annotation => {
                parameter_lists.extend(frame.parameters.take());
                frame.expression.get_or_insert(0);
            }
            (_, "=") => {
                let is_field = frame.is_class_body && !frame.in_static_member;
                frame.parameters = None;
                frame.in_annotation = false;
                frame.expression = frame.expression.or(is_field.then_some(0));
            }
            (_, "?") => frame.expression = frame.expression.map(|open| open + 1),
            (_, ":") if matches!(tokens.text(index.wrapping_sub(2)), "const" | "let" | "var") => {
                frame.in_annotation = true
            }
            (_, ":") => frame.expression = frame.expression.and_then(|open| open.checked_sub(1)),
            (_, ",") => frame.expression = None,
            (_, ";" | "else" | "try" | "do" | "finally" | "case") => frame.end_statement(),
            (_, "class") => {
                frame.awaits_class_body = tokens.kind(index + 1) == Kind::Word || tokens.text(index + 1) == "{"
            }
            (_, "static") => frame.in_static_member = true,
            (_, _) if tokens.kind(index) == Kind::TemplateMiddle => frame.end_statement(),
            // Only a return type may stand between parameters and their body.
            (_, _) => frame.parameters = frame.parameters.filter(|&(_, close)| tokens.text(close + 1) == ":"),
        }
    }

    parameter_lists.sort_unstable();
    let mut marked = 0;
    for (open, close) in parameter_lists {
        deferred[open.max(marked)..close.max(marked)].fill(true);
        marked = marked.max(close);
    }
    list.iter_mut().zip(deferred).for_each(|(token, is_deferred)| token.is_deferred = is_deferred);
}

fn opens_function_body(tokens: Tokens<'_>, brace: usize, frame: &Frame) -> bool {
    let Some((_, close)) = frame.parameters else { return false };
    let before = brace - 1;
    let ends_type = tokens.kind(before) != Kind::Punctuation || matches!(tokens.text(before), ">" | "]" | "}" | ")");
    close == before || (tokens.text(close + 1) == ":" && ends_type)
}

fn is_control(tokens: Tokens<'_>, parenthesis: usize) -> bool {
    matches!(tokens.before(parenthesis), "if" | "for" | "while" | "switch" | "catch" | "with" | "await")
}
