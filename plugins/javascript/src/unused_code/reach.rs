//! Spreads from the entry points along imports and links, first for the product and then for the tests.

use std::collections::VecDeque;

use probe_sdk::facts::EdgeKind;

use crate::unused_code::repository::Repository;

/// What a file is used for. The product comes first, and what it uses is not also counted for tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Purpose {
    Product,
    Tests,
}

pub(crate) struct Found {
    pub(crate) purpose: Purpose,
    pub(crate) reason: String,
    pub(crate) by: Option<usize>,
    /// Only a [guess](Link::is_guess) reaches it.
    pub(crate) is_guessed: bool,
}

/// Files that another loads without an import. All their exports count as used.
pub(crate) struct Link {
    /// Continues a sentence that a target's path begins, and that the loading file's path ends.
    pub(crate) reason: &'static str,
    pub(crate) targets: Vec<usize>,
    /// Nothing points to these files in particular, so it takes only those that nothing else reaches.
    pub(crate) is_guess: bool,
}

struct EntryPoint {
    file: usize,
    reason: String,
    purpose: Purpose,
    gives_all_exports: bool,
}

pub(crate) struct Reach<'a> {
    repository: &'a Repository<'a>,
    /// Those that have not been spread from yet.
    entry_points: Vec<EntryPoint>,
    links: Vec<Link>,
    /// For each file, the positions of its links.
    links_of: Vec<Vec<usize>>,
    is_followed: Vec<bool>,
    found: Vec<Option<Found>>,
    /// For each file, what all of its exports are used for.
    whole: Vec<Option<Purpose>>,
}

impl<'a> Reach<'a> {
    pub(crate) fn new(repository: &'a Repository<'a>) -> Self {
        let count = repository.len();
        Self {
            repository,
            entry_points: Vec::new(),
            links: Vec::new(),
            links_of: vec![Vec::new(); count],
            is_followed: Vec::new(),
            found: (0..count).map(|_| None).collect(),
            whole: vec![None; count],
        }
    }

    /// Adds an entry point whose exports are all in use. Of several reasons, the first is kept.
    pub(crate) fn enter(&mut self, file: usize, reason: impl Into<String>) {
        self.enter_for(self.usual_purpose(file), file, reason);
    }

    fn usual_purpose(&self, file: usize) -> Purpose {
        if self.repository.is_for_tests(file) { Purpose::Tests } else { Purpose::Product }
    }

    pub(crate) fn enter_for(&mut self, purpose: Purpose, file: usize, reason: impl Into<String>) {
        self.entry_points.push(EntryPoint { file, reason: reason.into(), purpose, gives_all_exports: true });
    }

    /// Adds an entry point whose exports are in use only where they are imported.
    pub(crate) fn enter_by_imports(&mut self, file: usize, reason: String) {
        self.entry_points.push(EntryPoint {
            file,
            reason,
            purpose: self.usual_purpose(file),
            gives_all_exports: false,
        });
    }

    pub(crate) fn link(&mut self, from: impl IntoIterator<Item = usize>, link: Link) {
        from.into_iter().for_each(|file| self.links_of[file].push(self.links.len()));
        self.links.push(link);
        self.is_followed.push(false);
    }

    pub(crate) fn found(&self, file: usize) -> Option<&Found> {
        self.found[file].as_ref()
    }

    pub(crate) fn whole(&self, file: usize) -> Option<Purpose> {
        self.whole[file]
    }

    pub(crate) fn spread(&mut self, purpose: Purpose) {
        let mut pending = VecDeque::new();
        let mut guesses = VecDeque::new();
        let entry_points: Vec<_> = self.entry_points.extract_if(.., |entry| entry.purpose == purpose).collect();
        for EntryPoint { file, reason, gives_all_exports, .. } in entry_points {
            if gives_all_exports {
                self.whole[file].get_or_insert(purpose);
            }
            if self.found[file].is_none() {
                self.found[file] = Some(Found { purpose, reason, by: None, is_guessed: false });
                pending.push_back(file);
            }
        }
        loop {
            while let Some(file) = pending.pop_front() {
                self.follow_imports(file, purpose, &mut pending);
                for link in std::mem::take(&mut self.links_of[file]) {
                    if self.links[link].is_guess {
                        guesses.push_back((file, link));
                    } else {
                        self.follow_link(file, link, purpose, &mut pending);
                    }
                }
            }
            let Some((file, link)) = guesses.pop_front() else { return };
            self.follow_link(file, link, purpose, &mut pending);
        }
    }

    fn follow_imports(&mut self, file: usize, purpose: Purpose, pending: &mut VecDeque<usize>) {
        for edge in &self.repository.file(file).imports {
            let reason = match edge.kind {
                EdgeKind::Reexport => "is re-exported by",
                EdgeKind::Auto => "is imported automatically by",
                EdgeKind::Glob => "matches a pattern in",
                EdgeKind::Mock => "is mocked by",
                _ => "is imported by",
            };
            for target in edge.targets().filter_map(|target| self.repository.position(target)) {
                if self.found[target].is_none() {
                    self.found[target] =
                        Some(Found { purpose, reason: reason.to_owned(), by: Some(file), is_guessed: false });
                    pending.push_back(target);
                }
            }
        }
    }

    fn follow_link(&mut self, file: usize, link: usize, purpose: Purpose, pending: &mut VecDeque<usize>) {
        if std::mem::replace(&mut self.is_followed[link], true) {
            return;
        }
        let Link { reason, targets, is_guess } = &self.links[link];
        for &target in targets.iter().filter(|&&target| target != file) {
            let is_new = self.found[target].is_none();
            // A folder that the product loads files from may well hold their tests too.
            if purpose == Purpose::Product && is_new && self.repository.is_run_as_test(target) {
                continue;
            }
            if is_new || !is_guess {
                self.whole[target].get_or_insert(purpose);
            }
            if is_new {
                self.found[target] =
                    Some(Found { purpose, reason: (*reason).to_owned(), by: Some(file), is_guessed: *is_guess });
                pending.push_back(target);
            }
        }
    }
}
