//! `unused-code`: the files that no entry point reaches, and the exports that nothing imports.
//!
//! Any doubt counts as a use, since a false report costs more than a missing one.

mod doubts;
mod entry_points;
mod exports;
mod links;
mod mentions;
mod reach;
mod repairs;
mod repository;

use probe_sdk::facts::{Generated, Imports, Influences, KeptFile, Tests, UnusedExport, UnusedFile, Usage, UsedBy};
use probe_sdk::prelude::*;
use probe_sdk::{Globs, History, Repair, text};

use crate::packages::slice::Packages;
use crate::unused_code::reach::{Purpose, Reach};
use crate::unused_code::repository::Repository;

const UNUSED_FILE: Rule = Rule::new("unused-file", Severity::Warning, "No entry point reaches a file").opt_in();
const UNUSED_EXPORT: Rule = Rule::new("unused-export", Severity::Warning, "No other file imports an export").opt_in();

pub struct UnusedCodeProbe;

register!(UnusedCodeProbe);

#[derive(Default, Serialize, Deserialize, JsonSchema, Validate)]
pub struct Config {
    /// Globs of further entry points: the files that something outside the import graph loads.
    #[garde(custom(Globs::validate))]
    entry: Vec<String>,
    /// Globs of the files whose computed imports load nothing but entry points, or nothing of this repository.
    #[garde(custom(Globs::validate))]
    ignore_computed: Vec<String>,
}

impl Probe for UnusedCodeProbe {
    const INFO: ProbeInfo = ProbeInfo::new(
        "unused-code",
        "b",
        "The files that no entry point reaches, and the exports that nothing imports",
    )
    .requires(&[Packages::ID, crate::exports::ID])
    .reads(&[Imports::KIND, Tests::KIND, Influences::KIND, Generated::KIND])
    .provides(&[Usage::KIND])
    .grammars(crate::grammars::ALL)
    .rules(&[UNUSED_FILE, UNUSED_EXPORT]);
    type Config = Config;
    type Slice = Usage;

    fn run(cx: &Context, config: &Config) -> Result<Outcome<Usage>, ProbeError> {
        let facts = repository::Facts::read(cx)?;
        if facts.names.files.is_empty() {
            return Ok(Outcome::new(Usage::default()).skipped("no TypeScript or JavaScript files"));
        }
        let globs =
            |patterns: &[String]| Globs::new(patterns).map_err(|cause| ProbeError::failed("invalid-glob", cause));
        let repository = Repository::new(cx, &facts);
        let mentions = mentions::InSources::read(&repository);
        let mut reach = Reach::new(&repository);
        let mut notes = entry_points::add(&repository, &globs(&config.entry)?, &mentions, &mut reach);
        links::add(&repository, &mentions, &mut reach);
        let computed =
            doubts::add_computed_imports(&repository, &mentions, &globs(&config.ignore_computed)?, &mut reach);
        notes.extend(doubts::add_unseen_importers(&repository, &mut reach)?);
        reach.spread(Purpose::Product);
        notes.extend(doubts::add_packages_without_entry(&repository, &mut reach));
        reach.spread(Purpose::Product);
        reach.spread(Purpose::Tests);
        notes.extend(computed.notes(&repository, &reach));

        let mut usage = files(&repository, &reach);
        usage.unused_exports = exports::unused(&repository, &mentions, &reach);
        let unused_files = usage.unused_files.iter().filter(|file| file.used_by == UsedBy::Nothing);
        let unused_exports = usage.unused_exports.iter().filter(|export| export.used_by != UsedBy::Tests);
        let summary = format!(
            "{}, {}",
            text::count(unused_files.clone().count(), "file"),
            text::count(unused_exports.clone().count(), "export")
        );
        let findings: Vec<Finding> = unused_files.map(file_finding).chain(unused_exports.map(export_finding)).collect();
        Ok(Outcome::new(usage).summary(summary).findings(findings).notes(notes).gaps(cx.inherited_gaps()))
    }

    fn repairs(cx: &Context, _: &Config, findings: &[Finding], _: &History<'_>) -> Result<Vec<Repair>, ProbeError> {
        repairs::offer(cx, findings)
    }
}

fn files(repository: &Repository<'_>, reach: &Reach<'_>) -> Usage {
    let mut usage = Usage::default();
    for file in 0..repository.len() {
        let path = repository.path(file);
        let found = reach.found(file);
        if let Some(found) = found {
            let mut kept = KeptFile::default();
            kept.path = path.to_owned();
            kept.reason = found.reason.clone();
            kept.by = found.by.map(|by| repository.path(by).to_owned());
            usage.kept.push(kept);
        }
        let used_by = match found {
            None => UsedBy::Nothing,
            Some(found) if found.purpose == Purpose::Tests && !repository.is_for_tests(file) => UsedBy::Tests,
            Some(_) => continue,
        };
        if repository.is_judged(file) {
            let mut unused = UnusedFile::default();
            unused.path = path.to_owned();
            unused.used_by = used_by;
            usage.unused_files.push(unused);
        }
    }
    usage
}

fn file_finding(file: &UnusedFile) -> Finding {
    Finding::new(&UNUSED_FILE, &file.path, "no entry point reaches this file")
}

fn export_finding(export: &UnusedExport) -> Finding {
    let what = if export.name == "default" { "the default export".to_owned() } else { format!("`{}`", export.name) };
    let message = match export.used_by {
        UsedBy::OwnFile => format!("{what} is used only in its own file, and need not be exported"),
        _ => format!("nothing uses {what}"),
    };
    let mut finding = Finding::new(&UNUSED_EXPORT, &export.path, message).line(export.line).subject(&export.name);
    finding.column = export.column;
    finding
}
