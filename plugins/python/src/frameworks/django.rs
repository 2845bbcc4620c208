//! Django, which loads modules by the strings in its settings and by their names in each app.

use std::collections::BTreeSet;

use probe_sdk::facts::{Imports, Influence};
use probe_sdk::path;

use super::{ALL, Call, Effect, Framework, pytest};
use crate::resolver::{Found, Repository};
use crate::syntax::{Form, is_dotted_name, is_qualified};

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
    influences: installed_apps,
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
    [config.option_values("--ds"), config.setting(SETTINGS_VARIABLE)].concat()
}

fn installed_apps(repository: &Repository<'_>, _: &Imports, _: &BTreeSet<&str>) -> Vec<Influence> {
    let mut found = Vec::new();
    for file in repository.files {
        let mut loaded = Vec::new();
        for app in file.syntax.imports.iter().filter(|import| import.form == Form::App) {
            let parts: Vec<&str> = app.module.split('.').collect();
            let Found::Local(walk) = repository.resolver(file.path).find(0, &parts) else { continue };
            // An entry may also be the app's config class, in a module of the app.
            let is_a_class = walk.end().is_some_and(|module| !module.is_package);
            let folder = if is_a_class { path::parent(&walk.path) } else { &walk.path };
            for name in ALL.iter().flat_map(|framework| framework.app_modules) {
                loaded.extend(repository.index.sources_of(&path::child(folder, name)));
            }
        }
        found.push(Influence::new([file.path], "installs the app of", loaded));
    }
    found
}
