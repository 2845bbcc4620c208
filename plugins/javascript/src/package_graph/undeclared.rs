//! Packages that are imported, but that no manifest around the importer declares.

mod configured;

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::facts::{Edge, EdgeKind};
use probe_sdk::prelude::*;
use probe_sdk::{BlindScope, path, text};

use self::configured::Configured;
use crate::frameworks;
use crate::package_graph::{Config, Repository};
use crate::packages::slice::Package;
use crate::project::roles;
use crate::summary;
use crate::summary::linkage::Linkage;

pub(crate) const UNDECLARED_DEPENDENCY: Rule = Rule::new(
    "undeclared-dependency",
    Severity::Warning,
    "A package is imported, but no package.json at or above the importer declares it",
);

/// Modules that their host provides, and that nobody installs.
const PROVIDED: [&str; 3] = ["vscode", "k6", "pnpapi"];
/// Scopes that are the usual aliases of an app's own folders, which a shared config may define.
const ALIAS_SCOPES: [&str; 8] =
    ["@assets/", "@components/", "@hooks/", "@layouts/", "@pages/", "@src/", "@styles/", "@utils/"];

/// One finding for each package and dependency, at its first import.
pub(crate) fn find(
    cx: &Context,
    repository: &Repository<'_>,
    config: &Config,
    under_unseen_configs: &BlindScope,
) -> Vec<Finding> {
    // Deno has import maps of its own, and Yarn's plugins are given their imports by Yarn.
    let deno_configs = cx.files(&Select::names(["deno.json*", "deno.*.json"]));
    let has_other_host = |file: &str, package: &str| {
        let is_for_deno =
            |config: &&str| path::parent(config).len() > package.len() && path::is_inside(file, path::parent(config));
        deno_configs.iter().any(is_for_deno) || file.split('/').any(|name| name == ".yarn")
    };
    let mut findings = Vec::new();
    let configured = LazyCell::new(|| Configured::read(cx));
    for (index, package) in repository.packages.iter().enumerate() {
        // Node looks in every node_modules above a file, so what an enclosing package declares is found.
        let enclosing: Vec<_> =
            repository.slice.around(&package.manifest).map(|index| &repository.packages[index]).collect();
        if enclosing.iter().any(|package| package.malformed) {
            continue;
        }
        let declared =
            enclosing.iter().flat_map(|package| &package.dependencies).map(|dependency| dependency.name.as_str());
        let mut declared: BTreeSet<&str> =
            declared.chain(enclosing.iter().filter_map(|package| package.name.as_deref())).chain(PROVIDED).collect();
        for framework in frameworks::all().filter(|framework| !framework.supplies.is_empty()) {
            if framework.packages.iter().any(|package| declared.contains(package)) {
                declared.extend(framework.supplies);
            }
        }

        let mut undeclared: BTreeMap<&str, Vec<(&str, &Edge)>> = BTreeMap::new();
        for &(file, edge) in &repository.imports[index] {
            let Some(name) = edge.package.as_deref().map(|_| crate::project::package_name(&edge.specifier)) else {
                continue;
            };
            // A plain import in TypeScript may bring in only types, which a package of types provides.
            let may_be_types = edge.type_only
                || (path::extension(file).contains("ts") && matches!(edge.kind, EdgeKind::Import | EdgeKind::Reexport));
            let is_fine = declared.contains(name)
                || matches!(edge.kind, EdgeKind::Mock | EdgeKind::Path | EdgeKind::Reference)
                || (may_be_types && declared.contains(types_of(name).as_str()))
                || !is_package_name(name)
                || is_a_platform_package(package, name, edge)
                // A plugin's virtual module is often its name as that of a file.
                || (name.contains('.') && declared.contains(name.replace('.', "").as_str()))
                || config.ignores(name)
                || has_other_host(file, package.folder())
                || roles::is_sample(file)
                || under_unseen_configs.covers(file)
                || name == path::INSTALLED_FOLDER
                || ALIAS_SCOPES.iter().any(|scope| name.starts_with(scope))
                || configured.has(file, &edge.specifier);
            if !is_fine {
                undeclared.entry(name).or_default().push((file, edge));
            }
        }
        findings.extend(undeclared.into_iter().map(|(name, uses)| {
            let (file, edge) = uses[0];
            let others =
                if uses.len() > 1 { format!(" ({})", text::count(uses.len(), "import")) } else { String::new() };
            let message = format!("`{name}` is imported{others}, but {} does not declare it", package.manifest);
            Finding::new(&UNDECLARED_DEPENDENCY, file, message)
                .line(edge.line)
                .column(edge.column)
                .subject(name)
                .owner(&package.manifest)
        }));
    }
    if !findings.is_empty() {
        // A module that the repository describes itself is the host's or a bundler's.
        let ambient = ambient_modules(cx);
        findings.retain(|finding| !ambient.contains(&finding.subject));
    }
    findings
}

/// One without a body only silences the compiler about a real package, as an augmentation only adds to one.
fn ambient_modules(cx: &Context) -> BTreeSet<String> {
    let mut packages = BTreeSet::new();
    for linkage in summary::read::<Linkage>(cx, &cx.files(&Select::names(["*.d.ts"]))).into_iter().flatten() {
        for module in &linkage.declared_modules {
            if module.names.is_some() && !linkage.is_es_module {
                packages.insert(crate::project::package_name(&module.specifier).to_owned());
            }
        }
    }
    packages
}

/// A generated loader of a native module requires `NAME-PLATFORM`. Those are added to the manifest when it is published.
fn is_a_platform_package(package: &Package, name: &str, edge: &Edge) -> bool {
    const SYSTEMS: [&str; 7] = ["android", "darwin", "freebsd", "linux", "openharmony", "wasm32", "win32"];
    let platform = package.name.as_deref().and_then(|own| name.strip_prefix(own));
    edge.kind == EdgeKind::Require
        && platform.is_some_and(|platform| platform.split('-').any(|word| SYSTEMS.contains(&word)))
}

fn types_of(name: &str) -> String {
    format!("@types/{}", name.trim_start_matches('@').replace('/', "__"))
}

/// What npm would not accept as a name is an alias that could not be read, a scheme, or a loader.
fn is_package_name(name: &str) -> bool {
    let is_plain = |part: &str| {
        part.starts_with(char::is_alphanumeric)
            && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "-._".contains(letter))
    };
    name.strip_prefix('@').map_or(is_plain(name), |scoped| {
        scoped.split_once('/').is_some_and(|(scope, rest)| is_plain(scope) && is_plain(rest))
    })
}
