//! Turns a tool's config into a [`Value`] without running it. Whatever reads a setting asks that value.
//!
//! The evaluator follows constants, spreads, the file's own functions and Node's path functions. It takes both sides of
//! every condition. What it cannot work out keeps the values that went into it, so that a reader that wants a wide
//! answer still finds the strings, and one that wants a narrow answer knows that it has none.

mod evaluator;
mod queries;
#[cfg(test)]
mod tests;
mod value;

use std::sync::Arc;

use probe_formats::yaml::{self, Duplicates};
use probe_sdk::BlindSpotKind;
use probe_sdk::prelude::*;
use probe_sdk::text::Positions;

pub(crate) use self::queries::Setting;
pub(crate) use self::value::{Base, Call, Reference, Value};
use crate::project::roles;
use crate::syntax::{Dialect, SCRIPT_EXTENSIONS, Syntax, with_tree};

/// One evaluated file. It does not know its own path, and does not look into the files that it imports.
#[derive(Debug, Default)]
pub(crate) struct Module {
    /// An object with each export. `module.exports` and the content of a JSON, YAML or TOML file are `default`.
    pub(crate) exports: Value,
    /// A list of what reaches no export but may have an effect, such as `config.alias.set("@", "./src")`.
    pub(crate) effects: Value,
    /// The specifiers of the modules that it takes values from.
    pub(crate) imports: Vec<String>,
}

impl Module {
    pub(crate) fn of_json(json: &serde_json::Value) -> Self {
        Self::exporting(Value::of_json(json))
    }

    fn exporting(value: Value) -> Self {
        Self { exports: Value::object_with("default", value), ..Self::default() }
    }

    /// What the default export may be.
    pub(crate) fn default_export(&self) -> Vec<&Value> {
        self.exports.at("default")
    }

    /// Every property in the file, at any depth.
    pub(crate) fn settings(&self) -> Vec<Setting<'_>> {
        let mut settings = self.exports.settings();
        settings.extend(self.effects.settings());
        settings
    }

    /// Every call that was not worked out, at any depth.
    pub(crate) fn calls(&self) -> Vec<&Call> {
        let mut calls = self.exports.calls();
        calls.extend(self.effects.calls());
        calls
    }

    /// Every string in the file's values.
    pub(crate) fn strings(&self) -> Vec<String> {
        [self.exports.strings(), self.effects.strings()].concat()
    }

    /// What another file gets by `reference`. An import of a CommonJS module finds its names on the default export.
    pub(crate) fn imported(&self, reference: &Reference) -> Vec<&Value> {
        let mut found = self.default_export();
        found.push(&self.exports);
        for member in &reference.members {
            found = found.into_iter().flat_map(|value| value.at(member)).collect();
        }
        found
    }
}

/// Evaluates each file, once in a run. A file that cannot be read or parsed gives a blind spot.
pub(crate) fn read_all(cx: &Context, files: &[&str]) -> Vec<Result<Arc<Module>, Diagnostic>> {
    let mut modules = Vec::new();
    for (file, evaluated) in files.iter().zip(cx.extract_shared(&Evaluate, files)) {
        modules.push(evaluated.map_err(Diagnostic::from).and_then(|evaluated| match &evaluated.syntax_error_line {
            // A template for new projects has placeholders, and configures nothing where it stands.
            Some(line) if !roles::is_sample(file) => {
                let message = format!("it has a syntax error on line {line}, so its settings are not known");
                Err(Diagnostic::new("malformed-file", message).path(*file).line(*line).blind(BlindSpotKind::Malformed))
            }
            _ => Ok(evaluated.module.clone()),
        }));
    }
    modules
}

pub(crate) fn read(cx: &Context, file: &str) -> Result<Arc<Module>, Diagnostic> {
    read_all(cx, &[file]).remove(0)
}

#[derive(Serialize)]
struct Evaluate;

/// Configs hold secrets, so no field is ever stored. They are few and small, and are evaluated again in each run.
#[derive(Serialize, Deserialize)]
struct Evaluated {
    #[serde(skip)]
    module: Arc<Module>,
    #[serde(skip)]
    syntax_error_line: Option<u32>,
}

impl Extractor for Evaluate {
    type Facts = Evaluated;

    fn extract(&self, source: &Source<'_>) -> Evaluated {
        match evaluate(source.text(), source.extension()) {
            Ok(module) => Evaluated { module: Arc::new(module), syntax_error_line: None },
            Err(line) => Evaluated { module: Arc::default(), syntax_error_line: Some(line) },
        }
    }

    fn may_cache(&self, _: &Source<'_>, _: &Evaluated) -> bool {
        false
    }
}

/// Fails with the line of a syntax error. A file in any other format has no settings.
fn evaluate(text: &str, extension: &str) -> Result<Module, u32> {
    let line_at = |offset: usize| Positions::new(text).at(text.floor_char_boundary(offset)).0;
    match extension {
        _ if SCRIPT_EXTENSIONS.contains(&extension) => script(text, Dialect::of_extension(extension)).map_err(line_at),
        "yml" | "yaml" | "taprc" => {
            let documents = yaml::load(text, Duplicates::Refuse).map_err(|error| error.line)?;
            Ok(Module::of_json(&documents.into_iter().next().unwrap_or_default()))
        }
        "toml" => match toml::from_str(text) {
            Ok(table) => Ok(Module::of_json(&table)),
            Err(error) => Err(line_at(error.span().map_or(0, |span| span.start))),
        },
        // Babel and others take JSON5, which is a subset of JavaScript. The list allows for an empty file.
        _ if extension.starts_with("json") || extension.ends_with("rc") => {
            const START: &str = "export default [";
            let module = script(&format!("{START}{text}\n][0]"), Dialect::JavaScript);
            module.map_err(|offset| line_at(offset.saturating_sub(START.len())))
        }
        _ => Ok(Module::default()),
    }
}

/// Fails with the offset of a syntax error.
fn script(code: &str, dialect: Dialect) -> Result<Module, usize> {
    with_tree(code, dialect, |tree| match &tree.syntax {
        Syntax::Mended(unparsed) => Err(unparsed.offset),
        Syntax::Valid | Syntax::Forgiven => Ok(evaluator::evaluate(tree.program, tree.scoping())),
    })
}
