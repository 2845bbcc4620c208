//! `doctor`: everything that a run needs, checked at once, each fault with its remedy.

use std::path::Path;
use std::sync::Arc;

use probe_engine::{Config, Places, Registry};
use probe_exec::{DatabaseAge, Environment, Origin, Tools};
use probe_sdk::{Select, Tool, ToolVersion};
use probe_source::{Git, Snapshot, StatMemo};
use serde::Serialize;
use serde_json::json;

use crate::arguments::{Format, Global};
use crate::terminal::{self, BAD, GOOD, PLAIN, Table, WARN, name_of};
use crate::{Answer, Error};

#[derive(Serialize)]
struct Check {
    name: String,
    status: Verdict,
    message: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Ok,
    /// A run works, but gives less than it could.
    Warning,
    Error,
}

type Finding = (Verdict, String);

pub(super) fn doctor(registry: &Registry, global: &Global) -> Result<Answer, Error> {
    let places = global.places(true)?;
    let grammars = super::grammars::check(registry, global);
    let git = Git::open(&places.root);
    let tools = Tools::new(
        Environment::new(Some(places.untrusted())),
        &global.tool,
        Arc::new(StatMemo::from_bytes(Vec::new())),
    );
    let tools = tools.map_err(Error::usage)?;

    let is_tracked = git.as_ref().is_ok_and(|git| git.as_ref().is_some_and(|git| git.tracks(&places.cache)));
    let config = Config::load(&places.root, &global.set, registry);
    let snapshot = config.as_ref().ok().and_then(|config| {
        let git = Git::open(&places.root).ok()?.map(Arc::new);
        Snapshot::of_work_tree(&places.root, git, config.scope(&places), Arc::new(StatMemo::from_bytes(Vec::new())))
            .ok()
    });
    let lacks_its_files = |tool: &Tool| {
        let own = Select::extensions(tool.extensions.iter().copied());
        !tool.extensions.is_empty() && snapshot.as_ref().is_some_and(|snapshot| snapshot.files(&own).is_empty())
    };
    let is_wanted = |tool: &Tool| match &config {
        _ if lacks_its_files(tool) => false,
        Ok(config) => registry
            .probes()
            .filter(|probe| config.is_on(probe))
            .flat_map(|probe| config.wanted_tools(probe, &tools))
            .any(|other| other.name == tool.name),
        Err(_) => {
            !tool.is_fallback
                && registry.usual_probes().flat_map(|probe| probe.info.tools).any(|other| other.name == tool.name)
        }
    };
    let mut findings = vec![
        ("root", root(&places, registry)),
        (
            "git",
            verdict(git.map(|git| if git.is_some() { "a work tree" } else { "none; .gitignore files still apply" })),
        ),
        (
            "probe.toml",
            verdict(
                config.as_ref().map(|_| {
                    if places.root.join("probe.toml").exists() { "valid" } else { "none; the defaults apply" }
                }),
            ),
        ),
        ("output", writable(&places.output, "--out")),
        (
            "cache",
            if is_tracked {
                (Verdict::Warning, "git tracks files in it, so it is not used".to_owned())
            } else {
                writable(&places.cache, "--cache-dir")
            },
        ),
        ("grammars", verdict(grammars.as_ref().map(|grammars| format!("{} verified and loaded", grammars.len())))),
    ];
    findings
        .extend(registry.tools().iter().map(|declared| (declared.name, tool(&tools, declared, is_wanted(declared)))));
    let checks: Vec<Check> = findings
        .into_iter()
        .map(|(name, (status, message))| Check { name: name.to_owned(), status, message })
        .collect();

    if global.format == Format::Json {
        terminal::print_json(&json!({ "checks": checks }))?;
    } else {
        let mut table = Table::default();
        for Check { name, status, message } in &checks {
            let style = [GOOD, WARN, BAD][*status as usize];
            table.row([(PLAIN, name), (style, &name_of(status)), (PLAIN, message.lines().next().unwrap_or_default())]);
        }
        terminal::print(&table.render())?;
    }
    grammars.map(|_| checks.iter().all(|check| check.status != Verdict::Error).into())
}

fn verdict(result: Result<impl ToString, impl ToString>) -> Finding {
    result.map_or_else(|error| (Verdict::Error, error.to_string()), |message| (Verdict::Ok, message.to_string()))
}

fn root(places: &Places, registry: &Registry) -> Finding {
    let root = places.root.display();
    match probe_engine::enclosing_workspace(&places.root, registry) {
        Some(workspace) => {
            (Verdict::Warning, format!("{root} is inside the workspace {}; probe that folder", workspace.display()))
        }
        None => (Verdict::Ok, root.to_string()),
    }
}

fn writable(folder: &Path, flag: &str) -> Finding {
    let existing = folder.ancestors().find(|above| above.exists()).unwrap_or(folder);
    let attempt = probe_exec::TemporaryFolder::new_in(existing);
    verdict(
        attempt
            .map(|_| folder.display())
            .map_err(|error| format!("cannot write to {}: {}; pass {flag} DIR", folder.display(), error.kind())),
    )
}

fn tool(tools: &Tools, tool: &Tool, is_wanted: bool) -> Finding {
    let Some((program, origin)) = tools.locate(tool) else {
        return match is_wanted {
            true => (Verdict::Warning, format!("not installed; {}", tool.remedy)),
            false => (Verdict::Ok, "not installed, and not needed with these files and settings".to_owned()),
        };
    };
    let lacking = tool
        .interpreter
        .filter(|interpreter| origin != Origin::Flag && tools.environment().find(interpreter).is_none());
    match (tools.version(tool), lacking) {
        (_, Some(interpreter)) => {
            (Verdict::Warning, format!("it needs {interpreter}, which is not on PATH; install it"))
        }
        (ToolVersion::Found { version, .. }, _) => {
            let found = format!("{version} at {}", program.display());
            match (tool.database, DatabaseAge::of(tool, tools)) {
                (None, _) => (Verdict::Ok, found),
                (_, Some(age)) => (Verdict::Ok, format!("{found}; {age}")),
                (Some(database), None) => {
                    let verdict = if is_wanted { Verdict::Warning } else { Verdict::Ok };
                    let variable = database.in_version(&version).variable;
                    (verdict, format!("{found}; it has no database; fetch one, or set {variable}"))
                }
            }
        }
        // A scanner that nothing asks for keeps no run from working.
        (ToolVersion::Broken { cause }, _) if tool.is_isolated && !is_wanted => {
            (Verdict::Warning, format!("{} {cause}", program.display()))
        }
        (ToolVersion::Broken { cause }, _) => (Verdict::Error, format!("{} {cause}", program.display())),
        _ => (Verdict::Error, format!("{} leads nowhere; {}", program.display(), tool.remedy)),
    }
}
