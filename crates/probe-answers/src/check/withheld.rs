//! Reads the code that findings withhold. It stays in memory.

use std::collections::BTreeMap;
use std::ops::Range;

use probe_sdk::text::Lines;
use probe_sdk::{Digest, Finding, Hasher, Withheld};

/// How many characters of its code the subject of a query's match has in a baseline of version 1.
const QUOTED_LENGTH: usize = 80;

/// The withheld code of one finding.
pub(super) struct Code {
    parts: Vec<String>,
    /// The same, widened to whole words, as [`tokens`].
    in_tokens: Vec<String>,
}

impl Code {
    pub(super) fn read(withheld: &Withheld, text: &str, lines: &Lines<'_>) -> Self {
        let ranges: Vec<Range<usize>> =
            withheld.excerpts.iter().filter_map(|excerpt| excerpt.range_in(text, lines)).collect();
        let widened = |range: &Range<usize>| {
            let start = text[..range.start].trim_end_matches(is_in_a_word).len();
            let end = text.len() - text[range.end..].trim_start_matches(is_in_a_word).len();
            tokens(&text[start..end])
        };
        Self {
            parts: ranges.iter().map(|range| text[range.clone()].to_owned()).collect(),
            in_tokens: ranges.iter().map(widened).collect(),
        }
    }

    /// Without white space, so that reformatting changes nothing.
    pub(super) fn compact(&self) -> String {
        self.parts.iter().flat_map(|part| part.split_whitespace()).collect()
    }

    /// Whether it stands anywhere in a file with these [`tokens`].
    pub(super) fn is_among(&self, tokens: &str) -> bool {
        self.in_tokens.iter().all(|part| tokens.contains(part))
    }

    /// Whether `subject` stands for this code in a baseline of version 1, which has a checksum of it or quotes it.
    pub(super) fn has_plain_subject(&self, name: &str, subject: &str) -> bool {
        let Some(rest) = subject.strip_prefix(name) else { return false };
        if let Some(quoted) = rest.strip_prefix(": ") {
            return fits(quoted, &String::from_iter(self.compact().chars().take(QUOTED_LENGTH)));
        }
        let of_a_secret = Hasher::new().add("secret").add(self.parts.concat()).finish();
        let of_a_hit = Hasher::new().add(self.compact()).finish();
        [of_a_secret, of_a_hit].iter().any(|digest| rest == format!(" {:.8}", digest.to_string()))
    }
}

/// Whether `masked` is `text` with stars for some of its characters.
pub(super) fn fits(masked: &str, text: &str) -> bool {
    masked.chars().count() == text.chars().count()
        && masked.chars().zip(text.chars()).all(|(shown, real)| shown == real || shown == '*')
}

/// Sets the identity of each of the findings that withholds code. They are those of the file with this text.
pub(super) fn identify(findings: &mut [Finding], text: &str) {
    if findings.iter().all(|finding| finding.withheld.is_none()) {
        return;
    }
    let lines = Lines::new(text);
    let mut counts: BTreeMap<Digest, u32> = BTreeMap::new();
    for finding in findings {
        let Some(withheld) = &mut finding.withheld else { continue };
        let code = Code::read(withheld, text, &lines).compact();
        let digest = Hasher::new().add(&finding.rule).add(&finding.subject).add(code).finish();
        let count = counts.entry(digest).or_default();
        withheld.identity = Some(Hasher::new().add(digest).add(count.to_le_bytes()).finish());
        *count += 1;
    }
}

pub(crate) fn identity(finding: &Finding) -> Option<Digest> {
    finding.withheld.as_ref()?.identity
}

/// Each word and each mark of `text`, with a space on both sides. A search in it ignores the layout, and finds only whole words.
pub(super) fn tokens(text: &str) -> String {
    let mut tokens = String::from(" ");
    for letter in text.chars() {
        if is_in_a_word(letter) {
            tokens.push(letter);
            continue;
        }
        if !tokens.ends_with(' ') {
            tokens.push(' ');
        }
        if !letter.is_whitespace() {
            tokens.extend([letter, ' ']);
        }
    }
    if tokens.ends_with(' ') { tokens } else { tokens + " " }
}

fn is_in_a_word(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '-')
}
