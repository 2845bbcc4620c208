//! The compilers also end a line at U+2028 and U+2029. Editors and the rest of probe do not.

/// Turns a compiler's positions into probe's. Both count from 0, with columns in UTF-16 code units.
pub(crate) struct CompilerLines {
    /// Where each of the compiler's lines starts. Empty if the two agree.
    starts: Vec<Position>,
}

#[derive(Clone, Copy, Default)]
struct Position {
    line: i32,
    column: i32,
}

const SEPARATORS: [char; 2] = ['\u{2028}', '\u{2029}'];

impl CompilerLines {
    pub(crate) fn of(text: &str) -> Self {
        if !SEPARATORS.iter().any(|&separator| text.contains(separator)) {
            return Self { starts: Vec::new() };
        }
        let mut position = Position::default();
        let mut starts = vec![position];
        for (offset, letter) in text.char_indices() {
            position.column += letter.len_utf16() as i32;
            if letter == '\n' || (letter == '\r' && !text[offset..].starts_with("\r\n")) {
                position = Position { line: position.line + 1, column: 0 };
                starts.push(position);
            } else if SEPARATORS.contains(&letter) {
                starts.push(position);
            }
        }
        Self { starts }
    }

    /// `range` has the line and column of its start, and those of its end.
    pub(crate) fn correct(&self, range: &mut [i32; 4]) {
        for [line, column] in range.as_chunks_mut::<2>().0 {
            if let Some(start) = self.starts.get(*line as usize) {
                *line = start.line;
                *column += start.column;
            }
        }
    }
}
