//! A structural diff as lines.

use probe_answers::diff::{Delta, Diff, ExportedName, FileEdge, PackageLink};
use probe_sdk::facts::{ExportKind, Resolution};
use probe_sdk::{Finding, Severity};
use probe_source::{ChangeKind, FileChange};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Added,
    Removed,
    Changed,
}

impl Sign {
    pub fn letter(self) -> char {
        match self {
            Self::Added => '+',
            Self::Removed => '-',
            Self::Changed => '~',
        }
    }
}

pub struct Section {
    pub title: &'static str,
    pub lines: Vec<(Sign, String)>,
}

/// The most telling first.
pub fn sections(diff: &Diff) -> [Section; 6] {
    let link = |link: &PackageLink| {
        let how = match (link.declared, link.imported) {
            (true, true) => "",
            (true, false) => " (declared only)",
            _ => " (imported only)",
        };
        format!("{} -> {}{how}", link.from, link.to)
    };
    let exports = |public: bool| {
        let of_side = |names: &[ExportedName]| names.iter().filter(|name| name.public == public).cloned().collect();
        lines(&Delta { added: of_side(&diff.exports.added), removed: of_side(&diff.exports.removed) }, export_line)
    };
    [
        Section { title: "Findings", lines: finding_lines(&diff.findings) },
        Section { title: "Package edges", lines: lines(&diff.package_edges, link) },
        Section { title: "Public API", lines: exports(true) },
        Section { title: "Import edges", lines: edge_lines(&diff.edges) },
        Section { title: "Exports", lines: exports(false) },
        Section { title: "Files", lines: file_lines(&diff.files) },
    ]
}

fn export_line(export: &ExportedName) -> String {
    let kind = if export.kind == ExportKind::Type { "type " } else { "" };
    let importers = match &export.still_imported_by[..] {
        [] => String::new(),
        [only] => format!(" (still imported by {only})"),
        [first, others @ ..] => format!(" (still imported by {first} and {} more)", others.len()),
    };
    format!("{}:{} {kind}{}{importers}", export.path, export.line, export.name)
}

/// Those that were only edited come last.
pub fn file_lines(changes: &[FileChange]) -> Vec<(Sign, String)> {
    let (edited, others): (Vec<_>, Vec<_>) = changes.iter().partition(|change| change.kind == ChangeKind::Modified);
    others.into_iter().chain(edited).map(file_line).collect()
}

pub fn file_line(change: &FileChange) -> (Sign, String) {
    match (change.kind, &change.from) {
        (_, Some(from)) => (Sign::Changed, format!("{from} -> {}", change.path)),
        (ChangeKind::Added, _) => (Sign::Added, change.path.clone()),
        (ChangeKind::Deleted, _) => (Sign::Removed, change.path.clone()),
        _ => (Sign::Changed, change.path.clone()),
    }
}

pub fn finding_lines(findings: &Delta<Finding>) -> Vec<(Sign, String)> {
    let mut findings = findings.clone();
    findings.added.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    lines(&findings, |finding| {
        let severity = match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            _ => "info",
        };
        format!("{}:{} {severity}[{}]: {}", finding.path, finding.line.unwrap_or(1), finding.rule, finding.message)
    })
}

pub fn edge_lines(edges: &Delta<FileEdge>) -> Vec<(Sign, String)> {
    lines(edges, |edge| {
        let remark = match edge.resolution {
            Resolution::Unresolved => " (unresolved)",
            _ if edge.type_only => " (types only)",
            _ => "",
        };
        format!("{}:{} -> {}{remark}", edge.from, edge.line, edge.to)
    })
}

fn lines<T>(delta: &Delta<T>, describe: impl Fn(&T) -> String) -> Vec<(Sign, String)> {
    let signed = [(Sign::Added, &delta.added), (Sign::Removed, &delta.removed)];
    signed
        .into_iter()
        .flat_map(|(sign, items)| items.iter().map(move |item| (sign, item)))
        .map(|(sign, item)| (sign, describe(item)))
        .collect()
}
