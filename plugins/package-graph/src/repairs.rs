//! Adds a dependency that is not declared, and removes one that is not used.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use probe_js_project::{package_name, roles};
use probe_sdk::prelude::*;
use probe_sdk::{Patch, Repair};
use probe_slices::import_graph::ImportGraph;
use probe_slices::packages::{DependencyKind, Package, Packages};

use crate::Repository;
use crate::undeclared::UNDECLARED_DEPENDENCY;
use crate::unused::UNUSED_DEPENDENCY;

/// Versions with their operators, or one word: a tag, a path, a URL or a protocol.
const RANGE: &str = r"(?:(?:[<>]=?|[=~^])? *v?[0-9xX*][\w.*+-]*(?: +- +| *\|\| *| +|$))+|[\w@./~][^\s]*";

pub(crate) fn offer(cx: &Context, findings: &[Finding]) -> Result<Vec<Repair>, ProbeError> {
    let (packages, graph) = (cx.slice::<Packages>(Packages::ID)?, cx.slice::<ImportGraph>(ImportGraph::ID)?);
    let (repository, mut repairs) = (Repository::new(&packages, &graph), Vec::new());
    for finding in findings {
        let manifest = finding.owner.as_ref().unwrap_or(&finding.path);
        let Some(index) = packages.packages.iter().position(|package| package.manifest == *manifest) else { continue };
        if finding.rule == UNDECLARED_DEPENDENCY.id {
            repairs.extend(additions(cx, &repository, index, finding)?);
        } else if finding.rule == UNUSED_DEPENDENCY.id {
            // A computed import may load it by a name that the text does not show.
            let may_be_loaded = graph
                .files
                .iter()
                .any(|file| !file.computed_imports.is_empty() && packages.owner(&file.path) == Some(index));
            // An override can stand for a dependency's own range.
            let is_referred_to = cx.read_text(manifest)?.contains(&format!("\"${}\"", finding.subject));
            repairs.push(removal(cx, &packages.packages[index], finding)?.safe(!may_be_loaded && !is_referred_to));
        }
    }
    Ok(repairs)
}

fn field_of(kind: DependencyKind) -> &'static str {
    match kind {
        DependencyKind::Development => "devDependencies",
        DependencyKind::Peer => "peerDependencies",
        DependencyKind::Optional => "optionalDependencies",
        _ => "dependencies",
    }
}

fn removal(cx: &Context, package: &Package, finding: &Finding) -> Result<Repair, ProbeError> {
    let declared = package
        .dependencies
        .iter()
        .filter(|dependency| dependency.name == finding.subject && dependency.kind != DependencyKind::Peer);
    let patches = declared
        .map(|dependency| Patch::remove_key(cx, &package.manifest, &[field_of(dependency.kind), &dependency.name]));
    let label = format!("remove `{}` from {}", finding.subject, package.manifest);
    Ok(Repair::new(finding, "remove-dependency", label, patches.collect::<Result<_, _>>()?))
}

fn additions(
    cx: &Context,
    repository: &Repository<'_>,
    index: usize,
    finding: &Finding,
) -> Result<Vec<Repair>, ProbeError> {
    let (package, name) = (&repository.packages[index], finding.subject.as_str());
    let uses: Vec<_> =
        repository.imports[index].iter().filter(|(_, edge)| package_name(&edge.specifier) == name).collect();
    let is_shipped =
        uses.iter().any(|(file, edge)| !edge.type_only && !roles::is_for_development(repository.within(index, file)));
    let field = if is_shipped { "dependencies" } else { "devDependencies" };

    let mut ranges = ranges_in_use(repository, package, name);
    if ranges.is_empty() && uses.iter().any(|(_, edge)| edge.target.is_some()) {
        ranges.push((link_range(repository), "it is a package of this workspace".to_owned()));
    }
    let add = |range: &str| Patch::set_key(cx, &package.manifest, &[field, name], range).map(|patch| vec![patch]);
    let mut repairs = Vec::new();
    for (range, evidence) in &ranges {
        let label = format!("add `{name}` at {range} to the {field} of {}: {evidence}", package.manifest);
        let kind =
            if ranges.len() == 1 { "add-dependency".to_owned() } else { format!("add-dependency {name}@{range}") };
        repairs.push(Repair::new(finding, &kind, label, add(range)?).safe(ranges.len() == 1));
    }
    let label = format!("add `{name}` to the {field} of {}, at a version that you give", package.manifest);
    let question = format!("Which version of {name}, such as ^1.2.3?");
    repairs.push(
        Repair::new(finding, &format!("add-at-version {name}"), label, add(Repair::ANSWER)?)
            .asking(question)
            .accepting(RANGE),
    );
    Ok(repairs)
}

/// The ranges at which the packages of the same workspace declare `name`, the commonest first.
fn ranges_in_use(repository: &Repository<'_>, package: &Package, name: &str) -> Vec<(String, String)> {
    let workspaces = repository
        .slice
        .workspaces
        .iter()
        .filter(|workspace| workspace.path == package.path || workspace.members.contains(&package.path));
    let members: Vec<&String> =
        workspaces.flat_map(|workspace| workspace.members.iter().chain([&workspace.path])).collect();
    let others = repository
        .packages
        .iter()
        .filter(|other| members.contains(&&other.path) || (members.is_empty() && !roles::is_sample(&other.manifest)));
    let mut users: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for other in others {
        // A peer's range is what it tolerates, and a path counts from its own folder.
        let usable = other.dependencies.iter().filter(|dependency| {
            dependency.name == name
                && dependency.kind != DependencyKind::Peer
                && !["file:", "link:", "portal:", "workspace:.", "."]
                    .iter()
                    .any(|start| dependency.range.starts_with(start))
        });
        usable.for_each(|dependency| users.entry(&dependency.range).or_default().push(other.label()));
    }
    let mut ranges: Vec<_> = users.into_iter().collect();
    ranges.sort_by_key(|(_, users)| Reverse(users.len()));
    let evidence = |users: &[&str]| {
        if users.len() > 1 {
            format!("{} and {} more have that", users[0], users.len() - 1)
        } else {
            format!("{} has that", users[0])
        }
    };
    ranges.into_iter().map(|(range, users)| (range.to_owned(), evidence(&users))).collect()
}

/// How this workspace's packages name each other. npm and classic yarn do not know `workspace:`.
fn link_range(repository: &Repository<'_>) -> String {
    let mut links = repository
        .packages
        .iter()
        .flat_map(|package| &package.dependencies)
        .filter(|dependency| dependency.workspace.is_some());
    let manager = repository.slice.package_manager.as_ref();
    let has_protocol = manager.is_some_and(|manager| {
        matches!(&*manager.name, "pnpm" | "bun")
            || (manager.name == "yarn" && manager.version.as_ref().is_some_and(|version| !version.starts_with("1.")))
    });
    let in_use =
        links.find(|dependency| matches!(&*dependency.range, "*" | "workspace:*" | "workspace:^" | "workspace:~"));
    in_use.map_or(if has_protocol { "workspace:*" } else { "*" }, |dependency| &dependency.range).to_owned()
}
