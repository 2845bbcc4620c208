//! What every answer carries besides its content.

use probe_sdk::{Confidence, Diagnostic};
use serde::Serialize;

/// How long a list is in an abridged answer, if it is not the main one.
pub(crate) const ABRIDGED: usize = 4;

#[derive(Debug, Serialize)]
pub struct Answer<T> {
    #[serde(flatten)]
    pub body: T,
    /// How many items there were before any limit.
    pub total: usize,
    /// Whether a limit cut something off.
    pub truncated: bool,
    pub confidence: Confidence,
    /// The blind spots that could change the answer.
    pub unseen: Vec<Diagnostic>,
    /// How many of those there are, of which only the first are listed.
    pub unseen_total: usize,
}

/// The content of an answer, which a limit can cut.
pub trait Listing {
    fn count(&self) -> usize;

    /// Keeps at most `limit` items. Returns whether anything went.
    fn cut(&mut self, limit: usize) -> bool;

    /// Shortens the lists inside its items, for a reader who wants the gist. Returns whether anything went.
    fn abridge(&mut self) -> bool {
        false
    }
}

pub(crate) fn cut<T>(items: &mut Vec<T>, limit: usize) -> bool {
    items.drain(limit.min(items.len())..).count() > 0
}

/// Implements [`Listing`] for a type whose items are in one field, and whose possible results may be in another.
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
    ($type:ty, $field:ident, $possible:ident) => {
        impl $crate::Listing for $type {
            fn count(&self) -> usize {
                self.$field.len()
            }

            fn cut(&mut self, limit: usize) -> bool {
                $crate::answer::cut(&mut self.$field, limit) | self.$possible.cut(limit)
            }

            fn abridge(&mut self) -> bool {
                self.$possible.abridge(self.$field.len())
            }
        }
    };
}
pub(crate) use listing;

impl<T: Listing> Answer<T> {
    /// Leaves the gist of each item, and the first few blind spots.
    pub fn abridged(mut self) -> Self {
        self.truncated |= self.body.abridge();
        self.unseen.truncate(ABRIDGED);
        self
    }

    /// The same blind spots around another body.
    pub fn map<U: Listing>(self, change: impl FnOnce(T) -> U) -> Answer<U> {
        let Self { body, truncated, confidence, unseen, unseen_total, .. } = self;
        let body = change(body);
        Answer { total: body.count(), body, truncated, confidence, unseen, unseen_total }
    }

    pub fn limit(mut self, limit: Option<usize>) -> Self {
        self.truncated |= limit.is_some_and(|limit| self.body.cut(limit));
        self
    }
}
