//! The answers about declarations and symbols, as text.

use probe_answers::outline::Outline;
use probe_answers::search::Search;
use probe_answers::symbols::calls::{Call, Calls};
use probe_answers::symbols::{Location, Locations, Position};
use probe_sdk::text;

use crate::presenting::as_argument;
use crate::terminal::{self, BOLD, DIM, inert};

pub(super) fn at(position: &Position) -> String {
    inert(&as_argument(&position.to_string()))
}

/// The declaration around a reference comes last, where it is in no script's way.
pub(super) fn locations(body: &Locations) -> String {
    let line = |found: &Location| {
        let within = found.within.as_deref().map(|name| format!("  (in {})", inert(name))).unwrap_or_default();
        format!("{}  {DIM}{}{DIM:#}{within}\n", at(&found.position), inert(&found.text))
    };
    body.locations.iter().map(line).collect()
}

pub(super) fn calls(body: &Calls) -> String {
    if body.calls.is_empty() && body.possible.possible_total == 0 {
        terminal::note("no call was found");
    }
    if !body.outside.is_empty() {
        terminal::note(&format!("it also calls what is defined outside the repository: {}", body.outside.join(", ")));
    }
    body.calls.iter().map(call).collect()
}

fn call(call: &Call) -> String {
    let caller = inert(call.caller.as_deref().unwrap_or("(top level)"));
    let mut remarks = Vec::new();
    remarks.extend((call.depth > 1).then(|| format!("depth {}", call.depth)));
    remarks.extend(call.as_value.then(|| "as a value".to_owned()));
    remarks.extend(call.through.as_deref().map(|name| format!("through {}", inert(name))));
    let remarks = if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join(", ")) };
    let callee = inert(&call.callee);
    let site = at(&call.position);
    match &call.definition {
        Some(definition) if call.depth > 1 => {
            format!("{}  {BOLD}{callee}{BOLD:#}{remarks}  {DIM}from {caller} at {site}{DIM:#}\n", at(definition))
        }
        Some(definition) => format!("{}  {BOLD}{callee}{BOLD:#}{remarks}  {DIM}at {site}{DIM:#}\n", at(definition)),
        None if call.depth > 1 => {
            format!("{site}  {BOLD}{caller}{BOLD:#} -> {callee}{remarks}  {DIM}{}{DIM:#}\n", inert(&call.text))
        }
        None => format!("{site}  {BOLD}{caller}{BOLD:#}{remarks}  {DIM}{}{DIM:#}\n", inert(&call.text)),
    }
}

pub(super) fn outline(body: &Outline) -> String {
    let mut rows: Vec<(u32, String, String)> = Vec::new();
    for entry in &body.declarations {
        let lines = if entry.end_line > entry.line {
            format!("{}-{}", entry.line, entry.end_line)
        } else {
            entry.line.to_string()
        };
        let summary = if entry.summary.is_empty() {
            String::new()
        } else {
            format!("  {DIM}-- {}{DIM:#}", inert(&entry.summary))
        };
        rows.push((entry.line, lines, format!("{}{}{summary}", "  ".repeat(entry.depth), inert(&entry.signature))));
    }
    for reexport in &body.reexports {
        let row = format!("re-exports {} from {}", reexport.names.join(", "), reexport.from);
        rows.push((reexport.line, reexport.line.to_string(), inert(&row)));
    }
    rows.sort_by_key(|(line, ..)| *line);
    let width = rows.iter().map(|(_, lines, _)| lines.len()).max().unwrap_or_default();
    rows.iter().map(|(_, lines, row)| format!("{DIM}{lines:width$}{DIM:#}  {row}\n")).collect()
}

pub(super) fn search(body: &Search) -> String {
    if body.matches.is_empty() {
        terminal::note("no declaration has all of those words; try fewer");
    }
    let mut text = String::new();
    for found in &body.matches {
        let entry = &found.declaration;
        let position = Position { path: found.path.clone(), line: entry.line, column: entry.column };
        let users = if found.users > 0 { format!("  ({})", text::count(found.users, "user")) } else { String::new() };
        let name = inert(&entry.name);
        let signature = inert(&entry.signature);
        let signature = if signature == name { "" } else { &signature };
        text += &format!("{}  {BOLD}{name}{BOLD:#}  {DIM}{signature}{users}{DIM:#}\n", at(&position));
    }
    text
}
