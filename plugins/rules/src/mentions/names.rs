//! The names in one file.

use probe_sdk::facts::NameSet;
use probe_sdk::mentions;
use probe_sdk::prelude::*;
use probe_sdk::secrets::{self, TextKind};

/// How many of the latest hashes are remembered. Most names repeat soon, and leaving them out halves the time to sort.
const RECENT: usize = 512;

/// Each of `files` with its names, the source files first.
pub(crate) fn read<'a>(cx: &Context, files: &[&'a str]) -> Vec<(&'a str, Result<NameSet, ReadError>)> {
    let languages = cx.languages();
    let (sources, others): (Vec<&str>, Vec<&str>) =
        files.iter().partition(|file| languages.iter().any(|language| language.has_file(file)));
    let mut all = Vec::with_capacity(files.len());
    for (files, is_source) in [(sources, true), (others, false)] {
        all.extend(files.iter().copied().zip(cx.extract(&ReadNames { is_source }, &files)));
    }
    all
}

#[derive(Serialize, Deserialize)]
struct ReadNames {
    is_source: bool,
}

register_extractor!(ReadNames);

impl Extractor for ReadNames {
    type Facts = NameSet;

    fn extract(&self, source: &Source<'_>) -> NameSet {
        let text = source.text();
        if mentions::is_binary(text) {
            return NameSet::default();
        }
        // A hash lets anyone check a guess at a password.
        if secrets::is_in(text, if self.is_source { TextKind::Code } else { TextKind::Settings }) {
            return NameSet::unknown();
        }
        let mut hashes = Vec::new();
        let mut recent = [0; RECENT];
        for hash in mentions::names(text).map(mentions::hash) {
            let slot = &mut recent[hash as usize % RECENT];
            if *slot != hash {
                *slot = hash;
                hashes.push(hash);
            }
        }
        NameSet::new(hashes)
    }
}
