//! JSON and YAML files as people write them. A mistake is one diagnostic with its line.

use jsonc_parser::ParseOptions;
use probe_formats::yaml::{self, Duplicates};
pub(crate) use probe_formats::yaml::{entries, strings as nested_strings};
use probe_sdk::text::Positions;
use probe_sdk::{BlindSpotKind, Context, Diagnostic, ReadError};
use serde_json::{Map, Value};

/// What could be read of a file, and what is wrong with it. The value is an object, or else null. Such files
/// configure their folder, so if nothing could be read, the fault has that folder as its scope.
#[derive(Debug, Default, Clone)]
pub(crate) struct Document {
    pub value: Value,
    pub fault: Option<Diagnostic>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    Json,
    /// With comments and trailing commas. An empty file is an empty object.
    Jsonc,
    /// Every scalar is read as a string, so that the version `1.10` stays what it is.
    Yaml,
}

impl Document {
    pub(crate) fn parse(path: &str, text: Result<String, ReadError>, syntax: Syntax) -> Self {
        let text = match text {
            Ok(text) => text,
            Err(error) => return Self::unread(path, error.into()),
        };
        let parsed = if syntax == Syntax::Yaml { last_yaml_document(&text) } else { json(&text, syntax) };
        let (value, (line, cause)) = match parsed {
            Ok(value @ Value::Object(_)) => return Self { value, fault: None },
            Ok(Value::Null) if syntax != Syntax::Json => return Self { value: Map::new().into(), fault: None },
            Ok(_) => (None, (1, "it must hold an object".to_owned())),
            // Most mistakes are one comma, and what the rest of the file says is still true.
            Err(fault) if syntax != Syntax::Yaml => {
                (jsonc_parser::parse_to_serde_value(&text, &ParseOptions::default()).ok(), fault)
            }
            Err(fault) => (None, fault),
        };
        let language = if syntax == Syntax::Yaml { "YAML" } else { "JSON" };
        let fault = Diagnostic::new("malformed-file", format!("invalid {language} on line {line}: {cause}"));
        let fault = fault.path(path).line(line as u32).blind(BlindSpotKind::Malformed);
        match value.filter(Value::is_object) {
            Some(value) => Self { value, fault: Some(fault) },
            None => Self::unread(path, fault),
        }
    }

    fn unread(path: &str, fault: Diagnostic) -> Self {
        Self { value: Value::Null, fault: Some(fault.scope([probe_sdk::path::parent(path)])) }
    }

    /// Reports the first of `fields` that is there but is no object. An empty one passes in any form.
    pub(crate) fn with_objects(mut self, cx: &Context, path: &str, fields: &[&str]) -> Self {
        let is_wrong = |value: &Value| {
            !value.is_object()
                && !value.is_null()
                && value != ""
                && value.as_array().is_none_or(|list| !list.is_empty())
        };
        if let Some(field) = fields.iter().find(|field| self.fault.is_none() && is_wrong(&self.value[field])) {
            let text = cx.read_text(path).unwrap_or_default();
            let offset = text.find(&format!("\"{field}\"")).or(text.find(&format!("{field}:")));
            let line = Positions::new(&text).at(offset.unwrap_or(0)).0;
            self.fault = Some(
                Diagnostic::new("malformed-file", format!("`{field}` on line {line} must be an object"))
                    .path(path)
                    .line(line)
                    .blind(BlindSpotKind::Malformed),
            );
        }
        self
    }
}

/// The strings of a list, or the one string that stands for a list.
pub(crate) fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}

fn json(text: &str, syntax: Syntax) -> Result<Value, (usize, String)> {
    if let Ok(value) = serde_json::from_str(text) {
        return Ok(value);
    }
    let options = ParseOptions {
        allow_comments: syntax == Syntax::Jsonc,
        allow_trailing_commas: syntax == Syntax::Jsonc,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    jsonc_parser::parse_to_serde_value(text, &options).map_err(|error| (error.line_display(), error.kind().to_string()))
}

/// Of several documents the last counts: pnpm puts its own packages' lock before the project's.
fn last_yaml_document(text: &str) -> Result<Value, (usize, String)> {
    let documents = yaml::load(text, Duplicates::Refuse).map_err(|error| (error.line as usize, error.cause))?;
    Ok(documents.into_iter().rfind(|document| !document.is_null()).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(text: &str, syntax: Syntax) -> (Value, Option<u32>) {
        let document = Document::parse("file", Ok(text.to_owned()), syntax);
        (document.value, document.fault.and_then(|fault| fault.line))
    }

    #[test]
    fn a_mistake_has_a_line_and_keeps_what_can_be_read() {
        let text = "{\n  \"a\": 1,\n}";
        assert_eq!(parse(text, Syntax::Jsonc), (json!({ "a": 1 }), None));
        assert_eq!(parse(text, Syntax::Json), (json!({ "a": 1 }), Some(2)));
        assert_eq!(parse("{\n\n  \"a\": [", Syntax::Jsonc), (Value::Null, Some(3)));
        assert_eq!(parse(&"[".repeat(100_000), Syntax::Json), (Value::Null, Some(1)));
        assert_eq!(parse("// nothing", Syntax::Jsonc), (json!({}), None));
        assert_eq!(parse("a: 1\nb: 'x", Syntax::Yaml), (Value::Null, Some(2)));
    }
}
