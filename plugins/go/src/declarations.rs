//! `go-declarations`: the functions, methods, types and variables of each Go file, with the members of its types.

use std::ops::Range;

use probe_sdk::facts::{DeclarationKind, Declarations, Outlined};
use probe_sdk::prelude::*;
use probe_sdk::tree_sitter::Node;
use probe_sdk::{BlindSpotKind, Outline};

use crate::{GO, GRAMMAR};

pub struct GoDeclarations;

register!(GoDeclarations);

impl Probe for GoDeclarations {
    const INFO: ProbeInfo = ProbeInfo::new("go-declarations", "b", "What each Go file declares, with signatures")
        .part_of(crate::GoImports::INFO.id)
        .grammars(&[GRAMMAR])
        .provides(&[Declarations::KIND])
        .weight(10)
        .follows_moves()
        .rejoins();
    type Config = NoConfig;
    type Slice = Declarations;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Declarations>, ProbeError> {
        let paths = cx.files(&Select::extensions(GO.extensions.iter().copied()));
        if paths.is_empty() {
            return Ok(Outcome::new(Declarations::default()).skipped("no Go files"));
        }
        Ok(Declarations::extract(cx, &ReadDeclarations, &paths))
    }
}

#[derive(Serialize, Deserialize)]
struct ReadDeclarations;

register_extractor!(ReadDeclarations);

impl Extractor for ReadDeclarations {
    type Facts = Outlined;

    fn extract(&self, source: &Source<'_>) -> Outlined {
        #[cfg(test)]
        crate::tests::count(&crate::tests::PARSES);
        let text = source.text();
        let mistake = Diagnostic::new("syntax-error", "it cannot be parsed, so some declarations may be missing");
        let mistake = mistake.blind(BlindSpotKind::Malformed);
        let Some(tree) = source.parse(GRAMMAR, &with_blank_bodies(text)) else { return (Vec::new(), Some(mistake)) };
        let root = tree.root_node();
        let outline = Outline::new(text, ranges_of(root, &["comment"]));
        let strings = ranges_of(root, &["interpreted_string_literal", "raw_string_literal"]);
        let mut reader = Reader { text, outline, strings };
        for node in children(root) {
            reader.declaration(node);
        }
        let line = children(root).into_iter().find(Node::has_error).map_or(1, |node| node.start_position().row + 1);
        (reader.outline.finish(), root.has_error().then(|| mistake.line(line as u32)))
    }

    fn positions(facts: &mut Outlined, visitor: &mut PositionVisitor) {
        facts.0.iter_mut().for_each(|declaration| declaration.positions(visitor));
    }
}

/// Saves the parser most of its work: the bodies of functions that are laid out as gofmt does become spaces. A body in
/// which a raw string or a comment could hide its true end stays.
fn with_blank_bodies(text: &str) -> String {
    let mut blanked = text.to_owned();
    let mut body_start = None;
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let content = line.trim_end();
        if line.contains('`') || line.contains("/*") || line.contains("*/") {
            body_start = None;
        } else if content.starts_with("func ") && content.ends_with(" {") && !content.contains("//") {
            body_start = Some(offset + line.len());
        } else if !content.is_empty()
            && !content.starts_with('\t')
            && let Some(start) = body_start.take().filter(|_| content == "}")
        {
            let spaces: String =
                text[start..offset].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
            blanked.replace_range(start..offset, &spaces);
        }
        offset += line.len();
    }
    blanked
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).collect()
}

/// The nodes of some kinds, outside bodies and values.
fn ranges_of(root: Node<'_>, kinds: &[&str]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        match node.kind() {
            kind if kinds.contains(&kind) => found.push(node.byte_range()),
            "block" | "expression_list" | "import_declaration" => {}
            _ => pending.extend(children(node).into_iter().rev()),
        }
    }
    found
}

struct Reader<'a> {
    text: &'a str,
    outline: Outline<'a>,
    /// The tags of fields. One may hold a default, so no signature shows them.
    strings: Vec<Range<usize>>,
}

impl Reader<'_> {
    fn declaration(&mut self, node: Node<'_>) {
        match node.kind() {
            "function_declaration" | "method_declaration" => {
                let end = node.child_by_field_name("body").map_or(node.end_byte(), |body| body.start_byte());
                let receiver = node.child_by_field_name("receiver").and_then(type_name);
                let receiver = receiver.map(|name| &self.text[name.byte_range()]);
                let kind = if receiver.is_some() { DeclarationKind::Method } else { DeclarationKind::Function };
                if let Some(name) = node.child_by_field_name("name") {
                    self.add(kind, name, node.byte_range(), receiver, &self.code(node.start_byte()..end));
                }
            }
            "type_declaration" | "const_declaration" | "var_declaration" => {
                let mut specs = children(node);
                if let Some(list) = specs.iter().find(|child| child.kind() == "var_spec_list") {
                    specs = children(*list);
                }
                specs.retain(|spec| spec.kind() != "comment");
                let keyword = node.kind().trim_end_matches("_declaration");
                // A lone declaration has its comment above the keyword.
                let is_alone = specs.len() == 1 && !self.text[node.byte_range()].ends_with("\n)");
                for spec in specs {
                    let extent = if is_alone { node.byte_range() } else { spec.byte_range() };
                    match keyword {
                        "type" => self.type_spec(spec, extent),
                        _ => self.variables(keyword, spec, &extent),
                    }
                }
            }
            _ => {}
        }
    }

    fn type_spec(&mut self, spec: Node<'_>, extent: Range<usize>) {
        let (Some(name), Some(shape)) = (spec.child_by_field_name("name"), spec.child_by_field_name("type")) else {
            return;
        };
        let head = format!("type {}", self.code(spec.start_byte()..shape.start_byte()));
        let (kind, rest, members) = match shape.kind() {
            "struct_type" => (DeclarationKind::Class, "struct".to_owned(), shape.named_child(0).map(children)),
            "interface_type" => (DeclarationKind::Interface, "interface".to_owned(), Some(children(shape))),
            _ => (DeclarationKind::Type, self.code(shape.byte_range()), None),
        };
        self.add(kind, name, extent, None, &(head + &rest));
        let container = Some(&self.text[name.byte_range()]);
        for member in members.into_iter().flatten().filter(|member| member.kind() != "comment") {
            let kind = if member.kind() == "method_elem" { DeclarationKind::Method } else { DeclarationKind::Property };
            let end = member.child_by_field_name("tag").map_or(member.end_byte(), |tag| tag.start_byte());
            let mut names = names_of(member);
            let rest = self.code(names.last().map_or(member.start_byte(), Node::end_byte)..end);
            let is_embedded = names.is_empty();
            // An embedded type is a field of its own name.
            if is_embedded {
                names.extend(type_name(member));
            }
            for name in names {
                let written = if is_embedded { "" } else { &self.text[name.byte_range()] };
                self.add(kind, name, member.byte_range(), container, &format!("{written}{rest}"));
            }
        }
    }

    /// Their values are not shown, since a literal may be a secret.
    fn variables(&mut self, keyword: &str, spec: Node<'_>, extent: &Range<usize>) {
        let annotation = spec.child_by_field_name("type").map(|shape| self.code(shape.byte_range()));
        for name in names_of(spec) {
            let written = &self.text[name.byte_range()];
            if written != "_" {
                let signature = format!("{keyword} {written} {}", annotation.as_deref().unwrap_or_default());
                self.add(DeclarationKind::Variable, name, extent.clone(), None, &signature);
            }
        }
    }

    fn code(&self, range: Range<usize>) -> String {
        self.outline.code_without(range, &self.strings)
    }

    fn add(
        &mut self,
        kind: DeclarationKind,
        name: Node<'_>,
        extent: Range<usize>,
        container: Option<&str>,
        signature: &str,
    ) {
        let written = &self.text[name.byte_range()];
        let added = self.outline.add(kind, written, name.start_byte(), extent, signature);
        added.container = container.map(str::to_owned);
        added.exported = written.starts_with(char::is_uppercase);
    }
}

fn names_of(node: Node<'_>) -> Vec<Node<'_>> {
    node.children_by_field_name("name", &mut node.walk()).filter(Node::is_named).collect()
}

/// The name of the type in a receiver or an embedded field, such as `Cart` in `(c *Cart[T])`.
fn type_name(node: Node<'_>) -> Option<Node<'_>> {
    let mut pending = vec![node];
    while let Some(node) = pending.pop() {
        if node.kind() == "type_identifier" {
            return Some(node);
        }
        pending.extend(children(node).into_iter().rev());
    }
    None
}
