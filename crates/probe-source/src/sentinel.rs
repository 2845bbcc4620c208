//! Keeps a snapshot of the work tree for as long as the system proves that nothing in it has changed.

use std::path::{Path, PathBuf};

use probe_os::{Folder, Monitor, Stat};

use crate::{Git, Snapshot, Stamp};

pub struct Sentinel<T> {
    root: PathBuf,
    /// With the device and inode of the root that it was made for.
    monitor: Option<(Monitor, [u64; 2])>,
    kept: Option<(T, Surroundings)>,
}

/// The files outside the work tree that decide what is in its listing.
pub struct Surroundings {
    stamps: Vec<(PathBuf, Option<Stamp>)>,
    are_settled: bool,
}

impl Surroundings {
    /// Take them as soon as `git` is open.
    pub fn of(root: &Path, git: Option<&Git>) -> Self {
        let above =
            root.ancestors().skip(1).flat_map(|folder| [".gitignore", ".git/HEAD"].map(|name| folder.join(name)));
        let files = above.chain(git.map(Git::settings_and_index).unwrap_or_default());
        let stamps: Vec<_> = files.map(|file| (file.clone(), Stamp::at(&file))).collect();
        Self { are_settled: stamps.iter().filter_map(|(_, stamp)| stamp.as_ref()).all(Stamp::is_settled), stamps }
    }
}

impl<T> Sentinel<T> {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), monitor: None, kept: None }
    }

    /// What was kept, if it still holds. Otherwise, the next snapshot must be taken after this call.
    pub fn unchanged(&mut self) -> Option<&T> {
        let identity = Stat::at(&self.root).ok().map(|root| [root.device, root.inode]);
        let is_quiet = match &mut self.monitor {
            Some((monitor, watched)) if Some(*watched) == identity => !monitor.has_seen_a_change(),
            _ => {
                // A network's file system hears nothing of another machine's writes.
                let is_local = Folder::open(&self.root).is_ok_and(|root| root.has_reliable_folder_times());
                self.monitor = is_local.then(|| Monitor::new(&self.root)).flatten().zip(identity);
                false
            }
        };
        let has_same_stamps =
            |around: &Surroundings| around.stamps.iter().all(|(file, stamp)| Stamp::at(file) == *stamp);
        self.kept.take_if(|(_, around)| !is_quiet || !has_same_stamps(around));
        self.kept.as_ref().map(|(kept, _)| kept)
    }

    /// Keeps `value`, which holds `snapshot`, if all of that was being watched while it was taken.
    pub fn keep(&mut self, snapshot: &Snapshot, around: Surroundings, value: T) {
        self.kept = None;
        let Some((monitor, _)) = &mut self.monitor else { return };
        let mut paths = vec![""];
        paths.extend(snapshot.folders().iter().chain(snapshot.paths()).map(String::as_str));
        paths.extend(snapshot.disk().iter().flat_map(|disk| disk.set_apart()).map(String::as_str));
        let is_on_one_device = snapshot.disk().is_some_and(|disk| disk.is_on_one_device());
        if monitor.cover(&paths) && around.are_settled && snapshot.unlistable().next().is_none() && is_on_one_device {
            self.kept = Some((value, around));
        }
    }
}
