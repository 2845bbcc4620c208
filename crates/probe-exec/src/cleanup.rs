//! What must not outlive this program when a signal ends it: process groups, temporary folders and marks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use probe_os::Group;

/// By the ids of their first processes.
pub(crate) type Groups = BTreeMap<u32, Arc<Group>>;

pub(crate) struct Live {
    pub(crate) groups: Groups,
    pub(crate) folders: BTreeSet<PathBuf>,
    marks: BTreeSet<PathBuf>,
}

static LIVE: Mutex<Live> =
    Mutex::new(Live { groups: BTreeMap::new(), folders: BTreeSet::new(), marks: BTreeSet::new() });

/// Locks the list. The first call installs the signal handler, so a run that starts nothing pays nothing.
pub(crate) fn live() -> MutexGuard<'static, Live> {
    static WATCH: Once = Once::new();
    WATCH.call_once(|| {
        probe_os::on_interrupt(|| {
            // The lock is kept to the end. Nothing new starts, and no thread that sees its child
            // killed gets to report that as the tool's failure.
            let live = LIVE.lock().unwrap_or_else(PoisonError::into_inner);
            live.groups.values().for_each(|group| group.kill());
            for folder in &live.folders {
                // A thread may still be filling the folder.
                let _ = (0..5).any(|_| std::fs::remove_dir_all(folder).is_ok());
            }
            live.marks.iter().for_each(|mark| _ = std::fs::remove_file(mark));
            live
        });
    });
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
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
