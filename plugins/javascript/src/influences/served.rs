//! Tests that drive a browser depend on the app that it shows, although they import none of it.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Influence, Suite};
use probe_sdk::path;

use crate::configs::{self, Module};
use crate::frameworks::{self, nx, runners};
use crate::influences::app::App;
use crate::influences::repository::Repository;
use crate::packages::slice::Package;

/// Words by which a command runs a script in many packages, unless it also names some.
const IN_ALL_PACKAGES: [&str; 7] = ["turbo", "lerna", "-r", "--recursive", "--workspaces", "run-many", "foreach"];
const RELATION: &str = "drives an app that is made with";
const UNKNOWN_APP: &str = "nothing says which app these browser tests drive, so every change selects them";

/// What a config says about the servers that it starts.
#[derive(Default)]
struct Servers {
    commands: Vec<String>,
    /// The folders in which they start, from the config's own.
    folders: Vec<String>,
}

impl Servers {
    fn of(module: &Module) -> Self {
        let command_settings = frameworks::every(|framework| framework.server_commands);
        let mut servers = Self::default();
        for setting in module.settings() {
            if command_settings.contains(&setting.key) {
                servers.commands.extend(setting.value.strings());
            } else if setting.key == "cwd" {
                servers.folders.extend(setting.value.strings());
            }
        }
        servers
    }
}

pub(crate) fn find(repository: &Repository<'_>) -> Vec<Influence> {
    let projects = repository.nx_projects();
    let mut found = Vec::new();
    for suite in &repository.inventory.suites {
        // Nx projects may share one manifest.
        let mut by_home: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for test in browser_tests(repository, suite) {
            let around = projects.iter().map(|project| project.folder).filter(|folder| path::is_inside(test, folder));
            by_home
                .entry(around.chain([repository.home_of(test)]).max_by_key(|folder| folder.len()).unwrap_or_default())
                .or_default()
                .push(test);
        }
        for (home, tests) in by_home {
            let mut search = Search {
                repository,
                projects,
                app: App::default(),
                folders: BTreeSet::new(),
                scripts: BTreeSet::new(),
            };
            search.read_configs(suite, home);
            let Search { mut app, mut folders, .. } = search;
            let own = projects.iter().filter(|project| project.folder == home);
            folders.extend(own.flat_map(|project| project.needs(projects)).map(|project| project.folder));
            let is_unknown = folders.iter().all(|folder| *folder == home) && !may_hold_an_app(repository, home);
            if is_unknown {
                folders.insert("");
            } else if folders.is_empty() || !home.is_empty() {
                folders.insert(home);
            }
            folders.into_iter().for_each(|folder| app.add(repository, folder));
            found.extend(app.influences(&tests, RELATION, is_unknown.then_some(UNKNOWN_APP)));
        }
    }
    found
}

pub(crate) fn all_browser_tests(repository: &Repository<'_>) -> Vec<String> {
    let tests = repository.inventory.suites.iter().flat_map(|suite| browser_tests(repository, suite));
    BTreeSet::from_iter(tests).into_iter().map(str::to_owned).collect()
}

fn browser_tests<'a>(repository: &Repository<'_>, suite: &'a Suite) -> Vec<&'a str> {
    let drivers = frameworks::every(|framework| if framework.drives_a_browser { framework.packages } else { &[] });
    let loads_a_driver = |file: &str| repository.loads_any(file, &drivers);
    let is_for_browsers = runners()
        .any(|runner| runner.drives_a_browser && suite.runner.as_deref() == Some(runner.name))
        || suite.setup_files.iter().any(|file| loads_a_driver(file));
    let has_a_helper_that_does = |test: &str| {
        let targets =
            repository.graph.file(test).into_iter().flat_map(|file| &file.imports).flat_map(|edge| edge.targets());
        targets.filter(|target| crate::project::roles::is_in_test_folder(target)).any(loads_a_driver)
    };
    let tests = suite.tests.iter().map(String::as_str);
    tests.filter(|test| is_for_browsers || loads_a_driver(test) || has_a_helper_that_does(test)).collect()
}

/// A package with nothing but tests, helpers and configs, and that depends on no other, tests an app somewhere else.
fn may_hold_an_app(repository: &Repository<'_>, home: &str) -> bool {
    let package = repository.package_of(&path::child(home, "package.json")).filter(|package| package.folder() == home);
    let is_of_an_app = |file: &&str| {
        let is_code = crate::syntax::is_source(file)
            && !crate::project::roles::is_for_development(&file[path::child(home, "").len()..]);
        path::extension(file) == "html" || (is_code && !is_reached_by_tests(repository, file))
    };
    home.is_empty()
        || package.is_some_and(|package| package.dependencies.iter().any(|dependency| dependency.workspace.is_some()))
        || repository.files_under(home).iter().any(is_of_an_app)
}

fn is_reached_by_tests(repository: &Repository<'_>, file: &str) -> bool {
    let mut importers = repository.importers(file).iter().map(|(importer, _)| *importer);
    importers
        .any(|importer| repository.tests.contains(importer) || repository.loads_any(importer, &["@playwright/test"]))
}

/// Follows the commands that start servers to the folders and files that they name.
struct Search<'r, 'a> {
    repository: &'r Repository<'a>,
    projects: &'r [nx::Project<'a>],
    app: App<'a>,
    folders: BTreeSet<&'a str>,
    /// The scripts that have been followed, each with its package's folder.
    scripts: BTreeSet<(&'a str, &'a str)>,
}

impl<'a> Search<'_, 'a> {
    fn read_configs(&mut self, suite: &Suite, home: &str) {
        let files: Vec<&str> = suite.config_files.iter().map(String::as_str).collect();
        for (config, module) in files.iter().zip(configs::read_all(self.repository.cx, &files)) {
            // The inventory of tests reports a config that cannot be read.
            let servers = Servers::of(&module.unwrap_or_default());
            // A shared config's command starts in the folder of the config that takes it over.
            let base = if path::is_inside(config, home) { path::parent(config) } else { home };
            let mut starts: Vec<String> =
                servers.folders.iter().filter_map(|folder| path::join(base, folder)).collect();
            if starts.len() < servers.commands.len() {
                starts.push(base.to_owned());
            }
            for (start, command) in
                starts.iter().flat_map(|start| servers.commands.iter().map(move |command| (start, command)))
            {
                self.follow(command, start);
            }
        }
    }

    fn follow(&mut self, command: &str, start: &str) {
        let repository = self.repository;
        let words: Vec<&str> =
            command.split([' ', '=', '"', '\'', '&', ';', '|']).filter(|word| !word.is_empty()).collect();
        let mut named: Vec<&'a str> = Vec::new();
        for (position, word) in words.iter().enumerate() {
            let name = word.trim_matches(['.', '^', '{', '}']);
            let is_called = |other: &str| {
                other == name
                    || Some(other) == name.split([':', '#']).next()
                    || other.rsplit_once('/').is_some_and(|(_, short)| short == name)
            };
            if position > 0
                && !matches!(words[position - 1], "npx" | "exec" | "dlx")
                && self.script(start, word).is_none()
            {
                named.extend(
                    self.projects.iter().filter(|project| is_called(&project.name)).map(|project| project.folder),
                );
                let is_a_filter = words[position - 1].starts_with('-') || words[position - 1] == "workspace";
                let packages = repository
                    .packages
                    .packages
                    .iter()
                    .filter(|package| is_a_filter && package.name.as_deref().is_some_and(is_called));
                named.extend(packages.map(Package::folder));
            }
            let Some(place) = path::join(start, word).filter(|place| position > 0 && place != start) else { continue };
            let file = repository.files_starting(&place).first().filter(|file| **file == place);
            let below = repository.files_under(&place).first();
            self.app.files.extend(file);
            let is_a_path =
                word.contains('/') || matches!(words[position - 1], "cd" | "-C" | "--dir" | "--prefix" | "--cwd");
            named.extend(file.or(below.filter(|_| is_a_path)).map(|file| match below {
                Some(_) if repository.home_of(file).len() > place.len() => &file[..place.len()],
                _ => repository.home_of(file),
            }));
        }
        let here = repository.home_of(&path::child(start, "package.json"));
        let scripts: Vec<_> = named
            .iter()
            .copied()
            .chain(named.is_empty().then_some(here))
            .flat_map(|folder| words.iter().map(move |word| (folder, *word)))
            .filter_map(|(folder, word)| self.script(folder, word))
            .collect();
        if named.is_empty() && words.iter().any(|word| IN_ALL_PACKAGES.contains(word)) {
            self.folders.insert("");
        } else if named.is_empty() && scripts.is_empty() {
            self.folders.insert(here);
        }
        self.folders.extend(named);
        for (folder, name, script) in scripts {
            if self.scripts.insert((folder, name)) {
                self.follow(script, folder);
            } else {
                self.folders.insert(folder);
            }
        }
    }

    /// The script `name` of the package around `folder`: that package's folder, the name and the command.
    fn script(&self, folder: &str, name: &str) -> Option<(&'a str, &'a str, &'a str)> {
        let package = self.repository.package_of(&path::child(folder, "package.json"))?;
        let (name, command) = package.scripts.get_key_value(name)?;
        Some((package.folder(), name, command))
    }
}
