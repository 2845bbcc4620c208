//! One config of pytest: its settings, and the options in its `addopts`.

use std::collections::BTreeMap;

use probe_sdk::path;
use toml::Value;

use crate::manifest::Manifest;

/// The usual long options that take no value.
const FLAGS: [&str; 5] = ["--doctest-modules", "--pyargs", "--strict-config", "--strict-markers", "--verbose"];

#[derive(Default)]
pub(crate) struct Config<'a> {
    /// Empty for pytest's defaults.
    pub(crate) file: &'a str,
    pub(crate) import_mode: ImportMode,
    /// The folders of `pythonpath`, from the root.
    pub(crate) python_path: Vec<String>,
    /// The words of each setting.
    settings: BTreeMap<String, Vec<String>>,
}

/// Where pytest puts a test's folder on `sys.path`.
#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ImportMode {
    #[default]
    Prepend,
    Append,
    /// Nowhere.
    Importlib,
}

impl<'a> Config<'a> {
    pub(crate) fn new(file: &'a str, manifest: &Manifest) -> Self {
        let mut config = Self { file, ..Self::default() };
        for (name, value) in manifest.pytest_settings() {
            let words = match value {
                Value::String(text) => split(text),
                Value::Array(items) => items.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
                other => vec![other.to_string()],
            };
            config.settings.insert(name.clone(), words);
        }
        let overrides = [config.option_values("-o"), config.option_values("--override-ini")].concat();
        let overrides = overrides.into_iter().filter_map(|assignment| assignment.split_once('='));
        let overrides: Vec<_> = overrides.map(|(name, value)| (name.to_owned(), split(value))).collect();
        config.settings.extend(overrides);

        config.import_mode = match config.option_values("--import-mode").last() {
            Some(&"importlib") => ImportMode::Importlib,
            Some(&"append") => ImportMode::Append,
            _ => ImportMode::Prepend,
        };
        config.python_path = config.paths(config.setting("pythonpath"));
        config
    }

    /// The config's folder.
    pub(crate) fn rootdir(&self) -> &'a str {
        path::parent(self.file)
    }

    pub(crate) fn setting(&self, name: &str) -> Vec<&str> {
        self.settings.get(name).into_iter().flatten().map(String::as_str).collect()
    }

    /// A setting that is there but empty does not have its default.
    pub(super) fn setting_or<'s>(&'s self, name: &str, default: &[&'s str]) -> Vec<&'s str> {
        if self.settings.contains_key(name) { self.setting(name) } else { default.to_vec() }
    }

    /// The words of `addopts` that may be paths to collect. One after a long option may be that option's value.
    pub(super) fn arguments(&self) -> Vec<&str> {
        let words = self.setting("addopts");
        let takes_a_value =
            |option: &str| option.starts_with("--") && !option.contains('=') && !FLAGS.contains(&option);
        let mut arguments = Vec::new();
        for (position, word) in words.iter().enumerate() {
            let is_a_value = position > 0 && takes_a_value(words[position - 1]);
            if !word.starts_with('-') && !is_a_value {
                arguments.push(*word);
            }
        }
        arguments
    }

    pub(crate) fn may_run_doctests(&self) -> bool {
        self.setting("addopts").iter().any(|option| option.starts_with("--doctest"))
    }

    pub(super) fn has_option(&self, flag: &str) -> bool {
        self.setting("addopts").contains(&flag)
    }

    /// The values of `--flag=value`, `--flag value` and `-fvalue`.
    pub(crate) fn option_values(&self, flag: &str) -> Vec<&str> {
        let words = self.setting("addopts");
        let mut values = Vec::new();
        for (position, word) in words.iter().enumerate() {
            values.extend(match word.strip_prefix(flag) {
                None => None,
                Some("") => words.get(position + 1).copied(),
                Some(rest) if flag.starts_with("--") => rest.strip_prefix('='),
                Some(rest) => Some(rest.trim()),
            });
        }
        values
    }

    /// Paths that count from the config's folder, as paths from the root.
    pub(super) fn paths(&self, written: Vec<&str>) -> Vec<String> {
        written.into_iter().filter_map(|relative| path::join(self.rootdir(), relative)).collect()
    }
}

/// pytest splits a setting as a shell would.
fn split(text: &str) -> Vec<String> {
    shlex::Shlex::new(text).collect()
}
