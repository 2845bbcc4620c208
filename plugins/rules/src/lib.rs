//! The rules for any language: cycles, boundaries, patterns and unused code.

pub mod boundaries;
pub mod import_cycles;
pub mod name_uses;
pub mod patterns;
pub mod rule_tally;
pub mod unused_code;
mod words;
