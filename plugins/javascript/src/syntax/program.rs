//! Parses a script of any size with oxc, on a stack that its nesting cannot overflow.

use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;

use crate::syntax::{Dialect, Lexed};

/// The parser recurses once for each level of nesting. The stack is reserved, and mostly never used.
const STACK_PER_LEVEL: usize = if cfg!(debug_assertions) { 8192 } else { 2048 };
const DEEPEST: usize = 256 << 10;
/// A smaller script is taken to nest once for every byte, which saves counting.
const SMALLEST_COUNTED: usize = 4 << 10;

/// Why a script has no tree.
#[derive(Debug)]
pub struct Unparsed {
    /// In bytes from the script's start.
    pub offset: usize,
    pub cause: String,
}

/// Gives the tree of `code` to `read`. The parser gets past small mistakes. JavaScript that it rejects is tried as
/// TypeScript, which reads most of Flow's annotations.
pub fn with_program<T>(code: &str, dialect: Dialect, read: impl FnOnce(&Program<'_>) -> T) -> Result<T, Unparsed> {
    let levels = if code.len() < SMALLEST_COUNTED { code.len() } else { most_levels(code, dialect) };
    if levels > DEEPEST {
        return Err(Unparsed { offset: 0, cause: "it is nested too deeply".to_owned() });
    }
    let stack = (1 << 20) + levels * STACK_PER_LEVEL;
    stacker::maybe_grow(stack, stack, || {
        let allocator = Allocator::default();
        let parse = |source_type: SourceType| {
            let options =
                ParseOptions { allow_return_outside_function: true, preserve_parens: false, ..ParseOptions::default() };
            Parser::new(&allocator, code, source_type.with_unambiguous(true)).with_options(options).parse()
        };
        let mut parsed = parse(match dialect {
            Dialect::TypeScript => SourceType::ts(),
            Dialect::Tsx => SourceType::tsx(),
            Dialect::JavaScript => SourceType::jsx(),
        });
        if parsed.panicked && dialect == Dialect::JavaScript {
            parsed = parse(SourceType::tsx());
        }
        if !parsed.panicked {
            return Ok(read(&parsed.program));
        }
        let error = parsed.diagnostics.iter().last();
        Err(Unparsed {
            offset: error.and_then(|error| error.labels.first()).map_or(0, |label| label.offset() as usize),
            cause: error.map_or_else(String::new, |error| error.message.to_string()),
        })
    })
}

/// More levels than the code can nest: at any token, those since each of the statements or items around it began.
fn most_levels(code: &str, dialect: Dialect) -> usize {
    let lexed = Lexed::of_text(code, dialect);
    if lexed.is_doubtful() {
        return code.len();
    }
    let tokens = lexed.tokens(code);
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
    // Type arguments and JSX nest without brackets.
    most + 4 * memchr::memchr_iter(b'<', code.as_bytes()).count()
}
