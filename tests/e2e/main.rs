//! End-to-end tests of the real binary and the real SCIP indexers, which they install on first use.
//! A stand-in for one appears only to inject a failure or to count processes.
//!
//! They use shell scripts, links and signals. On Windows, .ci/test-packages runs the real binary instead.

#![cfg(unix)]

mod affected;
mod affected_edges;
mod affected_less;
mod affected_narrowing;
mod affected_runners;
mod after_an_edit;
#[path = "../../benches/agreement.rs"]
mod agreement;
mod bad_input;
mod bisect;
mod blind_spots;
mod cache;
mod check;
mod commands;
mod conformance;
mod context;
mod conventions;
mod first_run;
mod fix;
mod fix_disk;
mod gitleaks;
mod go;
mod go_builds;
mod go_symbols;
mod grammars;
mod index_edits;
mod index_failures;
mod languages;
mod layout;
mod linked_packages;
mod listing;
mod mcp;
mod mentions;
mod missing_exports;
mod moved_modules;
mod npm_tools;
mod orientation;
mod pictures;
mod processes;
mod pty;
mod pytest;
mod python;
mod python_rules;
mod python_symbols;
mod queries;
mod records;
mod released;
mod remote;
mod renames;
mod repairs;
mod report;
mod resilience;
mod revisions;
mod running;
mod sast;
mod scanner_reading;
mod scanning;
mod scip;
mod scip_classic;
mod scip_edits;
mod scip_failures;
mod scip_native;
mod scip_values;
mod secrets;
mod secrets_accepted;
mod secrets_stored;
mod support;
mod switched_off;
mod unused;
mod vulnerabilities;
mod walk;
mod walkthrough;
mod watch;
mod workflows;
