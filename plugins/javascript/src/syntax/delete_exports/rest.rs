//! Whether the code that a deletion leaves still builds.

use oxc_ast::AstKind;
use oxc_span::GetSpan;
use probe_sdk::mentions::is_name_part;
use rustc_hash::FxHashSet;

use super::Unit;
use crate::syntax::Tree;

/// The compiler's settings decide whether JSX uses one of these.
const JSX_FACTORIES: [&str; 7] = ["Fragment", "Preact", "React", "createElement", "h", "jsx", "preact"];
/// A comment with one of these stands by itself, and is not about the declaration below it.
const FREE_TAGS: [&str; 5] = ["@callback", "@import", "@jsx", "@typedef", "<reference"];

/// What stays once all the dead units are gone.
pub(super) struct Rest<'t> {
    /// The names that its JSX or the types in its comments may use.
    hidden_uses: FxHashSet<&'t str>,
    /// Where the dead code reads a variable that stays, and that nothing else reads. They are sorted.
    last_reads: Vec<u32>,
}

impl<'t> Rest<'t> {
    pub(super) fn new(text: &'t str, tree: &Tree<'_>, units: &[Unit<'_>], is_dead: &[bool]) -> Self {
        // A comment belongs to the unit that follows it.
        let stays = |offset: u32| is_dead.get(units.partition_point(|unit| unit.span.end <= offset)) != Some(&true);
        let mut hidden_uses = FxHashSet::default();
        let is_jsx = |kind: &AstKind<'_>| matches!(kind, AstKind::JSXElement(_) | AstKind::JSXFragment(_));
        if tree.nodes().iter().map(|node| node.kind()).filter(is_jsx).any(|tag| stays(tag.span().start)) {
            hidden_uses.extend(JSX_FACTORIES);
        }
        for span in tree.program.comments.iter().map(|comment| comment.span) {
            let comment = &text[tree.range(span)];
            if stays(span.start) || stands_by_itself(comment) {
                let tagged =
                    comment.lines().filter(|line| line.contains("@jsx") || (line.contains('@') && line.contains('{')));
                hidden_uses.extend(tagged.flat_map(|line| line.split(|letter| !is_name_part(letter))));
            }
        }

        let mut last_reads = Vec::new();
        let kept = units.iter().zip(is_dead).filter(|(unit, is_dead)| !**is_dead && unit.exports.is_empty());
        for &symbol in kept.flat_map(|(unit, _)| &unit.symbols) {
            let reads = tree.scoping().get_resolved_references(symbol).filter(|reference| !reference.is_write());
            let reads: Vec<u32> = reads.map(|reference| tree.nodes().kind(reference.node_id()).span().start).collect();
            if !reads.iter().copied().any(stays) {
                last_reads.extend(reads);
            }
        }
        last_reads.sort_unstable();
        Self { hidden_uses, last_reads }
    }

    /// Whether it may lack a name then, or be left with a variable that nothing reads.
    pub(super) fn may_break_without(&self, tree: &Tree<'_>, group: &[&Unit<'_>]) -> bool {
        group.iter().any(|unit| {
            let next_read = self.last_reads.get(self.last_reads.partition_point(|read| *read < unit.span.start));
            next_read.is_some_and(|read| *read < unit.span.end)
                || unit.symbols.iter().any(|&symbol| self.hidden_uses.contains(tree.scoping().symbol_name(symbol)))
        })
    }
}

pub(super) fn stands_by_itself(comment: &str) -> bool {
    FREE_TAGS.iter().any(|tag| comment.contains(tag))
}
