//! What the declarations tell about a name before any index is built: that it is ambiguous, or where it is.

use probe_sdk::facts::{DeclarationKind, Declarations, Fact, Symbols};

use super::by_declarations::{self, Candidate};
use super::subject::Subject;
use super::{Position, Symbol, ambiguous};
use crate::{Error, View};

/// Fails only where the index would too. Where the declarations cannot tell, the index decides.
pub(super) fn check(view: &View, subject: &Subject) -> Result<(), Error> {
    let (Symbol::Name(name), Some(home)) = (&subject.symbol, &subject.home) else { return Ok(()) };
    let declarations = view.all::<Declarations>().unwrap_or_default();
    let mut found = called(view, &declarations, subject);
    // As in the index, top-level declarations are preferred to members, and a member to one that it implements.
    let has_top_level = found.iter().any(|candidate| candidate.declaration.container.is_none());
    found.retain(|Candidate { file, declaration, .. }| match &declaration.container {
        _ if declaration.assigned || declaration.name == "default" => false,
        None => declaration.kind != DeclarationKind::Binding,
        Some(container) => !has_top_level && has_named_members(&declarations, file, container),
    });
    // Without an indexer the answer comes from the exports, which know no others.
    if !has_an_indexer(view, home) {
        found.retain(|Candidate { declaration, .. }| declaration.exported && declaration.container.is_none());
    }
    match by_declarations::distinct(view, found) {
        several if several.len() > 1 => Err(ambiguous(name, several)),
        _ => Ok(()),
    }
}

/// The positions of the declarations of this name, if they have one full name in one module. A variable that is taken from one is none.
pub(super) fn only_declarations(view: &View, declarations: &Declarations, subject: &Subject) -> Vec<Position> {
    let mut found = called(view, declarations, subject);
    found.retain(|candidate| candidate.declaration.kind != DeclarationKind::Binding);
    let positions = found.iter().map(Candidate::position).collect();
    if by_declarations::distinct(view, found).len() == 1 { positions } else { Vec::new() }
}

fn called<'a>(view: &View, declarations: &'a Declarations, subject: &Subject) -> Vec<Candidate<'a>> {
    let Symbol::Name(name) = &subject.symbol else { return Vec::new() };
    let mut found = by_declarations::called(declarations, name);
    found.retain(|own| {
        own.declaration.kind != DeclarationKind::Component && subject.shares_its_language(view, own.file)
    });
    found
}

/// The keys of a literal rank below the members of these. So does a member of an interface, if there is one that implements it.
fn has_named_members(declarations: &Declarations, file: &str, container: &str) -> bool {
    use DeclarationKind::{Class, Enum, Namespace};
    let mut containers = declarations.of(file).iter().filter(|other| other.full_name() == container);
    containers.any(|other| matches!(other.kind, Class | Enum | Namespace))
}

fn has_an_indexer(view: &View, file: &str) -> bool {
    let providers = view.registry().providers_for(Symbols::KIND.name(), file);
    let mut tools = providers.into_iter().flat_map(|id| view.registry().get(id)).flat_map(|probe| probe.info.tools);
    tools.any(|tool| view.session().tools().locate(tool).is_some())
}
