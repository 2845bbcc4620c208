//! probe.toml. It comes from the repository, so it can name no program, grammar, cache or output path.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use probe_sdk::text::{self, Positions};
use probe_source::Globs;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use toml::de::{DeTable, DeValue};

use crate::registry::Probe;
use crate::{Error, Registry, suggest};

pub(crate) const FILE: &str = "probe.toml";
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
}

impl Default for ConfigFile {
    fn default() -> Self {
        Self { exclude: Vec::new(), max_file_bytes: 32 << 20, probes: BTreeMap::new() }
    }
}

pub struct Config {
    exclude: Vec<String>,
    pub(crate) excluded: Globs,
    pub(crate) max_file_bytes: u64,
    probes: BTreeMap<&'static str, ProbeConfig>,
}

pub(crate) struct ProbeConfig {
    pub(crate) value: Value,
    pub(crate) timeout: Duration,
}

impl Config {
    /// Reads the root's probe.toml, if it has one. Each override is `PROBE.KEY=VALUE`.
    pub fn load(root: &Path, overrides: &[String], registry: &Registry) -> Result<Self, Error> {
        let file = root.join(FILE);
        let bytes = match file.canonicalize() {
            Err(_) if file.symlink_metadata().is_err() => Ok(Vec::new()),
            Ok(real) if !real.starts_with(root) => Err("it is a link out of the repository".to_owned()),
            Ok(real) if !real.is_file() => Err("it is not a file".to_owned()),
            real => real.and_then(std::fs::read).map_err(|error| error.to_string()),
        };
        let unreadable = |cause| Error::Usage(format!("cannot read {}: {cause}; fix or remove it", file.display()));
        Self::parse(&text::decode(bytes.map_err(unreadable)?), overrides, registry)
    }

    pub fn parse(text: &str, overrides: &[String], registry: &Registry) -> Result<Self, Error> {
        // TOML rejects a lone CR, which is what some editors end lines with.
        let text = &text.replace("\r\n", "\n").replace('\r', "\n");
        let mut file: ConfigFile = toml::from_str(text).map_err(|error| {
            let unknown = error.message().strip_prefix("unknown field `").and_then(|rest| rest.split('`').next());
            let message = unknown.map_or_else(|| error.message().to_owned(), |key| unknown_key(key, &TOP_LEVEL_KEYS));
            show_line(text, error.span().map(|span| span.start), &message)
        })?;
        let at_key = |keys: &[&str], message: &str| show_line(text, find_key(text, keys), message);
        let excluded = Globs::new(&file.exclude).map_err(|error| at_key(&["exclude"], &error.to_string()))?;
        for id in file.probes.keys() {
            registry.get(id).map_err(|error| at_key(&["probes", id], &error.to_string()))?;
        }

        let mut probes = BTreeMap::new();
        for probe in registry.probes() {
            let id = probe.info.id;
            let table = file.probes.entry(id.to_owned()).or_default();
            let config = ProbeConfig::new(probe, table.clone()).map_err(|(key, message)| {
                let keys: Vec<&str> = ["probes", id].into_iter().chain(key.split(['.', '['])).collect();
                at_key(&keys, &message)
            })?;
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
        Ok(Self { exclude: file.exclude, excluded, max_file_bytes: file.max_file_bytes, probes })
    }

    pub(crate) fn of(&self, probe: Probe) -> &ProbeConfig {
        &self.probes[probe.info.id]
    }

    /// Every setting that can change the probe's result, by its key in probe.toml.
    pub(crate) fn settings(&self, probe: Probe) -> BTreeMap<String, String> {
        let own = self.of(probe).value.as_object().into_iter().flatten();
        let own = own.map(|(key, value)| (format!("probes.{}.{key}", probe.info.id), value.clone()));
        let shared = [("exclude", json!(self.exclude)), ("max_file_bytes", json!(self.max_file_bytes))];
        let settings = own.chain(shared.map(|(key, value)| (key.to_owned(), value)));
        let canonical = |(key, mut value): (String, Value)| {
            value.sort_all_objects();
            (key, value.to_string())
        };
        settings.map(canonical).collect()
    }
}

const TOP_LEVEL_KEYS: [&str; 3] = ["exclude", "max_file_bytes", "probes"];

impl ProbeConfig {
    /// The error is the key at fault and a message.
    fn new(probe: Probe, mut table: Map<String, Value>) -> Result<Self, (String, String)> {
        let timeout = match table.shift_remove(TIMEOUT_KEY) {
            None => probe.info.timeout,
            Some(seconds) => (seconds.as_f64().filter(|&seconds| seconds > 0.0))
                .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
                .ok_or_else(|| (TIMEOUT_KEY.to_owned(), format!("{TIMEOUT_KEY} must be a number above 0")))?,
        };
        let value = (probe.check_config)(table).map_err(|error| {
            let message = error.message.map(|message| format!("{}: {message}", error.key)).unwrap_or_else(|| {
                let defaults = (probe.check_config)(Map::new()).unwrap_or_default();
                let known = defaults.as_object().into_iter().flat_map(Map::keys).map(String::as_str);
                unknown_key(&error.key, &known.chain([TIMEOUT_KEY]).collect::<Vec<_>>())
            });
            (error.key, message)
        })?;
        Ok(Self { value, timeout })
    }
}

fn unknown_key(key: &str, known: &[&str]) -> String {
    format!("unknown key `{key}`; {}", suggest(key, known.iter().copied()))
}

/// Where the longest known part of a dotted key stands.
fn find_key(text: &str, keys: &[&str]) -> Option<usize> {
    let document = DeTable::parse(text).ok()?;
    let (mut table, mut offset) = (Some(document.get_ref()), None);
    for key in keys {
        let Some((found, value)) = table.and_then(|table| table.iter().find(|(name, _)| name.get_ref() == key)) else {
            break;
        };
        offset = Some(found.span().start);
        table = if let DeValue::Table(inner) = value.get_ref() { Some(inner) } else { None };
    }
    offset
}

fn show_line(text: &str, offset: Option<usize>, message: &str) -> Error {
    let Some(offset) = offset else { return Error::Usage(format!("{FILE}: {message}")) };
    let (line, column) = Positions::new(text).at(offset);
    let source = text.lines().nth(line as usize - 1).unwrap_or_default().replace('\t', " ");
    let (margin, indent) = (" ".repeat(line.to_string().len()), " ".repeat(column as usize - 1));
    Error::Usage(format!("{FILE}:{line}:{column}: {message}\n {line} | {source}\n {margin} | {indent}^"))
}

/// A size such as `500M`, `2GiB` or `1024`. Units are powers of 1024.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ByteSize(pub u64);

const UNITS: [&str; 5] = ["", "K", "M", "G", "T"];

impl std::str::FromStr for ByteSize {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let unit = unit.to_ascii_uppercase();
        let power = UNITS.iter().position(|known| ["", "B", "IB"].iter().any(|end| unit == format!("{known}{end}")));
        match (number.trim().parse::<f64>(), power) {
            (Ok(number), Some(power)) if number >= 0.0 => Ok(Self((number * 1024f64.powi(power as i32)) as u64)),
            _ => Err("write a size like 500M or 2G".to_owned()),
        }
    }
}

impl std::fmt::Display for ByteSize {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.0.max(1).ilog2() as usize / 10).min(UNITS.len() - 1) {
            0 => write!(formatter, "{} B", self.0),
            power => write!(formatter, "{:.1} {}iB", self.0 as f64 / 1024f64.powi(power as i32), UNITS[power]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_read_and_print() {
        let sizes = ["0", "10kb", "1.5 MiB", "2G"].map(|text| text.parse::<ByteSize>().unwrap().to_string());
        assert_eq!(sizes, ["0 B", "10.0 KiB", "1.5 MiB", "2.0 GiB"]);
        assert!(["", "-1", "5X", "M"].iter().all(|text| text.parse::<ByteSize>().is_err()));
    }
}
