//! The Go files of the repository, folder by folder.

use std::collections::BTreeMap;
use std::sync::Arc;

use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::constraint::Constraint;
use crate::header::{Header, ReadHeader};
use crate::modules::Modules;
use crate::targets::{self, Tags, Target};
use crate::{GO, is_test};

const PROGRAM: &str = "main";

pub(crate) struct GoFile<'a> {
    pub(crate) path: &'a str,
    /// Set for a symbolic link.
    pub(crate) links_to: Option<&'a str>,
    /// Empty if the file cannot be read.
    pub(crate) header: Arc<Header>,
    pub(crate) read_error: Option<ReadError>,
    /// All that a build must meet to take it in: what its comments and its name ask for, and cgo if it uses that.
    pub(crate) constraint: Option<Constraint>,
    pub(crate) built: Built,
}

/// Which builds take a file in.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Built {
    Always,
    OnSomePlatforms,
    WithTags,
    #[default]
    Never,
}

impl GoFile<'_> {
    pub(crate) fn is_built(&self) -> bool {
        self.built != Built::Never
    }

    pub(crate) fn is_of_a_program(&self) -> bool {
        self.header.package == PROGRAM
    }
}

#[derive(Default)]
pub(crate) struct Folder<'a> {
    pub(crate) files: Vec<GoFile<'a>>,
    /// The name of its package: that of the file that the most builds take in.
    pub(crate) name: String,
    /// Which builds take that file in.
    built: Built,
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
    let mut known = BTreeMap::new();
    for ((&path, &content), header) in paths.iter().zip(&contents).zip(cx.extract_shared(&ReadHeader, &contents)) {
        let read_error = header.as_ref().err().cloned();
        let header = header.unwrap_or_default();
        let constraint = constraint_of(path, &header);
        let built = match &constraint {
            _ if path::file_name(path).starts_with(['_', '.']) || header.package == "documentation" => Built::Never,
            Some(constraint) => *known.entry(constraint.clone()).or_insert_with(|| builds_that_meet(constraint)),
            None => Built::Always,
        };
        let file =
            GoFile { path, links_to: (content != path).then_some(content), header, read_error, constraint, built };
        folders.entry(path::parent(path)).or_default().files.push(file);
    }
    for folder in folders.values_mut() {
        let sources = folder.files.iter().filter(|file| file.is_built() && !is_test(file.path));
        let named = sources.filter(|file| !file.header.package.is_empty());
        if let Some(file) = named.min_by_key(|file| (file.built, file.is_of_a_program())) {
            folder.name = file.header.package.clone();
            folder.built = file.built;
        }
    }
    folders
}

fn constraint_of(file: &str, header: &Header) -> Option<Constraint> {
    let mut parts = targets::asked_by_name(file);
    parts.extend(header.constraint.clone());
    if header.has_import("C") {
        parts.push(Constraint::Tag("cgo".to_owned()));
    }
    (!parts.is_empty()).then_some(Constraint::All(parts))
}

fn builds_that_meet(constraint: &Constraint) -> Built {
    if constraint.is_ignored() {
        Built::Never
    } else if Target::all_with(&Tags::new()).iter().any(|target| target.satisfies(constraint)) {
        Built::OnSomePlatforms
    } else {
        Built::WithTags
    }
}

impl<'a> Folder<'a> {
    pub(crate) fn is_program(&self) -> bool {
        self.name == PROGRAM
    }

    /// Whether some build of the folder's package takes in the file.
    pub(crate) fn has_member(&self, file: &GoFile<'_>) -> bool {
        if !file.is_built() || is_test(file.path) {
            return false;
        }
        if file.header.package == self.name || file.header.package.is_empty() {
            return true;
        }
        // It names another package, so it can be built only in place of the others. A generator is run by its file's name.
        let can_replace_the_others = self.built != Built::Always;
        if file.is_of_a_program() {
            can_replace_the_others && file.built == self.built
        } else {
            can_replace_the_others || file.built == Built::Always
        }
    }

    /// Whether the file is a test that is compiled into the package itself, and not into its `_test` package.
    pub(crate) fn has_inner_test(&self, file: &GoFile<'_>) -> bool {
        file.is_built() && is_test(file.path) && file.header.package == self.name
    }

    /// Whether `go test` accepts the folder on every platform and with any tags.
    pub(crate) fn is_always_accepted(&self) -> bool {
        self.files.iter().any(|file| file.built == Built::Always)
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
    // A package may itself be called vendor.
    let is_vendored = path::parent(within).split('/').any(|name| name == "vendor");
    let is_ignored = |ignored: &String| match ignored.strip_prefix("./") {
        Some(from_module) => path::is_inside(within, from_module),
        None => format!("/{within}/").contains(&format!("/{ignored}/")),
    };
    !is_vendored
        && !within.split('/').any(|name| name.starts_with(['_', '.']))
        && !folder.split('/').any(|name| name == "testdata")
        && !home.is_some_and(|home| modules.modules[home].ignores.iter().any(is_ignored))
}
