//! Trees and blobs.

use std::collections::BTreeMap;

use gix::ObjectId;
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
            // Git refuses to check out such names, and they could lead out of a folder.
            let is_plain = |name: &[u8]| {
                !matches!(name, b"" | b"." | b"..") && !name.eq_ignore_ascii_case(b".git") && !name.contains(&b'/')
            };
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

pub(super) fn damaged(error: impl std::fmt::Display) -> SourceError {
    SourceError(format!(
        "cannot read git's objects: {error}; in a partial clone {FETCH_MISSING_OBJECTS}, and otherwise see `git fsck`"
    ))
}
