//! The names that a bundler's config gives a meaning of its own: aliases, externals and the remotes of module federation.

use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::project::roles;
use crate::project::settings::is_key;
use crate::syntax::{Lexed, SCRIPT_EXTENSIONS};

const SETTINGS: [&str; 7] =
    ["alias", "aliases", "externals", "fallback", "moduleNameMapper", "remotes", "resolveAlias"];

/// Each name, with the folder whose code it is for.
pub(super) struct Configured(Vec<(String, String)>);

#[derive(Serialize)]
struct ReadNames;

impl Extractor for ReadNames {
    type Facts = Vec<String>;

    fn extract(&self, source: &Source<'_>) -> Vec<String> {
        let mut names = Vec::new();
        for (_, lexed) in Lexed::of(source).iter() {
            let tokens = lexed.tokens(source.text());
            let values = (0..tokens.len()).filter(|&at| is_key(tokens, at, &SETTINGS)).map(|at| at + 2);
            for value in values.filter(|&value| matches!(tokens.text(value), "{" | "[")) {
                for item in tokens.items(value) {
                    // `name: target`, `"name"`, `["name", url]`, or `{ find: "name", replacement }`.
                    let name = match tokens.text(item.start) {
                        "{" | "[" => item.clone().find(|&at| tokens.is_literal(at)),
                        _ => Some(item.start),
                    };
                    names.extend(name.and_then(|at| tokens.name(at)));
                }
            }
        }
        let literal_part = |name: &String| {
            let name = name.trim_start_matches('^').split(['(', '*', '$']).next().unwrap_or_default();
            name.replace('\\', "").trim_end_matches('/').to_owned()
        };
        names.iter().map(literal_part).filter(|name| !name.is_empty()).collect()
    }
}

impl Configured {
    pub(super) fn read(cx: &Context) -> Self {
        let mut configs = cx.files(&Select::extensions(SCRIPT_EXTENSIONS));
        configs.retain(|file| roles::is_tool_config(file) || path::file_name(file).starts_with("config."));
        let mut all = Vec::new();
        for (config, names) in configs.iter().zip(cx.extract(&ReadNames, &configs)) {
            // A config in a folder of configs serves the code beside that folder.
            let is_of_configs = |folder: &&str| {
                let name = path::file_name(folder);
                name.starts_with('.') || matches!(name, "build" | "config" | "configs" | "webpack")
            };
            let folder =
                path::ancestors(path::parent(config)).find(|folder| !is_of_configs(folder)).unwrap_or_default();
            all.extend(names.into_iter().flatten().map(|name| (name, folder.to_owned())));
        }
        Self(all)
    }

    pub(super) fn has(&self, importer: &str, specifier: &str) -> bool {
        self.0.iter().any(|(name, folder)| path::is_inside(specifier, name) && path::is_inside(importer, folder))
    }
}
