//! Loads a pipeline's file, or says why its jobs are not known.

use probe_formats::yaml::{self, Duplicates};
use probe_sdk::BlindSpotKind;
use probe_sdk::prelude::*;
use probe_sdk::serde_json::Value;

/// The file's last document, since GitLab allows a header before it. Otherwise it adds a blind spot to `notes`.
pub(crate) fn load(cx: &Context, file: &str, duplicates: Duplicates, notes: &mut Vec<Diagnostic>) -> Option<Value> {
    let text = cx.read_text(file).map_err(|error| notes.push(error.into())).ok()?;
    match yaml::load(&text, duplicates) {
        Ok(documents) => documents.into_iter().rfind(Value::is_object),
        Err(error) => {
            notes.push(unreadable(file, &error.cause).line(error.line));
            None
        }
    }
}

pub(crate) fn unreadable(file: &str, cause: &str) -> Diagnostic {
    let message = format!("it cannot be parsed, so its jobs are not known: {cause}");
    Diagnostic::new("malformed", message).path(file).blind(BlindSpotKind::Malformed)
}

pub(crate) fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}
