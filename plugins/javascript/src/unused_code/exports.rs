//! Follows each imported name to its declaration. The declarations that are left over are unused.

use std::collections::BTreeSet;

use probe_sdk::facts::{Edge, EdgeKind, Export, FileExports, UnusedExport, UsedBy};
use probe_sdk::path;
use probe_sdk::rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::syntax::{COMPONENT_EXTENSIONS, Dialect, Kind, Lexed, Tokens, bindings, words};
use crate::unused_code::mentions::InSources;
use crate::unused_code::reach::{Purpose, Reach};
use crate::unused_code::repository::Repository;

struct Uses<'a> {
    repository: &'a Repository<'a>,
    /// By the declaring file and the name that it is exported by there.
    names: FxHashMap<(&'a str, &'a str), Purpose>,
    wholly_used: FxHashSet<&'a str>,
}

pub(crate) fn unused(repository: &Repository<'_>, sources: &InSources, reach: &Reach<'_>) -> Vec<UnusedExport> {
    let mut uses = Uses { repository, names: FxHashMap::default(), wholly_used: FxHashSet::default() };
    for purpose in [Purpose::Product, Purpose::Tests] {
        for file in 0..repository.len() {
            if reach.whole(file) == Some(purpose) {
                uses.use_all(repository.path(file), purpose);
            }
            if reach.found(file).is_some_and(|found| found.purpose == purpose) {
                uses.read_imports(file, sources.of(file).has_namespace_import, purpose);
            }
        }
    }
    let is_judged = |&file: &usize| {
        let is_component = COMPONENT_EXTENSIONS.contains(&path::extension(repository.path(file)));
        // What CommonJS exports, it can also use through `this` or `exports`.
        sources.of(file).is_module
            && repository.is_judged(file)
            && !repository.file(file).only_declares
            && !is_component
    };
    let of_file = |file: usize| Some(uses.left_in(file, reach.found(file)?.purpose));
    (0..repository.len()).into_par_iter().filter(is_judged).filter_map(of_file).flatten().collect()
}

impl<'a> Uses<'a> {
    fn exports(&self, path: &str) -> Option<&'a FileExports> {
        self.repository.facts.names.file(path)
    }

    fn read_imports(&mut self, file: usize, has_namespace_import: bool, purpose: Purpose) {
        let file = self.repository.file(file);
        let may_use_more = has_namespace_import && COMPONENT_EXTENSIONS.contains(&path::extension(&file.path));
        let is_automatic = |edge: &Edge| edge.kind == EdgeKind::Auto;
        let text = if file.imports.iter().any(is_automatic) {
            self.repository.cx.read_text(&file.path).unwrap_or_default()
        } else {
            String::new()
        };
        let written: BTreeSet<&str> = words(&text).collect();
        let own = self.exports(&file.path);
        for edge in &file.imports {
            let import = own
                .and_then(|own| own.import(edge))
                .filter(|_| !may_use_more && !edge.as_data && edge.kind != EdgeKind::Asset);
            for target in edge.targets() {
                match (edge.kind, import) {
                    (EdgeKind::Mock, _) => {}
                    // A re-export is followed when the name that it passes on is used.
                    (EdgeKind::Reexport, _)
                        if own.is_some_and(|own| !own.truncated) && edge.runtime_target.is_none() => {}
                    // The edge has only the first of the names, and a directive is written in kebab case.
                    (EdgeKind::Auto, _) if !edge.specifier.contains(['#', '-']) => {
                        let exports = self.exports(target).into_iter().flat_map(|file| &file.exports);
                        for export in
                            exports.filter(|export| export.name == "default" || written.contains(export.name.as_str()))
                        {
                            self.use_name(target, &export.name, purpose);
                        }
                    }
                    (_, Some(import)) => import.names.iter().for_each(|name| self.use_name(target, name, purpose)),
                    _ => self.use_all(target, purpose),
                }
            }
        }
    }

    /// A name that the file does not list, such as `*`, may be the module itself.
    fn use_name(&mut self, path: &'a str, name: &str, purpose: Purpose) {
        let module = self
            .exports(path)
            .and_then(|file| file.export(name))
            .map_or(Some(path), |export| self.use_export(path, export, purpose));
        module.into_iter().for_each(|module| self.use_all(module, purpose));
    }

    /// Returns the module that the export stands for, if it is a whole one.
    fn use_export(&mut self, path: &'a str, export: &'a Export, purpose: Purpose) -> Option<&'a str> {
        let (file, name) = match &export.origin {
            Some(origin) => (origin.path.as_deref()?, origin.name.as_str()),
            None => (path, export.name.as_str()),
        };
        self.names.entry((file, name)).or_insert(purpose);
        (name == "*").then_some(file)
    }

    fn use_all(&mut self, path: &'a str, purpose: Purpose) {
        let mut pending = vec![path];
        while let Some(path) = pending.pop() {
            for export in
                self.exports(path).filter(|_| self.wholly_used.insert(path)).into_iter().flat_map(|file| &file.exports)
            {
                pending.extend(self.use_export(path, export, purpose));
            }
        }
    }

    /// The declarations of a file that is in use for `purpose`, less those whose export is too.
    fn left_in(&self, file: usize, purpose: Purpose) -> Vec<UnusedExport> {
        let path = self.repository.path(file);
        let declared =
            self.exports(path).into_iter().flat_map(|file| &file.exports).filter(|export| export.origin.is_none());
        let used_for = |export: &Export| self.names.get(&(path, export.name.as_str())).copied();
        let is_for_tests = || self.repository.is_for_tests(file);
        let left: Vec<&Export> =
            declared.filter(|export| used_for(export).is_none_or(|used| used > purpose && !is_for_tests())).collect();
        let Some(text) = (!left.is_empty()).then(|| self.repository.cx.read_text(path).ok()).flatten() else {
            return Vec::new();
        };
        let scripts = Lexed::of_file(&text, path::extension(path));
        let used_here: FxHashSet<&str> =
            scripts.iter().flat_map(|(_, lexed)| used_words(lexed.tokens(&text))).chain(tag_names(&text)).collect();
        let describe = |export: &Export| {
            let local = export.local.as_ref().map_or(&export.name, |local| &local.name);
            let mut unused = UnusedExport::default();
            unused.path = path.to_owned();
            unused.name = export.name.clone();
            unused.kind = export.kind;
            unused.line = export.line;
            unused.column = export.column;
            unused.used_by = match used_for(export) {
                Some(_) => UsedBy::Tests,
                None if local != "default" && used_here.contains(local.as_str()) => UsedBy::OwnFile,
                None => UsedBy::Nothing,
            };
            unused
        };
        let mut unused: Vec<UnusedExport> = left.into_iter().map(describe).collect();
        unused.sort_by_key(|export| (export.line, export.column));
        unused
    }
}

/// The words of a script other than members, the names that statements declare, and those in lists of exports.
fn used_words(tokens: Tokens<'_>) -> Vec<&str> {
    const DECLARING: [&str; 9] = ["class", "const", "enum", "function", "interface", "let", "namespace", "type", "var"];
    let exporting = tokens.top_level().filter(|&at| tokens.text(at) == "export");
    let exported: FxHashSet<usize> =
        exporting.flat_map(|at| bindings::read(tokens, at + 1, Dialect::TypeScript)).map(|(name, _)| name).collect();
    let mut words = Vec::new();
    let mut at = 0;
    while at < tokens.len() {
        let is_list = tokens.text(at) == "{"
            && (tokens.before(at) == "export" || tokens.are(at.wrapping_sub(2), &["export", "type"]));
        let is_declared = DECLARING.contains(&tokens.before(at)) || tokens.are(at.wrapping_sub(2), &["function", "*"]);
        if tokens.kind(at) == Kind::Word && !tokens.is_member(at) && !is_declared && !exported.contains(&at) {
            words.push(tokens.text(at));
        }
        at = if is_list { tokens.skip(at) } else { at + 1 };
    }
    words
}

/// The names in JSX tags are not tokens.
fn tag_names(text: &str) -> impl Iterator<Item = &str> {
    text.split('<').skip(1).filter_map(|rest| words(rest).next())
}
