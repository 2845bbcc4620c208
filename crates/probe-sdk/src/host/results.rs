//! What finished probes hand to those that read them: one by one, and merged by kind.

use std::any::{Any, TypeId};
use std::sync::{Arc, Mutex, PoisonError};

use serde::de::DeserializeOwned;

use super::AnyValue;
use crate::facts::{self, Fact, Kind};
use crate::{Diagnostic, ProbeError};

/// The code of the error for reading a probe that is switched off.
pub const SWITCHED_OFF: &str = "switched-off";

/// Where the parts of a result are kept.
pub trait StoredResult: Send + Sync {
    /// The probe's own slice as JSON.
    fn slice_json(&self, result: &ProbeResult) -> Result<Arc<Vec<u8>>, ProbeError>;
    /// `None` if the probe handed over no facts of that kind.
    fn facts(&self, kind: &str) -> Result<Option<StoredFacts>, ProbeError>;
}

pub struct StoredFacts {
    pub shape: Arc<Vec<u8>>,
    pub positions: Arc<Vec<u8>>,
}

/// Decoded values. The sessions of one process share those of equal results.
pub type SharedValues = Arc<Mutex<Vec<AnyValue>>>;

/// A finished probe's result. A part is decoded only if it came from the cache, and then once.
pub struct ProbeResult {
    /// The id that users know it by.
    pub owner: &'static str,
    pub is_complete: bool,
    pub blind_spots: Vec<Diagnostic>,
    pub provides: &'static [Kind],
    /// The parts that are at hand as values.
    pub values: SharedValues,
    pub stored: Box<dyn StoredResult>,
}

impl ProbeResult {
    /// The slice as `T`. One that is a kind of fact never goes through JSON.
    pub fn slice<T: DeserializeOwned + Any + Send + Sync>(&self) -> Result<Arc<T>, ProbeError> {
        let kind = self.provides.iter().find(|kind| (kind.type_id)() == TypeId::of::<T>());
        if let Some(value) = self.at_hand() {
            return Ok(value);
        }
        if let Some(kind) = kind
            && let Some(stored) = self.stored.facts(kind.name())?
        {
            return self.value(|| {
                let facts = (kind.decode)(&stored.shape, &stored.positions).map_err(mismatch::<T>)?;
                Ok(facts.downcast().expect("the kind has this type"))
            });
        }
        // Writing the JSON may need a value, so it comes before the lock on those.
        let json = self.stored.slice_json(self)?;
        self.value(|| serde_json::from_slice(&json).map(Arc::new).map_err(mismatch::<T>))
    }

    /// The facts of one kind, which are empty if the probe did not apply.
    pub fn facts<F: Fact>(&self) -> Result<Arc<F>, ProbeError> {
        self.value(|| self.decode())
    }

    /// Like [`facts`](Self::facts), but what it decodes is the caller's alone, who can then change it without a copy.
    fn unshared_facts<F: Fact>(&self) -> Result<Arc<F>, ProbeError> {
        self.at_hand().map_or_else(|| self.decode(), Ok)
    }

    fn at_hand<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        find(&self.values.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn decode<F: Fact>(&self) -> Result<Arc<F>, ProbeError> {
        let Some(stored) = self.stored.facts(F::KIND.name())? else { return Ok(Arc::default()) };
        facts::decode(&stored.shape, &stored.positions).map(Arc::new).map_err(mismatch::<F>)
    }

    fn value<T: Any + Send + Sync>(
        &self,
        load: impl FnOnce() -> Result<Arc<T>, ProbeError>,
    ) -> Result<Arc<T>, ProbeError> {
        let mut values = self.values.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = find(&values) {
            return Ok(value);
        }
        let value = load()?;
        values.push(value.clone());
        Ok(value)
    }
}

fn find<T: Any + Send + Sync>(values: &[AnyValue]) -> Option<Arc<T>> {
    values.iter().find_map(|value| value.clone().downcast().ok())
}

fn mismatch<T>(error: impl std::fmt::Display) -> ProbeError {
    let wanted = std::any::type_name::<T>();
    ProbeError::failed("slice-mismatch", format!("a required result does not fit {wanted}: {error}"))
}

/// The results of all the providers of one kind.
pub struct KindData {
    providers: Vec<Arc<ProbeResult>>,
    merged: SharedValues,
}

impl KindData {
    pub fn new(providers: Vec<Arc<ProbeResult>>, merged: SharedValues) -> Self {
        Self { providers, merged }
    }

    pub fn blind_spots(&self) -> Vec<Diagnostic> {
        self.providers.iter().flat_map(|result| &result.blind_spots).cloned().collect()
    }

    /// Where only one provider has anything to say, this is its own value and no copy.
    pub fn get<F: Fact>(&self) -> Result<Arc<F>, ProbeError> {
        let mut merged = self.merged.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = find(&merged) {
            return Ok(known);
        }
        let mut all = Arc::new(F::default());
        for provider in &self.providers {
            let facts = provider.unshared_facts::<F>()?;
            if all.is_empty() {
                all = facts;
            } else if !facts.is_empty() {
                Arc::make_mut(&mut all).merge(&facts);
            }
        }
        merged.push(all.clone());
        Ok(all)
    }
}
