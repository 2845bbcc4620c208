//! The repository's files as the compiler will see them: each with its surface, and where its specifiers lead.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::path;
use probe_sdk::prelude::*;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::surface::{Surface, USUAL_JSX_FACTORIES};
use crate::project::{Loader, Resolved, Resolver};
use crate::scip_index::graph::{Graph, Node};
use crate::scip_index::installed::is_installed;
use crate::summary;
use crate::syntax::is_source;

/// A place in [`Modules::all`].
pub(super) type ModuleId = usize;

pub(super) struct Modules<'a> {
    /// Sorted by path.
    pub(super) all: Vec<Module<'a>>,
    ids: FxHashMap<&'a str, ModuleId>,
}

pub(super) struct Module<'a> {
    pub(super) path: &'a str,
    pub(super) node: &'a Node,
    pub(super) surface: Surface,
    /// Where each specifier leads.
    pub(super) targets: BTreeMap<String, Target>,
    /// The folder of its package.json, and what the compiler reads of that.
    pub(super) package_folder: &'a str,
    pub(super) package_json: String,
    /// Whether Node would load it as an ES module.
    pub(super) is_esm: bool,
}

#[derive(Clone, PartialEq)]
pub(super) enum Target {
    Module(ModuleId),
    /// A file in node_modules.
    Installed(String),
    /// For the compiler to find in node_modules.
    Package,
    Nothing,
}

impl Target {
    pub(super) fn module(&self) -> Option<ModuleId> {
        match self {
            Self::Module(id) => Some(*id),
            _ => None,
        }
    }

    /// What stands for it in a cache key.
    pub(super) fn label<'t>(&'t self, modules: &'t [Module<'_>]) -> &'t str {
        match self {
            Self::Module(id) => modules[*id].path,
            Self::Installed(file) => file,
            Self::Package => "/package",
            Self::Nothing => "/nothing",
        }
    }
}

impl<'a> Modules<'a> {
    /// `files` are all that any project can see.
    pub(super) fn new(
        cx: &Context,
        resolver: &'a Resolver,
        graph: &'a Graph<'_>,
        files: BTreeSet<&'a str>,
        jsx_factories: BTreeSet<String>,
    ) -> Self {
        let readable = files.into_iter().filter(|file| !is_installed(file));
        let nodes: Vec<(&str, &Node)> = readable.filter_map(|file| Some((file, graph.get(file)?))).collect();
        let ids = nodes.iter().enumerate().map(|(id, (file, _))| (*file, id)).collect();
        let surfaces = read_surfaces(cx, &nodes, jsx_factories);
        let mut modules = Self { all: Vec::new(), ids };
        let describe = |(&(file, node), surface): (&(&'a str, &'a Node), Surface)| {
            let manifest = resolver.layout().manifests.above(path::parent(file)).next();
            let field = |name: &str| Some((name.to_owned(), manifest?.json.get(name)?.clone()));
            let fields: Map<String, Value> = ["type", "imports"].into_iter().filter_map(field).collect();
            let is_esm = match path::extension(file) {
                "mts" | "mjs" => true,
                "cts" | "cjs" | "json" => false,
                _ => fields.get("type").is_some_and(|format| format == "module"),
            };
            Module {
                targets: modules.resolve(resolver, file, node, &surface),
                package_folder: manifest.map_or("", |manifest| manifest.folder()),
                package_json: Value::Object(fields).to_string(),
                path: file,
                node,
                surface,
                is_esm,
            }
        };
        modules.all = nodes.par_iter().zip(surfaces).map(describe).collect();
        modules
    }

    pub(super) fn id(&self, file: &str) -> Option<ModuleId> {
        self.ids.get(file).copied()
    }

    /// Where the specifiers of a node lead. Of two answers for one specifier the compiler can take only one.
    pub(super) fn targets_of(&self, node: &Node) -> BTreeMap<String, Target> {
        let files = node.links.iter().map(|link| (&link.specifier, self.file_target(&link.target)));
        let packages = node.packages.iter().map(|package| (&package.specifier, Target::Package));
        let others = node.unresolved.iter().map(|specifier| (specifier, Target::Nothing));
        let mut targets = BTreeMap::new();
        for (specifier, target) in files.chain(packages).chain(others) {
            targets.entry(specifier.clone()).or_insert(target);
        }
        targets
    }

    fn file_target(&self, file: &str) -> Target {
        match self.id(file) {
            Some(id) => Target::Module(id),
            None if is_installed(file) => Target::Installed(file.to_owned()),
            None => Target::Nothing,
        }
    }

    /// Adds the specifiers that are no edges of the import graph, such as that of `declare module`.
    fn resolve(&self, resolver: &Resolver, file: &str, node: &Node, surface: &Surface) -> BTreeMap<String, Target> {
        let mut targets = self.targets_of(node);
        for specifier in surface.loads.iter().map(|load| &load.specifier).chain(&node.traits.declared_modules) {
            if !targets.contains_key(specifier) {
                let target = match resolver.importer(file).resolve(specifier, Loader::Statement) {
                    Resolved::File { target, .. } => self.file_target(&target),
                    Resolved::Package(_) | Resolved::Builtin => Target::Package,
                    _ => Target::Nothing,
                };
                targets.insert(specifier.clone(), target);
            }
        }
        targets
    }
}

impl Module<'_> {
    /// The repository's file that a specifier leads to.
    pub(super) fn imported(&self, specifier: &str) -> Option<ModuleId> {
        self.targets.get(specifier)?.module()
    }

    pub(super) fn is_opaque(&self) -> bool {
        self.surface.header.is_none()
    }
}

/// A file that is no source, is ignored or cannot be read is opaque.
fn read_surfaces(cx: &Context, nodes: &[(&str, &Node)], jsx_factories: BTreeSet<String>) -> Vec<Surface> {
    let is_read = |(file, node): &&(&str, &Node)| node.is_listed && is_source(file);
    let files: Vec<&str> = nodes.iter().filter(is_read).map(|(file, _)| *file).collect();
    // A summary is made without the projects' options, so it does not know what JSX takes from another factory.
    let knows_jsx = jsx_factories.iter().all(|factory| USUAL_JSX_FACTORIES.contains(&factory.as_str()));
    let mut surfaces = summary::read::<Surface>(cx, &files).into_iter();
    let surface_of = |node: &(&str, &Node)| {
        let surface = if is_read(&node) { surfaces.next().and_then(Result::ok) } else { None };
        surface.filter(|surface| knows_jsx || !surface.has_jsx).unwrap_or_default()
    };
    nodes.iter().map(surface_of).collect()
}
