//! Bisects by probing each commit straight from git's objects.

use std::cell::{OnceCell, RefCell};

use probe_answers::queries::names;
use probe_answers::{Project, View, diff};
use probe_engine::ErrorKind;
use probe_sdk::facts::{Edge, Fact, Imports};
use probe_sdk::{BlindScope, BlindSpotKind, Confidence, Diagnostic, Finding, text};
use probe_source::{Commit, CommitId, FileChange, Git};
use serde::Serialize;

use crate::search::History;
use crate::{Error, Judged, Progress, Verdict};

/// Fewer characters of a fingerprint could fit another finding in an older commit.
const SHORTEST_FINGERPRINT: usize = 6;

#[derive(Debug, Clone)]
pub enum Sought {
    Rule(String),
    /// A fingerprint, or the start of one.
    Finding(String),
    /// From a file to a file, or else to the package `package`.
    Edge {
        from: String,
        to: String,
        package: String,
    },
}

#[derive(Debug, Serialize)]
pub struct Culprit {
    /// `found`, or else `hidden` behind commits that could not be probed.
    #[serde(flatten)]
    pub progress: Progress,
    pub evidence: Vec<Evidence>,
    /// What the culprit changed, against its first parent.
    pub changes: Vec<FileChange>,
    pub tested: Vec<Judged>,
    pub confidence: Confidence,
    pub unseen: Vec<Diagnostic>,
}

/// A line of the culprit.
#[derive(Debug, Serialize)]
pub struct Evidence {
    pub path: String,
    pub line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    pub message: String,
    pub text: String,
}

pub struct Finder<'a> {
    project: &'a Project,
    git: Git,
    /// Today's settings, so that a rule can be sought in commits from before it was written.
    config: String,
    bad: CommitId,
    sought: Sought,
    /// The rules to run; none for an edge.
    rules: Vec<String>,
    /// What could not be seen at the bad end either.
    usual_gaps: OnceCell<Vec<Diagnostic>>,
    /// The last commit that was seen to have it. Renames are followed from there.
    last_seen: RefCell<Option<(CommitId, Sighting)>>,
}

/// What one commit has of the thing sought.
#[derive(Default)]
struct Sighting {
    findings: Vec<Finding>,
    edges: Vec<Edge>,
    /// The ends of the edge that is sought, by their names in this commit.
    ends: Option<(String, String)>,
    /// The files that show it, or that would, by their names in this commit.
    places: Vec<String>,
}

impl Sighting {
    fn has_it(&self) -> bool {
        !self.findings.is_empty() || !self.edges.is_empty()
    }
}

impl<'a> Finder<'a> {
    pub fn new(project: &'a Project, bad: &str, mut sought: Sought) -> Result<Self, Error> {
        let git = project.places().git()?;
        let bad = git.resolve(bad)?;
        let config = project.config_text(&git, &bad)?;
        let rules = match &mut sought {
            Sought::Rule(rule) => vec![project.registry().rule(rule)?.id.to_owned()],
            Sought::Edge { .. } => Vec::new(),
            Sought::Finding(given) => {
                let view = project.at(bad, &config)?;
                // A scanner's finding can only have come from one that has been run here.
                let here = if git.has_work_tree() { Some(project.now()?) } else { None };
                let probes = project
                    .registry()
                    .with_passes()
                    .filter(|probe| here.as_ref().unwrap_or(&view).session().is_in_use(probe));
                let all: Vec<String> =
                    probes.flat_map(|probe| probe.info.rules).map(|rule| rule.id.to_owned()).collect();
                let found = whole_fingerprint(view.findings(&all)?.findings, given, bad)?;
                *given = found.fingerprint;
                vec![found.rule]
            }
        };
        Ok(Self {
            project,
            git,
            config,
            bad,
            sought,
            rules,
            usual_gaps: OnceCell::new(),
            last_seen: RefCell::new(None),
        })
    }

    /// `told` hears of each verdict, and of where the search stood unless it is one of the ends.
    pub fn find(
        &self,
        goods: &[String],
        mut told: impl FnMut(&Commit, Verdict, Option<&Progress>),
    ) -> Result<Culprit, Error> {
        let mut tested = vec![Judged { commit: self.bad, verdict: Verdict::Bad }];
        for good in goods {
            tested.push(Judged { commit: self.git.resolve(good)?, verdict: Verdict::Good });
        }
        let history = History::of(&self.git, &tested)?;
        let mut progress = history.progress(&tested)?;
        for Judged { commit, verdict } in &tested {
            if self.judge(*commit)? != *verdict {
                return Err(self.wrong_end(commit, *verdict));
            }
            told(&self.git.commit(commit)?, *verdict, None);
        }

        let ends = tested.len();
        let mut unseen = Vec::new();
        loop {
            while let Progress::Testing { commit, .. } = &progress {
                let verdict = self.judge_or_skip(commit.id, &mut unseen)?;
                told(commit, verdict, Some(&progress));
                tested.push(Judged { commit: commit.id, verdict });
                progress = history.progress(&tested)?;
            }
            // Across many commits, a file can change too much for its rename to show. Across one it does show.
            let Progress::Found { commit } = &progress else { break };
            let Some(parent) = self.parent_that_has_it(commit) else { break };
            if let Some(good) = tested[1..ends].iter().find(|good| good.commit == parent) {
                return Err(self.wrong_end(&good.commit, Verdict::Good));
            }
            told(&self.git.commit(&parent)?, Verdict::Bad, None);
            let later = tested.split_off(ends).into_iter().filter(|judged| judged.verdict != Verdict::Good);
            tested.extend(later.chain([Judged { commit: parent, verdict: Verdict::Bad }]));
            progress = history.progress(&tested)?;
        }
        let mut culprit = Culprit {
            progress,
            evidence: Vec::new(),
            changes: Vec::new(),
            tested,
            confidence: Confidence::Low,
            unseen,
        };
        if let Progress::Found { commit } = culprit.progress.clone() {
            self.explain(&commit, &mut culprit)?;
        }
        Ok(culprit)
    }

    fn judge_or_skip(&self, commit: CommitId, unseen: &mut Vec<Diagnostic>) -> Result<Verdict, Error> {
        match self.judge(commit) {
            Err(cause) if cause.kind() == ErrorKind::Failed => {
                unseen
                    .push(Diagnostic::new("skipped-commit", format!("{} was skipped, since {cause}", commit.short())));
                Ok(Verdict::Skip)
            }
            judged => judged,
        }
    }

    fn parent_that_has_it(&self, commit: &Commit) -> Option<CommitId> {
        let parents = commit.parents.iter().filter(|_| !matches!(self.sought, Sought::Rule(_)));
        parents.copied().find(|parent| matches!(self.judge(*parent), Ok(Verdict::Bad)))
    }

    /// A rule is sought in any file, so renames do not matter to it.
    fn changes_to_last_seen(&self, commit: CommitId) -> Result<Vec<FileChange>, Error> {
        match &*self.last_seen.borrow() {
            Some((later, _)) if !matches!(self.sought, Sought::Rule(_)) => {
                Ok(self.git.changes_between(&commit, later)?.files)
            }
            _ => Ok(Vec::new()),
        }
    }

    fn judge(&self, commit: CommitId) -> Result<Verdict, Error> {
        let view = self.project.at(commit, &self.config)?;
        let sighting = self.look(commit, &view)?;
        let gaps = self.gaps(&view)?;
        if let Some(gap) = gaps.iter().find(|gap| gap.blind_kind() == Some(BlindSpotKind::MissingObject)) {
            return Err(Error::MissingObject {
                file: gap.path.clone().unwrap_or_default(),
                commit: commit.short(),
                cause: gap.message.clone(),
            });
        } else if sighting.has_it() {
            self.usual_gaps.get_or_init(|| gaps);
            self.last_seen.replace(Some((commit, sighting)));
            return Ok(Verdict::Bad);
        }
        // Not seeing it proves nothing if its file, or a config above that, could not be read.
        let hides_it = |gap: &&Diagnostic| {
            let Some(usual) = self.usual_gaps.get() else { return false };
            let scope = BlindScope::of([*gap]);
            !usual.iter().any(|known| known.path == gap.path)
                && sighting.places.iter().any(|place| scope.covers(place) && view.file(place).is_ok())
        };
        gaps.iter().find(hides_it).map_or(Ok(Verdict::Good), |gap| {
            Err(Error::Unread { file: gap.path.clone().unwrap_or_default(), cause: gap.message.clone() })
        })
    }

    /// What the probes that decide could not see.
    fn gaps(&self, view: &View) -> Result<Vec<Diagnostic>, Error> {
        let rules: Vec<&str> = self.rules.iter().map(String::as_str).collect();
        let mut spots =
            if rules.is_empty() { view.blind_spots(&[Imports::KIND])? } else { view.blind_spots_of_rules(&rules)? };
        spots.retain(|spot| spot.path.is_some() && spot.blind_kind() != Some(BlindSpotKind::Submodule));
        Ok(spots)
    }

    /// Looks under today's names first, since finding renames takes time.
    fn look(&self, commit: CommitId, view: &View) -> Result<Sighting, Error> {
        let sighting = self.look_after(view, &[])?;
        let has_its_files = sighting.ends.as_ref().is_some_and(|(from, to)| view.file(from).and(view.file(to)).is_ok());
        if sighting.has_it() || has_its_files {
            return Ok(sighting);
        }
        let changes = self.changes_to_last_seen(commit)?;
        if changes.iter().any(|change| change.from.is_some()) { self.look_after(view, &changes) } else { Ok(sighting) }
    }

    /// `changes` lead from the commit of `view` to the one where it was last seen.
    fn look_after(&self, view: &View, changes: &[FileChange]) -> Result<Sighting, Error> {
        let last_seen = self.last_seen.borrow();
        let last_seen = last_seen.as_ref().map(|(_, sighting)| sighting);
        let earlier_name = |file: &String| {
            let moved = changes.iter().find(|change| change.path == *file);
            moved.and_then(|change| change.from.clone()).unwrap_or_else(|| file.clone())
        };
        let mut sighting = Sighting::default();
        if let Sought::Edge { from, to, package } = &self.sought {
            let (from, to) = last_seen.and_then(|seen| seen.ends.as_ref()).map_or((from, to), |(from, to)| (from, to));
            let from = earlier_name(from);
            let to = earlier_name(to);
            let graph = view.all::<Imports>()?;
            let to = view.file(&to).unwrap_or(&to).to_owned();
            let leads_there = |edge: &&Edge| {
                edge.targets().chain(edge.target.as_deref()).any(|target| target == to) || names(edge, package)
            };
            sighting.edges =
                graph.file(&from).into_iter().flat_map(|file| &file.imports).filter(leads_there).cloned().collect();
            sighting.places = vec![from.clone()];
            sighting.ends = Some((from, to));
            return Ok(sighting);
        }
        sighting.findings = view.findings(&self.rules)?.complete()?.findings;
        if let Sought::Finding(fingerprint) = &self.sought {
            sighting.findings.retain(|finding| match last_seen {
                Some(seen) => seen.findings.iter().any(|later| diff::is_same_finding(finding, later, changes)),
                None => finding.fingerprint == *fingerprint,
            });
        }
        sighting.places = match last_seen.filter(|_| sighting.findings.is_empty()) {
            Some(seen) => seen.places.iter().map(earlier_name).collect(),
            None => sighting.findings.iter().map(|finding| finding.path.clone()).collect(),
        };
        Ok(sighting)
    }

    fn wrong_end(&self, commit: &CommitId, expected: Verdict) -> Error {
        let what = match &self.sought {
            Sought::Rule(rule) => format!("a finding of {rule}"),
            Sought::Finding(_) => "that finding".to_owned(),
            Sought::Edge { from, to, .. } => format!("an import from {from} to {to}"),
        };
        if expected == Verdict::Good {
            let narrower =
                if matches!(self.sought, Sought::Rule(_)) { ", or seek one finding with --finding" } else { "" };
            return Error::GoodEndHasIt { commit: commit.short(), what, hint: narrower };
        }
        let lacks_a_file = match (&self.sought, self.project.at(*commit, &self.config)) {
            (Sought::Edge { from, to, .. }, Ok(view)) => {
                view.file(from).and(view.file(to)).err().map(|error| format!(" (there, {error})"))
            }
            _ => None,
        };
        let detail = lacks_a_file.unwrap_or_default();
        Error::BadEndLacksIt { commit: commit.short(), what: what + &detail }
    }

    /// The lines that show it. For a cycle, those are its edges that the first parent lacks.
    fn explain(&self, commit: &Commit, culprit: &mut Culprit) -> Result<(), Error> {
        let view = self.project.at(commit.id, &self.config)?;
        let parent = commit.parents.first().map(|parent| self.project.at(*parent, &self.config)).transpose()?;
        culprit.changes = commit
            .parents
            .first()
            .map(|parent| self.git.changes_between(parent, &commit.id))
            .transpose()?
            .unwrap_or_default()
            .files;
        let Sighting { findings, edges, ends, .. } = self.look(commit.id, &view)?;
        let mut add = |path: &str, line: u32, column: Option<u32>, message: String| {
            let text = text::lines(&view.concealed_text(path))
                .nth((line as usize).saturating_sub(1))
                .unwrap_or_default()
                .chars()
                .take(1000)
                .collect();
            culprit.evidence.push(Evidence { path: path.to_owned(), line, column, message, text });
        };
        if let Some((from, to)) = &ends {
            edges.iter().for_each(|edge| {
                add(
                    from,
                    edge.line,
                    Some(edge.column),
                    format!("imports {}", edge.target.as_ref().map_or(&edge.specifier, |_| to)),
                )
            });
        }
        for finding in &findings {
            let graph = |side: &View| side.all::<Imports>().ok();
            let graphs = parent
                .as_ref()
                .filter(|_| !finding.edges.is_empty())
                .and_then(|parent| graph(parent).zip(graph(&view)));
            let mut new =
                graphs.map(|(old, new)| diff::edges_between(&old, &new, &culprit.changes).added).unwrap_or_default();
            new.retain(|added| finding.edges.iter().any(|edge| (&edge.from, &edge.to) == (&added.from, &added.to)));
            if new.is_empty() {
                add(
                    &finding.path,
                    finding.line.unwrap_or(1),
                    finding.column,
                    format!("{}: {}", finding.rule, finding.message),
                );
            }
            new.iter()
                .for_each(|edge| add(&edge.from, edge.line, None, format!("{}: {}", finding.rule, finding.message)));
        }

        // If either side was not seen in full, the commit may only have changed what can be seen.
        for side in parent.iter().chain([&view]) {
            let further: Vec<_> =
                self.gaps(side)?.into_iter().filter(|unseen| !culprit.unseen.contains(unseen)).take(5).collect();
            culprit.unseen.extend(further);
        }
        culprit.confidence = if culprit.unseen.is_empty() { Confidence::High } else { Confidence::Medium };
        Ok(())
    }
}

fn whole_fingerprint(findings: Vec<Finding>, given: &str, bad: CommitId) -> Result<Finding, Error> {
    let digits = |fingerprint: &'_ str| fingerprint.rsplit(':').next().unwrap_or_default().to_owned();
    let wanted = digits(given);
    if wanted.len() < SHORTEST_FINGERPRINT {
        return Err(Error::ShortFingerprint { given: given.to_owned(), fewest: SHORTEST_FINGERPRINT });
    }
    let mut fitting = findings.into_iter().filter(|finding| digits(&finding.fingerprint).starts_with(&wanted));
    match (fitting.next(), fitting.next()) {
        (Some(only), None) => Ok(only),
        (Some(_), Some(_)) => Err(Error::AmbiguousFingerprint(given.to_owned())),
        (None, _) => Err(Error::UnknownFingerprint { commit: bad.short(), given: given.to_owned() }),
    }
}
