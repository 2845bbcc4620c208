//! Nx: its projects, and the `implicitDependencies` by which one needs another without importing it.

use probe_sdk::facts::{Dependency, Influence, Package};
use probe_sdk::{Context, Select, path};

use super::Framework;
use crate::influences::Repository;
use crate::project::documents::{Document, Syntax, strings};
use crate::project::glob::Globs;
use crate::project::roles;

pub(super) const TABLES: &[Framework] = &[Framework {
    influences: Some(influences),
    server_commands: &["ciWebServerCommand", "webServerCommands"],
    loads: &["ts-node", "tsconfig-paths"],
    plugin_word: Some("nx"),
    ..Framework::new("Nx", &["nx"])
}];

/// The file that makes a folder without a manifest a project.
pub(crate) const PROJECT_FILE: &str = "project.json";

pub(crate) struct Project<'a> {
    pub(crate) name: String,
    pub(crate) folder: &'a str,
    /// The file that describes it.
    manifest: &'a str,
    /// From the root.
    source_root: Option<String>,
    tags: Vec<String>,
    /// Names, globs of names, or tags as `tag:ui`. One that starts with `!` takes a dependency away.
    implicit: Vec<String>,
}

pub(crate) fn projects(cx: &Context) -> Vec<Project<'_>> {
    let has_nx = !cx.files(&Select::names(["nx.json"])).is_empty();
    let describes_one = |file: &&str| match path::file_name(file) {
        PROJECT_FILE => true,
        name => has_nx && name == "package.json",
    };
    let read = |file| {
        let document = Document::parse(file, cx.read_text(file), Syntax::Json).value;
        let folder = path::parent(file);
        let settings = if file.ends_with("package.json") { &document["nx"] } else { &document };
        let name = settings["name"].as_str().or(document["name"].as_str()).unwrap_or(path::file_name(folder));
        let list = |key: &str| strings(&settings[key]).map(str::to_owned).collect();
        let source_root = settings["sourceRoot"].as_str().and_then(|root| path::join("", root));
        Project {
            name: name.to_owned(),
            folder,
            manifest: file,
            source_root,
            tags: list("tags"),
            implicit: list("implicitDependencies"),
        }
    };
    cx.files(&Select::names([PROJECT_FILE, "package.json"])).into_iter().filter(describes_one).map(read).collect()
}

/// The projects of an Nx workspace that have no package.json, as packages.
pub(crate) fn packages(cx: &Context) -> Vec<Package> {
    let workspaces: Vec<&str> = cx.files(&Select::names(["nx.json"])).into_iter().map(path::parent).collect();
    let projects = if workspaces.is_empty() { Vec::new() } else { projects(cx) };
    let is_a_package = |project: &&Project<'_>| {
        workspaces.iter().any(|workspace| path::is_inside(project.folder, workspace))
            && cx.resolve(&path::child(project.folder, "package.json")).is_none()
            && !roles::is_sample(project.manifest)
    };
    let dependency = |needed: &Project<'_>| Dependency {
        name: needed.name.clone(),
        workspace: Some(path::shown(needed.folder).to_owned()),
        ..Dependency::default()
    };
    let package = |project: &Project<'_>| {
        let mut dependencies: Vec<Dependency> = project.needs(&projects).into_iter().map(dependency).collect();
        dependencies.sort_by(|left, right| left.name.cmp(&right.name));
        Package {
            name: Some(project.name.clone()),
            path: path::shown(project.folder).to_owned(),
            manifest: project.manifest.to_owned(),
            dependencies,
            ..Package::default()
        }
    };
    projects.iter().filter(is_a_package).map(package).collect()
}

impl Project<'_> {
    pub(crate) fn needs<'p, 'a>(&self, projects: &'p [Project<'a>]) -> Vec<&'p Project<'a>> {
        let picks = |pattern: &str, project: &Project<'_>| {
            let names = pattern.strip_prefix("tag:").map_or(std::slice::from_ref(&project.name), |_| &project.tags);
            let pattern = pattern.trim_start_matches("tag:");
            pattern == "*"
                || names
                    .iter()
                    .any(|name| name == pattern || (pattern.contains('*') && Globs::new([pattern]).matches(name)))
        };
        let is_needed = |project: &&Project<'_>| {
            let last = self.implicit.iter().rev().find(|pattern| picks(pattern.trim_start_matches('!'), project));
            project.folder != self.folder && last.is_some_and(|pattern| !pattern.starts_with('!'))
        };
        if self.implicit.is_empty() { Vec::new() } else { projects.iter().filter(is_needed).collect() }
    }
}

fn influences(repository: &Repository<'_>) -> Vec<Influence> {
    let projects = repository.nx_projects();
    let describe = |project: &Project<'_>| {
        let tests =
            repository.files_under(project.folder).iter().copied().filter(|file| repository.tests.contains(file));
        let folders = project.needs(projects).into_iter().map(|needed| needed.folder);
        Influence::of_folders(tests, "depends, by Nx's implicitDependencies, on", folders).guess()
    };
    let mut found: Vec<Influence> =
        projects.iter().filter(|project| !project.implicit.is_empty()).map(describe).collect();
    for project in projects {
        let elsewhere = project.source_root.as_deref().filter(|root| !path::is_inside(root, project.folder));
        found.push(Influence::of_folders([project.manifest], "has its sourceRoot around", elsewhere).guess());
    }
    found
}
