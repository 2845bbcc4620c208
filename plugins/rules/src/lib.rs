//! The rules for any language: cycles, boundaries, patterns and unused code, with the mentions in every text file and the count of
//! each declaration's users.
//!
//! Each probe is a module of its name. This crate depends on no language: it reads kinds of fact, and asks a file's
//! [`Language`](probe_sdk::Language) for its grammar and for the edit that drops an export.

mod boundaries;
mod import_cycles;
mod mentions;
mod name_uses;
mod patterns;
mod rule_tally;
mod unused_code;

pub use boundaries::BoundariesProbe;
pub use import_cycles::ImportCyclesProbe;
pub use mentions::{NameMentionsProbe, PathMentionsProbe};
pub use name_uses::NameUsesProbe;
pub use patterns::PatternsProbe;
pub use rule_tally::{RuleTally, TalliedRule};
pub use unused_code::UnusedCodeProbe;
