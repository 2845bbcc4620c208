//! Works out everything that the files of one project can see.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::path;
use probe_sdk::prelude::*;
use rustc_hash::FxHashSet;

use crate::project::documents::strings;
use crate::project::{Manifest, Project, Resolver};
use crate::scip_index::graph::{Graph, Node};
use crate::scip_index::installed::{self, Installed, is_installed};
use crate::scip_index::options::ProjectOptions;
use crate::scip_index::packages::Packages;
use crate::syntax::SCRIPT_EXTENSIONS;
use crate::ts_projects::slice::TsProject;

/// What an indexer works on.
pub(crate) struct Repository<'a> {
    pub(crate) resolver: &'a Resolver,
    pub(crate) graph: Graph<'a>,
    pub(crate) scopes: Vec<Scope<'a>>,
    pub(crate) packages: Packages<'a>,
}

pub(crate) struct Scope<'a> {
    pub(crate) name: String,
    pub(crate) options: ProjectOptions,
    /// The files to index, sorted.
    pub(crate) files: Vec<String>,
    /// Those files, and the other projects' and the ignored files that they can see.
    pub(crate) visible: BTreeSet<String>,
    /// Those of the others that apply without being imported.
    pub(crate) ambient: BTreeSet<String>,
    /// What the options import on behalf of all files.
    pub(crate) implicit: Node,
    /// The package.json files of the visible files, and of the folders that are imported, by path.
    pub(crate) manifests: BTreeMap<&'a str, &'a Manifest>,
    pub(crate) installed: installed::State,
}

impl Scope<'_> {
    pub(crate) fn owns(&self, file: &String) -> bool {
        self.files.binary_search(file).is_ok()
    }
}

impl<'a> Repository<'a> {
    /// Each project comes with its files to index, which are sorted and not empty.
    pub(crate) fn new(
        cx: &'a Context,
        resolver: &'a Resolver,
        graph: Graph<'a>,
        projects: Vec<(&TsProject, Vec<String>)>,
    ) -> Self {
        let mut finder =
            Finder { cx, resolver, with_globals: graph.with_globals(), graph, installed: Installed::new(cx) };
        let scopes = projects.into_iter().map(|(project, files)| finder.scope(project, files)).collect();
        Self { resolver, graph: finder.graph, scopes, packages: Packages(&resolver.layout().manifests) }
    }
}

struct Finder<'a> {
    cx: &'a Context,
    resolver: &'a Resolver,
    graph: Graph<'a>,
    installed: Installed<'a>,
    with_globals: Vec<String>,
}

impl<'a> Finder<'a> {
    fn scope(&mut self, project: &TsProject, files: Vec<String>) -> Scope<'a> {
        let layout = self.resolver.layout();
        let config = project.config.as_deref().and_then(|config| layout.projects.get(config));
        let package = || layout.manifests.above(path::parent(&files[0])).next().map_or("", Manifest::folder);
        let folder = config.map_or_else(package, Project::folder);
        let options = ProjectOptions::new(folder, &project.options, config.and_then(|config| config.paths.clone()));
        let implicit = self.graph.implicit(project.config.as_deref().unwrap_or(&files[0]), options.implicit_imports());
        let is_own = |file: &String| files.binary_search(file).is_ok();

        let mut ambient: BTreeSet<String> = config.map(|config| self.ambient(config)).unwrap_or_default();
        ambient.extend(implicit.links.iter().map(|link| link.target.clone()));
        ambient.retain(|file| !is_own(file) && self.graph.load(file).is_some());
        let visible = self.with_imported(files.iter().chain(&ambient));

        let mut manifests: BTreeMap<&str, &Manifest> = BTreeMap::new();
        let mut packages: BTreeSet<(&str, &str)> = implicit.package_names().map(|name| (folder, name)).collect();
        for (file, node) in visible.iter().filter_map(|file| Some((file, self.graph.get(file)?))) {
            let nearest = layout.manifests.above(path::parent(file)).next();
            packages.extend(node.package_names().map(|name| (path::parent(file), name)));
            let imported_folders = node
                .links
                .iter()
                .filter(|_| is_own(file))
                .filter_map(|link| path::join(path::parent(file), &link.specifier));
            let imported = imported_folders.filter_map(|folder| layout.manifests.in_folder(&folder));
            manifests.extend(nearest.into_iter().chain(imported).map(|manifest| (manifest.path.as_str(), manifest)));
        }
        let folders =
            manifests.values().map(|manifest| manifest.folder()).chain([folder]).flat_map(path::ancestors).collect();
        let installed = self.installed.state(&folders, &packages, &visible, &options.type_roots());
        Scope { name: project.name.clone(), options, files, visible, ambient, implicit, manifests, installed }
    }

    /// `files`, and all that they import, directly or not. The imports of installed files are the compiler's to follow.
    fn with_imported<'f>(&mut self, files: impl Iterator<Item = &'f String>) -> BTreeSet<String> {
        let mut pending: Vec<String> = files.cloned().collect();
        let mut seen: FxHashSet<String> = pending.iter().cloned().collect();
        while let Some(file) = pending.pop() {
            let Some(node) = self.graph.load(&file).filter(|_| !is_installed(&file)) else { continue };
            for link in &node.links {
                if !seen.contains(&link.target) {
                    seen.insert(link.target.clone());
                    pending.push(link.target.clone());
                }
            }
        }
        seen.into_iter().collect()
    }

    /// The files that a config puts in its program, and that can matter without being imported.
    fn ambient(&self, config: &Project) -> BTreeSet<String> {
        let cx = self.cx;
        let layout = self.resolver.layout();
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
}
