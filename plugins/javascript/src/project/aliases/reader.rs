//! Finds the aliases in one config's tokens.

use std::ops::Range;

use probe_sdk::path;
use regex_lite::Regex;

use super::{Alias, Key};
use crate::syntax::{Kind, Tokens};

/// Words that stand for the config's own folder, or that leave a path as it is.
const NEUTRAL_WORDS: [&str; 11] =
    ["__dirname", "new", "import", "meta", "url", "dirname", "pathname", "process", "path", "as", "string"];
/// How many constants may stand between an alias and its strings.
const DEEPEST: u32 = 3;
/// Constants are looked for this far into a file, which keeps a huge one linear.
const TOKENS_SEARCHED: usize = 20_000;

pub(super) struct Reader<'a> {
    pub(super) tokens: Tokens<'a>,
    pub(super) folder: &'a str,
    pub(super) package: &'a str,
    /// The whole config is a test runner's.
    pub(super) is_for_tests: bool,
    pub(super) found: &'a mut Vec<Alias>,
}

impl Reader<'_> {
    pub(super) fn read(&mut self) {
        let tokens = self.tokens;
        let mut index = 0;
        // Vite and Babel have their settings for tests under the key `test`.
        let mut end_of_test_settings = 0;
        while index < tokens.len() {
            let name = tokens.name(index).unwrap_or_default();
            let value = self.value_of(index).filter(|&value| matches!(tokens.text(value), "{" | "["));
            if let Some(value) = value.filter(|_| name == "test") {
                end_of_test_settings = end_of_test_settings.max(tokens.skip_nearby(value).unwrap_or(value));
            }
            let is_for_tests = self.is_for_tests || index < end_of_test_settings;
            let assigned = |value: usize| value..self.statement_end(value);
            let aliases: Vec<Alias> = match (name.as_str(), value) {
                ("alias" | "aliases" | "entries" | "resolveAlias" | "moduleNameMapper", Some(value)) => {
                    index = tokens.skip(value) - 1;
                    tokens
                        .items(value)
                        .into_iter()
                        .filter_map(|item| self.entry(item, name == "moduleNameMapper"))
                        .collect()
                }
                // Folders in which any bare specifier is looked for.
                ("modules" | "modulePaths" | "root", Some(value)) if tokens.text(value) == "[" => {
                    index = tokens.skip(value) - 1;
                    let folders = tokens.items(value).into_iter().filter_map(|item| self.evaluate(item, 0));
                    let folders = folders.filter(|folder| !folder.contains("node_modules"));
                    folders
                        .filter_map(|folder| {
                            Alias::new(
                                Key::Prefix(String::new()),
                                self.folder,
                                folder.trim_start_matches("<rootDir>"),
                                false,
                            )
                        })
                        .collect()
                }
                ("alias", _) => Vec::from_iter(match [1, 2, 3, 4].map(|step| tokens.text(index + step)) {
                    ["[", _, "]", "="] => self.alias(index + 2, assigned(index + 5)),
                    [".", _, "=", _] => self.alias(index + 2, assigned(index + 4)),
                    _ => None,
                }),
                ("set", _) if tokens.text(index + 1) == "(" && tokens.text(index + 3) == "," => {
                    Vec::from_iter(self.alias(index + 2, assigned(index + 4)).filter(|alias| alias.is_path))
                }
                _ => Vec::new(),
            };
            self.found.extend(
                aliases.into_iter().map(|alias| Alias { is_for_tests: alias.is_for_tests || is_for_tests, ..alias }),
            );
            index += 1;
        }
    }

    /// Where the value of the property, argument or variable that is named at `name` starts.
    fn value_of(&self, name: usize) -> Option<usize> {
        let tokens = self.tokens;
        if matches!(tokens.before(name), "const" | "let" | "var") {
            // A type may stand before the sign.
            return (name..name + 24)
                .take_while(|&at| tokens.text(at) != ";")
                .find(|&at| tokens.text(at) == "=")
                .map(|sign| sign + 1);
        }
        matches!(tokens.text(name + 1), ":" | "=" | "(").then_some(name + 2)
    }

    /// Reads `key: target`, or `{ find: key, replacement: target }`.
    fn entry(&self, item: Range<usize>, is_jest: bool) -> Option<Alias> {
        let tokens = self.tokens;
        if tokens.text(item.start) == "{" {
            let fields = tokens.items(item.start);
            let field =
                |name: &str| fields.iter().find(|field| tokens.name(field.start).is_some_and(|found| found == name));
            let target = field("replacement")?;
            return self.alias(field("find")?.start + 2, target.start + 2..target.end);
        }
        // Of a list of targets, the first is taken.
        let value = (tokens.text(item.start + 1) == ":").then_some(item.start + 2..item.end)?;
        let value = if tokens.text(value.start) == "[" { tokens.items(value.start).into_iter().next()? } else { value };
        if !is_jest {
            return self.alias(item.start, value);
        }
        let root = self.find(|at| tokens.name(at).is_some_and(|name| name == "rootDir") && tokens.is_literal(at + 2));
        let root = path::join(self.folder, &root.map(|at| tokens.value(at + 2)).unwrap_or_default())?;
        Alias::of_jest(&tokens.name(item.start)?, &root, &tokens.name(value.start)?)
    }

    fn alias(&self, key: usize, target: Range<usize>) -> Option<Alias> {
        let tokens = self.tokens;
        let value = self.evaluate(target.clone(), 0)?;
        let key = match tokens.name(key) {
            None => Key::Expression(Regex::new(tokens.text(key).strip_prefix('/')?.rsplit_once('/')?.0).ok()?),
            Some(name) if name.starts_with('^') => Key::Expression(Regex::new(&name).ok()?),
            Some(name) => match (name.strip_suffix('$').filter(|exact| !exact.is_empty()), name.strip_suffix("/*")) {
                (Some(exact), _) => Key::Exact(exact.to_owned()),
                (_, prefix) => Key::Prefix(prefix.unwrap_or(&name).to_owned()),
            },
        };
        let is_path = target.len() > 1 || !tokens.is_literal(target.start) || value.starts_with(['.', '/']);
        // A helper such as `resolve("src")` in build/webpack.js counts from the package, as does the working folder.
        let uses_own_folder = target.clone().any(|at| matches!(tokens.text(at), "__dirname" | "meta"));
        let is_config_folder = matches!(path::file_name(self.folder), "build" | "config" | "webpack" | ".config");
        let counts_from_package = is_config_folder && !uses_own_folder && !value.contains("..");
        let folder = if counts_from_package { self.package } else { self.folder };
        Alias::new(key, folder, &value.trim_end_matches("/*").replace("\\1", "$1"), is_path)
    }

    /// The path that an expression builds, relative to the config. `None` if a part of it is unknown.
    fn evaluate(&self, expression: Range<usize>, depth: u32) -> Option<String> {
        let tokens = self.tokens;
        let mut parts = Vec::new();
        for at in expression {
            let text = tokens.text(at);
            match tokens.kind(at) {
                Kind::Word if text == "require" && !tokens.value(at + 4).starts_with('.') => return None,
                Kind::Word if tokens.text(at + 1) == "(" && !tokens.is_member(at) => {
                    parts.extend(self.helper_prefix(text))
                }
                Kind::Word if NEUTRAL_WORDS.contains(&text) || matches!(tokens.text(at + 1), "(" | ".") => {}
                Kind::Word => parts.push(self.evaluate(self.definition(text).filter(|_| depth < DEEPEST)?, depth + 1)?),
                Kind::Punctuation if matches!(text, "(" | ")" | "," | "." | "+") => {}
                Kind::Punctuation | Kind::Value | Kind::Nothing => return None,
                _ => parts.push(tokens.value(at)),
            }
        }
        parts.retain(|part| !part.is_empty());
        Some(if parts.is_empty() { ".".to_owned() } else { parts.join("/") })
    }

    /// The strings in the config's own helper, such as `src` in `(name) => resolve(__dirname, "src", name)`.
    fn helper_prefix(&self, name: &str) -> Vec<String> {
        let tokens = self.tokens;
        let declared = || {
            let body = tokens.skip_nearby(self.find(|at| tokens.are(at, &["function", name, "("]))? + 2)?;
            Some(body..tokens.skip_nearby(body)?)
        };
        let arrow = self.definition(name).filter(|value| value.clone().any(|at| tokens.text(at) == "=>"));
        arrow
            .or_else(declared)
            .into_iter()
            .flatten()
            .filter(|&at| tokens.is_literal(at))
            .map(|at| tokens.value(at))
            .collect()
    }

    fn definition(&self, name: &str) -> Option<Range<usize>> {
        let tokens = self.tokens;
        let start = self.value_of(
            self.find(|at| tokens.text(at) == name && matches!(tokens.before(at), "const" | "let" | "var"))?,
        )?;
        Some(start..self.statement_end(start))
    }

    fn find(&self, is_wanted: impl Fn(usize) -> bool) -> Option<usize> {
        (0..self.tokens.len().min(TOKENS_SEARCHED)).find(|&at| is_wanted(at))
    }

    fn statement_end(&self, start: usize) -> usize {
        self.tokens.expression_end(start).unwrap_or(start + 1)
    }
}
