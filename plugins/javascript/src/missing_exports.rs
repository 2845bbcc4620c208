//! `missing-exports`: the imports and re-exports of names that their target does not export.
//!
//! The slice of `exports` gives the suspects. The summaries of their files then rule out each way in which a name
//! can exist without being listed.

mod listing;
mod repairs;
mod suspects;

use probe_sdk::facts::{Imports, MISSING_EXPORT, Names};
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, History, Repair, text};

use crate::missing_exports::suspects::{Missing, Verdict};

pub struct MissingExportsProbe;

register!(MissingExportsProbe);

impl Probe for MissingExportsProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new("missing-exports", "b", "The imported names that their targets do not export")
            .part_of(crate::exports::ID)
            .requires(&[crate::import_graph::ID, crate::exports::ID])
            .rules(&[MISSING_EXPORT])
            .follows_moves();
    type Config = NoConfig;
    type Slice = ();

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<()>, ProbeError> {
        let graph = cx.facts_of::<Imports>(crate::import_graph::ID)?;
        let names = cx.facts_of::<Names>(crate::exports::ID)?;
        if graph.files.is_empty() {
            return Ok(Outcome::new(()).skipped("no TypeScript or JavaScript files"));
        }
        let Verdict { missing, unparsed } = suspects::judge(cx, &graph, &names);
        let findings = missing.iter().map(|missing| finding(missing, &names));
        let outcome = Outcome::new(()).summary(text::count(missing.len(), "name")).findings(findings);
        Ok(outcome.notes(unparsed.into_iter().map(not_checked)).gaps(cx.inherited_gaps()))
    }

    fn repairs(
        cx: &Context,
        _: &NoConfig,
        findings: &[Finding],
        history: &History<'_>,
    ) -> Result<Vec<Repair>, ProbeError> {
        let graph = cx.facts_of::<Imports>(crate::import_graph::ID)?;
        let names = cx.facts_of::<Names>(crate::exports::ID)?;
        Ok(repairs::offer(cx, &names, &suspects::judge(cx, &graph, &names).missing, findings, history))
    }
}

fn not_checked(file: String) -> Diagnostic {
    let message = "it cannot be parsed, so a name that is imported from it may be missing";
    Diagnostic::new("unparsed-target", message).path(file).blind(BlindSpotKind::Malformed)
}

fn finding(missing: &Missing<'_>, names: &Names) -> Finding {
    let Missing { importer, name, target, place, .. } = missing;
    let message = match (*name, repairs::similar_names(names, target, name).first()) {
        ("default", _) => format!("{target} has no default export"),
        (_, Some(similar)) => format!("{target} does not export `{name}`; it has `{similar}`"),
        _ => format!("{target} does not export `{name}`"),
    };
    // Ending in the target's path, the subject follows that file when it moves.
    Finding::new(&MISSING_EXPORT, *importer, message)
        .line(place.line)
        .column(place.column)
        .subject(format!("{name} of {target}"))
}
