//! The file system's events, and the quiet window that gathers them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use notify::event::ModifyKind;
use notify::{ErrorKind, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

const SHORTEST_WINDOW: Duration = Duration::from_millis(150);
const LONGEST_WINDOW: Duration = Duration::from_secs(1);
/// How much each event beyond those of a few saves widens the window.
const WIDENING: Duration = Duration::from_millis(2);
const EVENTS_OF_A_FEW_SAVES: u32 = 20;
/// After this much quiet, a few saves are most likely whole.
const PAUSE: Duration = Duration::from_millis(50);
/// A stream of events that never pauses is still cut into batches.
const LONGEST_BATCH: Duration = Duration::from_secs(3);

/// The events since the last round.
#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct Burst(Option<(Instant, Instant, u32)>);

impl Burst {
    pub(crate) fn add(&mut self, now: Instant) {
        self.0 = Some(self.0.map_or((now, now, 1), |(first, _, count)| (first, now, count.saturating_add(1))));
    }

    /// When the slices may be made ahead of the batch. Under load that would be work for nothing.
    pub(crate) fn pause(self) -> Option<Instant> {
        self.0.filter(|(.., count)| *count <= EVENTS_OF_A_FEW_SAVES).map(|(_, last, _)| last + PAUSE)
    }

    /// When it is over, if no further event comes.
    pub(crate) fn end(self) -> Option<Instant> {
        let (first, last, count) = self.0?;
        let window = SHORTEST_WINDOW + WIDENING * count.saturating_sub(EVENTS_OF_A_FEW_SAVES);
        Some((last + window.min(LONGEST_WINDOW)).min(first + LONGEST_BATCH))
    }
}

/// On Linux, one watch for each listed folder, so that node_modules and ignored output cost none. Elsewhere, one for the
/// whole tree: macOS allows only about 21 separate ones, and Windows cannot rename a folder above a watched one.
pub(crate) struct Watches {
    root: PathBuf,
    mode: RecursiveMode,
    watcher: Option<RecommendedWatcher>,
    folders: BTreeSet<PathBuf>,
    receiver: mpsc::Receiver<notify::Result<notify::Event>>,
    /// Keeps the channel open when there is no watcher.
    _sender: mpsc::Sender<notify::Result<notify::Event>>,
    /// Why events are not relied on.
    pub(crate) polling: Option<String>,
}

impl Watches {
    /// An event in `requests` only ends a wait.
    pub(crate) fn new(root: &Path, requests: &Path, polls: bool) -> Self {
        let mode = if cfg!(target_os = "linux") { RecursiveMode::NonRecursive } else { RecursiveMode::Recursive };
        Self::with_mode(root, requests, polls, mode)
    }

    fn with_mode(root: &Path, requests: &Path, polls: bool, mode: RecursiveMode) -> Self {
        let (sender, receiver) = mpsc::channel();
        // Without the mask, the watcher would hear its own reads.
        let watcher =
            RecommendedWatcher::new(sender.clone(), notify::Config::default().with_event_kinds(EventKindMask::CORE))
                .and_then(|mut watcher| watcher.watch(requests, RecursiveMode::NonRecursive).map(|()| watcher));
        let polling = watcher.as_ref().err().map(describe).or(polls.then(|| "it was asked to".to_owned()));
        Self {
            root: root.to_owned(),
            mode,
            watcher: watcher.ok(),
            folders: BTreeSet::new(),
            receiver,
            _sender: sender,
            polling,
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.folders.len()
    }

    /// Watches the root and these folders. Returns whether one is new, in which case something
    /// may have happened in it before its watch began.
    pub(crate) fn cover(&mut self, folders: &[String]) -> bool {
        let Some(watcher) = self.watcher.as_mut().filter(|_| self.polling.is_none()) else { return false };
        let folders = if self.mode == RecursiveMode::Recursive { &[] } else { folders };
        let wanted: BTreeSet<PathBuf> =
            folders.iter().map(|folder| self.root.join(folder)).chain([self.root.clone()]).collect();
        self.folders.retain(|folder| wanted.contains(folder) || watcher.unwatch(folder).is_ok_and(|()| false));
        let before = self.folders.len();
        for folder in wanted.into_iter().filter(|folder| !self.folders.contains(folder)).collect::<Vec<_>>() {
            match watcher.watch(&folder, self.mode) {
                Ok(()) => drop(self.folders.insert(folder)),
                Err(error)
                    if matches!(error.kind, ErrorKind::MaxFilesWatch) || self.mode == RecursiveMode::Recursive =>
                {
                    // Part of the tree is of no use, and other programs need watches too.
                    std::mem::take(&mut self.folders).iter().for_each(|folder| drop(watcher.unwatch(folder)));
                    self.polling = Some(describe(&error));
                    return true;
                }
                // It has gone again, or cannot be read.
                Err(_) => {}
            }
        }
        self.folders.len() > before
    }

    /// Waits until `deadline` for events, and adds those about a path that `matters` to the burst.
    pub(crate) fn listen(&mut self, deadline: Instant, burst: &mut Burst, matters: impl Fn(&str) -> bool) {
        let first = self.receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok();
        // Bounded, so that a flood cannot keep a round from starting.
        for event in first.into_iter().chain(self.receiver.try_iter().take(10_000)).collect::<Vec<_>>() {
            let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
                self.folders.clear();
                burst.add(Instant::now());
                continue;
            };
            // A folder that comes back under its name is a new one, with no watch.
            if matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))) {
                for path in event.paths.iter().filter(|path| self.folders.contains(*path)).collect::<Vec<_>>() {
                    let gone =
                        self.folders.extract_if(path.clone().., |folder| folder.starts_with(path)).collect::<Vec<_>>();
                    gone.iter().for_each(|folder| drop(self.watcher.as_mut().map(|watcher| watcher.unwatch(folder))));
                }
            }
            if event.paths.iter().filter_map(|path| probe_os::relative(path, &self.root)).any(|path| matters(&path)) {
                burst.add(Instant::now());
            }
        }
    }
}

fn describe(error: &notify::Error) -> String {
    match error.kind {
        ErrorKind::MaxFilesWatch if cfg!(target_os = "linux") => {
            "the system has run out of inotify watches; raise fs.inotify.max_user_watches, and start again".to_owned()
        }
        _ => format!("events are not available: {error}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_recursive_watch_hears_of_any_depth() {
        let top = tempfile::tempdir().unwrap();
        let requests = tempfile::tempdir().unwrap();
        let root = probe_os::canonical(top.path()).unwrap();
        let folders: Vec<String> = (0..40).map(|number| format!("{number}/deep")).collect();
        folders.iter().for_each(|folder| std::fs::create_dir_all(root.join(folder)).unwrap());
        let mut watches = Watches::with_mode(&root, requests.path(), false, RecursiveMode::Recursive);
        assert!(watches.cover(&folders) && !watches.cover(&[]));
        assert_eq!((watches.count(), &watches.polling), (1, &None));

        std::fs::write(root.join("39/deep/file"), "").unwrap();
        let mut burst = Burst::default();
        let deadline = Instant::now() + Duration::from_secs(20);
        while burst.end().is_none() && Instant::now() < deadline {
            watches.listen(deadline, &mut burst, |path| path == "39/deep/file");
        }
        assert!(burst.end().is_some());
    }

    #[test]
    fn the_window_grows_under_load_within_its_limits() {
        let start = Instant::now();
        let wait_after = |events: u32, apart: u64| {
            let mut burst = Burst::default();
            (0..events).for_each(|number| burst.add(start + Duration::from_millis(apart) * number));
            burst.end().map(|end| (end - start).as_millis())
        };
        assert_eq!(
            [wait_after(0, 0), wait_after(3, 10), wait_after(120, 0), wait_after(10_000, 0), wait_after(100, 100)],
            [None, Some(170), Some(350), Some(1000), Some(3000)]
        );
    }
}
