//! Loads a pipeline's YAML, with its merge keys applied.

use std::collections::HashMap;

use probe_sdk::BlindSpotKind;
use probe_sdk::prelude::*;
use yaml_rust2::parser::Parser;
use yaml_rust2::yaml::Hash;
use yaml_rust2::{Event, ScanError, Yaml, YamlLoader};

/// Aliases can multiply a small file beyond any memory, and the loader recurses.
const MOST_NODES: usize = 1_000_000;
const DEEPEST: usize = 100;

/// The file's last document, since GitLab allows a header before it. Otherwise it adds a blind spot to `notes`.
pub(crate) fn load(cx: &Context, file: &str, notes: &mut Vec<Diagnostic>) -> Option<Yaml> {
    let text = cx.read_text(file).map_err(|error| notes.push(error.into())).ok()?;
    match check_size(&text).and_then(|()| YamlLoader::load_from_str(&text)) {
        Ok(documents) => documents.into_iter().rfind(Yaml::is_hash).map(with_merges),
        Err(error) => {
            let message = format!("it cannot be parsed, so its jobs are not known: {}", error.info());
            let spot = Diagnostic::new("malformed", message).path(file).line(error.marker().line() as u32);
            notes.push(spot.blind(BlindSpotKind::Malformed));
            None
        }
    }
}

fn check_size(text: &str) -> Result<(), ScanError> {
    let mut parser = Parser::new_from_str(text);
    // Each open collection's anchor, with the number of nodes before it.
    let (mut nodes, mut open, mut sizes) = (0, Vec::new(), HashMap::new());
    loop {
        let (event, place) = parser.next_token()?;
        match event {
            Event::StreamEnd => return Ok(()),
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => open.push((anchor, nodes)),
            Event::SequenceEnd | Event::MappingEnd => {
                sizes.extend(open.pop().map(|(anchor, before)| (anchor, nodes - before)));
            }
            Event::Alias(anchor) => nodes += sizes.get(&anchor).unwrap_or(&0),
            _ => {}
        }
        nodes += 1;
        if nodes > MOST_NODES || open.len() > DEEPEST {
            return Err(ScanError::new(place, "it is too large or nested too deeply"));
        }
    }
}

/// Applies each `<<: *anchor`.
fn with_merges(value: Yaml) -> Yaml {
    match value {
        Yaml::Array(items) => Yaml::Array(items.into_iter().map(with_merges).collect()),
        Yaml::Hash(entries) => {
            let mut own: Hash = entries.into_iter().map(|(key, value)| (key, with_merges(value))).collect();
            let merged = own.remove(&key("<<")).unwrap_or(Yaml::Null);
            for (name, value) in items(&merged).iter().filter_map(Yaml::as_hash).flatten() {
                if !own.contains_key(name) {
                    own.insert(name.clone(), value.clone());
                }
            }
            Yaml::Hash(own)
        }
        other => other,
    }
}

pub(crate) fn key(name: &str) -> Yaml {
    Yaml::String(name.to_owned())
}

/// The items of a list, or a value that stands in the place of one.
pub(crate) fn items(value: &Yaml) -> &[Yaml] {
    match value {
        Yaml::Array(items) => items,
        Yaml::Null | Yaml::BadValue => &[],
        single => std::slice::from_ref(single),
    }
}

/// A scalar as it was written.
pub(crate) fn text(value: &Yaml) -> Option<String> {
    match value {
        Yaml::String(text) | Yaml::Real(text) => Some(text.clone()),
        Yaml::Integer(number) => Some(number.to_string()),
        Yaml::Boolean(flag) => Some(flag.to_string()),
        _ => None,
    }
}

/// The entries of a mapping.
pub(crate) fn entries(value: &Yaml) -> impl Iterator<Item = (String, &Yaml)> {
    value.as_hash().into_iter().flatten().filter_map(|(key, value)| Some((text(key)?, value)))
}

/// Every string in a value, at any depth, but not the keys.
pub(crate) fn strings(value: &Yaml) -> Vec<&str> {
    match value {
        Yaml::String(text) => vec![text],
        Yaml::Array(items) => items.iter().flat_map(strings).collect(),
        Yaml::Hash(entries) => entries.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}
