//! Pairs deleted files with added ones by their content, as git does: at least half must be the same.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use probe_sdk::{Digest, path};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

/// A larger file is not read to look for its rename.
pub(crate) const LARGEST_COMPARED: u64 = 8 << 20;
/// With more pairs than this, only files that are identical or keep their name are paired.
const MOST_PAIRS: usize = 1_000_000;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: String,
    pub kind: ChangeKind,
    /// The earlier path of a renamed file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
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

    let compares_all = deleted.len() * added.len() <= MOST_PAIRS;
    let mut pairs: Vec<_> = (added.par_iter())
        .flat_map_iter(|(new, signature)| {
            let changes = &changes;
            deleted.iter().filter_map(move |(old, earlier)| {
                let (from, to) = (&changes[*old].path, &changes[*new].path);
                // All empty files are alike, so one is a rename only if it keeps its name.
                let is_compared = path::file_name(from) == path::file_name(to)
                    || (signature.size > 0 && (compares_all || earlier.digest == signature.digest));
                let likeness = is_compared.then(|| earlier.likeness(signature)).filter(|likeness| *likeness >= 500)?;
                let same_ending =
                    from.rsplit('/').zip(to.rsplit('/')).take_while(|(left, right)| left == right).count();
                Some((Reverse((likeness, same_ending)), *old, *new))
            })
        })
        .collect();
    // Among equals, a file goes where its neighbours went.
    let folders = |old: usize, new: usize| (path::parent(&changes[old].path), path::parent(&changes[new].path));
    let mut neighbours = FxHashMap::<_, usize>::default();
    pairs
        .iter()
        .for_each(|&(Reverse((likeness, _)), old, new)| *neighbours.entry(folders(old, new)).or_default() += likeness);
    pairs.sort_by_cached_key(|&(rank, old, new)| (rank, Reverse(neighbours[&folders(old, new)]), old, new));

    let mut moved = BTreeMap::new();
    for (_, old, new) in pairs {
        if changes[new].from.is_none() && !moved.contains_key(&old) {
            moved.insert(old, new);
            (changes[new].kind, changes[new].from) = (ChangeKind::Renamed, Some(changes[old].path.clone()));
        }
    }
    changes.into_iter().enumerate().filter(|(index, _)| !moved.contains_key(index)).map(|(_, change)| change).collect()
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
