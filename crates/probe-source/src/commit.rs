//! The snapshot of a commit, read straight from git's objects. It answers as a clean checkout would.

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{fs, io};

use probe_sdk::host::ReadFault;
use probe_sdk::{BlindSpotKind, Digest, Hasher, path};
use rayon::prelude::*;

use crate::disk::{Checkout, Kind, Pruned};
use crate::git::line_endings::{Conversion, LineEndings};
use crate::git::tree::{EntryKind, TreeEntry};
use crate::ignores::Ignores;
use crate::snapshot::{Listing, Origin};
use crate::{CommitId, Git, Hidden, Scope, Snapshot, SourceError, environments};

/// The files of one commit below the root.
pub struct CommitFiles {
    git: Arc<Git>,
    scope: Scope,
    /// Sorted by path.
    entries: Vec<TreeEntry>,
    /// Each entry's digest and size, once they are known.
    contents: Vec<OnceLock<(Digest, u64)>>,
    learnt: Mutex<Vec<usize>>,
    line_endings: LineEndings,
    ignores: Ignores,
    pruned: Pruned,
}

impl Snapshot {
    pub fn of_commit(git: Arc<Git>, commit: &CommitId, scope: Scope) -> Result<Self, SourceError> {
        let whole = git.entries(commit)?;
        let rules = |name: &str| {
            let files = whole.iter().filter(|entry| entry.kind.is_file() && path::file_name(&entry.path) == name);
            files.filter_map(|entry| Some((path::parent(&entry.path).to_owned(), git.blob(entry.id).ok()?))).collect()
        };
        let ignores = Ignores::of_commit(git.clone(), rules(".gitignore"));
        let line_endings = LineEndings::new(&git, rules(".gitattributes"));
        let inside = |entry: TreeEntry| Some(TreeEntry { path: git.below_root(&entry.path)?.to_owned(), ..entry });
        let entries: Vec<TreeEntry> = whole.into_iter().filter_map(inside).collect();
        let mut files = CommitFiles {
            contents: entries.iter().map(|_| OnceLock::new()).collect(),
            learnt: Mutex::default(),
            pruned: Pruned::default(),
            git,
            scope,
            entries,
            line_endings,
            ignores,
        };
        let mut listing;
        (listing, files.pruned) = files.list();
        // Without these rules, a missing file cannot be told from an ignored one.
        for entry in files.entries.iter().filter(|entry| path::file_name(&entry.path) == ".gitignore") {
            if let Err(fault) = files.git.blob_size(entry.id) {
                listing.hidden.push(Hidden::folder(entry.path.clone(), fault.kind(), fault.to_string()));
            }
        }
        Ok(Self::new(listing, Box::new(files)))
    }
}

impl CommitFiles {
    /// Takes the digests of blobs that were read before from `known`, which has what [`learnt`](Self::learnt) gave.
    pub fn recall<'a>(&self, known: impl Fn(Digest) -> Option<&'a [u8]> + Sync) {
        self.entries.par_iter().zip(&self.contents).for_each(|(entry, content)| {
            let recalled = known(self.memo_key(entry)).and_then(<[u8]>::split_first_chunk);
            if let Some((digest, Ok(size))) = recalled.map(|(digest, size)| (digest, size.try_into())) {
                content.get_or_init(|| (Digest::from_bytes(*digest), u64::from_le_bytes(size)));
            }
        });
    }

    /// A key and a value for each blob that has been read since the last call.
    pub fn learnt(&self) -> Vec<(Digest, Vec<u8>)> {
        let learnt = std::mem::take(&mut *self.learnt.lock().unwrap_or_else(PoisonError::into_inner));
        let record = |index: usize| {
            let (digest, size) = self.contents[index].get()?;
            Some((self.memo_key(&self.entries[index]), [digest.as_ref(), &size.to_le_bytes()].concat()))
        };
        learnt.into_iter().filter_map(record).collect()
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.path.as_str())
    }

    /// Writes what is below `folder` into the same place below `target`, where nothing may be yet.
    pub fn lay_out(&self, folder: &str, target: &Path) -> io::Result<()> {
        let write = |entry: &TreeEntry| {
            let file = probe_os::below(target, &entry.path)?;
            fs::create_dir_all(if entry.kind == EntryKind::Submodule {
                &file
            } else {
                file.parent().unwrap_or(target)
            })?;
            let bytes = || self.checked_out(entry).map_err(|fault| io::Error::other(fault.at(&entry.path)));
            match entry.kind {
                EntryKind::Submodule => Ok(()),
                EntryKind::Link => probe_os::create_link(&String::from_utf8_lossy(&bytes()?), &file),
                kind => {
                    let mut created = probe_os::create_file(&file, kind == EntryKind::Executable)?;
                    io::Write::write_all(&mut created, &bytes()?)
                }
            }
        };
        // Links come last, and never behind one another, so that nothing is written through one.
        let (links, others): (Vec<_>, Vec<_>) =
            self.below(folder).iter().partition(|entry| entry.kind == EntryKind::Link);
        others.into_par_iter().try_for_each(write)?;
        let is_clear = |link: &&TreeEntry| !path::ancestors(&link.path).any(|above| target.join(above).is_symlink());
        links.into_iter().filter(is_clear).try_for_each(write)
    }

    fn list(&self) -> (Listing, Pruned) {
        let mut listing = Listing::default();
        let mut pruned = Pruned { environments: self.environments(), ..Pruned::default() };
        for entry in &self.entries {
            let path = &entry.path;
            if pruned.environments.iter().any(|folder| path::is_inside(path, folder)) {
                continue;
            }
            let ends = path.match_indices('/').map(|(slash, _)| slash).chain([path.len()]);
            let hides = |above: &&str| self.is_never_listed(above, path::file_name(above));
            let hidden = ends.clone().map(|end| &path[..end]).find(hides);
            let excluded = self.scope.exclude.outermost(path);
            match (excluded, entry.kind) {
                _ if hidden.is_some_and(|hidden| excluded.is_none_or(|excluded| hidden.len() <= excluded.len())) => {}
                (Some(folder), _) if folder != path => pruned.folders.push(folder.to_owned()),
                (Some(_), kind) => pruned.files.extend(kind.is_file().then(|| path.clone())),
                _ if !entry.is_utf8 => {
                    let end = ends.clone().find(|&end| path[..end].contains('\u{fffd}')).unwrap_or(path.len());
                    listing.hidden.push(Hidden::not_utf8(path[..end].to_owned(), end < path.len()));
                }
                (_, EntryKind::Submodule) => {
                    listing.hidden.push(Hidden::submodule(path.clone()));
                    pruned.repositories.push(path.clone());
                }
                // It could lead to a file or a folder of any kind.
                (_, EntryKind::Link) if self.git.blob_size(entry.id).is_err() => {
                    let cause = ReadFault::MissingObject.to_string();
                    listing.hidden.push(Hidden::folder(path.clone(), BlindSpotKind::MissingObject, cause));
                }
                (_, EntryKind::Link) => {
                    listing.links.extend(self.link_target(path).map(|target| (path.clone(), target)))
                }
                _ => listing.files.push(path.clone()),
            }
        }
        listing.hidden.dedup();
        pruned.folders.dedup();
        (listing, pruned)
    }

    /// The folders that hold a virtual environment and nothing else.
    fn environments(&self) -> Vec<String> {
        let mut folders = Vec::new();
        for entry in &self.entries {
            let marked =
                environments::MARKERS.iter().find_map(|marker| entry.path.strip_suffix(marker)?.strip_suffix('/'));
            if let Some(folder) = marked.filter(|_| entry.kind.is_file()) {
                let children = self.child_paths(folder);
                if environments::fills(folder, children.iter().map(|(child, _)| path::file_name(child))) {
                    folders.push(folder.to_owned());
                }
            }
        }
        folders
    }

    fn find(&self, path: &str) -> Option<usize> {
        self.entries.binary_search_by(|entry| entry.path.as_str().cmp(path)).ok()
    }

    fn below(&self, folder: &str) -> &[TreeEntry] {
        let prefix = path::child(folder, "");
        let rest = &self.entries[self.entries.partition_point(|entry| entry.path < prefix)..];
        &rest[..rest.partition_point(|entry| entry.path.starts_with(&prefix))]
    }

    fn conversion(&self, entry: &TreeEntry) -> Option<Conversion> {
        self.line_endings.on_checkout(&self.git.in_repository(&entry.path)).filter(|_| entry.kind.is_file())
    }

    fn memo_key(&self, entry: &TreeEntry) -> Digest {
        Hasher::new()
            .add(entry.id.as_bytes())
            .add([self.conversion(entry).map_or(0, |conversion| 1 + u8::from(conversion.is_automatic()))])
            .finish()
    }

    fn checked_out(&self, entry: &TreeEntry) -> Result<Vec<u8>, ReadFault> {
        let blob = self.git.blob(entry.id)?;
        Ok(match self.conversion(entry) {
            Some(conversion) => conversion.to_work_tree(blob),
            None => blob,
        })
    }
}

impl Origin for CommitFiles {
    fn read(&self, path: &str) -> Result<(Vec<u8>, Digest), ReadFault> {
        let index = self.find(path).filter(|&index| self.entries[index].kind.is_file()).ok_or(ReadFault::NotFound)?;
        let entry = &self.entries[index];
        let limit = self.scope.max_file_bytes;
        let fits = self.git.blob_size(entry.id)? <= limit;
        let bytes = fits.then(|| self.checked_out(entry)).transpose()?.filter(|bytes| bytes.len() as u64 <= limit);
        let bytes = bytes.ok_or(ReadFault::TooLarge { limit })?;
        let digest = Digest::of(&bytes);
        if self.contents[index].set((digest, bytes.len() as u64)).is_ok() {
            self.learnt.lock().unwrap_or_else(PoisonError::into_inner).push(index);
        }
        Ok((bytes, digest))
    }

    fn known_digest(&self, path: &str, _: &dyn Fn() -> Option<probe_os::Stat>) -> Option<Digest> {
        let (digest, size) = self.contents[self.find(path)?].get()?;
        (*size <= self.scope.max_file_bytes).then_some(*digest)
    }

    fn is_ignored(&self, path: &str) -> bool {
        self.leaves_out(path)
    }

    fn checkout(&self) -> Option<&dyn Checkout> {
        Some(self)
    }

    fn commit(&self) -> Option<&CommitFiles> {
        Some(self)
    }
}

impl Checkout for CommitFiles {
    fn scope(&self) -> &Scope {
        &self.scope
    }

    fn ignores(&self) -> &Ignores {
        &self.ignores
    }

    fn pruned(&self) -> Option<&Pruned> {
        Some(&self.pruned)
    }

    fn link_target(&self, path: &str) -> Option<Option<String>> {
        let entry = Some(&self.entries[self.find(path)?]).filter(|entry| entry.kind == EntryKind::Link)?;
        let target = String::from_utf8(self.git.blob(entry.id).ok()?).ok();
        Some(target.and_then(|target| path::join(path::parent(path), &target)))
    }

    fn kind(&self, path: &str) -> Option<Kind> {
        match self.find(path).map(|index| self.entries[index].kind) {
            Some(EntryKind::Link) => Some(Kind::Link),
            Some(EntryKind::Submodule) => Some(Kind::Folder),
            Some(_) => Some(Kind::File),
            None => (path.is_empty() || !self.below(path).is_empty()).then_some(Kind::Folder),
        }
    }

    fn child_paths(&self, folder: &str) -> Vec<(String, Kind)> {
        let start = path::child(folder, "").len();
        let end = |path: &str| path[start..].find('/').map_or(path.len(), |slash| start + slash);
        let mut children: Vec<&str> = self.below(folder).iter().map(|entry| &entry.path[..end(&entry.path)]).collect();
        children.dedup();
        children.into_iter().filter_map(|child| Some((child.to_owned(), self.kind(child)?))).collect()
    }
}
