//! Tree-sitter grammars, verified against a BLAKE3 lock before any of their code runs.
//!
//! A mismatch is a refusal, never a fallback to another copy.

mod load;
mod lock;

use std::borrow::Cow;
use std::path::Path;
use std::sync::OnceLock;

pub use lock::{Library, Lock, LockedGrammar};
use probe_sdk::tree_sitter::{Language, Parser};
use probe_sdk::{Digest, Grammar, host};
use tree_sitter_language::LanguageFn;

/// The target triple that this program was built for.
pub const TARGET: &str = env!("PROBE_TARGET");

/// The lock of the grammars that this workspace's plugins bring.
pub static BUNDLED_LOCK: &str = include_str!("../../../tools/grammars.lock");

/// The [`Grammar`] of a language in tools/grammars.lock, for a crate under plugins/.
///
/// A program gets one copy of it: the library where the lock has one, and else `$linked`, whose crate is compiled only
/// then. The calling crate's feature `static-grammars` asks for `$linked` on any target.
#[macro_export]
macro_rules! bundled {
    ($language:literal, $linked:path) => {
        cfg_select! {
            all(target_arch = "x86_64", target_os = "linux", target_env = "gnu", not(feature = "static-grammars")) => {{
                // A constant's bytes would be copied into each crate that uses it.
                static LIBRARIES: [(&str, &[u8]); 1] = [(
                    "x86_64-unknown-linux-gnu",
                    include_bytes!(concat!(
                        env!("CARGO_MANIFEST_DIR"),
                        "/../../tools/grammars/x86_64-unknown-linux-gnu/libtree-sitter-",
                        $language,
                        ".so"
                    )),
                )];
                probe_sdk::Grammar::locked($language, $crate::BUNDLED_LOCK, &LIBRARIES)
            }}
            _ => probe_sdk::Grammar::locked($language, $crate::BUNDLED_LOCK, &[]).or_linked($linked),
        }
    };
}

/// An integrity refusal.
#[derive(Debug, Clone, thiserror::Error)]
pub enum GrammarError {
    #[error("the grammar lock is invalid: {0}")]
    InvalidLock(String),
    #[error("the {language} grammar is missing: {place}; restore it, or rebuild it with `cargo xtask grammars`")]
    Missing { language: String, place: String },
    #[error(
        "the {language} grammar ({place}) does not match its lock, so it was not loaded\n  \
         expected BLAKE3 {expected}\n  found BLAKE3    {found}\n\
         Restore the library, or rebuild it and the lock with `cargo xtask grammars`."
    )]
    Mismatch { language: String, place: String, expected: Digest, found: Digest },
    #[error("the {language} grammar matches its lock but is unusable: {cause}")]
    Unusable { language: String, cause: String },
}

/// A grammar that passed its check. Its code is loaded on first use.
pub struct Verified {
    pub locked: LockedGrammar,
    /// The library's digest; for a linked grammar, a digest of its crate's name and version.
    pub digest: Digest,
    code: Code,
    language: OnceLock<Result<Language, GrammarError>>,
}

enum Code {
    /// The very bytes that were hashed.
    Library(Cow<'static, [u8]>),
    Linked(LanguageFn),
}

/// Checks `grammars` against their locks. With `folder`, the [bundled] libraries come from
/// `folder/TARGET/` instead of from the executable.
pub fn verify(grammars: &[Grammar], folder: Option<&Path>) -> Result<Vec<Verified>, GrammarError> {
    verify_for(TARGET, grammars, folder)
}

fn verify_for(target: &str, grammars: &[Grammar], folder: Option<&Path>) -> Result<Vec<Verified>, GrammarError> {
    let bundled_lock = Lock::parse(BUNDLED_LOCK)?;
    let mut verified = Vec::new();
    for grammar in grammars {
        let lock = host::grammar_code(grammar).lock;
        if lock == BUNDLED_LOCK {
            verified.push(verify_one(target, grammar, &bundled_lock, folder)?);
        } else {
            verified.push(verify_one(target, grammar, &Lock::parse(lock)?, None)?);
        }
    }
    Ok(verified)
}

fn verify_one(target: &str, grammar: &Grammar, lock: &Lock, folder: Option<&Path>) -> Result<Verified, GrammarError> {
    let language = grammar.name();
    let missing = |place: String| GrammarError::Missing { language: language.to_owned(), place };
    let Some(locked) = lock.grammars.iter().find(|entry| entry.language == language).cloned() else {
        return Err(GrammarError::InvalidLock(format!("it has no entry for {language}")));
    };
    let code = host::grammar_code(grammar);
    let pinned = locked.libraries.iter().find(|library| library.target == target);
    if let Some(linked) = code.linked
        && folder.is_none()
        && (pinned.is_none() || code.libraries.is_empty())
    {
        let digest = Digest::of(format!("{} {} {language}", locked.source, locked.version));
        return Ok(Verified { locked, digest, code: Code::Linked(linked), language: OnceLock::new() });
    }

    let library = pinned.ok_or_else(|| missing(format!("its lock pins no library for {target}")))?;
    let (place, bytes) = if let Some(folder) = folder {
        let file = folder.join(target).join(&library.file);
        let bytes = std::fs::read(&file).map_err(|error| missing(format!("{}: {error}", file.display())))?;
        (file.display().to_string(), Cow::Owned(bytes))
    } else if let Some((_, bytes)) = code.libraries.iter().find(|(embedded_for, _)| *embedded_for == target) {
        (format!("embedded {}", library.file), Cow::Borrowed(*bytes))
    } else {
        return Err(missing(format!("{target}/{} was absent when this program was built", library.file)));
    };
    let expected = library.blake3;
    let found = Digest::of(&bytes);
    if found != expected {
        return Err(GrammarError::Mismatch { language: language.to_owned(), place, expected, found });
    }
    Ok(Verified { locked, digest: found, code: Code::Library(bytes), language: OnceLock::new() })
}

impl Verified {
    pub fn is_linked(&self) -> bool {
        matches!(self.code, Code::Linked(_))
    }

    pub fn language(&self) -> Result<Language, GrammarError> {
        let load = || {
            let language = Language::new(match &self.code {
                Code::Library(bytes) => {
                    load::once(&self.locked.language, self.digest, bytes).map_err(|why| self.unusable(why))?
                }
                Code::Linked(linked) => *linked,
            });
            let found = language.abi_version();
            let locked = self.locked.abi;
            if found != locked {
                return Err(self.unusable(format!("its ABI is {found}, but the lock says {locked}")));
            }
            Parser::new().set_language(&language).map_err(|error| self.unusable(error.to_string()))?;
            Ok(language)
        };
        self.language.get_or_init(load).clone()
    }

    /// Loads the grammar and parses the lock's sample with it.
    pub fn parse_sample(&self) -> Result<(), GrammarError> {
        let mut parser = Parser::new();
        parser.set_language(&self.language()?).map_err(|error| self.unusable(error.to_string()))?;
        match parser.parse(&self.locked.sample, None) {
            Some(tree) if !tree.root_node().has_error() => Ok(()),
            _ => Err(self.unusable(format!("it cannot parse `{}`", self.locked.sample))),
        }
    }

    fn unusable(&self, cause: String) -> GrammarError {
        GrammarError::Unusable { language: self.locked.language.clone(), cause }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOCKED_TARGET: &str = "x86_64-unknown-linux-gnu";

    fn javascript(libraries: &'static [(&str, &[u8])]) -> [Grammar; 1] {
        [Grammar::locked("javascript", BUNDLED_LOCK, libraries).or_linked(tree_sitter_javascript::LANGUAGE)]
    }

    #[test]
    fn a_build_without_libraries_uses_the_linked_grammar() {
        for target in [LOCKED_TARGET, "riscv64gc-unknown-linux-gnu"] {
            let verified = verify_for(target, &javascript(&[]), None).unwrap();
            assert!(verified[0].is_linked());
            verified[0].parse_sample().unwrap();
        }
    }

    #[test]
    fn a_grammar_folder_is_refused_on_a_target_with_nothing_to_check_it_against() {
        let error = verify_for("other", &javascript(&[]), Some(Path::new("."))).err().unwrap();
        assert!(error.to_string().contains("pins no library for other"), "{error}");
    }

    #[test]
    fn a_library_that_is_absent_from_the_grammar_folder_is_refused() {
        let error = verify_for(LOCKED_TARGET, &javascript(&[]), Some(Path::new("."))).err().unwrap();
        assert!(matches!(error, GrammarError::Missing { .. }), "{error}");
    }

    #[test]
    fn a_library_that_differs_is_refused_despite_a_linked_copy() {
        let altered = javascript(&[(LOCKED_TARGET, b"altered")]);
        let error = verify_for(LOCKED_TARGET, &altered, None).err().unwrap();
        assert!(matches!(error, GrammarError::Mismatch { found, .. } if found == Digest::of("altered")));
        assert!(verify_for("other", &altered, None).unwrap()[0].is_linked());
    }
}
