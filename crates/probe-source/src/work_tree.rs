//! The snapshot of a folder on disk.

mod folder;
mod spelling;
mod walk;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use probe_os::{Folder, Stat};
use probe_sdk::host::ReadFault;
use probe_sdk::{Digest, path};

use self::spelling::Spelling;
use crate::disk::{Checkout, Kind, Pruned};
use crate::ignores::Ignores;
use crate::snapshot::Origin;
use crate::{Git, Scope, Snapshot, SourceError, Stamp, StatMemo, hidden};

struct WorkTree {
    root: PathBuf,
    handle: Folder,
    /// Only on a file system that ignores case.
    spelling: Option<Spelling>,
    scope: Scope,
    memo: Arc<StatMemo>,
    ignores: Ignores,
    trusts_folder_stamps: bool,
    pruned: OnceLock<Pruned>,
    device: u64,
    has_other_device: AtomicBool,
}

impl Snapshot {
    /// Lists the work tree at `root`, which must be a canonical path.
    pub fn of_work_tree(
        root: &Path,
        git: Option<Arc<Git>>,
        scope: Scope,
        memo: Arc<StatMemo>,
    ) -> Result<Self, SourceError> {
        let unreadable = |error: io::Error| {
            SourceError(format!("cannot read {}: {}; check its permissions", root.display(), error.kind()))
        };
        let handle = Folder::open(root).map_err(unreadable)?;
        let ignores = Ignores::new(root, git.clone());
        let disk = WorkTree {
            root: root.to_owned(),
            trusts_folder_stamps: handle.has_reliable_folder_times(),
            spelling: spelling::ignores_case(&handle).then(|| Spelling::new(&ignores.tracked())),
            device: handle.stat("").map_err(unreadable)?.device,
            has_other_device: AtomicBool::new(false),
            handle,
            ignores,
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

    fn is_on_one_device(&self) -> bool {
        !self.has_other_device.load(Ordering::Relaxed)
    }

    fn link_target(&self, path: &str) -> Option<Option<String>> {
        let target = self.handle.read_link(path).ok().filter(|_| self.is_spelt_right(path))?;
        Some(match target.has_root() {
            true => probe_os::relative(&target, &self.root).and_then(|inside| path::join("", &inside)),
            false => target.to_str().and_then(|_| path::join(path::parent(path), &probe_os::with_slashes(&target))),
        })
    }

    fn kind(&self, path: &str) -> Option<Kind> {
        self.handle.stat(path).ok()?.kind.filter(|_| self.is_spelt_right(path))
    }

    fn child_paths(&self, folder: &str) -> Vec<(String, Kind)> {
        let Ok(entries) = self.entries(folder) else { return Vec::new() };
        entries
            .iter()
            .filter_map(|(name, kind)| Some((path::child(folder, str::from_utf8(name).ok()?), kind)))
            .collect()
    }
}

impl Origin for WorkTree {
    fn read(&self, path: &str) -> Result<(Vec<u8>, Digest), ReadFault> {
        let fault = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => ReadFault::NotFound,
            other => ReadFault::Unreadable(other.to_string()),
        };
        // Since the listing, the file may have become a link, or a pipe that would block.
        let (file, stat) = self.handle.open_file(path).map_err(fault)?;
        let size = stat.size;
        let limit = self.scope.max_file_bytes;
        if stat.kind != Some(Kind::File) {
            return Err(ReadFault::NotFound);
        } else if size > limit {
            return Err(ReadFault::TooLarge { limit });
        }
        let mut bytes = Vec::with_capacity(size as usize);
        // Stopping at the size saves a system call. If the file grew, its stamp is already outdated.
        let read = file.take(size).read_to_end(&mut bytes);
        read.map_err(|error| ReadFault::Unreadable(error.kind().to_string()))?;
        let digest = Digest::of(&bytes);
        self.memo.put(&Stamp::of(&stat), digest.as_bytes());
        Ok((bytes, digest))
    }

    fn stat(&self, path: &str) -> Option<Stat> {
        self.handle.stat(path).ok()
    }

    fn known_digest(&self, _path: &str, stat: &dyn Fn() -> Option<Stat>) -> Option<Digest> {
        if self.memo.is_empty() {
            return None;
        }
        let stat = stat().filter(|stat| stat.size <= self.scope.max_file_bytes)?;
        let digest = self.memo.get(&Stamp::of(&stat)).filter(|_| stat.kind == Some(Kind::File))?;
        digest.try_into().ok().map(Digest::from_bytes)
    }

    fn is_ignored(&self, path: &str) -> bool {
        self.leaves_out(path)
    }

    fn checkout(&self) -> Option<&dyn Checkout> {
        Some(self)
    }
}
