//! Which project a file belongs to, as an editor would choose.

use std::sync::OnceLock;

use probe_sdk::path;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Project, Projects};
use crate::project::Layout;

/// The projects that have a say about a file.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Owner<'a> {
    /// The project that includes the file.
    pub includer: Option<&'a Project>,
    /// The project whose options an editor applies: the nearest one that includes the file, or else
    /// the nearest one. It differs from the includer if that is a config which nothing references.
    pub editors: Option<&'a Project>,
}

/// Projects are given by their positions in [`Projects::all`].
pub(super) struct Ownership {
    by_folder: FxHashMap<String, Configs>,
    /// The projects by each file that they name, and by each folder in which their patterns start.
    by_included_path: FxHashMap<String, Vec<usize>>,
}

/// The configs in one folder.
#[derive(Default)]
struct Configs {
    /// Its tsconfig.json and its jsconfig.json, in that order.
    entries: Vec<usize>,
    /// For each project that those lead to by references, its turn when an editor looks for a file's project.
    turns: OnceLock<FxHashMap<usize, usize>>,
    others: Vec<usize>,
}

impl Ownership {
    /// `projects` are sorted by config.
    pub(super) fn new(projects: &[Project]) -> Self {
        let bases: FxHashSet<&String> = projects.iter().flat_map(|project| &project.extends).collect();
        let mut ownership = Self { by_folder: FxHashMap::default(), by_included_path: FxHashMap::default() };
        for (index, project) in projects.iter().enumerate() {
            let configs = ownership.by_folder.entry(project.folder().to_owned()).or_default();
            if project.is_entry() {
                // jsconfig.json sorts first, but is tried last.
                configs.entries.insert(0, index);
            } else if project.lists_its_files || !bases.contains(&project.config) {
                configs.others.push(index);
            }
            let folders = project.include.iter().map(|pattern| pattern.fixed_folder());
            for path in folders.chain(project.named_files()).collect::<FxHashSet<_>>() {
                ownership.by_included_path.entry(path.to_owned()).or_default().push(index);
            }
        }
        ownership
    }
}

impl Configs {
    fn turns(&self, projects: &Projects) -> &FxHashMap<usize, usize> {
        self.turns.get_or_init(|| {
            let mut turns = FxHashMap::default();
            let mut pending = Vec::from_iter(self.entries.iter().rev().copied());
            while let Some(index) = pending.pop() {
                if !turns.contains_key(&index) {
                    turns.insert(index, turns.len());
                    let references = projects.all[index].references.iter().rev();
                    pending.extend(references.filter_map(|config| projects.by_config.get(config)));
                }
            }
            turns
        })
    }
}

impl Layout {
    pub(crate) fn owner(&self, file: &str) -> Owner<'_> {
        let Projects { all, ownership, .. } = &self.projects;
        let folders = || path::ancestors(path::parent(file)).filter_map(|above| ownership.by_folder.get(above));
        let nearest = folders().find_map(|configs| Some(&all[*configs.entries.first()?]));
        if nearest.is_some_and(|project| self.includes(project, file)) {
            return Owner { includer: nearest, editors: nearest };
        }

        let candidates = path::ancestors(file).filter_map(|above| ownership.by_included_path.get(above)).flatten();
        let includers: Vec<usize> = candidates.copied().filter(|&index| self.includes(&all[index], file)).collect();
        let first_referenced = |configs: &Configs| {
            let turns = includers.iter().filter_map(|index| Some((configs.turns(&self.projects).get(index)?, *index)));
            turns.min().map(|(_, index)| &all[index])
        };
        if let Some(project) = folders().find_map(first_referenced) {
            return Owner { includer: Some(project), editors: Some(project) };
        }
        // With no tsconfig.json at all, a lone tsconfig.base.json is the best word on the options.
        let base = || {
            path::ancestors(path::parent(file))
                .find_map(|above| self.projects.get(&path::child(above, "tsconfig.base.json")))
        };
        let mut others = folders().flat_map(|configs| &configs.others);
        let includer = others.find(|index| includers.contains(index)).map(|&index| &all[index]);
        Owner { includer, editors: nearest.or(includer).or_else(base) }
    }
}
