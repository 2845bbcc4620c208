//! `unused-code`: the files that no entry point reaches, and the exports that nothing imports.
//!
//! Each language says where its code starts, in [`EntryPoints`]. Any doubt counts as a use, since a false report costs more
//! than a missing one.

mod code;
mod computed;
mod doubts;
mod exports;
mod frameworks;
mod lone;
mod mentions;
mod reach;
mod reason;
mod repairs;
mod templates;

use probe_sdk::facts::{
    EntryPoints, Generated, Imports, Influences, KeptFile, Names, Packages, PathMentions, Tests, UnusedExport,
    UnusedFile, Usage, UsedBy,
};
use probe_sdk::prelude::*;
use probe_sdk::{Globs, History, Repair, path, text};

use self::code::{Code, Facts};
use self::computed::ComputedImports;
use self::frameworks::Framework;
use self::reach::{Link, Purpose, Reach, Start};
use self::reason::Reason;
use self::templates::Templates;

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
    /// Frameworks that probe does not know, and that load files for where they are.
    #[garde(dive)]
    frameworks: Vec<Framework>,
}

impl Probe for UnusedCodeProbe {
    const INFO: ProbeInfo = ProbeInfo::new(
        "unused-code",
        "b",
        "The files that no entry point reaches, and the exports that nothing imports",
    )
    .reads(&[
        Packages::KIND,
        Names::KIND,
        Imports::KIND,
        Tests::KIND,
        Influences::KIND,
        Generated::KIND,
        EntryPoints::KIND,
        PathMentions::KIND,
    ])
    .provides(&[Usage::KIND])
    .rules(&[UNUSED_FILE, UNUSED_EXPORT])
    .follows_moves()
    .rejoins();
    type Config = Config;
    type Slice = Usage;

    fn run(cx: &Context, config: &Config) -> Result<Outcome<Usage>, ProbeError> {
        let entry_points = cx.all::<EntryPoints>()?;
        if entry_points.codebases.iter().all(|own| own.files.is_empty()) {
            return Ok(Outcome::new(Usage::default()).skipped("no code whose entry points are known"));
        }
        let facts = Facts::read(cx)?;
        let mut usage = Usage::default();
        let mut notes = doubts::of_providers(cx)?;
        for codebase in entry_points.codebases.iter().filter(|codebase| !codebase.files.is_empty()) {
            let code = Code::new(cx, &facts, codebase);
            let (reach, mentioned) = spread(cx, &code, config, &mut notes)?;
            add_files(&code, &reach, &entry_points, &mut usage);
            usage.unused_exports.extend(exports::unused(cx, &code, &reach, &mentioned));
        }
        usage.sort();

        let files = usage.unused_files.iter().filter(|file| file.used_by == UsedBy::Nothing);
        let exports = usage.unused_exports.iter().filter(|export| export.used_by != UsedBy::Tests);
        let files: Vec<Finding> = files.map(file_finding).collect();
        let exports: Vec<Finding> = exports.map(export_finding).collect();
        let summary = format!("{}, {}", text::count(files.len(), "file"), text::count(exports.len(), "export"));
        let outcome = Outcome::new(usage).summary(summary).findings(files).findings(exports);
        Ok(outcome.notes(notes).gaps(cx.inherited_gaps()))
    }

    fn repairs(cx: &Context, _: &Config, findings: &[Finding], _: &History<'_>) -> Result<Vec<Repair>, ProbeError> {
        repairs::offer(cx, findings)
    }
}

/// A file's place in the code, and the name of one of its exports.
type Named<'a> = (usize, &'a str);

/// Finds the files that are in use, and the exports that only a text uses. Each doubt that keeps files from the report adds to `notes`.
fn spread<'a>(
    cx: &'a Context,
    code: &'a Code<'a>,
    config: &'a Config,
    notes: &mut Vec<Diagnostic>,
) -> Result<(Reach<'a>, Vec<Named<'a>>), ProbeError> {
    let globs = |patterns: &[String]| Globs::new(patterns).map_err(|cause| ProbeError::failed("invalid-glob", cause));
    let mut reach = Reach::new(code);
    add_starts(code, &globs(&config.entry)?, &mut reach);
    for framework in &config.frameworks {
        framework.add_entries(cx, code, &mut reach)?;
    }
    add_links(code, &mut reach);
    let named_folders = mentions::add_paths(code, &mut reach);
    let templates = Templates::read(cx, code);
    let mentioned = templates.add_exports(&mut reach);
    let computed = ComputedImports::add(code, &globs(&config.ignore_computed)?, &mut reach);
    notes.extend(doubts::add_unseen_importers(code, &mut reach));
    reach.spread(Purpose::Product);
    notes.extend(doubts::add_packages_without_entry(code, &mut reach));
    named_folders.add_unreached(code, &mut reach);
    doubts::add_files_beside_manifests(code, &mut reach);
    reach.spread(Purpose::Product);
    reach.spread(Purpose::Tests);
    templates.add_unreached(&mut reach);
    reach.spread(Purpose::Product);
    notes.extend(computed.notes(code, &reach));
    Ok((reach, mentioned))
}

/// A file keeps the first reason that it gets, so the most telling come first.
fn add_starts<'a>(code: &Code<'a>, configured: &Globs, reach: &mut Reach<'a>) {
    for file in code.all() {
        if configured.matches(code.path(file)) {
            reach.enter(file, Reason::Configured);
        }
    }
    for file in code.all() {
        if code.is_run_as_test(file) {
            reach.enter(file, Reason::RunAsTest);
        }
    }
    for entry in &code.codebase.entries {
        let Some(file) = code.position(&entry.path) else { continue };
        let purpose = if entry.is_for_tests { Purpose::Tests } else { Purpose::Product };
        reach.add(Start { file, reason: Reason::Language(&entry.reason), purpose, keeps_exports: entry.keeps_exports });
    }
    for file in code.all() {
        if code.described(file).is_none() {
            reach.enter(file, Reason::Outsider);
        }
    }
}

fn add_links<'a>(code: &Code<'a>, reach: &mut Reach<'a>) {
    for file in code.all() {
        for link in code.described(file).into_iter().flat_map(|described| &described.links) {
            let targets = code.positions(&link.files).collect();
            reach.link([file], Link { reason: Reason::Language(&link.reason), targets, is_guess: false });
        }
    }
    // One with a caveat is a loader whose rules are not known, which counts as a computed import.
    for influence in &code.facts.influences.influences {
        if influence.loads && influence.caveat.is_none() {
            let in_folders = influence.folders.iter().flat_map(|folder| code.under(path::unshown(folder)));
            let targets = code.positions(&influence.files).chain(in_folders).collect();
            reach
                .link(code.positions(&influence.dependents), Link { reason: Reason::Loader, targets, is_guess: false });
        }
    }
}

fn add_files(code: &Code<'_>, reach: &Reach<'_>, entry_points: &EntryPoints, usage: &mut Usage) {
    for file in code.all() {
        let path = code.path(file);
        let is_judged_elsewhere =
            || entry_points.codebases.iter().any(|other| other.vouches_for(path::extension(path)));
        if code.described(file).is_none() && is_judged_elsewhere() {
            continue;
        }
        let mut used_by = UsedBy::Nothing;
        if let Some(found) = reach.found(file) {
            let by = found.by.map(|by| code.path(by).into());
            usage.kept.push(KeptFile { path: path.into(), reason: found.reason.to_string(), by });
            if found.purpose == Purpose::Product || code.is_for_tests(file) {
                continue;
            }
            used_by = UsedBy::Tests;
        }
        if code.is_judged(file) {
            usage.unused_files.push(UnusedFile { path: path.into(), used_by });
        }
    }
}

fn file_finding(file: &UnusedFile) -> Finding {
    Finding::new(&UNUSED_FILE, &*file.path, "no entry point reaches this file")
}

fn export_finding(export: &UnusedExport) -> Finding {
    let what = if export.name == "default" { "the default export".to_owned() } else { format!("`{}`", export.name) };
    let message = match export.used_by {
        UsedBy::OwnFile => format!("{what} is used only in its own file, and need not be exported"),
        _ => format!("nothing uses {what}"),
    };
    let finding = Finding::new(&UNUSED_EXPORT, &*export.path, message).line(export.line).subject(&export.name);
    match export.column {
        Some(column) => finding.column(column),
        None => finding,
    }
}
