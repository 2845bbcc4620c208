//! Chooses the commit to test next, from the verdicts so far. It goes by ancestry alone, never by date.

use std::collections::HashMap;

use probe_graph::Graph;
use probe_source::{CommitId, Git};
use serde::{Deserialize, Serialize};

use crate::{Error, Progress};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Good,
    Bad,
    Skip,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Judged {
    pub commit: CommitId,
    pub verdict: Verdict,
}

/// All the ancestors of some commits. Edges lead to parents.
pub(crate) struct History<'a> {
    git: &'a Git,
    commits: Vec<CommitId>,
    numbers: HashMap<CommitId, usize>,
    parents: Graph,
    /// Those whose parents a shallow clone lacks.
    cut: Vec<usize>,
}

impl<'a> History<'a> {
    pub(crate) fn of(git: &'a Git, judged: &[Judged]) -> Result<Self, Error> {
        let ancestry = git.ancestry(judged.iter().map(|judged| judged.commit))?;
        let commits: Vec<CommitId> = ancestry.iter().map(|(commit, _)| *commit).collect();
        let numbers: HashMap<CommitId, usize> = commits.iter().copied().zip(0..).collect();
        let known = |parent: &CommitId| numbers.get(parent).copied();
        let edges = ancestry
            .iter()
            .zip(0..)
            .flat_map(|((_, parents), child)| parents.iter().filter_map(known).map(move |parent| (child, parent)));
        let cut =
            ancestry.iter().zip(0..).filter(|((_, parents), _)| parents.iter().any(|parent| known(parent).is_none()));
        Ok(Self {
            parents: Graph::new(commits.len(), edges),
            cut: cut.map(|(_, number)| number).collect(),
            git,
            commits,
            numbers,
        })
    }

    /// Every commit in `judged` must be in this history.
    pub(crate) fn progress(&self, judged: &[Judged]) -> Result<Progress, Error> {
        let with = |verdict| {
            judged
                .iter()
                .filter(|judged| judged.verdict == verdict)
                .map(|judged| self.numbers[&judged.commit])
                .collect::<Vec<_>>()
        };
        let [goods, bads, skips] = [Verdict::Good, Verdict::Bad, Verdict::Skip].map(with);
        let is_good = self.reach(&goods, |_| true);
        if let Some(&bad) = bads.iter().find(|&&bad| is_good[bad]) {
            return Err(self.contradiction(bad, &goods, bads.len() == 1));
        } else if goods.is_empty() || bads.is_empty() {
            let needs =
                [(Verdict::Bad, &bads), (Verdict::Good, &goods)].into_iter().filter(|(_, known)| known.is_empty());
            return Ok(Progress::Waiting { needs: needs.map(|(verdict, _)| verdict).collect() });
        }
        // Each comes after its parents, and so the bad commit last.
        let below = |bad: &usize| self.parents.finishing_order(*bad, |commit| !is_good[commit]);
        let candidates = bads.iter().rev().map(below).min_by_key(Vec::len).unwrap_or_default();
        if candidates.iter().any(|commit| self.cut.contains(commit)) {
            return Err(Error::Shallow);
        }

        let describe = |commit: usize| self.git.commit(&self.commits[commit]);
        let testing = |commit: usize, more: u32| {
            let steps = candidates.len().next_power_of_two().ilog2() + more;
            Ok(Progress::Testing { commit: describe(commit)?, candidates: candidates.len(), steps })
        };
        // A good commit on another branch may have been mended there, so its fork must be good as well.
        let is_untested = |fork: &usize| !goods.contains(fork) && !skips.contains(fork);
        if let Some(fork) = self.forks(bads[0], &goods, &is_good)?.into_iter().find(is_untested) {
            return testing(fork, 1);
        }
        let weights = self.weights(&candidates);
        let testable = &candidates[..candidates.len() - 1];
        // What could not be tested usually has neighbours like it, so the next try keeps its distance.
        let skipped: Vec<usize> = skips.iter().filter_map(|skip| weights.get(skip).copied()).collect();
        let halves = |commit: &&usize| {
            let smaller_half = weights[commit].min(candidates.len() - weights[commit]);
            (skipped.iter().map(|skip| skip.abs_diff(weights[commit])).fold(smaller_half, usize::min), smaller_half)
        };
        match (testable.iter().filter(|commit| !skips.contains(commit)).max_by_key(halves), &candidates[..]) {
            (Some(&best), _) => testing(best, 0),
            (None, &[only]) => Ok(Progress::Found { commit: describe(only)? }),
            (None, _) => Ok(Progress::Hidden {
                candidates: candidates.iter().map(|&commit| describe(commit)).collect::<Result<_, _>>()?,
            }),
        }
    }

    /// Whether each commit is one of `starts` or an ancestor of one.
    fn reach(&self, starts: &[usize], may_enter: impl Fn(usize) -> bool) -> Vec<bool> {
        let reached = self.parents.search(starts.iter().copied(), usize::MAX, may_enter);
        (0..self.commits.len()).map(|commit| reached.parent(commit).is_some()).collect()
    }

    /// For each candidate, how many candidates are it or its ancestors.
    fn weights(&self, candidates: &[usize]) -> HashMap<usize, usize> {
        let mut weights = HashMap::new();
        for &commit in candidates {
            let parents: Vec<usize> =
                self.parents.successors(commit).iter().filter_map(|parent| weights.get(parent).copied()).collect();
            let weight = match parents[..] {
                [] => 1,
                [only] => only + 1,
                // The sides of a merge share ancestors, which must count once.
                _ => self.parents.search([commit], usize::MAX, |ancestor| weights.contains_key(&ancestor)).order.len(),
            };
            weights.insert(commit, weight);
        }
        weights
    }

    /// The merge bases of `bad` and the good commits.
    fn forks(&self, bad: usize, goods: &[usize], is_good: &[bool]) -> Result<Vec<usize>, Error> {
        let is_below_bad = self.reach(&[bad], |_| true);
        let shared: Vec<usize> =
            (0..self.commits.len()).filter(|&commit| is_below_bad[commit] && is_good[commit]).collect();
        if shared.is_empty() {
            let [good, bad] = [goods[0], bad].map(|commit| self.commits[commit].short());
            return Err(Error::Unrelated { good, bad });
        }
        let mut is_newest = vec![true; self.commits.len()];
        shared.iter().flat_map(|&commit| self.parents.successors(commit)).for_each(|&parent| is_newest[parent] = false);
        Ok(shared.into_iter().filter(|&commit| is_newest[commit]).collect())
    }

    fn contradiction(&self, bad: usize, goods: &[usize], is_first_bad: bool) -> Error {
        let good = goods.iter().copied().find(|&good| self.reach(&[good], |_| true)[bad]).unwrap_or(bad);
        let [good_id, bad_id] = [good, bad].map(|commit| self.commits[commit].short());
        if good == bad {
            Error::GoodAndBad(bad_id)
        } else if is_first_bad {
            Error::SwappedEnds { good: good_id, bad: bad_id }
        } else {
            Error::Contradiction { good: good_id, bad: bad_id }
        }
    }
}
