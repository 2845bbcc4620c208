//! What children inherit, and where programs are looked for. The repository is untrusted, so
//! nothing in it is on the search path.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use probe_os::is_executable;
use probe_sdk::Tool;

use crate::TemporaryFolder;
use crate::wheel::Wheel;

/// What any program needs, and what version managers need to find the real one.
const INHERITED: [&str; 8] = ["HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "SSL_CERT_FILE", "SSL_CERT_DIR"];
const INHERITED_PREFIXES: [&str; 9] =
    ["XDG_", "ASDF_", "MISE_", "VOLTA_", "NVM_", "FNM_", "NODENV_", "PYENV_", "RUSTUP_"];

/// Where programs look for the user's settings, and leave files of their own.
const PRIVATE_FOLDERS: [&str; 7] = ["HOME", "TMPDIR", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP"];

/// Of two with one name, the later counts.
pub(crate) type Variables = Vec<(OsString, OsString)>;

pub struct Environment {
    repository: Option<PathBuf>,
    search_path: Vec<PathBuf>,
}

impl Environment {
    /// `repository` is the canonical path of the folder whose code must not run.
    pub fn new(repository: Option<&Path>) -> Self {
        let mut environment = Self { repository: repository.map(Path::to_owned), search_path: Vec::new() };
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        let trusted = |folder: &PathBuf| folder.is_absolute() && !environment.is_in_repository(folder);
        environment.search_path = std::env::split_paths(&search_path).filter(trusted).collect();
        environment
    }

    /// The first executable `name` on the search path.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        let names = probe_os::file_names_of(name);
        let mut candidates = self.search_path.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        candidates.find(|program| is_executable(program) && !self.is_in_repository(program))
    }

    /// A temporary folder that is outside the repository and, if possible, below no node_modules:
    /// Node and TypeScript look for packages in every folder above the one they work in.
    pub fn temporary_folder(&self) -> io::Result<TemporaryFolder> {
        let parents = [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into(), "/dev/shm".into()];
        let mut parents: Vec<PathBuf> = parents.iter().filter_map(|parent| probe_os::canonical(parent).ok()).collect();
        parents.retain(|parent| !self.is_in_repository(parent));
        parents.sort_by_key(|parent| parent.ancestors().any(|above| above.join("node_modules").exists()));
        let folder = parents.iter().find_map(|parent| TemporaryFolder::new_in(parent).ok());
        folder.ok_or_else(|| io::Error::other("no temporary folder outside the repository is writable; set TMPDIR"))
    }

    /// The variables for a child: the basic ones, and those that `also` picks by their uppercase name.
    pub(crate) fn variables(&self, also: impl Fn(&str) -> bool) -> Variables {
        let is_inherited = |name: &str| {
            INHERITED.contains(&name)
                || INHERITED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
                || probe_os::SYSTEM_VARIABLES.contains(&&*name.to_ascii_uppercase())
                || also(&name.to_ascii_uppercase())
        };
        // An empty PATH would mean the current folder.
        let search_path = std::env::join_paths(&self.search_path).ok().filter(|joined| !joined.is_empty());
        let fixed = [("PATH", search_path.unwrap_or_else(|| "/nonexistent".into())), ("NO_COLOR", "1".into())];
        let inherited = std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_inherited));
        let of_the_system = probe_os::fixed_variables().iter().map(|(name, value)| (name.into(), value.into()));
        inherited.chain(of_the_system).chain(fixed.map(|(name, value)| (name.into(), value))).collect()
    }

    /// The variables for `tool`, whose file is `program`. For an isolated one they name a home folder, which lasts while the
    /// second value is kept.
    pub(crate) fn variables_of(&self, tool: &Tool, program: &Path) -> io::Result<(Variables, Option<TemporaryFolder>)> {
        let mut variables = self.variables(|_| false);
        let home = tool.is_isolated.then(|| self.temporary_folder()).transpose()?;
        if let Some(home) = &home {
            variables.retain(|(name, _)| !name.as_encoded_bytes().starts_with(b"XDG_"));
            variables.extend(PRIVATE_FOLDERS.map(|name| (name.into(), home.path().into())));
            variables.extend(tool.wheel.and_then(|name| Wheel::of(program, name)).map(Wheel::into_variable));
        }
        variables.extend(tool.environment.iter().map(|(name, value)| (name.into(), value.into())));
        Ok((variables, home))
    }

    fn is_in_repository(&self, path: &Path) -> bool {
        self.repository.as_ref().is_some_and(|repository| {
            path.starts_with(repository) || probe_os::canonical(path).is_ok_and(|real| real.starts_with(repository))
        })
    }
}

/// The user's cache folder for this program, which holds the tools it installs.
pub fn user_cache_folder() -> Option<PathBuf> {
    Some(user_caches()?.join("probe"))
}

/// The folder in which the user's programs keep their caches.
pub(crate) fn user_caches() -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    chosen.or_else(probe_os::user_caches)
}
