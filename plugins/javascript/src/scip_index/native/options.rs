//! A project's options in the form that the native compiler accepts.
//!
//! It rejects `baseUrl`, `node10` and other options of earlier versions. The import graph has already
//! applied those to the repository's own files, so they matter only for finding installed packages.

use probe_sdk::path;
use serde_json::{Map, Value, json};

use crate::project::documents::strings;
use crate::scip_index::options::ProjectOptions;

pub(super) fn for_compiler(project: &ProjectOptions) -> Map<String, Value> {
    let mut options = project.kept();
    let lowercase = |options: &Map<String, Value>, name: &str| options.get(name)?.as_str().map(str::to_ascii_lowercase);

    let module = lowercase(&options, "module");
    let resolution = lowercase(&options, "moduleResolution");
    // Where it is not set, the resolution follows from the module format.
    let resolution = resolution.as_deref().or(module.as_deref());
    if !matches!(resolution, Some("node16" | "node18" | "node20" | "nodenext")) {
        if matches!(resolution, Some("node" | "node10" | "commonjs")) {
            options.insert("resolvePackageJsonExports".to_owned(), false.into());
        }
        options.insert("moduleResolution".to_owned(), "bundler".into());
    }
    if matches!(module.as_deref(), Some("none" | "amd" | "umd" | "system")) {
        options.insert("module".to_owned(), "commonjs".into());
    }
    if matches!(lowercase(&options, "target").as_deref(), Some("es3" | "es5")) {
        options.insert("target".to_owned(), "es2015".into());
    }
    // The two differ only in which file of a runtime they import, and the import graph resolves the first.
    if lowercase(&options, "jsx").as_deref() == Some("react-jsxdev") {
        options.insert("jsx".to_owned(), "react-jsx".into());
    }
    // These can no longer be turned off.
    for name in ["esModuleInterop", "allowSyntheticDefaultImports"] {
        options.shift_remove(name);
    }

    // The defaults up to TypeScript 5.9, as in the import graph.
    options.entry("strict").or_insert(false.into());
    options.entry("types").or_insert(json!(["*"]));
    if let Some(roots) = project.get("typeRoots") {
        let relative = strings(roots).map(|root| path::relative(&project.folder, root));
        options.insert("typeRoots".to_owned(), relative.collect());
    }
    options
}

/// The names through which JSX gets its types: `h` for the factory `h.element`.
pub(super) fn jsx_factories(project: &ProjectOptions) -> impl Iterator<Item = String> {
    let factories = ["jsxFactory", "jsxFragmentFactory"].into_iter().filter_map(|name| project.get(name)?.as_str());
    let roots = factories.filter_map(|factory| factory.split('.').next());
    roots.chain(["React", "JSX"]).map(str::to_owned)
}
