//! Which places a boundary binds, forbids and allows.

use std::collections::{BTreeMap, BTreeSet};

use crate::boundaries::Boundary;
use crate::boundaries::chains::Chain;
use crate::boundaries::selectors::{Home, Place, Selectors};

/// What each of a boundary's lists matches, for each place.
pub(crate) struct Sides<'a, 'p> {
    places: &'a [Place<'p>],
    from: Vec<Option<Home<'p>>>,
    forbid: Vec<Option<Home<'p>>>,
    allow: Vec<Option<Home<'p>>>,
    /// Without `forbid`, every file outside `from` and `allow` is forbidden.
    has_forbid: bool,
}

impl<'a, 'p> Sides<'a, 'p> {
    pub(crate) fn new(boundary: &Boundary, places: &'a [Place<'p>]) -> Self {
        let homes = |list: &[String]| {
            let selectors = Selectors::new(list).unwrap_or_default();
            places.iter().map(|place| selectors.home(place)).collect::<Vec<_>>()
        };
        let from = homes(&boundary.from).into_iter().zip(homes(&boundary.except));
        Self {
            places,
            from: from.map(|(home, excepted)| home.filter(|_| excepted.is_none())).collect(),
            forbid: homes(&boundary.forbid),
            allow: homes(boundary.allow.as_deref().unwrap_or_default()),
            has_forbid: !boundary.forbid.is_empty(),
        }
    }

    pub(crate) fn binds(&self, node: usize) -> bool {
        self.from[node].is_some()
    }

    /// Whether `forbid` matches the place, be it an exception or not.
    pub(crate) fn is_in_forbid(&self, node: usize) -> bool {
        self.forbid[node].is_some()
    }

    /// A chain ends at a file that is bound itself, whose own import is reported, and at an exception to `forbid`.
    pub(crate) fn passes(&self, node: usize) -> bool {
        self.from[node].is_none() && (self.allow[node].is_none() || !self.has_forbid)
    }

    /// Whether the place is forbidden, at least to importers that do not share a folder or package with it.
    pub(crate) fn may_forbid(&self, node: usize) -> bool {
        if self.allow[node].is_some() {
            return false;
        }
        if self.has_forbid {
            return self.is_in_forbid(node);
        }
        !self.binds(node) && matches!(self.places[node], Place::File { .. })
    }

    /// What both sides of a rule match may import itself: `features/*` keeps the features apart, and not each one's files.
    pub(crate) fn forbids(&self, importer: usize, node: usize) -> bool {
        if let Some(own) = &self.from[importer]
            && let Some(theirs) = &self.forbid[node]
            && let Some(home) = own.narrower(theirs)
            && home.holds(&self.places[importer])
            && home.holds(&self.places[node])
        {
            return false;
        }
        self.may_forbid(node)
    }

    /// The forbidden places that some bound file may import after all, since `forbid` matches that file too.
    pub(crate) fn forbidden_for_only_some(&self) -> impl Iterator<Item = usize> {
        let nodes = 0..self.places.len();
        let has_overlap = nodes.clone().any(|node| self.from[node].is_some() && self.forbid[node].is_some());
        nodes.filter(move |&node| has_overlap && self.may_forbid(node))
    }

    /// A chain to each forbidden place behind the import of `first`.
    pub(crate) fn crossings(&self, importer: usize, first: usize, chains: &BTreeMap<usize, Vec<Chain>>) -> Vec<Chain> {
        let mut found = Vec::new();
        let mut seen = BTreeSet::from([first]);
        let mut pending = vec![Chain::direct(first)];
        while let Some(chain) = pending.pop() {
            if self.forbids(importer, chain.end) {
                found.push(chain);
            } else {
                let further = chains.get(&chain.end).into_iter().flatten().filter(|next| seen.insert(next.end));
                pending.extend(further.map(|next| chain.then(next)));
            }
        }
        found
    }
}
