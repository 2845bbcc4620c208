//! An entry's bytes: a magic number, a seal, the length of its references, those, and its compressed payload.

use std::io::Read;
use std::path::Path;

use probe_sdk::Digest;
use serde::{Deserialize, Serialize};

use crate::compression::{compress, decompress};

const MAGIC: &[u8; 8] = b"probeCE2";
const BODY_START: usize = MAGIC.len() + 32;

/// A cached value, and what it needs to stay useful.
pub struct Entry {
    pub references: References,
    payload: Vec<u8>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct References {
    /// The objects that the cache keeps with it.
    pub objects: Vec<Digest>,
    /// The objects that only a checkout keeps. It is of use without them.
    pub local_objects: Vec<Digest>,
    /// The entries and the families of packs that it was made from, which count as used whenever it is.
    pub parts: Vec<String>,
}

impl Entry {
    pub fn new(references: References, payload: Vec<u8>) -> Self {
        Self { references, payload }
    }

    /// An entry that refers to nothing.
    pub fn plain(payload: Vec<u8>) -> Self {
        Self::new(References::default(), payload)
    }

    pub fn payload(&self) -> &[u8] {
        &self.payload
    }

    pub fn into_payload(self) -> Vec<u8> {
        self.payload
    }
}

impl References {
    /// What an entry's file claims to need, without reading or checking the rest of it.
    pub fn claimed_by(file: &Path) -> Self {
        let read = || {
            let mut file = std::fs::File::open(file).ok()?;
            let mut start = [0; BODY_START + 4];
            file.read_exact(&mut start).ok().filter(|()| start.starts_with(MAGIC))?;
            let mut references = Vec::new();
            file.take(u32::from_le_bytes(*start.last_chunk()?).into()).read_to_end(&mut references).ok()?;
            postcard::from_bytes(&references).ok()
        };
        read().unwrap_or_default()
    }
}

/// Vouches for an entry and its name: a checksum, or with a signing key a keyed BLAKE3.
#[derive(Clone, Copy, Default)]
pub struct Seal(Option<[u8; 32]>);

impl Seal {
    pub fn signing(secret: &[u8]) -> Self {
        Self(Some(blake3::derive_key("probe cache entry signature, version 1", secret)))
    }

    pub fn close(&self, name: &str, entry: &Entry) -> Vec<u8> {
        let references = postcard::to_stdvec(&entry.references).expect("references serialise");
        let length = (references.len() as u32).to_le_bytes();
        let mut bytes = [&MAGIC[..], &[0; 32], &length, &references, &compress(entry.payload())].concat();
        let seal = self.of(name, &bytes[BODY_START..]);
        bytes[MAGIC.len()..BODY_START].copy_from_slice(seal.as_bytes());
        bytes
    }

    pub fn open(&self, name: &str, bytes: &[u8]) -> Option<Entry> {
        let (seal, body) = bytes.strip_prefix(MAGIC)?.split_first_chunk::<32>()?;
        // blake3's comparison takes constant time.
        if self.of(name, body) != *seal {
            return None;
        }
        let (length, rest) = body.split_first_chunk()?;
        let length = u32::from_le_bytes(*length) as usize;
        let references: References = postcard::from_bytes(rest.get(..length)?).ok()?;
        let has_valid_parts = references.parts.iter().all(|part| is_entry_name(part) || is_family(part));
        has_valid_parts.then_some(Entry { references, payload: decompress(&rest[length..])? })
    }

    fn of(&self, name: &str, body: &[u8]) -> blake3::Hash {
        let mut hasher = self.0.as_ref().map_or_else(blake3::Hasher::new, blake3::Hasher::new_keyed);
        hasher.update(Digest::of(body).as_bytes()).update(name.as_bytes()).finalize()
    }
}

pub(crate) fn is_family(name: &str) -> bool {
    name.strip_prefix("facts/").and_then(Digest::from_hex).is_some()
}

/// Whether the cache could have written an entry of this name. It touches no other file.
pub(crate) fn is_entry_name(name: &str) -> bool {
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    let ends_in_digest = |file: &str| is_word(file) && file.rsplit('-').next().and_then(Digest::from_hex).is_some();
    matches!(name.split('/').collect::<Vec<_>>()[..],
        ["results" | "units" | "facts", group, file] if is_word(group) && ends_in_digest(file))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_key_name_and_bytes_open_an_entry() {
        let seal = Seal::signing(b"secret");
        let entry =
            Entry::new(References { objects: vec![Digest::of("x")], ..References::default() }, b"payload".into());
        let bytes = seal.close("name", &entry);
        let opened = seal.open("name", &bytes).unwrap();
        assert_eq!((opened.payload(), &opened.references.objects), (entry.payload(), &entry.references.objects));

        assert!(seal.open("other", &bytes).is_none());
        assert!(Seal::signing(b"guess").open("name", &bytes).is_none());
        assert!(seal.open("name", &Seal::default().close("name", &entry)).is_none());
        for at in 0..bytes.len() {
            let mut altered = bytes.clone();
            altered[at] ^= 1;
            assert!(seal.open("name", &altered).is_none() && seal.open("name", &bytes[..at]).is_none());
        }
    }
}
