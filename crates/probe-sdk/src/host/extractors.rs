//! Extractors with their types erased.

use serde::de::DeserializeOwned;

use super::positions::{self, Position};
use crate::{Context, Extractor};

/// One extractor with one set of options.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ExtractorKey {
    pub name: &'static str,
    /// As JSON.
    pub options: Vec<u8>,
}

impl ExtractorKey {
    pub(crate) fn of<E: Extractor>(extractor: &E) -> Self {
        let options = serde_json::to_vec(extractor).expect("an extractor's options serialise to JSON");
        Self { name: std::any::type_name::<E>(), options }
    }
}

pub struct RegisteredExtractor {
    name: fn() -> &'static str,
    /// Takes the options and a path.
    pub extract: fn(&Context, &[u8], &str) -> Option<Extracted>,
}

/// One file's facts.
pub struct Extracted {
    /// All of them but the positions.
    pub shape: Vec<u8>,
    pub positions: Vec<Position>,
}

inventory::collect!(RegisteredExtractor);

impl RegisteredExtractor {
    pub const fn new<E: Extractor + DeserializeOwned>() -> Self {
        Self { name: std::any::type_name::<E>, extract: extract::<E> }
    }

    pub fn find(name: &str) -> Option<&'static Self> {
        inventory::iter::<Self>.into_iter().find(|extractor| (extractor.name)() == name)
    }
}

fn extract<E: Extractor + DeserializeOwned>(cx: &Context, options: &[u8], path: &str) -> Option<Extracted> {
    let extractor: E = serde_json::from_slice(options).ok()?;
    let mut facts = cx.extract(&extractor, &[path]).pop()?.ok()?;
    let positions = positions::take(|visitor| E::positions(&mut facts, visitor.in_file(path)));
    Some(Extracted { shape: rmp_serde::to_vec_named(&facts).ok()?, positions })
}
