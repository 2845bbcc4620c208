//! The file behind each name and each component.

use std::collections::BTreeSet;

use heck::{ToLowerCamelCase, ToSnakeCase};
use probe_sdk::facts::Imports;
use probe_sdk::path;
use probe_sdk::prelude::*;
use rustc_hash::FxHashMap;

use crate::auto_imports::sources::{ComponentFolder, Sources};
use crate::project::glob::Globs;
use crate::project::roles::{self, module_name};
use crate::project::{Loader, Resolved, Resolver};
use crate::summary;
use crate::summary::free_names::{FirstUse, FreeNames};
use crate::summary::module::{Exported, Module};
use crate::syntax::SCRIPT_EXTENSIONS;

pub(crate) struct Provider {
    pub(crate) file: String,
    pub(crate) is_type: bool,
}

/// A name that several files provide leads to all of them.
#[derive(Default)]
pub(crate) struct Catalog {
    names: FxHashMap<String, Vec<Provider>>,
    /// By [`key`].
    components: FxHashMap<String, Vec<Provider>>,
}

impl Catalog {
    pub(crate) fn of(cx: &Context, resolver: &Resolver, graph: &Imports, sources: &Sources<'_>) -> Self {
        let mut catalog = Self::default();
        let globs = Globs::new(&sources.scripts);
        let scripts = cx.files(&Select::extensions(SCRIPT_EXTENSIONS));
        for script in scripts.into_iter().filter(|file| globs.matches(file) && !roles::is_named_as_test(file)) {
            for (name, is_type) in exports(cx, graph, script) {
                catalog.names.entry(name).or_default().push(Provider { file: script.to_owned(), is_type });
            }
        }
        for folder in &sources.component_folders {
            let files =
                cx.files(&Select::extensions(SCRIPT_EXTENSIONS.into_iter().chain(["vue"])).under(&folder.folder));
            for file in files.into_iter().filter(|file| {
                !roles::is_for_development(path::file_name(file)) && !crate::syntax::is_declaration_file(file)
            }) {
                for name in component_names(folder, file) {
                    catalog
                        .components
                        .entry(name)
                        .or_default()
                        .push(Provider { file: file.to_owned(), is_type: false });
                }
            }
        }
        for named in &sources.named {
            let importer = resolver.importer(&named.config);
            let spellings = [named.specifier.clone(), format!("./{}", named.specifier)];
            let Some(file) =
                spellings.iter().find_map(|specifier| file_of(importer.resolve(specifier, Loader::Import)))
            else {
                continue;
            };
            let (table, name) = if named.is_component {
                (&mut catalog.components, key(&named.name))
            } else {
                (&mut catalog.names, named.name.clone())
            };
            table.entry(name).or_default().push(Provider { file, is_type: false });
        }
        catalog
    }

    pub(crate) fn providers<'a>(&'a self, uses: &'a FreeNames) -> impl Iterator<Item = (&'a FirstUse, &'a Provider)> {
        let mut found: Vec<(&FirstUse, &Vec<Provider>)> = Vec::new();
        for used in &uses.names {
            match used.name.as_str() {
                "*" => found.extend(self.names.values().map(|providers| (used, providers))),
                name => found.extend(self.names.get(name).map(|providers| (used, providers))),
            }
        }
        for used in &uses.components {
            if used.name == "*" {
                found.extend(self.components.values().map(|providers| (used, providers)));
                continue;
            }
            let key = key(&used.name);
            let providers = self.components.get(&key).or_else(|| self.components.get(key.strip_prefix("lazy")?));
            found.extend(providers.map(|providers| (used, providers)));
        }
        found.into_iter().flat_map(|(used, providers)| providers.iter().map(move |provider| (used, provider)))
    }
}

fn file_of(resolved: Resolved) -> Option<String> {
    match resolved {
        Resolved::File { target, .. } => Some(target),
        _ => None,
    }
}

/// The names that `script` exports, also through `export *`, each with whether it is only a type.
fn exports(cx: &Context, graph: &Imports, script: &str) -> Vec<(String, bool)> {
    let mut found = Vec::new();
    let mut pending = vec![script];
    let mut seen = BTreeSet::new();
    while let Some(file) = pending.pop() {
        let Some(node) = graph.file(file).filter(|_| seen.insert(file)) else { continue };
        let module: Module = summary::read_one(cx, file).unwrap_or_default();
        for star in &module.stars {
            pending.extend(star.specifier.edge_among(&node.imports).and_then(|edge| edge.target.as_deref()));
        }
        for Exported { name, is_type, .. } in module.exports {
            let stem = module_name(script);
            match name.as_str() {
                "default" if file != script => {}
                "default" if stem.contains(['-', '_', '.']) => found.push((stem.to_lower_camel_case(), is_type)),
                "default" => found.push((stem.to_owned(), is_type)),
                _ => found.push((name, is_type)),
            }
        }
    }
    found
}

/// What `PriceTag` and `price-tag` have in common.
fn key(name: &str) -> String {
    words(name).concat()
}

fn words(name: &str) -> Vec<String> {
    name.to_snake_case().split('_').filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Nuxt leaves out the folders that a file's name repeats. The unplugin does that only on request, so both names count.
fn component_names(folder: &ComponentFolder, file: &str) -> BTreeSet<String> {
    let mut name = roles::without_extension(path::file_name(file));
    while let Some((shorter, "client" | "server" | "global" | "island")) = name.rsplit_once('.') {
        name = shorter;
    }
    let below = path::parent(file)[folder.folder.len()..]
        .split('/')
        .filter(|part| folder.has_path_prefix && !part.starts_with('('));
    let prefix: Vec<String> = [folder.prefix.as_str()].into_iter().chain(below).flat_map(words).collect();
    let own = match name {
        "index" | "Index" if folder.has_path_prefix => Vec::new(),
        "index" | "Index" => words(path::file_name(path::parent(file))),
        _ => words(name),
    };
    let kept = (0..prefix.len()).find(|&start| own.starts_with(&prefix[start..])).unwrap_or(prefix.len());
    [kept, prefix.len()].map(|count| prefix[..count].concat() + &own.concat()).into()
}
