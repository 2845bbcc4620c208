//! Copies what the compiler must load to a temporary folder, and describes the programs for the indexer.
//!
//! The formats are those of indexer/types.d.ts.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::prelude::*;
use probe_sdk::{Scratch, path};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::components::ComponentScript;
use super::dependencies::{Dependencies, Inference};
use super::environment::Environment;
use super::modules::{Module, ModuleId, Modules, Target};
use crate::scip_index::graph::Graph;
use crate::syntax::{COMPONENT_EXTENSIONS, is_source};

/// Stands between a component's name and the extension of its copy.
pub(super) const COPY_MARK: &str = ".probe";

/// One file to index.
#[derive(Clone, Copy)]
pub(super) struct Task {
    /// The place of its project among the environments.
    pub(super) project: usize,
    pub(super) file: ModuleId,
}

#[derive(Serialize)]
pub(super) struct Plan<'a> {
    root: String,
    mounts: BTreeSet<&'a str>,
    files: BTreeMap<String, PlannedFile<'a>>,
    projects: BTreeMap<usize, PlannedProject<'a>>,
    #[serde(skip)]
    copies: FxHashMap<ModuleId, String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PlannedFile<'a> {
    path: &'a str,
    is_listed: bool,
    hidden: &'a [u32],
    end: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PlannedProject<'a> {
    folder: &'a str,
    options: &'a Map<String, Value>,
    files: Vec<String>,
    resolutions: Vec<(Option<&'a str>, &'a str, Option<String>)>,
    importers: Option<Vec<String>>,
    is_cached: bool,
    loops: Vec<Vec<(String, Option<u32>)>>,
}

/// What the compiler needs for the tasks of one project.
struct Program {
    project: usize,
    modules: BTreeSet<ModuleId>,
    loops: Vec<BTreeSet<Inference>>,
}

pub(super) struct Planner<'a> {
    pub(super) graph: &'a Graph<'a>,
    pub(super) modules: &'a Modules<'a>,
    pub(super) environments: &'a [Environment<'a>],
    pub(super) dependencies: &'a Dependencies<'a>,
}

impl<'a> Planner<'a> {
    /// `tasks` are sorted by project.
    pub(super) fn lay_out(&self, copy: &Scratch, tasks: &[Task]) -> Result<Plan<'a>, ProbeError> {
        let projects = tasks.par_chunk_by(|left, right| left.project == right.project);
        let programs: Vec<Program> = projects.map(|tasks| self.program(tasks)).collect();
        let needed: BTreeSet<ModuleId> = programs.iter().flat_map(|program| &program.modules).copied().collect();
        self.write_manifests(copy, &programs, &needed)?;

        let root = copy.path_text();
        let mut plan = Plan {
            root,
            mounts: Default::default(),
            files: Default::default(),
            projects: Default::default(),
            copies: Default::default(),
        };
        for (id, name, file) in self.copy_files(copy, &needed)? {
            plan.copies.insert(id, name.clone());
            plan.files.insert(name, file);
        }
        for program in programs {
            let environment = &self.environments[program.project];
            let mut project = self.project(&plan, environment, &program);
            if !environment.scope.installed.mounts.is_empty() {
                project.importers = Some(write_importers(copy, environment, program.project)?);
            }
            plan.mounts.extend(environment.scope.installed.mounts.iter().map(String::as_str));
            plan.projects.insert(program.project, project);
        }
        plan.mounts.iter().try_for_each(|folder| copy.mount(folder))?;
        Ok(plan)
    }

    fn program(&self, tasks: &[Task]) -> Program {
        let project = tasks[0].project;
        let files = tasks.iter().map(|task| task.file).collect::<Vec<_>>();
        let behind = self.dependencies.behind(project, &files);
        let mut program = behind.modules;
        // A wildcard module could stand in for the target of an `export *` that is left out, and add names.
        let mut pending: Vec<ModuleId> = program.iter().copied().collect();
        while let Some(id) = pending.pop() {
            let module = &self.modules.all[id];
            let targets = module.surface.stars.iter().filter_map(|star| module.imported(&star.specifier));
            pending.extend(targets.filter(|&target| program.insert(target)));
        }
        program.retain(|&module| self.environments[project].sees(module));
        Program { project, modules: program, loops: behind.loops }
    }

    fn write_manifests(
        &self,
        copy: &Scratch,
        programs: &[Program],
        needed: &BTreeSet<ModuleId>,
    ) -> Result<(), ProbeError> {
        // The compiler looks upwards for a package.json, and must not find one above the copy.
        let mut manifests = BTreeMap::from([("", "{}")]);
        for module in needed.iter().map(|&id| &self.modules.all[id]) {
            manifests.insert(module.package_folder, &module.package_json);
        }
        for program in programs {
            manifests.extend(&self.environments[program.project].imports.manifests);
        }
        manifests.into_iter().try_for_each(|(folder, text)| copy.write(&path::child(folder, "package.json"), text))
    }

    fn copy_files(
        &self,
        copy: &Scratch,
        needed: &BTreeSet<ModuleId>,
    ) -> Result<Vec<(ModuleId, String, PlannedFile<'a>)>, ProbeError> {
        let copy_file = |&id: &ModuleId| {
            let Module { path, node, surface, .. } = &self.modules.all[id];
            let mut text = self.graph.text(path)?;
            let mut name = (*path).to_owned();
            let mut end = None;
            if COMPONENT_EXTENSIONS.contains(&path::extension(path)) {
                let script = ComponentScript::of(&text, path::extension(path));
                name = format!("{path}{COPY_MARK}.{}", script.extension);
                end = Some(script.end);
                text = script.text;
            }
            copy.write(&name, text)?;
            let is_listed = node.is_listed && is_source(path);
            Ok((id, name, PlannedFile { path, is_listed, hidden: &surface.hidden, end }))
        };
        needed.par_iter().map(copy_file).collect()
    }

    fn project(&self, plan: &Plan<'_>, environment: &'a Environment<'a>, program: &Program) -> PlannedProject<'a> {
        let mut requests: BTreeMap<(Option<&str>, &str), &Target> = BTreeMap::new();
        for module in program.modules.iter().map(|&id| &self.modules.all[id]) {
            let folder = Some(path::parent(module.path));
            requests.extend(module.targets.iter().map(|(specifier, target)| ((folder, specifier.as_str()), target)));
        }
        requests.extend(
            environment.disputed.iter().map(|(&(folder, specifier), &target)| ((Some(folder), specifier), target)),
        );
        requests.extend(environment.implicit.iter().map(|(specifier, target)| ((None, specifier.as_str()), target)));

        let resolution = |((folder, specifier), target): ((Option<&'a str>, &'a str), &Target)| match target {
            Target::Package => None,
            Target::Module(id) => Some((folder, specifier, plan.copies.get(id).cloned())),
            Target::Installed(file) => Some((folder, specifier, Some(file.clone()))),
            Target::Nothing => Some((folder, specifier, None)),
        };
        let planned_loop = |members: &BTreeSet<Inference>| {
            let loaded = members.iter().filter(|member| program.modules.contains(&member.module));
            loaded.map(|member| (plan.copies[&member.module].clone(), member.statement)).collect()
        };
        PlannedProject {
            folder: &environment.scope.options.folder,
            options: &environment.options,
            files: program.modules.iter().map(|id| plan.copies[id].clone()).collect(),
            resolutions: requests.into_iter().filter_map(resolution).collect(),
            importers: None,
            is_cached: environment.scope.installed.unbounded.is_none(),
            loops: program.loops.iter().map(planned_loop).collect(),
        }
    }
}

impl Plan<'_> {
    /// The path of a module's copy.
    pub(super) fn copy_of(&self, module: ModuleId) -> &str {
        &self.copies[&module]
    }
}

/// Returns the files from which the compiler finds the installed packages.
fn write_importers(copy: &Scratch, environment: &Environment<'_>, project: usize) -> Result<Vec<String>, ProbeError> {
    let mut importers = Vec::new();
    for (file, text) in environment.imports.files(project) {
        copy.write(&file, text)?;
        importers.push(file);
    }
    importers.extend(environment.imports.installed_files.iter().map(|file| (*file).to_owned()));
    Ok(importers)
}
