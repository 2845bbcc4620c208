//! What a batch did to the edges and the findings, and which tests it reaches.

use std::collections::BTreeMap;
use std::sync::Arc;

use probe_answers::affected::{self, Facts, Request, Selection};
use probe_answers::{Listing, Project, View, diff};
use probe_engine::Output;
use probe_sdk::facts::Imports;
use probe_sdk::{Diagnostic, Finding, text};
use probe_source::{Changes, FileChange};

use crate::Error;
use crate::journal::{Change, Impact, Journal};

/// A checkout can change more than anyone will read.
const MOST_KEPT: usize = 1000;

/// What is remembered of one state, to compare the next with.
pub(crate) struct Structure {
    graph: Arc<Imports>,
    facts: Facts,
    findings: Vec<Finding>,
    blind_spots: Vec<Diagnostic>,
}

impl Structure {
    /// It has the findings of the probes that start no program.
    pub(crate) fn of(view: &View) -> Result<Self, Error> {
        let probes: Vec<&str> = view.session().registry().plan_in_process().ids().collect();
        let rules = view
            .rules_on()
            .into_iter()
            .filter(|rule| view.registry().reporters(rule.id).all(|probe| probes.contains(&probe)));
        let rules: Vec<String> = rules.map(|rule| rule.id.to_owned()).collect();
        let findings = if rules.is_empty() { Vec::new() } else { view.findings(&rules)?.complete()?.findings };
        let graph = view.all()?;
        let blind_spots = view.blind_spots_of_rules(&rules.iter().map(String::as_str).collect::<Vec<_>>())?;
        Ok(Self { graph, facts: Facts::of(view)?, findings, blind_spots })
    }

    /// The state before `changes`, rebuilt from the journal's bodies.
    pub(crate) fn before(
        project: &Project,
        config: &str,
        changes: &[Change],
        journal: &Journal,
    ) -> Result<Self, Error> {
        let mut overlay: BTreeMap<String, Option<Vec<u8>>> =
            changes.iter().map(|change| (change.file.path.clone(), None)).collect();
        for (change, old) in changes.iter().filter_map(|change| {
            Some((change, change.old.as_ref().filter(|old| old.mode != probe_render::patch::LINK_MODE)?))
        }) {
            overlay.insert(change.old_path().to_owned(), Some(journal.body(old)?.unwrap_or_default()));
        }
        Self::of(&project.view(|options| {
            options.overlay = overlay;
            options.config = Some(config.to_owned());
            options.output = Output::Nothing;
        })?)
    }

    /// `view` is the state that `self` was taken from.
    pub(crate) fn since(
        &self,
        before: &Self,
        view: &View,
        changes: &[Change],
        journal: &Journal,
    ) -> Result<Impact, Error> {
        let files: Vec<FileChange> = changes.iter().map(|change| change.file.clone()).collect();
        let earlier_text = |file: &str| {
            let old = changes.iter().find(|change| change.old_path() == file)?.old.as_ref()?;
            journal.body(old).ok()?.map(text::decode)
        };
        let one_sided = diff::OneSided::between(&before.blind_spots, &self.blind_spots);
        let mut impact = Impact {
            edges: one_sided.edges(&before.graph, &self.graph, &files),
            findings: one_sided.findings(&before.findings, &self.findings, &files),
            ..Impact::default()
        };
        for finding in impact
            .findings
            .added
            .iter_mut()
            .chain(&mut impact.findings.removed)
            .filter(|finding| !finding.edges.is_empty())
        {
            (finding.edges, finding.subject) = Default::default();
        }
        let changes = Changes { files, ..Changes::default() };
        let change = affected::Change {
            changes,
            before: Some(&before.facts),
            earlier_text: Some(&earlier_text),
            named: Default::default(),
        };
        let request = Request { select: Selection::Tests, ..Request::default() };
        let tests = view.affected(&change, &request)?.body;
        impact.tests = tests.items().iter().take(MOST_KEPT).cloned().collect();
        impact.truncated = (tests.count() > MOST_KEPT) | impact.edges.cut(MOST_KEPT) | impact.findings.cut(MOST_KEPT);
        Ok(impact)
    }
}
