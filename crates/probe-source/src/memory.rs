use std::collections::BTreeMap;

use probe_os::Stat;
use probe_sdk::Digest;
use probe_sdk::host::ReadFault;

use crate::disk::Checkout;
use crate::snapshot::{Listing, Origin};
use crate::{Scope, Snapshot};

struct Memory {
    files: BTreeMap<String, Vec<u8>>,
    max_file_bytes: u64,
}

impl Snapshot {
    /// A snapshot of these files, with nothing on disk and nothing ignored.
    pub fn in_memory(mut files: BTreeMap<String, Vec<u8>>, scope: Scope) -> Self {
        let Scope { exclude, max_file_bytes, .. } = scope;
        files.retain(|path, _| {
            !exclude.matches(path) && !path.split('/').any(|name| name == probe_sdk::path::INSTALLED_FOLDER)
        });
        let listing = Listing { files: files.keys().cloned().collect(), ..Listing::default() };
        Self::new(listing, Box::new(Memory { files, max_file_bytes }))
    }
}

impl Origin for Memory {
    fn read(&self, path: &str) -> Result<(Vec<u8>, Digest), ReadFault> {
        match self.files.get(path) {
            None => Err(ReadFault::NotFound),
            Some(bytes) if bytes.len() as u64 > self.max_file_bytes => {
                Err(ReadFault::TooLarge { limit: self.max_file_bytes })
            }
            Some(bytes) => Ok((bytes.clone(), Digest::of(bytes))),
        }
    }
}

pub(crate) struct Overlay {
    pub(crate) files: BTreeMap<String, Option<Vec<u8>>>,
    pub(crate) below: Box<dyn Origin>,
}

impl Origin for Overlay {
    fn read(&self, path: &str) -> Result<(Vec<u8>, Digest), ReadFault> {
        let Some(own) = self.files.get(path) else { return self.below.read(path) };
        own.as_ref().map(|bytes| (bytes.clone(), Digest::of(bytes))).ok_or(ReadFault::NotFound)
    }

    fn stat(&self, path: &str) -> Option<Stat> {
        self.below.stat(path)
    }

    fn known_digest(&self, path: &str, stat: &dyn Fn() -> Option<Stat>) -> Option<Digest> {
        self.below.known_digest(path, stat).filter(|_| !self.files.contains_key(path))
    }

    fn is_ignored(&self, path: &str) -> bool {
        self.below.is_ignored(path)
    }

    fn checkout(&self) -> Option<&dyn Checkout> {
        self.below.checkout()
    }
}
