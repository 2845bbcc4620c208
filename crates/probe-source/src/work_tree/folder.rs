//! The entries of one folder, remembered while the folder's stamp is unchanged.

use std::borrow::Cow;
use std::io;
use std::sync::atomic::Ordering;

use probe_os::Stat;

use super::WorkTree;
use crate::Stamp;
use crate::disk::Kind;

/// Each entry as its name, a mark for its kind, and a NUL. A folder's mark is `/`, so sorting the
/// entries puts them in the order of the paths below them.
pub(super) struct Entries<'a>(Cow<'a, [u8]>);

const FILE_MARK: u8 = 1;
const LINK_MARK: u8 = 2;
const FOLDER_MARK: u8 = b'/';

impl Entries<'_> {
    pub(super) fn iter(&self) -> impl Iterator<Item = (&[u8], Kind)> {
        self.0.split(|&byte| byte == 0).filter_map(|entry| match entry.split_last()? {
            (&FILE_MARK, name) => Some((name, Kind::File)),
            (&LINK_MARK, name) => Some((name, Kind::Link)),
            (_, name) => Some((name, Kind::Folder)),
        })
    }
}

impl WorkTree {
    /// It also notes whether another file system is mounted there.
    fn stamp_of_folder(&self, stat: &Stat) -> Stamp {
        if stat.device != self.device {
            self.has_other_device.store(true, Ordering::Relaxed);
        }
        Stamp::of(stat)
    }

    pub(super) fn entries(&self, folder: &str) -> io::Result<Entries<'_>> {
        // Where case is ignored, the entries also depend on git's index.
        let memo = Some(&self.memo).filter(|_| self.trusts_folder_stamps && self.spelling.is_none());
        if let Some(memo) = memo.filter(|memo| !memo.is_empty())
            && let Some(entries) = memo.get(&self.stamp_of_folder(&self.handle.stat(folder)?))
        {
            return Ok(Entries(Cow::Borrowed(entries)));
        }

        let (stat, found) = self.handle.entries(folder)?;
        let marked = |(name, kind): (Vec<u8>, Kind)| {
            let mut entry = self.spelling.as_ref().and_then(|spelling| spelling.in_git(folder, &name)).unwrap_or(name);
            let mark = match kind {
                Kind::File => FILE_MARK,
                Kind::Link => LINK_MARK,
                Kind::Folder => FOLDER_MARK,
            };
            entry.extend([mark, 0]);
            entry
        };
        let mut entries: Vec<Vec<u8>> = found.into_iter().map(marked).collect();
        entries.sort_unstable();
        let entries = entries.concat();
        let stamp = self.stamp_of_folder(&stat);
        if let Some(memo) = memo {
            memo.put(&stamp, &entries);
        }
        Ok(Entries(Cow::Owned(entries)))
    }
}
