//! Steps through the watch journal in a terminal.
//!
//! The `model` is a state machine that knows no terminal and no database. `screen` draws it, and
//! `interactive` feeds it keys and batches.

mod diff;
mod error;
mod highlight;
mod interactive;
mod model;
mod screen;
mod summary;

pub use diff::{Diffs, Kind, Line};
pub use error::Error;
pub use interactive::walk;
pub use summary::{heading, impact};
