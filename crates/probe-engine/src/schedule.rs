//! Starts each probe once those it requires have finished: the most urgent first, several at once.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, mpsc};

use crate::registry::Probe;
use crate::run::Run;
use crate::{Error, Plan, ProbeRun, runner};

/// Probes often wait for a process, so a few run at once even on a small machine.
const FEWEST_AT_ONCE: usize = 4;

/// The runs, sorted by layer and id. An error here means that a sidecar could not be written.
pub(crate) fn run(run: &Arc<Run>, plan: &Plan) -> Result<Vec<ProbeRun>, Error> {
    let most_at_once = rayon::current_num_threads().max(FEWEST_AT_ONCE);
    let mut waiting: Vec<Probe> = plan.0.clone();
    let mut unfinished: BTreeSet<&str> = waiting.iter().map(|probe| probe.info.id).collect();
    let mut runs = Vec::new();
    let (sender, receiver) = mpsc::channel();

    std::thread::scope(|scope| {
        let mut running = 0;
        while runs.len() < plan.0.len() {
            // Such a probe may look at the others' sidecars, so those must be written.
            let only_last_ones_left = runs.len() >= plan.0.iter().filter(|probe| !probe.info.runs_last).count();
            let is_ready = |probe: &Probe| {
                (only_last_ones_left || !probe.info.runs_last)
                    && !run.inputs.registry.requirements(probe).iter().any(|id| unfinished.contains(id))
            };
            while let Some(next) = waiting.iter().position(is_ready).filter(|_| running < most_at_once) {
                let probe = waiting.remove(next);
                let sender = sender.clone();
                scope.spawn(move || {
                    let on_ready = || drop(sender.send((probe, None)));
                    let report = catch_unwind(AssertUnwindSafe(|| runner::run(run, probe, on_ready)));
                    sender.send((probe, Some(report))).is_ok()
                });
                running += 1;
            }
            let (probe, report) = receiver.recv().expect("a sender is still held here");
            if unfinished.remove(probe.info.id) {
                running -= 1;
            }
            // A probe reports once its result is ready, and again once that is stored.
            let Some(report) = report else { continue };
            // A probe's panic has already become a sidecar, so this one is the engine's own.
            runs.push((probe, report.unwrap_or_else(|panic| resume_unwind(panic))?));
        }
        Ok::<(), Error>(())
    })?;
    runs.sort_by_key(|(probe, _)| (probe.info.runs_last, probe.info.layer, probe.info.id));
    Ok(runs.into_iter().map(|(_, report)| report).collect())
}
