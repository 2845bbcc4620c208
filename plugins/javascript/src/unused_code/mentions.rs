//! The source files that are named outside an import: in scripts, workflows, configs and strings.

mod sources;
mod targets;
mod words;

use probe_sdk::path;
use probe_sdk::prelude::*;

pub(crate) use self::sources::InSources;
pub(crate) use self::targets::Targets;
use self::words::{ReadDocument, Words};
use crate::project::documents::{entries, nested_strings};
use crate::project::{DEPENDENCY_FIELDS, Manifest, roles};
use crate::syntax::is_source;
use crate::unused_code::reach::Reach;
use crate::unused_code::repository::Repository;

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

fn is_a_mere_list(name: &str) -> bool {
    let name = name.to_lowercase();
    MERE_LISTS.iter().any(|word| name.contains(word))
}

/// Makes an entry point of each file that a manifest, a workflow or another document names. Returns those that could not be read.
pub(crate) fn enter_named_by_documents(repository: &Repository<'_>, reach: &mut Reach<'_>) -> Vec<Diagnostic> {
    let enter = |document: &str, words: &Words, reason: String, reach: &mut Reach<'_>| {
        Targets::from(repository, document).of_document(words).into_iter().for_each(|file| reach.enter(file, &reason));
    };
    for manifest in repository.layout.manifests.all() {
        for (reason, words) in of_manifest(manifest) {
            enter(&manifest.path, &words, reason, reach);
        }
    }
    let mut documents = repository.cx.files(&Select::extensions(EXTENSIONS).or_names(NAMES));
    documents.retain(|file| {
        let is_translation = file.split('/').any(|name| matches!(name, "i18n" | "locale" | "locales" | "translations"));
        let name = path::file_name(file);
        name != "package.json" && !is_a_mere_list(name) && !is_translation && !roles::is_sample(file)
    });
    let mut unread = Vec::new();
    for (document, words) in documents.iter().zip(repository.cx.extract(&ReadDocument, &documents)) {
        match words {
            Ok(words) if ["tsconfig", "jsconfig"].iter().any(|start| path::file_name(document).starts_with(start)) => {
                // It may be there only to be type-checked, which uses none of its exports.
                let mut named = Words::default();
                named.paths = words.paths.into_iter().filter(|word| is_source(word)).collect();
                let files = Targets::from(repository, document).of_document(&named).into_iter();
                files.for_each(|file| reach.enter_by_imports(file, format!("is named in {document}")));
            }
            Ok(words) => enter(document, &words, format!("is named in {document}"), reach),
            // So large a document is data.
            Err(error) if error.is_too_large() => {}
            Err(error) => unread.push(error.into()),
        }
    }
    unread
}

fn of_manifest(manifest: &Manifest) -> Vec<(String, Words)> {
    let mut found = Vec::new();
    for (name, script) in entries(&manifest.json["scripts"]) {
        let mut words = Words::default();
        let commands = script.as_str().into_iter().flat_map(|script| script.split(['&', ';', '|']));
        let only_lists =
            |command: &&str| command.split_whitespace().take(3).any(|word| !word.contains('/') && is_a_mere_list(word));
        commands.filter(|command| !only_lists(command)).for_each(|command| words.add_text(command));
        found.push((format!("is named by the script `{name}` of {}", manifest.path), words));
    }
    let is_read =
        |field: &str| !DEPENDENCY_FIELDS.contains(&field) && !SKIPPED_FIELDS.contains(&field) && !is_a_mere_list(field);
    for (field, value) in entries(&manifest.json).filter(|(field, _)| is_read(field)) {
        let mut words = Words::default();
        nested_strings(value).into_iter().for_each(|text| words.add_text(text));
        found.push((format!("is in `{field}` of {}", manifest.path), words));
    }
    found
}
