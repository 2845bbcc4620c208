//! Runs one probe, and turns whatever happens into a sidecar.

use std::any::Any;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use probe_sdk::host::{Produced, Remark, Report};
use probe_sdk::{BlindSpotKind, Confidence, Diagnostic, Digest, Hasher, ProbeError, Status, ToolVersion, secrets};

use crate::config::TIMEOUT_KEY;
use crate::host::ProbeHost;
use crate::output::artifact_name;
use crate::record::{Identity, Record, Shortfall};
use crate::registry::Probe;
use crate::run::Run;
use crate::sidecar::{self, Sidecar};
use crate::trace::{Answer, Question, Trace};
use crate::{UnitCounts, lock};

/// Recursive extractors meet deeply nested code. The space is only reserved, not used.
pub(crate) const STACK_SIZE: usize = 16 << 20;
/// After its processes are ended, how long a probe has to return with their last words.
const LAST_WORDS_TIME: Duration = Duration::from_secs(2);
const CANCELLATION_CHECK: Duration = Duration::from_millis(100);

pub(crate) struct Computed {
    /// Its name in the cache.
    pub(crate) name: String,
    pub(crate) record: Record,
    pub(crate) sidecar: Vec<u8>,
    /// In the order of the record's.
    pub(crate) artifacts: Vec<Vec<u8>>,
    pub(crate) value: Option<Arc<dyn Any + Send + Sync>>,
    pub(crate) is_cacheable: bool,
    pub(crate) units: UnitCounts,
    pub(crate) unit_names: Vec<String>,
    pub(crate) mismatch: Option<String>,
}

/// Computes the probe, unless it has an `unmet` requirement, and writes its artifacts.
pub(crate) fn run(run: &Arc<Run>, probe: Probe, identity: Identity, unmet: Option<ProbeError>) -> Computed {
    let id = probe.info.id;
    let host = Arc::new(ProbeHost::new(run.clone(), probe));
    run.observer.started(id);
    let produced = unmet.map_or_else(|| supervise(run, probe, &host), Err).and_then(|produced| {
        check_declarations(probe, &produced.report)?;
        write_artifacts(run, &produced.report)?;
        Ok(produced)
    });
    run.observer.finished(id);

    let trace = host.recorder.take();
    let setting = produced.as_ref().err().and_then(probe_sdk::host::wrong_setting);
    let lacks_a_file = run.inputs.snapshot.commit().is_some() && setting.is_some_and(|own| own.names_a_missing_file);
    let (status, value, json, mut report) = match produced {
        Ok(Produced { value, json, mut report }) => {
            report.diagnostics.extend(gaps_in_listings(run, &trace));
            for (remark, diagnostic) in &mut report.diagnostics {
                if *remark != Remark::Note && diagnostic.blind_spot.is_none() {
                    *diagnostic = diagnostic.clone().blind(BlindSpotKind::Other);
                }
            }
            let is_partial = report.diagnostics.iter().any(|(remark, _)| *remark != Remark::Note);
            let status = if is_partial {
                Status::Partial
            } else if report.skipped {
                Status::Skipped
            } else {
                Status::Ok
            };
            report.confidence = report.confidence.min(if is_partial { Confidence::Medium } else { Confidence::High });
            (status, Some(value), json, report)
        }
        Err(error) if lacks_a_file => {
            let summary = "this commit lacks a file that the settings name".to_owned();
            let diagnostics = vec![(Remark::Note, error.diagnostic().clone())];
            let report = Report { summary, diagnostics, confidence: Confidence::Low, ..Report::default() };
            (Status::Skipped, None, b"{}".to_vec(), report)
        }
        Err(error) => {
            if let Some(setting) = probe_sdk::host::wrong_setting(&error) {
                lock(&run.state.wrong_setting)
                    .get_or_insert_with(|| run.inputs.config.wrong_setting(probe, setting, &error.to_string()));
            }
            let diagnostics = vec![(Remark::Error, error.diagnostic().clone())];
            let summary = host.relativize(error.to_string().lines().next().unwrap_or_default());
            (
                error.status(),
                None,
                b"{}".to_vec(),
                Report { summary, diagnostics, confidence: Confidence::Low, ..Report::default() },
            )
        }
    };
    for (_, diagnostic) in &mut report.diagnostics {
        diagnostic.code = format!("{id}.{}", diagnostic.code);
        // It may quote a config's URL, or what a tool printed.
        diagnostic.message = secrets::mask_urls(&host.relativize(&diagnostic.message)).into_owned();
    }
    report.summary = secrets::mask_urls(&report.summary).into_owned();
    report.diagnostics.sort_by(|a, b| b.0.cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    report.diagnostics.dedup();
    sidecar::fingerprint(&mut report.findings);

    let (name, key) = identity.name_and_key(&trace.questions, &trace.answers);
    let shortfalls = report.diagnostics.iter().filter(|(remark, _)| *remark != Remark::Note);
    let shortfalls = shortfalls.map(|(remark, Diagnostic { message, path, line, .. })| Shortfall {
        remark: *remark,
        message: message.clone(),
        path: path.clone(),
        line: *line,
    });
    let shortfalls = shortfalls.collect();
    let diagnostics = report.diagnostics.iter().map(|(_, diagnostic)| diagnostic);
    let is_own =
        |diagnostic: &&Diagnostic| diagnostic.blind_kind().is_some_and(|kind| kind != BlindSpotKind::Inherited);
    let blind_spots =
        serde_json::to_string(&diagnostics.filter(is_own).collect::<Vec<_>>()).expect("diagnostics serialise");
    let head = Sidecar {
        probe: id.to_owned(),
        layer: probe.info.layer.to_owned(),
        schema_version: probe.info.schema_version,
        status,
        confidence: report.confidence,
        key: key.to_string(),
        tools: tool_versions(run, &trace),
        diagnostics: report.diagnostics.into_iter().map(|(_, diagnostic)| diagnostic).collect(),
        findings: report.findings,
    };
    let (sidecar, slice_range) = head.render(json);
    let of_slice = || {
        Hasher::new()
            .add(format!("{status:?}"))
            .add(&blind_spots)
            .add(Digest::of(&sidecar[slice_range.clone()]))
            .finish()
    };
    let (digest, slice_digest) = rayon::join(|| Digest::of(&sidecar), of_slice);

    let tally = std::mem::take(&mut *lock(&host.tally));
    let units = tally.units.unwrap_or(tally.files);
    let record = Record {
        identity,
        trace,
        status,
        summary: report.summary,
        shortfalls,
        blind_spots,
        is_torn: host.recorder.is_torn(),
        sidecar: digest,
        slice_range,
        slice_digest,
        artifacts: report.artifacts.iter().map(|(name, bytes)| ((*name).to_owned(), Digest::of(bytes))).collect(),
        units: units.computed + units.reused,
    };
    Computed {
        is_cacheable: record.worst_remark() <= Remark::Gap && !record.is_torn && !tally.is_unbounded && !lacks_a_file,
        artifacts: report.artifacts.into_iter().map(|(_, bytes)| bytes).collect(),
        unit_names: tally.unit_names,
        mismatch: tally.mismatch,
        name,
        record,
        sidecar,
        value,
        units,
    }
}

/// Each probe gets a pool of its own. A thread cannot be stopped, so one that hangs must not take
/// workers from the others; it is left behind when its time is up.
fn supervise(run: &Arc<Run>, probe: Probe, host: &Arc<ProbeHost>) -> Result<Produced, ProbeError> {
    let id = probe.info.id;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(run.threads.map_or(0, usize::from));
    let pool = pool.stack_size(STACK_SIZE).thread_name(|_| id.to_owned()).build();
    let pool =
        pool.map_err(|error| ProbeError::failed("no-threads", format!("no thread could be started: {error}")))?;
    let config = run.inputs.config.of(probe);
    let (sender, receiver) = mpsc::channel();
    let cx = probe_sdk::host::context(host.clone());
    let value = config.value.clone();
    pool.spawn(move || {
        let result =
            catch_unwind(AssertUnwindSafe(|| (probe.run)(&cx, &value))).unwrap_or_else(|panic| Err(panicked(&*panic)));
        // Nobody listens after a timeout.
        let _ = sender.send(result);
    });

    let started = Instant::now();
    loop {
        let time_left = config.timeout.saturating_sub(started.elapsed());
        match receiver.recv_timeout(time_left.min(CANCELLATION_CHECK)) {
            Ok(result) => return result,
            // One that starts no program is soon done, and its result is then cached.
            Err(_) if run.observer.is_cancelled() && !probe.info.tools.is_empty() => {
                host.processes.cancel();
                // It stores the units that are done.
                let _ = receiver.recv_timeout(LAST_WORDS_TIME);
                return Err(ProbeError::failed("cancelled", "the run was cancelled"));
            }
            Err(mpsc::RecvTimeoutError::Timeout) if time_left > CANCELLATION_CHECK => {}
            Err(_) => break,
        }
    }
    let late = host.processes.cancel().then(|| receiver.recv_timeout(LAST_WORDS_TIME).ok()).flatten();
    let last_words = late.and_then(|result| match result {
        Ok(produced) => {
            produced.report.diagnostics.into_iter().max_by_key(|(remark, _)| *remark).map(|(_, worst)| worst)
        }
        Err(error) => Some(error.diagnostic().clone()),
    });
    let last_words = last_words.map(|diagnostic| format!("\n{}", diagnostic.message)).unwrap_or_default();
    let seconds = config.timeout.as_secs_f64();
    let message =
        format!("timed out after {seconds} s; raise {TIMEOUT_KEY} under [probes.{id}] in probe.toml{last_words}");
    Err(ProbeError::failed("timeout", message))
}

pub(crate) fn panicked(panic: &(dyn Any + Send)) -> ProbeError {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    ProbeError::failed("panic", format!("the probe panicked: {}", message.unwrap_or("no message")))
}

fn check_declarations(probe: Probe, report: &Report) -> Result<(), ProbeError> {
    let info = &probe.info;
    let rule =
        report.findings.iter().map(|finding| &finding.rule).find(|id| !info.rules.iter().any(|rule| rule.id == *id));
    let artifact = report.artifacts.iter().map(|(name, _)| name).find(|name| !info.artifacts.contains(name));
    let undeclared = rule.map(|rule| ("rule", rule.as_str())).or(artifact.map(|name| ("artifact", *name)));
    undeclared.map_or(Ok(()), |(kind, name)| Err(crate::host::undeclared(kind, name)))
}

fn write_artifacts(run: &Run, report: &Report) -> Result<(), ProbeError> {
    report.artifacts.iter().try_for_each(|(name, bytes)| {
        let file = artifact_name(name);
        run.stores.output.write(&file, bytes).map_err(|error| {
            let message =
                format!("cannot write {file}: {}; make that folder writable, or pass --out DIR", error.kind());
            ProbeError::failed("artifact-unwritable", message)
        })
    })
}

/// What could not be listed is a gap in every slice that would have looked there.
fn gaps_in_listings(run: &Run, trace: &Trace) -> Vec<(Remark, Diagnostic)> {
    let selections = trace.questions.iter().filter_map(|question| match question {
        Question::Listing(select) => Some(select),
        _ => None,
    });
    let mut hidden: Vec<_> = selections.flat_map(|select| run.inputs.gaps_in_listing(select)).collect();
    hidden.sort_by_key(|hidden| &hidden.path);
    hidden.dedup_by_key(|hidden| &hidden.path);
    hidden.into_iter().map(|hidden| (Remark::Gap, hidden.to_diagnostic())).collect()
}

fn tool_versions(run: &Run, trace: &Trace) -> BTreeMap<String, String> {
    let mut versions = BTreeMap::new();
    for (question, answer) in trace.questions.iter().zip(&trace.answers) {
        match (question, answer) {
            (Question::Tool(name), Answer::Tool(ToolVersion::Found { version, companions }, _)) => {
                versions.extend(companions.iter().cloned().chain([(name.clone(), version.clone())]));
            }
            (Question::Grammar(name), _) => {
                versions.extend(
                    run.inputs.grammar(name).map(|found| (found.locked.source.clone(), found.locked.version.clone())),
                );
            }
            _ => {}
        }
    }
    versions
}
