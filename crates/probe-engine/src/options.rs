//! How a session is opened.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use probe_cache::{Remote, Seal};
use probe_source::CommitId;

use crate::{ByteSize, Memory, Observer, Places, Quiet};

#[derive(Clone)]
pub struct Options {
    pub places: Places,
    pub cache_mode: CacheMode,
    pub cache_max_size: ByteSize,
    pub seal: Seal,
    pub remote: Option<Arc<dyn Remote>>,
    pub shard: Option<Shard>,
    /// How many threads each probe gets. By default, one for each core.
    pub threads: Option<NonZeroUsize>,
    /// The programs named with `--tool`.
    pub tools: Vec<(String, PathBuf)>,
    pub grammar_folder: Option<PathBuf>,
    /// Settings that override probe.toml's, as `PROBE.KEY=VALUE`.
    pub overrides: Vec<String>,
    pub subject: Subject,
    /// Files that stand in for those of the subject. `None` takes one away.
    pub overlay: BTreeMap<String, Option<Vec<u8>>>,
    /// The text of a probe.toml to use instead of the subject's own.
    pub config: Option<String>,
    pub output: Output,
    pub memory: Arc<Memory>,
    pub observer: Arc<dyn Observer>,
}

/// What a session writes into the output folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Sidecars,
    /// run.json, and what makes the next run quick.
    Report,
    Nothing,
}

/// What is probed.
#[derive(Clone)]
pub enum Subject {
    WorkTree,
    Commit(CommitId),
    Files(BTreeMap<String, Vec<u8>>),
}

impl Options {
    pub const DEFAULT_CACHE_MAX_SIZE: ByteSize = ByteSize(2 << 30);

    pub fn new(places: Places) -> Self {
        Self {
            places,
            cache_mode: CacheMode::Use,
            cache_max_size: Self::DEFAULT_CACHE_MAX_SIZE,
            seal: Seal::default(),
            remote: None,
            shard: None,
            threads: None,
            tools: Vec::new(),
            grammar_folder: None,
            overrides: Vec::new(),
            subject: Subject::WorkTree,
            overlay: BTreeMap::new(),
            config: None,
            output: Output::Sidecars,
            memory: Arc::default(),
            observer: Arc::new(Quiet),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CacheMode {
    Use,
    /// Neither read nor written.
    Off,
    /// Written but not read.
    Rebuild,
    /// Everything is computed, and compared with what the cache has.
    Verify,
}

/// Part `index` of `count`, from 1.
#[derive(Debug, Clone, Copy)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let shard =
            text.split_once('/').and_then(|(i, n)| Some(Self { index: i.parse().ok()?, count: n.parse().ok()? }));
        let shard = shard.filter(|shard| (1..=shard.count).contains(&shard.index));
        shard.ok_or_else(|| "write it as I/N with I from 1 to N, such as 2/4".to_owned())
    }
}
