//! What semgrep reads besides the code: rules and ignore files. All must be files of the repository.

use std::collections::BTreeSet;

use probe_formats::yaml::{self, Duplicates};
use probe_sdk::prelude::*;
use probe_sdk::{path, text};

use super::languages::{self, Language};
use crate::{listed_file, refused, text_files};

const RULE_EXTENSIONS: [&str; 3] = ["yml", "yaml", "json"];
const IGNORE_FILE: &str = ".semgrepignore";

/// The languages of the rules that match any text.
const ANY_TEXT: [&str; 5] = ["aliengrep", "generic", "none", "regex", "spacegrep"];

#[derive(Default, Serialize)]
pub(super) struct Rules {
    pub(super) files: BTreeSet<String>,
    /// The ignore files with what they include, and the rules that others join.
    pub(super) further_files: BTreeSet<String>,
    pub(super) look_across_files: bool,
    /// Some rule is only for some paths.
    pub(super) have_paths: bool,
    languages: BTreeSet<String>,
}

impl Rules {
    pub(super) fn read(cx: &Context, places: &[String]) -> Result<Self, ProbeError> {
        if places.is_empty() {
            let message = "it has no rules; list your files of semgrep rules under [probes.sast] in probe.toml, as in rules = [\"rules.yml\"]";
            return Err(ProbeError::unavailable("no-rules", message));
        }
        let mut rules = Self::default();
        for (index, place) in places.iter().enumerate() {
            let files = rule_files_at(cx, place);
            if files.is_empty() {
                let message = format!(
                    "`{place}` is no YAML or JSON file of this repository, nor a folder with one; rules are never downloaded, so commit them"
                );
                return Err(ProbeError::missing_file(&format!("rules[{index}]"), message));
            }
            rules.files.extend(files);
        }
        for file in rules.files.clone() {
            rules.add_rules(cx, &file)?;
        }
        for file in cx.files(&Select::names([IGNORE_FILE])) {
            rules.add_ignore_file(cx, file, path::parent(file))?;
        }
        Ok(rules)
    }

    /// The files that some rule may be for. One without a known extension may be a script.
    pub(super) fn targets<'a>(&self, cx: &'a Context) -> Vec<&'a str> {
        let mut files = text_files(cx);
        let are_all_known = self.languages.iter().all(|name| languages::named(name).next().is_some());
        if are_all_known && !self.look_across_files {
            let wanted = self.known_languages();
            let is_wanted = |file: &str| wanted.iter().any(|language| language.has_extension(path::extension(file)));
            files.retain(|file| is_wanted(file) || languages::may_be_a_script(file));
        }
        files
    }

    pub(super) fn known_languages(&self) -> Vec<&'static Language> {
        self.languages.iter().flat_map(|name| languages::named(name)).collect()
    }

    pub(super) fn take_any_text(&self) -> bool {
        ANY_TEXT.iter().any(|name| self.languages.contains(*name))
    }

    /// Without an ignore file at the root, semgrep goes by a list of its own.
    pub(super) fn replace_default_ignores(&self) -> bool {
        self.further_files.contains(IGNORE_FILE)
    }

    fn add_rules(&mut self, cx: &Context, file: &str) -> Result<(), ProbeError> {
        let content = cx.read_text(file)?.replace("\r\n", "\n").replace('\r', "\n");
        let documents = yaml::load(&content, Duplicates::Refuse)
            .map_err(|error| refused(file, format!("line {} is not valid YAML: {}", error.line, error.cause)))?;
        if !documents.iter().any(|document| document["rules"].is_array()) {
            return Err(refused(file, "it has no list `rules`, so it is no file of semgrep rules".to_owned()));
        }
        // At any depth, since a rule can take keys from anywhere in the file.
        let mut pending: Vec<_> = documents.iter().collect();
        while let Some(node) = pending.pop() {
            pending.extend(node.as_array().into_iter().flatten());
            for (key, value) in yaml::entries(node) {
                match key.as_str() {
                    "languages" => {
                        let names = yaml::strings(value).into_iter();
                        self.languages.extend(names.map(str::to_lowercase));
                    }
                    "join" | "interfile" | "r2c-internal-project-depends-on" => {
                        self.look_across_files |= value != "false"
                    }
                    "rule" if value.as_str().is_some() => {
                        self.add_joined(cx, file, value.as_str().unwrap_or_default())?
                    }
                    "paths" => self.have_paths = true,
                    "metadata" => continue,
                    _ => {}
                }
                pending.push(value);
            }
        }
        Ok(())
    }

    /// semgrep would fetch a joined rule that is named by a URL or as one of its registry.
    fn add_joined(&mut self, cx: &Context, file: &str, named: &str) -> Result<(), ProbeError> {
        let is_of_the_registry = ["p/", "r/", "s/"].iter().any(|start| named.starts_with(start));
        let joined = listed_file(cx, "", named)
            .filter(|joined| !is_of_the_registry && RULE_EXTENSIONS.contains(&path::extension(joined)));
        let outside = || {
            refused(
                file,
                format!(
                    "it joins `{named}`, which is no file of rules in this repository; commit those rules, and name their file"
                ),
            )
        };
        let joined = joined.ok_or_else(outside)?;
        if self.further_files.insert(joined.clone()) { self.add_rules(cx, &joined) } else { Ok(()) }
    }

    fn add_ignore_file(&mut self, cx: &Context, file: &str, folder: &str) -> Result<(), ProbeError> {
        if !self.further_files.insert(file.to_owned()) {
            return Ok(());
        }
        for named in
            text::lines(&cx.read_text(file)?).filter_map(|line| line.trim().strip_prefix(":include")).map(str::trim)
        {
            match (listed_file(cx, folder, named), path::join(folder, named)) {
                (Some(included), _) => self.add_ignore_file(cx, &included, folder)?,
                // It is not in the copy, so it has no effect.
                (None, Some(_)) if !named.starts_with(['/', '~']) && !named.contains([':', '\\']) => {}
                _ => {
                    return Err(refused(
                        file,
                        format!("it includes `{named}`, which is outside this repository; remove that line"),
                    ));
                }
            }
        }
        Ok(())
    }
}

/// In a folder, the files that hold a rule's tests or expected fixes are left out, as semgrep does.
fn rule_files_at(cx: &Context, place: &str) -> Vec<String> {
    if let Some(file) = listed_file(cx, "", place) {
        return Vec::from_iter(RULE_EXTENSIONS.contains(&path::extension(&file)).then_some(file));
    }
    let Some(folder) = path::join("", place).filter(|_| !place.starts_with('/')) else { return Vec::new() };
    let files = cx.files(&Select::extensions(["yml", "yaml"]).under(folder)).into_iter();
    let is_a_test = |file: &&str| [".test.", ".fixed."].iter().any(|mark| path::file_name(file).contains(mark));
    files.filter(|file| !is_a_test(file)).map(str::to_owned).collect()
}
