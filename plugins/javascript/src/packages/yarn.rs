//! yarn.lock. The classic format and berry's YAML differ only in a colon, so one reader serves both.

use std::collections::HashMap;

use probe_sdk::Diagnostic;
use serde_json::{Value, json};

use crate::packages::lockfile::after_name;
use crate::packages::tree::{self, LockedTree, Node};
use crate::project::documents::entries;

/// Between them, they say what is installed for an entry.
const FIELDS: [&str; 4] = ["version", "integrity", "resolution", "resolved"];

#[derive(Default)]
pub(crate) struct YarnLock {
    entries: Vec<Value>,
    by_descriptor: HashMap<String, usize>,
    by_name: HashMap<String, Vec<usize>>,
    /// Berry lists a patched package apart from the original.
    patches: HashMap<String, Vec<usize>>,
}

impl YarnLock {
    /// Reads every entry that it can, and reports the first line that fits neither format.
    pub(crate) fn parse(text: &str) -> (Self, Option<Diagnostic>) {
        let mut lock = Self::default();
        let mut fault = None;
        let mut section = None;
        let mut headers = Vec::new();
        for (number, line) in (1..).zip(text.lines()) {
            let content = line.trim();
            if content.is_empty() || content.starts_with('#') {
                continue;
            }
            let (key, value) = key_and_value(content);
            match (line.len() - line.trim_start().len(), lock.entries.last_mut()) {
                // YAML writes a very long key as `? KEY`, and its first field after a colon.
                (0, Some(entry)) if content.starts_with(": ") => {
                    entry["version"] = key_and_value(&content[2..]).1.into()
                }
                (0, _)
                    if content == "__metadata:"
                        || (content.contains('@') && (content.ends_with(':') || content.starts_with("? "))) =>
                {
                    lock.add(content.trim_start_matches("? ").trim_end_matches(':'));
                    headers.push(number);
                }
                (2, Some(entry)) if FIELDS.contains(&key) => entry[key] = value.into(),
                (2, Some(_)) => section = ["bin"].into_iter().chain(tree::FIELDS).find(|kept| *kept == key),
                (3.., Some(entry)) => section.into_iter().for_each(|section| entry[section][key] = value.into()),
                _ => fault = fault.or(Some((number, "this line fits neither of yarn's formats"))),
            }
        }
        let unfinished =
            lock.entries.iter().zip(headers).find(|(entry, _)| entry["version"].as_str().is_none_or(str::is_empty));
        let fault = fault.or(unfinished.map(|(_, number)| (number, "this entry has no version")));
        (
            lock,
            fault.map(|(line, cause)| {
                Diagnostic::new("malformed-file", format!("invalid lockfile on line {line}: {cause}")).line(line)
            }),
        )
    }

    /// A range that `resolutions` or a catalog replaces is not in the lockfile, so a lone entry of the name counts too.
    pub(crate) fn entry(&self, name: &str, range: &str) -> Option<(usize, &Value)> {
        let &[index] = self.candidates(name, range) else { return None };
        Some((index, &self.entries[index]))
    }

    /// Its keys are the entries' numbers. Where the lockfile does not say which entry is meant, as for a peer, all of that name count.
    pub(crate) fn tree(&self) -> LockedTree {
        let node = |(index, entry): (usize, &Value)| {
            let name = entry["name"].as_str().unwrap_or_default();
            let needed = tree::FIELDS.iter().flat_map(|field| entries(&entry[field]));
            let children = needed.flat_map(|(name, range)| self.candidates(name, range.as_str().unwrap_or_default()));
            let source = FIELDS[1..].iter().find_map(|field| entry[field].as_str()).unwrap_or_default();
            // Berry resolves an alias to the real name, and the classic format has that in the range.
            let real =
                entry["resolution"].as_str().or(entry["aliased"].as_str()).map(|id| tree::name_and_version(id).0);
            Node {
                package: (
                    real.unwrap_or_else(|| name.to_owned()),
                    entry["version"].as_str().unwrap_or_default().to_owned(),
                ),
                key: index.to_string(),
                identity: format!("{name} {} {source}", entry["version"]),
                children: children.chain(self.patches.get(name).into_iter().flatten()).map(usize::to_string).collect(),
            }
        };
        LockedTree::new(self.entries.iter().enumerate().map(node).collect())
    }

    fn candidates(&self, name: &str, range: &str) -> &[usize] {
        let descriptors = [format!("{name}@{range}"), format!("{name}@npm:{range}")];
        let exact = descriptors.iter().find_map(|descriptor| self.by_descriptor.get(descriptor));
        exact.map(std::slice::from_ref).or_else(|| Some(self.by_name.get(name)?)).unwrap_or_default()
    }

    fn add(&mut self, header: &str) {
        let index = self.entries.len();
        self.entries.push(json!({}));
        for descriptor in header.split(", ").map(|descriptor| descriptor.trim_matches('"')) {
            self.by_descriptor.insert(descriptor.to_owned(), index);
            let Some(range) = after_name(descriptor) else { continue };
            let name = &descriptor[..descriptor.len() - range.len() - 1];
            self.entries[index]["name"] = name.into();
            if let Some(aliased) = range.strip_prefix("npm:").filter(|aliased| after_name(aliased).is_some()) {
                self.entries[index]["aliased"] = aliased.into();
            }
            let table = if range.starts_with("patch:") { &mut self.patches } else { &mut self.by_name };
            let known = table.entry(name.to_owned()).or_default();
            known.extend((known.last() != Some(&index)).then_some(index));
        }
    }
}

fn key_and_value(line: &str) -> (&str, &str) {
    let (key, value) = line.split_once(' ').unwrap_or((line, ""));
    (key.trim_end_matches(':').trim_matches('"'), value.trim_matches('"'))
}
