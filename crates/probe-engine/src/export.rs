//! Puts a result's sidecar and artifacts into the output folder.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use probe_sdk::Digest;
use probe_sdk::facts::{Fact, Secrets};
use probe_sdk::host::Remark;
use serde::{Deserialize, Serialize};

use crate::output::{artifact_name, sidecar_name};
use crate::record::Record;
use crate::registry::Probe;
use crate::run::Run;
use crate::state::Finished;
use crate::{Error, sidecar, stored};

/// What the checkout remembers of a sidecar, for `probe status`. An inner pass has one too, without a file.
#[derive(Serialize, Deserialize)]
pub(crate) struct Exported {
    pub(crate) record: Record,
    pub(crate) file: Option<SidecarFile>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SidecarFile {
    pub(crate) digest: Digest,
    /// Where the slice stands in it.
    slice: Range<usize>,
}

pub(crate) fn finds_secrets(probe: Probe) -> bool {
    probe.info.provides.iter().any(|kind| kind.name() == Secrets::KIND.name())
}

/// Puts a cached result's artifacts in place. The error is the reason why it is a miss after all.
pub(crate) fn restore_artifacts(run: &Run, record: &Record) -> Result<(), String> {
    let output = &run.stores.output;
    for (name, blob) in &record.artifacts {
        let file = artifact_name(name);
        if !output.holds(&file, blob.digest()) {
            let bytes = run.stores.object(blob).ok_or_else(|| format!("the cached {file} is damaged or missing"))?;
            output.write(&file, &bytes).map_err(|error| format!("{file} cannot be restored: {error}"))?;
        }
    }
    Ok(())
}

pub(crate) fn write(run: &Arc<Run>, probe: Probe, finished: &Finished) -> Result<(), Error> {
    let output = &run.stores.output;
    let id = probe.info.id;
    let record = &finished.record;
    // What an earlier run found must stay masked.
    let is_switched_off = run.inputs.config.switched_off_by(probe).is_some();
    if finds_secrets(probe) && (is_switched_off || record.worst_remark() > Remark::Gap) {
        output.keep_as_earlier(id).map_err(|error| output.unwritable(error))?;
    }
    // An earlier run's file would be taken for this one's.
    for name in probe.info.artifacts.iter().filter(|name| !record.artifacts.iter().any(|(kept, _)| kept == *name)) {
        output.remove(&artifact_name(name));
    }
    let file = match probe.info.part_of {
        None => Some(write_sidecar(run, probe, finished)?),
        Some(_) => {
            output.remove(&sidecar_name(id));
            None
        }
    };
    let commit = run.inputs.head.map(String::from);
    let exported = Exported { record: record.clone(), file };
    output.keep_record(probe, &exported, commit.as_deref()).map_err(|error| output.unwritable(error))
}

fn write_sidecar(run: &Arc<Run>, probe: Probe, finished: &Finished) -> Result<SidecarFile, Error> {
    let output = &run.stores.output;
    let name = sidecar_name(probe.info.id);
    let record = &finished.record;
    let has_same_slice = |earlier: &Exported| {
        earlier.record.identity == record.identity
            && earlier.record.slice == record.slice
            && earlier.record.facts == record.facts
    };
    let mut earlier_slice = None;
    if let Some(Exported { record: earlier, file: Some(file) }) = output.record(probe.info.id).filter(has_same_slice) {
        if earlier.head == record.head
            && earlier.name_and_key() == record.name_and_key()
            && output.holds(&name, file.digest)
        {
            return Ok(file);
        }
        // Copying a large slice is much quicker than decoding its facts and writing them as JSON.
        earlier_slice = output.read(&name, file.digest).map(|bytes| (bytes, file.slice));
    }

    let start = stored::head(run, finished)?.start_of_file();
    let write = |slice: &[u8]| -> io::Result<SidecarFile> {
        let digest = output.write_parts(&name, &[start.as_bytes(), slice, sidecar::END_OF_FILE])?;
        Ok(SidecarFile { digest, slice: start.len()..start.len() + slice.len() })
    };
    let written = match earlier_slice {
        Some((bytes, slice)) => write(&bytes[slice]),
        None => {
            let json = stored::slice_json(run, probe, record.slice.as_ref(), &finished.result);
            let json = json.map_err(|error| Error::Failed(error.to_string()))?;
            write(sidecar::indented(&json).as_ref().map_or(&json[..], String::as_bytes))
        }
    };
    written.map_err(|error| output.unwritable(error))
}
