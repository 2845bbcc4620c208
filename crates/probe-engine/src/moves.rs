//! Where an edit has moved the lines and columns of some files.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::PositionVisitor;
use probe_sdk::host::positions::{self, Position};

/// The same positions before and after, in the same order.
pub(crate) struct Sides<'a> {
    pub(crate) before: &'a [Position],
    pub(crate) after: &'a [Position],
}

pub(crate) struct Moves {
    files: BTreeSet<u64>,
    /// Every known position in those files, moved or not. Each line is among them with a column of 0.
    new_positions: BTreeMap<Position, Position>,
}

impl Moves {
    /// `None` unless every two positions compare as they did. So two things that were on one line still are.
    pub(crate) fn between(all: &[Sides<'_>]) -> Option<Self> {
        if all.iter().any(|sides| sides.before.len() != sides.after.len()) {
            return None;
        }
        let pairs = || all.iter().flat_map(|sides| sides.before.iter().copied().zip(sides.after.iter().copied()));
        let files: BTreeSet<u64> = pairs().filter(|(old, new)| old != new).map(|(old, _)| old.file).collect();
        let mut new_positions = BTreeMap::new();
        for (old, new) in pairs().filter(|(old, _)| files.contains(&old.file)) {
            let lines = (Position { column: 0, ..old }, Position { column: 0, ..new });
            for (old, new) in [(old, new), lines] {
                if *new_positions.entry(old).or_insert(new) != new || old.file != new.file {
                    return None;
                }
            }
        }
        new_positions.values().is_sorted_by(|left, right| left < right).then_some(Self { files, new_positions })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Returns whether any has moved. `None` if one is in an edited file and not known, so that it may be anywhere now.
    pub(crate) fn apply(&self, positions: &mut [Position]) -> Option<bool> {
        let mut has_moved = false;
        for position in positions.iter_mut().filter(|position| self.files.contains(&position.file)) {
            let new = *self.new_positions.get(position)?;
            has_moved |= new != *position;
            *position = new;
        }
        Some(has_moved)
    }

    /// Like [`apply`](Self::apply), for the positions that `visit` shows.
    pub(crate) fn apply_in(&self, mut visit: impl FnMut(&mut PositionVisitor)) -> Option<bool> {
        let mut taken = positions::take(&mut visit);
        let has_moved = self.apply(&mut taken)?;
        positions::restore(taken, visit);
        Some(has_moved)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(before: &[(u32, u32)], after: &[(u32, u32)], place: (u32, u32)) -> Option<(u32, u32)> {
        let position = |&(line, column): &(u32, u32)| Position { file: 1, line, column };
        let [before, after] = [before, after].map(|places| Vec::from_iter(places.iter().map(position)));
        let mut asked = [position(&place)];
        Moves::between(&[Sides { before: &before, after: &after }])?.apply(&mut asked)?;
        Some((asked[0].line, asked[0].column))
    }

    #[test]
    fn only_a_known_position_moves_and_only_if_the_order_stays() {
        let before = [(1, 5), (3, 2), (3, 9)];
        let shifted = [(1, 5), (6, 4), (6, 11)];
        assert_eq!(moved(&before, &shifted, (3, 9)), Some((6, 11)));
        assert_eq!(moved(&before, &shifted, (3, 0)), Some((6, 0)));
        assert_eq!(moved(&before, &shifted, (2, 0)), None);
        for after in
            [[(1, 5), (3, 2), (4, 1)], [(3, 1), (3, 2), (3, 9)], [(4, 5), (3, 2), (3, 9)], [(1, 5), (3, 9), (3, 2)]]
        {
            assert_eq!(moved(&before, &after, (1, 5)), None, "{after:?}");
        }
    }
}
