//! Writes the user's own files: whole or not at all, even if the program is killed or the machine crashes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use tempfile::TempPath;

use crate::atomic::temporary_file;

/// Writes `path`, creating its folders. A file that is replaced keeps its mode and its owner.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    stage(path, bytes)?.persist(path)?;
    File::open(folder_of(path))?.sync_all()
}

/// Like [`write`], but fails if there is already something at `path`.
pub fn create_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path.symlink_metadata().is_ok() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    stage(path, bytes)?.persist_noclobber(path)?;
    File::open(folder_of(path))?.sync_all()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// A complete temporary file beside `path`.
fn stage(path: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    fs::create_dir_all(folder_of(path))?;
    #[cfg(target_os = "linux")]
    if let Ok(staged) = stage_without_a_name(path, bytes) {
        return Ok(staged);
    }
    let mut file = temporary_file().tempfile_in(folder_of(path))?;
    fill(file.as_file_mut(), path, bytes)?;
    Ok(file.into_temp_path())
}

/// The file gets its name only once it is complete, so a kill during the write leaves nothing. Not every file system can do this.
#[cfg(target_os = "linux")]
fn stage_without_a_name(path: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let mut file = File::from(rustix::fs::open(folder_of(path), flags, Mode::from_raw_mode(0o666))?);
    fill(&mut file, path, bytes)?;
    let descriptor = format!("/proc/self/fd/{}", file.as_raw_fd());
    let link = |name: &Path| Ok(rustix::fs::linkat(CWD, &descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
    Ok(temporary_file().make_in(folder_of(path), link)?.into_temp_path())
}

fn fill(file: &mut File, path: &Path, bytes: &[u8]) -> io::Result<()> {
    file.write_all(bytes)?;
    match fs::metadata(path) {
        Ok(old) => {
            // Only root may give a file away, but its group can be kept by any member.
            let _ = fchown(&*file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&*file, None, Some(old.gid())));
            file.set_permissions(old.permissions())?;
        }
        // In a container, root often works in a checkout that is another user's.
        Err(_) if rustix::process::geteuid().is_root() => {
            let folder = fs::metadata(folder_of(path))?;
            let _ = fchown(&*file, Some(folder.uid()), Some(folder.gid()));
        }
        Err(_) => {}
    }
    file.sync_all()
}
