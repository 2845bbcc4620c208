//! Makes a file system that ignores case look like one that does not, so that answers are those of a checkout on Linux.

use std::sync::{Arc, Mutex, PoisonError};

use probe_os::Folder;
use probe_sdk::path;
use rustc_hash::{FxHashMap, FxHashSet};

use super::WorkTree;

/// Whether an entry of the root can also be reached in the other case.
pub(super) fn ignores_case(root: &Folder) -> bool {
    let is_same = |name: &str, other: &str| {
        root.stat(other)
            .is_ok_and(|other| root.stat(name).is_ok_and(|own| (own.inode, own.device) == (other.inode, other.device)))
    };
    if root.stat(".git").is_ok() {
        return is_same(".git", ".GIT");
    }
    let entries = root.entries("").map(|(_, entries)| entries).unwrap_or_default();
    let mut names = entries.iter().filter_map(|(name, _)| str::from_utf8(name).ok());
    let in_other_case =
        |name: &str| [name.to_ascii_uppercase(), name.to_ascii_lowercase()].into_iter().find(|other| other != name);
    names.find_map(|name| Some(is_same(name, &in_other_case(name)?))).unwrap_or(false)
}

pub(super) struct Spelling {
    /// Each file and folder that git tracks, by its path in lower case. `None` if git has it in several spellings.
    tracked: FxHashMap<String, Option<String>>,
    /// The names in each folder that has been asked about.
    names: Mutex<FxHashMap<String, Arc<FxHashSet<Vec<u8>>>>>,
}

impl Spelling {
    pub(super) fn new(tracked_files: &[&[u8]]) -> Self {
        let mut tracked = FxHashMap::<String, Option<String>>::default();
        let files = tracked_files.iter().filter_map(|file| str::from_utf8(file).ok());
        for spelt in files.flat_map(path::ancestors).collect::<FxHashSet<_>>() {
            tracked
                .entry(spelt.to_lowercase())
                .and_modify(|known| *known = None)
                .or_insert_with(|| Some(spelt.to_owned()));
        }
        Self { tracked, names: Mutex::default() }
    }

    /// Git's name for an entry of `folder`. After a rename that changes only the case, git keeps the old name, and so does every
    /// other checkout.
    pub(super) fn in_git(&self, folder: &str, name: &[u8]) -> Option<Vec<u8>> {
        let spelt = self.tracked.get(&path::child(folder, str::from_utf8(name).ok()?).to_lowercase())?.as_ref()?;
        Some(path::file_name(spelt).into())
    }
}

impl WorkTree {
    /// Whether each name in `path` is written as its folder has it.
    pub(super) fn is_spelt_right(&self, path: &str) -> bool {
        let Some(spelling) = &self.spelling else { return true };
        let known = || spelling.names.lock().unwrap_or_else(PoisonError::into_inner);
        let names_in = |folder: &str| {
            let remembered = known().get(folder).cloned();
            remembered.or_else(|| {
                let names = Arc::new(self.entries(folder).ok()?.iter().map(|(name, _)| name.to_owned()).collect());
                Some(known().entry(folder.to_owned()).or_insert(names).clone())
            })
        };
        let mut places = path::ancestors(path).filter(|place| !place.is_empty());
        places.all(|place| {
            names_in(path::parent(place)).is_none_or(|names| names.contains(path::file_name(place).as_bytes()))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_gets_git_s_spelling_if_git_has_only_one() {
        let spelling = Spelling::new(&[b"Src/Button.ts", b"twice/A.ts", b"twice/a.ts"]);
        let in_git =
            |folder, name: &str| spelling.in_git(folder, name.as_bytes()).map(|name| String::from_utf8(name).unwrap());
        let spelt = [in_git("", "src"), in_git("Src", "button.ts"), in_git("Src", "new.ts"), in_git("twice", "a.ts")];
        assert_eq!(spelt, [Some("Src".to_owned()), Some("Button.ts".to_owned()), None, None]);
    }
}
