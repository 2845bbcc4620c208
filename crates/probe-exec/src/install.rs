//! A tool's pinned npm package: the copy that comes with probe's own npm package, or one that is installed into the user's
//! cache folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use probe_sdk::{Hasher, Tool};

use crate::{Environment, ExecError, Process, Processes, TemporaryFolder, npm_package, user_cache_folder};

/// How the user reaches a registry. `npm run` also exports the repository's own npm settings, and
/// those could name code to run, so other `npm_config_` variables are dropped.
const NETWORK_SETTINGS: [&str; 9] = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "NODE_EXTRA_CA_CERTS",
    "NPM_CONFIG_CACHE",
    "NPM_CONFIG_CAFILE",
    "NPM_CONFIG_OFFLINE",
    "NPM_CONFIG_REGISTRY",
    "NPM_TOKEN",
];

/// Where `tool` is once installed.
pub(crate) fn program(tool: &Tool) -> Option<PathBuf> {
    program_in(&folder(tool)?, tool)
}

/// Where `tool` is if it came with this program. Only probe's own npm package is looked into: beside a copy of the
/// program anywhere else, the repository could have put such a folder.
pub(crate) fn packaged(tool: &Tool) -> Option<PathBuf> {
    let folder = own_package()?.join("tools").join(tool.name);
    let (project, _) = tool.npm_install?;
    let has_the_pin = fs::read_to_string(folder.join("package.json")).is_ok_and(|own| own == project);
    has_the_pin.then(|| program_in(&folder, tool))?
}

/// The npm package that holds this program, if one does.
fn own_package() -> Option<PathBuf> {
    let executable = probe_os::canonical(&std::env::current_exe().ok()?).ok()?;
    let package = executable.parent()?.parent()?;
    let is_ours =
        package.file_name()?.to_str()?.starts_with("repo-probe-") && package.parent()?.ends_with("node_modules");
    is_ours.then(|| package.to_owned())
}

/// The command that starts this program in `root` or any folder below it, if it was installed as a dependency of the project
/// there. It is the same on every system, and never downloads anything.
pub fn command_as_dependency(root: &Path) -> Option<[&'static str; 4]> {
    let is_installed = own_package().is_some() && root.join("node_modules/repo-probe/bin/probe.cjs").is_file();
    // The last word stands where the launcher expects its own path.
    is_installed.then_some(["node", "-e", "require('repo-probe/bin/probe.cjs')", "probe"])
}

fn program_in(folder: &Path, tool: &Tool) -> Option<PathBuf> {
    npm_package::script_in(folder, tool.npm_install?.0, tool.npm_binary.unwrap_or(tool.name))
}

/// Named after the lock, so that another pin gets another folder.
fn folder(tool: &Tool) -> Option<PathBuf> {
    let (package, lock) = tool.npm_install?;
    let pin = Hasher::new().add(package).add(lock).finish().to_string();
    Some(user_cache_folder()?.join("tools").join(format!("{}-{}", tool.name, &pin[..12])))
}

pub(crate) fn install(tool: &Tool, environment: &Environment) -> Result<(), ExecError> {
    let fail = |cause: String| ExecError(format!("cannot install {}: {cause}", tool.name));
    let (Some(destination), Some((package, lock))) = (folder(tool), tool.npm_install) else {
        return Err(fail("there is no cache folder for this user; set XDG_CACHE_HOME".to_owned()));
    };
    let npm = environment.find("npm").ok_or_else(|| fail("npm is not on PATH; install Node.js".to_owned()))?;
    let parent = destination.parent().unwrap_or(&destination);
    let unwritable = |error: std::io::Error| fail(format!("{}: {error}; set XDG_CACHE_HOME", parent.display()));
    fs::create_dir_all(parent).map_err(unwritable)?;

    // Built aside and renamed, so that a half-finished install is never taken for the tool.
    let staging = TemporaryFolder::new_in(parent).map_err(unwritable)?;
    let project = staging.path().join("project");
    fs::create_dir(&project).map_err(unwritable)?;
    fs::write(project.join("package.json"), package).map_err(unwritable)?;
    fs::write(project.join("package-lock.json"), lock).map_err(unwritable)?;
    let process = Process {
        program: npm,
        arguments: ["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--no-workspaces"].map(Into::into).into(),
        variables: environment.variables(|name| NETWORK_SETTINGS.contains(&name)),
        folder: project.clone(),
        timeout: Some(Duration::from_secs(600)),
    };
    let output = Processes::default().run(&process).map_err(|error| fail(format!("npm did not start: {error}")))?;
    if !output.success() {
        return Err(fail(format!("npm {}", output.last_words())));
    }
    // Another run may have finished the same install first. Anything else there is a damaged one.
    if program(tool).is_none() {
        let _ = fs::remove_dir_all(&destination);
    }
    match fs::rename(&project, &destination) {
        Err(error) if !destination.exists() => Err(unwritable(error)),
        _ => Ok(()),
    }
}
