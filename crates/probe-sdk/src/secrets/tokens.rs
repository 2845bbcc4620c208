//! Credentials that show by their own characters: providers' tokens, private keys and random words.

use std::ops::Range;

use super::{head, range_of, tail, until};

#[rustfmt::skip]
const PREFIXES: [&str; 19] = [
    "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "sk_live_", "rk_live_", "sk_test_", "whsec_",
    "sk-ant-", "sk-proj-", "xoxa-", "xoxb-", "xoxp-", "xoxs-", "pypi-Ag", "eyJ",
];
/// The keys of AWS and Google, each with its length.
const FIXED_PREFIXES: [(&str, usize); 3] = [("AKIA", 20), ("ASIA", 20), ("AIza", 39)];
const SHORTEST_WORD: usize = 16;
const SHORTEST_BASE64: usize = 32;
/// Before an extension of these lengths, a random word is a hash in a file's name.
const EXTENSION_LENGTHS: Range<usize> = 2..5;
const COMMIT_ID_LENGTH: usize = 40;
/// Shortly before a random word, these show that it is a hash, an id or an embedded file.
const PUBLIC_SIGNS: [&str; 12] =
    ["sha1", "sha2", "sha3", "sha5", "md5", "h1:", "hash", "digest", "checksum", "integrity", "commit", ";base64,"];
const FEWEST_IN_A_LIST: usize = 4;
const SIGN_REACH: usize = 24;
const LONGEST_KEY: usize = 16 << 10;

/// The tokens with a known prefix. A JSON Web Token has three parts, with dots between them.
pub(super) fn of_providers(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for span in long_runs(text.as_bytes(), is_word_byte) {
        let word = &text[span.clone()];
        if !has_prefix(word.as_bytes()) {
            continue;
        }
        if !word.starts_with("eyJ") {
            found.push(span);
        } else if text[span.end..].starts_with(".eyJ") {
            let rest = head(&text[span.start..], LONGEST_KEY);
            found.push(range_of(text, until(rest, |letter| !is_word_character(letter) && letter != '.')));
        }
    }
    found
}

/// What follows the header of a PEM block, if that has a key and is not just code that mentions one.
pub(super) fn private_keys(text: &str) -> Vec<Range<usize>> {
    const HEADER_END: &str = "PRIVATE KEY";
    let mut found = Vec::new();
    for start in memchr::memmem::find_iter(text.as_bytes(), HEADER_END) {
        let rest = text[start + HEADER_END.len()..].trim_start_matches(" BLOCK");
        let Some(rest) = rest.strip_prefix("-----").filter(|_| tail(&text[..start], SIGN_REACH).contains("BEGIN"))
        else {
            continue;
        };
        let block = head(rest, LONGEST_KEY).split("-----").next().unwrap_or_default();
        let Some(first) = long_runs(block.as_bytes(), is_base64_byte).next() else { continue };
        // Only the quotes of a string and the fields of an encrypted key may come first.
        if block[..first.start].contains(['(', ')', '{', '}', ';']) {
            continue;
        }
        let is_closed = rest[block.len()..].starts_with("-----END");
        let end = if is_closed { block.trim_end().len() } else { first.end };
        found.push(range_of(text, &block[first.start..end]));
    }
    found
}

/// The random words that nothing around them explains.
pub(super) fn random(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for run in long_runs(text.as_bytes(), |byte| is_word_byte(byte) || byte == b'/') {
        let words = long_runs(text[run.clone()].as_bytes(), is_word_byte);
        let mut words: Vec<Range<usize>> = words.map(|word| run.start + word.start..run.start + word.end).collect();
        if is_base64_with_slashes(text, &run) {
            words = vec![run.clone()];
        } else {
            words.retain(|word| has_random_part(text[word.clone()].as_bytes()) && !is_a_name(text, word));
        }
        if !words.is_empty() && !is_public(text, &run) {
            found.extend(words);
        }
    }
    drop_list_of_hashes(text, &mut found);
    found
}

/// The tokens and random words in data that need not be text.
pub(super) fn in_bytes(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    long_runs(bytes, is_word_byte).filter(|span| {
        let word = &bytes[span.clone()];
        has_prefix(word) || has_prefix(&word[1..]) || has_random_part(word)
    })
}

/// Whether a part of a URL's path is a key. One of hexadecimal digits is more often a commit or a hash.
pub(super) fn is_key_in_path(segment: &str) -> bool {
    let bytes = segment.as_bytes();
    let has_both_cases = bytes.iter().any(u8::is_ascii_uppercase) && bytes.iter().any(u8::is_ascii_lowercase);
    bytes.len() >= SHORTEST_WORD
        && bytes.iter().all(|&byte| is_word_byte(byte))
        && (has_prefix(bytes) || (has_both_cases && has_random_part(bytes)))
}

/// Whether it looks random, but could be an identifier.
pub(super) fn is_random_name(word: &str) -> bool {
    !word.contains(['-', '+', '/']) && has_random_part(word.as_bytes())
}

/// Takes the words of hexadecimal digits out of `spans` if there are several. They are then a list of hashes.
fn drop_list_of_hashes(text: &str, spans: &mut Vec<Range<usize>>) {
    let is_a_hash = |span: &Range<usize>| {
        let mut parts = text[span.clone()].as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
        parts.all(|part| part.len() < SHORTEST_WORD || part.iter().all(u8::is_ascii_hexdigit))
    };
    if spans.iter().filter(|span| is_a_hash(span)).count() >= FEWEST_IN_A_LIST {
        spans.retain(|span| !is_a_hash(span));
    }
}

fn is_base64_with_slashes(text: &str, run: &Range<usize>) -> bool {
    let word = &text[run.clone()];
    let is_in_a_path = text[..run.start].ends_with(['.', '@']) || text[run.end..].starts_with('.');
    if word.len() < SHORTEST_BASE64 || !word.contains('/') || word.contains(['-', '_']) || is_in_a_path {
        return false;
    }
    let letters: Vec<u8> = word.bytes().filter(u8::is_ascii_alphanumeric).collect();
    let capitals = letters.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    4 * capitals > letters.len() && is_random(&letters)
}

fn is_public(text: &str, run: &Range<usize>) -> bool {
    let before = tail(&text[..run.start], SIGN_REACH).rsplit('\n').next().unwrap_or_default();
    let own_prefix = text[run.clone()].split_once('-').map_or("", |(prefix, _)| head(prefix, SIGN_REACH));
    let context = [before, own_prefix].concat().to_ascii_lowercase();
    PUBLIC_SIGNS.iter().any(|sign| context.contains(sign))
}

/// Whether what surrounds a random word shows that it names a function, a file or a commit, or is part of a number.
fn is_a_name(text: &str, span: &Range<usize>) -> bool {
    let before = &text[..span.start];
    let word = &text[span.clone()];
    let after = &text[span.end..];
    let extension = after.strip_prefix('.').map(|rest| until(head(rest, 8), |letter| !letter.is_alphanumeric()));
    // After two slashes, it is a host.
    let is_a_file = extension.is_some_and(|own| EXTENSION_LENGTHS.contains(&own.len())) && !before.ends_with("//");
    let is_a_commit = word.len() == COMMIT_ID_LENGTH
        && word.bytes().all(|byte| byte.is_ascii_hexdigit())
        && (before.ends_with(['#', '@', '/']) || tail(before, 8).contains("rev"))
        && !after.starts_with(['@', ':']);
    // As in a version, or in the outline of a drawing.
    let is_in_a_number =
        before.strip_suffix('.').is_some_and(|rest| rest.ends_with(|last: char| last.is_ascii_digit()))
            && word.starts_with(|first: char| first.is_ascii_digit());
    after.starts_with('(') || is_a_commit || is_a_file || is_in_a_number
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'+')
}

fn is_word_character(letter: char) -> bool {
    u8::try_from(letter).is_ok_and(is_word_byte)
}

fn is_base64_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}

/// It steps a word's length ahead and looks back, so most bytes are never read.
fn long_runs(text: &[u8], belongs: impl Fn(u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        while let Some(last) = text.get(start..start + SHORTEST_WORD)?.iter().rposition(|&byte| !belongs(byte)) {
            start += last + 1;
        }
        let length = text[start..].iter().take_while(|&&byte| belongs(byte)).count();
        start += length;
        Some(start - length..start)
    })
}

/// An identifier such as `sk_test_helper_for_v2` or `ASIA_PACIFIC_REGION_2` may start as a token does, but goes on in words.
fn has_prefix(word: &[u8]) -> bool {
    let has_a_long_part = |rest: &[u8]| rest.split(|&byte| byte == b'_').any(|part| part.len() >= SHORTEST_WORD);
    let is_fixed = |(prefix, length): &(&str, usize)| {
        word.starts_with(prefix.as_bytes()) && word.len() == *length && (*length > 20 || !word.contains(&b'_'))
    };
    PREFIXES.iter().filter_map(|prefix| word.strip_prefix(prefix.as_bytes())).any(has_a_long_part)
        || FIXED_PREFIXES.iter().any(is_fixed)
}

fn has_random_part(word: &[u8]) -> bool {
    word.split(|byte| !byte.is_ascii_alphanumeric()).any(is_random)
}

/// A name changes between digits and letters, or between cases, less often than random characters do, and more of it is
/// in words.
fn is_random(word: &[u8]) -> bool {
    if word.len() < SHORTEST_WORD {
        return false;
    }
    let changes = |class: fn(&u8) -> bool| word.windows(2).filter(|pair| class(&pair[0]) != class(&pair[1])).count();
    let of_digits = changes(u8::is_ascii_digit);
    if word.iter().all(u8::is_ascii_hexdigit) {
        return of_digits >= 4;
    }
    let percent_changing = 100 * (of_digits + changes(u8::is_ascii_uppercase)) / word.len();
    if of_digits < 4 && percent_changing < 45 {
        return false;
    }
    let percent_in_words = |shortest: usize| 100 * length_of_words(word, shortest) / word.len();
    percent_in_words(3) < 60 && percent_in_words(4) < if of_digits >= 3 { 55 } else { 35 }
}

/// How much of it is in words that can be spoken, and have at least `shortest` letters.
fn length_of_words(name: &[u8], shortest: usize) -> usize {
    let is_a_vowel = |byte: &u8| b"aeiouy".contains(&byte.to_ascii_lowercase());
    let can_be_spoken = |run: &[u8]| run.split(is_a_vowel).all(|consonants| consonants.len() < run.len().min(4));
    let runs = name.chunk_by(|left, right| left.is_ascii_alphabetic() && right.is_ascii_lowercase());
    runs.filter(|run| run.len() >= shortest && can_be_spoken(run)).map(<[u8]>::len).sum()
}
