//! Nuxt's conventions: the folders that it scans in an app and in each of its layers, and what modules add.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::auto_imports::{ComponentFolder, Named, Search, Sources, folder_of};
use crate::configs::{Module, Value};
use crate::project::{package_name, roles};

const SHARED: [&str; 2] = ["shared/utils", "shared/types"];

/// An app or a layer, with what it gives to the app's code and to the server's.
struct Layer<'a> {
    for_app: Sources<'a>,
    for_server: Sources<'a>,
    extends: Vec<String>,
}

pub(super) fn sources<'a>(search: &Search<'a>) -> Vec<Sources<'a>> {
    let configs = search.cx.files(&Select::names(super::CONFIGS.iter().copied()));
    if configs.is_empty() {
        return Vec::new();
    }
    let mut layers: BTreeMap<String, Layer<'a>> = BTreeMap::new();
    let mut pending: Vec<(String, Option<&str>)> =
        configs.iter().map(|config| (path::parent(config).to_owned(), Some(*config))).collect();
    while let Some((folder, config)) = pending.pop() {
        if let std::collections::btree_map::Entry::Vacant(entry) = layers.entry(folder.clone()) {
            let config = config.or_else(|| configs.iter().copied().find(|config| path::parent(config) == folder));
            let layer = read_layer(search, &folder, config);
            pending.extend(layer.extends.iter().map(|folder| (folder.clone(), None)));
            entry.insert(layer);
        }
    }
    for file in search.graph.files.iter().filter(|file| !file.only_declares) {
        let Some(folder) = path::ancestors(path::parent(&file.path)).find(|folder| layers.contains_key(*folder)) else {
            continue;
        };
        let inner = &file.path[path::child(folder, "").len()..];
        if let Some(layer) = layers.get_mut(folder).filter(|_| is_compiled_by_nuxt(inner)) {
            let side = if inner.starts_with("server/") { &mut layer.for_server } else { &mut layer.for_app };
            side.users.push(&file.path);
        }
    }
    let of_modules = added_by_modules(search);
    let mut all = Vec::new();
    for config in configs {
        let mut folders = vec![path::parent(config)];
        let mut seen = BTreeSet::new();
        let mut sides = of_modules.clone();
        while let Some(folder) = folders.pop() {
            if let Some(layer) = layers.get(folder).filter(|_| seen.insert(folder)) {
                folders.extend(layer.extends.iter().map(String::as_str));
                merge(&mut sides[0], &layer.for_app);
                merge(&mut sides[1], &layer.for_server);
            }
        }
        all.extend(sides);
    }
    all
}

fn merge<'a>(all: &mut Sources<'a>, more: &Sources<'a>) {
    all.users.extend(&more.users);
    all.scripts.extend_from_slice(&more.scripts);
    all.component_folders.extend_from_slice(&more.component_folders);
    all.named.extend_from_slice(&more.named);
    all.unread.extend_from_slice(&more.unread);
}

/// Configs, scripts and a module's own code run outside the app.
fn is_compiled_by_nuxt(inner: &str) -> bool {
    match inner.split_once('/') {
        Some(("modules", _)) => inner.contains("/runtime/"),
        Some((top, _)) => !matches!(top, "scripts" | "public" | "config"),
        None => !roles::is_tool_config(inner) || inner.starts_with("app."),
    }
}

/// The folders that the paths in a layer's config count from.
struct Folders<'a> {
    root: &'a str,
    /// Where the app's code may be.
    sources: Vec<String>,
}

impl Folders<'_> {
    /// Each folder that `written` may count from, with the way from there.
    fn places<'w>(&self, written: &'w str) -> Vec<(&str, &'w str)> {
        let sources = self.sources.iter().map(String::as_str);
        match written.split_once('/').unwrap_or((written, "")) {
            ("~~" | "@@", rest) => vec![(self.root, rest)],
            ("~" | "@", rest) => sources.map(|base| (base, rest)).collect(),
            _ => sources.chain([self.root]).map(|base| (base, written)).collect(),
        }
    }
}

fn read_layer<'a>(search: &Search<'a>, root: &str, config: Option<&str>) -> Layer<'a> {
    let mut layer = Layer { for_app: Sources::default(), for_server: Sources::default(), extends: Vec::new() };
    let module = config.map(|config| layer.for_app.evaluate(search.cx, config)).unwrap_or_default();
    let config = config.unwrap_or(root);
    let written = settings(&module, "srcDir").into_iter().flat_map(Value::strings);
    let mut sources: Vec<String> = written.filter_map(|folder| path::join(root, &folder)).collect();
    // Nuxt 4 has its code in `app` where there is such a folder, and Nuxt 3 in the root.
    if sources.is_empty() {
        sources = vec![path::child(root, "app"), root.to_owned()];
    }
    let folders = Folders { root, sources };
    add_names(&mut layer, &module, &folders, config);
    add_components(&mut layer.for_app, &module, &folders, config);

    for written in top_level(&module, "extends").into_iter().flat_map(Value::strings) {
        if written.starts_with('.') {
            layer.extends.extend(path::join(root, &written));
        } else if let Some(package) = search.resolver().layout().manifests.linked(root, package_name(&written)) {
            layer.extends.push(package.folder().to_owned());
        }
    }
    let local = path::child(root, "layers");
    let local_layers =
        search.graph.files_under(&local).iter().filter_map(|file| file.path[local.len() + 1..].split_once('/'));
    layer.extends.extend(local_layers.map(|(name, _)| path::child(&local, name)).collect::<BTreeSet<_>>());
    layer
}

/// The values of the settings whose keys end in `path`, at any depth.
fn settings<'m>(module: &'m Module, path: &str) -> Vec<&'m Value> {
    module.settings().into_iter().filter(|setting| setting.is(path)).map(|setting| setting.value).collect()
}

/// Modules have options with the same names as Nuxt's own, further down.
fn top_level<'m>(module: &'m Module, key: &str) -> Vec<&'m Value> {
    let found = module.settings().into_iter().filter(|setting| setting.key == key && setting.above.len() <= 1);
    found.map(|setting| setting.value).collect()
}

fn add_names(layer: &mut Layer<'_>, module: &Module, folders: &Folders<'_>, config: &str) {
    let mut scanned = vec!["composables".to_owned(), "utils".to_owned()];
    if module.strings().iter().any(|string| string == "@pinia/nuxt") {
        scanned.push("stores".to_owned());
    }
    for path in ["imports.dirs", "storesDirs"] {
        scanned.extend(layer.for_app.folders(&settings(module, path), config));
    }
    for written in &scanned {
        for (base, way) in folders.places(written) {
            layer.for_app.add_scripts(base, way);
            // `nitro.imports` has the same settings for the server.
            if written.contains("server") {
                layer.for_server.add_scripts(base, way);
            }
        }
    }
    for shared in SHARED {
        layer.for_app.add_scripts(folders.root, shared);
        layer.for_server.add_scripts(folders.root, shared);
    }
    layer.for_server.add_scripts(folders.root, "server/utils/**");
    for entry in settings(module, "imports.imports").into_iter().flat_map(Value::items) {
        layer.for_app.named.extend(named(entry, config, false));
    }
}

fn add_components(sources: &mut Sources<'_>, module: &Module, folders: &Folders<'_>, config: &str) {
    let mut all = Vec::new();
    for folder in ["components", "components/global", "components/islands"] {
        all.push(ComponentFolder { folder: folder.to_owned(), prefix: String::new(), has_path_prefix: true });
    }
    for value in top_level(module, "components").into_iter().flat_map(Value::alternatives) {
        let lists = if let Value::Object(_) = value { value.at("dirs") } else { vec![value] };
        for entry in lists.into_iter().flat_map(Value::items).filter(|entry| **entry != Value::Bool(true)) {
            all.extend(component_folders(entry, config, sources));
        }
    }
    for written in all {
        for (base, way) in folders.places(&written.folder) {
            if let Some(folder) = path::join(base, folder_of(way)) {
                sources.component_folders.push(ComponentFolder { folder, ..written.clone() });
            }
        }
    }
}

/// Reads a path, or `{ path, prefix, pathPrefix }`.
fn component_folders(entry: &Value, config: &str, sources: &mut Sources<'_>) -> Vec<ComponentFolder> {
    let prefix = entry.strings_at("prefix").pop().unwrap_or_default();
    let has_path_prefix = !entry.at("pathPrefix").contains(&&Value::Bool(false));
    let paths = if let Value::Object(_) = entry { entry.at("path") } else { vec![entry] };
    let folders = sources.folders(&paths, config);
    folders.into_iter().map(|folder| ComponentFolder { folder, prefix: prefix.clone(), has_path_prefix }).collect()
}

/// Reads `{ name, as, from }`, or a component's `{ name, filePath }`.
fn named(entry: &Value, config: &str, is_component: bool) -> Option<Named> {
    let string = |key: &str| entry.strings_at(key).pop();
    let name = string("as").or_else(|| string("name"))?;
    let specifier = string("from").or_else(|| string("filePath"))?;
    Some(Named { name, specifier, config: config.to_owned(), is_component })
}

/// What the repository's own modules add through Nuxt's kit, for the app and for the server. Any app may use them.
fn added_by_modules<'a>(search: &Search<'a>) -> [Sources<'a>; 2] {
    let mut for_app = Sources::default();
    let mut for_server = Sources::default();
    for file in &search.graph.files {
        if !file.imports.iter().any(|edge| matches!(edge.specifier.as_str(), "@nuxt/kit" | "nuxt/kit")) {
            continue;
        }
        let file = file.path.as_str();
        let module = for_app.evaluate(search.cx, file);
        for call in module.calls() {
            let side = if call.name.starts_with("addServer") { &mut for_server } else { &mut for_app };
            let argument = call.argument(0);
            match call.name.as_str() {
                "addImportsDir" | "addServerImportsDir" => {
                    for written in side.folders(&[argument], file) {
                        side.add_scripts(path::parent(file), &written);
                    }
                }
                "addImports" | "addServerImports" | "addComponent" => {
                    for entry in argument.items() {
                        side.named.extend(named(entry, file, call.name == "addComponent"));
                    }
                }
                "addComponentsDir" => {
                    for written in component_folders(argument, file, side) {
                        let folder = path::join(path::parent(file), &written.folder);
                        side.component_folders.extend(folder.map(|folder| ComponentFolder { folder, ..written }));
                    }
                }
                _ => {}
            }
        }
    }
    [for_app, for_server]
}
