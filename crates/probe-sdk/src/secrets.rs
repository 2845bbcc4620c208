//! Keeps what looks like a credential out of text that is stored or shown.
//!
//! This needs no scanner, so it judges by looks alone: a word with a provider's prefix or of random characters, the
//! password of a URL, and a value that is assigned to a name such as `token`. Pass any code that goes into a slice or a
//! finding through [`mask`].

use std::borrow::Cow;
use std::ops::Range;

#[rustfmt::skip]
const PREFIXES: [&str; 19] = [
    "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "AKIA", "ASIA", "AIza", "sk_live_", "rk_live_", "sk_test_",
    "sk-ant-", "sk-proj-", "xoxa-", "xoxb-", "xoxp-", "pypi-Ag",
];
const SHORTEST_WITH_PREFIX: usize = 20;
const SHORTEST_RANDOM: usize = 16;
const SHORTEST_VALUE: usize = 8;
/// In the name of something that is a secret whatever its value looks like.
const SURE_NAMES: [&str; 4] = ["secret", "passw", "passphrase", "credential"];
/// At the end of the name of something that is a secret if its value has a digit.
const LIKELY_NAMES: [&str; 7] = ["token", "key", "auth", "authorization", "pwd", "pass", "signature"];
/// Before an extension of these lengths, a random word is a hash in a file's name.
const EXTENSION_LENGTHS: Range<usize> = 2..5;
const COMMIT_ID_LENGTH: usize = 40;
/// How far before a value its name may start.
const NAME_REACH: usize = 60;

/// The text with a `*` for each character of what looks like a credential. Lines and columns stay as they are.
///
/// ```
/// assert_eq!(probe_sdk::secrets::mask(r#"const password = "hunter2-hunter2";"#), r#"const password = "***************";"#);
/// ```
pub fn mask(text: &str) -> Cow<'_, str> {
    let tokens = tokens(text.as_bytes()).filter(|span| !is_a_name(text, span));
    masked(text, tokens.chain(named_values(text)).chain(url_credentials(text)))
}

/// Like [`mask`], for the credentials in URLs alone. It suits a specifier, a range or a lockfile, whose hashes must stay.
///
/// ```
/// assert_eq!(probe_sdk::secrets::mask_urls("git+https://ci:letmein@host/a.git"), "git+https://ci:*******@host/a.git");
/// ```
pub fn mask_urls(text: &str) -> Cow<'_, str> {
    masked(text, url_credentials(text))
}

fn masked(text: &str, spans: impl Iterator<Item = Range<usize>>) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    for span in spans {
        masked.to_mut().replace_range(span.clone(), &"*".repeat(span.len()));
    }
    masked
}

/// Whether the text has a token with the prefix of a known provider, which a hash or an id never has.
pub fn has_provider_token(text: &[u8]) -> bool {
    long_words(text).any(|word| has_prefix(&text[word]))
}

/// Whether `derived` has a token that `source` has too. Digests look alike, but are not in the source.
pub(crate) fn repeats_a_token(derived: &[u8], source: &str) -> bool {
    // In binary data, a byte on either side may look like one more letter.
    tokens(derived)
        .any(|span| memchr::memmem::find(source.as_bytes(), &derived[span.start + 1..span.end - 1]).is_some())
}

fn tokens(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    long_words(text).filter(|span| {
        let word = &text[span.clone()];
        has_prefix(word) || has_prefix(&word[1..]) || word.split(|byte| !byte.is_ascii_alphanumeric()).any(is_random)
    })
}

/// Whether what surrounds a random word shows that it names a function, a file or a commit.
fn is_a_name(text: &str, span: &Range<usize>) -> bool {
    let (before, word, after) = (&text[..span.start], &text[span.clone()], &text[span.end..]);
    let extension =
        after.strip_prefix('.').and_then(|rest| rest.split(|letter: char| !letter.is_alphanumeric()).next());
    // After two slashes, it is a host.
    let is_a_file = extension.is_some_and(|own| EXTENSION_LENGTHS.contains(&own.len())) && !before.ends_with("//");
    let is_a_commit = word.len() == COMMIT_ID_LENGTH
        && word.bytes().all(|byte| byte.is_ascii_hexdigit())
        && before.ends_with(['#', '@', '/'])
        && !after.starts_with(['@', ':']);
    !has_prefix(word.as_bytes()) && (after.starts_with('(') || is_a_commit || is_a_file)
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'+')
}

/// It steps a word's length ahead and looks back, so most bytes are never read.
fn long_words(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        loop {
            match text.get(start..start + SHORTEST_RANDOM)?.iter().rposition(|&byte| !is_word_byte(byte)) {
                Some(last) => start += last + 1,
                None => {
                    let length = text[start..].iter().take_while(|&&byte| is_word_byte(byte)).count();
                    start += length;
                    return Some(start - length..start);
                }
            }
        }
    })
}

fn has_prefix(word: &[u8]) -> bool {
    let is_no_name = |rest: &[u8]| rest.iter().any(u8::is_ascii_digit) || !rest.contains(&b'_');
    word.len() >= SHORTEST_WITH_PREFIX
        && PREFIXES.iter().filter_map(|prefix| word.strip_prefix(prefix.as_bytes())).any(is_no_name)
}

/// A name changes between digits and letters, or between cases, far less often than random characters do.
fn is_random(word: &[u8]) -> bool {
    let changes = |class: fn(&u8) -> bool| word.windows(2).filter(|pair| class(&pair[0]) != class(&pair[1])).count();
    word.len() >= SHORTEST_RANDOM && !is_made_of_words(word) && {
        let (of_digits, of_case) = (changes(u8::is_ascii_digit), changes(u8::is_ascii_uppercase));
        of_digits >= 5 || (of_digits > 0 && 2 * (of_digits + of_case) > word.len() + 3) || 5 * of_case > 3 * word.len()
    }
}

/// Whether it is in camel case, with most of its length in words of four letters or more.
fn is_made_of_words(name: &[u8]) -> bool {
    let runs = name.chunk_by(|left, right| left.is_ascii_alphabetic() && right.is_ascii_lowercase());
    let in_words: usize = runs.map(<[u8]>::len).filter(|&length| length >= 4).sum();
    name.iter().any(u8::is_ascii_uppercase) && 10 * in_words >= 7 * name.len()
}

fn has_sure_name(name: &str) -> bool {
    SURE_NAMES.iter().any(|word| name.contains(word))
}

fn has_likely_name(name: &str) -> bool {
    let mut parts = name.split(|letter: char| !letter.is_alphabetic());
    parts.any(|part| LIKELY_NAMES.iter().any(|word| part.ends_with(word)))
}

/// The values in `name = "value"`, `"name": 'value'` and `NAME=value`.
fn named_values(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'=', b':', bytes).filter_map(move |sign| {
        let start = sign + 1 + bytes[sign + 1..].iter().take_while(|&&byte| byte == b' ').count();
        let is_quoted = matches!(bytes.get(start)?, b'"' | b'\'' | b'`');
        if !is_quoted && (bytes[sign] != b'=' || start > sign + 1) {
            return None;
        }
        let start = start + usize::from(is_quoted);
        let is_inside = |byte: &&u8| match is_quoted {
            true => byte.is_ascii_graphic() && **byte != bytes[start - 1],
            false => is_word_byte(**byte) || matches!(byte, b'/' | b'.'),
        };
        let value = &bytes[start..start + bytes[start..].iter().take_while(is_inside).count()];
        // An option of `fetch`, or a property.
        let is_code = value == b"same-origin" || (!is_quoted && value.contains(&b'.'));
        if value.len() < SHORTEST_VALUE || matches!(value[0], b'$' | b'{' | b'.' | b'/') || is_code {
            return None;
        }
        let before = bytes[sign.saturating_sub(NAME_REACH)..sign].rsplit(|byte| b"\n\r,;({".contains(byte)).next()?;
        let name = String::from_utf8_lossy(before).to_lowercase();
        let is_secret = (is_quoted && has_sure_name(&name))
            || (value.iter().any(u8::is_ascii_digit) && (has_sure_name(&name) || has_likely_name(&name)));
        is_secret.then_some(start..start + value.len())
    })
}

/// The password of each URL, a user name as long as a token, and the values of parameters such as `token`.
fn url_credentials(text: &str) -> impl Iterator<Item = Range<usize>> {
    memchr::memmem::find_iter(text.as_bytes(), "://").flat_map(|scheme_end| {
        let is_outside = |letter: char| !letter.is_ascii_graphic() || "\"'`\\".contains(letter);
        let url = text[scheme_end + 3..].split(is_outside).next().unwrap_or_default();
        let mut values = Vec::new();
        if let Some((login, _)) = url.split('/').next().and_then(|authority| authority.rsplit_once('@')) {
            let (user, password) = login.split_once(':').unwrap_or((login, ""));
            values.extend([password, if user.len() >= SHORTEST_RANDOM { user } else { "" }]);
        }
        for (name, value) in url.split(['?', '&', '#', ')']).skip(1).filter_map(|parameter| parameter.split_once('=')) {
            let name = name.to_lowercase();
            if value.len() >= SHORTEST_VALUE && (has_sure_name(&name) || has_likely_name(&name)) {
                values.push(value);
            }
        }
        values.retain(|value| !value.is_empty() && !value.starts_with(['$', '{']));
        let start_of = |value: &str| value.as_ptr().addr() - text.as_ptr().addr();
        values.into_iter().map(move |value| start_of(value)..start_of(value) + value.len())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_masked_in_place() {
        let provider = format!("ghp_{}", "a".repeat(36));
        for (text, secret) in [
            ("call('#')", provider.as_str()),
            ("// é: #", "9f86d081884c7d659a2feaa0c55ad015"),
            ("f(`#`)", "q7ZpLx2mVb9RtKc4"),
            ("const apiKey: string = \"#\";", "planted-value-1"),
            ("const DB_PASSWORD: \"#\"", "correct-horse"),
            ("run --auth=# now", "abcdef12"),
            ("postgres://user:#@host/db", "letmein"),
            ("https://#@host/a.git", "plain-words-of-a-token"),
            ("'https://host/a.js?v=1&access_token=#'", "plainwords"),
        ] {
            assert_eq!(mask(&text.replace('#', secret)), text.replace('#', &"*".repeat(secret.len())));
        }
    }

    #[test]
    fn ordinary_code_stays() {
        for text in [
            "import x from 'eslint-plugin-jsx-a11y';",
            "function importKey(key: Uint8Array, auth: OAuth2Authenticator): Promise<Base64UrlEncodedString>",
            "const ASIA_PACIFIC_REGION_NAMES = toUTF8OrUTF16String(getXMLHttpRequestById);",
            "{ key: 'navigation', token: `${prefix}12345678`, url: 'http://localhost:3000/a@b' }",
            "import './migrations/20240101120000-add-secret.js';",
            "const uploadS3ObjectWith2FactorSha256Checksum = toX1Y2Z3Matrix4x4(import('./chunk-9f86d081884c7d659a2f.js'));",
            "uses: actions/checkout@9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
            "fetch(url, { credentials: 'same-origin', author: 'someone-2024' }); connect(token=settings.token2)",
            r#"["http://localhost:3000","a@b"]"#,
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
