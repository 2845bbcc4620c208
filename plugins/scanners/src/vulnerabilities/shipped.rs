//! Which files are shipped, and the way to each from an entry point.

use std::collections::BTreeSet;

use probe_graph::{Graph, Reached};
use probe_sdk::facts::{Edge, File, Imports, Packages, Tests, Usage, UsedBy};
use probe_sdk::prelude::*;
use probe_sdk::{Language, Role, path};

const TOOL_FOLDERS: [&str; 9] =
    ["bench", "benches", "benchmark", "benchmarks", "docs", "example", "examples", "scripts", "tools"];
const TEST_FOLDERS: [&str; 4] = ["__mocks__", "__tests__", "test", "tests"];
/// Below these, a folder is a part of a URL, whatever its name.
const ROUTE_FOLDERS: [&str; 3] = ["app", "pages", "routes"];

/// What a file is by itself. One that shipped code imports is shipped, whatever it is.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Product,
    /// In a folder such as `server/scripts`, which may well be shipped.
    Script,
    Tool,
    Test,
    Unused,
}

pub(super) struct Shipped {
    purposes: Vec<Purpose>,
    /// From the entry points that manifests name, from other code that nothing imports, and from what is left.
    searches: [Reached; 3],
}

impl Shipped {
    /// Files are numbered as in `imports`. In doubt, a file is shipped.
    pub(super) fn find(cx: &Context, imports: &Imports) -> Result<Self, ProbeError> {
        let packages = cx.all::<Packages>()?;
        let usage = cx.all::<Usage>()?;
        let languages = cx.languages();
        let purposes = purposes(imports, &packages, &usage, &*cx.all::<Tests>()?, &languages);
        let with = |wanted: &'static [Purpose]| (0..purposes.len()).filter(|&file| wanted.contains(&purposes[file]));

        let mut edges = Vec::new();
        for (from, file) in imports.files.iter().enumerate() {
            let targets = file.imports.iter().filter(|edge| is_at_run_time(edge, file)).flat_map(Edge::targets);
            edges.extend(targets.filter_map(|target| Some((from, imports.position(target)?))));
        }
        let graph = Graph::new(imports.files.len(), edges);
        let importers = graph.reversed();
        let search = |starts: Vec<usize>| graph.search(starts, usize::MAX, |_| true);

        let products = packages.packages.iter().filter(|package| !is_among_tools(&package.manifest, &packages));
        let named = products
            .flat_map(|package| &package.entry_points)
            .flat_map(|entry| entry.source.iter().chain(&entry.sources));
        let named =
            named.filter(|file| role_of(file, &languages) == Role::Ordinary).filter_map(|file| imports.position(file));
        let is_no_loader = |&other: &usize| !matches!(purposes[other], Purpose::Product | Purpose::Tool);
        let unimported = with(&[Purpose::Product]).filter(|&file| importers.successors(file).iter().all(is_no_loader));
        // A tool's helper is left out only in a language whose entry points are all known. Elsewhere it may be a public module.
        let of_tools = search(with(&[Purpose::Tool]).collect());
        let is_a_helper =
            |file: usize| of_tools.parent(file).is_some() && usage.keeper_of(&imports.files[file].path).is_some();
        let rest = with(&[Purpose::Product, Purpose::Script]).filter(|&file| !is_a_helper(file));
        let searches = [named.collect(), unimported.collect(), rest.collect()].map(search);
        Ok(Self { purposes, searches })
    }

    /// The files from an entry point to `file`, with a number that is lower for a surer entry point. `None` if it is not shipped.
    pub(super) fn chain_to(&self, file: usize) -> Option<(usize, Vec<usize>)> {
        self.searches.iter().enumerate().find_map(|(doubt, search)| Some((doubt, search.chain_to(file)?)))
    }

    pub(super) fn is_unused(&self, file: usize) -> bool {
        self.purposes[file] == Purpose::Unused
    }
}

pub(super) fn is_at_run_time(edge: &Edge, importer: &File) -> bool {
    !edge.type_only && !importer.only_declares
}

fn purposes(
    imports: &Imports,
    packages: &Packages,
    usage: &Usage,
    tests: &Tests,
    languages: &[&Language],
) -> Vec<Purpose> {
    let unused = |of_tests: bool| {
        usage
            .unused_files
            .iter()
            .filter(move |file| (file.used_by == UsedBy::Tests) == of_tests)
            .map(|file| file.path.as_str())
    };
    let in_suites = tests.suites.iter().flat_map(|suite| suite.tests.iter().chain(&suite.setup_files));
    let of_tests: BTreeSet<&str> = in_suites.map(String::as_str).chain(unused(true)).collect();
    let unused: BTreeSet<&str> = unused(false).collect();
    let purpose = |file: &File| {
        let file = file.path.as_str();
        let is_in = |folders: &[&str]| path::parent(file).split('/').any(|name| folders.contains(&name));
        let is_in_tests = is_in(&TEST_FOLDERS) && !is_in(&ROUTE_FOLDERS) && usage.keeper_of(file).is_some();
        match role_of(file, languages) {
            Role::Config => Purpose::Tool,
            Role::Ordinary if of_tests.contains(file) || is_in_tests => Purpose::Test,
            Role::Ordinary if is_among_tools(file, packages) => Purpose::Tool,
            Role::Ordinary if unused.contains(file) => Purpose::Unused,
            Role::Ordinary if is_in(&TOOL_FOLDERS) => Purpose::Script,
            Role::Ordinary => Purpose::Product,
            _ => Purpose::Test,
        }
    };
    imports.files.iter().map(purpose).collect()
}

fn role_of(file: &str, languages: &[&Language]) -> Role {
    languages.iter().find(|language| language.has_file(file)).map_or(Role::Ordinary, |language| (language.role)(file))
}

/// Such a folder counts at the root and at the top of a package, unless it is a package itself, which may be published.
fn is_among_tools(file: &str, packages: &Packages) -> bool {
    path::ancestors(path::parent(file)).any(|folder| {
        let above = path::parent(folder);
        let name = path::file_name(folder);
        let is_at_a_top = above.is_empty() || !packages.in_folder(above).is_empty();
        is_at_a_top && (name.starts_with('.') || TOOL_FOLDERS.contains(&name)) && packages.in_folder(folder).is_empty()
    })
}
