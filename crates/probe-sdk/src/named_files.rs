//! The files that a string in code may name.

use std::collections::HashMap;

use crate::path;

/// Some files by their names, to guess which of them code reads at run time.
#[derive(Debug, Clone, Default)]
pub struct NamedFiles<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> NamedFiles<'a> {
    /// The files that strings are matched with.
    pub fn new(files: impl IntoIterator<Item = &'a str>) -> Self {
        let mut by_name: HashMap<&str, Vec<&str>> = HashMap::new();
        for file in files {
            by_name.entry(path::file_name(file)).or_default().push(file);
        }
        Self(by_name)
    }

    /// Those whose paths end in `string`, less any leading `./` and `../`. Of several, only those in a folder above or
    /// below `reader`, the file that has the string, if there are any.
    pub fn named_by(&self, reader: &str, string: &str) -> Vec<&'a str> {
        let end = string.rsplit_once("./").map_or(string, |(_, end)| end).trim_start_matches('/');
        let fits = |file: &&str| file.strip_suffix(end).is_some_and(|start| start.is_empty() || start.ends_with('/'));
        let all: Vec<&str> = self.0.get(path::file_name(end)).into_iter().flatten().copied().filter(fits).collect();
        let is_near =
            |file: &&str| path::is_inside(reader, path::parent(file)) || path::is_inside(file, path::parent(reader));
        let near: Vec<&str> = all.iter().copied().filter(is_near).collect();
        if near.is_empty() || string.contains("../") { all } else { near }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_names_the_nearest_files_that_end_in_it() {
        let files = NamedFiles::new(["a/notes.md", "b/notes.md", "b/old-notes.md", "docs/one.md"]);
        assert_eq!(files.named_by("a/test/t.x", "notes.md"), ["a/notes.md"]);
        assert_eq!(files.named_by("a/test/t.x", "../../b/notes.md"), ["b/notes.md"]);
        assert_eq!(files.named_by("a/test/t.x", "one.md"), ["docs/one.md"]);
        assert_eq!(files.named_by("a/test/t.x", "c/one.md"), [""; 0]);
    }
}
