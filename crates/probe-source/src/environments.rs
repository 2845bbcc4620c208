//! Virtual environments. Like node_modules they hold installed code, so they are never listed, whatever git ignores.

use probe_sdk::path;

/// The files that mark an environment of venv, virtualenv or uv, and one of conda, from its top folder.
pub(crate) const MARKERS: [&str; 2] = [VENV_MARKER, "conda-meta/history"];
const VENV_MARKER: &str = "pyvenv.cfg";
const CONDA_FOLDER: &str = "conda-meta";
/// What installers write into the top folder of an environment.
#[rustfmt::skip]
const INSTALLED: [&str; 15] = [
    VENV_MARKER, "bin", "Scripts", "lib", "Lib", "lib64", "include", "Include", "share", "etc", "man", "local", "CACHEDIR.TAG",
    ".lock", ".gitignore",
];

/// Whether a folder with an entry of this name is worth a look for the [`MARKERS`].
pub(crate) fn may_mark(name: &[u8]) -> bool {
    name == VENV_MARKER.as_bytes() || name == CONDA_FOLDER.as_bytes()
}

/// Whether the environment in `folder`, which has entries of these `names`, has nothing else in it. One that was made in a
/// project's own folder has.
pub(crate) fn fills<'a>(folder: &str, mut names: impl Iterator<Item = &'a str> + Clone) -> bool {
    !folder.is_empty()
        && (names.clone().any(|name| name == CONDA_FOLDER) || names.all(|name| INSTALLED.contains(&name)))
}

/// Whether an untracked entry is the environment's, in a folder that it shares with a project.
pub(crate) fn owns(name: &str) -> bool {
    (INSTALLED.contains(&name) && name != ".gitignore") || name == CONDA_FOLDER
}

/// Whether `path` is the folder of an environment's packages: `lib/VERSION/site-packages`, or `Lib/site-packages`. Without
/// an environment, it is `__pypackages__`.
pub(crate) fn is_package_folder(path: &str, is_environment: impl Fn(&str) -> bool) -> bool {
    match path::file_name(path) {
        "site-packages" => path::ancestors(path).skip(2).take(2).any(is_environment),
        name => name == "__pypackages__",
    }
}
