use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Deserializer;

use borsh::{BorshDeserialize, BorshSerialize};

use super::{Kind, check, is_default, repository_path};
use crate::path;
use crate::prelude::*;

/// The rule for an import that is broken. Every provider of [`Imports`] may report it.
pub const UNRESOLVED_IMPORT: Rule =
    Rule::new("unresolved-import", Severity::Error, "An import names a file that does not exist");

/// The rule for files that load each other. A provider of [`Loading`](super::Loading) may declare it to offer repairs.
pub const IMPORT_CYCLE: Rule = Rule::new("import-cycle", Severity::Error, "Files load each other at run time");

/// What each source file imports.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[borsh(init = link_folders)]
#[garde(allow_unvalidated)]
pub struct Imports {
    /// Sorted by path.
    #[garde(dive, custom(is_sorted))]
    #[serde(deserialize_with = "read_files")]
    pub files: Vec<File>,
}

impl Imports {
    /// Sorts `files`. List every file that was read, also one that imports nothing.
    pub fn new(mut files: Vec<File>) -> Self {
        files.sort_by_key(|file| file.path);
        link_folders(&mut files);
        Self { files }
    }

    fn link_folders(&mut self) {
        link_folders(&mut self.files);
    }

    /// The files in `folder` and below it.
    pub fn files_under(&self, folder: &str) -> &[File] {
        let prefix = path::child(folder, "");
        let rest = &self.files[self.files.partition_point(|file| *file.path < *prefix)..];
        &rest[..rest.partition_point(|file| file.path.starts_with(&prefix))]
    }

    /// The file at `path`, if it was read.
    pub fn file(&self, path: &str) -> Option<&File> {
        self.position(path).map(|index| &self.files[index])
    }

    /// Where the file at `path` stands among the files.
    pub fn position(&self, path: &str) -> Option<usize> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()
    }
}

impl Fact for Imports {
    const KIND: Kind = Kind::of::<Self>("imports");

    stored_with_borsh!();

    fn positions(&mut self, visitor: &mut PositionVisitor) {
        for file in &mut self.files {
            visitor.in_file(&file.path);
            for edge in &mut file.imports {
                visitor.place(&mut edge.line, &mut edge.column);
            }
            for line in &mut file.computed_imports {
                visitor.line(line);
            }
        }
    }

    fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// A file that several providers list has the edges of all.
    fn merge(&mut self, other: &Self) {
        let mut new = Vec::new();
        for file in &other.files {
            let Some(index) = self.position(&file.path) else {
                new.push(file.clone());
                continue;
            };
            let known = &mut self.files[index];
            known.imports.extend(file.imports.iter().cloned());
            known.imports.sort_by_key(|edge| (edge.line, edge.column));
            known.computed_imports.extend(&file.computed_imports);
            known.computed_imports.sort_unstable();
        }
        if !new.is_empty() {
            self.files.extend(new);
            self.files.sort_by_key(|file| file.path);
        }
    }
}

fn read_files<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<File>, D::Error> {
    let mut files = <Vec<File> as Deserialize>::deserialize(deserializer)?;
    link_folders(&mut files);
    Ok(files)
}

/// Gives each import of a folder that folder's members. They are not stored, since every importer would repeat them.
fn link_folders(files: &mut [File]) {
    let mut members: BTreeMap<FileId, Vec<FileId>> = BTreeMap::new();
    for file in files.iter().filter(|file| file.is_folder_member) {
        members.entry(path::shown(path::parent(&file.path)).into()).or_default().push(file.path);
    }
    if members.is_empty() {
        return;
    }
    let members: BTreeMap<FileId, Arc<[FileId]>> =
        members.into_iter().map(|(folder, files)| (folder, files.into())).collect();
    for edge in files.iter_mut().flat_map(|file| &mut file.imports) {
        if edge.resolution == Resolution::Folder {
            edge.members = edge.target.as_ref().and_then(|folder| members.get(folder)).cloned();
        }
    }
}

fn is_sorted(files: &[File], _: &()) -> garde::Result {
    check(files.is_sorted_by(|left, right| left.path < right.path), "not sorted by path")
}

/// One file and its imports.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct File {
    /// From the root.
    #[garde(custom(repository_path))]
    pub path: FileId,
    /// In the order of the text.
    #[garde(inner(custom(is_consistent)))]
    pub imports: Vec<Edge>,
    /// The lines of imports with a computed target, where edges may be missing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub computed_imports: Vec<u32>,
    /// It only declares types, so nothing in it runs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub only_declares: bool,
    /// It is one of the files that an import of its folder loads.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_folder_member: bool,
}

impl File {
    /// The file at `path`, with its `imports` in the order of the text.
    pub fn new(path: impl Into<FileId>, imports: Vec<Edge>) -> Self {
        Self { path: path.into(), imports, ..Self::default() }
    }
}

/// One import.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct Edge {
    /// As written. In a computed specifier, each computed part is a `*`.
    pub specifier: String,
    /// Where the specifier starts, with its opening quote if it has one, from 1.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    /// How it is written.
    pub kind: EdgeKind,
    /// What it leads to.
    pub resolution: Resolution,
    /// For `file`: the one that the language's compiler would pick, with build output mapped back to its source. For
    /// `folder`: that folder, with `.` for the root.
    #[serde(default, skip_serializing_if = "is_default")]
    pub target: Option<FileId>,
    /// The implementation, where the target only declares types.
    #[serde(default, skip_serializing_if = "is_default")]
    pub runtime_target: Option<FileId>,
    /// For `package`, and for a `file` or `folder` reached through a package of the repository.
    #[serde(default, skip_serializing_if = "is_default")]
    pub package: Option<String>,
    /// For `builtin`: the module's full name, without any subpath.
    #[serde(default, skip_serializing_if = "is_default")]
    pub builtin: Option<String>,
    /// In a language whose imports do not tell a submodule from a name: those that it takes, and that may be either.
    /// `from a import b` may load `a.b`. It leaves out the names that a file of the repository is seen to have.
    #[serde(default, skip_serializing_if = "is_default")]
    pub submodules: Vec<String>,
    /// Why it is `unresolved`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<UnresolvedReason>,
    /// The syntax says that only types are imported.
    #[serde(default, skip_serializing_if = "is_default")]
    pub type_only: bool,
    /// It does not load with the module.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lazy: bool,
    /// The code is written to do without it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub optional: bool,
    /// It gives the target's text or address, and does not run it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub as_data: bool,
    /// Its target lacks a name that it takes, and another module that it could mean has that name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_doubted: bool,
    /// For `folder`: its members, which [`Imports::new`] fills in.
    #[serde(skip)]
    #[borsh(skip)]
    pub members: Option<Arc<[FileId]>>,
}

impl Edge {
    /// An import that leads to the file `target`, or without one is broken.
    pub fn new(specifier: impl Into<String>, line: u32, column: u32, target: Option<&str>) -> Self {
        let edge = Self { specifier: specifier.into(), line, column, ..Self::default() };
        match target {
            Some(target) => Self { resolution: Resolution::File, target: Some(target.into()), ..edge },
            None => Self { reason: Some(UnresolvedReason::NotFound), ..edge },
        }
    }

    /// An import of a whole folder. It leads to the files there that are [members](File::is_folder_member).
    pub fn to_folder(specifier: impl Into<String>, line: u32, column: u32, folder: &str) -> Self {
        Self { resolution: Resolution::Folder, ..Self::new(specifier, line, column, Some(path::shown(folder))) }
    }

    /// The files that it leads to: the target and the implementation behind it, or a folder's members.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        let file = self.target.as_ref().filter(|_| self.resolution != Resolution::Folder);
        let members = self.members.as_deref().unwrap_or_default();
        file.into_iter().chain(&self.runtime_target).chain(members).map(|file| file.as_str())
    }

    /// The folder, if it is an import of one. A folder may have thousands of members and as many importers, so an algorithm
    /// should go through its members once, and not once for each import.
    pub fn folder(&self) -> Option<&str> {
        self.target.as_deref().filter(|_| self.resolution == Resolution::Folder)
    }

    /// The [`targets`](Self::targets), but none for a folder that is among those `seen`. It adds its folder to those.
    pub fn new_targets<'a>(&'a self, seen: &mut BTreeSet<&'a str>) -> impl Iterator<Item = &'a str> + use<'a> {
        let is_new = self.folder().is_none_or(|folder| seen.insert(folder));
        is_new.then(|| self.targets()).into_iter().flatten()
    }

    /// Whether it leads to no file, but could if a config or a file that was not seen said so.
    pub fn is_open(&self) -> bool {
        matches!(self.resolution, Resolution::Package | Resolution::Unresolved)
    }

    /// The package or built-in module that it names.
    pub fn module(&self) -> Option<Cow<'_, str>> {
        self.builtin.as_deref().or(self.package.as_deref()).map(Into::into)
    }

    /// The specifier, and then the dotted name of each of its [`submodules`](#structfield.submodules).
    pub fn module_paths(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let longer = self.submodules.iter().map(|name| Cow::Owned(format!("{}.{name}", self.specifier)));
        std::iter::once(Cow::Borrowed(self.specifier.as_str())).chain(longer)
    }

    /// The file that it loads along with `importer`, unless it is `type_only` or a [`Loading`](super::Loading) says otherwise.
    /// For a folder, it is the last of [those](Self::all_loaded_with).
    pub fn loaded_with(&self, importer: &File) -> Option<&str> {
        self.all_loaded_with(importer).last()
    }

    /// Like [`loaded_with`](Self::loaded_with), with all the members of a folder.
    pub fn all_loaded_with<'a>(&'a self, importer: &File) -> impl Iterator<Item = &'a str> + use<'a> {
        let is_loading = match self.kind {
            EdgeKind::Import | EdgeKind::Reexport | EdgeKind::Require => true,
            // A pattern leaves out the file that has it.
            EdgeKind::Glob => self.targets().last() != Some(&importer.path),
            _ => false,
        };
        let loads = is_loading && !self.lazy && !self.as_data && !importer.only_declares;
        let declarations = usize::from(self.runtime_target.is_some());
        self.targets().skip(declarations).take(if loads { usize::MAX } else { 0 })
    }
}

fn is_consistent(edge: &Edge, _: &()) -> garde::Result {
    check(edge.line > 0 && edge.column > 0, "lines and columns count from 1")?;
    let is_inside = matches!(edge.resolution, Resolution::File | Resolution::Folder);
    check(edge.target.is_some() == is_inside, "an import has a target exactly if it leads to a file or a folder")?;
    check(edge.package.is_some() || edge.resolution != Resolution::Package, "a package has a name")?;
    let is_the_root = |path: &&FileId| edge.resolution == Resolution::Folder && **path == ".";
    let mut paths = edge.target.iter().chain(&edge.runtime_target).filter(|path| !is_the_root(path));
    paths.try_for_each(|path| repository_path(path, &()))
}

/// How an import is written.
#[derive(
    Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EdgeKind {
    /// An import statement.
    #[default]
    Import,
    /// A statement that imports names and exports them again.
    Reexport,
    /// A call that loads a module at once.
    Require,
    /// A call that loads a module later.
    Dynamic,
    /// A type in a documentation comment.
    Jsdoc,
    /// A directive that makes another file's types known.
    Reference,
    /// Code that takes a file's path without loading it.
    Path,
    /// A test's replacement of a module.
    Mock,
    /// A pattern, with one edge for each matching file.
    Glob,
    /// A use in or of a stylesheet, a template or a document. It makes no cycle and crosses no boundary.
    Asset,
    /// A use of a name that a framework imports unasked. It makes no cycle and crosses no boundary.
    Auto,
    /// A package that loads on the way to the module that is named. It makes no cycle, and only a transitive boundary follows it.
    Parent,
}

/// What an import leads to.
#[derive(
    Debug,
    Default,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    BorshSerialize,
    BorshDeserialize,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Resolution {
    /// A file of the repository.
    File,
    /// A package from outside the repository.
    Package,
    /// A module that comes with the language or its runtime.
    Builtin,
    /// A bundler's or a framework's own module, or a URL.
    Virtual,
    /// Nothing that could be found.
    #[default]
    Unresolved,
    /// A folder of the repository, whose files make up one module.
    Folder,
}

/// Why an import leads nowhere.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum UnresolvedReason {
    /// There is no such file. Only this reason can be a finding.
    NotFound,
    /// It names a file that is ignored or excluded, as generated files are.
    Ignored,
    /// It leads out of the root.
    OutsideRoot,
    /// It may lead to a file, but that file or a config that decides it could not be seen. A blind spot says which.
    Unseen,
    /// There is no such file, and the code is written to do without it.
    Optional,
}
