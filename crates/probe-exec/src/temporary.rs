//! Temporary folders, and the removal of those that a killed run left behind.
//!
//! Each holds a lock file and the folder to work in. The system releases the lock however its holder ends, so a
//! lock that can be taken marks an abandoned folder.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::cleanup::live;

/// How `probe_os::private_folder` starts a name.
const PREFIX: &str = "probe-";
const LOCK: &str = "probe-run.lock";
const WORK: &str = "work";

/// A private folder that is deleted when dropped, or when a signal ends the program. After a `kill -9`, the next
/// program that makes one in the same place deletes it.
pub struct TemporaryFolder {
    top: PathBuf,
    work: PathBuf,
    /// `None` on a file system without locks.
    lock: Option<File>,
}

impl TemporaryFolder {
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
        let is_first = SWEPT.lock().unwrap_or_else(PoisonError::into_inner).insert(parent.to_owned());
        if is_first {
            remove_abandoned(parent);
        }

        let mut live = live();
        let top = probe_os::private_folder(parent)?;
        let lock = take_lock(top.path()).ok();
        let work = top.path().join(WORK);
        fs::create_dir(&work)?;
        let top = top.keep();
        live.folders.insert(top.clone());
        Ok(Self { top, work, lock })
    }

    pub fn path(&self) -> &Path {
        &self.work
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        remove(&self.top, self.lock.take());
        live().folders.remove(&self.top);
    }
}

/// The file gets its name only once it is locked, so that no other run finds it free.
fn take_lock(top: &Path) -> io::Result<File> {
    let unnamed = top.join("starting");
    let file = File::create_new(&unnamed)?;
    file.try_lock()?;
    fs::rename(unnamed, top.join(LOCK))?;
    Ok(file)
}

/// The lock file goes last. If this is cut short, a later run can still tell that the folder is abandoned.
fn remove(top: &Path, lock: Option<File>) {
    let _ = fs::remove_dir_all(top.join(WORK));
    drop(lock);
    if !top.join(WORK).exists() {
        let _ = fs::remove_dir_all(top);
    }
}

fn remove_abandoned(parent: &Path) {
    let Ok(entries) = fs::read_dir(parent) else { return };
    for entry in entries.flatten() {
        if !entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()) {
            continue;
        }
        // This does not follow a link.
        let is_own_folder = entry.metadata().is_ok_and(|found| found.is_dir() && probe_os::is_own(&found));
        if is_own_folder
            && let Ok(lock) = File::options().write(true).open(entry.path().join(LOCK))
            && lock.try_lock().is_ok()
        {
            remove(&entry.path(), Some(lock));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_with_a_free_lock_is_removed() {
        let parent = tempfile::tempdir().unwrap();
        let in_use = TemporaryFolder::new_in(parent.path()).unwrap();
        let abandoned = parent.path().join("probe-killed");
        let unrelated = parent.path().join("probe-checkout");
        fs::create_dir_all(abandoned.join(WORK)).unwrap();
        fs::write(abandoned.join(LOCK), "").unwrap();
        fs::create_dir_all(unrelated.join(WORK)).unwrap();

        remove_abandoned(parent.path());
        assert!(!abandoned.exists());
        assert!(in_use.path().exists() && unrelated.join(WORK).exists());

        drop(in_use);
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 1);
    }
}
