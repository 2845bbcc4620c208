//! Tells at once whether any of some files and folders has changed. Linux queues the event before the call that makes the
//! change returns, so an empty queue proves that there was none.

use std::collections::{HashMap, HashSet};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

/// The user's editor and other programs need watches too, so it takes at most one in so many.
const SHARE_OF_WATCHES: usize = 4;

/// Each file has a watch of its own, since its folder hears nothing of a write through a hard link.
pub struct Monitor {
    root: PathBuf,
    queue: OwnedFd,
    most_watches: usize,
    watched: HashSet<String>,
    /// Hard links share a watch.
    paths_of_watch: HashMap<i32, Vec<String>>,
}

impl Monitor {
    /// `None` where that is not possible.
    pub fn new(root: &Path) -> Option<Self> {
        let limit: usize =
            std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?.trim().parse().ok()?;
        Some(Self {
            root: root.to_owned(),
            queue: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?,
            most_watches: limit / SHARE_OF_WATCHES,
            watched: HashSet::new(),
            paths_of_watch: HashMap::new(),
        })
    }

    /// Since the last call.
    pub fn has_seen_a_change(&mut self) -> bool {
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut reader = inotify::Reader::new(&self.queue, &mut buffer);
        let mut has_changed = false;
        loop {
            let event = match reader.next() {
                Ok(event) => event,
                Err(error) => return has_changed || error != Errno::AGAIN,
            };
            has_changed = true;
            let flags = event.events();
            let is_of_a_moved_folder =
                flags.contains(ReadFlags::ISDIR) && flags.intersects(ReadFlags::MOVED_FROM | ReadFlags::MOVED_TO);
            if is_of_a_moved_folder || flags.intersects(ReadFlags::QUEUE_OVERFLOW | ReadFlags::UNMOUNT) {
                self.watched.clear();
                self.paths_of_watch.clear();
            } else if event.file_name().is_none() && !flags.intersects(ReadFlags::MODIFY | ReadFlags::CLOSE_WRITE) {
                // It was moved or deleted, or has lost a link. Its path may now lead to another file.
                for path in self.paths_of_watch.remove(&event.wd()).unwrap_or_default() {
                    self.watched.remove(&path);
                }
            }
        }
    }

    /// Watches the `paths` from the root. Returns whether all were watched already, so that no change since the last
    /// call to [`has_seen_a_change`](Self::has_seen_a_change) can have been missed.
    pub fn cover(&mut self, paths: &[&str]) -> bool {
        if paths.len() > self.most_watches {
            return false;
        }
        let of_content = WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::ATTRIB;
        let of_names = WatchFlags::CREATE
            | WatchFlags::DELETE
            | WatchFlags::MOVE
            | WatchFlags::DELETE_SELF
            | WatchFlags::MOVE_SELF;
        let mut was_covered = true;
        for &path in paths {
            if self.watched.contains(path) {
                continue;
            }
            was_covered = false;
            if let Ok(watch) =
                inotify::add_watch(&self.queue, self.root.join(path), of_content | of_names | WatchFlags::DONT_FOLLOW)
            {
                self.watched.insert(path.to_owned());
                self.paths_of_watch.entry(watch).or_default().push(path.to_owned());
            }
        }
        was_covered
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn every_way_to_change_a_file_is_seen_and_so_is_the_next() {
        let top = tempfile::tempdir().unwrap();
        let at = |path: &str| top.path().join(path);
        fs::create_dir_all(at("root/src")).unwrap();
        fs::write(at("root/src/a"), "").unwrap();
        let mut monitor = Monitor::new(&at("root")).unwrap();
        let replace = || fs::write(at("new"), "new").and_then(|()| fs::rename(at("new"), at("root/src/a"))).unwrap();
        let swap_folder = || {
            fs::rename(at("root/src"), at("old")).and_then(|()| fs::create_dir(at("root/src"))).unwrap();
            fs::write(at("root/src/a"), "").unwrap();
        };
        for (round, change) in [&replace as &dyn Fn(), &swap_folder, &replace].into_iter().enumerate() {
            change();
            monitor.has_seen_a_change();
            assert!(!monitor.cover(&["", "src", "src/a"]));
            let link = at(&format!("link-{round}"));
            fs::hard_link(at("root/src/a"), &link).unwrap();
            assert!(monitor.has_seen_a_change());
            monitor.cover(&["", "src", "src/a"]);
            assert!(!monitor.has_seen_a_change() && monitor.cover(&["", "src", "src/a"]));
            fs::write(link, "edited").unwrap();
            assert!(monitor.has_seen_a_change(), "{round}");
        }
    }
}
