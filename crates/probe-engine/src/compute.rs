//! Runs one probe, and turns whatever happens into a sidecar.

use std::collections::BTreeMap;
use std::sync::Arc;

use probe_sdk::host::{AnyValue, Produced, ProvidedFacts, Remark, Report};
use probe_sdk::{BlindSpotKind, Confidence, Diagnostic, ProbeError, Status, ToolVersion, secrets};

use crate::host::ProbeHost;
use crate::output::artifact_name;
use crate::record::{FactsOfKind, Identity, Record, Shortfall};
use crate::registry::Probe;
use crate::run::Run;
use crate::sidecar::{self, Sidecar};
use crate::supervisor::supervise;
use crate::trace::{Answer, Question, Trace, Version};
use crate::{UnitCounts, lock, switched_off};

pub(crate) struct Computed {
    pub(crate) record: Record,
    /// Unless it was not decoded.
    pub(crate) head: Option<Sidecar>,
    pub(crate) values: Vec<AnyValue>,
    pub(crate) is_cacheable: bool,
    pub(crate) units: UnitCounts,
    pub(crate) mismatch: Option<String>,
}

/// Computes the probe, unless it is switched off or has an `unmet` requirement, and writes its artifacts.
pub(crate) fn run(run: &Arc<Run>, probe: Probe, identity: Identity, unmet: Option<ProbeError>) -> Computed {
    let id = probe.info.id;
    let host = Arc::new(ProbeHost::new(run.clone(), probe));
    let switch = run.inputs.config.switched_off_by(probe);
    let produced = match (switch, unmet) {
        (Some(cause), _) => Ok(without_slice(switched_off::report(&run.inputs, cause))),
        (None, Some(error)) => Err(error),
        (None, None) => produce(run, probe, &host),
    };
    let trace = host.recorder.take(run);
    let has_run_to_its_end = produced.is_ok() && switch.is_none();
    let (status, Produced { values, json, facts, mut report }) = match produced {
        Ok(produced) if switch.is_some() => (Status::Skipped, produced),
        Ok(mut produced) => {
            produced.report.diagnostics.extend(gaps_in_listings(run, &trace));
            (settle_status(&mut produced.report), produced)
        }
        Err(error) => {
            let (status, report) = failure(run, probe, &host, &error);
            (status, without_slice(report))
        }
    };
    tidy(run.inputs.registry.owner(probe).info.id, &host, &mut report);

    let shortfalls = report.diagnostics.iter().filter(|(remark, _)| *remark != Remark::Note);
    let shortfalls = shortfalls.map(|(remark, diagnostic)| Shortfall::new(*remark, diagnostic)).collect();
    let head = Sidecar {
        probe: id.to_owned(),
        layer: probe.info.layer.to_owned(),
        schema_version: probe.info.schema_version,
        status,
        confidence: report.confidence,
        key: String::new(),
        tools: tool_versions(run, &trace),
        diagnostics: report.diagnostics.into_iter().map(|(_, diagnostic)| diagnostic).collect(),
        findings: report.findings,
    };
    let blind_spots = own_blind_spots(&head.diagnostics);
    let objects = &run.stores.objects;
    let hold = |ProvidedFacts { kind, shape, positions }| FactsOfKind {
        kind: kind.to_owned(),
        shape: objects.hold(shape),
        positions: objects.hold(positions),
    };
    let facts: Vec<FactsOfKind> = facts.into_iter().map(hold).collect();
    let slice = json.map(|json| objects.hold(json));

    let tally = std::mem::take(&mut *lock(&host.tally));
    let units = tally.units.unwrap_or(tally.files);
    let record = Record {
        identity,
        trace,
        status,
        summary: report.summary,
        shortfalls,
        version: Version::of(status, &blind_spots, slice.as_ref(), &facts),
        blind_spots: serde_json::to_string(&blind_spots).expect("diagnostics serialise"),
        is_torn: host.recorder.is_torn(),
        head: objects.hold(head.to_bytes()),
        slice,
        facts,
        artifacts: report.artifacts.into_iter().map(|(name, bytes)| (name.to_owned(), objects.hold(bytes))).collect(),
        parts: Vec::from_iter(tally.parts),
        units: units.computed + units.reused,
    };
    Computed {
        is_cacheable: has_run_to_its_end
            && record.worst_remark() <= Remark::Gap
            && !record.is_torn
            && !tally.is_unbounded,
        mismatch: tally.mismatch,
        record,
        head: Some(head),
        values,
        units,
    }
}

fn produce(run: &Arc<Run>, probe: Probe, host: &Arc<ProbeHost>) -> Result<Produced, ProbeError> {
    run.observer.started(probe.info.id);
    let config = run.inputs.config.of(probe).value.clone();
    let worst_diagnostic = |produced: Produced| {
        produced.report.diagnostics.into_iter().max_by_key(|(remark, _)| *remark).map(|(_, worst)| worst)
    };
    let produced =
        supervise(run, probe, host, move |cx| (probe.run)(cx, &config), worst_diagnostic).and_then(|produced| {
            check_declarations(probe, &produced.report)?;
            if run.stores.output.exports(probe) {
                write_artifacts(run, &produced.report)?;
            }
            Ok(produced)
        });
    run.observer.finished(probe.info.id);
    produced
}

fn without_slice(report: Report) -> Produced {
    Produced { values: Vec::new(), json: Some(b"{}".to_vec()), facts: Vec::new(), report }
}

/// Anything worse than a note is a blind spot, makes the result partial, and lowers its confidence.
fn settle_status(report: &mut Report) -> Status {
    let mut status = if report.skipped { Status::Skipped } else { Status::Ok };
    for (remark, diagnostic) in &mut report.diagnostics {
        if *remark == Remark::Note {
            continue;
        }
        if diagnostic.blind_spot.is_none() {
            *diagnostic = diagnostic.clone().blind(BlindSpotKind::Other);
        }
        status = Status::Partial;
        report.confidence = report.confidence.min(Confidence::Medium);
    }
    status
}

/// What to say of a probe that ended with an error.
fn failure(run: &Run, probe: Probe, host: &ProbeHost, error: &ProbeError) -> (Status, Report) {
    let report = |summary: String, remark: Remark| Report {
        summary,
        diagnostics: vec![(remark, error.diagnostic().clone())],
        confidence: Confidence::Low,
        ..Report::default()
    };
    if let Some(setting) = probe_sdk::host::wrong_setting(error) {
        if setting.names_a_missing_file && run.inputs.snapshot.commit().is_some() {
            return (
                Status::Skipped,
                report("this commit lacks a file that the settings name".to_owned(), Remark::Note),
            );
        }
        lock(&run.state.wrong_setting)
            .get_or_insert_with(|| run.inputs.config.wrong_setting(probe, setting, &error.to_string()));
    }
    let summary = host.relativize(error.to_string().lines().next().unwrap_or_default());
    (error.status(), report(summary, Remark::Error))
}

/// Makes the report the same on every machine, with the worst diagnostics first.
fn tidy(id: &str, host: &ProbeHost, report: &mut Report) {
    for (_, diagnostic) in &mut report.diagnostics {
        diagnostic.code = format!("{id}.{}", diagnostic.code);
        // It may quote a config's URL, or what a tool printed.
        diagnostic.message = secrets::mask_urls(&host.relativize(&diagnostic.message)).into_owned();
    }
    report.summary = secrets::mask_urls(&report.summary).into_owned();
    report.diagnostics.sort_by(|a, b| b.0.cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    report.diagnostics.dedup();
    sidecar::fingerprint(&mut report.findings);
}

/// Those that are not inherited.
fn own_blind_spots(diagnostics: &[Diagnostic]) -> Vec<Diagnostic> {
    let is_own =
        |diagnostic: &&Diagnostic| diagnostic.blind_kind().is_some_and(|kind| kind != BlindSpotKind::Inherited);
    diagnostics.iter().filter(is_own).cloned().collect()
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
    let selections = trace.asked.questions.iter().filter_map(|question| match question {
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
    for (question, answer) in trace.asked.questions.iter().zip(&trace.asked.answers) {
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
