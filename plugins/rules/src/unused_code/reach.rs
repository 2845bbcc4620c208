//! Spreads from the entry points along imports and links, first for the product and then for the tests.

use std::collections::VecDeque;
use std::mem;

use super::code::Code;
use super::reason::Reason;

/// What a file is used for. The product comes first, and what it uses is not also counted for tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    Product,
    Tests,
}

/// An entry point.
pub(super) struct Start<'a> {
    pub(super) file: usize,
    pub(super) reason: Reason<'a>,
    pub(super) purpose: Purpose,
    pub(super) keeps_exports: bool,
}

/// Files that another loads without an import. All their exports count as used.
pub(super) struct Link<'a> {
    pub(super) reason: Reason<'a>,
    pub(super) targets: Vec<usize>,
    /// Nothing points to these files in particular, so it takes only those that nothing else reaches.
    pub(super) is_guess: bool,
}

/// How a file was reached.
#[derive(Clone, Copy)]
pub(super) struct Found<'a> {
    pub(super) purpose: Purpose,
    pub(super) reason: Reason<'a>,
    pub(super) by: Option<usize>,
    /// Only a [guess](Link::is_guess) reaches it.
    pub(super) is_guessed: bool,
}

pub(super) struct Reach<'a> {
    code: &'a Code<'a>,
    /// Those that have not been spread from yet.
    starts: Vec<Start<'a>>,
    /// A link is taken out when it is followed.
    links: Vec<Option<Link<'a>>>,
    /// For each file, the positions of its links.
    links_of: Vec<Vec<usize>>,
    found: Vec<Option<Found<'a>>>,
    /// For each file, what all of its exports are used for.
    whole: Vec<Option<Purpose>>,
    /// The files whose imports and links are still to be followed.
    pending: VecDeque<usize>,
}

impl<'a> Reach<'a> {
    pub(super) fn new(code: &'a Code<'a>) -> Self {
        let count = code.all().len();
        Self {
            code,
            starts: Vec::new(),
            links: Vec::new(),
            links_of: vec![Vec::new(); count],
            found: vec![None; count],
            whole: vec![None; count],
            pending: VecDeque::new(),
        }
    }

    pub(super) fn add(&mut self, start: Start<'a>) {
        self.starts.push(start);
    }

    /// Adds an entry point that keeps all its exports, for what the file itself is there for.
    pub(super) fn enter(&mut self, file: usize, reason: Reason<'a>) {
        let purpose = if self.code.is_for_tests(file) { Purpose::Tests } else { Purpose::Product };
        self.add(Start { file, reason, purpose, keeps_exports: true });
    }

    pub(super) fn link(&mut self, loaders: impl IntoIterator<Item = usize>, link: Link<'a>) {
        for loader in loaders {
            self.links_of[loader].push(self.links.len());
        }
        self.links.push(Some(link));
    }

    pub(super) fn found(&self, file: usize) -> Option<Found<'a>> {
        self.found[file]
    }

    pub(super) fn whole(&self, file: usize) -> Option<Purpose> {
        self.whole[file]
    }

    pub(super) fn spread(&mut self, purpose: Purpose) {
        let starts: Vec<Start<'a>> = self.starts.extract_if(.., |start| start.purpose == purpose).collect();
        for Start { file, reason, keeps_exports, .. } in starts {
            if keeps_exports {
                self.whole[file].get_or_insert(purpose);
            }
            self.visit(file, Found { purpose, reason, by: None, is_guessed: false });
        }
        // A guess waits until nothing else is left, so that it is the reason only where there is no better one.
        let mut guesses = VecDeque::new();
        loop {
            while let Some(file) = self.pending.pop_front() {
                self.follow_imports(file, purpose);
                for link in mem::take(&mut self.links_of[file]) {
                    if self.links[link].as_ref().is_some_and(|link| link.is_guess) {
                        guesses.push_back((file, link));
                    } else {
                        self.follow_link(file, link, purpose);
                    }
                }
            }
            let Some((file, link)) = guesses.pop_front() else { return };
            self.follow_link(file, link, purpose);
        }
    }

    fn visit(&mut self, file: usize, found: Found<'a>) {
        if self.found[file].is_none() {
            self.found[file] = Some(found);
            self.pending.push_back(file);
        }
    }

    fn follow_imports(&mut self, file: usize, purpose: Purpose) {
        let code = self.code;
        for edge in &code.file(file).imports {
            for target in code.positions(edge.targets()) {
                self.visit(
                    target,
                    Found { purpose, reason: Reason::Import(edge.kind), by: Some(file), is_guessed: false },
                );
            }
        }
    }

    fn follow_link(&mut self, file: usize, link: usize, purpose: Purpose) {
        let Some(Link { reason, targets, is_guess }) = self.links[link].take() else { return };
        for target in targets.into_iter().filter(|&target| target != file) {
            let is_new = self.found[target].is_none();
            // A folder that the product loads files from may well hold their tests too.
            if purpose == Purpose::Product && is_new && self.code.is_run_as_test(target) {
                continue;
            }
            if is_new || !is_guess {
                self.whole[target].get_or_insert(purpose);
            }
            self.visit(target, Found { purpose, reason, by: Some(file), is_guessed: is_guess });
        }
    }
}
