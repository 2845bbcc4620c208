//! Finds the imports whose targets depend on something that was not seen, so that they are not taken for broken.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use probe_sdk::facts::{Edge, File, Imports, Resolution, UnresolvedReason};
use probe_sdk::prelude::*;
use probe_sdk::{BlindScope, BlindSpotKind, path, text};

use crate::project::edges::resolve_again;
use crate::project::{Layout, Resolved, Resolver, module_path, package_name};
use crate::syntax::imports::FileImports;

/// The files that decide how the imports in their folder resolve.
const CONFIG_NAMES: [&str; 6] =
    ["package.json", "pnpm-workspace.yaml", "tsconfig*.json", "jsconfig*.json", "vite.config.*", "webpack.config.*"];

#[derive(Default)]
pub(crate) struct BlindSpots {
    pub(crate) gaps: Vec<Diagnostic>,
    /// Those that leave the slice complete: a submodule's files are not this repository's.
    pub(crate) notes: Vec<Diagnostic>,
}

/// Set if the file could not be read, or is in the middle of a merge.
pub(crate) fn of_file(path: &str, facts: &Result<FileImports, ReadError>) -> Option<Diagnostic> {
    match facts {
        Err(error) => Some(error.clone().into()),
        Ok(facts) => {
            let conflict = Diagnostic::new("merge-conflict", "it has the markers of a merge conflict; resolve that");
            Some(conflict.path(path).line(facts.conflict?).blind(BlindSpotKind::Malformed))
        }
    }
}

/// The files in languages that compile to JavaScript, and so may import any script or package.
pub(crate) fn unread_dialects(cx: &Context) -> Option<Diagnostic> {
    let files = cx.files(&Select::extensions([
        "civet",
        "cjsx",
        "cljs",
        "coffee",
        "gjs",
        "gts",
        "imba",
        "litcoffee",
        "marko",
        "res",
        "riot",
        "ripple",
        "tsrx",
    ]));
    let message = format!(
        "no probe reads files like this one, so the imports of {} are not known",
        text::count(files.len(), "file")
    );
    let spot = Diagnostic::new("unread-language", message).path(*files.first()?);
    Some(spot.blind(BlindSpotKind::UnreadLanguage).scope(files))
}

/// Changes the reason of such imports to `unseen`. `with_globs` are the files that import by a pattern.
pub(crate) fn mark(cx: &Context, resolver: &Resolver, graph: &mut Imports, with_globs: &[&str]) -> BlindSpots {
    let hidden = cx.hidden(&Select::all());
    let mut gaps: Vec<Diagnostic> = resolver.faults().collect();
    if hidden.is_empty() && gaps.is_empty() {
        return BlindSpots::default();
    }
    let mut unseen = Unseen::new(cx, resolver.layout(), &hidden, &gaps);
    gaps.extend(unseen.hidden_configs(cx));
    unseen.set_configs(&gaps);

    let mut importers: BTreeMap<Cause<'_>, BTreeSet<String>> = BTreeMap::new();
    for file in &mut graph.files {
        for cause in unseen.mark_file(resolver, file) {
            importers.entry(cause).or_default().insert(file.path.to_string());
        }
    }
    for kind in hidden.iter().filter_map(Diagnostic::blind_kind).collect::<BTreeSet<_>>() {
        if kind != BlindSpotKind::Submodule && !with_globs.is_empty() {
            importers.entry(Cause::Other(kind)).or_default().extend(with_globs.iter().map(|file| (*file).to_owned()));
        }
    }

    let mut found = BlindSpots { gaps, notes: Vec::new() };
    for (cause, files) in importers {
        let count = text::count(files.len(), "file");
        match cause {
            Cause::Submodule(folder) => {
                let message = format!("it is another repository, so the imports of it in {count} are not followed");
                found.notes.push(
                    Diagnostic::new("submodule", message).path(folder).blind(BlindSpotKind::Submodule).scope(files),
                );
            }
            Cause::Other(kind) => {
                let what =
                    if kind == BlindSpotKind::SparseCheckout { "is not checked out" } else { "could not be read" };
                let message = format!("imports in {count} may lead to what {what}");
                found.gaps.push(Diagnostic::new("unseen-target", message).blind(kind).scope(files));
            }
        }
    }
    found
}

/// Why it is not known where an import leads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause<'a> {
    Submodule(&'a str),
    Other(BlindSpotKind),
}

struct Unseen<'a> {
    layout: &'a Layout,
    hidden: BTreeMap<&'a str, Cause<'a>>,
    /// The folders of the packages of which some sources or the manifest were not seen.
    partly_seen_packages: BTreeMap<&'a str, BlindSpotKind>,
    /// Set if the repository may have a package whose name is not known.
    nameless_package: Option<BlindSpotKind>,
    /// The last names of the folders where that may be, and the npm scopes of the packages that are known.
    local_names: BTreeSet<String>,
    /// The files under a manifest, a tsconfig or a bundler's config that was not seen.
    under_any_config: BlindScope,
    under_a_tsconfig: BlindScope,
}

impl<'a> Unseen<'a> {
    fn new(cx: &Context, layout: &'a Layout, hidden: &'a [Diagnostic], faults: &[Diagnostic]) -> Self {
        let mut unseen = Self {
            layout,
            hidden: BTreeMap::new(),
            partly_seen_packages: BTreeMap::new(),
            nameless_package: None,
            local_names: BTreeSet::new(),
            under_any_config: BlindScope::default(),
            under_a_tsconfig: BlindScope::default(),
        };
        for (path, kind) in hidden.iter().filter_map(path_and_kind) {
            let cause = if kind == BlindSpotKind::Submodule { Cause::Submodule(path) } else { Cause::Other(kind) };
            unseen.hidden.insert(path, cause);
        }
        for (path, kind) in cx.hidden(&crate::syntax::source_files()).iter().filter_map(path_and_kind) {
            let package = layout.manifests.above(path::parent(path)).next().filter(|package| package.name().is_some());
            if let Some(package) = package.filter(|_| kind != BlindSpotKind::Submodule) {
                unseen.partly_seen_packages.insert(package.folder(), kind);
            }
        }
        for (path, kind) in cx.hidden(&Select::names(["package.json"])).iter().filter_map(path_and_kind) {
            if kind != BlindSpotKind::Submodule {
                unseen.add_nameless_package(path.trim_end_matches("/package.json"), kind);
            }
        }
        for (path, kind) in faults.iter().filter_map(path_and_kind) {
            let manifest = layout.manifests.in_folder(path::parent(path));
            let Some(manifest) = manifest.filter(|manifest| manifest.path == path && manifest.json.is_null()) else {
                continue;
            };
            unseen.partly_seen_packages.insert(manifest.folder(), kind);
            if layout.manifests.workspaces_of(manifest).next().is_some() {
                unseen.add_nameless_package(manifest.folder(), kind);
            }
        }
        let names = layout.manifests.all().iter().filter_map(|manifest| manifest.name());
        unseen.local_names.extend(names.filter_map(|name| Some(name.split_once('/')?.0.to_owned())));
        unseen
    }

    fn add_nameless_package(&mut self, folder: &str, kind: BlindSpotKind) {
        self.nameless_package.get_or_insert(kind);
        self.local_names.insert(path::file_name(folder).to_owned());
    }

    /// The configs that are hidden although the folder that they apply to is not.
    fn hidden_configs(&self, cx: &Context) -> Vec<Diagnostic> {
        let select = Select::names(CONFIG_NAMES);
        let mut found = Vec::new();
        for config in cx.hidden(&select) {
            if let Some(path) = config.path.clone().filter(|path| select.matches(path)) {
                found.push(config.scope([path::parent(&path)]));
            }
        }
        for project in self.layout.projects.all() {
            for base in &project.missing_bases {
                let folder = path::parent(&base.extender);
                let kind = match path::join(folder, &base.name).filter(|_| base.name.starts_with('.')) {
                    Some(file) => self.hiding(&file).map(|cause| cause.kind().unwrap_or(BlindSpotKind::Unreadable)),
                    None => self.nameless_package.filter(|_| self.may_be_local(folder, &base.name)),
                };
                let message = format!("it extends `{}`, which may be among the files that were not seen", base.name);
                let gap = Diagnostic::new("unseen-base-config", message).path(&project.config);
                found.extend(kind.map(|kind| gap.blind(kind).scope([project.folder()])));
            }
        }
        found
    }

    fn set_configs(&mut self, gaps: &[Diagnostic]) {
        let is_tsconfig = |gap: &&Diagnostic| {
            gap.path
                .as_deref()
                .is_some_and(|file| path::extension(file) == "json" && path::file_name(file) != "package.json")
        };
        self.under_any_config = BlindScope::of(gaps);
        self.under_a_tsconfig = BlindScope::of(gaps.iter().filter(is_tsconfig));
    }

    /// Returns the causes that no config's scope accounts for.
    fn mark_file(&self, resolver: &Resolver, file: &mut File) -> Vec<Cause<'a>> {
        let importer = resolver.importer(&file.path);
        let mut causes = Vec::new();
        let folder = path::parent(&file.path);
        for edge in file.imports.iter_mut().filter(|edge| edge.is_open()) {
            if edge.resolution == Resolution::Package {
                let hiding = importer.aliased_paths(&edge.specifier).iter().find_map(|path| self.hiding(path));
                if hiding.is_some_and(|cause| cause.kind().is_some())
                    && self.declared_range(folder, &edge.specifier).is_none()
                {
                    edge.resolution = Resolution::Unresolved;
                    edge.package = None;
                    edge.reason = Some(UnresolvedReason::Unseen);
                }
                let nameless = self.nameless_package.filter(|_| self.may_be_local(folder, &edge.specifier));
                causes.extend(hiding.or(nameless.map(Cause::Other)));
            } else if let Resolved::Unresolved(reason, sought) = resolve_again(&importer, edge) {
                let cause = sought
                    .iter()
                    .find_map(|path| self.hiding(path).or_else(|| self.in_partly_seen_package(path, folder)));
                if reason == UnresolvedReason::NotFound
                    && (cause.is_some() || self.depends_on_a_config(&file.path, edge))
                {
                    edge.reason = Some(UnresolvedReason::Unseen);
                }
                causes.extend(cause);
            }
        }
        causes
    }

    fn depends_on_a_config(&self, file: &str, edge: &Edge) -> bool {
        // Only a tsconfig, with `rootDirs` or `moduleSuffixes`, has a say about a relative specifier.
        if edge.specifier.starts_with('.') { &self.under_a_tsconfig } else { &self.under_any_config }.covers(file)
    }

    /// What hides `sought`, a path whose ending may be left out or may be that of the compiler's output.
    fn hiding(&self, sought: &str) -> Option<Cause<'a>> {
        let first_starting = |start: String| {
            let mut from_start = self.hidden.range::<str, _>((Bound::Included(start.as_str()), Bound::Unbounded));
            from_start.next().filter(|(path, _)| path.starts_with(&start)).map(|(_, cause)| *cause)
        };
        (path::ancestors(sought).find_map(|above| self.hidden.get(above).copied()))
            .or_else(|| first_starting(format!("{}.", module_path(sought))))
            .or_else(|| first_starting(path::child(sought, "index.")))
    }

    /// Another package's manifest and sources decide what a path into it means, since it may name build output.
    fn in_partly_seen_package(&self, sought: &str, importer_folder: &str) -> Option<Cause<'a>> {
        let package = self.layout.manifests.above(sought).next()?.folder();
        let kind = self.partly_seen_packages.get(package).filter(|_| !path::is_inside(importer_folder, package))?;
        Some(Cause::Other(*kind))
    }

    fn declared_range(&self, folder: &str, specifier: &str) -> Option<&'a str> {
        self.layout.manifests.above(folder).find_map(|manifest| manifest.dependency(package_name(specifier)))
    }

    /// Whether the specifier may name a package of this repository. npm links those at ordinary ranges too, so the name is a sign.
    fn may_be_local(&self, folder: &str, specifier: &str) -> bool {
        let is_link =
            |range: &str| ["workspace:", "file:", "link:", "portal:", "*"].iter().any(|start| range.starts_with(start));
        self.declared_range(folder, specifier).is_none_or(is_link)
            || package_name(specifier).split('/').any(|part| self.local_names.contains(part))
    }
}

impl Cause<'_> {
    /// `None` for a submodule.
    fn kind(self) -> Option<BlindSpotKind> {
        match self {
            Self::Submodule(_) => None,
            Self::Other(kind) => Some(kind),
        }
    }
}

fn path_and_kind(diagnostic: &Diagnostic) -> Option<(&str, BlindSpotKind)> {
    diagnostic.path.as_deref().zip(diagnostic.blind_kind())
}
