//! Turns what a file says it imports into edges.

use probe_sdk::facts::{Edge, EdgeKind, File, Resolution};
use probe_sdk::path;
use rustc_hash::FxHashMap;

use crate::project::{Importer, Loader, Resolved, Resolver, package_name};
use crate::syntax::COMPONENT_EXTENSIONS;
use crate::syntax::imports::{FileImports, Form, Import};

/// What the specifiers that are not relative resolve to. Neighbouring files use the same few.
#[derive(Default)]
pub(crate) struct Memo(FxHashMap<([usize; 5], Loader), FxHashMap<String, Resolved>>);

impl Memo {
    fn resolve(&mut self, importer: &Importer<'_>, specifier: &str, loader: Loader) -> Resolved {
        if Importer::depends_on_folder(specifier) {
            return importer.resolve(specifier, loader);
        }
        let known = self.0.entry((importer.scope(), loader)).or_default();
        if let Some(resolved) = known.get(specifier) {
            return resolved.clone();
        }
        let resolved = importer.resolve(specifier, loader);
        // Why a file is missing depends on the importer itself. `#` can start a fragment, whose removal depends on that.
        if !matches!(resolved, Resolved::Unresolved(..)) && !specifier.trim_start_matches('#').contains('#') {
            known.insert(specifier.to_owned(), resolved.clone());
        }
        resolved
    }
}

pub(crate) fn of_file(resolver: &Resolver, memo: &mut Memo, path: &str, facts: FileImports) -> File {
    let mut file = File {
        path: path.into(),
        only_declares: crate::syntax::is_declaration_file(path),
        computed_imports: facts.computed.iter().map(|(line, _)| *line).collect(),
        ..File::default()
    };
    if facts.imports.is_empty() {
        return file;
    }
    let importer = resolver.importer(path);

    file.imports.reserve_exact(facts.imports.len());

    for mut import in facts.imports {
        // Nothing in a declaration file runs, so an `import()` there is a type.
        if file.only_declares && import.form == Form::Dynamic {
            import.form = Form::Import;
            import.type_only = true;
            import.lazy = false;
        }
        let specifier = import.specifier.as_str();
        let mut resolve = |loader| memo.resolve(&importer, specifier, loader);
        let mut add_files = |kind, targets: Vec<&str>| {
            let to_file =
                |target: &str| Resolved::File { target: target.to_owned(), runtime_target: None, package: None };
            file.imports.extend(targets.into_iter().map(|target| edge(import.clone(), kind, to_file(target))));
        };
        let (kind, resolved) = match &import.form {
            Form::Import => (EdgeKind::Import, resolve(Loader::Statement)),
            Form::ImportEquals => (EdgeKind::Import, resolve(Loader::Require)),
            Form::Reexport => (EdgeKind::Reexport, resolve(Loader::Statement)),
            Form::Require => (EdgeKind::Require, resolve(Loader::Require)),
            Form::Dynamic => (EdgeKind::Dynamic, resolve(Loader::Import)),
            Form::Jsdoc => (EdgeKind::Jsdoc, resolve(Loader::Statement)),
            Form::Resolve => (EdgeKind::Path, resolve(Loader::Require)),
            Form::ReferencePath => (EdgeKind::Reference, importer.resolve_path(specifier)),
            Form::ReferenceTypes => match resolve(Loader::Statement) {
                // It names a package of types, such as @types/assert, and never Node's own module.
                Resolved::Builtin => (EdgeKind::Reference, Resolved::Package(package_name(specifier).to_owned())),
                resolved => (EdgeKind::Reference, resolved),
            },
            Form::Url => match importer.resolve_path(specifier) {
                found @ Resolved::File { .. } if !specifier.ends_with('/') => (EdgeKind::Path, found),
                _ => continue,
            },
            Form::Asset => match importer.resolve_path(specifier) {
                found @ Resolved::File { .. } => (EdgeKind::Asset, found),
                _ => continue,
            },
            Form::Amd => match amd_module(&importer, path, specifier) {
                Some(found) => (EdgeKind::Dynamic, found),
                None => continue,
            },
            Form::Mock { has_factory, is_virtual } => {
                let mocked = resolve(Loader::Statement);
                let manual = importer.manual_mock(specifier, &mocked).filter(|_| !has_factory);
                let is_invented = *is_virtual && matches!(mocked, Resolved::Unresolved(..));
                add_files(EdgeKind::Mock, manual.as_deref().into_iter().collect());
                (EdgeKind::Mock, if is_invented { Resolved::Virtual } else { mocked })
            }
            Form::Glob { except } => {
                add_files(EdgeKind::Glob, importer.glob(specifier, except));
                continue;
            }
            Form::Pattern => {
                add_files(EdgeKind::Glob, importer.matching(specifier));
                continue;
            }
            Form::Context { is_recursive, filter } => {
                add_files(EdgeKind::Glob, importer.context(specifier, *is_recursive, filter.as_deref()));
                continue;
            }
        };
        let mut edge = edge(import, kind, resolved);
        // A component that renders itself needs its own export only once it is drawn.
        edge.lazy |= edge.target.as_deref() == Some(path) && COMPONENT_EXTENSIONS.contains(&path::extension(path));
        file.imports.push(edge);
    }
    file
}

/// An AMD id that is not relative counts from a base folder, which is taken to be one above the file.
fn amd_module(importer: &Importer<'_>, file: &str, id: &str) -> Option<Resolved> {
    let id = id.rsplit('!').next().filter(|id| !matches!(*id, "" | "require" | "exports" | "module"))?;
    let levels = if id.starts_with('.') { 1 } else { path::ancestors(path::parent(file)).count() };
    let mut found =
        (0..levels).map(|level| importer.resolve(&format!("./{}{id}", "../".repeat(level)), Loader::Require));
    found.find(|found| matches!(found, Resolved::File { target, .. } if target != file))
}

/// The full name of a module of Node or Bun, such as `node:fs` for `fs/promises`.
fn builtin_name(specifier: &str) -> String {
    let name = specifier.split('/').next().unwrap_or_default();
    if name.contains(':') || name == "bun" { name.to_owned() } else { format!("node:{name}") }
}

/// Whether a bundler answers the specifier with the file's text or address, or with a worker that runs it apart.
fn gives_data(specifier: &str) -> bool {
    let keys = specifier.split(['?', '&']).skip(1).filter_map(|parameter| parameter.split('=').next());
    let loaders = specifier.rsplit('!').skip(1).filter_map(|loader| loader.split('?').next()?.strip_suffix("-loader"));
    keys.chain(loaders).any(|word| matches!(word, "raw" | "url" | "worker" | "sharedworker"))
}

pub(crate) fn loader_of(edge: &Edge) -> Loader {
    match edge.kind {
        EdgeKind::Require | EdgeKind::Path => Loader::Require,
        EdgeKind::Dynamic => Loader::Import,
        _ => Loader::Statement,
    }
}

/// What the edge's specifier would resolve to in the file `importer`.
pub(crate) fn resolve_again(importer: &Importer<'_>, edge: &Edge) -> Resolved {
    if edge.kind == EdgeKind::Reference {
        importer.resolve_path(&edge.specifier)
    } else {
        importer.resolve(&edge.specifier, loader_of(edge))
    }
}

pub(crate) fn edge(import: Import, kind: EdgeKind, resolved: Resolved) -> Edge {
    let mut edge = Edge {
        specifier: import.specifier,
        kind,
        line: import.at.0,
        column: import.at.1,
        type_only: import.type_only,
        lazy: import.lazy,
        ..Edge::default()
    };
    edge.as_data = gives_data(&edge.specifier);
    edge.resolution = match resolved {
        Resolved::File { target, runtime_target, package } => {
            edge.target = Some(target.into());
            edge.runtime_target = runtime_target.map(Into::into);
            edge.package = package;
            Resolution::File
        }
        Resolved::Package(name) => {
            edge.package = Some(name);
            Resolution::Package
        }
        Resolved::Builtin => {
            edge.builtin = Some(builtin_name(&edge.specifier));
            Resolution::Builtin
        }
        Resolved::Virtual => Resolution::Virtual,
        Resolved::Unresolved(reason, _) => {
            edge.reason = Some(reason);
            Resolution::Unresolved
        }
    };
    edge
}
