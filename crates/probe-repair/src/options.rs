//! The ways out of findings, each with its preview. Working them out writes nothing.

use std::collections::BTreeMap;

use probe_answers::check::baseline::{self, Baseline, Entry};
use probe_answers::{Project, View};
use probe_sdk::{Digest, Finding, Repair};
use rayon::prelude::*;

use crate::edits::{self, FileEdit};
use crate::{Error, Item};

/// One item for each of `findings`, which are those of `view`.
pub fn for_findings(project: &Project, view: &View, findings: Vec<Finding>) -> Result<Vec<Item>, Error> {
    let mut repairs = view.repairs(&findings)?;
    repairs.sort_by(|left, right| left.finding.cmp(&right.finding));
    distrust_in_blind_spots(view, &findings, &mut repairs)?;
    let root = &project.places().root;
    let baseline = edits::read(root, baseline::FILE).map_err(Error::UnusableBaseline)?.map(Digest::of);
    let can_accept = Baseline::require_on_disk(view.session().git()).is_ok();
    let item = |finding: Finding| {
        let own = repairs[repairs.partition_point(|repair| repair.finding < finding.fingerprint)..]
            .iter()
            .take_while(|repair| repair.finding == finding.fingerprint);
        let previewed = own.filter_map(|repair| match edits::plan(root, &repair.patches) {
            Ok(edits) => Some((repair.clone(), edits.iter().map(FileEdit::preview).collect())),
            Err(cause) => {
                project.warn(&format!("a repair is not offered, since {cause}"));
                None
            }
        });
        let options: Vec<_> = previewed.chain(can_accept.then(|| acceptance(&finding, baseline))).collect();
        Item::new(finding, options)
    };
    Ok(findings.into_par_iter().map(item).collect())
}

/// No repair is safe if its finding or a file that it edits lies in a blind spot of the finding's rule.
fn distrust_in_blind_spots(view: &View, findings: &[Finding], repairs: &mut [Repair]) -> Result<(), Error> {
    let scopes = view.blind_scopes(findings.iter().map(|finding| finding.rule.as_str()))?;
    let by_fingerprint: BTreeMap<&String, &Finding> =
        findings.iter().map(|finding| (&finding.fingerprint, finding)).collect();
    for repair in repairs {
        let Some(finding) = by_fingerprint.get(&repair.finding) else { continue };
        let mut files = repair.patches.iter().map(|patch| &patch.target).chain([&finding.path]);
        repair.is_safe &= !files.any(|file| scopes[&finding.rule].covers(file));
    }
    Ok(())
}

/// The option that every finding has. Its preview is the new entry alone, since a baseline can be long.
fn acceptance(finding: &Finding, baseline: Option<Digest>) -> (Repair, String) {
    let entry = Entry { reason: Some(Repair::ANSWER.to_owned()), ..finding.into() };
    let compact = serde_json::to_string(&entry);
    let pretty = serde_json::to_string_pretty(&entry);
    let patch = probe_sdk::host::acceptance(
        baseline::FILE,
        baseline,
        &finding.fingerprint,
        compact.expect("an entry serialises"),
    );
    let lines: String = pretty.expect("an entry serialises").lines().map(|line| format!("+    {line}\n")).collect();
    let repair =
        Repair::new(finding, "accept", format!("accept it into {}, with a reason", baseline::FILE), vec![patch]);
    (repair.asking("Why is it accepted?"), format!("--- {0}\n+++ {0}\n{lines}", baseline::FILE))
}
