//! Windows has no reads relative to an open folder, so paths are joined. A junction counts as a link.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};

use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT,
    FILE_READ_ATTRIBUTES, FileBasicInfo, GetFileInformationByHandle, GetFileInformationByHandleEx,
};

use super::files::{below, plain};
use crate::{Entries, Kind, Stat};

/// Windows counts in steps of 100 ns from 1601.
const STEPS_UNTIL_1970: i64 = 116_444_736_000_000_000;

impl Stat {
    pub fn at(path: &Path) -> io::Result<Self> {
        Self::opened(path, 0)
    }

    pub fn without_following(path: &Path) -> io::Result<Self> {
        Self::opened(path, FILE_FLAG_OPEN_REPARSE_POINT)
    }

    fn opened(path: &Path, flags: u32) -> io::Result<Self> {
        Self::of(
            &File::options()
                .access_mode(FILE_READ_ATTRIBUTES)
                .custom_flags(FILE_FLAG_BACKUP_SEMANTICS | flags)
                .open(path)?,
        )
    }

    #[expect(unsafe_code, reason = "the standard library gives neither a file's index nor its change time")]
    pub fn of(file: &File) -> io::Result<Self> {
        let mut identity = BY_HANDLE_FILE_INFORMATION::default();
        let mut times = FILE_BASIC_INFO::default();
        let handle = file.as_raw_handle();
        let size = size_of::<FILE_BASIC_INFO>() as u32;
        // SAFETY: the handle is open while `file` is borrowed, and each call gets a structure of the type and size that it fills.
        let is_filled = unsafe {
            GetFileInformationByHandle(handle, &raw mut identity) != 0
                && GetFileInformationByHandleEx(handle, FileBasicInfo, (&raw mut times).cast(), size) != 0
        };
        if !is_filled {
            return Err(io::Error::last_os_error());
        }
        let metadata = file.metadata()?;
        let nanoseconds = |steps: i64| (steps - STEPS_UNTIL_1970).saturating_mul(100);
        Ok(Self {
            kind: Some(kind_of(metadata.file_type())),
            size: metadata.len(),
            inode: u64::from(identity.nFileIndexHigh) << 32 | u64::from(identity.nFileIndexLow),
            device: identity.dwVolumeSerialNumber.into(),
            modified_ns: nanoseconds(times.LastWriteTime),
            changed_ns: nanoseconds(times.ChangeTime),
            names: identity.nNumberOfLinks.into(),
            is_executable: false,
        })
    }
}

fn kind_of(kind: fs::FileType) -> Kind {
    match kind {
        _ if kind.is_symlink() => Kind::Link,
        _ if kind.is_dir() => Kind::Folder,
        _ => Kind::File,
    }
}

/// It looks first, since the flag that opens a link itself would also bypass the driver that fetches a cloud file.
pub fn open_without_following(path: &Path) -> io::Result<File> {
    if path.symlink_metadata()?.is_file() { File::open(path) } else { Err(io::ErrorKind::NotFound.into()) }
}

pub struct Folder(PathBuf);

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        fs::read_dir(path).map(|_| Self(path.to_owned()))
    }

    pub fn stat(&self, path: &str) -> io::Result<Stat> {
        Stat::without_following(&below(&self.0, path)?)
    }

    pub fn read_link(&self, path: &str) -> io::Result<PathBuf> {
        fs::read_link(below(&self.0, path)?).map(plain)
    }

    pub fn open_file(&self, path: &str) -> io::Result<(File, Stat)> {
        let file = open_without_following(&below(&self.0, path)?)?;
        let stat = Stat::of(&file)?;
        Ok((file, stat))
    }

    pub fn entries(&self, folder: &str) -> io::Result<(Stat, Entries)> {
        let stat = self.stat(folder)?;
        let mut entries = Vec::new();
        if stat.kind != Some(Kind::Folder) {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        for entry in fs::read_dir(below(&self.0, folder)?)? {
            let entry = entry?;
            entries.push((entry.file_name().into_encoded_bytes(), kind_of(entry.file_type()?)));
        }
        Ok((stat, entries))
    }

    pub fn has_reliable_folder_times(&self) -> bool {
        false
    }
}
