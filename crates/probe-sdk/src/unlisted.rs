use serde::{Deserialize, Serialize};

use crate::host::{Host, SharedSource};
use crate::{Digest, Extractor, ReadError, Select, Source, path};

/// The work tree beyond the listed files: what is ignored, excluded or installed.
///
/// Reads are traced like any other. Use it sparingly, for these files differ between checkouts of
/// one commit. Links are followed only while they stay inside the root.
#[derive(Clone, Copy)]
pub struct Unlisted<'a>(pub(crate) &'a dyn Host);

impl Unlisted<'_> {
    /// The selected files that are ignored or excluded, sorted. It does not enter node_modules, nor
    /// folders below the selection's own whose names start with a dot.
    pub fn files(&self, select: &Select) -> Vec<String> {
        self.0.unlisted_files(select)
    }

    /// The selected files that would be listed but for `exclude`, sorted.
    pub fn excluded(&self, select: &Select) -> Vec<String> {
        self.0.excluded_files(select)
    }

    /// What is at `path`.
    pub fn lookup(&self, path: &str) -> OnDisk {
        self.0.unlisted_lookup(path)
    }

    /// The names in a folder, sorted.
    pub fn children(&self, folder: &str) -> Vec<String> {
        self.0.unlisted_children(folder)
    }

    /// A file's bytes.
    pub fn read(&self, path: &str) -> Result<Vec<u8>, ReadError> {
        self.0.unlisted_read(path)
    }

    /// A file's digest.
    pub fn digest(&self, path: &str) -> Result<Digest, ReadError> {
        self.0.unlisted_digest(path)
    }

    /// A file's facts. Unlike a listed file's, they are not cached.
    pub fn extract<E: Extractor>(&self, extractor: &E, path: &str) -> Result<E::Facts, ReadError> {
        let bytes = self.read(path)?;
        let digest = Digest::of(&bytes);
        let shared = SharedSource::new(bytes, path::extension(path), digest);
        Ok(extractor.extract(&Source { shared: &shared, languages: self.0 }))
    }

    /// One digest of the paths and contents of the selected files. It leaves out nested node_modules, except
    /// those that an installed package bundles, as in `dist/node_modules`.
    pub fn tree_digest(&self, select: &Select) -> Digest {
        self.0.unlisted_tree_digest(select)
    }

    /// For each selection, its [`tree_digest`](Self::tree_digest) and all that `find` gives for its files, sorted and
    /// without repeats. That is cached by the digest, so `find` may depend only on the path and the source that it gets.
    /// Give it a named function: its name is a part of the key.
    pub fn search_trees<Find>(&self, selects: &[Select], find: Find) -> Vec<(Digest, Vec<String>)>
    where
        Find: Fn(&str, &Source<'_>) -> Vec<String> + Sync,
    {
        let in_file = |path: &str, shared: &SharedSource| find(path, &Source { shared, languages: self.0 });
        self.0.search_trees(std::any::type_name::<Find>(), selects, &in_file)
    }
}

/// What [`Unlisted::lookup`] found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum OnDisk {
    /// Nothing.
    Absent,
    /// A file, with its path once links are followed.
    File(String),
    /// A folder, with its path once links are followed.
    Folder(String),
    /// A link that leaves the root.
    Outside,
}
