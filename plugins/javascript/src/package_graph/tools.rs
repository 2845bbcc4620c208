//! What tools load without an import, for `unused-dependency`.

use crate::frameworks;

/// The packages, and the words of configs, that show `name` to be loaded.
pub(crate) fn loaders_of(name: &str) -> impl Iterator<Item = &str> {
    let is_it = move |loaded: &&str| loaded.strip_suffix('*').map_or(*loaded == name, |start| name.starts_with(start));
    let loaders = frameworks::all().filter(move |framework| framework.loads.iter().any(is_it));
    loaders.flat_map(|framework| framework.packages.iter().chain(framework.config_words).copied())
}

/// Whether `file_name` is a config of the package `name`, as `tailwind.config.js` and `.swcrc` are.
pub(crate) fn is_config_of(file_name: &str, name: &str) -> bool {
    let mut parts = file_name.trim_start_matches('.').split('.');
    let stem = parts.next().unwrap_or_default();
    let next = parts.next().unwrap_or_default();
    let tool = match stem.strip_suffix("rc") {
        Some(tool) if file_name.starts_with('.') => tool,
        _ if matches!(next, "config" | "conf" | "json" | "jsonc" | "toml" | "yml" | "yaml") => stem,
        _ => return false,
    };
    let own_name = match name.trim_start_matches('@').split_once('/') {
        Some((scope, "cli" | "core" | "test")) => scope,
        Some((scope, rest)) if scope.starts_with(rest) => rest,
        Some(_) => return false,
        None => name,
    };
    own_name.strip_prefix(tool).is_some_and(|rest| matches!(rest, "" | "css" | "-cli" | "-kit"))
}
