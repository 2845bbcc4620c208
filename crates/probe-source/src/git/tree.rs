//! Trees and blobs.

use std::collections::BTreeMap;

use gix::ObjectId;
use gix::index::entry::{Flags, Mode};
use gix::objs::tree::EntryKind as GitKind;
use probe_sdk::host::{FETCH_MISSING_OBJECTS, ReadFault};
use probe_sdk::path;
use rayon::prelude::*;

use crate::{CommitId, Git, SourceError};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum EntryKind {
    File,
    Executable,
    Link,
    Submodule,
}

impl EntryKind {
    pub(crate) fn is_file(self) -> bool {
        matches!(self, Self::File | Self::Executable)
    }
}

/// Anything in a tree but a folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct TreeEntry {
    pub(crate) path: String,
    pub(crate) id: ObjectId,
    pub(crate) kind: EntryKind,
    pub(crate) is_utf8: bool,
}

/// An entry of one tree. Without a kind, it is a folder.
#[derive(Clone, PartialEq)]
struct Child {
    name: Vec<u8>,
    id: ObjectId,
    kind: Option<EntryKind>,
}

/// The old and the new entry at one path.
pub(crate) type Difference = (Option<TreeEntry>, Option<TreeEntry>);

/// Git's own default. It keeps a crafted tree from exhausting the stack.
const DEEPEST: usize = 2048;

impl Git {
    /// Every entry of a commit, by its path from the top of the repository, sorted.
    pub(crate) fn entries(&self, commit: &CommitId) -> Result<Vec<TreeEntry>, SourceError> {
        let added = self.differences(None, commit)?.into_iter().filter_map(|(_, new)| new);
        let mut entries: Vec<TreeEntry> = added.collect();
        entries.sort_by(|left, right| left.path.cmp(&right.path));
        Ok(entries)
    }

    /// The entries of the tree `id`, if git's index says that it has just that tree at `folder`. It saves reading every tree below.
    fn entries_in_index(&self, folder: &str, id: ObjectId) -> Option<Vec<TreeEntry>> {
        let mut tree = self.index.tree()?;
        for name in folder.split('/').filter(|name| !name.is_empty()) {
            tree = tree.children.iter().find(|child| child.name.as_slice() == name.as_bytes())?;
        }
        let count = tree.num_entries.filter(|_| tree.id == id)?;
        let staged = self.index.prefixed_entries(path::child(folder, "").as_str().into())?;
        let entry = |staged: &gix::index::Entry| {
            let kind = match staged.mode {
                _ if staged.stage_raw() != 0 || staged.flags.contains(Flags::INTENT_TO_ADD) => return None,
                Mode::FILE => EntryKind::File,
                Mode::FILE_EXECUTABLE => EntryKind::Executable,
                Mode::SYMLINK => EntryKind::Link,
                Mode::COMMIT => EntryKind::Submodule,
                _ => return None,
            };
            let path = str::from_utf8(staged.path(&self.index)).ok()?;
            let is_safe = path.as_bytes().split(|&byte| byte == b'/').all(is_plain);
            is_safe.then(|| TreeEntry { path: path.to_owned(), id: staged.id, kind, is_utf8: true })
        };
        (staged.len() == count as usize).then(|| staged.par_iter().with_min_len(1024).map(entry).collect())?
    }

    /// The entries that differ between two commits. Folders that are the same are not read.
    pub(crate) fn differences(&self, old: Option<&CommitId>, new: &CommitId) -> Result<Vec<Difference>, SourceError> {
        let trees = [old.map(|old| self.tree_of(old)).transpose()?, Some(self.tree_of(new)?)];
        self.compare_trees(String::new(), trees)
    }

    /// Every entry of the tree `id`, which is the folder `folder`.
    pub(super) fn entries_of_tree(&self, folder: &str, id: ObjectId) -> Result<Vec<TreeEntry>, SourceError> {
        Ok(self.compare_trees(folder.to_owned(), [None, Some(id)])?.into_iter().filter_map(|(_, new)| new).collect())
    }

    /// gix's diff of trees takes one thread, has no limit on depth, and passes on names such as `..`.
    fn compare_trees(&self, folder: String, trees: [Option<ObjectId>; 2]) -> Result<Vec<Difference>, SourceError> {
        let mut pending = vec![(folder, true, trees)];
        let mut differences = Vec::new();
        for _ in 0..DEEPEST {
            let compare = |(folder, is_utf8, trees): (String, bool, [Option<ObjectId>; 2])| {
                if let [None, Some(id)] = trees
                    && let Some(entries) = self.entries_in_index(&folder, id)
                {
                    return Ok((Vec::new(), entries.into_iter().map(|entry| (None, Some(entry))).collect()));
                }
                let mut children: BTreeMap<(Vec<u8>, bool), [Option<Child>; 2]> = BTreeMap::new();
                for (side, tree) in trees.into_iter().enumerate() {
                    for child in tree.map(|tree| self.children(tree)).transpose()?.into_iter().flatten() {
                        let key = (child.name.clone(), child.kind.is_none());
                        children.entry(key).or_default()[side] = Some(child);
                    }
                }
                let mut folders = Vec::new();
                let mut files = Vec::new();
                for ((name, is_folder), [old, new]) in children.into_iter().filter(|(_, [old, new])| old != new) {
                    let is_utf8 = is_utf8 && str::from_utf8(&name).is_ok();
                    let path = path::child(&folder, &String::from_utf8_lossy(&name));
                    let entry =
                        |child: Child| Some(TreeEntry { path: path.clone(), id: child.id, kind: child.kind?, is_utf8 });
                    if is_folder {
                        folders.push((path, is_utf8, [old, new].map(|child| Some(child?.id))));
                    } else {
                        files.push((old.and_then(entry), new.and_then(entry)));
                    }
                }
                Ok((folders, files))
            };
            let level = std::mem::take(&mut pending).into_par_iter().map(compare);
            for (folders, files) in level.collect::<Result<Vec<_>, SourceError>>()? {
                pending.extend(folders);
                differences.extend(files);
            }
            if pending.is_empty() {
                return Ok(differences);
            }
        }
        Err(SourceError(format!("a commit's folders nest more than {DEEPEST} deep; choose another commit")))
    }

    /// A file of a commit, by its path from the root. Links are followed while they stay inside the root.
    pub fn file(&self, commit: &CommitId, file: &str) -> Result<Option<Vec<u8>>, SourceError> {
        let top = self.tree_of(commit)?;
        let target_of = |place: &str| {
            let link = self.find(top, place).ok()?.filter(|found| found.kind == Some(EntryKind::Link))?;
            Some(
                String::from_utf8(self.blob(link.id).ok()?)
                    .ok()
                    .and_then(|target| path::join(path::parent(place), &target)),
            )
        };
        let found =
            crate::snapshot::follow_links(file, target_of).map(|real| self.find(top, &real)).transpose()?.flatten();
        let read = |found: Child| self.blob(found.id).map_err(|fault| SourceError(fault.at(file).to_string()));
        found.filter(|found| found.kind.is_some_and(EntryKind::is_file)).map(read).transpose()
    }

    fn find(&self, top: ObjectId, file: &str) -> Result<Option<Child>, SourceError> {
        let mut found = Child { name: Vec::new(), id: top, kind: None };
        for name in self.in_repository(file).split('/') {
            let children = if found.kind.is_none() { self.children(found.id)? } else { Vec::new() };
            let Some(child) = children.into_iter().find(|child| child.name == name.as_bytes()) else { return Ok(None) };
            found = child;
        }
        Ok(Some(found))
    }

    pub(crate) fn blob(&self, id: ObjectId) -> Result<Vec<u8>, ReadFault> {
        self.with(|repository| Ok(repository.find_blob(id).map_err(|_| ReadFault::MissingObject)?.take_data()))
    }

    pub(crate) fn blob_size(&self, id: ObjectId) -> Result<u64, ReadFault> {
        self.with(|repository| Ok(repository.find_header(id).map_err(|_| ReadFault::MissingObject)?.size()))
    }

    fn tree_of(&self, commit: &CommitId) -> Result<ObjectId, SourceError> {
        self.with(|repository| {
            let found = repository.find_commit(commit.0).map_err(damaged)?;
            Ok(found.tree_id().map_err(damaged)?.detach())
        })
    }

    fn children(&self, tree: ObjectId) -> Result<Vec<Child>, SourceError> {
        self.with(|repository| {
            let tree = repository.find_tree(tree).map_err(damaged)?;
            let child = |entry: gix::objs::tree::EntryRef<'_>| {
                let kind = match entry.mode.kind() {
                    GitKind::Tree => None,
                    GitKind::Blob => Some(EntryKind::File),
                    GitKind::BlobExecutable => Some(EntryKind::Executable),
                    GitKind::Link => Some(EntryKind::Link),
                    GitKind::Commit => Some(EntryKind::Submodule),
                };
                Child { name: entry.filename.to_vec(), id: entry.oid.to_owned(), kind }
            };
            let entries = tree.decode().map_err(damaged)?.entries;
            Ok(entries.into_iter().filter(|entry| is_plain(entry.filename)).map(child).collect())
        })
    }
}

/// Git refuses to check out other names, and they could lead out of a folder.
fn is_plain(name: &[u8]) -> bool {
    !matches!(name, b"" | b"." | b"..") && !name.eq_ignore_ascii_case(b".git") && !name.contains(&b'/')
}

pub(super) fn damaged(error: impl std::fmt::Display) -> SourceError {
    SourceError(format!(
        "cannot read git's objects: {error}; in a partial clone {FETCH_MISSING_OBJECTS}, and otherwise see `git fsck`"
    ))
}
