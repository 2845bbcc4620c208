//! What differs between Linux, macOS and Windows: file identity, links, replacing files, locks, and processes.
//!
//! The folders `unix` and `windows` have the same items. Those of `unix` are documented, and those of `windows` say only how
//! they differ.

mod interruption;
#[cfg_attr(target_os = "linux", path = "monitor/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "monitor/absent.rs")]
mod monitor;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;

use std::path::{Component, Path};

pub use crate::interruption::Interruption;
pub use crate::monitor::Monitor;
pub use crate::system::files::{
    below, canonical, create_file, create_link, create_private_folder, inherit_from, is_own, link_folder, mode_of,
    private_folder, replace, set_mode, stage_beside, sync_folder,
};
pub use crate::system::folder::{Folder, open_without_following};
pub use crate::system::locks::{PidLock, lock_folder};
pub use crate::system::processes::{Group, detach, kill, on_interrupt, signal_of, start_detached};
pub use crate::system::programs::{SYSTEM_VARIABLES, file_names_of, fixed_variables, is_executable, user_caches};

/// The listing of a work tree leaves out untracked files that have this and six letters for a name.
pub const PARTIAL_PREFIX: &str = ".partial-";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
}

/// What the system knows of a file without reading it.
#[derive(Debug, Clone, Copy)]
pub struct Stat {
    /// `None` for a pipe, a socket or a device.
    pub kind: Option<Kind>,
    pub size: u64,
    /// With the device, it identifies the file under any name.
    pub inode: u64,
    pub device: u64,
    /// Since 1970. A program can set it back.
    pub modified_ns: i64,
    /// When the content or the metadata last changed.
    pub changed_ns: i64,
    pub names: u64,
    /// Never on Windows.
    pub is_executable: bool,
}

/// A folder's entries in no order, each as the bytes of its name with its kind.
pub type Entries = Vec<(Vec<u8>, Kind)>;

/// `path` from `folder`, with slashes. `None` if it is not below that, or is not Unicode.
pub fn relative(path: &Path, folder: &Path) -> Option<String> {
    let parts = path.strip_prefix(folder).ok()?.components().filter(|part| *part != Component::CurDir);
    Some(parts.map(|part| part.as_os_str().to_str()).collect::<Option<Vec<_>>>()?.join("/"))
}

/// The text of a path with slashes, as git and the compilers write it.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// A new file in `folder` that is deleted unless it [replaces](replace) another. It has the permissions of any new file.
pub fn stage_in(folder: &Path) -> std::io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new().prefix(PARTIAL_PREFIX).make_in(folder, |path| std::fs::File::create_new(path))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::{Read, Write};

    use super::*;

    #[test]
    fn a_file_that_is_open_can_be_replaced_and_gets_another_identity() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        fs::write(&path, "old").unwrap();
        let reader = fs::File::open(&path).unwrap();
        let before = Stat::at(&path).unwrap();
        let staged = stage_beside(&path, |file| file.write_all(b"new")).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        let closing = std::thread::spawn(move || {
            std::thread::sleep(std::time::Duration::from_millis(50));
            drop(reader);
        });
        replace(staged, &path).map_err(|(error, _)| error).unwrap();
        closing.join().unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        assert_ne!(Stat::at(&path).unwrap().inode, before.inode);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    fn long_path() -> String {
        vec!["a-folder-with-a-long-name"; 14].join("/")
    }

    #[test]
    fn a_long_canonical_path_has_the_form_of_a_short_one() {
        let top = tempfile::tempdir().unwrap();
        let root = canonical(top.path()).unwrap();
        let name = format!("{}/é.txt", long_path());
        let path = below(&root, &name).unwrap();
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, "text").unwrap();
        assert_eq!(relative(&canonical(&path).unwrap(), &root), Some(name));
    }

    #[test]
    fn a_folder_serves_paths_of_any_length_with_slashes() {
        let top = tempfile::tempdir().unwrap();
        let root = canonical(top.path()).unwrap();
        let deep = long_path();
        fs::create_dir_all(below(&root, &deep).unwrap()).unwrap();
        let name = format!("{deep}/é.txt");
        let folder = Folder::open(&root).unwrap();
        let path = below(&root, &name).unwrap();
        replace(stage_beside(&path, |file| file.write_all(b"text")).unwrap(), &path)
            .map_err(|(error, _)| error)
            .unwrap();

        assert_eq!(folder.entries(&deep).unwrap().1, [("é.txt".into(), Kind::File)]);
        let mut text = String::new();
        let (mut file, stat) = folder.open_file(&name).unwrap();
        file.read_to_string(&mut text).unwrap();
        assert_eq!((text.as_str(), stat.size, stat.inode), ("text", 4, folder.stat(&name).unwrap().inode));
        assert_eq!(folder.stat("absent").unwrap_err().kind(), std::io::ErrorKind::NotFound);
    }

    #[test]
    #[cfg(windows)]
    fn a_name_cannot_lead_out_of_a_folder() {
        for name in [r"..\up", "C:other", "a/file:stream", "a/.. /b", "aux.js", "a/NUL"] {
            assert!(below(Path::new(r"C:\root"), name).is_err(), "{name}");
        }
    }
}
