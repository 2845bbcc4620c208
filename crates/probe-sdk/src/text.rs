//! Text as people save it, and positions in it.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// Decodes a file as UTF-8, or as the UTF-16 that its byte order mark names. Bytes that are not valid become U+FFFD.
pub fn decode(bytes: Vec<u8>) -> String {
    UTF_8.decode(&bytes).0.into_owned()
}

/// The reverse of [`decode`]: `text` in the encoding of `original`, with its byte order mark if it has one.
/// `None` if `original` has bytes that are not valid, which would be lost.
pub fn encode_like(original: &[u8], text: &str) -> Option<Vec<u8>> {
    let (_, encoding, has_invalid_bytes) = UTF_8.decode(original);
    let mark = &original[..Encoding::for_bom(original).map_or(0, |(_, length)| length)];
    let encoded = if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        text.as_bytes().to_owned()
    };
    (!has_invalid_bytes).then(|| [mark, &encoded].concat())
}

/// Turns byte offsets into lines and columns, both from 1, with columns in characters.
///
/// A line ends at LF, CRLF or a lone CR. Asking in rising order reads the text only once.
#[derive(Debug, Clone)]
pub struct Positions<'a> {
    text: &'a str,
    offset: usize,
    line: u32,
    column: u32,
}

impl<'a> Positions<'a> {
    /// Starts at the top of `text`.
    pub fn new(text: &'a str) -> Self {
        Self { text, offset: 0, line: 1, column: 1 }
    }

    /// The line and column of the character that starts at `offset`.
    pub fn at(&mut self, offset: usize) -> (u32, u32) {
        if offset < self.offset {
            *self = Self::new(self.text);
        }
        let bytes = self.text.as_bytes();
        let start = self.offset;
        let end = offset.min(bytes.len());
        let mut line_start = start;
        for found in memchr::memchr2_iter(b'\n', b'\r', &bytes[start..end]).map(|index| start + index) {
            if bytes[found] == b'\n' || bytes.get(found + 1) != Some(&b'\n') {
                self.line += 1;
                self.column = 1;
                line_start = found + 1;
            }
        }
        self.column += bytes[line_start..end].iter().filter(|&&byte| byte & 0xC0 != 0x80).count() as u32;
        self.offset = end;
        (self.line, self.column)
    }
}

/// The lines of `text` without their endings, as [`Positions`] counts them.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split_terminator('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'))
}

/// The byte offset of a line and column, both from 1. It is the reverse of [`Positions::at`].
pub fn offset(text: &str, line: u32, column: u32) -> Option<usize> {
    offset_in_line(text, lines(text).nth((line as usize).checked_sub(1)?)?, column)
}

fn offset_in_line(text: &str, line: &str, column: u32) -> Option<usize> {
    let (within, _) = line.char_indices().nth((column as usize).checked_sub(1)?)?;
    Some(line.as_ptr().addr() - text.as_ptr().addr() + within)
}

/// The [`lines`] of a text, to look up many of them.
#[derive(Debug, Clone)]
pub struct Lines<'a> {
    text: &'a str,
    lines: Vec<&'a str>,
}

impl<'a> Lines<'a> {
    /// Reads `text` once.
    pub fn new(text: &'a str) -> Self {
        Self { text, lines: lines(text).collect() }
    }

    /// The line with this number, from 1.
    pub fn get(&self, line: u32) -> Option<&'a str> {
        self.lines.get((line as usize).checked_sub(1)?).copied()
    }

    /// Like the function [`offset`].
    pub fn offset(&self, line: u32, column: u32) -> Option<usize> {
        offset_in_line(self.text, self.get(line)?, column)
    }
}

/// `count` and its noun, such as "1 file" or "2 files".
pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// At most the first `most` characters of `text`, and an ellipsis if it has more.
pub fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

/// The numbers that a version starts with, which compare as versions do.
///
/// ```
/// assert_eq!(probe_sdk::text::version_numbers("v1.21rc2"), [1, 21]);
/// ```
pub fn version_numbers(version: &str) -> Vec<u64> {
    let version = version.trim_start_matches('v');
    let numeric = version.split(|letter: char| !letter.is_ascii_digit() && letter != '.').next().unwrap_or_default();
    numeric.split('.').map_while(|part| part.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let text = "// café\n";
        let wide = |order: fn(u16) -> [u8; 2], text: &str| text.encode_utf16().flat_map(order).collect::<Vec<u8>>();
        let marked = format!("\u{feff}{text}");
        for bytes in
            [text.into(), marked.clone().into_bytes(), wide(u16::to_le_bytes, &marked), wide(u16::to_be_bytes, &marked)]
        {
            assert_eq!(encode_like(&bytes, text).as_ref(), Some(&bytes));
            assert_eq!(decode(bytes), text);
        }
        assert_eq!((decode(b"caf\xE9".to_vec()).as_str(), encode_like(b"caf\xE9", text)), ("caf\u{fffd}", None));
    }

    #[test]
    fn columns_count_characters_and_any_ending_ends_a_line() {
        let text = "a\r\né😀b\rc\nd";
        let mut positions = Positions::new(text);
        let found = ["b", "c", "d", "a"].map(|letter| positions.at(text.find(letter).unwrap()));
        assert_eq!(found, [(2, 3), (3, 1), (4, 1), (1, 1)]);
        assert_eq!(
            found.map(|(line, column)| offset(text, line, column)),
            ["b", "c", "d", "a"].map(|letter| text.find(letter))
        );
    }
}
