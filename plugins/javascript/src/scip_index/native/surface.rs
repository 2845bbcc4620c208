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

use borsh::{BorshDeserialize, BorshSerialize};
use probe_sdk::Digest;

use super::components::ComponentScript;
use crate::summary::{ParsedFile, Part, Slot};
use crate::syntax::{Dialect, Syntax, Tree, with_tree};

/// Larger files are opaque. They are mostly generated, and linking the items is not linear.
const LARGEST_SLICED: usize = 1 << 20;
const MOST_STATEMENTS: usize = 4000;
/// The names through which JSX gets its types, unless a pragma or a project names another.
pub(super) const USUAL_JSX_FACTORIES: [&str; 4] = ["React", "JSX", "Fragment", "h"];

#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct Surface {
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
    pub(super) has_jsx: bool,
}

/// A top-level declaration, or one name of an import or export statement.
#[derive(BorshSerialize, BorshDeserialize)]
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
#[derive(BorshSerialize, BorshDeserialize)]
pub(super) struct Star {
    pub(super) specifier: String,
    pub(super) is_type_only: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub(super) struct Load {
    pub(super) specifier: String,
    pub(super) taken: Taken,
}

/// How much of a module is used.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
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

impl Part for Surface {
    const SLOT: Slot = Slot::Surface;

    fn read(file: &ParsedFile<'_, '_>) -> Self {
        match file.trees {
            [tree] if !file.is_component() => Self::of(tree, file.only_declares),
            // The compiler gets the scripts of a component as one, which is not the text of any of its trees.
            _ => {
                let script = ComponentScript::of(file.text, file.extension);
                with_tree(&script.text, Dialect::of_extension(&script.extension), |tree| Self::of(tree, false))
            }
        }
    }
}

impl Surface {
    /// In a declaration file, a name can be imported although it lacks `export`.
    fn of(tree: &Tree<'_>, only_declares: bool) -> Self {
        let is_small = tree.script.range.len() <= LARGEST_SLICED && tree.program.body.len() <= MOST_STATEMENTS;
        let is_sliced = is_small && matches!(tree.syntax, Syntax::Valid);
        is_sliced.then(|| items::surface(tree, only_declares)).flatten().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests;
