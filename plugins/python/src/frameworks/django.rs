//! Django, which loads modules by the strings in its settings and by their names in each app.

use std::collections::BTreeSet;

use probe_sdk::facts::{File, Imports, Influence};
use probe_sdk::path;

use super::{ALL, Call, Effect, Framework, pytest};
use crate::resolver::{Found, Repository};
use crate::syntax::{Form, is_dotted_name, is_qualified};
use crate::unexplained;

pub(super) const TABLE: Framework = Framework {
    server_modules: &["django"],
    distributions: &[
        ("django-cors-headers", &["corsheaders"]),
        ("django-filter", &["django_filters"]),
        ("djangorestframework", &["rest_framework"]),
        ("djangorestframework-simplejwt", &["rest_framework_simplejwt"]),
    ],
    calls: &[
        Call {
            name: "import_string",
            receivers: &[None, Some("utils"), Some("module_loading")],
            effect: Effect::Refers,
        },
        Call { name: "include", receivers: &[None], effect: Effect::RefersIfDotted },
    ],
    app_modules: &["admin", "apps", "management", "migrations", "models", "templatetags"],
    influences: apps,
    ..Framework::EMPTY
};

/// The environment variable that names the module with the settings.
pub(crate) const SETTINGS_VARIABLE: &str = "DJANGO_SETTINGS_MODULE";
/// A file that assigns one of these holds settings.
pub(crate) const SETTINGS: [&str; 8] = [
    "AUTHENTICATION_BACKENDS",
    "CACHES",
    "DATABASES",
    "INSTALLED_APPS",
    "MIDDLEWARE",
    "REST_FRAMEWORK",
    "ROOT_URLCONF",
    "TEMPLATES",
];
/// The scripts that choose the settings and run the tests.
const LAUNCHERS: [&str; 2] = ["manage.py", "runtests.py"];

/// How a string in the value of a setting names a module, if it can.
pub(crate) fn form_of(setting: &str, string: &str) -> Option<Form> {
    let form = if setting.ends_with("_APPS") { Form::App } else { Form::Reference };
    let needs_no_dot = form == Form::App || setting == "ROOT_URLCONF";
    (is_qualified(string) || (needs_no_dot && is_dotted_name(string))).then_some(form)
}

/// The files of the settings that the nearest launcher above `test` chooses.
pub(crate) fn settings_of_launcher<'a>(repository: &'a Repository<'a>, test: &str) -> Vec<&'a str> {
    let in_folder = |folder: &str| LAUNCHERS.iter().find_map(|name| repository.file(&path::child(folder, name)));
    let Some(launcher) = path::ancestors(path::parent(test)).find_map(in_folder) else { return Vec::new() };
    let settings = launcher.syntax.imports.iter().filter(|import| import.form == Form::Settings);
    settings.filter_map(|import| repository.resolver(launcher.path).file_of(&import.module)).collect()
}

/// The modules of the settings that pytest-django takes from a config.
pub(super) fn settings_in<'c>(config: &'c pytest::Config<'_>) -> Vec<&'c str> {
    // pytest-env sets variables as `NAME=value`, perhaps after flags such as `D:`.
    let assignments = config.setting("env").into_iter().filter_map(|entry| entry.split_once('='));
    let of_environment = assignments.filter(|(name, _)| name.ends_with(SETTINGS_VARIABLE)).map(|(_, value)| value);
    [config.option_values("--ds"), config.setting(SETTINGS_VARIABLE), of_environment.collect()].concat()
}

fn apps(repository: &Repository<'_>, graph: &Imports, tests: &BTreeSet<&str>) -> Vec<Influence> {
    let mut found = installed_apps(repository);
    let installed: BTreeSet<&str> = found.iter().flat_map(|influence| &influence.files).map(String::as_str).collect();
    let folders: BTreeSet<&str> = graph.files.iter().filter_map(app_by_shape).collect();
    let mut modules: Vec<&str> = folders.into_iter().flat_map(|folder| modules_of_app(repository, folder)).collect();
    modules.retain(|module| !installed.contains(module));
    let by_shape = unexplained::of_project_tests(repository, tests, "may be run with the Django app of", modules);
    found.extend(by_shape);
    found
}

/// The app that a file shows its folder to be, wherever the settings list it.
fn app_by_shape(file: &File) -> Option<&str> {
    let folder = path::parent(file.path.as_str());
    let takes = |wanted: &str| super::imports_one(file, |module| module.starts_with(wanted));
    let app = match (path::file_name(folder), path::file_name(&file.path)) {
        (_, "apps.py") if takes("django.apps") => folder,
        (_, "models.py") if takes("django.db") => folder,
        ("migrations" | "models", _) if takes("django.db") => path::parent(folder),
        _ => return None,
    };
    (!crate::is_sample(&file.path)).then_some(app)
}

fn modules_of_app<'a>(repository: &Repository<'a>, folder: &str) -> Vec<&'a str> {
    let names = ALL.iter().flat_map(|framework| framework.app_modules);
    names.flat_map(|name| repository.index.sources_of(&path::child(folder, name))).collect()
}

fn installed_apps(repository: &Repository<'_>) -> Vec<Influence> {
    let mut found = Vec::new();
    for file in repository.files {
        let mut loaded = Vec::new();
        for app in file.syntax.imports.iter().filter(|import| import.form == Form::App) {
            let parts: Vec<&str> = app.module.split('.').collect();
            let Found::Local(walk) = repository.resolver(file.path).find(0, &parts) else { continue };
            // An entry may also be the app's config class, in a module of the app.
            let is_a_class = walk.end().is_some_and(|module| !module.is_package);
            let folder = if is_a_class { path::parent(&walk.path) } else { &walk.path };
            loaded.extend(modules_of_app(repository, folder));
        }
        found.push(Influence::new([file.path], "installs the app of", loaded));
    }
    found
}
