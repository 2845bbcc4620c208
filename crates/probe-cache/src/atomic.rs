use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;

const PREFIX: &str = ".partial-";
/// No write takes this long, so an older temporary file was left by a killed run.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// Writes files so that a reader sees the old content or the new, never a part.
///
/// Unless it is [durable](Self::durable), it does not sync: a cache's files are checked against a digest when read.
pub struct AtomicWriter {
    staging: PathBuf,
    swept: Once,
    syncs: bool,
}

impl AtomicWriter {
    /// Temporary files go into `staging`, which must be on the targets' file system.
    pub fn new(staging: PathBuf) -> Self {
        Self { staging, swept: Once::new(), syncs: false }
    }

    /// Writes a file that must survive a crash of the machine. One that it replaces keeps its mode.
    pub fn durable(path: &Path, bytes: &[u8]) -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        Self { syncs: true, ..Self::new(folder.to_owned()) }.write(path, bytes)?;
        fs::File::open(folder)?.sync_all()
    }

    /// Writes `path`, creating its folders.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        // A durable file's folder may be the user's, where nothing is for this program to sweep.
        if !self.syncs {
            self.swept.call_once(|| self.sweep(ABANDONED_AFTER));
        }
        let mut builder = tempfile::Builder::new();
        builder.prefix(PREFIX).permissions(fs::Permissions::from_mode(0o666));
        let mut file = builder.tempfile_in(&self.staging).or_else(|_| {
            fs::create_dir_all(&self.staging)?;
            builder.tempfile_in(&self.staging)
        })?;
        file.as_file_mut().write_all(bytes)?;
        if self.syncs {
            fs::metadata(path).map_or(Ok(()), |old| file.as_file().set_permissions(old.permissions()))?;
            file.as_file().sync_all()?;
        }
        file.persist(path).map(drop).or_else(|failed| {
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            failed.file.persist(path).map(drop).map_err(|failed| failed.error)
        })
    }

    /// Deletes the temporary files that are at least `age` old.
    pub fn sweep(&self, age: Duration) {
        for file in fs::read_dir(&self.staging).into_iter().flatten().flatten() {
            let elapsed = file.metadata().ok().and_then(|metadata| metadata.modified().ok()?.elapsed().ok());
            if file.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()) && elapsed.unwrap_or_default() >= age
            {
                let _ = fs::remove_file(file.path());
            }
        }
    }
}
