//! Follows each re-export to the declaration that it stands for.

use probe_sdk::facts::{Export, ExportKind, LocalName, Origin};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::exports::tables::{Modules, Provided, Table};
use crate::summary::module::{Exported, Home};

/// A file, and a name that one of its statements exports.
type Statement<'a> = (usize, &'a str);

pub(crate) struct Origins<'a> {
    modules: Modules<'a>,
    pub(crate) tables: Vec<Table<'a>>,
    /// What each re-export is in the end. Its kind is `Type` if any step on the way is of types only.
    ends: FxHashMap<Statement<'a>, (ExportKind, Origin)>,
}

impl<'a> Origins<'a> {
    pub(crate) fn new(modules: Modules<'a>) -> Self {
        let mut origins = Self { modules, tables: modules.tables(), ends: FxHashMap::default() };
        for (file, module) in modules.facts.iter().enumerate() {
            for export in module.exports.iter().filter(|export| export.is_imported()) {
                origins.follow(file, export);
            }
        }
        origins
    }

    pub(crate) fn exports_of(&self, file: usize) -> Vec<Export> {
        let describe = |(name, provided): (&&str, &Provided<'a>)| {
            let mut export = Export { name: (*name).to_owned(), line: provided.line, ..Export::default() };
            let (kind, origin) = self.end_of(provided.file, provided.export);
            let is_own = provided.file == file && !provided.export.is_imported();
            export.kind = if provided.through_type_star { ExportKind::Type } else { kind };
            export.origin = (!is_own).then_some(origin);
            match &provided.export.home {
                Home::Declared { local: None, place, .. } if is_own && place.line == export.line => {
                    export.column = Some(place.column);
                }
                Home::Declared { local, place, .. } if is_own => {
                    let declared = LocalName {
                        name: local.clone().unwrap_or_else(|| export.name.clone()),
                        line: place.line,
                        column: place.column,
                    };
                    export.local = Some(declared);
                }
                _ => {}
            }
            export
        };
        self.tables[file].names.iter().map(describe).collect()
    }

    /// For a declaration, or for a re-export that has been followed.
    fn end_of(&self, file: usize, export: &Exported) -> (ExportKind, Origin) {
        if export.is_imported() {
            return self.ends[&(file, export.name.as_str())].clone();
        }
        let origin = Origin {
            path: Some(self.modules.graph.files[file].path),
            name: export.name.clone(),
            line: Some(export.line),
            ..Origin::default()
        };
        (if export.is_type { ExportKind::Type } else { ExportKind::Value }, origin)
    }

    /// Settles the re-export, and every one on its way, so that a long chain is walked once.
    fn follow(&mut self, mut file: usize, mut export: &'a Exported) {
        let mut chain = Vec::new();
        let mut seen = FxHashSet::default();
        let (mut kind, origin) = loop {
            if !export.is_imported() || self.ends.contains_key(&(file, export.name.as_str())) {
                break self.end_of(file, export);
            }
            let statement = (file, export.name.as_str());
            seen.insert(statement);
            let (next, dead_end) = self.step(file, export);
            let next = next.filter(|next| !seen.contains(&(next.file, next.export.name.as_str())));
            chain.push((statement, export.is_type || next.is_some_and(|next| next.through_type_star)));
            let Some(next) = next else { break dead_end };
            file = next.file;
            export = next.export;
        };
        for (statement, is_type) in chain.into_iter().rev() {
            if is_type {
                kind = ExportKind::Type;
            }
            self.ends.insert(statement, (kind, origin.clone()));
        }
    }

    /// The statement that a re-export takes its name from, and what it is if there is none.
    fn step(&self, file: usize, export: &Exported) -> (Option<Provided<'a>>, (ExportKind, Origin)) {
        let mut origin = Origin::default();
        let Home::Imported { specifier, name } = &export.home else { return (None, (ExportKind::Unknown, origin)) };
        let Some((edge, target)) = self.modules.edge(file, *specifier) else {
            return (None, (ExportKind::Unknown, origin));
        };
        origin.name = name.clone();
        // The default import of a CommonJS module is the module.
        let next = target
            .map(|target| &self.tables[target].names)
            .and_then(|names| names.get(name.as_str()).or_else(|| names.get("export=").filter(|_| name == "default")));
        // A whole module, or an asset such as JSON, is a value that its file declares.
        if edge.target.is_some() && (name == "*" || target.is_none()) {
            origin.path = edge.target;
            return (next.copied(), (ExportKind::Value, origin));
        }
        origin.specifier = Some(edge.specifier.clone());
        (next.copied(), (if name == "*" { ExportKind::Value } else { ExportKind::Unknown }, origin))
    }
}
