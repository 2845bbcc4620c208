//! The tsconfig that is generated for one project.
//!
//! It extends nothing and references nothing, so a base config that is not installed costs nothing
//! and no file is indexed twice. Of the options it keeps those that change what a name means. The
//! indexer refuses a project for any option that its compiler does not know.

use std::collections::BTreeMap;

use probe_js_project::documents::{entries, strings};
use probe_sdk::path;
use serde_json::{Map, Value, json};

use crate::graph::Link;

const KEPT: [&str; 34] = [
    "allowArbitraryExtensions",
    "allowImportingTsExtensions",
    "allowSyntheticDefaultImports",
    "allowUmdGlobalAccess",
    "checkJs",
    "customConditions",
    "esModuleInterop",
    "exactOptionalPropertyTypes",
    "experimentalDecorators",
    "importHelpers",
    "jsx",
    "jsxFactory",
    "jsxFragmentFactory",
    "jsxImportSource",
    "lib",
    "module",
    "moduleDetection",
    "moduleResolution",
    "moduleSuffixes",
    "noImplicitAny",
    "noImplicitThis",
    "noLib",
    "noUncheckedIndexedAccess",
    "resolvePackageJsonExports",
    "resolvePackageJsonImports",
    "strict",
    "strictBindCallApply",
    "strictBuiltinIteratorReturn",
    "strictFunctionTypes",
    "strictNullChecks",
    "target",
    "types",
    "useDefineForClassFields",
    "useUnknownInCatchVariables",
];
/// The newest edition that every compiler which scip-typescript 0.4.0 accepts knows by its year.
const NEWEST_EDITION: u32 = 2023;

pub(crate) struct Tsconfig {
    /// Where it goes. The compiler looks for `types` from there.
    pub(crate) folder: String,
    /// With paths relative to the root.
    project: Map<String, Value>,
    /// Specifiers that the import graph resolved, including workspace packages, which lead to their sources.
    resolved: BTreeMap<String, String>,
}

impl Tsconfig {
    pub(crate) fn new(folder: &str, options: &Map<String, Value>) -> Self {
        Self { folder: folder.to_owned(), project: options.clone(), resolved: BTreeMap::new() }
    }

    /// What the options make every file import.
    pub(crate) fn implicit_imports(&self) -> impl Iterator<Item = String> {
        let option = |name: &str| self.project.get(name).unwrap_or(&Value::Null);
        let is_automatic = option("jsx").as_str().is_some_and(|mode| mode.starts_with("react-jsx"));
        let jsx_source = option("jsxImportSource").as_str().or(is_automatic.then_some("react"));
        let helpers = (option("importHelpers") == true).then_some("tslib");
        strings(option("types"))
            .chain(helpers)
            .map(str::to_owned)
            .chain(jsx_source.map(|source| format!("{source}/jsx-runtime")))
    }

    /// The folders whose packages of types are included without being imported.
    pub(crate) fn type_roots(&self) -> Vec<String> {
        let defaults =
            || path::ancestors(&self.folder).map(|above| path::child(above, "node_modules/@types")).collect();
        self.project.get("typeRoots").map_or_else(defaults, |roots| strings(roots).map(str::to_owned).collect())
    }

    pub(crate) fn map(&mut self, links: &[Link]) {
        for link in links.iter().filter(|link| !link.specifier.starts_with(['.', '/']) && !link.specifier.contains('*'))
        {
            if !self.resolved.contains_key(&link.specifier) {
                self.resolved.insert(link.specifier.clone(), link.target.clone());
            }
        }
    }

    /// The config for a copy of the repository at `root`.
    pub(crate) fn render(&self, root: &str, files: &[&str]) -> String {
        let absolute = |path: &str| Value::from(format!("{root}/{path}"));
        let absolutes = |paths: &Value| strings(paths).map(absolute).collect::<Value>();
        let mut options: Map<String, Value> = self
            .project
            .iter()
            .filter(|(name, _)| KEPT.contains(&name.as_str()))
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
        for name in ["target", "lib"] {
            options.get_mut(name).into_iter().for_each(use_esnext_for_new_editions);
        }

        // What is unset, perhaps in a missing base config, gets the value that resolves the most.
        let module =
            options.entry("module").or_insert("preserve".into()).as_str().unwrap_or_default().to_ascii_lowercase();
        if module.starts_with("es") || module == "preserve" {
            options.entry("moduleResolution").or_insert("bundler".into());
        }
        options.entry("target").or_insert("esnext".into());
        options.entry("jsx").or_insert("preserve".into());
        options.extend(
            ["allowJs", "resolveJsonModule", "noEmit", "skipLibCheck"].map(|name| (name.to_owned(), true.into())),
        );

        options.extend(
            self.project.get("baseUrl").and_then(Value::as_str).map(|base| ("baseUrl".to_owned(), absolute(base))),
        );
        options.extend(
            ["rootDirs", "typeRoots"]
                .into_iter()
                .filter_map(|name| Some((name.to_owned(), absolutes(self.project.get(name)?)))),
        );
        let inherited = self
            .project
            .get("paths")
            .into_iter()
            .flat_map(entries)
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
