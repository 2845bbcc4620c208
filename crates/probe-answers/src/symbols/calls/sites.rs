//! One file's calls and other uses of names, as its language finds them.

use std::collections::BTreeMap;

use probe_sdk::text::{self, Lines, Positions};
use probe_sdk::{BlindSpotKind, Diagnostic, UseKind, path};

use crate::View;
use crate::symbols::index::Occurrence;
use crate::symbols::{Position, WIDEST_TEXT, is_name_part};

/// A name that is used.
pub(super) struct Site {
    pub(super) position: Position,
    pub(super) kind: UseKind,
    pub(super) word: String,
    /// It follows a dot.
    pub(super) is_member: bool,
    /// The line of code.
    pub(super) text: String,
}

impl Site {
    /// As `super()` does, and `super.member()` does not.
    pub(super) fn constructs_base(&self) -> bool {
        self.kind == UseKind::CallOfBase && !self.is_member
    }
}

/// The sites of one file, by their line and column as the index counts them.
pub(super) struct Sites(BTreeMap<(u32, u32), Site>);

impl Sites {
    /// Those on the lines, from 1, that `is_wanted`. The error is the blind spot of a file that cannot be parsed.
    pub(super) fn read(view: &View, file: &str, is_wanted: impl Fn(u32) -> bool) -> Result<Self, Box<Diagnostic>> {
        let content = view.text(file);
        let find = view.registry().language_of(file).and_then(|language| language.uses);
        let Some(uses) = find.and_then(|find| find(&content, path::extension(file))) else {
            let spot = Diagnostic::new("calls-unknown", "it cannot be parsed, so which names it calls is not known");
            return Err(spot.path(file).blind(BlindSpotKind::Malformed).into());
        };
        let lines = Lines::new(&content);
        let mut positions = Positions::new(&content);
        let mut sites = BTreeMap::new();
        for (offset, kind) in uses {
            let (line, column) = positions.at(offset);
            let Some(code) = lines.get(line).filter(|_| is_wanted(line)) else { continue };
            let units: usize = code.chars().take(column as usize - 1).map(char::len_utf16).sum();
            let before = content[..offset].trim_end();
            let site = Site {
                position: Position { path: file.to_owned(), line, column },
                kind,
                word: content[offset..]
                    .split(|letter| !is_name_part(letter))
                    .find(|word| !word.is_empty())
                    .unwrap_or_default()
                    .to_owned(),
                is_member: before.ends_with('.') && !before.ends_with("..."),
                text: text::clip(&view.concealed(code.trim()), WIDEST_TEXT),
            };
            sites.insert((line - 1, units as u32), site);
        }
        Ok(Self(sites))
    }

    /// The site of a reference. An import or a type has none.
    pub(super) fn take(&mut self, reference: &Occurrence<'_>) -> Option<Site> {
        let line = reference.line;
        let start = reference.columns.start;
        // Of a name in quotes, the index may leave the quote out.
        self.0.remove(&(line, start)).or_else(|| self.0.remove(&(line, start.checked_sub(1)?)))
    }

    pub(super) fn retain(&mut self, is_wanted: impl Fn(&Site) -> bool) {
        self.0.retain(|_, site| is_wanted(site));
    }

    /// The calls that no reference has taken.
    pub(super) fn into_calls(self) -> impl Iterator<Item = Site> {
        self.0.into_values().filter(|site| site.kind.is_call())
    }
}
