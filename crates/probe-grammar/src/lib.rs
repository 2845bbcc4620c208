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

const BUILT_IN_LOCK: &str = include_str!("../../../tools/grammars.lock");
/// This target's libraries of the built-in grammars, by file name.
static EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/libraries.rs"));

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

/// Checks `grammars` against their locks. With `folder`, the built-in libraries come from
/// `folder/TARGET/` instead of from the executable.
pub fn verify(grammars: &[Grammar], folder: Option<&Path>) -> Result<Vec<Verified>, GrammarError> {
    verify_for(TARGET, grammars, folder)
}

fn verify_for(target: &str, grammars: &[Grammar], folder: Option<&Path>) -> Result<Vec<Verified>, GrammarError> {
    let built_in = Lock::parse(BUILT_IN_LOCK)?;
    let verify_one = |grammar: &Grammar| {
        let language = grammar.name();
        let missing = |place: String| GrammarError::Missing { language: language.to_owned(), place };
        let own = host::own_lock(grammar);
        let own_lock = own.filter(|own| own.lock != BUILT_IN_LOCK).map(|own| Lock::parse(own.lock)).transpose()?;
        let mut entries = own_lock.as_ref().unwrap_or(&built_in).grammars.iter();
        let locked = entries.find(|entry| entry.language == language).cloned();
        let locked = locked.ok_or_else(|| GrammarError::InvalidLock(format!("it has no entry for {language}")))?;

        let pinned = locked.libraries.iter().find(|library| library.target == target);
        // A folder need not have the libraries that probes bring, so one that was made for an earlier version still serves.
        let has_it = |folder: &Path| pinned.is_some_and(|library| folder.join(target).join(&library.file).exists());
        let folder = folder.filter(|folder| own.is_none() || (own_lock.is_none() && has_it(folder)));
        let is_loaded = own.is_some() || folder.is_some() || cfg!(embedded_grammars);
        let Some(library) = pinned.filter(|_| is_loaded) else {
            let linked = own.map_or_else(|| linked(language), |own| own.linked).filter(|_| folder.is_none());
            let linked = linked.ok_or_else(|| missing(format!("its lock pins no library for {target}")))?;
            let digest = Digest::of(format!("{} {} {language}", locked.source, locked.version));
            return Ok(Verified { locked, digest, code: Code::Linked(linked), language: OnceLock::new() });
        };

        let (place, bytes) = if let Some(folder) = folder {
            let file = folder.join(target).join(&library.file);
            let bytes = std::fs::read(&file).map_err(|error| missing(format!("{}: {error}", file.display())))?;
            (file.display().to_string(), Cow::Owned(bytes))
        } else {
            let (table, key) = own.map_or((EMBEDDED, library.file.as_str()), |own| (own.libraries, target));
            let (_, bytes) = table
                .iter()
                .find(|(name, _)| *name == key)
                .ok_or_else(|| missing(format!("{target}/{} was absent when this program was built", library.file)))?;
            (format!("embedded {}", library.file), Cow::Borrowed(*bytes))
        };
        let expected = library.blake3;
        let found = Digest::of(&bytes);
        if found != expected {
            return Err(GrammarError::Mismatch { language: language.to_owned(), place, expected, found });
        }
        Ok(Verified { locked, digest: found, code: Code::Library(bytes), language: OnceLock::new() })
    };
    grammars.iter().map(verify_one).collect()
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

fn linked(language: &str) -> Option<LanguageFn> {
    match language {
        #[cfg(any(test, not(embedded_grammars)))]
        "typescript" => Some(tree_sitter_typescript::LANGUAGE_TYPESCRIPT),
        #[cfg(any(test, not(embedded_grammars)))]
        "tsx" => Some(tree_sitter_typescript::LANGUAGE_TSX),
        #[cfg(any(test, not(embedded_grammars)))]
        "javascript" => Some(tree_sitter_javascript::LANGUAGE),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_outside_the_lock_links_grammars_that_parse_alike() {
        let linked = verify_for("riscv64gc-unknown-linux-gnu", Grammar::BUILT_IN, None).unwrap();
        let native = verify(Grammar::BUILT_IN, None).unwrap();
        for (linked, native) in linked.iter().zip(&native) {
            assert!(linked.is_linked());
            assert_eq!(native.is_linked(), !cfg!(embedded_grammars));
            linked.parse_sample().unwrap();
            let [ours, theirs] = [linked, native].map(|grammar| {
                let mut parser = Parser::new();
                parser.set_language(&grammar.language().unwrap()).unwrap();
                parser.parse(&grammar.locked.sample, None).unwrap().root_node().to_sexp()
            });
            assert_eq!(ours, theirs);
        }
    }

    #[test]
    fn a_grammar_folder_is_refused_on_a_target_with_nothing_to_check_it_against() {
        let error = verify_for("other", Grammar::BUILT_IN, Some(Path::new("."))).err().unwrap();
        assert!(error.to_string().contains("pins no library for other"), "{error}");
    }

    #[test]
    fn a_probes_own_library_that_differs_is_refused_despite_a_linked_copy() {
        let own = Grammar::locked("javascript", BUILT_IN_LOCK, &[("x86_64-unknown-linux-gnu", b"altered")])
            .or_linked(tree_sitter_javascript::LANGUAGE);
        let error = verify_for("x86_64-unknown-linux-gnu", &[own], None).err().unwrap();
        assert!(matches!(error, GrammarError::Mismatch { found, .. } if found == Digest::of("altered")));
        assert!(verify_for("other", &[own], None).unwrap()[0].is_linked());
    }
}
