//! Paths, links, permissions, and replacing a file in one step.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::{TempDir, TempPath};

/// The absolute path with every link resolved, in the form that other programs take.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

/// The place of a repository's normalised `path` below `folder`. It fails for a name that the system would read as something else.
pub fn below(folder: &Path, path: &str) -> io::Result<PathBuf> {
    Ok(folder.join(path))
}

/// Fails if there is something at `path`.
pub fn create_file(path: &Path, is_executable: bool) -> io::Result<File> {
    File::options().write(true).create_new(true).mode(if is_executable { 0o777 } else { 0o666 }).open(path)
}

/// Creates a link as git checks one out.
pub fn create_link(target: &str, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Makes the folder at the absolute path `target` appear at `link` too.
pub fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Creates a folder that only this user can enter, and those above it.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// A temporary folder in `parent` that only this user can enter.
pub fn private_folder(parent: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("probe-").permissions(fs::Permissions::from_mode(0o700)).tempdir_in(parent)
}

/// Whether it belongs to this user.
pub fn is_own(found: &fs::Metadata) -> bool {
    found.uid() == rustix::process::geteuid().as_raw()
}

/// The permission bits, where there are any.
pub fn mode_of(path: &Path) -> Option<u32> {
    Some(path.metadata().ok()?.mode() & 0o777)
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, fs::Permissions::from_mode(mode & 0o777))
}

/// Gives `file` the owner and the permissions of the file at `path`, which it is to replace.
pub fn inherit_from(file: &File, path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(old) => {
            // Only root may give a file away, but its group can be kept by any member.
            let _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
            file.set_permissions(old.permissions())?;
        }
        // In a container, root often works in a checkout that is another user's.
        Err(_) if rustix::process::geteuid().is_root() => {
            let folder = fs::metadata(path.parent().unwrap_or(path))?;
            let _ = fchown(file, Some(folder.uid()), Some(folder.gid()));
        }
        Err(_) => {}
    }
    Ok(())
}

/// A temporary file beside `path`, once `fill` has written it.
pub fn stage_beside(path: &Path, fill: impl Fn(&mut File) -> io::Result<()>) -> io::Result<TempPath> {
    let folder = path.parent().unwrap_or(path);
    #[cfg(target_os = "linux")]
    if let Ok(staged) = stage_without_a_name(folder, &fill) {
        return Ok(staged);
    }
    let mut file = crate::stage_in(folder)?;
    fill(file.as_file_mut()).map(|()| file.into_temp_path())
}

/// The file gets its name only once it is complete, so a kill during the write leaves nothing. Not every file system can do this.
#[cfg(target_os = "linux")]
fn stage_without_a_name(folder: &Path, fill: &dyn Fn(&mut File) -> io::Result<()>) -> io::Result<TempPath> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let mut file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666))?);
    fill(&mut file)?;
    let descriptor = format!("/proc/self/fd/{}", file.as_raw_fd());
    let link = |name: &Path| Ok(rustix::fs::linkat(CWD, &descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
    Ok(tempfile::Builder::new().prefix(crate::PARTIAL_PREFIX).make_in(folder, link)?.into_temp_path())
}

/// Renames `staged` to `path` in one step, also while others read the file there. On failure it is given back.
pub fn replace(staged: TempPath, path: &Path) -> Result<(), (io::Error, TempPath)> {
    staged.persist(path).map_err(|failed| (failed.error, failed.path))
}

/// Makes the renames in a folder outlast a crash.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}
