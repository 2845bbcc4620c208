//! Which imports load with their module, once TypeScript has erased what it erases.

use std::collections::BTreeMap;
use std::sync::Arc;

use probe_graph::Graph;
use probe_sdk::facts::{Edge, EdgeKind, Export, ExportKind, ImportUse, Imports, Names};
use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::summary::module::{ImportSyntax, Module, Use, UsedName};
use crate::summary::{self, Place};
use crate::ts_projects::slice::{TsProject, TsProjects};

/// The slices. A file is its position in the import graph.
pub(crate) struct Modules {
    pub(crate) graph: Arc<Imports>,
    exports: Arc<Names>,
    projects: Arc<TsProjects>,
    /// For each file, the position of the project whose options apply.
    project_of: Vec<Option<usize>>,
}

pub(crate) struct Load<'a> {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) edge: &'a Edge,
    /// It brings in only types, and loads because the project's options keep it.
    pub(crate) is_kept_by_options: bool,
}

impl Modules {
    pub(crate) fn read(cx: &Context) -> Result<Self, ProbeError> {
        let graph: Arc<Imports> = cx.slice(crate::import_graph::ID)?;
        let projects: Arc<TsProjects> = cx.slice(TsProjects::ID)?;
        Ok(Self { project_of: projects_of(&graph, &projects), exports: cx.slice(crate::exports::ID)?, graph, projects })
    }

    pub(crate) fn path(&self, file: usize) -> &str {
        &self.graph.files[file].path
    }

    pub(crate) fn position(&self, path: &str) -> Option<usize> {
        self.graph.position(path)
    }

    pub(crate) fn names(&self, file: usize, edge: &Edge) -> Option<&ImportUse> {
        self.exports.files[file].import(edge)
    }

    pub(crate) fn export(&self, file: &str, name: &str) -> Option<&Export> {
        self.exports.file(file)?.export(name)
    }

    /// The loads that lie on a loop.
    pub(crate) fn loads_in_cycles(&self, cx: &Context) -> Vec<Load<'_>> {
        self.on_loops(self.judge_loops(cx).0)
    }

    /// Of the imports that could close a loop, those that load and those that are erased.
    pub(crate) fn judge_loops(&self, cx: &Context) -> (Vec<Load<'_>>, Vec<Load<'_>>) {
        let mut loads = self.on_loops((0..self.graph.files.len()).flat_map(|file| self.possible_loads(file)).collect());
        let mut typed: Vec<&str> =
            loads.iter().map(|load| self.path(load.from)).filter(|file| is_typescript(file)).collect();
        typed.dedup();
        let facts = summary::read(cx, &typed).into_iter().map(Result::unwrap_or_default);
        let modules: BTreeMap<&str, Module> = typed.iter().copied().zip(facts).collect();
        let erased = loads.extract_if(.., |load| {
            let Some(module) = modules.get(self.path(load.from)) else { return false };
            let statement = module.use_at(Place::of(load.edge)).filter(|used| used.syntax != ImportSyntax::Other);
            let Some(statement) = statement else { return load.edge.type_only };
            let is_erasable = self.brings_only_types(load, statement) && !self.is_metadata(load, statement);
            load.is_kept_by_options = is_erasable && self.is_kept(load, statement);
            is_erasable && !load.is_kept_by_options
        });
        let erased = erased.collect();
        (loads, erased)
    }

    /// The file's imports that load with it, unless TypeScript erases them.
    fn possible_loads(&self, from: usize) -> impl Iterator<Item = Load<'_>> {
        let file = &self.graph.files[from];
        let keeps_inline_types = self.keeps_unused_imports(from);
        file.imports.iter().filter_map(move |edge| {
            let to = self.position(edge.loaded_with(file)?).filter(|&to| !self.graph.files[to].only_declares)?;
            (!edge.type_only || keeps_inline_types).then_some(Load { from, to, edge, is_kept_by_options: false })
        })
    }

    fn on_loops<'a>(&self, mut loads: Vec<Load<'a>>) -> Vec<Load<'a>> {
        let groups = Graph::new(self.graph.files.len(), loads.iter().map(|load| (load.from, load.to))).groups();
        let group_of: BTreeMap<usize, usize> =
            groups.iter().enumerate().flat_map(|(group, files)| files.iter().map(move |&file| (file, group))).collect();
        loads.retain(|load| group_of.get(&load.from).is_some_and(|group| group_of.get(&load.to) == Some(group)));
        loads
    }

    fn brings_only_types(&self, load: &Load<'_>, statement: &Use) -> bool {
        let is_type = |used: &UsedName| used.is_type || used.is_only_used_as_type || self.is_a_type(load, used);
        load.edge.type_only || (!statement.names.is_empty() && statement.names.iter().all(is_type))
    }

    /// Whether the load's target exports the name as a type.
    fn is_a_type(&self, load: &Load<'_>, used: &UsedName) -> bool {
        let export = load.edge.target.as_deref().and_then(|target| self.export(target, &used.name));
        export.is_some_and(|export| export.kind == ExportKind::Type)
    }

    fn is_kept(&self, load: &Load<'_>, statement: &Use) -> bool {
        let keeps_values = || self.is_set(load.from, "preserveValueImports") && !load.edge.type_only;
        match load.edge.kind {
            _ if statement.syntax == ImportSyntax::OfTypes => false,
            EdgeKind::Reexport => self.is_set(load.from, "verbatimModuleSyntax"),
            _ => self.keeps_unused_imports(load.from) || keeps_values(),
        }
    }

    /// A class in a decorated signature is emitted as metadata, which code may depend on.
    fn is_metadata(&self, load: &Load<'_>, statement: &Use) -> bool {
        let has_one = statement.names.iter().any(|used| used.is_in_decorated_signature && !self.is_a_type(load, used));
        has_one && !load.edge.type_only && self.is_set(load.from, "emitDecoratorMetadata")
    }

    fn is_set(&self, file: usize, option: &str) -> bool {
        self.project(file).is_some_and(|project| project.options.get(option).is_some_and(|value| value == true))
    }

    /// Whether every import without `import type` stays, even one whose names all carry `type`.
    fn keeps_unused_imports(&self, file: usize) -> bool {
        let keeps = |project: &TsProject| {
            project.options.get("verbatimModuleSyntax").is_some_and(|value| value == true)
                || project
                    .options
                    .get("importsNotUsedAsValues")
                    .and_then(|value| value.as_str())
                    .is_some_and(|value| !value.eq_ignore_ascii_case("remove"))
        };
        is_typescript(self.path(file)) && self.project(file).is_some_and(keeps)
    }

    fn project(&self, file: usize) -> Option<&TsProject> {
        self.project_of[file].map(|index| &self.projects.projects[index])
    }
}

/// A component is in no project's list, and takes the options of the largest project of the nearest folder that has one.
fn projects_of(graph: &Imports, slice: &TsProjects) -> Vec<Option<usize>> {
    let mut by_file = BTreeMap::new();
    let mut by_folder = BTreeMap::<&str, usize>::new();
    for (index, project) in slice.projects.iter().enumerate() {
        by_file.extend(project.files.iter().map(|file| (file.as_str(), index)));
        if let Some(config) = &project.config {
            let largest = by_folder.entry(path::parent(config)).or_insert(index);
            if project.files.len() >= slice.projects[*largest].files.len() {
                *largest = index;
            }
        }
    }
    let project_of =
        |file: &str| by_file.get(file).or_else(|| path::ancestors(file).find_map(|above| by_folder.get(above)));
    graph.files.iter().map(|file| project_of(&file.path).copied()).collect()
}

/// A component's script may be TypeScript.
fn is_typescript(file: &str) -> bool {
    !matches!(path::extension(file), "js" | "jsx" | "mjs" | "cjs")
}
