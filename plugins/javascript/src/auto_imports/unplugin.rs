//! unplugin-auto-import and unplugin-vue-components, by the options that a bundler's config gives them.

use probe_sdk::facts::{File, Imports};
use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::auto_imports::sources::{ComponentFolder, Named, Sources, folder_of};
use crate::project::settings::{field, values};
use crate::project::{Manifest, Resolver, package_name, roles};
use crate::syntax::{Dialect, Lexed, Tokens};

const NAMES: &str = "unplugin-auto-import";
const COMPONENTS: &str = "unplugin-vue-components";

fn is_a_plugin(specifier: &str) -> bool {
    [NAMES, COMPONENTS].contains(&package_name(specifier))
        && !specifier.ends_with("/resolvers")
        && !specifier.ends_with("/types")
}

/// The files that set up one of the plugins.
pub(crate) fn users(graph: &Imports) -> Vec<&File> {
    let loads_one = |file: &&File| file.imports.iter().any(|edge| !edge.type_only && is_a_plugin(&edge.specifier));
    graph.files.iter().filter(loads_one).collect()
}

pub(crate) fn sources<'a>(cx: &Context, resolver: &Resolver, graph: &'a Imports, config: &File) -> Sources<'a> {
    let file = config.path.as_str();
    let package = resolver.layout().manifests.above(path::parent(file)).next().map_or("", Manifest::folder);
    let root = if path::file_name(file).starts_with("vite") && roles::is_tool_config(file) {
        path::parent(file)
    } else {
        package
    };
    let users = graph.files_under(root).iter().filter(|user| !user.only_declares && !roles::is_tool_config(&user.path));
    let mut sources = Sources { users: users.map(|user| user.path.as_str()).collect(), ..Sources::default() };

    let text = cx.read_text(file).unwrap_or_default();
    let lexed = Lexed::of_text(&text, Dialect::TypeScript);
    let tokens = lexed.tokens(&text);
    for specifier in (0..tokens.len()).filter(|&at| tokens.is_literal(at) && is_a_plugin(&tokens.value(at))) {
        for options in calls_of(tokens, specifier) {
            let mut strings = |key: &str| field(tokens, options, key).map(|at| sources.strings(tokens, at, file));
            let folders = strings("dirs");
            let globs = strings("globs");
            let from_root = |written: &String| written.replacen("@/", "src/", 1).replacen("~/", "src/", 1);
            if package_name(&tokens.value(specifier)) == NAMES {
                folders.iter().flatten().for_each(|written| sources.add_scripts(root, &from_root(written)));
                sources
                    .named
                    .extend(field(tokens, options, "imports").into_iter().flat_map(|list| named(tokens, list, file)));
                continue;
            }
            let has_path_prefix =
                field(tokens, options, "directoryAsNamespace").is_some_and(|at| tokens.text(at) != "false");
            let prefix = field(tokens, options, "prefix").and_then(|at| values(tokens, at).pop()).unwrap_or_default();
            let written = globs.or(folders).unwrap_or_else(|| vec!["src/components".to_owned()]);
            let folders = written
                .iter()
                .filter(|glob| !glob.starts_with('!'))
                .filter_map(|glob| path::join(root, folder_of(&from_root(glob))));
            sources.component_folders.extend(folders.map(|folder| ComponentFolder {
                folder,
                prefix: prefix.clone(),
                has_path_prefix,
            }));
        }
    }
    sources
}

/// Where the options start in each call of the plugin that is imported at `specifier`.
fn calls_of(tokens: Tokens<'_>, specifier: usize) -> Vec<usize> {
    let name = match tokens.before(specifier) {
        "from" => tokens.text(specifier.wrapping_sub(2)),
        _ if tokens.text(specifier.wrapping_sub(3)) == "=" => tokens.text(specifier.wrapping_sub(4)),
        _ => return vec![specifier + if tokens.text(specifier + 2) == "." { 5 } else { 3 }],
    };
    let options = |open: usize| {
        let is_its_constant = |&at: &usize| tokens.are(at, &["const", tokens.text(open + 1), "=", "{"]);
        (0..tokens.len()).find(is_its_constant).map_or(open + 1, |at| at + 3)
    };
    (0..tokens.len()).filter(|&at| tokens.are(at, &[name, "("])).map(|at| options(at + 1)).collect()
}

/// Reads the entries `{ "./module": ["name", ["other", "alias"]] }` and `{ from: "./module", imports: ["name"] }`.
fn named(tokens: Tokens<'_>, list: usize, config: &str) -> Vec<Named> {
    let mut found = Vec::new();
    let mut add = |specifier: String, names: usize| {
        let named =
            |name: String| Named { name, specifier: specifier.clone(), config: config.to_owned(), is_component: false };
        found.extend(values(tokens, names).into_iter().map(named));
    };
    for brace in (list..tokens.skip(list)).filter(|&at| tokens.text(at) == "{") {
        match field(tokens, brace, "from").zip(field(tokens, brace, "imports")) {
            Some((from, names)) => add(tokens.value(from), names),
            None => tokens
                .items(brace)
                .into_iter()
                .filter(|item| tokens.is_literal(item.start))
                .for_each(|item| add(tokens.value(item.start), item.start + 2)),
        }
    }
    found
}
