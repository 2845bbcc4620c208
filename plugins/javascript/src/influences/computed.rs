//! What a computed `import()` or `require()` can load, as far as the literal parts of its specifier tell.

use probe_sdk::facts::{EdgeKind, File, Influence};
use probe_sdk::path;

use crate::influences::repository::Repository;
use crate::project::module_path;
use crate::summary;
use crate::summary::shapes::{ComputedImports, OWN_FOLDER, UNKNOWN};

/// A script of such a name, or in such a folder, may well be build output, which can be made from any file.
const USUAL_OUTPUT: [&str; 12] =
    ["app", "build", "bundle", "dist", "entry", "handler", "index", "lib", "main", "out", "output", "server"];

pub(crate) fn find(repository: &Repository<'_>) -> Vec<Influence> {
    let mut found = with_edges(repository);
    let has_edges =
        |file: &File, line: u32| file.imports.iter().any(|edge| edge.kind == EdgeKind::Glob && edge.line == line);
    let files: Vec<&&File> = repository
        .scripts
        .iter()
        .filter(|file| file.computed_imports.iter().any(|&line| !has_edges(file, line)))
        .collect();
    let paths: Vec<&str> = files.iter().map(|file| file.path.as_str()).collect();
    for (file, calls) in files.into_iter().zip(summary::read(repository.cx, &paths)) {
        let ComputedImports(calls) = calls.unwrap_or_default();
        for &line in file.computed_imports.iter().filter(|&&line| !has_edges(file, line)) {
            let on_the_line = || calls.iter().filter(|call| call.line == line);
            let mut influence =
                Influence::new([&file.path], "computes an import that may load", None::<String>).guess();
            influence.computed_line = Some(line);
            let are_all_read =
                on_the_line().count() == file.computed_imports.iter().filter(|&&other| other == line).count();
            if are_all_read
                && on_the_line()
                    .flat_map(|call| &call.shapes)
                    .all(|shape| bound(repository, &file.path, shape, &mut influence))
            {
                found.push(influence);
            }
        }
    }
    found
}

/// Adds what a specifier of this shape can name. Returns whether that is all.
fn bound(repository: &Repository<'_>, importer: &str, shape: &str, influence: &mut Influence) -> bool {
    let shape = shape.split('?').next().unwrap_or(shape);
    let start = shape.split(UNKNOWN).next().unwrap_or_default();
    let end = shape.rsplit(UNKNOWN).next().unwrap_or_default();
    let is_whole = !shape.contains(UNKNOWN);
    if ["node:", "http:", "https:"].iter().any(|scheme| start.starts_with(scheme)) {
        return true;
    }
    let anchored = shape
        .rsplit_once(OWN_FOLDER)
        .map(|(_, rest)| format!("./{rest}"))
        .or_else(|| start.starts_with('.').then(|| shape.to_owned()));
    if let Some(relative) = anchored {
        let (literal, computed) = relative.split_once(UNKNOWN).unwrap_or((&relative, ""));
        let folder = path::join(
            path::parent(importer),
            if is_whole { path::parent(literal) } else { literal.rsplit_once('/').map_or(".", |(folder, _)| folder) },
        );
        let files = path::join(path::parent(importer), literal)
            .filter(|_| !relative.contains(UNKNOWN))
            .map(|file| named(repository, &file));
        match (files, folder) {
            (Some(files), _) if !files.is_empty() => influence.files.extend(files),
            // Without a folder of its own, the computed part may well start with `../`.
            (None, Some(folder))
                if folder != path::parent(importer)
                    && !computed.contains("..")
                    && !repository.files_under(&folder).is_empty() =>
            {
                influence.folders.push(path::shown(&folder).to_owned());
            }
            _ => return by_end(repository, end, influence),
        }
        return true;
    }
    let is_of_packages = start.starts_with(char::is_alphabetic)
        || (start.starts_with('@') && !start.starts_with("@/") && start.len() > 1);
    if is_of_packages && !start.contains(':') {
        let could_be = |name: &str| name.starts_with(start) || start.starts_with(&format!("{name}/"));
        let own = repository.packages.packages.iter().filter(|package| package.name.as_deref().is_some_and(could_be));
        influence.folders.extend(own.map(|package| package.path.clone()));
        let around =
            repository.packages.around(importer).flat_map(|index| &repository.packages.packages[index].dependencies);
        // With a slash it may also be an alias for a folder.
        let is_a_name = !start.contains('/') || around.into_iter().any(|dependency| could_be(&dependency.name));
        return is_a_name || !influence.folders.is_empty();
    }
    by_end(repository, end, influence)
}

/// For a specifier whose start is not known.
fn by_end(repository: &Repository<'_>, end: &str, influence: &mut Influence) -> bool {
    let end = end.rsplit("./").next().unwrap_or(end);
    let stem = module_path(end);
    let extension = end.rsplit_once('.').map_or("", |(_, extension)| extension);
    if matches!(extension, "json" | "node" | "wasm" | "css" | "svg" | "yaml" | "yml") {
        influence.files.extend(
            repository
                .files
                .iter()
                .filter(|file| file.ends_with(end) || Some(**file) == end.strip_prefix('/'))
                .map(|file| (*file).to_owned()),
        );
        return true;
    }
    if !stem.contains(char::is_alphabetic) || stem.split(['/', '.']).any(|word| USUAL_OUTPUT.contains(&word)) {
        return false;
    }
    let is_it = |file: &&&File| format!("/{}", module_path(&file.path).trim_end_matches("/index")).ends_with(stem);
    let count = influence.files.len();
    influence.files.extend(repository.scripts.iter().filter(is_it).map(|file| file.path.to_string()));
    influence.files.len() > count
}

fn named(repository: &Repository<'_>, file: &str) -> Vec<String> {
    let exact = repository.files_starting(file).first().copied().filter(|found| *found == file);
    let modules = [repository.modules(module_path(file)), repository.modules(&path::child(file, "index"))];
    modules.into_iter().flatten().chain(exact).map(str::to_owned).collect()
}

/// The edges of a computed import take each computed part for one name, but it may hold slashes.
fn with_edges(repository: &Repository<'_>) -> Vec<Influence> {
    let mut found = Vec::new();
    for file in repository.scripts.iter().filter(|file| !file.computed_imports.is_empty()) {
        let edges = file
            .imports
            .iter()
            .filter(|edge| edge.kind == EdgeKind::Glob && file.computed_imports.contains(&edge.line));
        let folders = edges.filter_map(|edge| {
            let (_, computed) = edge.specifier.split_once('*')?;
            path::ancestors(path::parent(edge.target.as_deref()?)).nth(computed.matches('/').count())
        });
        found.push(Influence::of_folders([&file.path], "computes an import in the folder of", folders));
    }
    found
}
