//! Locks that go when their holder does.

use std::fs::File;
use std::io;
use std::path::Path;

use rustix::fs::FlockOperation;
use rustix::io::Errno;
use rustix::process::{Flock, FlockType};

use crate::Stat;

/// Waits for the folder's lock, which lasts while the file is kept.
pub fn lock_folder(folder: &Path) -> io::Result<File> {
    let file = File::open(folder)?;
    file.lock().map(|()| file)
}

/// A lock whose holder others can look up. The kernel names it, so no process id is taken from a file.
pub struct PidLock(File);

impl PidLock {
    /// `None` if another process has it.
    pub fn acquire(path: &Path) -> io::Result<Option<Self>> {
        let file = File::options().append(true).create(true).open(path)?;
        match rustix::fs::fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive) {
            Err(Errno::AGAIN | Errno::ACCESS) => Ok(None),
            locked => Ok(locked.map(|()| Some(Self(file)))?),
        }
    }

    /// The process that has the lock. One in another process namespace has the id 0.
    ///
    /// Never call this in the holder's own process: closing the file there would release the lock.
    pub fn holder(path: &Path) -> Option<i32> {
        let lock = rustix::process::fcntl_getlk(File::open(path).ok()?, &Flock::from(FlockType::WriteLock)).ok()??;
        Some(lock.pid.map_or(0, |pid| pid.as_raw_pid()))
    }

    /// False once its file has been deleted.
    pub fn has_a_name(&self) -> bool {
        Stat::of(&self.0).is_ok_and(|stat| stat.names > 0)
    }
}
