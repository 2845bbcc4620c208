//! A `.cmd` file runs in cmd.exe. The standard library escapes the arguments for that, and refuses those that it cannot.

use std::path::{Path, PathBuf};

const EXTENSIONS: [&str; 3] = ["exe", "cmd", "bat"];

#[rustfmt::skip]
pub const SYSTEM_VARIABLES: &[&str] = &[
    "APPDATA", "COMSPEC", "LOCALAPPDATA", "PATHEXT", "PROGRAMDATA", "PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP",
    "USERPROFILE", "WINDIR",
];

/// Without it, cmd.exe looks for a command in the current folder first, which may hold the repository's files.
pub fn fixed_variables() -> &'static [(&'static str, &'static str)] {
    &[("NoDefaultCurrentDirectoryInExePath", "1")]
}

pub fn file_names_of(name: &str) -> Vec<String> {
    EXTENSIONS.map(|extension| format!("{name}.{extension}")).into()
}

pub fn is_executable(path: &Path) -> bool {
    path.extension().is_some_and(|own| EXTENSIONS.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
        && path.is_file()
}

pub fn user_caches() -> Option<PathBuf> {
    std::env::var_os("LOCALAPPDATA").map(PathBuf::from)
}
