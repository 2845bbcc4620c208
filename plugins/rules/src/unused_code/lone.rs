//! The declarations whose names no other file has, in the languages whose imports do not say which names they use.

use probe_sdk::facts::{EntryPoints, ExportKind, Generated, LoneDeclaration, UnusedExport, Usage, UsedBy};
use probe_sdk::mentions::{self, Content, whole_words};
use probe_sdk::prelude::*;
use probe_sdk::{Role, path, text};
use rustc_hash::FxHashMap;

use super::{UNUSED_EXPORT, UnusedCodeProbe, export_finding};
use crate::mentions::names;

/// It reads the names in every file, so it is a pass of its own: an edit then costs no search of the graph.
pub(super) struct LoneDeclarations;

register!(LoneDeclarations);

impl Probe for LoneDeclarations {
    const INFO: ProbeInfo = ProbeInfo::new("lone-declarations", "b", "The declarations whose names no other file has")
        .part_of(UnusedCodeProbe::INFO.id)
        .reads(&[EntryPoints::KIND, Generated::KIND])
        .provides(&[Usage::KIND])
        .rules(&[UNUSED_EXPORT]);
    type Config = NoConfig;
    type Slice = Usage;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Usage>, ProbeError> {
        let entry_points = cx.all::<EntryPoints>()?;
        if entry_points.codebases.iter().all(|own| own.lone_declarations.is_none()) {
            return Ok(Outcome::new(Usage::default()).skipped("no code that is judged by its names"));
        }
        let lone = entry_points.codebases.iter().flat_map(|own| own.lone_declarations.iter().flatten());
        let generated = cx.all::<Generated>()?;
        let mut usage = Usage { unused_exports: unused(cx, lone.collect(), &generated), ..Usage::default() };
        usage.sort();
        let reported = usage.unused_exports.iter().filter(|own| own.used_by != UsedBy::Tests);
        let findings: Vec<Finding> = reported.map(export_finding).collect();
        Ok(Outcome::new(usage).findings(findings).gaps(cx.inherited_gaps()))
    }
}

fn unused(cx: &Context, mut lone: Vec<&LoneDeclaration>, generated: &Generated) -> Vec<UnusedExport> {
    lone.retain(|own| generated.file(&own.path).is_none());
    if lone.is_empty() {
        return Vec::new();
    }
    let mut holders: FxHashMap<u32, Vec<&str>> =
        lone.iter().map(|own| (mentions::hash(&own.name), Vec::new())).collect();
    let mut files = cx.files(&Select::all());
    files.retain(|file| Content::of(file).is_searched());
    for (file, names) in names::read(cx, &files) {
        let stored = names.as_ref().ok().map(|names| names.hashes().map(Vec::from_iter));
        let read = || mentions::names(&cx.read_text(file).unwrap_or_default()).map(mentions::hash).collect();
        for hash in stored.map(|hashes| hashes.unwrap_or_else(read)).unwrap_or_default() {
            holders.entry(hash).and_modify(|files| files.push(file));
        }
    }

    let languages = cx.languages();
    let is_for_tests = |file: &str| {
        let role = languages.iter().find(|language| language.has_file(file)).map(|language| (language.role)(file));
        matches!(role, Some(Role::Test | Role::TestSupport))
    };
    let judge = |LoneDeclaration { path: file, name, is_folder_private }: &LoneDeclaration| {
        let can_see_it = |other: &&&str| {
            **other != file.as_str() && (!is_folder_private || path::parent(other) == path::parent(file))
        };
        let mut users = holders[&mentions::hash(name)].iter().filter(can_see_it).peekable();
        let used_by = match users.peek() {
            None => UsedBy::Nothing,
            Some(_) => users.all(|user| is_for_tests(user) && !is_for_tests(file)).then_some(UsedBy::Tests)?,
        };
        let content = cx.read_text(file).ok()?;
        let offset = mentions::uncommented_lines(&content)
            .find_map(|(start, line)| Some(start + whole_words(line, name).next()?))?;
        let (line, column) = text::Positions::new(&content).at(offset);
        Some(UnusedExport {
            path: file.to_string(),
            name: name.clone(),
            line,
            column: Some(column),
            kind: ExportKind::Value,
            used_by,
        })
    };
    lone.into_iter().filter_map(judge).collect()
}
