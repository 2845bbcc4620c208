//! Wraps an outside scanner, so that it is cached by the file and split among shards.
//!
//! Implement [`Scanner`], and give it to [`Scan::scan`] with the files to scan. The files that are not cached are copied
//! to a temporary folder, where one [`Job`] runs the tool on them all.

#![warn(missing_docs)]

mod hit;
mod job;
mod report;
mod sarif;

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::hit::{Coverage, Hit};
pub use self::job::Job;
use self::report::FileReport;
pub use self::report::{Report, Scanned};
use probe_sdk::{Context, Diagnostic, Digest, Hasher, ProbeError, Tool, Unit, UnitResult, text};

/// An outside program that reports on files. The scanner's own fields are its options, and are part of each key.
pub trait Scanner: Serialize + Sync {
    /// The program. Declare it [isolated](Tool::isolated), and in the probe's [`ProbeInfo`](probe_sdk::ProbeInfo).
    const TOOL: Tool;

    /// What it reports: a [`Hit`], unless it finds something other than places in the code. It is cached.
    type Item: Serialize + DeserializeOwned + Send;

    /// The listed files that the tool reads besides those it scans, such as rules and ignore files. Every job has them,
    /// and every key.
    fn settings(&self) -> Vec<&str> {
        Vec::new()
    }

    /// The options that hold for `file` alone. They are part of its key only, so keep them out of the serialised fields.
    fn options_for(&self, _file: &str) -> Vec<u8> {
        Vec::new()
    }

    /// What the result for one file depends on.
    fn depends_on(&self) -> DependsOn {
        DependsOn::OwnFile
    }

    /// Runs the tool on the job's files. An error is that of them all.
    fn scan(&self, job: &Job<'_>) -> Result<Report<Self::Item>, ProbeError>;
}

/// What a file's result depends on, besides the tool's version and database, the options and the settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum DependsOn {
    /// Its path and content.
    OwnFile,
    /// All the scanned files, so they are cached together.
    AllFiles,
    /// Something that no key can hold, such as today's date, so nothing is cached.
    Anything,
}

type Reports<T> = BTreeMap<String, FileReport<T>>;

/// Gives a [`Context`] its `scan` method.
pub trait Scan {
    /// What `scanner` reports on `files`: from the cache, or else from one job for all that are not cached.
    ///
    /// It fails if the tool is missing, or if the job fails and nothing was cached.
    fn scan<S: Scanner>(&self, scanner: &S, files: &[&str]) -> Result<Scanned<S::Item>, ProbeError>;
}

impl Scan for Context {
    fn scan<S: Scanner>(&self, scanner: &S, files: &[&str]) -> Result<Scanned<S::Item>, ProbeError> {
        self.require_tool(&S::TOOL)?;
        let mut scanned = Scanned::default();
        let mut readable = Vec::new();
        for (&file, digest) in files.iter().zip(files.par_iter().map(|file| self.digest(file)).collect::<Vec<_>>()) {
            match digest {
                Ok(digest) => readable.push((file, digest)),
                Err(error) => scanned.gaps.push(error.into()),
            }
        }
        let group_size = if scanner.depends_on() == DependsOn::AllFiles { readable.len().max(1) } else { 1 };
        let groups: Vec<&[(&str, Digest)]> = readable.chunks(group_size).collect();
        let units = units_of(self, scanner, &groups)?;

        // What the tool found in a file that it did not finish is reported, but not cached.
        let unfinished = Mutex::new(Reports::new());
        let failure = Mutex::new(None);
        let results = self.run_batch(&S::TOOL, &units, |pending, processes| {
            let files = pending.iter().flat_map(|&group| groups[group]).map(|(file, _)| *file).collect();
            let mut reports = match run_job(self, scanner, files, processes) {
                Ok(report) => report.files,
                Err(error) => {
                    *failure.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
                    return Vec::new();
                }
            };
            let output = |&group: &usize| {
                let own: Reports<_> =
                    groups[group].iter().filter_map(|(file, _)| reports.remove_entry(*file)).collect();
                if own.values().all(FileReport::is_finished) {
                    return rmp_serde::to_vec_named(&own)
                        .map_err(|error| ProbeError::failed("invalid-item", error.to_string()));
                }
                unfinished.lock().unwrap_or_else(PoisonError::into_inner).extend(own);
                Err(ProbeError::failed(UNFINISHED, ""))
            };
            pending.iter().map(output).collect()
        });

        let mut reports = unfinished.into_inner().unwrap_or_else(PoisonError::into_inner);
        let failure = failure.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut omitted = Vec::new();
        let mut failed = Vec::new();
        for (group, result) in groups.iter().zip(results) {
            let files = group.iter().map(|(file, _)| *file);
            match result {
                UnitResult::Done(bytes) => reports.extend(decode::<S::Item>(&bytes)?),
                UnitResult::Omitted => omitted.extend(files),
                UnitResult::Failed(_) if failure.is_some() => failed.extend(files),
                UnitResult::Failed(error) if error.diagnostic().code != UNFINISHED => return Err(error),
                // The report of an unfinished file is in `reports` already.
                _ => {}
            }
        }
        scanned.files = readable.len() - omitted.len() - failed.len();
        match failure {
            Some(error) if scanned.files == 0 => return Err(error),
            Some(error) => scanned.errors.push(error.diagnostic().clone().scope(failed)),
            None => {}
        }
        if !omitted.is_empty() {
            let message =
                format!("other shards have {}; run again without --shard", text::count(omitted.len(), "file"));
            scanned.omissions.push(Diagnostic::new("other-shard", message).scope(omitted));
        }
        for (file, report) in reports {
            scanned.add(&file, report);
        }
        Ok(scanned)
    }
}

fn units_of<S: Scanner>(cx: &Context, scanner: &S, groups: &[&[(&str, Digest)]]) -> Result<Vec<Unit>, ProbeError> {
    let mut shared = Hasher::new();
    shared.add(std::any::type_name::<S>()).add(serde_json::to_vec(scanner).expect("a scanner's options serialise"));
    for file in scanner.settings() {
        shared.add(file).add(cx.digest(file)?);
    }
    for (part, digest) in cx.database(&S::TOOL) {
        shared.add(part).add(digest);
    }
    let shared = shared.finish();
    let unit = |group: &&[(&str, Digest)]| {
        let mut inputs = Hasher::new();
        inputs.add(shared);
        for (file, digest) in *group {
            inputs.add(file).add(digest).add(scanner.options_for(file));
        }
        Unit::new(group[0].0, (scanner.depends_on() != DependsOn::Anything).then(|| inputs.finish()))
    };
    Ok(groups.iter().map(unit).collect())
}

fn run_job<S: Scanner>(
    cx: &Context,
    scanner: &S,
    files: Vec<&str>,
    processes: usize,
) -> Result<Report<S::Item>, ProbeError> {
    let report = scanner.scan(&Job::new(cx, S::TOOL, files, &scanner.settings(), processes)?);
    // If the database was replaced meanwhile, this answer differs from the first, and the engine caches nothing.
    cx.database(&S::TOOL);
    report
}

const UNFINISHED: &str = "unfinished";

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<Reports<T>, ProbeError> {
    rmp_serde::from_slice(bytes).map_err(|error| {
        ProbeError::failed("invalid-item", format!("what the scanner reported does not read back: {error}"))
    })
}
