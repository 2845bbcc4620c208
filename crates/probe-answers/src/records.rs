//! Records of what tests executed, and what they say about a change.
//!
//! A set of records belongs to one state of the repository. A later run takes over the records that still hold, so the
//! newest set of a job is nearly always the only one that is needed.

mod code;
mod difference;
mod judge;
mod judgement;
mod ripple;
mod store;
mod writing;

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::parts::{Part, Parts};
use probe_sdk::{Digest, Role};
use serde::{Deserialize, Serialize};

pub(crate) use self::judgement::{Judgement, Verdict};
pub use self::store::Job;
pub use self::writing::{Observed, Recorded, Recording};
use crate::View;

/// The start of a digest of a path or of a file's content. Paths that tests opened are kept only in this form.
type Hash = u64;

fn hash(bytes: impl AsRef<[u8]>) -> Hash {
    shorten(Digest::of(bytes))
}

fn shorten(digest: Digest) -> Hash {
    digest.as_bytes().first_chunk().copied().map_or(0, u64::from_le_bytes)
}

#[derive(Default, Serialize, Deserialize)]
struct RecordSet {
    #[serde(skip)]
    name: String,
    /// Every listed file, as it was.
    files: BTreeMap<String, FileState>,
    /// Records refer to these by their positions.
    traces: Vec<Trace>,
    /// By test file. `None` for one that failed or was cut off, whose older records no longer count.
    records: BTreeMap<String, Option<Record>>,
    /// How long each test file last took, also one without a record.
    milliseconds: BTreeMap<String, u32>,
}

#[derive(Serialize, Deserialize)]
struct FileState {
    content: Hash,
    /// For a source file that a recorder could see.
    parts: Option<Vec<Part>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Record {
    own: usize,
    /// What ran in the same process for other files, and may have left state there.
    shared: usize,
}

#[derive(Default, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Trace {
    /// Each loaded file, with the keys of its bodies that were executed.
    executed: BTreeMap<Hash, BTreeSet<u32>>,
    /// The files on all of whose text it depends.
    opened: BTreeSet<Hash>,
    listed: BTreeSet<Hash>,
    /// The folders on all of whose files it depends, at any depth.
    trees: BTreeSet<Hash>,
    /// The folders from which it loaded ordinary code. Other code there and below would have been seen too.
    seen_folders: BTreeSet<Hash>,
    /// It may have executed more.
    is_partial: bool,
}

impl Trace {
    fn has_loaded(&self, file: &str) -> bool {
        self.executed.contains_key(&hash(file))
    }
}

impl View {
    /// The parts of `text`, if it is a version of a file that is run where it stands.
    pub(crate) fn parts_of(&self, file: &str, text: &str) -> Option<Parts> {
        let find = self.registry().language_of(file)?.parts?;
        let is_run = !matches!(self.registry().role_of(file), Role::Sample | Role::Snapshot | Role::Config);
        is_run.then(|| find(text, probe_sdk::path::extension(file))).flatten()
    }

    /// 0 for a file that cannot be read.
    fn content_of(&self, file: &str) -> Hash {
        self.session().snapshot().digest(file).map_or(0, shorten)
    }
}
