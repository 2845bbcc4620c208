//! What probe-scip must know about the two indexers.

use probe_scip::{Adapter, Converted, Descriptor, Suffix, Uses};
use probe_sdk::facts::symbols::{CallRoles, SymbolKind};
use probe_sdk::{Context, ProbeError};
use rustc_hash::FxHashMap;
use scip::types::Document;

use super::{Indexer, markup};
use crate::summary::{self, roles::Roles};

const CONSTRUCTOR: &str = "<constructor>";
/// What stands before the name of a static member, if the instances have a member of that name too.
const STATIC: &str = "<static>";
/// What stands before the name of an accessor.
const ACCESSORS: [&str; 2] = ["<get>", "<set>"];

/// The indexers name their symbols alike, but for the members of literals. Neither gives a reference a role.
pub(crate) struct ScriptAdapter<'a> {
    cx: &'a Context,
    indexer: Indexer,
    roles: FxHashMap<&'a str, Roles>,
}

impl<'a> ScriptAdapter<'a> {
    pub(super) fn new(cx: &'a Context, indexer: Indexer, files: &[&'a str]) -> Self {
        let read = files.iter().zip(summary::read::<Roles>(cx, files));
        Self { cx, indexer, roles: read.filter_map(|(&file, roles)| Some((file, roles.ok()?))).collect() }
    }

    /// Adds to the document what its markup names. Returns it converted, and then the templates that it has in other files.
    pub(super) fn convert(&self, document: &mut Document) -> Result<Vec<Converted>, ProbeError> {
        let text = self.cx.read_text(&document.relative_path)?;
        let mut own_uses = self.uses(&document.relative_path, &text);
        let mut templates = Vec::new();
        for template in markup::templates(document, &text, &own_uses.names) {
            let Some(file) = &template.file else {
                own_uses.names.extend(template.add_to(document, &text));
                continue;
            };
            // The import graph reports one that is missing.
            let Ok(markup) = self.cx.read_text(file) else { continue };
            let mut apart = Document { relative_path: file.clone(), ..Document::default() };
            let uses = Uses { calls: CallRoles::Known, names: template.add_to(&mut apart, &markup) };
            templates.push(probe_scip::convert_with(&apart, &markup, uses, self));
        }
        templates.insert(0, probe_scip::convert_with(document, &text, own_uses, self));
        Ok(templates)
    }
}

impl Adapter for ScriptAdapter<'_> {
    /// A module is a file, whose name has a dot. The namespaces after it are declared in it.
    fn module_length(&self, descriptors: &[Descriptor<'_>]) -> usize {
        let is_file =
            |descriptor: &Descriptor<'_>| descriptor.suffix == Suffix::Namespace && descriptor.name.contains('.');
        descriptors.iter().rposition(is_file).map_or(descriptors.len(), |file| file + 1)
    }

    /// Only the native indexer has display names. They are not used, so that both indexers give the same answers.
    fn name<'d>(&self, descriptor: &'d Descriptor<'_>, _: Option<&'d str>) -> &'d str {
        let name = &*descriptor.name;
        match (descriptor.suffix, self.indexer) {
            // The number before a member of a literal, as in `defaults.0:size.`.
            (Suffix::Meta, Indexer::Native) => "",
            // A counter after a key or after a made-up word, as in `size0:` and `typeLiteral3:id.`.
            (Suffix::Meta, Indexer::ScipTypescript) => {
                match name.trim_end_matches(|letter: char| letter.is_ascii_digit()) {
                    "typeLiteral" => "",
                    key => key,
                }
            }
            _ => without_accessor(name).unwrap_or(name.trim_start_matches(STATIC)),
        }
    }

    fn kind(&self, descriptor: &Descriptor<'_>) -> Option<SymbolKind> {
        if descriptor.name == CONSTRUCTOR {
            return Some(SymbolKind::Constructor);
        }
        without_accessor(&descriptor.name).map(|_| SymbolKind::Property)
    }

    fn is_static(&self, descriptor: &Descriptor<'_>) -> bool {
        descriptor.name.starts_with(STATIC)
    }

    fn uses(&self, path: &str, _: &str) -> Uses {
        match self.roles.get(path).and_then(Roles::unpack) {
            Some(names) => Uses { calls: CallRoles::Known, names },
            None => Uses { calls: CallRoles::Unparsed, names: Vec::new() },
        }
    }
}

fn without_accessor(name: &str) -> Option<&str> {
    ACCESSORS.iter().find_map(|mark| name.trim_start_matches(STATIC).strip_prefix(mark))
}
