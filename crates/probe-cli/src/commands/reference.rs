//! What the registry says about the probes: `list`, `schema`, and the generated reference.

use std::fmt::Write;
use std::path::Path;

use probe_engine::Registry;
use probe_sdk::facts::Kind;
use probe_sdk::host::Registration;
use probe_sdk::{ProbeInfo, Rule};
use serde_json::{Value, json};

use crate::arguments::Format;
use crate::terminal::{self, DIM, PLAIN, Table, name_of};
use crate::{Answer, Error};

fn by_layer(registry: &Registry) -> Vec<&'static Registration> {
    let mut probes: Vec<_> = registry.probes().collect();
    probes.sort_by_key(|probe| probe.info.layer);
    probes
}

/// What a probe's `field` holds together with that of its inner passes, each name once.
fn with_parts<T: Copy>(
    registry: &Registry,
    id: &str,
    field: fn(&ProbeInfo) -> &'static [T],
    name: fn(&T) -> &str,
) -> Vec<T> {
    let parts = registry.with_passes().filter(|part| part.info.part_of.unwrap_or(part.info.id) == id);
    let mut all: Vec<T> = Vec::new();
    for item in parts.flat_map(|part| field(&part.info)) {
        if !all.iter().any(|known| name(known) == name(item)) {
            all.push(*item);
        }
    }
    all
}

fn provided(registry: &Registry, id: &str) -> Vec<&'static str> {
    names(&with_parts(registry, id, |info| info.provides, |kind| kind.name()))
}

fn rules(registry: &Registry, id: &str) -> Vec<Rule> {
    with_parts(registry, id, |info| info.rules, |rule| rule.id)
}

/// The probes that finish before it, or whose passes do.
fn required(registry: &Registry, probe: &'static Registration) -> Vec<&'static str> {
    let mut ids = Vec::new();
    for needed in registry.requirements(probe).into_iter().filter_map(|id| registry.find(id).ok()) {
        let id = registry.owner(needed).info.id;
        if id != probe.info.id && !ids.contains(&id) {
            ids.push(id);
        }
    }
    ids
}

fn names(kinds: &[Kind]) -> Vec<&'static str> {
    kinds.iter().map(Kind::name).collect()
}

pub(super) fn list(registry: &Registry, format: Format) -> Result<Answer, Error> {
    if format == Format::Json {
        let describe = |probe: &'static Registration| {
            let ProbeInfo { id, layer, description, schema_version, reads, tools, cacheable, .. } = probe.info;
            let tools: Vec<_> = tools.iter().map(|tool| tool.name).collect();
            let rules: Vec<_> = rules(registry, id)
                .iter()
                .map(|rule| json!({ "id": rule.id, "severity": rule.severity, "description": rule.description }))
                .collect();
            json!({
                "id": id, "layer": layer, "description": description, "schema_version": schema_version,
                "requires": required(registry, probe), "provides": provided(registry, id), "reads": names(reads),
                "tools": tools, "rules": rules, "cacheable": cacheable, "on_request": probe.info.on_request, "crate": probe.package,
            })
        };
        terminal::print_json(&json!({ "probes": by_layer(registry).into_iter().map(describe).collect::<Vec<_>>() }))?;
    } else {
        let mut table = Table::with_header(&["probe", "layer", "what it tells"]);
        for Registration { info, .. } in by_layer(registry) {
            table.row([(PLAIN, info.id), (DIM, info.layer), (PLAIN, info.description)]);
        }
        terminal::print(&table.render())?;
    }
    Ok(Answer::Yes)
}

pub(super) fn schema(registry: &Registry, id: &str, of_sidecar: bool) -> Result<Answer, Error> {
    let schema = match id {
        "probe.toml" => probe_engine::config_schema(registry),
        _ if of_sidecar => probe_engine::sidecar_schema(registry.get(id)?),
        _ => probe_engine::slice_schema(registry.get(id)?),
    };
    terminal::print_json(&schema).map(|()| Answer::Yes)
}

/// Writes probes.md and schemas/ into `folder`.
pub(super) fn write(registry: &Registry, folder: &Path) -> Result<Answer, Error> {
    let config = probe_engine::config_schema(registry);
    let slices = registry
        .probes()
        .map(|probe| (format!("schemas/{}.json", probe.info.id), terminal::json(&probe_engine::slice_schema(probe))));
    let others = [("schemas/probe.toml.json", terminal::json(&config)), ("probes.md", markdown(registry, &config))];
    for (name, text) in slices.chain(others.map(|(name, text)| (name.to_owned(), text))) {
        let written =
            std::fs::create_dir_all(folder.join("schemas")).and_then(|()| std::fs::write(folder.join(&name), text));
        written.map_err(|error| Error::usage(format!("cannot write {name} in {}: {error}", folder.display())))?;
    }
    Ok(Answer::Yes)
}

fn markdown(registry: &Registry, config: &Value) -> String {
    let mut page = "# Probes\n\n```sh\nprobe list\nprobe run --probe import-graph\nprobe schema import-graph\n```\n\n\
        Generated from the registry by `cargo xtask reference`. Each probe writes `.probe/slices/ID.json`, \
        and takes its settings from `[probes.ID]` in probe.toml.\n"
        .to_owned();
    let quoted = |names: Vec<&str>| names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    let about =
        |schema: &Value| schema["description"].as_str().unwrap_or_default().replace('\n', " ").replace('|', "\\|");
    for probe in by_layer(registry) {
        let info = probe.info;
        let id = probe.info.id;
        let _ = write!(page, "\n## {id}\n\n{}. Layer `{}`; [schema](schemas/{id}.json).", info.description, info.layer);
        let needs = [
            ("Requires", info.requires.iter().copied().filter(|id| registry.get(id).is_ok()).collect()),
            ("Reads", names(info.reads)),
            ("Provides", provided(registry, id)),
            ("Runs", info.tools.iter().map(|tool| tool.name).collect()),
            ("Writes", info.artifacts.to_vec()),
        ];
        for (verb, names) in needs.into_iter().filter(|(_, names)| !names.is_empty()) {
            let _ = write!(page, " {verb} {}.", quoted(names));
        }
        page += if info.on_request { " Only on request." } else { "" };
        page += if info.cacheable { "\n" } else { " Never cached.\n" };

        let rules = rules(registry, id);
        if !rules.is_empty() {
            page += "\n| rule | severity | meaning |\n|---|---|---|\n";
        }
        for rule in rules {
            let remark = if rule.is_opt_in || info.on_request { ", off by default" } else { "" };
            let _ = writeln!(page, "| `{}` | {}{remark} | {} |", rule.id, name_of(rule.severity), rule.description);
        }
        page += "\n| setting | default | meaning |\n|---|---|---|\n";
        for (key, schema) in
            config["properties"]["probes"]["properties"][id]["properties"].as_object().into_iter().flatten()
        {
            let _ = writeln!(page, "| `{key}` | `{}` | {} |", schema["default"], about(schema));
        }
    }
    page
}
