//! Asks the graph about a part of a change.

use std::collections::BTreeMap;

use probe_source::{ChangeKind, Changes, FileChange};

use super::dependents::Dependents;
use super::named::Named;
use super::reach::Reach;
use super::seeds::Seeds;
use super::{Change, Facts, Request, Selection, Step};
use crate::blind_spots::in_graph::GraphBlindSpots;
use crate::{Error, View};

/// What some files reach.
#[derive(Default)]
pub(crate) struct Chains {
    pub(crate) files: Vec<String>,
    /// Each test, with the chain from it to one of those files.
    pub(crate) tests: BTreeMap<String, Vec<Step>>,
}

impl View {
    /// A file that is no part of `change` may have changed in any way.
    pub(crate) fn chains_from(
        &self,
        now: &Facts,
        change: Option<&Change<'_>>,
        files: &[String],
        request: &Request,
    ) -> Result<Chains, Error> {
        let mut part = Change {
            changes: Changes {
                outside: change.map(|own| own.changes.outside.clone()).unwrap_or_default(),
                ..Changes::default()
            },
            before: change.and_then(|own| own.before),
            earlier_text: change.and_then(|own| own.earlier_text),
            named: change.map(|own| own.named.clone()).unwrap_or_default(),
        };
        if files.is_empty() && part.changes.outside.is_empty() {
            return Ok(Chains::default());
        }
        let known = change.iter().flat_map(|own| &own.changes.files);
        let known: BTreeMap<&str, &FileChange> =
            known.flat_map(|own| own.from.iter().chain([&own.path]).map(move |path| (path.as_str(), own))).collect();
        for file in files {
            part.changes.files.push(known.get(file.as_str()).copied().cloned().unwrap_or_else(|| {
                part.named.insert(file.clone());
                let kind = if self.is_listed(file) { ChangeKind::Modified } else { ChangeKind::Deleted };
                FileChange { path: file.clone(), kind, from: None }
            }));
        }
        let barrels = self.barrels(request)?;
        let dependents = Dependents::new(self, now, &part, request.types);
        let named = Named::new(self, now, &part, &dependents);
        let mut reach = Reach::new(self, &dependents, &named, barrels.as_ref());
        let request = Request { select: Selection::Tests, is_of_everything: false, ..request.clone() };
        Seeds::new(self, now, &part, &dependents, &request)
            .leaving_aside(known.keys().copied())
            .add_to(&mut reach, &GraphBlindSpots::new(self, &now.imports)?)?;
        let tests = reach.files().filter(|(file, _)| dependents.is_test(file));
        Ok(Chains {
            tests: tests.map(|(test, step)| (test.to_owned(), reach.chain(step))).collect(),
            files: reach.files().map(|(file, _)| file.to_owned()).collect(),
        })
    }
}
