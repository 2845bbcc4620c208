//! Compiles a query for one grammar, and says what is wrong with it.

use probe_sdk::tree_sitter::{Language, Query, QueryError, QueryErrorKind};

/// What is wrong with a query.
pub(super) struct Fault {
    /// In bytes.
    pub(super) offset: usize,
    pub(super) cause: String,
    /// The grammar lacks a node or a field, as those of other languages do.
    pub(super) is_unknown_name: bool,
}

impl Fault {
    fn new(offset: usize, cause: impl Into<String>) -> Self {
        Self { offset, cause: cause.into(), is_unknown_name: false }
    }
}

impl From<QueryError> for Fault {
    fn from(error: QueryError) -> Self {
        let name = error.message.trim_matches('"');
        let cause = match error.kind {
            QueryErrorKind::NodeType => format!("the grammar has no node `{name}`"),
            QueryErrorKind::Field => format!("the grammar has no field `{name}`"),
            QueryErrorKind::Capture => format!("nothing is captured as `@{name}`"),
            QueryErrorKind::Structure => "the grammar never puts this node here".to_owned(),
            QueryErrorKind::Syntax => "this is not query syntax; check the parentheses and quotes".to_owned(),
            _ => error.message.clone(),
        };
        let is_unknown_name = matches!(error.kind, QueryErrorKind::NodeType | QueryErrorKind::Field);
        Self { offset: error.offset, cause, is_unknown_name }
    }
}

/// Gives each pattern a capture of the whole, so that there is a place to report.
pub(super) fn compile(language: &Language, text: &str) -> Result<Query, Fault> {
    let query = Query::new(language, text)?;
    if query.pattern_count() == 0 {
        return Err(Fault::new(0, "it is empty; write a pattern such as `(debugger_statement)`"));
    }
    let mut captured = String::new();
    for pattern in 0..query.pattern_count() {
        let start = query.start_byte_for_pattern(pattern);
        let source = &text[start..query.end_byte_for_pattern(pattern)];
        if let Some(unknown) = unknown_predicate(&query, pattern) {
            let cause = format!("`#{unknown}` is not a predicate; use #eq?, #match?, #any-of? or their #not- forms");
            return Err(Fault::new(start + source.find(&format!("#{unknown}")).unwrap_or(0), cause));
        }
        // A predicate outside the parentheses of its pattern would be a pattern of its own, and filter nothing.
        if source.trim_start_matches(['(', ' ', '\n', '\t']).starts_with('#') {
            return Err(Fault::new(start, "this predicate stands outside its pattern; put parentheses around both"));
        }
        captured += &format!("{source}\n@probe.whole\n");
    }
    Ok(Query::new(language, &captured).unwrap_or(query))
}

fn unknown_predicate(query: &Query, pattern: usize) -> Option<&str> {
    match query.general_predicates(pattern).first() {
        Some(predicate) => Some(&predicate.operator),
        None => query.property_predicates(pattern).first().map(|_| "is"),
    }
}
