//! Runs the indexer's processes, and gathers what they report.

use std::ops::Range;
use std::time::Duration;

use probe_sdk::prelude::*;
use probe_sdk::{Command, Output, Scratch};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::COMPILER;
use super::document::Document;
use super::plan::{Plan, Task};
use crate::scip_index::Written;
use crate::scip_index::node;

macro_rules! scripts {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../../indexer/", $name)))),*] };
}

const SCRIPTS: [(&str, &str); 14] = scripts![
    "comments.mjs",
    "descriptions.mjs",
    "document.mjs",
    "indexer.mjs",
    "loops.mjs",
    "main.mjs",
    "members.mjs",
    "names.mjs",
    "packages.mjs",
    "program.mjs",
    "scopes.mjs",
    "syntax.mjs",
    "trees.mjs",
    "typescript.mjs"
];

/// Another process pays for its start only if it gets about this much source.
const BYTES_PER_PROCESS: u64 = 100_000;
/// When this many files of a project have ended a process, the fault is taken to be the project's.
const CRASHES_PER_PROJECT: usize = 3;
/// How often the processes are checked for their end, and how much less often for their progress.
const TICK: Duration = Duration::from_millis(4);
const TICKS_PER_REPORT: usize = 250;

/// A line of a process's output. Tasks are given by their places in the list.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Report<'a> {
    Started(usize),
    Finished(usize, #[serde(borrow)] Document<'a>),
    /// The project's options are not valid.
    Rejected(usize, String),
}

pub(super) type TaskResult = Result<Vec<u8>, ProbeError>;

pub(super) struct Workers<'a> {
    pub(super) cx: &'a Context,
    /// The copy of the repository.
    pub(super) copy: &'a Scratch,
    pub(super) plan: &'a Plan<'a>,
    pub(super) tasks: &'a [Task],
    /// The size of each task's file.
    pub(super) sizes: &'a [u64],
    /// What each task's file writes.
    pub(super) written: &'a [Written],
    pub(super) at_once: usize,
    pub(super) heap_mib: u32,
}

/// What one process did.
struct Shift {
    output: Output,
    results: Vec<(usize, TaskResult)>,
    /// The task that it started and did not finish.
    unfinished: Option<usize>,
}

impl Workers<'_> {
    /// Each task's encoded document. When a process dies, the tasks that it left are run in another round.
    pub(super) fn run(&self) -> Result<Vec<TaskResult>, ProbeError> {
        let folder = self.cx.scratch(&[])?;
        SCRIPTS.iter().try_for_each(|(name, text)| folder.write(name, text))?;
        folder.write("plan.json", to_json(self.plan))?;

        let mut results: Vec<Option<TaskResult>> = self.tasks.iter().map(|_| None).collect();
        let mut crashes: FxHashMap<usize, usize> = FxHashMap::default();
        let mut heap_mib = self.heap_mib;
        let mut has_more_heap = false;
        for round in 0.. {
            let pending: Vec<usize> = (0..results.len()).filter(|&task| results[task].is_none()).collect();
            if pending.is_empty() {
                break;
            }
            let mut shifts = self.run_round(&folder, round, &pending, heap_mib)?;
            let is_idle = shifts.iter().all(|shift| shift.results.is_empty() && shift.unfinished.is_none());
            for (task, result) in shifts.iter_mut().flat_map(|shift| shift.results.drain(..)) {
                results[task] = Some(result);
            }
            if !has_more_heap && shifts.iter().any(|shift| node::is_out_of_memory(&shift.output)) {
                heap_mib = node::larger_heap(heap_mib);
                has_more_heap = true;
                continue;
            }
            for shift in &shifts {
                let failure = || Err(self.failure(&folder, &shift.output));
                let lost: Vec<usize> = match shift.unfinished {
                    Some(task) => self.lost_with(task, &mut crashes),
                    None if is_idle => pending.clone(),
                    None => Vec::new(),
                };
                for task in lost {
                    results[task].get_or_insert_with(failure);
                }
            }
        }
        Ok(results.into_iter().flatten().collect())
    }

    /// The tasks to give up now that `task` has ended a process.
    fn lost_with(&self, task: usize, crashes: &mut FxHashMap<usize, usize>) -> Vec<usize> {
        let project = self.tasks[task].project;
        let count = crashes.entry(project).or_default();
        *count += 1;
        if *count < CRASHES_PER_PROJECT {
            return vec![task];
        }
        (0..self.tasks.len()).filter(|&other| self.tasks[other].project == project).collect()
    }

    fn run_round(
        &self,
        folder: &Scratch,
        round: usize,
        pending: &[usize],
        heap_mib: u32,
    ) -> Result<Vec<Shift>, ProbeError> {
        let sizes: Vec<u64> = pending.iter().map(|&task| self.sizes[task]).collect();
        let worthwhile = 1 + (sizes.iter().sum::<u64>() / BYTES_PER_PROCESS) as usize;
        let shares = shares(&sizes, worthwhile.min(self.at_once).min(pending.len()));
        let run = |process: usize| {
            let entry = |place: usize| {
                let Task { project, file } = self.tasks[pending[place]];
                (pending[place], project, self.plan.copy_of(file))
            };
            let name = format!("{round}-{process}");
            folder.write(
                &format!("queue-{name}.json"),
                to_json(&queue(&shares, process).map(entry).collect::<Vec<_>>()),
            )?;
            let command = Command::script(&COMPILER, folder.path().join("main.mjs")).arg(folder.path()).arg(&name);
            let output = self.cx.exec(&node::with_heap(command, heap_mib))?;
            Ok(self.read(output, &folder.read(&format!("output-{name}.jsonl")).unwrap_or_default()))
        };
        // Threads of their own, since they mostly wait.
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..shares.len()).map(|process| scope.spawn(move || run(process))).collect();
            self.report_progress(folder, round, pending, || threads.iter().all(|thread| thread.is_finished()));
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        })
    }

    /// A process claims a task by making a file.
    fn report_progress(&self, folder: &Scratch, round: usize, pending: &[usize], is_done: impl Fn() -> bool) {
        let mut unclaimed = pending.to_vec();
        for tick in 1.. {
            if is_done() {
                return;
            }
            std::thread::sleep(TICK);
            if tick % TICKS_PER_REPORT == 0 {
                unclaimed.retain(|task| folder.read(&format!("claim-{round}-{task}")).is_err());
                self.cx.progress(&format!("{} of {} files", self.tasks.len() - unclaimed.len(), self.tasks.len()));
            }
        }
    }

    /// A line that cannot be read was cut short by the death of the process, and leaves its task unfinished.
    fn read(&self, output: Output, lines: &[u8]) -> Shift {
        let read_line = |line: &[u8]| {
            Some(match serde_json::from_slice(line).ok()? {
                Report::Started(task) => (task, None),
                Report::Finished(task, document) => {
                    let file = self.plan.copy_of(self.tasks[task].file);
                    (
                        task,
                        Some(
                            document
                                .fit_to_store(self.copy, file, &self.written[task])
                                .map(|document| document.to_bytes()),
                        ),
                    )
                }
                Report::Rejected(task, message) => {
                    (task, Some(Err(ProbeError::failed("broken-project", self.copy.relativize(&message)))))
                }
            })
        };
        let reports: Vec<(usize, Option<TaskResult>)> =
            lines.par_split(|&byte| byte == b'\n').filter_map(read_line).collect();
        let unfinished = reports.last().filter(|(_, result)| result.is_none()).map(|(task, _)| *task);
        let results = reports.into_iter().filter_map(|(task, result)| Some((task, result?))).collect();
        Shift { output, results, unfinished }
    }

    fn failure(&self, folder: &Scratch, output: &Output) -> ProbeError {
        let (code, what) = match node::is_out_of_memory(output) {
            true => ("out-of-memory", node::OUT_OF_MEMORY_TWICE),
            false if output.success() => ("no-index", "wrote no document, and "),
            false => ("indexer-failed", ""),
        };
        let message = format!("the native indexer {what}{}", output.last_words());
        ProbeError::failed(code, self.copy.relativize(&folder.relativize(&message)))
    }
}

/// Splits a list into `count` runs of about equal size. Neighbouring files use the same types.
fn shares(sizes: &[u64], count: usize) -> Vec<Range<usize>> {
    let mut total = 0;
    let running = |size: &u64| {
        total += size + 1;
        total
    };
    let ends: Vec<u64> = sizes.iter().map(running).collect();
    let boundary = |share: usize| ends.partition_point(|end| end * count as u64 <= total * share as u64);
    (0..count).map(|share| boundary(share)..boundary(share + 1)).collect()
}

/// A process does its own share, and then helps with the others from their far ends.
fn queue(shares: &[Range<usize>], process: usize) -> impl Iterator<Item = usize> {
    let others = shares[process + 1..].iter().chain(&shares[..process]);
    shares[process].clone().chain(others.flat_map(|share| share.clone().rev()))
}

fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("strings, numbers and lists serialise")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_process_can_reach_every_task() {
        let shares = shares(&[50, 10, 10, 10, 20], 2);
        assert_eq!(shares, [0..1, 1..5]);
        assert_eq!(queue(&shares, 0).collect::<Vec<_>>(), [0, 4, 3, 2, 1]);
        assert_eq!(queue(&shares, 1).collect::<Vec<_>>(), [1, 2, 3, 4, 0]);
    }
}
