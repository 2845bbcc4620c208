use std::fs::{self, File};
use std::io::{self, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use windows_sys::Win32::Foundation::ERROR_SHARING_VIOLATION;
use windows_sys::Win32::Storage::FileSystem::{FILE_SHARE_DELETE, FILE_SHARE_READ};

use crate::Stat;

/// One who looks up the holder keeps others from the lock for a moment.
const ATTEMPTS: u32 = 20;
const PAUSE: Duration = Duration::from_millis(7);

/// A folder cannot be locked, so a file in it is.
pub fn lock_folder(folder: &Path) -> io::Result<File> {
    let file = File::options().read(true).append(true).create(true).open(folder.join("folder.lock"))?;
    file.lock().map(|()| file)
}

/// The holder is the one process that has the file open for writing. It writes its id there, which counts only meanwhile.
pub struct PidLock(File);

impl PidLock {
    pub fn acquire(path: &Path) -> io::Result<Option<Self>> {
        for _ in 0..ATTEMPTS {
            match without_other_writers().write(true).create(true).truncate(true).open(path) {
                Ok(mut file) => {
                    return file.write_all(std::process::id().to_string().as_bytes()).map(|()| Some(Self(file)));
                }
                Err(error) if is_taken(&error) => std::thread::sleep(PAUSE),
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    pub fn holder(path: &Path) -> Option<i32> {
        without_other_writers().read(true).open(path).err().filter(is_taken)?;
        Some(fs::read_to_string(path).ok().and_then(|id| id.parse().ok()).unwrap_or(0))
    }

    pub fn has_a_name(&self) -> bool {
        Stat::of(&self.0).is_ok_and(|stat| stat.names > 0)
    }
}

fn without_other_writers() -> fs::OpenOptions {
    let mut options = File::options();
    options.share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE);
    options
}

fn is_taken(error: &io::Error) -> bool {
    error.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32)
}
