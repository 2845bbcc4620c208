//! What test configs and scripts name, read from their tokens without running them.

use std::collections::{BTreeMap, BTreeSet};

use probe_js_project::documents::entries;
use probe_js_project::glob::{Globs, escape};
use probe_js_project::{Loader, Manifest, Resolved, Resolver, module_path};
use probe_js_syntax::{Dialect, Kind, Lexed, SCRIPT_EXTENSIONS};
use probe_sdk::{Context, Diagnostic, Select, path};
use regex_lite::Regex;

use crate::frameworks::{FRAMEWORKS, Framework};
use crate::values::{aliases, is_key, values, values_with_variables};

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
const SETUP_FLAGS: [&str; 9] = [
    "--require",
    "-r",
    "--import",
    "--loader",
    "--preload",
    "--file",
    "--setupFiles",
    "--setupFilesAfterEnv",
    "--globalSetup",
];

#[derive(Default, Clone)]
pub(crate) struct Setup {
    pub(crate) frameworks: BTreeSet<String>,
    pub(crate) config_files: BTreeSet<String>,
    pub(crate) setup_files: BTreeSet<String>,
    /// Whether it runs other folders' configs as its projects.
    has_projects: bool,
}

pub(crate) struct Setups<'a> {
    cx: &'a Context,
    resolver: &'a Resolver,
    /// What is configured for each framework in each folder.
    configured: BTreeMap<(String, &'static str), Setup>,
    /// The configs that each framework shares with other tools, in each folder.
    shared_configs: BTreeMap<(&'a str, &'static str), Vec<&'a str>>,
    patterns: Vec<String>,
    test_globs: Globs,
    /// The patterns that pick files by the end of their names, and Jest's `testRegex` with the folder that it counts in.
    sure_globs: Globs,
    expressions: Vec<(String, Regex)>,
    pub(crate) unread: Vec<Diagnostic>,
}

impl<'a> Setups<'a> {
    pub(crate) fn read(cx: &'a Context, resolver: &'a Resolver) -> Self {
        let mut setups = Self {
            cx,
            resolver,
            configured: BTreeMap::new(),
            shared_configs: BTreeMap::new(),
            patterns: Vec::new(),
            test_globs: Globs::default(),
            sure_globs: Globs::default(),
            expressions: Vec::new(),
            unread: Vec::new(),
        };
        for framework in &FRAMEWORKS {
            for config in cx.files(&Select::names(framework.configs.iter().copied())) {
                // `vitest.setup.ts` and `jest-utils.ts` are not configs.
                let name = path::file_name(config);
                let is_loose = name.starts_with("vitest.") || name.starts_with("jest-");
                if !is_loose || ["config", "workspace", "projects", ".json"].iter().any(|word| name.contains(word)) {
                    setups.update(path::parent(config), framework, |setups, setup| {
                        setups.follow(config, path::parent(config), setup)
                    });
                }
            }
            for config in cx.files(&Select::names(framework.shared_configs.iter().copied())) {
                setups.shared_configs.entry((path::parent(config), framework.name)).or_default().push(config);
            }
            for manifest in resolver.layout().manifests.all() {
                setups.read_manifest(manifest, framework);
            }
        }
        let is_sure = |pattern: &&String| {
            let name = path::file_name(pattern).strip_prefix('*').and_then(|rest| rest.rsplit_once('.'));
            name.is_some_and(|(tag, _)| tag != ".d" && tag.contains(char::is_alphabetic) && !tag.contains(['{', '!']))
        };
        setups.sure_globs = Globs::new(setups.patterns.iter().filter(is_sure).cloned().collect::<Vec<_>>());
        setups.test_globs = Globs::new(&setups.patterns);
        setups
    }

    /// Whether a config's patterns pick the file as a test.
    pub(crate) fn names_as_test(&self, file: &str) -> bool {
        self.test_globs.matches(file) || self.surely_names_as_test(file)
    }

    /// Whether they do so in a way that no helper would match.
    pub(crate) fn surely_names_as_test(&self, file: &str) -> bool {
        self.sure_globs.matches(file)
            || self
                .expressions
                .iter()
                .any(|(root, regex)| path::is_inside(file, root) && regex.is_match(&format!("/{file}")))
    }

    /// What applies to the tests of the package in `folder`, which import the frameworks `imported`.
    pub(crate) fn of_package(&mut self, folder: &str, tests: &[String], imported: BTreeSet<String>) -> Setup {
        let manifests = &self.resolver.layout().manifests;
        let folders: BTreeSet<&str> = tests.iter().flat_map(|test| path::ancestors(path::parent(test))).collect();
        let (inside, above): (Vec<&str>, Vec<&str>) =
            folders.into_iter().rev().partition(|other| path::is_inside(other, folder));
        let shows = |framework: &Framework, place: &str| {
            let declares =
                |manifest: &Manifest| framework.modules.iter().any(|module| manifest.dependency(module).is_some());
            self.configured.contains_key(&(place.to_owned(), framework.name))
                || manifests.in_folder(place).is_some_and(declares)
        };
        let shown_in = |places: &[&str]| -> Vec<&Framework> {
            FRAMEWORKS.iter().filter(|framework| places.iter().any(|place| shows(framework, place))).collect()
        };
        let mut used = shown_in(&inside);
        used.extend(FRAMEWORKS.iter().filter(|framework| imported.contains(framework.name)));
        if used.is_empty() {
            used = above.iter().map(|place| shown_in(&[place])).find(|found| !found.is_empty()).unwrap_or_default();
        }

        let mut total = Setup::default();
        for framework in used {
            total.frameworks.insert(framework.name.to_owned());
            let mut is_configured = false;
            for place in inside.iter().chain(&above) {
                let mut setup =
                    self.configured.get(&((*place).to_owned(), framework.name)).cloned().unwrap_or_default();
                // A config further up applies if the package has none, or if it runs the package as a project.
                if is_configured && above.contains(place) && !setup.has_projects {
                    continue;
                }
                for config in self.shared_configs.get(&(*place, framework.name)).cloned().unwrap_or_default() {
                    self.follow(config, place, &mut setup);
                }
                is_configured |= !setup.config_files.is_empty();
                total.config_files.extend(setup.config_files);
                total.setup_files.extend(setup.setup_files);
            }
        }
        total
    }

    fn update(&mut self, folder: &str, framework: &Framework, change: impl FnOnce(&mut Self, &mut Setup)) {
        let key = (folder.to_owned(), framework.name);
        let mut setup = self.configured.remove(&key).unwrap_or_default();
        change(self, &mut setup);
        self.configured.insert(key, setup);
    }

    fn read_manifest(&mut self, manifest: &Manifest, framework: &Framework) {
        let folder = manifest.folder();
        if let Some(settings) = framework.field.and_then(|field| manifest.json.get(field)) {
            self.update(folder, framework, |setups, setup| {
                setup.config_files.insert(manifest.path.clone());
                setups.read_settings(&settings.to_string(), &manifest.path, folder, setup);
            });
        }
        let scripts = entries(&manifest.json["scripts"]).filter_map(|(_, script)| script.as_str());
        for command in scripts.flat_map(|script| script.split(['&', ';', '|'])) {
            let words: Vec<&str> = command.split([' ', '=', '"', '\'']).filter(|word| !word.is_empty()).collect();
            if framework.is_run_by(&words) {
                self.update(folder, framework, |setups, setup| {
                    for [flag, value] in words.array_windows() {
                        let file = setups.file(value, &manifest.path, folder);
                        match file {
                            Some(config) if matches!(*flag, "--config" | "-c") => setups.follow(&config, folder, setup),
                            _ => setup.setup_files.extend(file.filter(|_| SETUP_FLAGS.contains(flag))),
                        }
                    }
                });
            }
        }
    }

    /// Adds a config and all that it names. Its paths count from `root`.
    fn follow(&mut self, config: &str, root: &str, setup: &mut Setup) {
        // The limit keeps a config that imports the application from drawing all of it in.
        const MOST_CONFIGS: usize = 24;
        if setup.config_files.len() < MOST_CONFIGS && setup.config_files.insert(config.to_owned()) {
            setup.has_projects |= path::file_name(config).contains("workspace");
            match self.cx.read_text(config) {
                Ok(text) => self.read_settings(&text, config, root, setup),
                Err(error) => self.unread.push(error.into()),
            }
        }
    }

    fn read_settings(&mut self, text: &str, config: &str, root: &str, setup: &mut Setup) {
        let lexed = Lexed::of_text(text, Dialect::TypeScript);
        let tokens = lexed.tokens(text);
        let is_yaml = matches!(path::extension(config), "yml" | "yaml" | "taprc");
        let own_root = (0..tokens.len()).find(|&at| is_key(tokens, at, &["rootDir"]) && tokens.is_literal(at + 2));
        let root = &own_root
            .and_then(|at| path::join(path::parent(config), &tokens.value(at + 2)))
            .unwrap_or_else(|| root.to_owned());
        if is_yaml {
            setup.setup_files.extend(
                text.split([' ', '\n', '\r', '"', '\'', '[', ']', ','])
                    .filter_map(|word| self.file(word, config, root)),
            );
        }

        let mut coverage_end = 0;
        for index in 0..tokens.len() {
            let strings = || values(tokens, index + 2);
            if is_key(tokens, index, &["coverage", "optimizeDeps", "deps", "benchmark"]) {
                coverage_end = tokens.skip_nearby(index + 2).unwrap_or(index);
            } else if is_key(tokens, index, &SETUP_KEYS) {
                let strings = values_with_variables(tokens, index + 2);
                setup.setup_files.extend(strings.iter().filter_map(|value| self.file(value, config, root)));
                setup.setup_files.extend(self.put_together(&strings, root));
            } else if is_key(tokens, index, &["alias"]) {
                // The import graph has an alias only where the compiler agrees with it.
                let hidden = aliases(tokens, index + 2).into_iter().filter_map(|(name, value)| {
                    let file = self.file(&value, config, root).filter(|_| module_path(&value) != value)?;
                    let known = self.resolver.importer(config).resolve(&name, Loader::Import);
                    (!matches!(known, Resolved::File { target, .. } if target == file)).then_some(file)
                });
                setup.setup_files.extend(hidden);
            } else if is_key(tokens, index, &["testRegex"]) {
                self.expressions
                    .extend(strings().iter().filter_map(|source| Some((root.clone(), Regex::new(source).ok()?))));
            } else if is_key(tokens, index, &PATTERN_KEYS)
                && index >= coverage_end
                && !path::file_name(config).starts_with("tsconfig")
            {
                let anchored = |pattern: &String| {
                    path::join(&escape(root), pattern.trim_start_matches("<rootDir>").trim_start_matches('/'))
                };
                self.patterns.extend(strings().iter().filter_map(anchored));
            } else if is_key(tokens, index, &["projects", "workspace"]) {
                setup.has_projects = true;
            }
            let is_import = tokens.kind(index) == Kind::String
                && (tokens.before(index) == "from" || tokens.are(index.wrapping_sub(2), &["require", "("]));
            let named = if is_key(tokens, index, &CONFIG_KEYS) {
                strings()
            } else {
                Vec::from_iter(is_import.then(|| tokens.value(index)))
            };
            for other in named
                .iter()
                .filter(|value| value.starts_with(['.', '<']))
                .filter_map(|value| {
                    self.file(value, config, root).or_else(|| self.file(&format!("{value}/jest-preset"), config, root))
                })
                .collect::<Vec<_>>()
            {
                self.follow(&other, root, setup);
            }
        }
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
    fn file(&self, value: &str, config: &str, root: &str) -> Option<String> {
        let is_from_root = value.starts_with("<rootDir>");
        let relative = value.trim_start_matches("<rootDir>").trim_start_matches('/');
        let resolve =
            |importer: &str, specifier: &str| match self.resolver.importer(importer).resolve(specifier, Loader::Import)
            {
                Resolved::File { target, runtime_target, .. } => Some(runtime_target.unwrap_or(target)),
                _ => None,
            };
        let from_root = || resolve(&path::child(root, "package.json"), &format!("./{relative}"));
        let looks_like_path = value.contains(['.', '/']) && !relative.contains(['*', '$', '\\']);
        let from_config = || resolve(config, &format!("./{relative}")).or_else(|| resolve(config, relative));
        if !looks_like_path {
            None
        } else if is_from_root {
            from_root()
        } else {
            from_config().or_else(from_root)
        }
    }
}
