//! What is on disk but not listed. See [`probe_sdk::Unlisted`].

use probe_sdk::host::ReadFault;
use probe_sdk::{Digest, Hasher, OnDisk, Select, path};
use rayon::prelude::*;
use rustix::fs::FileType;

use super::Disk;
use super::folder::Kind;
use crate::snapshot::{Origin, follow_links};

impl Disk {
    pub fn lookup(&self, path: &str) -> OnDisk {
        let Some(real) = follow_links(path, |candidate| self.link_target(candidate)) else { return OnDisk::Outside };
        if path::ancestors(&real).any(|above| self.is_private(above)) {
            return OnDisk::Absent;
        }
        match self.stat(&real).map(|stat| FileType::from_raw_mode(stat.st_mode)) {
            Ok(FileType::RegularFile) => OnDisk::File(real),
            Ok(FileType::Directory) => OnDisk::Folder(real),
            _ => OnDisk::Absent,
        }
    }

    pub fn children(&self, folder: &str) -> Vec<String> {
        let OnDisk::Folder(real) = self.lookup(folder) else { return Vec::new() };
        let children = self.child_paths(&real).into_iter().filter(|(path, _)| !self.is_private(path));
        let mut names: Vec<String> = children.map(|(path, _)| path::file_name(&path).to_owned()).collect();
        names.sort();
        names
    }

    pub fn read_unlisted(&self, path: &str) -> Result<(Vec<u8>, Digest), ReadFault> {
        let OnDisk::File(real) = self.lookup(path) else { return Err(ReadFault::NotFound) };
        self.read(&real)
    }

    pub fn digest_unlisted(&self, path: &str) -> Result<Digest, ReadFault> {
        let OnDisk::File(real) = self.lookup(path) else { return Err(ReadFault::NotFound) };
        self.digest_of(&real)
    }

    pub fn unlisted_files(&self, select: &Select) -> Vec<String> {
        let Some(pruned) = self.pruned.get() else { return Vec::new() };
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

    pub fn tree_digest(&self, select: &Select) -> Digest {
        let mut files = Vec::new();
        if let OnDisk::Folder(real) = self.lookup(select.folder()) {
            self.collect(&real, &select.clone().under(&real), &|_| true, &mut files);
        }
        let digests: Vec<_> = files.par_iter().map(|file| self.digest_of(file).ok()).collect();
        let mut hasher = Hasher::new();
        for (file, digest) in files.iter().zip(&digests) {
            hasher.add(file).add(digest.as_ref().map_or(&[][..], Digest::as_ref));
        }
        hasher.finish()
    }

    fn digest_of(&self, real: &str) -> Result<Digest, ReadFault> {
        self.known_digest(real).map_or_else(|| Ok(self.read(real)?.1), Ok)
    }

    fn collect(&self, folder: &str, select: &Select, enters: &dyn Fn(&str) -> bool, files: &mut Vec<String>) {
        if !select.reaches(folder) || !enters(folder) {
            return;
        }
        for (path, kind) in self.child_paths(folder) {
            match kind {
                _ if self.is_never_listed(&path, path::file_name(&path)) => {}
                Kind::Folder => self.collect(&path, select, enters, files),
                Kind::File if select.matches(&path) => files.push(path),
                Kind::File | Kind::Link => {}
            }
        }
    }

    fn child_paths(&self, folder: &str) -> Vec<(String, Kind)> {
        let Ok(entries) = self.entries(folder) else { return Vec::new() };
        entries
            .iter()
            .filter_map(|(name, kind)| Some((path::child(folder, str::from_utf8(name).ok()?), kind)))
            .collect()
    }

    /// Git's folder and the tool's own are hidden even from reads of unlisted files.
    fn is_private(&self, path: &str) -> bool {
        let name = path::file_name(path);
        name != "node_modules" && self.is_never_listed(path, name)
    }
}
