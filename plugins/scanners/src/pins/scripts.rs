//! Python scripts that declare their dependencies in a `# /// script` comment (PEP 723).

use probe_formats::requirements::{Requirement, normalized};
use probe_sdk::prelude::*;
use probe_sdk::text;
use serde_json::Value;

use crate::requirements::Required;
use crate::{items, string};

/// `uv lock --script` adds this to the script's name.
pub(super) const LOCK_ENDING: &str = ".lock";
const START: &str = "# /// script";
const END: &str = "# ///";

#[derive(Serialize)]
struct HasDependencies;

impl Extractor for HasDependencies {
    type Facts = bool;

    fn extract(&self, source: &Source<'_>) -> bool {
        source.text().contains(START) && requirements_in(source.text()).is_none_or(|found| !found.is_empty())
    }
}

/// For each such script, its lock if it has one, and the script itself unless that lock has all that it requires.
pub(crate) fn with_dependencies(cx: &Context) -> Vec<&str> {
    let candidates = cx.files(&Select::extensions(["py", "pyw", ""]));
    let mut found = Vec::new();
    for (script, has_dependencies) in candidates.iter().zip(cx.extract(&HasDependencies, &candidates)) {
        if has_dependencies.unwrap_or_default() {
            let lock = cx.resolve(&format!("{script}{LOCK_ENDING}"));
            found.extend(lock);
            if !lock.is_some_and(|lock| covers(cx, lock, script)) {
                found.push(script);
            }
        }
    }
    found
}

fn covers(cx: &Context, lock: &str, script: &str) -> bool {
    let [lock, script] = [lock, script].map(|file| cx.read_text(file).unwrap_or_default());
    let locked = super::formats::read("uv.lock", &lock).unwrap_or_default();
    let is_locked = |required: &Required| {
        required
            .requirement
            .as_ref()
            .is_some_and(|wanted| locked.iter().any(|pin| normalized(&pin.name) == wanted.name))
    };
    requirements_in(&script).is_some_and(|requirements| requirements.iter().all(is_locked))
}

/// Each with the line on which the comment starts. `None` if that is not valid TOML.
pub(super) fn requirements_in(content: &str) -> Option<Vec<Required>> {
    let mut lines = (1..).zip(text::lines(content).map(str::trim_end));
    let Some((start, _)) = lines.find(|(_, line)| *line == START) else { return Some(Vec::new()) };
    let comment: Vec<&str> = lines.map(|(_, line)| line).take_while(|line| line.starts_with('#')).collect();
    // A comment that is not closed is no metadata.
    let Some(end) = comment.iter().rposition(|line| *line == END) else { return Some(Vec::new()) };
    let table: Vec<&str> = comment[..end].iter().map(|line| &line[1..]).collect();
    let metadata: Value = toml::from_str(&table.join("\n")).ok()?;
    let required = |text: &Value| Required { line: start, requirement: Requirement::parse(string(text)) };
    Some(items(&metadata["dependencies"]).map(required).collect())
}
