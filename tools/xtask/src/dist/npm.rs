//! The npm packages: a launcher, and one for each platform with the executable and the TypeScript compiler.

use std::fs;
use std::process::Command;

use serde_json::{Map, Value, json};
use walkdir::WalkDir;

use super::archive::{self, Member};
use super::platform::{PLATFORMS, Platform};
use super::{DESCRIPTION, LICENCE, NAME, Release, SUMMARY, VERSION, licences, read};
use crate::{Result, run, workspace};

const LAUNCHER: &str = include_str!("../../../package/probe.cjs");
/// The pin that `--install-tools` installs.
const COMPILER_PROJECT: &str = "plugins/javascript/npm/native";
/// Where the executable looks for the tool of this name.
const COMPILER_FOLDER: &str = "tools/typescript-native";

pub(super) fn launcher() -> Result<(String, Vec<u8>)> {
    let platforms: Map<String, Value> =
        PLATFORMS.iter().map(|platform| (platform.npm_name(), VERSION.into())).collect();
    let manifest = json!({
        "name": NAME,
        "version": VERSION,
        "description": SUMMARY,
        "license": LICENCE,
        "bin": { "probe": "bin/probe.cjs" },
        "engines": { "node": ">=18" },
        "optionalDependencies": platforms,
    });
    let members = vec![Member::executable("bin/probe.cjs", LAUNCHER), Member::file("README.md", DESCRIPTION)];
    tarball(NAME, &manifest, [members, licences::own()?].concat())
}

pub(super) fn platform_package(release: &Release) -> Result<(String, Vec<u8>)> {
    let platform = release.platform;
    let name = release.platform.npm_name();
    let mut manifest = json!({
        "name": name,
        "version": VERSION,
        "description": format!("The executable of {NAME} for {} on {}", platform.os, platform.cpu),
        "license": LICENCE,
        "os": [platform.os],
        "cpu": [platform.cpu],
        // Yarn would leave it in a zip file, where it cannot run.
        "preferUnplugged": true,
    });
    if platform.os == "linux" {
        manifest["libc"] = json!(["glibc"]);
    }
    let compiler = archive::inside(COMPILER_FOLDER, compiler(platform)?);
    tarball(&name, &manifest, [vec![release.executable_in("bin/")], release.licences.clone(), compiler].concat())
}

fn tarball(name: &str, manifest: &Value, mut members: Vec<Member>) -> Result<(String, Vec<u8>)> {
    members.insert(0, Member::file("package.json", format!("{manifest:#}\n")));
    Ok((format!("{name}-{VERSION}.tgz"), archive::tar_gz(&archive::inside("package", members))?))
}

/// It is a part of the package, and no dependency: a project's overrides or its own `typescript` must not replace it.
fn compiler(platform: &Platform) -> Result<Vec<Member>> {
    let project = tempfile::tempdir()?;
    for name in ["package.json", "package-lock.json"] {
        fs::copy(workspace().join(COMPILER_PROJECT).join(name), project.path().join(name))?;
    }
    let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    npm.args(["ci", "--ignore-scripts", "--no-bin-links", "--no-audit", "--no-fund", "--silent"]);
    run(npm.args(["--os", platform.os, "--cpu", platform.cpu]).current_dir(&project))?;

    let mut members = Vec::new();
    for entry in WalkDir::new(&project).sort_by_file_name() {
        let entry = entry?;
        let path = entry.path().strip_prefix(&project)?.to_string_lossy().replace('\\', "/");
        // npm's record of the install names the registry that it used.
        if entry.file_type().is_file() && !path.ends_with("package-lock.json") {
            let member = if entry.file_name() == "tsc" { Member::executable } else { Member::file };
            members.push(member(path, read(entry.path())?));
        }
    }
    let native = format!("node_modules/@typescript/typescript-{}-{}/", platform.os, platform.cpu);
    if !members.iter().any(|member| member.path.starts_with(&native)) {
        return Err(format!(
            "npm did not install {native}; check that it reaches a registry, and is version 10 or later"
        )
        .into());
    }
    Ok(members)
}
