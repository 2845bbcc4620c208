//! A structural diff as Markdown for a comment on a pull request. It leads with what a reviewer must not miss.

use std::collections::BTreeSet;

use probe_answers::diff::{Delta, Diff, FileEdge};
use probe_answers::purpose::Purpose;
use probe_answers::{Answer, Listing};
use probe_sdk::{Severity, text};

use crate::{Section, Sign, edge_lines, inert, sections};

/// It keeps a comment far below the 65,536 characters that GitHub takes.
pub(crate) const WIDEST_LINE: usize = 240;
const SIGNS: [Sign; 3] = [Sign::Added, Sign::Removed, Sign::Changed];

/// A verdict, a table of counts, and at most `limit` lines of each sign in each section.
///
/// All that comes from the repository stands in code blocks, one line each and after a sign, so it
/// can neither close the block nor mention anyone.
pub fn markdown(answer: &Answer<Diff>, limit: usize) -> String {
    let diff = &answer.body;
    let head = diff.head.map_or_else(|| "the work tree".to_owned(), |head| format!("`{}`", head.short()));
    let mut text = format!("### Structure from `{}` to {head}\n\n", diff.base.short());
    if diff.count() == 0 {
        return text + "Nothing differs.\n";
    }
    let sections = ranked_sections(diff);
    text += &verdict(diff);
    text += "\n\n| | added | removed | changed |\n|---|--:|--:|--:|\n";
    for (section, _) in &sections {
        let counts = SIGNS.map(|sign| match with_sign(section, sign).len() {
            0 => String::new(),
            count => count.to_string(),
        });
        text += &format!("| {} | {} |\n", section.title, counts.join(" | "));
    }
    for (section, is_open) in &sections {
        text += &block(section, *is_open, limit);
    }
    if let Some(first) = answer.unseen.first() {
        let place = first.path.as_deref().map(|path| format!("{path}: ")).unwrap_or_default();
        let places = text::count(answer.unseen_total, "place");
        let spot = inert(&(place + &first.message));
        text += &format!("\n{places} could not be seen in full, such as:\n\n```text\n- {spot:.WIDEST_LINE$}\n```\n");
    }
    text
}

/// The sections that have lines, each with whether it is open from the start.
fn ranked_sections(diff: &Diff) -> Vec<(Section, bool)> {
    let edges = |title: &'static str, of_shipped_code: bool| {
        let chosen = |edges: &[FileEdge]| {
            let mut chosen: Vec<FileEdge> =
                edges.iter().filter(|edge| (edge.purpose == Purpose::Shipped) == of_shipped_code).cloned().collect();
            chosen.sort_by_key(FileEdge::rank);
            chosen
        };
        Section {
            title,
            lines: edge_lines(&Delta { added: chosen(&diff.edges.added), removed: chosen(&diff.edges.removed) }),
        }
    };
    let [findings, package_edges, public_api, _, exports, files] = sections(diff);
    let all = [
        (findings, true),
        (public_api, true),
        (package_edges, true),
        (edges("Import edges", true), false),
        (exports, false),
        (files, false),
        (edges("Import edges of tests, configs and examples", false), false),
    ];
    all.into_iter().filter(|(section, _)| !section.lines.is_empty()).collect()
}

/// One sentence of counts.
fn verdict(diff: &Diff) -> String {
    let new = |severity: Severity| diff.findings.added.iter().filter(|finding| finding.severity == severity).count();
    let [came, went] = [&diff.exports.added, &diff.exports.removed]
        .map(|names| BTreeSet::from_iter(names.iter().filter(|name| name.public).map(|name| &name.name)));
    let outside =
        diff.edges.added.iter().filter(|edge| edge.changes_packages_in_use && edge.purpose == Purpose::Shipped);
    let links = &diff.package_edges;
    let new_links = links
        .added
        .iter()
        .filter(|link| !links.removed.iter().any(|old| (&old.from, &old.to) == (&link.from, &link.to)));
    let counts = [
        (new(Severity::Error), "new error", ""),
        (new(Severity::Warning), "new warning", ""),
        (went.difference(&came).count(), "name", " removed from the public API"),
        (came.difference(&went).count(), "name", " added to the public API"),
        (new_links.count(), "new link", " between packages"),
        (
            outside.map(|edge| &edge.to).collect::<BTreeSet<_>>().len(),
            "outside package",
            " imported for the first time",
        ),
        (diff.findings.removed.len(), "finding", " resolved"),
    ];
    let notable = counts.iter().filter(|(count, ..)| *count > 0);
    let notable: Vec<String> = notable.map(|(count, noun, rest)| text::count(*count, noun) + rest).collect();
    let files = text::count(diff.files.len(), "file");
    if notable.is_empty() {
        format!("{files} changed, with no new error or warning, and no public name or link between packages added.")
    } else {
        format!("**{}.** {files} changed.", notable.join(", "))
    }
}

fn with_sign(section: &Section, sign: Sign) -> Vec<&String> {
    section.lines.iter().filter(|(own, _)| *own == sign).map(|(_, line)| line).collect()
}

fn block(section: &Section, is_open: bool, limit: usize) -> String {
    let open = if is_open { " open" } else { "" };
    let mut text = format!("\n<details{open}><summary>{}</summary>\n\n```diff\n", section.title);
    // A name that goes breaks its users.
    let signs = if section.title == "Public API" { [Sign::Removed, Sign::Added, Sign::Changed] } else { SIGNS };
    for sign in signs {
        let lines = with_sign(section, sign);
        let letter = sign.letter();
        text.extend(lines.iter().take(limit).map(|line| format!("{letter} {:.WIDEST_LINE$}\n", inert(line))));
        text.extend((lines.len() > limit).then(|| format!("{letter} and {} more\n", lines.len() - limit)));
    }
    text + "```\n\n</details>\n"
}
