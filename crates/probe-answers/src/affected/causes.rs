//! Why most tests are selected, and the lines of probe.toml that would select fewer.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use probe_sdk::{Role, path};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Facts;
use super::reach::{Link, Reach};
use super::reason::{Caveat, Reason, UnseenUse};
use super::runners::Runners;
use crate::{View, exact_glob};

const MOST_CAUSES: usize = 2;
/// A further cause is named only if it stands behind at least one in so many of the selected tests.
const SMALLEST_PART: usize = 10;
/// Documents, pictures, fonts and recordings. Any other file may be code, or may configure it.
#[rustfmt::skip]
const NO_CODE: [&str; 24] = [
    "adoc", "avif", "bmp", "drawio", "eot", "gif", "ico", "jpeg", "jpg", "markdown", "md", "mp3", "mp4", "ogg", "otf", "pdf", "png",
    "rst", "svg", "ttf", "webm", "webp", "woff", "woff2",
];

#[derive(Debug, Clone, Serialize)]
pub struct Cause {
    /// Whose tests these are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runner: Option<String>,
    pub path: String,
    /// How many of the selected tests it is the first reason for.
    pub tests: usize,
    /// Continues a sentence that the path begins.
    pub message: String,
    /// Lines for probe.toml that would bound it, in which `...` is for the user to fill in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings: Option<String>,
}

/// What the chains of several tests have in common.
#[derive(PartialEq, Eq, Hash)]
enum Origin<'a> {
    Caveat(Caveat<'a>),
    UnseenUse(&'a UnseenUse),
    BlindImporter(&'a str),
    ChangedFile(&'a str),
    /// It names what changed, and many files may share it.
    Reason(&'a Reason<'a>),
}

impl<'a> Origin<'a> {
    fn of(link: &'a Link<'a>) -> Self {
        match (link.caveat, &link.reason) {
            (Some(caveat), _) => Self::Caveat(caveat),
            (_, Reason::Widened(unseen, _)) => Self::UnseenUse(unseen),
            (_, Reason::BlindImport(_)) => Self::BlindImporter(link.file),
            (_, Reason::Changed(_)) => Self::ChangedFile(link.file),
            (_, reason) => Self::Reason(reason),
        }
    }

    /// `first` is the start of one chain with this origin.
    fn describe(&self, first: &Link<'_>, view: &View, now: &Facts) -> Cause {
        let mut path = first.file;
        let (message, settings) = match self {
            Self::Caveat(caveat @ Caveat::UnknownServer) => {
                (format!("is selected since {caveat}"), Some(bound_clients(now)))
            }
            Self::Caveat(caveat) => (format!("is selected since {caveat}"), Some(bound_loading(path))),
            Self::UnseenUse(unseen) => {
                path = &unseen.changed;
                (format!("changed: {}", unseen.message()), bound_use(view, path))
            }
            Self::BlindImporter(_) => (first.reason.to_string(), Some(bound_loading(path))),
            Self::ChangedFile(_) | Self::Reason(_) => (first.reason.to_string(), None),
        };
        Cause { runner: None, path: path.to_owned(), tests: 0, message, settings }
    }
}

/// The causes for each runner most of whose tests are selected. `step_to` gives the step that reached a selected argument.
pub(super) fn by_runner(
    view: &View,
    now: &Facts,
    reach: &Reach<'_>,
    runners: &Runners<'_>,
    step_to: impl Fn(&str) -> Option<usize>,
) -> Vec<Cause> {
    let mut causes = Vec::new();
    for (runner, tests) in runners.wanted_by_runner() {
        let arguments: BTreeSet<String> = tests.iter().map(|test| runners.argument_for(test)).collect();
        let steps: Vec<usize> = arguments.iter().filter_map(|argument| step_to(argument)).collect();
        if steps.len() * 2 > arguments.len() {
            causes.extend(of(view, now, reach, runner, &steps));
        }
    }
    causes
}

/// The main causes behind the tests that `steps` reached.
fn of(view: &View, now: &Facts, reach: &Reach<'_>, runner: Option<&str>, steps: &[usize]) -> Vec<Cause> {
    let mut by_origin = FxHashMap::default();
    for &step in steps {
        let first = reach.origin_of(step);
        by_origin.entry(Origin::of(first)).or_insert_with_key(|origin| origin.describe(first, view, now)).tests += 1;
    }
    let mut causes: Vec<Cause> =
        by_origin.into_values().map(|cause| Cause { runner: runner.map(str::to_owned), ..cause }).collect();
    causes.sort_by_cached_key(|cause| (Reverse(cause.tests), cause.path.clone(), cause.message.clone()));
    let large = causes.iter().filter(|cause| cause.tests * SMALLEST_PART >= steps.len()).count();
    causes.truncate(large.clamp(1, MOST_CAUSES));
    causes
}

fn bound_loading(file: &str) -> String {
    format!(
        "[[affected.depends]]\nfiles = [{}]\non = [\"...\"]   # all that it can load\nbounds_computed = true",
        quoted(&exact_glob(file))
    )
}

fn bound_clients(now: &Facts) -> String {
    let folder_or_file = |test: &String| match path::parent(test) {
        "" => quoted(&exact_glob(test)),
        folder => quoted(&exact_glob(folder)),
    };
    let places: BTreeSet<String> = now.influences.clients.iter().map(folder_or_file).collect();
    format!(
        "[[affected.depends]]\nfiles = [{}]\non = [\"...\"]   # the servers that they reach\nbounds_computed = true",
        Vec::from_iter(places).join(", ")
    )
}

/// Making a file inert hides it from its tests, so that is advised only for one that is known to be no code and no fixture.
fn bound_use(view: &View, file: &str) -> Option<String> {
    let is_no_code = NO_CODE.contains(&path::extension(file).to_ascii_lowercase().as_str());
    if !is_no_code || view.registry().role_of(file) != Role::Ordinary {
        return None;
    }
    let pattern = exact_glob(file);
    let inert = view.session().config().affected.inert_patterns.iter().chain([&pattern]);
    let inert: Vec<String> = inert.map(|pattern| quoted(pattern)).collect();
    Some(format!("[affected]\ninert = [{}]   # if no test depends on it", inert.join(", ")))
}

/// A JSON string is a TOML string too.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
