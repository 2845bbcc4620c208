//! Adds a dependency that is not declared, and removes one that is not used.

mod ranges;

use probe_sdk::facts::Imports;
use probe_sdk::prelude::*;
use probe_sdk::{Patch, Repair, path};

use self::ranges::RangesInUse;
use crate::package_graph::Repository;
use crate::package_graph::undeclared::UNDECLARED_DEPENDENCY;
use crate::package_graph::unused::UNUSED_DEPENDENCY;
use crate::packages::slice::{DependencyKind, Package, Packages};
use crate::project::{package_name, roles};

/// Versions with their operators, or one word: a tag, a path, a URL or a protocol.
const RANGE: &str = r"(?:(?:[<>]=?|[=~^])? *v?[0-9xX*][\w.*+-]*(?: +- +| *\|\| *| +|$))+|[\w@./~][^\s]*";

pub(crate) fn offer(cx: &Context, findings: &[Finding]) -> Result<Vec<Repair>, ProbeError> {
    let packages = cx.slice::<Packages>(Packages::ID)?;
    let graph = cx.facts_of::<Imports>(crate::import_graph::ID)?;
    let repository = Repository::new(&packages, &graph);
    let is_unseen_manifest =
        |spot: &Diagnostic| spot.path.as_deref().is_none_or(|file| !path::file_name(file).contains("lock"));
    let mut adder = Adder {
        cx,
        ranges: RangesInUse::new(&repository),
        link_range: link_range(&repository),
        has_all_manifests: !cx.blind_spots_of(Packages::ID)?.iter().any(is_unseen_manifest),
        repository: &repository,
    };
    let mut repairs = Vec::new();
    for finding in findings {
        let manifest = finding.owner.as_ref().unwrap_or(&finding.path);
        let Ok(index) = packages.packages.binary_search_by(|package| package.manifest.cmp(manifest)) else { continue };
        if finding.rule == UNDECLARED_DEPENDENCY.id {
            repairs.extend(adder.additions(index, finding)?);
        } else if finding.rule == UNUSED_DEPENDENCY.id {
            repairs.push(removal(cx, &packages.packages[index], finding)?);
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

/// It is never safe: a tool may load a dependency in a way that no file shows.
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

struct Adder<'a> {
    cx: &'a Context,
    repository: &'a Repository<'a>,
    ranges: RangesInUse<'a>,
    link_range: String,
    /// If not, a manifest that was not seen may have another range.
    has_all_manifests: bool,
}

impl<'a> Adder<'a> {
    fn additions(&mut self, index: usize, finding: &'a Finding) -> Result<Vec<Repair>, ProbeError> {
        let cx = self.cx;
        let repository = self.repository;
        let package = &repository.packages[index];
        let name = finding.subject.as_str();
        let uses: Vec<_> =
            repository.imports[index].iter().filter(|(_, edge)| package_name(&edge.specifier) == name).collect();
        let is_shipped = uses
            .iter()
            .any(|(file, edge)| !edge.type_only && !roles::is_for_development(repository.within(index, file)));
        let field = if is_shipped { "dependencies" } else { "devDependencies" };

        let mut ranges = self.ranges.of(package, name).to_vec();
        if ranges.is_empty() && uses.iter().any(|(_, edge)| edge.target.is_some()) {
            ranges.push((self.link_range.clone(), "it is a package of this workspace".to_owned()));
        }
        let add = |range: &str| Patch::set_key(cx, &package.manifest, &[field, name], range).map(|patch| vec![patch]);
        let mut repairs = Vec::new();
        // A range whose credential is masked would not install.
        for (range, evidence) in ranges.iter().filter(|(range, _)| !range.contains("***")) {
            let label = format!("add `{name}` at {range} to the {field} of {}: {evidence}", package.manifest);
            let kind =
                if ranges.len() == 1 { "add-dependency".to_owned() } else { format!("add-dependency {name}@{range}") };
            repairs.push(
                Repair::new(finding, &kind, label, add(range)?).safe(ranges.len() == 1 && self.has_all_manifests),
            );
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
