//! The tsconfig that scip-typescript gets for one project.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::project::documents::strings;
use crate::scip_index::graph::Link;
use crate::scip_index::options::ProjectOptions;

/// The newest edition that every compiler which scip-typescript 0.4.0 accepts knows by its year.
const NEWEST_EDITION: u32 = 2023;

pub(super) struct Tsconfig<'a> {
    options: &'a ProjectOptions,
    /// Specifiers that the import graph resolved, including workspace packages, which lead to their sources.
    resolved: BTreeMap<String, String>,
}

impl<'a> Tsconfig<'a> {
    pub(super) fn new(options: &'a ProjectOptions) -> Self {
        Self { options, resolved: BTreeMap::new() }
    }

    pub(super) fn map(&mut self, links: &[Link]) {
        for link in links.iter().filter(|link| !link.specifier.starts_with(['.', '/']) && !link.specifier.contains('*'))
        {
            if !self.resolved.contains_key(&link.specifier) {
                self.resolved.insert(link.specifier.clone(), link.target.clone());
            }
        }
    }

    /// The config for a copy of the repository at `root`.
    pub(super) fn render(&self, root: &str, files: &[&str]) -> String {
        let absolute = |path: &str| Value::from(format!("{root}/{path}"));
        let absolutes = |paths: &Value| strings(paths).map(absolute).collect::<Value>();
        let mut options = self.options.kept();
        for name in ["target", "lib"] {
            options.get_mut(name).into_iter().for_each(use_esnext_for_new_editions);
        }

        options.extend(
            self.options.get("baseUrl").and_then(Value::as_str).map(|base| ("baseUrl".to_owned(), absolute(base))),
        );
        options.extend(
            ["rootDirs", "typeRoots"]
                .into_iter()
                .filter_map(|name| Some((name.to_owned(), absolutes(self.options.get(name)?)))),
        );
        let inherited = self
            .options
            .paths
            .iter()
            .flat_map(|paths| &paths.patterns)
            .map(|(pattern, targets)| (pattern.clone(), absolutes(targets)));
        let resolved = self.resolved.iter().map(|(specifier, target)| (specifier.clone(), json!([absolute(target)])));
        options.insert("paths".to_owned(), Value::Object(inherited.chain(resolved).collect()));
        json!({ "compilerOptions": options, "files": files.iter().map(|file| absolute(file)).collect::<Value>(), "include": [] }).to_string()
    }
}

fn use_esnext_for_new_editions(value: &mut Value) {
    let year = |name: &str| name.to_ascii_lowercase().strip_prefix("es")?.split('.').next()?.parse::<u32>().ok();
    match value {
        Value::Array(names) => names.iter_mut().for_each(use_esnext_for_new_editions),
        Value::String(name) if year(name).is_some_and(|year| year > NEWEST_EDITION) => *name = "esnext".to_owned(),
        _ => {}
    }
}
