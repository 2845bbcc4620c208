//! `erased-imports`: which of the imports on a loop TypeScript erases, and how to repair the cycles that remain.

mod loading;
mod repairs;

use probe_sdk::facts::{IMPORT_CYCLE, ImportPlace, Loading};
use probe_sdk::prelude::*;
use probe_sdk::{History, Repair, text};

use crate::erased_imports::loading::Modules;
use crate::ts_projects::slice::TsProjects;

pub(crate) struct ErasedImportsProbe;

register!(ErasedImportsProbe);

impl Probe for ErasedImportsProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new("erased-imports", "b", "The imports on a loop that TypeScript erases or keeps")
            .part_of(crate::import_graph::ID)
            .requires(&[crate::import_graph::ID, crate::exports::ID, TsProjects::ID])
            .provides(&[Loading::KIND])
            .rules(&[IMPORT_CYCLE])
            .follows_moves();
    type Config = NoConfig;
    type Slice = Loading;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Loading>, ProbeError> {
        let modules = Modules::read(cx)?;
        let mut slice = Loading::default();
        if modules.graph.files.is_empty() {
            return Ok(Outcome::new(slice).skipped("no TypeScript or JavaScript files"));
        }
        let (loading, erased) = modules.judge_loops(cx);
        let place = |load: &loading::Load<'_>| ImportPlace::of(modules.path(load.from), load.edge);
        slice.erased = erased.iter().filter(|load| !load.edge.type_only).map(place).collect();
        slice.kept = loading.iter().filter(|load| load.edge.type_only).map(place).collect();
        let summary = format!("{} erased, {} kept", text::count(slice.erased.len(), "import"), slice.kept.len());
        Ok(Outcome::new(slice).summary(summary).gaps(cx.inherited_gaps()))
    }

    fn repairs(cx: &Context, _: &NoConfig, findings: &[Finding], _: &History<'_>) -> Result<Vec<Repair>, ProbeError> {
        repairs::offer(cx, findings)
    }
}
