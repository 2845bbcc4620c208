//! The repository around a root, read with gix: git itself is never started.

pub(crate) mod changes;
pub(crate) mod history;
pub(crate) mod line_endings;
mod sparse;
pub(crate) mod tree;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use probe_sdk::path;

use crate::SourceError;

pub struct Git {
    repository: gix::ThreadSafeRepository,
    /// Handles that no thread is using. Each keeps its open packs and its cache of deltas.
    idle: Mutex<Vec<gix::Repository>>,
    /// The top of the work tree, or a bare repository itself.
    top: PathBuf,
    /// The way from the top to the root.
    prefix: String,
    is_bare: bool,
    index: gix::index::File,
    skipped: OnceLock<BTreeMap<String, gix::ObjectId>>,
}

impl Git {
    /// The top of the work tree that holds `folder`.
    pub fn work_tree_of(folder: &Path) -> Option<&Path> {
        folder.ancestors().find(|above| is_repository(above))
    }

    /// Whether `folder` is a repository without a work tree.
    pub fn is_bare(folder: &Path) -> bool {
        let is_of_a_work_tree = || folder.ends_with(".git") && gix::open(folder).is_ok_and(|opened| !opened.is_bare());
        folder.join("HEAD").is_file()
            && ["objects", "refs"].iter().all(|name| folder.join(name).is_dir())
            && !is_of_a_work_tree()
    }

    /// Opens the repository that holds `root`, or that it is, if there is one.
    pub fn open(root: &Path) -> Result<Option<Self>, SourceError> {
        let is_bare = Self::is_bare(root);
        let Some(top) = is_bare.then_some(root).or_else(|| Self::work_tree_of(root)) else { return Ok(None) };
        let unreadable = |part: &str, error: &dyn std::fmt::Display| {
            let place = top.display();
            SourceError(format!("cannot read the git {part} of {place}: {error}; `git status` there should say more"))
        };
        let repository = gix::open(top).map_err(|error| unreadable("repository", &error))?;
        // The index's checksum is skipped, as git skips it: it costs more than reading the entries.
        let options = gix::index::decode::Options { thread_limit: Some(1), ..Default::default() };
        let index = gix::index::File::at_or_default(repository.index_path(), repository.object_hash(), true, options)
            .map_err(|error| unreadable("index", &error))?;
        let is_bare = is_bare
            || repository.workdir().is_none()
            || (repository.is_bare() && repository.git_dir() == repository.common_dir());
        let prefix = probe_os::with_slashes(root.strip_prefix(top).unwrap_or(root));
        Ok(Some(Self {
            repository: repository.into_sync(),
            idle: Mutex::default(),
            top: top.to_owned(),
            prefix,
            is_bare,
            index,
            skipped: OnceLock::new(),
        }))
    }

    pub fn has_work_tree(&self) -> bool {
        !self.is_bare
    }

    /// The git directory. A linked work tree has one of its own.
    pub fn folder(&self) -> &Path {
        self.repository.git_dir()
    }

    /// The way from the top of the repository to the root.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// Whether git tracks `folder`, anything in it, or a link or submodule on the way to it.
    pub fn tracks(&self, folder: &Path) -> bool {
        let Ok(folder) = folder.strip_prefix(&self.top) else { return false };
        let folder =
            gix::path::to_unix_separators_on_windows(gix::bstr::BStr::new(folder.as_os_str().as_encoded_bytes()));
        let folder: &[u8] = &folder;
        // Without regard to case, for a file system that would serve `.PROBE` as `.probe`.
        let within = |inner: &[u8], outer: &[u8]| {
            inner.get(outer.len()).is_none_or(|&next| next == b'/')
                && inner.get(..outer.len()).is_some_and(|start| start.eq_ignore_ascii_case(outer))
        };
        self.tracked().any(|path| within(path, folder) || within(folder, path))
    }

    pub(crate) fn with<T>(&self, work: impl FnOnce(&gix::Repository) -> T) -> T {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let repository = spare.unwrap_or_else(|| self.repository.to_thread_local());
        let result = work(&repository);
        idle().push(repository);
        result
    }

    pub(crate) fn work_tree(&self) -> &Path {
        &self.top
    }

    /// Turns a path from the root into one from the top of the repository.
    pub(crate) fn in_repository(&self, file: &str) -> String {
        path::child(&self.prefix, file)
    }

    /// The reverse of [`in_repository`](Self::in_repository).
    pub(crate) fn below_root<'a>(&self, file: &'a str) -> Option<&'a str> {
        if self.prefix.is_empty() { Some(file) } else { file.strip_prefix(&self.prefix)?.strip_prefix('/') }
    }

    /// The tracked paths, relative to the work tree, in byte order.
    pub(crate) fn tracked(&self) -> impl Iterator<Item = &[u8]> {
        self.index.entries().iter().map(|entry| &**entry.path(&self.index))
    }

    /// The files that decide what is tracked and ignored, apart from the .gitignore files.
    pub(crate) fn settings_and_index(&self) -> Vec<PathBuf> {
        let mut files = self.global_ignores();
        files.extend([self.index.path().to_owned(), self.folder().join("config.worktree")]);
        files.extend(std::env::home_dir().map(|home| home.join(".gitconfig")));
        self.with(|repository| {
            let config = repository.config_snapshot();
            files.extend(config.plumbing().sections().filter_map(|section| section.meta().path.clone()));
        });
        files.dedup();
        files
    }

    /// The ignore files that apply to the whole work tree, weakest first.
    pub(crate) fn global_ignores(&self) -> Vec<PathBuf> {
        let repository = self.repository.to_thread_local();
        let config = repository.config_snapshot();
        let default = || {
            let folder = std::env::var_os("XDG_CONFIG_HOME").filter(|value| !value.is_empty()).map(PathBuf::from);
            Some(folder.or_else(|| Some(std::env::home_dir()?.join(".config")))?.join("git/ignore"))
        };
        let users = config.trusted_path("core.excludesFile").ok().flatten().or_else(default);
        let files = users.map(|file| self.top.join(file)).into_iter();
        files.chain([repository.common_dir().join("info/exclude")]).collect()
    }
}

/// Whether `folder` is the top of a work tree. Like git, it passes over an empty `.git` folder.
pub(crate) fn is_repository(folder: &Path) -> bool {
    let git = folder.join(".git");
    git.join("HEAD").exists() || git.is_file()
}
