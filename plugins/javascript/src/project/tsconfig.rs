//! TypeScript projects: their effective options, and which one owns a file.

mod compiler;
mod inheritance;
mod ownership;
mod paths;
mod patterns;

use std::sync::{Arc, OnceLock};

use probe_sdk::{Context, Diagnostic, Select, path};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value};

use self::compiler::Compilers;
use self::inheritance::{Effective, Loader};
pub(crate) use self::ownership::Owner;
use self::ownership::Ownership;
pub(crate) use self::paths::Paths;
use self::patterns::Pattern;
use crate::project::documents::strings;
use crate::project::files::Files;
use crate::project::{Layout, Manifests, Reach};
use crate::syntax::{COMPONENT_EXTENSIONS, SCRIPT_EXTENSIONS};

/// The names that an editor looks for, in its order.
const ENTRY_NAMES: [&str; 2] = ["tsconfig.json", "jsconfig.json"];

#[derive(Debug)]
pub(crate) struct Project {
    pub config: String,
    /// The effective `compilerOptions` less `paths`. The files and folders in them are relative to the root.
    pub options: Map<String, Value>,
    /// The configs it inherits from, the most basic first.
    pub extends: Vec<String>,
    pub references: Vec<String>,
    /// The mistake in its config, or in one that it inherits from.
    pub fault: Option<Diagnostic>,
    pub paths: Option<Arc<Paths>>,
    pub missing_bases: Vec<MissingBase>,
    files: FxHashSet<String>,
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
    allows_js: bool,
    lists_its_files: bool,
    /// Its compiler is TypeScript 6 or later. This is looked up only if it leaves an option to the defaults that changed.
    has_new_defaults: bool,
    common_folder: OnceLock<Option<String>>,
}

pub(crate) struct Projects {
    all: Vec<Project>,
    by_config: FxHashMap<String, usize>,
    ownership: Ownership,
    /// The projects by their `outDir` and `declarationDir`.
    by_output: FxHashMap<String, Vec<usize>>,
    faults: Vec<Diagnostic>,
    missing_bases: Vec<Diagnostic>,
}

/// An `extends` that leads to no file.
#[derive(Debug)]
pub(crate) struct MissingBase {
    /// The config that has it.
    pub extender: String,
    pub name: String,
}

impl Projects {
    pub(crate) fn load(cx: &Context, manifests: &Manifests, reach: Reach) -> Self {
        let mut pending: Vec<String> =
            cx.files(&Select::names(["tsconfig*.json", "jsconfig*.json"])).into_iter().map(Into::into).collect();
        pending
            .extend(cx.links().into_iter().filter(|link| ENTRY_NAMES.contains(&path::file_name(link))).map(Into::into));
        let mut loader = Loader::new(cx, manifests, reach, &pending);
        let mut all = Vec::new();
        let mut seen = FxHashSet::default();
        while let Some(config) = pending.pop() {
            if let Some(effective) = seen.insert(config.clone()).then(|| loader.effective(&config)).flatten() {
                pending.extend(effective.references.iter().cloned());
                all.push(Project::new(config, effective));
            }
        }
        all.sort_by(|left, right| left.config.cmp(&right.config));
        let mut compilers = Compilers::new(cx, manifests);
        for project in &mut all {
            let infers_root = project.output_folders().next().is_some() && project.path_option("rootDir").is_none();
            let is_commonjs = project.word("module").as_deref() == Some("commonjs");
            let depends_on_version = infers_root || is_commonjs || project.word("moduleResolution").is_none();
            project.has_new_defaults =
                depends_on_version && compilers.major(project.folder()).is_some_and(|major| major >= 6);
        }
        let by_config: FxHashMap<_, _> =
            all.iter().enumerate().map(|(index, project)| (project.config.clone(), index)).collect();

        let mut by_output: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (index, project) in all.iter().enumerate() {
            for folder in project.output_folders() {
                by_output.entry(folder.to_owned()).or_default().push(index);
            }
        }
        let (faults, missing_bases) = loader.finish();
        let faults = faults.into_iter().map(|fault| with_heirs_in_scope(fault, &all)).collect();
        Self { ownership: Ownership::new(&all), all, by_config, by_output, faults, missing_bases }
    }

    /// The projects that have `file` in an output folder, sorted by config.
    pub(crate) fn writing_to(&self, file: &str) -> impl Iterator<Item = &Project> {
        let mut indices: Vec<usize> =
            path::ancestors(file).filter_map(|above| self.by_output.get(above)).flatten().copied().collect();
        indices.sort_unstable();
        indices.into_iter().map(|index| &self.all[index])
    }

    /// Sorted by config.
    pub(crate) fn all(&self) -> &[Project] {
        &self.all
    }

    pub(crate) fn get(&self, config: &str) -> Option<&Project> {
        self.by_config.get(config).map(|&index| &self.all[index])
    }

    pub(crate) fn faults(&self) -> &[Diagnostic] {
        &self.faults
    }

    /// One diagnostic for each `extends` that leads nowhere, usually to a package that is not installed.
    pub(crate) fn missing_bases(&self) -> &[Diagnostic] {
        &self.missing_bases
    }
}

impl Layout {
    /// Whether `file` is among the project's root files.
    pub(crate) fn includes(&self, project: &Project, file: &str) -> bool {
        project.files.contains(file) || (project.matches(file) && !is_shadowed(project, file, &self.files))
    }

    /// The folder that the project's output mirrors, which is `rootDir` unless the compiler infers it.
    pub(crate) fn source_folder<'a>(&self, project: &'a Project) -> Option<&'a str> {
        let common = || {
            let scripts = self.files.cx.files(&Select::extensions(SCRIPT_EXTENSIONS).under(project.folder()));
            let mut emitted = scripts
                .into_iter()
                .filter(|file| !crate::syntax::is_declaration_file(file) && self.includes(project, file));
            let first = path::parent(emitted.next()?);
            let widen = |common, file| path::ancestors(common).find(|above| path::is_inside(file, above)).unwrap_or("");
            Some(emitted.fold(first, widen).to_owned())
        };
        let composite = || (project.is_set("composite") || project.has_new_defaults).then(|| project.folder());
        project
            .path_option("rootDir")
            .or_else(composite)
            .or_else(|| project.common_folder.get_or_init(common).as_deref())
    }
}

/// A config of which nothing could be read also casts doubt on the projects that extend it.
fn with_heirs_in_scope(fault: Diagnostic, projects: &[Project]) -> Diagnostic {
    let Some(own) = fault.blind_spot.as_ref().map(|spot| spot.scope.clone()).filter(|scope| !scope.is_empty()) else {
        return fault;
    };
    let heirs =
        projects.iter().filter(|project| fault.path.as_ref().is_some_and(|base| project.extends.contains(base)));
    let scope: Vec<String> = heirs.map(|project| project.folder().to_owned()).chain(own).collect();
    fault.scope(scope)
}

/// A wildcard does not include `a.js` or `a.d.ts` beside `a.ts`, which would be its output.
fn is_shadowed(project: &Project, file: &str, files: &Files) -> bool {
    const RANKS: [&[&str]; 3] =
        [&[".ts", ".tsx", ".d.ts", ".js", ".jsx"], &[".cts", ".d.cts", ".cjs"], &[".mts", ".d.mts", ".mjs"]];
    RANKS.iter().any(|ranked| {
        let Some((rank, stem)) =
            ranked.iter().enumerate().rev().find_map(|(rank, end)| Some((rank, file.strip_suffix(end)?)))
        else {
            return false;
        };
        let mut higher = ranked[..rank].iter().filter(|end| **end != ".d.ts").map(|end| [stem, end].concat());
        higher.any(|sibling| files.listed(&sibling).is_some() && project.matches(&sibling))
    })
}

impl Project {
    fn new(config: String, effective: Effective) -> Self {
        let Effective { options, paths, missing_bases, extends, references, fault, files, include, exclude } =
            effective;
        let lists_its_files = files.is_some() || include.is_some();
        let everything = || if files.is_some() { Vec::new() } else { vec![path::child(path::parent(&config), "**/*")] };
        let outputs = || {
            ["outDir", "declarationDir"]
                .iter()
                .filter_map(|key| Some(options.get(*key)?.as_str()?.to_owned()))
                .collect()
        };
        let is_set = |key: &str| options.get(key).and_then(Value::as_bool);

        Self {
            include: include.unwrap_or_else(everything).iter().map(|pattern| Pattern::include(pattern)).collect(),
            exclude: exclude.unwrap_or_else(outputs).iter().map(|pattern| Pattern::exclude(pattern)).collect(),
            files: files.unwrap_or_default().into_iter().collect(),
            allows_js: is_set("allowJs").or(is_set("checkJs")).unwrap_or(false),
            paths,
            missing_bases,
            common_folder: OnceLock::new(),
            lists_its_files,
            has_new_defaults: false,
            config,
            options,
            extends,
            references,
            fault,
        }
    }

    pub(crate) fn folder(&self) -> &str {
        path::parent(&self.config)
    }

    /// Whether an editor finds it by its name.
    pub(crate) fn is_entry(&self) -> bool {
        ENTRY_NAMES.contains(&path::file_name(&self.config))
    }

    pub(crate) fn is_set(&self, option: &str) -> bool {
        self.options.get(option) == Some(&Value::Bool(true))
    }

    pub(crate) fn path_option(&self, option: &str) -> Option<&str> {
        self.options.get(option)?.as_str().map(from_option)
    }

    pub(crate) fn output_folders(&self) -> impl Iterator<Item = &str> {
        ["outDir", "declarationDir"].into_iter().filter_map(|option| self.path_option(option))
    }

    pub(crate) fn list_option(&self, option: &str) -> impl Iterator<Item = &str> {
        self.options.get(option).into_iter().flat_map(strings).map(from_option)
    }

    /// `node10`, `node16` or `bundler`. The classic strategy, which nothing at run time follows, counts as `bundler`.
    pub(crate) fn module_resolution(&self) -> &'static str {
        let targets_es5 = || self.word("target").is_none_or(|target| target == "es3" || target == "es5");
        match self.word("moduleResolution").or_else(|| self.word("module")).as_deref() {
            Some("node" | "node10") => "node10",
            Some(name) if name.starts_with("node") => "node16",
            _ if self.has_new_defaults => "bundler",
            Some("commonjs") => "node10",
            None if targets_es5() => "node10",
            _ => "bundler",
        }
    }

    /// Whether its import statements take a package's `require` condition although it resolves as a bundler does.
    pub(crate) fn bundles_commonjs(&self) -> bool {
        self.has_new_defaults
            && self.module_resolution() == "bundler"
            && self.word("module").as_deref() == Some("commonjs")
    }

    /// An option whose value is a word, in lower case.
    fn word(&self, option: &str) -> Option<String> {
        self.options.get(option).and_then(Value::as_str).map(str::to_ascii_lowercase)
    }

    /// The files that `files` names one by one, whether or not they exist.
    pub(crate) fn named_files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(String::as_str)
    }

    /// Selections that between them hold every script that `include` can match.
    pub(crate) fn included_areas(&self) -> impl Iterator<Item = Select> {
        let extensions = SCRIPT_EXTENSIONS.into_iter().filter(|extension| self.allows_js || extension.contains("ts"));
        let excluded = self.exclude.iter().filter_map(Pattern::literal);
        let select = Select::extensions(extensions).except(excluded);
        self.include.iter().map(move |pattern| select.clone().under(pattern.fixed_folder()))
    }

    fn matches(&self, file: &str) -> bool {
        let extension = path::extension(file);
        (self.allows_js || extension.contains("ts") || COMPONENT_EXTENSIONS.contains(&extension))
            && self.include.iter().any(|pattern| pattern.matches(file))
            && !self.exclude.iter().any(|pattern| pattern.matches(file))
    }
}

/// In the options, the root is written `.`.
fn from_option(path: &str) -> &str {
    if path == "." { "" } else { path }
}
