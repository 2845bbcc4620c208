//! Merges .gitlab-ci.yml with the files of the repository that it includes.

use std::collections::BTreeMap;

use probe_formats::yaml::{self, Duplicates, entries, items, strings};
use probe_sdk::BlindSpotKind;
use probe_sdk::prelude::*;
use probe_sdk::serde_json::Value;
use regex_lite::Regex;

use super::expansion::merge;
use crate::pipelines::{Malformed, load, redact};

/// GitLab's own limit, in which a file counts each time that it is included.
const MOST_INCLUDES: usize = 150;

#[derive(Default)]
pub(super) struct Merged<'a> {
    /// The top-level keys of all files.
    pub(super) top: Value,
    /// The file that last defined each of those.
    pub(super) files: BTreeMap<String, &'a str>,
    pub(super) notes: Vec<Diagnostic>,
    /// The files whose includes are being read.
    open: Vec<&'a str>,
    includes: usize,
    bytes: usize,
}

impl<'a> Merged<'a> {
    /// A file overrides those that it includes, and a later include overrides an earlier one.
    pub(super) fn add(&mut self, cx: &'a Context, file: &'a str) {
        if self.open.contains(&file) || self.is_over_a_limit() {
            return;
        }
        let Some(document) = self.load(cx, file) else { return };
        self.includes += usize::from(!self.open.is_empty());
        self.bytes += yaml::size_of(&document);
        if self.is_over_a_limit() {
            let cause = format!("the pipeline is too large, or has more than {MOST_INCLUDES} includes");
            self.notes.push(Malformed { line: None, cause }.note(file));
            return;
        }

        self.open.push(file);
        for include in items(&document["include"]) {
            let local = include.as_str().or(include["local"].as_str()).filter(|name| !name.contains("://"));
            let found = local.map(|name| local_files(cx, name)).unwrap_or_default();
            if found.is_empty() {
                let name = redact(strings(include).first().unwrap_or(&""));
                let message =
                    format!("it includes `{name}`, which is not in this repository, so those jobs are not known");
                self.notes.push(Diagnostic::new("unread-include", message).path(file).blind(BlindSpotKind::Other));
            }
            for included in found {
                self.add(cx, included);
            }
        }
        self.open.pop();
        self.files.extend(entries(&document).map(|(name, _)| (name.clone(), file)));
        merge(&mut self.top, &document);
    }

    fn load(&mut self, cx: &Context, file: &str) -> Option<Value> {
        let note = match cx.read_text(file).map(|text| load(&text, Duplicates::LastWins)) {
            Ok(Ok(document)) => return document,
            Ok(Err(malformed)) => malformed.note(file),
            Err(unread) => unread.into(),
        };
        self.notes.push(note);
        None
    }

    fn is_over_a_limit(&self) -> bool {
        self.includes > MOST_INCLUDES || self.bytes > yaml::MOST_BYTES
    }
}

/// The listed files that an include names. Its path counts from the root. `**` stands for any text and `*` for any without a
/// slash, so `ci/**/*.yml` leaves out the files that are directly in ci.
fn local_files<'a>(cx: &'a Context, written: &str) -> Vec<&'a str> {
    let name = written.trim_start_matches("./").trim_start_matches('/');
    if !name.contains('*') {
        return Vec::from_iter(cx.resolve(name));
    }
    let expression = regex_lite::escape(name).replace(r"\*\*", ".*").replace(r"\*", "[^/]*");
    let Ok(pattern) = Regex::new(&format!("^{expression}$")) else { return Vec::new() };
    cx.files(&Select::extensions(["yml", "yaml"])).into_iter().filter(|file| pattern.is_match(file)).collect()
}
