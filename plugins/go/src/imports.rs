//! `go-imports`: what each Go file imports and embeds.

use probe_sdk::facts::{Edge, EdgeKind, File, Imports, UNRESOLVED_IMPORT, UnresolvedReason};
use probe_sdk::prelude::*;
use probe_sdk::rayon::prelude::*;
use probe_sdk::{BlindScope, BlindSpotKind, History, Repair, path, text};

use crate::builds::Build;
use crate::folders::{self, Built, Folder, Folders, GoFile};
use crate::modules::Modules;
use crate::resolver::Resolver;
use crate::{GO, GRAMMAR, embeds, moved};

pub struct GoImports;

register!(GoImports);

impl Probe for GoImports {
    const INFO: ProbeInfo =
        ProbeInfo::new("go-imports", "b", "What each Go file imports and embeds, resolved to folders")
            .grammars(&[GRAMMAR])
            .provides(&[Imports::KIND])
            .languages(&[GO])
            .rules(&[UNRESOLVED_IMPORT])
            .weight(5)
            .follows_moves();
    type Config = NoConfig;
    type Slice = Imports;

    fn run(cx: &Context, _: &NoConfig) -> Result<Outcome<Imports>, ProbeError> {
        let folders = folders::read(cx);
        if folders.is_empty() {
            return Ok(Outcome::new(Imports::default()).skipped("no Go files"));
        }
        let modules = Modules::read(cx);
        let mut notes = blind_spots_of_modules(&modules, &folders);
        let hidden = cx.hidden(&Select::extensions(["go"]));
        let unseen = BlindScope::of(hidden.iter().chain(&notes));

        let no_build = Build::default();
        let files_of = |(&name, folder): (&&str, &Folder<'_>)| {
            let build = modules.build_of(name).unwrap_or(&no_build);
            let resolver = Resolver { cx, folders: &folders, modules: &modules, unseen: &unseen, build };
            let file_of = |source: &GoFile<'_>| {
                let imports = source.header.imports.iter().map(|import| resolver.edge(source.path, import));
                let embeds =
                    source.header.embeds.iter().flat_map(|embed| embeds::edges(cx, &modules, &unseen, name, embed));
                let mut file = File::new(source.path, imports.chain(embeds).collect());
                file.is_folder_member = folder.has_member(source);
                file
            };
            Vec::from_iter(folder.files.iter().map(file_of))
        };
        let files: Vec<File> = folders.par_iter().flat_map_iter(files_of).collect();

        let is_listed = |file: &str| folders::is_listed_by_go(path::parent(file), &modules);
        let mut findings = Vec::new();
        for (source, file) in folders.values().flat_map(|folder| &folder.files).zip(&files) {
            for edge in file.imports.iter().filter(|edge| edge.reason == Some(UnresolvedReason::NotFound)) {
                if source.is_built() && is_listed(source.path) {
                    findings.push(finding(source, edge));
                }
            }
        }
        let spots = folders.values().flat_map(|folder| &folder.files).filter_map(blind_spot_of);
        notes.extend(spots.filter(|spot| spot.path.as_deref().is_none_or(is_listed)));
        let imports = text::count(files.iter().map(|file| file.imports.len()).sum(), "import");
        let summary = format!("{}, {imports}, {} broken", text::count(files.len(), "file"), findings.len());
        Ok(Outcome::new(Imports::new(files)).summary(summary).findings(findings).gaps(notes))
    }

    fn repairs(
        cx: &Context,
        _: &NoConfig,
        findings: &[Finding],
        history: &History<'_>,
    ) -> Result<Vec<Repair>, ProbeError> {
        Ok(moved::repairs(cx, findings, history))
    }
}

fn finding(file: &GoFile<'_>, edge: &Edge) -> Finding {
    let message = match edge.kind {
        EdgeKind::Asset => format!("`{}` matches no file to embed", edge.specifier),
        _ => format!("`{}` names no package of this repository's modules", edge.specifier),
    };
    let finding = Finding::new(&UNRESOLVED_IMPORT, file.path, message);
    let finding = finding.line(edge.line).column(edge.column).subject(&edge.specifier);
    // The build that sets the tag usually makes those files first.
    let may_be_made_later = edge.kind == EdgeKind::Asset && file.built == Built::WithTags;
    if may_be_made_later { finding.severity(Severity::Warning) } else { finding }
}

fn blind_spot_of(file: &GoFile<'_>) -> Option<Diagnostic> {
    if let Some(error) = &file.read_error {
        return Some(error.clone().into());
    }
    let spot =
        Diagnostic::new("syntax-error", "its package clause or imports cannot be parsed, so some may be missing");
    Some(spot.path(file.path).line(file.header.mistake?).blind(BlindSpotKind::Malformed))
}

/// Each broken go.mod or go.work, and the lack of one, with the files that it casts doubt on.
fn blind_spots_of_modules(modules: &Modules<'_>, folders: &Folders<'_>) -> Vec<Diagnostic> {
    let files_where = |is_in_scope: &dyn Fn(&str) -> bool| -> Vec<&str> {
        let chosen = folders.iter().filter(|(name, _)| is_in_scope(name) && folders::is_listed_by_go(name, modules));
        chosen.flat_map(|(_, folder)| &folder.files).map(|file| file.path).collect()
    };
    let mut spots = Vec::new();
    for mistake in &modules.mistakes {
        let manifest = mistake.path.as_deref().unwrap_or_default();
        let home = path::parent(manifest);
        let is_workspace = manifest.ends_with("go.work");
        let scope = files_where(&|name| {
            if is_workspace { path::is_inside(name, home) } else { modules.around(name) == Some(home) }
        });
        if !scope.is_empty() {
            spots.push(mistake.clone().scope(scope));
        }
    }
    let homeless = files_where(&|name| modules.around(name).is_none());
    if let Some(first) = homeless.first() {
        let message = "no go.mod is above it, so an import of the repository's own packages is not resolved; add one, \
                       or probe from the module's folder";
        spots.push(Diagnostic::new("no-module", message).path(*first).scope(homeless));
    }
    spots
}
