use crate::{Digest, ProbeError};

/// A piece of external work that is cached by itself, such as indexing one project. Run units with
/// [`Context::run_units`](crate::Context::run_units).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Unit {
    /// Names it in progress and breaks ties between shards. Unique within the probe.
    pub name: String,
    /// A digest of all its inputs, or `None` if they cannot be bounded. The engine adds the probe's
    /// code and its tools' versions, but not its config: add the settings that matter.
    pub inputs: Option<Digest>,
    /// Its cost relative to the probe's other units. It orders the work and balances shards.
    pub cost: u64,
    /// The memory it is expected to need, in MiB. It limits how many units run at once.
    pub memory_mib: u64,
}

impl Unit {
    /// A unit of cost 1 that needs little memory.
    pub fn new(name: impl Into<String>, inputs: Option<Digest>) -> Self {
        Self { name: name.into(), inputs, cost: 1, memory_mib: 0 }
    }

    /// Sets [`cost`](#structfield.cost).
    pub fn cost(self, cost: u64) -> Self {
        Self { cost, ..self }
    }

    /// Sets [`memory_mib`](#structfield.memory_mib).
    pub fn memory_mib(self, memory_mib: u64) -> Self {
        Self { memory_mib, ..self }
    }
}

/// What became of a [`Unit`].
#[derive(Debug)]
#[non_exhaustive]
pub enum UnitResult {
    /// Its output, computed now or taken from the cache.
    Done(Vec<u8>),
    /// It failed.
    Failed(ProbeError),
    /// It belongs to another shard and is not in the cache.
    Omitted,
    /// The question at hand does not need it, and it is not in the cache. Only a unit of a batch that is named after its file can be.
    Deferred,
}
