//! What makes the compiler load the installed packages that a project uses.
//!
//! Any package can declare globals, so all of them are loaded whichever files are indexed. The compiler finds them from
//! generated files, which import each package in each way that the project does.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::{Hasher, path};
use serde_json::Value;

use super::modules::{Module, Target};
use crate::scip_index::graph::Loading;
use crate::scip_index::installed::nearest_with_mount;

/// Holds the generated files. No resolution that is given to the compiler applies in a folder of their own.
const FOLDER: &str = ".probe-imports";

#[derive(Default)]
pub(super) struct PackageImports<'a> {
    /// The lines of each generated file. Directives sort first, where they must stand.
    lines: BTreeMap<Importer<'a>, BTreeSet<String>>,
    /// The files in node_modules that are imported by their paths.
    pub(super) installed_files: BTreeSet<&'a str>,
    /// The text of each package.json that is above a generated file, by its folder.
    pub(super) manifests: BTreeMap<&'a str, &'a str>,
}

/// Stands for the files that find the same packages.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Importer<'a> {
    /// The nearest with a package.json or a node_modules.
    folder: &'a str,
    /// With the package.json, it decides whether a file is an ES module.
    extension: &'static str,
}

impl<'a> Importer<'a> {
    fn of(module: &'a Module<'_>, mounts: &BTreeSet<String>) -> Self {
        let with_mount = nearest_with_mount(mounts, path::parent(module.path));
        let folder = std::cmp::max_by_key(with_mount, module.package_folder, |folder| folder.len());
        let extension = match path::extension(module.path) {
            "mts" | "mjs" => "mts",
            "cts" | "cjs" => "cts",
            _ => "ts",
        };
        Self { folder, extension }
    }
}

impl<'a> PackageImports<'a> {
    /// `jsx_runtime` is the package that the options make files with JSX import.
    pub(super) fn add(&mut self, module: &'a Module<'_>, mounts: &BTreeSet<String>, jsx_runtime: Option<&str>) {
        let importer = Importer::of(module, mounts);
        for package in &module.node.packages {
            if module.node.traits.has_resolution_mode {
                self.add_line(importer, module, &package.specifier, Loading::Require);
                self.add_line(importer, module, &package.specifier, Loading::Dynamic);
            }
            self.add_line(importer, module, &package.specifier, package.loading);
        }
        if let Some(runtime) = jsx_runtime
            && !matches!(path::extension(module.path), "ts" | "mts" | "cts" | "json")
        {
            self.add_line(importer, module, runtime, Loading::Statement);
        }
        for link in &module.node.links {
            if let Some(Target::Installed(file)) = module.targets.get(&link.specifier) {
                self.installed_files.insert(file);
            }
        }
    }

    pub(super) fn digest_into(&self, hasher: &mut Hasher) {
        for (file, text) in self.files(0) {
            hasher.add(file).add(text);
        }
        for file in &self.installed_files {
            hasher.add(file);
        }
        for (folder, text) in &self.manifests {
            hasher.add(folder).add(text);
        }
    }

    /// The path and text of each generated file. There is at least one, since a program without files loads no `types`.
    pub(super) fn files(&self, project: usize) -> Vec<(String, String)> {
        let mut files = vec![(format!("{FOLDER}/empty.ts"), String::new())];
        for (Importer { folder, extension }, lines) in &self.lines {
            let file = path::child(folder, &format!("{FOLDER}/{project}-{extension}.{extension}"));
            files.push((file, lines.iter().map(String::as_str).collect()));
        }
        files
    }

    fn add_line(&mut self, importer: Importer<'a>, module: &'a Module<'_>, specifier: &str, loading: Loading) {
        let is_relative = specifier.starts_with("./") || specifier.starts_with("../");
        let quoted = match path::join(path::parent(module.path), specifier).filter(|_| is_relative) {
            Some(target) => Value::from(path::relative(&path::child(importer.folder, FOLDER), &target)),
            None => Value::from(specifier),
        };
        let line = match loading {
            Loading::Statement => format!("import {quoted};\n"),
            Loading::Require => format!("import required = require({quoted});\n"),
            Loading::Dynamic => format!("import({quoted});\n"),
            Loading::Directive if is_relative => format!("/// <reference path={quoted} />\n"),
            Loading::Directive => format!("/// <reference types={quoted} />\n"),
        };
        self.lines.entry(importer).or_default().insert(line);
        self.manifests.insert(module.package_folder, &module.package_json);
    }
}
