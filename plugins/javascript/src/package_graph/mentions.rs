//! Where a dependency is named other than in an import: scripts, configs, styles, workflows and strings.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use probe_sdk::mentions::Content;
use probe_sdk::prelude::*;
use probe_sdk::rayon::prelude::*;
use probe_sdk::{BlindSpotKind, path};

use crate::package_graph::Repository;
use crate::package_graph::partly_seen::PartlySeen;
use crate::project::documents::{Document, Syntax, entries};
use crate::project::{DEPENDENCY_FIELDS, roles};
use crate::syntax::{COMPONENT_EXTENSIONS, Kind, Lexed, SCRIPT_EXTENSIONS};

const TEXT_EXTENSIONS: [&str; 16] = [
    "json", "jsonc", "json5", "yaml", "yml", "toml", "css", "scss", "sass", "less", "styl", "html", "md", "mdx", "sh",
    "prisma",
];
const TEXT_NAMES: [&str; 9] =
    [".*rc", "Dockerfile*", "Procfile", "Makefile", "justfile", "Jenkinsfile", "pre-*", "post-*", "commit-msg"];
/// These name dependencies without using them.
const MERE_LISTS: [&str; 6] = ["lock", "shrinkwrap", "pnpm-workspace", "renovate", "dependabot", ".yarnrc"];
const DESCRIPTIVE_FIELDS: [&str; 11] = [
    "name",
    "description",
    "keywords",
    "repository",
    "homepage",
    "bugs",
    "resolutions",
    "overrides",
    "pnpm",
    "peerDependenciesMeta",
    "workspaces",
];

/// Finds which of its words a file mentions.
#[derive(Serialize, Deserialize)]
struct Mentions {
    words: Vec<String>,
    /// In code, only strings count. A config's keys count too, as in `plugins: { autoprefixer: {} }`.
    counts_keys: bool,
    /// The file is of no known type, so a word counts where a string or a command could start.
    is_unknown: bool,
    #[serde(skip)]
    finder: OnceLock<AhoCorasick>,
}

impl Mentions {
    /// Each whole word found, with its offset.
    fn in_text<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (usize, usize)> {
        let is_part = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
        let finder = self
            .finder
            .get_or_init(|| AhoCorasick::new(&self.words).expect("the names of packages fit in an automaton"));
        let whole = finder.find_overlapping_iter(text).filter(move |found| {
            !text[..found.start()].ends_with(is_part) && !text[found.end()..].starts_with(is_part)
        });
        whole.map(|found| (found.pattern().as_usize(), found.start()))
    }
}

register_extractor!(Mentions);

impl Extractor for Mentions {
    type Facts = BTreeSet<usize>;

    fn extract(&self, source: &Source<'_>) -> BTreeSet<usize> {
        let text = source.text();
        let is_component = COMPONENT_EXTENSIONS.contains(&source.extension());
        // In a source, the word must start a string or a command in one; prose would mention anything.
        let is_quoted = |&(_, at): &(usize, usize)| {
            ["\"", "'", "`", "npx ", "exec ", "node_modules/", ".bin/", "~"]
                .iter()
                .any(|start| text[..at].ends_with(start))
        };
        // Twoslash compiles the code blocks of a document.
        if source.extension() == "md" {
            let compiled = if text.contains("twoslash") { text } else { "" };
            return self.in_text(compiled).filter(is_quoted).map(|(word, _)| word).collect();
        }
        if !SCRIPT_EXTENSIONS.contains(&source.extension()) {
            return self
                .in_text(text)
                .filter(|found| !(is_component || self.is_unknown) || is_quoted(found))
                .map(|(word, _)| word)
                .collect();
        }
        let found: Vec<(usize, usize)> =
            self.in_text(text).filter(|found| self.counts_keys || is_quoted(found)).collect();
        let scripts = if found.is_empty() { return BTreeSet::new() } else { Lexed::of(source) };
        let is_code = |&(_, at): &(usize, usize)| {
            scripts.iter().any(|(_, lexed)| {
                let tokens = lexed.tokens(text);
                tokens.at(at).is_some_and(|index| tokens.kind(index) != Kind::Word || self.counts_keys)
            })
        };
        found.into_iter().filter(is_code).map(|(word, _)| word).collect()
    }
}

/// The files that may mention a dependency.
pub(crate) fn searched_files() -> Select {
    let extensions = TEXT_EXTENSIONS.into_iter().chain(SCRIPT_EXTENSIONS).chain(COMPONENT_EXTENSIONS);
    Select::extensions(extensions).or_names(TEXT_NAMES)
}

/// For each package, those of `words` that its files, or those of the packages inside it, mention. A file
/// that cannot be read might mention anything, so its packages join `partly_seen`.
pub(crate) fn find(
    cx: &Context,
    repository: &Repository<'_>,
    words: BTreeSet<String>,
    partly_seen: &mut PartlySeen,
) -> Vec<BTreeSet<String>> {
    let mut mentioned = vec![BTreeSet::new(); repository.packages.len()];
    let words: Vec<String> = words.into_iter().collect();
    if words.is_empty() {
        return mentioned;
    }
    let mut extractor =
        Mentions { words: words.clone(), counts_keys: false, is_unknown: false, finder: OnceLock::new() };
    let mut note = |file: &str, found: Result<BTreeSet<usize>, ReadError>| match found {
        Ok(found) => {
            for package in repository.slice.around(file).filter(|_| !found.is_empty()) {
                mentioned[package].extend(found.iter().map(|&word| words[word].clone()));
            }
            for word in found.iter().map(|&word| &words[word]) {
                packages_below(repository, file, word).for_each(|package| _ = mentioned[package].insert(word.clone()));
            }
        }
        Err(error) => {
            let kind = Diagnostic::from(error).blind_kind().unwrap_or(BlindSpotKind::Unreadable);
            partly_seen.add_around(repository, file, kind);
        }
    };

    for package in repository.packages {
        let found = cx
            .read_text(&package.manifest)
            .map(|text| extractor.in_text(&acted_on(&package.manifest, text)).map(|(word, _)| word).collect());
        note(&package.manifest, found);
    }

    let is_config = |file: &str| {
        let within = repository.slice.around(file).next().map_or(file, |package| repository.within(package, file));
        let name = path::file_name(file);
        within.split('/').any(|name| name.starts_with('.'))
            || ["config", ".conf."].iter().any(|word| name.contains(word))
            || (name == within && name.ends_with(".json"))
    };
    // JSON that is no config is data, such as translations, where any word may occur.
    let is_searched = |file: &str| {
        let name = path::file_name(file);
        let is_list =
            !SCRIPT_EXTENSIONS.contains(&path::extension(file)) && MERE_LISTS.iter().any(|word| name.contains(word));
        // What probe itself is told about a dependency is no use of it.
        !matches!(name, "package.json" | "probe.toml" | "probe-baseline.json")
            && !is_list
            && (!name.ends_with(".json") || is_config(file))
    };
    let mut files = cx.files(&searched_files());
    files.retain(|file| is_searched(file));
    // `exclude` keeps files out of the findings, but what they import is still needed.
    let mut excluded = cx.unlisted().excluded(&searched_files());
    excluded.retain(|file| is_searched(file));
    let (configs, others): (Vec<&str>, Vec<&str>) = files.into_iter().partition(|file| is_config(file));
    for (files, counts_keys) in [(configs, true), (others, false)] {
        extractor.counts_keys = counts_keys;
        for (file, found) in files.iter().zip(cx.extract(&extractor, &files)) {
            note(file, found);
        }
        let excluded = excluded.par_iter().filter(|file| is_config(file) == counts_keys);
        for (file, found) in excluded.map(|file| (file, cx.unlisted().extract(&extractor, file))).collect::<Vec<_>>() {
            // Files are often excluded for their size, and that must not switch the rule off.
            if !found.as_ref().is_err_and(ReadError::is_too_large) {
                note(file, found);
            }
        }
    }
    let languages = cx.languages();
    let known = searched_files();
    let mut unknown = cx.files(&Select::all());
    unknown.retain(|file| {
        Content::of(file) == Content::Code && !known.matches(file) && !languages.iter().any(|own| own.has_file(file))
    });
    extractor.is_unknown = true;
    for (file, found) in unknown.iter().zip(cx.extract(&extractor, &unknown)) {
        // So large a file is data.
        if !found.as_ref().is_err_and(ReadError::is_too_large) {
            note(file, found);
        }
    }
    mentioned
}

/// A tool that is run in a package finds a config above it. If no package around that config declares `word`, one below does.
fn packages_below<'a>(
    repository: &'a Repository<'_>,
    file: &'a str,
    word: &str,
) -> impl Iterator<Item = usize> + use<'a> {
    let mut around = repository.slice.around(file).flat_map(|package| &repository.packages[package].dependencies);
    let is_a_config = roles::is_tool_config(file) || path::file_name(file).starts_with('.');
    let count = if is_a_config && !around.any(|own| own.name == word) { repository.packages.len() } else { 0 };
    let packages = repository.packages;
    (0..count).filter(move |&package| path::is_inside(packages[package].folder(), path::parent(file)))
}

/// The part of a manifest that tools act on. All of it, if it cannot be parsed.
fn acted_on(path: &str, text: String) -> String {
    let manifest = Document::parse(path, Ok(text.clone()), Syntax::Json).value;
    if manifest.is_null() {
        return text;
    }
    let is_acted_on = |key: &str| !DEPENDENCY_FIELDS.contains(&key) && !DESCRIPTIVE_FIELDS.contains(&key);
    entries(&manifest).filter(|(key, _)| is_acted_on(key)).map(|(key, value)| format!("{key} {value} ")).collect()
}
