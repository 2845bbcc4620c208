//! What one Go file says about its package, its imports and the files that it embeds.

use memchr::memmem;
use probe_sdk::prelude::*;
use probe_sdk::text::Positions;
use probe_sdk::tree_sitter::{Node, Tree};

use crate::GRAMMAR;
use crate::constraint::Constraint;
use crate::literal::first_word;
use crate::shapes::Shapes;

const EMBED: &str = "//go:embed";
/// No import may follow one of these.
const DECLARATIONS: [&str; 4] = ["func ", "type ", "var ", "const "];

#[derive(Default, Serialize)]
pub(crate) struct ReadHeader {
    #[serde(skip)]
    shapes: Shapes,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Header {
    /// Empty if there is no package clause.
    pub(crate) package: String,
    pub(crate) constraint: Option<Constraint>,
    pub(crate) imports: Vec<Written>,
    pub(crate) embeds: Vec<Written>,
    /// The first line that the grammar rejects, among those that hold the imports.
    pub(crate) mistake: Option<u32>,
}

/// An import path or a pattern, and where it stands.
#[derive(Serialize, Deserialize)]
pub(crate) struct Written {
    pub(crate) text: String,
    pub(crate) line: u32,
    pub(crate) column: u32,
}

impl Written {
    fn new(text: &str, (line, column): (u32, u32)) -> Self {
        Self { text: text.to_owned(), line, column }
    }
}

impl Extractor for ReadHeader {
    type Facts = Header;

    fn extract(&self, source: &Source<'_>) -> Header {
        let text = source.text();
        let start = after_line_comments(text);
        let mut header = Header { constraint: Constraint::of_text(text), ..Header::default() };
        let top = &text[start..before_declarations(text, start)];
        if let Some((package, imports)) = self.shapes.read(source, top) {
            let mut positions = Positions::new(text);
            header.package = package;
            header.imports =
                imports.into_iter().map(|(at, path)| Written::new(path, positions.at(start + at))).collect();
        } else {
            // The top may end inside a comment, which shows as an error. Then the whole file decides.
            let tree = source.parse(GRAMMAR, top).filter(|tree| !tree.root_node().has_error());
            match tree.or_else(|| source.parse(GRAMMAR, &text[start..])) {
                Some(tree) => header.read_imports(&tree, text, start),
                None => header.mistake = Some(1),
            }
        }
        if header.has_import("embed") && memmem::find(text.as_bytes(), EMBED.as_bytes()).is_some() {
            header.embeds = source.tree(GRAMMAR).map(|tree| embeds(&tree, text)).unwrap_or_default();
        }
        header
    }
}

impl Header {
    pub(crate) fn has_import(&self, path: &str) -> bool {
        self.imports.iter().any(|import| import.text == path)
    }

    /// `tree` is that of the text from `start` on.
    fn read_imports(&mut self, tree: &Tree, text: &str, start: usize) {
        let code = &text[start..];
        let mut positions = Positions::new(text);
        let mut mistake = None;
        for statement in tree.root_node().named_children(&mut tree.walk()) {
            if !matches!(statement.kind(), "package_clause" | "import_declaration" | "comment" | "ERROR") {
                break;
            }
            if statement.has_error() {
                mistake.get_or_insert(statement.start_byte());
            }
            for node in descendants(statement) {
                match (node.kind(), node.child_by_field_name("path")) {
                    ("package_clause", _) if self.package.is_empty() => {
                        self.package = node.named_child(0).map_or("", |name| &code[name.byte_range()]).to_owned();
                    }
                    ("import_spec", Some(path)) if !path.has_error() => {
                        let (written, _) = first_word(&code[path.byte_range()]);
                        self.imports.push(Written::new(&written, positions.at(start + path.start_byte())));
                    }
                    _ => {}
                }
            }
        }
        let mistake = mistake.or(self.package.is_empty().then_some(0));
        self.mistake = mistake.map(|offset| positions.at(start + offset).0);
    }
}

/// `node` and the named nodes below it, in the order of the text.
fn descendants(node: Node<'_>) -> Vec<Node<'_>> {
    let mut found = Vec::new();
    let mut pending = vec![node];
    let mut cursor = node.walk();
    while let Some(node) = pending.pop() {
        found.push(node);
        let first_child = pending.len();
        pending.extend(node.named_children(&mut cursor));
        pending[first_child..].reverse();
    }
    found
}

/// The end of the blank lines and line comments at the top, such as a licence.
fn after_line_comments(text: &str) -> usize {
    let is_skipped = |line: &&str| line.trim().is_empty() || line.starts_with("//");
    text.split_inclusive('\n').take_while(is_skipped).map(str::len).sum()
}

fn before_declarations(text: &str, start: usize) -> usize {
    let is_declaration = |line: &&str| DECLARATIONS.iter().any(|keyword| line.starts_with(keyword));
    start + text[start..].split_inclusive('\n').take_while(|line| !is_declaration(line)).map(str::len).sum::<usize>()
}

/// The part of the text that decides which package the file is in.
pub(crate) fn membership(text: &str) -> (bool, Option<&str>) {
    let is_ignored = Constraint::of_text(text).is_some_and(|constraint| constraint.is_ignored());
    (is_ignored, text.lines().find(|line| line.starts_with("package ")))
}

fn embeds(tree: &Tree, text: &str) -> Vec<Written> {
    let mut found = Vec::new();
    let mut positions = Positions::new(text);
    for (at, _) in text.match_indices(EMBED) {
        let node = tree.root_node().descendant_for_byte_range(at, at + EMBED.len());
        let Some(comment) = node.filter(|node| node.kind() == "comment" && node.start_byte() == at) else { continue };
        let mut rest = &text[at + EMBED.len()..comment.end_byte()];
        while rest.starts_with([' ', '\t']) && !rest.trim().is_empty() {
            rest = rest.trim_start();
            let position = positions.at(comment.end_byte() - rest.len());
            let (pattern, after) = first_word(rest);
            found.push(Written::new(&pattern, position));
            rest = after;
        }
    }
    found
}
