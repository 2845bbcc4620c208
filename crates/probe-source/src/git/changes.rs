//! The files that differ between a commit and another, or the work tree.
//!
//! gix's `status` runs the clean filters that the repository configures. Its plumbing can do without them, but compares
//! only the index with the work tree: comparing a commit would take a second diff, a merge of the two, and a second walk
//! for the untracked files that the snapshot has already.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use gix::ObjectId;
use gix::index::entry::Flags;
use probe_os::{Kind, Stat};
use probe_sdk::{BlindSpotKind, Globs, path};
use rayon::prelude::*;

use super::line_endings::LineEndings;
use super::tree::{EntryKind, TreeEntry};
use crate::renames::{LARGEST_COMPARED, pair_renames};
use crate::{ChangeKind, CommitId, FileChange, Git, Scope, Snapshot, SourceError, StatMemo};

/// Excluded files are among them, and so are links and submodules.
#[derive(Debug, Default, Clone)]
pub struct Changes {
    /// Sorted by path.
    pub files: Vec<FileChange>,
    /// The changed paths outside the root, from the top of the repository.
    pub outside: Vec<String>,
    /// The submodules among the files that have uncommitted work in them.
    pub dirty_submodules: Vec<String>,
}

/// What stands at a path on one side.
#[derive(Clone, Copy)]
enum Content {
    Blob(ObjectId),
    OnDisk,
}

/// One path from the top of the repository, and what is known of it.
struct Sides<'a> {
    path: Cow<'a, str>,
    old: Option<&'a TreeEntry>,
    staged: Option<&'a gix::index::Entry>,
    /// Its index in the snapshot.
    listed: Option<usize>,
    /// Whether it is listed or tracked now.
    is_present: bool,
}

impl Git {
    pub fn changes_between(&self, old: &CommitId, new: &CommitId) -> Result<Changes, SourceError> {
        let sides = self.differences(Some(old), new)?.into_iter().filter_map(|(old, new)| {
            let content = |entry: &Option<TreeEntry>| Some(Content::Blob(entry.as_ref()?.id));
            let contents = [content(&old), content(&new)];
            Some((old.or(new)?.path, contents))
        });
        Ok(self.describe(sides.collect()))
    }

    /// Committed, staged, unstaged and untracked work alike. `work_tree` supplies the untracked files.
    pub fn changes_since(&self, old: &CommitId, work_tree: &Snapshot) -> Result<Changes, SourceError> {
        let entries = self.entries(old)?;
        let mut paths = self.paths_of_both_sides(&entries, work_tree);
        paths.retain(|sides| !sides.path.ends_with('/'));

        let indexed_at = Stat::at(self.index.path()).map_or(0, |index| index.modified_ns);
        let links: BTreeSet<String> = work_tree.links().into_iter().map(|link| self.in_repository(link)).collect();
        let has_modes = self.with(|repository| repository.config_snapshot().boolean("core.fileMode").unwrap_or(true));
        let compare = |sides: Sides<'_>| {
            let Sides { ref path, old, .. } = sides;
            // A tracked path is gone if a folder on its way has become a link.
            let is_behind_a_link =
                || !links.is_empty() && path::ancestors(path::parent(path)).any(|above| links.contains(above));
            let stat = || match sides.listed {
                Some(index) => work_tree.stat_at(index),
                None => Stat::without_following(&self.top.join(&**path)).ok(),
            };
            let new = (sides.is_present && !is_behind_a_link())
                .then(|| self.present(&sides, stat(), indexed_at, has_modes))
                .flatten();
            let is_same = match (old, new) {
                (Some(old), Some(Content::Blob(id))) => old.id == id,
                (old, new) => old.is_none() && new.is_none(),
            };
            (!is_same).then(|| (path.to_string(), [old.map(|old| Content::Blob(old.id)), new]))
        };
        let mut changes = self.describe(paths.into_par_iter().with_min_len(256).filter_map(compare).collect());
        for submodule in self.dirty_submodules(work_tree) {
            if let Err(place) = changes.files.binary_search_by(|change| change.path.cmp(&submodule)) {
                changes
                    .files
                    .insert(place, FileChange { path: submodule.clone(), kind: ChangeKind::Modified, from: None });
            }
            changes.dirty_submodules.push(submodule);
        }
        Ok(changes)
    }

    /// Every path of the commit's `entries`, of the work tree and of the index, sorted.
    fn paths_of_both_sides<'a>(&'a self, entries: &'a [TreeEntry], work_tree: &'a Snapshot) -> Vec<Sides<'a>> {
        let from_top =
            |file: &'a str| if self.prefix.is_empty() { file.into() } else { self.in_repository(file).into() };
        let present = |path| Sides { path, old: None, staged: None, listed: None, is_present: true };
        let mut all = Vec::with_capacity(3 * entries.len());
        for entry in entries.iter().filter(|entry| entry.is_utf8) {
            all.push(Sides { old: Some(entry), is_present: false, ..present(entry.path.as_str().into()) });
        }
        for (index, file) in work_tree.paths().iter().enumerate() {
            all.push(Sides { listed: Some(index), ..present(from_top(file)) });
        }
        for entry in self.index.entries() {
            let Ok(path) = str::from_utf8(entry.path(&self.index)) else { continue };
            // In a conflict, stage 2 is our side.
            all.push(Sides {
                staged: Some(entry).filter(|entry| matches!(entry.stage_raw(), 0 | 2)),
                ..present(path.into())
            });
        }
        all.extend(work_tree.links().into_iter().map(|link| present(from_top(link))));
        all.extend(self.skipped().keys().map(|path| present(path.into())));
        // It is a few sorted runs, which this sort merges.
        all.sort_by(|left, right| left.path.cmp(&right.path));
        all.dedup_by(|next, kept| {
            let is_same = next.path == kept.path;
            if is_same {
                kept.staged = kept.staged.or(next.staged);
                kept.listed = kept.listed.or(next.listed);
                kept.is_present |= next.is_present;
            }
            is_same
        });
        all
    }

    /// One that cannot be read counts too.
    fn dirty_submodules(&self, work_tree: &Snapshot) -> Vec<String> {
        let mut dirty = Vec::new();
        for hidden in work_tree.hidden().iter().filter(|hidden| hidden.kind == BlindSpotKind::Submodule) {
            let path = self.in_repository(&hidden.path);
            let folder = self.top.join(&path);
            let is_tracked = self.index.entry_by_path(path.as_str().into()).is_some();
            if is_tracked && super::is_repository(&folder) && has_uncommitted_work(&folder).unwrap_or(true) {
                dirty.push(hidden.path.clone());
            }
        }
        dirty
    }

    /// What the work tree has at a path: a blob, if it is the same as the index's or as the old one.
    fn present(&self, sides: &Sides<'_>, found: Option<Stat>, indexed_at: i64, has_modes: bool) -> Option<Content> {
        let Sides { old, staged, .. } = *sides;
        let path = &*sides.path;
        let Some(found) = found else {
            return self.skipped().get(path).copied().map(Content::Blob);
        };
        if found.kind == Some(Kind::Folder) {
            let staged = staged.filter(|entry| entry.mode.is_submodule())?;
            let file = self.top.join(path);
            let checked_out = super::is_repository(&file).then(|| Git::open(&file).ok()??.head()).flatten();
            return Some(Content::Blob(checked_out.map_or(staged.id, |commit| commit.0)));
        }
        if has_modes
            && cfg!(unix)
            && found.kind == Some(Kind::File)
            && old.is_some_and(|old| (old.kind == EntryKind::Executable) != found.is_executable)
        {
            return Some(Content::OnDisk);
        }
        // As in git, the index vouches for a file whose stamp it holds, unless it was written in the same instant.
        let vouches = |entry: &&gix::index::Entry| {
            let times = [found.modified_ns, found.changed_ns];
            let recorded = [entry.stat.mtime, entry.stat.ctime]
                .map(|time| i64::from(time.secs) * 1_000_000_000 + i64::from(time.nsecs));
            times == recorded && times.iter().all(|time| *time < indexed_at) && entry.stat.size == found.size as u32
        };
        if let Some(entry) = staged.filter(vouches).filter(|entry| !entry.flags.contains(Flags::INTENT_TO_ADD)) {
            return Some(Content::Blob(entry.id));
        }
        let is_old = |old: &&TreeEntry| {
            let Some(size) = self
                .blob_size(old.id)
                .ok()
                .filter(|_| (old.kind == EntryKind::Link) == (found.kind == Some(probe_os::Kind::Link)))
            else {
                return false;
            };
            let bytes = (size..=2 * size).contains(&found.size).then(|| self.read_on_disk(path)).flatten();
            bytes.zip(self.blob(old.id).ok()).is_some_and(|(now, then)| now == then || self.as_added(path, now) == then)
        };
        Some(old.filter(is_old).map_or(Content::OnDisk, |old| Content::Blob(old.id)))
    }

    /// The blob that adding the file with this content would make, as far as line endings go.
    fn as_added(&self, file: &str, content: Vec<u8>) -> Vec<u8> {
        if !content.contains(&b'\r') {
            return content;
        }
        let attributes =
            |folder: &str| Some((folder.to_owned(), self.read_on_disk(&path::child(folder, ".gitattributes"))?));
        let files = path::ancestors(path::parent(file)).filter_map(attributes).collect();
        LineEndings::new(self, files).of(file).to_blob(content)
    }

    fn staged(&self, path: &str) -> Option<Vec<u8>> {
        let entry =
            self.index.entry_by_path(path.into()).filter(|entry| !entry.flags.contains(Flags::INTENT_TO_ADD))?;
        (self.blob_size(entry.id).ok()? <= LARGEST_COMPARED).then(|| self.blob(entry.id).ok())?
    }

    fn read_on_disk(&self, path: &str) -> Option<Vec<u8>> {
        let file = self.top.join(path);
        match fs::read_link(&file) {
            Ok(target) => Some(target.into_os_string().into_encoded_bytes()),
            Err(_) => file.is_file().then(|| fs::read(file).ok())?,
        }
    }

    fn describe(&self, sides: Vec<(String, [Option<Content>; 2])>) -> Changes {
        let mut changes = Changes::default();
        let mut contents = BTreeMap::new();
        for (path, [old, new]) in &sides {
            let Some(inside) = self.below_root(path) else {
                changes.outside.push(path.clone());
                continue;
            };
            let kind = match (old, new) {
                (None, _) => ChangeKind::Added,
                (_, None) => ChangeKind::Deleted,
                _ => ChangeKind::Modified,
            };
            contents.insert(inside, (path, old.or(*new)));
            changes.files.push(FileChange { path: inside.to_owned(), kind, from: None });
        }
        changes.files = pair_renames(changes.files, |change| match contents[change.path.as_str()] {
            (_, Some(Content::Blob(id))) => {
                (self.blob_size(id).ok()? <= LARGEST_COMPARED).then(|| self.blob(id).ok())?
            }
            // After `git mv` and an edit, it is the staged content that shows the rename.
            (path, _) if let Some(staged) = self.staged(path) => Some(staged),
            (path, _) => (self.top.join(path).symlink_metadata().ok()?.len() <= LARGEST_COMPARED)
                .then(|| self.read_on_disk(path))?,
        });
        changes
    }
}

fn has_uncommitted_work(folder: &Path) -> Option<bool> {
    let git = Arc::new(Git::open(folder).ok()??);
    let scope = Scope { exclude: Globs::default(), own_folders: Vec::new(), max_file_bytes: 0 };
    let memo = Arc::new(StatMemo::from_bytes(Vec::new()));
    let work_tree = Snapshot::of_work_tree(folder, Some(git.clone()), scope, memo).ok()?;
    Some(!git.changes_since(&git.head()?, &work_tree).ok()?.files.is_empty())
}
