//! Follows each imported name to its declaration. The declarations that are left over are unused.

use probe_sdk::Context;
use probe_sdk::facts::{Edge, EdgeKind, Export, UnusedExport, UsedBy};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::reach::{Purpose, Reach};
use probe_sdk::mentions::is_name_part;

/// `mentioned` are the exports that only a text uses, each with its file.
pub(super) fn unused(
    cx: &Context,
    code: &Code<'_>,
    reach: &Reach<'_>,
    mentioned: &[(usize, &str)],
) -> Vec<UnusedExport> {
    let mut uses = Uses { code, names: FxHashMap::default(), is_wholly_used: vec![false; code.all().len()] };
    for &(file, name) in mentioned {
        uses.use_name(file, name, Purpose::Product);
    }
    for purpose in [Purpose::Product, Purpose::Tests] {
        for file in code.all() {
            if reach.whole(file) == Some(purpose) {
                uses.use_all(file, purpose);
            }
            if reach.found(file).is_some_and(|found| found.purpose == purpose) {
                uses.read_imports(cx, file, purpose);
            }
        }
    }
    let mut unused = Vec::new();
    for file in code.all() {
        if let Some(found) = reach.found(file) {
            unused.extend(uses.left_in(file, found.purpose));
        }
    }
    unused
}

struct Uses<'a> {
    code: &'a Code<'a>,
    /// By the declaring file and the name that it is exported by there.
    names: FxHashMap<(usize, &'a str), Purpose>,
    is_wholly_used: Vec<bool>,
}

impl<'a> Uses<'a> {
    fn exports(&self, file: usize) -> &'a [Export] {
        self.code.names(file).map_or(&[], |names| &names.exports)
    }

    fn read_imports(&mut self, cx: &Context, file: usize, purpose: Purpose) {
        let code = self.code;
        let edges = &code.file(file).imports;
        let own = code.names(file);
        let may_use_any_name = code.described(file).is_some_and(|described| described.may_use_any_name);
        let has_automatic = edges.iter().any(is_automatic_by_name);
        let text = if has_automatic { cx.read_text(code.path(file)).unwrap_or_default() } else { String::new() };
        let written: FxHashSet<&str> = text.split(|letter| !is_name_part(letter)).collect();

        for edge in edges {
            // A re-export is followed when the name that it passes on is used.
            let is_passed_on = edge.kind == EdgeKind::Reexport
                && edge.runtime_target.is_none()
                && own.is_some_and(|own| !own.truncated);
            if edge.kind == EdgeKind::Mock || is_passed_on {
                continue;
            }
            let takes_names = !may_use_any_name && !edge.as_data && edge.kind != EdgeKind::Asset;
            let import = own.filter(|_| takes_names).and_then(|own| own.import(edge));
            for target in code.positions(edge.targets()) {
                if is_automatic_by_name(edge) {
                    self.use_written(target, &written, purpose);
                } else if let Some(import) = import {
                    for name in &import.names {
                        self.use_name(target, name, purpose);
                    }
                } else {
                    self.use_all(target, purpose);
                }
            }
        }
    }

    /// An automatic edge has only the first of the names that its file takes.
    fn use_written(&mut self, file: usize, written: &FxHashSet<&str>, purpose: Purpose) {
        for export in self.exports(file) {
            if export.name == "default" || written.contains(export.name.as_str()) {
                self.use_name(file, &export.name, purpose);
            }
        }
    }

    /// A name that the file does not list, such as `*`, may be the module itself.
    fn use_name(&mut self, file: usize, name: &str, purpose: Purpose) {
        let module = match self.code.names(file).and_then(|names| names.export(name)) {
            Some(export) => self.use_export(file, export, purpose),
            None => Some(file),
        };
        if let Some(module) = module {
            self.use_all(module, purpose);
        }
    }

    /// Returns the module that the export stands for, if it is a whole one.
    fn use_export(&mut self, file: usize, export: &'a Export, purpose: Purpose) -> Option<usize> {
        let (declarer, name) = match &export.origin {
            Some(origin) => (self.code.position(origin.path.as_deref()?)?, origin.name.as_str()),
            None => (file, export.name.as_str()),
        };
        self.names.entry((declarer, name)).or_insert(purpose);
        (name == "*").then_some(declarer)
    }

    fn use_all(&mut self, file: usize, purpose: Purpose) {
        let mut pending = vec![file];
        while let Some(file) = pending.pop() {
            if self.is_wholly_used[file] {
                continue;
            }
            self.is_wholly_used[file] = true;
            for export in self.exports(file) {
                pending.extend(self.use_export(file, export, purpose));
            }
        }
    }

    /// The declarations of a file that is in use for `purpose`, less those whose export is too.
    fn left_in(&self, file: usize, purpose: Purpose) -> Vec<UnusedExport> {
        let code = self.code;
        let Some(described) = code.described(file).filter(|own| own.judges_exports && code.is_judged(file)) else {
            return Vec::new();
        };
        let used_within: FxHashSet<&str> = described.exports_used_within.iter().map(String::as_str).collect();
        let mut unused = Vec::new();
        for export in self.exports(file).iter().filter(|export| export.origin.is_none()) {
            let used_by = match self.names.get(&(file, export.name.as_str())) {
                Some(&used_for) if used_for <= purpose || code.is_for_tests(file) => continue,
                Some(_) => UsedBy::Tests,
                None if used_within.contains(export.name.as_str()) => UsedBy::OwnFile,
                None => UsedBy::Nothing,
            };
            unused.push(UnusedExport {
                path: code.path(file).into(),
                name: export.name.clone(),
                line: export.line,
                column: export.column,
                kind: export.kind,
                used_by,
            });
        }
        unused.sort_by_key(|export| (export.line, export.column));
        unused
    }
}

/// Whether a framework adds the import for a name that the file has as a word. Otherwise the name may be spelt differently,
/// as a directive is in kebab case.
fn is_automatic_by_name(edge: &Edge) -> bool {
    edge.kind == EdgeKind::Auto && !edge.specifier.contains(['#', '-'])
}
