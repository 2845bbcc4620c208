//! From an import path to a folder, a module or the standard library.

use probe_sdk::facts::{Edge, Resolution, UnresolvedReason};
use probe_sdk::prelude::*;
use probe_sdk::{BlindScope, OnDisk, path};

use crate::builds::{Build, Place};
use crate::folders::Folders;
use crate::header::Written;
use crate::modules::Modules;
use crate::standard;

/// Names that generated files often have. If git ignores one of them, a folder without Go files may just not be built yet.
#[rustfmt::skip]
pub(crate) const GENERATED_NAMES: [&str; 13] = [
    "x.go", "x.pb.go", "x.gen.go", "x_gen.go", "x.generated.go", "x_generated.go", "generated.go", "zz_generated.x.go", "mock_x.go",
    "x_mock.go", "x_templ.go", "x.sql.go", "docs.go",
];

/// Resolves the imports of the files that one build compiles.
pub(crate) struct Resolver<'a> {
    pub(crate) cx: &'a Context,
    pub(crate) folders: &'a Folders<'a>,
    pub(crate) modules: &'a Modules<'a>,
    /// The folders that may have files which are not listed, or whose go.mod is broken.
    pub(crate) unseen: &'a BlindScope,
    pub(crate) build: &'a Build,
}

impl Resolver<'_> {
    pub(crate) fn edge(&self, importer: &str, import: &Written) -> Edge {
        let name = import.text.as_str();
        if name.starts_with('.') {
            return match path::join(path::parent(importer), name) {
                Some(folder) if self.folders.contains_key(folder.as_str()) => to_folder(import, &folder, None),
                Some(folder) => unresolved(import, self.why_empty(&folder)),
                None => unresolved(import, UnresolvedReason::OutsideRoot),
            };
        }
        let may_be_of_a_module = path::ancestors(name).any(|prefix| self.build.visible.contains_key(prefix));
        if may_be_of_a_module && standard::has(name) {
            return builtin(import);
        }
        // The module with the longest path that has such a package provides it.
        let mut lacking = None;
        for (module, place) in path::ancestors(name).filter_map(|prefix| self.build.visible.get_key_value(prefix)) {
            let is_main = matches!(place, Place::Folder(home) if self.build.main_modules.contains(home));
            if let Some(copy) = self.vendored(name).filter(|_| !is_main) {
                return to_folder(import, &copy, Some(module));
            }
            match place {
                Place::Folder(home) => {
                    let Some(folder) = path::join(home, name[module.len()..].trim_start_matches('/')) else { continue };
                    if self.is_in_module(&folder, home)
                        && let Some(found) = self.package_at(&folder, importer)
                    {
                        return to_folder(import, &found, Some(module));
                    }
                    lacking.get_or_insert(folder);
                }
                _ if lacking.is_some() => break,
                Place::OutsideRoot => return unresolved(import, UnresolvedReason::OutsideRoot),
                Place::Downloaded | Place::Replaced(_) => return external(import, module),
            }
        }
        match lacking {
            Some(folder) => unresolved(import, self.why_empty(&folder)),
            None if standard::may_have(name) => builtin(import),
            None => match self.vendored(name) {
                Some(copy) => to_folder(import, &copy, None),
                None if self.unseen.covers(importer) => unresolved(import, UnresolvedReason::Unseen),
                None => external(import, name),
            },
        }
    }

    /// The folder with the package that an import of `folder` loads, which is another if it is reached by a link.
    fn package_at(&self, folder: &str, importer: &str) -> Option<String> {
        if let Some(found) = self.folders.get(folder) {
            // A folder that has only tests can be imported by those.
            let is_importable = found.members().next().is_some() || path::parent(importer) == folder;
            return is_importable.then(|| folder.to_owned());
        }
        if !self.cx.links().iter().any(|link| path::is_inside(folder, link)) {
            return None;
        }
        match self.cx.unlisted().lookup(folder) {
            OnDisk::Folder(real) if self.folders.contains_key(real.as_str()) => Some(real),
            _ => None,
        }
    }

    fn vendored(&self, name: &str) -> Option<String> {
        Some(path::child(self.build.vendor.as_ref()?, name)).filter(|folder| self.folders.contains_key(folder.as_str()))
    }

    /// False if the folder belongs to a module that is nested in the one in `home`.
    fn is_in_module(&self, folder: &str, home: &str) -> bool {
        self.modules.around(folder).is_none_or(|nearest| nearest.len() <= home.len())
    }

    fn why_empty(&self, folder: &str) -> UnresolvedReason {
        if self.unseen.overlaps(folder) {
            return UnresolvedReason::Unseen;
        }
        if GENERATED_NAMES.iter().any(|name| self.cx.is_ignored(&path::child(folder, name))) {
            return UnresolvedReason::Ignored;
        }
        let on_disk = self.cx.unlisted();
        if on_disk.lookup(folder) == OnDisk::Outside {
            return UnresolvedReason::OutsideRoot;
        }
        let is_left_out = |name: &String| name.ends_with(".go") && self.cx.is_ignored(&path::child(folder, name));
        // If the package is in another module, a go.work that is not committed may join the two.
        let has_package = self.folders.get(folder).is_some_and(|found| found.members().next().is_some());
        let is_a_workspace = |above: &str| {
            let file = path::child(above, "go.work");
            self.cx.is_ignored(&file) && on_disk.lookup(&file) != OnDisk::Absent
        };
        if on_disk.children(folder).iter().any(is_left_out)
            || (has_package && path::ancestors(folder).any(is_a_workspace))
        {
            UnresolvedReason::Ignored
        } else {
            UnresolvedReason::NotFound
        }
    }
}

pub(crate) fn unresolved(import: &Written, reason: UnresolvedReason) -> Edge {
    let mut edge = Edge::new(&import.text, import.line, import.column, None);
    edge.reason = Some(reason);
    edge
}

fn to_folder(import: &Written, folder: &str, module: Option<&str>) -> Edge {
    let mut edge = Edge::to_folder(&import.text, import.line, import.column, folder);
    edge.package = module.map(str::to_owned);
    edge
}

fn external(import: &Written, module: &str) -> Edge {
    let mut edge = Edge::new(&import.text, import.line, import.column, None);
    edge.resolution = Resolution::Package;
    edge.reason = None;
    edge.package = Some(module.to_owned());
    edge
}

/// `"C"`, which stands for cgo, counts too.
fn builtin(import: &Written) -> Edge {
    let mut edge = Edge::new(&import.text, import.line, import.column, None);
    edge.resolution = Resolution::Builtin;
    edge.reason = None;
    edge.builtin = Some(import.text.clone());
    edge
}
