//! The strings of a Go file that name a folder of testdata. They only lead to guesses, so the text is not parsed for them.

use std::collections::BTreeSet;

use probe_sdk::HashedPath;
use probe_sdk::prelude::*;

const LONGEST_PATH: usize = 200;

#[derive(Serialize, Deserialize)]
pub(crate) struct ReadMentions;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Mentions {
    /// A string has `testdata` as a part.
    pub(crate) names_testdata: bool,
    /// If it may mean another folder's testdata, the parts of all its strings that could be a folder's name.
    pub(crate) folders: BTreeSet<HashedPath>,
}

register_extractor!(ReadMentions);

impl Extractor for ReadMentions {
    type Facts = Mentions;

    fn extract(&self, source: &Source<'_>) -> Mentions {
        let strings = strings_in(source.text());
        let parts = || strings.iter().flat_map(|string| string.split('/'));

        let mut mentions = Mentions { names_testdata: parts().any(|part| part == "testdata"), ..Mentions::default() };
        let is_elsewhere =
            |string: &&str| string.starts_with("..") || string.trim_start_matches("./").contains("/testdata");
        if mentions.names_testdata && strings.iter().any(is_elsewhere) {
            mentions.folders = parts().map(HashedPath::new).collect();
        }
        mentions
    }

    fn may_cache(&self, source: &Source<'_>, mentions: &Mentions) -> bool {
        mentions.folders.is_empty() || !source.has_secret()
    }
}

/// The strings that are short and have no space.
fn strings_in(text: &str) -> Vec<&str> {
    quoted_in(text).filter(|string| string.len() <= LONGEST_PATH && !string.contains(' ')).collect()
}

pub(crate) fn quoted_in(text: &str) -> impl Iterator<Item = &str> {
    let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
    code.flat_map(|line| line.split(['"', '`']).skip(1).step_by(2))
}
