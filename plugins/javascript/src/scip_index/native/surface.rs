//! What a file shows to other files: its top-level declarations, without the code that cannot affect a type.
//!
//! Each declaration is an [`Item`] with a digest and with what it refers to, so a document depends only on
//! the items that its imports lead to. What the rules here do not cover makes the file opaque: it is then
//! one item, which every edit changes.

mod digests;
mod effects;
mod items;
mod returns;
mod scan;
mod slicer;

use std::collections::{BTreeMap, BTreeSet};

use oxc_allocator::Allocator;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;
use probe_sdk::Digest;
use probe_sdk::prelude::*;

use super::components::ComponentScript;
use crate::syntax::COMPONENT_EXTENSIONS;

/// The parser recurses, and code can nest once for every byte. The stack is reserved, and mostly never used.
const STACK_PER_BYTE: usize = if cfg!(debug_assertions) { 8192 } else { 2048 };
/// Larger files are opaque. It bounds the stack.
const LARGEST_PARSED: usize = 256 << 10;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Surface {
    /// Of what affects all its items, such as pragmas. `None` if the file is opaque.
    pub(super) header: Option<Digest>,
    pub(super) items: Vec<Item>,
    /// The items behind each exported name.
    pub(super) exports: BTreeMap<String, Vec<usize>>,
    pub(super) stars: Vec<Star>,
    /// All that the file takes from other modules, in hidden code too.
    pub(super) loads: BTreeSet<Load>,
    /// The starts and ends of the code that other files cannot see, in UTF-16 code units.
    pub(super) hidden: Vec<u32>,
}

/// A top-level declaration, or one name of an import or export statement.
#[derive(Serialize, Deserialize)]
pub(super) struct Item {
    pub(super) digest: Digest,
    /// Whether every file of the program sees it. If not, only those do that import it or something that refers to it.
    pub(super) is_global: bool,
    /// The file's items that it refers to.
    pub(super) uses: BTreeSet<usize>,
    pub(super) loads: BTreeSet<Load>,
    /// The place of its statement in the file, if the compiler must infer a type there from other declarations.
    pub(super) inferring_statement: Option<u32>,
    /// Whether a type in it may depend on itself without the help of another item.
    pub(super) may_loop: bool,
}

/// `export * from "specifier"`.
#[derive(Serialize, Deserialize)]
pub(super) struct Star {
    pub(super) specifier: String,
    pub(super) is_type_only: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Load {
    pub(super) specifier: String,
    pub(super) taken: Taken,
}

/// How much of a module is used.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Taken {
    Nothing,
    Export(String),
    Everything,
}

impl Load {
    fn new(specifier: &str, taken: Taken) -> Self {
        Self { specifier: specifier.to_owned(), taken }
    }
}

#[derive(Serialize)]
pub(super) struct ReadSurface {
    /// The names through which JSX can get its types, such as `React`.
    pub(super) jsx_factories: BTreeSet<String>,
    /// Whether the files are declaration files, in which a name can be imported although it lacks `export`.
    pub(super) are_declarations: bool,
}

impl Extractor for ReadSurface {
    type Facts = Surface;

    fn extract(&self, source: &Source<'_>) -> Surface {
        if COMPONENT_EXTENSIONS.contains(&source.extension()) {
            let script = ComponentScript::of(source.text(), source.extension());
            return self.read(&script.text, &script.extension);
        }
        self.read(source.text(), source.extension())
    }
}

impl ReadSurface {
    fn read(&self, text: &str, extension: &str) -> Surface {
        let source_type = match extension {
            _ if self.are_declarations => SourceType::d_ts(),
            "ts" | "mts" | "cts" => SourceType::ts(),
            "tsx" => SourceType::tsx(),
            _ => SourceType::jsx(),
        };
        let parse = || {
            let allocator = Allocator::default();
            let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
            let parsed =
                Parser::new(&allocator, text, source_type.with_unambiguous(true)).with_options(options).parse();
            let is_valid = !parsed.panicked && parsed.diagnostics.is_empty();
            is_valid.then(|| items::surface(&parsed.program, self)).flatten()
        };
        let stack = (1 << 20) + text.len() * STACK_PER_BYTE;
        let surface = (text.len() <= LARGEST_PARSED).then(|| stacker::grow(stack, parse)).flatten();
        surface.unwrap_or_default()
    }
}

#[cfg(test)]
mod tests;
