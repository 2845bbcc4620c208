use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::OnceLock;

use probe_os::Stat;
use probe_sdk::host::ReadFault;
use probe_sdk::{BlindSpotKind, Digest, Globs, Hasher, Select, path};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::disk::Checkout;
use crate::{CommitFiles, Disk, Hidden};

/// What a snapshot leaves out, beyond what git ignores.
#[derive(Clone)]
pub struct Scope {
    pub exclude: Globs,
    /// The output and cache folders, where they are inside the root.
    pub own_folders: Vec<String>,
    pub max_file_bytes: u64,
}

/// The files of a repository at one moment.
pub struct Snapshot {
    listing: Listing,
    digests: Vec<OnceLock<Digest>>,
    stats: Vec<OnceLock<Option<Stat>>>,
    listing_digest: OnceLock<Digest>,
    /// From the hash of a path to its index.
    indices: OnceLock<FxHashMap<u64, u32>>,
    origin: Box<dyn Origin>,
}

#[derive(Default)]
pub(crate) struct Listing {
    /// Sorted.
    pub(crate) files: Vec<String>,
    /// Each link with its target, sorted. The target is `None` if it is outside the root.
    pub(crate) links: Vec<(String, Option<String>)>,
    pub(crate) hidden: Vec<Hidden>,
    /// Of a work tree: every folder that was entered, but the root.
    pub(crate) folders: Vec<String>,
}

/// Where a snapshot's bytes come from.
pub(crate) trait Origin: Send + Sync {
    fn read(&self, path: &str) -> Result<(Vec<u8>, Digest), ReadFault>;

    /// Of a file that is on disk.
    fn stat(&self, _path: &str) -> Option<Stat> {
        None
    }

    /// A file's digest, where that is known without reading the file.
    fn known_digest(&self, _path: &str, _stat: &dyn Fn() -> Option<Stat>) -> Option<Digest> {
        None
    }

    fn is_ignored(&self, _path: &str) -> bool {
        false
    }

    fn checkout(&self) -> Option<&dyn Checkout> {
        None
    }

    fn commit(&self) -> Option<&CommitFiles> {
        None
    }
}

impl Snapshot {
    pub(crate) fn new(listing: Listing, origin: Box<dyn Origin>) -> Self {
        Self {
            digests: listing.files.iter().map(|_| OnceLock::new()).collect(),
            stats: listing.files.iter().map(|_| OnceLock::new()).collect(),
            listing_digest: OnceLock::new(),
            indices: OnceLock::new(),
            listing,
            origin,
        }
    }

    /// The selected files, sorted.
    pub fn files(&self, select: &Select) -> Vec<&str> {
        self.select(select).map(|index| self.path_at(index)).collect()
    }

    /// The indices of the selected files, in order.
    pub fn select(&self, select: &Select) -> impl Iterator<Item = usize> {
        let files = &self.listing.files;
        let start = files.partition_point(|file| file.as_str() < select.folder());
        let count = files[start..].partition_point(|file| file.starts_with(select.folder()));
        (start..start + count).filter(move |&index| select.matches(&files[index]))
    }

    /// Every file, sorted. A file's place here is its index.
    pub fn paths(&self) -> &[String] {
        &self.listing.files
    }

    pub fn path_at(&self, index: usize) -> &str {
        &self.listing.files[index]
    }

    /// Stands for the paths of the files, the links with their targets, and what is hidden.
    pub fn listing_digest(&self) -> Digest {
        let Listing { files, links, hidden, .. } = &self.listing;
        *self
            .listing_digest
            .get_or_init(|| Hasher::new().add(files.join("\0")).add(format!("{links:?} {hidden:?}")).finish())
    }

    pub fn is_empty(&self) -> bool {
        self.listing.files.is_empty()
    }

    pub fn links(&self) -> Vec<&str> {
        self.listing.links.iter().map(|(link, _)| link.as_str()).collect()
    }

    pub fn folders(&self) -> &[String] {
        &self.listing.folders
    }

    /// This snapshot with some files replaced, added or, for `None`, taken away.
    pub fn overlaid(self, files: BTreeMap<String, Option<Vec<u8>>>) -> Self {
        let Self { mut listing, origin, .. } = self;
        listing.files.retain(|file| !files.contains_key(file));
        listing.files.extend(files.iter().filter(|(_, bytes)| bytes.is_some()).map(|(file, _)| file.clone()));
        listing.files.sort();
        Self::new(listing, Box::new(crate::memory::Overlay { files, below: origin }))
    }

    /// What belongs in the listing and is not in it, submodules included.
    pub fn hidden(&self) -> &[Hidden] {
        &self.listing.hidden
    }

    /// The files and folders that are there, but could not be listed.
    pub fn unlistable(&self) -> impl Iterator<Item = &Hidden> {
        self.listing.hidden.iter().filter(|hidden| hidden.kind == BlindSpotKind::Unreadable)
    }

    /// The listed file that `path` leads to once links are followed.
    pub fn resolve(&self, path: &str) -> Option<&str> {
        if let Some(index) = self.index_of(path) {
            return Some(&self.listing.files[index]);
        }
        let links = &self.listing.links;
        let real = follow_links(path, |candidate| {
            let index = links.binary_search_by(|(link, _)| link.as_str().cmp(candidate)).ok()?;
            Some(links[index].1.clone())
        })?;
        Some(&self.listing.files[self.index_of(&real)?])
    }

    pub fn is_ignored(&self, path: &str) -> bool {
        self.origin.is_ignored(path)
    }

    /// A listed file's bytes, with the digest of those very bytes.
    pub fn read(&self, path: &str) -> Result<(Vec<u8>, Digest), ReadFault> {
        self.read_at(self.index_of(path).ok_or(ReadFault::NotFound)?)
    }

    /// A listed file's digest, as first seen by this snapshot.
    pub fn digest(&self, path: &str) -> Result<Digest, ReadFault> {
        self.digest_at(self.index_of(path).ok_or(ReadFault::NotFound)?)
    }

    pub fn digest_at(&self, index: usize) -> Result<Digest, ReadFault> {
        self.known_digest_at(index).map_or_else(|| Ok(self.read_at(index)?.1), Ok)
    }

    /// The checkout behind the snapshot, unless its files were given in memory.
    pub fn disk(&self) -> Option<Disk<'_>> {
        self.origin.checkout().map(Disk)
    }

    /// The commit behind the snapshot, if it has one.
    pub fn commit(&self) -> Option<&CommitFiles> {
        self.origin.commit()
    }

    pub fn read_at(&self, index: usize) -> Result<(Vec<u8>, Digest), ReadFault> {
        let (bytes, digest) = self.origin.read(&self.listing.files[index])?;
        self.digests[index].get_or_init(|| digest);
        Ok((bytes, digest))
    }

    /// A file's digest, where that is known without reading the file.
    pub fn known_digest_at(&self, index: usize) -> Option<Digest> {
        let slot = &self.digests[index];
        slot.get().copied().or_else(|| {
            let digest = self.origin.known_digest(&self.listing.files[index], &|| self.stat_at(index))?;
            Some(*slot.get_or_init(|| digest))
        })
    }

    /// Of a file on disk, as first seen by this snapshot.
    pub(crate) fn stat_at(&self, index: usize) -> Option<Stat> {
        *self.stats[index].get_or_init(|| self.origin.stat(&self.listing.files[index]))
    }

    pub fn index_of(&self, path: &str) -> Option<usize> {
        let files = &self.listing.files;
        let hash = |path: &str| FxBuildHasher.hash_one(path);
        let indices = self.indices.get_or_init(|| files.iter().map(|file| hash(file)).zip(0..).collect());
        match *indices.get(&hash(path))? as usize {
            index if files[index] == path => Some(index),
            _ => files.binary_search_by(|file| file.as_str().cmp(path)).ok(),
        }
    }
}

/// Follows the links in `path`. `target_of` gives a link's target as a path from the root, with an
/// inner `None` for one that leaves the root. `None` if the path leaves the root or loops.
pub(crate) fn follow_links(path: &str, target_of: impl Fn(&str) -> Option<Option<String>>) -> Option<String> {
    const MOST_HOPS: usize = 40;
    let mut path = path::join("", path)?;
    for _ in 0..MOST_HOPS {
        let mut ends = path.match_indices('/').map(|(slash, _)| slash).chain([path.len()]);
        let Some((end, target)) = ends.find_map(|end| Some((end, target_of(&path[..end])?))) else { return Some(path) };
        path = path::join(&target?, path[end..].trim_start_matches('/'))?;
    }
    None
}
