//! Joins the documents into one SCIP index: it completes their symbols, and adds what takes more than one file.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::ProbeError;
use protobuf::Enum;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use scip::types::symbol_information::Kind;
use scip::types::{self, Diagnostic, DiagnosticTag, Occurrence, Relationship, Severity, SymbolInformation, SymbolRole};

use super::document::{Description, Document, Symbol};
use crate::scip_index::adapter::ScriptAdapter;
use crate::scip_index::artifact::{self, Finished, Parts, fenced, range};
use crate::scip_index::packages::Packages;

/// How many overridden members are asked for a doc comment. It also ends a circular inheritance.
const LONGEST_INHERITANCE: usize = 32;

/// A symbol's file and name.
type SymbolKey<'a> = (&'a str, &'a str);

/// `documents` are sorted by path.
pub(super) fn link(
    documents: &[(&str, Document<'_>)],
    packages: &Packages<'_>,
    adapter: &ScriptAdapter<'_>,
) -> Result<Parts, ProbeError> {
    let linker = Linker::new(documents, packages);
    let finished = documents.par_iter().map(|(path, document)| Finished::new(linker.document(path, document), adapter));
    let external_symbols = linker.external.iter().map(|(&(file, name), description)| SymbolInformation {
        symbol: linker.name(file, name),
        ..information(description, &description.comment)
    });
    let mut incomplete: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (file, member) in documents.iter().flat_map(|(_, document)| &document.unnamed) {
        incomplete.entry(file.clone()).or_default().insert(member.clone());
    }
    Ok(Parts {
        documents: finished.collect::<Result<_, _>>()?,
        external_symbols: external_symbols.collect(),
        incomplete,
    })
}

#[derive(Default)]
struct Linker<'a> {
    /// The symbol of each file that declares something.
    files: FxHashMap<&'a str, String>,
    external: BTreeMap<SymbolKey<'a>, &'a Description<'a>>,
    /// The doc comments that can be inherited.
    comments: FxHashMap<SymbolKey<'a>, &'a str>,
    /// For a member without a doc comment, the members that it overrides or implements.
    overridden: FxHashMap<SymbolKey<'a>, Vec<SymbolKey<'a>>>,
}

impl<'a> Linker<'a> {
    fn new(documents: &'a [(&str, Document<'_>)], packages: &Packages<'_>) -> Self {
        let mut linker = Self::default();
        for (_, document) in documents {
            for symbol in &document.symbols {
                if !symbol.file.is_empty() {
                    linker.files.entry(&symbol.file).or_insert_with(|| packages.symbol_of(&symbol.file));
                }
                if let Some(description) = &symbol.external {
                    linker.external.entry(key(symbol)).or_insert(description);
                }
            }
            for definition in &document.definitions {
                let symbol = &document.symbols[definition.symbol];
                let comment = &*definition.description.comment;
                if symbol.file.is_empty() {
                    continue;
                } else if !comment.is_empty() {
                    linker.comments.entry(key(symbol)).or_insert(comment);
                } else if !definition.implements.is_empty() {
                    let members = definition.implements.iter().filter(|(_, is_member)| *is_member);
                    linker
                        .overridden
                        .insert(key(symbol), members.map(|&(other, _)| key(&document.symbols[other])).collect());
                }
            }
        }
        linker
    }

    fn name(&self, file: &str, name: &str) -> String {
        [self.files.get(file).map_or("", String::as_str), name].concat()
    }

    /// As in an editor, a member without a doc comment has that of the member it overrides.
    fn inherited_comment(&self, symbol: SymbolKey<'a>) -> &'a str {
        let mut candidates = vec![symbol];
        for next in 0..LONGEST_INHERITANCE {
            let Some(&candidate) = candidates.get(next) else { break };
            let external = || self.external.get(&candidate).map(|description| &*description.comment);
            match self.comments.get(&candidate).copied().or_else(external) {
                Some(comment) if !comment.is_empty() => return comment,
                _ => candidates.extend(self.overridden.get(&candidate).into_iter().flatten()),
            }
        }
        ""
    }

    fn document(&self, path: &str, document: &'a Document<'_>) -> types::Document {
        let names: Vec<String> = document.symbols.iter().map(|symbol| self.name(&symbol.file, &symbol.name)).collect();
        let mut linked = artifact::document(path);
        let mut described = FxHashSet::default();
        for definition in &document.definitions {
            linked.occurrences.push(Occurrence {
                range: range(&definition.range),
                enclosing_range: range(&definition.enclosing_range),
                symbol: names[definition.symbol].clone(),
                symbol_roles: SymbolRole::Definition.value(),
                ..Occurrence::default()
            });
            // Overloads and merged declarations define one symbol several times.
            if !described.insert(definition.symbol) {
                continue;
            }
            let symbol = &document.symbols[definition.symbol];
            let description = &definition.description;
            let is_own = !description.comment.is_empty() || symbol.file.is_empty();
            let comment = if is_own { &description.comment } else { self.inherited_comment(key(symbol)) };
            let relationship = |&(other, is_member): &(usize, bool)| Relationship {
                symbol: names[other].clone(),
                is_implementation: true,
                is_reference: is_member,
                ..Relationship::default()
            };
            let mut related = FxHashSet::default();
            let relationships =
                definition.implements.iter().filter(|(other, _)| related.insert(*other)).map(relationship);
            linked.symbols.push(SymbolInformation {
                symbol: names[definition.symbol].clone(),
                relationships: relationships.collect(),
                ..information(description, comment)
            });
        }
        for [symbol, place @ ..] in document.references.as_chunks::<5>().0 {
            let symbol = *symbol as usize;
            linked.occurrences.push(Occurrence {
                range: range(place),
                symbol: names[symbol].clone(),
                diagnostics: document.symbols[symbol].deprecated.iter().map(|reason| deprecation(reason)).collect(),
                ..Occurrence::default()
            });
        }
        linked.occurrences.sort_by_key(|occurrence| (occurrence.range[0], occurrence.range[1]));
        linked
    }
}

fn key<'a>(symbol: &'a Symbol<'_>) -> SymbolKey<'a> {
    (&symbol.file, &symbol.name)
}

fn information(description: &Description<'_>, comment: &str) -> SymbolInformation {
    let mut documentation = vec![fenced(&description.signature)];
    documentation.extend((!comment.is_empty()).then(|| comment.to_owned()));
    SymbolInformation {
        documentation,
        kind: Kind::from_str(&description.kind).unwrap_or_default().into(),
        display_name: description.display_name.to_string(),
        ..SymbolInformation::default()
    }
}

fn deprecation(reason: &str) -> Diagnostic {
    Diagnostic {
        severity: Severity::Information.into(),
        code: "DEPRECATED".to_owned(),
        message: reason.to_owned(),
        tags: vec![DiagnosticTag::Deprecated.into()],
        ..Diagnostic::default()
    }
}
