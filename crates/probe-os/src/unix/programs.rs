//! How programs are found, and what they need in their environment.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// The variables, in upper case, that every program needs on this system in particular.
pub const SYSTEM_VARIABLES: &[&str] = &[];

/// The variables that every child is given on this system.
pub fn fixed_variables() -> &'static [(&'static str, &'static str)] {
    &[]
}

/// The names that the file of the command `name` may have.
pub fn file_names_of(name: &str) -> Vec<String> {
    vec![name.to_owned()]
}

/// Whether the system can start it.
pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

/// The folder in which this user's programs keep their caches by default.
pub fn user_caches() -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" }))
}
