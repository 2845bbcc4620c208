//! Puts strings and paths together, as far as their parts are known.

use crate::configs::value::{Base, OWN_NAME, Value};

/// Beyond these the parts stay apart, which bounds the work of each step.
const MOST_ALTERNATIVES: usize = 16;
const LONGEST_TEXT: usize = 1024;

pub(super) fn own_folder() -> Value {
    Value::Path(Base::OwnFolder, ".".to_owned())
}

pub(super) fn own_file() -> Value {
    Value::Path(Base::OwnFolder, format!("./{OWN_NAME}"))
}

/// A template, or `+`.
pub(super) fn concatenate(parts: Vec<Value>, line: u32) -> Value {
    combine(parts, line, |left, right| match (left, right) {
        (Value::Text(start), Value::Text(end)) => Some(Value::Text(format!("{start}{end}"))),
        (Value::Path(base, start), Value::Text(end)) => Some(Value::Path(*base, format!("{start}{end}"))),
        _ => None,
    })
}

/// `path.join`.
pub(super) fn join(parts: Vec<Value>, line: u32) -> Value {
    combine(parts, line, joined)
}

/// `path.resolve`, which starts anew at each absolute part, and else from the working folder.
pub(super) fn resolve(parts: Vec<Value>, line: u32) -> Value {
    let resolved = combine(parts, line, |left, right| match right {
        Value::Path(..) => Some(right.clone()),
        Value::Text(text) if text.starts_with('/') => Some(right.clone()),
        _ => joined(left, right),
    });
    Value::any_of(resolved.into_alternatives().into_iter().map(|alternative| match alternative {
        Value::Text(text) if !text.starts_with('/') => Value::Path(Base::WorkingFolder, normalize(&text)),
        other => other,
    }))
}

/// `new URL(way, base)`, which counts from the last slash of the base.
pub(super) fn url(parts: Vec<Value>, line: u32) -> Value {
    combine(parts, line, |way, base| {
        let (Value::Text(way), Value::Path(base, start)) = (way, base) else { return None };
        let up = if start.ends_with('/') { "." } else { ".." };
        let is_a_folder = matches!(way.rsplit('/').next(), Some("" | "." | ".."));
        let end = if is_a_folder { "/" } else { "" };
        Some(Value::Path(*base, normalize(&format!("{start}/{up}/{way}")) + end))
    })
}

fn joined(left: &Value, right: &Value) -> Option<Value> {
    match (left, right) {
        (Value::Text(start), Value::Text(_)) if start.is_empty() => Some(right.clone()),
        (Value::Text(start), Value::Text(end)) => Some(Value::Text(format!("{}/{end}", start.trim_end_matches('/')))),
        (Value::Path(base, start), Value::Text(end)) => Some(Value::Path(*base, normalize(&format!("{start}/{end}")))),
        _ => None,
    }
}

/// Resolves `.` and `..` as far as it can. The result starts with one of them.
fn normalize(way: &str) -> String {
    let mut names = Vec::new();
    for name in way.split('/') {
        match name {
            "" | "." => {}
            ".." if names.last().is_some_and(|last| *last != "..") => _ = names.pop(),
            _ => names.push(name),
        }
    }
    if names.first() != Some(&"..") {
        names.insert(0, ".");
    }
    names.join("/")
}

/// Puts neighbours together with `pair`. Unless that leaves one value, the result is unknown and has those that are left.
fn combine(parts: Vec<Value>, line: u32, pair: fn(&Value, &Value) -> Option<Value>) -> Value {
    let mut combined: Vec<Value> = Vec::new();
    for part in parts {
        if let Some(last) = combined.last_mut()
            && let Some(both) = each_with_each(last, &part, pair)
        {
            *last = both;
        } else {
            combined.push(part);
        }
    }
    if combined.len() <= 1 {
        return combined.pop().unwrap_or(Value::Text(String::new()));
    }
    // Next to an unknown name, the bare folder would pass for the path that is meant.
    combined.retain(|part| !matches!(part, Value::Path(_, way) if way.trim_matches(['.', '/']).is_empty()));
    Value::Unknown { line, parts: combined }
}

fn each_with_each(left: &Value, right: &Value, pair: fn(&Value, &Value) -> Option<Value>) -> Option<Value> {
    if left.alternatives().len() * right.alternatives().len() > MOST_ALTERNATIVES {
        return None;
    }
    let is_long =
        |value: &Value| matches!(value, Value::Text(text) | Value::Path(_, text) if text.len() > LONGEST_TEXT);
    if left.alternatives().iter().chain(right.alternatives()).any(is_long) {
        return None;
    }
    let mut results = Vec::new();
    for start in left.alternatives() {
        for end in right.alternatives() {
            results.push(pair(start, end)?);
        }
    }
    Some(Value::any_of(results))
}
