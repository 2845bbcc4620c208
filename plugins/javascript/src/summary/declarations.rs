//! The functions, classes, types and variables of a file, with their members.

mod literals;
mod members;
mod statements;
mod values;

use borsh::{BorshDeserialize, BorshSerialize};
use probe_sdk::facts::{Declaration, DeclarationKind};
use probe_sdk::{Outline, PositionVisitor, text};

use self::statements::Reader;
use crate::summary::{ParsedFile, Part, Slot};
use crate::syntax::Syntax;

/// A script with more declarations than this on its average line is taken to be minified.
const MOST_ON_A_LINE: usize = 30;

#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct Declared {
    pub(crate) declarations: Vec<Declaration>,
    /// Why those of a script are left out.
    pub(crate) omission: Option<Omission>,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) enum Omission {
    /// A mended tree has the names, but neither their kinds nor their signatures.
    SyntaxError {
        line: u32,
        cause: String,
    },
    Minified,
}

impl Part for Declared {
    const SLOT: Slot = Slot::Declarations;

    fn read(file: &ParsedFile<'_, '_>) -> Self {
        let mut whole_file = Outline::new(file.text, Vec::new());
        if file.is_component() {
            whole_file.add(DeclarationKind::Component, "", 0, 0..0, "component").exported = true;
        }
        let mut declared = Self { declarations: whole_file.finish(), omission: None };
        for tree in file.trees {
            if let Syntax::Mended(unparsed) = &tree.syntax {
                let line = file.place_at(tree.script.range.start + unparsed.offset).line;
                declared.omission = Some(Omission::SyntaxError { line, cause: unparsed.cause.clone() });
                continue;
            }
            let found = Reader::read(file.text, &tree.script, tree.program);
            let mut lines = text::lines(tree.program.source_text);
            if found.len() > MOST_ON_A_LINE && lines.nth(found.len() / MOST_ON_A_LINE).is_none() {
                declared.omission = Some(Omission::Minified);
            } else {
                declared.declarations.extend(found);
            }
        }
        declared
    }

    fn positions(&mut self, visitor: &mut PositionVisitor) {
        self.declarations.iter_mut().for_each(|declaration| declaration.positions(visitor));
    }
}
