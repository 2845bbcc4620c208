//! `graph` and `report`.

use std::path::PathBuf;

use probe_answers::Project;
use probe_answers::picture::{Collapse, Request};
use probe_cache::durable;
use serde_json::json;

use crate::arguments::{Format, answers};
use crate::presenting::{file_argument, present};
use crate::{Answer, Error, terminal};

/// Mermaid's default `maxEdges`.
const MOST_MERMAID_EDGES: usize = 500;

pub(super) fn graph(project: &Project, format: Format, arguments: &answers::Graph) -> Result<Answer, Error> {
    let collapse = match (arguments.collapse, arguments.folder_depth) {
        (None, None) => Collapse::Files,
        (Some(answers::Collapse::Packages), None) => Collapse::Packages,
        (Some(answers::Collapse::Packages), _) => {
            return Err(Error::usage("--folder-depth is for --collapse folders; leave one of them out"));
        }
        (_, depth) => Collapse::Folders(depth.unwrap_or(usize::MAX)),
    };
    let focus = arguments
        .focus
        .as_deref()
        .map(|file| file_argument(project, file))
        .transpose()?
        .map(|file| (file, arguments.depth));
    let request = Request { collapse, focus, externals: arguments.externals, types: arguments.types.get() };
    let answer = project.now()?.picture(&request)?.limit(arguments.limit);
    present(&answer, format, if format == Format::Mermaid { probe_render::mermaid } else { probe_render::dot })?;
    if format == Format::Mermaid && answer.body.edges.len() > MOST_MERMAID_EDGES {
        let edges = answer.body.edges.len();
        terminal::warn(&format!(
            "Mermaid draws at most {MOST_MERMAID_EDGES} edges by default, and this has {edges}; try --collapse, --focus or --limit"
        ));
    }
    Ok(Answer::Yes)
}

pub(super) fn report(project: &Project, format: Format, output: Option<PathBuf>) -> Result<Answer, Error> {
    let overview = project.overview()?;
    let places = project.places();
    let page = project.secrets().mask(probe_render::html(&overview));
    let file = output.unwrap_or_else(|| places.output.join("report.html"));
    if file.as_os_str() == "-" {
        terminal::print_raw(&page)?;
    } else {
        let whole = std::path::absolute(&file).map_err(Error::usage)?;
        let written = durable::write(&whole, page.as_bytes());
        written.map_err(|error| {
            Error::usage(format!("cannot write {}: {}; give another --output", file.display(), error.kind()))
        })?;
        let shown = probe_os::with_slashes(whole.strip_prefix(&places.root).unwrap_or(&whole));
        match format {
            Format::Json => terminal::print_json(&json!({ "path": shown }))?,
            _ => terminal::print(&format!("Wrote {}\n", terminal::inert(&whole.to_string_lossy())))?,
        }
    }
    let failures = &overview.check.body.failures;
    failures
        .iter()
        .for_each(|failure| terminal::error(&format!("{} did not finish: {}", failure.probe, failure.message)));
    Ok(failures.is_empty().into())
}
