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
    // A probe from a language's crate hides only the files of that language.
    let of_its_crate = inputs.registry.with_passes().filter(|probe| probe.code_digest == cause.code_digest);
    let languages = of_its_crate.flat_map(|probe| probe.info.languages);
    let extensions: Vec<&str> = languages.flat_map(|language| language.extensions).copied().collect();
    if extensions.is_empty() {
        spot = spot.blind(BlindSpotKind::Other);
    } else {
        let files = inputs.snapshot.files(&Select::extensions(extensions));
        if files.is_empty() {
            return Report { summary, ..Report::default() };
        }
        let kind = if cause.info.languages.is_empty() { BlindSpotKind::Other } else { BlindSpotKind::UnreadLanguage };
        spot = spot.blind(kind).scope(files);
    }
    Report { summary, diagnostics: vec![(Remark::Gap, spot)], confidence: Confidence::Medium, ..Report::default() }
}
