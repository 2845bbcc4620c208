//! pip's requirements files, reduced to what a scanner can check.

use probe_sdk::prelude::*;
use probe_sdk::scan::{Job, Report};
use probe_sdk::{BlindSpotKind, path, text};

pub(crate) fn is_requirements_file(file: &str) -> bool {
    path::extension(file) == "txt"
        && (path::file_name(file).contains("requirements") || path::file_name(path::parent(file)) == "requirements")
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

/// Leaves only the `==` pins in the job's requirements files. osv-scanner would take `>=1.0` for version 1.0, and follow
/// `-r` to any file on this machine.
pub(crate) fn keep_only_pins<T>(job: &Job<'_>, report: &mut Report<T>) -> Result<(), ProbeError> {
    for file in job.files().iter().filter(|file| is_requirements_file(file)) {
        let (content, mut pins, mut first_unpinned) = (text::decode(job.read(file)?), String::new(), None);
        for (number, line) in statements(&content) {
            let is_named = line.starts_with(|first: char| first.is_ascii_alphanumeric());
            if is_named && line.split_once("==").is_some_and(|(name, version)| is_one_version(name, version)) {
                pins += &format!("{}\n", line.replace(['(', ')', ' '], ""));
            } else if is_named || argument_of(line, &["--editable", "-e"]).is_some_and(|source| source.contains("://"))
            {
                first_unpinned.get_or_insert(number);
            }
        }
        if let Some(line) = first_unpinned {
            let message =
                "some requirements are not pinned with `==`, so they are left out; pin them, or commit a lockfile";
            report.gap(file, Diagnostic::new("unpinned", message).line(line).blind(BlindSpotKind::Other));
        }
        job.replace(file, pins)?;
    }
    Ok(())
}

/// A name's extras may have commas.
fn is_one_version(name: &str, version: &str) -> bool {
    !name.contains(['@', '/', '<', '>', '!', '~']) && !version.contains(['*', ','])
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
