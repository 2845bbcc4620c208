//! The snapshot of a folder on disk.

mod folder;
mod ignores;
mod unlisted;
mod walk;

use std::io::Read;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use probe_sdk::host::ReadFault;
use probe_sdk::{Digest, path};
use rustix::fs::{AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;

use self::ignores::Ignores;
use crate::snapshot::Origin;
use crate::{Git, Globs, Snapshot, SourceError, Stamp, StatMemo};

pub struct WorkTreeOptions {
    pub git: Option<Arc<Git>>,
    pub exclude: Globs,
    /// The output and cache folders, which are never part of a snapshot.
    pub own_folders: Vec<PathBuf>,
    pub max_file_bytes: u64,
    pub memo: Arc<StatMemo>,
}

/// A work tree, including the files that are not listed.
pub struct Disk {
    root: PathBuf,
    handle: OwnedFd,
    options: WorkTreeOptions,
    own_folders: Vec<String>,
    ignores: Ignores,
    trusts_folder_stamps: bool,
    pruned: OnceLock<walk::Pruned>,
}

impl Snapshot {
    /// Lists the work tree at `root`, which must be a canonical path.
    pub fn of_work_tree(root: &Path, options: WorkTreeOptions) -> Result<Self, SourceError> {
        let unreadable = |error: Errno| {
            SourceError(format!("cannot read {}: {}; check its permissions", root.display(), describe(error)))
        };
        let handle = rustix::fs::open(root, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())
            .map_err(unreadable)?;
        let inside = |folder: &PathBuf| Some(folder.strip_prefix(root).ok()?.to_str()?.to_owned());
        let disk = Disk {
            root: root.to_owned(),
            trusts_folder_stamps: folder::stamps_are_reliable(&handle),
            handle,
            own_folders: options.own_folders.iter().filter_map(inside).collect(),
            ignores: Ignores::new(root, options.git.clone()),
            options,
            pruned: OnceLock::new(),
        };
        let (listing, pruned) = walk::list(&disk);
        disk.pruned.get_or_init(|| pruned);
        Ok(Self::new(listing, Box::new(disk)))
    }
}

impl Disk {
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Whether an entry is left out of every listing, tracked or not.
    fn is_never_listed(&self, path: &str, name: &str) -> bool {
        matches!(name, ".git" | "node_modules" | ".probe") || self.own_folders.iter().any(|folder| folder == path)
    }

    /// The target of the link at `path` as a path from the root, with an inner `None` for one that
    /// leaves the root.
    fn link_target(&self, path: &str) -> Option<Option<String>> {
        let target = rustix::fs::readlinkat(&self.handle, path, Vec::new()).ok()?;
        let Ok(target) = target.to_str() else { return Some(None) };
        Some(match Path::new(target).strip_prefix(&self.root) {
            Ok(inside) => inside.to_str().and_then(|inside| path::join("", inside)),
            Err(_) => path::join(path::parent(path), target),
        })
    }

    fn stat(&self, path: &str) -> Result<rustix::fs::Stat, Errno> {
        rustix::fs::statat(&self.handle, if path.is_empty() { "." } else { path }, AtFlags::SYMLINK_NOFOLLOW)
    }
}

impl Origin for Disk {
    fn read(&self, path: &str) -> Result<(Vec<u8>, Digest), ReadFault> {
        let fault = |error: Errno| match error {
            Errno::NOENT | Errno::NOTDIR => ReadFault::NotFound,
            _ => ReadFault::Unreadable(describe(error)),
        };
        // Since the listing, the file may have become a link, or a pipe that would block.
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file = rustix::fs::openat(&self.handle, path, flags, Mode::empty()).map_err(fault)?;
        let stat = rustix::fs::fstat(&file).map_err(fault)?;
        let (size, limit) = (stat.st_size as u64, self.options.max_file_bytes);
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
        self.options.memo.put(&Stamp::of(&stat), digest.as_bytes());
        Ok((bytes, digest))
    }

    fn known_digest(&self, path: &str) -> Option<Digest> {
        if self.options.memo.is_empty() {
            return None;
        }
        let stat = self.stat(path).ok().filter(|stat| stat.st_size as u64 <= self.options.max_file_bytes)?;
        let is_file = FileType::from_raw_mode(stat.st_mode) == FileType::RegularFile;
        let digest = self.options.memo.get(&Stamp::of(&stat)).filter(|_| is_file)?;
        digest.try_into().ok().map(Digest::from_bytes)
    }

    fn is_ignored(&self, path: &str) -> bool {
        let in_submodule = || {
            let mut submodules = self.pruned.get().into_iter().flat_map(|pruned| &pruned.repositories);
            submodules.any(|folder| path::is_inside(path, folder))
        };
        path::ancestors(path).any(|above| self.is_never_listed(above, path::file_name(above)))
            || self.options.exclude.matches(path)
            || self.ignores.is_ignored(path, false)
            || in_submodule()
    }

    fn disk(&self) -> Option<&Disk> {
        Some(self)
    }
}

fn describe(error: Errno) -> String {
    std::io::Error::from(error).kind().to_string()
}
