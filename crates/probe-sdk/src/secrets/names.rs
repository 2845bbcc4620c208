//! Values that are given to a name such as `token`: in assignments, settings, options and fallbacks.

use std::ops::Range;

use super::{TextKind, head, range_of, tail, until};

/// Every name of a secret has one of these. They are searched for first, since most words have none.
const STEMS: [&str; 10] = ["pass", "secret", "token", "key", "pwd", "credential", "auth", "_pat", "dsn", "signature"];
/// A name that ends in one of these holds a secret.
const SURE_ENDINGS: [&str; 8] =
    ["password", "passwd", "passphrase", "secret", "token", "credential", "credentials", "authorization"];
/// The same, but only as whole words.
const SURE_WORDS: [&str; 4] = ["pass", "pwd", "pat", "dsn"];
/// Before `key`, these make it a secret one.
#[rustfmt::skip]
const KINDS_OF_KEY: [&str; 12] = [
    "access", "api", "app", "auth", "deploy", "encryption", "license", "master", "private", "secret", "signing", "ssh",
];
/// At the end of a name, these only say which of several secrets it is.
const VARIANTS: [&str; 10] = ["base", "dev", "live", "local", "new", "old", "prod", "production", "staging", "value"];
/// At the end of a name, these show that it says something about a secret, and does not hold it.
#[rustfmt::skip]
const DESCRIPTIONS: [&str; 18] = [
    "dir", "endpoint", "env", "expiry", "field", "file", "header", "id", "length", "method", "name", "path", "prefix", "stdin", "ttl",
    "type", "uri", "url",
];
/// Values that switch something, or name a type.
#[rustfmt::skip]
const SETTINGS: [&str; 16] = [
    "false", "include", "inherit", "nil", "none", "null", "omit", "optional", "read", "required", "same-origin", "str", "string",
    "true", "undefined", "write",
];
const SCHEMES: [&str; 4] = ["Bearer ", "Basic ", "Token ", "token "];
const LONGEST_NAME: usize = 80;
const LONGEST_TYPE: usize = 40;
const LONGEST_VALUE: usize = 4096;
const LONGEST_WORD: usize = 512;
const SHORTEST_VALUE: usize = 3;
const SHORTEST_GENERATED: usize = 8;

/// How strongly a name, or the way in which a value follows it, suggests a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    /// Only a value that [looks generated](looks_generated) is one.
    Weak,
    /// Any value is one.
    Sure,
}

pub(super) fn values(text: &str, kind: TextKind) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for span in candidates(text) {
        if found.last().is_some_and(|last| last.start <= span.start && span.end < last.end) {
            continue;
        }
        let name = Name { before: &text[..span.start], text: &text[span.clone()], after: &text[span.end..] };
        if let Some((value, by_place)) = name.value(kind)
            && let Some(by_name) = sign_of(name.text, kind)
            && name.holds_a_secret(value, by_name.min(by_place))
        {
            found.push(range_of(text, value.text));
        }
    }
    found
}

pub(super) fn is_sure(name: &str) -> bool {
    sign_of(name, TextKind::Settings) == Some(Sign::Sure)
}

pub(super) fn is_secret_parameter(name: &str, value: &str) -> bool {
    match sign_of(name, TextKind::Prose) {
        Some(Sign::Sure) => Value { text: value, is_quoted: true }.is_written_out(),
        Some(Sign::Weak) => looks_generated(value),
        None => name == "sig" && looks_generated(value),
    }
}

pub(super) fn is_name_character(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-')
}

/// Whether it is one long word with letters and digits.
pub(super) fn looks_generated(value: &str) -> bool {
    value.len() >= SHORTEST_GENERATED
        && value.contains(|letter: char| letter.is_ascii_digit())
        && value.contains(char::is_alphabetic)
        && !value.contains(char::is_whitespace)
}

/// Whether it stands for a value that comes from elsewhere, or has been masked.
pub(super) fn is_placeholder(value: &str) -> bool {
    let is_a_variable = |rest: &str| {
        let name = until(rest, |letter| !letter.is_ascii_alphanumeric() && letter != '_');
        let is_plain = name.len() == rest.len() || !name.contains(char::is_lowercase) || name == "env";
        is_plain && !(name.len() > 1 && name.starts_with(|first: char| first.is_ascii_digit()))
    };
    value.starts_with(['{', '<', '[', '%'])
        || value.strip_prefix('$').is_some_and(is_a_variable)
        || ["${", "{{", "$("].iter().any(|mark| value.contains(mark))
        || !value.contains(char::is_alphanumeric)
}

/// The words that have one of the stems, in order.
fn candidates(text: &str) -> Vec<Range<usize>> {
    let lowercase = text.to_ascii_lowercase();
    let mut spans = Vec::new();
    for stem in STEMS {
        for at in memchr::memmem::find_iter(lowercase.as_bytes(), stem) {
            let before = tail(&text[..at], LONGEST_NAME);
            let start = at - (before.len() - before.trim_end_matches(is_name_character).len());
            let end = at + until(head(&text[at..], LONGEST_NAME), |letter| !is_name_character(letter)).len();
            spans.push(start..end);
        }
    }
    spans.sort_by_key(|span| span.start);
    spans.dedup();
    spans
}

fn sign_of(name: &str, kind: TextKind) -> Option<Sign> {
    let mut words = words_of(name);
    while words.len() > 1 && words.last().is_some_and(|last| VARIANTS.contains(&last.as_str())) {
        words.pop();
    }
    let last = words.last()?.as_str();
    let joined = words.concat();
    if DESCRIPTIONS.contains(&last) || words[0] == "no" {
        return None;
    }
    let has_sure_ending = |word: &str| SURE_ENDINGS.iter().any(|ending| word.ends_with(ending));
    let key_kind = joined.strip_suffix("key");
    let is_a_secret_key = key_kind.is_some_and(|start| KINDS_OF_KEY.iter().any(|own| start.ends_with(own)));
    let is_auth = name.to_ascii_lowercase().ends_with("_auth");
    if has_sure_ending(last) || SURE_WORDS.contains(&last) || is_a_secret_key || is_auth {
        return Some(Sign::Sure);
    }
    if !words.iter().any(|word| has_sure_ending(word)) && !matches!(last, "key" | "auth" | "signature") {
        return None;
    }
    let is_a_variable = kind == TextKind::Settings && is_in_capitals(name) && words.len() > 1;
    Some(if is_a_variable { Sign::Sure } else { Sign::Weak })
}

/// In lowercase, without digits. `dbAPIKey2` has `db` and `apikey`.
fn words_of(name: &str) -> Vec<String> {
    let continues = |left: &u8, right: &u8| !(left.is_ascii_lowercase() && right.is_ascii_uppercase());
    let parts = name.as_bytes().split(|byte| !byte.is_ascii_alphabetic());
    let words = parts.flat_map(|part| part.chunk_by(continues));
    words.map(|word| String::from_utf8_lossy(word).to_ascii_lowercase()).collect()
}

fn is_in_capitals(name: &str) -> bool {
    !name.contains(char::is_lowercase)
}

/// A name, with the text on both sides of it.
struct Name<'a> {
    before: &'a str,
    text: &'a str,
    after: &'a str,
}

impl<'a> Name<'a> {
    /// The value that follows it, and how surely that is the name's own.
    fn value(&self, kind: TextKind) -> Option<(Value<'a>, Sign)> {
        if self.before.ends_with("${") {
            let default = self.after.strip_prefix(":-").or(self.after.strip_prefix(":="))?;
            let text = until(head(default, LONGEST_VALUE), |letter| letter == '}' || letter == '\n');
            return Some((Value { text, is_quoted: true }, Sign::Sure));
        }
        if let Some(content) = self.after.strip_prefix('>').filter(|_| self.before.ends_with('<')) {
            let text = until(head(content, LONGEST_VALUE), |letter| letter == '<' || letter == '\n');
            return content[text.len()..].starts_with("</").then_some((Value { text, is_quoted: true }, Sign::Sure));
        }
        // In markup, `[token]="name"` and `:token="name"` bind a variable.
        let is_bound = self.before.ends_with(" :") || self.before.ends_with(" [");
        // As in `shown ? "password" : "text"`.
        let is_a_branch = self.before.ends_with("? \"") || self.before.ends_with("? '");
        if (is_bound && !self.after.starts_with(" =>")) || is_a_branch {
            return None;
        }
        let unquoted = self.after.trim_start_matches(['\\', '"', '\'']);
        let is_quoted = unquoted.len() < self.after.len();
        let joint = unquoted.trim_start_matches([']', ')']).trim_start_matches([' ', '\t']);
        let is_spaced = joint.len() < unquoted.len();
        let after_one_of = |marks: &[&str]| marks.iter().find_map(|mark| joint.strip_prefix(mark));
        if let Some(rest) = after_one_of(&["===", "!==", "==", "!=", "("]) {
            return Some((Value::quoted_at(rest)?, Sign::Weak));
        }
        if let Some(rest) = after_one_of(&["||", "??", "or ", "=>", ":="]).or_else(|| after_annotation(joint)) {
            return Some((Value::quoted_at(rest)?, Sign::Sure));
        }
        // The name is the value of one key, and the secret that of the next.
        let next_key = joint.trim_start_matches(',').trim_start().trim_start_matches('"').strip_prefix("value");
        if let Some(rest) = next_key.and_then(|rest| rest.trim_start_matches('"').strip_prefix([':', '='])) {
            let (value, sign) = self.assigned(rest, false, kind)?;
            return Some((value, if kind == TextKind::Settings { Sign::Sure } else { sign }));
        }
        if let Some(rest) = after_one_of(&[","]).filter(|_| !is_quoted && kind == TextKind::Settings) {
            return Some((Value::at(rest)?, Sign::Weak));
        }
        if let Some(rest) = after_one_of(&[","]).filter(|_| is_quoted) {
            // As in `getenv("API_TOKEN", "value")`. A list of names is written the same way.
            let rest = rest.trim_start().trim_start_matches("default=");
            let value = Value::quoted_at(rest).filter(|value| !is_in_capitals(value.text))?;
            let is_a_pair = is_in_capitals(self.text) || self.text.starts_with("--");
            return Some((value, if is_a_pair { Sign::Sure } else { Sign::Weak }));
        }
        // With a space before it, a colon is that of a conditional.
        let colon = after_one_of(&[":"]).filter(|rest| (is_quoted || !is_spaced) && !rest.starts_with(':'));
        if let Some(rest) = after_one_of(&["=", "?="]).or(colon) {
            return self.assigned(rest, joint.starts_with('='), kind);
        }
        self.argument(kind)
    }

    /// The value in `rest`, which follows `=` or `:`.
    fn assigned(&self, rest: &'a str, has_equals: bool, kind: TextKind) -> Option<(Value<'a>, Sign)> {
        if let Some(text) = first_line_of_a_block(rest).filter(|_| kind == TextKind::Settings) {
            return Some((Value { text, is_quoted: true }, Sign::Sure));
        }
        let is_tight = !rest.starts_with([' ', '\t']);
        // In `TOKEN= command`, the value is empty.
        let is_empty = has_equals && !is_tight && self.after.starts_with('=');
        let quoted = Value::quoted_at(rest).filter(|_| !is_empty || kind != TextKind::Settings);
        if let Some(value) = quoted {
            return Some((value, Sign::Sure));
        }
        let rest = without_scheme(rest.trim_start_matches([' ', '\t']));
        let value = Value::at(rest).filter(|_| !is_empty)?;
        let after = &rest[range_of(rest, value.text).end..];
        if after.starts_with(['(', '[', '<']) {
            return None;
        }
        if is_tight && (kind == TextKind::Settings || (has_equals && self.is_of_a_shell())) {
            return Some((value, Sign::Sure));
        }
        if is_a_property(value.text) {
            return None;
        }
        let line = until(head(rest, LONGEST_WORD), |letter| "\r\n\"'".contains(letter));
        let line = line.split(" #").next().unwrap_or_default().trim_end();
        let is_a_phrase = line.chars().all(|letter| letter.is_lowercase() || letter == ' ') && self.starts_its_line();
        if kind == TextKind::Settings && (line == value.text || is_a_phrase) {
            return Some((Value { text: line, ..value }, Sign::Sure));
        }
        Some((value, Sign::Weak))
    }

    /// The next word, as in `--token VALUE`, `ENV TOKEN VALUE` and `PASSWORD 'VALUE'`.
    fn argument(&self, kind: TextKind) -> Option<(Value<'a>, Sign)> {
        let mut rest = self.after.strip_prefix([' ', '\t'])?.trim_start_matches([' ', '\t']);
        if let Some(continued) = rest.strip_prefix("\\\n").or(rest.strip_prefix("\\\r\n")) {
            rest = continued.trim_start();
        }
        let value = Value::at(rest)?;
        let mut earlier_words = tail(self.before, LONGEST_NAME).rsplit([' ', '\n']);
        let is_set = earlier_words.nth(1).is_some_and(|word| word == "set" || word == "ENV");
        if self.text == "PASSWORD" && value.is_quoted {
            return Some((value, Sign::Sure));
        }
        let sign = if kind == TextKind::Settings || value.is_quoted { Sign::Sure } else { Sign::Weak };
        (self.text.starts_with("--") || is_set).then_some((value, sign))
    }

    /// Whether it is written as a variable or an option of a command, or as a part of a connection string.
    fn is_of_a_shell(&self) -> bool {
        is_in_capitals(self.text) || self.text.starts_with("--") || self.before.ends_with(';')
    }

    fn starts_its_line(&self) -> bool {
        let before = tail(self.before, LONGEST_NAME).trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with('\n')
    }

    fn holds_a_secret(&self, value: Value<'_>, sign: Sign) -> bool {
        if !value.is_written_out() {
            return false;
        }
        if sign == Sign::Weak {
            return looks_generated(value.text);
        }
        let own_words = words_of(self.text);
        // As in `RESET_PASSWORD = "reset-password"`.
        let is_its_name = own_words == words_of(value.text) && !value.text.contains(|letter: char| letter.is_numeric());
        let repeats_its_name = || own_words.last().is_some_and(|last| value.text.to_lowercase().contains(last));
        let is_a_label = value.text.contains(' ')
            && !value.text.starts_with(|first: char| first.is_ascii_lowercase() || first.is_ascii_digit())
            && (!is_in_capitals(self.text) || repeats_its_name());
        // As under `scripts` and `dependencies` in a manifest.
        let is_a_command = value.text.contains(' ') && (value.text.contains('/') || value.text.contains(" -"));
        !is_its_name && !is_a_label && !is_a_command && !is_a_version(value.text)
    }
}

/// What follows the `=` in `: string = "value"` and in `string = "value"`.
fn after_annotation(joint: &str) -> Option<&str> {
    let is_of_a_type = |letter: char| letter.is_ascii_alphanumeric() || " _.|&'[]<>".contains(letter);
    let annotation = joint.strip_prefix(':').or(joint.strip_prefix("string"))?;
    let length = until(head(annotation, LONGEST_TYPE), |letter| !is_of_a_type(letter)).len();
    annotation[length..].strip_prefix('=').filter(|rest| Value::quoted_at(rest).is_some())
}

/// What follows `|` or `>` in YAML, or an indented word on the next line.
fn first_line_of_a_block(rest: &str) -> Option<&str> {
    let (header, block) = head(rest, LONGEST_VALUE).split_once('\n')?;
    let line = until(block.trim_start(), |letter| letter == '\r' || letter == '\n');
    let is_a_block = matches!(header.trim().trim_end_matches(['-', '+']), "|" | ">");
    let is_a_word =
        header.trim().is_empty() && block.starts_with(' ') && !line.contains([':', ' ', '(', '=', ',', '"', '\'']);
    (is_a_block || is_a_word).then_some(line)
}

fn is_a_version(value: &str) -> bool {
    let numbers = until(value.trim_start_matches(['^', '~']), |letter| letter == '-' || letter == '(');
    let is_numbered = numbers.contains('.') && numbers.split('.').all(|number| number.parse::<u16>().is_ok());
    is_numbered || value.starts_with("workspace:") || value.starts_with("catalog:")
}

/// As in `settings.token2`.
fn is_a_property(value: &str) -> bool {
    let is_a_name = |part: &str| part.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    value.contains('.') && !value.contains('-') && value.split('.').all(is_a_name)
}

fn without_scheme(value: &str) -> &str {
    SCHEMES.iter().find_map(|scheme| value.strip_prefix(scheme)).unwrap_or(value)
}

/// A word, or the inside of a string.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub(super) text: &'a str,
    pub(super) is_quoted: bool,
}

impl<'a> Value<'a> {
    /// The one that `rest` starts with.
    pub(super) fn at(rest: &'a str) -> Option<Self> {
        if rest.starts_with(['"', '\'']) || rest.starts_with("\\\"") {
            return Self::quoted_at(rest);
        }
        let ends = |letter: char| letter.is_whitespace() || "\"'`;&|\\,()<>[]}".contains(letter);
        let text = until(head(rest, LONGEST_WORD), ends);
        (!text.is_empty()).then_some(Self { text, is_quoted: false })
    }

    /// The string that comes next. A formatter may have moved it to the next line, or put it in parentheses.
    fn quoted_at(rest: &'a str) -> Option<Self> {
        let rest =
            head(rest, LONGEST_VALUE).trim_start().trim_start_matches("[]byte").trim_start_matches('(').trim_start();
        let rest = rest.strip_prefix(['b', 'f', 'r', 'u']).unwrap_or(rest);
        let quote = ["\"\"\"", "'''", "\\\"", "\"", "'", "`"].into_iter().find(|quote| rest.starts_with(quote))?;
        let inside = &rest[quote.len()..];
        let inside = if quote.len() == 3 { inside.trim_start() } else { inside };
        // This quote closes the string that the name is in, as in `"token=" + token`.
        if inside.starts_with(|first: char| first.is_whitespace() || ",;)]}".contains(first)) {
            return None;
        }
        let is_unescaped = |end: &usize| quote.starts_with('\\') || !inside[..*end].ends_with('\\');
        let end = inside.match_indices(quote).map(|(end, _)| end).find(is_unescaped)?;
        let text = &inside[..end];
        let may_span_lines = quote.len() == 3 || quote == "`";
        (may_span_lines || !text.contains('\n')).then(|| Self { text: without_scheme(text), is_quoted: true })
    }

    /// Whether it is a value of its own, and not a reference, an option, a switch, a path or a URL.
    pub(super) fn is_written_out(&self) -> bool {
        let text = self.text;
        let is_syntax = !self.is_quoted && text.starts_with(['-', '!', '*', '$', '=', '#', '@']);
        let is_a_place = ["./", "../", "/", "~/"].iter().any(|start| text.starts_with(start)) || text.contains("://");
        text.chars().nth(SHORTEST_VALUE - 1).is_some()
            && !is_syntax
            && !is_a_place
            && !is_placeholder(text)
            && !SETTINGS.iter().any(|setting| text.eq_ignore_ascii_case(setting))
    }
}
