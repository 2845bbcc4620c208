//! package.json files, and the workspaces that link them to each other.

use probe_sdk::{Context, Diagnostic, Select, path};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::project::documents::{Document, Syntax, entries, strings};
use crate::project::glob::Globs;
use crate::project::outputs::is_output_folder;

pub(crate) const DEPENDENCY_FIELDS: [&str; 4] =
    ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

#[derive(Debug)]
pub(crate) struct Manifest {
    pub path: String,
    /// Null if nothing could be read.
    pub json: Value,
    pub is_broken: bool,
    pub(crate) index: usize,
    /// The build folder that is installed in the place of the package's own. The manifest's paths then count from there.
    pub installed_from: Option<String>,
}

impl Manifest {
    pub(crate) fn folder(&self) -> &str {
        path::parent(&self.path)
    }

    pub(crate) fn name(&self) -> Option<&str> {
        self.json["name"].as_str()
    }

    /// The range at which it declares `package`, in any field.
    pub(crate) fn dependency(&self, package: &str) -> Option<&str> {
        DEPENDENCY_FIELDS.iter().find_map(|field| self.json[field][package].as_str())
    }
}

#[derive(Debug)]
pub(crate) struct Workspace {
    pub root: String,
    pub patterns: Vec<String>,
    /// Sorted.
    members: Vec<usize>,
    by_name: FxHashMap<String, usize>,
    /// pnpm is told to link a member wherever it fits, also for a range that starts with `npm:`.
    links_by_preference: bool,
}

pub(crate) struct Manifests {
    all: Vec<Manifest>,
    by_folder: FxHashMap<String, usize>,
    /// The deepest first.
    workspaces: Vec<Workspace>,
    workspace_by_root: FxHashMap<String, usize>,
    faults: Vec<Diagnostic>,
}

impl Manifests {
    pub(crate) fn load(cx: &Context) -> Self {
        let paths = cx.files(&Select::names(["package.json", "pnpm-workspace.yaml", "lerna.json"]));
        let read = |path: &&str| {
            let syntax = if path.ends_with(".yaml") { Syntax::Yaml } else { Syntax::Json };
            let document = Document::parse(path, cx.read_text(path), syntax);
            if path.ends_with("package.json") {
                document.with_objects(cx, path, &[&DEPENDENCY_FIELDS[..], &["scripts"]].concat())
            } else {
                document
            }
        };
        let documents: Vec<Document> = paths.par_iter().map(read).collect();

        let mut all = Vec::new();
        let mut faults = Vec::new();
        let mut patterns: std::collections::BTreeMap<&str, Vec<String>> = Default::default();
        let mut linking = Vec::new();
        for (path, Document { value, fault }) in paths.into_iter().zip(documents) {
            let is_manifest = path::file_name(path) == "package.json";
            let lists = if is_manifest {
                [&value["workspaces"], &value["workspaces"]["packages"]]
            } else {
                [&value["packages"], &Value::Null]
            };
            for pattern in lists.into_iter().flat_map(strings) {
                let known = patterns.entry(path::parent(path)).or_default();
                if !known.iter().any(|other| other == pattern) {
                    known.push(pattern.to_owned());
                }
            }
            if path::file_name(path) == "pnpm-workspace.yaml" && links_by_preference(cx, path::parent(path), &value) {
                linking.push(path::parent(path));
            }
            if is_manifest {
                let published = value["publishConfig"]["directory"].as_str();
                let installed_from = published.and_then(|folder| path::join(path::parent(path), folder));
                let is_broken = fault.is_some();
                all.push(Manifest { path: path.to_owned(), json: value, is_broken, index: all.len(), installed_from });
            }
            faults.extend(fault);
        }
        let workspace = |(root, patterns)| Workspace {
            links_by_preference: linking.contains(&root),
            ..Workspace::new(root, patterns, &all)
        };
        let workspaces: Vec<Workspace> = patterns.into_iter().rev().map(workspace).collect();
        let workspace_by_root = workspaces.iter().map(|workspace| workspace.root.clone()).zip(0..).collect();
        let by_folder = all.iter().map(|manifest| (manifest.folder().to_owned(), manifest.index)).collect();
        let mut manifests = Self { all, by_folder, workspaces, workspace_by_root, faults };
        for (index, folder) in manifests.linked_build_folders() {
            manifests.all[index].installed_from.get_or_insert(folder);
        }
        manifests
    }

    /// Each package that another links by a folder which is not its own, with that folder.
    fn linked_build_folders(&self) -> Vec<(usize, String)> {
        let mut found = Vec::new();
        for declarer in &self.all {
            for (name, range) in DEPENDENCY_FIELDS.iter().flat_map(|field| entries(&declarer.json[field])) {
                let Some(relative) = range.as_str().and_then(linked_path).filter(|path| !is_archive(path)) else {
                    continue;
                };
                let package = self.at_path(declarer, name, relative);
                if let Some((package, folder)) = package.zip(path::join(declarer.folder(), relative))
                    && folder != package.folder()
                {
                    found.push((package.index, folder));
                }
            }
        }
        // A folder inside the package is the one to believe.
        found.sort_by_key(|(index, folder)| !path::is_inside(folder, self.all[*index].folder()));
        found
    }

    /// The package that `declarer` installs as `name` from a path. A build may make what is there: a folder inside the
    /// package, one elsewhere, or an archive.
    fn at_path(&self, declarer: &Manifest, name: &str, relative: &str) -> Option<&Manifest> {
        let place = path::join(declarer.folder(), relative)?;
        if let Some(there) = self.in_folder(&place) {
            // Output that is committed has a copy of its package's manifest.
            let is_original = |outer: &&Manifest| outer.name().is_some() && outer.name() == there.name();
            let outer = self.above(path::parent(&place)).next().filter(is_original);
            return outer.filter(|_| is_output_folder(path::file_name(&place))).or(Some(there));
        }
        let has_the_name = |manifest: &&Manifest| manifest.name() == Some(name);
        let mut namesakes = self.all.iter().filter(has_the_name);
        let only_namesake = namesakes.next().filter(|_| namesakes.next().is_none());
        let member = || self.workspaces_above(declarer.folder()).find_map(|workspace| workspace.by_name.get(name));
        let around = self.above(&place).next();
        // Under another name, only the output folder of a package other than the declarer's own is surely that package's.
        let renamed = around.filter(|around| {
            around.index != declarer.index
                && path::parent(&place) == around.folder()
                && is_output_folder(path::file_name(&place))
        });
        around.filter(has_the_name).or_else(|| Some(&self.all[*member()?])).or(only_namesake).or(renamed)
    }

    /// Sorted by path.
    pub(crate) fn all(&self) -> &[Manifest] {
        &self.all
    }

    pub(crate) fn faults(&self) -> &[Diagnostic] {
        &self.faults
    }

    pub(crate) fn workspaces(&self) -> &[Workspace] {
        &self.workspaces
    }

    /// The workspaces in `folder` and above it, the nearest first.
    fn workspaces_above(&self, folder: &str) -> impl Iterator<Item = &Workspace> {
        path::ancestors(folder)
            .filter_map(|above| self.workspace_by_root.get(above))
            .map(|&index| &self.workspaces[index])
    }

    /// A number that only the folders with the same workspaces above them have.
    pub(crate) fn workspace_id(&self, folder: &str) -> usize {
        self.workspaces_above(folder).next().map_or(0, |workspace| std::ptr::from_ref(workspace).addr())
    }

    /// The workspaces that have `manifest` as a member, the nearest first.
    pub(crate) fn workspaces_of<'a>(&'a self, manifest: &'a Manifest) -> impl Iterator<Item = &'a Workspace> {
        self.workspaces.iter().filter(|workspace| workspace.members.binary_search(&manifest.index).is_ok())
    }

    pub(crate) fn members<'a>(&'a self, workspace: &'a Workspace) -> impl Iterator<Item = &'a Manifest> {
        workspace.members.iter().map(|&index| &self.all[index])
    }

    pub(crate) fn in_folder(&self, folder: &str) -> Option<&Manifest> {
        self.by_folder.get(folder).map(|&index| &self.all[index])
    }

    /// The manifests in `folder` and above it, the nearest first.
    pub(crate) fn above<'a>(&'a self, folder: &str) -> impl Iterator<Item = &'a Manifest> {
        path::ancestors(folder).filter_map(|above| self.in_folder(above))
    }

    /// The package of this repository that an install would link as `name` for code in `folder`.
    pub(crate) fn linked(&self, folder: &str, name: &str) -> Option<&Manifest> {
        let member = |name: &str, or_root: bool| {
            self.workspaces_above(folder).find_map(|workspace| {
                let root = || self.in_folder(&workspace.root).filter(|root| or_root && root.name() == Some(name));
                workspace.by_name.get(name).map(|&index| &self.all[index]).or_else(root)
            })
        };
        let Some((declarer, range)) =
            self.above(folder).find_map(|manifest| Some((manifest, manifest.dependency(name)?)))
        else {
            return member(name, false);
        };
        if let Some(relative) = linked_path(range) {
            return self.at_path(declarer, name, relative);
        }
        match range.split_once(':') {
            Some(("workspace", range)) => member(range.rsplit_once('@').map_or(name, |(aliased, _)| aliased), true),
            Some(("catalog", _)) => member(name, false),
            Some(("npm", alias)) if self.workspaces_above(folder).any(|workspace| workspace.links_by_preference) => {
                let (real, range) = alias.rsplit_once('@').filter(|(real, _)| !real.is_empty()).unwrap_or((alias, "*"));
                member(real, false).filter(|member| may_satisfy(member.json["version"].as_str(), range))
            }
            Some(_) => None,
            None => member(name, false).filter(|member| may_satisfy(member.json["version"].as_str(), range)),
        }
    }
}

impl Workspace {
    fn new(root: &str, patterns: Vec<String>, manifests: &[Manifest]) -> Self {
        let globs = |is_negated: bool| {
            let chosen = patterns.iter().filter(|pattern| pattern.starts_with('!') == is_negated);
            let escaped_root = crate::project::glob::escape(root);
            Globs::new(chosen.filter_map(|pattern| {
                path::join(&escaped_root, &format!("{}/package.json", pattern.trim_start_matches('!')))
            }))
        };
        let included = globs(false);
        let excluded = globs(true);
        let members =
            manifests.iter().filter(|manifest| included.matches(&manifest.path) && !excluded.matches(&manifest.path));
        let mut members: Vec<&Manifest> = members.collect();
        let indices = members.iter().map(|member| member.index).collect();
        // Of two with one name, the deeper is likely a fixture or a copy in build output.
        members.sort_by_key(|member| member.path.matches('/').count());
        let by_name =
            members.iter().rev().filter_map(|member| Some((member.name()?.to_owned(), member.index))).collect();
        Self { root: root.to_owned(), patterns, members: indices, by_name, links_by_preference: false }
    }
}

/// The path in a range such as `link:../core`.
fn linked_path(range: &str) -> Option<&str> {
    match range.split_once(':') {
        Some(("file" | "link" | "portal", relative)) => Some(relative),
        Some(("workspace", relative)) if relative.starts_with('.') => Some(relative),
        None if range.starts_with('.') => Some(range),
        _ => None,
    }
}

fn is_archive(path: &str) -> bool {
    matches!(path::extension(path), "tgz" | "gz" | "tar")
}

/// pnpm's `linkWorkspacePackages`, which is in its workspace's `settings` or in the .npmrc in `folder`.
fn links_by_preference(cx: &Context, folder: &str, settings: &Value) -> bool {
    let is_on = |value: &str| matches!(value.trim().trim_matches('"'), "true" | "deep");
    let npmrc = cx.read_text(&path::child(folder, ".npmrc")).unwrap_or_default();
    let mut lines = npmrc.lines().filter_map(|line| line.split_once('='));
    is_on(&settings["linkWorkspacePackages"].to_string())
        || lines.any(|(key, value)| key.trim() == "link-workspace-packages" && is_on(value))
}

/// False only where the range plainly asks for another major version, which comes from a registry.
fn may_satisfy(version: Option<&str>, range: &str) -> bool {
    let major = |text: &str| text.trim_start_matches(['^', '~', '=', 'v']).split('.').next()?.parse::<u64>().ok();
    let wanted = major(range).filter(|_| !range.contains([' ', '|']));
    wanted.zip(version.and_then(major)).is_none_or(|(wanted, actual)| wanted == actual)
}

/// The package that a bare specifier names.
pub(crate) fn package_name(specifier: &str) -> &str {
    let end = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    end.map_or(specifier, |(slash, _)| &specifier[..slash])
}
