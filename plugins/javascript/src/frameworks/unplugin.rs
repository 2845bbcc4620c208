//! The unplugin packages, by the options that a bundler's config gives them.

use probe_sdk::path;

use super::Framework;
use crate::auto_imports::{ComponentFolder, Named, Search, Sources, folder_of};
use crate::configs::Value;
use crate::project::{Manifest, package_name, roles};

pub(super) const TABLES: &[Framework] = &[
    Framework {
        auto_imports: Some(sources),
        ..Framework::new("unplugin", &["unplugin-auto-import", "unplugin-vue-components"])
    },
    Framework { virtual_modules: &["~icons/"], ..Framework::new("unplugin-icons", &["unplugin-icons"]) },
];

const NAMES: &str = "unplugin-auto-import";
const COMPONENTS: &str = "unplugin-vue-components";

fn is_a_plugin(specifier: &str) -> bool {
    [NAMES, COMPONENTS].contains(&package_name(specifier))
        && !specifier.ends_with("/resolvers")
        && !specifier.ends_with("/types")
}

fn sources<'a>(search: &Search<'a>) -> Vec<Sources<'a>> {
    let mut all = Vec::new();
    for file in &search.graph.files {
        if file.imports.iter().any(|edge| !edge.type_only && is_a_plugin(&edge.specifier)) {
            all.push(sources_of(search, &file.path));
        }
    }
    all
}

fn sources_of<'a>(search: &Search<'a>, config: &str) -> Sources<'a> {
    let folder = path::parent(config);
    let is_of_vite = path::file_name(config).starts_with("vite") && roles::is_tool_config(config);
    let package = search.resolver().layout().manifests.above(folder).next().map_or("", Manifest::folder);
    let root = if is_of_vite { folder } else { package };
    let users =
        search.graph.files_under(root).iter().filter(|user| !user.only_declares && !roles::is_tool_config(&user.path));
    let mut sources = Sources { users: users.map(|user| user.path.as_str()).collect(), ..Sources::default() };

    let module = sources.evaluate(search.cx, config);
    for call in module.calls() {
        let Some(plugin) = call.specifier().filter(|specifier| is_a_plugin(specifier)) else { continue };
        let options = call.argument(0);
        if package_name(plugin) == NAMES {
            for written in sources.folders(&options.at("dirs"), config) {
                sources.add_scripts(root, &without_alias(&written));
            }
            sources.named.extend(named(options, config));
        } else {
            add_components(&mut sources, options, root, config);
        }
    }
    sources
}

fn without_alias(written: &str) -> String {
    written.replacen("@/", "src/", 1).replacen("~/", "src/", 1)
}

fn add_components(sources: &mut Sources<'_>, options: &Value, root: &str, config: &str) {
    let has_path_prefix = options.written("directoryAsNamespace").iter().any(|value| !value.is_off());
    let prefix = options.strings_at("prefix").pop().unwrap_or_default();
    let mut written = sources.folders(&options.at("globs"), config);
    if written.is_empty() {
        written = sources.folders(&options.at("dirs"), config);
    }
    if written.is_empty() {
        written.push("src/components".to_owned());
    }
    for glob in written.iter().filter(|glob| !glob.starts_with('!')) {
        if let Some(folder) = path::join(root, folder_of(&without_alias(glob))) {
            sources.component_folders.push(ComponentFolder { folder, prefix: prefix.clone(), has_path_prefix });
        }
    }
}

/// Reads the entries `{ "./module": ["name", ["other", "alias"]] }` and `{ from: "./module", imports: ["name"] }`.
fn named(options: &Value, config: &str) -> Vec<Named> {
    let mut found = Vec::new();
    let mut add = |specifier: &str, names: Vec<String>| {
        for name in names {
            found.push(Named { name, specifier: specifier.to_owned(), config: config.to_owned(), is_component: false });
        }
    };
    for entry in options.at("imports").into_iter().flat_map(Value::items) {
        if let Some(specifier) = entry.strings_at("from").first() {
            add(specifier, entry.strings_at("imports"));
            continue;
        }
        for (specifier, names) in entry.entries() {
            add(specifier, names.strings());
        }
    }
    found
}
