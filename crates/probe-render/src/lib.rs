//! Answers in the formats of other tools. In every one, names and code from the repository stay text.

mod brief;
mod comment;
mod drawings;
mod findings;
mod job_outputs;
pub mod patch;
mod structure;
mod test_runs;

pub use brief::{brief_json, brief_markdown};
pub use comment::markdown;
pub use drawings::{dot, mermaid};
pub use findings::{annotations, sarif};
pub use job_outputs::job_outputs;
use probe_answers::overview::Overview;
pub use structure::{Section, Sign, edge_lines, file_line, file_lines, finding_lines, sections};
pub use test_runs::{TestList, run_markdown, selection_markdown, test_lists, test_verdict};

/// Makes text safe to show: control characters, and those that reorder a line, are written as escapes.
pub fn inert(text: &str) -> String {
    let is_active =
        |letter: char| letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_active) {
        return text.to_owned();
    }
    text.chars()
        .map(|letter| if is_active(letter) { letter.escape_default().to_string() } else { letter.into() })
        .collect()
}

/// The report: one page that needs nothing else. Its script builds it from the data, as text nodes only.
pub fn html(overview: &Overview) -> String {
    // Without `<`, nothing in the data can end its element.
    let data = serde_json::to_string(overview).expect("an overview serialises").replace('<', "\\u003c");
    let scripts = [
        include_str!("../report/dom.js"),
        include_str!("../report/data.js"),
        include_str!("../report/address.js"),
        include_str!("../report/controls.js"),
        include_str!("../report/rows.js"),
        include_str!("../report/health.js"),
        include_str!("../report/links.js"),
        include_str!("../report/layout.js"),
        include_str!("../report/curves.js"),
        include_str!("../report/drawing.js"),
        include_str!("../report/package.js"),
        include_str!("../report/graph.js"),
        include_str!("../report/file.js"),
        include_str!("../report/files.js"),
        include_str!("../report/cycles.js"),
        include_str!("../report/findings.js"),
        include_str!("../report/unused.js"),
        include_str!("../report/owners.js"),
        include_str!("../report/page.js"),
    ];
    format!(
        include_str!("../report/page.html"),
        style = concat!(include_str!("../report/page.css"), include_str!("../report/graph.css")),
        data = data,
        script = scripts.concat()
    )
}
