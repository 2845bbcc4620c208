//! The aliases in the configs of bundlers and test runners, and those that frameworks add.
//!
//! An alias counts if the [evaluator](crate::configs) knows its target.

mod declared;
mod deno;

use probe_sdk::{Context, Diagnostic, Select, path};
use regex_lite::Regex;
use rustc_hash::FxHashMap;

use crate::configs::{self, Module};
use crate::frameworks::{self, Framework};
use crate::project::documents::entries;
use crate::project::{Manifest, Manifests};

#[derive(Clone)]
enum Key {
    /// A specifier, or the start of one up to a slash. The empty one fits every specifier.
    Prefix(String),
    Exact(String),
    Expression(Regex),
}

struct Alias {
    key: Key,
    /// Relative to the root.
    target: String,
    /// Whether the target is surely a path. If not, it may also be a package.
    is_path: bool,
    /// It applies only while tests run.
    is_for_tests: bool,
}

/// A path that an alias makes of a specifier.
pub(crate) struct Expansion {
    pub(crate) path: String,
    /// If not, it may also be a package.
    pub(crate) is_surely_a_path: bool,
    pub(crate) is_for_tests: bool,
}

/// The aliases of each folder that has a config.
#[derive(Default)]
pub(crate) struct Aliases {
    by_folder: FxHashMap<String, Vec<Alias>>,
    /// The frameworks that provide modules to the code in each folder.
    frameworks: FxHashMap<String, Vec<&'static Framework>>,
    /// The names that an import map gives to modules that the runtime fetches itself.
    fetched: FxHashMap<String, Vec<String>>,
    pub(crate) unread: Vec<Diagnostic>,
}

impl Aliases {
    pub(crate) fn load(cx: &Context, manifests: &Manifests) -> Self {
        let mut aliases = Self::default();
        let mut files = cx.files(&Select::names(frameworks::every(|framework| framework.alias_configs)));
        files.retain(|file| ["config", "webpack.", ".babelrc"].iter().any(|word| path::file_name(file).contains(word)));
        let tools: Vec<(Select, &Framework)> = frameworks::all()
            .filter(|framework| !framework.alias_configs.is_empty())
            .map(|framework| (Select::names(framework.alias_configs.iter().copied()), framework))
            .collect();
        let mut telling = files.clone();
        telling.retain(|file| cx.read_text(file).map_or(true, |text| declared::may_be_in(&text)));
        let mut modules = FxHashMap::default();
        for (&file, module) in telling.iter().zip(configs::read_all(cx, &telling)) {
            match module {
                Ok(module) => _ = modules.insert(file, module),
                Err(fault) => aliases.unread.push(fault.scope([path::parent(file)])),
            }
        }
        for file in files {
            let Some((_, framework)) = tools.iter().find(|(configs, _)| configs.matches(file)) else { continue };
            let module = modules.remove(file).unwrap_or_default();
            aliases.add_config(file, &module, framework, manifests);
        }
        for manifest in manifests.all() {
            aliases.add_manifest(manifest);
        }
        deno::load(cx, manifests, &mut aliases);
        aliases.by_folder.retain(|folder, found| !found.is_empty() || aliases.fetched.contains_key(folder));
        aliases
    }

    fn add_config(&mut self, file: &str, module: &Module, framework: &'static Framework, manifests: &Manifests) {
        let folder = path::parent(file);
        let package = manifests.above(folder).next().map_or(folder, Manifest::folder);
        let mut found = declared::Config { module, folder, package }.aliases();
        let mut words = path::file_name(file).split(['.', '-']);
        if words.any(|word| matches!(word, "vitest" | "jest" | "test" | "tests" | "karma")) {
            for alias in &mut found {
                alias.is_for_tests = true;
            }
        }
        for (key, target) in framework.aliases {
            found.extend(Alias::new(Key::Prefix((*key).to_owned()), folder, target, true));
        }
        let scope = if framework.aliases_serve_the_package { package } else { folder };
        self.by_folder.entry(scope.to_owned()).or_default().extend(found);
        if framework.provides_module.is_some() {
            self.frameworks.entry(folder.to_owned()).or_default().push(framework);
        }
    }

    fn add_manifest(&mut self, manifest: &Manifest) {
        let folder = manifest.folder();
        let found = self.by_folder.entry(folder.to_owned()).or_default();
        let jest = &manifest.json["jest"];
        let root = path::join(folder, jest["rootDir"].as_str().unwrap_or(".")).unwrap_or_default();
        found.extend(declared::mappers(&configs::Value::of_json(&jest["moduleNameMapper"]), &root));
        for (key, target) in entries(&manifest.json["_moduleAliases"]) {
            found.extend(target.as_str().and_then(|target| Alias::new(Key::Prefix(key.clone()), folder, target, true)));
        }
    }

    /// The nearest folder whose configs have a say about code in `folder`.
    pub(crate) fn scope<'a>(&self, folder: &'a str) -> Option<&'a str> {
        let mut above = path::ancestors(folder).take_while(|_| !self.by_folder.is_empty());
        above.find(|above| self.by_folder.contains_key(*above))
    }

    pub(crate) fn has_any_for_tests(&self) -> bool {
        self.by_folder.values().flatten().any(|alias| alias.is_for_tests)
    }

    /// A number above 0 that only this scope has.
    pub(crate) fn id(&self, scope: &str) -> usize {
        self.by_folder.get(scope).map_or(0, |aliases| std::ptr::from_ref(aliases).addr())
    }

    /// The paths that `specifier` may stand for, the nearest config first.
    pub(crate) fn expand<'a>(&'a self, scope: &'a str, specifier: &'a str) -> impl Iterator<Item = Expansion> {
        let aliases = path::ancestors(scope).filter_map(|above| self.by_folder.get(above)).flatten();
        aliases.filter_map(move |Alias { key, target, is_path, is_for_tests }| {
            let expanded = match key {
                Key::Exact(key) => (key == specifier).then(|| target.clone())?,
                Key::Prefix(key) => {
                    let rest = specifier.strip_prefix(key).filter(|rest| {
                        rest.is_empty() || rest.starts_with('/') || key.is_empty() || key.ends_with('/')
                    })?;
                    format!("{target}/{rest}")
                }
                Key::Expression(expression) => {
                    let captures = expression.captures(specifier)?;
                    let mut replaced = String::new();
                    captures.expand(target, &mut replaced);
                    format!("{replaced}/{}", &specifier[captures.get(0)?.end()..])
                }
            };
            let path = path::join("", expanded.trim_start_matches('/'))?;
            Some(Expansion { path, is_surely_a_path: *is_path, is_for_tests: *is_for_tests })
        })
    }

    /// Whether an import map at or above `scope` sends the specifier to a registry or a URL.
    pub(crate) fn is_fetched(&self, scope: &str, specifier: &str) -> bool {
        let mut names = path::ancestors(scope).filter_map(|above| self.fetched.get(above)).flatten();
        names.any(|name| path::is_inside(specifier, name))
    }

    /// Whether a framework configured at or above `scope` provides the module itself.
    pub(crate) fn is_framework_module(&self, scope: &str, specifier: &str) -> bool {
        let configured = path::ancestors(scope).filter_map(|above| self.frameworks.get(above)).flatten();
        configured.filter_map(|framework| framework.provides_module).any(|provides| provides(specifier))
    }
}

impl Alias {
    fn new(key: Key, folder: &str, target: &str, is_path: bool) -> Option<Self> {
        Some(Self { key, target: path::join(folder, target.trim_start_matches('/'))?, is_path, is_for_tests: false })
    }

    /// A mapper for a file ending replaces assets with a stub, and is no alias.
    fn of_jest(expression: &str, root: &str, target: &str) -> Option<Self> {
        let start = expression.trim_start_matches(['^', '(']);
        let key = Regex::new(&format!("^(?:{expression})")).ok().filter(|_| !start.starts_with(['.', '\\']))?;
        let alias = Self::new(Key::Expression(key), root, target.strip_prefix("<rootDir>")?, false)?;
        Some(Self { is_for_tests: true, ..alias })
    }
}
