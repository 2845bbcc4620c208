//! The severity of each finding: its rule's, lowered in fixtures and templates, unless an override sets it.

use std::collections::BTreeSet;

use probe_sdk::facts::{EdgeKind, Imports};
use probe_sdk::{Finding, Role, Rule, Severity, path};

use crate::{Error, View};

pub(super) struct Judge<'a> {
    view: &'a View,
    rules: &'a [&'static Rule],
    /// The files in folders of samples that ordinary code imports, such as the templates of emails. They are no samples.
    in_use: BTreeSet<String>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(view: &'a View, rules: &'a [&'static Rule], findings: &[Finding]) -> Result<Self, Error> {
        let mut in_use = BTreeSet::new();
        if findings.iter().any(|finding| is_among_samples(view, &finding.path)) {
            let graph = view.all::<Imports>()?;
            let is_ordinary = |file: &str| view.registry().role_of(file) == Role::Ordinary;
            let mut pending: Vec<_> = graph.files.iter().filter(|file| is_ordinary(&file.path)).collect();
            let mut folders = BTreeSet::new();
            while let Some(file) = pending.pop() {
                let loading = file.imports.iter().filter(|edge| !edge.as_data && edge.kind != EdgeKind::Path);
                for target in loading.flat_map(|edge| edge.new_targets(&mut folders)) {
                    if is_among_samples(view, target) && in_use.insert(target.to_owned()) {
                        pending.extend(graph.file(target));
                    }
                }
            }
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

/// Its neighbour is asked about too, since a fixture may well be named like a test or a config.
fn is_among_samples(view: &View, file: &str) -> bool {
    let neighbour = path::child(path::parent(file), &format!("file.{}", path::extension(file)));
    view.registry().role_of(&neighbour) == Role::Sample && view.registry().role_of(file) != Role::Ordinary
}
