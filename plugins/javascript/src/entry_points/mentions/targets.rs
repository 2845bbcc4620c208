//! The source files that a word stands for, seen from the file that has it.

use probe_sdk::facts::Edge;
use probe_sdk::path;

use super::sources::Traits;
use super::words::Words;
use crate::entry_points::repository::Repository;
use crate::project::glob::{Globs, escape};
use crate::project::{module_path, roles};
use crate::syntax::is_source;

const OUTPUT_FOLDERS: [&str; 4] = ["build", "dist", "lib", "out"];
/// Like those, these starts of a path say nothing about where its source is.
const PATH_STARTS: [&str; 5] = ["", ".", "..", "@", "~"];
/// A glob of all the files in such a folder is for a compiler or a linter, and shows no use.
const SOURCE_ROOTS: [&str; 6] = ["app", "components", "lib", "packages", "source", "src"];
const INDEX_FILES: [&str; 6] = ["index.ts", "index.tsx", "index.js", "index.jsx", "index.mjs", "index.cjs"];

pub(crate) struct Targets<'a> {
    repository: &'a Repository<'a>,
    file: &'a str,
    home: &'a str,
    imports: &'a [Edge],
}

impl<'a> Targets<'a> {
    pub(crate) fn from(repository: &'a Repository<'a>, file: usize) -> Self {
        Self { imports: &repository.file(file).imports, ..Self::from_document(repository, repository.path(file)) }
    }

    pub(super) fn from_document(repository: &'a Repository<'a>, file: &'a str) -> Self {
        Self { repository, file, home: repository.home_of(file), imports: &[] }
    }

    pub(super) fn of_document(&self, words: &Words) -> Vec<usize> {
        let mut found: Vec<usize> = words.paths.iter().flat_map(|word| self.of_path(word, true)).collect();
        // The globs of a workflow say when it runs, and those of prose say nothing.
        if self.file.starts_with(".github/") || path::extension(self.file).starts_with("md") {
            return found;
        }
        let own_tree = path::child(path::parent(self.file), "**/*.");
        for glob in &words.globs {
            if is_narrow(glob) && !glob.starts_with(&own_tree) {
                found.extend(self.of_glob(glob));
            }
        }
        found
    }

    pub(crate) fn of_source(&self, traits: &Traits) -> Vec<usize> {
        let Words { paths, globs, .. } = &traits.paths.words;
        let mut found = Vec::new();
        if paths.is_empty() && globs.is_empty() {
            return found;
        }
        let is_config = roles::may_hold_settings(self.file);
        let is_of_a_linter = is_config && super::is_a_mere_list(path::file_name(self.file));
        for word in paths {
            if self.is_no_specifier(word) && (!is_of_a_linter || word.starts_with("./")) {
                found.extend(self.of_path(word, is_config));
            }
        }
        for glob in globs {
            if self.is_no_specifier(glob) && !is_of_a_linter && is_narrow(glob) {
                found.extend(self.of_glob(glob));
            }
        }
        found
    }

    /// The folders that it names, and that hold files.
    pub(crate) fn folders(&self, traits: &Traits) -> Vec<String> {
        let written = traits.paths.folders.iter().filter(|word| self.is_no_specifier(word));
        written.filter_map(|word| self.places(word).find(|folder| !self.repository.under(folder).is_empty())).collect()
    }

    /// The files that its globs match, however wide those are.
    pub(crate) fn of_any_glob(&self, traits: &Traits) -> Vec<usize> {
        let globs = traits.paths.words.globs.iter().filter(|glob| self.is_no_specifier(glob));
        globs.flat_map(|glob| self.of_glob(glob)).collect()
    }

    /// The folders that a path may count from: the file's own, its package's, and the root.
    fn bases(&self) -> Vec<&'a str> {
        let mut bases = vec![path::parent(self.file), self.home, ""];
        bases.dedup();
        bases
    }

    fn places(&self, relative: &str) -> impl Iterator<Item = String> {
        self.bases().into_iter().filter_map(move |base| path::join(base, relative))
    }

    /// What an import spells is known exactly from its edge.
    fn is_no_specifier(&self, word: &str) -> bool {
        self.imports.iter().all(|edge| edge.specifier != word)
    }

    /// With `by_name`, a bare file name stands for every file of that name in the package.
    fn of_path(&self, word: &str, by_name: bool) -> Vec<usize> {
        let repository = self.repository;
        let stem = module_path(word.trim_start_matches('/'));
        for place in self.places(stem) {
            let found = self.at(&place, is_source(word));
            if !found.is_empty() {
                return found;
            }
        }
        // Its start may be a variable, an alias or a folder of output, so its end has to do.
        let ending = without_start(stem);
        let is_like_a_path = is_source(word) || ending.contains('/') || word.starts_with(['@', '~']);
        if !is_like_a_path || ending == "index" || !(by_name || word.contains('/')) {
            return Vec::new();
        }
        let ends_so = |&file: &usize| {
            let path = repository.path(file);
            let start = module_path(path).strip_suffix(ending);
            start.is_some_and(|start| start.is_empty() || start.ends_with('/')) && path::is_inside(path, self.home)
        };
        repository.named(path::file_name(stem)).iter().copied().filter(ends_so).collect()
    }

    /// The files that `stem` is the path of, or else the folder or the build output.
    fn at(&self, stem: &str, had_an_ending: bool) -> Vec<usize> {
        let repository = self.repository;
        let mut found: Vec<usize> = repository.with_stem(stem).collect();
        if !found.is_empty() {
            return found;
        }
        if !had_an_ending && !repository.under(stem).is_empty() {
            found.extend(INDEX_FILES.iter().filter_map(|index| repository.position(&path::child(stem, index))));
        }
        if stem.split('/').any(|folder| OUTPUT_FOLDERS.contains(&folder))
            && let Some(source) = repository.layout.source_of(&format!("{stem}.js"))
        {
            found.extend(repository.position(source));
        }
        found
    }

    fn of_glob(&self, glob: &str) -> Vec<usize> {
        // The source of a built file has another ending, and `!(...)` is beyond what our globs can say.
        let stem = match glob.split_once("!(") {
            Some((start, _)) => format!("{start}*"),
            None => without_ending(glob).to_owned(),
        };
        let anchored = |base: &str| path::join(&escape(base), stem.trim_start_matches('/'));
        let mut patterns: Vec<String> = self.bases().into_iter().filter_map(anchored).collect();
        let ending = without_start(&stem);
        if !ending.starts_with('*') {
            patterns.push(path::child(&escape(self.home), &format!("**/{ending}")));
        }
        patterns.iter().map(|pattern| self.matching(pattern)).find(|files| !files.is_empty()).unwrap_or_default()
    }

    /// The files whose paths, less the extension, match.
    fn matching(&self, pattern: &str) -> Vec<usize> {
        let literal_start = pattern.split(['*', '{', '[', '(', '?']).next().unwrap_or_default();
        let folder = path::parent(literal_start);
        let files = self.repository.under(if folder.is_empty() { self.home } else { folder });
        if files.is_empty() {
            return Vec::new();
        }
        let globs = Globs::new([pattern]);
        files.filter(|&file| globs.matches(roles::without_extension(self.repository.path(file)))).collect()
    }
}

fn without_start(mut path: &str) -> &str {
    let says_nothing =
        |name: &str| PATH_STARTS.contains(&name) || OUTPUT_FOLDERS.contains(&name) || name.contains(['$', '<', '}']);
    while let Some((first, rest)) = path.split_once('/')
        && says_nothing(first)
    {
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
