//! The snapshot of a folder on disk.

mod folder;
mod walk;

use std::io::Read;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use probe_sdk::host::ReadFault;
use probe_sdk::{Digest, path};
use rustix::fs::{AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;

use crate::disk::{Checkout, Kind, Pruned};
use crate::ignores::Ignores;
use crate::snapshot::Origin;
use crate::{Git, Scope, Snapshot, SourceError, Stamp, StatMemo, hidden};

struct WorkTree {
    root: PathBuf,
    handle: OwnedFd,
    scope: Scope,
    memo: Arc<StatMemo>,
    ignores: Ignores,
    trusts_folder_stamps: bool,
    pruned: OnceLock<Pruned>,
}

impl Snapshot {
    /// Lists the work tree at `root`, which must be a canonical path.
    pub fn of_work_tree(
        root: &Path,
        git: Option<Arc<Git>>,
        scope: Scope,
        memo: Arc<StatMemo>,
    ) -> Result<Self, SourceError> {
        let unreadable = |error: Errno| {
            SourceError(format!("cannot read {}: {}; check its permissions", root.display(), describe(error)))
        };
        let handle = rustix::fs::open(root, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())
            .map_err(unreadable)?;
        let disk = WorkTree {
            root: root.to_owned(),
            trusts_folder_stamps: folder::stamps_are_reliable(&handle),
            handle,
            ignores: Ignores::new(root, git.clone()),
            scope,
            memo,
            pruned: OnceLock::new(),
        };
        let (mut listing, pruned) = walk::list(&disk);
        if let Some(git) = git.filter(|_| disk.ignores.is_in_git()) {
            let skipped: Vec<&str> = git.skipped().keys().filter_map(|path| git.below_root(path)).collect();
            listing.hidden.extend(hidden::left_out(&disk, &listing, &skipped));
        }
        disk.pruned.get_or_init(|| pruned);
        Ok(Self::new(listing, Box::new(disk)))
    }
}

impl Checkout for WorkTree {
    fn scope(&self) -> &Scope {
        &self.scope
    }

    fn ignores(&self) -> &Ignores {
        &self.ignores
    }

    fn pruned(&self) -> Option<&Pruned> {
        self.pruned.get()
    }

    fn link_target(&self, path: &str) -> Option<Option<String>> {
        let target = rustix::fs::readlinkat(&self.handle, path, Vec::new()).ok()?;
        let Ok(target) = target.to_str() else { return Some(None) };
        Some(match Path::new(target).strip_prefix(&self.root) {
            Ok(inside) => inside.to_str().and_then(|inside| path::join("", inside)),
            Err(_) => path::join(path::parent(path), target),
        })
    }

    fn kind(&self, path: &str) -> Option<Kind> {
        match FileType::from_raw_mode(self.stat(path).ok()?.st_mode) {
            FileType::RegularFile => Some(Kind::File),
            FileType::Directory => Some(Kind::Folder),
            FileType::Symlink => Some(Kind::Link),
            _ => None,
        }
    }

    fn child_paths(&self, folder: &str) -> Vec<(String, Kind)> {
        let Ok(entries) = self.entries(folder) else { return Vec::new() };
        entries
            .iter()
            .filter_map(|(name, kind)| Some((path::child(folder, str::from_utf8(name).ok()?), kind)))
            .collect()
    }
}

impl WorkTree {
    fn stat(&self, path: &str) -> Result<rustix::fs::Stat, Errno> {
        rustix::fs::statat(&self.handle, if path.is_empty() { "." } else { path }, AtFlags::SYMLINK_NOFOLLOW)
    }
}

impl Origin for WorkTree {
    fn read(&self, path: &str) -> Result<(Vec<u8>, Digest), ReadFault> {
        let fault = |error: Errno| match error {
            Errno::NOENT | Errno::NOTDIR => ReadFault::NotFound,
            _ => ReadFault::Unreadable(describe(error)),
        };
        // Since the listing, the file may have become a link, or a pipe that would block.
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file = rustix::fs::openat(&self.handle, path, flags, Mode::empty()).map_err(fault)?;
        let stat = rustix::fs::fstat(&file).map_err(fault)?;
        let (size, limit) = (stat.st_size as u64, self.scope.max_file_bytes);
        if FileType::from_raw_mode(stat.st_mode) != FileType::RegularFile {
            return Err(ReadFault::NotFound);
        } else if size > limit {
            return Err(ReadFault::TooLarge { limit });
        }
        let mut bytes = Vec::with_capacity(size as usize);
        // Stopping at the size saves a system call. If the file grew, its stamp is already outdated.
        let read = std::fs::File::from(file).take(size).read_to_end(&mut bytes);
        read.map_err(|error| ReadFault::Unreadable(error.kind().to_string()))?;
        let digest = Digest::of(&bytes);
        self.memo.put(&Stamp::of(&stat), digest.as_bytes());
        Ok((bytes, digest))
    }

    fn known_digest(&self, path: &str) -> Option<Digest> {
        if self.memo.is_empty() {
            return None;
        }
        let stat = self.stat(path).ok().filter(|stat| stat.st_size as u64 <= self.scope.max_file_bytes)?;
        let is_file = FileType::from_raw_mode(stat.st_mode) == FileType::RegularFile;
        let digest = self.memo.get(&Stamp::of(&stat)).filter(|_| is_file)?;
        digest.try_into().ok().map(Digest::from_bytes)
    }

    fn is_ignored(&self, path: &str) -> bool {
        self.leaves_out(path)
    }

    fn checkout(&self) -> Option<&dyn Checkout> {
        Some(self)
    }
}

fn describe(error: Errno) -> String {
    std::io::Error::from(error).kind().to_string()
}
