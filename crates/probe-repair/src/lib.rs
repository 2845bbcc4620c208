//! Repair sessions.
//!
//! A [`Session`] is the protocol: it presents options and takes choices, and has neither a terminal
//! nor a file. A [`Workshop`] opens one for a repository, turns its approved patches into edits, and
//! applies those all or not at all.

mod edits;
mod error;
pub mod options;
mod record;
mod session;
mod transaction;
mod workshop;

pub use edits::FileEdit;
pub use error::Error;
pub use session::{Approved, Choice, Event, Item, Offer, Refusal, Session};
pub use workshop::{Applied, Workshop};
