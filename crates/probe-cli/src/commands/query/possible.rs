//! The results that only the text suggests, as text. Without `--limit`, a few are shown and the others counted.

use probe_answers::mentions::{FEW_POSSIBLE, Possibilities, Possible};

use super::names::at;
use crate::terminal::{self, DIM, WARN, inert};

/// To follow the exact results.
pub(super) fn lines(all: &Possibilities, limit: Option<usize>) -> String {
    let line = |found: &Possible| {
        let within = found.within.as_deref().map(|name| format!("  (in {})", inert(name))).unwrap_or_default();
        format!("{}  {WARN}possible{WARN:#}  {DIM}{}{DIM:#}{within}\n", at(&found.position), inert(&found.text))
    };
    let shown = shown(all, limit);
    count_the_rest(all, shown);
    shown.iter().map(line).collect()
}

/// For a command whose output is bare paths for a pipe.
pub(super) fn note(all: &Possibilities, limit: Option<usize>) {
    let shown = shown(all, limit);
    for Possible { position, text, .. } in shown {
        terminal::note(&format!("possible: {position}  {text}"));
    }
    count_the_rest(all, shown);
}

fn shown(all: &Possibilities, limit: Option<usize>) -> &[Possible] {
    &all.possible[..all.possible.len().min(limit.unwrap_or(FEW_POSSIBLE))]
}

fn count_the_rest(all: &Possibilities, shown: &[Possible]) {
    let total = all.possible_total;
    if shown.len() < total {
        terminal::note(&format!("{} of {total} possible results are shown; `--limit {total}` shows all", shown.len()));
    }
}
