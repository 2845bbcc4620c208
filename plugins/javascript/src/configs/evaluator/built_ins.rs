//! The functions of JavaScript and of Node that configs build paths, lists and objects with.

use super::expressions::{object_of, spread_items, spread_properties};
use super::{Evaluator, strings};
use crate::configs::value::{Base, Call, Property, Value};

impl Evaluator<'_> {
    /// What the call gives if its function is one of those, and else the call itself.
    pub(super) fn apply(&mut self, call: Call, is_method: bool) -> Value {
        match built_in_name(&call, is_method) {
            Some(name) => self.built_in(&name, call),
            None => method_of_a_value(call),
        }
    }

    fn built_in(&mut self, name: &str, mut call: Call) -> Value {
        let line = call.line;
        let last_name = name.rsplit('.').next().unwrap_or(name);
        let is_of_the_repository = call.specifier().is_some_and(|specifier| specifier.starts_with('.'));
        // By convention `defineConfig` and its kin only give their argument a type.
        let only_adds_a_type = last_name.starts_with("define") && !is_of_the_repository;
        let keeps_a_path = matches!(last_name, "fileURLToPath" | "pathToFileURL" | "normalizePath" | "realpathSync");
        match (name, &mut call.arguments[..]) {
            ("require", [Value::Text(specifier)]) => self.imported(specifier, None),
            ("require.resolve" | "import.meta.resolve", [Value::Text(way)]) if way.starts_with('.') => {
                strings::resolve(vec![strings::own_folder(), Value::Text(way.clone())], line)
            }
            ("process.cwd", _) => Value::Path(Base::WorkingFolder, ".".to_owned()),
            ("path.join", _) => strings::join(call.arguments, line),
            ("path.resolve", _) => strings::resolve(call.arguments, line),
            ("path.dirname", [path @ Value::Path(..)]) => {
                strings::join(vec![std::mem::take(path), Value::Text("..".to_owned())], line)
            }
            ("path.normalize" | "Object.freeze", [only]) => std::mem::take(only),
            (_, [only]) if only_adds_a_type || keeps_a_path => std::mem::take(only),
            ("Object.assign", _) => object_of(call.arguments.into_iter().flat_map(spread_properties).collect()),
            ("Object.keys" | "Object.values" | "Object.entries", [Value::Object(properties)]) => {
                Value::List(properties.drain(..).map(|property| listed(property, last_name, line)).collect())
            }
            ("Object.fromEntries", [Value::List(pairs)]) => {
                object_of(pairs.drain(..).flat_map(|pair| properties_of_pair(pair, line)).collect())
            }
            _ => Value::Call(Box::new(call)),
        }
    }
}

pub(super) fn is_a_list(value: &Value) -> bool {
    value.alternatives().iter().any(|alternative| matches!(alternative, Value::List(_)))
}

/// The full name of a global or imported function, such as `path.join`, however it is imported.
fn built_in_name(call: &Call, is_method: bool) -> Option<String> {
    let Value::Outside(reference) = &call.receiver else { return None };
    let module = reference.specifier.as_deref().map(|specifier| match specifier.trim_start_matches("node:") {
        "path/posix" | "pathe" | "upath" => "path",
        other => other,
    });
    let members = reference.members.iter().map(String::as_str).filter(|name| !matches!(*name, "default" | "posix"));
    let names: Vec<&str> = module.into_iter().chain(members).chain(is_method.then_some(call.name.as_str())).collect();
    Some(names.join("."))
}

fn method_of_a_value(call: Call) -> Value {
    let is_a_path = matches!(call.receiver, Value::Path(..));
    let is_a_backslash = |pattern: &Value| match pattern {
        Value::Regex(source) | Value::Text(source) => source.chars().all(|letter| letter == '\\'),
        _ => false,
    };
    match call.name.as_str() {
        "toString" if is_a_path => call.receiver,
        // Configs turn the separators of Windows into slashes.
        "replace" | "replaceAll" if is_a_path && is_a_backslash(call.argument(0)) => call.receiver,
        "filter" | "slice" if is_a_list(&call.receiver) => Value::List(spread_items(call.receiver.or_nothing())),
        "flat" if is_a_list(&call.receiver) => {
            Value::List(spread_items(call.receiver).into_iter().flat_map(spread_items).collect())
        }
        "concat" if is_a_list(&call.receiver) => {
            Value::List(std::iter::once(call.receiver).chain(call.arguments).flat_map(spread_items).collect())
        }
        _ => Value::Call(Box::new(call)),
    }
}

/// What `Object.keys`, `Object.values` or `Object.entries` makes of a property.
fn listed(property: Property, function: &str, line: u32) -> Value {
    let item = match (property.key, function) {
        (None, _) => Value::Unknown { line, parts: vec![property.value] },
        (Some(key), "keys") => Value::Text(key),
        (Some(_), "values") => property.value,
        (Some(key), _) => Value::List(vec![Value::Text(key), property.value]),
    };
    if property.is_certain { item } else { item.or_nothing() }
}

fn properties_of_pair(pair: Value, line: u32) -> Vec<Property> {
    let is_certain = pair.alternatives().len() == 1;
    let mut properties = Vec::new();
    for mut alternative in pair.into_alternatives() {
        if let Value::List(items) = &mut alternative
            && let [Value::Text(key), value] = &mut items[..]
        {
            properties.push(Property { key: Some(std::mem::take(key)), value: std::mem::take(value), is_certain });
        } else if alternative != Value::Nothing {
            properties.push(Property::spread(Value::Unknown { line, parts: vec![alternative] }));
        }
    }
    properties
}
