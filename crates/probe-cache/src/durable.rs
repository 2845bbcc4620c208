//! Writes the user's own files: whole or not at all, even if the program is killed or the machine crashes.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::TempPath;

/// Writes `path`, creating its folders. A file that is replaced keeps its mode and its owner.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Staged::new(path, bytes)?.put_in_place()
}

/// The two halves of a [`write`]. Only the first needs room on the disk.
pub struct Staged<'a> {
    path: &'a Path,
    content: TempPath,
}

impl<'a> Staged<'a> {
    pub fn new(path: &'a Path, bytes: &[u8]) -> io::Result<Self> {
        Ok(Self { path, content: stage(path, bytes)? })
    }

    pub fn put_in_place(self) -> io::Result<()> {
        probe_os::replace(self.content, self.path).map_err(|(error, _)| error)?;
        probe_os::sync_folder(folder_of(self.path))
    }
}

/// Like [`write`], but fails if there is already something at `path`.
pub fn create_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path.symlink_metadata().is_ok() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    stage(path, bytes)?.persist_noclobber(path)?;
    probe_os::sync_folder(folder_of(path))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// A complete temporary file beside `path`.
fn stage(path: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    fs::create_dir_all(folder_of(path))?;
    probe_os::stage_beside(path, |file| {
        file.write_all(bytes)?;
        probe_os::inherit_from(file, path)?;
        file.sync_all()
    })
}
