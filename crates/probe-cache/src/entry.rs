//! An entry's bytes: a magic number, a seal, the length of its references, those, and its payload.

use std::io::Read;
use std::path::Path;

use probe_sdk::Digest;
use serde::{Deserialize, Serialize};

const MAGIC: &[u8; 8] = b"probeCE1";
const BODY_START: usize = MAGIC.len() + 32;

/// A cached value, and what it needs to stay useful.
pub struct Entry {
    references: References,
    bytes: Vec<u8>,
    payload_start: usize,
}

#[derive(Default, Serialize, Deserialize)]
struct References {
    objects: Vec<Digest>,
    parts: Vec<String>,
}

impl Entry {
    /// `parts` names the entries it was made from, which are kept and uploaded along with it.
    pub fn new(objects: Vec<Digest>, parts: Vec<String>, payload: Vec<u8>) -> Self {
        Self { references: References { objects, parts }, bytes: payload, payload_start: 0 }
    }

    pub fn payload(&self) -> &[u8] {
        &self.bytes[self.payload_start..]
    }

    pub fn into_payload(mut self) -> Vec<u8> {
        self.bytes.drain(..self.payload_start);
        self.bytes
    }

    pub(crate) fn objects(&self) -> &[Digest] {
        &self.references.objects
    }

    pub(crate) fn parts(&self) -> &[String] {
        &self.references.parts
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
        let mut bytes = [&MAGIC[..], &[0; 32], &length, &references, entry.payload()].concat();
        let seal = self.of(name, &bytes[BODY_START..]);
        bytes[MAGIC.len()..BODY_START].copy_from_slice(seal.as_bytes());
        bytes
    }

    pub fn open(&self, name: &str, bytes: Vec<u8>) -> Option<Entry> {
        let (seal, body) = bytes.strip_prefix(MAGIC)?.split_first_chunk::<32>()?;
        // blake3's comparison takes constant time.
        if self.of(name, body) != *seal {
            return None;
        }
        let (length, rest) = body.split_first_chunk()?;
        let length = u32::from_le_bytes(*length) as usize;
        let references: References = postcard::from_bytes(rest.get(..length)?).ok()?;
        let has_valid_parts = references.parts.iter().all(|part| is_entry_name(part));
        has_valid_parts.then_some(Entry { references, bytes, payload_start: BODY_START + 4 + length })
    }

    fn of(&self, name: &str, body: &[u8]) -> blake3::Hash {
        let mut hasher = self.0.as_ref().map_or_else(blake3::Hasher::new, blake3::Hasher::new_keyed);
        hasher.update(Digest::of(body).as_bytes()).update(name.as_bytes()).finalize()
    }
}

/// The objects that an entry's file claims to need, without reading or checking the rest of it.
pub(crate) fn claimed_objects(file: &Path) -> Vec<Digest> {
    let read = || {
        let mut file = std::fs::File::open(file).ok()?;
        let mut start = [0; BODY_START + 4];
        file.read_exact(&mut start).ok()?;
        let mut references = Vec::new();
        file.take(u32::from_le_bytes(*start.last_chunk()?).into()).read_to_end(&mut references).ok()?;
        postcard::from_bytes::<References>(&references).ok()
    };
    read().unwrap_or_default().objects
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
        let entry = Entry::new(vec![Digest::of("x")], Vec::new(), b"payload".into());
        let bytes = seal.close("name", &entry);
        let opened = seal.open("name", bytes.clone()).unwrap();
        assert_eq!((opened.payload(), opened.objects()), (entry.payload(), entry.objects()));

        assert!(seal.open("other", bytes.clone()).is_none());
        assert!(Seal::signing(b"guess").open("name", bytes.clone()).is_none());
        assert!(seal.open("name", Seal::default().close("name", &entry)).is_none());
        for at in 0..bytes.len() {
            let mut altered = bytes.clone();
            altered[at] ^= 1;
            assert!(seal.open("name", altered).is_none() && seal.open("name", bytes[..at].to_vec()).is_none());
        }
    }
}
