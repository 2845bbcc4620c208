//! Finds the aliases that one config declares.

use probe_sdk::path;
use regex_lite::Regex;

use super::{Alias, Key};
use crate::configs::{Module, Value};

/// The settings, and the functions, that take a table of aliases.
const TABLES: [&str; 4] = ["alias", "aliases", "entries", "resolveAlias"];
/// The settings that list folders in which any bare specifier is looked for.
const SEARCH_PATHS: [&str; 3] = ["modules", "modulePaths", "root"];

/// Whether the text has a word of a setting that is read here. Most configs have none, and are not parsed for the import graph.
pub(super) fn may_be_in(text: &str) -> bool {
    TABLES.iter().chain(&SEARCH_PATHS).chain(&["moduleNameMapper", ".set("]).any(|word| text.contains(word))
}

pub(super) struct Config<'a> {
    pub(super) module: &'a Module,
    pub(super) folder: &'a str,
    /// The folder of its package.
    pub(super) package: &'a str,
}

impl Config<'_> {
    pub(super) fn aliases(&self) -> Vec<Alias> {
        let settings = self.module.settings();
        let root = settings.iter().filter(|setting| setting.key == "rootDir").find_map(|setting| setting.value.text());
        let root = path::join(self.folder, root.unwrap_or_default());
        let mut aliases = Vec::new();
        for setting in &settings {
            let mut found = match setting.key {
                "moduleNameMapper" => root.as_deref().map(|root| mappers(setting.value, root)).unwrap_or_default(),
                key if TABLES.contains(&key) => self.of_table(setting.value),
                key if SEARCH_PATHS.contains(&key) => self.of_search_path(setting.value),
                _ => continue,
            };
            // Vite and Babel have their settings for tests under the key `test`.
            for alias in &mut found {
                alias.is_for_tests |= setting.is_within("test");
            }
            aliases.extend(found);
        }
        // In a chain of calls, the outermost is the last.
        for call in self.module.calls().into_iter().rev() {
            if TABLES.contains(&call.name.as_str()) {
                aliases.extend(self.of_table(call.argument(0)));
            } else if call.name == "set" {
                aliases
                    .extend(self.of_pair(call.argument(0), call.argument(1)).into_iter().filter(|alias| alias.is_path));
            }
        }
        aliases
    }

    /// Reads `{ key: target }`, or a list of `{ find: key, replacement: target }`.
    fn of_table(&self, table: &Value) -> Vec<Alias> {
        let mut aliases = Vec::new();
        for object in objects(table) {
            if let [key] = object.written("find")[..] {
                aliases.extend(object.written("replacement").into_iter().flat_map(|target| self.of_pair(key, target)));
                continue;
            }
            for (key, target) in object.entries() {
                aliases.extend(self.of_pair(&Value::Text(key.to_owned()), target));
            }
        }
        aliases
    }

    /// One alias for each target that is known.
    fn of_pair(&self, key: &Value, targets: &Value) -> Vec<Alias> {
        let Some(key) = key_of(key) else { return Vec::new() };
        let mut aliases = Vec::new();
        for target in targets.items() {
            let Some(written) = path_of(target) else { continue };
            let is_path = !matches!(target, Value::Text(_)) || written.starts_with(['.', '/']);
            let folder = self.base_of(target, &written);
            aliases.extend(Alias::new(
                key.clone(),
                folder,
                &written.trim_end_matches("/*").replace("\\1", "$1"),
                is_path,
            ));
        }
        aliases
    }

    /// In build/webpack.js, the working folder and a helper such as `resolve("src")` count from the package.
    fn base_of(&self, target: &Value, written: &str) -> &str {
        let start = if let Value::Call(call) = target { call.argument(0) } else { target };
        let is_config_folder = matches!(path::file_name(self.folder), "build" | "config" | "webpack" | ".config");
        let counts_from_package = is_config_folder && !start.is_from_own_folder() && !written.contains("..");
        if counts_from_package { self.package } else { self.folder }
    }

    fn of_search_path(&self, value: &Value) -> Vec<Alias> {
        let lists = value.alternatives().iter().filter(|alternative| matches!(alternative, Value::List(_)));
        let mut aliases = Vec::new();
        for folder in lists.flat_map(Value::items).filter_map(path_of) {
            if !folder.contains(path::INSTALLED_FOLDER) {
                let folder = folder.trim_start_matches("<rootDir>");
                aliases.extend(Alias::new(Key::Prefix(String::new()), self.folder, folder, false));
            }
        }
        aliases
    }
}

/// Reads Jest's `moduleNameMapper`.
pub(super) fn mappers(table: &Value, root: &str) -> Vec<Alias> {
    let mut aliases = Vec::new();
    for (expression, targets) in objects(table).into_iter().flat_map(Value::entries) {
        let targets = targets.items().into_iter().filter_map(Value::text);
        aliases.extend(targets.filter_map(|target| Alias::of_jest(expression, root, target)));
    }
    aliases
}

/// The objects of a table: itself, its items, and what it spreads. A function that cannot be seen is taken to
/// convert its first argument.
fn objects(table: &Value) -> Vec<&Value> {
    let mut found = Vec::new();
    for item in table.items() {
        match item {
            Value::Call(call) => found.extend(objects(call.argument(0))),
            Value::Object(properties) => {
                found.push(item);
                let spreads = properties.iter().filter(|property| property.key.is_none());
                found.extend(spreads.flat_map(|spread| objects(&spread.value)));
            }
            _ => {}
        }
    }
    found
}

fn key_of(key: &Value) -> Option<Key> {
    let name = match key {
        Value::Regex(source) => return Regex::new(source).ok().map(Key::Expression),
        Value::Text(name) => name,
        _ => return None,
    };
    if name.starts_with('^') {
        return Regex::new(name).ok().map(Key::Expression);
    }
    Some(match name.strip_suffix('$').filter(|exact| !exact.is_empty()) {
        Some(exact) => Key::Exact(exact.to_owned()),
        None => Key::Prefix(name.strip_suffix("/*").unwrap_or(name).to_owned()),
    })
}

/// A helper that cannot be seen is taken to join its strings. Node's own resolvers lead into a package instead.
fn path_of(target: &Value) -> Option<String> {
    let Value::Call(call) = target else { return target.text().map(str::to_owned) };
    let is_a_resolver = |name: &String| matches!(name.as_str(), "require" | "import.meta");
    match &call.receiver {
        Value::Outside(reference) if reference.members.first().is_some_and(is_a_resolver) => None,
        // Nuxt's `createResolver(import.meta.url).resolve("./src")`.
        Value::Call(maker) if maker.name != "createRequire" && call.name == "resolve" => call.joined_arguments(),
        Value::Outside(_) | Value::Unknown { .. } => call.joined_arguments(),
        _ => None,
    }
}
