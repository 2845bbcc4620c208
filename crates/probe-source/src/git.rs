use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::SourceError;

/// The git work tree around a root, read with gix: git itself is never started.
pub struct Git {
    repository: gix::ThreadSafeRepository,
    work_tree: PathBuf,
    index: gix::index::File,
}

impl Git {
    /// The top of the work tree that holds `folder`.
    pub fn work_tree_of(folder: &Path) -> Option<&Path> {
        folder.ancestors().find(|above| is_repository(above))
    }

    /// Opens the work tree that holds `root`, if there is one.
    pub fn open(root: &Path) -> Result<Option<Self>, SourceError> {
        let Some(work_tree) = Self::work_tree_of(root) else { return Ok(None) };
        let unreadable = |part: &str, error: &dyn std::fmt::Display| {
            let place = work_tree.display();
            SourceError(format!("cannot read the git {part} of {place}: {error}; `git status` there should say more"))
        };
        let repository = gix::open(work_tree).map_err(|error| unreadable("repository", &error))?;
        // The index's checksum is skipped, as git skips it: it costs more than reading the entries.
        let options = gix::index::decode::Options { thread_limit: Some(1), ..Default::default() };
        let index = gix::index::File::at_or_default(repository.index_path(), repository.object_hash(), true, options)
            .map_err(|error| unreadable("index", &error))?;
        Ok(Some(Self { repository: repository.into_sync(), work_tree: work_tree.to_owned(), index }))
    }

    /// Whether git tracks `folder`, anything in it, or a link or submodule on the way to it.
    pub fn tracks(&self, folder: &Path) -> bool {
        let Ok(folder) = folder.strip_prefix(&self.work_tree) else { return false };
        let folder = folder.as_os_str().as_bytes();
        // Without regard to case, for a file system that would serve `.PROBE` as `.probe`.
        let within = |inner: &[u8], outer: &[u8]| {
            inner.get(outer.len()).is_none_or(|&next| next == b'/')
                && inner.get(..outer.len()).is_some_and(|start| start.eq_ignore_ascii_case(outer))
        };
        self.tracked().any(|path| within(path, folder) || within(folder, path))
    }

    /// The id of the commit that is checked out.
    pub fn head(&self) -> Option<String> {
        Some(self.repository.to_thread_local().head_id().ok()?.to_string())
    }

    /// How many commits HEAD has that `commit` lacks. `None` if the history does not say.
    pub fn commits_since(&self, commit: &str) -> Option<u32> {
        let repository = self.repository.to_thread_local();
        let commit = gix::ObjectId::from_hex(commit.as_bytes()).ok().filter(|id| repository.has_object(id))?;
        let mut walk = repository.rev_walk([repository.head_id().ok()?]).with_hidden([commit]).all().ok()?;
        walk.try_fold(0, |count, step| step.ok().map(|_| count + 1))
    }

    pub(crate) fn work_tree(&self) -> &Path {
        &self.work_tree
    }

    /// The tracked paths, relative to the work tree, in byte order.
    pub(crate) fn tracked(&self) -> impl Iterator<Item = &[u8]> {
        self.index.entries().iter().map(|entry| &**entry.path(&self.index))
    }

    /// The ignore files that apply to the whole work tree, weakest first, and whether patterns
    /// match without regard to case.
    pub(crate) fn global_ignores(&self) -> (Vec<PathBuf>, bool) {
        let repository = self.repository.to_thread_local();
        let config = repository.config_snapshot();
        let default = || {
            let folder = std::env::var_os("XDG_CONFIG_HOME").filter(|value| !value.is_empty()).map(PathBuf::from);
            Some(folder.or_else(|| Some(std::env::home_dir()?.join(".config")))?.join("git/ignore"))
        };
        let users = config.trusted_path("core.excludesFile").ok().flatten().or_else(default);
        let files = users.map(|file| self.work_tree.join(file)).into_iter();
        let files = files.chain([repository.common_dir().join("info/exclude")]).collect();
        (files, config.boolean("core.ignoreCase").unwrap_or(false))
    }
}

/// Whether `folder` is the top of a work tree. Like git, it passes over an empty `.git` folder.
pub(crate) fn is_repository(folder: &Path) -> bool {
    let git = folder.join(".git");
    git.join("HEAD").exists() || git.is_file()
}
