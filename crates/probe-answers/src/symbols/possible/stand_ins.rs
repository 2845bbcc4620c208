//! The symbols that explain nothing: the index has tied a name to one, and the value behind it may still be the sought symbol.

use std::collections::BTreeSet;

use probe_sdk::facts::Declarations;
use probe_sdk::facts::symbols::{Level, RelationKind, SymbolId, SymbolKind};

use super::Sought;
use crate::View;
use crate::symbols::calls::is_only_described;
use crate::symbols::index::Index;
use crate::symbols::{own_name, relatives};

/// The keys of literals with its name, as in a mock. For a member, also what it overrides, and the members of interfaces and types.
pub(super) fn of(view: &View, index: &Index, declarations: &Declarations, sought: &Sought) -> BTreeSet<SymbolId> {
    let name = own_name(&sought.name);
    let namesakes: Vec<SymbolId> = index.symbols.ids().filter(|&id| index.symbol(id).name == name).collect();
    let is_a_key = |&&id: &&SymbolId| {
        let symbol = index.symbol(id);
        symbol.level == Level::Minor && symbol.kind != SymbolKind::Parameter
    };
    let mut found: BTreeSet<SymbolId> = namesakes.iter().filter(is_a_key).copied().collect();
    if sought.is_member {
        let language = sought.declarations.first().and_then(|own| view.registry().language_of(&own.path));
        if !language.is_some_and(|language| language.has_implicit_interfaces) {
            let described = index.definitions_of(namesakes).into_iter();
            found.extend(described.filter(|own| is_only_described(index, declarations, *own)).map(|own| own.symbol));
        }
        found.extend(relatives::above(index, &sought.symbols, RelationKind::Overrides));
        found.extend(relatives::above(index, &sought.symbols, RelationKind::MayOverride));
    }
    found
}
