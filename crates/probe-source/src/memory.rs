use std::collections::BTreeMap;

use probe_sdk::Digest;
use probe_sdk::host::ReadFault;

use crate::Snapshot;
use crate::snapshot::{Listing, Origin};

impl Snapshot {
    /// A snapshot of these files, with nothing on disk and nothing ignored.
    pub fn in_memory(files: BTreeMap<String, Vec<u8>>) -> Self {
        let listing = Listing { files: files.keys().cloned().collect(), ..Listing::default() };
        Self::new(listing, Box::new(files))
    }
}

impl Origin for BTreeMap<String, Vec<u8>> {
    fn read(&self, path: &str) -> Result<(Vec<u8>, Digest), ReadFault> {
        self.get(path).map(|bytes| (bytes.clone(), Digest::of(bytes))).ok_or(ReadFault::NotFound)
    }
}
