//! `python-imports`: what each Python file, notebook and script imports, and the modules that manifests name as entry points.

use std::collections::BTreeSet;

use probe_sdk::facts::{Edge, EdgeKind, File, Imports, UNRESOLVED_IMPORT, UnresolvedReason};
use probe_sdk::prelude::*;
use probe_sdk::rayon::prelude::*;
use probe_sdk::text::{self, Positions};
use probe_sdk::{History, Repair, path, rayon};

use crate::edges::{self, Surroundings};
use crate::layout::{Layout, Root};
use crate::manifest::entry_point_module;
use crate::modules::Index;
use crate::resolver::Repository;
use crate::sources::{self, PythonFile};
use crate::syntax::{Form, Import, Scope, is_dotted_name};
use crate::{GRAMMAR, PYTHON, moved, scripts};

pub struct PythonImports;

register!(PythonImports);

#[derive(Default, Serialize, Deserialize, JsonSchema, Validate)]
pub struct Config {
    /// Folders that hold top-level modules, from the root. They are searched before those that probe finds by itself.
    #[garde(skip)]
    roots: Vec<String>,
}

impl Probe for PythonImports {
    const INFO: ProbeInfo = ProbeInfo::new("python-imports", "b", "What each Python file imports, resolved to files")
        .grammars(&[GRAMMAR])
        .provides(&[Imports::KIND])
        .languages(&[PYTHON])
        .rules(&[UNRESOLVED_IMPORT])
        .weight(10)
        .follows_moves();
    type Config = Config;
    type Slice = Imports;

    fn run(cx: &Context, config: &Config) -> Result<Outcome<Imports>, ProbeError> {
        let paths = sources::paths(cx);
        if paths.is_empty() {
            return Ok(Outcome::new(Imports::default()).skipped("no Python files"));
        }
        let index = Index::new(cx, &paths);
        let (sources, layout) = rayon::join(|| sources::read(cx, &paths), || Layout::read(cx, &index));
        let (configured_roots, notes) = configured_roots(config, &index)?;
        let repository = Repository::new(&index, &layout, &sources, configured_roots);
        let surroundings = Surroundings::new(cx, &paths);

        let of_source = |source: &PythonFile<'_>| {
            let imports = [&source.syntax.imports[..], &entry_points(cx, &layout, source.path)].concat();
            let mut file = edges::of_file(&surroundings, &repository.resolver(source.path), &imports);
            if let Some(target) = source.links_to {
                let mut edge = Edge::new(path::relative(path::parent(source.path), target), 1, 1, Some(target));
                edge.kind = EdgeKind::Path;
                file.imports.insert(0, edge);
            }
            file
        };
        let mut files: Vec<File> = sources.par_iter().map(of_source).collect();
        for manifest in layout.manifests.keys().filter(|manifest| !PYTHON.has_file(manifest)) {
            let file =
                edges::of_file(&surroundings, &repository.resolver(manifest), &entry_points(cx, &layout, manifest));
            files.extend(Some(file).filter(|file| !file.imports.is_empty()));
        }

        let (scripts, unread_scripts) = scripts::read(cx);
        for (script, imports) in scripts {
            files.push(edges::of_file(&surroundings, &repository.resolver(script), &imports));
        }

        let all = || files.iter().flat_map(|file| file.imports.iter().map(move |edge| (file, edge)));
        // A file that is linked from elsewhere may be written to run only there.
        let linked: BTreeSet<&str> = sources.iter().filter_map(|source| source.links_to).collect();
        // A notebook often sets its own search path.
        let broken = all()
            .filter(|(file, _)| PYTHON.has_file(&file.path) || layout.manifests.contains_key(&*file.path))
            .filter(|(file, edge)| edge.reason == Some(UnresolvedReason::NotFound) && !linked.contains(&*file.path));
        let findings: Vec<Finding> = broken.map(finding).collect();
        let summary = format!(
            "{}, {}, {} broken",
            text::count(paths.len(), "file"),
            text::count(all().count(), "import"),
            findings.len()
        );
        let mut spots: Vec<Diagnostic> = sources.iter().filter_map(blind_spot_of).collect();
        for mistake in &layout.mistakes {
            let scope =
                index.files_starting(&path::child(path::parent(mistake.path.as_deref().unwrap_or_default()), ""));
            spots.extend((!scope.is_empty()).then(|| mistake.clone().scope(scope.iter().copied())));
        }
        // A fixture may be broken on purpose.
        let (in_samples, gaps): (Vec<_>, Vec<_>) =
            spots.into_iter().partition(|spot| spot.path.as_deref().is_some_and(crate::is_sample));
        Ok(Outcome::new(Imports::new(files))
            .summary(summary)
            .findings(findings)
            .notes(notes)
            .notes(unread_scripts)
            .notes(in_samples)
            .gaps(gaps))
    }

    fn repairs(
        cx: &Context,
        _: &Config,
        findings: &[Finding],
        history: &History<'_>,
    ) -> Result<Vec<Repair>, ProbeError> {
        Ok(moved::repairs(cx, findings, history))
    }
}

/// With a note for each that has no Python files. An older commit may lack the folder, so that is no error.
fn configured_roots(config: &Config, index: &Index<'_>) -> Result<(Vec<Root>, Vec<Diagnostic>), ProbeError> {
    let mut roots = Vec::new();
    let mut notes = Vec::new();
    for (position, written) in config.roots.iter().enumerate() {
        let Some(folder) = path::join("", written) else {
            let message = format!("`{written}` is not inside the root; give a folder from there, such as `src`");
            return Err(ProbeError::setting(&format!("roots[{position}]"), None, message));
        };
        if index.files_starting(&path::child(&folder, "")).is_empty() {
            let message = format!("the source root `{written}` has no Python files; check its spelling");
            notes.push(Diagnostic::new("idle-root", message).path("probe.toml"));
        }
        roots.push(Root::new(folder));
    }
    Ok((roots, notes))
}

/// An import for each entry point of `file`, if that is a manifest.
fn entry_points(cx: &Context, layout: &Layout<'_>, file: &str) -> Vec<Import> {
    let targets = layout.manifests.get(file).map(|manifest| manifest.entry_points()).unwrap_or_default();
    let content = if targets.is_empty() { String::new() } else { cx.read_text(file).unwrap_or_default() };
    let mut imports = Vec::new();
    for target in targets.into_iter().filter(|target| is_dotted_name(entry_point_module(target))) {
        let mut import =
            Import::new(Form::Load, entry_point_module(target), Scope { lazy: true, ..Scope::default() }, 0);
        (import.line, import.column) = Positions::new(&content).at(content.rfind(target).unwrap_or_default());
        imports.push(import);
    }
    imports.sort_by_key(|import| (import.line, import.column));
    imports
}

fn finding((file, edge): (&File, &Edge)) -> Finding {
    let message = format!("`{}` does not resolve to any module", edge.specifier);
    let finding = Finding::new(&UNRESOLVED_IMPORT, file.path, message);
    finding.line(edge.line).column(edge.column).subject(&edge.specifier)
}

fn blind_spot_of(file: &PythonFile<'_>) -> Option<Diagnostic> {
    if let Some(error) = &file.read_error {
        return Some(error.clone().into());
    }
    Some(file.syntax.mistake.as_ref()?.blind_spot("some of its imports").path(file.path))
}
