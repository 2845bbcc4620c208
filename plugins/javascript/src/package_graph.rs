//! `package-graph`: how the repository's packages depend on each other, as declared and as imported.

mod cycles;
mod mentions;
mod partly_seen;
mod repairs;
pub mod slice;
mod tools;
mod undeclared;
mod unused;

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Edge, Imports, Resolution};
use probe_sdk::prelude::*;
use probe_sdk::{History, Repair, text};

use crate::package_graph::partly_seen::PartlySeen;
use crate::package_graph::slice::{PackageEdge, PackageGraph, PackageNode};
use crate::packages::slice::{Package, Packages};
use crate::project::roles;

pub struct PackageGraphProbe;

register!(PackageGraphProbe);

#[derive(Default, Serialize, Deserialize, JsonSchema, Validate)]
pub struct Config {
    /// Dependencies never to report as unused or undeclared. A name may end in `*`.
    #[garde(inner(length(min = 1)))]
    ignore_dependencies: Vec<String>,
}

impl Config {
    fn ignores(&self, name: &str) -> bool {
        self.ignore_dependencies
            .iter()
            .any(|ignored| ignored.strip_suffix('*').map_or(ignored == name, |start| name.starts_with(start)))
    }
}

/// By the indices of the two packages.
type Edges = BTreeMap<(usize, usize), PackageEdge>;

/// The packages, and every import by the package that makes it.
struct Repository<'a> {
    slice: &'a Packages,
    packages: &'a [Package],
    by_folder: BTreeMap<&'a str, usize>,
    imports: Vec<Vec<(&'a str, &'a Edge)>>,
}

impl<'a> Repository<'a> {
    fn new(packages: &'a Packages, graph: &'a Imports) -> Self {
        let by_folder =
            packages.packages.iter().enumerate().map(|(index, package)| (package.folder(), index)).collect();
        let mut repository = Self {
            slice: packages,
            packages: &packages.packages,
            by_folder,
            imports: vec![Vec::new(); packages.packages.len()],
        };
        for file in &graph.files {
            if let Some(owner) = packages.owner(&file.path) {
                repository.imports[owner].extend(file.imports.iter().map(|edge| (file.path.as_str(), edge)));
            }
        }
        repository
    }

    /// The path of `file` within its package.
    fn within<'f>(&self, package: usize, file: &'f str) -> &'f str {
        file[self.packages[package].folder().len()..].trim_start_matches('/')
    }

    fn edges(&self) -> Edges {
        let mut edges = Edges::new();
        for (from, package) in self.packages.iter().enumerate() {
            for dependency in &package.dependencies {
                if let Some(&to) = dependency
                    .workspace
                    .as_deref()
                    .and_then(|folder| self.by_folder.get(if folder == "." { "" } else { folder }))
                {
                    edges.entry((from, to)).or_default().declared.push(dependency.kind);
                }
            }
            for (file, import) in &self.imports[from] {
                let Some(to) =
                    import.target.as_deref().and_then(|target| self.slice.owner(target)).filter(|&to| to != from)
                else {
                    continue;
                };
                let is_shipped =
                    !roles::is_for_development(self.within(from, file)) && !crate::syntax::is_declaration_file(file);
                let edge = edges.entry((from, to)).or_default();
                edge.imports += 1;
                edge.runtime_imports += usize::from(is_shipped && !import.type_only);
            }
        }
        edges.retain(|(from, to), _| from != to);
        for (&(from, to), edge) in &mut edges {
            let from = &self.packages[from];
            let to = &self.packages[to];
            edge.from = from.label().to_owned();
            edge.to = to.label().to_owned();
            edge.from_path = from.path.clone();
            edge.to_path = to.path.clone();
        }
        edges
    }
}

impl Probe for PackageGraphProbe {
    const INFO: ProbeInfo = ProbeInfo::new(
        PackageGraph::ID,
        "b",
        "How the workspace packages depend on each other, as declared and as imported",
    )
    .requires(&[Packages::ID, crate::import_graph::ID])
    .rules(&[cycles::PACKAGE_CYCLE, undeclared::UNDECLARED_DEPENDENCY, unused::UNUSED_DEPENDENCY])
    .follows_moves();
    type Config = Config;
    type Slice = PackageGraph;

    fn run(cx: &Context, config: &Config) -> Result<Outcome<PackageGraph>, ProbeError> {
        let packages = cx.slice::<Packages>(Packages::ID)?;
        let graph = cx.facts_of::<Imports>(crate::import_graph::ID)?;
        let mut slice = PackageGraph::default();
        if packages.packages.is_empty() {
            return Ok(Outcome::new(slice).skipped("no package.json"));
        }
        let repository = Repository::new(&packages, &graph);
        let edges = repository.edges();
        let (cycles, mut findings) = cycles::find(&repository, &edges);
        let mut partly_seen = PartlySeen::find(cx, &repository, &graph)?;
        findings.extend(undeclared::find(cx, &repository, config, &partly_seen.under_unseen_configs));
        findings.extend(unused::find(cx, &repository, &edges, config, &mut partly_seen));

        for (package, imports) in packages.packages.iter().zip(&repository.imports) {
            let external = imports
                .iter()
                .filter(|(_, edge)| edge.resolution == Resolution::Package)
                .filter_map(|(_, edge)| edge.package.as_ref());
            slice.packages.push(PackageNode {
                name: package.label().to_owned(),
                path: package.path.clone(),
                external_imports: external.collect::<BTreeSet<_>>().into_iter().cloned().collect(),
            });
        }
        slice.edges = edges.into_values().collect();
        slice.cycles = cycles;
        slice.edges.sort_by(|left, right| (&left.from_path, &left.to_path).cmp(&(&right.from_path, &right.to_path)));

        let summary = format!("{}, {}", text::count(slice.edges.len(), "edge"), text::count(findings.len(), "finding"));
        Ok(Outcome::new(slice)
            .summary(summary)
            .findings(findings)
            .notes(partly_seen.blind_spots(&repository))
            .gaps(cx.inherited_gaps()))
    }

    fn repairs(cx: &Context, _: &Config, findings: &[Finding], _: &History<'_>) -> Result<Vec<Repair>, ProbeError> {
        repairs::offer(cx, findings)
    }
}
