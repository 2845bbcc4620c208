//! What the repository tells gitleaks: its config with those that it extends, and its ignore file.

use std::collections::BTreeSet;

use probe_sdk::prelude::*;
use probe_sdk::{BlindSpotKind, path};
use regex_lite::Regex;
use toml::{Table, Value};

use super::leak::Reported;
use crate::{listed_file, refused};

const CONFIG: &str = ".gitleaks.toml";
const IGNORE_FILE: &str = ".gitleaksignore";

/// The skipped fields come from the named files, whose content is in every key.
#[derive(Default, Serialize)]
pub(super) struct Config {
    /// The config first, and then those that it extends.
    pub(super) files: Vec<String>,
    pub(super) ignore_file: Option<String>,
    /// The entries of the ignore file, as `FILE:RULE:LINE`.
    #[serde(skip)]
    ignored: BTreeSet<String>,
    /// The paths that the repository's own allowlists exempt from all rules.
    #[serde(skip)]
    allowed: Vec<Regex>,
    #[serde(skip)]
    has_rules: bool,
}

impl Config {
    pub(super) fn read(cx: &Context) -> Result<Self, ProbeError> {
        let mut config = Self { ignore_file: listed_file(cx, "", IGNORE_FILE), ..Self::default() };
        let mut next = listed_file(cx, "", CONFIG);
        while let Some(file) = next.take().filter(|file| !config.files.contains(file)) {
            let invalid = |error: toml::de::Error| refused(&file, format!("it is not valid TOML: {}", error.message()));
            let table: Table = cx.read_text(&file)?.parse().map_err(invalid)?;
            config.add(&table);
            next = extended_by(cx, &file, &table)?;
            config.files.push(file);
        }
        if let Some(file) = &config.ignore_file {
            config.ignored = cx.read_text(file)?.lines().filter_map(without_commit).collect();
        }
        Ok(config)
    }

    fn add(&mut self, table: &Table) {
        let is_filled = |list: &Value| list.as_array().is_some_and(|items| !items.is_empty());
        self.has_rules |= values(table, "rules").any(is_filled)
            || of_extend(table, "usedefault").into_iter().any(|value| value.as_bool() != Some(false));
        let several = values(table, "allowlists").filter_map(Value::as_array).flatten();
        for allowlist in values(table, "allowlist").chain(several).filter_map(Value::as_table) {
            if values(allowlist, "targetrules").any(is_filled) {
                continue;
            }
            let patterns = values(allowlist, "paths").filter_map(Value::as_array).flatten().filter_map(Value::as_str);
            self.allowed.extend(patterns.filter_map(|pattern| Regex::new(pattern).ok()));
        }
    }

    /// Whether the repository wants the file to go unread. A config lists the values that it allows, so it is no secret.
    pub(super) fn exempts(&self, file: &str) -> bool {
        let is_allowed = |place: &str| !place.is_empty() && self.allowed.iter().any(|pattern| pattern.is_match(place));
        self.files.iter().any(|own| own == file) || path::ancestors(file).any(is_allowed)
    }

    pub(super) fn ignores(&self, reported: &Reported) -> bool {
        self.ignored.contains(&format!("{}:{}:{}", reported.file, reported.rule, reported.start_line))
    }

    /// A config replaces the built-in rules unless it extends them, and gitleaks then finds nothing without a word.
    pub(super) fn lack_of_rules(&self) -> Option<Diagnostic> {
        let file = self.files.first().filter(|_| !self.has_rules)?;
        let message = "it has no rules, so gitleaks finds nothing; add `useDefault = true` under `[extend]`";
        Some(Diagnostic::new("no-rules", message).path(file).blind(BlindSpotKind::Malformed).scope([""]))
    }
}

/// An entry that `gitleaks git` suggests starts with a commit, and `gitleaks dir` would match it with nothing.
fn without_commit(entry: &str) -> Option<String> {
    let entry = entry.trim().replace('\\', "/");
    let is_a_commit = |start: &str| start.len() >= 7 && start.bytes().all(|byte| byte.is_ascii_hexdigit());
    match entry.split_once(':') {
        _ if entry.starts_with('#') => None,
        Some((start, rest)) if is_a_commit(start) && rest.matches(':').count() >= 2 => Some(rest.to_owned()),
        _ => Some(entry),
    }
}

/// gitleaks reads keys in any case.
fn values<'a>(table: &'a Table, key: &str) -> impl Iterator<Item = &'a Value> {
    table.iter().filter(move |(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
}

/// The values of a key under `extend`. gitleaks also takes it as one quoted key with a dot.
fn of_extend<'a>(table: &'a Table, key: &str) -> Vec<&'a Value> {
    let nested = values(table, "extend").filter_map(Value::as_table).flat_map(|extend| values(extend, key));
    nested.chain(values(table, &format!("extend.{key}"))).collect()
}

/// The file that the config `file` extends. gitleaks takes the path from the root.
fn extended_by(cx: &Context, file: &str, config: &Table) -> Result<Option<String>, ProbeError> {
    let sources = ["path", "url"].into_iter().flat_map(|key| of_extend(config, key));
    let named: Vec<&str> = sources.filter_map(Value::as_str).filter(|source| !source.is_empty()).collect();
    match named[..] {
        [] => Ok(None),
        [source] if let Some(extended) = listed_file(cx, "", source) => Ok(Some(extended)),
        _ => Err(refused(
            file,
            format!(
                "it extends `{}`, and only one file of this repository can be extended; commit that config",
                named.join("` and `")
            ),
        )),
    }
}
