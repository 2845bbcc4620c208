use tree_sitter_language::LanguageFn;

use crate::host::GrammarCode;

/// A tree-sitter grammar. Its library is checked against a BLAKE3 lock before any of its code runs.
#[derive(Clone, Copy)]
pub struct Grammar {
    pub(crate) name: &'static str,
    pub(crate) code: GrammarCode,
}

impl Grammar {
    /// Declares a grammar. `lock` is the text of a lock in the format of tools/grammars.lock, and
    /// `libraries` pairs each target triple in it with that target's library.
    pub const fn locked(
        name: &'static str,
        lock: &'static str,
        libraries: &'static [(&'static str, &'static [u8])],
    ) -> Self {
        Self { name, code: GrammarCode { lock, libraries, linked: None } }
    }

    /// A statically linked copy, for targets that the lock lacks and for a build with no libraries. It is
    /// never a fallback for a library that fails its check.
    pub const fn or_linked(self, linked: LanguageFn) -> Self {
        Self { code: GrammarCode { linked: Some(linked), ..self.code }, ..self }
    }

    /// The language's name, as in the lock.
    pub const fn name(&self) -> &'static str {
        self.name
    }
}

impl std::fmt::Debug for Grammar {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Grammar").field(&self.name).finish()
    }
}
