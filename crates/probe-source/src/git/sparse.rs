//! The tracked files that git does not expect in the work tree.

use std::collections::BTreeMap;

use gix::ObjectId;
use gix::index::entry::Flags;
use probe_sdk::host::ReadFault;

use crate::Git;

impl Git {
    /// The content of a file below the root that a sparse checkout leaves out. It is an error if git lacks that too.
    pub fn left_out_file(&self, path: &str) -> Result<Option<Vec<u8>>, ReadFault> {
        self.left_out_blob(&self.in_repository(path))
    }

    /// Likewise, by the path from the top of the repository.
    pub(crate) fn left_out_blob(&self, path: &str) -> Result<Option<Vec<u8>>, ReadFault> {
        match self.skipped().get(path) {
            Some(&blob) if self.top.join(path).symlink_metadata().is_err() => self.blob(blob).map(Some),
            _ => Ok(None),
        }
    }

    /// Each such file with its blob, by its path from the top of the repository. A sparse index has one entry, ending
    /// in a slash, for a whole folder. That stays as it is if git lacks the folder's trees.
    pub(crate) fn skipped(&self) -> &BTreeMap<String, ObjectId> {
        self.skipped.get_or_init(|| {
            let mut skipped = BTreeMap::new();
            for entry in self.index.entries().iter().filter(|entry| entry.flags.contains(Flags::SKIP_WORKTREE)) {
                let path = entry.path(&self.index).to_string();
                match path.strip_suffix('/').and_then(|folder| self.entries_of_tree(folder, entry.id).ok()) {
                    Some(files) => skipped.extend(files.into_iter().map(|file| (file.path, file.id))),
                    None => _ = skipped.insert(path, entry.id),
                }
            }
            skipped
        })
    }
}
