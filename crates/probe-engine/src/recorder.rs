//! Collects the questions of a running probe, and of each of its running units.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use crate::lock;
use crate::trace::{Answer, Question, Trace};

type Asked = Mutex<FxHashMap<Question, Answer>>;

/// A set of threads that computes one unit at a time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Worker(usize);

thread_local!(static WORKER: Cell<Option<Worker>> = const { Cell::new(None) });

impl Worker {
    pub(crate) fn unique() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    pub(crate) fn adopt_this_thread(self) {
        WORKER.set(Some(self));
    }
}

#[derive(Default)]
pub(crate) struct Recorder {
    asked: Asked,
    running_units: RwLock<Vec<(Worker, Asked)>>,
    is_torn: AtomicBool,
}

impl Recorder {
    pub(crate) fn record(&self, question: Question, answer: Answer) {
        let units = self.running_units.read().unwrap_or_else(PoisonError::into_inner);
        // A thread that the probe started itself may work for any of the units.
        let own = units.iter().find(|(worker, _)| Some(*worker) == WORKER.get());
        for (_, asked) in own.map_or(&units[..], std::slice::from_ref) {
            lock(asked).insert(question.clone(), answer.clone());
        }
        let mut asked = lock(&self.asked);
        match asked.get(&question) {
            Some(earlier) => drop(self.is_torn.fetch_or(*earlier != answer, Ordering::Relaxed)),
            None => drop(asked.insert(question, answer)),
        }
    }

    pub(crate) fn answer_to(&self, question: &Question) -> Option<Answer> {
        lock(&self.asked).get(question).cloned()
    }

    /// Computes one unit on the threads of `worker`, and also returns what that asked.
    pub(crate) fn record_unit<T>(&self, worker: Worker, compute: impl FnOnce() -> T) -> (T, Trace) {
        let units = || self.running_units.write().unwrap_or_else(PoisonError::into_inner);
        units().push((worker, Asked::default()));
        let output = compute();
        let finished = units().extract_if(.., |(other, _)| *other == worker).next();
        (output, finished.map(|(_, asked)| sorted(&asked)).unwrap_or_default())
    }

    /// Whether one question got two answers, because a file was edited during the run. No state of
    /// the repository gives such a result, so it must not be cached.
    pub(crate) fn is_torn(&self) -> bool {
        self.is_torn.load(Ordering::Relaxed)
    }

    pub(crate) fn len(&self) -> usize {
        lock(&self.asked).len()
    }

    pub(crate) fn take(&self) -> Trace {
        sorted(&self.asked)
    }
}

fn sorted(asked: &Asked) -> Trace {
    let mut asked: Vec<_> = std::mem::take(&mut *lock(asked)).into_iter().collect();
    asked.sort_unstable_by(|(left, _), (right, _)| left.cmp(right));
    let (questions, answers) = asked.into_iter().unzip();
    Trace { questions, answers }
}
