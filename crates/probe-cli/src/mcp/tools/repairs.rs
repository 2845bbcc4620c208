//! The options of `probe fix`, as a preview. It opens no repair session, so it writes nothing.

use probe_answers::{Listing, Project, check};
use probe_repair::{Item, Offer, options};
use probe_sdk::{PatchKind, path, secrets};
use serde::Serialize;
use serde_json::Value;

use super::arguments::Fix;
use crate::mcp::Error;
use crate::mcp::bounds::bounded;

#[derive(Serialize)]
struct Preview {
    /// Those with a safe repair first, then those with any.
    findings: Vec<Repairable>,
}

#[derive(Serialize)]
struct Repairable {
    rule: String,
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    message: String,
    /// With an option's id, it makes a choice for `probe fix --choices`.
    fingerprint: String,
    options: Vec<Repair>,
}

#[derive(Serialize)]
struct Repair {
    id: String,
    label: String,
    safe: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    question: Option<String>,
    /// A unified diff. Accepting the finding into the baseline has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    preview: Option<String>,
}

impl Listing for Preview {
    fn count(&self) -> usize {
        self.findings.len()
    }

    fn cut(&mut self, limit: usize) -> bool {
        let was_cut = self.findings.len() > limit;
        self.findings.truncate(limit);
        was_cut
    }
}

pub(super) fn preview(project: &Project, asked: Fix) -> Result<Value, Error> {
    let view = project.now_even_if_read_only()?;
    let places = super::files(project, &asked.files)?;
    let mut checked = project.check(&view, &check::Request { rules: asked.rules, ..Default::default() })?;
    // A repair may depend on the other findings, so all are given.
    let mut items = options::for_findings(project, &view, std::mem::take(&mut checked.body.findings))?;
    items.retain(|item| places.is_empty() || places.iter().any(|place| path::is_inside(&item.finding.path, place)));
    let mut findings: Vec<Repairable> = items.into_iter().map(repairable).collect();
    findings.sort_by_key(|own| {
        (!own.options.iter().any(|option| option.safe), own.options.iter().all(|option| option.preview.is_none()))
    });
    bounded(checked.map(|_| Preview { findings }), asked.limit)
}

fn repairable(Item { finding, options }: Item) -> Repairable {
    let repair = |Offer { id, label, safe, question, preview, patches, .. }: Offer| {
        let accepts = patches.iter().any(|patch| patch.kind == PatchKind::Accept);
        Repair { id, label, safe, question, preview: (!accepts).then(|| secrets::mask_code(&preview).into_owned()) }
    };
    Repairable {
        rule: finding.rule,
        path: finding.path,
        line: finding.line,
        message: finding.message,
        fingerprint: finding.fingerprint,
        options: options.into_iter().map(repair).collect(),
    }
}
