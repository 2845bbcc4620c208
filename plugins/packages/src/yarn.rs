//! yarn.lock. The classic format and berry's YAML differ only in a colon, so one reader serves both.

use std::collections::HashMap;

use probe_sdk::Diagnostic;
use serde_json::{Value, json};

use crate::lockfile::after_name;

#[derive(Default)]
pub(crate) struct YarnLock {
    entries: Vec<Value>,
    by_descriptor: HashMap<String, usize>,
    /// `None` for a name that has several entries.
    by_name: HashMap<String, Option<usize>>,
}

impl YarnLock {
    /// Reads every entry that it can, and reports the first line that fits neither format.
    pub(crate) fn parse(text: &str) -> (Self, Option<Diagnostic>) {
        let (mut lock, mut fault, mut section) = (Self::default(), None, None);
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
                (2, Some(entry)) if key == "version" => entry[key] = value.into(),
                (2, Some(_)) => section = ["bin", "peerDependencies"].into_iter().find(|kept| *kept == key),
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
    pub(crate) fn entry(&self, name: &str, range: &str) -> Option<&Value> {
        let exact = [format!("{name}@{range}"), format!("{name}@npm:{range}")]
            .iter()
            .find_map(|descriptor| self.by_descriptor.get(descriptor))
            .copied();
        Some(&self.entries[exact.or_else(|| *self.by_name.get(name)?)?])
    }

    fn add(&mut self, header: &str) {
        let index = self.entries.len();
        self.entries.push(json!({}));
        for descriptor in header.split(", ").map(|descriptor| descriptor.trim_matches('"')) {
            self.by_descriptor.insert(descriptor.to_owned(), index);
            if let Some(range) = after_name(descriptor).filter(|range| !range.starts_with("patch:")) {
                let only = self
                    .by_name
                    .entry(descriptor[..descriptor.len() - range.len() - 1].to_owned())
                    .or_insert(Some(index));
                *only = only.filter(|&known| known == index);
            }
        }
    }
}

fn key_and_value(line: &str) -> (&str, &str) {
    let (key, value) = line.split_once(' ').unwrap_or((line, ""));
    (key.trim_end_matches(':').trim_matches('"'), value.trim_matches('"'))
}
