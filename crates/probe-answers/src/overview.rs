//! Everything that the HTML report shows.

use std::collections::BTreeMap;
use std::time::SystemTime;

use probe_sdk::facts::{Edge, Imports, Owners, Package, Packages, Resolution};
use probe_sdk::{Confidence, Diagnostic, IndexHealth, path};
use serde::Serialize;

use crate::check::{self, Check};
use crate::picture::{self, Collapse};
use crate::purpose::{Purpose, Purposes};
use crate::queries::{Cycles, Numbered, Types};
use crate::unused::{self, Unused};
use crate::{Answer, Error, Project, View, owners, package_links};

/// A repository that is one package is drawn as its folders, as deep as stays below this many.
const MOST_FOLDERS: usize = 120;
const FEW_PACKAGES: usize = 5;

#[derive(Serialize)]
pub struct Overview {
    pub name: String,
    /// When it was made, in seconds since 1970.
    pub written: u64,
    /// The commit that is checked out.
    pub commit: Option<Revision>,
    pub health: Vec<IndexHealth>,
    /// The source files, then the other files that those import, then those that only have findings.
    pub paths: Vec<String>,
    /// For each of the source files.
    pub imports: Vec<Vec<CompactEdge>>,
    /// For each path.
    pub purposes: Vec<Purpose>,
    /// The packages, or in a repository of one package its folders.
    pub groups: Vec<Group>,
    /// For each path, the position of its group.
    pub group_of: Vec<usize>,
    /// The distinct lists of owners. The first is empty.
    pub owner_lists: Vec<Vec<String>>,
    /// For each path, the position of its list.
    pub owners_of: Vec<usize>,
    /// What there is to say about the owners' rules, such as that there are none.
    pub owner_notes: Vec<Diagnostic>,
    /// Absent if a probe failed.
    pub cycles: Option<Cycles>,
    pub unused: Option<Answer<Unused>>,
    /// Its failures and blind spots are those of the whole report.
    pub check: Answer<Check>,
}

#[derive(Serialize)]
pub struct Revision {
    pub id: String,
    pub subject: String,
    /// As YYYY-MM-DD.
    pub date: String,
    /// How many files of the work tree differ from it, if that is known.
    pub changed_files: Option<usize>,
}

#[derive(Serialize)]
pub struct Group {
    /// Its folder.
    pub id: String,
    pub label: String,
    /// `package` or `folder`.
    pub kind: &'static str,
}

/// The line; the number of the target's path, or else the specifier; and a word on its kind. A
/// large repository has tens of thousands.
#[derive(Serialize)]
pub struct CompactEdge(u32, serde_json::Value, &'static str);

impl Project {
    /// A probe that fails leaves its part empty, and is listed among the failures.
    pub fn overview(&self) -> Result<Overview, Error> {
        let view = self.now()?;
        let mut check = self.check(&view, &check::Request::default())?;
        for finding in &mut check.body.findings {
            (finding.edges, finding.subject) = Default::default();
        }
        let cycles = view.cycles().ok();
        let unused = view.unused(unused::Wanted::Both).ok();
        if let Some(cycles) = &cycles {
            add_blind_spots(&mut check, cycles);
        }
        let slice = view.all::<Imports>().unwrap_or_default();
        let packages = view.all::<Packages>().unwrap_or_default();
        let purposes = Purposes::new(&view)?;
        let rules = view.all::<Owners>().unwrap_or_default();
        add_failures(&view, &mut check);

        let numbered = Numbered::new(&slice, Types::Follow);
        let mut paths = numbered.paths.clone();
        let mut others: Vec<&str> = check.body.findings.iter().map(|finding| finding.path.as_str()).collect();
        others.sort_unstable();
        others.dedup();
        paths.extend(others.into_iter().filter(|file| !numbered.numbers.contains_key(file)));

        let collapse = grouping(&view, &packages, &slice, &paths);
        let (groups, group_of) = distinct([], paths.iter().map(|file| picture::group(file, collapse, Some(&packages))));
        let matcher = owners::matcher(&rules)?;
        let (owner_lists, owners_of) = distinct([Vec::new()], paths.iter().map(|file| matcher.owners_of(file)));
        let judged = self.registry().probes().filter(|probe| !probe.info.runs_last && view.session().is_in_use(probe));
        let judged: Vec<String> = judged.map(|probe| probe.info.id.to_owned()).collect();
        let compact = |edge| compact_edges(edge, &numbered);
        Ok(Overview {
            name: self.name(),
            written: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
            commit: revision(&view),
            health: view.session().status(&judged)?,
            imports: slice.files.iter().map(|file| file.imports.iter().flat_map(compact).collect()).collect(),
            purposes: paths.iter().map(|file| purposes.of(file)).collect(),
            groups: groups
                .into_iter()
                .map(|(id, label, kind)| Group { id: id.into(), label: label.into(), kind })
                .collect(),
            group_of,
            owner_lists: owner_lists.into_iter().map(|list| list.into_iter().map(str::to_owned).collect()).collect(),
            owners_of,
            owner_notes: view.blind_spots_of_owners(&rules).map(|unseen| unseen.listed).unwrap_or_default(),
            paths: paths.into_iter().map(str::to_owned).collect(),
            cycles: cycles.map(|answer| answer.body),
            unused,
            check,
        })
    }
}

fn add_blind_spots(check: &mut Answer<Check>, cycles: &Answer<Cycles>) {
    let further: Vec<_> = cycles.unseen.iter().filter(|unseen| !check.unseen.contains(unseen)).cloned().collect();
    check.unseen.extend(further);
    check.confidence = check.confidence.min(cycles.confidence);
    check.unseen_total = check.unseen_total.max(cycles.unseen_total).max(check.unseen.len());
}

/// Adds the probes that the report needed and the check did not.
fn add_failures(view: &View, check: &mut Answer<Check>) {
    for probe in view.registry().with_passes().map(|probe| probe.info.id) {
        view.add_failure(probe, &mut check.body.failures);
    }
    if !check.body.failures.is_empty() {
        check.confidence = Confidence::Low;
    }
}

fn revision(view: &View) -> Option<Revision> {
    let git = view.session().git()?;
    let commit = git.commit(&git.head()?).ok()?;
    let changes = git.changes_since(&commit.id, view.session().snapshot()).ok();
    let changed_files = changes.map(|changes| changes.files.len());
    Some(Revision { id: commit.id.into(), subject: commit.subject, date: commit.date, changed_files })
}

/// The distinct values, after those to start with, and the position of each of `values` among them.
fn distinct<T: Ord + Clone>(
    start: impl IntoIterator<Item = T>,
    values: impl Iterator<Item = T>,
) -> (Vec<T>, Vec<usize>) {
    let mut list: Vec<T> = start.into_iter().collect();
    let mut positions: BTreeMap<T, usize> = list.iter().cloned().zip(0..).collect();
    let mut found = Vec::new();
    for value in values {
        let position = *positions.entry(value.clone()).or_insert(list.len());
        if position == list.len() {
            list.push(value);
        }
        found.push(position);
    }
    (list, found)
}

/// By packages in a workspace, and else by folders. A few packages that import nothing of each other would show nothing.
fn grouping(view: &View, packages: &Packages, imports: &Imports, paths: &[&str]) -> Collapse {
    let groups =
        |collapse| distinct([], paths.iter().map(|file| picture::group(file, collapse, Some(packages)))).0.len();
    let are_linked = || package_links::between(packages, imports).values().any(|link| link.is_imported);
    if is_a_workspace(view, packages) && (groups(Collapse::Packages) > FEW_PACKAGES || are_linked()) {
        return Collapse::Packages;
    }
    let mut deepest_first = [3, 2].map(Collapse::Folders).into_iter();
    deepest_first.find(|&collapse| groups(collapse) <= MOST_FOLDERS).unwrap_or(Collapse::Folders(1))
}

/// Whether a manifest beside some package joins others into a workspace.
fn is_a_workspace(view: &View, packages: &Packages) -> bool {
    let folders = packages.packages.iter().map(Package::folder).chain([""]);
    folders.into_iter().any(|folder| {
        view.registry().languages().any(|language| {
            let files = language.manifests.iter().map(|name| (name, path::child(folder, name)));
            files
                .filter(|(_, file)| view.is_listed(file))
                .any(|(name, file)| (language.is_workspace)(name, &view.text(&file)))
        })
    })
}

/// A folder is shown as its members, and a declaration file stands for its implementation.
fn compact_edges(edge: &Edge, numbered: &Numbered<'_>) -> Vec<CompactEdge> {
    let shown = if edge.resolution == Resolution::Folder { usize::MAX } else { 1 };
    let mut targets: Vec<_> = edge.targets().take(shown).map(|target| numbered.numbers[target].into()).collect();
    if targets.is_empty() {
        targets.push(edge.specifier.as_str().into());
    }
    targets.into_iter().map(|target| CompactEdge(edge.line, target, remark(edge))).collect()
}

/// One word on what is unusual about an edge.
pub fn remark(edge: &Edge) -> &'static str {
    match (edge.resolution, edge.kind) {
        (Resolution::Unresolved, _) => "unresolved",
        _ if edge.type_only => "type",
        (_, probe_sdk::facts::EdgeKind::Mock) => "mock",
        _ if edge.lazy => "lazy",
        _ => "",
    }
}
