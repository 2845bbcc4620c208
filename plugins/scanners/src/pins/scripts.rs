//! Python scripts that declare their dependencies in a `# /// script` comment (PEP 723).

use probe_sdk::prelude::*;
use probe_sdk::text;
use serde_json::Value;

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

/// For each such script, its lock if it has one, or else the script itself.
pub(crate) fn with_dependencies(cx: &Context) -> Vec<&str> {
    let candidates = cx.files(&Select::extensions(["py", "pyw", ""]));
    let mut found = Vec::new();
    for (script, has_dependencies) in candidates.iter().zip(cx.extract(&HasDependencies, &candidates)) {
        if has_dependencies.unwrap_or_default() {
            found.push(cx.resolve(&format!("{script}{LOCK_ENDING}")).unwrap_or(script));
        }
    }
    found
}

/// Each with the line on which the comment starts. `None` if that is not valid TOML.
pub(super) fn requirements_in(content: &str) -> Option<Vec<(u32, String)>> {
    let mut lines = (1..).zip(text::lines(content).map(str::trim_end));
    let Some((start, _)) = lines.find(|(_, line)| *line == START) else { return Some(Vec::new()) };
    let comment: Vec<&str> = lines.map(|(_, line)| line).take_while(|line| line.starts_with('#')).collect();
    // A comment that is not closed is no metadata.
    let Some(end) = comment.iter().rposition(|line| *line == END) else { return Some(Vec::new()) };
    let table: Vec<&str> = comment[..end].iter().map(|line| &line[1..]).collect();
    let metadata: Value = toml::from_str(&table.join("\n")).ok()?;
    Some(items(&metadata["dependencies"]).map(|requirement| (start, string(requirement).to_owned())).collect())
}
