//! Which tests a config runs, as far as its settings spell that out.

use std::collections::BTreeSet;

use probe_sdk::path;

use crate::configs::{Base, Setting, Value};
use crate::frameworks::Selection;
use crate::project::glob::{Globs, escape};
use crate::test_inventory::config::Config;
use crate::test_inventory::reader::Place;

#[derive(Default)]
pub(crate) struct Scope {
    only: Vec<String>,
    except: BTreeSet<String>,
    /// Some setting limits all of the config, and not just one of its projects.
    is_limited: bool,
    /// The config may, at least under some condition, lack that setting.
    may_be_unlimited: bool,
    /// Some setting could add tests that `only` does not match, or take back what `except` does.
    pub(crate) is_open: bool,
}

impl Scope {
    /// Reads settings of the config or of one of its bases. Any of them may add tests.
    pub(crate) fn add(&mut self, selection: &Selection, settings: &[Setting<'_>], place: Place<'_>) {
        for setting in settings {
            self.is_open |= setting.is_any(selection.moved_by);
            if !setting.is(selection.only) && !setting.is_any(selection.also) {
                continue;
            }
            self.is_limited |= setting.is(selection.only) && !setting.is_within("projects");
            self.may_be_unlimited |= setting.value.alternatives().contains(&Value::Nothing);
            for item in setting.value.items() {
                match glob_of(item, place) {
                    Some(folder) if selection.names_folders => self.only.push(path::child(&folder, "**")),
                    Some(glob) => self.only.push(glob),
                    None => self.is_open = true,
                }
            }
        }
    }

    /// Reads all that the config itself may be. No base of it is trusted to leave tests out.
    pub(crate) fn add_own(&mut self, selection: &Selection, alternatives: &[&Value], place: Place<'_>) {
        let at = |path: &'static str| alternatives.iter().flat_map(move |config| config.at_path(path));
        self.may_be_unlimited |= at(selection.only).any(|value| *value == Value::Nothing);
        let certain_globs = |list: &Value| match list {
            Value::List(items) => items.iter().filter_map(|item| glob_of(item, place)).collect(),
            _ => BTreeSet::from_iter(glob_of(list, place)),
        };
        let mut lists = selection.except.into_iter().flat_map(at).map(certain_globs);
        self.except = lists.next().unwrap_or_default();
        for other in lists {
            self.except.retain(|glob| other.contains(glob));
        }
    }

    /// Settings that reach no export may change the config in any way.
    pub(crate) fn add_effects(&mut self, selection: &Selection, settings: &[Setting<'_>]) {
        let is_selecting = |setting: &Setting<'_>| {
            setting.is(selection.only) || setting.is_any(selection.also) || setting.is_any(selection.except.as_slice())
        };
        self.is_open |= settings.iter().any(is_selecting);
    }

    pub(crate) fn apply_to(self, config: &mut Config) {
        for pattern in &self.only {
            config.reach(path::parent(pattern.split(['*', '?', '{', '[', '(']).next().unwrap_or_default()));
        }
        if !self.is_open {
            let is_whole = self.is_limited && !self.may_be_unlimited && !self.only.is_empty();
            config.only = is_whole.then(|| Globs::new(&self.only));
            config.except = Globs::new(&self.except);
        }
    }
}

/// The glob, from the root of the repository, if the value is surely one that our globs can say.
fn glob_of(value: &Value, place: Place<'_>) -> Option<String> {
    let (base, pattern) = match value {
        Value::Text(pattern) => (place.root, pattern),
        Value::Path(Base::OwnFolder, pattern) => (path::parent(place.file), pattern),
        _ => return None,
    };
    let negates_or_repeats = ["!", "*(", "+(", "(*"].iter().any(|syntax| pattern.contains(syntax));
    if negates_or_repeats { None } else { anchored(base, pattern) }
}

pub(crate) fn anchored(root: &str, pattern: &str) -> Option<String> {
    path::join(&escape(root), pattern.trim_start_matches("<rootDir>").trim_start_matches('/'))
}
