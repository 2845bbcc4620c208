//! Finds the words of a text that could be paths.

use std::ops::Range;

use super::{is_name_part, uncommented_lines};

const LONGEST_PATH: usize = 300;
const LONGEST_EXTENSION: usize = 16;
/// A specifier follows one of these, and its language's resolver explains it.
const BEFORE_SPECIFIERS: [&str; 3] = ["from", "import", "require"];
/// The first argument of a function of such a name is a path.
const OPENERS: [&str; 8] = ["open", "Open", "Path", "ReadDir", "ReadFile", "readFile", "readFileSync", "readdirSync"];
/// A name that ends so stands for a folder, and a string that is joined to it is a path.
const FOLDER_ENDINGS: [&str; 6] = ["__file__", "cwd", "dir", "dirname", "folder", "root"];
/// How far before a string such a name is looked for.
const LONGEST_CALL: usize = 80;

/// Which words of a text can be paths.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    /// It is in a language whose imports are read. A word without a slash must be in a string, and specifiers are left out.
    Source,
    /// Any word can.
    Free,
}

/// A word that has a slash or an extension, or that code uses as a path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WrittenPath<'a> {
    /// Its bytes in the text.
    pub range: Range<usize>,
    /// What stands between its slashes. The first is empty if it starts with a slash. Strings that are joined, as in
    /// `"src", "a.c"`, are the parts of one path. The only one with a wildcard is a word such as `*.c`.
    pub parts: Vec<&'a str>,
    /// It ended in a slash, a wildcard or a variable, which is not among the parts.
    pub is_folder: bool,
}

/// The paths outside the [comments](uncommented_lines) of `text`, in order. URLs are none.
pub fn paths(text: &str, quoting: Quoting) -> Vec<WrittenPath<'_>> {
    let mut found = Vec::new();
    for (line_start, line) in uncommented_lines(text) {
        let bytes = line.as_bytes();
        // Most lines of code have only the dots of members.
        let first_quote = memchr::memchr3(b'"', b'\'', b'`', bytes).unwrap_or(bytes.len());
        let first_found = found.len();
        let mut next = 0;
        while let Some(sign) = next_sign(bytes, next, if quoting == Quoting::Source { first_quote } else { 0 }) {
            let start = bytes[next..sign].iter().rposition(|&byte| !is_part(byte)).map_or(next, |gap| next + gap + 1);
            next = bytes[sign..].iter().position(|&byte| !is_part(byte)).map_or(bytes.len(), |gap| sign + gap);
            found.extend(read(line, start..next, quoting));
        }
        if quoting == Quoting::Source && first_quote < bytes.len() {
            found.extend(memchr::memchr2_iter(b'"', b'\'', bytes).filter_map(|quote| one_word(line, quote)));
            found[first_found..].sort_by_key(|path| path.range.start);
        }
        for path in &mut found[first_found..] {
            path.range = line_start + path.range.start..line_start + path.range.end;
        }
    }
    found
}

/// The first slash from `start` on, or the first dot from `dots_start` on.
fn next_sign(bytes: &[u8], start: usize, dots_start: usize) -> Option<usize> {
    let dots_start = dots_start.max(start);
    let slash = memchr::memchr(b'/', &bytes[start..dots_start]).map(|slash| start + slash);
    slash.or_else(|| Some(dots_start + memchr::memchr2(b'/', b'.', &bytes[dots_start..])?))
}

fn is_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric()
        || !byte.is_ascii()
        || matches!(byte, b'_' | b'-' | b'.' | b'/' | b'@' | b'~' | b'+' | b'$' | b'*' | b'[' | b']')
}

fn is_quote(letter: char) -> bool {
    matches!(letter, '"' | '\'' | '`')
}

fn read(line: &str, range: Range<usize>, quoting: Quoting) -> Option<WrittenPath<'_>> {
    let before = &line[..range.start];
    let after = &line[range.end..];
    let word = trimmed(&line[range.clone()]);
    // It stands for the folder of a batch file.
    let word = word.strip_prefix("~dp0").unwrap_or(word);
    let is_in_a_tag = before.ends_with('<');
    if word.len() > LONGEST_PATH
        || word.starts_with("//")
        || after.starts_with('(')
        || is_in_a_tag && word.starts_with('/')
    {
        return None;
    }
    let before_quote = before.strip_suffix(is_quote);
    if quoting == Quoting::Source {
        let keyword = before_quote.and_then(|code| code.strip_suffix([' ', '(']));
        let keyword = keyword.and_then(|code| code.rsplit([' ', '\t', '(', '=', '}', ';', ',']).next());
        let is_a_specifier = keyword.is_some_and(|keyword| BEFORE_SPECIFIERS.contains(&keyword));
        if is_a_specifier || !(word.contains('/') || is_in_a_string(before, after)) {
            return None;
        }
    }

    let mut parts: Vec<&str> = word.split('/').collect();
    let wildcard = parts.iter().position(|part| part.contains('*'));
    // As in `LICENSE*`, which picks a few files of its folder.
    if wildcard == Some(0) && !word.starts_with('*') && !word.contains('.') {
        return None;
    }
    if quoting == Quoting::Free && parts.len() == 1 && word.starts_with("*.") && has_an_extension(word) {
        return Some(WrittenPath { range, parts, is_folder: false });
    }
    let is_unfinished = parts.last().is_some_and(|last| last.is_empty() || last.ends_with('$'));
    let is_folder = wildcard.is_some() || is_unfinished;
    let is_the_end_of_a_name = before.ends_with('}') && !word.starts_with(char::is_alphanumeric);
    if is_folder {
        parts.truncate(wildcard.unwrap_or(parts.len() - 1));
    } else if parts.len() == 1 && (!has_an_extension(word) || is_the_end_of_a_name) {
        return None;
    }
    if !parts.last()?.contains(char::is_alphanumeric) {
        return None;
    }
    if let Some(code) = before_quote {
        parts.splice(0..0, joined_folders(code));
    }
    Some(WrittenPath { range, parts, is_folder })
}

/// The string that opens at `quote`, if it is one word that is opened as a file or is joined to a folder.
fn one_word(line: &str, quote: usize) -> Option<WrittenPath<'_>> {
    let code = line[..quote].trim_ascii_end();
    if !code.ends_with(['(', ',', '/']) {
        return None;
    }
    let start = quote + 1;
    let end = start + line[start..].find(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '-'))?;
    let after = line[end..].strip_prefix(&line[quote..start]).filter(|_| end > start)?.trim_ascii_start();
    let near = &code[code.ceil_char_boundary(code.len().saturating_sub(LONGEST_CALL))..];
    let is_a_path = if let Some(callee) = near.strip_suffix('(') {
        callee.rsplit(|letter| !is_name_part(letter)).next().is_some_and(|name| OPENERS.contains(&name))
    } else {
        let is_a_folder = |name: &str| FOLDER_ENDINGS.iter().any(|ending| ends_with_any_case(name, ending));
        let is_last = if near.ends_with('/') { !after.starts_with('/') } else { after.starts_with(')') };
        is_last && near.split(|letter| !is_name_part(letter)).any(is_a_folder)
    };
    let parts = is_a_path.then(|| [joined_folders(code), vec![&line[start..end]]].concat())?;
    Some(WrittenPath { range: start..end, parts, is_folder: false })
}

fn ends_with_any_case(name: &str, ending: &str) -> bool {
    name.get(name.len().saturating_sub(ending.len())..).is_some_and(|end| end.eq_ignore_ascii_case(ending))
}

/// Without the full stop of a sentence or the brackets of a list.
fn trimmed(word: &str) -> &str {
    let word = word.trim_end_matches(['.', '-']);
    let has_more = |one: char, other: char| word.matches(one).count() > word.matches(other).count();
    match (word.strip_prefix('['), word.strip_suffix(']')) {
        (Some(inside), Some(_)) => inside.trim_end_matches(']'),
        (Some(rest), None) if has_more('[', ']') => rest,
        (None, Some(rest)) if has_more(']', '[') => rest,
        _ => word,
    }
}

/// A word that touches a quote is in a string, and so may be one among the words of a command.
fn is_in_a_string(before: &str, after: &str) -> bool {
    let is_open = |quote: u8| {
        let near = &before.as_bytes()[before.len().saturating_sub(LONGEST_PATH)..];
        memchr::memchr_iter(quote, near).count() % 2 == 1
    };
    let is_substituted = before.ends_with('{');
    before.ends_with(is_quote)
        || after.starts_with(is_quote)
        || (!is_substituted && b"\"'`".iter().copied().any(is_open))
}

fn has_an_extension(word: &str) -> bool {
    let extension = word.rsplit_once('.').map_or("", |(_, extension)| extension);
    extension.len() <= LONGEST_EXTENSION
        && extension.contains(char::is_alphabetic)
        && extension.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '-'))
}

/// The strings at the end of `code` that a comma or a slash joins to what follows, from the first to the last.
fn joined_folders(mut code: &str) -> Vec<&str> {
    const MOST_JOINED: usize = 8;
    let mut folders = Vec::new();
    for _ in 0..MOST_JOINED {
        let joined = code.trim_ascii_end().strip_suffix([',', '/']).map(str::trim_ascii_end);
        let Some(inside) = joined.and_then(|code| code.strip_suffix(is_quote)) else { break };
        let start = inside.bytes().rposition(|byte| !is_part(byte)).map_or(0, |gap| gap + 1);
        let folder = &inside[start..];
        let Some(earlier) = inside[..start].strip_suffix(is_quote) else { break };
        // Then it is the item before this one in a list of files.
        if folder.is_empty() || has_an_extension(folder) || folder.starts_with('-') || folder.contains('*') {
            break;
        }
        folders.extend(folder.trim_end_matches('/').rsplit('/'));
        code = earlier;
    }
    folders.reverse();
    folders
}
