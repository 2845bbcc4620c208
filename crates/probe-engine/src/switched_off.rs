//! What stands in for a probe that probe.toml switches off: no facts, and a blind spot, so that no answer takes the
//! lack of facts for a "no".

use probe_sdk::host::{Remark, Report, SWITCHED_OFF};
use probe_sdk::{BlindSpotKind, Confidence, Diagnostic, Select};

use crate::config::FILE;
use crate::inputs::Inputs;
use crate::registry::Probe;

/// `cause` is the probe whose table says `enabled = false`.
pub(crate) fn report(inputs: &Inputs, cause: Probe) -> Report {
    let summary = format!("{FILE} switches off {}", cause.info.id);
    let mut spot = Diagnostic::new(SWITCHED_OFF, format!("{summary}, so what it would find is not known"));
    if cause.info.languages.is_empty() {
        spot = spot.blind(BlindSpotKind::Other);
    } else {
        // A language that is off hides only its own files.
        let extensions = cause.info.languages.iter().flat_map(|language| language.extensions).copied();
        let files = inputs.snapshot.files(&Select::extensions(extensions));
        if files.is_empty() {
            return Report { summary, ..Report::default() };
        }
        spot = spot.blind(BlindSpotKind::UnreadLanguage).scope(files);
    }
    Report { summary, diagnostics: vec![(Remark::Gap, spot)], confidence: Confidence::Medium, ..Report::default() }
}
