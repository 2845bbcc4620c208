//! `boundaries`: the imports that rules in probe.toml forbid.

mod selectors;

use std::collections::{BTreeMap, BTreeSet};

use probe_graph::Graph;
use probe_sdk::Globs;
use probe_sdk::prelude::*;
use probe_slices::import_graph::{Edge, EdgeKind, ImportGraph};
use probe_slices::packages::Packages;
use probe_slices::rule_tally::{RuleTally, rule_name};

use crate::selectors::{Place, Selectors};

const BOUNDARY: Rule = Rule::new("boundary", Severity::Warning, "An import crosses a boundary that probe.toml draws");

pub struct BoundariesProbe;

register!(BoundariesProbe);

#[derive(Default, Serialize, Deserialize, JsonSchema, Validate)]
pub struct Config {
    /// The boundaries, each a `[[probes.boundaries.rules]]` table.
    #[garde(dive)]
    rules: Vec<Boundary>,
}

/// Each entry of the lists is a glob, or `package:NAME`.
#[derive(Serialize, Deserialize, JsonSchema, Validate)]
#[garde(allow_unvalidated)]
struct Boundary {
    /// Names it in findings and in `probe-ignore` comments.
    #[garde(custom(rule_name))]
    name: String,
    /// The files that it binds.
    #[garde(length(min = 1), custom(Selectors::validate))]
    from: Vec<String>,
    /// Those of them that it does not bind after all.
    #[serde(default)]
    #[garde(custom(Selectors::validate))]
    except: Vec<String>,
    /// What they may not import.
    #[serde(default)]
    #[garde(custom(Selectors::validate), custom(|forbid: &[String], _| says_something(forbid, self.allow.is_some())))]
    forbid: Vec<String>,
    /// Exceptions to `forbid`. Without `forbid`, the only other files of the repository that they may import.
    #[garde(inner(custom(Selectors::validate)))]
    allow: Option<Vec<String>>,
    /// Also follow what the imported files import.
    #[serde(default)]
    transitive: bool,
    /// Let imports that are marked `type` pass.
    #[serde(default)]
    ignore_types: bool,
    /// Says why, or what to do instead.
    message: Option<String>,
    severity: Option<Severity>,
}

fn says_something(forbid: &[String], has_allow: bool) -> garde::Result {
    if forbid.is_empty() && !has_allow {
        Err(garde::Error::new("a boundary needs `forbid` or `allow`"))
    } else {
        Ok(())
    }
}

impl Probe for BoundariesProbe {
    const INFO: ProbeInfo =
        ProbeInfo::new("boundaries", "b", "The imports that the boundary rules in probe.toml forbid")
            .requires(&[ImportGraph::ID, Packages::ID])
            .rules(&[BOUNDARY]);
    type Config = Config;
    type Slice = RuleTally;

    fn run(cx: &Context, config: &Config) -> Result<Outcome<RuleTally>, ProbeError> {
        let (mut tally, mut findings) = (RuleTally::default(), Vec::new());
        if config.rules.is_empty() {
            return Ok(tally.into_outcome(findings));
        }
        let (graph, packages) = (cx.slice::<ImportGraph>(ImportGraph::ID)?, cx.slice::<Packages>(Packages::ID)?);
        let network = Network::new(&graph, &packages);
        for boundary in &config.rules {
            let (files, found) = network.check(boundary);
            tally.add(&boundary.name, files, found.len());
            findings.extend(found);
        }
        // A package that nobody imports is what a rule hopes for, but a glob that matches no file is likely a typo.
        let files = cx.files(&Select::all());
        let globs =
            config.rules.iter().flat_map(|boundary| boundary.forbid.iter().map(move |glob| (&boundary.name, glob)));
        let is_idle = |glob: &String| {
            !glob.starts_with("package:")
                && Globs::new([glob]).is_ok_and(|glob| !files.iter().any(|file| glob.matches(file)))
        };
        let idle = globs.filter(|(_, glob)| is_idle(glob)).map(|(name, glob)| {
            Diagnostic::new("idle-rule", format!("the rule `{name}` forbids `{glob}`, which matches no file"))
                .path("probe.toml")
        });
        Ok(tally.into_outcome(findings).notes(idle).gaps(cx.inherited_gaps()))
    }
}

/// Files and outside packages, and the imports between them.
struct Network<'a> {
    places: Vec<Place<'a>>,
    imports: Vec<(usize, usize, &'a Edge)>,
    /// The source files come first among the places.
    sources: usize,
}

impl<'a> Network<'a> {
    fn new(graph: &'a ImportGraph, packages: &'a Packages) -> Self {
        let mut places: Vec<Place<'a>> = graph.files.iter().map(|file| Place::file(&file.path, packages)).collect();
        let mut numbers: BTreeMap<Place<'a>, usize> = places.iter().cloned().zip(0..).collect();
        let mut imports = Vec::new();
        for (from, file) in graph.files.iter().enumerate() {
            for edge in file.imports.iter().filter(|edge| edge.kind != EdgeKind::Mock) {
                let subpath = |module: &str| {
                    edge.specifier.split_once(module.trim_start_matches("node:")).map_or("", |(_, rest)| rest)
                };
                let outside = edge
                    .module()
                    .filter(|_| edge.target.is_none())
                    .map(|module| Place::Outside(format!("{module}{}", subpath(&module))));
                for place in edge.targets().map(|target| Place::file(target, packages)).chain(outside) {
                    let to = *numbers.entry(place.clone()).or_insert(places.len());
                    places.extend((to == places.len()).then_some(place));
                    imports.push((from, to, edge));
                }
            }
        }
        Self { places, imports, sources: graph.files.len() }
    }

    /// How many files the boundary binds, and one finding for each import of theirs and each forbidden place that it leads to.
    fn check(&self, boundary: &Boundary) -> (usize, Vec<Finding>) {
        let [mut from, except, forbid, allow] =
            [&boundary.from, &boundary.except, &boundary.forbid, boundary.allow.as_ref().unwrap_or(&Vec::new())].map(
                |list| {
                    let selectors = Selectors::new(list).unwrap_or_default();
                    self.places.iter().map(|place| selectors.home(place)).collect::<Vec<_>>()
                },
            );
        from.iter_mut().zip(&except).filter(|(_, excepted)| excepted.is_some()).for_each(|(home, _)| *home = None);
        let is_forbidden = |home: &selectors::Home<'_>, importer: usize, to: usize| match &forbid[to] {
            _ if allow[to].is_some() => false,
            None => boundary.forbid.is_empty() && from[to].is_none() && matches!(self.places[to], Place::File { .. }),
            // What both sides of a rule match may import itself: `features/*` keeps the features apart, and not each one's files.
            Some(theirs) => !home
                .narrower(theirs)
                .is_some_and(|shared| [importer, to].iter().all(|&end| shared.holds(&self.places[end]))),
        };
        let imports = || self.imports.iter().filter(|(.., edge)| !(boundary.ignore_types && edge.type_only));
        let graph = Graph::new(self.places.len(), imports().map(|&(from, to, _)| (from, to)));

        let (mut findings, mut chains) = (Vec::new(), BTreeMap::new());
        let mut reported = None;
        for &(importer, first, edge) in imports() {
            let Some(home) = &from[importer] else { continue };
            // A chain ends at a file that is bound itself, whose own import is reported, and at an exception to `forbid`.
            let passes = |node: usize| from[node].is_none() && (allow[node].is_none() || boundary.forbid.is_empty());
            let search = || {
                let reached =
                    graph.search([first], usize::MAX, |node| passes(node) && !is_forbidden(home, importer, node));
                let steps = reached
                    .order
                    .iter()
                    .flat_map(|&(node, _)| graph.successors(node).iter().map(move |&to| (node, to)));
                let mut seen = BTreeSet::new();
                let crossings = steps.filter(|&(_, to)| is_forbidden(home, importer, to) && seen.insert(to));
                crossings
                    .filter_map(|(node, to)| Some([reached.chain_to(node)?, vec![to]].concat()))
                    .collect::<Vec<_>>()
            };
            let found = if is_forbidden(home, importer, first) {
                vec![vec![first]]
            } else if boundary.transitive && passes(first) {
                chains.entry((home.clone(), forbid[importer].clone(), first)).or_insert_with(search).clone()
            } else {
                Vec::new()
            };
            // A declaration file and its implementation are one import.
            if !found.is_empty() && reported.replace(std::ptr::from_ref(edge)) != Some(std::ptr::from_ref(edge)) {
                findings.extend(found.iter().map(|chain| self.finding(boundary, importer, edge, chain)));
            }
        }
        (from[..self.sources].iter().flatten().count(), findings)
    }

    fn finding(&self, boundary: &Boundary, importer: usize, edge: &Edge, chain: &[usize]) -> Finding {
        let names: Vec<&str> = chain.iter().map(|&node| self.places[node].name()).collect();
        let (target, between) = names.split_last().unwrap_or((&"", &[]));
        let what = if between.is_empty() {
            format!("imports {target}")
        } else {
            format!("reaches {target} through {}", between.join(" -> "))
        };
        let why = boundary
            .message
            .as_deref()
            .map_or_else(|| ", which is not allowed".to_owned(), |message| format!("; {message}"));
        Finding::new(&BOUNDARY, self.places[importer].name(), format!("{}: this {what}{why}", boundary.name))
            .severity(boundary.severity.unwrap_or(BOUNDARY.severity))
            .line(edge.line)
            .column(edge.column)
            .subject(format!("{}: {target}", boundary.name))
    }
}
