//! Who depends on a file: by an import, or in one of the ways that no import shows.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use probe_js_project::roles;
use probe_js_syntax::is_declaration_file;
use probe_sdk::path;
use probe_slices::import_graph::{Edge, EdgeKind, File, Resolution};
use probe_slices::test_inventory::PackageTests;
use rustc_hash::{FxHashMap, FxHashSet};

use super::mentions::Mentions;
use super::starters::Starters;
use super::variants::Variants;
use super::{Facts, installs, is_source};
use crate::View;
use crate::queries::Types;

pub(super) struct Dependent<'a> {
    pub(super) file: &'a str,
    pub(super) edge: Option<&'a Edge>,
    /// Stands between the two files' names.
    pub(super) verb: &'static str,
}

pub(super) struct Dependents<'a> {
    view: &'a View,
    now: &'a Facts,
    types: Types,
    importers: FxHashMap<&'a str, Vec<(&'a str, &'a Edge)>>,
    tests: FxHashSet<&'a str>,
    /// The packages whose tests all depend on a config or setup file, now or before.
    setups: FxHashMap<&'a str, Vec<&'a PackageTests>>,
    /// The literal folder of each computed import that has one.
    loaders: Vec<(String, &'a str)>,
    /// The imports by a name that lead to no file, by the last word of that name.
    unplaced: FxHashMap<&'a str, Vec<(&'a str, &'a Edge)>>,
    pub(super) mentions: Mentions<'a>,
    starters: Starters<'a>,
    variants: Variants<'a>,
    mocks_everything: OnceCell<bool>,
}

impl<'a> Dependents<'a> {
    pub(super) fn new(view: &'a View, now: &'a Facts, before: Option<&'a Facts>, types: Types) -> Self {
        let mut importers: FxHashMap<&str, Vec<(&str, &Edge)>> = FxHashMap::default();
        let (mut loaders, mut unplaced) = (BTreeSet::new(), FxHashMap::<_, Vec<_>>::default());
        for file in &now.graph.files {
            for edge in &file.imports {
                edge.targets().for_each(|target| importers.entry(target).or_default().push((file.path.as_str(), edge)));
                if edge.target.is_none() && edge.resolution != Resolution::Builtin && !edge.specifier.starts_with('.') {
                    unplaced.entry(module_name(&edge.specifier)).or_default().push((file.path.as_str(), edge));
                }
                loaders.extend(literal_folder(file, edge).map(|folder| (folder, file.path.as_str())));
            }
        }
        // An import that loads makes the better explanation.
        importers.values_mut().for_each(|edges| edges.sort_by_key(|(_, edge)| edge.type_only));
        let mut setups: FxHashMap<&str, Vec<_>> = FxHashMap::default();
        for package in [now].into_iter().chain(before).flat_map(|facts| &facts.tests.packages) {
            // A manifest that holds a runner's settings is judged by what changed in it.
            let files = package
                .config_files
                .iter()
                .chain(&package.setup_files)
                .filter(|file| path::file_name(file) != "package.json");
            files.for_each(|file| setups.entry(file).or_default().push(package));
        }
        let is_unused = |file: &&File| !importers.contains_key(&*file.path) && !setups.contains_key(&*file.path);
        let undeclared = now
            .graph
            .files
            .iter()
            .filter(is_unused)
            .filter(|file| is_run_by_its_place(file, now))
            .map(|file| &file.path);
        let tests: FxHashSet<&str> = now
            .tests
            .packages
            .iter()
            .flat_map(|package| &package.test_files)
            .chain(undeclared)
            .map(String::as_str)
            .collect();
        let documents =
            importers.keys().copied().filter(|file| path::extension(file) == "mdx").collect::<BTreeSet<_>>();
        Self {
            mentions: Mentions::new(
                view,
                Vec::from_iter(documents),
                Vec::from_iter(BTreeSet::from_iter(tests.iter().copied())),
            ),
            starters: Starters::new(view, &now.graph),
            variants: Variants::new(view, &now.packages),
            loaders: loaders.into_iter().collect(),
            mocks_everything: OnceCell::new(),
            view,
            now,
            types,
            importers,
            tests,
            setups,
            unplaced,
        }
    }

    pub(super) fn is_imported(&self, file: &str) -> bool {
        self.importers.contains_key(file)
    }

    pub(super) fn is_test(&self, file: &str) -> bool {
        self.tests.contains(file)
    }

    /// Whether anything is known to depend on `file`, be it only for types. A stylesheet's mention is a guess, and does not count.
    pub(super) fn exist_for(&self, file: &str) -> bool {
        self.importers.contains_key(file) || !self.without_imports(file).is_empty()
    }

    pub(super) fn of(&self, file: &str) -> Vec<Dependent<'a>> {
        let edges = self.importers.get(file).into_iter().flatten();
        let counts = |(_, edge): &&(&str, &Edge)| {
            self.types.admits(edge) && (self.types == Types::Follow || !is_declaration_file(file))
        };
        let verb = |edge: &Edge| match edge.kind {
            EdgeKind::Reexport => "re-exports",
            EdgeKind::Mock => "mocks with",
            EdgeKind::Path => "names",
            _ if edge.type_only => "imports types from",
            _ => "imports",
        };
        let mentions =
            self.mentions.of_file(file).into_iter().map(|file| Dependent { file, edge: None, verb: "mentions" });
        let imports = edges.filter(counts).map(|&(file, edge)| Dependent { file, edge: Some(edge), verb: verb(edge) });
        let is_a_script = is_source(file) && !self.is_imported(file) && !self.is_test(file);
        let starters = is_a_script.then(|| self.starters.of(file)).into_iter().flatten();
        let starters = starters.map(|file| Dependent { file, edge: None, verb: "may start" });
        imports
            .chain(self.without_imports(file))
            .chain(mentions)
            .chain(starters)
            .chain(self.by_unknown_aliases(file))
            .collect()
    }

    /// A package that nothing declares may be an alias that only the runner knows, for a path that ends like it.
    fn by_unknown_aliases(&self, file: &str) -> Vec<Dependent<'a>> {
        let module = |path: &str| format!("/{}", without_extension(path).trim_end_matches("/index"));
        let may_mean_it = |(importer, edge): &&(&str, &Edge)| {
            let tail = edge.specifier.split_once('/').map_or(&*edge.specifier, |(_, rest)| rest);
            self.types.admits(edge)
                && edge.package.as_ref().is_none_or(|name| installs::declarer(self.now, importer, name).is_none())
                && module(file).ends_with(&module(tail))
        };
        let imports = self.unplaced.get(module_name(file)).into_iter().flatten().filter(may_mean_it);
        imports.map(|(file, _)| Dependent { file, edge: None, verb: "has an import that may be an alias of" }).collect()
    }

    fn without_imports(&self, file: &str) -> Vec<Dependent<'a>> {
        let mut found = Vec::new();
        let mut add = |verb, files: &mut dyn Iterator<Item = &'a str>| {
            found.extend(files.map(|file| Dependent { file, edge: None, verb }))
        };
        let sources = || self.now.graph.files.iter().map(|file| file.path.as_str());

        let tests = self.setups.get(file).into_iter().flatten().flat_map(|package| &package.test_files);
        add("is run with", &mut tests.map(String::as_str));
        add(
            "has the snapshot",
            &mut snapshot_owners(file).iter().filter_map(|owner| self.view.session().snapshot().resolve(owner)),
        );
        let loaders = self.loaders.iter().filter(|(folder, _)| path::is_inside(file, folder) && !self.is_test(file));
        add("computes an import in the folder of", &mut loaders.map(|(_, loader)| *loader));
        for depends in self.view.session().config().affected.depends.iter().filter(|depends| depends.on.matches(file)) {
            add(
                "depends, says probe.toml, on",
                &mut self.view.files().into_iter().filter(|other| depends.files.matches(other)),
            );
        }
        if is_source(file) && matches!(module_name(file), "jsx-runtime" | "jsx-dev-runtime") && !self.is_test(file) {
            add(
                "may have its JSX compiled to calls into",
                &mut sources().filter(|other| matches!(path::extension(other), "jsx" | "tsx")),
            );
        }
        let variants = self.variants.stood_in_for_by(file);
        let of_variants = variants.iter().filter_map(|other| self.importers.get(other.as_str())).flatten();
        // Where it is the implementation of a declaration file, the edge has it already.
        let is_news = |edge: &Edge| !edge.type_only && !edge.targets().any(|target| target == file);
        add(
            "may, at run time, be given",
            &mut of_variants.filter(|(_, edge)| is_news(edge)).map(|(importer, _)| *importer),
        );
        add("may be given the manual mock", &mut self.given_the_mock(file).into_iter());
        found
    }

    /// Jest puts a mock in the place of a package without being asked, and with `automock` in that of any module.
    fn given_the_mock(&self, file: &str) -> Vec<&'a str> {
        let Some((folder, name)) =
            file.rsplit_once("__mocks__/").filter(|(folder, _)| folder.is_empty() || folder.ends_with('/'))
        else {
            return Vec::new();
        };
        let (name, real) =
            (without_extension(name).trim_end_matches("/index"), format!("{folder}{}", without_extension(name)));
        let may_be_unasked = !self.importers.contains_key(file) || self.mocks_everything();
        let is_mocked = |edge: &Edge| {
            (edge.module().is_some() && edge.specifier.trim_start_matches("node:") == name)
                || (may_be_unasked && edge.targets().any(|target| without_extension(target) == real))
        };
        self.now
            .graph
            .files
            .iter()
            .filter(|other| other.imports.iter().any(is_mocked))
            .map(|other| other.path.as_str())
            .collect()
    }

    fn mocks_everything(&self) -> bool {
        let configs =
            self.now.tests.packages.iter().flat_map(|package| package.config_files.iter().chain(&package.setup_files));
        *self.mocks_everything.get_or_init(|| {
            configs.collect::<BTreeSet<_>>().into_iter().any(|config| self.view.text(config).contains("utomock"))
        })
    }
}

/// A script that declares no test itself, but that Jest or `node --test` runs for where it is.
fn is_run_by_its_place(file: &File, now: &Facts) -> bool {
    let asserts = || file.imports.iter().any(|edge| edge.module().is_some_and(|module| module == "node:assert"));
    let is_for_jest = || {
        file.path.split('/').any(|name| name == "__tests__")
            && now.tests.frameworks.iter().any(|framework| framework == "jest")
    };
    let is_support =
        || roles::is_sample(&file.path) || file.path.contains("__mocks__/") || is_declaration_file(&file.path);
    roles::is_in_test_folder(&file.path) && (asserts() || is_for_jest()) && !is_support()
}

/// The edges of a computed import take each computed part for one name, but it may hold slashes.
fn literal_folder(file: &File, edge: &Edge) -> Option<String> {
    let is_computed = edge.kind == EdgeKind::Glob && file.computed_imports.contains(&edge.line);
    let (_, computed) = edge.specifier.split_once('*').filter(|_| is_computed)?;
    let mut folders = path::ancestors(path::parent(edge.target.as_deref()?)).skip(computed.matches('/').count());
    folders.next().map(str::to_owned)
}

/// The tests that a snapshot could belong to, by the conventions of Jest, Vitest, node:test and Playwright.
pub(super) fn snapshot_owners(file: &str) -> Vec<String> {
    let stem = file.strip_suffix(".snap").or(file.strip_suffix(".snapshot"));
    let beside = stem.into_iter().flat_map(|stem| [stem.replacen("__snapshots__/", "", 1), stem.to_owned()]);
    beside.chain(file.split_once("-snapshots/").map(|(test, _)| test.to_owned())).collect()
}

fn without_extension(file: &str) -> &str {
    file.strip_suffix(path::extension(file)).and_then(|stem| stem.strip_suffix('.')).unwrap_or(file)
}

/// The last word of a specifier that names the file: its own name, or for an index its folder's.
pub(crate) fn module_name(file: &str) -> &str {
    let stem = without_extension(file);
    path::file_name(stem.strip_suffix("/index").or(stem.strip_suffix("/_index")).unwrap_or(stem))
}
