//! Everything that the HTML report shows.

use probe_graph::Graph;
use probe_sdk::facts::Package;
use probe_sdk::facts::Packages;
use probe_sdk::facts::{Edge, Imports, Resolution};
use probe_sdk::{IndexHealth, path};
use serde::Serialize;

use crate::Error;
use crate::check::{self, Check};
use crate::picture::{self, Collapse, Picture};
use crate::queries::{Cycles, Numbered, Types};
use crate::{Answer, Project, View};

/// A repository that is one package is drawn as its folders, as deep as stays below this many.
const MOST_FOLDERS: usize = 120;

#[derive(Serialize)]
pub struct Overview {
    pub name: String,
    pub health: Vec<IndexHealth>,
    pub picture: Picture,
    /// For each of the picture's nodes, the length of the longest way down from it.
    pub levels: Vec<usize>,
    pub paths: Vec<String>,
    /// For each of the source files, which come first among the paths.
    pub imports: Vec<Vec<CompactEdge>>,
    pub cycles: Cycles,
    pub check: Answer<Check>,
}

/// The line; the number of the target's path, or else the specifier; and a word on its kind. A
/// large repository has tens of thousands.
#[derive(Serialize)]
pub struct CompactEdge(u32, serde_json::Value, &'static str);

impl Project {
    pub fn overview(&self) -> Result<Overview, Error> {
        let view = self.now()?;
        let mut check = self.check(&view, &check::Request::default())?;
        check.body.findings.iter_mut().for_each(|finding| (finding.edges, finding.subject) = Default::default());
        let cycles = view.cycles()?;
        let further: Vec<_> = cycles.unseen.iter().filter(|unseen| !check.unseen.contains(unseen)).cloned().collect();
        (check.confidence, check.unseen_total) =
            (check.confidence.min(cycles.confidence), check.unseen_total.max(cycles.unseen_total));
        check.unseen.extend(further);
        let judged = self.registry().probes().filter(|probe| !probe.info.runs_last);
        let judged: Vec<String> = judged.map(|probe| probe.info.id.to_owned()).collect();

        let draw = |collapse| {
            view.picture(&picture::Request { collapse, focus: None, externals: false, types: Types::Follow })
                .map(|answer| answer.body)
        };
        let mut picture = draw(Collapse::Packages)?;
        if !is_a_workspace(&view, &*view.all()?) || picture.nodes.len() < 2 {
            picture = draw(Collapse::Folders(1))?;
            for depth in 2..=3 {
                picture = Some(draw(Collapse::Folders(depth))?)
                    .filter(|deeper| deeper.nodes.len() <= MOST_FOLDERS)
                    .unwrap_or(picture);
            }
        }

        let slice = view.all::<Imports>()?;
        let numbered = Numbered::new(&slice, Types::Follow);
        let compact = |edge: &Edge| {
            // A folder is shown as its members, and a declaration file stands for its implementation.
            let shown = if edge.resolution == Resolution::Folder { usize::MAX } else { 1 };
            let mut targets: Vec<_> =
                edge.targets().take(shown).map(|target| numbered.numbers[target].into()).collect();
            if targets.is_empty() {
                targets.push(edge.specifier.as_str().into());
            }
            targets.into_iter().map(|target| CompactEdge(edge.line, target, remark(edge))).collect::<Vec<_>>()
        };
        Ok(Overview {
            name: self.places().root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            health: view.session().status(&judged)?,
            levels: levels(&picture),
            paths: numbered.paths.iter().map(|path| (*path).to_owned()).collect(),
            imports: slice.files.iter().map(|file| file.imports.iter().flat_map(compact).collect()).collect(),
            picture,
            cycles: cycles.body,
            check,
        })
    }
}

/// Whether a manifest beside some package joins others into a workspace.
fn is_a_workspace(view: &View, packages: &Packages) -> bool {
    let folders = packages.packages.iter().map(Package::folder).chain([""]);
    folders.into_iter().any(|folder| {
        view.registry().languages().any(|language| {
            let files = language.manifests.iter().map(|name| (name, path::child(folder, name)));
            files
                .filter(|(_, file)| view.is_listed(file))
                .any(|(name, file)| (language.is_workspace)(name, &view.text(&file)))
        })
    })
}

/// One word on what is unusual about an edge.
pub fn remark(edge: &Edge) -> &'static str {
    match (edge.resolution, edge.kind) {
        (Resolution::Unresolved, _) => "unresolved",
        _ if edge.type_only => "type",
        (_, probe_sdk::facts::EdgeKind::Mock) => "mock",
        _ if edge.lazy => "lazy",
        _ => "",
    }
}

/// The heaviest links are laid first, and one that would close a loop is left to point up.
fn levels(picture: &Picture) -> Vec<usize> {
    let number = |id: &str| picture.nodes.partition_point(|node| *node.id < *id);
    let mut links: Vec<_> = picture.edges.iter().collect();
    links.sort_by_key(|link| std::cmp::Reverse(link.imports));
    let mut downwards = Graph::new(picture.nodes.len(), []);
    for link in links {
        downwards.add_unless_it_loops(number(&link.from), number(&link.to));
    }
    let mut levels = vec![0; picture.nodes.len()];
    // Without loops, each component is one node, and comes after all that it leads to.
    for from in downwards.components().into_iter().flatten() {
        levels[from] = downwards.successors(from).iter().map(|&to| levels[to] + 1).max().unwrap_or(0);
    }
    levels
}
