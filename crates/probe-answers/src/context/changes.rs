//! The declarations that differ between two states of a file.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Declaration, DeclarationKind, Declarations};
use probe_sdk::text::Lines;
use probe_source::FileChange;

use crate::View;

/// The most telling first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum How {
    Removed,
    Signature,
    Body,
    /// It is the same, and in another file.
    Moved,
    Added,
}

pub(super) struct Changed<'a> {
    /// Where it is now, or where its file would be.
    pub(super) path: &'a str,
    /// Where it was.
    pub(super) earlier_path: &'a str,
    pub(super) how: How,
    /// As it is now, or if it was removed as it was.
    pub(super) declaration: &'a Declaration,
    pub(super) earlier_signature: Option<&'a str>,
}

/// One state of the repository.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub(super) view: &'a View,
    pub(super) declarations: &'a Declarations,
}

/// The members of a declaration that came or went are not listed beside it.
pub(super) fn in_file<'a>(old: Side<'a>, new: Side<'a>, change: &'a FileChange) -> Vec<Changed<'a>> {
    let path = change.path.as_str();
    let earlier_path = change.from.as_deref().unwrap_or(&change.path);
    let before = versions(old, earlier_path);
    let after = versions(new, path);
    let is_alone = |own: &Version<'_>, own_side: &Versions<'_>, other_side: &Versions<'_>| {
        let Some(container) = &own.first.container else { return true };
        match other_side.get(container) {
            // Not every key of an object is listed as a member, so it may well be among the rest of the code.
            Some(other) => !other.code.contains(&format!("{}:", own.first.name)),
            None => !own_side.contains_key(container),
        }
    };
    let mut changed = Vec::new();
    for (name, now) in &after {
        let (how, declaration, earlier) = match before.get(name) {
            None if is_alone(now, &after, &before) => (How::Added, now.first, None),
            Some(then) if !then.heads.iter().map(Head::form).eq(now.heads.iter().map(Head::form)) => {
                (How::Signature, now.unlike(then), Some(then.unlike(now).signature.as_str()))
            }
            Some(then) if then.code != now.code => (How::Body, now.first, None),
            _ => continue,
        };
        changed.push(Changed { path, earlier_path, how, declaration, earlier_signature: earlier });
    }
    for (_, then) in before.iter().filter(|(name, then)| !after.contains_key(*name) && is_alone(then, &before, &after))
    {
        changed.push(Changed {
            path,
            earlier_path,
            how: How::Removed,
            declaration: then.first,
            earlier_signature: None,
        });
    }
    changed.sort_by_key(|own| (own.declaration.line, own.declaration.column));
    changed
}

/// All declarations of one name in a file, such as a function's overloads.
struct Version<'a> {
    first: &'a Declaration,
    heads: Vec<Head<'a>>,
    /// Their text without their members.
    code: String,
}

struct Head<'a> {
    declaration: &'a Declaration,
    /// Its signature without layout.
    text: String,
}

impl Head<'_> {
    fn form(&self) -> (bool, &str) {
        (self.declaration.exported, &self.text)
    }
}

impl<'a> Version<'a> {
    /// The first overload that `other` lacks, or else the first of all.
    fn unlike(&self, other: &Self) -> &'a Declaration {
        let is_new = |own: &&Head<'_>| other.heads.iter().all(|theirs| theirs.form() != own.form());
        self.heads.iter().find(is_new).map_or(self.first, |head| head.declaration)
    }
}

/// Makes one move of each declaration that went from one file and came, with the same signature, to another.
pub(super) fn join_moves(changed: &mut Vec<Changed<'_>>) {
    let key = |own: &Changed<'_>| (own.declaration.full_name().into_owned(), own.declaration.signature.clone());
    let removed = changed.iter().enumerate().filter(|(_, own)| own.how == How::Removed);
    let mut removed: BTreeMap<_, usize> = removed.map(|(index, own)| (key(own), index)).collect();
    let mut joined = BTreeSet::new();
    for index in 0..changed.len() {
        if changed[index].how == How::Added
            && let Some(earlier) = removed.remove(&key(&changed[index]))
        {
            changed[index].how = How::Moved;
            changed[index].earlier_path = changed[earlier].earlier_path;
            joined.insert(earlier);
        }
    }
    let mut indices = 0..;
    changed.retain(|_| indices.next().is_some_and(|index| !joined.contains(&index)));
}

type Versions<'a> = BTreeMap<String, Version<'a>>;

fn versions<'a>(side: Side<'a>, file: &str) -> Versions<'a> {
    let declarations = side.declarations.of(file);
    let text = if declarations.is_empty() { String::new() } else { side.view.text(file) };
    let lines = Lines::new(&text);
    let offset = |line: u32, column: u32| {
        let end_of_line = || lines.offset(line, 1).zip(lines.get(line)).map(|(start, content)| start + content.len());
        lines.offset(line, column).or_else(end_of_line).unwrap_or(text.len())
    };
    let extent = |own: &Declaration| offset(own.range[0], own.range[1])..offset(own.range[2], own.range[3]);
    let mut versions = Versions::new();
    for (index, declaration) in declarations.iter().enumerate() {
        let whole = extent(declaration);
        let mut code = String::new();
        let inside =
            declarations[index + 1..].iter().map(extent).take_while(|inner| inner.end <= whole.end && *inner != whole);
        let mut start = whole.start;
        let mut has_members = false;
        for inner in inside.chain(std::iter::once(whole.end..whole.end)) {
            has_members |= !inner.is_empty();
            code += text.get(start..inner.start).unwrap_or_default();
            start = start.max(inner.end);
        }
        // Between the members of a type there are only their comments and separators.
        let holds_data = matches!(declaration.kind, DeclarationKind::Variable | DeclarationKind::Property);
        if has_members {
            code = if holds_data { without_layout(&code).collect() } else { String::new() };
        }
        // The signature of a long type is cut short.
        let head = match declaration.kind {
            DeclarationKind::Type if !has_members => without_layout(&code).collect(),
            _ => without_layout(&declaration.signature).collect(),
        };
        let new = || Version { first: declaration, heads: Vec::new(), code: String::new() };
        let version = versions.entry(declaration.full_name().into_owned()).or_insert_with(new);
        version.heads.push(Head { declaration, text: head });
        version.code += &code;
    }
    versions
}

fn without_layout(code: &str) -> impl Iterator<Item = char> {
    code.chars()
        .filter(|letter| !letter.is_whitespace() && !matches!(letter, ',' | ';'))
        .map(|letter| if letter == '\'' { '"' } else { letter })
}
