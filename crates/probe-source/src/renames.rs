//! Pairs deleted files with added ones by their content, as git does: at least half must be the same.
//!
//! gix's tracker of renames reads through a pipeline that by default has the repository's filters and textconv programs.
//! It also takes one thread, and with many files gives up on edited ones whose name is not unique, such as `index.ts`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use probe_sdk::{Digest, path};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

/// A larger file is not read to look for its rename.
pub(crate) const LARGEST_COMPARED: u64 = 8 << 20;
/// With more pairs than this, only files that are identical or keep their name are paired.
const MOST_PAIRS: usize = 1_000_000;
/// In a larger group of identical or equally named files, each is compared with only this many of the others.
const MOST_RIVALS: usize = 32;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: String,
    pub kind: ChangeKind,
    /// The earlier path of a renamed file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
    Renamed,
}

struct Signature {
    digest: Digest,
    size: usize,
    /// How many bytes each distinct piece of a line makes up.
    pieces: FxHashMap<u64, usize>,
}

impl Signature {
    fn of(bytes: &[u8]) -> Self {
        let mut pieces = FxHashMap::default();
        let lines = bytes.split_inclusive(|&byte| byte == b'\n');
        for piece in lines.flat_map(|line| line.chunks(64)) {
            *pieces.entry(std::hash::BuildHasher::hash_one(&FxBuildHasher, piece.trim_ascii_end())).or_default() +=
                piece.len();
        }
        Self { digest: Digest::of(bytes), size: bytes.len(), pieces }
    }

    /// In thousandths. Only identical files reach 1000.
    fn likeness(&self, other: &Self) -> usize {
        let larger = self.size.max(other.size);
        if self.digest == other.digest {
            return 1000;
        } else if 2 * self.size.min(other.size) < larger.max(1) {
            return 0;
        }
        let shared = self.pieces.iter().filter_map(|(piece, size)| Some(*size.min(other.pieces.get(piece)?)));
        (1000 * shared.sum::<usize>() / larger).min(999)
    }
}

/// Replaces each deletion and addition that make a rename by one change, and sorts by path.
/// `content` gives a deleted file's last bytes, or an added file's first.
pub fn pair_renames(
    mut changes: Vec<FileChange>,
    content: impl Fn(&FileChange) -> Option<Vec<u8>> + Sync,
) -> Vec<FileChange> {
    changes.sort_by(|left, right| left.path.cmp(&right.path));
    let [deleted, added] = [ChangeKind::Deleted, ChangeKind::Added]
        .map(|kind| (0..changes.len()).filter(|&index| changes[index].kind == kind).collect::<Vec<_>>());
    if deleted.is_empty() || added.is_empty() {
        return changes;
    }
    let signed = |index: usize| Some((index, Signature::of(&content(&changes[index])?)));
    let [deleted, added] = [deleted, added].map(|side| side.into_par_iter().filter_map(signed).collect::<Vec<_>>());

    let mut pairing = Pairing { changes: &changes, deleted, added, renames: BTreeMap::new() };
    // As in git, the cheap comparisons come first, and leave few files for comparing all with all.
    pairing
        .pair_within(1000, |file, signature| (signature.digest, (signature.size == 0).then(|| path::file_name(file))));
    pairing.pair_within(750, |file, _| path::file_name(file));
    if pairing.deleted.len() * pairing.added.len() <= MOST_PAIRS {
        pairing.pair_all(500);
    }
    pairing.pair_within(500, |file, _| path::file_name(file));

    let renames = pairing.renames;
    for (&old, &new) in &renames {
        changes[new].kind = ChangeKind::Renamed;
        changes[new].from = Some(changes[old].path.clone());
    }
    changes
        .into_iter()
        .enumerate()
        .filter(|(index, _)| !renames.contains_key(index))
        .map(|(_, change)| change)
        .collect()
}

/// A change by its position, with the signature of its content.
type Signed = (usize, Signature);

struct Pairing<'a> {
    changes: &'a [FileChange],
    /// Those that are not paired yet.
    deleted: Vec<Signed>,
    added: Vec<Signed>,
    /// Each deleted file with the added one that it became.
    renames: BTreeMap<usize, usize>,
}

/// Two files that may be a rename. The better candidate sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// Their likeness, and how many names their paths end with in common.
    rank: Reverse<(usize, usize)>,
    old: usize,
    new: usize,
}

impl<'a> Pairing<'a> {
    /// Compares only the files that have the same `key`. All empty files are alike, so their key must hold the name.
    fn pair_within<K: Ord + Send + Sync>(&mut self, least_likeness: usize, key: impl Fn(&'a str, &Signature) -> K) {
        let mut groups: BTreeMap<K, [Vec<&Signed>; 2]> = BTreeMap::new();
        for (side, files) in [&self.deleted, &self.added].into_iter().enumerate() {
            for file @ (index, signature) in files {
                groups.entry(key(&self.changes[*index].path, signature)).or_default()[side].push(file);
            }
        }
        let compare_group = |(_, [mut deleted, mut added]): (K, [Vec<&Signed>; 2])| {
            // Sorted from the end of their paths, files that moved with their folder come in the same order on both sides.
            let from_end = |file: &Signed| self.changes[file.0].path.rsplit('/');
            deleted.sort_by(|left, right| from_end(left).cmp(from_end(right)));
            added.sort_by(|left, right| from_end(left).cmp(from_end(right)));
            let mut candidates = Vec::new();
            for new in added {
                let nearest = deleted.partition_point(|old| from_end(old).lt(from_end(new)));
                let start = nearest.saturating_sub(MOST_RIVALS / 2).min(deleted.len().saturating_sub(MOST_RIVALS));
                let rivals = deleted[start..].iter().take(MOST_RIVALS);
                candidates.extend(rivals.filter_map(|old| self.compare(old, new, least_likeness)));
            }
            candidates
        };
        let candidates = groups.into_par_iter().flat_map_iter(compare_group).collect();
        self.take_best(candidates);
    }

    fn pair_all(&mut self, least_likeness: usize) {
        let with_content = self.added.par_iter().filter(|(_, signature)| signature.size > 0);
        let candidates = with_content
            .flat_map_iter(|new| self.deleted.iter().filter_map(|old| self.compare(old, new, least_likeness)))
            .collect();
        self.take_best(candidates);
    }

    fn compare(&self, (old, earlier): &Signed, (new, later): &Signed, least_likeness: usize) -> Option<Candidate> {
        let likeness = Some(earlier.likeness(later)).filter(|likeness| *likeness >= least_likeness)?;
        let [from, to] = [old, new].map(|index| self.changes[*index].path.rsplit('/'));
        let same_ending = from.zip(to).take_while(|(left, right)| left == right).count();
        Some(Candidate { rank: Reverse((likeness, same_ending)), old: *old, new: *new })
    }

    /// Among equal candidates, a file goes where its neighbours went.
    fn take_best(&mut self, mut candidates: Vec<Candidate>) {
        let folders = |old: usize, new: usize| [old, new].map(|index| path::parent(&self.changes[index].path));
        let mut neighbours = FxHashMap::<_, usize>::default();
        for (&old, &new) in &self.renames {
            *neighbours.entry(folders(old, new)).or_default() += 1000;
        }
        for &Candidate { rank: Reverse((likeness, _)), old, new } in &candidates {
            *neighbours.entry(folders(old, new)).or_default() += likeness;
        }
        candidates.sort_by_cached_key(|each| (each.rank, Reverse(neighbours[&folders(each.old, each.new)]), *each));
        let mut taken = FxHashSet::default();
        for Candidate { old, new, .. } in candidates {
            if !self.renames.contains_key(&old) && taken.insert(new) {
                self.renames.insert(old, new);
            }
        }
        self.deleted.retain(|(old, _)| !self.renames.contains_key(old));
        self.added.retain(|(new, _)| !taken.contains(new));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_likest_file_wins_and_a_kept_name_breaks_a_tie() {
        let files = BTreeMap::from([
            ("old/a.ts", "same\n"),
            ("old/b.ts", "same\n"),
            ("old/edited.ts", "one\ntwo\nthree\n"),
            ("old/gone.ts", "nothing like it\n"),
            ("x/b.ts", "same\n"),
            ("y/a.ts", "same\n"),
            ("z/fresh.ts", "something else\n"),
            ("z/other.ts", "one\ntwo\nthree\nfour\n"),
        ]);
        let change = |path: &&str| {
            let kind = if path.starts_with("old") { ChangeKind::Deleted } else { ChangeKind::Added };
            FileChange { path: (*path).to_owned(), kind, from: None }
        };
        let paired = pair_renames(files.keys().map(change).collect(), |change| Some(files[&*change.path].into()));
        let found: Vec<_> = paired.iter().map(|change| (change.from.as_deref().unwrap_or(""), &*change.path)).collect();
        let expected = [
            ("", "old/gone.ts"),
            ("old/b.ts", "x/b.ts"),
            ("old/a.ts", "y/a.ts"),
            ("", "z/fresh.ts"),
            ("old/edited.ts", "z/other.ts"),
        ];
        assert_eq!(found, expected);
    }
}
