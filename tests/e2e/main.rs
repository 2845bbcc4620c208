//! End-to-end tests of the real binary and the real scip-typescript, which they install on first use.
//! A stand-in for it appears only to inject a failure or to count processes.

mod bad_input;
mod cache;
mod commands;
mod grammars;
mod listing;
mod processes;
mod project;
mod remote;
mod resilience;
mod scip;
mod scip_failures;
mod support;
