//! JSON Schemas of slices, sidecars and probe.toml.

use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use crate::config::{ConfigFile, ENABLED_KEY, TIMEOUT_KEY};
use crate::registry::Probe;
use crate::{Registry, Sidecar};

/// The schema of a sidecar's `data`.
pub fn slice_schema(probe: Probe) -> Value {
    (probe.slice_schema)(for_output()).to_value()
}

/// The schema of a whole sidecar. Its `data` is the slice, unless there is none.
pub fn sidecar_schema(probe: Probe) -> Value {
    let mut schema = for_output().into_root_schema_for::<Sidecar>().to_value();
    let mut slice = slice_schema(probe);
    // With an id of its own, the slice's references keep pointing into it.
    slice["$id"] = json!(format!("urn:probe:slice:{}", probe.info.id));
    schema["properties"]["data"] = json!({ "type": "object" });
    schema["if"] =
        json!({ "properties": { "status": { "enum": ["ok", "partial", "skipped"] }, "data": { "minProperties": 1 } } });
    schema["then"] = json!({ "properties": { "data": slice } });
    schema
}

pub fn config_schema(registry: &Registry) -> Value {
    let mut generator = SchemaGenerator::default();
    let table = |probe: Probe| {
        let mut schema: Schema = (probe.config_schema)(&mut generator);
        schema.remove("required");
        schema.insert("description".to_owned(), json!(probe.info.description));
        schema.insert("additionalProperties".to_owned(), json!(false));
        let mut schema = schema.to_value();
        let defaults = (probe.check_config)(Map::new()).unwrap_or_default();
        for (key, property) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
            if let Some(property) = property.as_object_mut() {
                property.insert("default".to_owned(), defaults[key].clone());
            }
        }
        schema["properties"][TIMEOUT_KEY] = json!({
            "description": "How long the probe may take.",
            "type": "number",
            "exclusiveMinimum": 0,
            "default": probe.info.timeout.as_secs(),
        });
        schema["properties"][ENABLED_KEY] = json!({
            "description": "Whether the probe runs without being named.",
            "type": "boolean",
            "default": !probe.info.on_request,
        });
        (probe.info.id.to_owned(), schema)
    };
    let tables: Map<String, Value> = registry.probes().map(table).collect();
    let mut schema = generator.into_root_schema_for::<ConfigFile>().to_value();
    schema["properties"]["probes"]["properties"] = Value::Object(tables);
    schema["properties"]["probes"]["additionalProperties"] = json!(false);
    let rule_ids = json!({ "enum": registry.rules().iter().map(|rule| rule.id).collect::<Vec<_>>() });
    schema["$defs"]["OverrideTable"]["properties"]["rules"]["propertyNames"] = rule_ids.clone();
    schema["properties"]["rules"]["propertyNames"] = rule_ids;
    schema
}

/// The keys that a probe's table may have, or a table inside it such as `rules.2`.
pub(crate) fn setting_names(probe: Probe, table: &str) -> Vec<String> {
    let mut generator = SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator();
    let schema = (probe.config_schema)(&mut generator).to_value();
    let steps = table.split('.').filter(|step| !step.is_empty());
    let inner = steps.fold(&schema, |schema, step| schema.get("items").unwrap_or(&schema["properties"][step]));
    let names = inner["properties"].as_object().into_iter().flat_map(Map::keys).cloned();
    let of_the_engine = [TIMEOUT_KEY, ENABLED_KEY].into_iter();
    names.chain(of_the_engine.filter(|_| table.is_empty()).map(str::to_owned)).collect()
}

fn for_output() -> SchemaGenerator {
    SchemaSettings::draft2020_12().for_serialize().into_generator()
}
