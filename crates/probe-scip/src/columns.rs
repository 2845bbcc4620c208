//! Turns an indexer's lines and columns into bytes and characters.

use std::ops::Range;

use probe_sdk::facts::symbols::Point;
use probe_sdk::text;
use scip::types::PositionEncoding;

/// One file's lines, and the places where an indexer's columns drift from its characters.
///
/// Counting along the line for each occurrence would be simpler, but takes quadratic time in a minified file.
pub struct Columns {
    /// The bytes of each line, without its ending.
    lines: Vec<Range<usize>>,
    /// The top of the text, and then the place after each character that is not ASCII.
    marks: Vec<Mark>,
}

/// One place in three measures, each from the top of the text.
#[derive(Default, Clone, Copy)]
struct Mark {
    bytes: usize,
    units: usize,
    characters: usize,
}

impl Mark {
    /// Up to the next mark all is ASCII, where the measures agree.
    fn plus(self, count: usize) -> Self {
        Self { bytes: self.bytes + count, units: self.units + count, characters: self.characters + count }
    }
}

impl Columns {
    /// For an indexer whose columns count in `encoding`.
    pub fn new(text: &str, encoding: PositionEncoding) -> Self {
        let start_of = |line: &str| line.as_ptr().addr() - text.as_ptr().addr();
        let mut lines: Vec<_> = text::lines(text).map(|line| start_of(line)..start_of(line) + line.len()).collect();
        if text.is_empty() || text.ends_with(['\n', '\r']) {
            lines.push(text.len()..text.len());
        }

        let mut last = Mark::default();
        let mut marks = vec![last];
        if !text.is_ascii() {
            for (offset, letter) in text.char_indices().filter(|(_, letter)| !letter.is_ascii()) {
                last = last.plus(offset - last.bytes);
                last.bytes += letter.len_utf8();
                last.characters += 1;
                last.units += match encoding {
                    PositionEncoding::UTF8CodeUnitOffsetFromLineStart => letter.len_utf8(),
                    PositionEncoding::UTF32CodeUnitOffsetFromLineStart => 1,
                    _ => letter.len_utf16(),
                };
                marks.push(last);
            }
        }
        Self { lines, marks }
    }

    /// The byte offset and the point of an indexer's line and column, both from 0. What lies beyond the end of its line, or
    /// of the text, is taken for that end.
    pub fn locate(&self, line: usize, column: usize) -> (usize, Point) {
        let last_line = self.lines.len() - 1;
        if line > last_line {
            return self.locate(last_line, self.lines[last_line].len());
        }
        let units = self.mark(self.lines[line].start, |mark| mark.bytes).units + column;
        let offset = self.mark(units, |mark| mark.units).bytes.min(self.lines[line].end);
        (offset, self.point_on(line, offset))
    }

    pub(crate) fn has_line(&self, line: usize) -> bool {
        line < self.lines.len()
    }

    pub(crate) fn point(&self, offset: usize) -> Point {
        self.point_on(self.lines.partition_point(|line| line.start <= offset) - 1, offset)
    }

    fn point_on(&self, line: usize, offset: usize) -> Point {
        let characters = |offset| self.mark(offset, |mark| mark.bytes).characters;
        let column = characters(offset).saturating_sub(characters(self.lines[line].start));
        Point { line: line as u32 + 1, column: column as u32 + 1 }
    }

    /// The place that has `count` in one of the measures.
    fn mark(&self, count: usize, measure: impl Fn(&Mark) -> usize) -> Mark {
        let before = self.marks[self.marks.partition_point(|mark| measure(mark) <= count) - 1];
        before.plus(count - measure(&before))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_encoding_leads_to_the_same_character() {
        let text = "é\r\né😀 name\n";
        let expected = (text.find("name").unwrap(), Point { line: 2, column: 4 });
        for (encoding, column) in [
            (PositionEncoding::UTF8CodeUnitOffsetFromLineStart, 7),
            (PositionEncoding::UTF16CodeUnitOffsetFromLineStart, 4),
            (PositionEncoding::UTF32CodeUnitOffsetFromLineStart, 3),
        ] {
            let columns = Columns::new(text, encoding);
            assert_eq!(columns.locate(1, column), expected);
            assert_eq!(columns.point(expected.0), expected.1);
            assert_eq!(columns.locate(0, 99), (2, Point { line: 1, column: 2 }));
            assert_eq!(columns.locate(99, 0), (text.len(), Point { line: 3, column: 1 }));
        }
    }
}
