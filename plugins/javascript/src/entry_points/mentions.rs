//! The source files that are named outside an import: in scripts, workflows, configs and strings.

mod sources;
mod targets;
mod words;

use probe_sdk::facts::LoadReason;
use probe_sdk::mentions::Content;
use probe_sdk::path;
use probe_sdk::prelude::*;

pub(crate) use self::sources::InSources;
pub(crate) use self::targets::Targets;
use self::words::ReadDocument;
pub(crate) use self::words::{LARGEST_CONFIG, Words};
use super::Entries;
use super::repository::Repository;
use crate::project::{DEPENDENCY_FIELDS, Manifest, documents, roles};
use crate::syntax::is_source;

#[rustfmt::skip]
const EXTENSIONS: [&str; 26] = [
    "bash", "cshtml", "ejs", "erb", "hbs", "htm", "html", "j2", "jinja", "json", "json5", "jsonc", "liquid", "md", "mdx",
    "njk", "php", "ps1",
    "pug", "service", "sh", "svx", "tf", "toml", "yaml", "yml",
];
const NAMES: [&str; 10] = [
    ".*rc",
    "*.Dockerfile",
    "Dockerfile*",
    "Jenkinsfile",
    "Makefile",
    "Procfile",
    "commit-msg",
    "justfile",
    "post-*",
    "pre-*",
];
/// Files and commands with these words in their names list source files without running them.
#[rustfmt::skip]
const MERE_LISTS: [&str; 23] = [
    "biome", "changelog", "codecov", "cspell", "dprint", "eslint",  "knip", "labeler", "lint-staged", "lintstaged", "-lock.",
    "oxfmt", "oxlint", "prettier", "probe-baseline", "probe.toml", "renovate", "shrinkwrap", "stylelint", "tailwind",
    "turbo.json", "components.json", "uno.config",
];
/// The fields of a manifest that hold no entry point, or whose entry points are known already.
const SKIPPED_FIELDS: [&str; 13] = [
    "bin",
    "description",
    "exports",
    "files",
    "imports",
    "main",
    "module",
    "repository",
    "scripts",
    "sideEffects",
    "types",
    "typings",
    "workspaces",
];

pub(super) fn is_a_mere_list(name: &str) -> bool {
    let name = name.to_lowercase();
    MERE_LISTS.iter().any(|word| name.contains(word))
}

/// Makes an entry point of each file that a manifest, a workflow or another document names. Returns those that could not be read.
pub(super) fn add_named_by_documents(repository: &Repository<'_>, entries: &mut Entries<'_>) -> Vec<Diagnostic> {
    for manifest in repository.layout.manifests.all() {
        let targets = Targets::from_document(repository, &manifest.path);
        for (reason, words) in of_manifest(manifest) {
            for file in targets.of_document(&words) {
                entries.add(file, reason.clone());
            }
        }
    }
    let mut documents = repository.cx.files(&Select::extensions(EXTENSIONS).or_names(NAMES));
    documents.retain(|document| may_run_a_file(document));
    let mut unread = Vec::new();
    for (&document, words) in documents.iter().zip(repository.cx.extract(&ReadDocument, &documents)) {
        let mut words = match words {
            Ok(words) => words,
            // So large a document is data.
            Err(error) if error.is_too_large() => continue,
            Err(error) => {
                unread.push(error.into());
                continue;
            }
        };
        // A file may be in a tsconfig only to be type-checked, which uses none of its exports.
        let is_a_tsconfig = is_a_tsconfig(path::file_name(document));
        if is_a_tsconfig {
            words.paths.retain(|word| is_source(word));
            words.globs.clear();
        }
        for file in Targets::from_document(repository, document).of_document(&words) {
            entries.add(file, LoadReason::Document(document.to_owned())).keeps_exports = !is_a_tsconfig;
        }
    }
    unread
}

/// The files whose paths keep nothing in use beyond the entry points that are found here.
pub(super) fn lists(cx: &Context) -> Vec<String> {
    let is_a_list = |file: &&str| {
        let name = path::file_name(file);
        let is_of_settings = !is_source(file) || roles::may_hold_settings(file);
        is_of_settings
            && (name == "package.json" || is_a_tsconfig(name) || is_a_mere_list(name) || is_a_translation(file))
    };
    cx.files(&Select::all()).into_iter().filter(is_a_list).map(str::to_owned).collect()
}

fn is_a_tsconfig(name: &str) -> bool {
    name.starts_with("tsconfig") || name.starts_with("jsconfig")
}

fn is_a_translation(document: &str) -> bool {
    Content::of(document) == Content::Data
        && document.split('/').any(|name| matches!(name, "i18n" | "locale" | "locales" | "translations"))
}

fn may_run_a_file(document: &str) -> bool {
    let name = path::file_name(document);
    name != "package.json" && !is_a_mere_list(name) && !is_a_translation(document) && !roles::is_sample(document)
}

fn of_manifest(manifest: &Manifest) -> Vec<(LoadReason, Words)> {
    let mut found = Vec::new();
    for (name, script) in documents::entries(&manifest.json["scripts"]) {
        let mut words = Words::default();
        for command in script.as_str().unwrap_or_default().split(['&', ';', '|']) {
            let mut first_words = command.split_whitespace().take(3);
            if !first_words.any(|word| !word.contains('/') && is_a_mere_list(word)) {
                words.add_text(command);
            }
        }
        found.push((LoadReason::Script { name: name.clone(), manifest: manifest.path.to_string() }, words));
    }
    for (field, value) in documents::entries(&manifest.json) {
        if DEPENDENCY_FIELDS.contains(&&**field) || SKIPPED_FIELDS.contains(&&**field) || is_a_mere_list(field) {
            continue;
        }
        let mut words = Words::default();
        for text in documents::nested_strings(value) {
            words.add_text(text);
        }
        found.push((LoadReason::Field { field: field.clone(), manifest: manifest.path.to_string() }, words));
    }
    found
}
