//! Files inherit their permissions from their folder, and the user's temporary and local folders are private already.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tempfile::{TempDir, TempPath};
use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};

/// How long to wait for a program that has a file open and lets nobody replace it, as virus scanners do.
const REPLACE_PATIENCE: Duration = Duration::from_secs(3);
const REPLACE_PAUSE: Duration = Duration::from_millis(20);

pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().map(plain)
}

/// Without `\\?\`, which other programs do not understand. The standard library puts it back for a long path, so all
/// paths can have one form, and be compared.
pub(super) fn plain(path: PathBuf) -> PathBuf {
    match path.to_str().and_then(|text| text.strip_prefix(r"\\?\")) {
        Some(rest) if rest.get(1..2) == Some(":") => rest.into(),
        Some(rest) if let Some(share) = rest.strip_prefix(r"UNC\") => format!(r"\\{share}").into(),
        _ => path,
    }
}

pub fn below(folder: &Path, path: &str) -> io::Result<PathBuf> {
    let mut names = path.split('/').filter(|name| !name.is_empty());
    let refused =
        || io::Error::new(io::ErrorKind::InvalidFilename, format!("Windows cannot have a file called {path}"));
    names.try_fold(
        folder.to_owned(),
        |above, name| if is_plain_name(name) { Ok(above.join(name)) } else { Err(refused()) },
    )
}

/// Not a path, a drive, a stream or a device, and nothing that Windows would trim.
fn is_plain_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let is_a_port =
        |kind: &str| stem.strip_prefix(kind).is_some_and(|number| matches!(number.as_bytes(), [b'1'..=b'9']));
    let is_a_device = ["CON", "PRN", "AUX", "NUL"].contains(&stem.as_str()) || is_a_port("COM") || is_a_port("LPT");
    !is_a_device && !name.contains(['\\', ':']) && !name.ends_with(['.', ' '])
}

pub fn create_file(path: &Path, _is_executable: bool) -> io::Result<File> {
    File::create_new(path)
}

/// A link needs a privilege, so git by default writes a file that holds the target.
pub fn create_link(target: &str, link: &Path) -> io::Result<()> {
    io::Write::write_all(&mut File::create_new(link)?, target.as_bytes())
}

/// A junction needs no privilege.
pub fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
    junction::create(target, link)
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn private_folder(parent: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("probe-").tempdir_in(parent)
}

pub fn is_own(_found: &fs::Metadata) -> bool {
    true
}

pub fn mode_of(_path: &Path) -> Option<u32> {
    None
}

pub fn set_mode(_path: &Path, _mode: u32) -> io::Result<()> {
    Ok(())
}

pub fn inherit_from(_file: &File, _path: &Path) -> io::Result<()> {
    Ok(())
}

pub fn stage_beside(path: &Path, fill: impl Fn(&mut File) -> io::Result<()>) -> io::Result<TempPath> {
    let mut file = crate::stage_in(path.parent().unwrap_or(path))?;
    fill(file.as_file_mut()).map(|()| file.into_temp_path())
}

/// Unlike tempfile's, the standard library's rename takes long paths, and replaces a file whose readers allow that.
pub fn replace(mut staged: TempPath, path: &Path) -> Result<(), (io::Error, TempPath)> {
    let started = Instant::now();
    while let Err(error) = fs::rename(&staged, path) {
        let is_in_use =
            matches!(error.raw_os_error().map(|code| code as u32), Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION));
        if !is_in_use || started.elapsed() > REPLACE_PATIENCE {
            return Err((error, staged));
        }
        std::thread::sleep(REPLACE_PAUSE);
    }
    staged.disable_cleanup(true);
    Ok(())
}

/// A folder cannot be flushed. NTFS journals a rename by itself.
pub fn sync_folder(_folder: &Path) -> io::Result<()> {
    Ok(())
}
