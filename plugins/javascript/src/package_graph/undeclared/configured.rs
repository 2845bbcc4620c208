//! The names that a bundler's config gives a meaning of its own: aliases, externals and the remotes of module federation.

use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::configs::{self, Module, Value};
use crate::project::roles;
use crate::syntax::SCRIPT_EXTENSIONS;

const SETTINGS: [&str; 7] =
    ["alias", "aliases", "externals", "fallback", "moduleNameMapper", "remotes", "resolveAlias"];

/// Each name, with the folder whose code it is for.
pub(super) struct Configured(Vec<(String, String)>);

/// The names that the settings of one config give a meaning, up to where a pattern starts.
fn names_in(module: &Module) -> Vec<String> {
    let mut names = Vec::new();
    for setting in module.settings().iter().filter(|setting| SETTINGS.contains(&setting.key)) {
        for table in setting.value.alternatives() {
            // `name: target`
            names.extend(table.settings().iter().map(|entry| entry.key.to_owned()));
            // `"name"`, `["name", url]`, or `{ find: "name", replacement }`.
            if let Value::List(_) = table {
                names.extend(table.items().into_iter().filter_map(|item| item.strings().into_iter().next()));
            }
        }
    }
    let literal_part = |name: &String| {
        let name = name.trim_start_matches('^').split(['(', '*', '$']).next().unwrap_or_default();
        name.replace('\\', "").trim_end_matches('/').to_owned()
    };
    names.iter().map(literal_part).filter(|name| !name.is_empty()).collect()
}

impl Configured {
    pub(super) fn read(cx: &Context) -> Self {
        let mut files = cx.files(&Select::extensions(SCRIPT_EXTENSIONS));
        files.retain(|file| roles::is_tool_config(file) || path::file_name(file).starts_with("config."));
        let mut all = Vec::new();
        for (config, module) in files.iter().zip(configs::read_all(cx, &files)) {
            // A config in a folder of configs serves the code beside that folder.
            let is_of_configs = |folder: &&str| {
                let name = path::file_name(folder);
                name.starts_with('.') || matches!(name, "build" | "config" | "configs" | "webpack")
            };
            let folder =
                path::ancestors(path::parent(config)).find(|folder| !is_of_configs(folder)).unwrap_or_default();
            all.extend(names_in(&module.unwrap_or_default()).into_iter().map(|name| (name, folder.to_owned())));
        }
        Self(all)
    }

    pub(super) fn has(&self, importer: &str, specifier: &str) -> bool {
        self.0.iter().any(|(name, folder)| path::is_inside(specifier, name) && path::is_inside(importer, folder))
    }
}
