//! Which tests a config runs, as far as its settings spell that out.

use std::ops::Range;

use probe_sdk::path;

use crate::project::glob::{Globs, escape};
use crate::project::settings::{is_key, literals, parent_key};
use crate::syntax::Tokens;
use crate::test_inventory::config::Config;

#[derive(Default)]
pub(crate) struct Scope {
    only: Vec<String>,
    except: Vec<String>,
    /// Some setting could add tests that `only` does not match.
    is_open: bool,
}

impl Scope {
    /// Reads the settings in `range`. Only the config itself, and no base of it, is trusted to leave tests out.
    pub(crate) fn read(&mut self, framework: &str, tokens: Tokens<'_>, range: Range<usize>, root: &str, is_own: bool) {
        for index in range {
            let is = |key: &str| is_key(tokens, index, &[key]) || is_shorthand(tokens, index, key);
            let is_of_tests = |key: &str| is(key) && parent_key(tokens, index) == Some("test");
            let patterns = |suffix: &str| {
                let (strings, is_whole) = literals(tokens, index + 2);
                let plain = strings.iter().filter(|pattern| is_plain(pattern));
                let patterns: Vec<String> =
                    plain.filter_map(|pattern| anchored(root, &format!("{pattern}{suffix}"))).collect();
                let is_whole = is_whole && tokens.text(index + 1) == ":" && patterns.len() == strings.len();
                (patterns, is_whole)
            };
            let (only, is_whole) = match framework {
                "vitest" if is_of_tests("include") || is_of_tests("includeSource") => patterns(""),
                "vitest" if is_of_tests("exclude") && is_own => {
                    self.except.extend(patterns("").0);
                    continue;
                }
                "vitest" if is("root") || is_of_tests("dir") => (Vec::new(), false),
                "jest" if is("testMatch") => patterns(""),
                "jest" if is("rootDir") && !tokens.is_literal(index + 2) => (Vec::new(), false),
                "playwright" if is("testDir") => {
                    // A project without a folder of its own has the config's.
                    let is_of_a_project = tokens
                        .enclosing(index)
                        .and_then(|brace| tokens.enclosing(brace))
                        .is_some_and(|outer| tokens.text(outer) == "[");
                    let (folders, is_whole) = patterns("/**");
                    (folders, is_whole && !(is_of_a_project && self.only.is_empty()))
                }
                _ => continue,
            };
            self.only.extend(only);
            self.is_open |= !is_whole;
        }
    }

    pub(crate) fn apply_to(self, config: &mut Config) {
        for pattern in &self.only {
            config.reach(path::parent(pattern.split(['*', '?', '{', '[', '(']).next().unwrap_or_default()));
        }
        if !self.is_open {
            config.only = (!self.only.is_empty()).then(|| Globs::new(&self.only));
            config.except = Globs::new(&self.except);
        }
    }
}

fn is_shorthand(tokens: Tokens<'_>, index: usize, key: &str) -> bool {
    tokens.text(index) == key
        && matches!(tokens.before(index), "{" | ",")
        && matches!(tokens.text(index + 1), "}" | ",")
}

/// Negation and repetition are beyond what our globs can say.
fn is_plain(pattern: &str) -> bool {
    !["!", "*(", "+(", "(*"].iter().any(|syntax| pattern.contains(syntax))
}

pub(crate) fn anchored(root: &str, pattern: &str) -> Option<String> {
    path::join(&escape(root), pattern.trim_start_matches("<rootDir>").trim_start_matches('/'))
}
