//! Copies what the compiler must load to a temporary folder, and describes the programs for the indexer.
//!
//! The formats are those of indexer/types.d.ts.

use std::collections::{BTreeMap, BTreeSet};

use probe_js_syntax::{COMPONENT_EXTENSIONS, is_source};
use probe_sdk::prelude::*;
use probe_sdk::{Scratch, path};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::components::{ComponentScript, ReadComponent};
use super::dependencies::Dependencies;
use super::environment::Environment;
use super::modules::{Module, ModuleId, Modules, Target};
use crate::graph::Graph;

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
struct PlannedProject<'a> {
    folder: &'a str,
    options: &'a Map<String, Value>,
    files: Vec<String>,
    resolutions: Vec<(Option<&'a str>, &'a str, Option<String>)>,
    importers: Option<Vec<String>>,
}

pub(super) struct Planner<'a> {
    pub(super) cx: &'a Context,
    pub(super) graph: &'a Graph<'a>,
    pub(super) modules: &'a Modules<'a>,
    pub(super) environments: &'a [Environment<'a>],
    pub(super) dependencies: &'a Dependencies<'a>,
}

impl<'a> Planner<'a> {
    /// `tasks` are sorted by project.
    pub(super) fn lay_out(&self, copy: &Scratch, tasks: &[Task]) -> Result<Plan<'a>, ProbeError> {
        let projects = tasks.par_chunk_by(|left, right| left.project == right.project);
        let programs: Vec<(usize, BTreeSet<ModuleId>)> =
            projects.map(|tasks| (tasks[0].project, self.program(tasks))).collect();
        let needed =
            programs.iter().flat_map(|(project, program)| program.iter().chain(&self.environments[*project].importers));
        let needed: BTreeSet<ModuleId> = needed.copied().collect();

        let root = copy.path_text();
        let (mounts, files, projects, copies) = Default::default();
        let mut plan = Plan { root, mounts, files, projects, copies };
        for (id, name, file) in self.copy_files(copy, &needed)? {
            plan.copies.insert(id, name.clone());
            plan.files.insert(name, file);
        }
        for (project, program) in programs {
            let environment = &self.environments[project];
            plan.mounts.extend(environment.scope.installed.mounts.iter().map(String::as_str));
            plan.projects.insert(project, self.project(&plan, environment, &program));
        }
        plan.mounts.iter().try_for_each(|folder| copy.mount(folder))?;
        Ok(plan)
    }

    /// The modules that the compiler loads for the tasks of one project.
    fn program(&self, tasks: &[Task]) -> BTreeSet<ModuleId> {
        let (project, files) = (tasks[0].project, tasks.iter().map(|task| task.file).collect::<Vec<_>>());
        let mut program = self.dependencies.modules_behind(project, &files);
        // A wildcard module could stand in for the target of an `export *` that is left out, and add names.
        let mut pending: Vec<ModuleId> = program.iter().copied().collect();
        while let Some(id) = pending.pop() {
            let module = &self.modules.all[id];
            let targets = module.surface.stars.iter().filter_map(|star| module.imported(&star.specifier));
            pending.extend(targets.filter(|&target| program.insert(target)));
        }
        program.retain(|&module| self.environments[project].sees(module));
        program
    }

    fn copy_files(
        &self,
        copy: &Scratch,
        needed: &BTreeSet<ModuleId>,
    ) -> Result<Vec<(ModuleId, String, PlannedFile<'a>)>, ProbeError> {
        let modules = || needed.iter().map(|&id| &self.modules.all[id]);
        // The compiler looks upwards for a package.json, and must not find one above the copy.
        let mut manifests = BTreeMap::from([("", "{}")]);
        manifests.extend(modules().map(|module| (module.package_folder, module.package_json.as_str())));
        for (folder, text) in manifests {
            copy.write(&path::child(folder, "package.json"), text)?;
        }

        let components: Vec<&str> = modules().filter(|module| is_component(module)).map(|module| module.path).collect();
        let mut scripts: FxHashMap<&str, ComponentScript> = FxHashMap::default();
        for (file, script) in components.iter().zip(self.cx.extract(&ReadComponent, &components)) {
            scripts.insert(file, script?);
        }
        let copy_file = |&id: &ModuleId| {
            let Module { path, node, surface, .. } = &self.modules.all[id];
            let script = scripts.get(path);
            let name = script.map_or((*path).to_owned(), |script| format!("{path}{COPY_MARK}.{}", script.extension));
            match script {
                Some(script) => copy.write(&name, &script.text)?,
                None => copy.write(&name, self.graph.text(path)?)?,
            }
            let is_listed = node.is_listed && is_source(path);
            Ok((
                id,
                name,
                PlannedFile { path, is_listed, hidden: &surface.hidden, end: script.map(|script| script.end) },
            ))
        };
        needed.par_iter().map(copy_file).collect()
    }

    fn project(
        &self,
        plan: &Plan<'_>,
        environment: &'a Environment<'a>,
        program: &BTreeSet<ModuleId>,
    ) -> PlannedProject<'a> {
        let mut requests: BTreeMap<(Option<&str>, &str), &Target> = BTreeMap::new();
        for module in program.union(&environment.importers).map(|&id| &self.modules.all[id]) {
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
        let copies =
            |modules: &BTreeSet<ModuleId>| modules.iter().map(|id| plan.copies[id].clone()).collect::<Vec<_>>();
        let importers =
            || copies(&environment.importers).into_iter().chain(environment.installed_roots().cloned()).collect();
        PlannedProject {
            folder: &environment.scope.options.folder,
            options: &environment.options,
            files: copies(program),
            resolutions: requests.into_iter().filter_map(resolution).collect(),
            importers: (!environment.scope.installed.mounts.is_empty()).then(importers),
        }
    }
}

impl Plan<'_> {
    /// The path of a module's copy.
    pub(super) fn copy_of(&self, module: ModuleId) -> &str {
        &self.copies[&module]
    }
}

fn is_component(module: &Module<'_>) -> bool {
    COMPONENT_EXTENSIONS.contains(&path::extension(module.path))
}
