//! What the declarations tell about a name before any index is built: that it is ambiguous, or where it is.

use std::collections::BTreeMap;

use probe_sdk::facts::{Declaration, DeclarationKind, Declarations, Fact, FileDeclarations, Symbols};

use super::{Position, ambiguous, ends_with_name, module_of, own_name};
use crate::{Error, View};

type Candidate<'a> = (&'a FileDeclarations, &'a Declaration);

/// Fails only where the index would too. Where the declarations cannot tell, the index decides.
pub(super) fn check(view: &View, name: &str) -> Result<(), Error> {
    let declarations = view.all::<Declarations>().unwrap_or_default();
    let mut found = called(view, &declarations, name);
    // As in the index, top-level declarations are preferred to members.
    let has_top_level = found.iter().any(|(_, declaration)| declaration.container.is_none());
    found.retain(|(file, declaration)| match &declaration.container {
        _ if declaration.assigned || declaration.name == "default" => false,
        None => declaration.kind != DeclarationKind::Binding,
        Some(container) => !has_top_level && has_named_members(file, container),
    });
    // Without an indexer the answer comes from the exports, which know no others.
    if !has_an_indexer(view) {
        found.retain(|(_, declaration)| declaration.exported && declaration.container.is_none());
    }
    match distinct(found) {
        several if several.len() > 1 => Err(ambiguous(name, several)),
        _ => Ok(()),
    }
}

/// The position of the one declaration of this name, if there is no other. A variable that is taken from it is none.
pub(super) fn only_declaration(view: &View, declarations: &Declarations, name: &str) -> Option<Position> {
    let mut found = called(view, declarations, name);
    found.retain(|(_, declaration)| declaration.kind != DeclarationKind::Binding);
    let [(position, _)] = <[_; 1]>::try_from(distinct(found)).ok()?;
    Some(position)
}

/// Those in the languages that have an index.
fn called<'a>(view: &View, declarations: &'a Declarations, name: &str) -> Vec<Candidate<'a>> {
    let own = own_name(name);
    let is_called_so = |declaration: &&Declaration| {
        declaration.name == own
            && declaration.kind != DeclarationKind::Component
            && ends_with_name(&declaration.full_name(), name)
    };
    let mut found = Vec::new();
    for file in &declarations.files {
        if view.registry().language_of(&file.path).is_some_and(|language| language.has_index) {
            found.extend(file.declarations.iter().filter(is_called_so).map(|declaration| (file, declaration)));
        }
    }
    found
}

/// The declarations of one full name in one module are one.
fn distinct(found: Vec<Candidate<'_>>) -> Vec<(Position, String)> {
    let mut candidates = BTreeMap::new();
    for (file, declaration) in found {
        let position = Position { path: file.path.to_string(), line: declaration.line, column: declaration.column };
        candidates.entry((module_of(&file.path), declaration.full_name().into_owned())).or_insert(position);
    }
    candidates.into_iter().map(|((_, name), position)| (position, name)).collect()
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
