//! Lines and columns, apart from the facts that hold them.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::{Diagnostic, Finding};

/// Is shown each line and column in some facts, always in the same order.
///
/// The engine takes them out, so that facts which have only moved compare as equal, and puts them back.
/// See [`ProbeInfo::follows_moves`](crate::ProbeInfo::follows_moves).
pub struct PositionVisitor {
    file: u64,
    positions: Vec<Position>,
    /// How many have been put back. `None` while they are taken out.
    restored: Option<usize>,
}

/// A column of 0 stands for the whole line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// A hash of the path.
    pub file: u64,
    pub line: u32,
    pub column: u32,
}

impl PositionVisitor {
    /// Says which file the next positions are in. An extractor need not call it.
    pub fn in_file(&mut self, path: &str) -> &mut Self {
        self.file = FxBuildHasher.hash_one(path);
        self
    }

    /// Shows it a line with a column.
    #[inline]
    pub fn place(&mut self, line: &mut u32, column: &mut u32) {
        match &mut self.restored {
            None => {
                let position = Position { file: self.file, line: std::mem::take(line), column: std::mem::take(column) };
                self.positions.push(position);
            }
            Some(next) => {
                if let Some(position) = self.positions.get(*next) {
                    *line = position.line;
                    *column = position.column;
                }
                *next += 1;
            }
        }
    }

    /// Shows it a line by itself.
    #[inline]
    pub fn line(&mut self, line: &mut u32) {
        self.place(line, &mut 0);
    }

    /// Shows it a line that may have a column.
    #[inline]
    pub fn line_or_place(&mut self, line: &mut u32, column: &mut Option<u32>) {
        self.place(line, column.as_mut().unwrap_or(&mut 0));
    }
}

/// Returns the positions that `visit` shows, and leaves zeros in their stead.
pub fn take(visit: impl FnOnce(&mut PositionVisitor)) -> Vec<Position> {
    let mut visitor = PositionVisitor { file: 0, positions: Vec::new(), restored: None };
    visit(&mut visitor);
    visitor.positions
}

/// The reverse of [`take`].
pub fn restore(positions: Vec<Position>, visit: impl FnOnce(&mut PositionVisitor)) {
    visit(&mut PositionVisitor { file: 0, positions, restored: Some(0) });
}

pub fn to_bytes(positions: &[Position]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(size_of_val(positions));
    for position in positions {
        let number = u128::from(position.file) << 64 | u128::from(position.line) << 32 | u128::from(position.column);
        bytes.extend_from_slice(&number.to_le_bytes());
    }
    bytes
}

pub fn from_bytes(bytes: &[u8]) -> Vec<Position> {
    let numbers = bytes.as_chunks().0.iter().copied().map(u128::from_le_bytes);
    numbers
        .map(|number| Position { file: (number >> 64) as u64, line: (number >> 32) as u32, column: number as u32 })
        .collect()
}

pub fn of_diagnostics(diagnostics: &mut [Diagnostic], visitor: &mut PositionVisitor) {
    for diagnostic in diagnostics {
        if let (Some(path), Some(line)) = (&diagnostic.path, &mut diagnostic.line) {
            visitor.in_file(path).line(line);
        }
    }
}

pub fn of_findings(findings: &mut [Finding], visitor: &mut PositionVisitor) {
    for finding in findings {
        if let Some(line) = &mut finding.line {
            visitor.in_file(&finding.path).line_or_place(line, &mut finding.column);
        }
        for edge in &mut finding.edges {
            visitor.in_file(&edge.from).line(&mut edge.line);
        }
    }
}
