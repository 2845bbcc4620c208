//! What the commands need to know about a language, beyond the facts that its probes provide.

use std::ops::Range;

use tree_sitter::Node;

use crate::parts::FindParts;
use crate::{Grammar, Tooling};

/// Describes a language. Declare it with [`ProbeInfo::languages`](crate::ProbeInfo::languages), on the probe that reads its imports.
///
/// Its files then count as source code: the watcher probes again when one changes, the review screen highlights them, and
/// a change to one selects only the tests that reach it.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Language {
    /// For people, such as `Shell`.
    pub name: &'static str,
    /// Those of its files, without the dot. No two languages share one.
    pub extensions: &'static [&'static str],
    /// With one, its files are highlighted, and its comments are the nodes whose kind is `comment`.
    pub grammar: Option<Grammar>,
    /// All the grammars that its kind of code is written in, if there are several. A query that one takes is for them all.
    pub dialects: &'static [Grammar],
    /// Finds the code in a file that has no grammar as a whole, such as the scripts of a component.
    pub embedded: Option<FindEmbedded>,
    /// Finds the comments in another way. Without this and a grammar, they are guessed from the usual openers.
    pub comments: Option<FindComments>,
    /// From a file's lines and the index of one, to the index of the line where its statement starts. A `probe-ignore`
    /// above that line also covers a finding further down in the statement.
    pub statement_start: fn(&[&str], usize) -> usize,
    /// Colours more than the comments, strings and keywords, which any grammar shows.
    pub highlight: Option<Highlighter>,
    /// Lets `probe fix` drop an unused export.
    pub drop_export: Option<DropExport>,
    /// Lets `probe fix` delete the declaration of an unused export.
    pub delete_exports: Option<DeleteExports>,
    /// Lets `probe affected` attribute a change to some functions, or to comments alone.
    pub parts: Option<FindParts>,
    /// Its generators, linters and package managers. One of several languages that share them is enough.
    pub tooling: &'static Tooling,
    /// What a path says about a file. It is also asked about files that are in no language.
    pub role: fn(&str) -> Role,
    /// The names, less the extension, of the files that are imported by their folder's name.
    pub folder_modules: &'static [&'static str],
    /// Its modules are named with dots, as `shop.cart` is, also in settings and commands.
    pub has_dotted_modules: bool,
    /// The names of the files that declare its packages and workspaces.
    pub manifests: &'static [&'static str],
    /// Whether a manifest, given by its name and its text, joins the packages below it into a workspace.
    pub is_workspace: fn(&str, &str) -> bool,
    /// Whether a provider of [`Symbols`](crate::facts::Symbols) or of [`Names`](crate::facts::Names) covers its files. If not,
    /// the uses of its declarations are found by their text.
    pub has_index: bool,
    /// What its index says of a member in one file may depend on files that do not have the member's name.
    pub joins_members: bool,
    /// Its types satisfy interfaces without saying so, and its index works out which.
    pub has_implicit_interfaces: bool,
    /// Whether an operator or a statement calls a method of this name without writing it.
    pub calls_implicitly: fn(&str) -> bool,
}

/// From a file's text and extension to the byte ranges of its comments, in order and with their openers.
pub type FindComments = fn(&str, &str) -> Vec<Range<usize>>;

/// From a file's text and extension to the byte range of each piece of code, with one of the language's dialects.
pub type FindEmbedded = fn(&str, &str) -> Vec<(Range<usize>, Grammar)>;

/// From a file's text, its extension and an exported name to the byte ranges to delete so that it no longer exports that name.
/// `None` if that would change more.
pub type DropExport = fn(&str, &str, &str) -> Option<Vec<Range<usize>>>;

/// From a file's text, its extension and all its unused exports to the code that nothing needs without those. An export
/// whose declaration the rest of the file needs is in none of the deletions.
pub type DeleteExports = fn(&str, &str, &[&str]) -> Vec<Deletion>;

/// Unused exports that can only go together, with the imports and helpers that only they use.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Deletion {
    /// Their exported names.
    pub exports: Vec<String>,
    /// Byte ranges, each with what takes its place. They overlap those of no other deletion. There are none if
    /// the code that stays might not build, and then no repair is offered.
    pub edits: Vec<(Range<usize>, &'static str)>,
    /// The code calls something as the file loads, which may have an effect.
    pub has_calls: bool,
}

/// From a named node, its field in its parent, and the kinds of the nodes above it with the parent last, to its colour.
/// The nodes inside a coloured one are not asked about.
pub type Highlighter = fn(Node<'_>, Option<&str>, &[&str]) -> Option<Highlight>;

impl Language {
    /// A language with no grammar and no manifests, whose files are all ordinary.
    pub const fn new(name: &'static str, extensions: &'static [&'static str]) -> Self {
        Self {
            name,
            extensions,
            grammar: None,
            dialects: &[],
            embedded: None,
            drop_export: None,
            delete_exports: None,
            parts: None,
            tooling: &Tooling::NONE,
            comments: None,
            statement_start: |_, line| line,
            highlight: None,
            role: |_| Role::Ordinary,
            folder_modules: &[],
            has_dotted_modules: false,
            manifests: &[],
            is_workspace: |_, _| false,
            has_index: false,
            joins_members: false,
            has_implicit_interfaces: false,
            calls_implicitly: |_| false,
        }
    }

    /// Sets [`grammar`](#structfield.grammar).
    pub const fn grammar(self, grammar: Grammar) -> Self {
        Self { grammar: Some(grammar), ..self }
    }

    /// Sets [`dialects`](#structfield.dialects).
    pub const fn dialects(self, dialects: &'static [Grammar]) -> Self {
        Self { dialects, ..self }
    }

    /// Sets [`embedded`](#structfield.embedded).
    pub const fn embedded(self, embedded: FindEmbedded) -> Self {
        Self { embedded: Some(embedded), ..self }
    }

    /// Sets [`drop_export`](#structfield.drop_export).
    pub const fn drop_export(self, drop_export: DropExport) -> Self {
        Self { drop_export: Some(drop_export), ..self }
    }

    /// Sets [`delete_exports`](#structfield.delete_exports).
    pub const fn delete_exports(self, delete_exports: DeleteExports) -> Self {
        Self { delete_exports: Some(delete_exports), ..self }
    }

    /// Sets [`parts`](#structfield.parts).
    pub const fn parts(self, parts: FindParts) -> Self {
        Self { parts: Some(parts), ..self }
    }

    /// Sets [`tooling`](#structfield.tooling).
    pub const fn tooling(self, tooling: &'static Tooling) -> Self {
        Self { tooling, ..self }
    }

    /// Sets [`comments`](#structfield.comments).
    pub const fn comments(self, comments: FindComments) -> Self {
        Self { comments: Some(comments), ..self }
    }

    /// Sets [`statement_start`](#structfield.statement_start).
    pub const fn statement_start(self, statement_start: fn(&[&str], usize) -> usize) -> Self {
        Self { statement_start, ..self }
    }

    /// Sets [`highlight`](#structfield.highlight).
    pub const fn highlight(self, highlight: Highlighter) -> Self {
        Self { highlight: Some(highlight), ..self }
    }

    /// Sets [`role`](#structfield.role).
    pub const fn role(self, role: fn(&str) -> Role) -> Self {
        Self { role, ..self }
    }

    /// Sets [`folder_modules`](#structfield.folder_modules).
    pub const fn folder_modules(self, folder_modules: &'static [&'static str]) -> Self {
        Self { folder_modules, ..self }
    }

    /// Sets [`has_dotted_modules`](#structfield.has_dotted_modules).
    pub const fn with_dotted_modules(self) -> Self {
        Self { has_dotted_modules: true, ..self }
    }

    /// Sets [`manifests`](#structfield.manifests) and [`is_workspace`](#structfield.is_workspace).
    pub const fn manifests(self, manifests: &'static [&'static str], is_workspace: fn(&str, &str) -> bool) -> Self {
        Self { manifests, is_workspace, ..self }
    }

    /// Sets [`joins_members`](#structfield.joins_members).
    pub const fn joining_members(self) -> Self {
        Self { joins_members: true, ..self }
    }

    /// Sets [`calls_implicitly`](#structfield.calls_implicitly).
    pub const fn calling_implicitly(self, calls_implicitly: fn(&str) -> bool) -> Self {
        Self { calls_implicitly, ..self }
    }

    /// Sets [`has_implicit_interfaces`](#structfield.has_implicit_interfaces).
    pub const fn with_implicit_interfaces(self) -> Self {
        Self { has_implicit_interfaces: true, ..self }.joining_members()
    }

    /// Sets [`has_index`](#structfield.has_index).
    pub const fn with_index(self) -> Self {
        Self { has_index: true, ..self }
    }

    /// Whether the file at `path` has one of its extensions.
    pub fn has_file(&self, path: &str) -> bool {
        self.extensions.contains(&crate::path::extension(path))
    }
}

/// What a file is for, by the conventions of its ecosystem.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Its path says nothing.
    Ordinary,
    /// A test, which only a runner loads.
    Test,
    /// A test's expected output, which only the runner reads.
    Snapshot,
    /// Any other file among the tests.
    TestSupport,
    /// A fixture or a template: it is not run where it stands, and a test may read it.
    Sample,
    /// Code that a tool loads by its name. An edit to it may change where other files' imports lead.
    Config,
}

/// The colours of code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it")]
pub enum Highlight {
    Comment,
    Keyword,
    String,
    Constant,
    Type,
    Function,
}
