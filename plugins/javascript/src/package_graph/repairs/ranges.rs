//! The ranges at which the packages of a workspace declare a dependency.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::package_graph::Repository;
use crate::packages::slice::{DependencyKind, Package};
use crate::project::roles;

/// A range, and who has it.
type Range = (String, String);

pub(super) struct RangesInUse<'a> {
    /// The workspaces that each package is in or is the root of, by its folder.
    workspaces: BTreeMap<&'a str, BTreeSet<usize>>,
    /// Each dependency's packages, with their ranges.
    declarers: BTreeMap<&'a str, Vec<(&'a Package, &'a str)>>,
    known: BTreeMap<(BTreeSet<usize>, &'a str), Vec<Range>>,
}

impl<'a> RangesInUse<'a> {
    pub(super) fn new(repository: &Repository<'a>) -> Self {
        let mut ranges = Self { workspaces: BTreeMap::new(), declarers: BTreeMap::new(), known: BTreeMap::new() };
        for (index, workspace) in repository.slice.workspaces.iter().enumerate() {
            for folder in workspace.members.iter().chain([&workspace.path]) {
                ranges.workspaces.entry(folder).or_default().insert(index);
            }
        }
        for package in repository.packages {
            for dependency in &package.dependencies {
                // A peer's range is what it tolerates, and a path counts from its own folder.
                let is_path = ["file:", "link:", "portal:", "workspace:.", "."]
                    .iter()
                    .any(|start| dependency.range.starts_with(start));
                if dependency.kind != DependencyKind::Peer && !is_path {
                    ranges.declarers.entry(&dependency.name).or_default().push((package, &dependency.range));
                }
            }
        }
        ranges
    }

    /// Those of `name` in the workspaces of `package`, or without any in the whole repository. The commonest comes first.
    pub(super) fn of(&mut self, package: &Package, name: &'a str) -> &[Range] {
        let own = self.workspaces.get(package.path.as_str()).cloned().unwrap_or_default();
        self.known.entry((own, name)).or_insert_with_key(|(own, _)| {
            let mut users: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
            for (other, range) in self.declarers.get(name).into_iter().flatten() {
                let is_sibling =
                    self.workspaces.get(other.path.as_str()).is_some_and(|theirs| !theirs.is_disjoint(own));
                if is_sibling || (own.is_empty() && !roles::is_sample(&other.manifest)) {
                    users.entry(range).or_default().push(other.label());
                }
            }
            let mut ranges: Vec<_> = users.into_iter().collect();
            ranges.sort_by_key(|(_, users)| Reverse(users.len()));
            ranges.into_iter().map(|(range, users)| (range.to_owned(), evidence(&users))).collect()
        })
    }
}

fn evidence(users: &[&str]) -> String {
    match users.len() {
        1 => format!("{} has that", users[0]),
        count => format!("{} and {} more have that", users[0], count - 1),
    }
}
