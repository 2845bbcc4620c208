//! Reads a test config with its projects and its bases.

use probe_sdk::{Diagnostic, Select, path};
use regex_lite::Regex;

use crate::configs::{self, Module, Setting, Value};
use crate::frameworks::{Runner, runners};
use crate::syntax::SCRIPT_EXTENSIONS;
use crate::test_inventory::config::{Config, Standing};
use crate::test_inventory::named_files::NamedFiles;
use crate::test_inventory::scope::{Scope, anchored};

/// The patterns under these keys pick other files than tests.
const NOT_OF_TESTS: [&str; 4] = ["benchmark", "coverage", "deps", "optimizeDeps"];
/// The limit keeps a config that imports the application from drawing all of it in.
const MOST_CONFIG_FILES: usize = 24;

pub(crate) struct Reader<'a> {
    pub(crate) named: NamedFiles<'a>,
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

/// A file, and the folder that the paths in it count from.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub(crate) file: &'a str,
    pub(crate) root: &'a str,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(named: NamedFiles<'a>) -> Self {
        Self {
            named,
            configs: Vec::new(),
            project_patterns: Vec::new(),
            patterns: Vec::new(),
            expressions: Vec::new(),
            unread: Vec::new(),
        }
    }

    pub(crate) fn add_file(&mut self, config: Config, place: Place<'_>) {
        let mut draft = Draft { config, scope: Scope::default() };
        self.read_file(&mut draft, place);
        self.finish(draft);
    }

    pub(crate) fn add_module(&mut self, config: Config, module: &Module, place: Place<'_>) {
        let mut draft = Draft { config, scope: Scope::default() };
        self.read_module(&mut draft, module, place);
        self.finish(draft);
    }

    fn finish(&mut self, Draft { mut config, scope }: Draft) {
        if !matches!(config.standing, Standing::Parent | Standing::Addition) {
            scope.apply_to(&mut config);
        }
        self.configs.push(config);
    }

    fn read_file(&mut self, draft: &mut Draft, place: Place<'_>) {
        match configs::read(self.named.cx, place.file) {
            Ok(module) => self.read_module(draft, &module, place),
            Err(fault) => {
                draft.config.config_files.insert(place.file.to_owned());
                draft.scope.is_open = true;
                self.unread.push(fault);
            }
        }
    }

    fn read_module(&mut self, draft: &mut Draft, module: &Module, place: Place<'_>) {
        let is_own = draft.config.config_files.is_empty();
        draft.config.config_files.insert(place.file.to_owned());
        // YAML has options as the command line does, under keys of any name.
        if matches!(path::extension(place.file), "yml" | "yaml" | "taprc") {
            for word in module.strings().iter().flat_map(|string| string.split([' ', '='])) {
                draft.config.setup_files.extend(self.named.file(word, place));
            }
        }
        if is_own && is_shared_config_with_own_settings(draft.config.runner, module, place.file) {
            draft.config.standing = Standing::Default;
        }
        let projects = self.read_projects(draft, module, place, is_own);
        for project in &projects {
            self.add_project(draft.config.runner, project, place);
        }

        let effects = module.effects.settings_outside(&projects);
        if let Some(selection) = &draft.config.runner.selection {
            draft.scope.add_effects(selection, &effects);
        }
        let mut settings = module.exports.settings_outside(&projects);
        settings.extend(effects);
        let own = if is_own { module.default_export() } else { Vec::new() };
        let root = self.read_settings(draft, &settings, &own, place);

        for specifier in &module.imports {
            // A package of the repository may also be a plugin, whose source holds no settings.
            let words = ["config", "preset", "test", "jest", "playwright"];
            if (specifier.starts_with('.') || words.iter().any(|word| specifier.contains(word)))
                && let Some(base) = self.named.module(place.file, specifier)
            {
                self.read_base(draft, Place { file: &base, root: &root });
            }
        }
    }

    fn read_base(&mut self, draft: &mut Draft, place: Place<'_>) {
        let files = &draft.config.config_files;
        if files.len() < MOST_CONFIG_FILES && !files.contains(place.file) {
            self.read_file(draft, place);
        }
    }

    /// Returns the projects that are written in place, and are configs of their own.
    fn read_projects<'m>(
        &mut self,
        draft: &mut Draft,
        module: &'m Module,
        place: Place<'_>,
        is_own: bool,
    ) -> Vec<&'m Value> {
        let config = &mut draft.config;
        let settings = module.settings().into_iter().filter(|setting| setting.is_any(&["projects", "workspace"]));
        let mut lists: Vec<&Value> = settings.map(|setting| setting.value).collect();
        if is_own && config.standing == Standing::Parent {
            lists.extend(module.default_export());
        }
        if lists.is_empty() {
            return Vec::new();
        }
        let items: Vec<&Value> = lists.into_iter().flat_map(Value::items).collect();
        if let Some(setup_tests) = config.runner.setup_tests {
            let scripts = self.named.cx.files(&Select::extensions(SCRIPT_EXTENSIONS).under(place.root));
            config.setup_tests.extend(setup_tests(&items, place.root, &scripts));
            return Vec::new();
        }
        // What a config imports may be the parent of the projects, with its base settings beside them.
        if is_own && config.standing != Standing::Addition {
            config.standing = Standing::Parent;
        }
        let (inline, named): (Vec<&Value>, Vec<&Value>) =
            items.into_iter().partition(|item| matches!(item, Value::Object(_)));
        for name in named.into_iter().flat_map(Value::strings).filter(|name| name.contains('.')) {
            self.project_patterns.extend(anchored(path::parent(place.file), &name));
        }
        if config.standing == Standing::Parent { inline } else { Vec::new() }
    }

    fn add_project(&mut self, runner: &'static Runner, project: &Value, place: Place<'_>) {
        let mut draft = Draft { config: Config::new(runner, Standing::Project, place.root), scope: Scope::default() };
        draft.config.config_files.insert(place.file.to_owned());
        self.read_settings(&mut draft, &project.settings(), &[project], place);
        self.finish(draft);
    }

    /// `own` is all that the config may be, if these are its own settings. Returns the folder that paths count from.
    fn read_settings(
        &mut self,
        draft: &mut Draft,
        settings: &[Setting<'_>],
        own: &[&Value],
        place: Place<'_>,
    ) -> String {
        let is_of_the_compiler = path::file_name(place.file).starts_with("tsconfig");
        let mut roots = settings.iter().filter(|setting| setting.key == "rootDir").map(|setting| setting.value);
        draft.scope.is_open |= !is_of_the_compiler && roots.clone().any(|root| root.text().is_none());
        let root = roots.find_map(Value::text).and_then(|root| path::join(path::parent(place.file), root));
        let root = root.unwrap_or_else(|| place.root.to_owned());
        let place = Place { root: &root, ..place };

        if !is_of_the_compiler {
            draft.config.reach(place.root);
            if let Some(selection) = &draft.config.runner.selection {
                draft.scope.add(selection, settings, place);
                if !own.is_empty() {
                    draft.scope.add_own(selection, own, place);
                }
            }
            self.read_patterns(settings, place.root);
        }
        for Setting { key, value, .. } in settings {
            if runners().any(|runner| runner.setup_settings.contains(key)) {
                draft.config.setup_files.extend(self.named.in_value(value, place));
            } else if *key == "alias" {
                draft.config.setup_files.extend(self.named.behind_aliases(value, place));
            } else if runners().any(|runner| runner.base_settings.contains(key)) {
                for name in value.strings() {
                    let preset = self.named.file(&format!("{name}/jest-preset"), place);
                    if let Some(base) = preset.or_else(|| self.named.file(&name, place)) {
                        self.read_base(draft, Place { file: &base, ..place });
                    }
                }
            }
        }
        root
    }

    fn read_patterns(&mut self, settings: &[Setting<'_>], root: &str) {
        for setting in settings {
            if setting.key == "testRegex" {
                for source in setting.value.strings() {
                    self.expressions.extend(Regex::new(&source).map(|expression| (root.to_owned(), expression)));
                }
            } else if runners().any(|runner| runner.pattern_settings.contains(&setting.key))
                && !NOT_OF_TESTS.iter().any(|key| setting.is_within(key))
            {
                self.patterns.extend(setting.value.strings().iter().filter_map(|pattern| anchored(root, pattern)));
            }
        }
    }
}

/// As a vite.config.ts with `test: { .. }` is for Vitest.
fn is_shared_config_with_own_settings(runner: &Runner, module: &Module, file: &str) -> bool {
    let Some(key) = runner.shared_setting else { return false };
    let is_an_object = |value: &Value| value.alternatives().iter().any(|value| matches!(value, Value::Object(_)));
    Select::names(runner.shared_configs.iter().copied()).matches(file)
        && module.settings().iter().any(|setting| setting.key == key && is_an_object(setting.value))
}
