//! `import-cycles`: the files that load each other at run time.

mod loading;
mod repairs;
mod syntax;

use std::collections::{BTreeMap, BTreeSet};

use probe_graph::Graph;
use probe_sdk::prelude::*;
use probe_sdk::{CycleEdge, Grammar, History, Repair, text};
use probe_slices::exports::Exports;
use probe_slices::import_cycles::{Cycle, ImportCycles};
use probe_slices::import_graph::ImportGraph;
use probe_slices::ts_projects::TsProjects;

use crate::loading::{Load, Modules};

const IMPORT_CYCLE: Rule = Rule::new("import-cycle", Severity::Error, "Files load each other at run time");

pub struct ImportCyclesProbe;

register!(ImportCyclesProbe);

impl Probe for ImportCyclesProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new(ImportCycles::ID, "b", "The files that load each other, and the edges to cut")
            .requires(&[ImportGraph::ID, Exports::ID, TsProjects::ID])
            .grammars(&[Grammar::TYPESCRIPT, Grammar::TSX])
            .rules(&[IMPORT_CYCLE]);
    type Config = NoConfig;
    type Slice = ImportCycles;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<ImportCycles>, ProbeError> {
        let (modules, mut slice) = (Modules::read(cx)?, ImportCycles::default());
        if modules.graph.files.is_empty() {
            return Ok(Outcome::new(slice).skipped("no TypeScript or JavaScript files"));
        }
        let mut loads = modules.loads_in_cycles(cx);
        let all = Cycles::new(&modules, &loads);
        slice.cycles = all.graph.groups().iter().map(|group| all.describe(group)).collect();

        // A comment silences one import, and not the whole group that it happens to be in.
        let mut silenced = BTreeSet::new();
        for same_file in loads.chunk_by(|left, right| left.from == right.from) {
            let (from, file) = (same_file[0].from, modules.path(same_file[0].from));
            let text = cx.read_text(file).unwrap_or_default();
            let silences = probe_js_syntax::silences(file, &text);
            let lines = same_file.iter().map(|load| load.edge.line);
            silenced.extend(lines.filter(|&line| silences.covers(line, IMPORT_CYCLE.id)).map(|line| (from, line)));
        }
        loads.retain(|load| !silenced.contains(&(load.from, load.edge.line)));
        let reported = Cycles::new(&modules, &loads);
        let findings: Vec<Finding> = reported.graph.groups().iter().map(|group| reported.finding(group)).collect();

        let files = slice.cycles.iter().map(|cycle| cycle.files.len()).sum();
        let summary = format!("{} of {}", text::count(slice.cycles.len(), "cycle"), text::count(files, "file"));
        Ok(Outcome::new(slice).summary(summary).findings(findings).gaps(cx.inherited_gaps()))
    }

    fn repairs(cx: &Context, _: &NoConfig, findings: &[Finding], _: &History<'_>) -> Result<Vec<Repair>, ProbeError> {
        repairs::offer(cx, findings)
    }
}

struct Cycles<'a> {
    modules: &'a Modules,
    graph: Graph,
    /// The first import between each two files.
    first: BTreeMap<(usize, usize), &'a Load<'a>>,
}

impl<'a> Cycles<'a> {
    fn new(modules: &'a Modules, loads: &'a [Load<'a>]) -> Self {
        let first: BTreeMap<_, _> = loads.iter().rev().map(|load| ((load.from, load.to), load)).collect();
        Self { modules, graph: Graph::new(modules.graph.files.len(), first.keys().copied()), first }
    }

    fn edge(&self, (from, to): (usize, usize)) -> CycleEdge {
        CycleEdge::new(self.modules.path(from), self.modules.path(to), self.first[&(from, to)].edge.line)
    }

    fn shortest_loop(&self, group: &[usize]) -> Vec<(usize, usize)> {
        let nodes = self.graph.shortest_loop(group);
        nodes.iter().copied().zip(nodes.iter().copied().cycle().skip(1)).collect()
    }

    fn describe(&self, group: &[usize]) -> Cycle {
        let mut cycle = Cycle::default();
        cycle.files = group.iter().map(|&file| self.modules.path(file).to_owned()).collect();
        cycle.shortest_loop = self.shortest_loop(group).into_iter().map(|ends| self.edge(ends)).collect();
        cycle.cut = self.graph.cut(group).into_iter().map(|ends| self.edge(ends)).collect();
        cycle
    }

    fn finding(&self, group: &[usize]) -> Finding {
        let shortest = self.shortest_loop(group);
        let (start, import) = (self.modules.path(shortest[0].0), self.first[&shortest[0]].edge);
        let chain: String = shortest.iter().map(|(_, to)| format!(" -> {}", self.modules.path(*to))).collect();
        let others =
            if group.len() > shortest.len() { format!(", in a group of {} files", group.len()) } else { String::new() };
        let files: Vec<&str> = group.iter().map(|&file| self.modules.path(file)).collect();
        Finding::new(&IMPORT_CYCLE, start, format!("files load each other: {start}{chain}{others}"))
            .line(import.line)
            .column(import.column)
            .subject(files.join(" "))
            .edges(self.graph.edges_within(group).map(|ends| self.edge(ends)).collect())
    }
}
