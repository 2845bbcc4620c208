//! What is on disk but not listed. See [`probe_sdk::Unlisted`].

pub(crate) use probe_os::Kind;
use probe_sdk::host::ReadFault;
use probe_sdk::{Digest, Hasher, OnDisk, Select, path};
use rayon::prelude::*;

use crate::ignores::Ignores;
use crate::snapshot::{Origin, follow_links};
use crate::{Scope, environments};

/// Where the listing stopped.
#[derive(Default)]
pub(crate) struct Pruned {
    /// Ignored or excluded.
    pub(crate) files: Vec<String>,
    pub(crate) folders: Vec<String>,
    /// Submodules and other repositories inside this one.
    pub(crate) repositories: Vec<String>,
    /// Virtual environments, and their parts where one shares its folder with a project.
    pub(crate) environments: Vec<String>,
}

/// A work tree, or a commit as it would be checked out.
pub(crate) trait Checkout: Origin {
    fn scope(&self) -> &Scope;
    fn ignores(&self) -> &Ignores;
    fn pruned(&self) -> Option<&Pruned>;
    fn is_on_one_device(&self) -> bool {
        true
    }
    /// The target of the link at `path` as a path from the root, with an inner `None` for one that
    /// leaves the root.
    fn link_target(&self, path: &str) -> Option<Option<String>>;
    fn kind(&self, path: &str) -> Option<Kind>;
    fn child_paths(&self, folder: &str) -> Vec<(String, Kind)>;

    /// Whether an entry is left out of every listing, tracked or not.
    fn is_never_listed(&self, path: &str, name: &str) -> bool {
        matches!(name, ".git" | ".probe" | probe_sdk::path::INSTALLED_FOLDER)
            || self.scope().own_folders.iter().any(|folder| folder == path)
            || environments::is_package_folder(path, |folder| self.is_environment(folder))
    }

    fn is_environment(&self, folder: &str) -> bool {
        environments::MARKERS.iter().any(|marker| self.kind(&path::child(folder, marker)) == Some(Kind::File))
    }

    /// Whether an untracked file at `path` would be left out of the listing.
    fn leaves_out(&self, path: &str) -> bool {
        let mut foreign =
            self.pruned().into_iter().flat_map(|pruned| pruned.repositories.iter().chain(&pruned.environments));
        path::ancestors(path).any(|above| self.is_never_listed(above, path::file_name(above)))
            || self.scope().exclude.matches(path)
            || self.ignores().is_ignored(path, false)
            || foreign.any(|folder| path::is_inside(path, folder))
    }
}

/// All that a checkout holds, listed or not.
#[derive(Clone, Copy)]
pub struct Disk<'a>(pub(crate) &'a dyn Checkout);

impl<'a> Disk<'a> {
    pub fn lookup(&self, path: &str) -> OnDisk {
        let Some(real) = follow_links(path, |candidate| self.0.link_target(candidate)) else { return OnDisk::Outside };
        if path::ancestors(&real).any(|above| self.is_private(above)) {
            return OnDisk::Absent;
        }
        match self.0.kind(&real) {
            Some(Kind::File) => OnDisk::File(real),
            Some(Kind::Folder) => OnDisk::Folder(real),
            _ => OnDisk::Absent,
        }
    }

    pub fn children(&self, folder: &str) -> Vec<String> {
        let OnDisk::Folder(real) = self.lookup(folder) else { return Vec::new() };
        let children = self.0.child_paths(&real).into_iter().filter(|(path, _)| !self.is_private(path));
        let mut names: Vec<String> = children.map(|(path, _)| path::file_name(&path).to_owned()).collect();
        names.sort();
        names
    }

    pub fn read_unlisted(&self, path: &str) -> Result<(Vec<u8>, Digest), ReadFault> {
        let OnDisk::File(real) = self.lookup(path) else { return Err(ReadFault::NotFound) };
        self.0.read(&real)
    }

    pub fn digest_unlisted(&self, path: &str) -> Result<Digest, ReadFault> {
        let OnDisk::File(real) = self.lookup(path) else { return Err(ReadFault::NotFound) };
        self.digest_of(&real)
    }

    pub fn unlisted_files(&self, select: &Select) -> Vec<String> {
        let Some(pruned) = self.0.pruned() else { return Vec::new() };
        let is_visible = |folder: &str| {
            let mut below_selection = path::ancestors(folder).take_while(|above| above.len() > select.folder().len());
            !below_selection.any(|above| path::file_name(above).starts_with('.'))
        };
        let files = pruned.files.iter().filter(|file| select.matches(file) && is_visible(path::parent(file)));
        let mut files: Vec<String> = files.cloned().collect();
        for folder in pruned.folders.iter().chain(&pruned.repositories) {
            self.collect(folder, select, &is_visible, &mut files);
        }
        files.sort();
        files
    }

    /// The folders that are not entered for what they hold: other repositories, and virtual environments.
    pub(crate) fn set_apart(&self) -> Vec<&'a String> {
        self.0.pruned().into_iter().flat_map(|pruned| pruned.repositories.iter().chain(&pruned.environments)).collect()
    }

    /// Whether no other file system is mounted on a listed folder.
    pub(crate) fn is_on_one_device(&self) -> bool {
        self.0.is_on_one_device()
    }

    /// The selected files that only `exclude` keeps out of the listing.
    pub fn excluded_files(&self, select: &Select) -> Vec<String> {
        let (Some(pruned), ignores) = (self.0.pruned(), self.0.ignores()) else { return Vec::new() };
        let is_excluded = |path: &&String| self.0.scope().exclude.matches(path);
        let mut files: Vec<String> =
            pruned.files.iter().filter(is_excluded).filter(|file| select.matches(file)).cloned().collect();
        for folder in pruned.folders.iter().filter(is_excluded) {
            self.collect(folder, select, &|folder| !ignores.is_ignored(folder, true), &mut files);
        }
        files.retain(|file| !ignores.is_ignored(file, false));
        files.sort();
        files
    }

    /// The selected files, listed or not. It enters no node_modules but those that an installed package bundles.
    pub fn tree_files(&self, select: &Select) -> Vec<String> {
        let mut files = Vec::new();
        if let OnDisk::Folder(real) = self.lookup(select.folder()) {
            self.collect(&real, &select.clone().under(&real), &|_| true, &mut files);
        }
        files
    }

    pub fn tree_digest(&self, select: &Select) -> Digest {
        let files = self.tree_files(select);
        let digests: Vec<_> = files.par_iter().map(|file| self.digest_of(file).ok()).collect();
        let mut hasher = Hasher::new();
        for (file, digest) in files.iter().zip(&digests) {
            hasher.add(file).add(digest.as_ref().map_or(&[][..], Digest::as_ref));
        }
        hasher.finish()
    }

    fn digest_of(&self, real: &str) -> Result<Digest, ReadFault> {
        self.0.known_digest(real, &|| self.0.stat(real)).map_or_else(|| Ok(self.0.read(real)?.1), Ok)
    }

    fn collect(&self, folder: &str, select: &Select, enters: &dyn Fn(&str) -> bool, files: &mut Vec<String>) {
        if !select.reaches(folder) || !enters(folder) {
            return;
        }
        for (path, kind) in self.0.child_paths(folder) {
            match kind {
                _ if self.0.is_never_listed(&path, path::file_name(&path)) && !is_bundled(&path, select) => {}
                Kind::Folder => self.collect(&path, select, enters, files),
                Kind::File if select.matches(&path) => files.push(path),
                Kind::File | Kind::Link => {}
            }
        }
    }

    /// Git's folder and the tool's own are hidden even from reads of unlisted files.
    fn is_private(&self, path: &str) -> bool {
        let name = path::file_name(path);
        name != probe_sdk::path::INSTALLED_FOLDER && self.0.is_never_listed(path, name)
    }
}

/// Whether `path` is a node_modules that is a part of the selected installed package, as `dist/node_modules` is.
fn is_bundled(path: &str, select: &Select) -> bool {
    let is_installed_folder = |folder: &str| path::file_name(folder) == path::INSTALLED_FOLDER;
    is_installed_folder(path)
        && path::parent(path) != select.folder()
        && path::ancestors(select.folder()).any(is_installed_folder)
}
