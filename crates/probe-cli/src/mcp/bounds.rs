//! Cuts an answer until it fits an agent's context.

use probe_answers::{Answer, Listing};
use serde::Serialize;
use serde_json::Value;

use crate::mcp::Error;

const DEFAULT_LIMIT: usize = 100;
/// The size of an answer that was asked for without a limit.
const COMPACT_BYTES: usize = 8 << 10;
/// Whatever the limit.
pub(crate) const MOST_BYTES: usize = 48 << 10;

/// Without a `limit`, the lists inside the results are shortened too.
pub(crate) fn bounded<T: Listing + Serialize>(answer: Answer<T>, limit: Option<usize>) -> Result<Value, Error> {
    Ok(match limit {
        Some(limit) => within(answer, limit.min(MOST_BYTES / 8), MOST_BYTES),
        None => compact(answer, DEFAULT_LIMIT),
    })
}

/// With at most `limit` results.
pub(crate) fn compact<T: Listing + Serialize>(answer: Answer<T>, limit: usize) -> Value {
    let whole = serde_json::to_value(&answer).expect("an answer serialises");
    if answer.total <= limit && whole.to_string().len() <= COMPACT_BYTES / 2 {
        return whole;
    }
    within(answer.abridged(), limit, COMPACT_BYTES)
}

fn within<T: Listing + Serialize>(mut answer: Answer<T>, mut limit: usize, bytes: usize) -> Value {
    loop {
        answer = answer.limit(Some(limit));
        let value = serde_json::to_value(&answer).expect("an answer serialises");
        // One result is worth its size, up to the hard bound.
        let size = value.to_string().len();
        if size <= bytes || limit == 0 || (limit == 1 && size <= MOST_BYTES) {
            return value;
        }
        limit = limit * 7 / 8;
    }
}
