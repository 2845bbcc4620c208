//! `ts-projects`: each TypeScript project with its effective options and its files.

mod compare;
mod globals;
mod options;
pub mod slice;

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::prelude::*;
use probe_sdk::rayon::prelude::*;
use probe_sdk::{Change, Impact, path, text};

use crate::project::{Layout, Paths, Project, Reach};
use crate::syntax::SCRIPT_EXTENSIONS;
use crate::ts_projects::options::READ_OPTIONS;
use crate::ts_projects::slice::{TsProject, TsProjects};

/// How many entries the `paths` of all projects may have together, before each set of them is stored once.
const MOST_REPEATED_PATHS: usize = 100_000;

pub struct TsProjectsProbe;

register!(TsProjectsProbe);

impl Probe for TsProjectsProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new(TsProjects::ID, "b", "Each TypeScript project, with its effective options and its files");
    type Config = NoConfig;
    type Slice = TsProjects;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<TsProjects>, ProbeError> {
        let files = cx.files(&Select::extensions(SCRIPT_EXTENSIONS));
        let mut slice = TsProjects::default();
        if files.is_empty() {
            return Ok(Outcome::new(slice).skipped("no TypeScript or JavaScript files"));
        }
        let layout = Layout::load(cx, Reach::Disk);

        // A config that owns no file is listed if it is a project in its own right, and not just a base.
        let referenced: BTreeSet<&String> =
            layout.projects.all().iter().flat_map(|project| &project.references).collect();
        let mut projects: BTreeMap<String, (TsProject, Option<&Project>)> = BTreeMap::new();
        for project in layout.projects.all() {
            if project.is_entry() || referenced.contains(&project.config) {
                projects.insert(project.config.clone(), (describe(Some(project), false), Some(project)));
            }
        }
        let homes: Vec<_> = files.par_iter().map(|file| home(&layout, file)).collect();
        for (file, (name, project, is_generated)) in files.iter().zip(homes) {
            let (described, _) = projects.entry(name).or_insert_with(|| (describe(project, is_generated), project));
            described.files.push((*file).to_owned());
        }
        let mut paths = Vec::new();
        for (name, (mut described, project)) in projects {
            described.name = name;
            slice.projects.push(described);
            paths.push(project.and_then(|project| project.paths.as_deref()));
        }
        add_paths(&mut slice, &paths);

        let generated = slice.projects.iter().filter(|project| project.generated).count();
        let summary = format!("{}, {generated} generated", text::count(slice.projects.len(), "project"));
        Ok(Outcome::new(slice).summary(summary).notes(layout.projects.missing_bases().to_vec()).gaps(layout.faults()))
    }

    fn compare(cx: &Context, _: &NoConfig, change: &Change<'_>) -> Result<Impact, ProbeError> {
        compare::impact(cx, change)
    }
}

/// Gives each project its `paths`, which are in the order of the projects.
fn add_paths(slice: &mut TsProjects, paths: &[Option<&Paths>]) {
    let are_repeated = paths.iter().flatten().map(|paths| paths.patterns.len()).sum::<usize>() <= MOST_REPEATED_PATHS;
    let mut positions: BTreeMap<*const Paths, usize> = BTreeMap::new();
    for (project, paths) in slice.projects.iter_mut().zip(paths) {
        let Some(paths) = *paths else { continue };
        if are_repeated {
            project.options.insert("paths".to_owned(), paths.patterns.clone().into());
            project.options.sort_keys();
        } else {
            project.shared_paths = Some(*positions.entry(paths).or_insert_with(|| {
                slice.shared_paths.push(paths.patterns.clone());
                slice.shared_paths.len() - 1
            }));
        }
    }
}

/// The name of the file's project, the config whose options apply, and whether the project is generated.
///
/// Files that no config claims are gathered by their nearest config or package, whichever is nearer.
fn home<'a>(layout: &'a Layout, file: &str) -> (String, Option<&'a Project>, bool) {
    let owner = layout.owner(file);
    if let Some(project) = owner.includer {
        return (project.config.clone(), Some(project), false);
    }
    let package = layout.manifests.above(path::parent(file)).next().map(|manifest| manifest.folder());
    let folder = package.into_iter().chain(owner.editors.map(Project::folder)).max_by_key(|folder| folder.len());
    let name = format!("{} (generated)", folder.filter(|folder| !folder.is_empty()).unwrap_or("."));
    (name, owner.editors.filter(|project| project.fault.is_none()), true)
}

fn describe(project: Option<&Project>, is_generated: bool) -> TsProject {
    let mut described = TsProject { generated: is_generated, ..TsProject::default() };
    if let Some(project) = project {
        described.config = Some(project.config.clone());
        described.options = project.options.clone();
        described.options.retain(|name, _| READ_OPTIONS.contains(&name.as_str()));
        described.extends = project.extends.clone();
        described.references = if is_generated { Vec::new() } else { project.references.clone() };
        described.error = project
            .fault
            .as_ref()
            .map(|fault| format!("{}: {}", fault.path.as_deref().unwrap_or_default(), fault.message));
    }
    if is_generated {
        described.options.insert("allowJs".to_owned(), true.into());
        described.options.sort_keys();
    }
    described
}
