//! The workflows in .github/workflows, and the actions that a repository has itself.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use probe_formats::yaml::{Duplicates, entries, items, strings};
use probe_sdk::path;
use probe_sdk::prelude::*;
use regex_lite::Regex;
use serde_json::{Map, Value};

use super::{Job, Malformed, Pipeline, Step, Work, load, pattern, text};

const FOLDER: &str = ".github/workflows";
const EXTENSIONS: [&str; 2] = ["yml", "yaml"];
pub(crate) const ACTION_FILES: [&str; 2] = ["action.yml", "action.yaml"];

static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\$\{\{(.*?)\}\}"));
/// The `secrets` context, with a name if that is written out.
static SECRET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:^|[^\w.'-])secrets(?:\.([\w-]+)|\[\s*'([\w-]+)'\s*\]|\s*[\[)])"));

#[derive(Serialize, Deserialize)]
pub(crate) struct Document {
    pub(crate) text: String,
    /// `None` if it is empty. An action is a pipeline of one job.
    pub(crate) pipeline: Result<Option<Pipeline>, Malformed>,
}

impl Document {
    pub(crate) fn pipeline(&self) -> Option<&Pipeline> {
        self.pipeline.as_ref().ok()?.as_ref()
    }
}

pub(crate) fn is_workflow(file: &str) -> bool {
    path::parent(file) == FOLDER && EXTENSIONS.contains(&path::extension(file))
}

pub(crate) fn workflows(cx: &Context) -> Vec<&str> {
    let mut files = cx.files(&Select::extensions(EXTENSIONS).under(FOLDER));
    files.retain(|file| is_workflow(file));
    files
}

/// The workflow or the action in `file`. The probes of a run share its parse.
pub(crate) fn read(cx: &Context, file: &str) -> Result<Arc<Document>, ReadError> {
    let reader = if is_workflow(file) { Reader::Workflow } else { Reader::Action };
    cx.extract_shared(&reader, &[file]).remove(0)
}

/// A workflow as it was before a change.
pub(crate) fn parse_workflow(text: &str) -> Option<Pipeline> {
    load(text, Duplicates::Refuse).ok()?.map(workflow)
}

#[derive(Serialize)]
enum Reader {
    Workflow,
    Action,
}

impl Extractor for Reader {
    type Facts = Document;

    fn extract(&self, source: &Source<'_>) -> Document {
        let interpret = match self {
            Self::Workflow => workflow,
            Self::Action => action,
        };
        let document = load(source.text(), Duplicates::Refuse);
        Document { text: source.text().to_owned(), pipeline: document.map(|document| document.map(interpret)) }
    }

    fn may_cache(&self, _: &Source<'_>, _: &Document) -> bool {
        false
    }
}

fn workflow(mut settings: Value) -> Pipeline {
    let definitions = match take(&mut settings, "jobs") {
        Value::Object(definitions) => definitions,
        _ => Map::new(),
    };
    let events = &settings["on"];
    let mut triggers = texts(events);
    triggers.extend(entries(events).map(|(event, _)| event.clone()));
    let shell = default_shell(&settings);
    Pipeline {
        name: text(&settings["name"]),
        triggers,
        follows: texts(&events["workflow_run"]["workflows"]),
        secrets: secrets(&settings["env"]),
        jobs: definitions.into_iter().map(|(id, definition)| job(id, definition, shell)).collect(),
        settings,
    }
}

fn action(mut settings: Value) -> Pipeline {
    let runs = job(String::new(), take(&mut settings, "runs"), None);
    Pipeline { jobs: vec![runs], settings, ..Pipeline::default() }
}

fn job(id: String, mut settings: Value, shell: Option<&str>) -> Job {
    let secrets = secrets(&settings);
    let written = take(&mut settings, "steps");
    let shell = default_shell(&settings).or(shell);
    let mut steps: Vec<Step> = Vec::new();
    if let Some(called) = text(&settings["uses"]) {
        steps.push(Work::Pipeline(called).into());
    } else if !written.is_array() {
        steps.push(Work::Unknown.into());
    }
    steps.extend(items(&written).iter().map(|step| Step { work: work(step, shell), settings: step.clone() }));
    let name = text(&settings["name"]);
    Job { id, name, needs: texts(&settings["needs"]), secrets, steps, settings, ..Job::default() }
}

fn work(step: &Value, shell: Option<&str>) -> Work {
    if let Some(text) = text(&step["run"]) {
        return Work::Script { text, shell: step["shell"].as_str().or(shell).map(str::to_owned) };
    }
    let Some(name) = text(&step["uses"]) else { return Work::Unknown };
    let inputs = entries(&step["with"]).filter_map(|(input, value)| Some((input.clone(), text(value)?)));
    Work::Action { name, inputs: inputs.collect() }
}

fn default_shell(settings: &Value) -> Option<&str> {
    settings["defaults"]["run"]["shell"].as_str()
}

fn take(mapping: &mut Value, key: &str) -> Value {
    mapping.as_object_mut().and_then(|mapping| mapping.shift_remove(key)).unwrap_or_default()
}

fn texts(list: &Value) -> Vec<String> {
    items(list).iter().filter_map(text).collect()
}

/// Those that a job or an environment names.
fn secrets(part: &Value) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    if part["secrets"] == "inherit" {
        names.insert("*".to_owned());
    }
    for text in strings(part).into_iter().filter(|text| text.contains("${{")) {
        for expression in EXPRESSION.captures_iter(text) {
            for secret in SECRET.captures_iter(&expression[1]) {
                names.insert(secret.get(1).or(secret.get(2)).map_or("*", |name| name.as_str()).to_owned());
            }
        }
    }
    names
}
