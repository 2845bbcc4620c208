//! A probe with its types erased.

use std::any::TypeId;
use std::sync::Arc;

use garde::Validate;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value};

use super::{AnyValue, Consequence, Past, ProbeResult, Report};
use crate::facts::Kind;
use crate::launch::{Launch, TestRequest};
use crate::{Change, Context, Finding, History, Probe, ProbeError, ProbeInfo, Repair, Tool};

pub struct Registration {
    pub info: ProbeInfo,
    /// The cargo package that defines the probe.
    pub package: &'static str,
    pub code_digest: &'static str,
    /// Checks a table from probe.toml, and returns it with its defaults filled in.
    pub check_config: fn(Map<String, Value>) -> Result<Value, ConfigError>,
    pub run: fn(&Context, &Value) -> Result<Produced, ProbeError>,
    /// The slice as JSON, for a probe whose slice is a kind of fact.
    pub slice_json: fn(&ProbeResult) -> Result<Vec<u8>, ProbeError>,
    pub wanted_tools: fn(&Value, &[&str]) -> Vec<Tool>,
    pub repairs: Repairs,
    pub compare: fn(&Context, &Value, &Change<'_>) -> Result<Vec<Consequence>, ProbeError>,
    pub launches: fn(&Context, &TestRequest<'_>) -> Result<Vec<Launch>, ProbeError>,
    pub slice_schema: fn(SchemaGenerator) -> Schema,
    pub config_schema: fn(&mut SchemaGenerator) -> Schema,
}

type Repairs = fn(&Context, &Value, &[Finding], &dyn Past) -> Result<Vec<Repair>, ProbeError>;

inventory::collect!(Registration);

impl Registration {
    pub const fn new<P: Probe>(package: &'static str, code_digest: &'static str) -> Self {
        Self {
            info: P::INFO,
            package,
            code_digest,
            check_config: check_config::<P>,
            run: run::<P>,
            slice_json: |result| {
                if const { P::INFO.part_of.is_some() } {
                    Ok(Vec::new())
                } else {
                    to_json(&*result.slice::<P::Slice>()?).map_err(invalid)
                }
            },
            wanted_tools: |config, named| P::wanted_tools(&read_back::<P>(config).unwrap_or_default(), named),
            repairs: |cx, config, findings, past| P::repairs(cx, &read_back::<P>(config)?, findings, &History(past)),
            compare: |cx, config, change| Ok(P::compare(cx, &read_back::<P>(config)?, change)?.0),
            launches: P::launches,
            slice_schema: SchemaGenerator::into_root_schema_for::<P::Slice>,
            config_schema: <P::Config as schemars::JsonSchema>::json_schema,
        }
    }
}

/// What a probe gave, after validation.
pub struct Produced {
    /// The slice and the facts.
    pub values: Vec<AnyValue>,
    /// The slice as the sidecar has it, unless it is a kind of fact or there is no sidecar.
    pub json: Option<Vec<u8>>,
    pub facts: Vec<ProvidedFacts>,
    pub report: Report,
}

/// Facts of one kind, as the cache has them.
pub struct ProvidedFacts {
    pub kind: &'static str,
    /// All but the positions.
    pub shape: Vec<u8>,
    pub positions: Vec<u8>,
}

#[derive(Debug)]
pub struct ConfigError {
    /// The dotted key at fault, within the probe's table.
    pub key: String,
    /// `None` if the probe has no such key.
    pub message: Option<String>,
}

fn check_config<P: Probe>(table: Map<String, Value>) -> Result<Value, ConfigError> {
    let invalid = |key: String, message: String| ConfigError { key, message: Some(message) };
    let mut merged = match serde_json::to_value(P::Config::default()) {
        Ok(Value::Object(defaults)) => defaults,
        // A unit struct has no table to fill in.
        Ok(other) if table.is_empty() => return Ok(other),
        _ => Map::new(),
    };
    merged.extend(table);

    let mut unknown = None;
    let mut note_unknown = |path: serde_ignored::Path<'_>| unknown = Some(path.to_string());
    let deserializer = serde_ignored::Deserializer::new(Value::Object(merged), &mut note_unknown);
    let config: P::Config = serde_path_to_error::deserialize(deserializer)
        .map_err(|error| invalid(error.path().to_string(), error.into_inner().to_string()))?;
    if let Some(key) = unknown {
        return Err(ConfigError { key, message: None });
    }
    if let Some((path, error)) = config.validate().err().as_ref().and_then(|report| report.iter().next()) {
        return Err(invalid(path.to_string(), error.to_string()));
    }
    serde_json::to_value(config).map_err(|error| invalid(String::new(), error.to_string()))
}

fn read_back<P: Probe>(config: &Value) -> Result<P::Config, ProbeError> {
    serde::Deserialize::deserialize(config)
        .map_err(|error| ProbeError::failed("invalid-config", format!("the config does not read back: {error}")))
}

fn run<P: Probe>(cx: &Context, config: &Value) -> Result<Produced, ProbeError> {
    let outcome = P::run(cx, &read_back::<P>(config)?)?;
    let mut handed_over = outcome.facts;
    let mut values = Vec::new();
    let mut json = None;
    if let Some(kind) = P::INFO.provides.iter().find(|kind| (kind.type_id)() == TypeId::of::<P::Slice>()) {
        handed_over.push((*kind, Arc::new(outcome.slice)));
    } else if const { P::INFO.part_of.is_none() } {
        outcome.slice.validate().map_err(invalid_fields)?;
        json = Some(to_json(&outcome.slice).map_err(invalid)?);
        values.push(Arc::new(outcome.slice) as AnyValue);
    }
    let facts = encode(P::INFO.provides, &mut handed_over, outcome.report.skipped)?;
    values.extend(handed_over.into_iter().map(|(_, value)| value));
    Ok(Produced { values, facts, json, report: outcome.report })
}

/// A probe hands over each kind that it declares, once. One that does not apply may leave them out.
fn encode(
    declared: &[Kind],
    handed_over: &mut [(Kind, AnyValue)],
    is_skipped: bool,
) -> Result<Vec<ProvidedFacts>, ProbeError> {
    let mut unused: Vec<&str> = declared.iter().map(Kind::name).collect();
    let mut encoded = Vec::new();
    for (kind, value) in handed_over {
        let name = kind.name();
        let Some(position) = unused.iter().position(|unused| *unused == name) else {
            let message = format!("the probe hands over the `{name}` twice, or its ProbeInfo does not provide them");
            return Err(ProbeError::failed("undeclared", message));
        };
        unused.remove(position);
        encoded.push((kind.encode)(value).map_err(invalid_fields)?);
    }
    match unused.first() {
        Some(name) if !is_skipped => {
            let message =
                format!("the probe declares that it provides `{name}`, but gave none; call `Outcome::provide`");
            Err(ProbeError::failed("missing-facts", message))
        }
        _ => Ok(encoded),
    }
}

fn invalid(cause: impl std::fmt::Display) -> ProbeError {
    ProbeError::failed("invalid-slice", format!("the slice is invalid: {cause}"))
}

fn invalid_fields(report: garde::Report) -> ProbeError {
    let faults: Vec<String> = report.iter().take(5).map(|(path, error)| format!("{path}: {error}")).collect();
    invalid(faults.join("; "))
}

/// The buffer grows in a few large steps. Room that is never used costs nothing, whereas each
/// doubling of a large slice would touch fresh memory for a copy.
fn to_json(slice: &impl serde::Serialize) -> serde_json::Result<Vec<u8>> {
    struct Buffer(Vec<u8>);
    impl std::io::Write for Buffer {
        #[inline]
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.write_all(bytes).map(|()| bytes.len())
        }

        #[inline]
        fn write_all(&mut self, bytes: &[u8]) -> std::io::Result<()> {
            if self.0.capacity() - self.0.len() < bytes.len() {
                self.0.reserve((15 * self.0.len()).min(256 << 20) + bytes.len());
            }
            self.0.extend_from_slice(bytes);
            Ok(())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let mut buffer = Buffer(Vec::with_capacity(32 << 10));
    serde_json::to_writer(&mut buffer, slice).map(|()| buffer.0)
}
