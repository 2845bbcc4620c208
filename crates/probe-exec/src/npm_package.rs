//! Reads a program's version from the npm package it belongs to, which costs no process.

use std::path::Path;

use probe_sdk::ToolVersion;
use serde_json::Value;

/// The version of the package that declares `program`, a canonical path, as one of its binaries.
pub(crate) fn version(program: &Path, companions: &[&str]) -> Option<ToolVersion> {
    // Build output often has a package.json of its own, so the nearest one may not be the package's.
    let (folder, package) = program.ancestors().skip(1).take(6).find_map(|folder| {
        let package = manifest(folder)?;
        let is_program = |binary: &Value| {
            binary.as_str().and_then(|path| folder.join(path).canonicalize().ok()).is_some_and(|real| real == program)
        };
        let declares = match &package["bin"] {
            Value::Object(binaries) => binaries.values().any(is_program),
            binary => is_program(binary),
        };
        declares.then_some((folder, package))
    })?;
    let installed = |name: &&str| {
        let companion = folder.ancestors().find_map(|above| manifest(&above.join("node_modules").join(name)))?;
        Some(((*name).to_owned(), companion["version"].as_str()?.to_owned()))
    };
    let version = package["version"].as_str()?.to_owned();
    Some(ToolVersion::Found { version, companions: companions.iter().filter_map(installed).collect() })
}

fn manifest(folder: &Path) -> Option<Value> {
    serde_json::from_slice(&std::fs::read(folder.join("package.json")).ok()?).ok()
}
