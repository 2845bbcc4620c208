//! Files of one name, arranged by the folders that their paths end in.

use std::cmp::Ordering;
use std::sync::OnceLock;

use probe_sdk::path;
use rustc_hash::FxHashMap;

use super::written::folder_hash;

/// A file or a folder.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub(super) path: &'a str,
    /// The folder in which it has its name. For a module that goes by its folder's name, it is the one above.
    pub(super) folder: &'a str,
}

/// The entries whose folders end in the same parts. Thousands of files may have one name, so no lookup goes through them all.
#[derive(Default)]
pub(super) struct Ending<'a> {
    /// In the order of [`by_parts`].
    entries: Vec<Entry<'a>>,
    /// How many parts they share.
    pub(super) length: usize,
    /// By the hash of the part before those. Few are ever asked for.
    longer: OnceLock<FxHashMap<u32, Ending<'a>>>,
}

impl<'a> Ending<'a> {
    pub(super) fn add(&mut self, entry: Entry<'a>) {
        self.entries.push(entry);
    }

    /// Call it when all have been added.
    pub(super) fn sort(&mut self) {
        self.entries.sort_by(|left, right| by_parts(left.folder, right.folder));
    }

    /// Those that share the most with the end of the written `folders`.
    pub(super) fn longest(&self, folders: &[u32]) -> &Self {
        let mut found = self;
        for folder in folders.iter().rev() {
            let Some(longer) = found.longer.get_or_init(|| found.lengthened()).get(folder) else { break };
            found = longer;
        }
        found
    }

    fn lengthened(&self) -> FxHashMap<u32, Self> {
        let mut longer: FxHashMap<u32, Self> = FxHashMap::default();
        for &entry in &self.entries {
            if let Some(part) = entry.folder.rsplit('/').nth(self.length) {
                let ending = || Self { length: self.length + 1, ..Self::default() };
                longer.entry(folder_hash(part)).or_insert_with(ending).add(entry);
            }
        }
        longer
    }

    /// Those in `folder` and below it.
    pub(super) fn under(&self, folder: &str) -> &[Entry<'a>] {
        let rest = &self.entries[self.entries.partition_point(|entry| by_parts(entry.folder, folder).is_lt())..];
        &rest[..rest.partition_point(|entry| path::is_inside(entry.folder, folder))]
    }

    /// Those to which the shared parts lead from `base`.
    pub(super) fn from(&self, base: &str) -> &[Entry<'a>] {
        let Some(first) = self.under(base).first() else { return &[] };
        let above = path::ancestors(first.folder).nth(self.length).unwrap_or_default();
        let folder = path::child(base, first.folder[above.len()..].trim_start_matches('/'));
        let folder = folder.trim_end_matches('/');
        let under = self.under(folder);
        &under[..under.partition_point(|entry| entry.folder == folder)]
    }
}

/// The order in which all that is below a folder follows that folder.
fn by_parts(left: &str, right: &str) -> Ordering {
    let key = |byte: u8| if byte == b'/' { 0 } else { byte };
    left.bytes().map(key).cmp(right.bytes().map(key))
}
