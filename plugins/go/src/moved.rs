//! Points a broken import at the folder to which git saw its package move.

use probe_sdk::prelude::*;
use probe_sdk::{History, Moves, Patch, Repair, path, text};

use crate::builds::Place;
use crate::modules::Modules;
use crate::{GO, folders, header};

pub(crate) fn repairs(cx: &Context, findings: &[Finding], history: &History<'_>) -> Vec<Repair> {
    let modules = Modules::read(cx);
    let broken: Vec<(&Finding, String)> = findings
        .iter()
        .filter(|finding| GO.has_file(&finding.path))
        .filter_map(|finding| Some((finding, folder_meant(&modules, &finding.path, &finding.subject)?)))
        .collect();
    if broken.is_empty() {
        return Vec::new();
    }
    let moves = history.moves_until(|moves| broken.iter().all(|(_, folder)| present_folder(moves, folder).is_some()));
    let folders = folders::read(cx);
    let repair = |(finding, old): &(&Finding, String)| {
        let folder = present_folder(&moves, old)?;
        let internal = path::ancestors(folder).find(|above| path::file_name(above) == "internal");
        if internal.is_some_and(|internal| !path::is_inside(&finding.path, path::parent(internal))) {
            return None;
        }
        let home = modules.around(folder)?;
        let module = modules.modules[home].module.as_deref()?;
        // A module that the importer's does not require takes more than a new path.
        modules.build_of(path::parent(&finding.path))?.visible.get(module)?;
        let import = path::join(module, folder[home.len()..].trim_start_matches('/'))?;

        let code = cx.read_text(&finding.path).ok()?;
        let start = text::offset(&code, finding.line?, finding.column?)?;
        let before = code[..start].trim_end_matches([' ', '\t']);
        let has_a_name = !before.ends_with(['\n', '(', ';']) && !before.ends_with("import");
        // The code calls the package by the name that it had.
        let name_before = |file: &String| {
            let earlier = history.steps().find_map(|step| history.text_before(&step, file))?;
            let (is_ignored, name) = header::membership(&earlier);
            // A program beside a package, such as its generator, cannot be imported.
            (!is_ignored && name != "main").then_some(name)
        };
        let is_a_source = |file: &&String| path::parent(file) == old && GO.has_file(file) && !crate::is_test(file);
        let name = moves.files.keys().filter(is_a_source).find_map(name_before)?;
        let alias = if has_a_name || name == folders.get(folder)?.name { String::new() } else { format!("{name} ") };
        let patch = Patch::replace(
            cx,
            &finding.path,
            start..start + finding.subject.len() + 2,
            &format!("{alias}\"{import}\""),
        );
        let label = format!("import {import}: git reports that {old} moved there");
        Some(Repair::new(finding, "follow-rename", label, vec![patch.ok()?]).safe(true))
    };
    broken.iter().filter_map(repair).collect()
}

fn folder_meant(modules: &Modules<'_>, importer: &str, import: &str) -> Option<String> {
    let build = modules.build_of(path::parent(importer))?;
    path::ancestors(import).find_map(|module| match build.visible.get(module)? {
        Place::Folder(home) => path::join(home, import[module.len()..].trim_start_matches('/')),
        _ => None,
    })
}

fn present_folder<'a>(moves: &'a Moves, folder: &str) -> Option<&'a str> {
    moves.of_folder(folder, |file| GO.has_file(file) && path::parent(file) == folder)
}
