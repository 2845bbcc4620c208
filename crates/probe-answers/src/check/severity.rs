//! The severity of each finding: its rule's, lowered in fixtures and templates, unless an override sets it.

use std::collections::BTreeSet;

use probe_sdk::facts::{EdgeKind, Imports};
use probe_sdk::{Finding, Role, Rule, Severity, path};

use crate::queries::Numbered;
use crate::{Error, View};

pub(super) struct Judge<'a> {
    view: &'a View,
    rules: &'a [&'static Rule],
    /// The files in folders of samples that ordinary code imports, such as the templates of emails. They are no samples.
    in_use: BTreeSet<String>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(view: &'a View, rules: &'a [&'static Rule], findings: &[Finding]) -> Result<Self, Error> {
        let mut files: BTreeSet<&str> = findings.iter().map(|finding| finding.path.as_str()).collect();
        let mut in_use = BTreeSet::new();
        if files.iter().any(|file| is_among_samples(view, file)) {
            files.extend(findings.iter().flat_map(|finding| &finding.edges).map(|edge| edge.from.as_str()));
            files.retain(|file| is_among_samples(view, file));
            in_use = samples_in_use(view, &*view.session().all_at_any_positions()?, &files);
        }
        Ok(Self { view, rules, in_use })
    }

    /// `None` if its rule is off where it is. A cycle has the highest severity that one of its files gives it.
    pub(super) fn with_severity(&self, finding: Finding) -> Option<Finding> {
        let severities = &self.view.session().config().severities;
        let rule = self.rules.iter().find(|rule| rule.id == finding.rule)?;
        // A rule that is on nowhere runs only because it was asked for.
        let general =
            if severities.is_on(rule) { severities.general(rule, finding.severity) } else { Some(finding.severity) };
        let in_file = |file: &String| {
            // A rule of the user's own says itself which files it is for.
            let is_sample = finding.name.is_none() && is_among_samples(self.view, file) && !self.in_use.contains(file);
            severities.in_file(rule, file, general.map(|general| if is_sample { Severity::Info } else { general }))
        };
        let severity = finding.edges.iter().map(|edge| &edge.from).chain([&finding.path]).filter_map(in_file).max()?;
        Some(finding.severity(severity))
    }
}

/// Those of `samples` that ordinary code loads, directly or through other samples.
fn samples_in_use(view: &View, imports: &Imports, samples: &BTreeSet<&str>) -> BTreeSet<String> {
    let numbered = Numbered::of_edges(imports, |edge| !edge.as_data && edge.kind != EdgeKind::Path);
    let is_sample = |node: usize| is_among_samples(view, numbered.paths[node]);
    let importers = numbered.graph.reversed();
    let starts = samples.iter().filter_map(|file| numbered.numbers.get(file)).copied();
    let behind = importers.search(starts, usize::MAX, is_sample);
    let nearest = importers.search(behind.order.iter().map(|&(node, _)| node), 1, |_| true);
    let is_ordinary = |&node: &usize| view.registry().role_of(numbered.paths[node]) == Role::Ordinary;
    let users = nearest.order.iter().map(|&(node, _)| node).filter(is_ordinary);
    let loaded = numbered.graph.search(users, usize::MAX, |node| behind.parent(node).is_some());
    loaded.order.iter().map(|&(node, _)| numbered.paths[node].to_owned()).collect()
}

/// Its neighbour is asked about too, since a fixture may well be named like a test or a config.
fn is_among_samples(view: &View, file: &str) -> bool {
    let neighbour = path::child(path::parent(file), &format!("file.{}", path::extension(file)));
    view.registry().role_of(&neighbour) == Role::Sample && view.registry().role_of(file) != Role::Ordinary
}
