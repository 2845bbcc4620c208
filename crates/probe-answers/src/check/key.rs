//! A checkout's own random key, and the seals that it makes.
//!
//! A seal is `KEY-NONCE-HASH`: the key's id, a random number, and a hash of the key, that number and the accepted code.
//! Without the key it says nothing about the code, and is only a name for one act of accepting.

use std::path::Path;

use probe_cache::durable;
use probe_sdk::{Digest, Hasher};

use crate::Error;

const FILE: &str = "baseline/key";

pub(super) struct Key(Digest);

impl Key {
    /// The key in the state folder `state`, if there is one.
    pub(super) fn read(state: &Path) -> Option<Self> {
        Digest::from_hex(&std::fs::read_to_string(state.join(FILE)).ok()?).map(Self)
    }

    /// A new key. If it cannot be saved, its seals are checked against the history, as those of other checkouts are.
    pub(super) fn create(state: Option<&Path>) -> Result<Self, Error> {
        let key = random()?;
        if let Some(file) = state.map(|state| state.join(FILE)) {
            let folder = probe_os::create_private_folder(file.parent().unwrap_or(&file));
            let _ = folder.and_then(|()| durable::write(&file, key.to_string().as_bytes()));
        }
        Ok(Self(key))
    }

    pub(super) fn seal(&self, code: &str) -> Result<String, Error> {
        Ok(self.seal_with(&format!("{:.8}", random()?.to_string()), code))
    }

    /// Whether `seal` was made for `code`. `None` if another key made it.
    pub(super) fn verify(&self, seal: &str, code: &str) -> Option<bool> {
        let (nonce, _) = seal.strip_prefix(&self.id())?.strip_prefix('-')?.split_once('-')?;
        Some(self.seal_with(nonce, code) == seal)
    }

    fn seal_with(&self, nonce: &str, code: &str) -> String {
        let hash = Hasher::new().add(self.0).add(nonce).add(code).finish();
        format!("{}-{nonce}-{:.12}", self.id(), hash.to_string())
    }

    fn id(&self) -> String {
        format!("{:.8}", Digest::of(self.0).to_string())
    }
}

fn random() -> Result<Digest, Error> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| Error::NoRandomness(error.to_string()))?;
    Ok(Digest::from_bytes(bytes))
}
