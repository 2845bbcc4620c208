//! The source files that a word stands for, seen from the file that has it.

use probe_sdk::path;

use super::sources::{Traits, is_config};
use super::words::Words;
use crate::project::glob::{Globs, escape};
use crate::project::{module_path, roles};
use crate::syntax::is_source;
use crate::unused_code::repository::Repository;

const OUTPUT_FOLDERS: [&str; 4] = ["build", "dist", "lib", "out"];
/// Like those, these starts of a path say nothing about where its source is.
const PATH_STARTS: [&str; 5] = ["", ".", "..", "@", "~"];
/// A glob of all the files in such a folder is for a compiler or a linter, and shows no use.
const SOURCE_ROOTS: [&str; 6] = ["app", "components", "lib", "packages", "source", "src"];

pub(crate) struct Targets<'a> {
    repository: &'a Repository<'a>,
    file: &'a str,
}

impl<'a> Targets<'a> {
    pub(crate) fn from(repository: &'a Repository<'a>, file: &'a str) -> Self {
        Self { repository, file }
    }

    /// The folders that a path may count from: the file's own, its package's, and the root.
    fn bases(&self) -> Vec<&'a str> {
        let mut bases = vec![path::parent(self.file), self.repository.home_of(self.file), ""];
        bases.dedup();
        bases
    }

    pub(super) fn of_document(&self, words: &Words) -> Vec<usize> {
        let mut found: Vec<usize> = words.paths.iter().flat_map(|word| self.of_path(word, true)).collect();
        // The globs of a workflow say when it runs, and those of prose say nothing.
        if !self.file.starts_with(".github/") && !path::extension(self.file).starts_with("md") {
            let own_tree = path::child(path::parent(self.file), "**/*.");
            let globs = words.globs.iter().filter(|glob| is_narrow(glob) && !glob.starts_with(&own_tree));
            found.extend(globs.flat_map(|glob| self.of_glob(glob)));
        }
        found
    }

    pub(crate) fn of_source(&self, traits: &Traits) -> Vec<usize> {
        if traits.words.paths.is_empty() && traits.words.globs.is_empty() {
            return Vec::new();
        }
        let is_config = is_config(self.file);
        let is_of_a_linter = is_config && super::is_a_mere_list(path::file_name(self.file));
        let is_new = |word: &&String| self.is_no_specifier(word);
        let paths = traits.words.paths.iter().filter(is_new).filter(|word| !is_of_a_linter || word.starts_with("./"));
        let globs = traits.words.globs.iter().filter(is_new).filter(|glob| !is_of_a_linter && is_narrow(glob));
        paths.flat_map(|word| self.of_path(word, is_config)).chain(globs.flat_map(|glob| self.of_glob(glob))).collect()
    }

    /// The files in the folders and globs that a file with a computed import, or its caller, names.
    pub(crate) fn of_clues(&self, traits: &Traits) -> Vec<usize> {
        let folders = traits.folders.iter().filter(|word| self.is_no_specifier(word)).filter_map(|folder| {
            let mut candidates = self.bases().into_iter().filter_map(|base| path::join(base, folder));
            candidates.find(|folder| !self.repository.under(folder).is_empty())
        });
        let in_folders = folders.flat_map(|folder| self.repository.under(&folder));
        in_folders
            .chain(
                traits.words.globs.iter().filter(|word| self.is_no_specifier(word)).flat_map(|glob| self.of_glob(glob)),
            )
            .collect()
    }

    /// What an import spells is known exactly from its edge.
    fn is_no_specifier(&self, word: &str) -> bool {
        self.repository
            .facts
            .graph
            .file(self.file)
            .is_none_or(|file| file.imports.iter().all(|edge| edge.specifier != word))
    }

    /// With `by_name`, a bare file name stands for every file of that name in the package.
    fn of_path(&self, word: &str, by_name: bool) -> Vec<usize> {
        let repository = self.repository;
        let name = path::file_name(module_path(word));
        let stem = module_path(word.trim_start_matches('/'));
        let named = repository.named(name);
        for candidate in self.bases().into_iter().filter_map(|base| path::join(base, stem)) {
            let is_it = |&file: &usize| module_path(repository.path(file)) == candidate;
            let mut found: Vec<usize> = named.iter().copied().filter(is_it).collect();
            if found.is_empty() {
                let index = ["ts", "tsx", "js", "jsx", "mjs", "cjs"]
                    .map(|ending| path::child(&candidate, &format!("index.{ending}")));
                found.extend(index.iter().filter(|_| !is_source(word)).filter_map(|index| repository.position(index)));
                let is_output = candidate.split('/').any(|folder| OUTPUT_FOLDERS.contains(&folder));
                let source = is_output.then(|| repository.layout.source_of(&format!("{candidate}.js"))).flatten();
                found.extend(source.and_then(|source| repository.position(source)));
            }
            if !found.is_empty() {
                return found;
            }
        }
        // Its start may be a variable, an alias or a folder of output, so its end has to do.
        let ending = without_start(stem);
        if (!is_source(word) && !ending.contains('/') && !word.starts_with(['@', '~']))
            || ending == "index"
            || (!by_name && !word.contains('/'))
        {
            return Vec::new();
        }
        let home = repository.home_of(self.file);
        let ending = format!("/{ending}");
        let ends_so = |&file: &usize| {
            let path = repository.path(file);
            path::is_inside(path, home) && format!("/{}", module_path(path)).ends_with(&ending)
        };
        named.iter().copied().filter(ends_so).collect()
    }

    fn of_glob(&self, glob: &str) -> Vec<usize> {
        // The source of a built file has another ending, and `!(...)` is beyond what our globs can say.
        let stem = match glob.split_once("!(") {
            Some((start, _)) => format!("{start}*"),
            None => without_ending(glob).to_owned(),
        };
        let home = self.repository.home_of(self.file);
        let matching = |pattern: String| -> Vec<usize> {
            let folder = path::parent(pattern.split(['*', '{', '[', '(', '?']).next().unwrap_or_default());
            let files = self.repository.under(if folder.is_empty() { home } else { folder });
            let globs = if files.is_empty() { return Vec::new() } else { Globs::new([&pattern]) };
            files.filter(|&file| globs.matches(roles::without_extension(self.repository.path(file)))).collect()
        };
        let anchored =
            self.bases().into_iter().filter_map(|base| path::join(&escape(base), stem.trim_start_matches('/')));
        let anywhere = path::child(&escape(home), &format!("**/{}", without_start(&stem)));
        anchored
            .chain((!without_start(&stem).starts_with('*')).then_some(anywhere))
            .map(matching)
            .find(|files| !files.is_empty())
            .unwrap_or_default()
    }
}

fn without_start(mut path: &str) -> &str {
    let says_nothing =
        |name: &str| PATH_STARTS.contains(&name) || OUTPUT_FOLDERS.contains(&name) || name.contains(['$', '<', '}']);
    while let Some((_, rest)) = path.split_once('/').filter(|(first, _)| says_nothing(first)) {
        path = rest;
    }
    path
}

/// For `*.entity.ts`, `*.entity.{ts,js}` and `*.entity{.ts,.js}`, it is `*.entity`.
fn without_ending(glob: &str) -> &str {
    let end = glob.rfind("{.").or_else(|| glob.rfind('.')).unwrap_or(glob.len());
    &glob[..end]
}

/// Whether it picks files by a name or from a folder of their own, and not all sources.
fn is_narrow(glob: &str) -> bool {
    let mut folders =
        path::parent(glob).rsplit('/').filter(|name| !name.contains(['*', '{']) && !matches!(*name, "" | "." | ".."));
    let has_own_folder = folders.next().is_some_and(|last| !SOURCE_ROOTS.contains(&last));
    let is_a_whole_tree = glob.contains("**") && folders.next().is_none();
    path::file_name(without_ending(glob)).contains(char::is_alphabetic) || (has_own_folder && !is_a_whole_tree)
}
