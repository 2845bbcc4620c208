//! The findings of every probe, less those that are silenced, accepted or older than a base.

pub mod baseline;
pub(crate) mod known;

use std::collections::{BTreeMap, BTreeSet};

use probe_engine::Error;
use probe_sdk::{Finding, Rule, Severity, Silences};
use probe_source::CommitId;
use serde::Serialize;

use self::baseline::Baseline;
use self::known::{Known, Renames};
use crate::answer::{Doubts, cut};
use crate::{Answer, Listing, Project, View};

#[derive(Debug, Clone, Default)]
pub struct Request {
    /// Only these rules, even if probe.toml turns them off. Without any, all that are on.
    pub rules: Vec<String>,
    /// Accept what the merge base of this and HEAD already had.
    pub base: Option<String>,
    pub ignores_baseline: bool,
}

#[derive(Debug, Serialize)]
pub struct Check {
    /// The errors first.
    pub findings: Vec<Finding>,
    /// Whether there is no error and no failure.
    pub passed: bool,
    pub errors: usize,
    pub warnings: usize,
    /// How many findings the baseline or the base has.
    pub accepted: usize,
    /// How many a comment silences.
    pub silenced: usize,
    /// How many of the baseline's entries no longer match anything.
    pub obsolete: usize,
    /// The probes that did not do all their work. Their findings may be missing.
    pub failures: Vec<Failure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<CommitId>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Failure {
    pub probe: String,
    pub message: String,
}

impl Listing for Check {
    fn count(&self) -> usize {
        self.findings.len()
    }

    fn cut(&mut self, limit: usize) -> bool {
        let was_cut = cut(&mut self.findings, limit);
        self.findings.iter_mut().fold(was_cut, |was_cut, finding| {
            let is_large = cut(&mut finding.edges, limit);
            // The subject of a cycle lists all its files.
            finding.subject.retain(|_| !is_large);
            was_cut | is_large
        })
    }
}

/// The findings of one view, at the severities that probe.toml gives them.
#[derive(Debug, Default, Clone)]
pub struct Findings {
    /// Sorted by position.
    pub findings: Vec<Finding>,
    pub silenced: usize,
    pub failures: Vec<Failure>,
    /// The rules that were run.
    pub rules: BTreeSet<&'static str>,
    pub(crate) doubts: Doubts,
}

impl Findings {
    /// These findings, unless a probe failed.
    pub fn complete(self) -> Result<Self, Error> {
        let Some(Failure { probe, message }) = self.failures.first() else { return Ok(self) };
        Err(Error::Failed(format!("the findings of {probe} are not known: {message}")))
    }
}

impl View {
    /// The rules that probe.toml leaves on, each with its probe.
    pub fn rules_on(&self) -> impl Iterator<Item = (&'static str, &'static Rule)> {
        let config = self.session().config();
        self.session().registry().rules().filter(|(_, rule)| config.severity(rule.id, rule.severity).is_some())
    }

    /// Runs the probes that own `rules`, or without any those of every rule that is on.
    pub fn findings(&self, rules: &[String]) -> Result<Findings, Error> {
        let (registry, config) = (self.session().registry(), self.session().config());
        let mut chosen = rules.iter().map(|id| registry.rule(id)).collect::<Result<Vec<_>, _>>()?;
        if rules.is_empty() {
            chosen.extend(self.rules_on());
        }
        let probes: Vec<&str> = chosen.iter().map(|(probe, _)| *probe).collect::<BTreeSet<_>>().into_iter().collect();
        self.need(&probes)?;

        let mut found = Findings { rules: chosen.iter().map(|(_, rule)| rule.id).collect(), ..Findings::default() };
        for probe in &probes {
            let sidecar = self.session().sidecar(probe)?;
            found
                .findings
                .extend(sidecar.findings.into_iter().filter(|finding| found.rules.contains(finding.rule.as_str())));
            found
                .failures
                .extend(self.session().failure(probe).map(|message| Failure { probe: (*probe).to_owned(), message }));
            found.doubts.unseen.extend(
                sidecar.diagnostics.into_iter().filter(|note| note.path.as_deref() == Some(probe_engine::Config::FILE)),
            );
        }
        let ids: Vec<String> = probes.iter().map(|id| (*id).to_owned()).collect();
        let with_requirements: Vec<&str> = registry.plan(&[], &ids)?.ids().filter(|_| !ids.is_empty()).collect();
        found.doubts.merge(self.doubts(&with_requirements)?);

        let (mut texts, before) = (BTreeMap::new(), found.findings.len());
        found.findings.retain_mut(|finding| {
            finding.severity = config.severity(&finding.rule, finding.severity).unwrap_or(finding.severity);
            let silences = Silences::of(texts.entry(finding.path.clone()).or_insert_with(|| self.text(&finding.path)));
            // A rule that probe.toml defines starts its subjects with its own name.
            let mut names =
                [finding.rule.as_str()].into_iter().chain(finding.subject.split_once(": ").map(|(name, _)| name));
            !names.any(|name| silences.covers(finding.line.unwrap_or(1), name))
        });
        found.silenced = before - found.findings.len();
        found
            .findings
            .sort_by(|left, right| (&left.path, left.line, left.column).cmp(&(&right.path, right.line, right.column)));
        Ok(found)
    }
}

impl Project {
    pub fn check(&self, view: &View, request: &Request) -> Result<Answer<Check>, Error> {
        let session = view.session();
        let git = || session.git().ok_or_else(|| self.places().outside_git());
        let base = request.base.as_deref().map(|base| Ok::<_, Error>(git()?.merge_base(base, "HEAD")?)).transpose()?;
        let baseline =
            if request.ignores_baseline { Baseline::default() } else { Baseline::read(&self.places().root)? };
        let Findings { findings, silenced, mut failures, rules, doubts } = view.findings(&request.rules)?;

        let (mut earlier, mut changes) = (Vec::new(), Vec::new());
        if let Some(base) = base.filter(|_| !findings.is_empty()) {
            let firing: BTreeSet<String> = findings.iter().map(|finding| finding.rule.clone()).collect();
            let at_base = self.at(base, session.config().text())?.findings(&Vec::from_iter(firing))?;
            let explained = |Failure { probe, message }| Failure {
                probe,
                message: format!("at the base {}: {message}", base.short()),
            };
            failures.extend(at_base.failures.into_iter().map(explained));
            (earlier, changes) = (at_base.findings, git()?.changes_since(&base, session.snapshot())?.files);
        }
        let renames = Renames::of(&changes);
        let listed = baseline.findings.iter().filter(|entry| rules.contains(entry.rule.as_str()));
        let mut known = [Known::new(listed.cloned(), &renames), Known::new(earlier.iter().map(Into::into), &renames)];
        let total = findings.len();
        let mut findings = known::new_among(findings, &mut known, &changes);
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));

        let count = |severity: Severity| findings.iter().filter(|finding| finding.severity == severity).count();
        let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
        let (passed, accepted) = (errors == 0 && failures.is_empty(), total - findings.len());
        let obsolete = if failures.is_empty() { known[0].unmatched() } else { 0 };
        Ok(doubts.answer(Check { findings, passed, errors, warnings, accepted, silenced, obsolete, failures, base }))
    }

    /// Makes the baseline hold today's findings of `rules`. Returns how many those are.
    pub fn update_baseline(&self, view: &View, rules: &[String]) -> Result<usize, Error> {
        let mut baseline = Baseline::read(&self.places().root)?;
        let found = view
            .findings(rules)?
            .complete()
            .map_err(|error| Error::Failed(format!("the baseline is unchanged, since {error}")))?;
        baseline.replace(&found);
        baseline.write(&self.places().root)?;
        Ok(found.findings.len())
    }
}
