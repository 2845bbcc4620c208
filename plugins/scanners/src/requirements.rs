//! pip's requirements files, reduced to what a scanner can check.

use probe_formats::requirements::{Entry, Line, Requirement, lines};
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, path};

use crate::pins::Pin;

/// Rye's lockfiles are in this format too.
pub(crate) fn is_requirements_file(file: &str) -> bool {
    let name = path::file_name(file);
    match path::extension(file) {
        "txt" => {
            name.contains("requirements")
                || name.contains("constraints")
                || path::ancestors(path::parent(file)).take(2).any(|folder| path::file_name(folder) == "requirements")
        }
        "lock" => name.starts_with("requirements"),
        _ => false,
    }
}

/// Whether such a file is a text about requirements, and nothing that pip could read.
pub(crate) fn is_prose(cx: &Context, file: &str) -> bool {
    let is_a_sentence = |line: &Line| line.entry == Entry::Invalid && line.text.contains(' ');
    is_requirements_file(file)
        && cx.read_text(file).is_ok_and(|content| !content.contains("==") && lines(&content).iter().any(is_a_sentence))
}

/// A requirement from outside the repository.
pub(crate) struct Required {
    pub(crate) line: u32,
    /// `None` for one without a name, such as a URL.
    pub(crate) requirement: Option<Requirement>,
}

impl Required {
    pub(crate) fn pin(&self) -> Option<Pin> {
        let requirement = self.requirement.as_ref()?;
        Some(Pin::new(&requirement.name, requirement.pin.as_ref()?))
    }
}

pub(crate) fn requirements_in(content: &str) -> Vec<Required> {
    let mut found = Vec::new();
    for Line { number, entry, .. } in lines(content) {
        match entry {
            Entry::Named(requirement) => found.push(Required { line: number, requirement: Some(requirement) }),
            Entry::Unnamed | Entry::Invalid => found.push(Required { line: number, requirement: None }),
            Entry::Folder(_) | Entry::Include(_) | Entry::Option => {}
        }
    }
    found
}

/// Whether most lines of the text pin a package.
pub(crate) fn is_list_of_pins(content: &str) -> bool {
    let requirements = requirements_in(content);
    2 * requirements.iter().filter_map(Required::pin).count() > requirements.len()
}

/// A gap for each file that one of the `scanned` files includes, unless it is scanned itself.
pub(crate) fn unscanned_includes(cx: &Context, scanned: &[&str]) -> Vec<Diagnostic> {
    let mut gaps = Vec::new();
    for file in scanned.iter().filter(|file| is_requirements_file(file)) {
        for Line { number, entry, .. } in lines(&cx.read_text(file).unwrap_or_default()) {
            let Entry::Include(named) = entry else { continue };
            let included = crate::listed_file(cx, path::parent(file), &named);
            if !included.is_some_and(|included| scanned.contains(&included.as_str())) {
                let message = "this includes a file that is not scanned; commit it as a .txt file with `requirements` in its name";
                gaps.push(
                    Diagnostic::new("unscanned-include", message).path(*file).line(number).blind(BlindSpotKind::Other),
                );
            }
        }
    }
    gaps
}
