//! Aliases in bundler and test-runner configs, read from their tokens without running them.
//!
//! An alias counts if its target is literal: strings, joined by calls such as `path.resolve` to
//! `__dirname`, `import.meta.url`, or a constant of the same kind.

mod deno;
mod reader;

use probe_sdk::{Context, Diagnostic, Select, path};
use regex_lite::Regex;
use rustc_hash::FxHashMap;

use self::reader::Reader;
use crate::project::Manifests;
use crate::project::documents::{entries, strings};
use crate::syntax::{Dialect, Lexed};

const TOOLS: [&str; 16] = [
    "vite",
    "vitest",
    "webpack",
    "rspack",
    "rsbuild",
    "rollup",
    "rolldown",
    "nuxt",
    "astro",
    "svelte",
    "next",
    "vue",
    "craco",
    "babel",
    "jest",
    "electron.vite",
];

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
    frameworks: FxHashMap<String, Vec<&'static str>>,
    /// The names that an import map gives to modules that the runtime fetches itself.
    fetched: FxHashMap<String, Vec<String>>,
    pub(crate) unread: Vec<Diagnostic>,
}

impl Aliases {
    pub(crate) fn load(cx: &Context, manifests: &Manifests) -> Self {
        let patterns =
            TOOLS.iter().map(|tool| format!("{tool}.*")).chain([".babelrc*", "docusaurus.config.*"].map(String::from));
        let mut aliases = Self::default();
        for config in cx.files(&Select::names(patterns)) {
            let folder = path::parent(config);
            let name = path::file_name(config);
            let is_config = ["config", "webpack.", ".babelrc"].iter().any(|word| name.contains(word));
            let text = match is_config.then(|| cx.read_text(config)) {
                Some(Ok(text)) => text,
                Some(Err(error)) => {
                    aliases.unread.push(Diagnostic::from(error).scope([folder]));
                    continue;
                }
                None => continue,
            };
            let lexed = Lexed::of_text(&text, Dialect::TypeScript);
            // A config in a subfolder such as build/ serves its package.
            let package = manifests.above(folder).next().map_or(folder, |manifest| manifest.folder());
            let scope = if name.starts_with("webpack") { package } else { folder };
            let found = aliases.by_folder.entry(scope.to_owned()).or_default();
            let is_for_tests =
                name.split(['.', '-']).any(|word| matches!(word, "vitest" | "jest" | "test" | "tests" | "karma"));
            Reader { tokens: lexed.tokens(&text), folder, package, is_for_tests, found }.read();

            let framework = ["svelte", "nuxt", "docusaurus"].into_iter().find(|framework| name.starts_with(framework));
            let defaults: &[(&str, &str)] = match framework {
                Some("svelte") => &[("$lib", "src/lib")],
                Some("nuxt") => {
                    &[("~~", ""), ("@@", ""), ("~", "app"), ("@", "app"), ("~", ""), ("@", ""), ("#shared", "shared")]
                }
                Some(_) => &[("@site", "")],
                None => &[],
            };
            found.extend(
                defaults
                    .iter()
                    .filter_map(|(key, target)| Alias::new(Key::Prefix((*key).to_owned()), folder, target, true)),
            );
            aliases.frameworks.entry(folder.to_owned()).or_default().extend(framework);
        }
        for manifest in manifests.all() {
            let jest = &manifest.json["jest"];
            let mappers = entries(&jest["moduleNameMapper"]);
            let root = path::join(manifest.folder(), jest["rootDir"].as_str().unwrap_or(".")).unwrap_or_default();
            let mapped = mappers
                .flat_map(|(key, targets)| strings(targets).filter_map(|target| Alias::of_jest(key, &root, target)));
            let modules = entries(&manifest.json["_moduleAliases"]);
            let modules = modules.filter_map(|(key, target)| {
                Alias::new(Key::Prefix(key.clone()), manifest.folder(), target.as_str()?, true)
            });
            aliases.by_folder.entry(manifest.folder().to_owned()).or_default().extend(mapped.chain(modules));
        }
        deno::load(cx, manifests, &mut aliases);
        aliases.by_folder.retain(|folder, found| !found.is_empty() || aliases.fetched.contains_key(folder));
        aliases.frameworks.retain(|_, found| !found.is_empty());
        aliases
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
        path::ancestors(scope).filter_map(|above| self.frameworks.get(above)).flatten().any(
            |framework| match *framework {
                "nuxt" => specifier.starts_with('#'),
                "docusaurus" => ["@theme/", "@theme-original/", "@generated/", "@docusaurus/"].iter().any(|start| {
                    specifier.strip_prefix(start).is_some_and(|rest| {
                        *start != "@docusaurus/"
                            || rest.starts_with(char::is_uppercase)
                            || rest.starts_with("use")
                            || rest == "router"
                    })
                }),
                _ => false,
            },
        )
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
