//! `go-modules`: the modules, their tests, and what depends on what without an import.

use probe_sdk::facts::{Dependency, EntryPoint, Influence, Influences, Package, Packages, Suite, Tests};
use probe_sdk::launch::{Launch, TestRequest};
use probe_sdk::prelude::*;
use probe_sdk::{Change, Impact, path, text};

use crate::builds::Place;
use crate::folders::{self, Folders};
use crate::modules::Modules;
use crate::{GRAMMAR, compare, influences};

pub(crate) const RUNNER: &str = "go";
pub(crate) const PACKAGE_WITHOUT_TESTS: &str = "unsafe";

pub struct GoModules;

register!(GoModules);

/// The Go modules as packages, with their tests.
#[derive(Default, Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
pub struct Slice {
    /// One for each go.mod, sorted by that file's path.
    pub packages: Vec<Package>,
    /// The extensions of the source files that belong to these packages.
    pub extensions: Vec<String>,
    #[garde(dive)]
    pub suites: Vec<Suite>,
    pub known_runners: Vec<String>,
    pub influences: Vec<Influence>,
    /// The programs that may serve requests.
    pub servers: Vec<String>,
}

impl Slice {
    fn into_outcome(self) -> Outcome<Self> {
        let packages = Packages::new(self.packages.clone()).owning(&self.extensions);
        let tests = Tests { suites: self.suites.clone(), known_runners: self.known_runners.clone() };
        let influences =
            Influences { influences: self.influences.clone(), servers: self.servers.clone(), ..Influences::default() };
        Outcome::new(self).provide(packages).provide(tests).provide(influences)
    }
}

impl Probe for GoModules {
    const INFO: ProbeInfo = ProbeInfo::new("go-modules", "b", "The Go modules, their requirements and their tests")
        .grammars(&[GRAMMAR])
        .provides(&[Packages::KIND, Tests::KIND, Influences::KIND])
        .follows_moves();
    type Config = NoConfig;
    type Slice = Slice;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Slice>, ProbeError> {
        let mut slice = Slice { known_runners: vec![RUNNER.to_owned()], ..Slice::default() };
        let folders = folders::read(cx);
        if folders.is_empty() {
            return Ok(slice.into_outcome().skipped("no Go files"));
        }
        let modules = Modules::read(cx);
        slice.packages = Packages::new(packages(&modules, &folders)).packages;
        slice.extensions = vec!["go".to_owned()];

        let listed = || folders.iter().filter(|(name, _)| folders::is_listed_by_go(name, &modules));
        let tests = |is_always_accepted: bool| {
            let chosen = listed().filter(move |(_, folder)| folder.is_always_accepted() == is_always_accepted);
            let mut suite = Suite::new(Some(RUNNER), chosen.flat_map(|(_, folder)| folder.tests()));
            suite.takes_folders = true;
            suite
        };
        slice.suites.push(tests(true));
        let mut constrained = tests(false);
        if !constrained.tests.is_empty() {
            constrained.placeholder = Some(PACKAGE_WITHOUT_TESTS.to_owned());
            slice.suites.push(constrained);
        }
        slice.influences = influences::find(cx, &folders, &modules);
        slice.servers = listed().flat_map(|(_, folder)| influences::servers(folder)).map(str::to_owned).collect();

        let test_files = slice.suites.iter().map(|suite| suite.tests.len()).sum();
        let summary =
            format!("{}, {}", text::count(slice.packages.len(), "module"), text::count(test_files, "test file"));
        Ok(slice.into_outcome().summary(summary))
    }

    fn compare(cx: &Context, _: &NoConfig, change: &Change<'_>) -> Result<Impact, ProbeError> {
        compare::impact(cx, change)
    }

    fn launches(cx: &Context, request: &TestRequest<'_>) -> Result<Vec<Launch>, ProbeError> {
        crate::launches::find(cx, request)
    }
}

fn packages(modules: &Modules<'_>, folders: &Folders<'_>) -> Vec<Package> {
    let mut packages = Vec::new();
    for (&home, file) in modules.modules.iter().filter(|(_, file)| file.module.is_some()) {
        let mut package = Package {
            name: file.module.clone(),
            path: path::shown(home).to_owned(),
            manifest: path::child(home, "go.mod"),
            ..Package::default()
        };
        for (name, version) in &file.requires {
            let mut dependency = Dependency::default();
            match modules.build_of(home).and_then(|build| build.visible.get(name)) {
                Some(Place::Folder(folder)) => dependency.workspace = Some(path::shown(folder).to_owned()),
                Some(Place::Downloaded) => dependency.locked = Some(version.clone()),
                Some(Place::Replaced(by)) => dependency.locked = Some(by.clone()),
                _ => {}
            }
            dependency.name = name.clone();
            package.dependencies.push(dependency);
        }
        let below = folders.range(home..).take_while(|(name, _)| name.starts_with(home));
        for (name, folder) in below.filter(|(name, folder)| folder.is_program() && modules.around(name) == Some(home)) {
            if folders::is_listed_by_go(name, modules) {
                package.entry_points.push(EntryPoint {
                    target: path::relative(home, name),
                    sources: folder.members().map(|file| file.path.to_owned()).collect(),
                    ..EntryPoint::default()
                });
            }
        }
        packages.push(package);
    }
    packages
}
