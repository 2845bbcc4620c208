//! `packages`: the package manager, the workspaces, and each package's scripts, entry points and dependencies.

mod entry_points;
mod lockfile;
mod tree;
mod yarn;

use std::collections::BTreeMap;

use probe_js_project::documents::entries;
use probe_js_project::{DEPENDENCY_FIELDS, Layout, Manifest, Reach};
use probe_sdk::prelude::*;
use probe_sdk::rayon::prelude::*;
use probe_sdk::{BlindSpotKind, path, text};
use probe_slices::packages::{Dependency, DependencyKind, Package, PackageManager, Packages, Workspace};

use crate::lockfile::{LOCKFILES, Lockfile};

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
            let mut described = Workspace::default();
            (described.path, described.patterns) = (shown(&workspace.root), workspace.patterns.clone());
            described.members = manifests.members(workspace).map(|member| shown(member.folder())).collect();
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
        slice.packages = manifests.all().par_iter().map(package).collect();

        let declared = manifests.in_folder("").and_then(declared_manager);
        let name = declared.map(|(name, _)| name).or(chosen.get("").map(|(_, rank, _)| LOCKFILES[*rank].1));
        slice.package_manager = name.or(cx.resolve("pnpm-workspace.yaml").map(|_| "pnpm")).map(|name| {
            let mut manager = PackageManager::default();
            (manager.name, manager.version) = (name.to_owned(), declared.map(|(_, version)| version.to_owned()));
            manager.lockfile = lockfiles.get("").map(|lockfile| lockfile.path.clone());
            manager
        });

        let manager = slice.package_manager.as_ref().map(|manager| format!(", {}", manager.name)).unwrap_or_default();
        let summary = format!("{}{manager}", text::count(slice.packages.len(), "package"));
        let faults = lockfiles.into_values().filter_map(|lockfile| lockfile.fault).map(only_about_itself);
        Ok(Outcome::new(slice).summary(summary).gaps(manifests.faults().to_vec()).gaps(faults))
    }
}

/// A lockfile configures nothing, so its fault casts no doubt on the files around it.
fn only_about_itself(fault: Diagnostic) -> Diagnostic {
    let kind = fault.blind_kind().unwrap_or(BlindSpotKind::Malformed);
    fault.blind(kind).scope(Vec::<String>::new())
}

fn shown(folder: &str) -> String {
    if folder.is_empty() { ".".to_owned() } else { folder.to_owned() }
}

/// The name and version in `"packageManager": "pnpm@9.1.0+sha512..."`.
fn declared_manager(manifest: &Manifest) -> Option<(&str, &str)> {
    manifest.json["packageManager"].as_str()?.split('+').next()?.split_once('@')
}

fn describe(cx: &Context, layout: &Layout, manifest: &Manifest, lockfile: Option<&Lockfile>) -> Package {
    let mut package = Package::default();
    package.name = manifest.name().map(str::to_owned);
    package.version = manifest.json["version"].as_str().map(str::to_owned);
    (package.path, package.manifest) = (shown(manifest.folder()), manifest.path.clone());
    (package.private, package.malformed) = (manifest.json["private"] == true, manifest.is_broken);
    package.lockfile = lockfile.map(|lockfile| lockfile.path.clone());
    package.scripts = entries(&manifest.json["scripts"])
        .filter_map(|(name, command)| Some((name.clone(), command.as_str()?.to_owned())))
        .collect();
    package.entry_points = entry_points::of(cx, layout, manifest);

    let text = cx.read_text(&manifest.path).unwrap_or_default();
    let mut positions = text::Positions::new(&text);
    for (field, kind) in DEPENDENCY_FIELDS.into_iter().zip(KINDS) {
        let mut offset = top_level_key(&text, field);
        for (name, range) in entries(&manifest.json[field]) {
            offset += text[offset..].find(&format!("\"{name}\"")).unwrap_or(0);
            let mut dependency = Dependency::default();
            (dependency.name, dependency.kind, dependency.line) = (name.clone(), kind, positions.at(offset).0);
            dependency.range = range.as_str().unwrap_or_default().to_owned();
            match layout.manifests.linked(manifest.folder(), name) {
                Some(linked) => {
                    dependency.workspace = Some(shown(linked.folder()));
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
    package
}

/// Where a key of the manifest's own object starts. The same word may be a key deeper in, as in `nx` settings.
fn top_level_key(text: &str, key: &str) -> usize {
    let (mut depth, mut in_string, mut is_escaped) = (0, false, false);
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
