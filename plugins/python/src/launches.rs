//! How pytest, unittest and Django's runner are started. The scripts in runners/ make them report.

use std::collections::BTreeMap;

use probe_sdk::launch::{Launch, TestRequest};
use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::frameworks::pytest;
use crate::layout::Layout;
use crate::modules::Index;
use crate::suites::UNITTEST;

const DJANGO_LAUNCHER: &str = "manage.py";
const ENVIRONMENTS: [&str; 2] = [".venv", "venv"];
const PROGRAMS_FOLDER: &str = if cfg!(windows) { "Scripts" } else { "bin" };
const PATH_SEPARATOR: char = if cfg!(windows) { ';' } else { ':' };
/// Each lockfile, with the program that runs a command in its environment.
const MANAGERS: [(&str, &str); 4] =
    [("uv.lock", "uv"), ("poetry.lock", "poetry"), ("pdm.lock", "pdm"), ("Pipfile.lock", "pipenv")];
#[rustfmt::skip]
const NEUTRAL_OPTIONS: &[&str] = &[
    "--color=", "--cov", "--cov-report=", "--dist=", "--durations=", "--junit-xml=", "--junitxml=", "--no-cov", "--no-header", "--numprocesses=",
    "--quiet", "--tb=", "--verbose", "-n=", "-q", "-qq", "-r=", "-s", "-v", "-vv", "-x",
];

pub(crate) fn find(cx: &Context, request: &TestRequest<'_>) -> Vec<Launch> {
    if crate::suites::RUNNERS.iter().all(|runner| request.tests_of(runner).next().is_none()) {
        return Vec::new();
    }
    let paths = crate::sources::paths(cx);
    let index = Index::new(cx, &paths);
    let layout = Layout::read(cx, &index);
    let nearest = |test: &'_ str, name: &str| {
        path::ancestors(path::parent(test))
            .find(|folder| cx.resolve(&path::child(folder, name)).is_some())
            .map(str::to_owned)
    };
    let has = |runner: &str, test: &str| request.tests.get(runner).is_some_and(|tests| tests.contains(test));
    // pytest can run any test of unittest, but may not be installed.
    let prefers_pytest = |test: &str| {
        layout.pytest_config(test).is_some()
            || nearest(test, "conftest.py").is_some()
            || layout.around(test).any(|project| project.requirements.contains_key(pytest::RUNNER))
    };
    let project_of = |test: &str| layout.around(test).next().map_or("", |project| project.folder).to_owned();

    let mut launches: BTreeMap<(&str, String), Launch> = BTreeMap::new();
    for test in request.tests_of(pytest::RUNNER).filter(|test| !has(UNITTEST, test) || prefers_pytest(test)) {
        let folder = layout.pytest_config(test).map_or_else(|| project_of(test), |config| config.rootdir().to_owned());
        let launch =
            launches.entry((pytest::RUNNER, folder)).or_insert_with_key(|(_, folder)| of_pytest(cx, folder, request));
        launch.tests.push((test.to_owned(), launch.path_to(test)));
    }
    for test in request.tests_of(UNITTEST).filter(|test| !has(pytest::RUNNER, test) || !prefers_pytest(test)) {
        let of_django = nearest(test, DJANGO_LAUNCHER);
        let command = if of_django.is_some() { [DJANGO_LAUNCHER, "test"] } else { ["-m", UNITTEST] };
        let key = (command[0], of_django.unwrap_or_else(|| project_of(test)));
        let launch = launches.entry(key).or_insert_with_key(|(_, folder)| of_unittest(cx, folder, command, request));
        launch.tests.push((test.to_owned(), launch.path_to(test).trim_end_matches(".py").replace('/', ".")));
    }
    launches.into_values().collect()
}

fn of_pytest(cx: &Context, folder: &str, request: &TestRequest<'_>) -> Launch {
    let mut launch = Launch::new(pytest::RUNNER, folder);
    launch.programs = programs(cx, folder, &[pytest::RUNNER], &[]);
    launch.remedy = "install it, or activate the environment that has it".to_owned();
    launch.neutral_options = NEUTRAL_OPTIONS;
    launch.files = vec![
        ("probe_pytest.py", include_str!("../runners/probe_pytest.py")),
        ("probe_forks.py", include_str!("../runners/probe_forks.py")),
        ("probe_watch.py", include_str!("../runners/probe_watch.py")),
        ("probe_recorder.py", include_str!("../runners/probe_recorder.py")),
    ];
    launch.prepended = vec![
        ("PYTHONPATH".to_owned(), request.helpers.to_owned(), PATH_SEPARATOR),
        ("PYTEST_ADDOPTS".to_owned(), "-pprobe_pytest".to_owned(), ' '),
    ];
    launch
}

fn of_unittest(cx: &Context, folder: &str, command: [&str; 2], request: &TestRequest<'_>) -> Launch {
    let mut launch = Launch::new(UNITTEST, folder);
    launch.programs = programs(cx, folder, &["python", "python3"], &command);
    launch.remedy = "install Python, or activate the project's environment".to_owned();
    launch.files = vec![("unittest/sitecustomize.py", include_str!("../runners/unittest/sitecustomize.py"))];
    let helpers = std::path::Path::new(request.helpers).join(UNITTEST).display().to_string();
    launch.prepended = vec![("PYTHONPATH".to_owned(), helpers, PATH_SEPARATOR)];
    launch
}

/// The project's own environment comes first, then the active one, then its package manager's, and then `PATH`.
fn programs(cx: &Context, folder: &str, names: &[&str], arguments: &[&str]) -> Vec<Vec<String>> {
    let in_environment = |environment: &str| vec![format!("{environment}/{PROGRAMS_FOLDER}/{}", names[0])];
    let mut programs = Vec::new();
    for above in path::ancestors(folder) {
        programs.extend(ENVIRONMENTS.map(|name| in_environment(&path::relative(folder, &path::child(above, name)))));
    }
    programs.push(in_environment("$VIRTUAL_ENV"));
    for above in path::ancestors(folder) {
        for (_, manager) in MANAGERS.iter().filter(|(lockfile, _)| cx.resolve(&path::child(above, lockfile)).is_some())
        {
            programs.push([manager, "run", names[0]].map(str::to_owned).into());
        }
    }
    programs.extend(names.iter().map(|name| vec![(*name).to_owned()]));
    for program in &mut programs {
        program.extend(arguments.iter().map(|word| (*word).to_owned()));
    }
    programs
}
