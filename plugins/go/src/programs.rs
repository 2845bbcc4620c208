//! The repository's programs that a test may build or start.

use probe_sdk::facts::Influence;
use probe_sdk::path;
use probe_sdk::prelude::*;

use crate::folders::{self, Folder, Folders, GoFile};
use crate::mentions;
use crate::modules::Modules;

/// One for each test or test helper that starts processes, and has a string that may name a program.
pub(crate) fn started_by_tests(cx: &Context, folders: &Folders<'_>, modules: &Modules<'_>) -> Vec<Influence> {
    let is_listed = |name: &str| folders::is_listed_by_go(name, modules);
    let programs = Vec::from_iter(folders.iter().filter(|(name, folder)| folder.is_program() && is_listed(name)));
    let mut found = Vec::new();
    let is_for_tests = |file: &&GoFile<'_>| file.header.has_import("testing") || crate::is_test(file.path);
    // The helper that starts a process may be in another file than the string.
    let starts_processes =
        |folder: &Folder<'_>| folder.files.iter().filter(is_for_tests).any(|file| file.header.has_import("os/exec"));
    let starting = folders.iter().filter(|(name, folder)| starts_processes(folder) && is_listed(name));
    for file in starting.flat_map(|(_, folder)| &folder.files).filter(is_for_tests) {
        let text = cx.read_text(file.links_to.unwrap_or(file.path)).unwrap_or_default();
        // Of a longer string, such as a shell's command, the paths count.
        let words = |string: &'_ str| -> Vec<String> {
            let words = string.split_whitespace().filter(|word| *word == string || word.contains('/'));
            words.map(|word| if word.ends_with(".go") { path::parent(word) } else { word }.to_owned()).collect()
        };
        let strings: Vec<String> = mentions::quoted_in(&text).flat_map(words).collect();
        let mut sources = Vec::new();
        for (program, folder) in &programs {
            if strings.iter().any(|string| may_name(string, path::parent(file.path), program, modules)) {
                sources.extend(folder.members().map(|member| member.path));
            }
        }
        found.push(Influence::new([file.path], "may start the program of", sources).guess());
    }
    found
}

/// By its name, by a relative path from the folder `from`, or by a pattern such as `./cmd/...`.
fn may_name(string: &str, from: &str, program: &str, modules: &Modules<'_>) -> bool {
    if let Some(above) = string.strip_suffix("/...") {
        let last = path::file_name(above);
        return last.starts_with('.') || program.split('/').any(|name| name == last);
    }
    let last = path::file_name(string.trim_end_matches('/').trim_end_matches(".exe"));
    let module = modules.modules.get(program).and_then(|file| file.module.as_deref());
    let is_its_name = last == path::file_name(program) || module.is_some_and(|module| last == path::file_name(module));
    let is_its_path = string.starts_with('.') && path::join(from, string).as_deref() == Some(program);
    (!last.is_empty() && is_its_name) || is_its_path
}
