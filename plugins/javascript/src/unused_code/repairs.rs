//! Deletes an unused file, or drops an unused `export`. Neither is ever safe, since a use may be unseen.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use probe_sdk::facts::{Imports, Names};
use probe_sdk::prelude::*;
use probe_sdk::{Patch, Repair, path, text};

use crate::syntax::imports::Declaration;
use crate::syntax::{Dialect, Lexed, Tokens, bindings};
use crate::unused_code::UNUSED_FILE;

pub(crate) fn offer(cx: &Context, findings: &[Finding]) -> Result<Vec<Repair>, ProbeError> {
    let graph = cx.all::<Imports>()?;
    let names = cx.facts_of::<Names>(crate::exports::ID)?;
    let mut importers: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for file in &graph.files {
        file.imports
            .iter()
            .flat_map(|edge| edge.targets())
            .for_each(|target| importers.entry(target).or_default().push(&file.path));
    }
    // For each declaration, the files that pass it on, each with its name for it.
    let mut barrels: BTreeMap<(&str, &str), Vec<(&str, &str)>> = BTreeMap::new();
    for (file, export) in names.files.iter().flat_map(|file| file.exports.iter().map(move |export| (file, export))) {
        if let Some((declarer, origin)) =
            export.origin.as_ref().and_then(|origin| Some((origin.path.as_deref()?, origin)))
        {
            barrels.entry((declarer, &origin.name)).or_default().push((&file.path, &export.name));
        }
    }
    // An export that an unused file imports can go only after that file.
    let imports = names.files.iter().flat_map(|file| &file.imports).filter(|import| !import.reexport);
    let imported: BTreeSet<(&str, &str)> = imports
        .filter_map(|import| Some((import.target.as_deref()?, &import.names)))
        .flat_map(|(target, names)| names.iter().map(move |name| (target, name.as_str())))
        .collect();
    let unused: BTreeSet<&str> =
        findings.iter().filter(|finding| finding.rule == UNUSED_FILE.id).map(|finding| finding.path.as_str()).collect();
    let repair = |finding: &Finding| {
        if finding.rule == UNUSED_FILE.id {
            return deletion(cx, finding, &importers, &unused);
        }
        let declaration = (finding.path.as_str(), finding.subject.as_str());
        let barrels = barrels.get(&declaration).map_or(&[][..], Vec::as_slice);
        let is_imported = barrels.iter().chain([&declaration]).any(|export| imported.contains(export));
        if is_imported { None } else { hiding(cx, finding, barrels) }
    };
    Ok(findings.iter().filter_map(repair).collect())
}

/// The files that import it go too, if they are all reported. Otherwise they would break.
fn deletion(
    cx: &Context,
    finding: &Finding,
    importers: &BTreeMap<&str, Vec<&str>>,
    unused: &BTreeSet<&str>,
) -> Option<Repair> {
    let mut files = BTreeSet::new();
    let mut pending = vec![finding.path.as_str()];
    while let Some(file) = pending.pop() {
        if files.insert(*unused.get(file)?) {
            pending.extend(importers.get(file).into_iter().flatten());
        }
    }
    let label = match files.len() - 1 {
        0 => "delete the file".to_owned(),
        others => format!("delete the file, and the {} that it is imported by", text::count(others, "unused file")),
    };
    let patches: Option<Vec<Patch>> = files.iter().map(|file| Patch::delete(cx, file).ok()).collect();
    Some(Repair::new(finding, "delete-file", label, patches?))
}

fn hiding(cx: &Context, finding: &Finding, barrels: &[(&str, &str)]) -> Option<Repair> {
    let patches_of = |file: &str, name: &str| -> Option<Vec<Patch>> {
        let text = cx.read_text(file).ok()?;
        let dialect = Dialect::of_extension(path::extension(file));
        let lexed = Lexed::of_text(&text, dialect);
        let tokens = lexed.tokens(&text);
        let mut spans = Vec::new();
        for keyword in tokens.top_level().filter(|&at| tokens.text(at) == "export" && !tokens.is_member(at)) {
            spans.extend(removal(&text, tokens, keyword, name, dialect)?);
        }
        spans.into_iter().map(|span| Patch::replace(cx, file, span, "").ok()).collect()
    };
    let mut patches = patches_of(&finding.path, &finding.subject).filter(|patches| !patches.is_empty())?;
    let own = patches.len();
    for (barrel, name) in barrels {
        patches.extend(patches_of(barrel, name)?);
    }
    let label = if patches.len() > own { "drop the `export`, and its re-exports" } else { "drop the `export`" };
    Some(Repair::new(finding, "drop-export", label, patches))
}

/// What to delete of the statement at `keyword` so that it does not export `name`. `None` if that would change more.
fn removal(text: &str, tokens: Tokens<'_>, keyword: usize, name: &str, dialect: Dialect) -> Option<Vec<Range<usize>>> {
    let statement_to = |last: usize| {
        let end = tokens.span(last + usize::from(tokens.text(last + 1) == ";")).end;
        let line_break =
            ["\r\n", "\n"].iter().find(|ending| text[end..].starts_with(**ending) && tokens.starts_line(keyword));
        tokens.offset(keyword)..end + line_break.map_or(0, |ending| ending.len())
    };
    let brace = keyword + 1 + usize::from(tokens.text(keyword + 1) == "type");
    let span = if tokens.text(brace) == "{" {
        let items = tokens.items(brace);
        let last =
            Declaration::read(tokens, keyword).map_or(tokens.skip(brace) - 1, |declaration| declaration.specifier);
        let item = items.iter().find(|item| tokens.name(item.end - 1).is_some_and(|exported| exported == name));
        item.map(|item| if items.len() == 1 { statement_to(last) } else { tokens.removal_of(item.clone()) })
    } else if tokens.text(keyword + 1) == "default" {
        let is_lone_name =
            matches!(tokens.text(keyword + 3), ";" | "") || tokens.follows_implied_semicolon(keyword + 3);
        match bindings::read(tokens, keyword + 2, dialect).len() {
            _ if name != "default" => None,
            0 => Some(is_lone_name.then(|| statement_to(keyword + 2))?),
            _ => Some(tokens.offset(keyword)..tokens.offset(keyword + 2)),
        }
    } else {
        let declared = bindings::read(tokens, keyword + 1, dialect);
        match declared.iter().any(|(token, _)| tokens.text(*token) == name) {
            true => Some((declared.len() == 1).then(|| tokens.offset(keyword)..tokens.offset(keyword + 1))?),
            false => None,
        }
    };
    Some(Vec::from_iter(span))
}
