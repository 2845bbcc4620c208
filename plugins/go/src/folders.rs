//! The Go files of the repository, folder by folder.

use std::collections::BTreeMap;

use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::header::{Header, ReadHeader};
use crate::modules::Modules;
use crate::{GO, is_test};

pub(crate) struct GoFile<'a> {
    pub(crate) path: &'a str,
    /// Set for a symbolic link.
    pub(crate) links_to: Option<&'a str>,
    /// Empty if the file cannot be read.
    pub(crate) header: Header,
    pub(crate) read_error: Option<ReadError>,
}

impl GoFile<'_> {
    /// Whether the go command takes it in for some set of build tags.
    fn is_built(&self) -> bool {
        !self.header.is_ignored && !path::file_name(self.path).starts_with(['_', '.'])
    }
}

#[derive(Default)]
pub(crate) struct Folder<'a> {
    pub(crate) files: Vec<GoFile<'a>>,
    /// The name of its package.
    name: String,
}

pub(crate) type Folders<'a> = BTreeMap<&'a str, Folder<'a>>;

pub(crate) fn read(cx: &Context) -> Folders<'_> {
    let listed = cx.files(&Select::extensions(GO.extensions.iter().copied()));
    let mut folders = Folders::new();
    if listed.is_empty() {
        return folders;
    }
    // A link is built as part of the package in its own folder.
    let links = cx.links().into_iter().filter(|link| GO.has_file(link));
    let links = links.filter_map(|link| Some((link, cx.resolve(link)?)));
    let (paths, contents): (Vec<&str>, Vec<&str>) = listed.into_iter().map(|file| (file, file)).chain(links).unzip();
    for ((&path, &content), header) in paths.iter().zip(&contents).zip(cx.extract(&ReadHeader::default(), &contents)) {
        let (links_to, read_error) = ((content != path).then_some(content), header.as_ref().err().cloned());
        let file = GoFile { path, links_to, read_error, header: header.unwrap_or_default() };
        folders.entry(path::parent(path)).or_default().files.push(file);
    }
    for folder in folders.values_mut() {
        let built = folder.files.iter().filter(|file| file.is_built() && !is_test(file.path));
        let names = built.map(|file| &file.header.package).filter(|name| !name.is_empty());
        // A program beside a library is a generator, which some build tag keeps apart.
        folder.name = names.min_by_key(|name| *name == "main").cloned().unwrap_or_default();
    }
    folders
}

impl<'a> Folder<'a> {
    pub(crate) fn is_program(&self) -> bool {
        self.name == "main"
    }

    /// Whether an import of the folder takes in the file, under any build constraint.
    pub(crate) fn has_member(&self, file: &GoFile<'_>) -> bool {
        file.is_built() && !is_test(file.path) && (self.is_program() || file.header.package != "main")
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = &GoFile<'a>> {
        self.files.iter().filter(|file| self.has_member(file))
    }

    /// Those of the package itself, and those of its `_test` package.
    pub(crate) fn tests(&self) -> impl Iterator<Item = &'a str> {
        self.files.iter().filter(|file| file.is_built() && is_test(file.path)).map(|file| file.path)
    }
}

/// Whether `./...` takes in the folder, when it is given in the folder's module.
pub(crate) fn is_listed_by_go(folder: &str, modules: &Modules<'_>) -> bool {
    let home = modules.around(folder);
    let within = folder[home.unwrap_or_default().len()..].trim_start_matches('/');
    let is_skipped = |name: &str| name.starts_with(['_', '.']) || name == "vendor";
    let is_ignored = |ignored: &String| match ignored.strip_prefix("./") {
        Some(from_module) => path::is_inside(within, from_module),
        None => format!("/{within}/").contains(&format!("/{ignored}/")),
    };
    !within.split('/').any(is_skipped)
        && !folder.split('/').any(|name| name == "testdata")
        && !home.is_some_and(|home| modules.modules[home].ignores.iter().any(is_ignored))
}
