//! The one place where oxc parses, with one policy for stack, nesting and syntax errors.
//!
//! Every script gets a tree with scopes. JavaScript that oxc rejects is tried as TypeScript, which reads most of Flow.
//! What is still rejected, or is nested beyond all reason, is [mended](mend): the statements at fault are reduced to
//! their names and strings, and [`Syntax::Mended`] tells readers that the rest of those is unknown.

mod depth;
mod mend;

use std::ops::Range;

use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_ast::ast::{IdentifierReference, Program, Statement, TSModuleReference};
use oxc_parser::{ParseOptions, Parser};
use oxc_semantic::{AstNodes, NodeId, Scoping, Semantic, SemanticBuilder, SymbolId};
use oxc_span::{SourceType, Span};

use self::depth::Measures;
use crate::syntax::{Dialect, Script};

/// The parser and the visitors recurse once for each level of nesting. The stack is reserved, and mostly never used.
const STACK_PER_LEVEL: usize = if cfg!(debug_assertions) { 8192 } else { 2048 };
const SMALLEST_STACK: usize = 1 << 20;

/// One script's syntax tree and scopes. Its spans count from the start of the script, not of the file.
pub(crate) struct Tree<'a> {
    pub script: Script,
    pub program: &'a Program<'a>,
    pub semantic: Semantic<'a>,
    pub syntax: Syntax,
    /// The most nodes on one path from the root.
    pub depth: usize,
}

/// How far a tree can be trusted.
#[derive(Debug)]
pub(crate) enum Syntax {
    Valid,
    /// The tree has all the code, but there are small mistakes in it, or Flow's annotations.
    Forgiven,
    /// Of some statements, the tree has only the names and the strings.
    Mended(Unparsed),
}

/// Why a script could not be parsed as it is.
#[derive(Debug)]
pub(crate) struct Unparsed {
    /// In bytes from the script's start.
    pub offset: usize,
    pub cause: String,
}

/// Gives `read` the tree of each of the `scripts` in `text`. `only_declares` is for a file such as `a.d.ts`.
pub(crate) fn with_trees<T>(
    text: &str,
    scripts: &[Script],
    only_declares: bool,
    read: impl for<'a> FnOnce(&[Tree<'a>]) -> T,
) -> T {
    let levels = |script: &Script| depth::most_levels(&text[script.range.clone()], script.dialect);
    let levels: Vec<Option<usize>> = scripts.iter().map(levels).collect();
    // Of a script that is too deep, the other statements are still parsed.
    let most = levels.iter().map(|levels| levels.unwrap_or(depth::MOST_LEVELS)).max().unwrap_or(0);
    let stack = SMALLEST_STACK + most * STACK_PER_LEVEL;
    stacker::maybe_grow(stack, stack, || {
        let allocator = Allocator::default();
        let mut trees = Vec::new();
        for (script, levels) in scripts.iter().zip(levels) {
            let source_type = match script.dialect {
                Dialect::TypeScript if only_declares => SourceType::d_ts(),
                Dialect::TypeScript => SourceType::ts(),
                Dialect::Tsx => SourceType::tsx(),
                Dialect::JavaScript => SourceType::jsx(),
            };
            trees.push(tree(&allocator, &text[script.range.clone()], script, source_type, levels.is_none()));
        }
        read(&trees)
    })
}

/// Like [`with_trees`], for a text that is one script.
pub(crate) fn with_tree<T>(code: &str, dialect: Dialect, read: impl for<'a> FnOnce(&Tree<'a>) -> T) -> T {
    with_trees(code, &[Script { range: 0..code.len(), dialect, is_module: true }], false, |trees| read(&trees[0]))
}

/// Like [`with_tree`], for a reader that has no use for a mended tree.
pub(crate) fn with_program<T>(
    code: &str,
    dialect: Dialect,
    read: impl FnOnce(&Program<'_>) -> T,
) -> Result<T, Unparsed> {
    with_tree(code, dialect, |tree| match &tree.syntax {
        Syntax::Mended(unparsed) => Err(Unparsed { offset: unparsed.offset, cause: unparsed.cause.clone() }),
        Syntax::Valid | Syntax::Forgiven => Ok(read(tree.program)),
    })
}

fn tree<'a>(
    allocator: &'a Allocator,
    code: &'a str,
    script: &Script,
    source_type: SourceType,
    is_too_deep: bool,
) -> Tree<'a> {
    #[cfg(test)]
    count::note(code);
    let whole = if is_too_deep { Err(too_deep()) } else { parse(allocator, code, source_type) };
    let (parsed, unparsed) = match whole {
        Ok(parsed) => (parsed, None),
        Err(unparsed) => (parse_mended(allocator, code, script.dialect, source_type), Some(unparsed)),
    };
    let built = SemanticBuilder::new().with_build_nodes(true).with_stats(parsed.measures.stats).build(parsed.program);
    let syntax = match unparsed {
        Some(unparsed) => Syntax::Mended(unparsed),
        None if parsed.is_valid && built.diagnostics.is_empty() => Syntax::Valid,
        None => Syntax::Forgiven,
    };
    let depth = parsed.measures.deepest;
    Tree { script: script.clone(), program: parsed.program, semantic: built.semantic, syntax, depth }
}

struct Parsed<'a> {
    program: &'a Program<'a>,
    is_valid: bool,
    measures: Measures,
}

fn too_deep() -> Unparsed {
    Unparsed { offset: 0, cause: "it is nested too deeply".to_owned() }
}

fn parse<'a>(allocator: &'a Allocator, code: &'a str, source_type: SourceType) -> Result<Parsed<'a>, Unparsed> {
    let parse_as = |source_type: SourceType| {
        let options =
            ParseOptions { allow_return_outside_function: true, preserve_parens: false, ..ParseOptions::default() };
        Parser::new(allocator, code, source_type.with_unambiguous(true)).with_options(options).parse()
    };
    let mut parsed = parse_as(source_type);
    let is_valid = !parsed.panicked && parsed.diagnostics.is_empty();
    if parsed.panicked && source_type.is_javascript() {
        parsed = parse_as(SourceType::tsx());
    }
    if parsed.panicked {
        let error = parsed.diagnostics.iter().last();
        return Err(Unparsed {
            offset: error.and_then(|error| error.labels.first()).map_or(0, |label| label.offset() as usize),
            cause: error.map_or_else(String::new, |error| error.message.to_string()),
        });
    }
    let program = allocator.alloc(parsed.program);
    let measures = Measures::of(program).ok_or_else(too_deep)?;
    Ok(Parsed { program, is_valid, measures })
}

fn parse_mended<'a>(allocator: &'a Allocator, code: &str, dialect: Dialect, source_type: SourceType) -> Parsed<'a> {
    let parses = |statement: &str| {
        depth::most_levels(statement, dialect).is_some() && parse(&Allocator::default(), statement, source_type).is_ok()
    };
    let attempt = |mended: &str| parse(allocator, allocator.alloc_str(mended), source_type);
    // Statements that are valid apart may not be together, as when some have Flow and others what only JavaScript has.
    attempt(&mend::mend(code, dialect, &parses))
        .or_else(|_| attempt(&mend::mend(code, dialect, &|_| false)))
        .or_else(|_| attempt(""))
        .expect("an empty script is valid")
}

impl<'a> Tree<'a> {
    pub(crate) fn nodes(&self) -> &AstNodes<'a> {
        self.semantic.nodes()
    }

    pub(crate) fn scoping(&self) -> &Scoping {
        self.semantic.scoping()
    }

    pub(crate) fn is_mended(&self) -> bool {
        matches!(self.syntax, Syntax::Mended(_))
    }

    /// Whether it has an import or an export statement.
    pub(crate) fn is_es_module(&self) -> bool {
        self.program.body.iter().any(|statement| match statement {
            // `import A = B.C` is an alias, which a script can have too.
            Statement::TSImportEqualsDeclaration(import) => {
                matches!(import.module_reference, TSModuleReference::ExternalModuleReference(_))
            }
            _ => statement.is_module_declaration(),
        })
    }

    /// The bytes of a span in the script's file.
    pub(crate) fn range(&self, span: Span) -> Range<usize> {
        self.script.range.start + span.start as usize..self.script.range.start + span.end as usize
    }

    /// What a name stands for, unless the script does not declare it.
    pub(crate) fn symbol_of(&self, name: &IdentifierReference<'_>) -> Option<SymbolId> {
        self.scoping().get_reference(name.reference_id.get()?).symbol_id()
    }

    /// The nodes that name a symbol, in no order.
    pub(crate) fn references(&self, symbol: SymbolId) -> impl Iterator<Item = NodeId> {
        self.scoping().get_resolved_references(symbol).map(|reference| reference.node_id())
    }

    /// The outermost node that is the same value as `node`, past casts, `!` and the wrapper of an optional chain.
    pub(crate) fn with_casts(&self, mut node: NodeId) -> NodeId {
        while matches!(
            self.nodes().parent_kind(node),
            AstKind::TSAsExpression(_)
                | AstKind::TSSatisfiesExpression(_)
                | AstKind::TSTypeAssertion(_)
                | AstKind::TSNonNullExpression(_)
                | AstKind::ChainExpression(_)
        ) {
            node = self.nodes().parent_id(node);
        }
        node
    }
}

/// Lets tests see which scripts were parsed.
#[cfg(test)]
pub(crate) mod count {
    use std::sync::Mutex;

    static PARSED: Mutex<Vec<String>> = Mutex::new(Vec::new());

    pub(super) fn note(code: &str) {
        PARSED.lock().unwrap().push(code.to_owned());
    }

    /// The scripts with `mark` in them that were parsed since the last call, sorted. Other tests may parse meanwhile.
    pub(crate) fn take(mark: &str) -> Vec<String> {
        let mut taken: Vec<String> = PARSED.lock().unwrap().extract_if(.., |code| code.contains(mark)).collect();
        taken.sort();
        taken
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deep_nesting_overflows_no_stack() {
        let is_mended = |code: &str| with_tree(code, Dialect::Tsx, |tree| tree.is_mended());
        let nested =
            |opening: &str, closing: &str| format!("x = {}x{};", opening.repeat(20_000), closing.repeat(20_000));
        for (opening, closing) in [("!", ""), ("a=", ""), ("[", "]"), ("<a>", "</a>"), ("", ".a")] {
            assert!(!is_mended(&nested(opening, closing)), "{opening}");
        }
        for (opening, closing) in [("(", ")"), ("x=>", ""), ("b<", ""), ("(a=", ")"), ("b ? (c) : d => ", "")] {
            assert!(is_mended(&nested(opening, closing)), "{opening}");
        }
        assert!(is_mended(&"(".repeat(1 << 20)));
        assert!(is_mended(&format!("x{}", ".a".repeat(1 << 19))));
    }
}
