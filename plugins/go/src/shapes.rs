//! Feeds tree-sitter less. With their paths left out, the lines at the top of Go files have few shapes, and each is parsed once.

use std::sync::{PoisonError, RwLock};

use probe_sdk::prelude::*;
use rustc_hash::FxHashMap;

use crate::GRAMMAR;

#[derive(Clone)]
pub(crate) enum Statement {
    Package(String),
    /// An import of one path, which starts this many bytes into the statement.
    Import(usize),
}

/// `None` stands for a shape that is anything else, or does not parse on its own.
#[derive(Default)]
pub(crate) struct Shapes(RwLock<FxHashMap<String, Option<Statement>>>);

/// A package's name, and each import path with its offset.
pub(crate) type Top<'a> = (String, Vec<(usize, &'a str)>);

impl Shapes {
    /// `None` unless each line of `code` is blank, a line comment, a package clause, one import, or the start or end of a block of them.
    pub(crate) fn read<'a>(&self, source: &Source<'_>, code: &'a str) -> Option<Top<'a>> {
        let mut package = None;
        let mut imports = Vec::new();
        let mut is_in_block = false;
        let mut end = 0;
        for line in code.split_inclusive('\n') {
            let start = end;
            end += line.len();
            match line.trim() {
                "import (" if !is_in_block => is_in_block = true,
                ")" if is_in_block => is_in_block = false,
                other if other.is_empty() || other.starts_with("//") => {}
                _ => {
                    let keyword = if is_in_block { "import " } else { "" };
                    let (before, path, after) = around_quoted(line);
                    match self.statement(source, [keyword, before, after].concat())? {
                        Statement::Package(name) => package = Some(name),
                        Statement::Import(at) if at + 1 == keyword.len() + before.len() && !path.contains('\\') => {
                            imports.push((start + before.len() - 1, path));
                        }
                        Statement::Import(_) => return None,
                    }
                }
            }
        }
        Some((package.filter(|_| !is_in_block)?, imports))
    }

    fn statement(&self, source: &Source<'_>, shape: String) -> Option<Statement> {
        if let Some(known) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&shape) {
            return known.clone();
        }
        let statement = parse(source, &shape);
        self.0.write().unwrap_or_else(PoisonError::into_inner).insert(shape, statement.clone());
        statement
    }
}

/// Splits at the first pair of quotes, which stay with the outer parts.
fn around_quoted(line: &str) -> (&str, &str, &str) {
    let mut quotes = line.match_indices('"').map(|(at, _)| at);
    match (quotes.next(), quotes.next()) {
        (Some(open), Some(close)) => (&line[..=open], &line[open + 1..close], &line[close..]),
        _ => (line, "", ""),
    }
}

fn parse(source: &Source<'_>, shape: &str) -> Option<Statement> {
    let tree = source.parse(GRAMMAR, shape).filter(|tree| !tree.root_node().has_error())?;
    let mut cursor = tree.walk();
    let statements: Vec<_> =
        tree.root_node().named_children(&mut cursor).filter(|node| node.kind() != "comment").collect();
    let [statement] = statements[..] else { return None };
    let inner = statement.named_child(0)?;
    match inner.kind() {
        "package_identifier" => Some(Statement::Package(shape[inner.byte_range()].to_owned())),
        "import_spec" => Some(Statement::Import(inner.child_by_field_name("path")?.start_byte())),
        _ => None,
    }
}
