//! Tells from the declarations that a name is ambiguous, so that nobody waits for an index to learn it.

use std::collections::BTreeMap;

use probe_sdk::facts::{Declaration, DeclarationKind, Declarations, Fact, FileDeclarations, Symbols};

use super::{Position, ambiguous};
use crate::{Error, View};

/// Fails only where the index would too. Where the declarations cannot tell, the index decides.
pub(super) fn check(view: &View, name: &str) -> Result<(), Error> {
    let declarations = view.all::<Declarations>().unwrap_or_default();
    let own_name = name.rsplit('.').next().unwrap_or(name);
    let is_called_so = |declaration: &&Declaration| {
        let ends_so =
            || declaration.full_name().strip_suffix(name).is_some_and(|start| start.is_empty() || start.ends_with('.'));
        declaration.name == own_name && ends_so()
    };
    let mut found: Vec<(&FileDeclarations, &Declaration)> = Vec::new();
    for file in &declarations.files {
        if view.registry().language_of(&file.path).is_some_and(|language| language.has_index) {
            found.extend(file.declarations.iter().filter(is_called_so).map(|declaration| (file, declaration)));
        }
    }
    // As in the index, top-level declarations are preferred to members.
    let has_top_level = found.iter().any(|(_, declaration)| declaration.container.is_none());
    found.retain(|(file, declaration)| match &declaration.container {
        None => !matches!(declaration.kind, DeclarationKind::Binding | DeclarationKind::Component),
        Some(container) => !has_top_level && has_named_members(file, container),
    });
    // Without an indexer the answer comes from the exports, which know no others.
    if !has_an_indexer(view) {
        found.retain(|(_, declaration)| declaration.exported && declaration.container.is_none());
    }
    let mut candidates = BTreeMap::new();
    for (file, declaration) in found {
        let position = Position { path: file.path.clone(), line: declaration.line, column: declaration.column };
        candidates.entry((&file.path, declaration.full_name().into_owned())).or_insert(position);
    }
    if candidates.len() < 2 {
        return Ok(());
    }
    Err(ambiguous(name, candidates.into_iter().map(|((_, name), position)| (position, name)).collect()))
}

/// The keys of a literal rank below the members of these.
fn has_named_members(file: &FileDeclarations, container: &str) -> bool {
    use DeclarationKind::{Class, Enum, Interface, Namespace};
    let mut containers = file.declarations.iter().filter(|other| other.full_name() == container);
    containers.any(|other| matches!(other.kind, Class | Enum | Interface | Namespace))
}

fn has_an_indexer(view: &View) -> bool {
    let providers = view.providers(&[Symbols::KIND]);
    let mut tools = providers.into_iter().flat_map(|id| view.registry().get(id)).flat_map(|probe| probe.info.tools);
    tools.any(|tool| view.session().tools().locate(tool).is_some())
}
