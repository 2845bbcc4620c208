//! Names the sets of records in the cache, and picks those to read.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use probe_sdk::{Digest, Hasher, path};
use probe_source::CommitId;
use rayon::prelude::*;

use super::RecordSet;
use crate::View;

/// Raise it when a stored set would be misread. Sets of another version are misses.
const FORMAT: &str = "test records 1";
/// It bounds the work where many jobs have left sets.
const MOST_SETS: usize = 64;

/// Which of several jobs makes or reads records. Each keeps its own history, so that none pushes another's out.
#[derive(Debug, Default, Clone)]
pub struct Job {
    pub runners: Vec<String>,
    /// The shard's number from 1, and how many there are.
    pub shard: Option<(usize, usize)>,
    /// The runner's arguments that may change what runs. Records count only for the same ones.
    pub arguments: Vec<String>,
}

impl Job {
    /// Whether the job runs a test of these runners.
    pub(super) fn has_one_of<'r>(&self, mut runners: impl Iterator<Item = &'r str>) -> bool {
        self.runners.is_empty() || runners.any(|runner| self.runners.iter().any(|own| own == runner || own == "all"))
    }
}

/// What the name of a set says. It is `results/tested-KIND-JOB/TIME-COMMIT-SHARD-DIGEST`.
struct Name<'a> {
    whole: &'a str,
    time: &'a str,
    commit: &'a str,
    is_of_a_shard: bool,
}

impl<'a> Name<'a> {
    fn parse(whole: &'a str) -> Option<Self> {
        let [time, commit, shard, _] = Vec::from_iter(path::file_name(whole).split('-'))[..] else { return None };
        Some(Self { whole, time, commit, is_of_a_shard: shard != "0" })
    }
}

/// The start of the names of all sets that `job` can use. Code takes other branches on another system.
fn kind(view: &View, job: &Job) -> String {
    let mut key = Hasher::new();
    key.add(FORMAT).add(view.session().code_version().as_bytes()).add(std::env::consts::OS).add(std::env::consts::ARCH);
    key.add(format!("{:?}", job.arguments));
    for name in view.registry().languages().flat_map(|language| language.tooling.runner_variables) {
        key.add(std::env::var_os(name).unwrap_or_default().as_encoded_bytes());
    }
    format!("tested-{:.16}-", key.finish().to_string())
}

fn short(commit: Option<CommitId>) -> String {
    commit.map_or_else(|| "none".to_owned(), |commit| commit.short())
}

/// Of each job, the newest set and the newest that was made at `base`. The newest comes first.
pub(super) fn read(view: &View, job: &Job, base: Option<CommitId>) -> Vec<RecordSet> {
    let session = view.session();
    let all = session.kept_names(&kind(view, job));
    if all.is_empty() {
        return Vec::new();
    }
    let head = short(session.git().and_then(|git| git.head()));
    let base = short(base);
    let mut names: Vec<Name<'_>> = all.iter().filter_map(|name| Name::parse(name)).collect();
    // All shards must divide the tests in the same way, also one that starts after another has finished.
    names.retain(|name| !(job.shard.is_some() && name.is_of_a_shard && name.commit == head));
    names.sort_by_key(|name| std::cmp::Reverse((name.time, name.whole)));
    let mut taken = BTreeSet::new();
    names.retain(|name| {
        let group = path::parent(name.whole);
        let is_newest = taken.insert((group, false));
        (name.commit == base && taken.insert((group, true))) || is_newest
    });
    names.truncate(MOST_SETS);
    let open = |name: &Name<'_>| {
        Some(RecordSet { name: name.whole.to_owned(), ..postcard::from_bytes(&session.kept(name.whole)?).ok()? })
    };
    names.par_iter().filter_map(open).filter(is_whole).collect()
}

fn is_whole(set: &RecordSet) -> bool {
    set.records.values().flatten().all(|record| record.own.max(record.shared) < set.traces.len())
}

pub(super) fn write(view: &View, job: &Job, set: &RecordSet) {
    let bytes = postcard::to_stdvec(set).expect("records serialise");
    let group = Digest::of(format!("{:?} {:?}", BTreeSet::from_iter(&job.runners), job.shard)).to_string();
    let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    let commit = short(view.session().git().and_then(|git| git.head()));
    let shard = job.shard.map_or(0, |(number, _)| number);
    let name = format!("{}{group:.8}/{time:016}-{commit}-{shard}-{}", kind(view, job), Digest::of(&bytes));
    view.session().keep(&name, bytes);
}

/// The latest known time of each test.
pub(super) fn milliseconds(sets: &[RecordSet]) -> BTreeMap<String, u32> {
    sets.iter().rev().flat_map(|set| set.milliseconds.clone()).collect()
}
