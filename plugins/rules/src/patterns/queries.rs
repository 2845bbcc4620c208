//! The queries of all patterns, and what they match in one file.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use probe_sdk::prelude::*;
use probe_sdk::rayon::prelude::*;
use probe_sdk::text::Positions;
use probe_sdk::tree_sitter::{self, Node, Query, QueryCapture, QueryCursor, StreamingIterator};
use probe_sdk::{Excerpt, Grammar, Language, path};

use super::compile::{Fault, compile};
use super::subject::Subject;

#[derive(Serialize)]
pub(super) struct Queries<'a> {
    texts: Vec<&'a str>,
    /// The languages that can be searched, by their extensions.
    #[serde(skip)]
    languages: BTreeMap<&'static str, &'static Language>,
    #[serde(skip)]
    compiled: Vec<Compiled>,
}

struct Compiled {
    grammar: Grammar,
    /// One for each pattern. Compiling takes long, so it waits for a file that needs it.
    queries: Vec<OnceLock<Result<Query, Fault>>>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Matches {
    pub(super) matches: Vec<Match>,
    /// The first line that the grammar rejects.
    pub(super) first_mistake: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Match {
    pub(super) rule: usize,
    pub(super) line: u32,
    pub(super) column: u32,
    /// The start of the code, without its values.
    pub(super) text: String,
    /// The place of that code, if it has values.
    pub(super) withheld: Option<Excerpt>,
}

/// A match whose line is not known yet.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Hit<'a> {
    offset: usize,
    rule: usize,
    subject: Subject<'a>,
}

impl<'a> Queries<'a> {
    /// A query is good if one grammar takes it: one that names a type's node just never matches in a language without types.
    pub(super) fn compile(cx: &Context, texts: Vec<&'a str>) -> Result<Self, ProbeError> {
        let mut languages = BTreeMap::new();
        let mut compiled: Vec<Compiled> = Vec::new();
        for language in cx.languages() {
            if language.grammar.is_none() && language.embedded.is_none() {
                continue;
            }
            languages.extend(language.extensions.iter().map(|extension| (*extension, language)));
            for grammar in grammars_of(language) {
                if compiled.iter().all(|known| known.grammar.name() != grammar.name()) {
                    compiled.push(Compiled { grammar, queries: texts.iter().map(|_| OnceLock::new()).collect() });
                }
            }
        }
        let queries = Self { texts, languages, compiled };
        match (0..queries.texts.len()).into_par_iter().find_map_first(|rule| queries.error_in(cx, rule)) {
            Some(error) => Err(error),
            None => Ok(queries),
        }
    }

    /// The grammar that reads furthest is likely the one that the query is meant for.
    fn error_in(&self, cx: &Context, rule: usize) -> Option<ProbeError> {
        let mut faults = Vec::new();
        for &Compiled { grammar, .. } in &self.compiled {
            faults.push(self.get(rule, grammar, || cx.language(grammar))?.as_ref().err()?);
        }
        let Fault { offset, cause, .. } =
            faults.into_iter().min_by_key(|fault| (Reverse(fault.offset), fault.is_unknown_name))?;
        let (line, column) = Positions::new(self.texts[rule]).at(*offset);
        let message = format!("the query is wrong at its line {line}, column {column}: {cause}");
        Some(ProbeError::setting(&format!("rules[{rule}].query"), Some(*offset), message))
    }

    /// The files that can be searched.
    pub(super) fn files(&self) -> Select {
        Select::extensions(self.languages.keys().copied())
    }

    /// Whether the query is one for the file's language, in any of its dialects.
    pub(super) fn suits(&self, cx: &Context, rule: usize, file: &str) -> bool {
        let takes_it = |grammar: Grammar| self.get(rule, grammar, || cx.language(grammar)).is_some_and(Result::is_ok);
        self.languages.get(path::extension(file)).is_some_and(|language| grammars_of(language).any(takes_it))
    }

    fn get(
        &self,
        rule: usize,
        grammar: Grammar,
        load: impl Fn() -> tree_sitter::Language,
    ) -> Option<&Result<Query, Fault>> {
        let compiled = self.compiled.iter().find(|known| known.grammar.name() == grammar.name())?;
        Some(compiled.queries[rule].get_or_init(|| compile(&load(), self.texts[rule])))
    }

    /// The pieces of code in the file, each with its grammar.
    fn pieces(&self, source: &Source<'_>) -> Vec<(Range<usize>, Grammar)> {
        match self.languages.get(source.extension()) {
            Some(Language { grammar: Some(grammar), .. }) => vec![(0..source.text().len(), *grammar)],
            Some(Language { embedded: Some(find), .. }) => find(source.text(), source.extension()),
            _ => Vec::new(),
        }
    }
}

impl Extractor for Queries<'_> {
    type Facts = Matches;

    fn extract(&self, source: &Source<'_>) -> Matches {
        let text = source.text();
        let mut hits = Vec::new();
        let mut mistakes = Vec::new();
        for (range, grammar) in self.pieces(source) {
            let code = &text[range.clone()];
            let tree = if code.len() == text.len() { source.tree(grammar) } else { source.parse(grammar, code) };
            let Some(tree) = tree else {
                mistakes.push(range.start);
                continue;
            };
            mistakes.extend(first_mistake(tree.root_node()).map(|offset| range.start + offset));
            for rule in 0..self.texts.len() {
                let Some(Ok(query)) = self.get(rule, grammar, || source.language(grammar)) else { continue };
                for node in reported_nodes(query, tree.root_node(), code) {
                    hits.push(Hit { offset: range.start + node.start_byte(), rule, subject: Subject::of(node, code) });
                }
            }
        }
        hits.sort_unstable();
        hits.dedup();

        let mut positions = Positions::new(text);
        let mut matches = Vec::new();
        for Hit { offset, rule, subject } in hits {
            let (line, column) = positions.at(offset);
            let withheld = subject.withheld().map(|code| Excerpt::new((line, column), &code));
            matches.push(Match { rule, line, column, text: subject.text, withheld });
        }
        Matches { matches, first_mistake: mistakes.first().map(|&offset| positions.at(offset).0) }
    }
}

fn grammars_of(language: &Language) -> impl Iterator<Item = Grammar> {
    language.dialects.iter().copied().chain(language.grammar)
}

/// For each match, the capture `@match`, or else the first and outermost one.
fn reported_nodes<'a>(query: &Query, root: Node<'a>, code: &str) -> Vec<Node<'a>> {
    let chosen = query.capture_index_for_name("match");
    let rank = |capture: &&QueryCapture<'_>| {
        (Some(capture.index) != chosen, capture.node.start_byte(), Reverse(capture.node.end_byte()))
    };
    let mut nodes = Vec::new();
    let mut cursor = QueryCursor::new();
    let mut matches = cursor.matches(query, root, code.as_bytes());
    while let Some(matched) = matches.next() {
        nodes.extend(matched.captures().iter().min_by_key(rank).map(|capture| capture.node));
    }
    nodes
}

fn first_mistake(root: Node<'_>) -> Option<usize> {
    let mut node = Some(root).filter(Node::has_error)?;
    while let Some(child) = node.children(&mut node.walk()).find(Node::has_error) {
        node = child;
    }
    Some(node.start_byte())
}
