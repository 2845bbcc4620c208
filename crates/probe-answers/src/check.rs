//! The findings of every probe, less those that are silenced, accepted or older than a base.

pub(crate) mod base;
pub mod baseline;
mod history;
mod key;
pub(crate) mod known;
mod lost_modules;
mod new_names;
mod seals;
mod severity;
pub(crate) mod withheld;

use std::collections::{BTreeMap, BTreeSet};

use probe_engine::DatabaseAge;
use probe_sdk::facts::UNRESOLVED_IMPORT;
use probe_sdk::{BlindSpotKind, Confidence, Diagnostic, Finding, Rule, Severity, Silences};
use probe_source::CommitId;
use serde::Serialize;

use self::base::Base;
use self::baseline::Baseline;
use self::known::{Known, Renames};
pub use self::seals::Seals;
use self::severity::Judge;
use crate::answer::{ABRIDGED, cut};
use crate::blind_spots::{BlindSpots, hides_findings, languages};
use crate::{Answer, Error, Listing, Project, View};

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
    pub infos: usize,
    /// How many findings each rule has, before any limit.
    pub by_rule: BTreeMap<String, usize>,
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
    /// The ages of the databases behind the rules that were run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub databases: Vec<DatabaseAge>,
    /// Whether every probe has high confidence, which `--strict` asks for. A submodule or another language leaves it set.
    #[serde(skip)]
    pub is_complete: bool,
    /// Whether a baseline was there to accept findings.
    #[serde(skip)]
    pub has_baseline: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Failure {
    pub probe: String,
    pub message: String,
}

#[derive(Debug, Serialize)]
pub struct BaselineUpdate {
    /// None are left to report.
    findings: [Finding; 0],
    /// How many entries the baseline now has for the rules that were run.
    pub accepted: usize,
    /// How many of those match no finding, and stay because they lie in a blind spot.
    pub kept: usize,
    pub baseline: &'static str,
}

impl Listing for BaselineUpdate {
    fn count(&self) -> usize {
        0
    }

    fn cut(&mut self, _: usize) -> bool {
        false
    }
}

impl Listing for Check {
    fn count(&self) -> usize {
        self.findings.len()
    }

    fn cut(&mut self, limit: usize) -> bool {
        let mut was_cut = cut(&mut self.findings, limit);
        for finding in &mut self.findings {
            was_cut |= cut_cycle(finding, limit);
        }
        was_cut
    }

    /// Within each severity, every rule's first finding comes before any rule's second, so that a cut hides no rule.
    fn abridge(&mut self) -> bool {
        let mut was_cut = false;
        let mut counts = BTreeMap::<String, usize>::new();
        let mut ranked = Vec::new();
        for mut finding in self.findings.drain(..) {
            was_cut |= cut_cycle(&mut finding, ABRIDGED);
            let count = counts.entry(finding.rule.clone()).or_default();
            *count += 1;
            ranked.push((*count, finding));
        }
        ranked.sort_by_key(|(rank, finding)| (std::cmp::Reverse(finding.severity), *rank));
        self.findings = ranked.into_iter().map(|(_, finding)| finding).collect();
        was_cut
    }
}

/// Keeps at most `limit` edges of a cycle. A larger one loses its subject too, which lists all its files.
pub(crate) fn cut_cycle(finding: &mut Finding, limit: usize) -> bool {
    let is_large = cut(&mut finding.edges, limit);
    if is_large {
        finding.subject.clear();
    }
    is_large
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
    pub(crate) unseen: BlindSpots,
    /// The lowest of the probes' own confidences.
    probe_confidence: Confidence,
}

impl Findings {
    /// These findings, unless a probe failed.
    pub fn complete(self) -> Result<Self, Error> {
        let Some(Failure { probe, message }) = self.failures.first() else { return Ok(self) };
        Err(Error::FindingsUnknown { probe: probe.clone(), cause: message.clone() })
    }
}

impl View {
    /// The rules that probe.toml leaves on.
    pub fn rules_on(&self) -> Vec<&'static Rule> {
        let registry = self.registry();
        let config = self.session().config();
        // A pass may declare another probe's rule, to add to its findings or to offer repairs.
        let is_switched_off = |rule: &Rule| {
            let reporters = registry.reporters(rule.id).filter_map(|id| registry.find(id).ok());
            let (passes, probes): (Vec<_>, Vec<_>) = reporters.partition(|probe| probe.info.part_of.is_some());
            let deciding = if probes.is_empty() { passes } else { probes };
            deciding.into_iter().all(|probe| config.switched_off_by(probe).is_some())
        };
        let mut rules = registry.rules();
        rules.retain(|rule| config.severities.is_on(rule) && !is_switched_off(rule));
        rules
    }

    /// Runs the probes that declare `rules`, or without any those of every rule that is on.
    pub fn findings(&self, rules: &[String]) -> Result<Findings, Error> {
        self.findings_with(rules, Vec::new())
    }

    /// `further` are findings that no probe can make. They are treated like those of the probes.
    fn findings_with(&self, rules: &[String], further: Vec<Finding>) -> Result<Findings, Error> {
        let registry = self.registry();
        let mut chosen = rules.iter().map(|id| registry.rule(id)).collect::<Result<Vec<_>, _>>()?;
        if rules.is_empty() {
            chosen = self.rules_on();
        }
        let probes: BTreeSet<&str> = chosen.iter().flat_map(|rule| registry.reporters(rule.id)).collect();
        self.session().need(probes.iter().copied())?;

        let mut found = Findings { rules: chosen.iter().map(|rule| rule.id).collect(), ..Findings::default() };
        for probe in &probes {
            let sidecar = self.session().sidecar(probe)?;
            found
                .findings
                .extend(sidecar.findings.into_iter().filter(|finding| found.rules.contains(finding.rule.as_str())));
            self.add_failure(probe, &mut found.failures);
            let is_about_settings = |note: &Diagnostic| note.path.as_deref() == Some(probe_engine::Config::FILE);
            found.unseen.listed.extend(sidecar.diagnostics.into_iter().filter(is_about_settings));
        }
        found.findings.extend(further);
        self.add_blind_spots(&mut found)?;

        found
            .findings
            .sort_by(|left, right| (&left.path, left.line, left.column).cmp(&(&right.path, right.line, right.column)));
        let judge = Judge::new(self, &chosen, &found.findings)?;
        let mut all: Vec<Finding> =
            found.findings.drain(..).filter_map(|finding| judge.with_severity(finding)).collect();
        for same_file in all.chunk_by_mut(|left, right| left.path == right.path) {
            let text = self.text(&same_file[0].path);
            withheld::identify(same_file, &text);
            let language = self.session().registry().language_of(&same_file[0].path);
            let silences = Silences::new(&text, language, || self.session().comments(&same_file[0].path, &text));
            for finding in same_file.iter() {
                let mut names = [finding.rule.as_str()].into_iter().chain(finding.name.as_deref());
                if names.any(|name| silences.covers(finding.line.unwrap_or(1), name)) {
                    found.silenced += 1;
                } else {
                    found.findings.push(finding.clone());
                }
            }
        }
        Ok(found)
    }

    /// Adds the failure of a probe, if it has one. That of a pass goes by the name of its probe, which is listed once.
    pub(crate) fn add_failure(&self, id: &str, failures: &mut Vec<Failure>) {
        let Some(message) = self.session().failure(id) else { return };
        let registry = self.registry();
        let probe = registry.find(id).map_or(id, |probe| registry.owner(probe).info.id);
        if !failures.iter().any(|failure| failure.probe == probe) {
            failures
                .push(Failure { probe: probe.to_owned(), message: self.session().failure(probe).unwrap_or(message) });
        }
    }

    fn add_blind_spots(&self, found: &mut Findings) -> Result<(), Error> {
        for probe in self.probes_behind(&Vec::from_iter(found.rules.iter().copied()))? {
            let sidecar = self.session().sidecar(probe)?;
            found.probe_confidence = found.probe_confidence.min(sidecar.confidence);
            if self.session().failure(probe).is_some() {
                found.unseen.add(sidecar.diagnostics);
            } else {
                let spots = self.session().blind_spots(probe)?.into_iter();
                found.unseen.add(spots.filter(|spot| {
                    hides_findings(spot)
                        || (sidecar.confidence != Confidence::High
                            && spot.blind_kind() != Some(BlindSpotKind::Excluded))
                }));
            }
        }
        found.unseen.confidence = found.unseen.confidence.min(found.probe_confidence);
        // No rule is about an unread language, so one matters only where a pass would say nothing at all.
        if !self.files().into_iter().any(|file| self.is_source(file)) {
            found.unseen.add(languages::of_repository(self));
        }
        Ok(())
    }
}

impl Project {
    pub fn check(&self, view: &View, request: &Request) -> Result<Answer<Check>, Error> {
        let session = view.session();
        let git = || session.git().ok_or_else(|| self.places().outside_git());
        let base = request.base.as_deref().map(|base| Ok::<_, Error>(git()?.merge_base(base, "HEAD")?)).transpose()?;
        let mut baseline = if request.ignores_baseline {
            Baseline::default()
        } else {
            Baseline::read(&self.places().root, session.git())?
        };
        let mut changes = Vec::new();
        let mut lost = Vec::new();
        if let Some(base) = base {
            changes = git()?.changes_since(&base, session.snapshot())?.files;
            if request.rules.is_empty() || request.rules.iter().any(|rule| rule == UNRESOLVED_IMPORT.id) {
                lost = lost_modules::find(self, view, base, &changes)?;
            }
        }
        let changes = &changes[..];
        let Findings { findings, silenced, mut failures, rules, mut unseen, probe_confidence } =
            view.findings_with(&request.rules, lost)?;

        let earlier = match base {
            Some(base) if !findings.is_empty() => Some(Base::read(self, view, git()?, base, changes, &findings)?),
            _ => None,
        };
        let renames = Renames::of(changes);
        let unverified = Seals::new(self, view).tie(&mut baseline.findings, &findings, &renames);
        let is_complete = probe_confidence == Confidence::High && unverified.is_none();
        unseen.add(unverified);
        let listed = baseline.findings.iter().filter(|entry| rules.contains(entry.rule.as_str()));
        let at_base = earlier.iter().flat_map(|base| &base.findings);
        let mut known = [Known::new(listed.cloned(), &renames), Known::new(at_base.map(Into::into), &renames)];
        let total = findings.len();
        let mut findings = known::new_among(findings, &mut known, changes);
        if let Some(base) = &earlier {
            failures.extend(base.failures.iter().cloned());
            unseen.add(base.excuse(view, &mut findings)?);
        }
        new_names::add(view, &mut findings);
        findings.sort_by_key(|finding| (std::cmp::Reverse(finding.severity), finding.rank));
        for text in findings.iter_mut().flat_map(|finding| [&mut finding.message, &mut finding.subject]) {
            *text = view.secrets().mask(std::mem::take(text));
        }

        let count = |severity: Severity| findings.iter().filter(|finding| finding.severity == severity).count();
        let [errors, warnings, infos] = [Severity::Error, Severity::Warning, Severity::Info].map(count);
        let passed = errors == 0 && failures.is_empty();
        let accepted = total - findings.len();
        let mut obsolete = 0;
        if failures.is_empty() {
            let scopes = view.blind_scopes(known[0].unmatched().map(|entry| entry.rule.as_str()))?;
            obsolete = known[0].unmatched().filter(|entry| !entry.is_within(&scopes)).count();
        }
        let mut by_rule = BTreeMap::new();
        for finding in &findings {
            *by_rule.entry(finding.rule.clone()).or_default() += 1;
        }
        Ok(unseen.answer(
            view,
            Check {
                by_rule,
                findings,
                passed,
                errors,
                warnings,
                infos,
                accepted,
                silenced,
                obsolete,
                failures,
                base,
                databases: session.database_ages(rules.iter().flat_map(|rule| view.registry().reporters(rule))),
                is_complete,
                has_baseline: !baseline.findings.is_empty(),
            },
        ))
    }

    /// Makes the baseline hold today's findings of `rules`, and keeps its entries wherever those could not be seen.
    pub fn update_baseline(&self, view: &View, rules: &[String]) -> Result<Answer<BaselineUpdate>, Error> {
        Baseline::require_on_disk(view.session().git())?;
        let mut baseline = Baseline::read(&self.places().root, None)?;
        let found = view.findings(rules)?.complete().map_err(|error| Error::BaselineUnchanged(Box::new(error)))?;
        let kept =
            baseline.replace(&found, &view.blind_scopes(found.rules.iter().copied())?, Seals::new(self, view))?;
        baseline.write(&self.places().root)?;
        let accepted = baseline.findings.iter().filter(|entry| found.rules.contains(entry.rule.as_str())).count();
        let update = BaselineUpdate { findings: [], accepted, kept, baseline: baseline::FILE };
        Ok(found.unseen.answer(view, update))
    }
}
