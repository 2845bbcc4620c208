//! The imports that lead out of a folder.

use std::collections::BTreeMap;

use probe_sdk::facts::{File, Imports};
use probe_sdk::path;

use crate::blind_spots::in_graph::GraphBlindSpots;
use crate::queries::{FileImports, Outgoing, Types};
use crate::{Answer, Error, View, diff};

impl View {
    /// Each file, package or module outside `folder` that a file in it imports, the most imported first.
    pub(crate) fn imports_of_folder(&self, folder: &str, types: Types) -> Result<Answer<FileImports>, Error> {
        let slice = self.all::<Imports>()?;
        let files: Vec<&File> = slice.files_under(folder).iter().collect();
        let unseen = GraphBlindSpots::new(self, &slice)?.of_imports(&files);
        let imports = leaving(&files, types, |target| path::is_inside(target, folder));
        Ok(unseen.answer(self, FileImports { file: path::shown(folder).to_owned(), imports }))
    }
}

/// The first import of each destination of `files` that is not among them, with how many files import it.
pub(crate) fn leaving(files: &[&File], types: Types, is_inside: impl Fn(&str) -> bool) -> Vec<Outgoing> {
    // Each destination, with the last file that imported it.
    let mut found: BTreeMap<String, (&str, Outgoing)> = BTreeMap::new();
    for file in files {
        for edge in file.imports.iter().filter(|edge| types.admits(edge)) {
            if edge.target.as_deref().is_some_and(|target| is_inside(path::unshown(target))) {
                continue;
            }
            let first = || ("", Outgoing { path: Some(file.path.to_string()), edge: edge.clone(), files: None });
            let (last, outgoing) = found.entry(diff::destination(edge)).or_insert_with(first);
            if std::mem::replace(last, &file.path) != file.path {
                *outgoing.files.get_or_insert(0) += 1;
            }
        }
    }
    let mut imports: Vec<Outgoing> = found.into_values().map(|(_, outgoing)| outgoing).collect();
    imports.sort_by_key(|outgoing| std::cmp::Reverse(outgoing.files));
    imports
}
