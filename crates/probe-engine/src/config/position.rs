//! Errors that point into probe.toml.

use std::ops::Range;

use probe_sdk::text::Positions;
use toml::de::{DeTable, DeValue};

use super::FILE;
use crate::Error;

/// Points at the longest known part of a key such as `probes.a.rules[2].query`, or with `offset`
/// that many bytes into its string.
pub(super) fn at_key(text: &str, key: &str, offset: Option<usize>, message: &str) -> Error {
    let place = |(key, value, string): (usize, Range<usize>, Option<String>)| {
        // A string with escapes is not found in its own source.
        let inside = offset.zip(string).and_then(|(offset, string)| Some(text[value.clone()].rfind(&string)? + offset));
        offset.map_or(key, |_| value.start + inside.unwrap_or(0))
    };
    at_offset(text, find(text, key).map(place), message)
}

/// Where the key starts, where its value stands, and the value if it is a string.
fn find(text: &str, key: &str) -> Option<(usize, Range<usize>, Option<String>)> {
    let document = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    let mut current = &document;
    let mut found = None;
    for part in key.split(['.', '[', ']']).filter(|part| !part.is_empty()) {
        let next = match current {
            DeValue::Table(table) => {
                table.iter().find(|(name, _)| name.get_ref() == part).map(|(name, value)| (name.span().start, value))
            }
            DeValue::Array(list) => {
                part.parse::<usize>().ok().and_then(|index| list.get(index)).map(|value| (value.span().start, value))
            }
            _ => None,
        };
        let Some((start, value)) = next else { break };
        current = value.get_ref();
        found = Some((start, value.span(), current.as_str().map(str::to_owned)));
    }
    found
}

pub(super) fn at_offset(text: &str, offset: Option<usize>, message: &str) -> Error {
    let Some(offset) = offset else { return Error::Usage(format!("{FILE}: {message}")) };
    let (line, column) = Positions::new(text).at(offset);
    let source = text.lines().nth(line as usize - 1).unwrap_or_default().replace('\t', " ");
    let margin = " ".repeat(line.to_string().len());
    let indent = " ".repeat(column as usize - 1);
    Error::Usage(format!("{FILE}:{line}:{column}: {message}\n {line} | {source}\n {margin} | {indent}^"))
}
