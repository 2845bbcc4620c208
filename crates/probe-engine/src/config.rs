//! probe.toml. It comes from the repository, so it can name no grammar, cache or output path, and a program only for `probe test`.

mod answers;
mod position;
mod running;
mod severities;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use probe_exec::Tools;
use probe_sdk::host::Setting;
use probe_sdk::{Globs, Tool, text};
use probe_source::Git;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use self::answers::AffectedTable;
pub use self::answers::{AffectedConfig, Depends};
pub use self::running::TestCommand;
use self::running::TestConfig;
use self::running::TestTable;
use self::severities::{Level, OverrideTable, Severities};
use crate::registry::Probe;
use crate::{Error, Registry, schema, suggest};

pub(crate) const FILE: &str = "probe.toml";
pub(crate) const ENABLED_KEY: &str = "enabled";
pub(crate) const TIMEOUT_KEY: &str = "timeout_seconds";

/// The settings of one repository.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
#[schemars(rename = "probe.toml")]
pub(crate) struct ConfigFile {
    /// Globs of files to leave out, as in .gitignore.
    exclude: Vec<String>,
    /// Larger files are not read. They are reported, and make a slice partial.
    max_file_bytes: u64,
    /// Each probe's settings, by its id.
    probes: BTreeMap<String, Map<String, Value>>,
    /// The severity of each rule, by its id.
    rules: BTreeMap<String, Level>,
    /// Other severities for the findings in some files. Later ones win.
    overrides: Vec<OverrideTable>,
    /// How `probe affected` treats what imports do not show.
    affected: AffectedTable,
    /// How `probe test` starts the runners.
    test: TestTable,
}

impl Default for ConfigFile {
    fn default() -> Self {
        Self {
            exclude: Vec::new(),
            max_file_bytes: 32 << 20,
            probes: BTreeMap::new(),
            rules: BTreeMap::new(),
            overrides: Vec::new(),
            affected: AffectedTable::default(),
            test: TestTable::default(),
        }
    }
}

pub struct Config {
    text: String,
    pub severities: Severities,
    pub affected: AffectedConfig,
    pub test: TestConfig,
    exclude: Vec<String>,
    pub(crate) excluded: Globs,
    pub(crate) max_file_bytes: u64,
    probes: BTreeMap<&'static str, ProbeConfig>,
    /// Each probe or pass that is off, with the probe whose `enabled = false` makes it so.
    switched_off: BTreeMap<&'static str, Probe>,
}

pub(crate) struct ProbeConfig {
    pub(crate) value: Value,
    pub(crate) timeout: Duration,
    /// What its table says about running it.
    enabled: Option<bool>,
}

impl Config {
    pub const FILE: &str = FILE;

    /// Reads the root's probe.toml, if it has one. Each override is `PROBE.KEY=VALUE`.
    pub fn load(root: &Path, overrides: &[String], registry: &Registry) -> Result<Self, Error> {
        Self::parse(&Self::read(root, Git::open(root)?.as_ref())?, overrides, registry)
    }

    /// The text of the root's probe.toml, also if a sparse checkout leaves it out; empty if there is none.
    pub fn read(root: &Path, git: Option<&Git>) -> Result<String, Error> {
        let file = root.join(FILE);
        let bytes = match probe_os::canonical(&file) {
            Err(_) if file.symlink_metadata().is_err() => left_out(git),
            Ok(real) if !real.starts_with(root) => Err("it is a link out of the repository".to_owned()),
            Ok(real) if !real.is_file() => Err("it is not a file".to_owned()),
            real => real.and_then(std::fs::read).map_err(|error| error.to_string()),
        };
        let unreadable = |cause| Error::Usage(format!("cannot read {}: {cause}; fix or remove it", file.display()));
        bytes.map(text::decode).map_err(unreadable)
    }

    pub fn parse(text: &str, overrides: &[String], registry: &Registry) -> Result<Self, Error> {
        // TOML rejects a lone CR, which is what some editors end lines with.
        let text = &text.replace("\r\n", "\n").replace('\r', "\n");
        let mut file: ConfigFile = toml::from_str(text).map_err(|error| {
            // serde quotes the unknown key, and then the known ones.
            let quoted: Vec<&str> = error.message().split('`').skip(1).step_by(2).collect();
            let message = match &quoted[..] {
                [key, known @ ..] if error.message().starts_with("unknown field") => unknown_key(key, known),
                _ => error.message().to_owned(),
            };
            position::at_offset(text, error.span().map(|span| span.start), &message)
        })?;
        let at_key = |key: &str, message: &str| position::at_key(text, key, None, message);
        let excluded = Globs::new(&file.exclude).map_err(|cause| at_key("exclude", &cause))?;
        let affected = file.affected.compile().map_err(|(key, cause)| at_key(&key, &cause))?;
        let test = file.test.compile().map_err(|(key, cause)| at_key(&key, &cause))?;
        for id in file.probes.keys() {
            registry.get(id).map_err(|error| at_key(&format!("probes.{id}"), &error.to_string()))?;
        }
        let mut severities =
            Severities::new(&file.rules, &file.overrides, registry).map_err(|(key, cause)| at_key(&key, &cause))?;

        let mut probes = BTreeMap::new();
        for probe in registry.with_passes() {
            let id = probe.info.id;
            let table = file.probes.entry(id.to_owned()).or_default();
            let config = ProbeConfig::new(probe, table.clone())
                .map_err(|(key, message)| at_key(&format!("probes.{id}.{key}"), &message))?;
            probes.insert(id, config);
        }
        for setting in overrides {
            let invalid = |message: String| Error::Usage(format!("--set {setting}: {message}"));
            let parts = setting.split_once('=').and_then(|(name, value)| Some((name.split_once('.')?, value)));
            let ((id, key), value) = parts.ok_or_else(|| invalid("write it as PROBE.KEY=VALUE".to_owned()))?;
            let probe = registry.get(id).map_err(|error| invalid(error.to_string()))?;
            let table = file.probes.entry(id.to_owned()).or_default();
            table.insert(key.to_owned(), serde_json::from_str(value).unwrap_or_else(|_| value.into()));
            probes.insert(probe.info.id, ProbeConfig::new(probe, table.clone()).map_err(|(_, why)| invalid(why))?);
        }
        let mut switched_off = BTreeMap::new();
        for probe in registry.with_passes() {
            let id = probe.info.id;
            if probe.info.on_request {
                severities.set_default(probe.info.rules, probes[id].enabled == Some(true));
            }
            if let Some(cause) = cause_of_being_off(probe, registry, &probes) {
                switched_off.insert(id, cause);
            }
        }
        let ConfigFile { exclude, max_file_bytes, .. } = file;
        Ok(Self {
            text: text.clone(),
            severities,
            affected,
            test,
            exclude,
            excluded,
            max_file_bytes,
            probes,
            switched_off,
        })
    }

    /// Whether the probe runs when none is named. One on request does if its table or one of its rules switches it on.
    pub fn is_on(&self, probe: Probe) -> bool {
        let is_asked_for =
            self.of(probe).enabled == Some(true) || probe.info.rules.iter().any(|rule| self.severities.is_on(rule));
        self.switched_off_by(probe).is_none() && (!probe.info.on_request || is_asked_for)
    }

    /// If the probe is switched off, the one whose `enabled = false` does that: itself, or one that it cannot do without.
    pub fn switched_off_by(&self, probe: Probe) -> Option<Probe> {
        self.switched_off.get(probe.info.id).copied()
    }

    pub fn excludes(&self, path: &str) -> bool {
        self.excluded.matches(path)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn wrong_setting(&self, probe: Probe, setting: &Setting, message: &str) -> Error {
        position::at_key(&self.text, &format!("probes.{}.{}", probe.info.id, setting.key), setting.offset, message)
    }

    pub(crate) fn of(&self, probe: Probe) -> &ProbeConfig {
        &self.probes[probe.info.id]
    }

    /// The tools that the probe runs with these settings.
    pub fn wanted_tools(&self, probe: Probe, tools: &Tools) -> Vec<Tool> {
        let named: Vec<&str> =
            probe.info.tools.iter().map(|tool| tool.name).filter(|name| tools.is_named(name)).collect();
        (probe.wanted_tools)(&self.of(probe).value, &named)
    }

    /// Every setting that can change the probe's result, by its key in probe.toml.
    pub(crate) fn settings(&self, probe: Probe) -> BTreeMap<String, String> {
        let own = self.of(probe).value.as_object().into_iter().flatten();
        let own = own.map(|(key, value)| (format!("probes.{}.{key}", probe.info.id), value.clone()));
        let shared = [("exclude", json!(self.exclude)), ("max_file_bytes", json!(self.max_file_bytes))];
        let off =
            self.switched_off_by(probe).map(|cause| (format!("probes.{}.{ENABLED_KEY}", cause.info.id), json!(false)));
        let settings = own.chain(off).chain(shared.map(|(key, value)| (key.to_owned(), value)));
        let canonical = |(key, mut value): (String, Value)| {
            value.sort_all_objects();
            (key, value.to_string())
        };
        settings.map(canonical).collect()
    }
}

impl ProbeConfig {
    /// The error is the key at fault and a message.
    fn new(probe: Probe, mut table: Map<String, Value>) -> Result<Self, (String, String)> {
        let timeout = match table.shift_remove(TIMEOUT_KEY) {
            None => probe.info.timeout,
            Some(seconds) => (seconds.as_f64().filter(|&seconds| seconds > 0.0))
                .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
                .ok_or_else(|| (TIMEOUT_KEY.to_owned(), format!("{TIMEOUT_KEY} must be a number above 0")))?,
        };
        let not_a_flag = || (ENABLED_KEY.to_owned(), format!("{ENABLED_KEY} must be true or false"));
        let enabled =
            table.shift_remove(ENABLED_KEY).map(|given| given.as_bool().ok_or_else(not_a_flag)).transpose()?;
        let value = (probe.check_config)(table).map_err(|error| {
            let message = error.message.map(|message| format!("{}: {message}", error.key)).unwrap_or_else(|| {
                let (above, key) = error.key.rsplit_once('.').unwrap_or(("", &error.key));
                let known = schema::setting_names(probe, above);
                unknown_key(key, &known.iter().map(String::as_str).collect::<Vec<_>>())
            });
            (error.key, message)
        })?;
        Ok(Self { value, timeout, enabled })
    }
}

fn cause_of_being_off(probe: Probe, registry: &Registry, configs: &BTreeMap<&str, ProbeConfig>) -> Option<Probe> {
    let owner = registry.owner(probe);
    if configs[owner.info.id].enabled == Some(false) {
        return Some(owner);
    }
    let mut required = probe.info.requires.iter().filter_map(|id| registry.find(id).ok());
    required.find_map(|required| cause_of_being_off(required, registry, configs))
}

fn left_out(git: Option<&Git>) -> Result<Vec<u8>, String> {
    let bytes = git.map_or(Ok(None), |git| git.left_out_file(FILE));
    bytes
        .map(Option::unwrap_or_default)
        .map_err(|_| "the sparse checkout leaves it out, and git lacks its content".to_owned())
}

fn unknown_key(key: &str, known: &[&str]) -> String {
    format!("unknown key `{key}`; {}", suggest(key, known.iter().copied()))
}
