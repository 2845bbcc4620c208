//! Collects the questions of a running probe, and of each of its running units.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use probe_sdk::Digest;
use probe_sdk::host::{ExtractorKey, RegisteredExtractor};
use probe_source::Snapshot;
use rustc_hash::FxHashMap;

use crate::lock;
use crate::run::Run;
use crate::trace::{Answer, Asked, Extraction, FilesRead, Question, Subset, Trace};

type Answers = Mutex<FxHashMap<Question, Answer>>;

/// A set of threads that computes one unit at a time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Worker(u64);

thread_local!(static WORKER: Cell<Option<Worker>> = const { Cell::new(None) });

impl Worker {
    pub(crate) fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    pub(crate) fn adopt_this_thread(self) {
        WORKER.set(Some(self));
    }
}

/// One bit for each file of the snapshot.
pub(crate) struct FileSet(Vec<AtomicU64>);

impl FileSet {
    fn new(snapshot: &Snapshot) -> Self {
        Self((0..snapshot.paths().len().div_ceil(64)).map(|_| AtomicU64::new(0)).collect())
    }

    fn insert(&self, index: usize) {
        self.0[index / 64].fetch_or(1 << (index % 64), Ordering::Relaxed);
    }

    fn contains(&self, index: usize) -> bool {
        self.0[index / 64].load(Ordering::Relaxed) >> (index % 64) & 1 == 1
    }
}

pub(crate) struct Recorder {
    answers: Answers,
    all_files: FileSet,
    pub(crate) read_whole: Arc<FileSet>,
    extracted: Mutex<BTreeMap<ExtractorKey, Arc<FileSet>>>,
    running_units: RwLock<Vec<(Worker, Answers)>>,
    has_had_units: AtomicBool,
    is_torn: AtomicBool,
}

impl Recorder {
    pub(crate) fn new(snapshot: &Snapshot) -> Self {
        Self {
            answers: Answers::default(),
            all_files: FileSet::new(snapshot),
            read_whole: Arc::new(FileSet::new(snapshot)),
            extracted: Mutex::default(),
            running_units: RwLock::default(),
            has_had_units: AtomicBool::new(false),
            is_torn: AtomicBool::new(false),
        }
    }

    pub(crate) fn record(&self, question: Question, answer: Answer) {
        self.record_for_units(&question, &answer);
        let mut answers = lock(&self.answers);
        match answers.get(&question) {
            Some(earlier) => drop(self.is_torn.fetch_or(*earlier != answer, Ordering::Relaxed)),
            None => drop(answers.insert(question, answer)),
        }
    }

    /// The set for the files that the probe reads with `extractor`.
    pub(crate) fn files_of(&self, extractor: &ExtractorKey, snapshot: &Snapshot) -> Arc<FileSet> {
        if RegisteredExtractor::find(extractor.name).is_none() {
            return self.read_whole.clone();
        }
        lock(&self.extracted).entry(extractor.clone()).or_insert_with(|| Arc::new(FileSet::new(snapshot))).clone()
    }

    /// Notes in `files` that the probe was served the content with this `digest`.
    pub(crate) fn record_file(&self, snapshot: &Snapshot, index: usize, digest: Digest, files: &FileSet) {
        self.all_files.insert(index);
        files.insert(index);
        if snapshot.known_digest_at(index) != Some(digest) {
            self.is_torn.store(true, Ordering::Relaxed);
        }
        if self.has_had_units.load(Ordering::Acquire) {
            self.record_for_units(&Question::Content(snapshot.path_at(index).to_owned()), &Answer::Digest(digest));
        }
    }

    fn record_for_units(&self, question: &Question, answer: &Answer) {
        let units = self.running_units.read().unwrap_or_else(PoisonError::into_inner);
        // A thread that the probe started itself may work for any of the units.
        let own = units.iter().find(|(worker, _)| Some(*worker) == WORKER.get());
        for (_, answers) in own.map_or(&units[..], std::slice::from_ref) {
            lock(answers).insert(question.clone(), answer.clone());
        }
    }

    /// Computes one unit on the threads of `worker`, and also returns what that asked.
    pub(crate) fn record_unit<T>(&self, worker: Worker, compute: impl FnOnce() -> T) -> (T, Asked) {
        let units = || self.running_units.write().unwrap_or_else(PoisonError::into_inner);
        self.has_had_units.store(true, Ordering::Release);
        units().push((worker, Answers::default()));
        let output = compute();
        let finished = units().extract_if(.., |(other, _)| *other == worker).next();
        (output, finished.map(|(_, answers)| sorted(&answers)).unwrap_or_default())
    }

    /// Whether one question got two answers, because a file was edited during the run. No state of
    /// the repository gives such a result, so it must not be cached.
    pub(crate) fn is_torn(&self) -> bool {
        self.is_torn.load(Ordering::Relaxed)
    }

    /// How many questions and files there are.
    pub(crate) fn len(&self) -> usize {
        let files: u32 = self.all_files.0.iter().map(|bits| bits.load(Ordering::Relaxed).count_ones()).sum();
        lock(&self.answers).len() + files as usize
    }

    pub(crate) fn take(&self, run: &Run) -> Trace {
        let snapshot = &run.inputs.snapshot;
        let indices: Vec<usize> = (0..snapshot.paths().len()).filter(|&index| self.all_files.contains(index)).collect();
        let mut paths = Vec::with_capacity(indices.iter().map(|&index| snapshot.path_at(index).len() + 1).sum());
        let mut digests = Vec::with_capacity(32 * indices.len());
        for &index in &indices {
            paths.extend_from_slice(snapshot.path_at(index).as_bytes());
            paths.push(0);
            digests.extend_from_slice(snapshot.known_digest_at(index).unwrap_or(Digest::of("")).as_bytes());
        }
        let subset = |files: &FileSet| Subset::of(&indices, |index| files.contains(index));
        let extraction = |(key, files): (ExtractorKey, Arc<FileSet>)| Extraction {
            extractor: key.name.to_owned(),
            options: key.options,
            files: subset(&files),
        };
        let files = FilesRead {
            paths: run.stores.objects.hold(paths),
            digests: run.stores.objects.hold(digests),
            whole: subset(&self.read_whole),
            extracted: std::mem::take(&mut *lock(&self.extracted)).into_iter().map(extraction).collect(),
        };
        Trace { asked: sorted(&self.answers), files, listing: run.listing_digest() }
    }
}

fn sorted(answers: &Answers) -> Asked {
    let mut pairs: Vec<_> = std::mem::take(&mut *lock(answers)).into_iter().collect();
    pairs.sort_unstable_by(|(left, _), (right, _)| left.cmp(right));
    let (questions, answers) = pairs.into_iter().unzip();
    Asked { questions, answers }
}
