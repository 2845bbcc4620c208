//! Makes sure that semgrep reads every file in the rules' languages.

use std::collections::{BTreeMap, BTreeSet};

use probe_scan::{Hit, Job, Report};
use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, path};
use serde_json::{Value, json};

use super::languages;
use super::rules::Rules;
use crate::{items, string};

pub(super) const IGNORED: &str = "semgrepignore_patterns_match";

/// The files of a job, as semgrep gets them.
pub(super) struct Given<'a> {
    job: &'a Job<'a>,
    rules: &'a Rules,
    /// The real paths of the files that have another name in the copy.
    renamed: BTreeMap<String, &'a str>,
    /// The files that have code in some rule's language.
    expected: BTreeSet<&'a str>,
}

impl<'a> Given<'a> {
    /// `a.mts` becomes `a.mts/a.mts.ts`, so that the patterns of ignore files and rules still match it.
    pub(super) fn prepare(job: &'a Job<'a>, rules: &'a Rules) -> Result<Self, ProbeError> {
        let mut given = Self { job, rules, renamed: BTreeMap::new(), expected: BTreeSet::new() };
        let wanted = rules.known_languages();
        for &file in job.files() {
            if wanted.iter().any(|language| language.has_extension(path::extension(file))) {
                given.expected.insert(file);
            } else if languages::may_be_a_script(file) && !rules.further_files.contains(file) {
                let content = job.read(file)?;
                let Some(extension) = wanted.iter().find_map(|language| language.extension_for(file, &content)) else {
                    continue;
                };
                given.expected.insert(file);
                if languages::is_a_plain_script(file, &content) {
                    continue;
                }
                let alias = format!("{file}/{}.{extension}", path::file_name(file));
                job.remove(file)?;
                job.replace(&alias, content)?;
                given.renamed.insert(alias, file);
            }
        }
        Ok(given)
    }

    /// Rules that match nothing. With them, semgrep also lists as scanned what the `paths` of the real rules leave out.
    pub(super) fn idle_rules(&self) -> Option<String> {
        let names: BTreeSet<&str> = self.rules.known_languages().iter().map(|language| language.names[0]).collect();
        let rule = |name: &&str| json!({ "id": format!("idle-{name}"), "languages": [name], "severity": "INFO", "message": "", "pattern-regex": r"\A(?!)" });
        (self.rules.have_paths && !names.is_empty())
            .then(|| json!({ "rules": Value::from_iter(names.iter().map(rule)) }).to_string())
    }

    /// The real path of a file that semgrep reports.
    pub(super) fn file_of(&self, reported: &Value) -> String {
        let file = self.job.path_of(string(reported));
        self.renamed.get(&file).map_or(file, |real| (*real).to_owned())
    }

    /// Adds a gap for each file that semgrep neither read nor gave a reason for, or that only its own defaults left out.
    pub(super) fn compare(&self, log: &Value, report: &mut Report<Hit>) {
        let Some(scanned) = log["paths"]["scanned"].as_array() else { return };
        let mut explained: BTreeSet<String> = scanned.iter().map(|file| self.file_of(file)).collect();
        explained.extend(items(&log["errors"]).map(|error| self.file_of(&error["path"])));
        let mut ignored = BTreeSet::new();
        for skipped in items(&log["paths"]["skipped"]) {
            let files = if skipped["reason"] == IGNORED { &mut ignored } else { &mut explained };
            files.insert(self.file_of(&skipped["path"]));
        }
        for file in self.job.files().iter().filter(|file| !explained.contains(**file)) {
            let is_ignored = path::ancestors(file).any(|place| ignored.contains(place));
            let is_expected = self.expected.contains(file);
            let message = if is_ignored
                && !self.rules.replace_default_ignores()
                && (is_expected || self.rules.take_any_text())
            {
                "semgrep leaves out tests, vendored code and build output by default; choose for yourself in a .semgrepignore \
                 at the root, which may be empty"
            } else if !is_ignored && is_expected {
                "semgrep does not read this kind of file; check it in another way, and list it in .semgrepignore"
            } else {
                continue;
            };
            report.gap(file, Diagnostic::new("unread-file", message).blind(BlindSpotKind::Other));
        }
    }
}
