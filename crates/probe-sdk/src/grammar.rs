use tree_sitter_language::LanguageFn;

use crate::host::OwnLock;

/// A tree-sitter grammar. Its library is checked against a BLAKE3 lock before any of its code runs.
#[derive(Clone, Copy)]
pub struct Grammar {
    pub(crate) name: &'static str,
    pub(crate) own_lock: Option<OwnLock>,
}

impl Grammar {
    /// The built-in grammar for `.ts`, `.mts` and `.cts`.
    pub const TYPESCRIPT: Self = Self { name: "typescript", own_lock: None };
    /// The built-in grammar for `.tsx`.
    pub const TSX: Self = Self { name: "tsx", own_lock: None };
    /// The built-in grammar for JavaScript, with or without JSX.
    pub const JAVASCRIPT: Self = Self { name: "javascript", own_lock: None };
    /// All three built-in grammars.
    pub const BUILT_IN: &'static [Self] = &[Self::TYPESCRIPT, Self::TSX, Self::JAVASCRIPT];

    /// A probe's own grammar. `lock` is the text of a lock in the format of tools/grammars.lock, and
    /// `libraries` pairs each target triple in it with that target's library.
    pub const fn locked(
        name: &'static str,
        lock: &'static str,
        libraries: &'static [(&'static str, &'static [u8])],
    ) -> Self {
        Self { name, own_lock: Some(OwnLock { lock, libraries, linked: None }) }
    }

    /// A statically linked copy of a probe's own grammar, for targets that its lock lacks. It is
    /// never a fallback for a library that fails its check.
    pub const fn or_linked(self, linked: LanguageFn) -> Self {
        match self.own_lock {
            Some(own) => Self { own_lock: Some(OwnLock { linked: Some(linked), ..own }), ..self },
            None => self,
        }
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
