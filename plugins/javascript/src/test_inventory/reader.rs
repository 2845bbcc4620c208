//! What a test config names, read from its tokens without running it.

use std::collections::BTreeSet;
use std::ops::Range;

use probe_sdk::{Context, Diagnostic, Select, path};
use regex_lite::Regex;

use crate::project::settings::{aliases, is_key, objects, values, values_with_variables};
use crate::project::{Loader, Resolved, Resolver, module_path};
use crate::syntax::imports::Declaration;
use crate::syntax::{Dialect, Kind, Lexed, SCRIPT_EXTENSIONS, Tokens};
use crate::test_inventory::config::{Config, Standing};
use crate::test_inventory::playwright;
use crate::test_inventory::scope::{Scope, anchored};

/// Settings whose strings name files that load before or around every test.
const SETUP_KEYS: [&str; 23] = [
    "runner",
    "testRunner",
    "testSequencer",
    "reporters",
    "diff",
    "snapshotEnvironment",
    "setupFiles",
    "setupFilesAfterEnv",
    "globalSetup",
    "globalTeardown",
    "snapshotSerializers",
    "snapshotResolver",
    "testEnvironment",
    "environment",
    "transform",
    "resolver",
    "moduleNameMapper",
    "require",
    "import",
    "file",
    "preload",
    "supportFile",
    "helpers",
];
/// Settings whose strings name further configs.
const CONFIG_KEYS: [&str; 4] = ["preset", "extends", "configFile", "tsconfig"];
const PATTERN_KEYS: [&str; 6] = ["include", "includeSource", "testMatch", "spec", "specPattern", "files"];
/// The limit keeps a config that imports the application from drawing all of it in.
const MOST_CONFIG_FILES: usize = 24;

pub(crate) struct Reader<'a> {
    cx: &'a Context,
    resolver: &'a Resolver,
    pub(crate) configs: Vec<Config>,
    /// Globs of the files that configs name as their projects.
    pub(crate) project_patterns: Vec<String>,
    /// Globs of test files.
    pub(crate) patterns: Vec<String>,
    pub(crate) expressions: Vec<(String, Regex)>,
    pub(crate) unread: Vec<Diagnostic>,
}

/// A config as it is being read.
struct Draft {
    config: Config,
    scope: Scope,
}

/// Some of the tokens of a file, and the folder that the paths in them count from.
#[derive(Clone, Copy)]
struct Place<'a> {
    tokens: Tokens<'a>,
    file: &'a str,
    root: &'a str,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(cx: &'a Context, resolver: &'a Resolver) -> Self {
        Self {
            cx,
            resolver,
            configs: Vec::new(),
            project_patterns: Vec::new(),
            patterns: Vec::new(),
            expressions: Vec::new(),
            unread: Vec::new(),
        }
    }

    pub(crate) fn add_file(&mut self, config: Config, file: &str, root: &str) {
        let text = self.text(file);
        self.add_text(config, file, &text, root);
    }

    pub(crate) fn add_text(&mut self, config: Config, file: &str, text: &str, root: &str) {
        let mut draft = Draft { config, scope: Scope::default() };
        self.read_text(&mut draft, file, text, root);
        self.finish(draft);
    }

    fn finish(&mut self, Draft { mut config, scope }: Draft) {
        if !matches!(config.standing, Standing::Parent | Standing::Addition) {
            scope.apply_to(&mut config);
        }
        self.configs.push(config);
    }

    fn text(&mut self, file: &str) -> String {
        self.cx.read_text(file).map_err(|error| self.unread.push(error.into())).unwrap_or_default()
    }

    fn read_text(&mut self, draft: &mut Draft, file: &str, text: &str, root: &str) {
        draft.config.config_files.insert(file.to_owned());
        let lexed = Lexed::of_text(text, Dialect::TypeScript);
        let tokens = lexed.tokens(text);
        if matches!(path::extension(file), "yml" | "yaml" | "taprc") {
            let words = text.split([' ', '\n', '\r', '"', '\'', '[', ']', ',']);
            draft.config.setup_files.extend(words.filter_map(|word| self.file(word, file, root)));
        }
        let is_own = draft.config.config_files.len() == 1;
        let has_test_settings =
            || (0..tokens.len()).any(|at| is_key(tokens, at, &["test"]) && tokens.text(at + 2) == "{");
        if is_own && path::file_name(file).starts_with("vite.") && has_test_settings() {
            draft.config.standing = Standing::Default;
        }
        let place = Place { tokens, file, root };
        let mut lists: Vec<usize> =
            (0..tokens.len()).filter(|&at| is_key(tokens, at, &["projects", "workspace"])).map(|at| at + 2).collect();
        if is_own && draft.config.standing == Standing::Parent {
            lists.extend((0..tokens.len()).find(|&at| tokens.text(at) == "["));
        }
        let mut projects: Vec<usize> =
            lists.into_iter().flat_map(|list| self.read_projects(draft, place, list)).collect();
        projects.sort_unstable();

        let mut own = Vec::new();
        let mut start = 0;
        for brace in projects {
            if brace >= start {
                own.push(start..brace);
                start = tokens.skip(brace);
                self.add_project(draft.config.framework, place, brace..start);
            }
        }
        own.push(start..tokens.len());
        self.read_settings(draft, place, &own);
    }

    /// Returns where each project that is written in place opens.
    fn read_projects(&mut self, draft: &mut Draft, place: Place<'_>, list: usize) -> Vec<usize> {
        let Place { tokens, file, root } = place;
        if draft.config.framework == "playwright" {
            let scripts = self.cx.files(&Select::extensions(SCRIPT_EXTENSIONS).under(root));
            draft.config.setup_tests.extend(playwright::setup_tests(tokens, list, root, &scripts));
            return Vec::new();
        }
        // What a config imports may be the parent of the projects, with its base settings beside them.
        if draft.config.config_files.len() == 1 && draft.config.standing != Standing::Addition {
            draft.config.standing = Standing::Parent;
        }
        let named = values_with_variables(tokens, list);
        self.project_patterns.extend(
            named.iter().filter(|name| name.contains('.')).filter_map(|name| anchored(path::parent(file), name)),
        );
        if draft.config.standing == Standing::Parent { objects(tokens, list) } else { Vec::new() }
    }

    fn add_project(&mut self, framework: &'static str, place: Place<'_>, range: Range<usize>) {
        let mut draft =
            Draft { config: Config::new(framework, Standing::Project, place.root), scope: Scope::default() };
        draft.config.config_files.insert(place.file.to_owned());
        self.read_settings(&mut draft, place, &[range]);
        self.finish(draft);
    }

    fn read_settings(&mut self, draft: &mut Draft, place: Place<'_>, ranges: &[Range<usize>]) {
        let tokens = place.tokens;
        let is_own = draft.config.config_files.len() == 1;
        let indices = || ranges.iter().cloned().flatten();
        let own_root = indices().find(|&at| is_key(tokens, at, &["rootDir"]) && tokens.is_literal(at + 2));
        let own_root = own_root.and_then(|at| path::join(path::parent(place.file), &tokens.value(at + 2)));
        let place = Place { root: own_root.as_deref().unwrap_or(place.root), ..place };
        if !path::file_name(place.file).starts_with("tsconfig") {
            draft.config.reach(place.root);
            for range in ranges {
                draft.scope.read(draft.config.framework, tokens, range.clone(), place.root, is_own);
            }
            self.read_patterns(place, indices());
        }
        for index in indices() {
            draft.config.setup_files.extend(self.setup_files_at(place, index));
            for other in self.configs_at(place, index) {
                if draft.config.config_files.len() < MOST_CONFIG_FILES && !draft.config.config_files.contains(&other) {
                    let text = self.text(&other);
                    self.read_text(draft, &other, &text, place.root);
                }
            }
        }
    }

    fn read_patterns(&mut self, Place { tokens, root, .. }: Place<'_>, indices: impl Iterator<Item = usize>) {
        let mut coverage_end = 0;
        for index in indices {
            if is_key(tokens, index, &["coverage", "optimizeDeps", "deps", "benchmark"]) {
                coverage_end = tokens.skip_nearby(index + 2).unwrap_or(index);
            } else if is_key(tokens, index, &["testRegex"]) {
                let sources = values(tokens, index + 2);
                self.expressions
                    .extend(sources.iter().filter_map(|source| Some((root.to_owned(), Regex::new(source).ok()?))));
            } else if is_key(tokens, index, &PATTERN_KEYS) && index >= coverage_end {
                self.patterns.extend(values(tokens, index + 2).iter().filter_map(|pattern| anchored(root, pattern)));
            }
        }
    }

    fn setup_files_at(&self, Place { tokens, file: config, root }: Place<'_>, index: usize) -> Vec<String> {
        if is_key(tokens, index, &SETUP_KEYS) {
            let mut strings = values_with_variables(tokens, index + 2);
            strings.extend(self.imported_values(tokens, index + 2, config));
            let named = strings.iter().filter_map(|value| self.file(value, config, root));
            return named.chain(self.put_together(&strings, root)).collect();
        }
        if !is_key(tokens, index, &["alias"]) {
            return Vec::new();
        }
        // The import graph has an alias only where the compiler agrees with it.
        let hidden = aliases(tokens, index + 2).into_iter().filter_map(|(name, value)| {
            let file = self.file(&value, config, root).filter(|_| module_path(&value) != value)?;
            let known = self.resolver.importer(config).resolve(&name, Loader::Import);
            (!matches!(known, Resolved::File { target, .. } if target == file)).then_some(file)
        });
        hidden.collect()
    }

    /// The strings of the variables that the value at `start` takes from other files.
    fn imported_values(&self, tokens: Tokens<'_>, start: usize, config: &str) -> Vec<String> {
        let value = start..tokens.expression_end(start).unwrap_or(start);
        let mut strings = Vec::new();
        for keyword in tokens.top_level().filter(|&at| tokens.text(at) == "import") {
            let Some(declaration) = Declaration::read(tokens, keyword) else { continue };
            let mut used = declaration.bindings(tokens, keyword);
            used.retain(|binding| value.clone().any(|at| tokens.text(at) == tokens.text(binding.local)));
            let specifier = tokens.value(declaration.specifier);
            let resolved =
                (!used.is_empty()).then(|| self.resolver.importer(config).resolve(&specifier, Loader::Import));
            let Some(Resolved::File { target, runtime_target, .. }) = resolved else { continue };
            let file = runtime_target.unwrap_or(target);
            let text = self.cx.read_text(&file).unwrap_or_default();
            let lexed = Lexed::of_text(&text, Dialect::TypeScript);
            let theirs = lexed.tokens(&text);
            let is_used = |at: usize| used.iter().any(|binding| binding.name == "*" || binding.name == theirs.text(at));
            for name in theirs.top_level().filter(|&at| matches!(theirs.before(at), "const" | "export") && is_used(at))
            {
                // A type may stand between a name and its value.
                let sign =
                    (name..name + 16).find(|&at| theirs.text(at) == "=").filter(|_| theirs.text(name) != "default");
                for string in values_with_variables(theirs, sign.unwrap_or(name) + 1) {
                    // It may count from its own file as well as from the config.
                    let beside = path::join(path::parent(&file), &string)
                        .map(|named| path::relative(path::parent(config), &named));
                    strings.extend(beside.into_iter().chain([string]));
                }
            }
        }
        strings
    }

    /// The presets and shared configs that are named at `index`.
    fn configs_at(&self, Place { tokens, file: config, root }: Place<'_>, index: usize) -> Vec<String> {
        if is_key(tokens, index, &CONFIG_KEYS) {
            let find = |value: &String| {
                self.file(&format!("{value}/jest-preset"), config, root).or_else(|| self.file(value, config, root))
            };
            return values(tokens, index + 2).iter().filter_map(find).collect();
        }
        let is_import = tokens.kind(index) == Kind::String
            && (tokens.before(index) == "from" || tokens.are(index.wrapping_sub(2), &["require", "("]));
        let Some(specifier) = is_import.then(|| tokens.value(index)) else { return Vec::new() };
        let Resolved::File { target, runtime_target, .. } =
            self.resolver.importer(config).resolve(&specifier, Loader::Import)
        else {
            return Vec::new();
        };
        // A package of the repository may also be a plugin, whose source holds no settings.
        let holds_settings = specifier.starts_with('.')
            || ["config", "preset", "test", "jest", "playwright"].iter().any(|word| specifier.contains(word));
        Vec::from_iter(holds_settings.then(|| runtime_target.unwrap_or(target)))
    }

    /// The scripts that code may spell from these strings: one for the folder, and another for the name.
    fn put_together(&self, strings: &[String], root: &str) -> Vec<String> {
        let words: BTreeSet<&str> = strings.iter().flat_map(|string| string.split('/')).map(module_path).collect();
        let scripts = (strings.len() > 1).then(|| self.cx.files(&Select::extensions(SCRIPT_EXTENSIONS).under(root)));
        let is_spelled = |file: &&str| {
            let mut parts = module_path(file)[root.len()..].split('/').filter(|part| !part.is_empty());
            parts.all(|part| words.contains(part))
        };
        scripts.into_iter().flatten().filter(is_spelled).map(str::to_owned).collect()
    }

    /// The listed file that a setting's value names: from the config's own folder, from `root`, or as a module.
    pub(crate) fn file(&self, value: &str, config: &str, root: &str) -> Option<String> {
        let is_from_root = value.starts_with("<rootDir>");
        let relative = value.trim_start_matches("<rootDir>").trim_start_matches('/');
        let resolve =
            |importer: &str, specifier: &str| match self.resolver.importer(importer).resolve(specifier, Loader::Import)
            {
                Resolved::File { target, runtime_target, .. } => Some(runtime_target.unwrap_or(target)),
                _ => None,
            };
        let from_root = || resolve(&path::child(root, "package.json"), &format!("./{relative}"));
        // A framework may move the root into a folder of its own, as Nuxt does.
        let from_below =
            || resolve(&path::child(root, "package.json"), &format!("./{}", relative.strip_prefix("../")?));
        let looks_like_path = value.contains(['.', '/']) && !relative.contains(['*', '$', '\\']);
        let from_config = || resolve(config, &format!("./{relative}")).or_else(|| resolve(config, relative));
        if !looks_like_path {
            None
        } else if is_from_root {
            from_root()
        } else {
            from_config().or_else(from_root).or_else(from_below)
        }
    }
}
