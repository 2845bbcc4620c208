//! Git's ignore rules, read only for the folders that hold something untracked.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use gix::glob::Pattern;
use gix::glob::pattern::Case;
use probe_sdk::path;
use rustc_hash::FxHashMap;

use crate::Git;

pub(crate) struct Ignores {
    git: Option<Arc<Git>>,
    /// The folder that patterns count from, and the way from there to the root.
    top: PathBuf,
    prefix: String,
    /// The .gitignore files of a commit, by folder. Without them, those on disk apply.
    committed: Option<FxHashMap<String, Vec<u8>>>,
    global: OnceLock<Arc<Patterns>>,
    folders: RwLock<FxHashMap<String, Arc<FolderRules>>>,
}

/// The patterns of one file, and the folder they count from.
struct Patterns {
    folder_length: usize,
    patterns: Vec<Pattern>,
}

struct FolderRules {
    is_ignored: bool,
    /// Weakest first.
    files: Vec<Arc<Patterns>>,
}

/// What a set of .gitignore files ignores, whatever is on disk.
pub struct IgnoreRules(Ignores);

impl IgnoreRules {
    /// Each file's content comes with its folder.
    pub fn new(files: impl Iterator<Item = (String, Vec<u8>)>) -> Self {
        Self(Ignores { committed: Some(files.collect()), ..Ignores::counting_from(None, Path::new(""), "") })
    }

    pub fn ignores(&self, file: &str) -> bool {
        self.0.is_ignored(file, false)
    }
}

impl Ignores {
    pub(crate) fn new(root: &Path, git: Option<Arc<Git>>) -> Self {
        let in_git = git.and_then(|git| {
            let prefix = &probe_os::relative(root, git.work_tree())?;
            Some(Self::counting_from(Some(git.clone()), git.work_tree(), prefix))
        });
        // Git would list nothing in a root that it ignores. Whoever names such a root means it, so
        // it is taken as a folder outside git.
        let is_hidden = |rules: &Self| rules.is_ignored("", true) && rules.tracked().is_empty();
        in_git
            .filter(|rules| rules.prefix.is_empty() || !is_hidden(rules))
            .unwrap_or_else(|| Self::counting_from(None, root, ""))
    }

    pub(crate) fn of_commit(git: Arc<Git>, files: Vec<(String, Vec<u8>)>) -> Self {
        let committed = Some(files.into_iter().collect());
        Self { committed, ..Self::counting_from(Some(git.clone()), git.work_tree(), git.prefix()) }
    }

    fn counting_from(git: Option<Arc<Git>>, top: &Path, prefix: &str) -> Self {
        let top = top.to_owned();
        let prefix = prefix.to_owned();
        Self { git, top, prefix, committed: None, global: OnceLock::new(), folders: RwLock::default() }
    }

    pub(crate) fn is_in_git(&self) -> bool {
        self.git.is_some()
    }

    /// The tracked paths, relative to the root, in byte order.
    pub(crate) fn tracked(&self) -> Vec<&[u8]> {
        let prefix = path::child(&self.prefix, "");
        self.git.iter().flat_map(|git| git.tracked()).filter_map(|path| path.strip_prefix(prefix.as_bytes())).collect()
    }

    pub(crate) fn is_ignored(&self, path: &str, is_folder: bool) -> bool {
        let path = path::child(&self.prefix, path);
        let path = path.trim_end_matches('/');
        self.matches(&self.rules(path::parent(path)), path, is_folder)
    }

    fn matches(&self, rules: &FolderRules, path: &str, is_folder: bool) -> bool {
        // Whatever `core.ignoreCase` says, so that the answers are the same on every file system.
        let case = Case::Sensitive;
        let verdict = |file: &Arc<Patterns>| {
            let relative = path[file.folder_length..].trim_start_matches('/');
            let name_start = relative.rfind('/').map(|slash| slash + 1);
            let mode = gix::glob::wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
            let matches = |pattern: &&Pattern| {
                pattern.matches_repo_relative_path(relative.into(), name_start, Some(is_folder), case, mode)
            };
            file.patterns.iter().rfind(matches).map(|pattern| !pattern.is_negative())
        };
        rules.is_ignored || rules.files.iter().rev().find_map(verdict).unwrap_or(false)
    }

    fn rules(&self, folder: &str) -> Arc<FolderRules> {
        let mut unknown = Vec::new();
        let known = path::ancestors(folder).find_map(|above| {
            let rules = self.folders.read().unwrap_or_else(PoisonError::into_inner).get(above).cloned();
            unknown.extend(rules.is_none().then_some(above));
            rules
        });
        let outermost = || Arc::new(FolderRules { is_ignored: false, files: vec![self.global().clone()] });
        unknown.into_iter().rev().fold(known.unwrap_or_else(outermost), |outer, folder| {
            let is_ignored = !folder.is_empty() && self.matches(&outer, folder, true);
            let mut files = outer.files.clone();
            if let Some(bytes) = (!is_ignored).then(|| self.ignore_file(folder)).flatten() {
                files.push(Arc::new(Patterns { folder_length: folder.len(), patterns: patterns_in(&bytes) }));
            }
            let rules = Arc::new(FolderRules { is_ignored, files });
            self.folders.write().unwrap_or_else(PoisonError::into_inner).insert(folder.to_owned(), rules.clone());
            rules
        })
    }

    fn ignore_file(&self, folder: &str) -> Option<Vec<u8>> {
        if let Some(committed) = &self.committed {
            return committed.get(folder).cloned();
        }
        let file = self.top.join(folder).join(".gitignore");
        // Like git, this does not follow a .gitignore that is a link.
        match file.symlink_metadata() {
            Ok(found) => found.is_file().then(|| std::fs::read(file).ok())?,
            // Like git too, it takes one that a sparse checkout leaves out from the index.
            Err(_) => self.git.as_ref()?.left_out_blob(&path::child(folder, ".gitignore")).ok()?,
        }
    }

    fn global(&self) -> &Arc<Patterns> {
        self.global.get_or_init(|| {
            let files = self.git.as_ref().map(|git| git.global_ignores()).unwrap_or_default();
            let patterns =
                files.iter().flat_map(|file| patterns_in(&std::fs::read(file).unwrap_or_default())).collect();
            Arc::new(Patterns { folder_length: 0, patterns })
        })
    }
}

fn patterns_in(bytes: &[u8]) -> Vec<Pattern> {
    gix::ignore::parse(bytes, false).map(|(pattern, ..)| pattern).collect()
}
