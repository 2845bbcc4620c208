//! Runs gitleaks until it has read every file. What it skips in one pass, it gets in the next in a form that it does read.

use std::collections::BTreeMap;
use std::path::PathBuf;

use probe_scan::Job;
use probe_sdk::prelude::*;
use probe_sdk::{path, text};

use super::config::Config;
use super::leak::Reported;
use super::log::{Log, Skip};

/// From 8.27, it takes a file for an archive if one of these is anywhere in its name, as in `.env.browser`. It logs that
/// only at the level `trace`, which is too much to keep.
const ARCHIVE_MARKS: [&str; 14] =
    [".7z", ".br", ".bz2", ".gz", ".lz", ".mz", ".rar", ".s2", ".sz", ".tar", ".xz", ".zip", ".zst", ".zz"];
/// It takes any random word after a name such as `auth` for a key, and so the checksum of a package with such a name.
const GENERIC_RULE: &str = "generic-api-key";
#[rustfmt::skip]
const OPTIONS: [&str; 10] =
    ["dir", ".", "--no-banner", "--no-color", "--log-level", "debug", "--exit-code", "0", "--report-format", "json"];

pub(super) struct Scan<'a> {
    /// Sorted, with the real paths and lines.
    pub(super) reported: Vec<Reported>,
    /// The files that it read in no form.
    pub(super) unread: Vec<&'a str>,
}

/// How a file is given. Each form keeps as much of the path as it can, since rules and allowlists look at that. All but the
/// first add an empty line at the top, so that text which starts with `MZ` is not taken for a program.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    AsItIs,
    /// In its folder, without the marks of an archive in its name.
    InItsFolder,
    /// Past the built-in allowlist, which has names such as `bootstrap.js` and folders such as `env/lib`.
    WithItsExtension,
    Nameless,
}

impl Form {
    /// The path for the file that is number `number` of its pass.
    fn path(self, file: &str, number: usize) -> String {
        match self {
            Self::AsItIs => file.to_owned(),
            Self::InItsFolder => path::child(path::parent(file), &without_archive_marks(path::file_name(file))),
            Self::WithItsExtension => match path::extension(file) {
                "" => Self::Nameless.path(file, number),
                extension => without_archive_marks(&format!("unread-{number}.{extension}")),
            },
            Self::Nameless => format!("unread-{number}"),
        }
    }

    fn after(self, skip: Skip) -> Option<Self> {
        match self {
            Self::AsItIs if skip != Skip::Allowlist => Some(Self::InItsFolder),
            Self::AsItIs | Self::InItsFolder => Some(Self::WithItsExtension),
            Self::WithItsExtension => Some(Self::Nameless),
            Self::Nameless => None,
        }
    }
}

/// A file of one pass.
struct Given<'a> {
    file: &'a str,
    form: Form,
    size: usize,
}

pub(super) fn scan<'a>(job: &Job<'a>, config: &Config) -> Result<Scan<'a>, ProbeError> {
    let mut scan = Scan { reported: Vec::new(), unread: Vec::new() };
    let mut pending: Vec<(&str, Form)> = job.files().iter().map(|file| (*file, Form::AsItIs)).collect();
    let mut number = 0;
    while !pending.is_empty() {
        let (folder, given) = if number == 0 { first_pass(job)? } else { later_pass(job, config, number, &pending)? };
        let (log, reported) = run(job, config, folder)?;
        let skipped = skipped(&given, &log);
        // Only the last pass of a file counts, or one that it read in part would be reported twice.
        for mut reported in reported {
            let path = job.path_of(&reported.file);
            let Some(Given { file, form, .. }) = given.get(&path) else { continue };
            let is_given_again = skipped.get(&path).is_some_and(|skip| form.after(*skip).is_some());
            if is_given_again && !config.exempts(file) {
                continue;
            }
            if *form != Form::AsItIs && reported.rule == GENERIC_RULE && lists_checksums(file) {
                continue;
            }
            let added_lines = usize::from(*form != Form::AsItIs);
            reported.file = (*file).to_owned();
            // A match may start with the line break before it.
            reported.start_line = reported.start_line.saturating_sub(added_lines).max(reported.start_line.min(1));
            reported.end_line = reported.end_line.saturating_sub(added_lines);
            scan.reported.push(reported);
        }
        pending.clear();
        for (path, skip) in skipped {
            let Given { file, form, .. } = given[&path];
            match form.after(skip) {
                _ if config.exempts(file) => {}
                Some(next) => pending.push((file, next)),
                None => scan.unread.push(file),
            }
        }
        number += 1;
    }
    scan.reported.sort();
    Ok(scan)
}

/// A folder, and its files by their paths in it.
type Pass<'a> = (PathBuf, BTreeMap<String, Given<'a>>);

fn first_pass<'a>(job: &Job<'a>) -> Result<Pass<'a>, ProbeError> {
    let mut given = BTreeMap::new();
    for &file in job.files() {
        let mut bytes = job.read(file)?;
        // Its rules match nothing in UTF-16.
        if matches!(bytes[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) {
            bytes = text::decode(bytes).into_bytes();
            job.replace(file, &bytes)?;
        }
        given.insert(file.to_owned(), Given { file, form: Form::AsItIs, size: bytes.len() });
    }
    Ok((job.folder(), given))
}

fn later_pass<'a>(
    job: &Job<'a>,
    config: &Config,
    number: usize,
    pending: &[(&'a str, Form)],
) -> Result<Pass<'a>, ProbeError> {
    let name = format!("pass-{number}");
    for file in &config.files {
        job.write_beside(&path::child(&name, file), job.read(file)?)?;
    }
    let mut given = BTreeMap::new();
    for (position, &(file, mut form)) in pending.iter().enumerate() {
        // The ignore file is left out, since its entries would be a line off.
        if given.contains_key(&form.path(file, position)) || config.ignore_file.as_deref() == Some(file) {
            form = Form::Nameless;
        }
        let bytes = [&b"\n"[..], &job.read(file)?].concat();
        let path = form.path(file, position);
        job.write_beside(&path::child(&name, &path), &bytes)?;
        given.insert(path, Given { file, form, size: bytes.len() });
    }
    Ok((job.folder().with_file_name(name), given))
}

fn run(job: &Job<'_>, config: &Config, folder: PathBuf) -> Result<(Log, Vec<Reported>), ProbeError> {
    // Left to itself, it would take a `.gitleaks.json`, which is usually a report, for the config.
    let config = config.files.first().into_iter().flat_map(|file| ["--config", file]);
    let command = job.command().folder(folder).args(OPTIONS).args(config).arg("--report-path").arg(job.report_path());
    let mut output = job.try_run(&command)?;
    let log = Log::take(&mut output);
    if !output.success() || log.has_errors || output.truncated {
        return Err(job.failure(&format!("did not scan everything: it {}", output.last_words())));
    }
    Ok((log, job.json()?))
}

/// The paths that it skipped. If it read fewer bytes than the others have, it is not known which, so all count.
fn skipped(given: &BTreeMap<String, Given<'_>>, log: &Log) -> BTreeMap<String, Skip> {
    let mut skipped = BTreeMap::new();
    let mut expected_bytes = 0;
    let filled = || given.iter().filter(|(_, own)| own.size > 0);
    for (path, own) in filled() {
        let name = path::file_name(path);
        match log.skip_of(path).or((without_archive_marks(name) != name).then_some(Skip::Other)) {
            Some(skip) => _ = skipped.insert(path.clone(), skip),
            None => expected_bytes += own.size,
        }
    }
    if log.bytes_read.is_some_and(|read| read < expected_bytes) {
        for (path, _) in filled() {
            skipped.entry(path.clone()).or_insert(Skip::Other);
        }
    }
    skipped
}

fn lists_checksums(file: &str) -> bool {
    let endings = [".sum", ".lock", ".lockfile", "-lock.json", "-lock.yaml", "-shrinkwrap.json", "-metadata.xml"];
    endings.iter().any(|ending| file.ends_with(ending))
}

/// `.env._browser` for `.env.browser`.
fn without_archive_marks(name: &str) -> String {
    let mut plain = String::new();
    for (at, letter) in name.char_indices() {
        plain.push(letter);
        let is_here = |mark: &&str| name.get(at..at + mark.len()).is_some_and(|own| own.eq_ignore_ascii_case(mark));
        if letter == '.' && ARCHIVE_MARKS.iter().any(is_here) {
            plain.push('_');
        }
    }
    plain
}
