//! `linguist-generated` in .gitattributes files.

use std::path::Path;

use gix_attributes::glob::pattern::Case;
use gix_attributes::search::{MetadataCollection, Outcome};
use gix_attributes::{Search, StateRef};
use probe_sdk::{Context, Diagnostic, Select, path};

const ATTRIBUTE: &str = "linguist-generated";

pub(super) struct Attributes {
    search: Search,
    outcome: Outcome,
    /// Whether any file has the attribute's name. In most repositories none has, and nothing is looked up.
    is_mentioned: bool,
}

impl Attributes {
    pub(super) fn read(cx: &Context, unread: &mut Vec<Diagnostic>) -> Self {
        let mut files = cx.files(&Select::names([".gitattributes"]));
        // A file overrides those above it.
        files.sort_by_key(|file| file.len());
        let mut search = Search::default();
        let mut known = MetadataCollection::default();
        let mut is_mentioned = false;
        for file in files {
            let text = match cx.read_text(file) {
                Ok(text) => text,
                Err(error) => {
                    unread.push(error.into());
                    continue;
                }
            };
            is_mentioned |= text.contains(ATTRIBUTE);
            let allows_macros = path::parent(file).is_empty();
            // Like git, this passes over a file that it cannot make sense of.
            let _ = search.add_patterns_buffer(
                text.as_bytes(),
                file.into(),
                Some(Path::new("")),
                &mut known,
                allows_macros,
            );
        }
        let mut outcome = Outcome::default();
        outcome.initialize_with_selection(&known, [ATTRIBUTE]);
        Self { search, outcome, is_mentioned }
    }

    /// `None` if no line says.
    pub(super) fn is_generated(&mut self, file: &str) -> Option<bool> {
        if !self.is_mentioned {
            return None;
        }
        self.outcome.reset();
        self.search.pattern_matching_relative_path(file.into(), Case::Sensitive, Some(false), &mut self.outcome);
        match self.outcome.iter_selected().next()?.assignment.state {
            StateRef::Set => Some(true),
            StateRef::Unset => Some(false),
            StateRef::Value(value) => Some(value.as_bstr() != "false"),
            StateRef::Unspecified => None,
        }
    }
}
