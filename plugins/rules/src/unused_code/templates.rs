//! Keeps from the report what a template or a script in no known language may use by its name alone, within one package.

use probe_sdk::facts::{ExportKind, NameSet};
use probe_sdk::mentions::{self, Content, is_name_part};
use probe_sdk::path;
use probe_sdk::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::reach::{Purpose, Reach, Start};
use super::reason::Reason;
use crate::mentions::names;

const QUOTES: [char; 2] = ['"', '\''];

pub(super) struct Templates<'a> {
    cx: &'a Context,
    code: &'a Code<'a>,
    by_package: FxHashMap<&'a str, Vec<(&'a str, NameSet)>>,
}

/// A name that would keep a file in use.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Wanted<'a> {
    file: usize,
    name: &'a str,
}

impl<'a> Templates<'a> {
    pub(super) fn read(cx: &'a Context, code: &'a Code<'a>) -> Self {
        let homes: FxHashSet<&str> = code.all().map(|file| code.home_of(file)).collect();
        let mut files = cx.files(&Select::all());
        files.retain(|file| {
            code.is_in_no_language(file)
                && Content::of(file) == Content::Code
                && homes.contains(code.home_at(path::parent(file)))
        });
        let mut by_package: FxHashMap<&str, Vec<_>> = FxHashMap::default();
        for (file, names) in names::read(cx, &files) {
            by_package.entry(code.home_at(path::parent(file))).or_default().extend(names.map(|names| (file, names)));
        }
        Self { cx, code, by_package }
    }

    /// The exports that they may use. Their files are added as starts.
    pub(super) fn add_exports(&self, reach: &mut Reach<'a>) -> Vec<(usize, &'a str)> {
        let exports_of = |file| {
            let exports = self.code.names(file).into_iter().flat_map(|names| &names.exports);
            let values =
                exports.filter(|own| own.origin.is_none() && own.kind != ExportKind::Type && own.name != "default");
            values.map(|export| export.name.as_str())
        };
        let mut used = Vec::new();
        for (template, Wanted { file, name }) in self.find(exports_of, is_used_as_a_value) {
            let purpose = if self.code.is_for_tests(file) { Purpose::Tests } else { Purpose::Product };
            reach.add(Start { file, reason: Reason::NamedIn(template), purpose, keeps_exports: false });
            used.push((file, name));
        }
        used
    }

    /// Adds the files that nothing has reached, and that they name without an extension.
    pub(super) fn add_unreached(&self, reach: &mut Reach<'a>) {
        let stem_of = |file| {
            let stem = path::file_name(self.code.path(file)).rsplit_once('.').map(|(stem, _)| stem);
            stem.filter(|_| reach.found(file).is_none() && !self.code.is_for_tests(file))
        };
        for (template, Wanted { file, .. }) in self.find(stem_of, is_used_as_a_module) {
            reach.enter(file, Reason::NamedIn(template));
        }
    }

    /// Each template with the names that it uses. `is_used` gets the line before a name, the name, and the rest of the line.
    fn find<Names: IntoIterator<Item = &'a str>>(
        &self,
        names_of: impl Fn(usize) -> Names,
        is_used: fn(&str, &str, &str) -> bool,
    ) -> Vec<(&'a str, Wanted<'a>)> {
        // By the package, and then by the hash of the first word of the name.
        let mut wanted: FxHashMap<&str, FxHashMap<u32, Vec<Wanted<'a>>>> = FxHashMap::default();
        for file in self.code.all().filter(|&file| self.by_package.contains_key(self.code.home_of(file))) {
            for name in names_of(file) {
                let of_package = wanted.entry(self.code.home_of(file)).or_default();
                let word = name.split(|letter| !is_name_part(letter)).next().unwrap_or(name);
                of_package.entry(mentions::hash(word)).or_default().push(Wanted { file, name });
            }
        }

        let mut found = Vec::new();
        for (package, wanted) in wanted {
            for (template, names) in &self.by_package[package] {
                if wanted.keys().any(|hash| names.may_have(*hash)) {
                    let text = self.cx.read_text(template).unwrap_or_default();
                    found.extend(used_in(&text, &wanted, is_used).into_iter().map(|used| (*template, used)));
                }
            }
        }
        found.sort_unstable();
        found
    }
}

fn used_in<'a>(
    text: &str,
    wanted: &FxHashMap<u32, Vec<Wanted<'a>>>,
    is_used: fn(&str, &str, &str) -> bool,
) -> Vec<Wanted<'a>> {
    let mut used = Vec::new();
    let mut settled = FxHashSet::default();
    for (_, line) in mentions::uncommented_lines(text) {
        for word in line.split(|letter| !is_name_part(letter)).filter(|word| !word.is_empty()) {
            let Some(candidates) = wanted.get(&mentions::hash(word)).filter(|_| !settled.contains(word)) else {
                continue;
            };
            let (before, rest) = line.split_at(word.as_ptr().addr() - line.as_ptr().addr());
            let is_here =
                |own: &&Wanted<'_>| rest.strip_prefix(own.name).is_some_and(|after| is_used(before, own.name, after));
            let count = used.len();
            used.extend(candidates.iter().filter(is_here));
            if used.len() - count == candidates.len() {
                settled.insert(word);
            }
        }
    }
    used.sort_unstable();
    used.dedup();
    used
}

/// A name of one word must be called, or stand as a tag, a filter or a value that is put in.
fn is_used_as_a_value(before: &str, name: &str, after: &str) -> bool {
    let is_a_tag = before.ends_with('<') && name.starts_with(char::is_uppercase);
    let is_put_in = ["{{", "={", "|"].iter().any(|sign| before.trim_end().ends_with(sign));
    mentions::is_compound(name) || after.starts_with('(') || is_a_tag || is_put_in
}

/// As in `node seed`, `include "seed"` and `/app/seed`. The value of an attribute or a key is none.
fn is_used_as_a_module(before: &str, _: &str, after: &str) -> bool {
    let is_an_argument = before
        .strip_suffix(QUOTES)
        .unwrap_or(before)
        .strip_suffix([' ', '('])
        .is_some_and(|command| command.ends_with(is_name_part));
    let is_last = after.is_empty()
        || after.starts_with(QUOTES)
        || [" -", " &", " $", ";"].iter().any(|next| after.starts_with(next));
    is_last && (is_an_argument || (before.ends_with('/') && !before.ends_with("</")))
}
