//! The graph for Graphviz and for Mermaid. Links of types only are dashed, and those on a loop red.

use std::collections::BTreeMap;

use probe_answers::picture::{Link, Node, Picture};

use crate::inert;

const LOOP_COLOUR: &str = "#d1242f";
const FOCUS_COLOUR: &str = "#fff1b8";

pub fn dot(picture: &Picture) -> String {
    // Graphviz reads HTML entities in a plain label too.
    let quoted =
        |text: &str| format!("\"{}\"", inert(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"));
    let mut text = "digraph imports {\n  rankdir=LR;\n  node [shape=box, fontname=\"sans-serif\"];\n  edge [fontname=\"sans-serif\"];\n".to_owned();
    for node in &picture.nodes {
        let mut attributes = vec![format!("label={}", quoted(&label(node)))];
        attributes.extend((node.kind == "external").then(|| "shape=ellipse".to_owned()));
        attributes.extend(node.focus.then(|| format!("style=filled, fillcolor=\"{FOCUS_COLOUR}\"")));
        text += &format!("  {} [{}];\n", quoted(&node.id), attributes.join(", "));
    }
    for link in &picture.edges {
        let attributes = [
            weight(link, picture).map(|imports| format!("label={imports}")),
            link.type_only.then(|| "style=dashed".to_owned()),
            link.on_loop.then(|| format!("color=\"{LOOP_COLOUR}\"")),
        ];
        let attributes = attributes.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let attributes = if attributes.is_empty() { attributes } else { format!(" [{attributes}]") };
        text += &format!("  {} -> {}{attributes};\n", quoted(&link.from), quoted(&link.to));
    }
    text + "}\n"
}

pub fn mermaid(picture: &Picture) -> String {
    let numbers: BTreeMap<&str, usize> = picture.nodes.iter().map(|node| node.id.as_str()).zip(0..).collect();
    let mut text = "flowchart LR\n".to_owned();
    for (number, node) in picture.nodes.iter().enumerate() {
        let (open, close) = if node.kind == "external" { ("([", "])") } else { ("[", "]") };
        let count = label(node).strip_prefix(&node.label).unwrap_or_default().to_owned();
        text += &format!("  n{number}{open}\"{}{count}\"{close}\n", as_entities(&inert(&node.label)));
        text.extend(node.focus.then(|| format!("  style n{number} fill:{FOCUS_COLOUR},color:#000\n")));
    }
    for link in &picture.edges {
        let arrow = if link.type_only { "-.->" } else { "-->" };
        let weight = weight(link, picture).map(|imports| format!("|{imports}|"));
        text += &format!("  n{} {arrow}{} n{}\n", numbers[&*link.from], weight.unwrap_or_default(), numbers[&*link.to]);
    }
    let on_loops: Vec<String> =
        picture.edges.iter().zip(0..).filter(|(link, _)| link.on_loop).map(|(_, number)| format!("{number}")).collect();
    text.extend((!on_loops.is_empty()).then(|| format!("  linkStyle {} stroke:{LOOP_COLOUR}\n", on_loops.join(","))));
    text
}

/// Mermaid reads HTML, Markdown and icons in a label, so all but the plainest characters go as entities.
fn as_entities(text: &str) -> String {
    let letters: Vec<char> = text.chars().collect();
    let is_word = |at: usize| letters.get(at).is_some_and(|letter| letter.is_alphanumeric());
    let is_plain = |at: usize| match letters[at] {
        '_' => is_word(at.wrapping_sub(1)) && is_word(at + 1),
        '@' => at == 0,
        letter => letter.is_alphanumeric() || "/.-".contains(letter),
    };
    (0..letters.len())
        .map(|at| if is_plain(at) { letters[at].to_string() } else { format!("#{};", letters[at] as u32) })
        .collect()
}

fn label(node: &Node) -> String {
    if matches!(node.kind, "folder" | "package") {
        format!("{} ({})", node.label, probe_sdk::text::count(node.files, "file"))
    } else {
        node.label.clone()
    }
}

/// How many imports a link stands for, where it joins more than two files.
fn weight(link: &Link, picture: &Picture) -> Option<usize> {
    let from = picture.nodes.binary_search_by(|node| node.id.cmp(&link.from)).ok()?;
    (picture.nodes[from].kind != "file").then_some(link.imports)
}
