//! What must not outlive this program when a signal ends it: process groups, temporary folders and marks.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use rustix::process::{Pid, Signal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

pub(crate) struct Live {
    pub(crate) groups: BTreeSet<i32>,
    folders: BTreeSet<PathBuf>,
    marks: BTreeSet<PathBuf>,
}

static LIVE: Mutex<Live> =
    Mutex::new(Live { groups: BTreeSet::new(), folders: BTreeSet::new(), marks: BTreeSet::new() });

/// Locks the list. The first call installs the signal handler, so a run that starts nothing pays nothing.
pub(crate) fn live() -> MutexGuard<'static, Live> {
    static WATCH: Once = Once::new();
    WATCH.call_once(|| {
        let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT]) else { return };
        std::thread::spawn(move || {
            let Some(signal) = signals.forever().next() else { return };
            // The lock is kept to the end. Nothing new starts, and no thread that sees its child
            // killed gets to report that as the tool's failure.
            let live = LIVE.lock().unwrap_or_else(PoisonError::into_inner);
            live.groups.iter().copied().for_each(kill_group);
            for folder in &live.folders {
                // A thread may still be filling the folder.
                let _ = (0..5).any(|_| std::fs::remove_dir_all(folder).is_ok());
            }
            live.marks.iter().for_each(|mark| _ = std::fs::remove_file(mark));
            let _ = signal_hook::low_level::emulate_default_handler(signal);
            std::process::exit(128 + signal);
        });
    });
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn kill_group(group: i32) {
    if let Some(group) = Pid::from_raw(group) {
        // It fails only if the group has already ended.
        let _ = rustix::process::kill_process_group(group, Signal::KILL);
    }
}

/// A private folder that is deleted when dropped, or when a signal ends the program.
pub struct TemporaryFolder(tempfile::TempDir);

impl TemporaryFolder {
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        use std::os::unix::fs::PermissionsExt;

        let mut live = live();
        let private = std::fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("probe-").permissions(private).tempdir_in(parent)?;
        live.folders.insert(folder.path().to_owned());
        Ok(Self(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(self.path());
        live().folders.remove(self.path());
    }
}

/// A file that is deleted when this is dropped, or when a signal that can be caught ends the program.
pub struct Mark(PathBuf);

impl Mark {
    pub fn new(file: PathBuf) -> Self {
        live().marks.insert(file.clone());
        Self(file)
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
        live().marks.remove(&self.0);
    }
}
