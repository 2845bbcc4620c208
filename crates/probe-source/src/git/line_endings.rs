//! The line endings that git gives a file on checkout, and takes from it on adding. Other filters could run programs, and
//! are not applied.

use std::path::Path;

use gix::glob::pattern::Case;
use gix_attributes::search::{MetadataCollection, Outcome};
use gix_attributes::{Search, StateRef};
use gix_filter::eol::{self, AttributesDigest, AutoCrlf, Configuration, Mode};

use crate::Git;

pub(crate) struct LineEndings {
    attributes: Search,
    known: MetadataCollection,
    configuration: Configuration,
    /// Whether any file can get CRLF. In most repositories none can, and no attributes are looked up on checkout.
    may_add_cr: bool,
}

/// What the attributes and the config say about one file.
#[derive(Clone, Copy)]
pub(crate) struct Conversion(AttributesDigest, Configuration);

impl LineEndings {
    /// `files` pairs each folder that has a .gitattributes with its content.
    pub(crate) fn new(git: &Git, mut files: Vec<(String, Vec<u8>)>) -> Self {
        files.sort_by_key(|(folder, _)| folder.len());
        let configuration = git.with(|repository| {
            let config = repository.config_snapshot();
            let is = |key: &str, value: &str| {
                config.string(key).is_some_and(|set| set.eq_ignore_ascii_case(value.as_bytes()))
            };
            files.push((
                String::new(),
                std::fs::read(repository.common_dir().join("info/attributes")).unwrap_or_default(),
            ));
            let auto_crlf = match config.boolean("core.autocrlf") {
                _ if is("core.autocrlf", "input") => AutoCrlf::Input,
                Some(true) => AutoCrlf::Enabled,
                _ => AutoCrlf::Disabled,
            };
            Configuration { auto_crlf, eol: is("core.eol", "crlf").then_some(Mode::CrLf) }
        });
        let mut known = MetadataCollection::default();
        let mut attributes = Search::new_globals(None::<&Path>, &mut Vec::new(), &mut known).unwrap_or_default();
        for (folder, bytes) in &files {
            // Like git, this passes over a file that it cannot make sense of.
            let file = Path::new(folder).join(".gitattributes");
            let _ = attributes.add_patterns_buffer(bytes, file, Some(Path::new("")), &mut known, folder.is_empty());
        }
        let may_add_cr = configuration.to_eol() == Mode::CrLf
            || files.iter().any(|(_, bytes)| bytes.windows(4).any(|word| word == b"crlf"));
        Self { attributes, known, configuration, may_add_cr }
    }

    /// `None` if a checkout leaves the file as it is. `file` counts from the top of the repository.
    pub(crate) fn on_checkout(&self, file: &str) -> Option<Conversion> {
        let conversion = self.may_add_cr.then(|| self.of(file))?;
        (conversion.0.to_eol(self.configuration) == Some(Mode::CrLf)).then_some(conversion)
    }

    pub(crate) fn of(&self, file: &str) -> Conversion {
        let mut found = Outcome::default();
        found.initialize_with_selection(&self.known, ["text", "eol"]);
        self.attributes.pattern_matching_relative_path(file.into(), Case::Sensitive, Some(false), &mut found);
        let states: Vec<StateRef<'_>> = found.iter_selected().map(|selected| selected.assignment.state).collect();
        let is = |state: StateRef<'_>, value: &str| state.as_bstr().is_some_and(|set| set == value);
        let text = states[0];
        let ending = states[1];
        let digest = match (text, is(ending, "crlf"), is(ending, "lf")) {
            (StateRef::Unset, ..) => AttributesDigest::Binary,
            (_, true, _) if is(text, "auto") => AttributesDigest::TextAutoCrlf,
            (_, _, true) if is(text, "auto") => AttributesDigest::TextAutoInput,
            (_, true, _) => AttributesDigest::TextCrlf,
            (_, _, true) => AttributesDigest::TextInput,
            (StateRef::Set, ..) => AttributesDigest::Text,
            _ if is(text, "auto") => AttributesDigest::TextAuto,
            _ => self.configuration.auto_crlf.into(),
        };
        Conversion(digest, self.configuration)
    }
}

impl Conversion {
    /// Whether it depends on the content looking like text.
    pub(crate) fn is_automatic(self) -> bool {
        self.0.is_auto_text()
    }

    pub(crate) fn to_work_tree(self, blob: Vec<u8>) -> Vec<u8> {
        let mut converted = Vec::new();
        if eol::convert_to_worktree(&blob, self.0, &mut converted, self.1).unwrap_or(false) { converted } else { blob }
    }

    pub(crate) fn to_blob(self, on_disk: Vec<u8>) -> Vec<u8> {
        let mut converted = Vec::new();
        let options = eol::convert_to_git::Options { round_trip_check: None, config: self.1 };
        let is_converted = eol::convert_to_git(&on_disk, self.0, &mut converted, &mut |_| Ok(None), options);
        if is_converted.unwrap_or(false) { converted } else { on_disk }
    }
}
