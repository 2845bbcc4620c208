//! The places that may use a symbol without its name: by an alias, or by importing a module that is the symbol.

use std::collections::BTreeSet;

use probe_sdk::facts::symbols::{Level, Role, SymbolId};
use probe_sdk::facts::{Imports, Names};
use probe_sdk::mentions::is_name_part;
use rayon::prelude::*;

use super::Sought;
use crate::View;
use crate::symbols::index::{Index, Mention};
use crate::symbols::{Position, choice, own_name};

/// Each file that imports it under another name, with that name.
pub(super) fn aliases<'a>(view: &View, index: &'a Index, sought: &Sought) -> BTreeSet<(&'a str, String)> {
    let alias = |mention: &Mention<'a>| {
        let name = choice::written(view, *mention);
        let is_an_alias = name != own_name(&sought.name) && !name.is_empty() && name.chars().all(is_name_part);
        is_an_alias.then_some((mention.path, name))
    };
    let mentions = index.mentions_of(sought.symbols.iter().copied());
    mentions.par_iter().filter(|mention| mention.role == Role::Import).filter_map(alias).collect()
}

/// As a function is in `module.exports = function add() {}`. Other files have it by that key.
pub(super) fn is_assigned_to_a_key(index: &Index, symbol: SymbolId) -> bool {
    let is_a_key = |id: SymbolId| index.symbol(id).level == Level::Minor;
    is_a_key(symbol) || index.symbols.bases_of(symbol).any(|relation| is_a_key(relation.base))
}

/// If it takes the place of its whole module, the imports of that module on whose lines the index does not have it.
pub(super) fn nameless_imports(
    view: &View,
    index: &Index,
    sought: &Sought,
    known: &BTreeSet<&Position>,
) -> Vec<Position> {
    if !sought.symbols.iter().any(|&symbol| is_assigned_to_a_key(index, symbol)) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for declaration in &sought.declarations {
        let names = view.all::<Names>().unwrap_or_default();
        let mut exports = names.file(&declaration.path).into_iter().flat_map(|file| &file.exports);
        if !exports.any(|export| export.name == "export=" && export.line == declaration.line) {
            continue;
        }
        for file in &view.all::<Imports>().unwrap_or_default().files {
            for edge in file.imports.iter().filter(|edge| edge.targets().any(|target| target == declaration.path)) {
                let is_followed = index.on_line(&file.path, edge.line).any(|own| sought.symbols.contains(&own.symbol))
                    || known.iter().any(|own| own.path == *file.path && own.line == edge.line);
                if !is_followed {
                    found.push(Position { path: file.path.to_string(), line: edge.line, column: edge.column });
                }
            }
        }
    }
    found
}
