//! `go-cycles`: which loops of the import graph a real build has, and the loops that a package's own tests close.

use std::collections::{BTreeMap, BTreeSet};

use probe_graph::Graph;
use probe_sdk::facts::{Cycle, Cycles, Edge, IMPORT_CYCLE, ImportPlace, Imports, Loading, Resolution};
use probe_sdk::prelude::*;
use probe_sdk::{CycleEdge, path, text};

use crate::constraint::Constraint;
use crate::folders::{self, Folders, GoFile};
use crate::modules::Modules;
use crate::targets::{self, Tags, Target};
use crate::{GRAMMAR, GoImports};

pub struct GoCycles;

register!(GoCycles);

impl Probe for GoCycles {
    const INFO: ProbeInfo =
        ProbeInfo::new("go-cycles", "b", "The Go import cycles that no build has, or that only a test has")
            .part_of(GoImports::INFO.id)
            .requires(&[GoImports::INFO.id])
            .grammars(&[GRAMMAR])
            .provides(&[Loading::KIND, Cycles::KIND])
            .rules(&[IMPORT_CYCLE])
            .follows_moves();
    type Config = NoConfig;
    type Slice = Loading;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Loading>, ProbeError> {
        let imports = cx.facts_of::<Imports>(GoImports::INFO.id)?;
        let mut slice = Loading::default();
        if imports.files.is_empty() {
            return Ok(Outcome::new(slice).skipped("no Go files"));
        }
        let folders = folders::read(cx);
        let modules = Modules::read(cx);
        let is_listed: Vec<bool> = folders.keys().map(|name| folders::is_listed_by_go(name, &modules)).collect();
        let links = links_on_loops(&imports, &folders);

        let mut on_real_loops = BTreeSet::new();
        let mut loops_of_tests = BTreeMap::new();
        for build in distinct_builds(&links) {
            let (tests, sources): (Vec<&Link<'_>>, _) = build.into_iter().partition(|link| link.is_of_a_test);
            let graph = graph_of(folders.len(), &sources);
            for group in graph.groups().iter().filter(|group| group.iter().any(|&folder| is_listed[folder])) {
                let is_inside = |folder| group.binary_search(&folder).is_ok();
                let inside = sources.iter().filter(|link| is_inside(link.from) && is_inside(link.to));
                on_real_loops.extend(inside.map(|link| link.place()));
            }
            for test in tests.into_iter().filter(|test| is_listed[test.from]) {
                if let Some(found) = loop_of_test(test, &graph, &sources) {
                    loops_of_tests.entry(test.place()).or_insert(found);
                }
            }
        }

        for link in links.iter().filter(|link| !link.is_of_a_test && !on_real_loops.contains(&link.place())) {
            slice.erased.push(ImportPlace::of(link.file.path, link.edge));
        }
        let mut findings = Vec::new();
        let mut cycles = Vec::new();
        for steps in loops_of_tests.values() {
            let cycle = cycle_of(steps);
            findings.push(finding(steps[0], &cycle));
            cycles.push(cycle);
        }
        cycles.sort_by(|left, right| left.files.cmp(&right.files));
        let summary = format!("{} in tests", text::count(cycles.len(), "cycle"));
        Ok(Outcome::new(slice).provide(Cycles { cycles }).summary(summary).findings(findings))
    }
}

/// An import by a file that is compiled into its folder's package. Both folders are given by their positions.
struct Link<'a> {
    from: usize,
    to: usize,
    file: &'a GoFile<'a>,
    edge: &'a Edge,
    is_of_a_test: bool,
}

impl<'a> Link<'a> {
    fn place(&self) -> (&'a str, u32, u32) {
        (self.file.path, self.edge.line, self.edge.column)
    }
}

fn graph_of(folders: usize, links: &[&Link<'_>]) -> Graph {
    Graph::new(folders, links.iter().map(|link| (link.from, link.to)))
}

/// The links that would be on a loop if one build took in every file.
fn links_on_loops<'a>(imports: &'a Imports, folders: &'a Folders<'a>) -> Vec<Link<'a>> {
    let names: Vec<&str> = folders.keys().copied().collect();
    let mut links = Vec::new();
    for (from, folder) in folders.values().enumerate() {
        for file in &folder.files {
            let is_of_a_test = folder.has_inner_test(file);
            let Some(resolved) = imports.file(file.path).filter(|found| found.is_folder_member || is_of_a_test) else {
                continue;
            };
            for edge in resolved.imports.iter().filter(|edge| edge.resolution == Resolution::Folder) {
                if let Ok(to) = names.binary_search(&path::unshown(edge.target.as_deref().unwrap_or_default())) {
                    links.push(Link { from, to, file, edge, is_of_a_test });
                }
            }
        }
    }
    let mut component_of = vec![0; names.len()];
    for (number, component) in graph_of(names.len(), &Vec::from_iter(&links)).components().iter().enumerate() {
        for &folder in component {
            component_of[folder] = number;
        }
    }
    links.retain(|link| component_of[link.from] == component_of[link.to]);

    // A package's tests are not part of what others import, so a loop has at most one test.
    let sources: Vec<&Link<'_>> = links.iter().filter(|link| !link.is_of_a_test).collect();
    let importers = graph_of(names.len(), &sources).reversed();
    let mut leading_to = BTreeMap::new();
    links.retain(|link| {
        let search = || importers.search([link.from], usize::MAX, |_| true);
        !link.is_of_a_test || leading_to.entry(link.from).or_insert_with(search).parent(link.to).is_some()
    });
    links
}

/// The links of each build that differs from the others: for each platform, with no tags or with those that one file names.
fn distinct_builds<'l, 'a>(links: &'l [Link<'a>]) -> Vec<Vec<&'l Link<'a>>> {
    let constraints: BTreeSet<&Constraint> = links.iter().filter_map(|link| link.file.constraint.as_ref()).collect();
    let mut tag_sets = BTreeSet::from([Tags::new()]);
    tag_sets.extend(constraints.iter().flat_map(|constraint| targets::tags_to_try(constraint)));
    let mut outcomes = BTreeSet::<BTreeSet<&Constraint>>::new();
    for target in tag_sets.iter().flat_map(Target::all_with) {
        outcomes.insert(constraints.iter().copied().filter(|constraint| target.satisfies(constraint)).collect());
    }
    let mut builds = Vec::new();
    for met in outcomes {
        let is_built = |link: &&Link<'_>| link.file.constraint.as_ref().is_none_or(|own| met.contains(own));
        // Nothing can import a program, so no loop leads through one.
        let can_loop = |link: &&Link<'_>| link.is_of_a_test || !link.file.is_of_a_program();
        builds.push(links.iter().filter(is_built).filter(can_loop).collect());
    }
    builds
}

/// The imports from a test back to its own package, with the test's first.
fn loop_of_test<'l, 'a>(test: &'l Link<'a>, graph: &Graph, sources: &[&'l Link<'a>]) -> Option<Vec<&'l Link<'a>>> {
    let folders = graph.search([test.to], usize::MAX, |_| true).chain_to(test.from)?;
    let mut steps = vec![test];
    for pair in folders.windows(2) {
        steps.push(sources.iter().find(|link| link.from == pair[0] && link.to == pair[1])?);
    }
    Some(steps)
}

fn cycle_of(steps: &[&Link<'_>]) -> Cycle {
    let mut cycle = Cycle::default();
    for (index, step) in steps.iter().enumerate() {
        let next = steps[(index + 1) % steps.len()];
        cycle.files.push(step.file.path.to_owned());
        cycle.shortest_loop.push(CycleEdge::new(step.file.path, next.file.path, step.edge.line));
    }
    cycle.files.sort();
    cycle.cut = cycle.shortest_loop[..1].to_vec();
    cycle
}

fn finding(test: &Link<'_>, cycle: &Cycle) -> Finding {
    let start = test.file.path;
    let chain: String = cycle.shortest_loop.iter().map(|edge| format!(" -> {}", edge.to)).collect();
    let package = &test.file.header.package;
    let message = format!(
        "files load each other: {start}{chain}, since this test is part of the package {package}; move it to the package {package}_test"
    );
    Finding::new(&IMPORT_CYCLE, start, message)
        .line(test.edge.line)
        .column(test.edge.column)
        .subject(cycle.files.join(" "))
        .edges(cycle.shortest_loop.clone())
}
