//! What a change to go.mod, go.work or their checksums reaches.

use std::collections::BTreeSet;

use probe_sdk::facts::{Edge, File, Imports, Resolution};
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, Change, Impact, path};

use crate::builds::{Build, Place};
use crate::module_file::ModuleFile;
use crate::modules::Modules;
use crate::{GoImports, header, is_test};

pub(crate) fn impact(cx: &Context, change: &Change<'_>) -> Result<Impact, ProbeError> {
    let is_ours = |file: &&str| {
        matches!(path::file_name(file), "go.mod" | "go.work" | "go.sum" | "go.work.sum")
            || file.ends_with("vendor/modules.txt")
            || (file.ends_with(".go") && has_left_its_package(cx, change, file))
    };
    let files: Vec<&str> = change.files().iter().map(|file| file.path).filter(is_ours).collect();
    if files.is_empty() {
        return Ok(Impact::default());
    }
    let graph = cx.facts_of::<Imports>(GoImports::INFO.id)?;
    let mut comparison =
        Comparison { cx, change, graph: &graph, modules: Modules::read(cx), impact: Impact::default() };
    for file in files {
        match path::file_name(file) {
            // A test may read it.
            _ if crate::testdata_folder(file).is_some() => continue,
            "go.mod" | "go.work" => comparison.manifest(file),
            name if name.ends_with(".go") => comparison.select_package_of(file),
            _ => comparison.record(file),
        }
        comparison.impact.explain(file);
    }
    Ok(comparison.impact)
}

/// Whether an edit changed the file's package clause or gave it `//go:build ignore`. Then nothing may show that its package had it.
fn has_left_its_package(cx: &Context, change: &Change<'_>, file: &str) -> bool {
    let texts = change.earlier_text(file).zip(cx.read_text(file).ok());
    texts.is_some_and(|(earlier, present)| header::membership(&earlier) != header::membership(&present))
}

struct Comparison<'a> {
    cx: &'a Context,
    change: &'a Change<'a>,
    graph: &'a Imports,
    modules: Modules<'a>,
    impact: Impact,
}

impl<'a> Comparison<'a> {
    fn manifest(&mut self, file: &str) {
        let [earlier, present] = [self.change.earlier_text(file), self.cx.read_text(file).ok()]
            .map(|text| Some(ModuleFile::parse(&text?)).filter(|parsed| parsed.mistake.is_none()));
        let Some((earlier, present)) = earlier.zip(present) else {
            return self.select_all(file, "it cannot be compared with an earlier version");
        };
        if (&earlier.module, &earlier.uses, &earlier.settings) != (&present.module, &present.uses, &present.settings) {
            return self.select_all(file, "more than its requirements changed");
        }
        let mut moved = BTreeSet::new();
        for side in [&earlier, &present] {
            let named = side.requires.keys().chain(side.replaces.iter().map(|own| &own.module));
            moved.extend(named.filter(|module| choices(&earlier, module) != choices(&present, module)));
        }
        let governed = self.files_governed_by(file);
        for module in moved {
            self.select_users(file, module, &governed);
        }
    }

    /// go.sum and vendor/modules.txt only record what the manifests choose, and change along with those.
    fn record(&mut self, file: &str) {
        let Some((earlier, present)) = self.change.earlier_text(file).zip(self.cx.read_text(file).ok()) else {
            return self.select_all(file, "it cannot be compared with an earlier version");
        };
        let mut names = self.change.files().iter().map(|changed| path::file_name(changed.path));
        let kept: BTreeSet<&str> = present.lines().collect();
        if !names.any(|name| matches!(name, "go.mod" | "go.work")) && earlier.lines().any(|line| !kept.contains(line)) {
            self.select_all(file, "it lost lines although no manifest changed");
        }
    }

    /// The Go files whose builds take the manifest's choices: those of its workspace, and of the modules that use its folder.
    fn files_governed_by(&self, manifest: &str) -> Vec<&'a File> {
        let home = path::parent(manifest.strip_suffix("/modules.txt").unwrap_or(manifest));
        let uses_home = |build: &Build| {
            build.main_modules.contains(home)
                || build.visible.values().any(|place| matches!(place, Place::Folder(folder) if folder == home))
        };
        let is_governed = |module: &&str| {
            let is_of_a_workspace =
                !manifest.ends_with("go.mod") && !manifest.ends_with("go.sum") && path::is_inside(module, home);
            is_of_a_workspace || self.modules.build_of(module).is_some_and(uses_home)
        };
        let mut governed: BTreeSet<Option<&str>> =
            self.modules.modules.keys().copied().filter(is_governed).map(Some).collect();
        // After a go.mod is deleted, its files belong to the module around it, or to none.
        governed.insert(self.modules.around(home));
        self.graph
            .files
            .iter()
            .filter(|file| governed.contains(&self.modules.around(path::parent(&file.path))))
            .collect()
    }

    fn select_users(&mut self, manifest: &str, module: &str, governed: &[&File]) {
        let importers = |is_wanted: &dyn Fn(&Edge) -> bool| -> Vec<(&str, &Edge)> {
            governed
                .iter()
                .filter_map(|file| Some((&*file.path, file.imports.iter().find(|edge| is_wanted(edge))?)))
                .collect()
        };
        // An import below the module's path is the module's, unless a module with a longer path provides it. The edge does
        // not name a module that is no longer required.
        let is_of_another = |edge: &Edge| {
            edge.package.as_ref().is_some_and(|provider| provider.len() > module.len() && *provider != edge.specifier)
        };
        let users = importers(&|edge| path::is_inside(&edge.specifier, module) && !is_of_another(edge));
        for (file, edge) in &users {
            self.impact.select(file, Some(edge.line), format!("uses `{module}`, which moved in {manifest}"));
        }
        // A file that imports it only for a tool's sake says nothing about who else uses it.
        let is_direct = users
            .iter()
            .any(|(file, _)| is_test(file) || self.graph.file(file).is_some_and(|file| file.is_folder_member));
        let message = if is_direct {
            "go.mod does not say which other modules use a requirement that moved, so only its own importers are selected"
        } else {
            for (file, edge) in importers(&|edge| edge.resolution == Resolution::Package) {
                let reason = format!("imports `{}`, which may use a module that moved in {manifest}", edge.specifier);
                self.impact.select(file, Some(edge.line), reason);
            }
            "a requirement that nothing imports moved, so the importers of all downloaded modules are selected"
        };
        self.impact.blind_spot(Diagnostic::new("unknown-users", message).path(manifest).blind(BlindSpotKind::Other));
    }

    fn select_all(&mut self, manifest: &str, cause: &str) {
        let files = self.files_governed_by(manifest).into_iter().map(|file| file.path.as_str());
        self.impact.widen_to_files(manifest, files, "the Go files that are built with it", cause);
    }

    fn select_package_of(&mut self, file: &str) {
        let folder = path::parent(file);
        for other in self.graph.files_under(folder).iter().filter(|other| path::parent(&other.path) == folder) {
            self.impact.select(&other.path, None, format!("was in one package with {file}"));
        }
    }
}

/// All that a manifest says about one module: its version, and what replaces it.
fn choices<'a>(file: &'a ModuleFile, module: &str) -> (Option<&'a String>, Vec<(Option<&'a String>, &'a str)>) {
    let replacements = file.replaces.iter().filter(|own| own.module == module);
    (file.requires.get(module), replacements.map(|own| (own.version.as_ref(), own.by.as_str())).collect())
}
