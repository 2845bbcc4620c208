//! The files that a path without its extension can mean, in the order they are tried.
//!
//! Nearly every import takes this path, so it probes the listing directly. oxc_resolver, which
//! builds and caches a node for each path it tries, is kept for what package.json decides.

use std::borrow::Cow;

use probe_sdk::path;

use crate::project::{Layout, Project, Reach};
use crate::syntax::is_declaration_file;

const PLAIN: &[&str] = &[".ts", ".tsx", ".d.ts", ".js", ".jsx"];
const JSX: &[&str] = &[".tsx", ".ts", ".d.ts", ".jsx", ".js"];
const MODULE: &[&str] = &[".mts", ".d.mts", ".mjs"];
const COMMONJS: &[&str] = &[".cts", ".d.cts", ".cjs"];
/// The compiler's substitutions for each ending that it knows.
const SUBSTITUTIONS: [(&str, &[&str]); 12] = [
    (".js", PLAIN),
    (".d.ts", PLAIN),
    (".ts", PLAIN),
    (".jsx", JSX),
    (".tsx", JSX),
    (".mjs", MODULE),
    (".d.mts", MODULE),
    (".mts", MODULE),
    (".cjs", COMMONJS),
    (".d.cts", COMMONJS),
    (".cts", COMMONJS),
    (".json", &[".d.json.ts", ".json"]),
];
/// What bundlers and Node add beyond the compiler's endings.
const BUNDLER_ENDINGS: [&str; 7] = [".mjs", ".mts", ".cjs", ".cts", ".json", ".vue", ".svelte"];
/// React Native picks one file for each platform.
const PLATFORMS: [&str; 4] = [".native", ".ios", ".android", ".web"];

pub(super) struct Rules<'a> {
    layout: &'a Layout,
    pub(super) strategy: &'static str,
    suffixes: Vec<&'a str>,
}

/// Which endings one pass over the candidates accepts.
type Pass = fn(&str) -> bool;

impl<'a> Rules<'a> {
    pub(super) fn new(layout: &'a Layout, project: Option<&'a Project>) -> Self {
        let suffixes = project.into_iter().flat_map(|project| project.list_option("moduleSuffixes")).collect();
        Self { layout, strategy: project.map_or("bundler", Project::module_resolution), suffixes }
    }

    pub(super) fn find(&self, file: &str) -> Option<Cow<'a, str>> {
        self.layout.files.find(file, self.layout.reach == Reach::Disk)
    }

    /// By any rule.
    pub(super) fn load(&self, candidate: &str, is_folder: bool) -> Option<String> {
        self.first_of(&[candidate.to_owned()], is_folder)
    }

    /// The first of the candidates by the compiler's rules, or else by any rule.
    pub(super) fn first_of(&self, candidates: &[String], is_folder: bool) -> Option<String> {
        (candidates.iter().find_map(|candidate| self.as_compiler(candidate, is_folder)))
            .or_else(|| candidates.iter().find_map(|candidate| self.as_bundler(candidate, is_folder)))
            .or_else(|| candidates.iter().find_map(|candidate| self.as_output(candidate)))
    }

    pub(super) fn as_compiler(&self, candidate: &str, is_folder: bool) -> Option<String> {
        // node10 looks everywhere for TypeScript before it takes JavaScript.
        let passes: &[Pass] = if self.strategy == "node10" {
            &[|end| end.contains("ts"), |end| !end.contains("ts")]
        } else {
            &[|_| true]
        };
        passes.iter().find_map(|&pass| {
            (!is_folder)
                .then(|| self.file_in_pass(candidate, pass))
                .flatten()
                .or_else(|| self.folder_in_pass(candidate, pass))
        })
    }

    pub(super) fn as_file(&self, candidate: &str) -> Option<String> {
        self.file_in_pass(candidate, |_| true)
    }

    pub(super) fn as_bundler(&self, candidate: &str, is_folder: bool) -> Option<String> {
        let with_ending = |stem: &str| {
            let plain = BUNDLER_ENDINGS.iter().find_map(|ending| self.layout.files.listed(&[stem, ending].concat()));
            let for_platform = |platform: &&str| {
                PLAIN.iter().find_map(|ending| self.layout.files.listed(&[stem, platform, ending].concat()))
            };
            plain.or_else(|| PLATFORMS.iter().find_map(for_platform))
        };
        let as_file = || self.layout.files.listed(candidate).or_else(|| with_ending(candidate));
        (!is_folder)
            .then(as_file)
            .flatten()
            .or_else(|| with_ending(&path::child(candidate, "index")))
            .map(str::to_owned)
    }

    /// The source of a path into build output.
    pub(super) fn as_output(&self, candidate: &str) -> Option<String> {
        let entry = || {
            let manifest = self.layout.manifests.in_folder(candidate)?;
            let mut entries =
                ["types", "typings", "module", "main"].into_iter().filter_map(|field| manifest.json[field].as_str());
            let source = entries.find_map(|entry| self.layout.source_of(&path::join(candidate, entry)?));
            source.or_else(|| self.layout.conventional_entry(manifest))
        };
        let source =
            ["", ".js", "/index.js"].iter().find_map(|ending| self.layout.source_of(&[candidate, ending].concat()));
        source.or_else(entry).map(str::to_owned)
    }

    /// The file that a declaration file describes.
    pub(super) fn implementation_of(&self, declaration: &str) -> Option<String> {
        let (stem, ending) = declaration.rsplit_once(".d.")?;
        let siblings = match ending {
            "ts" => vec![".js".to_owned(), ".jsx".to_owned(), String::new(), ".mjs".to_owned(), ".cjs".to_owned()],
            "mts" => vec![".mjs".to_owned()],
            "cts" => vec![".cjs".to_owned()],
            other => vec![format!(".{}", other.strip_suffix(".ts")?)],
        };
        siblings.iter().find_map(|sibling| self.layout.files.listed(&[stem, sibling].concat())).map(str::to_owned)
    }

    fn file_in_pass(&self, candidate: &str, pass: Pass) -> Option<String> {
        let extension = path::extension(candidate);
        let substituted =
            match SUBSTITUTIONS.iter().find_map(|(ending, all)| Some((candidate.strip_suffix(ending)?, *all))) {
                _ if extension.is_empty() => None,
                Some((stem, endings)) => self.with_ending(stem, endings, pass),
                None => self.with_ending(
                    &candidate[..candidate.len() - extension.len() - 1],
                    &[&format!(".d.{extension}.ts")],
                    pass,
                ),
            };
        let found = substituted.or_else(|| self.with_ending(candidate, PLAIN, pass))?;
        // The compiler would take `Tabs.svelte.ts` for `Tabs.svelte`, but every bundler takes the component.
        let is_component = crate::syntax::COMPONENT_EXTENSIONS.contains(&extension) && !is_declaration_file(&found);
        Some(is_component.then(|| self.find(candidate)).flatten().map_or(found, Into::into))
    }

    fn folder_in_pass(&self, folder: &str, pass: Pass) -> Option<String> {
        let index = |folder: &str| self.with_ending(&path::child(folder, "index"), PLAIN, pass);
        let declared = self.layout.manifests.in_folder(folder).and_then(|manifest| {
            let fields = ["typings", "types", "main"].into_iter().filter(|field| *field == "main" || pass(".d.ts"));
            let entry = path::join(
                folder,
                fields.filter_map(|field| manifest.json[field].as_str()).find(|entry| !entry.is_empty())?,
            )?;
            let exact = (pass(".ts") && path::extension(&entry).contains("ts")).then(|| self.find(&entry)).flatten();
            exact.map(Into::into).or_else(|| self.file_in_pass(&entry, pass)).or_else(|| index(&entry))
        });
        declared.or_else(|| index(folder))
    }

    fn with_ending(&self, stem: &str, endings: &[&str], pass: Pass) -> Option<String> {
        let mut file = String::with_capacity(stem.len() + 16);
        file.push_str(stem);
        for ending in endings.iter().filter(|ending| pass(ending)) {
            for suffix in if self.suffixes.is_empty() { &[""][..] } else { &self.suffixes } {
                file.truncate(stem.len());
                file.extend([*suffix, *ending]);
                if let Some(found) = self.find(&file) {
                    return Some(if found == file { file } else { found.into_owned() });
                }
            }
        }
        None
    }
}
