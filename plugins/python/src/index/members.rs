//! Relates the members that share a name through inheritance. pyrefly relates only a method to that of its own class's base.

use std::collections::{BTreeMap, BTreeSet};

use probe_scip::Kind;
use probe_scip::by_file::{Document, Symbol};
use probe_sdk::facts::symbols::Role;
use rustc_hash::FxHashMap;

use super::CONSTRUCTOR;

#[derive(Default)]
struct Class<'a> {
    bases: Vec<&'a str>,
    /// By their names.
    members: BTreeMap<&'a str, Member<'a>>,
}

#[derive(Clone, Copy)]
struct Member<'a> {
    symbol: &'a str,
    /// The place of the document that defines it, and its place among the symbols there.
    home: (usize, u32),
}

/// An attribute overrides that of a base. Where a class inherits a name from two bases, the member of each may stand for the other.
pub(super) fn relate(documents: &mut [&mut Document]) {
    let mut additions = BTreeSet::new();
    let classes = classes(documents);
    for class in classes.values().filter(|class| !class.bases.is_empty()) {
        let inherited: Vec<_> = class.bases.iter().map(|base| members_of(&classes, base)).collect();
        for (name, own) in &class.members {
            let bases = inherited.iter().filter_map(|members| members.get(name));
            additions.extend(bases.map(|base| (own.home, base.symbol.to_owned(), false)));
        }
        for (place, members) in inherited.iter().enumerate() {
            for (name, first) in members.iter().filter(|(name, _)| !class.members.contains_key(*name)) {
                let others = inherited[place + 1..].iter().filter_map(|members| members.get(name));
                additions.extend(others.map(|other| (first.home, other.symbol.to_owned(), true)));
            }
        }
    }
    for ((file, symbol), base, is_doubtful) in additions {
        let document = &mut *documents[file];
        let is_known = |&(own, other): &(u32, u32)| own == symbol && document.global(other) == Some(&base);
        if document.global(symbol) != Some(&base) && !document.relations.iter().any(is_known) {
            let base = document.add(Symbol::Global(base, Kind::UnspecifiedKind as i32));
            if is_doubtful { &mut document.doubtful_relations } else { &mut document.relations }.push((symbol, base));
        }
    }
}

fn classes<'a>(documents: &'a [&mut Document]) -> FxHashMap<&'a str, Class<'a>> {
    let mut classes: FxHashMap<&str, Class<'_>> = FxHashMap::default();
    for (file, document) in documents.iter().enumerate() {
        for &(symbol, base) in &document.relations {
            if let Some((class, base)) = document.global(symbol).zip(document.global(base))
                && class.ends_with('#')
            {
                classes.entry(class).or_default().bases.push(base);
            }
        }
        for definition in document.names.iter().filter(|name| name.role == Role::Definition) {
            let Some(symbol) = document.global(definition.symbol) else { continue };
            let (class, descriptor) = symbol.split_at(symbol.rfind('#').map_or(0, |end| end + 1));
            let name = descriptor.strip_suffix("().").or(descriptor.strip_suffix('.'));
            if let Some(name) = name.filter(|name| !class.is_empty() && is_shared_with_subclasses(name)) {
                classes
                    .entry(class)
                    .or_default()
                    .members
                    .insert(name, Member { symbol, home: (file, definition.symbol) });
            }
        }
    }
    classes
}

/// Python puts the class's name before one that starts with two underscores.
fn is_shared_with_subclasses(name: &str) -> bool {
    let is_private = name.starts_with("__") && !name.ends_with("__");
    !name.contains(['.', '(']) && !is_private && ![CONSTRUCTOR, "__new__"].contains(&name)
}

/// With those that it inherits: for each name, the first that is met from left to right.
fn members_of<'a>(classes: &FxHashMap<&'a str, Class<'a>>, class: &'a str) -> BTreeMap<&'a str, Member<'a>> {
    let mut members = BTreeMap::new();
    let mut seen = BTreeSet::new();
    let mut pending = vec![class];
    while let Some(next) = pending.pop() {
        let Some(class) = classes.get(next).filter(|_| seen.insert(next)) else { continue };
        for (name, member) in &class.members {
            members.entry(*name).or_insert(*member);
        }
        pending.extend(class.bases.iter().rev());
    }
    members
}
