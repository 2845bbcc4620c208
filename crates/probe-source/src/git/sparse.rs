//! The tracked files that git does not expect in the work tree.

use std::collections::BTreeMap;

use gix::ObjectId;
use gix::index::entry::Flags;

use crate::Git;

impl Git {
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
