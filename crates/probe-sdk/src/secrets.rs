//! The one detector of credentials in text that is stored or shown.
//!
//! It needs no scanner, so it judges by looks alone: a provider's token, a private key, a word of random characters, the
//! credentials of a URL, a value that is given to a name such as `token`, and the password options of common programs.
//! Looks can deceive, so store no value that nothing reads. Pass the text that must be stored through one of the `mask`
//! functions. They differ only in what a word without quotes can be.

mod literals;
mod names;
mod options;
#[cfg(test)]
mod tests;
mod tokens;
mod urls;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

#[doc(hidden)]
pub use self::literals::Literals;

/// What kind of text is searched.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextKind {
    /// Source code. A word outside its strings and comments is an identifier.
    Code,
    /// A comment, a message or a document. A word is a value only if it looks like one.
    Prose,
    /// A command or a file of settings, where values need no quotes.
    Settings,
}

impl TextKind {
    /// The kind of a file's text. `is_source` says whether it is in a language that some probe declares.
    pub fn of(file: &str, is_source: bool) -> Self {
        match file.rsplit_once('.') {
            Some((_, "adoc" | "html" | "md" | "mdx" | "rst")) => Self::Prose,
            _ if is_source => Self::Code,
            _ => Self::Settings,
        }
    }
}

/// Whether the text has something that looks like a credential.
pub fn is_in(text: &str, kind: TextKind) -> bool {
    !find(text, kind).is_empty()
}

/// Whether a variable of this name holds a secret.
pub fn is_secret_name(name: &str) -> bool {
    names::is_sure(name)
}

/// Prose, with a `*` for each character of what looks like a credential. Lines and columns stay as they are.
///
/// ```
/// assert_eq!(probe_sdk::secrets::mask("Run it with API_TOKEN=hunter2."), "Run it with API_TOKEN=********");
/// ```
pub fn mask(text: &str) -> Cow<'_, str> {
    mask_as(text, TextKind::Prose)
}

/// Like [`mask`], for any kind of text.
pub fn mask_as(text: &str, kind: TextKind) -> Cow<'_, str> {
    with_stars(text, find(text, kind))
}

/// Like [`mask`], for source code. It never masks an identifier.
///
/// ```
/// assert_eq!(probe_sdk::secrets::mask_code(r#"login(password = "hunter2", token=token2)"#), r#"login(password = "*******", token=token2)"#);
/// ```
pub fn mask_code(code: &str) -> Cow<'_, str> {
    mask_as(code, TextKind::Code)
}

/// A command, with `***` for each credential that is written out. A reference to a variable stays.
///
/// ```
/// assert_eq!(probe_sdk::secrets::mask_command("deploy --token 'abcdef' --password $A"), "deploy --token *** --password $A");
/// ```
pub fn mask_command(command: &str) -> String {
    let mut masked = String::new();
    let mut copied = 0;
    for span in find(command, TextKind::Settings) {
        let before = &command[copied.min(span.start)..span.start];
        let is_quoted =
            ['"', '\''].into_iter().any(|quote| before.ends_with(quote) && command[span.end..].starts_with(quote));
        masked += &before[..before.len() - usize::from(is_quoted)];
        masked += "***";
        copied = span.end + usize::from(is_quoted);
    }
    masked + &command[copied..]
}

/// Like [`mask`], for the credentials in URLs alone. It suits a specifier, a range or a lockfile, whose hashes must stay.
///
/// ```
/// assert_eq!(probe_sdk::secrets::mask_urls("git+https://ci:letmein@host/a.git"), "git+https://ci:*******@host/a.git");
/// ```
pub fn mask_urls(text: &str) -> Cow<'_, str> {
    with_stars(text, merged(urls::credentials(text)))
}

/// Like [`mask`], for the documentation of something that is called `name`.
pub(crate) fn mask_around<'a>(text: &'a str, name: &str) -> Cow<'a, str> {
    let mut spans = find(text, TextKind::Prose);
    spans.retain(|span| &text[span.clone()] != name);
    with_stars(text, spans)
}

/// Whether `derived` has a token, or the credential of a URL, that `source` has too. Digests look alike, but are not in the source.
pub(crate) fn repeats_a_credential(derived: &[u8], source: &str) -> bool {
    // In binary data, a byte on either side may look like one more letter.
    let is_in_source =
        |span: Range<usize>| memchr::memmem::find(source.as_bytes(), &derived[span.start + 1..span.end - 1]).is_some();
    let repeats_a_url_credential = || {
        let text = String::from_utf8_lossy(derived);
        urls::credentials(&text).into_iter().any(|span| source.contains(&text[span]))
    };
    tokens::in_bytes(derived).any(is_in_source)
        || (memchr::memmem::find(derived, b"://").is_some() && repeats_a_url_credential())
}

/// The byte ranges of what looks like credentials. They are sorted, and do not overlap.
pub fn find(text: &str, kind: TextKind) -> Vec<Range<usize>> {
    let mut spans = names::values(text, kind);
    spans.extend(options::values(text));
    spans.extend(tokens::random(text));
    if kind == TextKind::Code && !spans.is_empty() {
        let literals = Literals::of(text);
        let (quoted, bare): (Vec<_>, Vec<_>) = spans.into_iter().partition(|span| literals.contains(span.start));
        // A comment or a string may repeat an identifier.
        let identifiers: BTreeSet<&str> = bare.into_iter().map(|span| &text[span]).collect();
        spans = quoted;
        spans.retain(|span| !identifiers.contains(&text[span.clone()]) || !tokens::is_random_name(&text[span.clone()]));
    }
    // No identifier looks like these, so they count wherever they stand.
    spans.extend(tokens::of_providers(text));
    spans.extend(tokens::private_keys(text));
    spans.extend(urls::credentials(text));
    merged(spans)
}

fn merged(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_by_key(|span| span.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for span in spans {
        match merged.last_mut() {
            Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
            _ => merged.push(span),
        }
    }
    merged
}

fn with_stars(text: &str, spans: Vec<Range<usize>>) -> Cow<'_, str> {
    if spans.is_empty() {
        return Cow::Borrowed(text);
    }
    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for span in spans {
        masked += &text[copied..span.start];
        masked
            .extend(text[span.clone()].chars().map(|letter| if matches!(letter, '\n' | '\r') { letter } else { '*' }));
        copied = span.end;
    }
    Cow::Owned(masked + &text[copied..])
}

/// The range in `text` of `part`, which is a slice of it.
fn range_of(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// At most the first `reach` bytes. Each search is bounded so, which keeps the work linear in a very long line.
fn head(text: &str, reach: usize) -> &str {
    &text[..text.floor_char_boundary(reach)]
}

/// At most the last `reach` bytes.
fn tail(text: &str, reach: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(reach))..]
}

/// The start of `text`, up to the first character that `ends` it.
fn until(text: &str, ends: impl Fn(char) -> bool) -> &str {
    &text[..text.find(ends).unwrap_or(text.len())]
}
