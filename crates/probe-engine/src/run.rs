//! What the threads of one session share. A timeout may leave a probe's threads running, so they hold it by reference count.

use std::num::NonZeroUsize;
use std::sync::Arc;

use crate::inputs::Inputs;
use crate::options::Shard;
use crate::report::Observer;
use crate::state::State;
use crate::stores::Stores;
use crate::trace::{Answer, Question};

pub(crate) struct Run {
    pub(crate) inputs: Inputs,
    pub(crate) stores: Stores,
    pub(crate) state: State,
    pub(crate) shard: Option<Shard>,
    pub(crate) threads: Option<NonZeroUsize>,
    pub(crate) observer: Arc<dyn Observer>,
}

impl Run {
    /// The present answer to a question from a trace. Slices are those of this run.
    pub(crate) fn answer(&self, question: &Question) -> Answer {
        if let Question::Slice(probe) = question
            && let Some(finished) = self.state.finished(probe)
        {
            return Answer::Digest(finished.record.slice_digest);
        }
        self.inputs.answer(question)
    }
}
