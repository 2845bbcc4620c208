//! Declared dependencies for which there is no sign of use. Any doubt counts as a use.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::frameworks;
use crate::package_graph::partly_seen::PartlySeen;
use crate::package_graph::{Config, Edges, Repository, mentions, tools};
use crate::packages::slice::{Dependency, DependencyKind, Package};
use crate::project::{package_name, roles};

pub(crate) const UNUSED_DEPENDENCY: Rule = Rule::new(
    "unused-dependency",
    Severity::Warning,
    "A declared dependency is not imported, run, configured or needed as a peer",
);

pub(crate) fn find(
    cx: &Context,
    repository: &Repository<'_>,
    edges: &Edges,
    config: &Config,
    partly_seen: &mut PartlySeen,
) -> Vec<Finding> {
    let imported = imported(repository, edges);
    let peers = needed_as_peers(repository);
    let hoisted = needed_by_hoisting(repository);
    let mut suspects: Vec<(usize, &Dependency)> = Vec::new();
    for (index, package) in repository.packages.iter().enumerate() {
        if package.malformed || is_a_template(repository, package) || partly_seen.has(index) {
            continue;
        }
        // Its code may be imported by a path, and it is declared so that it is built first.
        let is_imported_by_path = |dependency: &Dependency| {
            let linked =
                dependency.workspace.as_deref().and_then(|folder| repository.by_folder.get(path::unshown(folder)));
            linked.and_then(|&to| edges.get(&(index, to))).is_some_and(|edge| edge.imports > 0)
        };
        let is_suspect = |dependency: &&Dependency| {
            !is_imported_by_path(dependency)
                && !imported[index].contains(dependency.name.as_str())
                && !peers[index].contains(dependency.name.as_str())
                && !package.lockfile.as_deref().is_some_and(|lockfile| hoisted.contains(&(lockfile, &dependency.name)))
                && !config.ignores(&dependency.name)
                && !is_exempt(repository, package, dependency)
        };
        suspects.extend(package.dependencies.iter().filter(is_suspect).map(|dependency| (index, dependency)));
    }
    suspects.dedup_by(|later, earlier| later.0 == earlier.0 && later.1.name == earlier.1.name);
    suspects.retain(|&(index, dependency)| !has_files_for(cx, repository.packages[index].folder(), &dependency.name));

    let configs = cx.files(
        &Select::extensions(["toml", "yml", "yaml", "json", "jsonc"])
            .or_names([".*rc", ".*rc.js", ".*rc.cjs"])
            .or_names(
                ["js", "cjs", "mjs", "ts", "cts", "mts"]
                    .into_iter()
                    .flat_map(|ending| [format!("*.config.{ending}"), format!("*.conf.{ending}")]),
            ),
    );
    let mut by_folder: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for config in configs {
        by_folder.entry(path::parent(config)).or_default().push(path::file_name(config));
    }
    suspects.retain(|&(index, dependency)| {
        let beside = by_folder.get(repository.packages[index].folder());
        !beside.into_iter().flatten().any(|config| tools::is_config_of(config, &dependency.name))
    });

    let words = suspects.iter().flat_map(|(_, dependency)| signs(dependency)).collect();
    let mentioned = mentions::find(cx, repository, words, partly_seen);
    suspects.retain(|&(index, dependency)| {
        !partly_seen.has(index) && !signs(dependency).any(|sign| mentioned[index].contains(&sign))
    });
    let finding = |(index, dependency): (usize, &Dependency)| {
        let message = format!("`{}` is declared, but nothing imports, runs or configures it", dependency.name);
        Finding::new(&UNUSED_DEPENDENCY, &repository.packages[index].manifest, message)
            .line(dependency.line)
            .subject(&dependency.name)
    };
    suspects.into_iter().map(finding).collect()
}

/// Whether `folder` has files that the package `name` compiles, or a folder of that package's own.
fn has_files_for(cx: &Context, folder: &str, name: &str) -> bool {
    frameworks::of_package(name).any(|framework| {
        let compiled = Select::extensions(framework.compiles.iter().copied()).under(folder);
        let has_own_folder = |own: &str| !cx.files(&Select::all().under(path::child(folder, own))).is_empty();
        (!framework.compiles.is_empty() && !cx.files(&compiled).is_empty())
            || framework.own_folder.is_some_and(has_own_folder)
    })
}

/// An example among another package's sources, which no lockfile covers, is never installed where it stands.
fn is_a_template(repository: &Repository<'_>, package: &Package) -> bool {
    let is_left_out = || {
        let mut around = repository.slice.around(&package.manifest);
        package.lockfile.is_none() && around.any(|index| repository.packages[index].lockfile.is_some())
    };
    let is_within_sources =
        package.manifest.split('/').skip_while(|name| *name != "src").any(|name| name == "examples");
    roles::is_sample(&package.manifest) || (is_within_sources && is_left_out())
}

/// For each package, the names that it may be declaring for the sake of an import.
fn imported<'a>(repository: &Repository<'a>, edges: &Edges) -> Vec<BTreeSet<&'a str>> {
    let names = |package: usize| {
        let imports = repository.imports[package].iter();
        imports.flat_map(|(_, edge)| edge.package.as_deref().into_iter().chain([package_name(&edge.specifier)]))
    };
    let mut imported = vec![BTreeSet::new(); repository.packages.len()];
    for (index, package) in repository.packages.iter().enumerate() {
        // A sibling's code that is imported without being declared is bundled, along with its needs.
        let mut bundled = BTreeSet::from([index]);
        let mut pending = vec![index];
        while let Some(from) = pending.pop() {
            for (&(_, to), edge) in edges.range((from, 0)..(from + 1, 0)) {
                if edge.runtime_imports > 0 && (from != index || edge.declared.is_empty()) && bundled.insert(to) {
                    pending.push(to);
                }
            }
        }
        let own: BTreeSet<&str> = bundled.into_iter().flat_map(names).collect();
        // Node finds what any enclosing package declares.
        repository.slice.around(&package.manifest).for_each(|enclosing| imported[enclosing].extend(&own));
    }
    imported
}

/// The names that are imported where they are not declared, each with the importer's lockfile. Every package manager but pnpm
/// installs all of a workspace's dependencies at its top, so such an import finds what any other package declares.
fn needed_by_hoisting<'a>(repository: &Repository<'a>) -> BTreeSet<(&'a str, &'a str)> {
    let mut needed = BTreeSet::new();
    for (package, imports) in repository.packages.iter().zip(&repository.imports) {
        let hoists = |lockfile: &&str| path::file_name(lockfile) != "pnpm-lock.yaml";
        let Some(lockfile) = package.lockfile.as_deref().filter(hoists) else { continue };
        let enclosing = repository.slice.around(&package.manifest).map(|index| &repository.packages[index]);
        let declared: BTreeSet<&str> =
            enclosing.flat_map(|package| &package.dependencies).map(|dependency| dependency.name.as_str()).collect();
        let of_packages = imports.iter().filter(|(file, edge)| edge.package.is_some() && !roles::is_sample(file));
        let names = of_packages.map(|(_, edge)| package_name(&edge.specifier));
        needed.extend(names.filter(|name| !declared.contains(name)).map(|name| (lockfile, name)));
    }
    needed
}

/// For each package, the peers of its dependencies, of those of the packages inside it, and of what it imports from one around it.
fn needed_as_peers<'a>(repository: &Repository<'a>) -> Vec<BTreeSet<&'a str>> {
    let mut needed = vec![BTreeSet::new(); repository.packages.len()];
    for package in repository.packages {
        for enclosing in repository.slice.around(&package.manifest) {
            for dependency in &package.dependencies {
                needed[enclosing]
                    .extend(dependency.peers.iter().filter(|peer| **peer != dependency.name).map(String::as_str));
            }
        }
    }
    for (index, package) in repository.packages.iter().enumerate() {
        let imported: BTreeSet<&str> =
            repository.imports[index].iter().filter_map(|(_, edge)| edge.package.as_deref()).collect();
        let around =
            repository.slice.around(&package.manifest).flat_map(|other| &repository.packages[other].dependencies);
        for dependency in around.filter(|dependency| imported.contains(dependency.name.as_str())) {
            needed[index].extend(dependency.peers.iter().map(String::as_str));
        }
    }
    needed
}

fn is_exempt(repository: &Repository<'_>, package: &Package, dependency: &Dependency) -> bool {
    let name = dependency.name.as_str();
    let is_for_consumers = |other: &Dependency| {
        other.name == name && matches!(other.kind, DependencyKind::Peer | DependencyKind::Optional)
    };

    let enclosing =
        || repository.slice.around(&package.manifest).flat_map(|index| &repository.packages[index].dependencies);
    let is_declared = |wanted: &str| enclosing().any(|other| other.name == wanted && other.name != name);
    let extends = |tool: &str| {
        let words = name.trim_start_matches('@').split(['/', '-']).collect::<Vec<_>>().join("-");
        let is_family = words.starts_with(&format!("{tool}-"))
            || words.contains(&format!("-{tool}-"))
            || words.ends_with(&format!("-{tool}"));
        is_family
            && ["", "@", "@"]
                .iter()
                .zip(["", "/core", "/cli"])
                .any(|(start, end)| is_declared(&format!("{start}{tool}{end}")))
    };

    // `conventional-changelog -p angular` loads `conventional-changelog-angular`.
    let is_preset_of = |tool: &Dependency| {
        tool.has_commands
            && name
                .strip_prefix(tool.name.trim_end_matches("-cli"))
                .is_some_and(|rest| rest.starts_with('-') && !rest.starts_with("-plugin-"))
    };

    name.starts_with("@types/") || (dependency.commands.is_empty() && may_be_run(package, name)) || enclosing().any(is_preset_of)
        || name.ends_with("-types")
        // Whoever reads this finding is running probe.
        || name == "repo-probe" || name.starts_with("repo-probe-")
        || package.dependencies.iter().any(is_for_consumers)
        // A development tool may well be run by hand.
        || (dependency.has_commands && dependency.kind == DependencyKind::Development)
        || frameworks::all().filter_map(|framework| framework.plugin_word).any(extends)
        || tools::loaders_of(name).any(is_declared)
}

/// Whether a script runs a command that no dependency is named after, and that `name` could be
/// shortened to, as `dependency-cruiser` is to `depcruise`. Not every lockfile records commands.
fn may_be_run(package: &Package, name: &str) -> bool {
    const SHELL_WORDS: [&str; 14] =
        ["bash", "bun", "cat", "echo", "env", "exec", "exit", "git", "node", "npm", "npx", "pnpm", "run", "yarn"];
    let is_known = |word: &str| {
        SHELL_WORDS.contains(&word)
            || package
                .dependencies
                .iter()
                .any(|other| other.name == word || other.commands.iter().any(|command| command == word))
    };
    let commands = package.scripts.values().flat_map(|script| script.split(['&', '|', ';']));
    let mut programs = commands.filter_map(|command| {
        command.split_whitespace().find(|word| !word.contains('=') && !SHELL_WORDS.contains(word))
    });
    let is_short_for = |program: &str| {
        let mut letters = name.chars().filter(char::is_ascii_alphanumeric);
        let starts_a_word = name.split(['@', '/', '-']).any(|word| word.get(..1) == program.get(..1));
        starts_a_word
            && program.chars().filter(|letter| *letter != '-').all(|wanted| letters.any(|letter| letter == wanted))
    };
    programs.any(|program| {
        program.len() > 2 && !is_known(program) && !package.scripts.contains_key(program) && is_short_for(program)
    })
}

/// The words whose mention shows that the dependency is used.
fn signs(dependency: &Dependency) -> impl Iterator<Item = String> {
    let name = dependency.name.as_str();
    let commands = frameworks::of_package(name).flat_map(|framework| framework.commands.iter().copied());
    let from_tables = commands.chain(tools::loaders_of(name));
    // `@biomejs/biome` runs as `biome`, `@swc/cli` as `swc` and `sequelize-cli` as `sequelize`.
    let scope = name.strip_prefix('@').and_then(|scoped| scoped.split_once('/'));
    let short = match scope {
        Some((scope, "cli")) => Some(scope),
        Some((scope, rest)) => Some(rest).filter(|rest| dependency.has_commands || scope.starts_with(rest)),
        None => name.strip_suffix("-cli"),
    };
    let words =
        [name].into_iter().chain(short).chain(from_tables).chain(dependency.commands.iter().map(String::as_str));
    words.filter(|word| !word.is_empty()).map(str::to_owned)
}
