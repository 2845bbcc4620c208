//! How deeply a tree is nested.

use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal};
use ruff_python_ast::{AnyNodeRef, Stmt};

pub(super) fn exceeds(suite: &[Stmt], deepest: usize) -> bool {
    let mut gauge = Gauge { depth: 0, deepest, is_exceeded: false };
    gauge.visit_body(suite);
    gauge.is_exceeded
}

struct Gauge {
    depth: usize,
    deepest: usize,
    is_exceeded: bool,
}

impl SourceOrderVisitor<'_> for Gauge {
    fn enter_node(&mut self, _: AnyNodeRef<'_>) -> TraversalSignal {
        self.depth += 1;
        self.is_exceeded |= self.depth > self.deepest;
        if self.is_exceeded { TraversalSignal::Skip } else { TraversalSignal::Traverse }
    }

    fn leave_node(&mut self, _: AnyNodeRef<'_>) {
        self.depth -= 1;
    }
}
