//! The entries of one folder, remembered while the folder's stamp is unchanged.

use std::borrow::Cow;
use std::os::fd::OwnedFd;

use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags};
use rustix::io::Errno;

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
    pub(super) fn entries(&self, folder: &str) -> Result<Entries<'_>, Errno> {
        let memo = Some(&self.memo).filter(|_| self.trusts_folder_stamps);
        if let Some(memo) = memo.filter(|memo| !memo.is_empty())
            && let Some(entries) = memo.get(&Stamp::of(&self.stat(folder)?))
        {
            return Ok(Entries(Cow::Borrowed(entries)));
        }

        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let handle =
            rustix::fs::openat(&self.handle, if folder.is_empty() { "." } else { folder }, flags, Mode::empty())?;
        let stamp = Stamp::of(&rustix::fs::fstat(&handle)?);
        let mut reader = Dir::new(handle)?;
        let mut entries = Vec::new();
        while let Some(entry) = reader.read().transpose()? {
            let name = entry.file_name();
            let kind = match entry.file_type() {
                FileType::Unknown => rustix::fs::statat(reader.fd()?, name, AtFlags::SYMLINK_NOFOLLOW)
                    .map_or(FileType::Unknown, |stat| FileType::from_raw_mode(stat.st_mode)),
                known => known,
            };
            let mark = match kind {
                FileType::RegularFile => FILE_MARK,
                FileType::Symlink => LINK_MARK,
                FileType::Directory if name != c"." && name != c".." => FOLDER_MARK,
                _ => continue,
            };
            entries.push([name.to_bytes(), &[mark, 0]].concat());
        }
        entries.sort_unstable();
        let entries = entries.concat();
        if let Some(memo) = memo {
            memo.put(&stamp, &entries);
        }
        Ok(Entries(Cow::Owned(entries)))
    }
}

/// Whether a folder's timestamps change whenever its entries do. Network and FUSE mounts make no
/// such promise, so only file systems known to keep it are trusted.
#[cfg(target_os = "linux")]
pub(super) fn stamps_are_reliable(root: &OwnedFd) -> bool {
    const EXT: u32 = 0xEF53;
    const XFS: u32 = 0x5846_5342;
    const BTRFS: u32 = 0x9123_683E;
    const TMPFS: u32 = 0x0102_1994;
    const OVERLAY: u32 = 0x794C_7630;
    const ZFS: u32 = 0x2FC1_2FC1;
    rustix::fs::fstatfs(root).is_ok_and(|stat| [EXT, XFS, BTRFS, TMPFS, OVERLAY, ZFS].contains(&(stat.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
pub(super) fn stamps_are_reliable(_root: &OwnedFd) -> bool {
    false
}
