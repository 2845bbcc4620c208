//! Loads YAML from a repository that is not trusted.
//!
//! Aliases let a few lines stand for gigabytes, and code that walks a value recurses as deep as it is. So a file is refused
//! if, with its aliases expanded, it is nested more than [`DEEPEST`] levels, is larger than [`MOST_BYTES`], or repeats more
//! than [`MOST_REPEATED_BYTES`]. So is one with a single scalar, or a list or mapping in brackets, over [`LONGEST_PIECE`].
//!
//! Every scalar but null is a string, so the version `1.10` stays what it is. A list or a mapping with a local tag, such as
//! `!reference [a, b]`, becomes a mapping from that tag to it.

use std::cell::Cell;
use std::collections::HashMap;

use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser, Tag};
use yaml_rust2::scanner::TScalarStyle;

/// The most levels of lists and mappings.
pub const DEEPEST: usize = 100;
/// The most that all documents of a file may take, as [`size_of`] counts.
pub const MOST_BYTES: usize = 256 << 20;
/// The most that its anchors and aliases may take.
pub const MOST_REPEATED_BYTES: usize = 32 << 20;
/// The most characters that the parser may have to read before it can tell what comes next. It keeps all their tokens.
pub const LONGEST_PIECE: usize = 4 << 20;
/// About what a value takes in memory, beside its text.
const BYTES_OF_A_VALUE: usize = 64;

/// How the entries of a mapping that have the same key are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Duplicates {
    /// As the specification says: they are an error, and a mapping's own entries win over those that `<<` merges in.
    Refuse,
    /// As Ruby does: the last one wins, whether it is written out or merged in.
    LastWins,
}

/// Why a text cannot be loaded.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("invalid YAML on line {line}: {cause}")]
pub struct Error {
    /// From 1.
    pub line: u32,
    /// A clause in lower case.
    pub cause: String,
}

/// The documents of `text`, with their aliases and merge keys applied.
pub fn load(text: &str, duplicates: Duplicates) -> Result<Vec<Value>, Error> {
    let read_ahead = Cell::new(0);
    let mut parser = Parser::new(text.chars().take_while(|_| read_ahead.replace(read_ahead.get() + 1) < LONGEST_PIECE));
    let mut line = 1;
    let mut loader = Loader {
        duplicates,
        documents: Vec::new(),
        open: Vec::new(),
        anchors: HashMap::new(),
        bytes: 0,
        repeated_bytes: 0,
    };
    loop {
        let next = parser.next_token();
        if read_ahead.replace(0) > LONGEST_PIECE {
            let cause = format!("it is too large, with one value of over {} MiB; split it", LONGEST_PIECE >> 20);
            return Err(Error { line, cause });
        }
        let (event, place) =
            next.map_err(|error| Error { line: error.marker().line() as u32, cause: error.info().to_owned() })?;
        line = place.line() as u32;
        if event == Event::StreamEnd {
            return Ok(loader.documents);
        }
        loader.take(event).map_err(|cause| Error { line, cause })?;
    }
}

/// The size that the limits apply to: the bytes of each key and string, and 64 more for each key and value.
pub fn size_of(value: &Value) -> usize {
    let content = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(size_of).sum(),
        Value::Object(entries) => {
            entries.iter().map(|(key, value)| BYTES_OF_A_VALUE + key.len() + size_of(value)).sum()
        }
        _ => 0,
    };
    BYTES_OF_A_VALUE + content
}

/// The items of a list, or the one value that stands in the place of a list.
pub fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        single => std::slice::from_ref(single),
    }
}

/// The entries of a mapping, and none of anything else.
pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The strings at any depth, without the keys, in the order in which they are written.
pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(entries) => entries.values().flat_map(strings).collect(),
        other => other.as_str().into_iter().collect(),
    }
}

struct Loader {
    duplicates: Duplicates,
    documents: Vec<Value>,
    /// The lists and mappings that have not ended yet, the innermost last.
    open: Vec<Collection>,
    anchors: HashMap<usize, Node>,
    bytes: usize,
    repeated_bytes: usize,
}

#[derive(Clone)]
struct Node {
    value: Value,
    /// The levels of lists and mappings in it.
    height: usize,
}

struct Collection {
    node: Node,
    /// 0 if it has none.
    anchor: usize,
    local_tag: Option<String>,
    /// In a mapping, the key that waits for its value.
    key: Option<String>,
    /// The entries from `<<` that count only if the mapping has none of its own.
    merged: Map<String, Value>,
}

impl Loader {
    fn take(&mut self, event: Event) -> Result<(), String> {
        match event {
            Event::SequenceStart(anchor, tag) => self.start(Value::Array(Vec::new()), anchor, tag),
            Event::MappingStart(anchor, tag) => self.start(Value::Object(Map::new()), anchor, tag),
            Event::SequenceEnd | Event::MappingEnd => match self.open.pop() {
                Some(collection) => {
                    let anchor = collection.anchor;
                    self.add(collection.finish(), anchor)
                }
                None => Ok(()),
            },
            Event::Scalar(text, style, anchor, _) => {
                self.count(BYTES_OF_A_VALUE + text.len())?;
                let is_key = self.open.last().is_some_and(Collection::waits_for_key);
                let is_null = style == TScalarStyle::Plain && matches!(&*text, "" | "~" | "null" | "Null" | "NULL");
                let value = if is_null && !is_key { Value::Null } else { Value::String(text) };
                self.add(Node { value, height: 0 }, anchor)
            }
            Event::Alias(anchor) => {
                let node = self.anchors.get(&anchor).ok_or("an alias stands inside the value that it names")?.clone();
                self.check_depth(node.height)?;
                self.count_copy(&node.value)?;
                self.add(node, 0)
            }
            _ => Ok(()),
        }
    }

    fn start(&mut self, empty: Value, anchor: usize, tag: Option<Tag>) -> Result<(), String> {
        self.check_depth(1)?;
        self.count(BYTES_OF_A_VALUE)?;
        let local_tag = tag.filter(|tag| tag.handle == "!").map(|tag| format!("!{}", tag.suffix));
        let node = Node { value: empty, height: 1 };
        self.open.push(Collection { node, anchor, local_tag, key: None, merged: Map::new() });
        Ok(())
    }

    fn add(&mut self, node: Node, anchor: usize) -> Result<(), String> {
        if anchor != 0 {
            self.count_copy(&node.value)?;
            self.anchors.insert(anchor, node.clone());
        }
        match self.open.last_mut() {
            Some(collection) => collection.add(node, self.duplicates)?,
            None => self.documents.push(node.value),
        }
        Ok(())
    }

    fn check_depth(&self, height: usize) -> Result<(), String> {
        if self.open.len() + height > DEEPEST {
            return Err(format!("it is nested more than {DEEPEST} levels deep; flatten it"));
        }
        Ok(())
    }

    fn count(&mut self, bytes: usize) -> Result<(), String> {
        self.bytes += bytes;
        if self.bytes > MOST_BYTES {
            return Err(format!("it is too large, at over {} MiB once loaded; split it", MOST_BYTES >> 20));
        }
        Ok(())
    }

    fn count_copy(&mut self, value: &Value) -> Result<(), String> {
        let bytes = size_of(value);
        self.repeated_bytes += bytes;
        if self.repeated_bytes > MOST_REPEATED_BYTES {
            let limit = MOST_REPEATED_BYTES >> 20;
            return Err(format!("it is too large, since its aliases expand to over {limit} MiB; use fewer"));
        }
        self.count(bytes)
    }
}

impl Collection {
    fn waits_for_key(&self) -> bool {
        self.node.value.is_object() && self.key.is_none()
    }

    fn add(&mut self, node: Node, duplicates: Duplicates) -> Result<(), String> {
        self.node.height = self.node.height.max(node.height + 1);
        match (&mut self.node.value, self.key.take()) {
            (Value::Array(items), _) => items.push(node.value),
            (_, None) => {
                self.key = Some(match node.value {
                    Value::String(text) => text,
                    // Writing it out would double its quotes at each level, and no reader takes such a key.
                    _ => format!("? {}", self.node.value.as_object().map_or(0, Map::len)),
                });
            }
            (Value::Object(own), Some(key)) if key == "<<" => {
                let target = if duplicates == Duplicates::LastWins { own } else { &mut self.merged };
                // Of a list of mappings, the first wins.
                for mapping in items(&node.value).iter().rev() {
                    target.extend(entries(mapping).map(|(key, value)| (key.clone(), value.clone())));
                }
            }
            (Value::Object(own), Some(key)) => {
                if duplicates == Duplicates::Refuse && own.contains_key(&key) {
                    return Err("a mapping has the same key twice; remove one".to_owned());
                }
                own.insert(key, node.value);
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(self) -> Node {
        let mut node = self.node;
        if let Value::Object(own) = &mut node.value {
            for (key, value) in self.merged {
                own.entry(key).or_insert(value);
            }
        }
        match self.local_tag {
            Some(tag) => Node { value: Value::Object(Map::from_iter([(tag, node.value)])), height: node.height + 1 },
            None => node,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn cause(text: &str) -> String {
        load(text, Duplicates::Refuse).unwrap_err().cause
    }

    #[test]
    fn scalars_stay_text_and_a_local_tag_is_kept() {
        let documents = load("a: &v [1.10, ~, 'null']\nb: *v\n---\nnull: !reference [x]", Duplicates::Refuse).unwrap();
        let list = json!(["1.10", null, "null"]);
        assert_eq!(documents, [json!({ "a": list, "b": list }), json!({ "null": { "!reference": ["x"] } })]);
    }

    #[test]
    fn which_entry_wins_depends_on_the_reader() {
        let text = "a: &a { x: a, y: a }\nb: &b { y: b, z: b }\nc: { x: own, <<: [*a, *b], z: own }";
        let merged = |duplicates| load(text, duplicates).unwrap()[0]["c"].take();
        assert_eq!(merged(Duplicates::Refuse), json!({ "x": "own", "y": "a", "z": "own" }));
        assert_eq!(merged(Duplicates::LastWins), json!({ "x": "a", "y": "a", "z": "own" }));
        assert_eq!(load("a: 1\na: 2", Duplicates::LastWins).unwrap(), [json!({ "a": "2" })]);
        assert!(cause("a: 1\na: 2").contains("twice"));
    }

    #[test]
    fn a_text_that_expands_too_far_is_refused() {
        let levels = |first: &str, count: usize, copies: usize| {
            let level = |n: usize| format!("k{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(copies));
            format!("k0: &a0 {first}\n{}", (1..count).map(level).collect::<String>())
        };
        assert!(cause(&levels("x", 40, 2)).contains("aliases expand"));
        assert!(cause(&levels(&"x".repeat(60_000), 5, 10)).contains("aliases expand"));
        assert!(cause(&levels("x", 200, 1)).contains("nested"));
        assert!(cause(&format!("{}a", "- ".repeat(100_000))).contains("nested"));
        assert!(cause(&format!("[{}]", "a".repeat(LONGEST_PIECE))).contains("one value"));
        assert!(cause("a: &a [*a]").contains("inside"));
    }
}
