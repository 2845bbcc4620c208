//! The source files and the folders that a script names outside its imports.

use std::collections::BTreeSet;

use borsh::{BorshDeserialize, BorshSerialize};
use oxc_ast::AstKind;
use oxc_ast::ast::{Argument, Expression};
use oxc_semantic::NodeId;
use oxc_span::GetSpan;
use probe_sdk::Source;

use crate::entry_points::{LARGEST_CONFIG, Words};
use crate::summary::strings::{Text, texts};
use crate::summary::{ParsedFile, Part, Slot};
use crate::syntax::{Tree, constant_string, is_source};

const LONGEST_COMMAND: usize = 300;
/// Of the strings in a call such as `path.join(__dirname, "a", "b.js")`.
const MOST_SEGMENTS: usize = 9;

#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct Paths {
    pub(crate) words: Words,
    /// The strings that are joined to its own folder or the working one, or are relative. `.` is its own folder.
    pub(crate) folders: BTreeSet<String>,
}

impl Part for Paths {
    const SLOT: Slot = Slot::Paths;

    fn read(file: &ParsedFile<'_, '_>) -> Self {
        let mut paths = Self::with_any_slash(file);
        paths.words.paths.retain(|word| is_plainly_a_path(word));
        paths
    }

    fn may_be_stored(&self, source: &Source<'_>) -> bool {
        let mut quoted = self.words.paths.iter().chain(&self.words.globs).chain(&self.folders).peekable();
        quoted.peek().is_none() || !source.has_secret_among(quoted)
    }
}

/// The other words with a slash. In a config they may be paths, and elsewhere they are routes, media types or secrets.
#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct PathsOfConfig(pub(crate) BTreeSet<String>);

impl Part for PathsOfConfig {
    const SLOT: Slot = Slot::PathsOfConfig;

    fn read(file: &ParsedFile<'_, '_>) -> Self {
        if file.text.len() > LARGEST_CONFIG {
            return Self::default();
        }
        let mut words = Paths::with_any_slash(file).words.paths;
        words.retain(|word| !is_plainly_a_path(word));
        Self(words)
    }

    fn may_be_stored(&self, _: &Source<'_>) -> bool {
        self.0.is_empty()
    }
}

fn is_plainly_a_path(word: &str) -> bool {
    is_source(word) || word.starts_with(['.', '~']) || word.starts_with("@/")
}

impl Paths {
    fn with_any_slash(file: &ParsedFile<'_, '_>) -> Self {
        let mut paths = Self::default();
        for tree in file.trees {
            for text in texts(tree).filter(|text| !text.is_unfinished && text.value.len() <= LONGEST_COMMAND) {
                paths.read_text(tree, &text);
            }
            if memchr::memmem::find(tree.program.source_text.as_bytes(), b"dirname").is_some() {
                paths.read_own_folder(tree);
            }
        }
        paths.words.join_handlers();
        paths
    }

    fn read_text(&mut self, tree: &Tree<'_>, &Text { node, value, .. }: &Text<'_>) {
        if value.contains(' ') {
            return self.read_command(value);
        }
        let nodes = tree.nodes();
        let (node, follows_a_substitution) = match nodes.parent_kind(node) {
            AstKind::TemplateLiteral(template) => (nodes.parent_id(node), !template.expressions.is_empty()),
            _ => (node, false),
        };
        let span = nodes.kind(node).span();
        self.words.add(value);
        let arguments: &[Argument<'_>] = match nodes.parent_kind(node) {
            _ if follows_a_substitution => return self.add_path(value, value.len() > 1 && value.starts_with('/')),
            AstKind::CallExpression(call) => &call.arguments,
            AstKind::NewExpression(call) => &call.arguments,
            AstKind::BinaryExpression(sum) => return self.add_path(value, is_a_base(&sum.left)),
            AstKind::ObjectProperty(property) if property.key.is_specific_id("handler") => {
                self.words.add_handler(value);
                &[]
            }
            _ => &[],
        };
        let position = arguments.partition_point(|argument| argument.span().start < span.start);
        if arguments.get(position).is_none_or(|argument| argument.span() != span) {
            return self.add_path(value, false);
        }
        if is_given_to_from_asset(tree, node) {
            self.words.add_code_folder(value);
        }
        self.read_segments(arguments, position);
    }

    fn read_command(&mut self, command: &str) {
        // Most such strings are prose, which names no file with an ending.
        if command.trim_end_matches('.').contains('.') {
            let mut words = Words::default();
            words.add_text(command);
            self.words.paths.extend(words.paths.into_iter().filter(|word| is_source(word)));
        }
    }

    /// The strings in `path.join(__dirname, "a", "b.js")` are one path, which is read at the last of them.
    fn read_segments(&mut self, arguments: &[Argument<'_>], last: usize) {
        let segment = |position: usize| constant_string(arguments.get(position)?.as_expression()?);
        if segment(last + 1).is_some() {
            return;
        }
        let mut first = last;
        while first > 0 && last - first + 1 < MOST_SEGMENTS && segment(first - 1).is_some() {
            first -= 1;
        }
        let is_joined = arguments[..first].last().and_then(Argument::as_expression).is_some_and(is_a_base);
        match segment(last) {
            Some(only) if first == last => self.add_path(only, is_joined),
            _ => self.add_path(&(first..=last).filter_map(segment).collect::<Vec<_>>().join("/"), is_joined),
        }
    }

    fn add_path(&mut self, path: &str, is_joined: bool) {
        if is_joined && !path.starts_with('.') {
            return self.add_path(&format!("./{}", path.trim_start_matches('/')), false);
        }
        self.words.add(path);
        if path.starts_with("./") || path.starts_with("../") {
            self.folders.insert(path.to_owned());
        }
    }

    /// Notes whether the script hands on its own folder as it is.
    fn read_own_folder(&mut self, tree: &Tree<'_>) {
        for node in tree.nodes().iter() {
            let is_handed_on = match node.kind() {
                AstKind::CallExpression(call) => ends_in_own_folder(&call.arguments),
                AstKind::NewExpression(call) => ends_in_own_folder(&call.arguments),
                AstKind::ObjectProperty(property) => is_own_folder(&property.value),
                AstKind::ArrayExpression(list) => {
                    list.elements.iter().filter_map(|item| item.as_expression()).any(is_own_folder)
                }
                _ => false,
            };
            if is_handed_on {
                self.folders.insert(".".to_owned());
            }
        }
    }
}

/// Whether the file's own folder is among the arguments, with no string after it.
fn ends_in_own_folder(arguments: &[Argument<'_>]) -> bool {
    let argument = |position: usize| arguments.get(position).and_then(Argument::as_expression);
    (0..arguments.len()).any(|position| {
        argument(position).is_some_and(is_own_folder) && argument(position + 1).and_then(constant_string).is_none()
    })
}

/// `__dirname` or `import.meta.dirname`.
pub(super) fn is_own_folder(expression: &Expression<'_>) -> bool {
    match expression.get_inner_expression() {
        Expression::StaticMemberExpression(member) => {
            matches!(member.object, Expression::ImportMeta(_)) && member.property.name == "dirname"
        }
        other => other.is_specific_id("__dirname"),
    }
}

/// The file's own folder, or the working one.
fn is_a_base(expression: &Expression<'_>) -> bool {
    match expression {
        Expression::CallExpression(call) => call.callee_name() == Some("cwd"),
        _ => is_own_folder(expression),
    }
}

/// The AWS CDK takes a function's code as `fromAsset("folder")`, or with a call that joins the path.
fn is_given_to_from_asset(tree: &Tree<'_>, argument: NodeId) -> bool {
    let mut calls = tree.nodes().ancestor_kinds(argument).take(2).filter_map(AstKind::as_call_expression);
    calls.any(|call| call.callee_name() == Some("fromAsset"))
}
