//! `packages`: the package manager, the workspaces, and each package's scripts, entry points and dependencies.

mod compare;
mod entry_points;
mod locked;
mod lockfile;
mod scripts;
pub mod slice;
mod tree;
mod yarn;

use std::collections::BTreeMap;

use probe_sdk::prelude::*;
use probe_sdk::rayon::prelude::*;
use probe_sdk::{BlindSpotKind, Change, Impact, path, secrets, text};

pub use crate::packages::locked::JsLockfiles;
use crate::packages::lockfile::{LOCKFILES, Lockfile};
use crate::packages::slice::{Dependency, DependencyKind, Package, PackageManager, Packages, Workspace};
use crate::project::documents::entries;
use crate::project::{DEPENDENCY_FIELDS, Layout, Manifest, Manifests, Reach};

/// In the order of [`DEPENDENCY_FIELDS`].
const KINDS: [DependencyKind; 4] =
    [DependencyKind::Production, DependencyKind::Development, DependencyKind::Peer, DependencyKind::Optional];

pub struct PackagesProbe;

register!(PackagesProbe);

impl Probe for PackagesProbe {
    const INFO: ProbeInfo = ProbeInfo::new(
        Packages::ID,
        "a",
        "The package manager, workspaces, scripts, entry points and locked dependencies",
    )
    .provides(&[probe_sdk::facts::Packages::KIND])
    .weight(5);
    type Config = NoConfig;
    type Slice = Packages;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Packages>, ProbeError> {
        let layout = Layout::load(cx, Reach::Listed);
        let manifests = &layout.manifests;
        let mut slice = Packages::default();
        if manifests.all().is_empty() {
            return Ok(Outcome::new(slice).skipped("no package.json"));
        }

        // Where a folder has several lockfiles, the one of its declared package manager counts.
        let mut chosen: BTreeMap<&str, (bool, usize, &str)> = BTreeMap::new();
        for file in cx.files(&Select::names(LOCKFILES.map(|(name, _)| name))) {
            let rank = LOCKFILES.iter().position(|(name, _)| *name == path::file_name(file)).unwrap_or_default();
            let declared = manifests.in_folder(path::parent(file)).and_then(declared_manager);
            let candidate = (declared.is_none_or(|(name, _)| name != LOCKFILES[rank].1), rank, file);
            chosen.entry(path::parent(file)).and_modify(|best| *best = candidate.min(*best)).or_insert(candidate);
        }
        let lockfiles: BTreeMap<&str, Lockfile> =
            chosen.par_iter().map(|(folder, (.., file))| (*folder, Lockfile::read(cx, file))).collect();

        for workspace in manifests.workspaces().iter().rev() {
            let mut described = Workspace {
                path: path::shown(&workspace.root).to_owned(),
                patterns: workspace.patterns.clone(),
                members: manifests.members(workspace).map(|member| path::shown(member.folder()).to_owned()).collect(),
            };
            described.members.sort();
            slice.workspaces.push(described);
        }
        let package = |manifest: &Manifest| {
            // A package is covered by its own lockfile, or by that of a workspace it belongs to.
            let workspaces = manifests.workspaces_of(manifest);
            let mut folders =
                [manifest.folder()].into_iter().chain(workspaces.map(|workspace| workspace.root.as_str()));
            describe(cx, &layout, manifest, folders.find_map(|folder| lockfiles.get(folder)))
        };
        let extensions = crate::project::LANGUAGES.iter().flat_map(|language| language.extensions);
        slice.extensions = extensions.map(|extension| (*extension).to_owned()).collect();
        slice.packages = manifests.all().par_iter().map(package).collect();

        let declared = manifests.in_folder("").and_then(declared_manager);
        let name = declared.map(|(name, _)| name).or(chosen.get("").map(|(_, rank, _)| LOCKFILES[*rank].1));
        slice.package_manager = name.or(cx.resolve("pnpm-workspace.yaml").map(|_| "pnpm")).map(|name| PackageManager {
            name: name.to_owned(),
            version: declared.map(|(_, version)| secrets::mask_urls(version).into_owned()),
            lockfile: lockfiles.get("").map(|lockfile| lockfile.path.clone()),
        });

        let manager = slice.package_manager.as_ref().map(|manager| format!(", {}", manager.name)).unwrap_or_default();
        let summary = format!("{}{manager}", text::count(slice.packages.len(), "package"));
        let faults = lockfiles.into_values().filter_map(|lockfile| lockfile.fault).map(only_about_itself);
        let unseen_packages = mark_possible_links(cx, manifests, &mut slice);
        let facts = slice.to_facts(crate::frameworks::nx::packages(cx));
        Ok(Outcome::new(slice)
            .provide(facts)
            .summary(summary)
            .notes(unseen_packages)
            .gaps(manifests.faults().to_vec())
            .gaps(faults))
    }

    fn compare(cx: &Context, _: &NoConfig, change: &Change<'_>) -> Result<Impact, ProbeError> {
        compare::impact(cx, change)
    }
}

/// Where a manifest was not seen, marks the dependencies that may be on its package. npm and yarn link a workspace's
/// packages at ordinary ranges too, so only a lockfile shows that a dependency is from outside.
fn mark_possible_links(cx: &Context, manifests: &Manifests, slice: &mut Packages) -> Option<Diagnostic> {
    let hidden = cx.hidden(&Select::names(["package.json", "pnpm-workspace.yaml"]));
    let is_unread = |fault: &&Diagnostic| {
        let has_scope = fault.blind_spot.as_ref().is_some_and(|spot| !spot.scope.is_empty());
        has_scope && !fault.path.as_deref().is_some_and(crate::project::roles::is_sample)
    };
    let causes = manifests.faults().iter().filter(is_unread).chain(&hidden);
    let kind = causes.filter_map(Diagnostic::blind_kind).min()?;
    let mut folders = Vec::new();
    for package in &mut slice.packages {
        for dependency in package.dependencies.iter_mut().filter(|dependency| dependency.workspace.is_none()) {
            let is_link =
                ["workspace:", "file:", "link:", "portal:"].iter().any(|start| dependency.range.starts_with(start));
            dependency.may_be_local = is_link
                || (dependency.locked.is_none() && (kind != BlindSpotKind::Submodule || dependency.range == "*"));
            folders.extend(dependency.may_be_local.then(|| package.path.clone()));
        }
    }
    let message =
        "a dependency that no lockfile pins may be on a package of this repository whose manifest was not seen";
    (!folders.is_empty()).then(|| Diagnostic::new("unseen-package", message).blind(kind).scope(folders))
}

/// A lockfile configures nothing, so its fault casts no doubt on the files around it.
fn only_about_itself(fault: Diagnostic) -> Diagnostic {
    let kind = fault.blind_kind().unwrap_or(BlindSpotKind::Malformed);
    fault.blind(kind).scope(Vec::<String>::new())
}

/// The name and version in `"packageManager": "pnpm@9.1.0+sha512..."`.
fn declared_manager(manifest: &Manifest) -> Option<(&str, &str)> {
    manifest.json["packageManager"].as_str()?.split('+').next()?.split_once('@')
}

fn describe(cx: &Context, layout: &Layout, manifest: &Manifest, lockfile: Option<&Lockfile>) -> Package {
    let mut package = Package {
        name: manifest.name().map(str::to_owned),
        version: manifest.json["version"].as_str().map(str::to_owned),
        path: path::shown(manifest.folder()).to_owned(),
        manifest: manifest.path.clone(),
        private: manifest.json["private"] == true,
        malformed: manifest.is_broken,
        lockfile: lockfile.map(|lockfile| lockfile.path.clone()),
        scripts: entries(&manifest.json["scripts"])
            .filter_map(|(name, command)| Some((name.clone(), secrets::mask_command(command.as_str()?))))
            .collect(),
        entry_points: entry_points::of(cx, layout, manifest),
        ..Package::default()
    };

    let text = cx.read_text(&manifest.path).unwrap_or_default();
    let mut positions = text::Positions::new(&text);
    for (field, kind) in DEPENDENCY_FIELDS.into_iter().zip(KINDS) {
        let mut offset = top_level_key(&text, field);
        for (name, range) in entries(&manifest.json[field]) {
            offset += text[offset..].find(&format!("\"{name}\"")).unwrap_or(0);
            let mut dependency = Dependency {
                name: name.clone(),
                kind,
                line: positions.at(offset).0,
                range: secrets::mask_urls(range.as_str().unwrap_or_default()).into_owned(),
                ..Dependency::default()
            };
            match layout.manifests.linked(manifest.folder(), name) {
                Some(linked) => {
                    dependency.workspace = Some(path::shown(linked.folder()).to_owned());
                    dependency.peers =
                        entries(&linked.json["peerDependencies"]).map(|(peer, _)| peer.clone()).collect();
                    dependency.commands =
                        entry_points::commands(linked).map(|(command, _)| command.to_owned()).collect();
                    dependency.has_commands = !dependency.commands.is_empty();
                }
                None => lockfile.into_iter().for_each(|lockfile| lockfile.fill_in(manifest, &mut dependency)),
            }
            package.dependencies.push(dependency);
        }
    }
    package.dependencies.sort_by(|left, right| left.name.cmp(&right.name));
    let says_nothing = package.name.is_none() && package.dependencies.is_empty() && package.scripts.is_empty();
    package.owns_no_files = says_nothing && !package.malformed && !manifest.folder().is_empty();
    let mut exported = package.entry_points.iter().filter(|entry| entry.field == "exports").peekable();
    package.sealed = exported.peek().is_some() && exported.all(|entry| !entry.target.contains('*'));
    package
}

/// Where a key of the manifest's own object starts. The same word may be a key deeper in, as in `nx` settings.
fn top_level_key(text: &str, key: &str) -> usize {
    let mut depth = 0;
    let mut in_string = false;
    let mut is_escaped = false;
    let is_key = |&(at, letter): &(usize, char)| {
        let opens = letter == '"' && !in_string && depth == 1;
        match letter {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '"' => in_string = !in_string,
            '{' | '[' if !in_string => depth += 1,
            '}' | ']' if !in_string => depth -= 1,
            _ => {}
        }
        opens
            && text[at + 1..]
                .strip_prefix(key)
                .and_then(|rest| rest.strip_prefix('"'))
                .is_some_and(|rest| rest.trim_start().starts_with(':'))
    };
    text.char_indices().find(is_key).map_or(0, |(at, _)| at)
}
