//! The format of tools/grammars.lock.

use std::collections::BTreeSet;

use probe_sdk::Digest;
use serde::{Deserialize, Serialize};

use crate::GrammarError;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    pub version: u32,
    #[serde(rename = "grammar")]
    pub grammars: Vec<LockedGrammar>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LockedGrammar {
    /// Its library exports `tree_sitter_LANGUAGE`.
    pub language: String,
    /// The crate it is built from.
    pub source: String,
    pub version: String,
    pub abi: usize,
    /// Text that it must parse without an error.
    pub sample: String,
    #[serde(rename = "library", default, skip_serializing_if = "Vec::is_empty")]
    pub libraries: Vec<Library>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Library {
    pub target: String,
    /// Its name in the target's folder.
    pub file: String,
    pub blake3: Digest,
}

impl Lock {
    pub const VERSION: u32 = 1;

    pub fn parse(text: &str) -> Result<Self, GrammarError> {
        let invalid = |cause: String| Err(GrammarError::InvalidLock(cause));
        let lock: Self = toml::from_str(text).map_err(|error| GrammarError::InvalidLock(error.to_string()))?;
        if lock.version != Self::VERSION {
            return invalid(format!("its version is {}, and this program reads {}", lock.version, Self::VERSION));
        }
        let mut languages = BTreeSet::new();
        for LockedGrammar { language, libraries, .. } in &lock.grammars {
            if !languages.insert(language) {
                return invalid(format!("it lists {language} twice"));
            }
            let mut targets = BTreeSet::new();
            for Library { target, file, .. } in libraries {
                if !targets.insert(target) {
                    return invalid(format!("it lists {language} twice for {target}"));
                } else if file.is_empty() || file.starts_with('.') || file.contains(['/', '\\']) {
                    return invalid(format!("the file of {language}, `{file}`, is not a plain name"));
                }
            }
        }
        Ok(lock)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn anything_unexpected_is_refused_by_name() {
        let good = crate::BUNDLED_LOCK;
        let digest = Lock::parse(good).unwrap().grammars[0].libraries[0].blake3.to_string();
        for (from, to, expected) in [
            ("version = 1", "version = 1\nsigned = true", "unknown field `signed`"),
            ("abi =", "api =", "unknown field `api`"),
            ("blake3 =", "sha256 = 'x'\nblake3 =", "unknown field `sha256`"),
            ("version = 1", "version = 2", "its version is 2"),
            (&digest, &digest[1..], "64 lowercase hex digits"),
            (&digest, &digest.to_uppercase(), "64 lowercase hex digits"),
            ("language = \"tsx\"", "language = \"typescript\"", "typescript twice"),
            ("file = \"", "file = \"../", "not a plain name"),
            ("file = ", "# file = ", "missing field `file`"),
        ] {
            let error = Lock::parse(&good.replacen(from, to, 1)).unwrap_err().to_string();
            assert!(error.contains(expected), "{to}: {error}");
        }
    }
}
