//! `python-packages`: the projects, their tests, and what depends on what without an import.

use std::collections::BTreeMap;

use probe_sdk::facts::{Dependency, EntryPoint, Imports, Influence, Influences, Package, Packages, Suite, Tests};
use probe_sdk::launch::{Launch, TestRequest};
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, Change, Impact, path, text};

use crate::frameworks::sphinx;
use crate::layout::{Layout, Project, modules_of};
use crate::lockfile::{LOCKFILES, Lockfile, ReadLockfile};
use crate::manifest::entry_point_module;
use crate::modules::Index;
use crate::resolver::Repository;
use crate::{GRAMMAR, PYTHON, PythonImports, compare, influences, sources, suites};

pub struct PythonPackages;

register!(PythonPackages);

/// The Python projects as packages, with their tests.
#[derive(Default, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct Slice {
    /// One for each project, sorted by its manifest's path.
    pub packages: Vec<Package>,
    /// The extensions of the source files that belong to these packages.
    pub extensions: Vec<String>,
    #[garde(dive)]
    pub suites: Vec<Suite>,
    pub known_runners: Vec<String>,
    pub influences: Vec<Influence>,
    /// The files of Sphinx documentation, which no test reads.
    pub inert: Vec<String>,
    /// The files that are written with a web framework.
    pub servers: Vec<String>,
}

impl Slice {
    fn into_outcome(self) -> Outcome<Self> {
        let packages = Packages::new(self.packages.clone()).owning(&self.extensions);
        let tests = Tests { suites: self.suites.clone(), known_runners: self.known_runners.clone() };
        let influences = Influences {
            influences: self.influences.clone(),
            inert: self.inert.clone(),
            servers: self.servers.clone(),
            ..Influences::default()
        };
        Outcome::new(self).provide(packages).provide(tests).provide(influences)
    }
}

impl Probe for PythonPackages {
    const INFO: ProbeInfo =
        ProbeInfo::new("python-packages", "b", "The Python projects, their locked requirements and their tests")
            .requires(&[PythonImports::INFO.id])
            .grammars(&[GRAMMAR])
            .provides(&[Packages::KIND, Tests::KIND, Influences::KIND])
            .follows_moves();
    type Config = NoConfig;
    type Slice = Slice;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Slice>, ProbeError> {
        let mut slice = Slice { known_runners: suites::RUNNERS.map(str::to_owned).into(), ..Slice::default() };
        let graph = cx.facts_of::<Imports>(PythonImports::INFO.id)?;
        let paths: Vec<&str> =
            graph.files.iter().map(|file| file.path.as_str()).filter(|file| PYTHON.has_file(file)).collect();
        if paths.is_empty() {
            return Ok(slice.into_outcome().skipped("no Python files"));
        }
        let index = Index::new(cx, &paths);
        let layout = Layout::read(cx, &index);
        let files = sources::read(cx, &paths);
        let repository = Repository::new(&index, &layout, &files, Vec::new());

        let (lockfiles, notes) = read_lockfiles(cx);
        let with_code = layout
            .projects
            .values()
            .filter(|project| !index.files_starting(&path::child(project.folder, "")).is_empty());
        slice.packages =
            Packages::new(with_code.map(|project| package(project, &repository, &lockfiles, &graph)).collect())
                .packages;
        slice.extensions = PYTHON.extensions.iter().map(|extension| (*extension).to_owned()).collect();
        slice.suites = suites::find(cx, &repository);
        slice.influences = influences::find(cx, &repository, &graph, &slice.suites);
        slice.inert = sphinx::documentation(cx, &repository, &suites::all_tests(&slice.suites));
        slice.servers = influences::servers(&graph, &slice.suites);

        let tests = suites::all_tests(&slice.suites).len();
        let summary = format!("{}, {}", text::count(slice.packages.len(), "project"), text::count(tests, "test file"));
        Ok(slice.into_outcome().summary(summary).notes(notes))
    }

    fn launches(cx: &Context, request: &TestRequest<'_>) -> Result<Vec<Launch>, ProbeError> {
        Ok(crate::launches::find(cx, request))
    }

    fn compare(cx: &Context, _: &NoConfig, change: &Change<'_>) -> Result<Impact, ProbeError> {
        compare::impact(cx, change)
    }
}

/// Each folder's lockfile, with its path.
pub(crate) type Lockfiles<'a> = BTreeMap<&'a str, (&'a str, Lockfile)>;

pub(crate) fn read_lockfiles(cx: &Context) -> (Lockfiles<'_>, Vec<Diagnostic>) {
    let mut files = cx.files(&Select::names(LOCKFILES));
    files.sort_by_key(|file| LOCKFILES.iter().position(|name| *name == path::file_name(file)));
    let mut lockfiles = Lockfiles::new();
    let mut notes = Vec::new();
    for (&file, read) in files.iter().zip(cx.extract(&ReadLockfile, &files)) {
        let malformed = |cause: String| {
            let message = format!("it cannot be parsed, so the locked versions are not known; lock again: {cause}");
            Diagnostic::new("malformed-lockfile", message).path(file).blind(BlindSpotKind::Malformed)
        };
        let parsed = read.map_err(Diagnostic::from).and_then(|parsed| parsed.map_err(malformed));
        lockfiles
            .entry(path::parent(file))
            .or_insert((file, parsed.map_err(|spot| notes.push(spot)).unwrap_or_default()));
    }
    (lockfiles, notes)
}

/// The lockfile that covers the project, with its path.
pub(crate) fn lockfile_of<'a>(project: &Project<'_>, lockfiles: &'a Lockfiles<'a>) -> Option<&'a (&'a str, Lockfile)> {
    // A workspace's lockfile lists its members.
    let covers = |(file, lockfile): &&(&str, Lockfile)| {
        path::parent(file) == project.folder || project.name.as_ref().is_some_and(|name| lockfile.has(name))
    };
    path::ancestors(project.folder).filter_map(|folder| lockfiles.get(folder)).find(covers)
}

fn package(project: &Project<'_>, repository: &Repository<'_>, lockfiles: &Lockfiles<'_>, graph: &Imports) -> Package {
    let lockfile = lockfile_of(project, lockfiles);
    let mut package = Package {
        name: project.name.clone(),
        path: path::shown(project.folder).to_owned(),
        manifest: project.files[0].to_owned(),
        lockfile: lockfile.map(|(file, _)| (*file).to_owned()),
        ..Package::default()
    };

    for (name, folder) in project.links.iter().filter(|(_, folder)| **folder != project.folder) {
        package.dependencies.push(Dependency {
            name: name.replace('-', "_"),
            workspace: Some(path::shown(folder).to_owned()),
            ..Dependency::default()
        });
    }
    for (name, pins) in project.requirements.iter().filter(|(name, _)| !project.links.contains_key(*name)) {
        let mut dependency = Dependency {
            locked: lockfile.and_then(|(_, lockfile)| lockfile.version(name)).or_else(|| pins.first().cloned()),
            locked_tree: lockfile.and_then(|(_, lockfile)| lockfile.tree(name)),
            ..Dependency::default()
        };
        for module in modules_of(name, repository.index) {
            dependency.name = module;
            package.dependencies.push(dependency.clone());
        }
    }
    package.dependencies.sort_by(|left, right| left.name.cmp(&right.name));

    for file in &project.files {
        for target in repository.layout.manifests[file].entry_points() {
            let mut edges = graph.file(file).into_iter().flat_map(|file| &file.imports);
            let edge = edges.rfind(|edge| edge.specifier == entry_point_module(target));
            package.entry_points.push(EntryPoint {
                target: target.to_owned(),
                source: edge.and_then(|edge| edge.targets().last()).map(str::to_owned),
                ..EntryPoint::default()
            });
        }
    }
    package
}
