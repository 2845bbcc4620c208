use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::HashSet;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tree_sitter::{Language, ParseOptions, ParseState, Parser, Tree};

use crate::host::{Languages, SharedSource};
use crate::{Context, Grammar, PositionVisitor, ReadError, secrets};

/// One file's text in, facts out. Run it with [`Context::extract`](crate::Context::extract).
///
/// Facts are cached by the file's content and extension, so after an edit only that file is read
/// again. The extractor's own fields are its options, and are part of that key.
pub trait Extractor: Serialize + Sync {
    /// What it learns from a file.
    type Facts: Serialize + DeserializeOwned + Send;

    /// Reads one file.
    fn extract(&self, source: &Source<'_>) -> Self::Facts;

    /// Whether the file's facts may be cached. If they quote or hash its strings, that is so only unless it
    /// [has a secret](Source::has_secret).
    fn may_cache(&self, _source: &Source<'_>, _facts: &Self::Facts) -> bool {
        true
    }

    /// Shows `visitor` each line and column in the facts. One that is left out counts as a change when it moves.
    fn positions(_facts: &mut Self::Facts, _visitor: &mut PositionVisitor) {}

    /// For an extractor whose facts are a part of another's: each file's part, or `None` where it must be
    /// [extracted](Self::extract) after all. A probe that uses this extractor then depends on that part alone.
    fn borrow(&self, _cx: &Context, paths: &[&str]) -> Vec<Result<Option<Self::Facts>, ReadError>> {
        paths.iter().map(|_| Ok(None)).collect()
    }
}

/// A file as an [`Extractor`] sees it. It has no path, so that its facts survive a rename.
pub struct Source<'a> {
    pub(crate) shared: &'a SharedSource,
    pub(crate) languages: &'a dyn Languages,
}

impl<'a> Source<'a> {
    /// The content, [decoded](crate::text::decode).
    pub fn text(&self) -> &'a str {
        &self.shared.text
    }

    /// The length of the file in bytes, before it was decoded.
    pub fn size(&self) -> u64 {
        self.shared.size
    }

    /// The last extension of the file's name, without the dot.
    pub fn extension(&self) -> &'a str {
        &self.shared.extension
    }

    /// Whether the file, read as code, has what looks like a [secret](crate::secrets).
    pub fn has_secret(&self) -> bool {
        !self.secrets().is_empty()
    }

    /// Whether one of `strings` has a part of what looks like a secret in the file. Facts that quote only others may be cached.
    pub fn has_secret_among<'s>(&self, strings: impl IntoIterator<Item = &'s String>) -> bool {
        const SHORTEST_PART: usize = 6;
        let spans = self.secrets();
        let values = spans.iter().map(|span| &self.text().as_bytes()[span.clone()]);
        let parts: HashSet<&[u8]> =
            values.flat_map(|value| value.windows(value.len().clamp(1, SHORTEST_PART))).collect();
        let has_a_part = |string: &String| {
            (1..=SHORTEST_PART).any(|length| string.as_bytes().windows(length).any(|part| parts.contains(part)))
        };
        !parts.is_empty() && strings.into_iter().any(has_a_part)
    }

    fn secrets(&self) -> Arc<Vec<Range<usize>>> {
        self.memo("secrets", || secrets::find(self.text(), secrets::TextKind::Code))
    }

    /// The syntax tree of the whole file. Probes of one run share the parse.
    ///
    /// `None` where [`parse`](Self::parse) gives up.
    pub fn tree(&self, grammar: Grammar) -> Option<Tree> {
        let language = self.language(grammar);
        Option::clone(&self.memo(grammar.name, || parse(&language, self.text())))
    }

    /// Parses a piece of text, such as one part of the file.
    ///
    /// `None` if the text is so unlike the language that error recovery would run for minutes. The
    /// limit counts the parser's steps, not time, so the answer is the same on every machine.
    pub fn parse(&self, grammar: Grammar, text: &str) -> Option<Tree> {
        parse(&self.language(grammar), text)
    }

    /// The loaded grammar, for building queries.
    ///
    /// # Panics
    /// If the probe did not declare the grammar in its [`ProbeInfo`](crate::ProbeInfo).
    pub fn language(&self, grammar: Grammar) -> Language {
        self.languages.language(grammar.name)
    }

    /// A value that depends on this file alone, such as its tokens. Probes of one run that ask for
    /// the same type share it.
    pub fn shared<T: Any + Send + Sync>(&self, compute: impl FnOnce() -> T) -> Arc<T> {
        self.memo("", compute)
    }

    fn memo<T: Any + Send + Sync>(&self, name: &'static str, compute: impl FnOnce() -> T) -> Arc<T> {
        let slot = self.shared.slot((TypeId::of::<T>(), name));
        slot.get_or_init(|| Arc::new(compute())).clone().downcast().expect("the slot is keyed by this type")
    }
}

pub(crate) fn parse(language: &Language, text: &str) -> Option<Tree> {
    thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));

    // The parser reports every hundred steps, and dense valid code takes about four steps a byte.
    let mut reports_left = 100 + text.len() / 8;
    let mut spend = |_: &ParseState| {
        reports_left = reports_left.saturating_sub(1);
        if reports_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    PARSER.with_borrow_mut(|parser| {
        parser.reset();
        parser.set_language(language).expect("the grammar's ABI was checked when it was loaded");
        let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
        parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut spend)))
    })
}
