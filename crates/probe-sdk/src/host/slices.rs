//! The slices of finished probes, one by one and merged by kind.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

use serde::de::DeserializeOwned;

use super::AnyValue;
use crate::facts::{Fact, Kind};
use crate::{Diagnostic, ProbeError};

type LoadJson = Box<dyn Fn() -> Result<Vec<u8>, ProbeError> + Send + Sync>;

/// A finished probe's slice. Its JSON is parsed only if it came from the cache, and then once.
pub struct SliceData {
    complete: bool,
    blind_spots: Vec<Diagnostic>,
    values: Mutex<Vec<AnyValue>>,
    load_json: LoadJson,
}

impl SliceData {
    pub fn new(complete: bool, blind_spots: Vec<Diagnostic>, value: Option<AnyValue>, load_json: LoadJson) -> Self {
        Self { complete, blind_spots, values: Mutex::new(value.into_iter().collect()), load_json }
    }

    pub fn blind_spots(&self) -> &[Diagnostic] {
        &self.blind_spots
    }

    pub fn is_complete(&self) -> bool {
        self.complete
    }

    pub fn get<T: DeserializeOwned + Any + Send + Sync>(&self) -> Result<Arc<T>, ProbeError> {
        self.parsed_by(|json| serde_json::from_slice(json))
    }

    pub fn facts<F: Fact>(&self) -> Result<Arc<F>, ProbeError> {
        self.parsed_by(F::from_json)
    }

    fn parsed_by<T: Any + Send + Sync>(&self, parse: fn(&[u8]) -> serde_json::Result<T>) -> Result<Arc<T>, ProbeError> {
        let mut values = self.values.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = values.iter().find_map(|value| value.clone().downcast().ok()) {
            return Ok(value);
        }
        let value: Arc<T> = parse(&(self.load_json)()?).map(Arc::new).map_err(|error| {
            let wanted = std::any::type_name::<T>();
            ProbeError::failed("slice-mismatch", format!("a required slice does not fit {wanted}: {error}"))
        })?;
        values.push(value.clone());
        Ok(value)
    }
}

/// The slices of all the providers of one kind.
pub struct KindData {
    providers: Vec<Arc<SliceData>>,
    merged: Mutex<Option<AnyValue>>,
}

impl KindData {
    pub fn new(providers: Vec<Arc<SliceData>>) -> Self {
        Self { providers, merged: Mutex::default() }
    }

    pub fn blind_spots(&self) -> Vec<Diagnostic> {
        self.providers.iter().flat_map(|slice| slice.blind_spots()).cloned().collect()
    }

    /// Where only one provider has anything to say, this is its own slice and no copy.
    pub fn get<F: Fact>(&self) -> Result<Arc<F>, ProbeError> {
        let mut merged = self.merged.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = merged.clone().and_then(|known| known.downcast().ok()) {
            return Ok(known);
        }
        let mut all = Arc::new(F::default());
        for provider in &self.providers {
            let facts = provider.facts::<F>()?;
            if all.is_empty() {
                all = facts;
            } else if !facts.is_empty() {
                Arc::make_mut(&mut all).merge(&facts);
            }
        }
        *merged = Some(all.clone());
        Ok(all)
    }
}

/// Checks that a slice reads as a kind of fact.
pub fn check_kind(kind: &Kind, slice: &serde_json::Value) -> Result<(), serde_json::Error> {
    (kind.check)(slice.to_string().as_bytes())
}
