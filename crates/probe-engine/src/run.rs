//! What the threads of one session share. A timeout may leave a probe's threads running, so they hold it by reference count.

use std::num::NonZeroUsize;
use std::sync::Arc;

use probe_sdk::{Digest, Select};

use crate::inputs::Inputs;
use crate::memory::Memory;
use crate::objects::SMALLEST_OBJECT;
use crate::options::Shard;
use crate::report::Observer;
use crate::state::State;
use crate::stores::Stores;
use crate::trace::{Answer, Question};

pub(crate) struct Run {
    pub(crate) inputs: Inputs,
    pub(crate) stores: Stores,
    pub(crate) state: State,
    pub(crate) memory: Arc<Memory>,
    pub(crate) shard: Option<Shard>,
    pub(crate) threads: Option<NonZeroUsize>,
    pub(crate) observer: Arc<dyn Observer>,
}

/// The files that match one selection.
pub(crate) struct Selected {
    pub(crate) indices: Vec<usize>,
    pub(crate) answer: Answer,
}

impl Run {
    /// The present answer to a question from a trace. Slices are those of this run.
    pub(crate) fn answer(&self, question: &Question) -> Answer {
        match question {
            Question::Slice(probe) if let Some(finished) = self.state.finished(probe) => {
                Answer::Result(finished.record.version)
            }
            Question::Listing(select) => self.select(select).answer.clone(),
            _ => self.shortened(self.inputs.answer(question)),
        }
    }

    pub(crate) fn select(&self, select: &Select) -> Arc<Selected> {
        self.state.selections.get(select.clone(), || {
            let snapshot = &self.inputs.snapshot;
            let indices: Vec<usize> = snapshot.select(select).collect();
            let files = indices.iter().map(|&index| snapshot.path_at(index));
            Arc::new(Selected { answer: self.shortened(self.inputs.listing_answer(select, files)), indices })
        })
    }

    pub(crate) fn listing_digest(&self) -> Digest {
        self.inputs.snapshot.listing_digest()
    }

    /// The answer as a trace holds it.
    pub(crate) fn shortened(&self, answer: Answer) -> Answer {
        match answer {
            Answer::Names(names) if names.len() >= SMALLEST_OBJECT => {
                Answer::ManyNames(self.stores.objects.hold(names.into_bytes()))
            }
            answer => answer,
        }
    }

    /// The names in an answer, joined by NUL. `None` if only another checkout has them.
    pub(crate) fn names_in(&self, answer: &Answer) -> Option<String> {
        match answer {
            Answer::Names(names) => Some(names.clone()),
            Answer::ManyNames(blob) => String::from_utf8(self.stores.object(blob)?.to_vec()).ok(),
            _ => Some(String::new()),
        }
    }
}
