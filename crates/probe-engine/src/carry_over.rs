//! Carries a cached result over an edit that has changed nothing that the probe reads, or has only moved it.
//!
//! The probe's extractors run on the edited files, and their facts are compared with the cached facts of the earlier content.
//! If they and the results that it requires are the same but for positions, the probe would ask the same questions and give
//! the same result but for positions. Where anything is in doubt, the probe runs.

use std::sync::Arc;

use probe_cache::Cache;
use probe_sdk::Context;
use probe_sdk::host::positions::{self, Position};
use probe_sdk::host::{self, Extracted, RegisteredExtractor};

use crate::compute::Computed;
use crate::host::ProbeHost;
use crate::moves::{Moves, Sides};
use crate::present::{EditedFile, Present};
use crate::record::{Identity, Record, without_positions};
use crate::registry::Probe;
use crate::run::Run;
use crate::supervisor::supervise;
use crate::trace::{Answer, Extraction, Question, Version};
use crate::{Sidecar, UnitCounts};

/// After more edits than this, one of them is likely to matter, and the probe reads them on all cores.
const MOST_EDITED_FILES: usize = 50;

pub(crate) fn attempt(
    run: &Arc<Run>,
    cache: &Cache,
    probe: Probe,
    earlier: &Record,
    present: &Present,
) -> Option<Computed> {
    let trace = &earlier.trace;
    let mut required = Vec::new();
    for (question, (then, now)) in trace.asked.questions.iter().zip(trace.asked.answers.iter().zip(&present.answers)) {
        match (question, then, now) {
            (Question::Slice(id), Answer::Result(then), Answer::Result(now)) if then.shape == now.shape => {
                required.push((id, *then, *now));
            }
            _ if then == now => {}
            _ => return None,
        }
    }
    let edited = present.edited_files(run, trace).filter(|files| files.len() <= MOST_EDITED_FILES)?;
    if edited.iter().any(|file| trace.files.whole.contains(file.position)) {
        return None;
    }
    let extracted = extract_both_ways(run, probe, &trace.files.extracted, edited)?;

    let mut record = earlier.clone();
    let has_moved = required.iter().any(|(_, then, now)| then != now)
        || extracted.iter().any(|[before, after]| before.positions != after.positions);
    if has_moved {
        // A probe may report the positions of a link's target under the link's own path.
        let snapshot = &run.inputs.snapshot;
        let is_linked = |target: &str| edited.iter().any(|file| file.path == target);
        if !probe.info.follows_moves
            || snapshot.links().into_iter().filter_map(|link| snapshot.resolve(link)).any(is_linked)
        {
            return None;
        }
        let mut of_required = Vec::new();
        for (id, then, now) in required {
            of_required.push([positions_of(run, cache, id, then)?, positions_of(run, cache, id, now)?]);
        }
        let own = extracted.iter().map(|[before, after]| Sides { before: &before.positions, after: &after.positions });
        let sides: Vec<Sides<'_>> =
            of_required.iter().map(|[before, after]| Sides { before, after }).chain(own).collect();
        relocate(run, &mut record, &Moves::between(&sides).filter(|moves| !moves.is_empty())?)?;
    }
    record.trace.asked.answers.clone_from(&present.answers);
    record.trace.files.digests = present.digests.clone();
    record.trace.listing = run.listing_digest();
    let units = UnitCounts { computed: edited.len(), reused: record.units.saturating_sub(edited.len()) };
    Some(Computed { record, head: None, values: Vec::new(), is_cacheable: true, units, mismatch: None })
}

/// The facts of the edited files before and after. `None` if they differ in more than their positions, or are not known.
fn extract_both_ways(
    run: &Arc<Run>,
    probe: Probe,
    extractions: &[Extraction],
    edited: &[EditedFile],
) -> Option<Vec<[Extracted; 2]>> {
    let mut tasks = Vec::new();
    for file in edited {
        let earlier = host::context(Arc::new(ProbeHost::for_earlier_content(run.clone(), probe, file.earlier)));
        for extraction in extractions.iter().filter(|extraction| extraction.files.contains(file.position)) {
            let extractor = RegisteredExtractor::find(&extraction.extractor)?;
            tasks.push((earlier.clone(), extractor, extraction.options.clone(), file.path.clone()));
        }
    }
    if tasks.is_empty() {
        return edited.is_empty().then(Vec::new);
    }
    let extract_all = move |now: &Context| {
        let compare = |(earlier, extractor, options, path): &(Context, &RegisteredExtractor, Vec<u8>, String)| {
            let before = (extractor.extract)(earlier, options, path)?;
            let after = (extractor.extract)(now, options, path)?;
            (before.shape == after.shape).then_some([before, after])
        };
        Ok(tasks.iter().map(compare).collect())
    };
    let host = Arc::new(ProbeHost::new(run.clone(), probe));
    supervise(run, probe, &host, extract_all, |_| None).ok().filter(|_| !host.recorder.is_torn())?
}

/// All the positions that dependants can see in one version of a probe's result.
fn positions_of(run: &Run, cache: &Cache, id: &str, version: Version) -> Option<Arc<Vec<Position>>> {
    let in_record = |record: &Record| {
        let (_, mut all) = without_positions(record.own_blind_spots());
        for facts in &record.facts {
            all.extend(positions::from_bytes(&run.stores.object(&facts.positions)?));
        }
        Some(Arc::new(all))
    };
    run.state.positions.get((id.to_owned(), version.positions), || {
        let finished = run.state.finished(id)?;
        if finished.record.version == version {
            return in_record(&finished.record);
        }
        let names = cache.names(&Identity::of(finished.probe, &run.inputs.config).group());
        let mut records = names.iter().filter_map(|name| Record::from_payload(cache.get_local(name)?.payload()));
        in_record(&records.find(|record| record.version == version)?)
    })
}

fn relocate(run: &Run, record: &mut Record, moves: &Moves) -> Option<()> {
    let stores = &run.stores;
    for facts in &mut record.facts {
        let mut own = positions::from_bytes(&stores.object(&facts.positions)?);
        if moves.apply(&mut own)? {
            facts.positions = stores.objects.hold(positions::to_bytes(&own));
        }
    }
    let mut head: Sidecar = serde_json::from_slice(&stores.object(&record.head)?).ok()?;
    let has_moved = moves.apply_in(|visitor| {
        positions::of_diagnostics(&mut head.diagnostics, visitor);
        positions::of_findings(&mut head.findings, visitor);
    })?;
    if has_moved {
        record.head = stores.objects.hold(head.to_bytes());
    }
    let mut blind_spots = record.own_blind_spots();
    moves.apply_in(|visitor| {
        positions::of_diagnostics(&mut blind_spots, visitor);
        for shortfall in &mut record.shortfalls {
            if let (Some(path), Some(line)) = (&shortfall.path, &mut shortfall.line) {
                visitor.in_file(path).line(line);
            }
        }
    })?;
    record.blind_spots = serde_json::to_string(&blind_spots).ok()?;
    record.version = Version::of(record.status, &blind_spots, record.slice.as_ref(), &record.facts);
    Some(())
}
