//! The files that start programs, and the scripts that they name.

use std::cell::OnceCell;

use probe_js_project::module_path;
use probe_sdk::path;
use probe_slices::import_graph::{File, ImportGraph};
use rustc_hash::FxHashMap;

use super::is_source;
use super::mentions::WORD_ENDS;
use crate::View;

/// Modules that start a script by its path.
const MODULES: [&str; 9] =
    ["child_process", "cluster", "cross-spawn", "execa", "nano-spawn", "shelljs", "tinyexec", "worker_threads", "zx"];

struct Starter<'a> {
    file: &'a str,
    text: String,
}

/// Made once, since one of the texts may be a bundle, and every script is looked up.
#[derive(Default)]
struct Index<'a> {
    starters: Vec<Starter<'a>>,
    /// For each word that could be a script's name, the positions of the starters that have it.
    by_name: FxHashMap<String, Vec<usize>>,
}

pub(super) struct Starters<'a> {
    view: &'a View,
    graph: &'a ImportGraph,
    index: OnceCell<Index<'a>>,
}

impl<'a> Starters<'a> {
    pub(super) fn new(view: &'a View, graph: &'a ImportGraph) -> Self {
        Self { view, graph, index: OnceCell::new() }
    }

    /// Those that name this script, or what it is compiled to.
    pub(super) fn of(&self, script: &str) -> Vec<&'a str> {
        let index = self.index.get_or_init(|| self.read());
        let (stem, folder) = (path::file_name(module_path(script)), path::file_name(path::parent(script)));
        let last_word = stem.rsplit(WORD_ENDS).next().unwrap_or(stem);
        let names = ["js", "mjs", "cjs", path::extension(script)].map(|ending| format!("{last_word}.{ending}"));
        let mut naming: Vec<usize> =
            names.iter().filter_map(|name| index.by_name.get(name)).flatten().copied().collect();
        naming.sort_unstable();
        naming.dedup();
        let means_it = |starter: &&Starter<'_>| stem != "index" || folder == "src" || starter.text.contains(folder);
        naming.into_iter().map(|at| &index.starters[at]).filter(means_it).map(|starter| starter.file).collect()
    }

    fn read(&self) -> Index<'a> {
        let starts = |file: &&File| {
            file.imports.iter().any(|edge| MODULES.contains(&edge.specifier.trim_start_matches("node:")))
        };
        // Yarn's own copy is megabytes of names that are not the repository's.
        let is_own = |file: &&File| !file.path.split('/').any(|name| name == ".yarn");
        let mut index = Index::default();
        for (at, file) in self.graph.files.iter().filter(starts).filter(is_own).enumerate() {
            let text = self.view.text(&file.path);
            for word in text.split(WORD_ENDS).filter(|word| is_source(word)) {
                index.by_name.entry(path::file_name(word).to_owned()).or_default().push(at);
            }
            index.starters.push(Starter { file: &file.path, text });
        }
        index
    }
}
