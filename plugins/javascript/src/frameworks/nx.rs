//! Nx: its projects, and the `implicitDependencies` by which one needs another without importing it.

use probe_sdk::facts::Influence;
use probe_sdk::path;

use super::Framework;
use crate::influences::Repository;
use crate::project::documents::{Document, Syntax, strings};
use crate::project::glob::Globs;

pub(super) const TABLES: &[Framework] = &[Framework {
    influences: Some(implicit_dependencies),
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
    tags: Vec<String>,
    /// Names, globs of names, or tags as `tag:ui`. One that starts with `!` takes a dependency away.
    implicit: Vec<String>,
}

pub(crate) fn projects<'a>(repository: &Repository<'a>) -> Vec<Project<'a>> {
    let has_nx = repository.files.iter().any(|file| path::file_name(file) == "nx.json");
    let describes_one = |file: &&&str| match path::file_name(file) {
        PROJECT_FILE => true,
        name => has_nx && name == "package.json",
    };
    let read = |&file: &&'a str| {
        let document = Document::parse(file, repository.cx.read_text(file), Syntax::Json).value;
        let folder = path::parent(file);
        let settings = if file.ends_with("package.json") { &document["nx"] } else { &document };
        let name = settings["name"].as_str().or(document["name"].as_str()).unwrap_or(path::file_name(folder));
        let list = |key: &str| strings(&settings[key]).map(str::to_owned).collect();
        Project { name: name.to_owned(), folder, tags: list("tags"), implicit: list("implicitDependencies") }
    };
    repository.files.iter().filter(describes_one).map(read).collect()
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

fn implicit_dependencies(repository: &Repository<'_>) -> Vec<Influence> {
    let projects = repository.nx_projects();
    let describe = |project: &Project<'_>| {
        let tests =
            repository.files_under(project.folder).iter().copied().filter(|file| repository.tests.contains(file));
        let folders = project.needs(projects).into_iter().map(|needed| needed.folder);
        Influence::of_folders(tests, "depends, by Nx's implicitDependencies, on", folders).guess()
    };
    projects.iter().filter(|project| !project.implicit.is_empty()).map(describe).collect()
}
