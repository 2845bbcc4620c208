//! `import-cycles`: the files that load each other at run time.

use std::collections::{BTreeMap, BTreeSet};

use probe_graph::{Edges, Graph};
use probe_sdk::facts::{Cycle, Cycles, Edge, File, IMPORT_CYCLE, ImportPlace, Imports, Loading};
use probe_sdk::prelude::*;
use probe_sdk::{CycleEdge, Silences, text};
use rustc_hash::FxHashMap;

pub struct ImportCyclesProbe;

register!(ImportCyclesProbe);

impl Probe for ImportCyclesProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new("import-cycles", "b", "The files that load each other, and the edges to cut")
            .reads(&[Imports::KIND, Loading::KIND])
            .provides(&[Cycles::KIND])
            .rules(&[IMPORT_CYCLE])
            .follows_moves();
    type Config = NoConfig;
    type Slice = Cycles;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Cycles>, ProbeError> {
        let imports = cx.all::<Imports>()?;
        if imports.files.is_empty() {
            return Ok(Outcome::new(Cycles::default()).skipped("no source files"));
        }
        let loads = loads_on_loops(&imports, &*cx.all::<Loading>()?);
        let all = Loops::new(&imports, &loads);
        let cycles: Vec<Cycle> = all.graph.groups().iter().map(|group| all.describe(group)).collect();
        let reported = Loops::new(&imports, &without_silenced(cx, &imports, &loads));
        let findings: Vec<Finding> = reported.graph.groups().iter().map(|group| reported.finding(group)).collect();

        let files = cycles.iter().map(|cycle| cycle.files.len()).sum();
        let summary = format!("{} of {}", text::count(cycles.len(), "cycle"), text::count(files, "file"));
        Ok(Outcome::new(Cycles { cycles }).summary(summary).findings(findings).gaps(cx.inherited_gaps()))
    }
}

/// A comment silences one import, and not the whole group that it happens to be in.
fn without_silenced<'a>(cx: &Context, imports: &Imports, loads: &[Load<'a>]) -> Vec<Load<'a>> {
    let by_file: Vec<&[Load<'a>]> = loads.chunk_by(|left, right| left.from == right.from).collect();
    let files: Vec<&str> = by_file.iter().map(|loads| imports.files[loads[0].from].path.as_str()).collect();
    let mut kept = Vec::new();
    for ((file, loads), may_silence) in files.iter().zip(by_file).zip(cx.extract(&MaySilence, &files)) {
        let text = if may_silence.unwrap_or(true) { cx.read_text(file).unwrap_or_default() } else { String::new() };
        let silences = cx.silences(file, &text);
        kept.extend(loads.iter().filter(|load| !silences.covers(load.edge.line, IMPORT_CYCLE.id)));
    }
    kept
}

/// Spares the probe a dependency on the whole text of each file that is on a loop.
#[derive(Serialize, Deserialize)]
struct MaySilence;

register_extractor!(MaySilence);

impl Extractor for MaySilence {
    type Facts = bool;

    fn extract(&self, source: &Source<'_>) -> bool {
        Silences::may_be_in(source.text())
    }
}

/// An import that loads with its file. Both files are given by their positions.
#[derive(Clone, Copy)]
struct Load<'a> {
    from: usize,
    to: usize,
    edge: &'a Edge,
}

fn loads_on_loops<'a>(imports: &'a Imports, loading: &Loading) -> Vec<Load<'a>> {
    let places = |list: &[ImportPlace]| -> BTreeSet<(usize, u32, u32)> {
        list.iter().filter_map(|place| Some((imports.position(&place.path)?, place.line, place.column))).collect()
    };
    let erased = places(&loading.erased);
    let kept = places(&loading.kept);
    let positions: FxHashMap<&str, usize> = imports.files.iter().map(|file| &*file.path).zip(0..).collect();
    let loaded = |file: &'a File, edge: &'a Edge| {
        let targets = edge.all_loaded_with(file).filter_map(|target| positions.get(target).copied());
        targets.filter(|&to| !imports.files[to].only_declares)
    };
    let mut emitted = Vec::new();
    let mut edges = Edges::default();
    for (from, file) in imports.files.iter().enumerate() {
        for edge in file.imports.iter().filter(|edge| edge.all_loaded_with(file).next().is_some()) {
            let place = (from, edge.line, edge.column);
            let is_emitted = if edge.type_only { kept.contains(&place) } else { !erased.contains(&place) };
            if is_emitted {
                emitted.push((from, edge));
                edges.add(from, edge.folder(), loaded(file, edge));
            }
        }
    }
    let graph = edges.into_graph(imports.files.len());
    let mut group_of = vec![None; graph.len()];
    for (number, group) in graph.groups().iter().enumerate() {
        for &node in group {
            group_of[node] = Some(number);
        }
    }
    let mut loads = Vec::new();
    for (from, edge) in emitted.into_iter().filter(|&(from, _)| group_of[from].is_some()) {
        let on_its_loops = loaded(&imports.files[from], edge).filter(|&to| group_of[to] == group_of[from]);
        loads.extend(on_its_loops.map(|to| Load { from, to, edge }));
    }
    loads
}

struct Loops<'a> {
    imports: &'a Imports,
    graph: Graph,
    /// The imports between each two files, in the order of the text.
    between: BTreeMap<(usize, usize), Vec<&'a Edge>>,
}

impl<'a> Loops<'a> {
    fn new(imports: &'a Imports, loads: &[Load<'a>]) -> Self {
        let mut between: BTreeMap<(usize, usize), Vec<&Edge>> = BTreeMap::new();
        for load in loads {
            between.entry((load.from, load.to)).or_default().push(load.edge);
        }
        Self { imports, graph: Graph::new(imports.files.len(), between.keys().copied()), between }
    }

    fn path(&self, file: usize) -> &'a str {
        &self.imports.files[file].path
    }

    fn edge(&self, (from, to): (usize, usize)) -> CycleEdge {
        CycleEdge::new(self.path(from), self.path(to), self.between[&(from, to)][0].line)
    }

    /// One entry for each line that must go to part the two files.
    fn every_line(&self, (from, to): (usize, usize)) -> Vec<CycleEdge> {
        let lines: BTreeSet<u32> = self.between[&(from, to)].iter().map(|edge| edge.line).collect();
        lines.into_iter().map(|line| CycleEdge::new(self.path(from), self.path(to), line)).collect()
    }

    fn shortest_loop(&self, group: &[usize]) -> Vec<(usize, usize)> {
        let nodes = self.graph.shortest_loop(group);
        nodes.iter().copied().zip(nodes.iter().copied().cycle().skip(1)).collect()
    }

    fn describe(&self, group: &[usize]) -> Cycle {
        Cycle {
            files: group.iter().map(|&file| self.path(file).into()).collect(),
            shortest_loop: self.shortest_loop(group).into_iter().map(|ends| self.edge(ends)).collect(),
            cut: self.graph.cut(group).into_iter().flat_map(|ends| self.every_line(ends)).collect(),
        }
    }

    fn finding(&self, group: &[usize]) -> Finding {
        let shortest = self.shortest_loop(group);
        let start = self.path(shortest[0].0);
        let import = self.between[&shortest[0]][0];
        let chain: String = shortest.iter().map(|(_, to)| format!(" -> {}", self.path(*to))).collect();
        let others =
            if group.len() > shortest.len() { format!(", in a group of {} files", group.len()) } else { String::new() };
        let files: Vec<&str> = group.iter().map(|&file| self.path(file)).collect();
        Finding::new(&IMPORT_CYCLE, start, format!("files load each other: {start}{chain}{others}"))
            .line(import.line)
            .column(import.column)
            .subject(files.join(" "))
            .edges(self.graph.edges_within(group).map(|ends| self.edge(ends)).collect())
    }
}
