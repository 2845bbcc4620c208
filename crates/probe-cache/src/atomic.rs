use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;

use probe_os::{PARTIAL_PREFIX, replace, stage_in};

/// No write takes this long, so an older temporary file was left by a killed run.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// Writes files so that a reader sees the old content or the new, never a part.
///
/// It does not sync, since a cache's files are checked against a digest when read. See [`durable`](crate::durable).
pub struct AtomicWriter {
    staging: PathBuf,
    swept: Once,
}

impl AtomicWriter {
    /// Temporary files go into `staging`, which must be on the targets' file system.
    pub fn new(staging: PathBuf) -> Self {
        Self { staging, swept: Once::new() }
    }

    /// Writes `path`, creating its folders.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        self.write_parts(path, &[bytes])
    }

    /// Like [`write`](Self::write), for content that is in several pieces.
    pub fn write_parts(&self, path: &Path, parts: &[&[u8]]) -> io::Result<()> {
        self.swept.call_once(|| self.sweep(ABANDONED_AFTER));
        let mut file = stage_in(&self.staging).or_else(|_| {
            fs::create_dir_all(&self.staging)?;
            stage_in(&self.staging)
        })?;
        parts.iter().try_for_each(|part| file.as_file_mut().write_all(part))?;
        replace(file.into_temp_path(), path).or_else(|(_, staged)| {
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            replace(staged, path).map_err(|(error, _)| error)
        })
    }

    /// Deletes the temporary files that are at least `age` old.
    pub fn sweep(&self, age: Duration) {
        for file in fs::read_dir(&self.staging).into_iter().flatten().flatten() {
            let elapsed = file.metadata().ok().and_then(|metadata| metadata.modified().ok()?.elapsed().ok());
            if file.file_name().as_encoded_bytes().starts_with(PARTIAL_PREFIX.as_bytes())
                && elapsed.unwrap_or_default() >= age
            {
                let _ = fs::remove_file(file.path());
            }
        }
    }
}
