//! Aliases in bundler and test-runner configs, read from their tokens without running them.
//!
//! An alias counts if its target is literal: strings, joined by calls such as `path.resolve` to
//! `__dirname`, `import.meta.url`, or a constant of the same kind.

use std::ops::Range;

use probe_js_syntax::{Dialect, Kind, Lexed, Tokens};
use probe_sdk::{Context, Select, path};
use regex_lite::Regex;
use rustc_hash::FxHashMap;

use crate::Manifests;
use crate::documents::{entries, strings};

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
/// Words that stand for the config's own folder, or that leave a path as it is.
const NEUTRAL_WORDS: [&str; 9] =
    ["__dirname", "new", "import", "meta", "url", "dirname", "pathname", "process", "path"];

enum Key {
    /// A specifier, or the start of one up to a slash.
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
}

/// The aliases of each folder that has a config.
#[derive(Default)]
pub(crate) struct Aliases {
    by_folder: FxHashMap<String, Vec<Alias>>,
    frameworks: FxHashMap<String, Vec<&'static str>>,
}

impl Aliases {
    pub(crate) fn load(cx: &Context, manifests: &Manifests) -> Self {
        let patterns =
            TOOLS.iter().map(|tool| format!("{tool}.*")).chain([".babelrc*", "docusaurus.config.*"].map(String::from));
        let mut aliases = Self::default();
        for config in cx.files(&Select::names(patterns)) {
            let (folder, name) = (path::parent(config), path::file_name(config));
            let is_config = ["config", "webpack.", ".babelrc"].iter().any(|word| name.contains(word));
            let Some(text) = is_config.then(|| cx.read_text(config).ok()).flatten() else { continue };
            let lexed = Lexed::of_text(&text, Dialect::TypeScript);
            // A config in a subfolder such as build/ serves its package.
            let package = manifests.above(folder).next().map_or(folder, |manifest| manifest.folder());
            let scope = if name.starts_with("webpack") { package } else { folder };
            let found = aliases.by_folder.entry(scope.to_owned()).or_default();
            Reader { tokens: lexed.tokens(&text), folder, package, found }.read();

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
            let mappers = entries(&manifest.json["jest"]["moduleNameMapper"]);
            let mapped = mappers.flat_map(|(key, targets)| {
                strings(targets).filter_map(|target| Alias::of_jest(key, manifest.folder(), target))
            });
            let modules = entries(&manifest.json["_moduleAliases"]);
            let modules = modules.filter_map(|(key, target)| {
                Alias::new(Key::Prefix(key.clone()), manifest.folder(), target.as_str()?, true)
            });
            aliases.by_folder.entry(manifest.folder().to_owned()).or_default().extend(mapped.chain(modules));
        }
        aliases.by_folder.retain(|_, found| !found.is_empty());
        aliases.frameworks.retain(|_, found| !found.is_empty());
        aliases
    }

    /// The nearest folder whose configs have a say about code in `folder`.
    pub(crate) fn scope<'a>(&self, folder: &'a str) -> Option<&'a str> {
        let mut above = path::ancestors(folder).take_while(|_| !self.by_folder.is_empty());
        above.find(|above| self.by_folder.contains_key(*above))
    }

    /// A number above 0 that only this scope has.
    pub(crate) fn id(&self, scope: &str) -> usize {
        self.by_folder.get(scope).map_or(0, |aliases| aliases.as_ptr().addr())
    }

    /// The paths that `specifier` may stand for, the nearest config first, and whether each is surely a path.
    pub(crate) fn expand<'a>(&'a self, scope: &'a str, specifier: &'a str) -> impl Iterator<Item = (String, bool)> {
        let aliases = path::ancestors(scope).filter_map(|above| self.by_folder.get(above)).flatten();
        aliases.filter_map(move |Alias { key, target, is_path }| {
            let expanded = match key {
                Key::Exact(key) => (key == specifier).then(|| target.clone())?,
                Key::Prefix(key) => {
                    let rest = specifier
                        .strip_prefix(key)
                        .filter(|rest| rest.is_empty() || rest.starts_with('/') || key.ends_with('/'))?;
                    format!("{target}/{rest}")
                }
                Key::Expression(expression) => {
                    let (captures, mut replaced) = (expression.captures(specifier)?, String::new());
                    captures.expand(target, &mut replaced);
                    format!("{replaced}/{}", &specifier[captures.get(0)?.end()..])
                }
            };
            Some((path::join("", expanded.trim_start_matches('/'))?, *is_path))
        })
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
        Some(Self { key, target: path::join(folder, target.trim_start_matches('/'))?, is_path })
    }

    /// Only a mapper that is anchored at the start is an alias; the others replace assets with stubs.
    fn of_jest(expression: &str, folder: &str, target: &str) -> Option<Self> {
        let is_anchored = expression.strip_prefix('^').is_some_and(|rest| !rest.starts_with(['.', '(']));
        let key = Key::Expression(Regex::new(expression).ok().filter(|_| is_anchored)?);
        Self::new(key, folder, target.strip_prefix("<rootDir>")?, false)
    }
}

struct Reader<'a> {
    tokens: Tokens<'a>,
    folder: &'a str,
    package: &'a str,
    found: &'a mut Vec<Alias>,
}

impl Reader<'_> {
    fn read(&mut self) {
        let tokens = self.tokens;
        let mut index = 0;
        while index < tokens.len() {
            let name = tokens.name(index).unwrap_or_default();
            let opens =
                matches!(tokens.text(index + 1), ":" | "=" | "(") && matches!(tokens.text(index + 2), "{" | "[");
            if opens && matches!(name.as_str(), "alias" | "aliases" | "entries" | "resolveAlias" | "moduleNameMapper") {
                for item in tokens.items(index + 2) {
                    let alias = self.entry(item, name == "moduleNameMapper");
                    self.found.extend(alias);
                }
                index = tokens.skip(index + 2);
                continue;
            } else if name == "alias" && tokens.text(index + 1) == "[" && tokens.are(index + 3, &["]", "="]) {
                let alias = self.alias(index + 2, index + 5..self.statement_end(index + 5));
                self.found.extend(alias);
            }
            index += 1;
        }
    }

    /// Reads `key: target`, or `{ find: key, replacement: target }`.
    fn entry(&self, item: Range<usize>, is_jest: bool) -> Option<Alias> {
        let tokens = self.tokens;
        if tokens.text(item.start) == "{" {
            let fields = tokens.items(item.start);
            let field =
                |name: &str| fields.iter().find(|field| tokens.name(field.start).is_some_and(|found| found == name));
            let target = field("replacement")?;
            return self.alias(field("find")?.start + 2, target.start + 2..target.end);
        }
        // Of a list of targets, the first is taken.
        let value = (tokens.text(item.start + 1) == ":").then_some(item.start + 2..item.end)?;
        let value = if tokens.text(value.start) == "[" { tokens.items(value.start).into_iter().next()? } else { value };
        if is_jest {
            Alias::of_jest(&tokens.name(item.start)?, self.folder, &tokens.name(value.start)?)
        } else {
            self.alias(item.start, value)
        }
    }

    fn alias(&self, key: usize, target: Range<usize>) -> Option<Alias> {
        let tokens = self.tokens;
        let is_plain_string = target.len() == 1 && tokens.is_literal(target.start);
        let mut value = self.evaluate(target.clone(), 0)?;
        let key = match tokens.name(key) {
            None => Key::Expression(Regex::new(tokens.text(key).strip_prefix('/')?.rsplit_once('/')?.0).ok()?),
            Some(name) if name.starts_with('^') => Key::Expression(Regex::new(&name).ok()?),
            Some(name) => match (name.strip_suffix('$').filter(|exact| !exact.is_empty()), name.strip_suffix("/*")) {
                (Some(exact), _) => Key::Exact(exact.to_owned()),
                (_, prefix) => Key::Prefix(prefix.unwrap_or(&name).to_owned()),
            },
        };
        let is_path = !is_plain_string || value.starts_with(['.', '/']);
        value = value.trim_end_matches("/*").replace("\\1", "$1");
        let uses_own_folder = target.clone().any(|at| matches!(tokens.text(at), "__dirname" | "meta"));
        // A helper such as `resolve("src")` in build/webpack.js counts from the package, as does the working folder.
        let is_config_folder = matches!(path::file_name(self.folder), "build" | "config" | "webpack" | ".config");
        let counts_from_package = is_config_folder && !uses_own_folder && !value.starts_with("..");
        Alias::new(key, if counts_from_package { self.package } else { self.folder }, &value, is_path)
    }

    /// The path that an expression builds, relative to the config. `None` if a part of it is unknown.
    fn evaluate(&self, expression: Range<usize>, depth: u32) -> Option<String> {
        let tokens = self.tokens;
        let mut parts = Vec::new();
        for at in expression {
            let text = tokens.text(at);
            match tokens.kind(at) {
                Kind::Word if text == "require" && !tokens.value(at + 4).starts_with('.') => return None,
                Kind::Word if NEUTRAL_WORDS.contains(&text) || matches!(tokens.text(at + 1), "(" | ".") => {}
                Kind::Word => parts.push(self.constant(text, depth)?),
                Kind::Punctuation if matches!(text, "(" | ")" | "," | "." | "+") => {}
                Kind::Punctuation | Kind::Value | Kind::Nothing => return None,
                _ => parts.push(tokens.value(at)),
            }
        }
        parts.retain(|part| !part.is_empty());
        Some(if parts.is_empty() { ".".to_owned() } else { parts.join("/") })
    }

    fn constant(&self, name: &str, depth: u32) -> Option<String> {
        let mut declarations =
            (0..self.tokens.len().min(20_000)).filter(|&at| self.tokens.are(at, &["const", name, "="]));
        let start = declarations.next().filter(|_| depth < 3)? + 3;
        self.evaluate(start..self.statement_end(start), depth + 1)
    }

    fn statement_end(&self, start: usize) -> usize {
        let tokens = self.tokens;
        let mut steps = std::iter::successors(Some(start), |&at| tokens.skip_nearby(at)).take(16);
        let ends = |&at: &usize| {
            matches!(tokens.text(at), ";" | "," | "}" | "") || (at > start && tokens.follows_implied_semicolon(at))
        };
        steps.find(ends).unwrap_or(tokens.len().min(start + 64))
    }
}
