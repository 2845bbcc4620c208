//! What has changed, and what is known of the states before and after.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use probe_sdk::facts::{EdgeKind, Fact, Imports, Influences, Kind, Packages, PathMentions, Tests};
use probe_sdk::host::Earlier;
use probe_sdk::{BlindSpotKind, OnDisk, Role, Select, text};
use probe_source::{ChangeKind, Changes, CommitId, FileChange};

use super::{Affected, Request};
use crate::{Answer, Error, Project, View};

/// Each lookup of a file in a commit reads the folders above it. For more files than this, the commit is listed once.
const MOST_SINGLE_LOOKUPS: usize = 32;

/// The facts of one side of a change.
#[derive(Clone)]
pub struct Facts {
    pub(crate) imports: Arc<Imports>,
    pub(crate) packages: Arc<Packages>,
    pub(crate) tests: Arc<Tests>,
    pub(crate) influences: Arc<Influences>,
    pub(super) mentions: Arc<PathMentions>,
    /// The files that some probe could not read or make sense of, each with the cause.
    pub(super) unread: BTreeMap<String, BlindSpotKind>,
}

impl Facts {
    pub(super) const KINDS: [Kind; 4] = [Imports::KIND, Packages::KIND, Tests::KIND, Influences::KIND];

    pub fn of(view: &View) -> Result<Self, Error> {
        view.need(&[&Self::KINDS[..], &[PathMentions::KIND]].concat())?;
        Ok(Self { mentions: view.all()?, ..Self::without_mentions(view)? })
    }

    /// Whether some import takes the file's text or path, and does not run it.
    pub(crate) fn is_read_as_data(&self, file: &str) -> bool {
        let edges = self.imports.files.iter().flat_map(|importer| &importer.imports);
        let mut of_data = edges.filter(|edge| edge.as_data || matches!(edge.kind, EdgeKind::Asset | EdgeKind::Path));
        of_data.any(|edge| edge.targets().any(|target| target == file))
    }

    fn without_mentions(view: &View) -> Result<Self, Error> {
        use BlindSpotKind::{Malformed, MissingObject, TooLarge, Unreadable};
        let mut unread = BTreeMap::new();
        for spot in view.blind_spots(&Self::KINDS)? {
            if let (Some(kind @ (TooLarge | Unreadable | Malformed | MissingObject)), Some(file)) =
                (spot.blind_kind(), spot.path)
            {
                unread.insert(file, kind);
            }
        }
        let (imports, others) = rayon::join(|| view.all(), || (view.all(), view.all(), view.all()));
        Ok(Self {
            imports: imports?,
            packages: others.0?,
            tests: others.1?,
            influences: others.2?,
            mentions: Arc::default(),
            unread,
        })
    }
}

pub type TextOf<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A change, and as much as is known of the state before it.
pub struct Change<'a> {
    pub changes: Changes,
    pub before: Option<&'a Facts>,
    /// The earlier text of a file. Without it, `before` is only a hint of what deleted files were.
    pub earlier_text: Option<TextOf<'a>>,
    /// The files among the changes that were only named, and so may have changed in any way.
    pub named: BTreeSet<String>,
}

impl Change<'_> {
    /// Each changed path, both sides of a rename among them.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.changes.files.iter().flat_map(|file| file.from.iter().chain([&file.path])).map(String::as_str)
    }
}

/// A change as the probes that compare files get it.
pub(super) struct Sides<'a> {
    pub(super) change: &'a Change<'a>,
    pub(super) now: &'a Facts,
}

impl Earlier for Sides<'_> {
    fn text(&self, path: &str) -> Option<String> {
        self.change.earlier_text.filter(|_| !self.change.named.contains(path))?(path)
    }

    fn facts(&self) -> Vec<&dyn Any> {
        let Some(before) = self.change.before else { return Vec::new() };
        vec![&*before.imports, &*before.packages, &*before.tests, &*before.influences]
    }

    fn is_unread(&self, path: &str) -> bool {
        self.change.before.into_iter().chain([self.now]).any(|facts| facts.unread.contains_key(path))
    }
}

impl Project {
    pub fn affected(&self, request: &Request) -> Result<Answer<Affected>, Error> {
        self.affected_in(&self.now()?, request)
    }

    /// `view` is the work tree.
    pub fn affected_in(&self, view: &View, request: &Request) -> Result<Answer<Affected>, Error> {
        let session = view.session();
        let base = base_of(view, request)?;
        let mut changes = match session.git().zip(base) {
            Some((git, base)) => view.changes_since(git, base)?,
            None => Changes::default(),
        };
        let known: BTreeSet<String> = changes.files.iter().map(|change| change.path.clone()).collect();
        let mut named = named_changes(view, &request.files);
        named.retain(|change| !known.contains(&change.path));
        changes.files.extend(named.iter().cloned());
        changes.files.sort_by(|left, right| left.path.cmp(&right.path));

        // An edit to ordinary source cannot change how another file's imports resolve.
        let is_ordinary = |file: &str| view.is_source(file) && view.registry().role_of(file) != Role::Config;
        let is_plain_edit =
            |change: &FileChange| change.kind == ChangeKind::Modified && (base.is_none() || is_ordinary(&change.path));
        let to_probe = base.or_else(|| session.git()?.head()).filter(|_| !changes.files.iter().all(is_plain_edit));
        let to_list = to_probe.or(base.filter(|_| changes.files.len() > MOST_SINGLE_LOOKUPS));
        let earlier = to_list.map(|commit| self.at(commit, session.config().text())).transpose()?;
        // The earlier mentions matter only for the files that are gone, and take a read of every file.
        let has_lost_files = changes.files.iter().any(|file| file.kind == ChangeKind::Deleted || file.from.is_some());
        let facts_of = if has_lost_files { Facts::of } else { Facts::without_mentions };
        let before = to_probe.and(earlier.as_ref()).map(facts_of).transpose()?;
        if let Some((before, base)) = before.as_ref().zip(base) {
            require_unchanged_objects(view, before, &changes, &base)?;
        }

        let earlier_text = |file: &str| match earlier.as_ref().map(|earlier| earlier.session().snapshot()) {
            Some(listing) if !listing.is_ignored(file) => listing.read(file).ok().map(|(bytes, _)| text::decode(bytes)),
            _ => session.git()?.file(&base?, file).ok()?.map(text::decode),
        };
        let named = named.into_iter().map(|change| change.path).collect();
        let change =
            Change { changes, before: before.as_ref(), earlier_text: base.is_some().then_some(&earlier_text), named };
        // An earlier step of a job may have left files of any kind.
        let is_left_over = |file: &FileChange| {
            file.kind == ChangeKind::Added && !view.is_source(&file.path) && view.is_untracked(&file.path)
        };
        let is_empty = change.changes.files.iter().all(is_left_over)
            && change.named.is_empty()
            && change.changes.outside.is_empty();
        let is_of_everything = request.is_of_everything || (request.distrusts_no_change && is_empty);
        view.affected_since(base, &change, &Request { is_of_everything, ..request.clone() })
    }
}

/// The commit to compare with. There is none if the changed files are only named.
fn base_of(view: &View, request: &Request) -> Result<Option<CommitId>, Error> {
    if request.base.is_none() && !request.files.is_empty() {
        return Ok(None);
    }
    if request.is_of_everything && request.base.is_none() {
        return Ok(view.session().git().and_then(|git| git.head()));
    }
    let git = view.session().git().ok_or(Error::NothingToCompare)?;
    Ok(Some(match &request.base {
        Some(base) => git.merge_base(base, "HEAD")?,
        None => git.resolve("HEAD")?,
    }))
}

/// A changed file is selected whatever it held, but an unchanged one may have imported a file that is gone.
fn require_unchanged_objects(now: &View, before: &Facts, changes: &Changes, base: &CommitId) -> Result<(), Error> {
    let changed: BTreeSet<&String> =
        changes.files.iter().flat_map(|change| change.from.iter().chain([&change.path])).collect();
    for (file, kind) in &before.unread {
        if *kind == BlindSpotKind::MissingObject && !changed.contains(file) && now.hiding(file).is_none() {
            return Err(Error::MissingObject { commit: base.short(), file: file.clone() });
        }
    }
    Ok(())
}

fn named_changes(view: &View, files: &[String]) -> Vec<FileChange> {
    let snapshot = view.session().snapshot();
    let mut kinds = BTreeMap::new();
    for file in files {
        let mut listed = snapshot.files(&Select::all().under(file));
        listed.extend(snapshot.resolve(file));
        if listed.is_empty() {
            let exists =
                snapshot.disk().is_some_and(|disk| disk.lookup(file) != OnDisk::Absent) || view.hiding(file).is_some();
            kinds.insert(file.as_str(), if exists { ChangeKind::Modified } else { ChangeKind::Deleted });
        }
        kinds.extend(listed.into_iter().map(|file| (file, ChangeKind::Modified)));
    }
    kinds.into_iter().map(|(path, kind)| FileChange { path: path.to_owned(), kind, from: None }).collect()
}
