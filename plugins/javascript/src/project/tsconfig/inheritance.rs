//! Follows `extends`, keeping each path anchored in the config that declared it.

use std::collections::BTreeSet;
use std::sync::Arc;

use probe_sdk::{BlindSpotKind, Context, Diagnostic, OnDisk, path, text};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use super::{MissingBase, Paths};
use crate::project::documents::{Document, Syntax, entries, strings};
use crate::project::{Manifests, Reach, package_name};

const PATH_OPTIONS: [&str; 6] = ["baseUrl", "rootDir", "outDir", "declarationDir", "outFile", "tsBuildInfoFile"];
const PATH_LIST_OPTIONS: [&str; 2] = ["rootDirs", "typeRoots"];
/// Stands for the folder of the project that inherits a path.
const CONFIG_DIR: &str = "${configDir}";
/// Configs that extend each other in diamonds could otherwise take exponential time.
const LONGEST_CHAIN: usize = 64;

/// A config with all it inherits. Paths and patterns are relative to the root.
#[derive(Default)]
pub(super) struct Effective {
    pub(super) options: Map<String, Value>,
    pub(super) paths: Option<Arc<Paths>>,
    pub(super) missing_bases: Vec<MissingBase>,
    pub(super) extends: Vec<String>,
    pub(super) references: Vec<String>,
    pub(super) fault: Option<Diagnostic>,
    pub(super) files: Option<Vec<String>>,
    pub(super) include: Option<Vec<String>>,
    pub(super) exclude: Option<Vec<String>>,
}

pub(super) struct Loader<'a> {
    cx: &'a Context,
    manifests: &'a Manifests,
    reach: Reach,
    /// By real path.
    documents: FxHashMap<String, Arc<Document>>,
    /// By the config that declares them, and the folder that they count from.
    paths: FxHashMap<(String, String), Arc<Paths>>,
    faults: BTreeSet<Diagnostic>,
    missing: BTreeSet<Diagnostic>,
}

#[derive(Default)]
struct Chain {
    /// The most basic first.
    configs: Vec<(String, Arc<Document>)>,
    open: Vec<String>,
    missing_bases: Vec<MissingBase>,
    fault: Option<Diagnostic>,
}

impl<'a> Loader<'a> {
    /// Reads the `known` configs ahead, on all cores.
    pub(super) fn new(cx: &'a Context, manifests: &'a Manifests, reach: Reach, known: &[String]) -> Self {
        let real = known.par_iter().filter_map(|config| cx.resolve(config));
        let documents =
            real.map(|real| (real.to_owned(), Arc::new(Document::parse(real, cx.read_text(real), Syntax::Jsonc))));
        Self {
            cx,
            manifests,
            reach,
            documents: documents.collect(),
            paths: FxHashMap::default(),
            faults: BTreeSet::new(),
            missing: BTreeSet::new(),
        }
    }

    /// The broken configs, and the bases that could not be found.
    pub(super) fn finish(self) -> (Vec<Diagnostic>, Vec<Diagnostic>) {
        (self.faults.into_iter().collect(), self.missing.into_iter().collect())
    }

    pub(super) fn effective(&mut self, config: &str) -> Option<Effective> {
        let mut chain = Chain::default();
        self.follow(config, &mut chain)?;
        let folder = path::parent(config);
        let mut effective =
            Effective { fault: chain.fault, missing_bases: chain.missing_bases, ..Effective::default() };
        if path::file_name(config).starts_with("jsconfig") {
            effective.options.insert("allowJs".to_owned(), true.into());
        }

        let mut paths = None;
        for (declarer, document) in &chain.configs {
            let anchored = |relative: &str| anchor(relative, path::parent(declarer), folder);
            let anchored_list = |list: &Value| strings(list).filter_map(anchored).collect::<Vec<_>>();
            for (key, value) in entries(&document.value["compilerOptions"]) {
                if key == "paths" {
                    paths = value.as_object().map(|patterns| (declarer, patterns));
                }
                let value = match key.as_str() {
                    _ if value.is_null() => None,
                    "paths" if value.is_object() => None,
                    key if PATH_OPTIONS.contains(&key) => value.as_str().and_then(anchored).map(to_option),
                    key if PATH_LIST_OPTIONS.contains(&key) => {
                        Some(anchored_list(value).into_iter().map(to_option).collect())
                    }
                    _ => Some(value.clone()),
                };
                match value {
                    Some(value) => effective.options.insert(key.clone(), value),
                    None => effective.options.shift_remove(key),
                };
            }
            let Effective { files, include, exclude, .. } = &mut effective;
            for (key, list) in [("files", files), ("include", include), ("exclude", exclude)] {
                if let Some(declared) = document.value.get(key).filter(|value| value.is_array()) {
                    *list = Some(anchored_list(declared));
                }
            }
        }
        if let Some((declarer, patterns)) = paths {
            let base_url = effective.options.get("baseUrl").and_then(Value::as_str).map(super::from_option);
            effective.paths = Some(self.anchored_paths(declarer, patterns, base_url, folder));
        }
        effective.options.sort_keys();

        let ((_, own), bases) = chain.configs.split_last()?;
        effective.extends = bases.iter().map(|(base, _)| base.clone()).collect();
        let references = own.value["references"].as_array().into_iter().flatten();
        let references = references.filter_map(|reference| anchor(reference["path"].as_str()?, folder, folder));
        let config_at =
            |target: String| if target.ends_with(".json") { target } else { path::child(&target, "tsconfig.json") };
        effective.references = references.map(config_at).collect();
        Some(effective)
    }

    fn anchored_paths(
        &mut self,
        declarer: &str,
        patterns: &Map<String, Value>,
        base_url: Option<&str>,
        project: &str,
    ) -> Arc<Paths> {
        let base = base_url.unwrap_or(path::parent(declarer));
        let key = (declarer.to_owned(), base.to_owned());
        if let Some(shared) = self.paths.get(&key) {
            return shared.clone();
        }
        let anchored =
            |targets| strings(targets).filter_map(|target| anchor(target, base, project)).map(to_option).collect();
        let paths = patterns.iter().map(|(pattern, targets)| (pattern.clone(), anchored(targets)));
        let paths = Arc::new(Paths::new(paths.collect()));
        if !patterns.values().flat_map(strings).any(|target| target.starts_with(CONFIG_DIR)) {
            self.paths.insert(key, paths.clone());
        }
        paths
    }

    fn follow(&mut self, config: &str, chain: &mut Chain) -> Option<()> {
        let document = self.read(config)?;
        let mut fault = document.fault.clone();
        chain.open.push(config.to_owned());
        for name in strings(&document.value["extends"]) {
            let Some(base) = self.locate(name, path::parent(config)) else {
                let message =
                    format!("it extends `{name}`, which is not among the files, so those options are not applied");
                self.missing.insert(Diagnostic::new("missing-base-config", message).path(config));
                chain.missing_bases.push(MissingBase { extender: config.to_owned(), name: name.to_owned() });
                continue;
            };
            if let Some(start) = chain.open.iter().position(|open| *open == base) {
                fault = Some(self.circle(&chain.open[start..]));
            } else if chain.open.len() + chain.configs.len() < LONGEST_CHAIN {
                self.follow(&base, chain);
            }
        }
        chain.open.pop();
        chain.configs.push((config.to_owned(), document));
        self.faults.extend(fault.clone());
        chain.fault = chain.fault.take().or(fault);
        Some(())
    }

    /// The same diagnostic, from whichever config the circle is entered.
    fn circle(&self, configs: &[String]) -> Diagnostic {
        let mut configs = configs.to_vec();
        let first = (0..configs.len()).min_by_key(|&index| &configs[index]).unwrap_or(0);
        configs.rotate_left(first);
        let text = self.cx.read_text(&configs[0]).unwrap_or_default();
        let line = text::Positions::new(&text).at(text.find("\"extends\"").unwrap_or(0)).0;
        let message = format!("`extends` goes in a circle: {} -> {}", configs.join(" -> "), configs[0]);
        Diagnostic::new("circular-extends", message).path(&configs[0]).line(line).blind(BlindSpotKind::Malformed)
    }

    fn read(&mut self, config: &str) -> Option<Arc<Document>> {
        let cx = self.cx;
        let real = self.real_path(config)?;
        let parse = || {
            let is_listed = cx.resolve(&real).is_some();
            let bytes = if is_listed { cx.read(&real) } else { cx.unlisted().read(&real) };
            Arc::new(Document::parse(&real, bytes.map(text::decode), Syntax::Jsonc))
        };
        Some(self.documents.entry(real.clone()).or_insert_with(parse).clone())
    }

    fn real_path(&self, config: &str) -> Option<String> {
        let on_disk = || match self.cx.unlisted().lookup(config) {
            OnDisk::File(real) => Some(real),
            _ => None,
        };
        self.cx.resolve(config).map(str::to_owned).or_else(|| (self.reach == Reach::Disk).then(on_disk)?)
    }

    /// The config that `extends: name` means in `folder`.
    fn locate(&mut self, name: &str, folder: &str) -> Option<String> {
        let name = &name.replace('\\', "/");
        let existing = |loader: &Self, start: Option<String>| {
            let candidates =
                ["", ".json", "/tsconfig.json"].map(|end| path::join("", &format!("./{}{end}", start.as_ref()?)));
            candidates.into_iter().flatten().find(|candidate| loader.real_path(candidate).is_some())
        };
        if name.starts_with("./") || name.starts_with("../") || name == ".." {
            return existing(self, path::join(folder, name));
        }

        let package = package_name(name);
        let own = || self.manifests.above(folder).next().filter(|manifest| manifest.name() == Some(package));
        let (package_folder, manifest) = match self.manifests.linked(folder, package).or_else(own) {
            Some(manifest) => (manifest.folder().to_owned(), manifest.json.clone()),
            None => {
                let manifests = path::ancestors(folder)
                    .map(|above| path::child(above, &format!("node_modules/{package}/package.json")));
                let real =
                    manifests.filter(|_| self.reach == Reach::Disk).find_map(|manifest| self.real_path(&manifest))?;
                (path::parent(&real).to_owned(), self.read(&real)?.value.clone())
            }
        };
        let subpath = format!(".{}", &name[package.len()..]);
        let field = manifest["tsconfig"].as_str().filter(|_| subpath == ".").map(str::to_owned);
        let mut targets = exported(&manifest["exports"], &subpath)
            .filter(|target| target.ends_with(".json"))
            .into_iter()
            .chain(field)
            .chain([subpath]);
        targets.find_map(|target| existing(self, path::join(&package_folder, &target)))
    }
}

/// What a package's `exports` gives for `subpath`, taking the first target under any conditions.
fn exported(exports: &Value, subpath: &str) -> Option<String> {
    fn first_target(value: &Value) -> Option<&str> {
        value.as_str().or_else(|| {
            entries(value).map(|(_, inner)| inner).chain(value.as_array().into_iter().flatten()).find_map(first_target)
        })
    }
    let has_subpaths = entries(exports).any(|(key, _)| key.starts_with('.'));
    let exports = if has_subpaths { exports } else { &json!({ ".": exports }) };
    first_target(&exports[subpath]).map(str::to_owned).or_else(|| {
        entries(exports).find_map(|(key, value)| {
            let (start, end) = key.split_once('*')?;
            Some(first_target(value)?.replace('*', subpath.strip_prefix(start)?.strip_suffix(end)?))
        })
    })
}

/// Resolves a path that was declared in `declared_in`, for the project in `project`. `None` outside the root.
fn anchor(relative: &str, declared_in: &str, project: &str) -> Option<String> {
    let relative = relative.replace('\\', "/");
    match relative.strip_prefix(CONFIG_DIR) {
        Some(rest) => path::join(project, rest.trim_start_matches('/')),
        None => path::join(declared_in, &relative),
    }
}

fn to_option(path: String) -> Value {
    if path.is_empty() { ".".into() } else { path.into() }
}
