//! Deno's import maps, and the members of its workspaces.

use std::cmp::Reverse;

use probe_sdk::{Context, Select, path};
use serde_json::Value;

use super::{Alias, Aliases, Key};
use crate::project::Manifests;
use crate::project::documents::{Document, Syntax, entries};

pub(super) fn load(cx: &Context, manifests: &Manifests, aliases: &mut Aliases) {
    let read = |file: &str| Document::parse(file, cx.read_text(file), Syntax::Jsonc);
    let configs: Vec<(&str, Document)> =
        cx.files(&Select::names(["deno.json", "deno.jsonc"])).into_iter().map(|file| (file, read(file))).collect();
    for (file, Document { value: config, fault }) in &configs {
        let folder = path::parent(file);
        aliases.unread.extend(fault.clone().map(|fault| fault.scope([path::shown(folder)])));
        add_map(config, folder, folder, manifests, aliases);
        if let Some(map) = config["importMap"].as_str().and_then(|map| cx.resolve(&path::join(folder, map)?)) {
            add_map(&read(map).value, path::parent(map), folder, manifests, aliases);
        }

        let is_its_workspace = |(other, document): &&(&str, Document)| {
            !document.value["workspace"].is_null() && path::is_inside(folder, path::parent(other))
        };
        let workspace =
            configs.iter().filter(is_its_workspace).map(|(other, _)| path::parent(other)).max_by_key(|root| root.len());
        let Some(name) = config["name"].as_str() else { continue };
        let subpaths = entries(&config["exports"]).map(|(subpath, target)| (subpath.trim_start_matches('.'), target));
        let exported = subpaths.chain([("", &config["exports"])]).filter_map(|(subpath, target)| {
            Alias::new(Key::Exact(format!("{name}{subpath}")), folder, target.as_str()?, true)
        });
        aliases.by_folder.entry(workspace.unwrap_or(folder).to_owned()).or_default().extend(exported);
    }
}

/// Adds an import map whose paths count from `base`, for the code in `folder`.
fn add_map(map: &Value, base: &str, folder: &str, manifests: &Manifests, aliases: &mut Aliases) {
    let scopes = entries(&map["scopes"]).filter_map(|(scope, imports)| Some((path::join(base, scope)?, imports)));
    for (scope, imports) in scopes.chain([(folder.to_owned(), &map["imports"])]) {
        let mut imports: Vec<(&String, &str)> =
            entries(imports).filter_map(|(key, target)| Some((key, target.as_str()?))).collect();
        imports.sort_by_key(|(key, _)| Reverse(key.len()));
        let found = aliases.by_folder.entry(scope.clone()).or_default();
        for (key, target) in imports {
            if target.starts_with(['.', '/']) {
                let key = if key.ends_with('/') { Key::Prefix(key.clone()) } else { Key::Exact(key.clone()) };
                found.extend(Alias::new(key, base, target, true));
            } else if manifests.above(&scope).all(|manifest| manifest.dependency(key).is_none()) {
                aliases.fetched.entry(scope.clone()).or_default().push(key.trim_end_matches('/').to_owned());
            }
        }
    }
}
