//! A project's compiler options.
//!
//! An indexer gets only those that change what a name means, since a compiler refuses a project for any
//! option that it does not know. Nothing is extended or referenced, so a base config that is not installed
//! costs nothing and no file is indexed twice.

use std::sync::Arc;

use probe_sdk::path;
use serde_json::{Map, Value};

use crate::project::Paths;
use crate::project::documents::strings;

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

pub(crate) struct ProjectOptions {
    /// The config's folder. The compiler looks for `types` from there.
    pub(crate) folder: String,
    /// With paths relative to the root.
    written: Map<String, Value>,
    /// Taken from the config, since the slice of a large repository has them apart from the options.
    pub(crate) paths: Option<Arc<Paths>>,
}

impl ProjectOptions {
    pub(crate) fn new(folder: &str, written: &Map<String, Value>, paths: Option<Arc<Paths>>) -> Self {
        let others = written.iter().filter(|(name, _)| *name != "paths");
        Self {
            folder: folder.to_owned(),
            written: others.map(|(name, value)| (name.clone(), value.clone())).collect(),
            paths,
        }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Value> {
        self.written.get(name)
    }

    /// What the options make every file import.
    pub(crate) fn implicit_imports(&self) -> impl Iterator<Item = String> {
        let option = |name: &str| self.written.get(name).unwrap_or(&Value::Null);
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
        self.written.get("typeRoots").map_or_else(defaults, |roots| strings(roots).map(str::to_owned).collect())
    }

    /// The options for an indexer, without those that hold paths.
    pub(crate) fn kept(&self) -> Map<String, Value> {
        let mut options = self.written.clone();
        options.retain(|name, _| KEPT.contains(&name.as_str()));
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
        options
    }
}
