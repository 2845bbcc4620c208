//! What every answer carries besides its content.

use probe_sdk::{Confidence, Diagnostic};
use serde::Serialize;

/// More would bury the answer. The sidecars have them all.
const MOST_UNSEEN: usize = 25;

#[derive(Debug, Serialize)]
pub struct Answer<T> {
    #[serde(flatten)]
    pub body: T,
    /// How many items there were before any limit.
    pub total: usize,
    /// Whether a limit cut something off.
    pub truncated: bool,
    pub confidence: Confidence,
    /// What could not be seen, and may be missing from the answer.
    pub unseen: Vec<Diagnostic>,
    /// How many of those there are, of which only the first are listed.
    pub unseen_total: usize,
}

/// The content of an answer, which a limit can cut.
pub trait Listing {
    fn count(&self) -> usize;

    /// Keeps at most `limit` items. Returns whether anything went.
    fn cut(&mut self, limit: usize) -> bool;
}

pub(crate) fn cut<T>(items: &mut Vec<T>, limit: usize) -> bool {
    items.drain(limit.min(items.len())..).count() > 0
}

/// Implements [`Listing`] for a type whose items are in one field.
macro_rules! listing {
    ($type:ty, $field:ident) => {
        impl $crate::Listing for $type {
            fn count(&self) -> usize {
                self.$field.len()
            }

            fn cut(&mut self, limit: usize) -> bool {
                $crate::answer::cut(&mut self.$field, limit)
            }
        }
    };
}
pub(crate) use listing;

impl<T: Listing> Answer<T> {
    pub fn limit(mut self, limit: Option<usize>) -> Self {
        self.truncated |= limit.is_some_and(|limit| self.body.cut(limit));
        self
    }
}

/// The doubts about an answer that is being put together.
#[derive(Debug, Default, Clone)]
pub(crate) struct Doubts {
    pub(crate) confidence: Confidence,
    pub(crate) unseen: Vec<Diagnostic>,
}

impl Doubts {
    /// Adds things that could not be seen, which lower the confidence.
    pub(crate) fn add(&mut self, unseen: impl IntoIterator<Item = Diagnostic>) {
        for diagnostic in unseen {
            self.confidence = self.confidence.min(Confidence::Medium);
            self.unseen.push(diagnostic);
        }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.confidence = self.confidence.min(other.confidence);
        self.unseen.extend(other.unseen);
    }

    pub(crate) fn answer<T: Listing>(mut self, body: T) -> Answer<T> {
        // Several probes report the same broken file.
        let mut seen = std::collections::BTreeSet::new();
        self.unseen.retain(|unseen| seen.insert((unseen.path.clone(), unseen.line, unseen.message.clone())));
        // The first of every kind comes before the second of any, so that the cut hides no kind.
        let mut counts = std::collections::BTreeMap::new();
        let mut ranked: Vec<(usize, Diagnostic)> = (self.unseen.into_iter())
            .map(|unseen| (*counts.entry(unseen.code.clone()).and_modify(|count| *count += 1).or_insert(0), unseen))
            .collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        let (unseen_total, unseen) =
            (ranked.len(), ranked.into_iter().take(MOST_UNSEEN).map(|(_, unseen)| unseen).collect());
        Answer { total: body.count(), truncated: false, confidence: self.confidence, unseen, unseen_total, body }
    }
}
