//! Whether the listed exports of a module are all that it has.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Edge, Imports, Names};
use probe_sdk::path;
use probe_sdk::prelude::*;
use rustc_hash::FxHashMap;

use crate::project::{Loader, Reach, Resolved, Resolver};
use crate::syntax::imports::Binding;
use crate::syntax::{
    Dialect, Kind, Lexed, SCRIPT_EXTENSIONS, Tokens, bindings, is_declaration_file, is_javascript, words,
};

#[derive(Serialize)]
struct ReadListing;

#[derive(Default, Serialize, Deserialize)]
struct Listing {
    /// It is valid as far as its tokens show, and has neither CommonJS nor Flow.
    is_plain: bool,
    is_module: bool,
    /// The words of the comments that declare types, which a JavaScript module exports too.
    in_type_comments: BTreeSet<String>,
}

impl Extractor for ReadListing {
    type Facts = Listing;

    fn extract(&self, source: &Source<'_>) -> Listing {
        let text = source.text();
        let scripts = Lexed::of(source);
        let [(script, lexed)] = &scripts[..] else { return Listing::default() };
        let tokens = lexed.tokens(text);
        let is_foreign = |at: usize| match (tokens.text(at), tokens.text(at + 1)) {
            ("module", ".") => tokens.text(at + 2) == "exports",
            ("exports", "." | "[") | ("export", "=" | "opaque") | ("declare", "export") => !tokens.is_member(at),
            _ => false,
        };
        let is_balanced = (0..tokens.len()).map(|at| tokens.nesting(at)).sum::<i32>() == 0;
        let is_statement = |at: usize| {
            matches!(tokens.text(at), "import" | "export")
                && !tokens.is_member(at)
                && !matches!(tokens.text(at + 1), "(" | ".")
        };
        let comments = text.split("/**").skip(1).filter_map(|rest| rest.split("*/").next());
        let of_types = comments.filter(|comment| {
            script.dialect == Dialect::JavaScript && ["@typedef", "@callback"].iter().any(|tag| comment.contains(tag))
        });
        Listing {
            is_plain: is_balanced
                && !lexed.is_doubtful()
                && !text.contains("\n<<<<<<<")
                && !(0..tokens.len()).any(is_foreign),
            is_module: tokens.top_level().any(is_statement),
            in_type_comments: of_types.flat_map(words).map(str::to_owned).collect(),
        }
    }
}

pub(crate) struct Listings<'a> {
    cx: &'a Context,
    names: &'a Names,
    /// For each module, the further names that it may have. `None` if it may have any.
    known: FxHashMap<&'a str, Option<BTreeSet<String>>>,
}

impl<'a> Listings<'a> {
    pub(crate) fn new(cx: &'a Context, names: &'a Names) -> Self {
        Self { cx, names, known: FxHashMap::default() }
    }

    /// For a `name` that `module` does not list.
    pub(crate) fn surely_lacks(&mut self, module: &'a str, name: &str) -> bool {
        let read = || {
            let files = behind_barrels(self.names, module);
            let mut further = BTreeSet::new();
            for (file, listing) in files.iter().zip(self.cx.extract(&ReadListing, &files)) {
                // A script may be a bundle or hold globals. Only as TypeScript does it plainly export nothing.
                let must_be_a_module = is_javascript(file) || is_declaration_file(file);
                let listing =
                    listing.ok().filter(|listing| listing.is_plain && (listing.is_module || !must_be_a_module))?;
                further.extend(SCRIPT_EXTENSIONS.contains(&path::extension(file)).then_some(listing.in_type_comments)?);
            }
            Some(further)
        };
        self.known.entry(module).or_insert_with(read).as_ref().is_some_and(|further| !further.contains(name))
    }
}

/// `module`, and the files whose names it passes on whole.
pub(crate) fn behind_barrels<'a>(names: &'a Names, module: &'a str) -> Vec<&'a str> {
    let mut files = vec![module];
    let mut seen = BTreeSet::from([module]);
    let mut next = 0;
    while let Some(&file) = files.get(next) {
        let imports = names.file(file).into_iter().flat_map(|file| &file.imports);
        let stars = imports.filter(|import| import.reexport && import.names.iter().any(|name| name == "*"));
        files.extend(stars.filter_map(|star| star.target.as_deref()).filter(|target| seen.insert(target)));
        next += 1;
    }
    files
}

#[derive(Serialize)]
struct ReadAugmentations;

impl Extractor for ReadAugmentations {
    /// Each `declare module` block's specifier, with its names. `*` stands for any.
    type Facts = Vec<(String, Vec<String>)>;

    fn extract(&self, source: &Source<'_>) -> Self::Facts {
        let mut blocks = Vec::new();
        if !source.text().contains("module") {
            return blocks;
        }
        for (script, lexed) in Lexed::of(source).iter() {
            let tokens = lexed.tokens(source.text());
            let is_block = |&at: &usize| {
                tokens.are(at, &["declare", "module"])
                    && tokens.kind(at + 2) == Kind::String
                    && tokens.text(at + 3) == "{"
            };
            blocks.extend(
                tokens
                    .top_level()
                    .filter(is_block)
                    .map(|at| (tokens.value(at + 2), declared_in(tokens, at + 3, script.dialect))),
            );
        }
        blocks
    }
}

fn declared_in(tokens: Tokens<'_>, brace: usize, dialect: Dialect) -> Vec<String> {
    let mut names = Vec::new();
    let end = tokens.skip(brace);
    for at in std::iter::successors(Some(brace + 1), |&at| Some(tokens.skip(at))).take_while(|&at| at < end) {
        match (tokens.before(at), tokens.text(at)) {
            ("export", "*" | "=") => names.push("*".to_owned()),
            ("export", "default") => names.push("default".to_owned()),
            ("export" | "type", "{") => {
                names.extend(Binding::list(tokens, at).iter().filter_map(|item| tokens.name(item.local)))
            }
            _ => {
                names.extend(bindings::read(tokens, at, dialect).iter().map(|(name, _)| tokens.text(*name).to_owned()))
            }
        }
    }
    names
}

/// What the repository's `declare module` blocks add, by the file that each is for and by its specifier.
pub(crate) struct Augmentations(BTreeMap<String, BTreeSet<String>>);

impl Augmentations {
    pub(crate) fn read(cx: &Context, graph: &Imports) -> Self {
        let files = graph.files.iter().map(|file| file.path.as_str());
        let files: Vec<&str> = files.filter(|file| !is_javascript(file)).collect();
        let resolver = Resolver::new(cx, Reach::Listed);
        let mut added = BTreeMap::<_, BTreeSet<_>>::new();
        for (file, blocks) in files.iter().zip(cx.extract(&ReadAugmentations, &files)) {
            for (specifier, names) in blocks.unwrap_or_default() {
                if let Resolved::File { target, .. } = resolver.importer(file).resolve(&specifier, Loader::Statement) {
                    added.entry(target).or_default().extend(names.iter().cloned());
                }
                added.entry(specifier).or_default().extend(names);
            }
        }
        Self(added)
    }

    pub(crate) fn may_add(&self, names: &Names, edge: &Edge, name: &str) -> bool {
        let modules = edge.targets().flat_map(|target| behind_barrels(names, target)).chain([edge.specifier.as_str()]);
        modules.filter_map(|module| self.0.get(module)).any(|added| added.contains(name) || added.contains("*"))
    }
}
