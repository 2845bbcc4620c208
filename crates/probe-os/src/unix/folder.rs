//! Reads below a folder, without following a link at the end of a path.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Dir, FileType, Mode, OFlags};

use crate::{Entries, Kind, Stat};

impl Stat {
    /// Of what `path` leads to.
    pub fn at(path: &Path) -> io::Result<Self> {
        Ok(Self::from_raw(&rustix::fs::stat(path)?))
    }

    /// Of `path` itself, even if it is a link.
    pub fn without_following(path: &Path) -> io::Result<Self> {
        Ok(Self::from_raw(&rustix::fs::lstat(path)?))
    }

    pub fn of(file: &File) -> io::Result<Self> {
        Ok(Self::from_raw(&rustix::fs::fstat(file)?))
    }

    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between targets")]
    #[inline]
    fn from_raw(stat: &rustix::fs::Stat) -> Self {
        let nanoseconds = |seconds: i64, rest: i64| seconds.saturating_mul(1_000_000_000).saturating_add(rest);
        Self {
            kind: kind_of(FileType::from_raw_mode(stat.st_mode)),
            size: stat.st_size as u64,
            inode: stat.st_ino as u64,
            device: stat.st_dev as u64,
            modified_ns: nanoseconds(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
            changed_ns: nanoseconds(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
            names: stat.st_nlink as u64,
            is_executable: stat.st_mode & 0o100 != 0,
        }
    }
}

fn kind_of(kind: FileType) -> Option<Kind> {
    match kind {
        FileType::RegularFile => Some(Kind::File),
        FileType::Directory => Some(Kind::Folder),
        FileType::Symlink => Some(Kind::Link),
        _ => None,
    }
}

/// Opens a file for reading. It fails for a link, and does not wait for a pipe.
pub fn open_without_following(path: &Path) -> io::Result<File> {
    open_at(CWD, path)
}

fn open_at(folder: impl AsFd, path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::openat(folder, path, flags, Mode::empty())?.into())
}

/// An open folder. Paths below it have slashes, and the empty one is the folder itself.
pub struct Folder(OwnedFd);

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(rustix::fs::open(path, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?))
    }

    pub fn stat(&self, path: &str) -> io::Result<Stat> {
        Ok(Stat::from_raw(&rustix::fs::statat(&self.0, or_itself(path), AtFlags::SYMLINK_NOFOLLOW)?))
    }

    pub fn read_link(&self, path: &str) -> io::Result<PathBuf> {
        Ok(std::ffi::OsString::from_vec(rustix::fs::readlinkat(&self.0, path, Vec::new())?.into_bytes()).into())
    }

    /// Like [`open_without_following`].
    pub fn open_file(&self, path: &str) -> io::Result<(File, Stat)> {
        let file = open_at(&self.0, Path::new(path))?;
        let stat = Stat::of(&file)?;
        Ok((file, stat))
    }

    /// With the folder's stat from before they were read.
    pub fn entries(&self, folder: &str) -> io::Result<(Stat, Entries)> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let handle = rustix::fs::openat(&self.0, or_itself(folder), flags, Mode::empty())?;
        let stat = Stat::from_raw(&rustix::fs::fstat(&handle)?);
        let mut reader = Dir::new(handle)?;
        let mut entries = Vec::new();
        while let Some(entry) = reader.read().transpose()? {
            let name = entry.file_name();
            let kind = match entry.file_type() {
                _ if name == c"." || name == c".." => continue,
                FileType::Unknown => rustix::fs::statat(reader.fd()?, name, AtFlags::SYMLINK_NOFOLLOW)
                    .map_or(FileType::Unknown, |stat| FileType::from_raw_mode(stat.st_mode)),
                known => known,
            };
            entries.extend(kind_of(kind).map(|kind| (name.to_bytes().to_owned(), kind)));
        }
        Ok((stat, entries))
    }

    /// Whether a folder's timestamps change whenever its entries do. Network and FUSE mounts make no
    /// such promise, so only file systems known to keep it are trusted.
    #[cfg(target_os = "linux")]
    pub fn has_reliable_folder_times(&self) -> bool {
        const EXT: u32 = 0xEF53;
        const XFS: u32 = 0x5846_5342;
        const BTRFS: u32 = 0x9123_683E;
        const TMPFS: u32 = 0x0102_1994;
        const OVERLAY: u32 = 0x794C_7630;
        const ZFS: u32 = 0x2FC1_2FC1;
        rustix::fs::fstatfs(&self.0)
            .is_ok_and(|stat| [EXT, XFS, BTRFS, TMPFS, OVERLAY, ZFS].contains(&(stat.f_type as u32)))
    }

    #[cfg(not(target_os = "linux"))]
    pub fn has_reliable_folder_times(&self) -> bool {
        false
    }
}

fn or_itself(path: &str) -> &str {
    if path.is_empty() { "." } else { path }
}
