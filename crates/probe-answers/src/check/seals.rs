//! Ties the entries of a baseline to findings that withhold their code.
//!
//! Such an entry must not let anyone confirm a guess at the code, and yet must not accept other code in the same place. So
//! it has a seal. The checkout that made the seal checks it with its [key](super::key). Any other looks the code up in the
//! [history](super::history), which only those have who can read the secret anyway.

use std::collections::BTreeMap;
use std::path::PathBuf;

use probe_sdk::text::{self, Lines};
use probe_sdk::{BlindSpotKind, Diagnostic, Finding};

use super::baseline::{self, Entry};
use super::history::{History, Verdict};
use super::key::Key;
use super::known::Renames;
use super::withheld::{self, Code};
use crate::{Error, Project, View};

pub struct Seals<'a> {
    view: &'a View,
    state: Option<PathBuf>,
    key: Option<Key>,
    history: Option<History<'a>>,
}

/// A finding that no entry is tied to yet.
struct Candidate<'a> {
    finding: &'a Finding,
    code: Option<Code>,
}

impl<'a> Seals<'a> {
    pub fn new(project: &Project, view: &'a View) -> Self {
        let git = view.session().git();
        let state = project.places().state(git).ok();
        Self { view, key: state.as_deref().and_then(Key::read), state, history: git.map(History::new) }
    }

    /// A new seal for the finding, if it withholds code.
    pub fn seal(&mut self, finding: &Finding) -> Result<Option<String>, Error> {
        let Some(code) = self.code_of(finding) else { return Ok(None) };
        let key = match self.key.take() {
            Some(key) => key,
            None => Key::create(self.state.as_deref())?,
        };
        self.key.insert(key).seal(&code.compact()).map(Some)
    }

    /// Like [`seal`](Self::seal), but `earlier` stays unless other checkouts would take it for that of other code.
    pub(super) fn renew(&mut self, finding: &Finding, earlier: Option<&String>) -> Result<Option<String>, Error> {
        if let Some(seal) = earlier
            && let Some(code) = self.code_of(finding)
            && self.by_history(seal, &code) != Verdict::Other
        {
            return Ok(Some(seal.clone()));
        }
        self.seal(finding)
    }

    /// Gives each entry that accepts a finding with withheld code the subject, the fingerprint and the identity of that
    /// finding. Returns a blind spot if some had to be taken on trust.
    pub(super) fn tie(
        &mut self,
        entries: &mut [Entry],
        findings: &[Finding],
        renames: &Renames<'_>,
    ) -> Option<Diagnostic> {
        let mut by_file: BTreeMap<String, Vec<&mut Entry>> = BTreeMap::new();
        for entry in entries {
            by_file.entry(renames.moved(&entry.path)).or_default().push(entry);
        }
        let mut findings_by_file: BTreeMap<&str, Vec<&Finding>> = BTreeMap::new();
        for finding in findings {
            findings_by_file.entry(&finding.path).or_default().push(finding);
        }
        let mut trusted = Vec::new();
        for (file, mut entries) in by_file {
            let Some(findings) = findings_by_file.get(file.as_str()) else { continue };
            let count = self.tie_in_file(&file, &mut entries, findings);
            trusted.extend(std::iter::repeat_n(file, count));
        }
        if trusted.is_empty() {
            return None;
        }
        let message = format!(
            "{} accepted by place alone, so a changed value would pass: what was accepted is not known here; \
             fetch the whole history, or update and commit the baseline",
            text::count(trusted.len(), "finding")
        );
        trusted.dedup();
        let spot = Diagnostic::new("baseline.unverified", message).path(baseline::FILE);
        Some(spot.blind(BlindSpotKind::Other).scope(trusted))
    }

    /// Returns how many entries were taken on trust.
    fn tie_in_file(&mut self, file: &str, entries: &mut [&mut Entry], findings: &[&Finding]) -> usize {
        let has_masked_entries = entries.iter().any(|entry| entry.subject.contains("****"));
        let findings = findings.iter().filter(|finding| has_masked_entries || finding.withheld.is_some());
        let findings: Vec<&Finding> = findings.copied().collect();
        if findings.is_empty() {
            return 0;
        }
        let text = self.view.text(file);
        let lines = Lines::new(&text);
        let read = |finding: &Finding| Some(Code::read(finding.withheld.as_ref()?, &text, &lines));
        let mut open: Vec<Candidate<'_>> =
            findings.into_iter().map(|finding| Candidate { finding, code: read(finding) }).collect();

        let mut trusted = 0;
        // The sure pairs come first, so that a guess takes no finding from them.
        for wanted in [Verdict::Accepted, Verdict::Unknown] {
            for entry in entries.iter_mut().filter(|entry| entry.identity.is_none()) {
                let own = open.iter().position(|candidate| candidate.finding.fingerprint == entry.fingerprint);
                let mut positions = own.into_iter().chain(0..open.len());
                let Some(position) = positions.find(|&at| self.judge(entry, &open[at]) == wanted) else { continue };
                let finding = open.remove(position).finding;
                entry.subject = finding.subject.clone();
                entry.fingerprint = finding.fingerprint.clone();
                entry.identity = withheld::identity(finding);
                trusted += usize::from(wanted == Verdict::Unknown);
            }
        }
        trusted
    }

    fn judge(&mut self, entry: &Entry, Candidate { finding, code }: &Candidate<'_>) -> Verdict {
        let sure = |is_it: bool| if is_it { Verdict::Accepted } else { Verdict::Other };
        if entry.rule != finding.rule {
            return Verdict::Other;
        }
        // A baseline of version 1 may have stars for an identifier that looked like a secret.
        let Some(code) = code else {
            return sure(entry.subject.contains("****") && withheld::fits(&entry.subject, &finding.subject));
        };
        let has_its_subject = entry.subject == finding.subject;
        if let Some(seal) = entry.seal.as_ref().filter(|_| has_its_subject) {
            let by_key = self.key.as_ref().and_then(|key| key.verify(seal, &code.compact()));
            return by_key.map_or_else(|| self.by_history(seal, code), sure);
        }
        let name = finding.name.as_deref().unwrap_or_default();
        if code.has_plain_subject(name, &entry.subject) {
            return Verdict::Accepted;
        }
        // The checksum in a baseline of version 1 is that of the decoded value, which only the scanner has.
        let is_encoded = finding.withheld.as_ref().is_some_and(|withheld| withheld.is_encoded);
        let may_be_decoded = is_encoded && entry.subject.rsplit_once(' ').is_some_and(|(start, _)| start == name);
        if has_its_subject || may_be_decoded { Verdict::Unknown } else { Verdict::Other }
    }

    fn by_history(&mut self, seal: &str, code: &Code) -> Verdict {
        self.history.as_mut().map_or(Verdict::Unknown, |history| history.judge(seal, code))
    }

    fn code_of(&self, finding: &Finding) -> Option<Code> {
        let withheld = finding.withheld.as_ref()?;
        let text = self.view.text(&finding.path);
        Some(Code::read(withheld, &text, &Lines::new(&text)))
    }
}
