//! What came and went between two states of a repository.

pub(crate) mod exports;
mod one_sided;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use probe_engine::{Output, Subject};
use probe_sdk::facts::{Edge, ExportKind, Fact, Imports, Names, Packages, Resolution};
use probe_sdk::{BlindSpotKind, Diagnostic, Finding, path};
use probe_source::{Changes, CommitId, FileChange};
use serde::{Deserialize, Serialize};

pub use self::one_sided::OneSided;
use crate::answer::{ABRIDGED, cut};
use crate::blind_spots::{hides_findings, languages};
use crate::check::base::require_objects;
use crate::check::baseline::Entry;
use crate::check::known::{self, Known, Renames};
use crate::check::{Findings, withheld};
use crate::purpose::{Purpose, Purposes};
use crate::{Answer, Error, Listing, Project, View, check, package_links};

#[derive(Debug, Serialize)]
pub struct Diff {
    pub base: CommitId,
    /// Absent for the work tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head: Option<CommitId>,
    pub files: Vec<FileChange>,
    pub edges: Delta<FileEdge>,
    pub package_edges: Delta<PackageLink>,
    pub exports: Delta<ExportedName>,
    pub findings: Delta<Finding>,
}

/// What was removed is described as it was, under its earlier path.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Delta<T> {
    pub added: Vec<T>,
    pub removed: Vec<T>,
}

/// All of one file's imports of one thing.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FileEdge {
    pub from: String,
    /// A file, a package, a built-in module, or a specifier that does not resolve.
    pub to: String,
    pub resolution: Resolution,
    pub line: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub type_only: bool,
    /// That of `from`. Only a whole [`Diff`] sets it.
    #[serde(skip)]
    pub purpose: Purpose,
    /// It is of an outside package that no file imports on the other side. Only a whole [`Diff`] sets it.
    #[serde(skip)]
    pub changes_packages_in_use: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct PackageLink {
    pub from: String,
    pub to: String,
    pub declared: bool,
    pub imported: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct ExportedName {
    pub path: String,
    pub name: String,
    pub kind: ExportKind,
    pub line: u32,
    /// A package offers it to others, here or through one of its entry points.
    pub public: bool,
    /// For a removed name, the files that still import it from this file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub still_imported_by: Vec<String>,
    /// For a re-export, the file that declares it, or else the file itself.
    #[serde(skip)]
    origin: Option<String>,
}

impl FileEdge {
    /// Lower for one that matters more to a reviewer.
    pub fn rank(&self) -> (bool, u8, bool) {
        let top_folder = |file: &str| file.split('/').next().map(str::to_owned);
        let by_destination = match self.resolution {
            Resolution::Unresolved => 0,
            _ if self.changes_packages_in_use => 1,
            Resolution::Package => 5,
            Resolution::Builtin | Resolution::Virtual => 6,
            _ if top_folder(&self.from) != top_folder(&self.to) => 2,
            _ if path::parent(&self.from) != path::parent(&self.to) => 3,
            _ => 4,
        };
        (self.purpose != Purpose::Shipped, by_destination, self.type_only)
    }
}

impl<T> Default for Delta<T> {
    fn default() -> Self {
        Self { added: Vec::new(), removed: Vec::new() }
    }
}

impl<T> Delta<T> {
    fn between<K: Ord>(mut old: BTreeMap<K, T>, new: BTreeMap<K, T>) -> Self {
        let added = new.into_iter().filter(|(key, _)| old.remove(key).is_none()).map(|(_, item)| item).collect();
        Self { added, removed: old.into_values().collect() }
    }
}

impl<T> Listing for Delta<T> {
    fn count(&self) -> usize {
        self.added.len() + self.removed.len()
    }

    fn cut(&mut self, limit: usize) -> bool {
        cut(&mut self.added, limit) | cut(&mut self.removed, limit)
    }
}

impl Listing for Diff {
    fn count(&self) -> usize {
        self.files.len()
            + self.edges.count()
            + self.package_edges.count()
            + self.exports.count()
            + self.findings.count()
    }

    fn cut(&mut self, limit: usize) -> bool {
        cut(&mut self.files, limit)
            | self.edges.cut(limit)
            | self.package_edges.cut(limit)
            | self.exports.cut(limit)
            | self.findings.cut(limit)
    }

    /// The edges of shipped code come first, so that a cut takes those of tests.
    fn abridge(&mut self) -> bool {
        let mut was_cut = false;
        for edges in [&mut self.edges.added, &mut self.edges.removed] {
            edges.sort_by_key(FileEdge::rank);
        }
        for finding in self.findings.added.iter_mut().chain(&mut self.findings.removed) {
            was_cut |= check::cut_cycle(finding, ABRIDGED);
        }
        was_cut
    }
}

impl Project {
    /// `base` may also be `A..B`, or `A...B` for what B has done since it left A. Without a head, it is the work tree.
    pub fn diff(&self, base: &str, head: Option<&str>) -> Result<Answer<Diff>, Error> {
        let git = self.places().git()?;
        let or_head = |revision: &'_ str| git.resolve(if revision.is_empty() { "HEAD" } else { revision });
        let (base, head) = match (base.split_once("..."), base.split_once(".."), head) {
            (Some((base, head)), _, None) => {
                (git.merge_base(base, if head.is_empty() { "HEAD" } else { head })?, Some(or_head(head)?))
            }
            (_, Some((base, head)), None) => (or_head(base)?, Some(or_head(head)?)),
            (.., head) => {
                (git.resolve(base)?, head.or((!git.has_work_tree()).then_some("HEAD")).map(or_head).transpose()?)
            }
        };
        let new = match head {
            Some(head) => self.view(|options| {
                options.subject = Subject::Commit(head);
                options.output = Output::Nothing;
            })?,
            None => self.now()?,
        };
        self.diff_between(&self.at(base, new.session().config().text())?, &new, base, head)
    }

    /// `old` is the commit `base`, and `new` is `head` or else the work tree.
    pub(crate) fn diff_between(
        &self,
        old: &View,
        new: &View,
        base: CommitId,
        head: Option<CommitId>,
    ) -> Result<Answer<Diff>, Error> {
        let git = new.session().git().ok_or_else(|| self.places().outside_git())?;
        let config = new.session().config();
        let Changes { mut files, dirty_submodules, .. } = match head {
            Some(head) => git.changes_between(&base, &head)?,
            None => new.changes_since(git, base)?,
        };
        files.retain(|change| {
            !config.excludes(&change.path) || change.from.as_ref().is_some_and(|from| !config.excludes(from))
        });

        new.need(&[Imports::KIND, Names::KIND])?;
        let (graph, exports) = rayon::join(|| new.all(), || new.all());
        let after = Structure::of(new, graph?, exports?)?;
        // Facts that have only moved give no difference, so their earlier positions are not needed.
        let earlier = old.session();
        let before = Structure::of(old, earlier.all_at_any_positions()?, earlier.all_at_any_positions()?)?;
        let renames = Renames::of(&files);
        require_objects(&before.blind_spots, &base, new)?;
        head.iter().try_for_each(|head| require_objects(&after.blind_spots, head, new))?;
        let one_sided = OneSided::between(&before.blind_spots, &after.blind_spots);

        let mut unseen = after.findings.unseen.clone();
        unseen.merge(before.findings.unseen.clone());
        unseen.add(after.blind_spots.iter().chain(&before.blind_spots).cloned());
        unseen.add(files.iter().filter_map(|change| languages::of_program(new, &change.path)));
        let is_submodule = |file: &&String| {
            dirty_submodules.contains(file)
                || new.hiding(file).is_some_and(|hidden| hidden.kind == BlindSpotKind::Submodule)
        };
        for submodule in files.iter().map(|change| &change.path).filter(is_submodule) {
            let spot = Diagnostic::new("submodule", "what changed inside this submodule is not seen");
            unseen.add([spot.path(submodule).blind(BlindSpotKind::Submodule)]);
        }
        let mut edges = one_sided.edges(&before.graph, &after.graph, &files);
        let purposes = Purposes::new(new)?;
        let sides = [(&mut edges.added, &before), (&mut edges.removed, &after)];
        for (edges, other_side) in sides.into_iter().filter(|(edges, _)| !edges.is_empty()) {
            let imports = other_side.graph.files.iter().flat_map(|file| &file.imports);
            let in_use: BTreeSet<&str> = imports.filter_map(|edge| edge.package.as_deref()).collect();
            for edge in edges {
                edge.purpose = purposes.of(&edge.from);
                edge.changes_packages_in_use = edge.resolution == Resolution::Package && !in_use.contains(&*edge.to);
            }
        }
        let mut package_edges = Delta::default();
        if !Arc::ptr_eq(&before.graph, &after.graph) || !Arc::ptr_eq(&before.packages, &after.packages) {
            package_edges = Delta::between(before.package_links(&one_sided), after.package_links(&one_sided));
        }
        let diff = Diff {
            edges,
            package_edges,
            exports: one_sided.exports(exports::between(&before, &after, &renames)),
            findings: one_sided.findings(&before.findings.findings, &after.findings.findings, &files),
            base,
            head,
            files,
        };
        Ok(unseen.answer(new, diff))
    }
}

/// The edges that came and went. A file that only moved keeps its edges.
pub fn edges_between(old: &Imports, new: &Imports, changes: &[FileChange]) -> Delta<FileEdge> {
    let renames = Renames::of(changes);
    if std::ptr::eq(old, new) && renames.is_empty() {
        return Delta::default();
    }
    let has_moved = |edge: &Edge| edge.target.as_ref().is_some_and(|target| renames.has_moved(target));
    // Most files are the same on both sides.
    let edges = |own: &Imports, other: &Imports, renames: &Renames<'_>| {
        let mut edges = BTreeMap::new();
        for file in
            own.files.iter().filter(|file| other.file(&file.path) != Some(file) || file.imports.iter().any(has_moved))
        {
            let mut own: BTreeMap<String, FileEdge> = BTreeMap::new();
            for edge in &file.imports {
                let to = destination(edge);
                let first = || FileEdge {
                    from: file.path.to_string(),
                    to: to.clone(),
                    resolution: edge.resolution,
                    line: edge.line,
                    type_only: true,
                    purpose: Purpose::default(),
                    changes_packages_in_use: false,
                };
                own.entry(to.clone()).or_insert_with(first).type_only &= edge.type_only;
            }
            let key = |edge: &FileEdge| {
                let to = if edge.resolution == Resolution::File { renames.moved(&edge.to) } else { edge.to.clone() };
                (renames.moved(&edge.from), to, edge.type_only)
            };
            edges.extend(own.into_values().map(|edge| (key(&edge), edge)));
        }
        edges
    };
    Delta::between(edges(old, new, &renames), edges(new, old, &Renames::default()))
}

pub(crate) fn destination(edge: &Edge) -> String {
    edge.target.map(String::from).or(edge.module().map(Into::into)).unwrap_or_else(|| edge.specifier.clone())
}

/// The findings that came and went. A cycle that grew has come, and one that shrank has neither come nor gone.
pub fn findings_between(old: &[Finding], new: &[Finding], changes: &[FileChange]) -> Delta<Finding> {
    let renames = Renames::of(changes);
    if renames.is_empty() && old.iter().map(Entry::from).eq(new.iter().map(Entry::from)) {
        return Delta::default();
    }
    let beyond = |own: &[Finding], other: &[Finding], renames: &Renames<'_>| {
        known::new_among(own.to_vec(), &mut [Known::new(other.iter().map(Into::into), renames)], changes)
    };
    let mut removed = beyond(old, new, &renames.reversed());
    // A cycle that shrank has "grown" in this direction, and was given another message.
    let unaltered: BTreeSet<_> = old.iter().map(|finding| (&finding.fingerprint, &finding.message)).collect();
    removed.retain(|finding| unaltered.contains(&(&finding.fingerprint, &finding.message)));
    Delta { added: beyond(new, old, &renames), removed }
}

/// Whether `earlier` is the finding `later`, with the files that `changes` moved under their old names.
pub fn is_same_finding(earlier: &Finding, later: &Finding, changes: &[FileChange]) -> bool {
    let renames = Renames::of(changes);
    let files = |finding: &Finding, renames: &Renames<'_>| -> BTreeSet<String> {
        let place = finding.edges.is_empty().then(|| finding.owner.as_ref().unwrap_or(&finding.path));
        finding.edges.iter().map(|edge| &edge.from).chain(place).map(|file| renames.moved(file)).collect()
    };
    let subject = renames.moved_at_end(&earlier.subject);
    let moved = files(earlier, &renames);
    // Without a move, findings that are alike are told apart by their fingerprints.
    let has_moved = subject != earlier.subject || moved != files(earlier, &Renames::default());
    let is_alike = earlier.rule == later.rule
        && moved == files(later, &Renames::default())
        && (subject == later.subject || !later.edges.is_empty());
    if earlier.withheld.is_some() || later.withheld.is_some() {
        return is_alike && withheld::identity(earlier) == withheld::identity(later);
    }
    earlier.fingerprint == later.fingerprint || (has_moved && is_alike)
}

struct Structure {
    graph: Arc<Imports>,
    packages: Arc<Packages>,
    exports: Arc<Names>,
    findings: Findings,
    blind_spots: Vec<Diagnostic>,
}

impl Structure {
    fn of(view: &View, graph: Arc<Imports>, exports: Arc<Names>) -> Result<Self, Error> {
        let findings = view.findings(&[])?.complete()?;
        let mut blind_spots = view.blind_spots(&[Imports::KIND, Packages::KIND, Names::KIND])?;
        let packages = view.session().all_at_any_positions()?;
        blind_spots.extend(findings.unseen.listed.iter().cloned());
        blind_spots.retain(hides_findings);
        Ok(Self { graph, packages, exports, findings, blind_spots })
    }

    fn package_links(&self, one_sided: &OneSided) -> BTreeMap<(&str, &str, bool, bool), PackageLink> {
        let mut links = BTreeMap::new();
        for ((from, to), link) in package_links::between(&self.packages, &self.graph) {
            let [from, to] = [from, to].map(|index| &self.packages.packages[index]);
            if !one_sided.overlaps(from.folder()) && !one_sided.overlaps(to.folder()) {
                let from = from.label();
                let to = to.label();
                let declared = link.is_declared;
                let imported = link.is_imported;
                links.insert(
                    (from, to, declared, imported),
                    PackageLink { from: from.to_owned(), to: to.to_owned(), declared, imported },
                );
            }
        }
        links
    }
}
