//! How deeply a script nests: a bound before it is parsed, and the exact figures after.

use std::cell::Cell;

use oxc_ast::AstKind;
use oxc_ast::ast::Program;
use oxc_ast_visit::Visit;
use oxc_semantic::{ScopeFlags, ScopeId, Stats};

use crate::syntax::{Dialect, Lexed, Tokens};

/// It bounds the stack.
pub(super) const MOST_LEVELS: usize = 256 << 10;
/// At each `(` and `<` the parser guesses what follows, and reads it again if it was wrong. That is quadratic.
const MOST_OPEN_GUESSES: usize = 1000;
/// Each name is looked up in all the scopes around it, which is quadratic too.
const MOST_SCOPES: usize = 2000;
/// A smaller script is taken to nest once for every byte, which saves lexing it.
const SMALLEST_COUNTED: usize = 64 << 10;

/// More levels than the code can nest. `None` if it is too deep to be parsed.
pub(super) fn most_levels(code: &str, dialect: Dialect) -> Option<usize> {
    let guesses = memchr::memchr2_iter(b'(', b'<', code.as_bytes()).count();
    if code.len() < SMALLEST_COUNTED && guesses <= MOST_OPEN_GUESSES {
        return Some(code.len());
    }
    let lexed = Lexed::of_text(code, dialect);
    let tokens = lexed.tokens(code);
    // Type arguments and JSX nest without brackets.
    let counted = || token_levels(tokens) + 4 * memchr::memchr_iter(b'<', code.as_bytes()).count();
    let levels =
        if code.len() < SMALLEST_COUNTED || lexed.is_doubtful() { code.len() } else { counted().min(code.len()) };
    (levels <= MOST_LEVELS && open_guesses(tokens) + chained_guesses(tokens) <= MOST_OPEN_GUESSES).then_some(levels)
}

/// The most `(` and `<` that are open at once.
fn open_guesses(tokens: Tokens<'_>) -> usize {
    let mut around = Vec::new();
    // Those of the statements around the current one, and its own.
    let mut outer = 0;
    let mut open = 0;
    let mut most = 0;
    for index in 0..tokens.len() {
        let text = tokens.text(index);
        match tokens.nesting(index) {
            1.. => {
                around.push((outer, open));
                open += usize::from(text == "(");
                outer = open;
            }
            ..0 => (outer, open) = around.pop().unwrap_or_default(),
            0 if text == "<" => open += 1,
            0 if text == ">" => open = outer.max(open.saturating_sub(1)),
            0 if text == ";" || (open > outer && tokens.follows_implied_semicolon(index)) => open = outer,
            0 => {}
        }
        most = most.max(open);
    }
    most
}

/// The most `? (` in one expression. In `a ? (b) : c => d`, the guess that `c` is a return type holds until the end of `d`.
fn chained_guesses(tokens: Tokens<'_>) -> usize {
    let mut around = Vec::new();
    let mut open = 0;
    let mut most = 0;
    for index in 0..tokens.len() {
        let text = tokens.text(index);
        match tokens.nesting(index) {
            1.. => around.push(open),
            ..0 => open = around.pop().unwrap_or_default(),
            0 if text == "?" && tokens.text(index + 1) == "(" => open += 1,
            0 if matches!(text, ";" | ",") || tokens.follows_implied_semicolon(index) => {
                open = around.last().copied().unwrap_or_default();
            }
            0 => {}
        }
        most = most.max(open);
    }
    most
}

/// At any token, those since each of the statements or items around it began.
fn token_levels(tokens: Tokens<'_>) -> usize {
    let mut levels = 0;
    let mut at_openers = Vec::new();
    let mut most = 0;
    for index in 0..tokens.len() {
        levels += 1;
        most = most.max(levels);
        let ends_an_item = matches!(tokens.text(index), ";" | ",") && tokens.text(index + 1) != "else";
        match tokens.nesting(index) {
            1.. => at_openers.push(levels),
            ..0 => levels = at_openers.pop().unwrap_or(levels),
            0 if ends_an_item => levels = at_openers.last().copied().unwrap_or(0),
            0 => {}
        }
    }
    most
}

/// The size of a tree. Building its scopes needs the counts anyway, so the depths cost no further pass.
#[derive(Default)]
pub(super) struct Measures {
    pub(super) stats: Stats,
    pub(super) deepest: usize,
    open_nodes: usize,
    open_scopes: usize,
    has_too_many_scopes: bool,
}

impl Measures {
    /// `None` if its scopes nest too deeply.
    pub(super) fn of(program: &Program<'_>) -> Option<Self> {
        let mut measures = Self::default();
        measures.visit_program(program);
        (!measures.has_too_many_scopes).then_some(measures)
    }
}

impl<'a> Visit<'a> for Measures {
    #[inline]
    fn enter_node(&mut self, kind: AstKind<'a>) {
        self.stats.nodes += 1;
        self.stats.symbols += u32::from(matches!(kind, AstKind::BindingIdentifier(_) | AstKind::TSEnumMember(_)));
        self.stats.references += u32::from(matches!(kind, AstKind::IdentifierReference(_)));
        self.open_nodes += 1;
        self.deepest = self.deepest.max(self.open_nodes);
    }

    #[inline]
    fn leave_node(&mut self, _: AstKind<'a>) {
        self.open_nodes -= 1;
    }

    fn enter_scope(&mut self, _: ScopeFlags, _: &Cell<Option<ScopeId>>) {
        self.stats.scopes += 1;
        self.open_scopes += 1;
        self.has_too_many_scopes |= self.open_scopes > MOST_SCOPES;
    }

    fn leave_scope(&mut self) {
        self.open_scopes -= 1;
    }
}
