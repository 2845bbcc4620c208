//! Why most tests are selected, and the lines of probe.toml that would select fewer.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::{Role, path};
use serde::Serialize;

use super::Facts;
use super::dependents::UNKNOWN_SERVER;
use super::reach::Reach;
use super::widening::Widening;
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

#[derive(Debug, Serialize)]
pub struct Cause {
    pub path: String,
    /// How many of the selected tests it is the first reason for.
    pub tests: usize,
    /// Continues a sentence that the path begins.
    pub message: String,
    /// Lines for probe.toml that would bound it, in which `...` is for the user to fill in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings: Option<String>,
}

/// The main causes behind the tests that `steps` reached.
pub(super) fn of(view: &View, now: &Facts, reach: &Reach<'_>, widening: &Widening<'_>, steps: &[usize]) -> Vec<Cause> {
    let mut by_origin: BTreeMap<(&str, &str), Cause> = BTreeMap::new();
    for &step in steps {
        let (origin, caveat) = reach.origin_of(step);
        let spot = widening.behind(origin).filter(|_| caveat.is_none());
        let path = spot.and_then(|spot| spot.path.as_deref()).unwrap_or(&origin.path);
        let key = match (caveat, spot) {
            (Some(caveat), _) => ("", caveat),
            (_, Some(spot)) if spot.code == "unseen-use" => (path, spot.message.as_str()),
            (_, Some(spot)) => (path, spot.code.as_str()),
            // A changed file's reason is a few words. A longer one names what changed, and many files may share it.
            _ if origin.reason.contains(',') => ("", origin.reason.as_str()),
            _ => (path, ""),
        };
        let describe = || {
            let (message, settings) = match (caveat, spot) {
                (Some(UNKNOWN_SERVER), _) => (format!("is selected since {UNKNOWN_SERVER}"), Some(bound_clients(now))),
                (Some(caveat), _) => (format!("is selected since {caveat}"), Some(bound_loading(path))),
                (_, Some(spot)) if spot.code == "unseen-use" => {
                    (format!("changed: {}", spot.message), bound_use(view, path))
                }
                (_, Some(_)) => (origin.reason.clone(), Some(bound_loading(path))),
                _ => (origin.reason.clone(), None),
            };
            Cause { path: path.to_owned(), tests: 0, message, settings }
        };
        by_origin.entry(key).or_insert_with(describe).tests += 1;
    }
    let mut causes: Vec<Cause> = by_origin.into_values().collect();
    causes.sort_by_key(|cause| Reverse(cause.tests));
    let is_large = |(rank, cause): &(usize, Cause)| *rank == 0 || cause.tests * SMALLEST_PART >= steps.len();
    causes.into_iter().take(MOST_CAUSES).enumerate().filter(is_large).map(|(_, cause)| cause).collect()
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
