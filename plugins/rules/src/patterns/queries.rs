//! Compiles the queries, and runs them on one file.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use probe_javascript::syntax::{COMPONENT_EXTENSIONS, Dialect, Lexed, SCRIPT_EXTENSIONS};
use probe_sdk::prelude::*;
use probe_sdk::rayon::prelude::*;
use probe_sdk::text::Positions;
use probe_sdk::tree_sitter::{Language, Node, Query, QueryCursor, QueryError, QueryErrorKind, StreamingIterator};
use probe_sdk::{Excerpt, Grammar, path};

use crate::patterns::subject::Subject;

#[derive(Serialize)]
pub(crate) struct Queries<'a> {
    texts: Vec<&'a str>,
    /// The name of the grammar for each extension. The components' scripts say their own.
    by_extension: BTreeMap<&'static str, &'static str>,
    /// The built-in ones come first.
    #[serde(skip)]
    grammars: Vec<Grammar>,
    /// For each query and grammar. Compiling takes long, so it waits for a file that needs it.
    #[serde(skip)]
    compiled: Vec<Vec<OnceLock<Result<Query, Fault>>>>,
}

/// A byte offset in a query, and what is wrong there.
type Fault = (usize, String);

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Matches {
    pub(crate) matches: Vec<Match>,
    /// The first line that the grammar rejects.
    pub(crate) first_mistake: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Match {
    pub(crate) rule: usize,
    pub(crate) at: (u32, u32),
    /// The start of the code, without its values.
    pub(crate) text: String,
    /// The place of that code, if it has values.
    pub(crate) withheld: Option<Excerpt>,
}

impl<'a> Queries<'a> {
    /// A query is good if one grammar takes it: one that names a type's node just never matches JavaScript.
    pub(crate) fn compile(cx: &Context, texts: Vec<&'a str>) -> Result<Self, ProbeError> {
        let mut grammars = vec![
            probe_javascript::grammars::TSX,
            probe_javascript::grammars::TYPESCRIPT,
            probe_javascript::grammars::JAVASCRIPT,
        ];
        let mut by_extension = BTreeMap::new();
        by_extension
            .extend(SCRIPT_EXTENSIONS.map(|extension| (extension, Dialect::of_extension(extension).grammar().name())));
        for language in cx.languages() {
            let Some(grammar) = language.grammar else { continue };
            by_extension.extend(language.extensions.iter().map(|extension| (*extension, grammar.name())));
            if grammars.iter().all(|known| known.name() != grammar.name()) {
                grammars.push(grammar);
            }
        }
        let compiled = texts.iter().map(|_| grammars.iter().map(|_| OnceLock::new()).collect()).collect();
        let queries = Self { texts, by_extension, grammars, compiled };
        let fault = |rule: usize| {
            let faults = queries
                .grammars
                .iter()
                .map(|&grammar| queries.get(rule, grammar, || cx.language(grammar)).as_ref().err());
            let (offset, cause) =
                faults.collect::<Option<Vec<_>>>()?.into_iter().rev().max_by_key(|(offset, _)| *offset)?;
            let (line, column) = Positions::new(queries.texts[rule]).at(*offset);
            let message = format!("the query is wrong at its line {line}, column {column}: {cause}");
            Some(ProbeError::setting(&format!("rules[{rule}].query"), Some(*offset), message))
        };
        (0..queries.texts.len()).into_par_iter().find_map_first(fault).map_or(Ok(()), Err)?;
        Ok(queries)
    }

    /// The files that can be searched.
    pub(crate) fn files(&self) -> Select {
        Select::extensions(self.by_extension.keys().copied().chain(COMPONENT_EXTENSIONS))
    }

    /// Whether the query is one for the file's language. The scripts count as one language, whichever of their grammars takes it.
    pub(crate) fn suits(&self, cx: &Context, rule: usize, file: &str) -> bool {
        let takes_it = |&grammar: &Grammar| self.get(rule, grammar, || cx.language(grammar)).is_ok();
        match self.grammar_of(path::extension(file)).filter(|_| !probe_javascript::syntax::is_source(file)) {
            Some(grammar) => takes_it(&grammar),
            None => self.grammars[..probe_javascript::grammars::ALL.len()].iter().any(takes_it),
        }
    }

    fn grammar_of(&self, extension: &str) -> Option<Grammar> {
        let name = self.by_extension.get(extension)?;
        self.grammars.iter().copied().find(|grammar| grammar.name() == *name)
    }

    fn get(&self, rule: usize, grammar: Grammar, language: impl Fn() -> Language) -> &Result<Query, Fault> {
        let slot = self.grammars.iter().position(|known| known.name() == grammar.name()).unwrap_or_default();
        self.compiled[rule][slot].get_or_init(|| compile(&language(), self.texts[rule]))
    }
}

/// Gives each pattern a capture of the whole, so that there is a place to report.
fn compile(language: &Language, text: &str) -> Result<Query, Fault> {
    let query = Query::new(language, text).map_err(describe)?;
    if query.pattern_count() == 0 {
        return Err((0, "it is empty; write a pattern such as `(debugger_statement)`".to_owned()));
    }
    let mut captured = String::new();
    for pattern in 0..query.pattern_count() {
        let start = query.start_byte_for_pattern(pattern);
        let end = query.end_byte_for_pattern(pattern);
        let source = &text[start..end];
        if let Some(unknown) = query
            .general_predicates(pattern)
            .first()
            .map(|predicate| &*predicate.operator)
            .or(query.property_predicates(pattern).first().map(|_| "is"))
        {
            let cause = format!("`#{unknown}` is not a predicate; use #eq?, #match?, #any-of? or their #not- forms");
            return Err((start + source.find(&format!("#{unknown}")).unwrap_or(0), cause));
        }
        // A predicate outside the parentheses of its pattern would be a pattern of its own, and filter nothing.
        if source.trim_start_matches(['(', ' ', '\n', '\t']).starts_with('#') {
            return Err((start, "this predicate stands outside its pattern; put parentheses around both".to_owned()));
        }
        captured += &format!("{source}\n@probe.whole\n");
    }
    Ok(Query::new(language, &captured).unwrap_or(query))
}

fn describe(error: QueryError) -> Fault {
    let name = error.message.trim_matches('"');
    let cause = match error.kind {
        QueryErrorKind::NodeType => format!("the grammar has no node `{name}`"),
        QueryErrorKind::Field => format!("the grammar has no field `{name}`"),
        QueryErrorKind::Capture => format!("nothing is captured as `@{name}`"),
        QueryErrorKind::Structure => "the grammar never puts this node here".to_owned(),
        QueryErrorKind::Syntax => "this is not query syntax; check the parentheses and quotes".to_owned(),
        _ => error.message.clone(),
    };
    (error.offset, cause)
}

impl Extractor for Queries<'_> {
    type Facts = Matches;

    fn extract(&self, source: &Source<'_>) -> Matches {
        let text = source.text();
        let mut found = Vec::new();
        let mut mistakes = Vec::new();
        let parts = match self.grammar_of(source.extension()) {
            Some(grammar) => vec![(0..text.len(), grammar)],
            None => {
                Lexed::of(source).iter().map(|(script, _)| (script.range.clone(), script.dialect.grammar())).collect()
            }
        };
        for (range, grammar) in parts {
            let code = &text[range.clone()];
            let tree = if code.len() == text.len() { source.tree(grammar) } else { source.parse(grammar, code) };
            mistakes.extend(
                tree.as_ref().map_or(Some(0), |tree| first_mistake(tree.root_node())).map(|at| range.start + at),
            );
            let Some(tree) = tree else { continue };
            for rule in 0..self.texts.len() {
                let Ok(query) = self.get(rule, grammar, || source.language(grammar)) else { continue };
                let chosen = query.capture_index_for_name("match");
                let mut cursor = QueryCursor::new();
                let mut matches = cursor.matches(query, tree.root_node(), code.as_bytes());
                while let Some(matched) = matches.next() {
                    let rank = |capture: &&probe_sdk::tree_sitter::QueryCapture<'_>| {
                        (Some(capture.index) != chosen, capture.node.start_byte(), usize::MAX - capture.node.end_byte())
                    };
                    let node = matched.captures().iter().min_by_key(rank).map(|capture| capture.node);
                    found.extend(node.map(|node| (range.start + node.start_byte(), rule, Subject::of(node, code))));
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        let mut positions = Positions::new(text);
        let describe = |(offset, rule, subject): (usize, usize, Subject<'_>)| {
            let at = positions.at(offset);
            Match { rule, at, withheld: subject.withheld().map(|code| Excerpt::new(at, &code)), text: subject.text }
        };
        let matches = found.into_iter().map(describe).collect();
        Matches { matches, first_mistake: mistakes.first().map(|&offset| positions.at(offset).0) }
    }
}

fn first_mistake<'a>(root: Node<'a>) -> Option<usize> {
    let faulty_child = |node: &Node<'a>| node.children(&mut node.walk()).find(Node::has_error);
    std::iter::successors(root.has_error().then_some(root), faulty_child).last().map(|node| node.start_byte())
}
