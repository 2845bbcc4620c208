//! Nuxt's conventions: the folders that it scans in an app and in each of its layers, and what modules add.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::Imports;
use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::auto_imports::sources::{ComponentFolder, Named, Sources, folder_of};
use crate::project::settings::{field, is_key, objects, parent_key, values};
use crate::project::{Resolver, package_name, roles};
use crate::syntax::{Dialect, Lexed, Tokens};

const SHARED: [&str; 2] = ["shared/utils", "shared/types"];

/// An app or a layer, with what it gives to the app's code and to the server's.
struct Layer<'a> {
    for_app: Sources<'a>,
    for_server: Sources<'a>,
    extends: Vec<String>,
}

pub(crate) fn configs(cx: &Context) -> Vec<&str> {
    cx.files(&Select::names(["nuxt.config.*"]))
}

pub(crate) fn sources<'a>(cx: &Context, resolver: &Resolver, graph: &'a Imports, configs: &[&str]) -> Vec<Sources<'a>> {
    let mut layers: BTreeMap<String, Layer<'a>> = BTreeMap::new();
    let mut pending: Vec<(String, Option<&str>)> =
        configs.iter().map(|config| (path::parent(config).to_owned(), Some(*config))).collect();
    while let Some((folder, config)) = pending.pop() {
        if let std::collections::btree_map::Entry::Vacant(entry) = layers.entry(folder.clone()) {
            let config = config.or_else(|| configs.iter().copied().find(|config| path::parent(config) == folder));
            let layer = read_layer(cx, resolver, graph, &folder, config);
            pending.extend(layer.extends.iter().map(|folder| (folder.clone(), None)));
            entry.insert(layer);
        }
    }
    for file in graph.files.iter().filter(|file| !file.only_declares) {
        let Some(folder) = path::ancestors(path::parent(&file.path)).find(|folder| layers.contains_key(*folder)) else {
            continue;
        };
        let inner = &file.path[path::child(folder, "").len()..];
        if let Some(layer) = layers.get_mut(folder).filter(|_| is_compiled_by_nuxt(inner)) {
            let side = if inner.starts_with("server/") { &mut layer.for_server } else { &mut layer.for_app };
            side.users.push(&file.path);
        }
    }
    let of_modules = added_by_modules(cx, graph);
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

fn read_layer<'a>(cx: &Context, resolver: &Resolver, graph: &Imports, root: &str, config: Option<&str>) -> Layer<'a> {
    let text = config.and_then(|config| cx.read_text(config).ok()).unwrap_or_default();
    let lexed = Lexed::of_text(&text, Dialect::TypeScript);
    let tokens = lexed.tokens(&text);
    let config = config.unwrap_or(root);
    let find = |key: &'static str| (0..tokens.len()).filter(move |&at| is_key(tokens, at, &[key]));
    // Nuxt 4 has its code in `app` where there is such a folder, and Nuxt 3 in the root.
    let mut bases: Vec<String> =
        find("srcDir").flat_map(|at| values(tokens, at + 2)).filter_map(|folder| path::join(root, &folder)).collect();
    if bases.is_empty() {
        bases = vec![path::child(root, "app"), root.to_owned()];
    }
    let places = |written: &str| -> Vec<(&str, String)> {
        let (start, rest) = written.split_once('/').unwrap_or((written, ""));
        match start {
            "~~" | "@@" => vec![(root, rest.to_owned())],
            "~" | "@" => bases.iter().map(|base| (base.as_str(), rest.to_owned())).collect(),
            _ => bases.iter().map(String::as_str).chain([root]).map(|base| (base, written.to_owned())).collect(),
        }
    };

    let mut layer = Layer { for_app: Sources::default(), for_server: Sources::default(), extends: Vec::new() };
    let has_pinia = (0..tokens.len()).any(|at| tokens.is_literal(at) && tokens.value(at) == "@pinia/nuxt");
    let mut scanned: Vec<String> =
        ["composables", "utils"].into_iter().chain(has_pinia.then_some("stores")).map(String::from).collect();
    for at in find("dirs").filter(|&at| parent_key(tokens, at) == Some("imports")).chain(find("storesDirs")) {
        scanned.extend(layer.for_app.strings(tokens, at + 2, config));
    }
    for (base, written) in scanned.iter().flat_map(|written| places(written)) {
        layer.for_app.add_scripts(base, &written);
    }
    for shared in SHARED {
        layer.for_app.add_scripts(root, shared);
        layer.for_server.add_scripts(root, shared);
    }
    // `nitro.imports` has the same settings for the server.
    layer.for_server.add_scripts(root, "server/utils/**");
    for written in scanned.iter().filter(|written| written.contains("server")) {
        places(written).into_iter().for_each(|(base, written)| layer.for_server.add_scripts(base, &written));
    }
    for at in find("imports").filter(|&at| parent_key(tokens, at) == Some("imports")) {
        layer
            .for_app
            .named
            .extend(objects(tokens, at + 2).into_iter().filter_map(|brace| named(tokens, brace, config, false)));
    }

    let mut folders: Vec<ComponentFolder> =
        ["components", "components/global", "components/islands"].map(plain_folder).into();
    for at in find("components").filter(|&at| parent_key(tokens, at).is_none()) {
        let list = field(tokens, at + 2, "dirs").unwrap_or(at + 2);
        let items = if tokens.text(list) == "[" { tokens.items(list) } else { Vec::new() };
        folders.extend(
            items.into_iter().flat_map(|item| component_folders(tokens, item.start, config, &mut layer.for_app)),
        );
    }
    for written in folders {
        let found = places(&written.folder).into_iter().filter_map(|(base, rest)| path::join(base, folder_of(&rest)));
        layer.for_app.component_folders.extend(found.map(|folder| ComponentFolder { folder, ..written.clone() }));
    }

    let extended = find("extends").filter(|&at| parent_key(tokens, at).is_none()).flat_map(|at| values(tokens, at + 2));
    layer.extends.extend(extended.filter_map(|written| match written.starts_with('.') {
        true => path::join(root, &written),
        false => Some(resolver.layout().manifests.linked(root, package_name(&written))?.folder().to_owned()),
    }));
    let local = path::child(root, "layers");
    let local_layers = graph.files_under(&local).iter().filter_map(|file| file.path[local.len() + 1..].split_once('/'));
    layer.extends.extend(local_layers.map(|(name, _)| path::child(&local, name)).collect::<BTreeSet<_>>());
    layer
}

fn plain_folder(folder: &str) -> ComponentFolder {
    ComponentFolder { folder: folder.to_owned(), prefix: String::new(), has_path_prefix: true }
}

/// Reads a path, or `{ path, prefix, pathPrefix }`.
fn component_folders(
    tokens: Tokens<'_>,
    start: usize,
    config: &str,
    sources: &mut Sources<'_>,
) -> Vec<ComponentFolder> {
    let prefix = field(tokens, start, "prefix").and_then(|at| values(tokens, at).pop()).unwrap_or_default();
    let has_path_prefix = field(tokens, start, "pathPrefix").is_none_or(|at| tokens.text(at) != "false");
    let folders = sources.strings(tokens, field(tokens, start, "path").unwrap_or(start), config);
    folders.into_iter().map(|folder| ComponentFolder { folder, prefix: prefix.clone(), has_path_prefix }).collect()
}

/// Reads `{ name, as, from }`, or a component's `{ name, filePath }`.
fn named(tokens: Tokens<'_>, brace: usize, config: &str, is_component: bool) -> Option<Named> {
    let string = |key: &str| values(tokens, field(tokens, brace, key)?).pop();
    let name = string("as").or_else(|| string("name"))?;
    let specifier = string("from").or_else(|| string("filePath"))?;
    Some(Named { name, specifier, config: config.to_owned(), is_component })
}

/// What the repository's own modules add through Nuxt's kit, for the app and for the server. Any app may use them.
fn added_by_modules<'a>(cx: &Context, graph: &Imports) -> [Sources<'a>; 2] {
    let mut sides = [Sources::default(), Sources::default()];
    let uses_the_kit = |specifier: &str| matches!(specifier, "@nuxt/kit" | "nuxt/kit");
    for module in graph.files.iter().filter(|file| file.imports.iter().any(|edge| uses_the_kit(&edge.specifier))) {
        let file = module.path.as_str();
        let text = cx.read_text(&module.path).unwrap_or_default();
        let lexed = Lexed::of_text(&text, Dialect::TypeScript);
        let tokens = lexed.tokens(&text);
        for at in (0..tokens.len()).filter(|&at| tokens.text(at + 1) == "(" && tokens.before(at) != "function") {
            let call = tokens.text(at);
            let argument = at + 2;
            let side = &mut sides[usize::from(call.starts_with("addServer"))];
            match call {
                "addImportsDir" | "addServerImportsDir" => {
                    side.strings(tokens, argument, file)
                        .iter()
                        .for_each(|written| side.add_scripts(path::parent(file), written));
                }
                "addImports" | "addServerImports" | "addComponent" => {
                    let entries = objects(tokens, argument).into_iter().chain([argument]);
                    side.named.extend(entries.filter_map(|brace| named(tokens, brace, file, call == "addComponent")));
                }
                "addComponentsDir" => {
                    for written in component_folders(tokens, argument, file, side) {
                        let folder = path::join(path::parent(file), &written.folder);
                        side.component_folders.extend(folder.map(|folder| ComponentFolder { folder, ..written }));
                    }
                }
                _ => {}
            }
        }
    }
    sides
}
