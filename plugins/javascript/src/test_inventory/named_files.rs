//! The files that the strings of a test config name.

use std::collections::BTreeSet;

use probe_sdk::{Context, Select, path};

use crate::configs::{self, Setting, Value};
use crate::project::{Loader, Resolved, Resolver, module_path};
use crate::syntax::SCRIPT_EXTENSIONS;
use crate::test_inventory::reader::Place;

#[derive(Clone, Copy)]
pub(crate) struct NamedFiles<'a> {
    pub(crate) cx: &'a Context,
    pub(crate) resolver: &'a Resolver,
}

impl NamedFiles<'_> {
    /// The listed file that a string names: from the config's own folder, from the root of its paths, or as a module.
    pub(crate) fn file(&self, written: &str, place: Place<'_>) -> Option<String> {
        let relative = written.trim_start_matches("<rootDir>").trim_start_matches('/');
        if !written.contains(['.', '/']) || relative.contains(['*', '$', '\\']) {
            return None;
        }
        let from_root =
            |relative: &str| self.module(&path::child(place.root, "package.json"), &format!("./{relative}"));
        if written.starts_with("<rootDir>") {
            return from_root(relative);
        }
        self.module(place.file, &format!("./{relative}"))
            .or_else(|| self.module(place.file, relative))
            .or_else(|| from_root(relative))
            // A framework may move the root into a folder of its own, as Nuxt does.
            .or_else(|| from_root(relative.strip_prefix("../")?))
    }

    /// The file that runs when `importer` imports `specifier`.
    pub(crate) fn module(&self, importer: &str, specifier: &str) -> Option<String> {
        match self.resolver.importer(importer).resolve(specifier, Loader::Import) {
            Resolved::File { target, runtime_target, .. } => Some(runtime_target.unwrap_or(target)),
            _ => None,
        }
    }

    /// All the files that a setting such as `setupFiles` may name.
    pub(crate) fn in_value(&self, value: &Value, place: Place<'_>) -> Vec<String> {
        let mut strings = value.strings();
        strings.extend(self.imported_strings(value, place.file));
        let mut files: Vec<String> = strings.iter().filter_map(|string| self.file(string, place)).collect();
        files.extend(self.put_together(&strings, place.root));
        files
    }

    /// The targets of an `alias` setting that the import graph lacks. It has an alias only where the compiler agrees.
    pub(crate) fn behind_aliases(&self, aliases: &Value, place: Place<'_>) -> Vec<String> {
        let mut files = Vec::new();
        let mut name_to_find = "";
        for Setting { key, value, .. } in aliases.settings() {
            if key == "find" {
                name_to_find = value.text().unwrap_or(key);
                continue;
            }
            let name = if key == "replacement" { name_to_find } else { key };
            for target in value.strings().iter().filter(|target| module_path(target) != *target) {
                let Some(file) = self.file(target, place) else { continue };
                let known = self.resolver.importer(place.file).resolve(name, Loader::Import);
                if !matches!(known, Resolved::File { target, .. } if target == file) {
                    files.push(file);
                }
            }
        }
        files
    }

    /// The strings of what `value` takes from other files.
    fn imported_strings(&self, value: &Value, config: &str) -> Vec<String> {
        let mut strings = Vec::new();
        for reference in value.references() {
            let Some(file) = reference.specifier.as_ref().and_then(|specifier| self.module(config, specifier)) else {
                continue;
            };
            let Ok(module) = configs::read(self.cx, &file) else { continue };
            for string in module.imported(reference).into_iter().flat_map(Value::strings) {
                // It may count from its own file as well as from the config.
                let beside = path::join(path::parent(&file), &string);
                strings.extend(beside.map(|named| path::relative(path::parent(config), &named)));
                strings.push(string);
            }
        }
        strings
    }

    /// The scripts that code may spell from these strings: one for the folder, and another for the name.
    fn put_together(&self, strings: &[String], root: &str) -> Vec<String> {
        if strings.len() < 2 {
            return Vec::new();
        }
        let words: BTreeSet<&str> = strings.iter().flat_map(|string| string.split('/')).map(module_path).collect();
        let is_spelled = |file: &&str| {
            let mut parts = module_path(file)[root.len()..].split('/').filter(|part| !part.is_empty());
            parts.all(|part| words.contains(part))
        };
        let scripts = self.cx.files(&Select::extensions(SCRIPT_EXTENSIONS).under(root));
        scripts.into_iter().filter(is_spelled).map(str::to_owned).collect()
    }
}
