//! The patterns by which configs pick test files.

use probe_sdk::path;
use regex_lite::Regex;

use crate::project::glob::Globs;

pub(crate) struct Patterns {
    all: Globs,
    /// Those that pick files by the end of their names.
    sure: Globs,
    /// Jest's `testRegex`, with the folder that it counts in.
    expressions: Vec<(String, Regex)>,
}

impl Patterns {
    pub(crate) fn new(globs: &[String], expressions: Vec<(String, Regex)>) -> Self {
        let is_sure = |pattern: &&String| {
            let name = path::file_name(pattern).strip_prefix('*').and_then(|rest| rest.rsplit_once('.'));
            name.is_some_and(|(tag, _)| tag != ".d" && tag.contains(char::is_alphabetic) && !tag.contains(['{', '!']))
        };
        Self { all: Globs::new(globs), sure: Globs::new(globs.iter().filter(is_sure)), expressions }
    }

    pub(crate) fn name_as_test(&self, file: &str) -> bool {
        self.all.matches(file) || self.surely_name_as_test(file)
    }

    /// Whether they pick the file in a way that no helper would match.
    pub(crate) fn surely_name_as_test(&self, file: &str) -> bool {
        let matches =
            |(root, regex): &(String, Regex)| path::is_inside(file, root) && regex.is_match(&format!("/{file}"));
        self.sure.matches(file) || self.expressions.iter().any(matches)
    }
}
