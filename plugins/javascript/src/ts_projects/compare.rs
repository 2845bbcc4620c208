//! What a change to a tsconfig or to global declarations reaches.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use probe_sdk::facts::Imports;
use probe_sdk::prelude::*;
use probe_sdk::{Change, ChangedFile, Impact, path};
use serde_json::Value;

use crate::project::documents::{Document, Syntax};
use crate::project::{Layout, Reach};
use crate::syntax::{is_declaration_file, is_source};
use crate::ts_projects::globals;
use crate::ts_projects::slice::{TsProject, TsProjects};

/// These only change where imports lead or how a build is ordered. The two import graphs show the former.
const HARMLESS_KEYS: [&str; 3] = ["$schema", "display", "references"];
const HARMLESS_OPTIONS: [&str; 2] = ["paths", "tsBuildInfoFile"];

pub(crate) fn impact(cx: &Context, change: &Change<'_>) -> Result<Impact, ProbeError> {
    let mut impact = Impact::default();
    // A project's files are selected once, however many of its files changed.
    let mut with_new_globals = BTreeSet::new();
    let layout = LazyCell::new(|| Layout::load(cx, Reach::Listed));
    for file in change.files() {
        if path::extension(file.path) == "json" && path::file_name(file.path) != "package.json" {
            config(cx, change, file.path, &mut impact)?;
        } else if is_source(file.path) && change.follows_types() && changes_globals(cx, change, file) {
            let slice = cx.slice::<TsProjects>(TsProjects::ID)?;
            let sees = |project: &&TsProject| match file.is_deleted {
                true => crate::ts_projects::home(&layout, file.path).0 == project.name,
                false => project.files.binary_search_by(|own| own.as_str().cmp(file.path)).is_ok(),
            };
            for project in slice.projects.iter().filter(sees) {
                if with_new_globals.insert(project.name.clone()) {
                    for other in &project.files {
                        impact.select_types(
                            other,
                            format!("sees the global declarations of {}, which changed", file.path),
                        );
                    }
                }
            }
        }
    }
    Ok(impact)
}

fn config(cx: &Context, change: &Change<'_>, file: &str, impact: &mut Impact) -> Result<(), ProbeError> {
    let slice = cx.slice::<TsProjects>(TsProjects::ID)?;
    let uses_it = |project: &&TsProject| project.config.iter().chain(&project.extends).any(|config| config == file);
    let projects: Vec<&TsProject> = slice.projects.iter().filter(uses_it).collect();
    let is_named_as_config = ["tsconfig", "jsconfig"].iter().any(|start| path::file_name(file).starts_with(start));
    if projects.is_empty() && !is_named_as_config {
        return Ok(());
    }
    if change.earlier::<Imports>().is_some() && only_moves_imports(cx, change, file) {
        impact.explain(file);
        return Ok(());
    }
    // A file that a config has just dropped is no longer listed under it, and a component never is.
    let graph = cx.facts_of::<Imports>(crate::import_graph::ID)?;
    let folders: BTreeSet<&str> =
        projects.iter().filter_map(|project| project.config.as_deref().map(path::parent)).collect();
    let in_folders = folders.into_iter().flat_map(|folder| graph.files_under(folder)).map(|other| other.path.as_str());
    let compiled: BTreeSet<&str> =
        projects.iter().flat_map(|project| &project.files).map(String::as_str).chain(in_folders).collect();
    if compiled.is_empty() {
        impact.widen(file, "it may be the config of a build");
    }
    impact.explain(file);
    for other in compiled {
        impact.select(other, None, format!("is compiled under {file}, which changed"));
    }
    Ok(())
}

fn only_moves_imports(cx: &Context, change: &Change<'_>, file: &str) -> bool {
    let what_matters = |text: Option<String>| {
        let document = Document::parse(file, Ok(text?), Syntax::Jsonc);
        let (Value::Object(mut config), None) = (document.value, document.fault) else { return None };
        config.retain(|key, _| !HARMLESS_KEYS.contains(&key.as_str()));
        let options = config.entry("compilerOptions").or_insert_with(|| Value::Object(Default::default()));
        options.as_object_mut()?.retain(|key, _| !HARMLESS_OPTIONS.contains(&key.as_str()));
        Some(config)
    };
    what_matters(change.earlier_text(file))
        .is_some_and(|earlier| Some(earlier) == what_matters(cx.read_text(file).ok()))
}

fn changes_globals(cx: &Context, change: &Change<'_>, file: &ChangedFile<'_>) -> bool {
    let declares = |text: Option<String>| text.is_some_and(|text| globals::are_declared_in(file.path, &text));
    (is_declaration_file(file.path) && !file.is_used)
        || declares(cx.read_text(file.path).ok())
        || declares(change.earlier_text(file.path))
}
