//! What the tokens of a source file say about its own role, and about the files and folders that it names.

use std::collections::BTreeSet;

use probe_sdk::prelude::*;

use super::words::Words;
use crate::entry_points::repository::Repository;
use crate::project::roles;
use crate::syntax::{Dialect, Kind, Lexed, Tokens, bindings, is_source, words};

const LONGEST_COMMAND: usize = 300;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Traits {
    pub(crate) words: Words,
    /// The strings that are joined to its own folder or the working one, or are relative. `.` is its own folder.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) folders: BTreeSet<String>,
    /// It has an `export` statement.
    pub(crate) is_module: bool,
    /// It starts with `#!`.
    pub(crate) is_command: bool,
    /// It calls something or branches as it loads.
    pub(crate) acts: bool,
    pub(crate) declares_globals: bool,
    /// It has `import * as`. A component's markup, which is not read, may use any name of that.
    pub(crate) has_namespace_import: bool,
    pub(crate) exports_used_within: Vec<String>,
}

#[derive(Serialize)]
struct ReadTraits {
    /// Whether the files are [configs](is_config).
    are_configs: bool,
}

impl Extractor for ReadTraits {
    type Facts = Traits;

    fn extract(&self, source: &Source<'_>) -> Traits {
        let mut traits = Traits { is_command: source.text().starts_with("#!"), ..Traits::default() };
        let mut used: BTreeSet<&str> = tag_names(source.text()).collect();
        let scripts = Lexed::of(source);
        for (_, lexed) in scripts.iter() {
            let tokens = lexed.tokens(source.text());
            traits.read_statements(tokens);
            used.extend(used_words(tokens));
            (0..tokens.len()).for_each(|at| traits.read_path(tokens, at));
        }
        traits.exports_used_within = used.into_iter().map(str::to_owned).collect();
        traits.words.join_handlers();
        // In ordinary code, a word with a slash and no ending is a route, a media type or a secret.
        let is_a_path = |word: &String| is_source(word) || word.starts_with(['.', '~']) || word.starts_with("@/");
        traits.words.paths.retain(|word| self.are_configs || is_a_path(word));
        traits
    }

    fn may_cache(&self, source: &Source<'_>, _: &Self::Facts) -> bool {
        !self.are_configs && !source.has_secret()
    }
}

impl Traits {
    fn read_statements(&mut self, tokens: Tokens<'_>) {
        let mut imports = false;
        let mut declares_types = false;
        for at in tokens.top_level().filter(|&at| bindings::starts_statement(tokens, at)) {
            match (tokens.text(at), tokens.text(at + 1)) {
                ("export", next) => {
                    self.is_module = true;
                    self.declares_globals = self.declares_globals || next == "as";
                }
                ("import", next) if next != "(" => {
                    imports = true;
                    self.has_namespace_import |= next == "*" || tokens.text(at + 3) == "*";
                }
                ("declare", "global" | "module") => self.declares_globals = true,
                ("declare" | "interface" | "type" | "namespace", _) if tokens.kind(at + 1) == Kind::Word => {
                    declares_types = true
                }
                ("module" | "exports", _) => {}
                ("await" | "void" | "for" | "if" | "try" | "new" | "(", _) | (_, "(" | ".") => self.acts = true,
                _ => {}
            }
        }
        self.acts |= tokens.top_level().any(|at| tokens.text(at) == "await");
        self.declares_globals |= declares_types && !imports && !self.is_module;
    }

    fn read_path(&mut self, tokens: Tokens<'_>, at: usize) {
        let is_own_folder =
            |at: usize| tokens.text(at) == "__dirname" || tokens.are(at.wrapping_sub(2), &["meta", ".", "dirname"]);
        if tokens.kind(at) == Kind::Word {
            let is_whole_argument =
                || tokens.text(at + 1) == ")" || (tokens.text(at + 1) == "," && !tokens.is_literal(at + 2));
            self.folders.extend((is_own_folder(at) && is_whole_argument()).then(|| ".".to_owned()));
            return;
        }
        let is_text = tokens.is_literal(at) || tokens.kind(at) == Kind::TemplateTail;
        if !is_text || matches!(tokens.before(at), "from" | "import") || tokens.text(at).len() > LONGEST_COMMAND {
            return;
        }
        let mut text = tokens.value(at);
        if text.contains(' ') {
            let mut command = Words::default();
            command.add_text(&text);
            self.words.paths.extend(command.paths.into_iter().filter(|word| is_source(word)));
            return;
        }
        if tokens.before(at) == ":" && tokens.text(at.wrapping_sub(2)) == "handler" {
            self.words.add_handler(&text);
        } else if tokens.are(at.wrapping_sub(2), &["fromAsset", "("]) || tokens.text(at.wrapping_sub(8)) == "fromAsset"
        {
            self.words.add_code_folder(&text);
        }
        self.words.add(&text);
        // The strings in `path.join(__dirname, "a", "b.js")` are one path, which is read at the last of them.
        if tokens.text(at + 1) == "," && tokens.is_literal(at + 2) {
            return;
        }
        let mut first = at;
        while tokens.before(first) == "," && tokens.is_literal(first.wrapping_sub(2)) && at - first < 16 {
            first -= 2;
            text = format!("{}/{text}", tokens.value(first));
        }
        let is_joined = is_own_folder(first.wrapping_sub(2))
            || tokens.are(first.wrapping_sub(4), &["cwd", "(", ")"])
            || (tokens.kind(at) == Kind::TemplateTail && text.len() > 1 && text.starts_with('/'));
        if is_joined && !text.starts_with('.') {
            text = format!("./{}", text.trim_start_matches('/'));
        }
        self.words.add(&text);
        self.folders.extend((text.starts_with("./") || text.starts_with("../")).then_some(text));
    }
}

pub(super) fn is_config(file: &str) -> bool {
    roles::is_tool_config(file) || file.split('/').any(|name| name.starts_with('.'))
}

/// The traits of each file of the graph.
pub(crate) struct InSources(Vec<Traits>);

impl InSources {
    pub(crate) fn read(repository: &Repository<'_>) -> Self {
        let paths = || (0..repository.len()).map(|file| repository.path(file));
        let mut all: Vec<Traits> = paths().map(|_| Traits::default()).collect();
        for are_configs in [false, true] {
            let files = paths().enumerate().filter(|(_, path)| is_source(path) && is_config(path) == are_configs);
            let (positions, sources): (Vec<usize>, Vec<&str>) = files.unzip();
            let read = repository.cx.extract(&ReadTraits { are_configs }, &sources);
            for (position, traits) in positions.into_iter().zip(read) {
                // The import graph reports a file that cannot be read.
                all[position] = traits.unwrap_or_default();
            }
        }
        Self(all)
    }

    pub(crate) fn of(&self, file: usize) -> &Traits {
        &self.0[file]
    }
}

/// The words of a script other than members, the names that statements declare, and those in lists of exports.
fn used_words(tokens: Tokens<'_>) -> Vec<&str> {
    const DECLARING: [&str; 9] = ["class", "const", "enum", "function", "interface", "let", "namespace", "type", "var"];
    let exporting = tokens.top_level().filter(|&at| tokens.text(at) == "export");
    let exported: BTreeSet<usize> =
        exporting.flat_map(|at| bindings::read(tokens, at + 1, Dialect::TypeScript)).map(|(name, _)| name).collect();
    let mut words = Vec::new();
    let mut at = 0;
    while at < tokens.len() {
        let is_list = tokens.text(at) == "{"
            && (tokens.before(at) == "export" || tokens.are(at.wrapping_sub(2), &["export", "type"]));
        let is_declared = DECLARING.contains(&tokens.before(at)) || tokens.are(at.wrapping_sub(2), &["function", "*"]);
        if tokens.kind(at) == Kind::Word && !tokens.is_member(at) && !is_declared && !exported.contains(&at) {
            words.push(tokens.text(at));
        }
        at = if is_list { tokens.skip(at) } else { at + 1 };
    }
    words
}

/// The names in JSX tags are not tokens.
fn tag_names(text: &str) -> impl Iterator<Item = &str> {
    text.split('<').skip(1).filter_map(|rest| words(rest).next())
}
