//! pip's requirements files, reduced to what a scanner can check.

use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, path, text};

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
    let is_a_sentence =
        |line: &str| !line.starts_with('-') && !line.contains(['=', '<', '>', '@', '[']) && line.contains(' ');
    is_requirements_file(file)
        && cx
            .read_text(file)
            .is_ok_and(|content| !content.contains("==") && statements(&content).any(|(_, line)| is_a_sentence(line)))
}

/// Each requirement from outside the repository, with its line.
pub(crate) fn requirements_in(content: &str) -> Vec<(u32, String)> {
    let mut found = Vec::new();
    for (number, line) in statements(content) {
        let is_named = line.starts_with(|first: char| first.is_ascii_alphanumeric());
        let is_a_clone = argument_of(line, &["--editable", "-e"]).is_some_and(|source| source.contains("://"));
        let is_an_archive = [".whl", ".tar.gz", ".zip"].iter().any(|ending| line.ends_with(ending));
        if is_named || is_a_clone || is_an_archive {
            found.push((number, line.to_owned()));
        }
    }
    found
}

/// Whether most lines of the text pin a package.
pub(crate) fn is_list_of_pins(content: &str) -> bool {
    let requirements = requirements_in(content);
    let pins = requirements.iter().filter(|(_, requirement)| pin_of(requirement).is_some()).count();
    2 * pins > requirements.len()
}

/// The one version that a requirement allows, under the name that advisories use: `Flask_Cors[x] == 3.0` is `flask-cors 3.0`.
pub(crate) fn pin_of(requirement: &str) -> Option<Pin> {
    let (name, version) = requirement.split(';').next()?.split_once("==")?;
    let name = name.split(['[', '(']).next()?.trim();
    let words: Vec<&str> = name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
    let is_a_name =
        !words.is_empty() && words.iter().all(|word| word.chars().all(|letter| letter.is_ascii_alphanumeric()));
    if !is_a_name || version.contains(['*', ',']) {
        return None;
    }
    let version = version.trim_start_matches('=').split_whitespace().next()?.trim_end_matches(')');
    Some(Pin::new(&words.join("-").to_lowercase(), version)).filter(Pin::has_a_number)
}

/// A gap for each file that one of the `scanned` files includes, unless it is scanned itself.
pub(crate) fn unscanned_includes(cx: &Context, scanned: &[&str]) -> Vec<Diagnostic> {
    let mut gaps = Vec::new();
    for file in scanned.iter().filter(|file| is_requirements_file(file)) {
        for (number, line) in statements(&cx.read_text(file).unwrap_or_default()) {
            let Some(named) = argument_of(line, &["--requirement", "--constraint", "-r", "-c"]) else { continue };
            let included = crate::listed_file(cx, path::parent(file), named);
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

/// Each line with its number, less its comment, marker and hashes.
fn statements(content: &str) -> impl Iterator<Item = (u32, &str)> {
    let lines = text::lines(content).map(|line| line.split(['#', ';', '\\']).next().unwrap_or_default().trim());
    (1..).zip(lines.map(|line| line.split(" --").next().unwrap_or_default().trim_end()))
}

fn argument_of<'a>(line: &'a str, options: &[&str]) -> Option<&'a str> {
    options.iter().find_map(|option| line.strip_prefix(option)).map(|rest| rest.trim_start_matches([' ', '=']))
}
