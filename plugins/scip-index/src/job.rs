//! Works out everything that indexing one project reads, which is both its copy and its cache key.

use std::collections::{BTreeMap, BTreeSet};

use probe_js_project::documents::strings;
use probe_js_project::{Manifest, Project, Resolver};
use probe_js_syntax::SCRIPT_EXTENSIONS;
use probe_sdk::prelude::*;
use probe_sdk::{Digest, Hasher, Unit, path};
use probe_slices::import_graph::ImportGraph;
use probe_slices::ts_projects::TsProject;
use serde_json::{Map, Value};

use crate::graph::Graph;
use crate::installed::{Installed, is_installed};
use crate::options::Tsconfig;

/// The fields of a package.json that the compiler or the indexer reads.
const MANIFEST_FIELDS: [&str; 9] =
    ["name", "version", "type", "main", "types", "typings", "typesVersions", "exports", "imports"];

pub(crate) struct Job {
    pub(crate) name: String,
    /// The files to index, sorted.
    pub(crate) files: Vec<String>,
    /// Other projects' files, and ignored ones, that those files can see.
    pub(crate) foreign: Vec<String>,
    /// Those of them that apply without being imported.
    pub(crate) ambient: Vec<String>,
    pub(crate) manifests: BTreeMap<String, String>,
    pub(crate) tsconfig: Tsconfig,
    /// The node_modules folders.
    pub(crate) mounts: BTreeSet<String>,
    /// The error says why the inputs cannot be bounded.
    inputs: Result<Digest, String>,
    own_bytes: u64,
    foreign_bytes: u64,
}

impl Job {
    pub(crate) fn unit(&self) -> Unit {
        // Starting the compiler costs about as much as indexing 150 KB. Files that are only loaded cost little.
        let cost = 150_000 + self.own_bytes + self.foreign_bytes / 10;
        Unit::new(&self.name, self.inputs.as_ref().ok().copied()).cost(cost).memory_mib(300 + cost / 4_000)
    }

    pub(crate) fn why_uncached(&self) -> Option<Diagnostic> {
        let cause = self.inputs.as_ref().err()?;
        Some(Diagnostic::new("uncached-project", format!("{} is indexed on every run, since {cause}", self.name)))
    }
}

pub(crate) struct Planner<'a> {
    cx: &'a Context,
    resolver: &'a Resolver,
    pub(crate) graph: Graph<'a>,
    installed: Installed<'a>,
    with_globals: Vec<String>,
}

impl<'a> Planner<'a> {
    pub(crate) fn new(cx: &'a Context, resolver: &'a Resolver, imports: &ImportGraph) -> Self {
        let graph = Graph::new(cx, resolver, imports);
        Self { cx, resolver, with_globals: graph.with_globals(), graph, installed: Installed::new(cx) }
    }

    pub(crate) fn job(&mut self, project: &TsProject, files: Vec<String>) -> Job {
        let layout = self.resolver.layout();
        let config = project.config.as_deref().and_then(|config| layout.projects.get(config));
        let package = || layout.manifests.above(path::parent(&files[0])).next().map_or("", Manifest::folder);
        let folder = config.map_or_else(package, Project::folder);
        let mut tsconfig = Tsconfig::new(folder, &project.options);
        let implicit = self.graph.implicit(project.config.as_deref().unwrap_or(&files[0]), tsconfig.implicit_imports());
        let is_own = |file: &String| files.binary_search(file).is_ok();

        let mut ambient: BTreeSet<String> = config.map(|config| self.ambient(config)).unwrap_or_default();
        ambient.extend(implicit.links.iter().map(|link| link.target.clone()));
        ambient.retain(|file| !is_own(file) && self.graph.load(file).is_some());
        let mut seen: BTreeSet<String> = files.iter().chain(&ambient).cloned().collect();
        let mut pending: Vec<String> = seen.iter().cloned().collect();
        while let Some(file) = pending.pop() {
            for link in self.graph.load(&file).filter(|_| !is_installed(&file)).into_iter().flat_map(|node| &node.links)
            {
                if !seen.contains(&link.target) {
                    seen.insert(link.target.clone());
                    pending.push(link.target.clone());
                }
            }
        }

        let mut hasher = Hasher::new();
        let (mut own_bytes, mut foreign_bytes, mut unbounded) = (0, 0, None);
        let mut manifests: BTreeMap<&str, &Manifest> = BTreeMap::new();
        let mut packages: BTreeSet<(&str, &str)> =
            implicit.packages.iter().map(|name| (folder, name.as_str())).collect();
        tsconfig.map(&implicit.links);
        for (file, node) in seen.iter().filter_map(|file| Some((file, self.graph.get(file)?))) {
            hasher.add(node.digest).add([u8::from(is_own(file)), u8::from(ambient.contains(file))]);
            let nearest = layout.manifests.above(path::parent(file)).next();
            manifests.extend(nearest.map(|manifest| (manifest.path.as_str(), manifest)));
            packages.extend(node.packages.iter().map(|name| (nearest.map_or("", Manifest::folder), name.as_str())));
            unbounded = unbounded.or(node
                .escape
                .as_ref()
                .map(|specifier| format!("{file} imports `{specifier}` from outside the root")));
            if is_own(file) {
                own_bytes += node.traits.size;
                tsconfig.map(&node.links);
                let folders = node
                    .links
                    .iter()
                    .filter_map(|link| layout.manifests.in_folder(&path::join(path::parent(file), &link.specifier)?));
                manifests.extend(folders.map(|manifest| (manifest.path.as_str(), manifest)));
            } else {
                foreign_bytes += node.traits.size;
            }
        }

        let folders =
            manifests.values().map(|manifest| manifest.folder()).chain([folder]).flat_map(path::ancestors).collect();
        let installed = self.installed.state(&folders, &packages, &seen, &tsconfig.type_roots());
        let mut manifests: BTreeMap<String, String> =
            manifests.into_iter().map(|(path, manifest)| (path.to_owned(), self.staged(manifest))).collect();
        // The indexer looks upwards for a manifest, and must not find one above the copy.
        manifests.entry("package.json".to_owned()).or_insert_with(|| "{}".to_owned());
        hasher.add(folder).add(tsconfig.render("", &[])).add(format!("{manifests:?}")).add(installed.digest);
        Job {
            name: project.name.clone(),
            foreign: seen
                .iter()
                .filter(|file| !is_own(file) && !is_installed(file) && self.graph.get(file).is_some())
                .cloned()
                .collect(),
            ambient: ambient.into_iter().collect(),
            inputs: unbounded.or(installed.unbounded).map_or_else(|| Ok(hasher.finish()), Err),
            mounts: installed.mounts,
            files,
            manifests,
            tsconfig,
            own_bytes,
            foreign_bytes,
        }
    }

    /// The files that a config puts in its program, and that can matter without being imported.
    fn ambient(&self, config: &Project) -> BTreeSet<String> {
        let (cx, layout) = (self.cx, self.resolver.layout());
        let listed = self.with_globals.iter().filter(|file| layout.includes(config, file)).cloned();
        // Ignored JavaScript, and what has a listed source, is build output.
        let is_generated = |file: &String| {
            path::extension(file).contains("ts") && layout.includes(config, file) && layout.source_of(file).is_none()
        };
        let ignored = config.included_areas().flat_map(|area| cx.unlisted().files(&area)).filter(is_generated);
        let named = config
            .named_files()
            .filter(|file| SCRIPT_EXTENSIONS.contains(&path::extension(file)) && cx.resolve(file).is_none());
        let type_roots =
            config.options.get("typeRoots").into_iter().flat_map(strings).filter(|root| !is_installed(root));
        let in_type_roots = type_roots.flat_map(|root| {
            self.with_globals.iter().filter(move |file| path::is_inside(file, root) && file.ends_with(".d.ts"))
        });
        listed.chain(ignored).chain(named.map(str::to_owned)).chain(in_type_roots.cloned()).collect()
    }

    /// A symbol starts with its package's name and version, so each package must differ in one of them.
    fn staged(&self, manifest: &Manifest) -> String {
        let field = |name: &&str| Some(((*name).to_owned(), manifest.json.get(name)?.clone()));
        let mut fields: Map<String, Value> = MANIFEST_FIELDS.iter().filter_map(field).collect();
        let is_twin =
            |other: &&Manifest| other.name() == manifest.name() && other.json["version"] == manifest.json["version"];
        let first_twin =
            self.resolver.layout().manifests.all().iter().filter(is_twin).min_by_key(|twin| twin.path.len());
        if !manifest.folder().is_empty() && manifest.name().is_none() {
            fields.insert("name".to_owned(), manifest.folder().into());
        } else if first_twin.is_some_and(|first| first.path != manifest.path) {
            fields.insert(
                "version".to_owned(),
                format!("{}+{}", manifest.json["version"].as_str().unwrap_or("HEAD"), manifest.folder()).into(),
            );
        }
        Value::Object(fields).to_string()
    }
}
