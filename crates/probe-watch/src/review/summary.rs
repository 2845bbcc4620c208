//! A batch in words, for the screen and for `walk --print` alike.

use probe_render::{Section, Sign};
use probe_sdk::text;

use crate::journal::{Batch, Cause};

/// Such as `batch 7, 3 files, by ada, 2m ago`.
pub fn heading(batch: &Batch, now_ms: i64) -> String {
    let cause = match batch.cause {
        Cause::Edit => None,
        Cause::Checkout => batch.head.map(|head| format!("checkout of {}", head.short())),
        Cause::Offline => Some("while no watcher ran".to_owned()),
    };
    let parts = [
        Some(format!("batch {}", batch.id)),
        Some(text::count(batch.changes.len(), "file")),
        batch.author.as_ref().map(|author| format!("by {author}")),
        cause,
    ];
    format!("{}, {} ago", parts.into_iter().flatten().collect::<Vec<_>>().join(", "), age(batch.time_ms, now_ms))
}

pub(crate) fn age(then_ms: i64, now_ms: i64) -> String {
    match (now_ms - then_ms).max(0) / 1000 {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..86_400 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// The findings and edges that came or went, and the tests that are affected. Empty sections are left out.
pub fn impact(batch: &Batch) -> Vec<Section> {
    let impact = &batch.impact;
    let cut = impact.truncated.then(|| "some lists were too long to keep whole".to_owned());
    let sections = [
        Section {
            title: "Not known",
            lines: impact.trouble.clone().into_iter().chain(cut).map(|line| (Sign::Changed, line)).collect(),
        },
        Section { title: "Findings", lines: probe_render::finding_lines(&impact.findings) },
        Section { title: "Import edges", lines: probe_render::edge_lines(&impact.edges) },
        Section {
            title: "Affected tests",
            lines: impact.tests.iter().map(|test| (Sign::Changed, test.clone())).collect(),
        },
    ];
    sections.into_iter().filter(|section| !section.lines.is_empty()).collect()
}
