//! Builds a source file and its SCIP document from one text with marks.
//!
//! | mark | occurrence |
//! |---|---|
//! | `«name = SYMBOL»` | a definition |
//! | `«name > SYMBOL»` | a reference that reads |
//! | `«name < SYMBOL»` | an import |
//! | `«name ! SYMBOL»` | a reference that writes |
//! | `⟦ ... ⟧` | the enclosing range of the first occurrence inside |

use protobuf::Message;
use scip::types::symbol_information::Kind;
use scip::types::{Document, Index, Occurrence, PositionEncoding, Relationship, SymbolInformation, SymbolRole};

/// How one indexer writes.
pub(crate) struct Style {
    /// The scheme and the package, with which the repository's symbols start.
    pub(crate) prefix: &'static str,
    /// What the documents say about their columns.
    pub(crate) encoding: PositionEncoding,
    /// How many columns a character takes.
    pub(crate) width: fn(char) -> usize,
    pub(crate) index_file: &'static str,
}

pub(crate) struct Fixture {
    style: Style,
    files: Vec<(String, Vec<u8>)>,
    pub(crate) index: Index,
}

impl Fixture {
    pub(crate) fn new(style: Style) -> Self {
        Self { style, files: Vec::new(), index: Index::default() }
    }

    /// A symbol with a space is whole already.
    fn symbol(&self, symbol: &str) -> String {
        if symbol.contains(' ') { symbol.to_owned() } else { format!("{} {symbol}", self.style.prefix) }
    }

    pub(crate) fn file(&mut self, path: &str, marked: &str) {
        let mut text = String::new();
        let mut occurrences: Vec<Occurrence> = Vec::new();
        let mut open_ranges = Vec::new();
        let mut letters = marked.trim_start().chars();
        while let Some(letter) = letters.next() {
            let start = self.end_of(&text);
            match letter {
                '⟦' => open_ranges.push((occurrences.len(), start)),
                '⟧' => {
                    let (definition, opening) = open_ranges.pop().unwrap();
                    occurrences[definition].enclosing_range = [opening, start].concat();
                }
                '«' => {
                    let mark: String = letters.by_ref().take_while(|&letter| letter != '»').collect();
                    let [name, sign, symbol] = mark.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{mark}") };
                    text += name;
                    let role = match sign {
                        "=" => SymbolRole::Definition,
                        "<" => SymbolRole::Import,
                        "!" => SymbolRole::WriteAccess,
                        _ => SymbolRole::ReadAccess,
                    };
                    occurrences.push(Occurrence {
                        range: vec![start[0], start[1], self.end_of(&text)[1]],
                        symbol: self.symbol(symbol),
                        symbol_roles: role as i32,
                        ..Occurrence::default()
                    });
                }
                _ => text.push(letter),
            }
        }
        self.index.documents.push(Document {
            relative_path: path.to_owned(),
            position_encoding: self.style.encoding.into(),
            occurrences,
            ..Document::default()
        });
        self.files.push((path.to_owned(), text.into_bytes()));
    }

    /// The line and the column after `text`.
    fn end_of(&self, text: &str) -> [i32; 2] {
        let last_line = text.rsplit('\n').next().unwrap();
        [text.matches('\n').count() as i32, last_line.chars().map(self.style.width).sum::<usize>() as i32]
    }

    /// Describes a symbol in the file that was added last.
    pub(crate) fn describe(&mut self, symbol: &str, kind: Kind, implements: &[&str]) -> &mut SymbolInformation {
        let relationship = |base: &&str| Relationship {
            symbol: self.symbol(base),
            is_implementation: true,
            ..Relationship::default()
        };
        let information = SymbolInformation {
            symbol: self.symbol(symbol),
            kind: kind.into(),
            relationships: implements.iter().map(relationship).collect(),
            ..SymbolInformation::default()
        };
        self.index.documents.last_mut().unwrap().symbols.push_mut(information)
    }

    /// The sources and their index.
    pub(crate) fn into_files(mut self) -> Vec<(String, Vec<u8>)> {
        self.files.push((self.style.index_file.to_owned(), self.index.write_to_bytes().unwrap()));
        self.files
    }
}
