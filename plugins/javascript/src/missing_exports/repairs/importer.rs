//! Where an importer spells the names that it needs.

use std::ops::Range;

use probe_sdk::facts::Edge;
use probe_sdk::path;
use probe_sdk::text::Lines;

use crate::summary::imports::{self, Form};
use crate::summary::module::UncheckedLines;
use crate::summary::{ParsedFile, Place};
use crate::syntax::imports::{Binding, Declaration};
use crate::syntax::{Lexed, Script, Tokens};

pub(super) struct Site {
    specifier: Place,
    name: String,
    /// The name's bytes. For a default import, those of its local name.
    pub(super) span: Range<usize>,
    pub(super) form: Form,
    /// The bytes of the name after its `as`.
    pub(super) alias: Option<Range<usize>>,
}

pub(super) struct Importer<'a> {
    text: &'a str,
    lines: Lines<'a>,
    scripts: Vec<(Script, Lexed)>,
    sites: Vec<Site>,
}

/// An import or export statement, as tokens that can be moved with their commas and comments.
pub(super) struct Statement<'a> {
    pub(super) tokens: Tokens<'a>,
    pub(super) keyword: usize,
    pub(super) declaration: Declaration,
    pub(super) bindings: Vec<Binding>,
}

impl<'a> Importer<'a> {
    pub(super) fn new(file: &str, text: &'a str) -> Self {
        let scripts = Lexed::of_file(text, path::extension(file));
        Self { text, lines: Lines::new(text), scripts, sites: ParsedFile::of_text(file, text, sites) }
    }

    pub(super) fn statement(&self, edge: &Edge) -> Option<Statement<'_>> {
        let offset = self.lines.offset(edge.line, edge.column)?;
        let (_, lexed) = self.scripts.iter().find(|(script, _)| script.range.contains(&offset))?;
        let tokens = lexed.tokens(self.text);
        let specifier = tokens.at(offset)?;
        let mut keywords = (0..specifier).rev().filter(|&at| matches!(tokens.text(at), "import" | "export")).take(3);
        keywords.find_map(|keyword| {
            let declaration = Declaration::read(tokens, keyword).filter(|found| found.specifier == specifier)?;
            Some(Statement { tokens, keyword, bindings: declaration.bindings(tokens, keyword), declaration })
        })
    }

    /// The places where `name` is taken from the module of `edge`, and where its absence is a mistake.
    pub(super) fn sites(&self, edge: &Edge, name: &str) -> impl Iterator<Item = &Site> {
        self.sites.iter().filter(move |site| site.specifier == Place::of(edge) && site.name == name)
    }
}

fn sites(file: &ParsedFile<'_, '_>) -> Vec<Site> {
    let unchecked = UncheckedLines::of(file);
    let mut sites = Vec::new();
    for tree in file.trees {
        for import in imports::of(tree) {
            for taken in import.taken {
                if taken.is_needed && !unchecked.contains(file.place(tree, taken.span).line) {
                    sites.push(Site {
                        specifier: file.place(tree, import.specifier),
                        name: taken.name.to_owned(),
                        span: tree.range(taken.span),
                        form: taken.form,
                        alias: if let Form::AliasedItem(local) = taken.form { Some(tree.range(local)) } else { None },
                    });
                }
            }
        }
    }
    sites.sort_by_key(|site| site.span.start);
    sites
}
