use borsh::{BorshDeserialize, BorshSerialize};

use super::{Kind, repository_path};
use crate::CycleEdge;
use crate::prelude::*;

/// The files that load each other.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
pub struct Cycles {
    /// Sorted by their first file.
    #[garde(dive)]
    pub cycles: Vec<Cycle>,
}

impl Fact for Cycles {
    const KIND: Kind = Kind::of::<Self>("cycles");

    stored_with_borsh!();

    fn positions(&mut self, visitor: &mut PositionVisitor) {
        for cycle in &mut self.cycles {
            for edge in cycle.shortest_loop.iter_mut().chain(&mut cycle.cut) {
                visitor.in_file(&edge.from).line(&mut edge.line);
            }
        }
    }

    fn is_empty(&self) -> bool {
        self.cycles.is_empty()
    }

    fn merge(&mut self, other: &Self) {
        self.cycles.extend(other.cycles.iter().cloned());
        self.cycles.sort_by(|left, right| left.files.cmp(&right.files));
    }
}

/// A group of files in which each one leads to all the others.
#[derive(
    Debug, Default, Clone, PartialEq, Serialize, Deserialize, JsonSchema, Validate, BorshSerialize, BorshDeserialize,
)]
pub struct Cycle {
    /// Sorted.
    #[garde(inner(custom(repository_path)))]
    pub files: Vec<String>,
    #[garde(length(min = 1))]
    /// The edges of a shortest loop among them.
    pub shortest_loop: Vec<CycleEdge>,
    /// Removing these imports leaves no loop. A file that imports another on several lines has an entry for each. In a group of
    /// up to 16 files, they part the fewest pairs of files possible.
    #[garde(length(min = 1))]
    pub cut: Vec<CycleEdge>,
}
