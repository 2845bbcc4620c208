//! Files in a language that no probe reads, or that has no index.

use std::collections::BTreeMap;

use probe_sdk::facts::{Declarations, EntryPoints, Imports};
use probe_sdk::{BlindSpotKind, Diagnostic, Language, Select, path, text};

use crate::View;

/// Files that are no program's source. Any other extension may belong to a language with imports of its own.
#[rustfmt::skip]
const DATA: [&str; 44] = [
    "avif", "bin", "bmp", "csv", "eot", "gif", "gz", "ico", "ini", "jpeg", "jpg", "json", "json5", "jsonc", "jsonl", "lock",
    "lockb", "map", "markdown", "md", "mp3", "mp4", "node", "ogg", "otf", "pdf", "png", "rst", "snap", "svg", "toml", "tsv",
    "ttf", "txt", "wasm", "wav", "webm", "webmanifest", "webp", "woff", "woff2", "yaml", "yml", "zip",
];

/// General-purpose languages, whose files are worth a word in an answer about a whole repository.
#[rustfmt::skip]
const PROGRAMS: [&str; 28] = [
    "c", "cc", "clj", "coffee", "cpp", "cs", "dart", "elm", "erl", "ex", "fs", "go", "hs", "java", "jl", "kt", "lua", "m", "ml",
    "php", "pl", "py", "rb", "res", "rs", "scala", "swift", "zig",
];

fn unread(message: String) -> Diagnostic {
    Diagnostic::new("unread-language", message).blind(BlindSpotKind::UnreadLanguage)
}

/// Set if files like `file` may import it.
pub(crate) fn of_file(view: &View, graph: &Imports, file: &str) -> Option<Diagnostic> {
    let extension = path::extension(file);
    if extension.is_empty() || is_data(file) || view.is_source(file) || graph.file(file).is_some() {
        return None;
    }
    Some(unread(format!("no probe reads .{extension} files, so the imports in them are not known")).path(file))
}

/// Like [`of_file`], for a language that has tests of its own.
pub(crate) fn of_program(view: &View, file: &str) -> Option<Diagnostic> {
    of_file(view, &Imports::default(), file).filter(|_| PROGRAMS.contains(&path::extension(file)))
}

/// One for each language of which the repository has several files.
pub(crate) fn of_repository(view: &View) -> Vec<Diagnostic> {
    let mut by_extension: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for file in view.session().snapshot().files(&Select::extensions(PROGRAMS)) {
        by_extension.entry(path::extension(file)).or_default().push(file);
    }
    by_extension.retain(|_, files| files.len() > 1 && !view.is_source(files[0]));
    let describe = |(extension, files): (&str, Vec<&str>)| {
        let count = text::count(files.len(), &format!(".{extension} file"));
        unread(format!("no probe reads the {count}, so their imports are not known")).scope(files)
    };
    by_extension.into_iter().map(describe).collect()
}

/// One for each language of the repository that has no index, with its files as the scope. `unknown` is what that hides.
pub(crate) fn without_index(view: &View, unknown: &str) -> Vec<Diagnostic> {
    let languages = view.registry().languages().filter(|language| !language.has_index);
    languages.filter_map(|language| lacking(view, language, "index", unknown)).collect()
}

/// Like [`without_index`], for the languages whose unused code is not looked for.
pub(crate) fn without_entry_points(view: &View, entry_points: &EntryPoints) -> Vec<Diagnostic> {
    let is_vouched_for = |extension: &&str| entry_points.codebases.iter().any(|own| own.vouches_for(extension));
    let mut spots = Vec::new();
    for language in view.registry().languages().filter(|language| !language.extensions.iter().any(is_vouched_for)) {
        let has_declarations = entry_points
            .codebases
            .iter()
            .flat_map(|own| &own.extensions)
            .any(|own| language.extensions.contains(&&**own));
        let unknown = if has_declarations {
            "only its declarations are judged, and not its files"
        } else {
            "what is unused in its files is not known"
        };
        let missing = if language.has_index { "known entry points" } else { "index" };
        spots.extend(lacking(view, language, missing, unknown));
    }
    spots
}

fn lacking(view: &View, language: &Language, missing: &str, unknown: &str) -> Option<Diagnostic> {
    let files = view.session().snapshot().files(&Select::extensions(language.extensions.iter().copied()));
    if files.is_empty() {
        return None;
    }
    let message = format!("{} has no {missing} yet, so {unknown}", language.name);
    Some(Diagnostic::new("no-index", message).blind(BlindSpotKind::UnreadLanguage).scope(files))
}

/// One for each language of the repository whose declarations no probe lists.
pub(crate) fn without_declarations(view: &View, declarations: &Declarations) -> Vec<Diagnostic> {
    let linked = view.registry().languages().flat_map(|language| language.extensions);
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for file in view.session().snapshot().files(&Select::extensions(linked.copied().chain(PROGRAMS))) {
        if declarations.file(file).is_none() {
            *counts.entry(path::extension(file)).or_default() += 1;
        }
    }
    let describe = |(extension, count): (&str, usize)| {
        unread(format!("no probe reads the declarations of the {}", text::count(count, &format!(".{extension} file"))))
    };
    counts.into_iter().filter(|(_, count)| *count > 1).map(describe).collect()
}

/// Whether the extension is that of a file that is no program's source.
pub(crate) fn is_data(file: &str) -> bool {
    DATA.contains(&path::extension(file).to_ascii_lowercase().as_str())
}
