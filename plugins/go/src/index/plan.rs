//! What the indexer is given for some tasks. indexer/main.go describes the format.

use std::collections::BTreeMap;

use probe_graph::Graph;
use probe_sdk::prelude::*;
use probe_sdk::rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::packages::Packages;
use crate::outline::Outline;

type Span = [usize; 2];

pub(super) struct Plan {
    pub(super) json: Vec<u8>,
    /// The outlines and the texts of the tasks, one after the other.
    pub(super) texts: String,
    by_task: FxHashMap<usize, Span>,
}

#[derive(Serialize)]
struct PlannedPackage<'a> {
    namespace: &'a str,
    name: &'a str,
    /// There are none if no task needs the package.
    files: Vec<PlannedFile>,
    imports: BTreeMap<&'a str, i64>,
}

#[derive(Serialize)]
struct PlannedFile {
    outline: Span,
    task: Option<usize>,
    text: Span,
}

impl Plan {
    pub(super) fn text_of(&self, task: usize) -> Option<&str> {
        self.by_task.get(&task).map(|&[start, end]| &self.texts[start..end])
    }

    fn add(&mut self, text: &str) -> Span {
        self.texts += text;
        [self.texts.len() - text.len(), self.texts.len()]
    }
}

pub(super) fn of(cx: &Context, packages: &Packages<'_>, tasks: &[usize]) -> Result<Plan, ProbeError> {
    let task_of: FxHashMap<usize, usize> = tasks.iter().map(|&task| (packages.tasks[task].0, task)).collect();
    let needed = needed_by(packages, tasks);
    let mut sources: Vec<usize> = needed.iter().flat_map(|&package| &packages.all[package].files).copied().collect();
    sources.sort_unstable();
    sources.dedup();
    let read = |&source: &usize| {
        let text = cx.read_text(packages.sources[source].content())?;
        Ok((source, Outline::of(&text).text, Some(text).filter(|_| task_of.contains_key(&source))))
    };
    let texts: Vec<(usize, String, Option<String>)> = sources.par_iter().map(read).collect::<Result<_, ReadError>>()?;

    let mut plan = Plan { json: Vec::new(), texts: String::new(), by_task: FxHashMap::default() };
    let mut outlines = FxHashMap::default();
    for (source, outline, text) in texts {
        outlines.insert(source, plan.add(&outline));
        if let Some(text) = text {
            let span = plan.add(&text);
            plan.by_task.insert(task_of[&source], span);
        }
    }
    let mut planned: Vec<PlannedPackage<'_>> = packages
        .all
        .iter()
        .map(|own| PlannedPackage {
            namespace: &own.namespace,
            name: own.name,
            files: Vec::new(),
            imports: BTreeMap::new(),
        })
        .collect();
    for place in needed {
        let package = &packages.all[place];
        for source in &package.files {
            let task = task_of.get(source).copied().filter(|&task| packages.tasks[task].1 == place);
            let text = task.map_or([0, 0], |task| plan.by_task[&task]);
            planned[place].files.push(PlannedFile { outline: outlines[source], task, text });
        }
        let numbered = |(specifier, target): (&_, &Option<usize>)| (*specifier, target.map_or(-1, |own| own as i64));
        planned[place].imports = package.imports.iter().map(numbered).collect();
    }
    plan.json = serde_json::to_vec(&BTreeMap::from([("packages", planned)])).expect("strings and numbers serialise");
    Ok(plan)
}

/// The packages of the tasks, those that they import, and all that the outlines of those need.
fn needed_by(packages: &Packages<'_>, tasks: &[usize]) -> Vec<usize> {
    let edges = packages.all.iter().enumerate().flat_map(|(from, own)| own.needed.iter().map(move |&to| (from, to)));
    let of_task = |&task: &usize| {
        let (source, package) = packages.tasks[task];
        packages.imported_by(source, package).chain([package])
    };
    let reached = Graph::new(packages.all.len(), edges).search(tasks.iter().flat_map(of_task), usize::MAX, |_| true);
    reached.order.into_iter().map(|(package, _)| package).collect()
}
