//! What a change to a manifest, a requirements file or a lockfile reaches.

use std::collections::BTreeSet;

use probe_formats::requirements::{Requirement, normalized};
use probe_sdk::facts::{Edge, File, Imports, Resolution};
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, Change, Impact, path};
use rustc_hash::FxHashSet;
use toml::{Table, Value};

use crate::frameworks::pytest;
use crate::layout::{Layout, Project, is_part_of_a_package, modules_of};
use crate::lockfile::{LOCKFILES, Lockfile};
use crate::manifest::{Manifest, PROJECT_FILES, REQUIREMENT_KEYS, REQUIREMENT_TABLES, is_requirements_file};
use crate::modules::Index;
use crate::{PYTHON, PythonImports, PythonPackages, distributions, suites};

/// The keys of `project` and `tool.poetry` that only describe the project.
#[rustfmt::skip]
const METADATA: [&str; 16] = [
    "author", "author_email", "authors", "classifiers", "description", "documentation", "homepage", "keywords", "license",
    "license-files", "long_description", "maintainers", "readme", "repository", "url", "urls",
];
/// Tables of `tool` that no test run reads, beside those of the linters.
const IDLE_TOOLS: [&str; 6] = ["bumpversion", "commitizen", "pycodestyle", "towncrier", "typos", "semantic_release"];

pub(crate) fn impact(cx: &Context, change: &Change<'_>) -> Result<Impact, ProbeError> {
    let is_ours = |file: &&str| {
        let name = path::file_name(file);
        (PROJECT_FILES.contains(&name) || LOCKFILES.contains(&name) || is_requirements_file(file))
            && !crate::is_sample(file)
    };
    let files: Vec<&str> = change.files().iter().map(|file| file.path).filter(is_ours).collect();
    if files.is_empty() {
        return Ok(Impact::default());
    }
    let graph = cx.facts_of::<Imports>(PythonImports::INFO.id)?;
    let paths = crate::sources::paths(cx);
    let index = Index::new(cx, &paths);
    let layout = Layout::read(cx, &index);
    let project = cx.slice::<crate::project::Slice>(PythonPackages::INFO.id)?;
    let tested = suites::loaded_by(&project.suites, &graph);
    let mut comparison =
        Comparison { cx, change, graph: &graph, index: &index, layout: &layout, tested, impact: Impact::default() };
    for file in files {
        let governed = comparison.files_governed_by(file);
        let is_no_manifest = is_part_of_a_package(file, &index);
        if is_no_manifest && PYTHON.has_file(file) {
            comparison.impact.explain(file);
        } else if is_no_manifest
            || governed.is_empty()
            || (is_requirements_file(file) && crate::test_folder(file).is_some())
        {
            // It may be data, so the usual widening applies.
        } else if LOCKFILES.contains(&path::file_name(file)) {
            comparison.lockfile(file, &governed);
        } else {
            comparison.manifest(file, &governed);
        }
    }
    Ok(comparison.impact)
}

struct Comparison<'a> {
    cx: &'a Context,
    change: &'a Change<'a>,
    graph: &'a Imports,
    index: &'a Index<'a>,
    layout: &'a Layout<'a>,
    /// The files that some test loads.
    tested: FxHashSet<&'a str>,
    impact: Impact,
}

impl<'a> Comparison<'a> {
    /// The Python files of the project that `file` belongs to, and of the projects inside that one.
    fn files_governed_by(&self, file: &str) -> Vec<&'a File> {
        let own = self.layout.around(file).find(|project| project.files.contains(&file)).map(|project| project.folder);
        let deleted = || {
            if is_requirements_file(file) {
                self.layout.around(file).next().map_or("", |project| project.folder)
            } else {
                path::parent(file)
            }
        };
        self.graph.files_under(own.unwrap_or_else(deleted)).iter().filter(|file| PYTHON.has_file(&file.path)).collect()
    }

    fn versions(&self, file: &str) -> Option<[String; 2]> {
        Some([self.change.earlier_text(file)?, self.cx.read_text(file).ok()?])
    }

    fn manifest(&mut self, file: &str, governed: &[&File]) {
        let sides = self
            .versions(file)
            .filter(|_| !PYTHON.has_file(file))
            .map(|texts| texts.map(|text| Manifest::parse(file, &text)));
        let Some([earlier, present]) = sides.filter(|sides| sides.iter().all(|side| side.mistake.is_none())) else {
            return self.widen(file, governed, "it cannot be compared with an earlier version".to_owned());
        };
        let mut keys = Vec::new();
        differing_keys("", &earlier.table, &present.table, &mut keys);
        self.impact.explain(file);
        for key in keys.iter().filter(|key| !is_idle(key) && !is_of_requirements(key)) {
            if !matches!(key.as_str(), "project/version" | "tool/poetry/version") {
                return self.widen(file, governed, format!("its `{}` changed", key.replace('/', ".")));
            }
            let reads_metadata = |edge: &Edge| {
                ["importlib.metadata", "importlib_metadata", "importlib", "pkg_resources", "tomllib"]
                    .contains(&&*edge.specifier)
            };
            for (reader, edge) in importers(governed, reads_metadata) {
                self.impact.select(reader, Some(edge.line), format!("may read the version in {file}"));
            }
        }
        let mut names = BTreeSet::new();
        for key in keys.iter().filter(|key| is_of_requirements(key)) {
            let own_name = present.name();
            for name in moved_requirements(key, [&earlier, &present]) {
                // A project's requirement of itself includes its extras.
                match name.filter(|name| Some(name) != own_name.as_ref()) {
                    Some(name) => _ = names.insert(name),
                    None => {
                        let cause = format!("its `{}` includes other requirements", key.replace('/', "."));
                        return self.widen(file, governed, cause);
                    }
                }
            }
        }
        let moved: BTreeSet<&String> = names.iter().collect();
        self.select_users(file, governed, &moved, &moved);
        let is_locked =
            |folder: &str| LOCKFILES.iter().any(|name| self.cx.resolve(&path::child(folder, name)).is_some());
        if moved.iter().any(|name| !distributions::is_linter(name))
            && !path::ancestors(path::parent(file)).any(is_locked)
        {
            let message = "without a lockfile, it is not known which other requirements use one that moved";
            self.impact.blind_spot(Diagnostic::new("unknown-users", message).path(file).blind(BlindSpotKind::Other));
        }
    }

    fn lockfile(&mut self, file: &str, governed: &[&File]) {
        let Some([Ok(earlier), Ok(present)]) =
            self.versions(file).map(|texts| texts.map(|text| Lockfile::parse(&text)))
        else {
            return self.widen(file, governed, "it cannot be compared with an earlier version".to_owned());
        };
        self.impact.explain(file);
        let moved: BTreeSet<&String> =
            earlier.names().chain(present.names()).filter(|name| earlier.tree(name) != present.tree(name)).collect();
        let projects: Vec<&Project<'_>> = self
            .layout
            .projects
            .values()
            .filter(|project| path::is_inside(project.folder, path::parent(file)))
            .collect();
        let is_direct = |name: &&String| projects.iter().any(|project| project.requirements.contains_key(*name));
        self.select_users(file, governed, &moved, &moved.iter().copied().filter(is_direct).collect());

        if moved.iter().any(|name| !distributions::is_linter(name)) {
            let known: BTreeSet<String> = present.names().flat_map(|name| distributions::modules_of(name)).collect();
            for (user, edge) in
                importers(governed, |edge| installed_module(edge).is_some_and(|module| !known.contains(&module)))
            {
                let reason =
                    format!("imports `{}`, whose distribution is not known, and {file} changed", edge.specifier);
                self.impact.select(user, Some(edge.line), reason);
            }
        }
    }

    /// One of `direct` that no test imports, directly or not, may be loaded in some other way, as a plugin or a driver is.
    fn select_users(&mut self, file: &str, governed: &[&File], moved: &BTreeSet<&String>, direct: &BTreeSet<&String>) {
        let mut unimported = None;
        for &name in moved {
            let modules = modules_of(name, self.index);
            let users =
                importers(governed, |edge| installed_module(edge).is_some_and(|module| modules.contains(&module)));
            for (user, edge) in &users {
                self.impact.select(user, Some(edge.line), format!("uses `{name}`, which moved in {file}"));
            }
            let is_own = self.layout.projects.values().any(|project| project.name.as_ref() == Some(name));
            if direct.contains(name)
                && !is_own
                && !distributions::is_linter(name)
                && (!users.iter().any(|(user, _)| self.tested.contains(user)) || pytest::may_be_plugin(name))
            {
                unimported.get_or_insert(name);
            }
        }
        if let Some(name) = unimported {
            self.widen(file, governed, format!("`{name}` moved, and may be loaded without an import"));
        }
    }

    fn widen(&mut self, file: &str, governed: &[&File], cause: String) {
        self.impact.widen_to_files(
            file,
            governed.iter().map(|file| file.path.as_str()),
            "the Python files of its project",
            cause,
        );
    }
}

/// Each of `files` that has such an edge, with its first.
fn importers<'a>(files: &[&'a File], is_wanted: impl Fn(&Edge) -> bool) -> Vec<(&'a str, &'a Edge)> {
    files
        .iter()
        .filter_map(|file| Some((file.path.as_str(), file.imports.iter().find(|edge| is_wanted(edge))?)))
        .collect()
}

fn installed_module(edge: &Edge) -> Option<String> {
    edge.package.as_ref().filter(|_| edge.resolution == Resolution::Package).map(|name| name.to_lowercase())
}

/// Adds the paths of the keys whose values differ, going into tables.
fn differing_keys(above: &str, earlier: &Table, present: &Table, keys: &mut Vec<String>) {
    let empty = Value::Table(Table::new());
    for name in BTreeSet::from_iter(earlier.keys().chain(present.keys())) {
        let key = path::child(above, name);
        match [earlier, present].map(|side| side.get(name).unwrap_or(&empty)) {
            [Value::Table(earlier), Value::Table(present)] => differing_keys(&key, earlier, present, keys),
            [earlier, present] if earlier != present => keys.push(key),
            _ => {}
        }
    }
}

/// The distributions whose entries differ at `key`, which is a list of requirements or lies in a table of them. One that only
/// went to another group counts too, since that group may not be installed. `None` is an entry that includes a group.
fn moved_requirements(key: &str, sides: [&Manifest; 2]) -> Vec<Option<String>> {
    let names: Vec<&str> = key.split('/').collect();
    if let Some(table) = REQUIREMENT_TABLES.iter().find(|table| is_at_or_below(key, table)) {
        return vec![names.get(table.split('/').count()).map(|name| normalized(name))];
    }
    let [earlier, present] = sides.map(|side| side.values(key));
    let gone = earlier.iter().filter(|entry| !present.contains(entry));
    let added = present.iter().filter(|entry| !earlier.contains(entry));
    gone.chain(added).map(|entry| Some(Requirement::parse(entry.as_str()?)?.name)).collect()
}

fn is_idle(key: &str) -> bool {
    match Vec::from_iter(key.split('/'))[..] {
        ["project", name, ..] | ["tool", "poetry", name, ..] => METADATA.contains(&name),
        ["tool", tool, ..] => distributions::is_linter(tool) || IDLE_TOOLS.contains(&tool),
        _ => false,
    }
}

fn is_of_requirements(key: &str) -> bool {
    let mut places = REQUIREMENT_KEYS.iter().chain(&REQUIREMENT_TABLES);
    places.any(|place| is_at_or_below(key, place)) && !key.ends_with("/python")
}

fn is_at_or_below(key: &str, pattern: &str) -> bool {
    let mut names = key.split('/');
    pattern.split('/').all(|wanted| names.next().is_some_and(|name| wanted == "*" || wanted == name))
}
