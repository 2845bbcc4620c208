//! The import graph at a size that can be drawn.

use std::collections::{BTreeMap, BTreeSet};

use probe_graph::Graph;
use probe_sdk::facts::{Edge, Imports, Packages};
use probe_sdk::path;
use serde::Serialize;

use crate::blind_spots::in_graph::GraphBlindSpots;
use crate::blind_spots::{BlindSpots, languages};
use crate::queries::{Numbered, Types};
use crate::{Answer, Error, Listing, View};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Collapse {
    Files,
    /// To the folders this many levels below the root, or to each file's own.
    Folders(usize),
    Packages,
}

#[derive(Debug, Clone)]
pub struct Request {
    pub collapse: Collapse,
    /// Only this file, and what is at most so many imports above or below it.
    pub focus: Option<(String, usize)>,
    /// Also the packages from outside the repository.
    pub externals: bool,
    pub types: Types,
}

#[derive(Debug, Serialize)]
pub struct Picture {
    pub nodes: Vec<Node>,
    pub edges: Vec<Link>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Node {
    /// A path, or for an outside package `package:` and its name.
    pub id: String,
    pub label: String,
    /// `file`, `folder`, `package` or `external`.
    pub kind: &'static str,
    pub files: usize,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub focus: bool,
}

#[derive(Debug, Serialize)]
pub struct Link {
    pub from: String,
    pub to: String,
    pub imports: usize,
    /// Whether all of those are marked as types only.
    pub type_only: bool,
    /// Whether it lies on a loop of links that are not `type_only`.
    pub on_loop: bool,
}

impl Listing for Picture {
    fn count(&self) -> usize {
        self.nodes.len()
    }

    /// Keeps the nodes with the most links.
    fn cut(&mut self, limit: usize) -> bool {
        let mut degrees: BTreeMap<&str, usize> =
            self.nodes.iter().map(|node| (&*node.id, if node.focus { usize::MAX / 2 } else { 0 })).collect();
        self.edges.iter().flat_map(|link| [&link.from, &link.to]).for_each(|end| *degrees.entry(end).or_default() += 1);
        let mut ranked: Vec<_> = degrees.into_iter().collect();
        ranked.sort_by_key(|(_, degree)| std::cmp::Reverse(*degree));
        let dropped: BTreeSet<String> = ranked.into_iter().skip(limit).map(|(id, _)| id.to_owned()).collect();
        self.nodes.retain(|node| !dropped.contains(&node.id));
        self.edges.retain(|link| !dropped.contains(&link.from) && !dropped.contains(&link.to));
        !dropped.is_empty()
    }
}

impl View {
    pub fn picture(&self, request: &Request) -> Result<Answer<Picture>, Error> {
        let focus =
            request.focus.as_ref().map(|(file, depth)| Ok::<_, Error>((self.file(file)?, *depth))).transpose()?;
        let slice = self.all::<Imports>()?;
        let packages = (request.collapse == Collapse::Packages).then(|| self.all::<Packages>()).transpose()?;
        let numbered = Numbered::new(&slice, request.types);
        let shown: BTreeSet<&str> = match focus {
            None => numbered.paths.iter().copied().collect(),
            Some((file, depth)) => {
                let around = [numbered.graph.reversed(), numbered.graph.clone()]
                    .map(|graph| graph.search(numbered.numbers.get(file).copied(), depth, |_| true));
                around
                    .iter()
                    .flat_map(|reached| &reached.order)
                    .map(|(node, _)| numbered.paths[*node])
                    .chain([file])
                    .collect()
            }
        };

        let mut nodes: BTreeMap<String, Node> = BTreeMap::new();
        let mut node_of = BTreeMap::new();
        for &file in &shown {
            let (id, label, kind) = group(file, request.collapse, packages.as_deref());
            let node = nodes.entry(id.to_owned()).or_insert_with(|| Node {
                id: id.to_owned(),
                label: label.to_owned(),
                kind,
                files: 0,
                focus: false,
            });
            node.files += 1;
            node.focus |= focus.is_some_and(|(focus, _)| focus == file);
            node_of.insert(file, id);
        }
        let nodes_behind = |edge: &Edge| {
            let mut nodes: Vec<&str> = edge.targets().filter_map(|target| node_of.get(target)).copied().collect();
            nodes.dedup();
            nodes
        };
        let mut behind_folders: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        let mut links: BTreeMap<(String, String), (usize, bool)> = BTreeMap::new();
        for file in slice.files.iter().filter(|file| shown.contains(&*file.path)) {
            for edge in file.imports.iter().filter(|edge| request.types.admits(edge)) {
                let outside = edge.module().filter(|_| request.externals && edge.target.is_none()).map(|name| {
                    let node = Node {
                        id: format!("package:{name}"),
                        label: name.into(),
                        kind: "external",
                        files: 0,
                        focus: false,
                    };
                    nodes.entry(node.id.clone()).or_insert(node).id.clone()
                });
                let from = node_of[&*file.path];
                let inside = match edge.folder() {
                    Some(folder) => behind_folders.entry(folder).or_insert_with(|| nodes_behind(edge)).clone(),
                    None => nodes_behind(edge),
                };
                let inside = inside.into_iter().map(str::to_owned);
                for to in inside.chain(outside).filter(|to| to != from || request.collapse == Collapse::Files) {
                    let (imports, type_only) = links.entry((from.to_owned(), to)).or_insert((0, true));
                    *imports += 1;
                    *type_only = *type_only && edge.type_only;
                }
            }
        }

        let numbers: BTreeMap<&String, usize> = nodes.keys().zip(0..).collect();
        let loading =
            links.iter().filter(|(_, (_, type_only))| !type_only).map(|((from, to), _)| (numbers[from], numbers[to]));
        let graph = Graph::new(nodes.len(), loading);
        let on_loops: BTreeSet<(usize, usize)> =
            graph.groups().iter().flat_map(|group| graph.edges_within(group)).collect();
        let link = |((from, to), (imports, type_only))| Link {
            on_loop: on_loops.contains(&(numbers[&from], numbers[&to])),
            from,
            to,
            imports,
            type_only,
        };
        let edges = links.into_iter().map(link).collect();
        let in_graph = GraphBlindSpots::new(self, &slice)?;
        let mut unseen = BlindSpots::default();
        if let Some((file, _)) = focus {
            let sources: Vec<_> = shown.iter().filter_map(|file| slice.file(file)).collect();
            unseen.add(languages::of_file(self, &slice, file));
            unseen.merge(in_graph.of_imports(&sources));
            // A computed import may be in both, and is not to be counted twice.
            unseen.unlisted = 0;
            unseen.merge(in_graph.of_importers(&[&[file], &Vec::from_iter(shown)[..]].concat()));
        } else {
            unseen.merge(in_graph.of_everything());
            unseen.add(languages::of_repository(self));
        }
        Ok(unseen.answer(self, Picture { nodes: nodes.into_values().collect(), edges }))
    }
}

/// The id, label and kind of the node that stands for `file`.
pub(crate) fn group<'a>(
    file: &'a str,
    collapse: Collapse,
    packages: Option<&'a Packages>,
) -> (&'a str, &'a str, &'static str) {
    match collapse {
        Collapse::Files => (file, file, "file"),
        Collapse::Folders(depth) => {
            let folder = file
                .match_indices('/')
                .nth(depth.saturating_sub(1))
                .map_or(path::parent(file), |(slash, _)| &file[..slash]);
            let folder = if folder.is_empty() { "." } else { folder };
            (folder, folder, "folder")
        }
        Collapse::Packages => {
            let owner = packages.and_then(|packages| Some(&packages.packages[packages.owner(file)?]));
            owner.map_or((".", ".", "folder"), |package| (&package.path, package.label(), "package"))
        }
    }
}
