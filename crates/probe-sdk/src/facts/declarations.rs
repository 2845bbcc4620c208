use std::borrow::Cow;

use borsh::{BorshDeserialize, BorshSerialize};

use super::{Kind, is_default, repository_path};
use crate::prelude::*;
use crate::{path, text};

/// One file's declarations, and a blind spot without a path if some may be missing.
pub type Outlined = (Vec<Declaration>, Option<Diagnostic>);

/// What each source file declares at its top level, and the members of that.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct Declarations {
    /// Sorted by path.
    #[garde(dive)]
    pub files: Vec<FileDeclarations>,
}

impl Declarations {
    /// A provider's whole result: what `extractor` finds in each of `paths`, which are sorted. A file that cannot be read
    /// or parsed is a blind spot, but leaves the slice `ok`.
    pub fn extract(cx: &Context, extractor: &impl Extractor<Facts = Outlined>, paths: &[&str]) -> Outcome<Self> {
        Self::gather(paths, cx.extract(extractor, paths))
    }

    /// Like [`extract`](Self::extract), for what has been read already: one entry for each of `paths`.
    pub fn gather(paths: &[&str], outlines: Vec<Result<Outlined, ReadError>>) -> Outcome<Self> {
        let mut files = Vec::new();
        let mut notes = Vec::new();
        for (&path, read) in paths.iter().zip(outlines) {
            let (mut declarations, mistake) = read.unwrap_or_else(|error| (Vec::new(), Some(error.into())));
            for component in declarations.iter_mut().filter(|found| found.kind == DeclarationKind::Component) {
                let name = path::file_name(path);
                name.rsplit_once('.').map_or(name, |(stem, _)| stem).clone_into(&mut component.name);
                component.signature = format!("{} {}", component.signature, component.name);
            }
            notes.extend(mistake.map(|spot| spot.path(path)));
            files.push(FileDeclarations { path: path.into(), declarations });
        }
        let declarations = files.iter().map(|file| file.declarations.len()).sum();
        let summary = format!("{} in {}", text::count(declarations, "declaration"), text::count(files.len(), "file"));
        Outcome::new(Self { files }).summary(summary).notes(notes)
    }

    /// The file at `path`, if it was read.
    pub fn file(&self, path: &str) -> Option<&FileDeclarations> {
        self.position(path).map(|index| &self.files[index])
    }

    /// Where the file at `path` stands among the files.
    pub fn position(&self, path: &str) -> Option<usize> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()
    }

    /// The declarations of the file at `path`; none if it was not read.
    pub fn of(&self, path: &str) -> &[Declaration] {
        self.file(path).map_or(&[], |file| &file.declarations)
    }
}

impl Fact for Declarations {
    const KIND: Kind = Kind::of::<Self>("declarations");

    stored_with_borsh!();

    fn positions(&mut self, visitor: &mut PositionVisitor) {
        for file in &mut self.files {
            visitor.in_file(&file.path);
            file.declarations.iter_mut().for_each(|declaration| declaration.positions(visitor));
        }
    }

    fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        self.files.extend(other.files.iter().cloned());
        self.files.sort_by_key(|file| file.path);
    }
}

/// One file's declarations.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
#[garde(allow_unvalidated)]
pub struct FileDeclarations {
    /// From the root.
    #[garde(custom(repository_path))]
    pub path: FileId,
    /// In the order of the text.
    pub declarations: Vec<Declaration>,
}

/// A function, a type, a variable or a member. Build them with an [`Outline`](crate::Outline).
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize)]
pub struct Declaration {
    /// Its own name, such as `total`.
    pub name: String,
    /// For a member, the full name of what it belongs to, such as `Cart`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub container: Option<String>,
    /// What sort of thing it is.
    pub kind: DeclarationKind,
    /// Where its name starts, from 1.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    /// The line and column at which the whole of it starts, and those just after its end.
    pub range: [u32; 4],
    /// Other files can name it. For a member: unless it is private, whatever its container is.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exported: bool,
    /// An assignment puts it on another object, so an index may not know it by this name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub assigned: bool,
    /// Its head on one line, without a body or a value.
    pub signature: String,
    /// The first sentence of its documentation.
    #[serde(default, skip_serializing_if = "is_default")]
    pub summary: String,
}

impl Declaration {
    /// Shows `visitor` its lines and columns.
    pub fn positions(&mut self, visitor: &mut PositionVisitor) {
        let [first_line, first_column, last_line, last_column] = &mut self.range;
        visitor.place(&mut self.line, &mut self.column);
        visitor.place(first_line, first_column);
        visitor.place(last_line, last_column);
    }

    /// Its name after its container's, such as `Cart.total`.
    pub fn full_name(&self) -> Cow<'_, str> {
        match &self.container {
            Some(container) => format!("{container}.{}", self.name).into(),
            None => self.name.as_str().into(),
        }
    }

    /// Whether the character at this line and column is part of it.
    pub fn holds(&self, line: u32, column: u32) -> bool {
        let [first_line, first_column, last_line, end_column] = self.range;
        ((first_line, first_column)..(last_line, end_column)).contains(&(line, column))
    }
}

/// What sort of thing is declared.
#[derive(
    Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, BorshSerialize, BorshDeserialize,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DeclarationKind {
    /// A function, or a variable that is set to one.
    Function,
    /// A member that is a function.
    Method,
    /// A class or a struct.
    Class,
    /// An interface.
    Interface,
    /// An enumeration.
    Enum,
    /// Another name for a type.
    Type,
    /// A named group of declarations.
    Namespace,
    /// A variable or a constant.
    #[default]
    Variable,
    /// Any other member: a field, an accessor or a case of an enumeration.
    Property,
    /// A variable that is taken out of another value, as by destructuring.
    Binding,
    /// A function without a name that top-level code hands to a call, as a route or a test does. It is named after that call.
    Callback,
    /// A whole file. [`Declarations::extract`] names it after the file.
    Component,
}

impl DeclarationKind {
    /// Whether it is a function or a method.
    pub fn is_function(self) -> bool {
        matches!(self, Self::Function | Self::Method)
    }
}
