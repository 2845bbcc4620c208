//! Puts a recorder's findings in the repository's terms.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use probe_answers::records::Observed;
use probe_sdk::launch::{Started, TestResult};

/// Programs that may read the files that they are given, but run none. With any other child, a record is partial.
#[rustfmt::skip]
const PLAIN_PROGRAMS: [&str; 24] = [
    "cat", "chmod", "cp", "diff", "echo", "false", "file", "git", "git-lfs", "gpg", "gzip", "ldconfig", "ldd", "ls", "mkdir", "mv", "rm",
    "sleep", "ssh-keygen", "tar", "touch", "true", "uname", "which",
];

pub(crate) struct Paths<'a> {
    root: &'a Path,
    known: HashMap<String, Vec<String>>,
}

impl<'a> Paths<'a> {
    pub(crate) fn new(root: &'a Path) -> Self {
        Self { root, known: HashMap::new() }
    }

    /// What a path is from the root: as it is written, and where its links lead. Each counts only if it is inside.
    pub(crate) fn inside(&mut self, path: &str) -> Vec<String> {
        let root = self.root;
        let find = || {
            let whole = root.join(path);
            let mut written = PathBuf::new();
            for component in whole.components() {
                if component == Component::ParentDir {
                    written.pop();
                } else {
                    written.push(component);
                }
            }
            let forms = [written].into_iter().chain(probe_os::canonical(&whole).ok());
            let mut inside: Vec<String> = forms.filter_map(|form| probe_os::relative(&form, root)).collect();
            inside.dedup();
            inside
        };
        self.known.entry(path.to_owned()).or_insert_with(find).clone()
    }

    pub(crate) fn add(&mut self, result: TestResult, observed: &mut Observed) {
        observed.is_partial |= result.is_partial;
        for (file, lines) in &result.executed {
            for own in self.inside(file) {
                observed.executed.entry(own).or_default().extend(lines);
            }
        }
        observed.opened.extend(result.opened.iter().flat_map(|file| self.inside(file)));
        observed.listed.extend(result.listed.iter().flat_map(|folder| self.inside(folder)));
        for program in result.maybe_started.iter().filter(|file| probe_os::is_executable(Path::new(file))) {
            observed.is_partial |= !self.is_plain(program);
        }
        for Started { folder, words } in &result.started {
            let Some((program, arguments)) = words.split_first() else { continue };
            observed.is_partial |= !self.is_plain(program);
            for argument in arguments.iter().filter(|argument| !argument.is_empty()) {
                let path = Path::new(folder).join(argument);
                if path.exists() {
                    observed.handed_over.extend(self.inside(&path.to_string_lossy()));
                }
            }
        }
    }

    fn is_plain(&mut self, program: &str) -> bool {
        let is_own = program.contains(['/', '\\']) && !self.inside(program).is_empty();
        !is_own && Path::new(program).file_stem().is_some_and(|name| PLAIN_PROGRAMS.iter().any(|plain| name == *plain))
    }
}
