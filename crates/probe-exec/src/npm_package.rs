//! The programs of npm packages: where they are, and their versions, which cost no process.

use std::path::{Path, PathBuf};

use probe_sdk::ToolVersion;
use serde_json::Value;

/// The version of the package that declares `program`, a canonical path, as one of its binaries.
pub(crate) fn version(program: &Path, companions: &[&str]) -> Option<ToolVersion> {
    // Build output often has a package.json of its own, so the nearest one may not be the package's.
    let (folder, package) = program.ancestors().skip(1).take(6).find_map(|folder| {
        let package = manifest(folder)?;
        let is_program = |binary: &Value| {
            binary
                .as_str()
                .and_then(|path| probe_os::canonical(&folder.join(path)).ok())
                .is_some_and(|real| real == program)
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

/// The script of the command `name` among the dependencies of `project`, which is the text of a package.json installed in `folder`.
pub(crate) fn script_in(folder: &Path, project: &str, name: &str) -> Option<PathBuf> {
    let project: Value = serde_json::from_str(project).ok()?;
    project["dependencies"].as_object()?.keys().find_map(|dependency| {
        let package = folder.join("node_modules").join(dependency);
        let binaries = manifest(&package)?["bin"].take();
        let only = binaries.as_str().filter(|_| probe_sdk::path::file_name(dependency) == name);
        probe_os::canonical(&package.join(only.or(binaries[name].as_str())?)).ok()
    })
}

/// The script behind the `.cmd` file that a package manager writes on Windows where it would link elsewhere. Running that
/// script directly keeps cmd.exe, and its quoting, out of it.
pub(crate) fn behind_shim(shim: &Path) -> Option<PathBuf> {
    let text = std::fs::read_to_string(shim.extension().filter(|own| own.eq_ignore_ascii_case("cmd")).and(Some(shim))?)
        .ok()?;
    let (start, _) = text.rsplit_once("\" %*")?;
    let script = start.rsplit('"').next()?;
    let relative = ["%dp0%\\", "%~dp0\\"].iter().find_map(|folder| script.strip_prefix(folder))?;
    probe_os::canonical(&shim.with_file_name(relative.replace('\\', "/"))).ok()
}

fn manifest(folder: &Path) -> Option<Value> {
    serde_json::from_slice(&std::fs::read(folder.join("package.json")).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shims_of_npm_and_pnpm_lead_to_their_script() {
        let top = tempfile::tempdir().unwrap();
        for folder in [".bin", "a tool/bin"] {
            std::fs::create_dir_all(top.path().join(folder)).unwrap();
        }
        let shim = top.path().join(".bin/tool.cmd");
        let script = top.path().join("a tool/bin/main.js");
        std::fs::write(&script, "").unwrap();
        for call in [r#"& "%_prog%"  "%dp0%\..\a tool\bin\main.js" %*"#, r#"node  "%~dp0\..\a tool\bin\main.js" %*"#] {
            std::fs::write(&shim, format!("@ECHO off\r\n{call}\r\n")).unwrap();
            assert_eq!(behind_shim(&shim), probe_os::canonical(&script).ok());
        }
        std::fs::write(&shim, "other %*").unwrap();
        assert_eq!(behind_shim(&shim), None);
    }
}
