//! Turns a SCIP index into [`Symbols`], so that nothing else in probe has to know the format.
//!
//! A probe that indexes file by file builds on [`by_file`]. One that has a whole index calls [`symbols`]. One that has its documents in memory saves decoding them: it calls
//! [`convert`] for each, on any thread, and then [`link`]. An [`Adapter`] says what the format leaves to each indexer.

#![warn(missing_docs)]

pub mod artifact;
pub mod by_file;
mod columns;
mod descriptors;
mod document;
mod kinds;
mod ledger;
mod link;
mod slice;
mod table;

use probe_sdk::facts::symbols::{CallRoles, NotIndexed, Role, SymbolKind, Symbols};
use probe_sdk::{Context, ProbeError};
use protobuf::Message;
use rayon::prelude::*;
pub use scip::types::PositionEncoding;
pub use scip::types::descriptor::Suffix;
pub use scip::types::symbol_information::Kind;

pub use crate::columns::Columns;
pub use crate::descriptors::{Descriptor, escaped};
pub use crate::document::{Converted, convert, convert_with};
pub use crate::ledger::Ledger;
pub use crate::link::link;
pub use crate::slice::ScipIndex;

/// The particulars of one indexer. The defaults follow SCIP's specification.
pub trait Adapter: Sync {
    /// What the columns count in a document that does not say.
    fn default_encoding(&self) -> PositionEncoding {
        PositionEncoding::UTF16CodeUnitOffsetFromLineStart
    }

    /// How many of a symbol's descriptors name its module.
    fn module_length(&self, descriptors: &[Descriptor<'_>]) -> usize {
        descriptors.iter().take_while(|descriptor| descriptor.suffix == Suffix::Namespace).count()
    }

    /// The name to show for a symbol that ends with `descriptor`. An empty one is left out of the full names inside it.
    fn name<'a>(&self, descriptor: &'a Descriptor<'_>, display_name: Option<&'a str>) -> &'a str {
        display_name.unwrap_or(&descriptor.name)
    }

    /// The kind that a special name stands for, such as a constructor's. It goes before the kind that the index gives.
    fn kind(&self, _descriptor: &Descriptor<'_>) -> Option<SymbolKind> {
        None
    }

    /// Whether a special name says that it is a member of a type itself. The kind that the index gives can say so too.
    fn is_static(&self, _descriptor: &Descriptor<'_>) -> bool {
        false
    }

    /// What the code of a file does with its names. SCIP has no role for a call, so `callers` and `callees` need this.
    fn uses(&self, _path: &str, _text: &str) -> Uses {
        Uses { calls: CallRoles::Untold, names: Vec::new() }
    }
}

/// The adapter for an indexer without particulars. It gives `def` and `refs`.
pub struct Plain;

impl Adapter for Plain {}

/// The roles that an [`Adapter`] adds to a file. A reference that is not among them keeps the role that the index gives it.
#[derive(Debug)]
pub struct Uses {
    /// Whether every call is among them.
    pub calls: CallRoles,
    /// In any order. Of two at one offset, the first counts.
    pub names: Vec<Use>,
}

/// What code does with one name.
#[derive(Debug, Clone, Copy)]
pub struct Use {
    /// The byte at which the name starts.
    pub offset: usize,
    /// What is done with it.
    pub role: Role,
    /// The name is looked up on a value, as `total` is in `cart.total()`.
    pub is_member: bool,
}

/// The symbols of an encoded index whose paths count from the root. Documents of files that are not listed are left out.
pub fn symbols(cx: &Context, index: &[u8], adapter: &dyn Adapter) -> Result<Symbols, ProbeError> {
    let index = scip::types::Index::parse_from_bytes(index)
        .map_err(|error| ProbeError::failed("corrupt-index", format!("the SCIP index cannot be decoded: {error}")))?;
    let read_and_convert = |document: &scip::types::Document| {
        cx.read_text(&document.relative_path).map(|text| convert(document, &text, adapter))
    };
    let results: Vec<_> = index.documents.par_iter().map(read_and_convert).collect();
    let mut documents = Vec::new();
    let mut not_indexed = Vec::new();
    for result in results {
        match result {
            Ok(document) => documents.push(document),
            Err(error) if error.is_not_found() => {}
            Err(error) => not_indexed.push(NotIndexed { path: error.path().into(), reason: error.cause() }),
        }
    }
    let mut symbols = link(documents, &index.external_symbols, adapter);
    symbols.not_indexed = not_indexed;
    Ok(symbols)
}
