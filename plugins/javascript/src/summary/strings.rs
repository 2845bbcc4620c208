//! What the strings of a file that starts programs or uses a loader, say about other files.

use std::collections::BTreeSet;

use borsh::{BorshDeserialize, BorshSerialize};
use oxc_ast::AstKind;
use oxc_semantic::NodeId;
use probe_sdk::{Digest, Source, path};

use crate::summary::{ParsedFile, Part, Slot};
use crate::syntax::Tree;

/// The programs that run the code of other languages, each with the language's name.
const INTERPRETERS: [(&str, &str); 6] = [
    ("go", "Go"),
    ("poetry", "Python"),
    ("pytest", "Python"),
    ("python", "Python"),
    ("python3", "Python"),
    ("uv", "Python"),
];
const LONGEST_NAME: usize = 100;

/// A string, or one piece of a template.
pub(super) struct Text<'a> {
    pub(super) node: NodeId,
    pub(super) value: &'a str,
    /// A substitution follows it, so it may be only the start of a name.
    pub(super) is_unfinished: bool,
}

/// A script's strings, other than the specifiers of its statements and the attributes of its tags.
pub(super) fn texts<'a>(tree: &Tree<'a>) -> impl Iterator<Item = Text<'a>> {
    tree.nodes().iter().filter_map(|node| match node.kind() {
        AstKind::StringLiteral(string) => {
            let parent = tree.nodes().parent_kind(node.id());
            let is_left_out = matches!(
                parent,
                AstKind::ImportDeclaration(_)
                    | AstKind::ExportFromDeclaration(_)
                    | AstKind::ExportAllDeclaration(_)
                    | AstKind::JSXAttribute(_)
            );
            (!is_left_out).then(|| Text { node: node.id(), value: string.value.as_str(), is_unfinished: false })
        }
        AstKind::TemplateElement(piece) => {
            let value = piece.value.cooked.unwrap_or(piece.value.raw).as_str();
            Some(Text { node: node.id(), value, is_unfinished: !piece.tail })
        }
        _ => None,
    })
}

/// Stands for a word of a string, which the cache must not quote.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize)]
pub(crate) struct Hashed([u8; 8]);

impl Hashed {
    pub(crate) fn new(word: &str) -> Self {
        Self(Digest::of(word).as_bytes().first_chunk().copied().unwrap_or_default())
    }
}

/// The files that a program may start.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct NamedFiles {
    /// The words that could be a file's name: those with a dot, and the last parts of paths.
    pub(crate) names: BTreeSet<Hashed>,
    /// The words that could be a folder's name.
    pub(crate) folders: BTreeSet<Hashed>,
    /// The languages whose interpreters a string starts with.
    pub(crate) languages: BTreeSet<String>,
}

impl Part for NamedFiles {
    const SLOT: Slot = Slot::NamedFiles;

    fn read(file: &ParsedFile<'_, '_>) -> Self {
        let is_name = |name: &&str| {
            (1..=LONGEST_NAME).contains(&name.len())
                && name.chars().all(|letter| letter.is_alphanumeric() || "._-+@$[]()~".contains(letter))
        };
        let mut names = Vec::new();
        let mut folders = Vec::new();
        let mut languages = BTreeSet::new();
        for Text { value, .. } in file.trees.iter().flat_map(texts) {
            let program = value.split(' ').next().map(path::file_name);
            if let Some((_, language)) = INTERPRETERS.iter().find(|(name, _)| Some(*name) == program) {
                languages.insert((*language).to_owned());
            }
            for word in value.split(|letter: char| letter.is_whitespace() || matches!(letter, '"' | '\'' | '`' | '=')) {
                let is_a_path = word.contains('/');
                if is_a_path || word.trim_end_matches('.').contains('.') {
                    names.extend(Some(path::file_name(word)).filter(is_name));
                }
                if is_a_path || word.len() == value.len() {
                    folders.extend(word.split('/').filter(is_name));
                }
            }
        }
        if names.is_empty() {
            folders.clear();
        }
        Self { names: hashed(names), folders: hashed(folders), languages }
    }

    fn may_be_stored(&self, source: &Source<'_>) -> bool {
        self.names.is_empty() || !source.has_secret()
    }
}

fn hashed(mut words: Vec<&str>) -> BTreeSet<Hashed> {
    words.sort_unstable();
    words.dedup();
    words.into_iter().map(Hashed::new).collect()
}

/// What a library that loads files may be told to load.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct LoadedPaths {
    /// The strings that start with `./` or `../`.
    pub(crate) relative: BTreeSet<String>,
    /// The parts of all strings that could be paths.
    pub(crate) words: BTreeSet<Hashed>,
    /// It has a glob of scripts, or runs migrations or seeds.
    pub(crate) names_many: bool,
}

impl Part for LoadedPaths {
    const SLOT: Slot = Slot::LoadedPaths;

    fn read(file: &ParsedFile<'_, '_>) -> Self {
        let mut found = Self::default();
        let mut words = Vec::new();
        for node in file.trees.iter().flat_map(|tree| tree.nodes().iter()) {
            let AstKind::StaticMemberExpression(member) = node.kind() else { continue };
            let is_of_seeds = || {
                let object = member.object.as_member_expression().and_then(|object| object.static_property_name());
                object == Some("seed") || member.object.is_specific_id("seed")
            };
            match member.property.name.as_str() {
                "migrate" => words.push("migrations"),
                "run" if is_of_seeds() => words.push("seeds"),
                _ => {}
            }
        }
        found.names_many = !words.is_empty();
        for Text { value, is_unfinished, .. } in file.trees.iter().flat_map(texts) {
            if is_unfinished || value.contains(' ') {
                continue;
            }
            found.names_many |= value.contains('*') && (value.contains("js") || value.contains("ts"));
            words.extend(value.split('/'));
            if value.starts_with("./") || value.starts_with("../") {
                found.relative.insert(value.to_owned());
            }
        }
        Self { words: hashed(words), ..found }
    }

    fn may_be_stored(&self, source: &Source<'_>) -> bool {
        self.words.is_empty() || !source.has_secret()
    }
}
