//! Uses that only text shows: in stylesheets and MDX, which the import graph does not read, and in tests' strings.

use std::cell::OnceCell;

use probe_sdk::{Select, path};

use super::dependents::module_name;
use super::is_source;
use crate::View;

const STYLESHEETS: [&str; 6] = ["css", "scss", "sass", "less", "styl", "pcss"];
/// What a name stands between, as a string or a word of a command.
pub(super) const WORD_ENDS: [char; 4] = ['"', '\'', '`', ' '];
const LOADING_WORDS: [&str; 6] = ["import", "@use", "@forward", "@plugin", "url(", "from "];

/// Each file with its text, or the part of it that matters.
type Texts<'a> = OnceCell<Vec<(&'a str, String)>>;

pub(super) struct Mentions<'a> {
    view: &'a View,
    /// The MDX files that something imports.
    documents: Vec<&'a str>,
    tests: Vec<&'a str>,
    document_texts: Texts<'a>,
    stylesheet_texts: Texts<'a>,
    test_texts: Texts<'a>,
}

impl<'a> Mentions<'a> {
    pub(super) fn new(view: &'a View, documents: Vec<&'a str>, tests: Vec<&'a str>) -> Self {
        Self {
            view,
            documents,
            tests,
            document_texts: Texts::new(),
            stylesheet_texts: Texts::new(),
            test_texts: Texts::new(),
        }
    }

    /// The stylesheets and documents that may load `file`.
    pub(super) fn of_file(&self, file: &str) -> Vec<&'a str> {
        let is_named_whole = !is_source(file) && !STYLESHEETS.contains(&path::extension(file));
        let name = if is_named_whole { path::file_name(file) } else { module_name(file).trim_start_matches('_') };
        let documents = naming(self.document_texts.get_or_init(|| self.loading_lines(self.documents.clone())), name);
        if is_source(file) { documents } else { [documents, self.in_stylesheets(name)].concat() }
    }

    pub(super) fn in_stylesheets(&self, name: &str) -> Vec<&'a str> {
        naming(
            self.stylesheet_texts.get_or_init(|| {
                self.loading_lines(self.view.session().snapshot().files(&Select::extensions(STYLESHEETS)))
            }),
            name,
        )
    }

    /// The tests with a string that has the file's name, as for a file snapshot or a script that is started.
    pub(super) fn in_tests(&self, file: &str) -> Vec<&'a str> {
        let (name, folder) = (path::file_name(file), path::parent(file));
        let tests =
            self.test_texts.get_or_init(|| self.tests.iter().map(|test| (*test, self.view.text(test))).collect());
        let naming = tests.iter().filter(|(test, text)| {
            has_word(text, name) && (path::is_inside(test, folder) || text.contains(path::file_name(folder)))
        });
        naming.map(|(test, _)| *test).collect()
    }

    fn loading_lines(&self, files: Vec<&'a str>) -> Vec<(&'a str, String)> {
        let loads = |statement: &&str| LOADING_WORDS.iter().any(|word| statement.contains(word));
        files
            .into_iter()
            .map(|file| {
                (file, self.view.text(file).split(';').flat_map(|part| part.split("\n\n")).filter(loads).collect())
            })
            .collect()
    }
}

fn naming<'a>(texts: &[(&'a str, String)], name: &str) -> Vec<&'a str> {
    texts.iter().filter(|(_, text)| !name.is_empty() && text.contains(name)).map(|(file, _)| *file).collect()
}

/// As a string, the end of a path, or a word of a command.
fn has_word(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        (before.ends_with('/') || before.ends_with(WORD_ENDS)) && after.starts_with(WORD_ENDS)
    })
}
