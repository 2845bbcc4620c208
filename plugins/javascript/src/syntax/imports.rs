//! What a file imports, before anything is resolved.
//!
//! Both modes read the same tokens in the same way, and differ in where the tokens come from:
//! [`Mode::Reference`] has tree-sitter parse every script whole, and [`Mode::Tuned`] finds the few
//! ranges that matter and has it parse only their distinct shapes.

mod calls;
mod comments;
mod conflicts;
mod declarations;
mod requirers;
mod tuned;

use std::borrow::Cow;

pub(crate) use declarations::{Binding, Declaration};
use probe_sdk::text::Positions;
use probe_sdk::{Extractor, PositionVisitor, Source, secrets};
use serde::{Deserialize, Serialize};

use self::requirers::Requirers;
use crate::syntax::{Dialect, Kind, Lexed, Script, Tokens, lexer, scopes, scripts, tree};

/// The largest script that gets a full parse as a second opinion, when the pre-pass met a mistake.
const LARGEST_SECOND_OPINION: usize = 256 << 10;

/// The extractor of [`FileImports`].
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Mode {
    Tuned,
    Reference,
}

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FileImports {
    /// In the order of the text.
    pub imports: Vec<Import>,
    /// The lines and columns of `import()` and `require()` calls whose target is computed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub computed: Vec<(u32, u32)>,
    /// The line of the first marker of a merge conflict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conflict: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Import {
    pub specifier: String,
    pub form: Form,
    /// The line and column of the specifier's opening quote.
    pub at: (u32, u32),
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub type_only: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lazy: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Form {
    /// An import declaration, or the type `import("m").T`.
    Import,
    /// `import x = require("m")`.
    ImportEquals,
    Reexport,
    Require,
    Dynamic,
    Jsdoc,
    /// `/// <reference path="..." />`.
    ReferencePath,
    /// `/// <reference types="..." />`.
    ReferenceTypes,
    /// `require.resolve`, `import.meta.resolve`, or a loader that `register` of node:module is given.
    Resolve,
    /// `new URL("...", import.meta.url)`.
    Url,
    /// A component's `templateUrl` or `styleUrl`.
    Asset,
    /// An entry in the list of an AMD `define` or `require`.
    Amd,
    /// A test runner's mock. Without a factory, it loads the module's manual mock. A virtual one
    /// stands for a module that need not exist.
    Mock {
        has_factory: bool,
        is_virtual: bool,
    },
    /// `import.meta.glob`, with its negated patterns.
    Glob {
        except: Vec<String>,
    },
    /// A computed specifier with a literal start. Each computed part is a `*`.
    Pattern,
    /// webpack's `require.context`.
    Context {
        is_recursive: bool,
        filter: Option<String>,
    },
}

/// What has been found so far, by byte offset.
#[derive(Default)]
struct Found {
    imports: Vec<(usize, Import)>,
    computed: Vec<usize>,
}

impl Found {
    fn add(&mut self, offset: usize, specifier: String, form: Form) -> &mut Import {
        let specifier = if specifier.contains(':') { secrets::mask_urls(&specifier).into_owned() } else { specifier };
        let import = Import { specifier, form, at: (0, 0), type_only: false, lazy: false };
        &mut self.imports.push_mut((offset, import)).1
    }

    /// Reads everything from one script's tokens. `declaration` reads an import or export statement.
    fn read(
        &mut self,
        text: &str,
        script: &Script,
        lexed: &Lexed,
        declaration: &dyn Fn(Tokens<'_>, usize) -> Option<Declaration>,
    ) {
        let tokens = lexed.tokens(text);
        comments::read(text, lexed, script.dialect == Dialect::JavaScript, self);
        let requirers = Requirers::of(tokens);
        let mut index = 0;
        while index < tokens.len() {
            if tokens.kind(index) == Kind::Word {
                let is_statement = matches!(tokens.text(index), "import" | "export") && !tokens.is_member(index);
                if let Some(found) = is_statement.then(|| declaration(tokens, index)).flatten() {
                    index = found.specifier;
                    self.add(tokens.offset(index), tokens.value(index), found.form).type_only = found.type_only;
                } else {
                    calls::read(tokens, index, script.dialect, &requirers, self);
                }
            }
            index += 1;
        }
    }

    fn read_tree(&mut self, source: &Source<'_>, script: &Script) -> Option<()> {
        let text = source.text();
        let grammar = script.dialect.grammar();
        let tree = match tree::digestible(&text[script.range.clone()]) {
            Cow::Borrowed(code) if code.len() == text.len() => source.tree(grammar),
            code => source.parse(grammar, &code),
        }?;
        self.read(text, script, &tree::tokens(&tree, text, script.range.start), &Declaration::read);
        Some(())
    }

    fn into_facts(mut self, text: &str) -> FileImports {
        self.imports.sort_by_key(|(offset, _)| *offset);
        // A second opinion finds most things again.
        self.imports.dedup_by(|later, earlier| later.0 == earlier.0 && !matches!(earlier.1.form, Form::Mock { .. }));
        self.imports.dedup_by(|later, earlier| later == earlier);
        self.computed.sort_unstable();
        self.computed.dedup();
        let mut positions = Positions::new(text);
        let imports = self.imports.into_iter().map(|(offset, import)| Import { at: positions.at(offset), ..import });
        let imports = imports.collect();
        let computed = self.computed.into_iter().map(|offset| positions.at(offset)).collect();
        FileImports { imports, computed, conflict: None }
    }
}

probe_sdk::register_extractor!(Mode);

impl Extractor for Mode {
    type Facts = FileImports;

    fn extract(&self, source: &Source<'_>) -> FileImports {
        let text = source.text();
        let scripts = scripts::find(text, source.extension());
        let mut found = Found::default();
        for value in scripts.sources {
            found.add(value.start - 1, text[value].to_owned(), Form::Import);
        }
        if let Some((marker, without_markers)) = conflicts::find(text, &scripts.scripts) {
            for script in &scripts.scripts {
                let mut lexed = lexer::lex(&without_markers, script, usize::MAX);
                scopes::mark_deferred(&without_markers, &mut lexed.list);
                found.read(&without_markers, script, &lexed, &Declaration::read);
            }
            return FileImports { conflict: Some(Positions::new(text).at(marker).0), ..found.into_facts(text) };
        }
        for script in &scripts.scripts {
            if matches!(self, Self::Reference) && found.read_tree(source, script).is_some() {
                continue;
            }
            let is_doubtful = tuned::read(source, script, &mut found);
            if is_doubtful && script.range.len() <= LARGEST_SECOND_OPINION {
                found.read_tree(source, script);
            }
        }
        found.into_facts(text)
    }

    fn positions(facts: &mut FileImports, visitor: &mut PositionVisitor) {
        for (line, column) in facts.imports.iter_mut().map(|import| &mut import.at).chain(&mut facts.computed) {
            visitor.place(line, column);
        }
    }
}
